#include "store/check.h"

#include "base/progress.h"
#include "store/reports/log.h"
#include "store/reports/log_files.h"
#include "store/reports/log_reader.h"
#include "store/source/version.h"

enum { LOGS_PER_BATCH = 100 };

typedef struct {
    const char *folder;
    GPtrArray *faults;
    int64_t log_count, last_report;
    GArray *next_reports;
    int64_t last_source;
    bool source_done;
    const char *file;
} Check;

static bool check_database(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Check *check = context;
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Query) names =
        db_query(db, "SELECT name FROM sqlite_schema WHERE rootpage AND type = 'table' /* scan: all */");
    while (query_next(names))
        g_ptr_array_add(tables, g_strdup(query_text(names, 0)));
    Progress progress = {.what = "Checking tables"};
    for (unsigned i = 0; i < tables->len; i++) {
        progress_show(&progress, i, tables->len);
        g_autoptr(Query) faults =
            db_query(db,
                     "SELECT * FROM pragma_integrity_check(:table) WHERE integrity_check != 'ok' UNION ALL "
                     "SELECT DISTINCT 'a row refers to a missing ' || parent FROM pragma_foreign_key_check(:table)",
                     (const char *)tables->pdata[i]);
        while (query_next(faults))
            g_ptr_array_add(check->faults,
                            g_strdup_printf("table %s: %s", (char *)tables->pdata[i], query_text(faults, 0)));
    }
    progress_show(&progress, tables->len, tables->len);
    check->log_count = log_count(db);
    check->source_done = !g_ptr_array_find_with_equal_func(tables, "source_version", g_str_equal, NULL);
    return true;
}

static bool lacks_log(Db *db, void *report_id, GError **error G_GNUC_UNUSED) {
    return !log_exists(db, *(int64_t *)report_id);
}

bool log_was_deleted(Store *store, int64_t report_id) {
    return store_read(store, lacks_log, &report_id, NULL);
}

typedef struct {
    const char *folder;
    int64_t report_id;
    LogReader *reader;
} CheckedLog;

static bool open_log(Db *db, void *context, GError **error) {
    CheckedLog *log = context;
    log->reader = log_reader_open(db, log->folder, log->report_id, error);
    return log->reader != NULL;
}

/* It is read outside the transaction: a long one would make a running server's WAL grow. */
static void check_log(Store *store, int64_t report_id, GPtrArray *faults) {
    g_autoptr(GError) fault = NULL;
    CheckedLog log = {.folder = store_folder(store), .report_id = report_id};
    bool is_whole = store_read(store, open_log, &log, &fault) && log_reader_drain(log.reader, NULL, NULL, &fault);
    log_reader_free(log.reader);
    if (!is_whole && !log_was_deleted(store, report_id))
        g_ptr_array_add(faults, g_strdup(fault->message));
}

static bool list_next_reports(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Check *check = context;
    check->next_reports = log_list_reports(db, check->last_report, G_MAXINT64, LOGS_PER_BATCH);
    return true;
}

static bool check_logs(Store *store, Check *check, GError **error) {
    Progress progress = {.what = "Checking logs"};
    for (int64_t checked = 0;;) {
        bool was_read = store_read(store, list_next_reports, check, error);
        g_autoptr(GArray) reports = g_steal_pointer(&check->next_reports);
        if (!was_read)
            return false;
        for (unsigned i = 0; i < reports->len; i++)
            check_log(store, ids_at(reports, i), check->faults);
        checked += reports->len;
        bool is_last = reports->len < LOGS_PER_BATCH;
        progress_show(&progress, checked, is_last ? checked : check->log_count);
        if (is_last)
            return true;
        check->last_report = ids_at(reports, reports->len - 1);
    }
}

static bool check_next_source(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Check *check = context;
    check->source_done = !source_versions_check(db, &check->last_source, check->faults);
    return true;
}

/* An upload's file is pending until its row is there, and a deletion's once its row is gone. So look before and after.
 */
static bool check_file_has_row(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Check *check = context;
    g_autofree char *path = log_file_path(check->folder, check->file);
    if (!log_file_is_pending(check->folder, check->file) && !log_file_report(db, check->file) &&
        !log_file_is_pending(check->folder, check->file) && g_file_test(path, G_FILE_TEST_EXISTS))
        g_ptr_array_add(check->faults, g_strdup_printf("%s belongs to no report, and can be deleted", path));
    return true;
}

bool store_check(Store *store, GPtrArray *faults, GError **error) {
    Check check = {.folder = store_folder(store), .faults = faults};
    if (!store_read(store, check_database, &check, error) || !check_logs(store, &check, error))
        return false;
    while (!check.source_done)
        if (!store_read(store, check_next_source, &check, error))
            return false;
    g_autofree char *logs = log_file_path(check.folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(logs, 0, NULL);
    while (listing && (check.file = g_dir_read_name(listing)))
        if (!store_read(store, check_file_has_row, &check, error))
            return false;
    return true;
}

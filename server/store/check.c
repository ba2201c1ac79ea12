#include "store/check.h"

#include "base/progress.h"
#include "store/reports/log.h"
#include "store/reports/log_files.h"
#include "store/reports/log_reader.h"
#include "store/source/version.h"

/* Logs read in one transaction: a long one would make a running server's WAL grow. */
enum { LOGS_PER_BATCH = 100 };

typedef struct {
    const char *folder;
    GPtrArray *faults;
    int64_t last_report, logs_checked, log_count;
    int64_t last_source;
    bool logs_done, source_done;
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

static bool check_next_logs(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Check *check = context;
    g_autoptr(GArray) reports = log_list_reports(db, check->last_report, G_MAXINT64, LOGS_PER_BATCH);
    for (unsigned i = 0; i < reports->len; i++) {
        g_autoptr(GError) fault = NULL;
        check->last_report = ids_at(reports, i);
        g_autoptr(LogReader) log = log_reader_open(db, check->folder, check->last_report, &fault);
        if (!log || !log_reader_drain(log, NULL, NULL, &fault))
            g_ptr_array_add(check->faults, g_strdup(fault->message));
    }
    check->logs_checked += reports->len;
    check->logs_done = reports->len < LOGS_PER_BATCH;
    return true;
}

static bool check_next_source(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Check *check = context;
    check->source_done = !source_versions_check(db, &check->last_source, check->faults);
    return true;
}

static bool check_file_has_row(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Check *check = context;
    g_autofree char *path = log_file_path(check->folder, check->file);
    if (!log_file_report(db, check->file) && g_file_test(path, G_FILE_TEST_EXISTS))
        g_ptr_array_add(check->faults, g_strdup_printf("%s belongs to no report, and can be deleted", path));
    return true;
}

bool store_check(Store *store, GPtrArray *faults, GError **error) {
    Check check = {.folder = store_folder(store), .faults = faults};
    if (!store_read(store, check_database, &check, error))
        return false;
    Progress progress = {.what = "Checking logs"};
    while (!check.logs_done) {
        if (!store_read(store, check_next_logs, &check, error))
            return false;
        progress_show(&progress, check.logs_checked, check.logs_done ? check.logs_checked : check.log_count);
    }
    while (!check.source_done)
        if (!store_read(store, check_next_source, &check, error))
            return false;
    g_autofree char *logs = log_file_path(check.folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(logs, 0, NULL);
    while (listing && (check.file = g_dir_read_name(listing)))
        if (!log_file_is_pending(check.folder, check.file) && !store_read(store, check_file_has_row, &check, error))
            return false;
    return true;
}

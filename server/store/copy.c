#include "store/copy.h"

#include "base/files.h"
#include "base/progress.h"
#include "store/check.h"
#include "store/connection.h"
#include "store/reports/log.h"
#include "store/reports/log_files.h"

#include <stdio.h>
#include <sys/stat.h>

static bool make_empty_folder(const char *path, GError **error) {
    if (g_mkdir_with_parents(path, 0700) != 0)
        return fail_errno(error, "cannot create %s", path);
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);
    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (!g_str_equal(name, "lost+found"))
            return fail(error, ERROR_CONFLICT, "%s is not empty; name a new folder, or move that one aside", path);
    chmod(path, 0700);
    return true;
}

static bool copy_database(Db *db, void *copy, GError **error) {
    db_copy(db, copy);
    /* Without a WAL, it can be read from read-only media. */
    db_script(copy, "PRAGMA journal_mode = DELETE; PRAGMA foreign_keys = ON");
    return db_take_error(copy, error);
}

static bool copy_log(Store *store, Db *copy, const char *target, const char *file, GError **error) {
    g_autofree char *from = log_file_path(store_folder(store), file);
    g_autofree char *to = log_file_path(target, file);
    g_autoptr(GError) failure = NULL;
    if (file_copy(from, to, &failure))
        return true;
    if (!g_error_matches(failure, WW_ERROR, ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    int64_t report_id = log_file_report(copy, file);
    if (!log_was_deleted(store, report_id))
        return fail(error, ERROR_NOT_FOUND, "logs/%s is missing; `warpwatch check` lists what is damaged", file);
    log_delete(copy, report_id);
    return true;
}

static bool copy_logs(Store *store, Db *copy, const char *target, GError **error) {
    g_autofree char *logs = log_file_path(target, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    log_list_all_files(copy, files);
    if (!make_empty_folder(logs, error))
        return false;
    Progress progress = {.what = "Copying log files"};
    for (unsigned i = 0; i < files->len; i++) {
        if (!copy_log(store, copy, target, files->pdata[i], error))
            return false;
        progress_show(&progress, i + 1, files->len);
    }
    return db_take_error(copy, error) && file_sync(logs, error);
}

static bool copy_admin_token(Store *store, const char *target, GError **error) {
    g_autofree char *from = g_build_filename(store_folder(store), STORE_ADMIN_TOKEN, NULL);
    g_autofree char *to = g_build_filename(target, STORE_ADMIN_TOKEN, NULL);
    return !g_file_test(from, G_FILE_TEST_EXISTS) || file_copy(from, to, error);
}

bool store_copy(Store *store, const char *target, GError **error) {
    g_autofree char *unfinished = g_build_filename(target, STORE_DATABASE ".unfinished", NULL);
    g_autofree char *finished = g_build_filename(target, STORE_DATABASE, NULL);
    g_autoptr(Db) copy = make_empty_folder(target, error) ? db_open(unfinished, true, error) : NULL;
    if (!copy || !store_read(store, copy_database, copy, error) || !copy_logs(store, copy, target, error) ||
        !copy_admin_token(store, target, error))
        return false;
    g_clear_pointer(&copy, db_close);
    if (rename(unfinished, finished) != 0)
        return fail_errno(error, "cannot create %s", finished);
    return file_sync(target, error);
}

#include "app/reports/deletion.h"

#include "app/grouping.h"
#include "app/notify/outbox.h"
#include "app/reports/derive.h"
#include "app/source.h"
#include "app/team/auth.h"
#include "base/clock.h"
#include "store/grouping/issue.h"
#include "store/history/result_row.h"
#include "store/reports/log.h"
#include "store/reports/log_files.h"
#include "store/reports/report.h"
#include "store/team/project_deletion.h"
#include "store/triage/issue_search.h"

#include <inttypes.h>

enum {
    RETENTION_BATCH = 500,
    STEP_MICROSECONDS = 20000, /* how long one step of a project's deletion holds the writer */
    ROWS_AT_ONCE = 16,         /* between two looks at the clock */
};

/* A transaction that deletes rows of logs, and lists their files. */
typedef struct {
    Transaction *delete_rows;
    const char *folder;
    const Actor *actor;
    int64_t project_id, report_id;
    const GArray *expired;
    GPtrArray *files;
    bool is_finished;
} Deletion;

static bool delete_and_mark(Db *db, void *context, GError **error) {
    Deletion *deletion = context;
    if (!deletion->delete_rows(db, deletion, error))
        return false;
    for (unsigned i = 0; i < deletion->files->len; i++)
        log_file_mark_pending(deletion->folder, deletion->files->pdata[i]);
    return true;
}

static bool delete_with_files(Store *store, Deletion *deletion, GError **error) {
    g_autoptr(GPtrArray) files = deletion->files = g_ptr_array_new_with_free_func(g_free);
    deletion->folder = store_folder(store);
    if (!store_write(store, delete_and_mark, deletion, error))
        return false;
    for (unsigned i = 0; i < files->len; i++)
        log_file_settle(deletion->folder, files->pdata[i], false);
    return true;
}

static bool purge_some_search_text(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    bool *is_finished = context;
    *is_finished = !issue_search_purge_step(db);
    return true;
}

/* Deleted text lingers in the search index and in the write-ahead log. */
static bool purge_traces(Store *store, GError **error) {
    for (bool is_finished = false; !is_finished;)
        if (!store_write(store, purge_some_search_text, &is_finished, error))
            return false;
    store_empty_wal(store);
    return true;
}

/* It names no label and no title: a report may be deleted for what those show. */
static void audit_report_deletion(Db *db, const Actor *actor, int64_t report_id) {
    json_auto_t *issues = issues_only_in_report_json(db, actor->project->id, report_id);
    json_auto_t *details = json_pack("{s[]}", "deleted_issues");
    for (size_t i = 0; i < json_array_size(issues); i++) {
        const json_t *issue = json_array_get(issues, i);
        if (!json_is_true(json_object_get(issue, "kept")))
            json_array_append(json_object_get(details, "deleted_issues"), json_object_get(issue, "id"));
    }
    g_autofree char *subject = g_strdup_printf("report %" PRId64, report_id);
    audit_add(db, actor->project->id, actor, "report-deleted", subject, details);
}

static bool delete_report_rows(Db *db, void *context, GError **error) {
    const Deletion *deletion = context;
    const Project *project = deletion->actor->project;
    if (!report_exists(db, project->id, deletion->report_id))
        return fail(error, ERROR_NOT_FOUND, "this project has no report %" PRId64, deletion->report_id);
    audit_report_deletion(db, deletion->actor, deletion->report_id);
    log_list_file(db, deletion->report_id, deletion->files);
    /* They hold its kernels' names, and would last as long as any report with the same coverage. */
    scopes_delete_of_report(db, deletion->report_id);
    g_autoptr(GArray) site_ids = derive_forget(db, project, deletion->report_id);
    grouping_forget(db, project, deletion->report_id, site_ids, deletion->actor->now);
    report_delete(db, deletion->report_id);
    outbox_drop_deleted_issues(db, project->id);
    return true;
}

bool delete_report(App *app, const Actor *actor, int64_t report_id, GError **error) {
    Deletion deletion = {.delete_rows = delete_report_rows, .actor = actor, .report_id = report_id};
    return delete_with_files(app->store, &deletion, error) && purge_traces(app->store, error);
}

static bool delete_some_project_rows(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Deletion *deletion = context;
    int64_t deadline = g_get_monotonic_time() + STEP_MICROSECONDS;
    while (!deletion->is_finished && g_get_monotonic_time() < deadline)
        deletion->is_finished = !project_delete_some(db, deletion->project_id, ROWS_AT_ONCE, deletion->files);
    return true;
}

/* A shutdown leaves the rest to the next start. */
static bool empty_project(App *app, int64_t project_id, GError **error) {
    Deletion deletion = {.delete_rows = delete_some_project_rows, .project_id = project_id};
    while (!deletion.is_finished) {
        if (g_atomic_int_get(&app->stopping))
            return true;
        if (!delete_with_files(app->store, &deletion, error))
            return false;
    }
    return purge_traces(app->store, error);
}

static bool hide_project(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Actor *actor = ((const Deletion *)context)->actor;
    /* In the server's log, since the project's own goes with it. */
    audit_add(db, 0, actor, "project-deleted", actor->project->name, NULL);
    project_begin_deletion(db, actor->project->id);
    return true;
}

bool delete_project(App *app, const Actor *actor, GError **error) {
    bool is_hidden = store_write(app->store, hide_project, &(Deletion){.actor = actor}, error);
    auth_forget_tokens(app);
    return is_hidden && empty_project(app, actor->project->id, error);
}

static bool find_deleted_projects(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    ids_take(context, projects_being_deleted(db));
    return true;
}

static bool finish_deletions(App *app, GError **error) {
    g_autoptr(GArray) ids = ids_new();
    bool succeeded = store_read(app->store, find_deleted_projects, ids, error);
    for (unsigned i = 0; succeeded && i < ids->len; i++)
        succeeded = empty_project(app, ids_at(ids, i), error);
    return succeeded;
}

static bool delete_expired_logs(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Deletion *deletion = context;
    for (unsigned i = 0; i < deletion->expired->len; i++) {
        log_list_file(db, ids_at(deletion->expired, i), deletion->files);
        log_delete(db, ids_at(deletion->expired, i));
    }
    return true;
}

typedef struct {
    int64_t after_id, received_before;
    GArray *found;
} Expiry;

static bool find_expired_logs(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Expiry *expiry = context;
    expiry->found = log_list_reports(db, expiry->after_id, expiry->received_before, RETENTION_BATCH);
    return true;
}

/* An upgrade still wants the logs. */
static bool drop_old_logs(App *app, int64_t now, GError **error) {
    Expiry expiry = {.received_before = now - (int64_t)app->settings->keep_logs_days * DAY};
    while (app->settings->keep_logs_days > 0 && !app_is_upgrading(app) && !g_atomic_int_get(&app->stopping)) {
        bool was_read = store_read(app->store, find_expired_logs, &expiry, error);
        g_autoptr(GArray) expired = g_steal_pointer(&expiry.found);
        if (!was_read || expired->len == 0)
            return was_read;
        Deletion deletion = {.delete_rows = delete_expired_logs, .expired = expired};
        if (!delete_with_files(app->store, &deletion, error))
            return false;
        store_empty_wal(app->store);
        expiry.after_id = ids_at(expired, expired->len - 1);
    }
    return true;
}

bool deletion_tick(App *app, int64_t now, GError **error) {
    return finish_deletions(app, error) && source_erase(app, error) && drop_old_logs(app, now, error);
}

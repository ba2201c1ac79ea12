#include "app/upgrade.h"

#include "app/history.h"
#include "app/reports/rederive.h"
#include "base/log.h"
#include "store/reports/report.h"

enum {
    /* What one transaction takes on, so that uploads wait only a moment behind it. */
    BATCH_REPORTS = 50,
    BATCH_FINDINGS = 200,
    START_MICROSECONDS = 2 * G_USEC_PER_SEC,
    TICK_MICROSECONDS = 10 * G_USEC_PER_SEC,
};

static bool count_reports(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Upgrade *upgrade = context;
    upgrade->total = (int)reports_count_outdated(db, RULES_VERSION);
    upgrade->is_running = upgrade->total > 0;
    return true;
}

typedef struct {
    App *app;
    GArray *next;      /* of OutdatedReport */
    GPtrArray *parsed; /* of Report, for the first of those; NULL where the log is gone */
    bool statuses_lag;
} ReportBatch;

static const OutdatedReport *batch_report(const ReportBatch *batch, unsigned index) {
    return &g_array_index(batch->next, OutdatedReport, index);
}

static bool has_old_reports(const ReportBatch *batch) {
    return batch->next->len && !batch_report(batch, 0)->is_waiting;
}

static bool find_next(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    ReportBatch *batch = context;
    const Upgrade *upgrade = &batch->app->upgrade;
    batch->next = reports_outdated(db, RULES_VERSION, upgrade->last_report, BATCH_REPORTS);
    g_autoptr(GArray) projects = has_old_reports(batch) || upgrade->files_uploads ? ids_new() : project_ids(db);
    for (unsigned i = 0; i < projects->len; i++)
        batch->statuses_lag |= history_is_behind(db, ids_at(projects, i));
    return true;
}

/* A batch holds old reports or waiting uploads, never both. */
static bool parse_batch(ReportBatch *batch, GError **error) {
    for (unsigned i = 0, findings = 0; i < batch->next->len && findings < BATCH_FINDINGS; i++) {
        const OutdatedReport *outdated = batch_report(batch, i);
        Report *report = NULL;
        if (outdated->is_waiting != batch_report(batch, 0)->is_waiting)
            break;
        if (!rederive_parse(batch->app->store, outdated->id, &report, error))
            return false;
        g_ptr_array_add(batch->parsed, report);
        findings += outdated->finding_count;
    }
    return true;
}

static bool store_batch(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const ReportBatch *batch = context;
    for (unsigned i = 0; i < batch->parsed->len; i++)
        rederive_store(db, batch_report(batch, i)->id, batch->parsed->pdata[i]);
    return true;
}

/* On the writer's thread, so that no upload can come to wait between the look and the end. */
static bool finish_if_none_waits(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Upgrade *upgrade = context;
    g_autoptr(GArray) left = reports_outdated(db, RULES_VERSION, upgrade->last_report, 1);
    g_atomic_int_set(&upgrade->is_running, left->len || db_failed(db));
    return true;
}

static bool take_step(App *app, int64_t now, GError **error) {
    Upgrade *upgrade = &app->upgrade;
    g_autoptr(GPtrArray) parsed = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    ReportBatch batch = {.app = app, .parsed = parsed};
    bool was_read = store_read(app->store, find_next, &batch, error);
    g_autoptr(GArray) next = batch.next;
    if (!was_read)
        return false;
    if (batch.statuses_lag)
        return history_tick(app, now, error);
    upgrade->files_uploads = !has_old_reports(&batch);
    if (!next->len)
        return store_write(app->store, finish_if_none_waits, upgrade, error);
    if (!parse_batch(&batch, error) || !store_write(app->store, store_batch, &batch, error))
        return false;
    upgrade->last_report = batch_report(&batch, parsed->len - 1)->id;
    g_atomic_int_set(&upgrade->done, MIN(upgrade->done + (int)parsed->len, upgrade->total));
    return true;
}

static bool work_for(App *app, int64_t microseconds, int64_t now, GError **error) {
    if (!app_is_upgrading(app))
        return true;
    int64_t deadline = g_get_monotonic_time() + microseconds;
    while (app_is_upgrading(app) && g_get_monotonic_time() < deadline && !g_atomic_int_get(&app->stopping))
        if (!take_step(app, now, error))
            return false;
    log_line("upgrade: %d of %d reports derived again%s", app->upgrade.done, app->upgrade.total,
             app_is_upgrading(app) ? "" : "; finished");
    return true;
}

bool upgrade_begin(App *app, int64_t now, GError **error) {
    if (!store_read(app->store, count_reports, &app->upgrade, error))
        return false;
    /* On a full disk, say, the server still starts, and the background pass tries again. */
    g_autoptr(GError) trouble = NULL;
    if (!work_for(app, START_MICROSECONDS, now, &trouble))
        log_line("upgrade: %s", trouble->message);
    return true;
}

bool upgrade_tick(App *app, int64_t now, GError **error) {
    return work_for(app, TICK_MICROSECONDS, now, error);
}

bool upgrade_check_finished(const App *app, GError **error) {
    return !app_is_upgrading(app) ||
           fail(error, ERROR_BUSY,
                "the server has been upgraded, and has read %d of %d reports again; uploads are taken meanwhile. "
                "Try again shortly",
                g_atomic_int_get(&app->upgrade.done), app->upgrade.total);
}

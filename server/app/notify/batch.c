#include "app/notify/batch.h"

#include "app/causes/commit_details.h"
#include "app/causes/owners.h"
#include "app/history.h"
#include "app/notify/mailing.h"
#include "store/notify/news.h"
#include "store/triage/mute.h"
#include "store/triage/tally.h"

/* One project's turn. It is worked out on a snapshot, so that the writer has only the results to store. */
typedef struct {
    App *app;
    int64_t now;
    Project project;
    Pace pace;
    bool pace_changed;
    bool is_due; /* the waiting news is told now */
    Mailing mailing;
    Codeowners *codeowners;
} NewsBatch;

static void batch_clear(NewsBatch *batch) {
    project_clear(&batch->project);
    mailing_clear(&batch->mailing);
    codeowners_free(batch->codeowners);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NewsBatch, batch_clear)

static bool is_undone(const IssueNews *waiting, News news) {
    if (!waiting->branch)
        return json_equal(json_object_get(waiting->first_details, "from"),
                          json_object_get(waiting->last_details, "to"));
    if (news == NEWS_FIXED)
        return g_strcmp0(waiting->status, "fixed") != 0;
    return g_strcmp0(waiting->status, "open") != 0 && g_strcmp0(waiting->status, "regressed") != 0;
}

/* The shards of a project's first night may end far apart, so its first commit counts as part of the import. */
static bool is_imported(Db *db, const NewsBatch *batch, const IssueNews *waiting, News news) {
    if (waiting->branch && waiting->status_changed_at < waiting->last_at - NEWS_MAX_REPORT_AGE)
        return true;
    return news == NEWS_NEW &&
           news_dates_from_first_commit(db, batch->project.id, waiting->issue_id, IMPORT_MAX_SECONDS);
}

static json_t *item_json(Db *db, const NewsBatch *batch, const IssueNews *waiting) {
    g_autofree char *url = link_to_issue(batch->app->base_url, &batch->project, waiting->issue_id, waiting->branch);
    json_t *details =
        g_str_equal(waiting->first_event, waiting->last_event) ? waiting->last_details : waiting->first_details;
    g_autofree char *path = owners_issue_path(db, waiting->issue_id);
    return json_pack("{s:s, s:s?, s:{s:I, s:s, s:s, s:s, s:o}, s:O, s:o}", "event", waiting->first_event, "branch",
                     waiting->branch, "issue", "id", (json_int_t)waiting->issue_id, "title", waiting->title, "kind",
                     waiting->kind, "url", url, "owners", owners_json(batch->codeowners, path), "details", details,
                     "commits", details_mentioned_json(db, &batch->project, details));
}

/* The first event says how things stood before it: new, then fixed, then regressed is told as new. */
static void add_issue_news(Db *db, const IssueNews *waiting, void *context) {
    NewsBatch *batch = context;
    News news = news_named(waiting->first_event);
    if (is_undone(waiting, news) || is_imported(db, batch, waiting, news) ||
        (news != NEWS_ASSIGNED &&
         mute_covers_issue(db, waiting->issue_id, waiting->branch ? waiting->branch : ALL_BRANCHES, batch->now)))
        return;
    json_auto_t *item = item_json(db, batch, waiting);
    mailing_add(db, &batch->mailing, news, waiting->branch, item);
}

static bool is_overdue(Db *db, const NewsBatch *batch) {
    const Pace *pace = &batch->pace;
    if (pace->importing)
        return batch->now - pace->first_busy_at >= IMPORT_MAX_SECONDS;
    return batch->now - news_oldest_at(db, pace->project_id) >= NEWS_MAX_WAIT;
}

static bool plan_batch(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    NewsBatch *batch = context;
    if (!project_find_by_id(db, batch->pace.project_id, &batch->project))
        return true;
    Pace *pace = &batch->pace;
    *pace = news_pace(db, batch->project.id);
    int64_t last_report_id = pace->last_report_id;
    bool busy = news_advance_pace(db, pace);
    if (busy)
        pace->busy_at = batch->now;
    if (!pace->first_busy_at)
        pace->first_busy_at = batch->now;
    bool quiet = !busy && batch->now - pace->busy_at >= batch->app->settings->notify_quiet_seconds &&
                 !history_is_behind(db, batch->project.id);
    batch->is_due = quiet || is_overdue(db, batch);
    batch->pace_changed = busy || batch->is_due || pace->last_report_id != last_report_id;
    if (batch->is_due && !pace->importing) {
        batch->codeowners = owners_file_load(db, batch->project.id);
        news_visit_by_issue(db, batch->project.id, add_issue_news, batch);
    }
    if (batch->is_due)
        pace->importing = false;
    return true;
}

static bool store_batch(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const NewsBatch *batch = context;
    news_store_pace(db, &batch->pace);
    if (batch->is_due)
        news_delete_up_to(db, batch->project.id, batch->pace.last_news_id);
    mailing_post(db, &batch->mailing, batch->now);
    return true;
}

static bool find_projects(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    *(GArray **)context = news_unsettled_project_ids(db);
    return true;
}

bool batch_tick(App *app, int64_t now, GError **error) {
    g_autoptr(GArray) projects = NULL;
    if (!store_read(app->store, find_projects, &projects, error))
        return false;
    for (guint i = 0; i < projects->len; i++) {
        g_auto(NewsBatch) batch = {.app = app, .now = now, .pace.project_id = ids_at(projects, i)};
        batch.mailing = mailing_begin(app->base_url, &batch.project);
        if (!store_read(app->store, plan_batch, &batch, error) ||
            (batch.pace_changed && !store_write(app->store, store_batch, &batch, error)))
            return false;
    }
    return true;
}

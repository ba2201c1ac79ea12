/*
 * The background pass. An upload only queues its lane. The first half of the pass updates the queued lanes' open
 * periods, and queues the issues whose periods changed. The second half works out those issues' statuses, and tells of
 * what is news. Each half works on a snapshot, and then holds the writer only to store what changed.
 */
#include "app/history.h"

#include "app/history/explain.h"
#include "app/notify.h"
#include "store/history/branch.h"
#include "store/history/issue_status.h"
#include "store/history/open_period.h"
#include "store/triage/activity.h"

enum {
    BATCH = 500,
    /* How long each half may read in one step, while uploads are in flight and while none are. */
    BUSY_MICROSECONDS = 4000,
    IDLE_MICROSECONDS = 100000,
    /* With nothing else to do, a tick takes further steps until this has passed. */
    TICK_MICROSECONDS = 1000000,
    REST_PER_OVERRUN = 5,
    MAX_PERIODS_HELD = 10000,
};

typedef struct {
    int64_t budget, now;
    int64_t newest_report; /* of the snapshot */
    GHashTable *views;     /* by project and branch */
    GArray *work;
    bool cut_short;
    int64_t overrun; /* of the budget */
} Pass;

static BranchView *view_of(Pass *pass, Db *db, int64_t project_id, const char *branch) {
    g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT " %s", project_id, branch);
    BranchView *view = g_hash_table_lookup(pass->views, key);
    if (!view)
        g_hash_table_insert(pass->views, g_steal_pointer(&key), view = branch_view_new(db, project_id, branch));
    return view;
}

typedef struct {
    Lane *lane;
    LaneUpdate *update;
} LaneWork;

static void lane_work_clear(void *data) {
    LaneWork *work = data;
    lane_free(work->lane);
    lane_update_free(work->update);
}

static bool update_lanes(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Pass *pass = context;
    int64_t deadline = g_get_monotonic_time() + pass->budget, held = 0;
    g_autoptr(GArray) ids = lanes_queued(db, BATCH);
    pass->newest_report = ids->len ? result_rows_newest_report(db) : 0;
    for (unsigned i = 0; i < ids->len && held < MAX_PERIODS_HELD && (!i || g_get_monotonic_time() < deadline); i++) {
        LaneWork work = {lane_load(db, ids_at(ids, i))};
        if (!work.lane)
            break;
        work.update =
            lane_update_new(view_of(pass, db, work.lane->project_id, work.lane->branch)->reader, work.lane, true);
        held += work.update->periods->len;
        g_array_append_val(pass->work, work);
    }
    pass->overrun += MAX(g_get_monotonic_time() - deadline, 0);
    pass->cut_short |= pass->work->len < ids->len || ids->len == BATCH;
    return true;
}

static void queue_open_issues(Db *db, const GArray *lane_ids) {
    for (unsigned i = 0; i < lane_ids->len; i++)
        issue_status_queue_lane(db, ids_at(lane_ids, i));
}

static void store_lane(Db *db, const Lane *lane, const LaneUpdate *update) {
    for (unsigned i = 0; i < update->removed->len; i++)
        period_delete(db, lane->id, update->removed->pdata[i]);
    for (unsigned i = 0; i < update->changed->len; i++)
        period_put(db, lane->id, update->changed->pdata[i]);
    for (unsigned i = 0; i < update->changed_status->len; i++) {
        const OpenPeriod *period = update->changed_status->pdata[i];
        issue_status_queue(db, lane->id, period->issue, period->first_hit.received_at, lane->news);
    }
    for (unsigned i = 0; i < update->mended->len; i++)
        checkpoint_put(db, lane->id, update->mended->pdata[i]);
    checkpoints_replace(db, lane->id, update->start, update->checkpoints);
    g_autoptr(GArray) affected = lanes_with_other_successors(db, lane);
    queue_open_issues(db, affected);
    lane_store_positions(db, lane);
    lane_dequeue(db, lane);
}

/* What an update from the lane's start didn't find is gone, unless more has come since. */
static void tidy_lane(Db *db, const Lane *lane, const LaneUpdate *update) {
    if ((update->start != POSITION_START && lane->last_position != POSITION_START) || lane_is_queued(db, lane->id))
        return;
    lane_drop_issues_without_periods(db, lane->id);
    if (lane->last_position == POSITION_START) {
        lane_delete(db, lane);
        branch_drop_if_unused(db, lane->project_id, lane->branch);
    }
}

/* Queues the open issues of the lanes that have retired by themselves, or come back, on the branches that were read. */
static void note_auto_retired_lanes(Db *db, const Pass *pass) {
    GHashTableIter views;
    g_hash_table_iter_init(&views, pass->views);
    for (BranchView *view; g_hash_table_iter_next(&views, NULL, (void **)&view);) {
        RetireBefore before = branch_retire_before(db, view->project_id, view->name, COMMIT_END);
        g_autoptr(GArray) changed = lanes_set_auto_retired(db, view->project_id, view->name, before);
        queue_open_issues(db, changed);
    }
}

static bool store_lanes(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Pass *pass = context;
    const LaneWork *work = (const LaneWork *)pass->work->data;
    for (unsigned i = 0; i < pass->work->len; i++)
        store_lane(db, work[i].lane, work[i].update);
    lanes_queue_uploads_after(db, pass->newest_report);
    for (unsigned i = 0; i < pass->work->len; i++)
        tidy_lane(db, work[i].lane, work[i].update);
    note_auto_retired_lanes(db, pass);
    return true;
}

typedef struct {
    StatusRow row;
    BranchStatus *status;
    char *reason;
    Lag lag;
} StatusWork;

static void status_work_clear(void *data) {
    StatusWork *work = data;
    g_free(work->row.branch);
    branch_status_free(work->status);
    g_free(work->reason);
}

static bool derive_statuses(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Pass *pass = context;
    int64_t deadline = g_get_monotonic_time() + pass->budget, held = 0;
    g_autoptr(GArray) rows = issue_status_queued(db, BATCH);
    for (unsigned i = 0; i < rows->len && held < MAX_PERIODS_HELD && (!i || g_get_monotonic_time() < deadline); i++) {
        StatusWork work = {g_array_index(rows, StatusRow, i)};
        work.row.branch = g_strdup(work.row.branch);
        BranchView *view = view_of(pass, db, work.row.project_id, work.row.branch);
        work.status = branch_view_status(view, work.row.issue_id, &work.lag);
        RegressionRange range = range_of(view, work.status);
        GString *reason = g_string_new("");
        explain_status(reason, view, work.status, &range);
        work.reason = g_string_free(reason, false);
        held += work.status->periods->len;
        g_array_append_val(pass->work, work);
    }
    pass->overrun += MAX(g_get_monotonic_time() - deadline, 0);
    pass->cut_short |= pass->work->len < rows->len || rows->len == BATCH;
    return true;
}

static void log_change(Db *db, const StatusWork *work, const char *action, const char *verb, int64_t time) {
    json_auto_t *details = json_pack("{s:s, s:o, s:o}", "branch", work->row.branch, "reason", json_text(work->reason),
                                     "text", json_sprintf("%s on %s. %s", verb, work->row.branch, work->reason));
    activity_add(db, work->row.issue_id, NULL, action, details, time);
}

static void send_news(Db *db, const StatusWork *work, News news, int64_t now) {
    json_auto_t *details = json_pack("{s:s, s:o}", "branch", work->row.branch, "reason", json_text(work->reason));
    notify_add(db, work->row.project_id, news, work->row.issue_id, work->row.branch, details, now);
}

static void announce(Db *db, const StatusWork *work, const StatusRow *before, int64_t now) {
    const BranchStatus *status = work->status;
    if (before->news == ANNOUNCE_FIRST_HIT) {
        /* Else each pull request would add an entry to every known issue. */
        if (!issue_status_is_inherited(db, &work->row))
            log_change(db, work, "new", "first saw it", status_first_seen_at(status));
        send_news(db, work, NEWS_NEW, now);
    }
    /* A run that comes as a file for each process can look fixed half-way, which makes its hit no second regression. */
    if (status->value == STATUS_REGRESSED && status->open_times->len - 1 > before->times_regressed) {
        log_change(db, work, "regressed", "saw it regress", status_changed_at(status));
        send_news(db, work, NEWS_REGRESSED, now);
    } else if (status->value == STATUS_FIXED && before->status != STATUS_FIXED) {
        log_change(db, work, "fixed", "saw it fixed", status_changed_at(status));
        send_news(db, work, NEWS_FIXED, now);
    } else if (status_is_unfixed(status->value) && before->status == STATUS_FIXED) {
        log_change(db, work, "unfixed", "no longer counts it as fixed", now);
    }
}

static bool store_statuses(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Pass *pass = context;
    /* A status may rest on a retirement that is not noted yet. Unnoted, the lane's return would queue nothing. */
    note_auto_retired_lanes(db, pass);
    for (unsigned i = 0; i < pass->work->len; i++) {
        const StatusWork *work = &g_array_index(pass->work, StatusWork, i);
        StatusRow row = work->row;
        if (!issue_status_reload(db, &row))
            continue;
        bool undisturbed = row.queue_number == work->row.queue_number;
        if (work->status->value == STATUS_UNSEEN) {
            if (undisturbed)
                issue_status_delete(db, &row);
            continue;
        }
        /* A queued lane may yet turn out as it was stored, and then would not queue this row again. */
        issue_status_put(db, &row, work->status, work->reason, undisturbed && !work->lag.stale);
        if (row.news != ANNOUNCE_NOTHING || work->lag.news)
            announce(db, work, &row, pass->now);
    }
    return true;
}

typedef struct {
    Transaction *read, *write;
    size_t work_size;
    GDestroyNotify clear_work;
} Half;

static bool run_half(Store *store, const Half *half, Pass *pass, GError **error) {
    g_autoptr(GHashTable) views = pass->views =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)branch_view_free);
    g_autoptr(GArray) work = pass->work = g_array_new(false, false, half->work_size);
    g_array_set_clear_func(work, half->clear_work);
    return store_read(store, half->read, pass, error) && (!work->len || store_write(store, half->write, pass, error));
}

static bool take_step(Store *store, Pass *pass, GError **error) {
    static const Half LANES = {update_lanes, store_lanes, sizeof(LaneWork), lane_work_clear};
    static const Half STATUSES = {derive_statuses, store_statuses, sizeof(StatusWork), status_work_clear};
    if (!run_half(store, &LANES, pass, error))
        return false;
    /* Statuses would update the lanes that still wait a second time. But in a burst, some always do. */
    return (pass->cut_short && pass->budget == IDLE_MICROSECONDS) || run_half(store, &STATUSES, pass, error);
}

bool history_tick(App *app, int64_t now, GError **error) {
    for (int64_t deadline = g_get_monotonic_time() + TICK_MICROSECONDS;;) {
        bool busy = g_atomic_int_get(&app->uploads) > 0;
        Pass pass = {.budget = busy ? BUSY_MICROSECONDS : IDLE_MICROSECONDS, .now = now};
        if (!take_step(app->store, &pass, error))
            return false;
        /* The update of one long lane can't be cut short, so it is paid for afterwards. */
        if (busy && pass.overrun > pass.budget)
            g_usleep(MIN(pass.overrun * REST_PER_OVERRUN, TICK_MICROSECONDS));
        if (busy || !pass.cut_short || g_get_monotonic_time() > deadline || g_atomic_int_get(&app->stopping))
            return true;
    }
}

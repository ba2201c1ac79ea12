#include "app/history/branch_view.h"

#include "base/clock.h"
#include "store/history/branch.h"
#include "store/history/open_period.h"

RetireBefore branch_retire_before(Db *db, int64_t project_id, const char *branch, CommitRef upto) {
    RetireBefore before = {POSITION_START, POSITION_START};
    g_autoptr(GArray) named = branch_named_commits_upto(db, project_id, branch, upto, RETIRE_AFTER_COMMITS);
    if (named->len == RETIRE_AFTER_COMMITS)
        before.any = MIN(g_array_index(named, CommitRef, RETIRE_AFTER_COMMITS - 1).position,
                         g_array_index(named, CommitRef, 0).position - position_at(RETIRE_AFTER_DAYS * DAY));
    g_autoptr(GArray) last = branch_commits_upto(db, project_id, branch, upto, 1);
    if (last->len)
        before.imported =
            MAX(before.any, g_array_index(last, CommitRef, 0).position - position_at(RETIRE_IMPORTED_AFTER_DAYS * DAY));
    return before;
}

bool lane_has_retired_itself(const Lane *lane, int64_t last_position, RetireBefore before) {
    return last_position < (lane->imported ? before.imported : before.any);
}

BranchView *branch_view_new(Db *db, int64_t project_id, const char *name) {
    BranchView *view = g_new(BranchView, 1);
    *view =
        (BranchView){.db = db,
                     .project_id = project_id,
                     .name = g_strdup(name),
                     .reader = reader_new(db),
                     .retire_before = branch_retire_before(db, project_id, name, COMMIT_END),
                     .lanes_by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)lane_free),
                     .ends_by_lane = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .updates_by_lane = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lane_update_free)};
    return view;
}

void branch_view_free(BranchView *view) {
    if (!view)
        return;
    g_clear_pointer(&view->all_lanes, g_ptr_array_unref);
    g_hash_table_unref(view->ends_by_lane);
    g_hash_table_unref(view->updates_by_lane);
    g_hash_table_unref(view->lanes_by_id);
    reader_free(view->reader);
    g_free(view->name);
    g_free(view);
}

const Lane *branch_lane(BranchView *view, int64_t id) {
    Lane *lane = g_hash_table_lookup(view->lanes_by_id, &id);
    if (!lane && (lane = lane_load(view->db, id)))
        g_hash_table_insert(view->lanes_by_id, &lane->id, lane);
    return lane;
}

const GPtrArray *branch_lanes(BranchView *view) {
    if (view->all_lanes)
        return view->all_lanes;
    view->all_lanes = g_ptr_array_new();
    g_autoptr(GPtrArray) loaded = lanes_load(view->db, view->project_id, view->name);
    for (unsigned i = 0; i < loaded->len; i++) {
        Lane *lane = g_hash_table_lookup(view->lanes_by_id, &((Lane *)loaded->pdata[i])->id);
        if (!lane) {
            lane = g_steal_pointer(&loaded->pdata[i]);
            g_hash_table_insert(view->lanes_by_id, &lane->id, lane);
        }
        if (lane->last_position != POSITION_START)
            g_ptr_array_add(view->all_lanes, lane);
    }
    return view->all_lanes;
}

bool branch_lane_is_retired(const BranchView *view, const Lane *lane) {
    return lane->retired_by || lane_has_retired_itself(lane, lane->last_position, view->retire_before);
}

LaneEnds branch_lane_ends(BranchView *view, const Lane *lane) {
    LaneEnds *ends = g_hash_table_lookup(view->ends_by_lane, lane);
    if (!ends) {
        ends = g_new(LaneEnds, 1);
        *ends = (LaneEnds){lane_first_commit(view->db, lane->id), lane_last_commit(view->db, lane->id)};
        g_hash_table_insert(view->ends_by_lane, (void *)lane, ends);
    }
    return *ends;
}

const LaneUpdate *branch_lane_update(BranchView *view, const Lane *lane) {
    LaneUpdate *update = g_hash_table_lookup(view->updates_by_lane, lane);
    if (!update && lane->stale)
        g_hash_table_insert(view->updates_by_lane, (void *)lane, update = lane_update_new(view->reader, lane, false));
    return update;
}

/* Takes the open period. */
static void add_lane_period(const BranchView *view, const Lane *lane, OpenPeriod *period, GArray *periods) {
    LanePeriod lane_period = {period,
                              lane->id,
                              !period->fixed.report,
                              branch_lane_is_retired(view, lane),
                              lane->imported,
                              .off_branch = !period->fixed.report && period->unrelated_commits};
    g_array_append_val(periods, lane_period);
}

static void add_updated_periods(const BranchView *view, const Lane *lane, const LaneUpdate *update, int64_t issue,
                                GArray *periods) {
    for (unsigned i = lane_update_find(update, issue); i < update->periods->len; i++) {
        const OpenPeriod *period = update->periods->pdata[i];
        if (period->issue != issue)
            return;
        add_lane_period(view, lane, period_copy(period), periods);
    }
}

GArray *branch_lane_periods(BranchView *view, int64_t issue, Lag *lag) {
    GArray *periods = lane_periods_new();
    g_autoptr(GArray) stored = lane_periods_new();
    periods_of_issue(view->db, issue, view->name, stored);
    const Lane *previous = NULL;
    for (unsigned i = 0; i < stored->len; i++) {
        LanePeriod *row = &g_array_index(stored, LanePeriod, i);
        const Lane *lane = branch_lane(view, row->lane);
        if (!lane)
            continue;
        const LaneUpdate *update = branch_lane_update(view, lane);
        if (row->period && (!update || lane_update_keeps(update, row->period)))
            add_lane_period(view, lane, g_steal_pointer(&row->period), periods);
        if (update && lane != previous)
            add_updated_periods(view, lane, update, issue, periods);
        if (update && lag)
            *lag = (Lag){true, lag->news || lane->news};
        previous = lane;
    }
    return periods;
}

/* Of the lanes that replace a period's own, the first to hit the issue. */
static const LanePeriod *find_successor(BranchView *view, const GArray *periods, const Lane *lane, CommitRef last) {
    const LanePeriod *found = NULL;
    for (unsigned i = 0; i < periods->len; i++) {
        const LanePeriod *other = &g_array_index(periods, LanePeriod, i);
        if (found && commit_compare(other->period->first_hit.at, found->period->first_hit.at) >= 0)
            continue;
        const Lane *successor = branch_lane(view, other->lane);
        if (lanes_run_the_same(successor, lane) && commit_compare(last, branch_lane_ends(view, successor).first) < 0)
            found = other;
    }
    return found;
}

void branch_mark_replaced(BranchView *view, GArray *periods, LastCommit *last_commit, void *context) {
    if (periods->len < 2)
        return;
    CommitRef latest_start = {POSITION_START};
    for (unsigned i = 0; i < periods->len; i++) {
        CommitRef start = branch_lane_ends(view, branch_lane(view, g_array_index(periods, LanePeriod, i).lane)).first;
        latest_start = commit_compare(start, latest_start) > 0 ? start : latest_start;
    }
    for (unsigned i = 0; i < periods->len; i++) {
        LanePeriod *own = &g_array_index(periods, LanePeriod, i);
        const Lane *lane = branch_lane(view, own->lane);
        if (!own->open || commit_compare(last_commit(context, lane), latest_start) >= 0)
            continue;
        const LanePeriod *successor = find_successor(view, periods, lane, last_commit(context, lane));
        if (successor) {
            own->replaced_by = successor->lane;
            own->replaced_at = successor->period->first_hit.at;
        }
    }
}

static CommitRef very_last_commit(void *view, const Lane *lane) {
    return branch_lane_ends(view, lane).last;
}

BranchStatus *branch_status_of(BranchView *view, GArray *periods) {
    branch_mark_replaced(view, periods, very_last_commit, view);
    return branch_status_new(periods, &view->reader->lookups);
}

BranchStatus *branch_view_status(BranchView *view, int64_t issue, Lag *lag) {
    return branch_status_of(view, branch_lane_periods(view, issue, lag));
}

static bool was_open(const OpenPeriod *period, CommitRef at) {
    return commit_compare(period->first_hit.at, at) <= 0 &&
           (!period->fixed.report || commit_compare(period->fixed.at, at) > 0);
}

void branch_add_open_issues(BranchView *view, const Lane *lane, CommitRef at, GArray *issues) {
    const LaneUpdate *update = branch_lane_update(view, lane);
    g_autoptr(GPtrArray) stored = periods_around(view->db, lane->id, at.position);
    for (unsigned i = 0; i < stored->len; i++) {
        const OpenPeriod *period = stored->pdata[i];
        if (was_open(period, at) && (!update || lane_update_keeps(update, period)))
            ids_add(issues, period->issue);
    }
    for (unsigned i = 0; update && i < update->periods->len; i++) {
        const OpenPeriod *period = update->periods->pdata[i];
        if (was_open(period, at))
            ids_add(issues, period->issue);
    }
}

#include "app/history.h"

#include "app/history/commits.h"
#include "base/clock.h"
#include "history/lane_result.h"
#include "history/schedule.h"
#include "store/history/branch.h"
#include "store/history/issue_status.h"
#include "store/history/lane.h"
#include "store/history/result_row.h"
#include "tools/command.h"

bool history_check_room(Db *db, const Arrival *arrival, GError **error) {
    const Labels *labels = arrival->labels;
    return !arrival->added_lane || lanes_count_live(db, arrival->project->id, labels->branch) <= HISTORY_MAX_LANES ||
           fail(
               error, ERROR_CONFLICT,
               "this upload would add a lane to %s, which has its limit of %d. Keep test, config, cuda and gpu the same "
               "from run to run, put what changes in run, and retire the lanes that no longer report",
               labels->branch, HISTORY_MAX_LANES);
}

static void record_result(Db *db, Arrival *arrival, CommitRef at, const LaneResult *result) {
    int64_t project_id = arrival->project->id;
    const char *branch = arrival->labels->branch;
    g_autoptr(GByteArray) hits = g_byte_array_new();
    ResultRow row = {.lane_id = lane_ensure(db, arrival, result->tool),
                     .ref = {at, arrival->id, arrival->received_at},
                     .run = run_key(arrival->labels->run),
                     .coverage_id = coverage_intern(db, project_id, 0, result->coverage),
                     .shard = shard_key(arrival->labels->command)};

    /* Leaks, and the faults of one kernel, mostly have the scope of the one before. */
    GBytes *scope = NULL;
    int64_t scope_id = 0, noted_issue = 0;
    for (unsigned i = 0; i < result->hits->len; i++) {
        const ResultHit *hit = &g_array_index(result->hits, ResultHit, i);
        const Finding *finding = arrival->report->findings->pdata[hit->finding];
        if (!scope || !g_bytes_equal(scope, hit->scope))
            scope_id = coverage_intern(db, project_id, row.coverage_id, scope = hit->scope);
        site_hit_encode(hits, (SiteHit){arrival->site_ids[hit->finding], scope_id, finding->kind});

        int64_t issue_id = arrival->issue_ids[hit->finding];
        if (issue_id != noted_issue && lane_note_issue(db, row.lane_id, branch, issue_id))
            issue_status_open(db, project_id, branch, issue_id, arrival->received_at, !arrival->derived_again);
        noted_issue = issue_id;
    }
    row.hits = (Unpacker){(const char *)hits->data, hits->len};
    result_row_insert(db, &row);
    if (arrival->derived_again)
        lane_queue_change(db, row.lane_id, at.position);
    else
        lane_queue_upload(db, row.lane_id, at.position);
}

void history_record(Db *db, Arrival *arrival) {
    const Labels *labels = arrival->labels;
    CommitRef at = commits_place_arrival(db, arrival);
    g_autoptr(GArray) results = lane_results_new(
        arrival->report, (RunLabels){labels->facts.tool, labels->command, labels->cuda}, arrival->site_ids);
    for (unsigned i = 0; i < results->len; i++)
        record_result(db, arrival, at, &g_array_index(results, LaneResult, i));
}

void history_note_repeat(Db *db, int64_t report_id, int64_t received_at) {
    lanes_note_repeat(db, report_id, received_at, received_at - TURN_GAP);
}

void history_forget(Db *db, int64_t report_id) {
    g_autoptr(GArray) deleted = result_rows_delete(db, report_id);
    for (unsigned i = 0; i < deleted->len; i++) {
        const ResultRow *row = &g_array_index(deleted, ResultRow, i);
        lane_queue_change(db, row->lane_id, row->ref.at.position);
        coverage_drop_if_unused(db, row->coverage_id);
        branch_commit_drop_if_unused(db, row->ref.at.commit);
    }
}

void history_sites_moved(Db *db, int64_t from_issue, int64_t to_issue, StatusNews news) {
    lanes_copy_issue(db, from_issue, to_issue);
    issue_status_copy(db, from_issue, to_issue, news);
}

void history_drop_if_emptied(Db *db, int64_t issue_id) {
    if (!issue_has_sites(db, issue_id)) {
        lanes_drop_issue(db, issue_id);
        issue_status_drop_issue(db, issue_id);
    }
}

void history_site_replaced(Db *db, int64_t report_id, const GArray *from_ids, const GArray *to_ids) {
    result_rows_replace_sites(db, report_id, from_ids, to_ids);
}

bool history_is_behind(Db *db, int64_t project_id) {
    return lanes_any_queued(db, project_id) || issue_status_any_queued(db, project_id);
}

json_t *history_open_over_time(Db *db, int64_t project_id, const char *branch, int64_t from, int days) {
    g_autoptr(GArray) open_times = open_times_after(db, project_id, branch, from);
    g_autofree int64_t *changes = g_new0(int64_t, days + 1);
    int64_t end = from + (int64_t)days * DAY;
    for (unsigned i = 0; i < open_times->len; i++) {
        const OpenTime *open_time = &g_array_index(open_times, OpenTime, i);
        changes[(CLAMP(open_time->opened_at, from, end) - from) / DAY]++;
        changes[(MIN(open_time->closed_at, end) - from) / DAY]--;
    }
    json_t *counts = json_array();
    for (int64_t day = 0, open = 0; day < days; day++)
        json_array_append_new(counts, json_integer(open += changes[day]));
    return counts;
}

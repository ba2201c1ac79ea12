#include "app/history/regressions.h"

#include "app/history/alerts.h"
#include "app/history/head_hits.h"
#include "app/history/head_misses.h"
#include "base/text.h"
#include "store/history/issue_status.h"

static bool head_is_older(Comparison *comparison) {
    const CommitView *base = comparison->base->own, *head = comparison_at_head(comparison, comparison->base->view);
    return comparison->commits.base && head->on_branch && commit_compare(head->top, base->top) < 0 &&
           reader_node_descends(base->view->reader, base->node, head->top);
}

json_t *regressions_between_commits(const CompareParams *params, CommitPair commits, GError **error) {
    g_autoptr(Comparison) comparison = comparison_new(params, commits);
    bool knows_head = comparison_at_head(comparison, comparison->base->view) != NULL;
    if (!knows_head || !comparison->base->own)
        return fail_null(error, ERROR_NOT_FOUND,
                         "no report and no ancestry has the commit %s: check the name, or give more digits of the hash",
                         knows_head ? commits.base : commits.head);
    if (head_is_older(comparison)) {
        g_autofree char *base = text_short_commit(commits.base);
        g_autofree char *head = text_short_commit(commits.head);
        return fail_null(error, ERROR_INVALID, "head %s is older than base %s: swap them", head, base);
    }
    Changes changes = comparison_begin(comparison);
    head_hits_list(comparison, &changes);
    head_misses_list(comparison, &changes);
    head_hits_list_between(comparison, &changes);
    return regressions_finish(&changes, comparison->base->view);
}

json_t *regressions_finish(Changes *changes, BranchView *view) {
    const CompareParams *params = changes->params;
    json_t *reply = changes_finish(changes);
    alerts_set(reply, view, params->project, params->limit, params->now);
    json_int_t count = json_int_at(reply, "alert_count");
    if (count)
        json_object_set_new(reply, "summary",
                            json_sprintf("%s The checking has stopped in places: see %" JSON_INTEGER_FORMAT " alert%s.",
                                         json_text_at(reply, "summary"), count, text_plural(count)));
    return reply;
}

static void add_issues_of_stale_lane(BranchView *view, const Lane *lane, GArray *issues) {
    const GPtrArray *changed = branch_lane_update(view, lane)->changed_status;
    for (unsigned i = 0; i < changed->len; i++)
        ids_add(issues, ((const OpenPeriod *)changed->pdata[i])->issue);
    g_autoptr(GArray) affected = lanes_with_other_successors(view->db, lane);
    for (unsigned i = 0; i < affected->len; i++)
        branch_add_open_issues(view, branch_lane(view, ids_at(affected, i)), COMMIT_END, issues);
}

/* The sorted ids of the issues whose stored status may be out of date. */
static GArray *doubtful_issues(BranchView *view) {
    GArray *issues = issue_status_queued_ids(view->db, view->project_id, view->name);
    const GPtrArray *lanes = branch_lanes(view);
    for (unsigned i = 0; i < lanes->len; i++) {
        const Lane *lane = lanes->pdata[i];
        if (lane->stale)
            add_issues_of_stale_lane(view, lane, issues);
        if (lane->auto_retired != lane_has_retired_itself(lane, lane->last_position, view->retire_before))
            branch_add_open_issues(view, lane, COMMIT_END, issues);
    }
    return ids_sort(issues);
}

static void describe_recent(Changes *changes, BranchView *view, const BranchStatus *status, Change change) {
    RegressionRange range = range_on_branch(view, status);
    if (!range.lane)
        return;
    ChangeEntry entry = entry_begin(changes, range.issue, view->name, status->flaky,
                                    compare_is_muted(changes->params, range.issue, range.lane));
    explain_status(entry.reason, view, status, &range);
    if (change == CHANGE_FIXED)
        set_report_ref(view->db, entry.object, "first_clean", status->decisive->period->first_clean);
    else
        explain_environment(entry.object, entry.reason, range.clean_lane, range.lane);
    set_range(view->db, entry.object, &range);
    set_report_ref(view->db, entry.object, "last_hit", status_last_hit(status));
    g_autoptr(GPtrArray) periods = status_latest_periods(status);
    for (unsigned i = 0; i < periods->len && ((LanePeriod *)periods->pdata[i])->open; i++)
        entry_add_lane(&entry, branch_lane(view, ((LanePeriod *)periods->pdata[i])->lane), NULL);
    entry_finish(&entry, changes, change);
}

static Change change_into(Status status) {
    return status == STATUS_OPEN ? CHANGE_NEW : status == STATUS_FIXED ? CHANGE_FIXED : CHANGE_REGRESSED;
}

json_t *regressions_since(const CompareParams *params, int64_t since) {
    g_autoptr(BranchView) view = branch_view_new(params->db, params->project->id, params->branch);
    Changes changes = changes_begin(params);
    g_autoptr(GArray) doubtful = doubtful_issues(view);
    for (unsigned i = 0; i < doubtful->len; i++) {
        g_autoptr(BranchStatus) status = branch_view_status(view, ids_at(doubtful, i), NULL);
        if ((status_is_unfixed(status->value) || status->value == STATUS_FIXED) && status_changed_at(status) >= since &&
            changes_count(&changes, change_into(status->value)))
            describe_recent(&changes, view, status, change_into(status->value));
    }
    for (Status status = STATUS_OPEN; status <= STATUS_FIXED; status++) {
        g_autoptr(GArray) stored = issue_status_changed_since(view->db, view->project_id, view->name, status, since);
        for (unsigned i = 0; i < stored->len; i++) {
            int64_t issue = ids_at(stored, i);
            if (ids_find(doubtful, issue) >= 0 || !changes_count(&changes, change_into(status)))
                continue;
            g_autoptr(BranchStatus) current = branch_view_status(view, issue, NULL);
            describe_recent(&changes, view, current, change_into(status));
        }
    }
    json_object_set_new(changes.reply, "since", json_integer(since));
    return regressions_finish(&changes, view);
}

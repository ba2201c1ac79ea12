#include "app/history/toolkits.h"

#include "app/history/regressions.h"

#include <inttypes.h>

typedef struct {
    const char *version;
    GPtrArray *lanes;
    bool is_gone; /* all its lanes are retired */
} Toolkit;

typedef struct {
    BranchView *view;
    Toolkit base, head;
    Changes changes;
} Toolkits;

static bool has_version(const Lane *lane, const char *version) {
    return g_str_has_prefix(lane->cuda, version) && strchr(".", lane->cuda[strlen(version)]);
}

/* Between 12.4 and 12.4.1, a lane belongs to the more exact. */
static Toolkit toolkit_load(BranchView *view, const char *version, const char *other) {
    Toolkit toolkit = {version, g_ptr_array_new(), .is_gone = true};
    const GPtrArray *lanes = branch_lanes(view);
    for (unsigned i = 0; i < lanes->len; i++) {
        Lane *lane = lanes->pdata[i];
        if (has_version(lane, version) && !(strlen(other) > strlen(version) && has_version(lane, other))) {
            g_ptr_array_add(toolkit.lanes, lane);
            toolkit.is_gone &= branch_lane_is_retired(view, lane);
        }
    }
    return toolkit;
}

static BranchStatus *status_under(BranchView *view, const Toolkit *toolkit, int64_t issue, bool with_retired) {
    GArray *periods = branch_lane_periods(view, issue, NULL);
    for (unsigned i = periods->len; i-- > 0;) {
        LanePeriod *period = &g_array_index(periods, LanePeriod, i);
        period->retired &= !with_retired;
        if (!g_ptr_array_find(toolkit->lanes, branch_lane(view, period->lane), NULL))
            g_array_remove_index_fast(periods, i);
    }
    return branch_status_of(view, periods);
}

/* What the same test shows under another toolkit. */
typedef struct {
    const Lane *lane; /* NULL if the toolkit doesn't run that test */
    RunCounts counts;
} Counterpart;

static bool is_better_counterpart(const BranchView *view, const Lane *own, const Lane *lane, const Lane *than) {
    if (branch_lane_is_retired(view, lane) != branch_lane_is_retired(view, than))
        return branch_lane_is_retired(view, than);
    return g_str_equal(lane->gpu, own->gpu);
}

/* Only commits from `not_before` on count. */
static Counterpart look_under(BranchView *view, const Toolkit *toolkit, const LanePeriod *lane_period,
                              CommitRef not_before) {
    const OpenPeriod *period = lane_period->period;
    const Lane *own = branch_lane(view, lane_period->lane);
    Counterpart found = {0};
    for (unsigned i = 0; i < toolkit->lanes->len; i++) {
        const Lane *lane = toolkit->lanes->pdata[i];
        if (lanes_run_the_same(lane, own) && (!found.lane || is_better_counterpart(view, own, lane, found.lane)))
            found.lane = lane;
    }
    CleanSearch search = {period->issue, period->checks,           period->check_count,
                          COMMIT_END,    .not_before = not_before, .wanted = period->needed};
    if (found.lane)
        found.counts = reader_search_clean(view->reader, found.lane, search);
    return found;
}

/* The periods that keep an issue open, borrowed. */
static GPtrArray *open_periods(const BranchStatus *status) {
    GPtrArray *periods = status_latest_periods(status);
    for (unsigned i = periods->len; i-- > 0;)
        if (!((const LanePeriod *)periods->pdata[i])->open || !lane_period_is_live(periods->pdata[i]))
            g_ptr_array_remove_index(periods, i);
    return periods;
}

static ChangeEntry begin_entry(Toolkits *toolkits, const BranchStatus *status) {
    int64_t issue = status->decisive->period->issue;
    const Lane *lane = branch_lane(toolkits->view, status->decisive->lane);
    ChangeEntry entry = entry_begin(&toolkits->changes, issue, lane->branch, status->flaky,
                                    compare_is_muted(toolkits->changes.params, issue, lane));
    g_autoptr(GPtrArray) open = open_periods(status);
    for (unsigned i = 0; i < open->len; i++)
        entry_add_lane(&entry, branch_lane(toolkits->view, ((const LanePeriod *)open->pdata[i])->lane), NULL);
    return entry;
}

static void list_hit(Toolkits *toolkits, const BranchStatus *on_branch, Status under_base,
                     const BranchStatus *under_head) {
    /* A hit that a force-push took away says nothing of the version. */
    Change change = under_base == STATUS_UNCHECKED ? CHANGE_NEW : change_since(under_base);
    if (!changes_count(&toolkits->changes, change))
        return;
    static const char *const UNDER_BASE[] = {
        [CHANGE_NEW] = "never hit", [CHANGE_REGRESSED] = "fixed", [CHANGE_PERSISTING] = "also"};
    BranchView *view = toolkits->view;
    ChangeEntry entry = begin_entry(toolkits, under_head);
    add_sentence(entry.reason, "Open under CUDA %s, and %s under %s.", toolkits->head.version, UNDER_BASE[change],
                 toolkits->base.version);
    RegressionRange range = range_on_branch(view, on_branch);
    if (change == CHANGE_NEW) {
        Counterpart other =
            look_under(view, &toolkits->base, status_period(under_head, under_head->current), (CommitRef){0});
        g_autofree char *why = doubt_text(&other.counts.doubt);
        if (!other.counts.absences)
            add_sentence(entry.reason, "But %s never checked for it: %s.", toolkits->base.version,
                         why ? why : "that test has no whole run");
    }
    entry_set_range(&entry, view->db, &range);
    entry_finish(&entry, &toolkits->changes, change);
}

static void list_miss(Toolkits *toolkits, const BranchStatus *on_branch, const BranchStatus *under_base,
                      Status under_head) {
    BranchView *view = toolkits->view;
    g_autoptr(GPtrArray) open = open_periods(under_base);
    const LanePeriod *period = under_base->decisive;
    Counterpart other = {0};
    bool is_gone = true;
    for (unsigned i = 0; i < open->len && is_gone; i++) {
        period = open->pdata[i];
        other = look_under(view, &toolkits->head, period, period->period->first_hit.at);
        is_gone = other.counts.absences >= period->period->needed;
    }
    g_autofree char *why = doubt_text(&other.counts.doubt);
    Change change = is_gone ? CHANGE_FIXED : CHANGE_UNCHECKED;
    if (!changes_count(&toolkits->changes, change))
        return;

    ChangeEntry entry = begin_entry(toolkits, under_base);
    add_sentence(entry.reason, "%s under CUDA %s, and %s under %s.",
                 status_is_unfixed(on_branch->value) ? "Open" : "Hit in its last run", toolkits->base.version,
                 is_gone ? "absent" : "not shown gone", toolkits->head.version);
    if (is_gone)
        set_report_ref(view->db, entry.object, "first_clean", other.counts.clean);
    if (is_gone && under_head == STATUS_UNSEEN)
        explain_environment(entry.object, entry.reason, branch_lane(view, period->lane), other.lane);
    else if (is_gone)
        add_sentence(entry.reason, "It was hit there too, so the version is not what fixed it.");
    else if (other.counts.absences)
        add_sentence(entry.reason, "Absent %u of %" PRId64 ".", other.counts.absences, period->period->needed);
    else
        add_sentence(entry.reason, "There, %s.", why ? why : "that test has not run since the first hit");
    RegressionRange range = range_on_branch(view, on_branch);
    set_range(view->db, entry.object, &range);
    entry_finish(&entry, &toolkits->changes, change);
}

/*
 * A retired lane keeps an issue open for ever. That tells what an old version had, but it must not bring back under
 * head what the branch has since fixed.
 */
static void list_issue(Toolkits *toolkits, int64_t issue) {
    BranchView *view = toolkits->view;
    g_autoptr(BranchStatus) on_branch = branch_view_status(view, issue, NULL);
    bool is_open = status_is_unfixed(on_branch->value);
    g_autoptr(BranchStatus) under_base = status_under(view, &toolkits->base, issue, is_open || toolkits->base.is_gone);
    g_autoptr(BranchStatus) under_head = status_under(view, &toolkits->head, issue, is_open);
    if (status_is_unfixed(under_head->value) && is_open)
        list_hit(toolkits, on_branch, under_base->value, under_head);
    else if (status_is_unfixed(under_base->value))
        list_miss(toolkits, on_branch, under_base, under_head->value);
}

static void list_issues(Toolkits *toolkits) {
    BranchView *view = toolkits->view;
    g_autoptr(GArray) issues = ids_new();
    for (unsigned i = 0; i < toolkits->base.lanes->len; i++)
        branch_add_open_issues(view, toolkits->base.lanes->pdata[i], COMMIT_END, issues);
    for (unsigned i = 0; i < toolkits->head.lanes->len; i++)
        branch_add_open_issues(view, toolkits->head.lanes->pdata[i], COMMIT_END, issues);
    ids_sort(issues);
    for (unsigned i = 0; i < issues->len; i++)
        list_issue(toolkits, ids_at(issues, i));
}

json_t *toolkits_compare(const CompareParams *params, const char *base, const char *head, GError **error) {
    g_autoptr(BranchView) view = branch_view_new(params->db, params->project->id, params->branch);
    Toolkits toolkits = {view, toolkit_load(view, base, head), toolkit_load(view, head, base)};
    g_autoptr(GPtrArray) base_lanes = toolkits.base.lanes;
    g_autoptr(GPtrArray) head_lanes = toolkits.head.lanes;
    if (!base_lanes->len || !head_lanes->len)
        return fail_null(error, ERROR_NOT_FOUND, "no report on %s has the label cuda=%s: see /cuda-versions",
                         params->branch, base_lanes->len ? head : base);
    toolkits.changes = changes_begin(params);
    list_issues(&toolkits);
    json_object_set_new(toolkits.changes.reply, "base_cuda", json_text(base));
    json_object_set_new(toolkits.changes.reply, "head_cuda", json_text(head));
    return regressions_finish(&toolkits.changes, view);
}

#include "app/history/known_hit.h"

#include "store/history/resolution.h"

static bool is_resolved(const Comparison *comparison, const HeadLane *head, int64_t issue,
                        const BranchStatus *at_base) {
    Resolution resolution = resolution_find(comparison->params->db, issue, comparison->commits.head);
    if (!resolution.resolved)
        return resolution.reopened_by_head;
    /* A hit that the base branch had before the resolving is what was resolved, and not its return. */
    if (head->view == comparison->base->view && commit_runs_hit(head->runs_at, issue).report <= resolution.last_report)
        return false;
    ReportRef last_hit = status_last_hit(at_base);
    return last_hit.report <= resolution.last_report || last_hit.received_at < resolution.at;
}

/* What the lanes have at base, seen from one lane at head. */
typedef struct {
    bool open_in_own_lane, open_in_reporting_lane;
    GPtrArray *open, *fixed; /* of LanePeriod: its stand-ins' that are open, and its own and theirs that are fixed */
} LanesAtBase;

static LanesAtBase read_lanes(const Comparison *comparison, const Lane *own, const BranchStatus *at_base) {
    const Base *base = comparison->base;
    LanesAtBase lanes = {.open = g_ptr_array_new(), .fixed = g_ptr_array_new()};
    g_autoptr(GPtrArray) periods = status_latest_periods(at_base);
    for (unsigned i = 0; i < periods->len; i++) {
        LanePeriod *latest = periods->pdata[i];
        const Lane *lane = branch_lane(base->view, latest->lane);
        if (latest->replaced_by)
            continue;
        if (lanes_match(lane, own)) {
            lanes.open_in_own_lane |= latest->open;
            if (!latest->open)
                g_ptr_array_add(lanes.fixed, latest);
        } else if (latest->retired) {
            continue;
        } else if (base_lanes_stand_in(base, lane, own)) {
            g_ptr_array_add(latest->open ? lanes.open : lanes.fixed, latest);
        } else if (latest->open && !lanes.open_in_own_lane && !lanes.open_in_reporting_lane) {
            lanes.open_in_reporting_lane = base_lane_still_reports(base, lane, comparison->params->now);
        }
    }
    return lanes;
}

/* Whether the lane of a fixed period has shown the issue gone after another lane's hit: by that fix, or once more. */
static bool is_gone_since(const Base *base, const LanePeriod *fixed, ReportRef hit) {
    if (commit_compare(fixed->period->fixed.at, hit.at) > 0)
        return true;
    Baseline baseline = base_baseline(base, branch_lane(base->view, fixed->lane));
    g_autofree OpenPeriod *again = period_copy(fixed->period);
    again->last_hit = hit;
    return baseline.lane && commit_view_absences(baseline.commit_view, baseline.lane, again, hit.at).fixed.report;
}

static bool pool_has_it(const Base *base, const LanesAtBase *lanes) {
    if (!lanes->open->len || !lanes->fixed->len)
        return lanes->open->len;
    ReportRef last = {0};
    for (unsigned i = 0; i < lanes->open->len; i++) {
        ReportRef hit = base_last_hit(base, lanes->open->pdata[i]);
        last = !i || commit_compare(hit.at, last.at) > 0 ? hit : last;
    }
    for (unsigned i = 0; i < lanes->fixed->len; i++)
        if (is_gone_since(base, lanes->fixed->pdata[i], last))
            return false;
    return true;
}

HitKind known_hit_judge(const Comparison *comparison, const HeadLane *head, int64_t issue,
                        const BranchStatus *at_base) {
    if (at_base->value == STATUS_UNSEEN)
        return HIT_NEVER_SEEN;
    if (is_resolved(comparison, head, issue, at_base))
        return HIT_AFTER_RESOLVING;
    LanesAtBase lanes = read_lanes(comparison, head->lane, at_base);
    g_autoptr(GPtrArray) open = lanes.open;
    g_autoptr(GPtrArray) fixed = lanes.fixed;
    if (lanes.open_in_own_lane || pool_has_it(comparison->base, &lanes))
        return HIT_KNOWN;
    if (fixed->len || at_base->value == STATUS_FIXED)
        return HIT_AFTER_FIX;
    return lanes.open_in_reporting_lane ? HIT_KNOWN : HIT_IN_STOPPED_LANES;
}

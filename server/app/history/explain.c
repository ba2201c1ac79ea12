#include "app/history/explain.h"

#include "base/text.h"
#include "store/history/branch.h"

#include <inttypes.h>

char *lane_name(const Lane *lane) {
    GString *name = g_string_new(*lane->test ? lane->test : "unnamed test");
    g_string_append_printf(name, " (%s", lane->tool);
    if (*lane->config)
        g_string_append_printf(name, ", %s", lane->config);
    if (*lane->cuda)
        g_string_append_printf(name, ", CUDA %s", lane->cuda);
    if (*lane->gpu)
        g_string_append_printf(name, ", %s", lane->gpu);
    return g_string_free(g_string_append_c(name, ')'), false);
}

json_t *lane_json(const Lane *lane) {
    g_autofree char *name = lane_name(lane);
    return json_pack("{s:I, s:s, s:s, s:s, s:s, s:s, s:s, s:s}", "id", (json_int_t)lane->id, "name", name, "branch",
                     lane->branch, "test", lane->test, "tool", lane->tool, "config", lane->config, "cuda", lane->cuda,
                     "gpu", lane->gpu);
}

static char *report_ref_name(Db *db, ReportRef ref) {
    g_autofree char *name = branch_commit_name(db, ref.at.commit);
    return name ? text_short_commit(name) : g_strdup_printf("report %" PRId64, ref.report);
}

json_t *report_ref_json(Db *db, ReportRef ref) {
    g_autofree char *name = branch_commit_name(db, ref.at.commit);
    return json_pack("{s:s?, s:I, s:I}", "commit", name, "report", (json_int_t)ref.report, "received_at",
                     (json_int_t)ref.received_at);
}

void set_report_ref(Db *db, json_t *object, const char *key, ReportRef ref) {
    if (ref.report)
        json_object_set_new(object, key, report_ref_json(db, ref));
}

RegressionRange range_of(BranchView *view, const BranchStatus *status) {
    if (status->value == STATUS_UNSEEN)
        return (RegressionRange){0};
    const LanePeriod *first = status_period(status, status->current);
    const OpenPeriod *period = first->period;
    return (RegressionRange){.issue = period->issue,
                             .last_clean = period->last_clean.report ? period->last_clean : status->previous_fix,
                             .first_bad = period->first_hit,
                             .lane = branch_lane(view, first->lane),
                             .view = view};
}

/* The lane that differs least, and then the latest, says most about the cause. */
static bool is_better_clean_run(const RegressionRange *range, const Lane *lane, ReportRef clean) {
    if (!range->clean_lane)
        return true;
    int closer = lanes_apart(range->clean_lane, range->lane) - lanes_apart(lane, range->lane);
    int later = commit_compare(clean.at, range->last_clean.at);
    return closer ? closer > 0 : later ? later > 0 : strverscmp(lane->cuda, range->clean_lane->cuda) > 0;
}

void range_search(RegressionRange *range, RangeSearch where, BranchView *view, CommitRef upto) {
    if (!range->lane || range->last_clean.report || !upto.commit)
        return;
    g_autoptr(GArray) checks = NULL;
    const GPtrArray *lanes = branch_lanes(view);
    for (unsigned i = 0; i < lanes->len; i++) {
        const Lane *lane = lanes->pdata[i];
        if (!lanes_run_the_same(lane, range->lane) || lanes_match(lane, range->lane) != (where == IN_SAME_LANE))
            continue;
        if (!checks) {
            g_autoptr(CommitRuns) runs_at = reader_runs_at(range->view->reader, range->lane, range->first_bad.at);
            if (!runs_at)
                return;
            checks = required_checks(runs_at, range->issue);
        }
        CleanSearch search = {range->issue, (const RequiredCheck *)checks->data, checks->len, upto, .wanted = 1};
        ReportRef clean = reader_search_clean(view->reader, lane, search).clean;
        if (clean.report && is_better_clean_run(range, lane, clean)) {
            range->last_clean = clean;
            range->clean_lane = lane;
        }
    }
}

RegressionRange range_on_branch(BranchView *view, const BranchStatus *status) {
    RegressionRange range = range_of(view, status);
    range_search(&range, IN_OTHER_ENVIRONMENTS, view, range.first_bad.at);
    return range;
}

void set_range(Db *db, json_t *object, const RegressionRange *range) {
    set_report_ref(db, object, "last_clean", range->last_clean);
    set_report_ref(db, object, "first_bad", range->first_bad);
}

void add_sentence(GString *reason, const char *format, ...) {
    if (reason->len)
        g_string_append_c(reason, ' ');
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(reason, format, arguments);
    va_end(arguments);
}

static void add_change(json_t *changes, GString *reason, const char *label, const char *noun, const char *from,
                       const char *to) {
    if (g_str_equal(from, to))
        return;
    json_array_append_new(changes, json_pack("{s:s, s:s, s:s}", "label", label, "from", from, "to", to));
    add_sentence(reason, "The %s changed with it, from %s to %s.", noun, *from ? from : "an unnamed one",
                 *to ? to : "an unnamed one");
}

void explain_environment(json_t *object, GString *reason, const Lane *from, const Lane *to) {
    if (!from || !to || lanes_match(from, to))
        return;
    json_t *changes = json_array();
    add_change(changes, reason, "cuda", "CUDA version", from->cuda, to->cuda);
    add_change(changes, reason, "gpu", "GPU", from->gpu, to->gpu);
    json_object_set_new(object, "environment_change", changes);
}

void explain_range(GString *reason, Db *db, const RegressionRange *range) {
    g_autofree char *bad = report_ref_name(db, range->first_bad);
    g_autofree char *clean = range->last_clean.report ? report_ref_name(db, range->last_clean) : NULL;
    if (clean)
        add_sentence(reason, "Last clean at %s, first bad at %s.", clean, bad);
    else
        add_sentence(reason, "First hit at %s, with no clean run just before.", bad);
}

static void explain_progress(GString *reason, Db *db, const OpenPeriod *period) {
    g_autofree char *fix = period->lost_fix.report ? report_ref_name(db, period->lost_first_clean) : NULL;
    if (fix)
        add_sentence(reason, "It was gone at %s, which the branch no longer descends from.", fix);
    if (period->flaky)
        add_sentence(reason, "Flaky: hit in %" PRId64 " of %" PRId64 " runs.", period->hits,
                     period->hits + period->misses);
    if (period->absent)
        add_sentence(reason, "Absent %" PRId64 " of the %" PRId64 " times needed to call it fixed.", period->absent,
                     period->needed);
}

void explain_status(GString *reason, BranchView *view, const BranchStatus *status, const RegressionRange *range) {
    if (status->value == STATUS_UNSEEN) {
        add_sentence(reason, "No report on %s has hit it.", view->name);
        return;
    }
    const OpenPeriod *period = status->decisive->period;
    if (status_is_unfixed(status->value)) {
        if (status->value == STATUS_REGRESSED) {
            g_autofree char *fix = report_ref_name(view->db, status->previous_fix);
            add_sentence(reason, "Back after it was fixed at %s.", fix);
        }
        explain_range(reason, view->db, range);
        explain_progress(reason, view->db, period);
        return;
    }
    g_autofree char *hit = report_ref_name(view->db, period->last_hit);
    if (status->value == STATUS_FIXED) {
        g_autofree char *clean = report_ref_name(view->db, period->first_clean);
        add_sentence(reason, "Last hit at %s, and absent from %s on, as %" PRId64 " whole run%s showed.", hit, clean,
                     period->absent, text_plural(period->absent));
    } else if (lane_period_is_live(status->decisive)) {
        add_sentence(reason,
                     "Last hit at %s, which the branch no longer descends from, as after a force-push. Clean runs "
                     "count again after %d such commits in a row.",
                     hit, REWRITTEN_AFTER);
    } else {
        g_autofree char *lane = lane_name(branch_lane(view, status->decisive->lane));
        add_sentence(reason, "Last hit at %s in the lane %s, which is retired.", hit, lane);
    }
}

void explain_still_open(GString *reason, BranchView *view, const LanePeriod *lane_period) {
    const OpenPeriod *period = lane_period->period;
    const Lane *lane = branch_lane(view, lane_period->lane);
    g_autoptr(CommitRuns) last = reader_last_runs(view->reader, lane);
    if (!last)
        return;
    RunCounts counts =
        count_runs(last, period->issue, period->checks, period->check_count, lane_traits(lane), &view->reader->lookups);
    g_autofree char *why = doubt_text(&counts.doubt);
    g_autofree char *commit = report_ref_name(view->db, commit_run(last, 0)->ref);
    g_autofree char *name = lane_name(lane);
    if (counts.hits)
        add_sentence(reason, "Hit at %s, the latest that %s has reported.", commit, name);
    else if (!counts.absences && why)
        add_sentence(reason, "Not checked at %s in %s: %s.", commit, name, why);
    else if (!period->absent)
        add_sentence(reason, "Clean at %s, which doesn't descend from the last hit.", commit);
}

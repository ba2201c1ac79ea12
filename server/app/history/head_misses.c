#include "app/history/head_misses.h"

#include "app/history/head_hits.h"

#include <inttypes.h>

/* What head says of a period that is open at base: the report that shows it gone, or else why there is none. */
typedef struct {
    const Lane *lane;
    const OpenPeriod *period;
    ReportRef gone;
    char *why;
} Miss;

static void miss_clear(void *miss) {
    g_free(((Miss *)miss)->why);
}

static RunCounts count_runs_at_head(const Comparison *comparison, const OpenPeriod *period, const Lane *like) {
    RunCounts sum = {0};
    const GPtrArray *heads = comparison_heads(comparison, like);
    for (unsigned i = 0; heads && i < heads->len; i++) {
        const HeadLane *head = heads->pdata[i];
        LaneTraits traits = lane_traits(head->lane);
        traits.doubts_silence |= like->other_tools;
        RunCounts counts = count_runs(head->runs_at, period->issue, period->checks, period->check_count, traits,
                                      &comparison->base->view->reader->lookups);
        sum.doubt = counts.doubt;
        sum.clean = sum.absences ? sum.clean : counts.clean;
        sum.absences += counts.absences;
    }
    return sum;
}

/* A branch that forked before the fault came has not fixed it. */
static bool head_had_fault(Comparison *comparison, const Miss *miss) {
    BranchView *view = comparison->base->view;
    const CommitView *head = comparison_at_head(comparison, view);
    return head && (reader_node_descends(view->reader, head->node, base_baseline(comparison->base, miss->lane).at) ||
                    reader_node_descends(view->reader, head->node, miss->period->first_hit.at));
}

static Miss judge_miss(Comparison *comparison, const LanePeriod *at_base) {
    const OpenPeriod *period = at_base->period;
    Miss miss = {branch_lane(comparison->base->view, at_base->lane), period};
    const CommitView *on_branch = comparison_head_on_base_branch(comparison);
    bool is_own_lane = g_str_equal(miss.lane->branch, comparison->base->view->name);
    if (on_branch && is_own_lane && period->fixed.report && commit_compare(period->fixed.at, on_branch->top) <= 0) {
        miss.gone = period->first_clean;
        return miss;
    }
    RunCounts counts = count_runs_at_head(comparison, period, miss.lane);
    if (!counts.absences)
        miss.why = doubt_text(&counts.doubt) ?: g_strdup("it has no report at head: run that lane to settle it");
    else if (counts.absences < period->needed)
        miss.why = g_strdup_printf(
            "it is absent at head, but needs %" PRId64 " clean runs to count as fixed: run it again", period->needed);
    else if (!head_had_fault(comparison, &miss))
        miss.why = g_strdup("head doesn't descend from the last hit: merge or rebase to settle it");
    else
        miss.gone = counts.clean;
    return miss;
}

/* Of Miss, for each lane that has the issue open at base. A retired lane counts only if head ran it after all. */
static GArray *judge_misses(Comparison *comparison, const BranchStatus *at_base) {
    GArray *misses = g_array_new(false, false, sizeof(Miss));
    g_array_set_clear_func(misses, miss_clear);
    for (unsigned i = 0; i < at_base->periods->len; i++) {
        const LanePeriod *period = status_period(at_base, i);
        if (!period->open || period->replaced_by ||
            (period->retired && !comparison_heads(comparison, branch_lane(comparison->base->view, period->lane))))
            continue;
        Miss miss = judge_miss(comparison, period);
        g_array_append_val(misses, miss);
    }
    return misses;
}

/* The report that shows the issue fixed by head; none if head can't tell. */
static ReportRef fixed_by(Comparison *comparison, int64_t issue, const GArray *misses) {
    CommitView *on_branch = comparison_head_on_base_branch(comparison);
    g_autoptr(BranchStatus) at_head = on_branch ? commit_view_status(on_branch, issue) : NULL;
    if (at_head && at_head->value != STATUS_UNSEEN)
        return at_head->value == STATUS_FIXED ? at_head->decisive->period->first_clean : (ReportRef){0};
    ReportRef last = {0};
    for (unsigned i = 0; i < misses->len; i++) {
        ReportRef gone = g_array_index(misses, Miss, i).gone;
        if (!gone.report)
            return gone;
        if (!last.report || commit_compare(gone.at, last.at) > 0)
            last = gone;
    }
    return last;
}

/* A lane that head lacks may have moved to another toolkit or GPU. That proves nothing, but is worth saying. */
static void explain_clean_elsewhere(const Comparison *comparison, ChangeEntry *entry, const Miss *miss) {
    for (unsigned i = 0; !comparison_heads(comparison, miss->lane) && i < comparison->heads->len; i++) {
        const Lane *other = ((HeadLane *)comparison->heads->pdata[i])->lane;
        if (lanes_run_the_same(miss->lane, other) && count_runs_at_head(comparison, miss->period, other).absences) {
            add_sentence(entry->reason, "The same test is clean at head in another lane.");
            explain_environment(entry->object, entry->reason, miss->lane, other);
            return;
        }
    }
}

static void describe_unchecked(const Comparison *comparison, ChangeEntry *entry, const GArray *misses) {
    for (unsigned i = 0; i < misses->len; i++) {
        const Miss *miss = &g_array_index(misses, Miss, i);
        if (miss->gone.report)
            continue;
        entry_add_lane(entry, miss->lane, miss->why);
        if (!entry->reason->len) {
            g_autofree char *name = lane_name(miss->lane);
            add_sentence(entry->reason, "Open at base in %s, and %s.", name, miss->why);
            explain_clean_elsewhere(comparison, entry, miss);
        }
    }
    if (!entry->reason->len)
        add_sentence(entry->reason, "Hit again between base and head, and not shown gone since.");
}

static void list_issue(Comparison *comparison, Changes *changes, int64_t issue) {
    const CompareParams *params = comparison->params;
    g_autoptr(BranchStatus) at_base = base_status(comparison->base, issue);
    g_autoptr(GArray) misses = judge_misses(comparison, at_base);
    if (!misses->len)
        return;
    ReportRef fix = fixed_by(comparison, issue, misses);
    Change change = fix.report ? CHANGE_FIXED : CHANGE_UNCHECKED;
    if (!changes_count(changes, change))
        return;
    ChangeEntry entry = entry_begin(changes, issue, params->branch, at_base->flaky,
                                    compare_is_muted(params, issue, g_array_index(misses, Miss, 0).lane));
    if (fix.report) {
        add_sentence(entry.reason, "Open at base, and shown absent in each lane that hit it.");
        set_report_ref(params->db, entry.object, "first_clean", fix);
        for (unsigned i = 0; i < misses->len; i++)
            entry_add_lane(&entry, g_array_index(misses, Miss, i).lane, NULL);
    } else {
        describe_unchecked(comparison, &entry, misses);
    }
    RegressionRange range = range_of(comparison->base->view, at_base);
    set_range(params->db, entry.object, &range);
    entry_finish(&entry, changes, change);
}

void head_misses_list(Comparison *comparison, Changes *changes) {
    g_autoptr(GArray) hit = head_hits_issues(comparison);
    g_autoptr(GArray) open = base_open_issues(comparison->base);
    for (unsigned i = 0; i < open->len; i++)
        if (ids_find(hit, ids_at(open, i)) < 0)
            list_issue(comparison, changes, ids_at(open, i));
}

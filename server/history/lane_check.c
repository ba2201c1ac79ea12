#include "history/lane_check.h"

#include "history/run_parts.h"
#include "history/shards.h"

typedef struct {
    const GPtrArray *heads;
    LaneTraits lane;
    Leeway leeway;
} Head;

static ReportRef ref_of(const LaneRun *lane_run) {
    return lane_run ? lane_run->ref : (ReportRef){0};
}

static void keep_better(LaneCheck *best, const Head *head, LaneRun *lane_run, LaneRun *baseline) {
    if (best->thoroughness == CHECKED_FULLY)
        return;
    RunCheck check = lane_run_against(lane_run, baseline, head->lane, &head->leeway);
    if (!best->head.report || check.thoroughness > best->thoroughness)
        *best = (LaneCheck){check.thoroughness, check.doubt, .baseline = ref_of(baseline), .head = lane_run->ref};
}

static bool has_programs_of(LaneRun *lane_run, LaneRun *baseline) {
    return parts_are_named(parts_of_run(lane_run)) && parts_meet(parts_of_run(baseline), parts_of_run(lane_run));
}

/* For a baseline's run that none of head's stands for. It names a program, which the gate's `removed` needs. */
static Doubt why_missing(const Head *head, LaneRun *baseline, bool goes_by_names) {
    if (!head->heads)
        return (Doubt){DOUBT_NO_REPORT};
    Parts parts = baseline && goes_by_names ? parts_of_run(baseline) : (Parts){0};
    for (unsigned i = 0; parts_are_named(parts) && i < parts.count; i++)
        if (!is_removed_name(head->leeway.removed, parts.at[i]->name))
            return doubt_about(DOUBT_PART_REMOVED, parts.at[i]->name);
    return (Doubt){DOUBT_SHARD_MISSING};
}

/* The best of head's runs that did the work of `baseline`, which is one of `before` or NULL. */
static LaneCheck best_against(Head head, const CommitRuns *before, LaneRun *baseline) {
    LaneCheck best = {CHECKED_LESS, .baseline = ref_of(baseline)};
    bool is_shard = baseline && lane_run_is_one_of_shards(before, baseline);
    bool goes_by_names = !is_shard || !lane_run_goes_by_command(before, baseline);
    head.leeway.jobs = goes_by_names ? head.heads : NULL;
    for (unsigned i = 0; head.heads && i < head.heads->len; i++) {
        const CommitRuns *runs_at = head.heads->pdata[i];
        for (unsigned n = 0; n < runs_at->runs->len; n++) {
            LaneRun *lane_run = commit_run(runs_at, n);
            if (!is_shard || (lane_run->shards && !shards_differ(baseline, lane_run)) ||
                (goes_by_names && has_programs_of(lane_run, baseline)))
                keep_better(&best, &head, lane_run, baseline);
        }
    }
    if (!best.head.report)
        best.doubt = why_missing(&head, baseline, goes_by_names);
    return best;
}

static void keep_worse(LaneCheck *worst, LaneCheck other) {
    if (other.thoroughness < worst->thoroughness)
        *worst = other;
}

/* Whether it names tests and none is in `seen`, which it adds them to. A retry repeats some of its first try's. */
static bool adds_tests(const LaneRun *lane_run, GHashTable *seen) {
    bool names_any = false, repeats_any = false;
    for (unsigned i = 0; i < lane_run->coverages->len; i++) {
        const Coverage *coverage = lane_run->coverages->pdata[i];
        for (const CoveredPart *part = coverage->parts; part != coverage->parts + coverage->count; part++) {
            for (unsigned n = 0; part->names_all_tests && n < part->test_count; n++) {
                void *test = GSIZE_TO_POINTER(part->tests[n].key);
                if (part->tests[n].result == COVERED_SKIPPED)
                    continue;
                const void *first = g_hash_table_lookup(seen, test);
                if (!first)
                    g_hash_table_insert(seen, test, (void *)lane_run);
                names_any = true;
                repeats_any |= first && first != lane_run;
            }
        }
    }
    return names_any && !repeats_any;
}

/* A test runner deals its tests out anew when one is added, so its shards can only be counted. */
static bool has_fewer_test_shards(const Head *head, const CommitRuns *baseline) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int shards = 0;
    for (unsigned i = 0; i < baseline->runs->len; i++)
        shards += adds_tests(commit_run(baseline, i), seen);
    if (shards < 2)
        return false;
    g_hash_table_remove_all(seen);
    for (unsigned i = 0; i < head->heads->len; i++) {
        const CommitRuns *runs_at = head->heads->pdata[i];
        for (unsigned n = 0; n < runs_at->runs->len; n++) {
            LaneRun *lane_run = commit_run(runs_at, n);
            bool kept_up = false;
            for (unsigned k = 0; k < baseline->runs->len && !kept_up; k++)
                kept_up = lane_run_against(lane_run, commit_run(baseline, k), head->lane, &head->leeway).thoroughness !=
                          CHECKED_LESS;
            shards -= kept_up && adds_tests(lane_run, seen);
        }
    }
    return shards > 0;
}

static bool all_tests_ran_at_head(const Head *head, const CommitRuns *baseline) {
    for (unsigned i = 0; i < baseline->runs->len; i++)
        if (!lane_run_tests_ran_at_head(commit_run(baseline, i), head->lane, &head->leeway))
            return false;
    return true;
}

/* Whether one of its runs has the programs of all. Otherwise they are shards, and one may pass for another renamed. */
static bool are_tries_of_one_job(const CommitRuns *runs_at) {
    Parts most = parts_of_run(most_thorough_run(runs_at));
    for (unsigned i = 0; runs_at->runs->len > 1 && i < runs_at->runs->len; i++) {
        Parts parts = parts_of_run(commit_run(runs_at, i));
        for (unsigned n = 0; n < parts.count; n++)
            if (!parts_named(most, parts.at[n]->name).count)
                return false;
    }
    return true;
}

static bool has_only_removed_parts(const Head *head, LaneRun *baseline) {
    Parts parts = parts_of_run(baseline);
    for (unsigned i = 0; i < parts.count; i++)
        if (!is_removed_name(head->leeway.removed, parts.at[i]->name))
            return false;
    return parts.count > 0;
}

static LaneCheck against_each_run(const Head *head, const CommitRuns *baseline) {
    LaneCheck worst = {CHECKED_FULLY};
    bool has_any = false;
    for (unsigned i = 0; baseline && i < baseline->runs->len; i++) {
        LaneRun *lane_run = commit_run(baseline, i);
        if (has_only_removed_parts(head, lane_run))
            continue;
        has_any = true;
        keep_worse(&worst, best_against(*head, baseline, lane_run));
    }
    return has_any ? worst : best_against(*head, NULL, NULL);
}

/* How well a run of head ended, alone or as its job did in the baseline. */
static void keep_better_ending(LaneCheck *best, const Head *head, LaneRun *lane_run, const CommitRuns *baseline) {
    keep_better(best, head, lane_run, NULL);
    for (unsigned i = 0; baseline && i < baseline->runs->len; i++)
        if (!shards_differ(commit_run(baseline, i), lane_run))
            keep_better(best, head, lane_run, commit_run(baseline, i));
}

/* A shard that the baseline lacks must end well too, or have a retry that did. */
static LaneCheck best_ending(const Head *head, LaneRun *lane_run, const CommitRuns *baseline) {
    LaneCheck best = {CHECKED_LESS};
    keep_better_ending(&best, head, lane_run, baseline);
    for (unsigned i = 0; i < head->heads->len; i++) {
        const CommitRuns *runs_at = head->heads->pdata[i];
        for (unsigned n = 0; n < runs_at->runs->len && best.thoroughness != CHECKED_FULLY; n++)
            if (lane_run_is_made_up_for(lane_run, commit_run(runs_at, n)))
                keep_better_ending(&best, head, commit_run(runs_at, n), baseline);
    }
    return best;
}

/* Head must live up to each of the baseline's runs, and none of its own shards makes up for another. */
LaneCheck lane_check(const GPtrArray *heads, const CommitRuns *baseline, LaneTraits lane, Leeway leeway) {
    leeway.may_rename = baseline && are_tries_of_one_job(baseline);
    leeway.jobs = heads;
    Head head = {heads, lane, leeway};
    LaneCheck worst = against_each_run(&head, baseline);
    for (unsigned i = 0; heads && i < heads->len; i++) {
        const CommitRuns *runs_at = heads->pdata[i];
        for (unsigned n = 0; runs_at->runs->len > 1 && n < runs_at->runs->len; n++)
            keep_worse(&worst, best_ending(&head, commit_run(runs_at, n), baseline));
    }
    if (heads && baseline && baseline->runs->len > 1 && has_fewer_test_shards(&head, baseline) &&
        !all_tests_ran_at_head(&head, baseline))
        keep_worse(&worst, (LaneCheck){CHECKED_LESS, {DOUBT_FEWER_SHARDS}, commit_run(baseline, 0)->ref});
    return worst;
}

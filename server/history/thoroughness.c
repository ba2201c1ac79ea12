#include "history/thoroughness.h"

#include "history/setup_pairs.h"
#include "history/tests_run.h"
#include "tools/arguments.h"

#include <string.h>

/* Counts of parts. */
typedef struct {
    unsigned whole;
    unsigned assumed; /* nothing shows their tool */
    unsigned impaired, broken;
    unsigned leaks_skipped, leaks_checked;
} Tally;

/* It has findings, and a limit or a failing test kept it from running whole. */
static bool is_impaired(const CoveredPart *part) {
    return part->hit && (part->end == PART_LIMITED || part->end == PART_FAILED);
}

/* It stopped, or never started, and no finding says why. */
static bool is_broken(const CoveredPart *part) {
    return part->end == PART_CUT_OFF || part->end == PART_UNCHECKED || (part->end == PART_FAILED && !part->hit);
}

static Tally tally(Parts parts) {
    Tally sum = {0};
    for (unsigned i = 0; i < parts.count; i++) {
        const CoveredPart *part = parts.at[i];
        sum.whole += part->end == PART_WHOLE;
        sum.assumed += part->tool_assumed;
        sum.broken += is_broken(part);
        sum.impaired += is_impaired(part);
        sum.leaks_checked += part->checked_leaks;
        sum.leaks_skipped += part->end == PART_WHOLE && !part->checked_leaks;
    }
    return sum;
}

typedef struct {
    LaneTraits lane;
    const Leeway *leeway;
    SetupCheck setups;
} Comparing;

/* A call that nobody saw in the baseline either is as good as before. One that is no longer seen may hide anything. */
static bool has_lost_its_command(Parts before, const CoveredPart *part) {
    if (!part->has_unknown_options || !parts_are_named(before))
        return false;
    for (unsigned i = 0; i < before.count; i++)
        if (before.at[i]->has_unknown_options)
            return false;
    return true;
}

/* Whether `now` ended as well and was set up as openly, whichever tests it ran. */
static Doubt ran_as_well(Comparing *comparing, Parts before, Parts now) {
    Tally ours = tally(now), theirs = tally(before);
    bool got_as_far = (ours.impaired || ours.broken) && ours.broken <= theirs.broken &&
                      ours.impaired + ours.broken <= theirs.impaired + theirs.broken && tests_still_pass(before, now);
    for (unsigned i = 0; i < now.count; i++) {
        const CoveredPart *part = now.at[i];
        bool is_explained = (part->hit && (part->end == PART_FAULTED || (part->end == PART_LIMITED && part->loss))) ||
                            (got_as_far && (is_impaired(part) || is_broken(part)));
        Doubt doubt = is_explained ? NO_DOUBT : part_ending(part);
        if (!doubt.cause && has_lost_its_command(before, part))
            doubt = (Doubt){DOUBT_COMMAND_UNKNOWN};
        if (doubt.cause)
            return doubt;
    }
    Doubt crashed = parts_crash_more(before, now);
    if (crashed.cause)
        return crashed;
    Doubt hidden = setups_hide_more(&comparing->setups, before, now);
    if (hidden.cause)
        return hidden;
    if (before.count && comparing->lane.doubts_silence && ours.assumed > theirs.assumed)
        return (Doubt){DOUBT_TOOL_UNKNOWN};
    if (theirs.leaks_checked > ours.leaks_checked && ours.leaks_skipped > theirs.leaks_skipped)
        return (Doubt){DOUBT_LEAKS_UNCHECKED};
    return NO_DOUBT;
}

/* Whether two parts ran one program, with at most another filter of tests. */
static bool run_the_same_program(const CoveredPart *a, const CoveredPart *b) {
    const char *first = *a->name ? a->name : a->test_filter, *second = *b->name ? b->name : b->test_filter;
    if (!programs_are_same(first, second))
        return false;
    g_autofree char *ours = arguments_without_filters(first), *theirs = arguments_without_filters(second);
    return g_str_equal(ours, theirs);
}

static bool commit_runs_include_test(const CommitRuns *runs_at, uint64_t key) {
    for (unsigned i = 0; runs_at && i < runs_at->runs->len; i++)
        if (tests_include(parts_of_run(commit_run(runs_at, i)), key))
            return true;
    return false;
}

/* Another lane has taken over only tests that it didn't run before: it may run the same in other conditions. */
static void drop_tests_taken_over(GArray *tests, const Neighbor *neighbor, Parts taker) {
    for (unsigned i = tests->len; i-- > 0;) {
        uint64_t key = g_array_index(tests, CoveredTest, i).key;
        if (tests_include(taker, key) && (neighbor->is_own_lane || !commit_runs_include_test(neighbor->baseline, key)))
            g_array_remove_index_fast(tests, i);
    }
}

static void drop_tests_of_neighbor(Comparing *comparing, Parts gone, GArray *tests, const Neighbor *neighbor) {
    for (unsigned i = 0; i < neighbor->head->runs->len; i++) {
        Parts parts = parts_of_run(commit_run(neighbor->head, i));
        for (unsigned n = 0; n < parts.count; n++) {
            Parts one = {parts.at + n, 1};
            if (run_the_same_program(gone.at[0], parts.at[n]) && !ran_as_well(comparing, gone, one).cause)
                drop_tests_taken_over(tests, neighbor, one);
        }
    }
}

/* Shards deal their tests out anew by their filters: `unit --gtest_filter=A.*:B.*` may give B's to another call. */
static bool tests_ran_at_head(Comparing *comparing, Parts before) {
    const Neighbors *neighbors = &comparing->leeway->neighbors;
    if (!neighbors->find || !tests_are_named(before))
        return false;
    const GArray *all = neighbors->find(neighbors->context);
    for (unsigned i = 0; i < before.count; i++) {
        Parts one = {before.at + i, 1};
        g_autoptr(GArray) left = tests_not_skipped(before.at[i]);
        if (!left->len)
            return false;
        for (unsigned n = 0; n < all->len && left->len; n++)
            drop_tests_of_neighbor(comparing, one, left, &g_array_index(all, Neighbor, n));
        if (left->len)
            return false;
    }
    return true;
}

/* `before` and `now` are the parts of one name, or all parts. */
static Doubt kept_up(Comparing *comparing, Parts before, Parts now) {
    Doubt doubt = ran_as_well(comparing, before, now);
    if (!doubt.cause)
        doubt = tests_still_run(before, now);
    return doubt.cause == DOUBT_TEST_FILTER && tests_ran_at_head(comparing, before) ? NO_DOUBT : doubt;
}

bool is_removed_name(const GPtrArray *removed, const char *name) {
    g_autofree char *program = g_strndup(name, strcspn(name, " "));
    for (unsigned i = 0; *name && removed && i < removed->len; i++) {
        g_autofree char *glob = program_stable_name(removed->pdata[i]);
        /* A part's name has no folder, so that of `old/` and a star would stand for every program. */
        bool names_file = !g_str_equal(glob, "*");
        if (g_pattern_match_simple(removed->pdata[i], name) ||
            (names_file && (g_pattern_match_simple(glob, name) || g_pattern_match_simple(glob, program))))
            return true;
    }
    return false;
}

/* Of Parts: for each name that the baseline lacks, the parts that have it. */
static GArray *parts_added(Parts before, Parts now) {
    GArray *added = g_array_new(false, false, sizeof(Parts));
    for (unsigned i = 0; i < now.count;) {
        const char *name = now.at[i]->name;
        Parts group = parts_with_very_name(now, name);
        if (*name && !parts_with_very_name(before, name).count)
            g_array_append_val(added, group);
        i += group.count;
    }
    return added;
}

/* Takes `gone`'s new name from `added`: the smallest that runs as many tests, or one where only numbers differ. */
static Parts take_successor(GArray *added, Parts gone) {
    int64_t tests = tests_count(gone).ran;
    Parts best = {0};
    unsigned index = 0;
    for (unsigned i = 0; i < added->len; i++) {
        Parts other = g_array_index(added, Parts, i);
        bool fits = tests ? tests_count(other).ran >= tests
                          : programs_differ_only_in_numbers(gone.at[0]->name, other.at[0]->name);
        if (fits && (!best.count || tests_count(other).ran < tests_count(best).ran)) {
            best = other;
            index = i;
        }
    }
    if (best.count)
        g_array_remove_index(added, index);
    return best;
}

static unsigned count_ctest_tests(Parts parts) {
    unsigned count = 0;
    for (unsigned i = 0; i < parts.count; i++)
        count += parts.at[i]->is_ctest_test;
    return count;
}

static Doubt are_as_many(Parts before, Parts now) {
    return now.count < before.count ? (Doubt){DOUBT_FEWER_PARTS, now.count, before.count} : NO_DOUBT;
}

static Doubt stands_for(Comparing *comparing, Parts gone, Parts successor) {
    Doubt doubt = kept_up(comparing, gone, successor);
    return doubt.cause ? doubt : are_as_many(gone, successor);
}

/* For a program that the run lacks, while the lane's other jobs may have it. */
static Doubt ran_in_another_job(Comparing *comparing, Parts gone) {
    const GPtrArray *jobs = comparing->leeway->jobs;
    Doubt doubt = doubt_about(DOUBT_PART_REMOVED, gone.at[0]->name);
    for (unsigned i = 0; jobs && i < jobs->len; i++) {
        const CommitRuns *runs_at = jobs->pdata[i];
        for (unsigned n = 0; n < runs_at->runs->len && doubt.cause; n++) {
            Parts moved = parts_with_very_name(parts_of_run(commit_run(runs_at, n)), gone.at[0]->name);
            if (moved.count)
                doubt = stands_for(comparing, gone, moved);
        }
    }
    return doubt;
}

/* For the baseline's parts of a name that `now` lacks. `added` is NULL if nothing may be renamed. */
static Doubt ran_otherwise(Comparing *comparing, Parts gone, Parts now, GArray *added) {
    Parts unfiltered = parts_named(now, gone.at[0]->name);
    if (unfiltered.count)
        return stands_for(comparing, gone, unfiltered);
    Doubt doubt = ran_in_another_job(comparing, gone);
    if (!doubt.cause || tests_ran_at_head(comparing, gone))
        return NO_DOUBT;
    Parts successor = added && doubt.cause == DOUBT_PART_REMOVED ? take_successor(added, gone) : (Parts){0};
    return successor.count ? stands_for(comparing, gone, successor) : doubt;
}

static Doubt has_every_part(Comparing *comparing, Parts before, Parts now) {
    const Leeway *leeway = comparing->leeway;
    g_autoptr(GArray) added = leeway->may_rename && parts_are_named(before) ? parts_added(before, now) : NULL;
    /* To delete some of CTest's tests is as ordinary as to delete some of any runner's. */
    bool may_lack_tests = leeway->may_rename && 2 * count_ctest_tests(now) >= count_ctest_tests(before);
    unsigned wanted = before.count; /* parts without names can only be counted */
    for (unsigned i = 0; i < before.count;) {
        const CoveredPart *part = before.at[i];
        Parts group = parts_with_very_name(before, part->name), same = parts_with_very_name(now, part->name);
        i += group.count;
        if (!parts_can_match(now, part->name))
            continue;
        wanted -= group.count - MIN(same.count, group.count);
        if (is_removed_name(leeway->removed, part->name) || (!same.count && part->is_ctest_test && may_lack_tests))
            continue;
        Doubt doubt = same.count ? are_as_many(group, same) : ran_otherwise(comparing, group, now, added);
        if (doubt.cause)
            return doubt;
    }
    return now.count < MAX(wanted, 1) ? (Doubt){DOUBT_FEWER_PARTS, now.count, MAX(wanted, 1)} : NO_DOUBT;
}

static Doubt checked_as_much(Comparing *comparing, Parts before, Parts now) {
    bool by_name = parts_are_named(now) && parts_are_named(before);
    for (unsigned i = 0; i < now.count;) {
        const char *name = by_name ? now.at[i]->name : "";
        Parts group = parts_named(now, name), earlier = parts_named(before, name);
        Doubt doubt = kept_up(comparing, earlier, group);
        if (doubt.cause)
            return doubt;
        i += group.count;
    }
    Doubt doubt = has_every_part(comparing, before, now);
    return !doubt.cause && tests_none_ran(now) ? (Doubt){DOUBT_NO_TESTS} : doubt;
}

/*
 * One overrun fills the default print limit with its threads' records. Behind that limit there is nothing new if the
 * baseline reached it too, and the fault ended the checking or the tool counted the very same number of errors.
 */
static bool hides_only_the_known(Parts before, const CoveredPart *part) {
    Parts earlier = parts_named(before, part->name);
    for (unsigned i = 0; part->errors && part->hit && i < earlier.count; i++)
        if (part->errors == earlier.at[i]->errors)
            return true;
    return false;
}

static Doubt lost_records(Parts before, Parts parts) {
    static const DoubtCause CAUSES[] = {[LOST_TO_PRINT_LIMIT] = DOUBT_PRINT_LIMIT,
                                        [LOST_TO_FINDING_LIMIT] = DOUBT_FINDING_LIMIT,
                                        [LOST_UNREADABLE] = DOUBT_UNREADABLE};
    for (unsigned i = 0; i < parts.count; i++)
        if (parts.at[i]->loss && !hides_only_the_known(before, parts.at[i]))
            return doubt_about(CAUSES[parts.at[i]->loss], parts.at[i]->name);
    return NO_DOUBT;
}

bool doubt_is_of_lost_records(const Doubt *doubt) {
    return doubt->cause == DOUBT_PRINT_LIMIT || doubt->cause == DOUBT_FINDING_LIMIT || doubt->cause == DOUBT_UNREADABLE;
}

/* For a run that kept up with its baseline. */
static RunCheck how_far(LaneRun *lane_run, Parts before, Parts parts) {
    Doubt lost = lost_records(before, parts);
    for (unsigned i = 0; i < parts.count; i++) {
        if (!is_broken(parts.at[i]))
            continue;
        if (lost.cause || !(lane_run->hits || lane_run_checked_anything(lane_run)))
            return (RunCheck){CHECKED_LESS, part_ending(parts.at[i])};
        return (RunCheck){CHECKED_AS_LITTLE, part_ending(parts.at[i])};
    }
    if (lost.cause)
        return (RunCheck){CHECKED_LESS, lost};
    for (unsigned i = 0; i < parts.count; i++)
        if (parts.at[i]->end != PART_WHOLE)
            return (RunCheck){CHECKED_UP_TO_FAULT, part_ending(parts.at[i])};
    return (RunCheck){CHECKED_FULLY};
}

static Comparing comparing_of(const LaneRun *lane_run, LaneTraits lane, const Leeway *leeway) {
    Tool tool = ((const Coverage *)lane_run->coverages->pdata[0])->tool;
    return (Comparing){lane, leeway, {tool, &leeway->mutes}};
}

bool lane_run_tests_ran_at_head(LaneRun *baseline, LaneTraits lane, const Leeway *leeway) {
    Comparing comparing = comparing_of(baseline, lane, leeway);
    return tests_ran_at_head(&comparing, parts_of_run(baseline));
}

RunCheck lane_run_against(LaneRun *lane_run, LaneRun *baseline, LaneTraits lane, const Leeway *leeway) {
    Parts before = baseline ? parts_of_run(baseline) : (Parts){0}, now = parts_of_run(lane_run);
    Comparing comparing = comparing_of(lane_run, lane, leeway);
    Doubt doubt = checked_as_much(&comparing, before, now);
    return doubt.cause ? (RunCheck){CHECKED_LESS, doubt} : how_far(lane_run, before, now);
}

LaneRun *most_thorough_run(const CommitRuns *runs_at) {
    LaneRun *best = commit_run(runs_at, 0);
    for (unsigned i = 1; i < runs_at->runs->len; i++) {
        LaneRun *other = commit_run(runs_at, i);
        Parts theirs = parts_of_run(other), ours = parts_of_run(best);
        if (theirs.count != ours.count ? theirs.count > ours.count : tally(theirs).whole > tally(ours).whole)
            best = other;
    }
    return best;
}

#include "history/absence.h"

#include "base/ids.h"
#include "history/shards.h"
#include "history/tests_run.h"

static int compare_checks(const void *left, const void *right) {
    const RequiredCheck *a = left, *b = right;
    return ids_compare(&a->scope, &b->scope)           ?: ids_compare(&a->kind, &b->kind)
           ?: ids_compare(&a->processes, &b->processes) ?: ids_compare(&a->shard, &b->shard);
}

bool lane_run_never_started(const LaneRun *lane_run) {
    for (unsigned i = 0; i < lane_run->coverages->len; i++) {
        const Coverage *coverage = lane_run->coverages->pdata[i];
        for (unsigned n = 0; n < coverage->count; n++)
            if (coverage->parts[n].end != PART_UNCHECKED)
                return false;
    }
    return true;
}

bool lane_run_checked_anything(const LaneRun *lane_run) {
    for (unsigned i = 0; i < lane_run->coverages->len; i++) {
        const Coverage *coverage = lane_run->coverages->pdata[i];
        for (const CoveredPart *part = coverage->parts; part != coverage->parts + coverage->count; part++) {
            if (part->end == PART_WHOLE && !tests_none_ran((Parts){&part, 1}))
                return true;
            for (unsigned n = 0; n < part->test_count; n++)
                if (part->tests[n].result == COVERED_WHOLE)
                    return true;
        }
    }
    return false;
}

/* The parts of the run that did the same work as this one, and checked as much. */
static unsigned count_peers(LaneRun *lane_run, Tool tool, const CoveredPart *part) {
    Parts named = parts_with_very_name(parts_of_run(lane_run), part->name);
    unsigned peers = 0;
    for (unsigned i = 0; i < named.count; i++)
        peers += !tests_are_apart(part, named.at[i]) &&
                 !hiding_of_any(tool, part->setup, named.at[i]->setup, &(Mutes){0}).cause;
    return peers;
}

/* Without a `run` label, the files of one commit may as well be repeats. */
static unsigned process_count(LaneRun *lane_run, const Coverage *file) {
    if (!lane_run->run || lane_run->coverages->len < 2)
        return 0;
    unsigned fewest = 0;
    for (const CoveredPart *part = file->parts; part != file->parts + file->count; part++) {
        unsigned peers = part->hit ? count_peers(lane_run, file->tool, part) : 0;
        if (peers && (!fewest || peers < fewest))
            fewest = peers;
    }
    return fewest;
}

GArray *required_checks(const CommitRuns *runs_at, int64_t issue) {
    GArray *checks = g_array_sized_new(false, false, sizeof(RequiredCheck), 1);
    for (unsigned i = 0; i < runs_at->runs->len; i++) {
        LaneRun *lane_run = commit_run(runs_at, i);
        for (unsigned n = 0; lane_run->hits && n < lane_run->hits->len; n++) {
            const Hit *hit = &g_array_index(lane_run->hits, Hit, n);
            if (hit->issue != issue)
                continue;
            RequiredCheck check = {hit->scope, hit->kind, process_count(lane_run, hit->coverage),
                                   lane_run_goes_by_command(runs_at, lane_run) ? hit->shard : 0};
            g_array_append_val(checks, check);
        }
    }
    return array_sort_distinct(checks, compare_checks);
}

/* The search, in a later run, for one part of a hit's scope. */
typedef struct {
    LaneTraits lane;
    const Scope *scope;
    Kind kind;
    int64_t processes;
    LaneRun *lane_run;
    Parts all;
    const ScopePart *where;
    const CoveredPart *origin;
    bool omits_calls; /* of its program, which were set up for other faults */
} Search;

/* Whether that part was set up to find the fault. */
static Doubt could_find(const Search *search, const CoveredPart *part) {
    if (part->has_unknown_options)
        return (Doubt){DOUBT_COMMAND_UNKNOWN};
    /* Each of compute-sanitizer's tools lets an assert, a host tool's report or the program's own error through. */
    const Scope *scope = search->scope;
    bool needs_its_tool = scope->has_finding ? tool_is_gpu(scope->finding.tool) : search->kind != KIND_ASSERT;
    if (part->tool_assumed && search->lane.doubts_silence && needs_its_tool)
        return (Doubt){DOUBT_TOOL_UNKNOWN};
    return hiding_of_hit(scope, search->kind, search->origin->setup, part->setup);
}

/* Whether a test that hit has passed in as many parts as ran it then, each set up to find the fault. */
static bool has_passed(const Search *search, Parts before, Parts parts, uint64_t key) {
    int64_t ran = 0, passed = 0;
    for (unsigned i = 0; i < before.count; i++)
        ran += tests_include((Parts){before.at + i, 1}, key);
    for (unsigned i = 0; i < parts.count; i++) {
        const CoveredTest *test = covered_part_test(parts.at[i], key);
        passed += test && test->result == COVERED_WHOLE && !could_find(search, parts.at[i]).cause;
    }
    return passed && passed >= MAX(ran, search->processes);
}

/* compute-sanitizer and valgrind print a summary of leaks if they looked. Otherwise only the options tell. */
static bool checked_leaks(const Search *search, Parts parts, bool by_name) {
    const Scope *scope = search->scope;
    bool is_host = finding_is_host(&scope->finding);
    if (is_host && (scope->coverage->tool != TOOL_VALGRIND || !search->origin->checked_leaks))
        return true;
    unsigned checked = 0;
    for (unsigned i = 0; i < parts.count; i++)
        checked += parts.at[i]->checked_leaks || (is_host && *parts.at[i]->setup->options.text);
    return checked >= (by_name ? 1 : MAX(scope->coverage->leak_checked_parts, 1));
}

typedef struct {
    Coverage *coverage; /* holds what the answer's key points to */
    Doubt doubt;
} Answer;

static void answer_free(void *answer) {
    coverage_unref(((Answer *)answer)->coverage);
    g_free(answer);
}

/* All the leaks of a suite ask the same of its thousands of tests. */
static Doubt tests_ran_again_once(const Search *search, Parts before, Parts now) {
    LaneRun *lane_run = search->lane_run;
    if (search->omits_calls)
        return tests_ran_again(before, now);
    if (!lane_run->answers)
        lane_run->answers = g_hash_table_new_full(NULL, NULL, NULL, answer_free);
    Coverage *coverage = search->scope->coverage;
    const void *key = parts_can_match(search->all, search->origin->name) ? (const void *)search->origin : coverage;
    Answer *answer = g_hash_table_lookup(lane_run->answers, key);
    if (!answer) {
        answer = g_new(Answer, 1);
        *answer = (Answer){coverage_ref(coverage), tests_ran_again(before, now)};
        g_hash_table_insert(lane_run->answers, (void *)key, answer);
    }
    return answer->doubt;
}

/* Leaks and races leave a program whole but fail it, and `set -e` then runs no further one. Where there are tests, they
 * show how far the run came. */
static Doubt got_as_far(const Search *search, Parts parts) {
    for (unsigned i = 0; i < parts.count; i++) {
        if (!parts.at[i]->failed_there || g_strcmp0(parts.at[i]->last_main, search->origin->last_main) == 0)
            return NO_DOUBT;
    }
    return search->origin->counts.ran ? NO_DOUBT : doubt_about(DOUBT_STOPPED_ELSEWHERE, parts.at[0]->last_main);
}

static Doubt parts_ran_again(const Search *search, Parts before, Parts parts) {
    for (unsigned i = 0; i < parts.count; i++) {
        Doubt doubt = part_ending(parts.at[i]);
        if (!doubt.cause && (!i || parts.at[i]->setup != parts.at[i - 1]->setup || parts.at[i]->tool_assumed ||
                             parts.at[i]->has_unknown_options))
            doubt = could_find(search, parts.at[i]);
        if (doubt.cause)
            return doubt;
    }
    Coverage *coverage = search->scope->coverage;
    bool by_name = parts_can_match(search->all, search->origin->name);
    int64_t wanted = MAX(search->processes, by_name ? before.count : coverage->total_parts);
    if (parts.count < wanted)
        return (Doubt){DOUBT_FEWER_PARTS, parts.count, wanted};
    if (search->kind == KIND_LEAK && !checked_leaks(search, parts, by_name))
        return (Doubt){DOUBT_LEAKS_UNCHECKED};
    /* A fault that is tied to a script alone may have been in any of its programs. */
    Doubt crashed = parts_crash_more(parts_of_coverage(coverage), search->scope->count == 1 ? search->all : parts);
    Doubt stopped = crashed.cause ? crashed : got_as_far(search, parts);
    return stopped.cause ? stopped : tests_ran_again_once(search, before, parts);
}

static Doubt ran_again(const Search *search, Parts before, Parts parts) {
    /* These two are reported when the program ends, long after its tests have passed. */
    bool shows_at_exit = search->kind == KIND_LEAK || search->kind == KIND_UNUSED_MEMORY;
    unsigned tests = shows_at_exit ? 0 : search->where->test_count, passed = 0;
    for (unsigned i = 0; i < tests; i++) {
        Doubt doubt = test_ran_again(parts, search->where->tests[i]);
        if (doubt.cause)
            return doubt;
        passed += has_passed(search, before, parts, search->where->tests[i]);
    }
    return tests && passed == tests ? NO_DOUBT : parts_ran_again(search, before, parts);
}

/* Of CoveredPart: those whose options let the fault show. */
static GPtrArray *parts_open_to_hit(const Search *search, Parts parts) {
    GPtrArray *open = g_ptr_array_new();
    for (unsigned i = 0; i < parts.count; i++)
        if (!hiding_of_hit(search->scope, search->kind, search->origin->setup, parts.at[i]->setup).cause)
            g_ptr_array_add(open, (void *)parts.at[i]);
    return open;
}

static Doubt covers_origin(const Search *search) {
    const char *name = search->origin->name;
    Parts parts = parts_named(search->all, name);
    if (!parts.count)
        parts = parts_with_other_filters(search->all, name);
    if (!parts.count)
        return doubt_about(DOUBT_PART_MISSING, *name ? name : "the sanitizer");
    bool by_name = parts_can_match(search->all, name);
    Parts before = parts_named(parts_of_coverage(search->scope->coverage), by_name ? name : "");
    if (!by_name || (before.count == 1 && parts.count == 1))
        return ran_again(search, before, parts);
    /* A script may call one program several times, each for other kernels. Only the calls for this one count. */
    g_autoptr(GPtrArray) then = parts_open_to_hit(search, before);
    g_autoptr(GPtrArray) since = parts_open_to_hit(search, parts);
    Search narrowed = *search;
    narrowed.omits_calls = then->len < before.count || since->len < parts.count;
    bool has_enough = since->len >= MAX(then->len, search->processes);
    return ran_again(&narrowed, parts_in(then), has_enough ? parts_in(since) : parts);
}

/* The ranks of one program, or parts without names, all ask the same. */
static bool asks_the_same(const Coverage *coverage, const ScopePart *a, const ScopePart *b) {
    const CoveredPart *first = &coverage->parts[a->index], *second = &coverage->parts[b->index];
    return !a->test_count && !b->test_count && g_str_equal(first->name, second->name) &&
           (first->setup == second->setup ||
            (coverage->is_first_form && g_str_equal(first->setup->options.text, second->setup->options.text)));
}

/* LeakSanitizer lists a ring as it does the blocks that a direct leak holds. Beside such a leak, it has no finding. */
static bool may_hide_ring(const LaneRun *lane_run, const Scope *scope) {
    bool is_ring = g_strcmp0(scope->finding.error, FAULT_INDIRECT_LEAK) == 0;
    for (unsigned i = 0; is_ring && i < lane_run->coverages->len; i++) {
        const GArray *leaks = ((const Coverage *)lane_run->coverages->pdata[i])->indirect_leaks;
        if (ids_find(leaks, scope->leak_key) >= 0 || ids_find(leaks, ANY_INDIRECT_LEAK) >= 0)
            return true;
    }
    return false;
}

Doubt lane_run_covers(LaneRun *lane_run, LaneTraits lane, const Scope *scope, const RequiredCheck *check) {
    if (!lane.names_test)
        return (Doubt){DOUBT_NO_TEST_LABEL};
    if (!scope->count)
        return (Doubt){DOUBT_DAMAGED};
    if (!lane_run_has_shard(lane_run, check->shard))
        return (Doubt){DOUBT_SHARD_MISSING};
    if (scope->coverage->tool == TOOL_NONE && scope->finding.tool)
        return doubt_about(DOUBT_NO_SANITIZER, tool_info(scope->finding.tool)->title);
    if (may_hide_ring(lane_run, scope))
        return (Doubt){DOUBT_STILL_LEAKED};
    Search search = {lane, scope, check->kind, lane_run->run ? check->processes : 0, lane_run, parts_of_run(lane_run)};
    Doubt doubt = NO_DOUBT;
    for (unsigned i = 0; i < scope->count && !doubt.cause; i++) {
        search.where = &scope->parts[i];
        search.origin = &scope->coverage->parts[search.where->index];
        if (!i || !asks_the_same(scope->coverage, search.where - 1, search.where))
            doubt = covers_origin(&search);
    }
    return doubt;
}

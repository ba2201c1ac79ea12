#include "history/tests_run.h"

TestCounts tests_count(Parts parts) {
    TestCounts sum = {0};
    for (unsigned i = 0; i < parts.count; i++) {
        const TestCounts *counts = &parts.at[i]->counts;
        sum = (TestCounts){sum.ran + counts->ran, sum.passed + counts->passed, sum.skipped + counts->skipped,
                           sum.are_totals || counts->are_totals};
    }
    return sum;
}

static bool says_anything(TestCounts counts) {
    return counts.are_totals || counts.ran || counts.skipped;
}

bool tests_none_ran(Parts parts) {
    for (unsigned i = 0; i < parts.count; i++)
        if (!says_anything(parts.at[i]->counts) || parts.at[i]->counts.ran)
            return false;
    return parts.count > 0;
}

/* A part that says nothing of tests has none to name. */
bool tests_are_named(Parts parts) {
    bool names_any = false;
    for (unsigned i = 0; i < parts.count; i++) {
        if (!parts.at[i]->names_all_tests && parts.at[i]->counts.ran)
            return false;
        names_any |= parts.at[i]->names_all_tests;
    }
    return names_any;
}

bool tests_include(Parts parts, uint64_t key) {
    for (unsigned i = 0; i < parts.count; i++) {
        const CoveredTest *test = covered_part_test(parts.at[i], key);
        if (test && test->result != COVERED_SKIPPED)
            return true;
    }
    return false;
}

GArray *tests_not_skipped(const CoveredPart *part) {
    GArray *tests = g_array_new(false, false, sizeof(CoveredTest));
    for (unsigned i = 0; i < part->test_count; i++)
        if (part->tests[i].result != COVERED_SKIPPED)
            g_array_append_val(tests, part->tests[i]);
    return tests;
}

static bool are_uncounted(Parts parts) {
    return parts.count && parts.at[0]->is_uncounted;
}

Doubt test_ran_again(Parts now, uint64_t key) {
    bool is_named = false;
    for (unsigned i = 0; i < now.count; i++) {
        const CoveredTest *test = covered_part_test(now.at[i], key);
        is_named |= test != NULL;
        if (!test || test->result == COVERED_WHOLE)
            continue;
        if (test->result == COVERED_SKIPPED)
            return (Doubt){DOUBT_TEST_SKIPPED};
        if (test->result == COVERED_FAILED || now.at[i]->end != PART_WHOLE)
            return (Doubt){DOUBT_TEST_FAILED};
    }
    return (Doubt){!is_named && tests_are_named(now) ? DOUBT_TEST_MISSING : DOUBT_NONE};
}

bool tests_are_apart(const CoveredPart *a, const CoveredPart *b) {
    if (!a->names_all_tests || !b->names_all_tests)
        return false;
    for (unsigned i = 0; i < a->test_count; i++)
        if (covered_part_test(b, a->tests[i].key))
            return false;
    return true;
}

/* A fault that ends the context fails its test, so those that passed can have had another name since. */
static bool blames_failed_tests(const CoveredPart *part) {
    for (unsigned i = 0; part->end == PART_FAULTED && i < part->test_count; i++)
        if (part->tests[i].result == COVERED_FAILED)
            return true;
    return false;
}

/* Of CoveredTest, by key. */
static GArray *merged_tests(Parts parts) {
    GArray *tests = g_array_new(false, false, sizeof(CoveredTest));
    for (unsigned i = 0; i < parts.count; i++)
        g_array_append_vals(tests, parts.at[i]->tests, parts.at[i]->test_count);
    if (parts.count > 1)
        covered_tests_merge(tests);
    return tests;
}

static const CoveredTest *find_test(const GArray *merged, uint64_t key) {
    return covered_part_test(&(CoveredPart){.tests = (const CoveredTest *)merged->data, .test_count = merged->len},
                             key);
}

static Doubt named_tests_ran_again(Parts before, Parts now) {
    g_autoptr(GArray) since = merged_tests(now);
    bool names_all = tests_are_named(now);
    for (unsigned i = 0; i < before.count; i++) {
        const CoveredPart *part = before.at[i];
        bool only_failed = blames_failed_tests(part);
        for (const CoveredTest *test = part->tests; test != part->tests + part->test_count; test++) {
            const CoveredTest *again = find_test(since, test->key);
            if (test->result == COVERED_SKIPPED)
                continue;
            if (again && again->result == COVERED_SKIPPED)
                return (Doubt){DOUBT_TEST_SKIPPED};
            if (!again && names_all && (!only_failed || test->result == COVERED_FAILED))
                return (Doubt){DOUBT_SUSPECT_MISSING};
        }
    }
    return NO_DOUBT;
}

static int64_t most_skipped(Parts parts) {
    int64_t most = 0;
    for (unsigned i = 0; i < parts.count; i++)
        most = MAX(most, parts.at[i]->counts.skipped);
    return most;
}

/* A test that is skipped while another is added leaves the count of those that pass as it was. */
static Doubt skips_no_more(Parts before, Parts now) {
    /* The ranks of one program each skip the same tests. */
    bool is_like = before.count == now.count;
    int64_t then = is_like ? tests_count(before).skipped : most_skipped(before);
    int64_t since = is_like ? tests_count(now).skipped : most_skipped(now);
    return since > then ? (Doubt){DOUBT_MORE_SKIPPED, since, then} : NO_DOUBT;
}

static Doubt filters_alike(Parts before, Parts now) {
    for (unsigned i = 0; i < now.count; i++) {
        const char *then = i < before.count ? before.at[i]->test_filter : "", *since = now.at[i]->test_filter;
        if (*since && !g_str_equal(then, since) && !(i && g_str_equal(since, now.at[i - 1]->test_filter)))
            return doubt_about(DOUBT_TEST_FILTER, since);
    }
    return NO_DOUBT;
}

Doubt tests_ran_again(Parts before, Parts now) {
    TestCounts then = tests_count(before), since = tests_count(now);
    if (are_uncounted(now))
        return NO_DOUBT;
    if (tests_none_ran(now) && !tests_none_ran(before))
        return doubt_about(DOUBT_NO_TESTS, now.at[0]->name);
    if (then.ran && !says_anything(since))
        return doubt_about(DOUBT_TESTS_UNKNOWN, now.at[0]->name);
    Doubt doubt = named_tests_ran_again(before, now);
    if (doubt.cause)
        return doubt;
    if (since.passed < then.ran)
        return (Doubt){DOUBT_FEWER_TESTS, since.passed, then.ran};
    if (tests_are_named(before) && tests_are_named(now))
        return NO_DOUBT;
    doubt = skips_no_more(before, now);
    return doubt.cause ? doubt : filters_alike(before, now);
}

Doubt tests_still_run(Parts before, Parts now) {
    TestCounts then = tests_count(before), since = tests_count(now);
    if (!before.count || !now.count || are_uncounted(now) || are_uncounted(before))
        return NO_DOUBT;
    bool ran_whole = true;
    for (unsigned i = 0; i < now.count; i++)
        ran_whole &= now.at[i]->end == PART_WHOLE;
    if (then.ran && since.are_totals && !since.ran)
        return doubt_about(DOUBT_NO_TESTS, now.at[0]->name);
    if (then.ran && then.are_totals && ran_whole && !says_anything(since))
        return doubt_about(DOUBT_TESTS_UNKNOWN, now.at[0]->name);
    return since.ran && since.ran >= then.ran ? NO_DOUBT : filters_alike(before, now);
}

bool tests_still_pass(Parts before, Parts now) {
    g_autoptr(GArray) then = merged_tests(before);
    g_autoptr(GArray) since = merged_tests(now);
    for (unsigned i = 0; i < then->len; i++) {
        const CoveredTest *test = &g_array_index(then, CoveredTest, i), *again = find_test(since, test->key);
        if (test->result == COVERED_WHOLE && !(again && again->result == COVERED_WHOLE))
            return false;
    }
    return are_uncounted(now) || tests_count(now).passed >= tests_count(before).passed;
}

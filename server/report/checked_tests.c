#include "report/checked_tests.h"

#include "report/parts.h"
#include "report/test_summary.h"

/* With --log-file, a program's output is apart from the sanitizer's. In a log of one part, it is that part's. */
static void adopt_stray_tests(Reading *reading) {
    GArray *tests = reading->report->tests;
    if (reading->part_states->len != 1)
        return;
    for (unsigned i = 0; i < tests->len; i++)
        if (test_at(reading, i)->part == 0 || part_state(reading, 0)->ctest >= 0)
            return;
    for (unsigned i = 0; i < tests->len; i++) {
        test_at(reading, i)->part = 0;
        test_state(reading, i)->is_stray = true;
    }
}

void checked_tests_blame_parts(Reading *reading) {
    test_summary_finish(reading);
    adopt_stray_tests(reading);
    for (unsigned i = 0; i < reading->report->tests->len; i++) {
        Test *test = test_at(reading, i);
        if (test->part >= (int)reading->part_states->len)
            test->part = -1;
        if (test->part >= 0 && test_state(reading, i)->result == TEST_FAILED)
            part_state(reading, test->part)->flags |= PART_HAS_FAILED_TEST;
    }
    /* CTest also fails a test for the sanitizer's --error-exitcode. */
    for (unsigned i = 0; i < reading->part_states->len; i++) {
        PartState *state = part_state(reading, i);
        if (state->ctest >= 0 && test_state(reading, state->ctest)->result == TEST_FAILED &&
            !(state->flags & PART_HAS_FINDINGS))
            state->flags |= PART_HAS_FAILED_TEST;
    }
}

static bool was_checked(const PartState *state, const TestState *test) {
    if (state->flags & (PART_IS_UNCHECKED | PART_IS_CUT_OFF | PART_HAS_NO_RESULTS | PART_HAS_UNREADABLE |
                        PART_HAS_UNCOUNTED | PART_HAS_DROPPED) ||
        !(state->flags & PART_HAS_ENDED))
        return false;
    bool hides_records = state->flags & (PART_HIT_PRINT_LIMIT | PART_HAS_MISSING);
    if (!state->first_fault_line)
        return !hides_records;
    /* After a fault, only a later test's own record shows that each test has a context of its own. */
    return test->end_line < state->first_fault_line ||
           (!hides_records && test->start_line > state->first_fault_line && test->end_line < state->checking_line);
}

/* Where the runner's totals are missing, as after a crash, the tests that the log names are all that is known. */
static void count_named_tests(Reading *reading) {
    for (unsigned i = 0; i < reading->report->tests->len; i++) {
        Test *test = test_at(reading, i);
        TestResult result = test_state(reading, i)->result;
        test->failed = result == TEST_FAILED;
        test->skipped = result == TEST_SKIPPED;
        TestCounts *counts = test->part >= 0 ? &part_at(reading, test->part)->tests : NULL;
        if (!counts || counts->are_totals)
            continue;
        counts->ran += !test->skipped;
        counts->passed += result == TEST_PASSED;
        counts->skipped += test->skipped;
    }
}

void checked_tests_judge(Reading *reading) {
    for (unsigned i = 0; i < reading->report->tests->len; i++) {
        Test *test = test_at(reading, i);
        const TestState *state = test_state(reading, i);
        test->whole = state->result == TEST_PASSED && !state->has_fault && !state->is_stray && test->part >= 0 &&
                      was_checked(part_state(reading, test->part), state);
    }
    /* A CTest test that runs the sanitizer is as whole as all of its parts. */
    for (unsigned i = 0; i < reading->part_states->len; i++) {
        int ctest = part_state(reading, i)->ctest;
        if (ctest < 0)
            continue;
        Test *test = test_at(reading, ctest);
        if (test->part < 0 || part_state(reading, test->part)->ctest != ctest) {
            test->part = i;
            /* The tool says so if the program failed, so this was only its own --error-exitcode. */
            TestState *state = test_state(reading, ctest);
            if (state->result == TEST_FAILED && part_at(reading, i)->end == PART_WHOLE)
                state->result = TEST_PASSED;
            test->whole = state->result == TEST_PASSED;
        }
        test->whole &= part_at(reading, i)->end == PART_WHOLE;
    }
    count_named_tests(reading);
}

/* The tests that a log shows starting and ending. */
#pragma once

#include "report/reading.h"

enum { REPORT_MAX_TESTS = 50000, TEST_NAME_MAX_SIZE = 512 };

typedef enum {
    TEST_RUNNING,
    TEST_PASSED,
    TEST_FAILED,
    TEST_SKIPPED, /* or disabled, or expected to fail */
    TEST_NAMED,   /* ran, and had something to report: a failure, a skip or only a warning */
    TEST_TIMED,   /* ran to its end, and a later line may say that it passed */
} TestResult;

typedef struct {
    TestResult result;
    bool has_fault;
    bool is_stray;   /* printed outside its part, so that it may also have run without the tool */
    bool has_output; /* a test of CTest whose output the log has shown */
    int64_t start_line, end_line;
} TestState;

static inline Test *test_at(const Reading *reading, int index) {
    return &g_array_index(reading->report->tests, Test, index);
}

static inline TestState *test_state(const Reading *reading, int index) {
    return &g_array_index(reading->test_states, TestState, index);
}

/* Adds a test that starts at the current line, in the stream's open part. -1 past the limit. */
int tests_add(Reading *reading, const Stream *stream, Span name);
/* For these, `test` may be -1. */
void tests_set_runner(Reading *reading, int test, const char *runner);
void tests_end(Reading *reading, int test, TestResult result);

/* Notes that the log shows what a test of CTest printed. `test` may be -1. */
void tests_note_output(Reading *reading, int test);

/* The innermost test that is running in the stream; -1 if none, or if it can't be told. */
int tests_running(const Reading *reading, const Stream *stream);
/* The CTest test whose output the stream is; -1 if none. */
int tests_ctest_of(const Reading *reading, const Stream *stream);

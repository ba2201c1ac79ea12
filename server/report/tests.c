#include "report/tests.h"

int tests_add(Reading *reading, const Stream *stream, Span name) {
    GArray *tests = reading->report->tests;
    /* Findings need the room more. */
    if (!name.size || tests->len == REPORT_MAX_TESTS || reading->kept_size > READING_MAX_KEPT / 3 * 2)
        return -1;
    if (!reading->test_states)
        reading->test_states = g_array_new(false, false, sizeof(TestState));
    Test test = {.name = reading_keep_span(reading, name, TEST_NAME_MAX_SIZE), .part = stream->part};
    TestState state = {.start_line = reading->line->number};
    g_array_append_val(tests, test);
    g_array_append_val(reading->test_states, state);
    return tests->len - 1;
}

void tests_set_runner(Reading *reading, int test, const char *runner) {
    if (test >= 0)
        test_at(reading, test)->runner = runner;
}

void tests_end(Reading *reading, int test, TestResult result) {
    if (test < 0)
        return;
    test_state(reading, test)->result = result;
    test_state(reading, test)->end_line = reading->line->number;
}

void tests_note_output(Reading *reading, int test) {
    if (test >= 0)
        test_state(reading, test)->has_output = true;
}

int tests_ctest_of(const Reading *reading, const Stream *stream) {
    if (!reading->ctests || !*stream->label)
        return stream->ctest;
    /* What the test runs may add labels of its own. If that is another CTest, the outer test's result covers both. */
    char label[LABEL_MAX_SIZE];
    for (const char *slash = stream->label; (slash = strchr(slash, '/')); slash++) {
        g_strlcpy(label, stream->label, slash - stream->label + sizeof "/");
        void *test = g_hash_table_lookup(reading->ctests, label);
        if (test)
            return GPOINTER_TO_INT(test) - 1;
    }
    return stream->ctest;
}

int tests_running(const Reading *reading, const Stream *stream) {
    if (stream->test >= 0)
        return stream->test;
    int ctest = tests_ctest_of(reading, stream);
    if (ctest >= 0 || !reading->ctests || g_hash_table_size(reading->ctests) != 1)
        return ctest;
    /* CTest itself runs under the sanitizer, one test at a time. */
    GHashTableIter iterator;
    void *label = NULL, *only = NULL;
    g_hash_table_iter_init(&iterator, reading->ctests);
    g_hash_table_iter_next(&iterator, &label, &only);
    return g_str_has_prefix(label, stream->label) ? GPOINTER_TO_INT(only) - 1 : -1;
}

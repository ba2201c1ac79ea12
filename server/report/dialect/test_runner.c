/* The lines with which gtest, pytest, unittest and CTest start and end their tests. */
#include "report/dialect/dialect.h"
#include "report/parts.h"
#include "report/streams.h"
#include "report/test_summary.h"

enum { MAX_RUNNING_CTESTS = 4096 };

typedef enum {
    EVENT_TEST,
    EVENT_RESULT,
    EVENT_PYTEST_END,
    EVENT_PARALLEL,
    EVENT_CTEST_START,
    EVENT_CTEST_END,
    EVENT_CTEST_DONE
} Event;

#define PYTEST_NAME "(?<name>[^\\s:]++(?<=\\.py)::[^\\s[]++(?:\\[.{0,400}?\\](?= |$))?)"
#define PYTEST_RESULT "(?<result>PASSED|FAILED|SKIPPED|XFAIL|XPASS|ERROR)"

/* A line may start a test (`name`), end one (`result`, and `ended` if it says which), or both. */
static struct {
    Event event;
    Pattern pattern;
} LINES[] = {
    {EVENT_TEST, {"(?:[^[]++|\\[(?! ))*+\\[ ++RUN ++\\] (?<name>\\S++)"}},
    {EVENT_TEST, {".{0,2000}?\\[ ++(?<result>OK|FAILED|SKIPPED) ++\\] (?<ended>[^\\s,]++)"}},
    /* pytest-xdist's workers, and pytest's short summary. */
    {EVENT_RESULT, {"(?:\\[gw\\d++\\] (?:\\[[ \\d/%]++\\] )?)?" PYTEST_RESULT " " PYTEST_NAME "(?: |$)"}},
    /* With -vv, an inherited test is followed by the file that defines it. */
    {EVENT_TEST,
     {PYTEST_NAME "(?: <- (?:.{1,400}?\\.py|\\S++))? (?|" PYTEST_RESULT "\\b|.{0,2000}?(?<result>PASSED)$)?"}},
    {EVENT_PYTEST_END, {PYTEST_RESULT "(?: \\(.*\\))? *+(?:\\[ *\\d++%\\])?$"}},
    {EVENT_TEST, {"(?<name>test\\w*+ \\([\\w.]++\\)) \\.\\.\\. ?(?<result>ok$|FAIL$|ERROR$|skipped)?"}},
    {EVENT_PARALLEL, {"scheduling tests via |created: \\d++/\\d++ worker"}},
    {EVENT_CTEST_DONE, {"Total Test time "}},
    {EVENT_CTEST_START, {"Start ++(?<number>\\d{1,9}): (?<name>.*\\S)"}},
    /* Most signals are named before the stars: "....Subprocess aborted***Exception:". */
    {EVENT_CTEST_END,
     {"(?:\\d++/\\d++ ++)?(?:Test|MemCheck) ++#(?<number>\\d{1,9}): (?<name>.{1,512}?) \\.++"
      "(?: ++|[\\w ]*+\\*\\*\\*)(?:Not Run \\()?(?<result>\\w++)"}},
};

typedef struct {
    bool hides_tests; /* they run at the same time, so their lines say nothing of a record */
} Runner;

static Runner *runner_of(Stream *stream) {
    return slot_state(&stream->states[DIALECT_TEST_RUNNER], sizeof(Runner), NULL);
}

static TestResult result_of(Span word) {
    if (span_is(word, "OK") || span_is(word, "ok") || span_is(word, "PASSED") || span_is(word, "Passed"))
        return TEST_PASSED;
    bool is_skipped =
        span_starts(word, "S") || span_starts(word, "s") || span_starts(word, "X") || span_is(word, "Disabled");
    return is_skipped ? TEST_SKIPPED : TEST_FAILED;
}

static void read_test(Reading *reading, Stream *stream, const Match *match) {
    Span name = match_get(match, "name"), result = match_get(match, "result"), ended = match_get(match, "ended");
    if (name.at && !runner_of(stream)->hides_tests) {
        stream->test = tests_add(reading, stream, name);
        tests_set_runner(reading, stream->test,
                         span_find(name, ".py::") ? "pytest"
                         : span_find(name, " (")  ? "unittest"
                                                  : "gtest");
    }
    /* With --gtest_brief, a failure is all that is printed of a test. The list at the end repeats the names. */
    if (ended.at && stream->test < 0 && span_find(ended, "."))
        test_summary_list(reading, test_summary_place(reading, stream).part, ended, result_of(result));
    if (!result.at || stream->test < 0)
        return;
    if (ended.at && !span_is(ended, test_at(reading, stream->test)->name))
        return;
    tests_end(reading, stream->test, result_of(result));
    stream->test = -1;
}

/* CTest puts a test's number before its output, behind the labels of CTest's own lines. */
static char *label_of_ctest(const Stream *stream, const Match *match) {
    const char *last_slash = strrchr(stream->label, '/');
    int size = last_slash ? (int)(last_slash + 1 - stream->label) : 0;
    return g_strdup_printf("%.*s%d/", size, stream->label, span_int(match_get(match, "number")));
}

/* A test that was to run the sanitizer and failed before its banner has checked nothing. One that shows no sign of a
 * sanitizer gets no part, since it would lose that again on the day it passes. */
static void close_ctest_output(Reading *reading, int test, const char *label, TestResult result) {
    Stream *output = stream_find(reading, label);
    if (output && result == TEST_FAILED && output->last_part < 0 && parts_awaits_banner(output) && !reading->has_calls)
        parts_fail(reading, parts_current(reading, output, output->command.line),
                   span_of("its test failed before the banner; see the log for why"));
    tests_note_output(reading, output ? test : -1);
    streams_close(reading, label);
}

static void read_ctest(Reading *reading, Stream *stream, Event event, const Match *match) {
    if (!reading->ctests)
        reading->ctests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *label = label_of_ctest(stream, match);
    stream->ctest = -1;
    if (event == EVENT_CTEST_START) {
        if (g_hash_table_size(reading->ctests) == MAX_RUNNING_CTESTS)
            return;
        int test = tests_add(reading, stream, match_get(match, "name"));
        tests_set_runner(reading, test, "ctest");
        g_hash_table_insert(reading->ctests, g_steal_pointer(&label), GINT_TO_POINTER(test + 1));
        return;
    }
    int test = GPOINTER_TO_INT(g_hash_table_lookup(reading->ctests, label)) - 1;
    TestResult result = result_of(match_get(match, "result"));
    if (test >= 0)
        close_ctest_output(reading, test, label, result);
    g_hash_table_remove(reading->ctests, label);
    tests_end(reading, test, result);
    /* With --output-on-failure, the test's output comes next, without a label. */
    if (result == TEST_FAILED && test >= 0 && test_at(reading, test)->part < 0)
        stream->ctest = test;
}

/* Elsewhere a bare PASSED is the program's own word. */
static bool is_in_pytest(const Reading *reading, const Stream *stream) {
    return stream->test >= 0 && strstr(test_at(reading, stream->test)->name, ".py::");
}

static bool read_test_runner(Reading *reading, Stream *stream, Span text) {
    Match match;
    for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++) {
        if (!pattern_match(&LINES[i].pattern, text, &match))
            continue;
        if (LINES[i].event == EVENT_PYTEST_END && !is_in_pytest(reading, stream))
            break;
        if (LINES[i].event == EVENT_TEST || LINES[i].event == EVENT_PYTEST_END)
            read_test(reading, stream, &match);
        else if (LINES[i].event == EVENT_RESULT)
            test_summary_list(reading, test_summary_place(reading, stream).part, match_get(&match, "name"),
                              result_of(match_get(&match, "result")));
        else if (LINES[i].event == EVENT_PARALLEL)
            runner_of(stream)->hides_tests = true;
        else if (LINES[i].event == EVENT_CTEST_DONE)
            stream->ctest = -1;
        else
            read_ctest(reading, stream, LINES[i].event, &match);
        break;
    }
    /* The program's own words may be on the same line. */
    return false;
}

static const char *const KEYWORDS[] = {"[ RUN ",
                                       "  OK ]",
                                       "[ OK ]",
                                       "FAILED",
                                       "SKIPPED",
                                       "PASSED",
                                       "XFAIL ",
                                       ".py::t",
                                       ".py::T",
                                       ") ... ",
                                       "scheduling tests via",
                                       "created: ",
                                       "Start ",
                                       " Test #",
                                       "Test  #",
                                       "Test   #",
                                       "Test    #",
                                       "MemCheck ",
                                       "Total Test time",
                                       NULL};

const Dialect TEST_RUNNER_DIALECT = {KEYWORDS, read_test_runner};

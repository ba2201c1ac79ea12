/*
 * JUnit XML that follows a run's output in the same log, as after `cat sanitizer.log junit.xml`. Only its tags are
 * read, wherever they stand on their lines:
 *
 *     <testcase classname="Copy" name="Fill"><skipped/></testcase>
 *
 * says that the test which the console would call Copy.Fill did not run.
 *
 * CTest's file also holds each test's output, cut to 1 KiB. That is read as any other text, since it may be the only
 * copy, unless the console has shown it for every run of that test. Nothing says which run a file is of.
 */
#include "report/dialect/dialect.h"
#include "report/parts.h"
#include "report/test_summary.h"
#include "report/text/entities.h"

/* A file that follows the ranks of one program, or its runs under several tools, speaks for each. */
enum { MAX_SHARING_PARTS = 64 };

typedef struct {
    bool is_pytest;
    GString *name; /* of the open testcase; empty outside one */
    TestResult result;
    int first_part, end_part; /* those that came since the file before */
    GHashTable *is_shown;     /* by the name of a CTest test: whether the console has the output of all its runs */
    unsigned next_test;       /* the first of Report.tests that is not in there yet */
} Junit;

static void junit_clear(void *data) {
    Junit *junit = data;
    g_string_free(junit->name, true);
    g_hash_table_unref(junit->is_shown);
}

static Junit *junit_of(Reading *reading) {
    Junit *junit = slot_state(&reading->states[DIALECT_JUNIT], sizeof *junit, junit_clear);
    if (!junit->name)
        *junit = (Junit){.name = g_string_new(NULL), .is_shown = g_hash_table_new(g_str_hash, g_str_equal)};
    return junit;
}

/* Empty if the tag lacks it. */
static Span attribute(Span tag, const char *name) {
    for (const char *at; (at = span_find(tag, name)); tag = span_from(tag, at + 1)) {
        Span rest = span_from(tag, at + strlen(name));
        if (at > tag.at && g_ascii_isspace(at[-1]) && (span_skip(&rest, "=\"") || span_skip(&rest, "='")))
            return span_before(rest, span_find_or_end(rest, rest.at[-1]));
    }
    return span_of("");
}

/* pytest's tests.test_ops.TestAdd is tests/test_ops.py::TestAdd on its console. */
static void append_pytest_scope(GString *out, Span scope) {
    bool is_in_file = false;
    for (const char *at = scope.at; at < span_end(scope); at++) {
        bool starts_class = *at == '.' && at + 1 < span_end(scope) && g_ascii_isupper(at[1]);
        if (*at != '.')
            g_string_append_c(out, *at);
        else
            g_string_append(out, is_in_file ? "::" : starts_class ? ".py::" : "/");
        is_in_file |= starts_class;
    }
    g_string_append(out, is_in_file ? "::" : ".py::");
}

static void begin_case(Junit *junit, Span tag) {
    Span scope = attribute(tag, "classname"), name = attribute(tag, "name");
    /* CTest repeats the name, and Catch2 puts a test without a fixture in "global". */
    bool is_bare = !scope.size || span_ends(scope, ".global") ||
                   (scope.size == name.size && memcmp(scope.at, name.at, name.size) == 0);
    g_string_truncate(junit->name, 0);
    if (junit->is_pytest && !is_bare)
        append_pytest_scope(junit->name, scope);
    else if (!is_bare)
        g_string_append_c(entities_append_plain(junit->name, scope), '.');
    entities_append_plain(junit->name, name);
    Span status = attribute(tag, "status");
    bool was_left_out =
        span_is(status, "notrun") || span_is(status, "disabled") || span_is(attribute(tag, "result"), "skipped");
    junit->result = was_left_out ? TEST_SKIPPED : span_is(status, "fail") ? TEST_FAILED : TEST_PASSED;
}

/* True only once for a name, since a further file may be of a run that printed nothing at all. */
static bool repeats_console(Reading *reading, Junit *junit) {
    /* A file that a test prints is that test's output. */
    if (!reading->ctests || g_hash_table_size(reading->ctests))
        return false;
    for (; junit->next_test < reading->report->tests->len; junit->next_test++) {
        const Test *test = test_at(reading, junit->next_test);
        bool has_output = test_state(reading, junit->next_test)->has_output;
        if (!g_strcmp0(test->runner, "ctest") && !(has_output && g_hash_table_contains(junit->is_shown, test->name)))
            g_hash_table_insert(junit->is_shown, (char *)test->name, GINT_TO_POINTER(has_output));
    }
    return g_hash_table_lookup(junit->is_shown, junit->name->str) &&
           g_hash_table_remove(junit->is_shown, junit->name->str);
}

static bool have_one_name(const Reading *reading, int first, int end) {
    for (int i = first + 1; i < end; i++)
        if (g_strcmp0(part_at(reading, i)->name, part_at(reading, first)->name) != 0)
            return false;
    return true;
}

/*
 * Gives a result, totals or both to each part that the file speaks for. With no part yet, the log's end settles that.
 * After several programs it is unknown whose a test is, so each gets only the totals, for want of its own.
 */
static void report(Reading *reading, Junit *junit, Span name, TestCounts counts) {
    int count = (int)reading->part_states->len;
    if (count > junit->end_part) {
        junit->first_part = junit->end_part;
        junit->end_part = count;
    }
    int open = reading->root.part, first = open >= 0 ? open : count ? junit->first_part : -1;
    int end = open >= 0 ? open + 1 : junit->end_part;
    if (end - first > MAX_SHARING_PARTS)
        return;
    bool is_of_one_program = first < 0 || have_one_name(reading, first, end);
    for (int part = first; part < end; part++) {
        if (name.size && is_of_one_program)
            test_summary_list(reading, part, name, junit->result);
        test_summary_count(reading, (SummaryPlace){part, -1}, TOTALS_OF_JUNIT, counts, counts.ran > counts.passed);
    }
}

static void end_case(Reading *reading, Junit *junit) {
    TestCounts one = {junit->result != TEST_SKIPPED, junit->result == TEST_PASSED, junit->result == TEST_SKIPPED};
    if (junit->name->len)
        report(reading, junit, (Span){junit->name->str, junit->name->len}, junit->is_pytest ? (TestCounts){0} : one);
    g_string_truncate(junit->name, 0);
    reading->is_repeating = false;
}

/* pytest writes its file as one line, whose middle may be more than a log keeps. So its own totals count. */
static void begin_suite(Reading *reading, Junit *junit, Span tag) {
    junit->is_pytest = span_is(attribute(tag, "name"), "pytest");
    Span tests = attribute(tag, "tests");
    int64_t skipped = MIN(span_number(attribute(tag, "skipped")), G_MAXINT),
            ran = MIN(span_number(tests), G_MAXINT) - skipped;
    int64_t failed =
        MIN(span_number(attribute(tag, "failures")), G_MAXINT) + MIN(span_number(attribute(tag, "errors")), G_MAXINT);
    if (junit->is_pytest || span_is(tests, "0"))
        report(reading, junit, (Span){0}, (TestCounts){ran, ran - failed, skipped});
}

/* Up to its closing bracket. A name may hold another, inside quotes. */
static Span take_tag(Span *rest) {
    const char *at = rest->at;
    for (char quote = 0; at < span_end(*rest) && (quote || *at != '>'); at++)
        quote = *at == quote ? 0 : !quote && (*at == '"' || *at == '\'') ? *at : quote;
    Span tag = span_before(*rest, at);
    *rest = span_from(*rest, at);
    return tag;
}

static bool read_junit(Reading *reading, Stream *stream G_GNUC_UNUSED, Span text) {
    Junit *junit = junit_of(reading);
    bool has_case = junit->name->len;
    for (const char *at; (at = span_find(text, "<"));) {
        text = span_from(text, at + 1);
        if (span_starts(text, "testsuite ")) {
            begin_suite(reading, junit, take_tag(&text));
        } else if (span_starts(text, "testcase ")) {
            end_case(reading, junit);
            Span tag = take_tag(&text);
            begin_case(junit, tag);
            has_case = true;
            reading->is_repeating = repeats_console(reading, junit);
            if (span_ends(tag, "/"))
                end_case(reading, junit);
        } else if (span_starts(text, "/testcase")) {
            end_case(reading, junit);
        } else if (span_starts(text, "skipped")) {
            junit->result = TEST_SKIPPED;
        } else if (span_starts(text, "failure") || span_starts(text, "error")) {
            junit->result = TEST_FAILED;
        }
    }
    return has_case;
}

/* A testcase that the log's end cut off may have had anything in it. */
static void finish_junit(Reading *reading) {
    Junit *junit = reading->states[DIALECT_JUNIT].data;
    if (!junit)
        return;
    /* Or the file was cut off, and the output of further runs was passed over. */
    if (reading->is_repeating)
        parts_flag(reading, PART_UNPLACED, PART_IS_CUT_OFF);
    junit->result = TEST_SKIPPED;
    end_case(reading, junit);
}

static const char *const KEYWORDS[] = {"<testsuite ", "<testcase ", "</testcase", "<skipped", "<failure",
                                       "<error ",     "<error>",    "<error/",    NULL};

const Dialect JUNIT_DIALECT = {KEYWORDS, read_junit, finish_junit};

/* Each tests/golden/…/NAME.expected holds what the log NAME beside it says, or, under captures/, the log of that name
 * in tests/captures. `make golden` writes them anew. */
#include "tests/support/parsing.h"
#include "tests/support/scratch_app.h"

#include "report/report_json.h"

#include <glob.h>

enum { MAX_SHOWN_ENDS = 3, MAX_SHOWN_NAME = 100 };

typedef struct {
    char *path, *expected_path;
    GString *text;
} Golden;

static void golden_free(void *data) {
    Golden *golden = data;
    g_free(golden->path);
    g_free(golden->expected_path);
    g_string_free(golden->text, true);
    g_free(golden);
}

static int load_logs(void **state) {
    GPtrArray *logs = *state = g_ptr_array_new_with_free_func(golden_free);
    glob_t found;
    assert_int_equal(glob("tests/golden/{*,*/*}/*.expected", GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autoptr(GString) path = g_string_new(found.gl_pathv[i]);
        g_string_replace(path, "golden/captures/", "captures/", 1);
        g_string_replace(path, ".expected", "", 1);
        g_autofree char *text = NULL;
        assert_true(g_file_get_contents(path->str, &text, NULL, NULL));
        Golden golden = {g_strdup(path->str), g_strdup(found.gl_pathv[i]), g_string_new(text)};
        g_ptr_array_add(logs, g_memdup2(&golden, sizeof golden));
    }
    globfree(&found);
    return 0;
}

static int free_logs(void **state) {
    g_ptr_array_unref(*state);
    return 0;
}

/* The plain fields of an object on one line. */
static void describe_fields(GString *out, const char *lead, json_t *object) {
    const char *key;
    json_t *value;
    g_string_append(out, lead);
    json_object_foreach(object, key, value) {
        bool is_list = json_is_array(value) && !json_is_integer(json_array_get(value, 0));
        if (is_list || json_is_object(value))
            continue;
        g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                                                      : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        bool is_name = g_str_equal(key, "symbol");
        g_string_append_printf(out, strchr(text, ' ') ? " %s=\"%.*s\"" : " %s=%.*s", key,
                               is_name ? MAX_SHOWN_NAME : INT_MAX, text);
    }
    g_string_append_c(out, '\n');
}

static void describe_stack(GString *out, const char *lead, Stack stack) {
    unsigned others = 0;
    for (unsigned i = 0; i < stack.count; i++) {
        const Frame *frame = &stack.frames[i];
        others += !frame->is_user;
        if (frame->is_user)
            g_string_append_printf(out, "  %s #%u %s %s:%d %s\n", lead, i, frame->function ? frame->function : "?",
                                   frame->file ? frame->file : "?", frame->line, frame->module ? frame->module : "-");
    }
    if (others)
        g_string_append_printf(out, "  %s: %u not the user's\n", lead, others);
}

static void describe_finding(GString *out, const Report *report, const Finding *finding) {
    json_auto_t *json = finding_json(report, finding);
    describe_fields(out, "\nfinding", json);
    describe_fields(out, "  first", json_array_get(json_object_get(json, "samples"), 0));
    describe_stack(out, "device", finding->device);
    describe_stack(out, "host", finding->host);
    describe_stack(out, "allocated", finding->allocated);
    describe_stack(out, "freed", finding->freed);
    describe_stack(out, "noticed", finding->noticed);
    for (unsigned i = 0; i < MIN(finding->race_end_count, MAX_SHOWN_ENDS); i++) {
        const RaceEnd *end = &finding->race_ends[i];
        g_string_append_printf(out, "  end %u of %u: %s, %" G_GUINT64_FORMAT " hazards\n", i + 1,
                               finding->race_end_count, end->access ?: "lock", end->hazards);
        describe_stack(out, "  device", end->device);
        describe_stack(out, "  host", end->host);
    }
    for (unsigned i = 0; i < finding->related_count; i++)
        describe_stack(out, finding->related[i].role, finding->related[i].host);
    if (finding->printed_address)
        g_string_append_printf(out, "  printed address 0x%" G_GINT64_MODIFIER "x\n", finding->printed_address);
    g_string_append(out, "  in");
    for (unsigned i = 0; i < finding->parts->len; i++)
        g_string_append_printf(out, " part %u", g_array_index(finding->parts, unsigned, i));
    for (unsigned i = 0; i < finding->tests->len; i++)
        g_string_append_printf(out, " test %u", g_array_index(finding->tests, unsigned, i));
    g_string_append(out, finding->tests->len && finding->outside_tests ? " and outside tests\n" : "\n");
}

static char *describe(const char *log, size_t size) {
    g_autoptr(Report) report = parse_in_pieces(log, size, 0, NULL);
    json_auto_t *summary = report_summary_json(report);
    GString *out = g_string_new(NULL);
    describe_fields(out, "report", summary);
    for (unsigned i = 0; i < report->reasons->len; i++)
        g_string_append_printf(out, "reason %s\n", (const char *)report->reasons->pdata[i]);
    for (unsigned i = 0; i < report->parts->len; i++)
        describe_fields(out, "part", json_array_get(json_object_get(summary, "parts"), i));
    for (unsigned i = 0; i < report->tests->len; i++) {
        const Test *test = &g_array_index(report->tests, Test, i);
        g_string_append_printf(out, "test \"%s\" part=%d whole=%d\n", test->name, test->part, test->whole);
    }
    for (unsigned i = 0; i < report->findings->len; i++)
        describe_finding(out, report, report->findings->pdata[i]);
    return g_string_free(out, false);
}

static bool agrees(const Golden *golden, const char *how, const char *log, size_t size) {
    g_autofree char *expected = NULL, *actual = describe(log, size);
    assert_true(g_file_get_contents(golden->expected_path, &expected, NULL, NULL));
    if (!g_str_equal(actual, expected))
        print_error("%s, %s, gives\n%s\nand not\n%s\n", golden->path, how, actual, expected);
    return g_str_equal(actual, expected);
}

static void logs_give_what_is_expected(void **state) {
    GPtrArray *logs = *state;
    unsigned wrong = 0;
    for (unsigned i = 0; i < logs->len; i++) {
        const Golden *golden = logs->pdata[i];
        if (g_getenv("WARPWATCH_UPDATE_GOLDEN")) {
            g_autofree char *actual = describe(golden->text->str, golden->text->len);
            assert_true(g_file_set_contents(golden->expected_path, actual, -1, NULL));
        }
        wrong += !agrees(golden, "as it is", golden->text->str, golden->text->len);
    }
    assert_int_equal(wrong, 0);
}

/* How many of the formats change what the log says. Each is that of a line, given a number that rises from line to line
 * and the line itself; `%1$.0u` stands for no number. */
static unsigned count_changes(const Golden *golden, const char *const *formats) {
    g_auto(GStrv) lines = g_strsplit(golden->text->str, "\n", -1);
    unsigned changes = 0;
    for (; *formats; formats++) {
        g_autoptr(GString) log = g_string_new(NULL);
        for (unsigned n = 0; lines[n] && lines[n + 1]; n++)
            g_string_append_printf(log, *formats, strstr(*formats, ".0u") ? 0 : n, lines[n]);
        changes += !agrees(golden, *formats, log->str, log->len);
    }
    return changes;
}

/* Of the logs whose path has `part` in it. */
static void assert_no_changes(const GPtrArray *logs, const char *part, const char *const *formats) {
    unsigned tried = 0, changes = 0;
    for (unsigned i = 0; i < logs->len; i++) {
        const Golden *golden = logs->pdata[i];
        if (strstr(golden->path, part)) {
            tried++;
            changes += count_changes(golden, formats);
        }
    }
    assert_true(tried > 0);
    assert_int_equal(changes, 0);
}

static void wrappers_change_nothing(void **state) {
    static const char *const FORMATS[] = {
        "%2$s%1$.0u\r\n",
        "2031-05-06T07:08:09.%1$07uZ %2$s\n",
        "2031-05-06T07:08:09.%1$06uZ 01O %2$s\n",
        "[2031-05-06T07:08:09.%1$03uZ] %2$s\r\n",
        "07:08:09.%1$u  %2$s\n",
        "May 06 07:08:09 node1 tests[%1$u]: %2$s\n",
        "\x1b_bk;t=%1$u\a%2$s\n",
        "\x1b[38;5;%1$um%2$s\x1b[0m\x1b[K\n",
        "> > %2$s%1$.0u\n",
        "// %2$s%1$.0u\n",
        "INFO:root:%2$s%1$.0u\n",
        NULL,
    };
    assert_no_changes(*state, "", FORMATS);
}

static void labels_change_nothing_in_one_process(void **state) {
    static const char *const FORMATS[] = {
        "12: %2$s%1$.0u\n",
        "[1,0]<stdout>:%2$s%1$.0u\n",
        "[rank3]: %2$s%1$.0u\n",
        "From worker 2:\t%2$s%1$.0u\n",
        "gpu-tests-1  | %2$s%1$.0u\n",
        "(Worker pid=71) %2$s%1$.0u\n",
        "[pod/gpu-tests-x2x9z/main] %2$s%1$.0u\n",
        NULL,
    };
    assert_no_changes(*state, "captures/", FORMATS);
    assert_no_changes(*state, "runners/", FORMATS);
    assert_no_changes(*state, "sessions/", FORMATS);
}

static void prefixes_of_unknown_form_are_learned(void **state) {
    static const char *const FORMATS[] = {
        "n1: %2$s%1$.0u\n", "[unit tests] %2$s%1$.0u\n", "runner:%1$u > %2$s\n", "<job %1$4u> %2$s\n", NULL,
    };
    assert_no_changes(*state, "host/", FORMATS);
}

static void byte_order_marks_are_read(void **state) {
    static const char *const ENCODINGS[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    GPtrArray *logs = *state;
    for (unsigned i = 0; i < logs->len; i++) {
        const Golden *golden = logs->pdata[i];
        g_autofree char *marked = g_strconcat("\xef\xbb\xbf", golden->text->str, NULL);
        for (size_t k = 0; k < G_N_ELEMENTS(ENCODINGS); k++) {
            size_t size;
            g_autofree char *log = g_convert(marked, -1, ENCODINGS[k], "UTF-8", NULL, &size, NULL);
            assert_true(agrees(golden, ENCODINGS[k], log, size));
            check_pieces_agree(log, size, i + 1);
        }
    }
}

static void cuts_between_pieces_change_nothing(void **state) {
    GPtrArray *logs = *state;
    for (unsigned i = 0; i < logs->len; i++) {
        const Golden *golden = logs->pdata[i];
        for (uint32_t seed = 1; seed <= 8; seed++)
            check_pieces_agree(golden->text->str, golden->text->len, 100 * i + seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logs_give_what_is_expected),           cmocka_unit_test(wrappers_change_nothing),
        cmocka_unit_test(labels_change_nothing_in_one_process), cmocka_unit_test(byte_order_marks_are_read),
        cmocka_unit_test(prefixes_of_unknown_form_are_learned), cmocka_unit_test(cuts_between_pieces_change_nothing),
    };
    return cmocka_run_group_tests(tests, load_logs, free_logs);
}

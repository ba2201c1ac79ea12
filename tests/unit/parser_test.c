/* What holds for logs of any content or size. tests/golden has the forms of single logs. */
#include "tests/support/parsing.h"
#include "tests/support/scratch_app.h"

#include "report/dialect/line_formats.h"
#include "report/parts.h"
#include "report/tests.h"

/* From AddressSanitizer, whose header for it GCC lacks. */
size_t __sanitizer_get_current_allocated_bytes(void); // NOLINT(bugprone-reserved-identifier)

#define BANNER MARKER " COMPUTE-SANITIZER\n"
#define SUMMARY(count) MARKER " ERROR SUMMARY: " #count " errors\n"
#define CLEAN BANNER SUMMARY(0)
#define LEAK MARKER " Leaked 8 bytes at 0x1000\n" MARKER "\n"
#define ACCESS_AT MARKER " Invalid __global__ read of size 4 bytes\n" MARKER "     at "
#define VERDICT "\n" MARKER "     Address 0x0 is out of bounds\n" MARKER "\n"
#define EMPTY_XML "<?xml version=\"1.0\"?>\n<ComputeSanitizerOutput/>\n"

enum { MIB = 1 << 20 };

static PartEnd end_of(const Report *report, unsigned index) {
    assert_true(index < report->parts->len);
    return g_array_index(report->parts, Part, index).end;
}

static void no_line_format_hides_another(void **state G_GNUC_UNUSED) {
    size_t severity_size;
    Match match;
    for (size_t i = 0; format_at(i); i++) {
        assert_ptr_equal(format_find(span_of(format_at(i)->start), &severity_size), format_at(i));
        format_match(format_at(i), span_of(""), &match); /* aborts on a pattern that doesn't compile */
    }
}

static void no_cut_off_log_is_clean_or_complete(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"tests/captures/clean/13.0-lineinfo.log", "rror"},         {"tests/captures/leak/13.0-lineinfo.log", "rror"},
        {"tests/captures/uninitialized/13.0-lineinfo.log", "rror"}, {"tests/captures/race/13.0-debug.log", "arning"},
        {"tests/captures/leak/13.2-lineinfo.xml", "tput"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *log = NULL;
        assert_true(g_file_get_contents(CASES[i][0], &log, NULL, NULL));
        const RunFacts success = {.has_exit_code = true};
        size_t last_word = g_strrstr(log, CASES[i][1]) - log;
        for (size_t size = 0; size <= last_word; size++) {
            g_autoptr(Report) report = parse_in_pieces(log, size, 0, &success);
            assert_false(report->complete || report->outcome == OUTCOME_CLEAN);
        }
        g_autoptr(Report) whole = parse_in_pieces(log, strlen(log), 0, &success);
        assert_true(whole->complete);
    }
}

static void exit_codes_count_unless_explained(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *log;
        int exit_code;
        Outcome outcome;
        PartEnd first_end;
    } CASES[] = {
        {CLEAN, 0, OUTCOME_CLEAN, PART_WHOLE},
        {CLEAN, 1, OUTCOME_INCONCLUSIVE, PART_FAILED},
        {BANNER LEAK SUMMARY(1), 99, OUTCOME_FINDINGS, PART_WHOLE},
        {BANNER LEAK SUMMARY(1), 137, OUTCOME_FINDINGS, PART_FAILED},
        {BANNER ACCESS_AT "k+0x10" VERDICT SUMMARY(1), 134, OUTCOME_FINDINGS, PART_FAULTED},
        {CLEAN BANNER MARKER " Target application returned an error\n" SUMMARY(0), 1, OUTCOME_INCONCLUSIVE, PART_WHOLE},
        {BANNER MARKER " Variable environment CUDA_COREDUMP_FILE is not supported by compute-sanitizer, clearing it "
                       "before target process launch.\n" SUMMARY(0),
         0, OUTCOME_CLEAN, PART_WHOLE},
        {EMPTY_XML, 0, OUTCOME_CLEAN, PART_WHOLE},
        {EMPTY_XML, 1, OUTCOME_INCONCLUSIVE, PART_FAILED},
        {"<ComputeSanitizerOutput><entry>?</entry></ComputeSanitizerOutput>", 0, OUTCOME_INCONCLUSIVE, PART_LIMITED},
        {"<!DOCTYPE a [<!ENTITY e \"x\">]><ComputeSanitizerOutput>&e;</ComputeSanitizerOutput>", 0,
         OUTCOME_INCONCLUSIVE, PART_LIMITED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        RunFacts facts = {.has_exit_code = true, .exit_code = CASES[i].exit_code};
        g_autoptr(Report) report = parse_in_pieces(CASES[i].log, strlen(CASES[i].log), 0, &facts);
        assert_int_equal(report->outcome, CASES[i].outcome);
        assert_int_equal(end_of(report, 0), CASES[i].first_end);
    }
}

static void append_flood_record(GString *log, GRand *random, const char *prefix, const char *ending, unsigned n) {
    static const char *const RECORDS[] = {
        "Invalid __global__ read of size 4 bytes|    at k+0x10|    by thread (%u,0,0) in block (0,0,0)|    Address 0x7f%04x is out of bounds|",
        "Invalid __global__ read of size 4 bytes|    at k+0x20|    by thread (%u,0,0) in block (0,0,0)|    Access to 0x7f%04x is misaligned|",
        "Leaked %u bytes at 0x7f%04x|    Host Frame: main in a.cu:3 [0x10] in a|",
        "Error: Potential WAW hazard detected at __shared__ 0x%u in block (0,0,0) :|    Write Thread (%u,0,0) at k+0x30|    Write Thread (1,0,0) at k+0x40|",
    };
    g_autofree char *record = g_strdup_printf(RECORDS[n / 16 % G_N_ELEMENTS(RECORDS)], n * 37 % 128, 4 * n);
    g_auto(GStrv) lines = g_strsplit(record, "|", -1);
    for (char **line = lines; *line; line++) {
        g_string_append_printf(log, prefix, g_rand_int_range(random, 0, 1000));
        g_string_append_printf(log, MARKER " %s%s", *line, ending);
    }
}

static void floods_are_counted_exactly_however_they_are_cut(void **state G_GNUC_UNUSED) {
    enum { RECORDS = 1280 };
    static const char *const PREFIXES[] = {"", "2031-05-06T07:08:09.%03dZ ", "07:08:09.%03d 4: "};
    for (uint32_t seed = 1; seed <= 24; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) log = g_string_new(NULL);
        for (unsigned n = 0; n < RECORDS; n++)
            append_flood_record(log, random, PREFIXES[seed % 3], seed % 2 ? "\n" : "\r\n", n);
        g_autoptr(Report) report = parse_text(log->str);
        assert_int_equal(report->findings->len, 4);
        assert_int_equal(report->lines, RECORDS / 4 * (5 + 5 + 3 + 4));
        for (unsigned i = 0; i < 4; i++)
            assert_int_equal(finding_at(report, i)->count, RECORDS / 4);
        /* A record that differs from the flood in one byte must not pass for more of it. */
        for (int i = 0; i < 150; i++)
            log->str[g_rand_int_range(random, log->len / 2, log->len)] =
                "0123456789afx: =\n"[g_rand_int_range(random, 0, 17)];
        check_pieces_agree(log->str, log->len, seed);
    }
}

static void the_nearest_access_is_among_the_samples(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) log = g_string_new(NULL);
    for (int distance = 50; distance > 0; distance--)
        g_string_append_printf(log,
                               ACCESS_AT "k+0x10\n" MARKER " Address 0x1 is out of bounds\n" MARKER
                                         " and is %d bytes after the nearest allocation at 0x0 of size 1 bytes\n",
                               distance);
    g_autoptr(Report) report = parse_text(log->str);
    assert_int_equal(finding_at(report, 0)->samples[0].distance, 50);
    assert_int_equal(finding_at(report, 0)->samples[FINDING_MAX_SAMPLES - 1].distance, 1);
}

/* Feeds `head`, `count` times `format` with a rising number, and `tail`, and checks the memory held at the end. */
static Report *parse_repeated(const char *head, const char *format, unsigned count, const char *tail,
                              size_t max_memory) {
    size_t before = __sanitizer_get_current_allocated_bytes();
    g_autoptr(Parser) parser = parser_new();
    parser_feed(parser, head, strlen(head));
    for (unsigned n = 0; n < count; n++) {
        g_autofree char *text = g_strdup_printf(format, n);
        parser_feed(parser, text, strlen(text));
    }
    parser_feed(parser, tail, strlen(tail));
    assert_in_range(__sanitizer_get_current_allocated_bytes() - before, 0, max_memory);
    return parser_finish(parser, &(RunFacts){0});
}

static void a_huge_line_keeps_its_two_ends(void **state G_GNUC_UNUSED) {
    g_autofree char *filler = g_strnfill(MIB, '<');
    g_autoptr(Report) report = parse_repeated(ACCESS_AT "void big", filler, 20, "+0x40 in big.cu:7" VERDICT, MIB);
    const Frame *place = finding_at(report, 0)->device.frames;
    assert_string_equal(place->function, "big");
    assert_int_equal(place->offset, 0x40);
    assert_int_equal(place->line, 7);
}

static void sites_past_the_limit_are_only_counted(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_repeated(BANNER, ACCESS_AT "k%u()+0x10" VERDICT, 30000, SUMMARY(30000), 3 * MIB);
    assert_int_equal(report->findings->len, REPORT_MAX_FINDINGS);
    assert_int_equal(report->uncounted_records, 30000 - REPORT_MAX_FINDINGS);
    assert_int_equal(end_of(report, 0), PART_LIMITED);
}

static void long_names_fill_a_report_sooner(void **state G_GNUC_UNUSED) {
    g_autofree char *name = g_strnfill(30000, 'n'), *format = g_strconcat(ACCESS_AT, name, "%u+0x10" VERDICT, NULL);
    g_autoptr(Report) report = parse_repeated(BANNER, format, 400, SUMMARY(400), READING_MAX_KEPT + 2 * MIB);
    assert_true(report->uncounted_records > 0);
    assert_int_equal(report->findings->len + report->uncounted_records, 400);
}

static void a_deep_stack_keeps_its_kernel(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_repeated(ACCESS_AT "f+0x10\n", MARKER " Device Frame: f%u+0x20\n", 1000,
                                              MARKER " Device Frame: kernel+0x30" VERDICT, MIB);
    assert_int_equal(finding_at(report, 0)->device.count, RECORD_MAX_FRAMES);
    assert_string_equal(finding_at(report, 0)->kernel, "kernel");
}

static void an_endless_record_is_unreadable(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report =
        parse_repeated(BANNER MARKER " Race reported between Write access at k+0x10\n",
                       MARKER " and Read access at k+0x%x [1 hazards]\n", 50000, SUMMARY(1), 2 * MIB);
    assert_int_equal(finding_at(report, 0)->race_end_count, RECORD_MAX_RACE_ENDS);
    assert_int_equal(report->unreadable_records, 1);
}

static void endless_labels_runs_and_tests_take_bounded_memory(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) labels =
        parse_repeated("", "[1,%u]<stdout>:" MARKER " Leaked 8 bytes at 0x1000\n", 30000, "", 10 * MIB);
    assert_int_equal(finding_at(labels, 0)->count + labels->unreadable_records, 30000);
    g_autoptr(Report) runs = parse_repeated("", CLEAN, REPORT_MAX_PARTS + 1, "", 6 * MIB);
    assert_int_equal(runs->parts->len, REPORT_MAX_PARTS);
    assert_int_equal(runs->outcome, OUTCOME_INCONCLUSIVE);
    g_autoptr(Report) tests =
        parse_repeated(BANNER, "[ RUN      ] Suite.Case%u\n", REPORT_MAX_TESTS + 1, SUMMARY(0), 8 * MIB);
    assert_int_equal(tests->tests->len, REPORT_MAX_TESTS);
    assert_int_equal(tests->outcome, OUTCOME_CLEAN);
}

static void asserts_that_a_console_wrapped_are_joined(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report =
        parse_text("C:/work/lookup/gather.cu:118: void gather(const long *): block: [10,0,0], thread\n"
                   ": [1,0,0] Assertion `index < size` failed.\n"
                   "a line of the program's own that happens to be just as wide as the console is...\n"
                   "a.cu:7: f: block: [0,0,0], thread: [2,0,0] Assertion `x` failed.\n");
    assert_string_equal(finding_at(report, 0)->device.frames->file, "C:/work/lookup/gather.cu");
    assert_string_equal(finding_at(report, 0)->message, "index < size");
    assert_string_equal(finding_at(report, 1)->device.frames->file, "a.cu");
}

static Report *parse_wrapped(const char *log, size_t width) {
    g_autoptr(GString) wrapped = g_string_new(NULL);
    for (size_t column = 0; *log; log++) {
        if (column == width && *log != '\n') {
            g_string_append_c(wrapped, '\n');
            column = 0;
        }
        g_string_append_c(wrapped, *log);
        column = *log == '\n' ? 0 : column + 1;
    }
    return parse_text(wrapped->str);
}

static void passing_over_ordinary_lines_loses_no_record(void **state G_GNUC_UNUSED) {
    enum { ORDINARY_LINES = 20, WIDTH = 80, MAX_PADDING = 72 };
    /* The padding moves both the keywords against the search's stride, and the place where the assert is wrapped. */
    for (int padding = 0; padding < MAX_PADDING; padding++) {
        g_autoptr(GString) log = g_string_new(NULL);
        for (int i = 0; i < ORDINARY_LINES; i++)
            g_string_append(log, "10%\r20%\r\n");
        g_string_append_printf(log, "%*s%s\n", padding + WIDTH, "",
                               "a.cu:7: f: block: [0,0,0], thread: [2,0,1] Assertion `x` failed.");
        g_autoptr(Report) report = parse_wrapped(log->str, WIDTH);
        assert_string_equal(finding_at(report, 0)->device.frames->file, "a.cu");
        assert_in_range(finding_at(report, 0)->samples[0].log_line, ORDINARY_LINES + 2, ORDINARY_LINES + 3);
    }
}

static void gdb_and_xid_lines_that_a_console_wrapped_are_joined(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_wrapped(
        "CUDA Exception: Warp Illegal Address\n"
        "The exception was triggered at PC 0x7f0000000100  geometry::detail::interpolate_along_edge(int)  (edge.cu:12)\n"
        "[Current focus set to CUDA kernel 0, grid 1, block (1000,1000,1000), thread (127,0,0), device 0, sm 0]\n"
        "#0  0x00007f0000000110 in geometry::detail::interpolate_along_edge (n=1) at edge.cu:13\n"
        "#1  0x00007f0000000210 in geometry::detail::refine_every_triangle_of_the_whole_mesh_twice<<<(1,1,1),(1,1,1)>>> ()\n"
        "[ 100.000001] NVRM: Xid (PCI:0000:01:00): 31, pid=7, name=app, Ch 00000008, intr 00000000. MMU Fault: ENGINE GRAPHICS "
        "faulted @ 0x7f00_00001000. Fault is of type FAULT_PDE ACCESS_TYPE_VIRT_WRITE\n",
        80);
    const Finding *exception = finding_at(report, 0), *xid = finding_at(report, 1);
    assert_string_equal(exception->device.frames->function, "geometry::detail::interpolate_along_edge");
    assert_int_equal(exception->device.frames->line, 12);
    assert_string_equal(exception->kernel, "geometry::detail::refine_every_triangle_of_the_whole_mesh_twice");
    assert_int_equal(exception->samples[0].thread.x, 127);
    assert_string_equal(xid->access, "write");
    assert_int_equal(xid->samples[0].address, 0x7f0000001000);
}

static void a_flood_of_asserts_is_counted_exactly(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_repeated("",
                                              "a.cu:7: f: block: [0,0,0], thread: [%1$u,0,0] Assertion `x` failed.\n"
                                              "a.cu:8: f: block: [%1$u,0,0], thread: [0,0,0] Assertion `x` failed.\n",
                                              500, "", MIB);
    assert_int_equal(report->findings->len, 2);
    assert_int_equal(finding_at(report, 0)->count, 500);
    assert_int_equal(finding_at(report, 1)->count, 500);
}

static void output_in_another_encoding_is_named_and_never_clean(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *start, *start_encoding, *rest_encoding;
    } CASES[] = {
        {"", "UTF-8", "UTF-16LE"}, {"", "UTF-8", "UTF-16BE"}, {CLEAN, "UTF-8", "UTF-16LE"}, {CLEAN, "UTF-16", "UTF-8"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        size_t start_size, rest_size;
        g_autofree char *start =
            g_convert(CASES[i].start, -1, CASES[i].start_encoding, "UTF-8", NULL, &start_size, NULL);
        g_autofree char *rest =
            g_convert(BANNER LEAK SUMMARY(1), -1, CASES[i].rest_encoding, "UTF-8", NULL, &rest_size, NULL);
        g_autoptr(GString) log = g_string_append_len(g_string_new_len(start, start_size), rest, rest_size);
        g_autoptr(Report) report = parse_in_pieces(log->str, log->len, 0, NULL);
        assert_int_equal(report->outcome, OUTCOME_INCONCLUSIVE);
        assert_false(report->complete);
        assert_non_null(strstr(report->reasons->pdata[0], "UTF-16"));
    }
}

static void unfinished_records_of_all_processes_share_a_limit(void **state G_GNUC_UNUSED) {
    g_autofree char *name = g_strnfill(30000, 'n');
    g_autofree char *format =
        g_strconcat("%1$u: " MARKER " Leaked 8 bytes at 0x1000\n%1$u: " MARKER " Host Frame: ", name, "\n", NULL);
    g_autoptr(Report) report = parse_repeated("", format, 200, "", READING_MAX_DRAFTED + MIB);
    assert_true(report->unreadable_records > 0);
    assert_false(report->complete);
}

static void what_a_report_quotes_is_bounded(void **state G_GNUC_UNUSED) {
    g_autofree char *filler = g_strnfill(5000, 'x');
    g_autofree char *long_error = g_strconcat(MARKER " CUDA API Error: ", filler, "\n", NULL);
    g_autoptr(Report) message = parse_text(long_error);
    assert_int_equal(strlen(finding_at(message, 0)->message), MESSAGE_MAX_SIZE);
    g_autoptr(Report) unknown = parse_repeated(BANNER, MARKER " Warning: oddity %u\n", 50, SUMMARY(0), MIB);
    assert_int_equal(unknown->unreadable_records, 50);
    assert_int_equal(unknown->unreadable->len, MAX_EXCERPTS);
    g_autoptr(Report) failures = parse_repeated("", BANNER MARKER " Error: failure %u\n" SUMMARY(1), 50, "", MIB);
    assert_int_equal(failures->reasons->len, 12);
}

static void bad_bytes_become_valid_text(void **state G_GNUC_UNUSED) {
    static const char LOG[] = ACCESS_AT "caf\xe9\0+0x10 in \xff.cu:3" VERDICT;
    g_autoptr(Report) report = parse_in_pieces(LOG, sizeof LOG - 1, 0, NULL);
    assert_string_equal(finding_at(report, 0)->symbol, "caf\xef\xbf\xbd\xef\xbf\xbd");
    assert_string_equal(finding_at(report, 0)->device.frames->file, "\xef\xbf\xbd.cu");
}

static Report *parse_prefixed(const char *prefix, const char *log) {
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    g_autoptr(GString) prefixed = g_string_new(NULL);
    for (char **line = lines; line[1]; line++)
        g_string_append_printf(prefixed, "%s%s\n", prefix, *line);
    return parse_text(prefixed->str);
}

static void tests_are_read_behind_prefixes(void **state G_GNUC_UNUSED) {
    enum { KNOWN_PREFIXES = 4 }; /* the others are learnt from the banner */
    static const char *const PREFIXES[] = {
        "",
        "[pod/x/y] ",
        "svc-1  | ",
        "INFO:runner:",
        "WARNING:runner:",
        "n1: ",
        "[a/b] ",
        "07:08:09,120 - runner - INFO - ",
        "pod main ",
    };
    static const struct {
        const char *log;
        int ran, skipped; /* in the first part */
        bool needs_known_prefix;
    } CASES[] = {
        {BANNER "1 failed, 1 passed, 3 skipped in 0.12s\n" SUMMARY(0), 2, 3},
        {"=== 1 passed, 1 error in 75.12s (0:01:15) ===\n" CLEAN, 2, .needs_known_prefix = true},
        {BANNER "t.py::test_a PASSED [ 50%]\nt.py::test_b FAILED [100%]\n" SUMMARY(0), 2},
        {BANNER "t.py::test_a <- base.py PASSED\nt.py::test_b <- base.py FAILED [100%]\n" SUMMARY(0), 2},
        {BANNER "[gw1] [100%] FAILED t.py::test_b\n" SUMMARY(0), 1},
        {BANNER "Ran 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)\n" SUMMARY(0), 2, 1},
        {BANNER "test_b (t.T.test_b) ... FAIL\n" SUMMARY(0), 1},
        {BANNER "[ RUN      ] A.b\n[  FAILED  ] A.b (0 ms)\n" SUMMARY(0), 1},
        {BANNER "test cases: 3 | 2 passed | 1 failed\n" SUMMARY(0), 3},
        {BANNER "test result: FAILED. 1 passed; 1 failed; 2 ignored\n" SUMMARY(0), 2, 2},
        {BANNER "t.py::test_b its own output\nFAILED\n" SUMMARY(0), 1},
        {BANNER "Start 1: a\n1/1 Test #1: a ....Subprocess aborted***Exception:   0.01 sec\n" SUMMARY(0), 1},
        {CLEAN "    Start 1: a b\n1/1 Test #1: a b ....***Failed  0.01 sec\n" CLEAN},
        {"    Start 1: a\n1/1 Test #1: a ....***Failed  0.01 sec\n" CLEAN CLEAN, 1, .needs_known_prefix = true},
        {CLEAN "Start 1: a\n1: " BANNER "1: " SUMMARY(0) "1/1 Test #1: a ....***Timeout  9.01 sec\n",
         .needs_known_prefix = true},
        {"Start 1: outer\n1: Start 1: a\n1: 1: " BANNER
         "1: 1: " SUMMARY(0) "1: 1/1 Test #1: a ....   Passed  0.01 sec\n"
                             "1/1 Test #1: outer ....***Timeout  9.01 sec\n",
         1, .needs_known_prefix = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        for (size_t k = 0; k < (CASES[i].needs_known_prefix ? KNOWN_PREFIXES : G_N_ELEMENTS(PREFIXES)); k++) {
            g_autoptr(Report) report = parse_prefixed(PREFIXES[k], CASES[i].log);
            assert_int_equal(report->outcome, OUTCOME_INCONCLUSIVE);
            assert_string_equal(report->reasons->pdata[0], "a test failed");
            TestCounts counts = g_array_index(report->parts, Part, 0).tests;
            assert_int_equal(counts.ran, CASES[i].ran);
            assert_int_equal(counts.skipped, CASES[i].skipped);
        }
    }
}

static void append_for_each_rank(GString *log, unsigned ranks, const char *line) {
    for (unsigned rank = 0; rank < ranks; rank++)
        g_string_append_printf(log, "%u: %s", rank, line);
}

/* A lone banner behind a label takes the lines that have none. Among many it must not, although each is then its
 * stream's only line of the sanitizer. */
static void each_of_many_streams_keeps_its_own_tests(void **state G_GNUC_UNUSED) {
    enum { RANKS = 2000, PASSING = 5, FAILING_RANK = 7 };
    g_autoptr(GString) log = g_string_new(NULL);
    append_for_each_rank(log, RANKS, BANNER);
    for (int i = 0; i < PASSING; i++) {
        g_autofree char *start = g_strdup_printf("[ RUN      ] A.t%d\n", i);
        g_autofree char *end = g_strdup_printf("[       OK ] A.t%d (0 ms)\n", i);
        append_for_each_rank(log, RANKS, start);
        g_string_append_printf(log, "[gw0] [ 50%%] FAILED t.py::test_unlabelled_%d\n", i);
        append_for_each_rank(log, RANKS, end);
    }
    g_string_append_printf(log, "%1$d: [ RUN      ] A.fails\n%1$d: [  FAILED  ] A.fails (0 ms)\n", FAILING_RANK);
    append_for_each_rank(log, RANKS, SUMMARY(0));

    g_autoptr(Report) report = parse_text(log->str);
    assert_int_equal(report->parts->len, RANKS);
    for (unsigned rank = 0; rank < RANKS; rank++) {
        TestCounts counts = g_array_index(report->parts, Part, rank).tests;
        assert_int_equal(counts.ran, PASSING + (rank == FAILING_RANK));
        assert_int_equal(counts.passed, PASSING);
        assert_int_equal(end_of(report, rank), rank == FAILING_RANK ? PART_FAILED : PART_WHOLE);
    }
}

static void what_only_resembles_a_test_runner_is_not_read(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_text(BANNER "+ pytest t.py::test_a -q\n"
                                                 "compiled with 0 errors in 1.20s\n"
                                                 "solver: 3 failed in 0.5s, trying again\n"
                                                 "shard 2/3 failed in 0.25s\n"
                                                 "Running Test #1: add ... PASS\n"
                                                 "jit: compiled with 2 warnings in 1.20s\n"
                                                 "latest result: converged. 40 iterations, 2 failed\n"
                                                 "last night: FAILED t.py::test_b\n"
                                                 "[INFO] Start 1: warming up\n"
                                                 "Warm Start 3: 40 iterations\n" SUMMARY(0));
    assert_int_equal(report->outcome, OUTCOME_CLEAN);
    assert_int_equal(report->tests->len, 0);
    assert_false(g_array_index(report->parts, Part, 0).tests.are_totals);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_line_format_hides_another),
        cmocka_unit_test(no_cut_off_log_is_clean_or_complete),
        cmocka_unit_test(exit_codes_count_unless_explained),
        cmocka_unit_test(floods_are_counted_exactly_however_they_are_cut),
        cmocka_unit_test(the_nearest_access_is_among_the_samples),
        cmocka_unit_test(a_huge_line_keeps_its_two_ends),
        cmocka_unit_test(sites_past_the_limit_are_only_counted),
        cmocka_unit_test(long_names_fill_a_report_sooner),
        cmocka_unit_test(a_deep_stack_keeps_its_kernel),
        cmocka_unit_test(an_endless_record_is_unreadable),
        cmocka_unit_test(endless_labels_runs_and_tests_take_bounded_memory),
        cmocka_unit_test(asserts_that_a_console_wrapped_are_joined),
        cmocka_unit_test(passing_over_ordinary_lines_loses_no_record),
        cmocka_unit_test(gdb_and_xid_lines_that_a_console_wrapped_are_joined),
        cmocka_unit_test(a_flood_of_asserts_is_counted_exactly),
        cmocka_unit_test(output_in_another_encoding_is_named_and_never_clean),
        cmocka_unit_test(unfinished_records_of_all_processes_share_a_limit),
        cmocka_unit_test(what_a_report_quotes_is_bounded),
        cmocka_unit_test(bad_bytes_become_valid_text),
        cmocka_unit_test(tests_are_read_behind_prefixes),
        cmocka_unit_test(each_of_many_streams_keeps_its_own_tests),
        cmocka_unit_test(what_only_resembles_a_test_runner_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

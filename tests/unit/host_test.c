/* Host tools: what their silence proves, which records are one finding, and how they mix with other output.
 * tests/golden/host has the forms of single logs. */
#include "tests/support/parsing.h"
#include "tests/support/scratch_app.h"

#include "report/record.h"

#define BANNER "========= COMPUTE-SANITIZER\n"
#define NO_ERRORS "========= ERROR SUMMARY: 0 errors\n"
#define OVERFLOW(place) place ": runtime error: signed integer overflow: 2147483647 + 1 cannot be represented\n"
#define OVERRUN "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000020 at pc 0x1 bp 0x2 sp 0x3\n"
#define MEMCPY "    #0 0x10 in __asan_memcpy (/b/app+0x10)\n"
#define FRAME(number, function, line) "    #" #number " 0x20 in " function " /src/a.cpp:" #line ":3\n"
#define OVERRUN_END "SUMMARY: AddressSanitizer: heap-buffer-overflow\n"
#define ABORTING "==7==ABORTING\n"
#define LEAK(kind, caller_line)                                                                                        \
    kind " leak of 8 byte(s) in 1 object(s) allocated from:\n" FRAME(0, "xmalloc", 5) FRAME(1, "main", caller_line)
#define LEAK_IN(kind, entry, line)                                                                                     \
    kind " leak of 8 byte(s) in 1 object(s) allocated from:\n" FRAME(0, "xmalloc", 5) FRAME(1, entry, line)            \
        FRAME(2, "main", 9)
#define DRIVER_LEAK                                                                                                    \
    "Direct leak of 8 byte(s) in 1 object(s) allocated from:\n    #0 0x10  (/usr/lib/libcuda.so.1+0x10)\n"
#define LEAKS_START "==7==ERROR: LeakSanitizer: detected memory leaks\n"
#define LEAKS_END "SUMMARY: AddressSanitizer: 8 byte(s) leaked in 1 allocation(s).\n"
#define RACE(first, second)                                                                                            \
    "WARNING: ThreadSanitizer: data race (pid=7)\n"                                                                    \
    "  Write of size 4 at 0x7b00 by main thread:\n    #0 f /src/a.cpp:" #first " (app+0x1)\n"                          \
    "  Previous read of size 4 at 0x7b00 by thread T1:\n    #0 g /src/a.cpp:" #second " (app+0x2)\n"                   \
    "SUMMARY: ThreadSanitizer: data race\n"
#define VALGRIND_BANNER "==7== Memcheck, a memory error detector\n"
#define VALGRIND_END "==7== ERROR SUMMARY: 0 errors from 0 contexts\n"
#define CHILD_DIES(name)                                                                                               \
    "==8== Process terminating with default action of signal 8 (SIG" name ")\n==8==    at 0x10: f (a.c:3)\n==8== \n"

enum { NO_EXIT_CODE = -1 };

static Report *parse_run(const char *log, Tool tool, int exit_code) {
    RunFacts facts = {.has_exit_code = exit_code != NO_EXIT_CODE, .exit_code = exit_code, .tool = tool};
    return parse_in_pieces(log, strlen(log), 0, &facts);
}

static unsigned count_issues(const Report *report) {
    unsigned count = 0;
    for (unsigned i = 0; i < report->findings->len; i++)
        count += !finding_at(report, i)->follow_on;
    return count;
}

static void labels_and_exit_codes_judge_silence(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *log;
        Tool label;
        int exit_code;
        Outcome outcome;
        PartEnd end;
    } RUNS[] = {
        {"", TOOL_ASAN, 0, OUTCOME_CLEAN, PART_WHOLE},
        {"all is well\n", TOOL_NONE, 0, OUTCOME_CLEAN, PART_WHOLE},
        {"", TOOL_VALGRIND, 0, OUTCOME_CLEAN, PART_WHOLE},
        {"", TOOL_ASAN, 1, OUTCOME_INCONCLUSIVE, PART_FAILED},
        {"", TOOL_TSAN, NO_EXIT_CODE, OUTCOME_INCONCLUSIVE, PART_CUT_OFF},
        {"[ RUN      ] A.b\n[  FAILED  ] A.b (0 ms)\n", TOOL_ASAN, 0, OUTCOME_INCONCLUSIVE, PART_FAILED},
        {"==7==LeakSanitizer has encountered a fatal error.\n", TOOL_ASAN, 0, OUTCOME_INCONCLUSIVE, PART_UNCHECKED},
        {"FATAL: ThreadSanitizer: unexpected memory mapping\n", TOOL_TSAN, 0, OUTCOME_INCONCLUSIVE, PART_UNCHECKED},
        {"AddressSanitizer: nested bug in the same thread, aborting.\n", TOOL_ASAN, 0, OUTCOME_INCONCLUSIVE,
         PART_UNCHECKED},
        {"AddressSanitizer: ERROR: Flag parsing failed.\n", TOOL_ASAN, 0, OUTCOME_INCONCLUSIVE, PART_UNCHECKED},
        {"==7==AddressSanitizer: failed to intercept 'xdr_int'\n", TOOL_ASAN, 0, OUTCOME_CLEAN, PART_WHOLE},
        {"ubsan: add-overflow\n", TOOL_UBSAN, 0, OUTCOME_FINDINGS, PART_WHOLE},
        {"ubsan: building\n", TOOL_UBSAN, 0, OUTCOME_CLEAN, PART_WHOLE},
        {OVERRUN_END, TOOL_ASAN, 0, OUTCOME_INCONCLUSIVE, PART_LIMITED},
        {"ThreadSanitizer: reported 1 warnings\n", TOOL_TSAN, 0, OUTCOME_INCONCLUSIVE, PART_LIMITED},
        {VALGRIND_BANNER, TOOL_VALGRIND, 0, OUTCOME_INCONCLUSIVE, PART_CUT_OFF},
        {VALGRIND_BANNER "==7== ERROR SUMMARY: 2 errors from 1 contexts\n", TOOL_VALGRIND, 0, OUTCOME_INCONCLUSIVE,
         PART_LIMITED},
        {OVERFLOW("a.c:1:2"), TOOL_UBSAN, 0, OUTCOME_FINDINGS, PART_WHOLE},
        {OVERFLOW("a.c:1:2"), TOOL_UBSAN, 1, OUTCOME_FINDINGS, PART_FAULTED},
        {OVERFLOW("a.c:1:2"), TOOL_UBSAN, 124, OUTCOME_FINDINGS, PART_FAILED},
        {OVERFLOW("a.c:1:2"), TOOL_MEMCHECK, 0, OUTCOME_FINDINGS, PART_CUT_OFF},
        {OVERRUN FRAME(0, "f", 9) OVERRUN_END ABORTING, TOOL_ASAN, 0, OUTCOME_FINDINGS, PART_FAULTED},
        {LEAK("Direct", 9) LEAKS_END, TOOL_ASAN, 1, OUTCOME_FINDINGS, PART_WHOLE},
        {VALGRIND_BANNER CHILD_DIES("FPE") VALGRIND_END, TOOL_VALGRIND, 0, OUTCOME_FINDINGS, PART_WHOLE},
        {VALGRIND_BANNER CHILD_DIES("ILL") VALGRIND_END, TOOL_VALGRIND, 0, OUTCOME_CLEAN, PART_WHOLE},
        {LEAKS_START, TOOL_ASAN, 0, OUTCOME_INCONCLUSIVE, PART_LIMITED},
        {LEAK("Direct", 9) LEAKS_END OVERFLOW("b.c:1:2"), TOOL_ASAN, 1, OUTCOME_FINDINGS, PART_FAULTED},
        {RACE(1, 2) "ThreadSanitizer: reported 1 warnings\n", TOOL_TSAN, 66, OUTCOME_FINDINGS, PART_WHOLE},
        {RACE(1, 2), TOOL_TSAN, 66, OUTCOME_FINDINGS, PART_FAULTED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(RUNS); i++) {
        g_autoptr(Report) report = parse_run(RUNS[i].log, RUNS[i].label, RUNS[i].exit_code);
        assert_int_equal(report->parts->len, 1);
        const Part *part = &g_array_index(report->parts, Part, 0);
        if (report->outcome != RUNS[i].outcome || part->end != RUNS[i].end || part->tool != RUNS[i].label)
            fail_msg("run %zu is %s and %s", i, outcome_name(report->outcome), part_end_name(part->end));
    }
}

static void silence_without_a_silent_tools_label_proves_nothing(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) unlabelled = parse_run("", TOOL_UNKNOWN, 0);
    g_autoptr(Report) memcheck = parse_run("", TOOL_MEMCHECK, 0);
    assert_int_equal(unlabelled->outcome, OUTCOME_INCONCLUSIVE);
    assert_int_equal(memcheck->outcome, OUTCOME_INCONCLUSIVE);
}

static void passed_tests_count_although_a_later_one_aborts(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_run(
        "[ RUN      ] A.a\n[       OK ] A.a (0 ms)\n[ RUN      ] A.b\n" OVERRUN FRAME(0, "f", 9) OVERRUN_END ABORTING,
        TOOL_ASAN, 1);
    assert_true(g_array_index(report->tests, Test, 0).whole);
    assert_false(g_array_index(report->tests, Test, 1).whole);
    assert_int_equal(g_array_index(finding_at(report, 0)->tests, unsigned, 0), 1);
}

static void a_host_finding_belongs_to_compute_sanitizers_part(void **state G_GNUC_UNUSED) {
    static const char *const LOGS[] = {BANNER OVERFLOW("a.c:1:2") NO_ERRORS, OVERFLOW("a.c:1:2") BANNER NO_ERRORS,
                                       BANNER NO_ERRORS OVERFLOW("a.c:1:2")};
    for (size_t i = 0; i < G_N_ELEMENTS(LOGS); i++) {
        g_autoptr(Report) report = parse_run(LOGS[i], TOOL_MEMCHECK, 0);
        assert_true(report->complete && report->parts->len == 1);
        assert_int_equal(g_array_index(report->parts, Part, 0).tool, TOOL_MEMCHECK);
        assert_int_equal(finding_at(report, 0)->tool, TOOL_UBSAN);
    }
}

static void a_host_line_inside_a_gpu_record_harms_neither(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_text(BANNER "========= Invalid __global__ read of size 4 bytes\n" OVERFLOW(
        "a.c:1:2") "=========     at fill(int *)+0x70 in fill.cu:12\n"
                   "=========     Address 0x0 is out of bounds\n=========\n"
                   "========= ERROR SUMMARY: 1 error\n");
    assert_string_equal(finding_at(report, 0)->kernel, "fill");
    assert_int_equal(finding_at(report, 1)->kind, KIND_UNDEFINED_BEHAVIOR);
    assert_int_equal(report->unreadable_records, 0);
}

static void a_fault_is_the_users_own_line(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *log;
        unsigned issues;
    } LOGS[] = {
        {OVERRUN FRAME(0, "f", 9) FRAME(1, "one", 20) OVERRUN_END OVERRUN FRAME(0, "f", 9) FRAME(1, "two", 30), 1},
        {OVERRUN MEMCPY FRAME(1, "f", 9) OVERRUN_END OVERRUN MEMCPY FRAME(1, "f", 10), 2},
        {OVERFLOW("src/a.h:1:2") OVERFLOW("tests/../src/a.h:1:7"), 1},
        {OVERFLOW("src/a.h:1:2") OVERFLOW("lib/a.h:1:2"), 2},
        {"ubsan: add-overflow by 0x10\nubsan: shift-out-of-bounds by 0x20\n", 2},
        {RACE(1, 2) RACE(2, 1), 1},
        {RACE(1, 2) RACE(1, 3), 2},
        {LEAK("Direct", 9) LEAK("Direct", 10) LEAK("Indirect", 11) LEAKS_END, 2},
        {LEAK("Indirect", 9) LEAK("Indirect", 10) LEAKS_END, 1},
        {LEAK("Direct", 9) LEAKS_END LEAK("Indirect", 10) LEAKS_END, 2},
        {LEAK_IN("Direct", "list", 20) LEAK_IN("Indirect", "list", 21) LEAKS_END, 1},
        {LEAK_IN("Direct", "list", 20) LEAK_IN("Indirect", "ring", 30) LEAK_IN("Indirect", "ring", 31) LEAKS_END, 2},
        {LEAK_IN("Indirect", "ring", 30) LEAK_IN("Indirect", "other_ring", 40) LEAKS_END, 2},
        {DRIVER_LEAK LEAK("Indirect", 10) LEAKS_END, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LOGS); i++) {
        g_autoptr(Report) report = parse_text(LOGS[i].log);
        if (count_issues(report) != LOGS[i].issues)
            fail_msg("log %zu has %u issues", i, count_issues(report));
    }
}

static void records_that_come_again_keep_their_own_findings(void **state G_GNUC_UNUSED) {
    enum { PROCESSES = 120, FINDINGS = 5 };
    static const char *const RECORDS[] = {
        OVERRUN FRAME(0, "f", 9) OVERRUN_END,
        OVERRUN FRAME(0, "f", 10) OVERRUN_END,
        "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x60\n" FRAME(0, "f", 9) ABORTING,
        LEAK_IN("Direct", "list", 20) LEAK_IN("Indirect", "list", 21) LEAKS_END,
    };
    g_autoptr(GString) log = g_string_new(NULL);
    for (unsigned i = 0; i < PROCESSES * G_N_ELEMENTS(RECORDS); i++)
        g_string_append(log, RECORDS[i % G_N_ELEMENTS(RECORDS)]);
    g_autoptr(Report) report = parse_text(log->str);
    assert_int_equal(report->findings->len, FINDINGS);
    for (unsigned i = 0; i < FINDINGS; i++)
        assert_int_equal(finding_at(report, i)->count, PROCESSES);
    assert_int_equal(count_issues(report), FINDINGS - 1);

    /* The same text as before, but now no direct leak holds it. */
    g_autoptr(Report) with_ring = parse_text(g_string_append(log, LEAK_IN("Indirect", "list", 21) LEAKS_END)->str);
    assert_int_equal(count_issues(with_ring), FINDINGS);
}

static void an_unfinished_line_before_one_record_harms_no_other(void **state G_GNUC_UNUSED) {
    static const char *const LOGS[] = {
        "1 " OVERFLOW("a.c:1:2") OVERFLOW("2d/b.c:1:2") OVERFLOW("3d/b.c:1:2"),
        "WARNING: " OVERFLOW("a.c:1:2") RACE(1, 2) RACE(3, 4),
        "== " OVERFLOW("a.c:1:2") OVERRUN FRAME(0, "f", 9) OVERRUN FRAME(0, "g", 19),
        "#1 " OVERFLOW("a.c:1:2") OVERRUN FRAME(0, "f", 9) OVERRUN FRAME(0, "g", 19),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LOGS); i++) {
        g_autoptr(Report) report = parse_text(LOGS[i]);
        if (count_issues(report) != 3)
            fail_msg("log %zu has %u issues", i, count_issues(report));
    }
}

static void ubsans_file_is_parted_from_the_programs_words(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"3\t0.25\t" OVERFLOW("src/a.c:1:2"), "src/a.c"},
        {"summing..." OVERFLOW("src/a.c:1:2"), "src/a.c"},
        {"....." OVERFLOW("a.c:1:2"), "a.c"},
        {OVERFLOW("../src/a.c:1:2"), "../src/a.c"},
        {OVERFLOW("/work/my job/a.c:1:2"), "/work/my job/a.c"},
        {"reading /data/in.txt " OVERFLOW("src/a.c:1:2"), "src/a.c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Report) report = parse_text(CASES[i][0]);
        assert_string_equal(finding_at(report, 0)->host.frames[0].file, CASES[i][1]);
    }
}

#define CTEST(output) "    Start 1: sum\n" output "1/1 Test #1: sum ......   Passed    0.00 sec\n"
#define VERBOSE(output) CTEST("1: [ RUN      ] A.b\n" output "1: [       OK ] A.b (0 ms)\n")
#define JUNIT                                                                                                          \
    "<testcase name=\"sum\" classname=\"sum\">\n<system-out>\n" OVERFLOW("a.c:1:2") "</system-out>\n</testcase>\n"

static void a_record_in_ctests_junit_file_counts_once_whichever_runs_came_before(void **state G_GNUC_UNUSED) {
    static const char *const LOGS[] = {VERBOSE("1: " OVERFLOW("a.c:1:2")) JUNIT, CTEST("") JUNIT,
                                       VERBOSE("") CTEST("") JUNIT, CTEST("") VERBOSE("") JUNIT};
    for (size_t i = 0; i < G_N_ELEMENTS(LOGS); i++) {
        g_autoptr(Report) report = parse_run(LOGS[i], TOOL_UBSAN, 0);
        assert_int_equal(report->findings->len, 1);
        assert_int_equal(finding_at(report, 0)->count, 1);
    }
}

static void indirect_leaks_past_the_limit_stand_for_any(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) log = g_string_new(LEAK("Direct", 9));
    for (int i = 0; i < REPORT_MAX_INDIRECT_LEAKS; i++)
        g_string_append_printf(log, LEAK_IN("Indirect", "make_%d", 20), i);
    /* The same calls from another line are no further chain. */
    g_autoptr(Report) full = parse_text(g_string_append(log, LEAK_IN("Indirect", "make_0", 21))->str);
    assert_int_equal(g_hash_table_size(full->indirect_leaks), REPORT_MAX_INDIRECT_LEAKS);
    assert_false(g_hash_table_contains(full->indirect_leaks, GSIZE_TO_POINTER(ANY_INDIRECT_LEAK)));

    g_string_append(log, LEAK_IN("Indirect", "one_more", 20) LEAK_IN("Indirect", "another", 20));
    g_autoptr(Report) past = parse_text(log->str);
    assert_int_equal(g_hash_table_size(past->indirect_leaks), REPORT_MAX_INDIRECT_LEAKS + 1);
    assert_true(g_hash_table_contains(past->indirect_leaks, GSIZE_TO_POINTER(ANY_INDIRECT_LEAK)));
}

static void a_recursion_starts_at_the_same_frame_wherever_it_ran_out(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_text(
        "==7==ERROR: AddressSanitizer: stack-overflow on address 0x7f00\n" FRAME(0, "odd", 1) FRAME(1, "even", 8)
            FRAME(2, "odd", 3) FRAME(3, "even", 8) FRAME(
                4, "odd", 3) "==8==ERROR: AddressSanitizer: stack-overflow on address 0x7f00\n" FRAME(0, "even", 6)
                FRAME(1, "odd", 3) FRAME(2, "even", 8) FRAME(3, "odd", 3) FRAME(4, "even", 8));
    assert_int_equal(report->findings->len, 1);
    assert_int_equal(stack_user_frame(finding_at(report, 0)->host)->line, 8);
}

static void prose_and_other_languages_are_no_findings(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_run("Fix ERROR: AddressSanitizer: heap-buffer-overflow in the reader\n"
                                         "-- Building with AddressSanitizer\n"
                                         "panic: runtime error: index out of range [4] with length 4\n"
                                         "    sum_test.go:12: runtime error: invalid memory address\n"
                                         "==7==WARNING: AddressSanitizer failed to allocate 0xffff bytes\n"
                                         "== Invalid input is refused ==\n"
                                         "#0  0x4011 in main () at a.c:3\n",
                                         TOOL_ASAN, 0);
    assert_int_equal(report->outcome, OUTCOME_CLEAN);
}

static void records_of_unknown_form_are_findings(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report =
        parse_text("a.c:1:2: runtime error: a new check failed\n"
                   "==7==ERROR: AddressSanitizer: a-new-check on 0x10\n" FRAME(0, "f", 9) VALGRIND_BANNER
                   "==7== A new check\n==7==    at 0x10: g (a.c:3)\n==7==  and why\n");
    assert_int_equal(finding_at(report, 0)->kind, KIND_UNDEFINED_BEHAVIOR);
    assert_string_equal(finding_at(report, 1)->message, "a-new-check on 0x10");
    assert_string_equal(finding_at(report, 2)->message, "A new check");
    assert_string_equal(finding_at(report, 2)->details, "and why");
}

static void paths_and_names_may_hold_spaces(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report =
        parse_text(OVERRUN "    #0 0x20 in int sum<int, 2>(int const*) const /my work/a b.cpp:9:3\n"
                           "    #1 0x30 in main C:\\my work\\main.cpp:4\n");
    const Frame *frames = finding_at(report, 0)->host.frames;
    assert_string_equal(frames[0].function, "sum");
    assert_string_equal(frames[0].file, "/my work/a b.cpp");
    assert_string_equal(frames[1].file, "C:\\my work\\main.cpp");
}

static void labelled_processes_are_pulled_apart(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_run("1: " OVERRUN "2: " OVERRUN
                                         "2: " FRAME(0, "g", 20) "1: " FRAME(0, "f", 10) "2: " FRAME(1, "main", 30),
                                         TOOL_ASAN, 1);
    assert_int_equal(report->parts->len, 1);
    assert_int_equal(finding_at(report, 0)->host.count, 1);
    assert_string_equal(finding_at(report, 0)->host.frames[0].function, "f");
    assert_int_equal(finding_at(report, 1)->host.count, 2);
}

static void many_waiting_records_and_processes_lose_nothing(void **state G_GNUC_UNUSED) {
    enum { COUNT = 600 };
    g_autoptr(GString) log = g_string_new(NULL);
    for (int pid = 1; pid <= COUNT; pid++)
        g_string_append_printf(log, OVERRUN "==%d== Invalid read of size 4\n==%d==    at 0x10: g (a.c:3)\n", pid, pid);
    g_autoptr(Report) report = parse_text(log->str);
    assert_int_equal(finding_at(report, 0)->count, COUNT);
    assert_int_equal(finding_at(report, 1)->count, COUNT);
}

static void related_stacks_are_bounded(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) log = g_string_new(OVERRUN FRAME(0, "f", 9));
    for (int thread = 0; thread < 2 * RECORD_MAX_RELATED; thread++)
        g_string_append(log, "Thread T1 created by T0 here:\n" FRAME(0, "spawn", 3));
    g_autoptr(Report) report = parse_text(log->str);
    assert_int_equal(finding_at(report, 0)->related_count, RECORD_MAX_RELATED);
    assert_int_equal(finding_at(report, 0)->related[RECORD_MAX_RELATED - 1].host.count, 1);
}

static void a_recorded_call_is_judged_by_its_own_exit_code(void **state G_GNUC_UNUSED) {
#define CALL(tool, exit_code, output)                                                                                  \
    "##warpwatch k call\n##warpwatch k tool " tool "\n##warpwatch k exit " #exit_code "\n" output "##warpwatch k end\n"
    g_autoptr(Report) report = parse_text(CALL("asan", 1, OVERRUN FRAME(0, "f", 9)) CALL("asan", 0, "") CALL(
        "valgrind", 9,
        VALGRIND_BANNER "==7== Invalid read of size 4\n==7==    at 0x10: g (a.c:3)\n"
                        "==7== ERROR SUMMARY: 1 errors from 1 contexts\n"));
    static const PartEnd ENDS[] = {PART_FAULTED, PART_WHOLE, PART_WHOLE};
    assert_int_equal(report->parts->len, G_N_ELEMENTS(ENDS));
    for (size_t i = 0; i < G_N_ELEMENTS(ENDS); i++)
        assert_int_equal(g_array_index(report->parts, Part, i).end, ENDS[i]);
    assert_int_equal(g_array_index(finding_at(report, 1)->parts, unsigned, 0), 2);
}

static void an_unsymbolized_log_says_how_to_get_symbols(void **state G_GNUC_UNUSED) {
    g_autoptr(Report) report = parse_text(OVERRUN "    #0 0x20  (/b/app+0x20)\n");
    assert_int_equal(count_issues(report), 1);
    assert_string_equal(g_array_index(finding_at(report, 0)->hints, Hint, 0).id, "no-symbols");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_and_exit_codes_judge_silence),
        cmocka_unit_test(silence_without_a_silent_tools_label_proves_nothing),
        cmocka_unit_test(passed_tests_count_although_a_later_one_aborts),
        cmocka_unit_test(a_host_finding_belongs_to_compute_sanitizers_part),
        cmocka_unit_test(a_host_line_inside_a_gpu_record_harms_neither),
        cmocka_unit_test(a_fault_is_the_users_own_line),
        cmocka_unit_test(records_that_come_again_keep_their_own_findings),
        cmocka_unit_test(an_unfinished_line_before_one_record_harms_no_other),
        cmocka_unit_test(ubsans_file_is_parted_from_the_programs_words),
        cmocka_unit_test(a_record_in_ctests_junit_file_counts_once_whichever_runs_came_before),
        cmocka_unit_test(indirect_leaks_past_the_limit_stand_for_any),
        cmocka_unit_test(a_recursion_starts_at_the_same_frame_wherever_it_ran_out),
        cmocka_unit_test(prose_and_other_languages_are_no_findings),
        cmocka_unit_test(records_of_unknown_form_are_findings),
        cmocka_unit_test(paths_and_names_may_hold_spaces),
        cmocka_unit_test(labelled_processes_are_pulled_apart),
        cmocka_unit_test(many_waiting_records_and_processes_lose_nothing),
        cmocka_unit_test(related_stacks_are_bounded),
        cmocka_unit_test(a_recorded_call_is_judged_by_its_own_exit_code),
        cmocka_unit_test(an_unsymbolized_log_says_how_to_get_symbols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

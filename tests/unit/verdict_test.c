#include "replay/run_findings.h"
#include "replay/verdict.h"
#include "tests/support/scratch_app.h"

#include <glob.h>

#define FILL "[{\"kind\": \"out-of-bounds\", \"access\": \"write\", \"kernel\": \"fill\"}]"
#define CLEAN "clean/13.0-lineinfo.log"
#define BUG "off-by-one/13.0-lineinfo.log"
#define RACE "[{\"kind\": \"race\"}]"
#define CLEAN_RACECHECK .tool = "racecheck", .runs = {{CLEAN}}, .canary = {"race/13.0-lineinfo.log"}
#define CLEAN_WITH(options)                                                                                            \
    .runs = {{CLEAN}}, .canary = {BUG}, .run_command = "A=1 '/cuda 13/bin/compute-sanitizer' " options " ./a -s 1"

static Goal *goal_of(const char *faults) {
    json_auto_t *json = json_pack("{so}", "faults", json_loads(faults, 0, NULL));
    return goal_read(json);
}

/* The logs of `result` are names of captures. */
static void judge(ReplayResult result, const Goal *goal, int wanted_runs, Judgement *judgement) {
    g_autoptr(GPtrArray) logs = g_ptr_array_new_with_free_func(g_free);
    for (ProgramRun *run = result.runs; run->log; run++, result.run_count++)
        g_ptr_array_add(logs, (char *)(run->log = read_capture(run->log)));
    if (result.canary.log)
        g_ptr_array_add(logs, (char *)(result.canary.log = read_capture(result.canary.log)));
    if (result.control.log)
        g_ptr_array_add(logs, (char *)(result.control.log = read_capture(result.control.log)));
    result.tool = result.tool ? result.tool : "memcheck";
    verdict_judge(&result, goal, &(Job){.runs = wanted_runs}, judgement);
}

static void only_whole_runs_under_a_working_toolkit_show_absence(G_GNUC_UNUSED void **state) {
    static const struct {
        const char *verdict, *reason;
        ReplayResult result;
        const char *expected;
        int wanted_runs;
    } CASES[] = {
        {"not-reproduced", "2 complete runs", {.runs = {{CLEAN}, {CLEAN}}, .canary = {BUG}}},
        {"reproduced", "1 of 3", {.runs = {{CLEAN}, {BUG}, {"null/13.0-lineinfo.log"}}}},
        {"reproduced", "1 of 1", {.status = RESULT_TIMEOUT, .runs = {{BUG, .timed_out = true}}}},
        {"different-finding", "write in follow", {.runs = {{"null/13.0-lineinfo.log"}, {CLEAN}}, .canary = {BUG}}},
        {"error", "canary", {.runs = {{CLEAN}}}},
        {"error", "canary", {.runs = {{CLEAN}}, .canary = {CLEAN}}},
        {"error", "canary", {.runs = {{CLEAN}}, .canary = {"api/13.0-lineinfo.log"}}},
        {"error", "not complete", {.runs = {{CLEAN}, {"host-crash/13.0-lineinfo.log"}}, .canary = {BUG}}},
        {"error", "not complete", {.runs = {{"no-cuda/13.0-lineinfo.log"}}, .canary = {BUG}}},
        {"error", "not complete", {.runs = {{CLEAN, .exit_code = 1}}, .canary = {BUG}}},
        {"error", "too long", {.runs = {{CLEAN, .cut = true}}, .canary = {BUG}}},
        {"error", "out of memory", {.runs = {{CLEAN, .stopped = "out of memory"}}, .canary = {BUG}}},
        {"error", "1 of 5 runs", {.runs = {{CLEAN}}, .canary = {BUG}}, .wanted_runs = 5},
        {"error", "leaks", {.runs = {{CLEAN}}, .canary = {BUG}}, "[{\"kind\": \"leak\"}]"},
        {"unsupported", "racecheck", {.runs = {{CLEAN}}, .canary = {BUG}}, RACE},
        {"unsupported", "memcheck", {CLEAN_RACECHECK}, "[{\"kind\": \"api-error\"}]"},
        {"not-reproduced", "1 complete", {CLEAN_RACECHECK, .control = {CLEAN}}, RACE},
        {"different-finding", "api-error", {CLEAN_RACECHECK, .control = {"api/13.0-lineinfo.log"}}, RACE},
        {"error", "not complete", {CLEAN_RACECHECK, .control = {CLEAN, .exit_code = 1}}, RACE},
        {"unsupported", "with --launch-skip 1", {CLEAN_WITH("--launch-skip=1")}},
        {"unsupported", "with --suppressions", {CLEAN_WITH("--suppressions known.xml")}},
        {"unsupported",
         "--report-api-errors no",
         {CLEAN_WITH("--report-api-errors no")},
         "[{\"kind\": \"api-error\"}]"},
        {"not-reproduced", "1 complete", {CLEAN_WITH("--target-processes all --report-api-errors no --padding 64")}},
        {"reproduced", "1 of 1", {.runs = {{BUG}}, .run_command = "compute-sanitizer --kernel-name kns=fill ./a"}},
        {"timeout", "time limit", {.runs = {{CLEAN}, {CLEAN, .timed_out = true}}, .canary = {BUG}}},
        {"build-failed", "nvcc failed", {.status = RESULT_BUILD_FAILED, .reason = "nvcc failed"}},
        {"unsupported", "no sm_90", {.status = RESULT_UNSUPPORTED, .reason = "no sm_90"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Goal) goal = goal_of(CASES[i].expected ?: FILL);
        g_auto(Judgement) judgement = {0};
        judge(CASES[i].result, goal, CASES[i].wanted_runs, &judgement);
        if (!g_str_equal(verdict_name(judgement.verdict), CASES[i].verdict) ||
            !strstr(judgement.reason, CASES[i].reason))
            fail_msg("case %zu: %s: %s", i, verdict_name(judgement.verdict), judgement.reason);
    }
}

static void a_librarys_start_up_probe_counts_only_for_its_own_issue(G_GNUC_UNUSED void **state) {
    g_autofree char *canary = read_capture(BUG);
    ReplayResult result = {.tool = "memcheck", .run_count = 1, .canary = {canary}};
    result.runs[0].log = "========= COMPUTE-SANITIZER\n"
                         "========= Program hit CUDA_ERROR_NOT_FOUND (error 500) due to \"named symbol not found\" "
                         "on CUDA API call to cuGetProcAddress_v2.\n"
                         "=========\n"
                         "========= ERROR SUMMARY: 1 error\n";
    static const char *const CASES[][2] = {
        {FILL, "not-reproduced"}, {"[{}]", "not-reproduced"}, {"[{\"kind\": \"api-error\"}]", "reproduced"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Goal) goal = goal_of(CASES[i][0]);
        g_auto(Judgement) judgement = {0};
        verdict_judge(&result, goal, &(Job){.runs = 1}, &judgement);
        assert_string_equal(verdict_name(judgement.verdict), CASES[i][1]);
    }
}

static void a_program_is_believed_only_about_its_asserts(G_GNUC_UNUSED void **state) {
    g_autofree char *clean = read_capture(CLEAN), *bug = read_capture(BUG),
                    *failed = read_capture("api/13.0-lineinfo.log");
    g_autofree char *assertion = read_capture("assert/13.0-lineinfo.log");
    g_autoptr(Goal) fill = goal_of(FILL), an_assert = goal_of("[{\"kind\": \"assert\"}]");
    assert_int_equal(verdict_of_run(&(ProgramRun){clean, .output = bug}, TOOL_MEMCHECK, fill), RUN_CLEAN);
    assert_int_equal(verdict_of_run(&(ProgramRun){failed, .output = bug}, TOOL_MEMCHECK, fill), RUN_OTHER_FINDING);
    assert_int_equal(verdict_of_run(&(ProgramRun){clean, .output = assertion}, TOOL_MEMCHECK, an_assert), RUN_CLEAN);
    assert_int_equal(verdict_of_run(&(ProgramRun){failed, .output = assertion}, TOOL_MEMCHECK, an_assert),
                     RUN_OTHER_FINDING);

    /* Older sanitizers log only the error of the next call. */
    g_autoptr(Goal) checked = goal_of("[{\"kind\": \"assert\", \"kernel\": \"checked\"}]");
    static const char *const REAL[] = {"assert/12.4-lineinfo.log", "assert/13.0-lineinfo.log"};
    g_autoptr(GRegex) printed = g_regex_new("^[^=\n].*\n", G_REGEX_MULTILINE, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(REAL); i++) {
        g_autofree char *both = read_capture(REAL[i]);
        g_autofree char *log = g_regex_replace_literal(printed, both, -1, 0, "", 0, NULL);
        assert_int_equal(verdict_of_run(&(ProgramRun){log, .output = both}, TOOL_MEMCHECK, checked), RUN_HIT);
    }
}

static void a_record_that_the_summary_denies_is_neither_a_hit_nor_clean(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][4] = {
        {"memcheck", FILL, BUG, "========= ERROR SUMMARY: 0 errors\n"},
        {"racecheck", RACE, "race/13.0-lineinfo.log",
         "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Tool tool = tool_named(CASES[i][0]);
        g_autoptr(Goal) goal = goal_of(CASES[i][1]);
        g_autofree char *real = read_capture(CASES[i][2]);
        g_autofree char *before = g_strconcat(real, CASES[i][3], NULL), *after = g_strconcat(CASES[i][3], real, NULL);
        assert_int_equal(verdict_of_run(&(ProgramRun){real}, tool, goal), RUN_HIT);
        assert_int_equal(verdict_of_run(&(ProgramRun){before}, tool, goal), RUN_INCOMPLETE);
        assert_int_equal(verdict_of_run(&(ProgramRun){after}, tool, goal), RUN_INCOMPLETE);
    }
}

static void no_captured_run_is_taken_for_forged(G_GNUC_UNUSED void **state) {
    glob_t found;
    assert_int_equal(glob("tests/captures/*/1[23].*.log", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *log = read_capture(found.gl_pathv[i] + strlen("tests/captures/"));
        g_auto(RunFindings) read = run_findings_read(&(ProgramRun){log}, TOOL_MEMCHECK);
        if (read.is_forged)
            fail_msg("%s", found.gl_pathv[i]);
    }
    globfree(&found);
}

static void clean_runs_without_the_reports_options_prove_nothing(G_GNUC_UNUSED void **state) {
    g_autofree char *clean = read_capture(CLEAN), *canary = read_capture(BUG);
    g_autoptr(Goal) goal = goal_of(FILL);
    static const char *const CASES[][2] = {{"compute-sanitizer ./a", "unsupported"},
                                           {"compute-sanitizer --padding 32 ./a", "unsupported"},
                                           {"compute-sanitizer --padding 128 ./a", "not-reproduced"},
                                           {"compute-sanitizer --padding=64 ./a", "not-reproduced"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        ReplayResult result = {
            .tool = "memcheck", .run_command = CASES[i][0], .runs = {{clean}}, .run_count = 1, .canary = {canary}};
        g_auto(Judgement) judgement = {0};
        verdict_judge(&result, goal, &(Job){.runs = 1, .options = {"--padding=64"}}, &judgement);
        assert_string_equal(verdict_name(judgement.verdict), CASES[i][1]);
    }
}

static void a_host_tool_needs_the_reports_options_too(G_GNUC_UNUSED void **state) {
    g_autoptr(Goal) goal = goal_of("[{\"kind\": \"out-of-bounds\"}]");
    static const char *const CASES[][2] = {{"ASAN_OPTIONS=detect_leaks=0:redzone=64 ./a", "canary"},
                                           {"ASAN_OPTIONS=detect_leaks=0:redzone=64:redzone=16 ./a", "redzone"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        ReplayResult result = {.tool = "asan", .run_command = CASES[i][0], .runs = {{""}}, .run_count = 1};
        g_auto(Judgement) judgement = {0};
        verdict_judge(&result, goal, &(Job){.runs = 1, .options = {"redzone=64"}}, &judgement);
        assert_non_null(strstr(judgement.reason, CASES[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_whole_runs_under_a_working_toolkit_show_absence),
        cmocka_unit_test(a_record_that_the_summary_denies_is_neither_a_hit_nor_clean),
        cmocka_unit_test(no_captured_run_is_taken_for_forged),
        cmocka_unit_test(a_librarys_start_up_probe_counts_only_for_its_own_issue),
        cmocka_unit_test(a_program_is_believed_only_about_its_asserts),
        cmocka_unit_test(clean_runs_without_the_reports_options_prove_nothing),
        cmocka_unit_test(a_host_tool_needs_the_reports_options_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

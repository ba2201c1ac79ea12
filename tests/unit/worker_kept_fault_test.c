/* What a reduction must keep of a fault, judged on logs. */
#include "tests/support/reduce_program.h"
#include "worker/reduce/kept_fault.h"
#include "worker/reduce/warnings.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A captured log, and what in it stands for the program's call into the library. */
typedef struct {
    const char *capture, *call_site, *allocation_size;
} LibraryCase;

static const char SOURCE[] = "int main() { prepare(); call_library(); call_library_again(); }";
enum { CALL_LINE = 3, OTHER_CALL_LINE = 4 };
static BuiltProgram program;

static GString *log_with_call_at(const LibraryCase *library, int line) {
    g_autofree char *path = g_build_filename("tests/captures", library->capture, NULL), *captured = NULL;
    assert_true(g_file_get_contents(path, &captured, NULL, NULL));
    g_autofree char *place = g_strdup_printf("reduced.cu:%d", line);
    GString *log = g_string_new(captured);
    assert_true(g_string_replace(log, library->call_site, place, 0));
    return log;
}

static KeptFault *keep_of(char *log) {
    g_autoptr(Goal) anything = goal_new();
    goal_add(anything, (Fault){0}, &(Expectation){0});
    KeptFault *kept = kept_fault_new(program, &(ProgramRun){log}, TOOL_MEMCHECK, anything);
    assert_non_null(kept);
    return kept;
}

static void check_library(const LibraryCase *library) {
    g_autoptr(GString) log = log_with_call_at(library, CALL_LINE);
    g_autoptr(KeptFault) kept = keep_of(log->str);
    const Token *call = &program.outline->tokens[printed_statement(program.printed, "reduced.cu", CALL_LINE).first];
    assert_string_equal(call->text, "call_library");
    assert_true(id_set_has(kept_fault_tokens(kept), call));
    assert_true(kept_fault_holds(kept, program, &(ProgramRun){log->str}));

    g_autoptr(GString) other_call = log_with_call_at(library, OTHER_CALL_LINE);
    assert_false(kept_fault_holds(kept, program, &(ProgramRun){other_call->str}));
    assert_true(g_string_replace(log, library->allocation_size, "of size 8 bytes", 0));
    assert_false(kept_fault_holds(kept, program, &(ProgramRun){log->str}));
}

static void the_call_stands_for_a_librarys_kernel(G_GNUC_UNUSED void **state) {
    static const LibraryCase CASES[] = {
        {"csr-short-vector/13.0-library.log", "libraries.cu:23", "of size 488 bytes"},
        {"gemv-forward/13.0-library.log", "libraries.cu:47", "of size 448 bytes"},
        {"thrust-reset/13.0-lineinfo.log", "algorithms.cu:10", "of size 32 bytes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        check_library(&CASES[i]);
}

/* The threads that a log shows, of those that write `out[thread + shift]` into an array of `length`. */
typedef struct {
    int length, first, last, shift;
} Overrun;

static char *log_of(Overrun overrun) {
    GString *log = g_string_new("========= COMPUTE-SANITIZER\n");
    for (int thread = overrun.first; thread <= overrun.last; thread++)
        g_string_append_printf(
            log,
            "========= Invalid __global__ write of size 4 bytes\n"
            "=========     at fill(int *)+0x70 in reduced.cu:%d\n"
            "=========     by thread (%d,0,0) in block (0,0,0)\n"
            "=========     Access to 0x7f000000%04x is out of bounds\n"
            "=========     and is %d bytes after the nearest allocation at 0x7f0000000000 of size %d bytes\n"
            "========= \n",
            CALL_LINE, thread, 4 * (thread + overrun.shift), 4 * (thread + overrun.shift - overrun.length) + 1,
            4 * overrun.length);
    g_string_append_printf(log, "========= ERROR SUMMARY: %d errors\n", overrun.last - overrun.first + 1);
    return g_string_free(log, false);
}

static bool keeps(Overrun original, Overrun candidate) {
    g_autofree char *original_log = log_of(original), *candidate_log = log_of(candidate);
    g_autoptr(KeptFault) kept = keep_of(original_log);
    return kept_fault_holds(kept, program, &(ProgramRun){candidate_log});
}

static void which_warps_report_makes_no_difference(G_GNUC_UNUSED void **state) {
    static const Overrun RUNS[] = {{11, 11, 31}, {11, 32, 35}, {11, 11, 35}};
    for (size_t i = 0; i < G_N_ELEMENTS(RUNS); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(RUNS); j++)
            assert_true(keeps(RUNS[i], RUNS[j]));
        assert_false(keeps(RUNS[i], (Overrun){10, 11, 31}));
    }
    assert_true(keeps((Overrun){30, 30, 31}, (Overrun){30, 30, 70}));
}

static void a_warp_that_both_logs_show_must_fault_alike(G_GNUC_UNUSED void **state) {
    assert_false(keeps((Overrun){11, 11, 31}, (Overrun){11, 11, 31, 250}));
    assert_false(keeps((Overrun){11, 32, 35}, (Overrun){11, 32, 63}));
}

static void an_overrun_within_a_warp_may_not_grow_or_move(G_GNUC_UNUSED void **state) {
    static const Overrun ORIGINALS[] = {{11, 11, 11}, {11, 11, 25}, {32, 32, 32}, {32, 32, 35},
                                        {11, 64, 64}, {31, 31, 31}, {8, 0, 3, 24}};
    for (const Overrun *original = ORIGINALS; original < ORIGINALS + G_N_ELEMENTS(ORIGINALS); original++) {
        assert_true(keeps(*original, *original));
        assert_false(
            keeps(*original, (Overrun){original->length, original->first, original->last + 1, original->shift}));
        assert_false(keeps(*original, (Overrun){original->length, 96, 96}));
    }
}

static void a_warning_makes_no_room_for_another(G_GNUC_UNUSED void **state) {
    static const struct {
        const char *before, *after;
        bool is_new;
    } CASES[] = {
        {"a.c:5:1: warning: passing argument 2 of ‘show’ from incompatible pointer type",
         "a.c:2:1: warning: passing argument 1 of ‘show’ from incompatible pointer type", false},
        {"a.c:5:1: warning: passing argument 1 of ‘show’ from incompatible pointer type",
         "a.c:5:1: warning: implicit declaration of function ‘show’", true},
        {"a.c:5:1: warning: ‘n’ is used uninitialized", "a.c:5:1: warning: ‘i’ is used uninitialized", true},
        {"a.cu(5): warning #549-D: variable \"n\" is used before its value is set",
         "a.cu(5): warning #549-D: variable \"i\" is used before its value is set", true},
        {"warning: division by zero", "warning: division by zero\nwarning: division by zero", true},
        {"", "a.c:5:1: warning: unused variable 'n'", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GHashTable) before = warnings_read(CASES[i].before), after = warnings_read(CASES[i].after);
        assert_int_equal(warnings_exceed(after, before), CASES[i].is_new);
    }
}

int main(void) {
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = read_file_tokens(pool, "reduced.cu", SOURCE, strlen(SOURCE));
    g_autoptr(Outline) outline = outline_new(pool, tokens);
    g_autoptr(GArray) printed = print_unmarked(outline);
    g_autoptr(GBytes) bytes = g_bytes_new_static(SOURCE, strlen(SOURCE));
    g_autoptr(Reproducer) reproducer = reproducer_open("reduced.cu", bytes, NULL);
    program = (BuiltProgram){outline, printed, reproducer};

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_call_stands_for_a_librarys_kernel),
        cmocka_unit_test(which_warps_report_makes_no_difference),
        cmocka_unit_test(a_warp_that_both_logs_show_must_fault_alike),
        cmocka_unit_test(an_overrun_within_a_warp_may_not_grow_or_move),
        cmocka_unit_test(a_warning_makes_no_room_for_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

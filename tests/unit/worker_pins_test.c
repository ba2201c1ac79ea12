/* The code around a fault that no cut may touch. */
#include "tests/support/reduce_program.h"
#include "worker/reduce/pins.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Logs whose lines are those of the statements that start with FAULT, OTHER and CALLER. */
#define OVERRUN                                                                                                        \
    "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000020 at pc 0x1 bp 0x2 sp 0x3\n"           \
    "WRITE of size 4 at 0x602000000020 thread T0\n"                                                                    \
    "    #0 0x1 in f /tmp/reproducer/a.c:FAULT\n\n"                                                                    \
    "SUMMARY: AddressSanitizer: heap-buffer-overflow /tmp/reproducer/a.c:FAULT in f\n"
#define RACE                                                                                                           \
    "==================\nWARNING: ThreadSanitizer: data race (pid=1)\n"                                                \
    "  Write of size 4 at 0x000000000010 by thread T1:\n"                                                              \
    "    #0 f /tmp/reproducer/a.c:FAULT (a+0x1)\n"                                                                     \
    "    #1 g /tmp/reproducer/a.c:CALLER (a+0x2)\n\n"                                                                  \
    "  Previous write of size 4 at 0x000000000010 by thread T2:\n"                                                     \
    "    #0 h /tmp/reproducer/a.c:OTHER (a+0x3)\n\n"                                                                   \
    "SUMMARY: ThreadSanitizer: data race /tmp/reproducer/a.c:FAULT in f\n==================\n"

/* Gives the pinned words and directives, other than those of the faulting statements. */
static char *pinned_words(const char *code, Tool tool, const char *log_pattern) {
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = read_file_tokens(pool, "a.c", code, strlen(code));
    g_autoptr(Outline) outline = outline_new(pool, tokens);
    g_autoptr(GArray) printed = print_unmarked(outline);
    g_autoptr(GString) log = g_string_new(log_pattern);
    for (int line = 1; line <= printed_lines(printed); line++) {
        int first = printed_statement(printed, "a.c", line).first;
        g_autofree char *number = g_strdup_printf("%d", line);
        if (token_is(outline, first, "FAULT OTHER CALLER"))
            g_string_replace(log, outline->tokens[first].text, number, 0);
    }
    g_autoptr(Goal) anything = goal_new();
    goal_add(anything, (Fault){0}, &(Expectation){0});
    g_autoptr(KeptFault) kept =
        kept_fault_new((BuiltProgram){outline, printed}, &(ProgramRun){log->str}, tool, anything);
    assert_non_null(kept);
    g_autoptr(GHashTable) pinned = anchors_find(pool, tokens, kept).pinned;
    GString *words = g_string_new(NULL);
    for (const Token *token = outline->tokens; token < outline->tokens + outline->token_count; token++)
        if (token->kind != TOKEN_MARK && id_set_has(pinned, token) && !id_set_has(kept_fault_tokens(kept), token))
            g_string_append_printf(words, "%s ", token->text);
    return g_strchomp(g_string_free(words, false));
}

static void a_guard_of_the_faulting_statement_is_pinned(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][2] = {
        {"if (i > n) { log(); return -1; }", "if i n return"},
        {"if (i > n) { log(); exit(1); }", "if i n exit"},
        {"if (i <= n) { log(); log(); } else { log(); goto out; }", "if i n goto"},
        {"if (row > n) return 0;", "if row n return"},
        {"if (n) return 0;", ""},
        {"if (row > n) { log(); return -1; }", ""},
        {"if (i > n) { for (;;) { log(); break; } }", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *code = g_strdup_printf("int f(int n, int row) { int i = row; %s FAULT[i] = 1; }", CASES[i][0]);
        g_autofree char *words = pinned_words(code, TOOL_ASAN, OVERRUN);
        assert_string_equal(words, CASES[i][1]);
    }
    g_autofree char *around = pinned_words("void f(int i) { if (i) { FAULT[i] = 1; return; } }", TOOL_ASAN, OVERRUN);
    assert_string_equal(around, "if i");
    g_autofree char *result = pinned_words("void f(int FAULT) { if (FAULT) return; FAULT = g(); }", TOOL_ASAN, OVERRUN);
    assert_string_equal(result, "");
}

static void the_locks_around_a_race_are_pinned_behind_their_wrappers(G_GNUC_UNUSED void **state) {
    static const char CODE[] = "#define UNLOCK() pthread_mutex_unlock(&lock)\n"
                               "void enter() { pthread_mutex_lock(&lock); }"
                               "void leave() { UNLOCK(); }"
                               "void idle() { enter(); }"
                               "void note() { enter(); leave(); }"
                               "void f() { enter(); note(); FAULT++; leave(); }"
                               "void g() { m.lock(); CALLER(); m.unlock(); }"
                               "void h() { OTHER--; }";
    g_autofree char *words = pinned_words(CODE, TOOL_TSAN, RACE);
    assert_string_equal(
        words, "#define UNLOCK() pthread_mutex_unlock(&lock) pthread_mutex_lock UNLOCK enter leave lock unlock");
}

static void a_function_that_holds_a_scoped_lock_is_no_wrapper(G_GNUC_UNUSED void **state) {
    static const char CODE[] = "void add() { std::lock_guard<std::mutex> lock(m); }"
                               "void post() { std::unique_lock<std::mutex> held(m); held.unlock(); }"
                               "void count() { absl::MutexLock lock(&m); }"
                               "void f() { add(); post(); count(); FAULT++; }"
                               "void g() { std::scoped_lock held(m); CALLER(); }"
                               "void h() { absl::MutexLock lock(&n); OTHER--; }";
    g_autofree char *words = pinned_words(CODE, TOOL_TSAN, RACE);
    assert_string_equal(words, "scoped_lock lock");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guard_of_the_faulting_statement_is_pinned),
        cmocka_unit_test(the_locks_around_a_race_are_pinned_behind_their_wrappers),
        cmocka_unit_test(a_function_that_holds_a_scoped_lock_is_no_wrapper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

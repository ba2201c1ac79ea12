/* The reducer's reading, cutting and printing of programs, with no compiler. */
#include "tests/support/reduce_program.h"
#include "worker/reduce/coverage.h"
#include "worker/reduce/edit.h"
#include "worker/reduce/layout.h"
#include "worker/reduce/planner.h"
#include "worker/reduce/printer.h"
#include "worker/reduce/track_record.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static GArray *read_program(TokenPool *pool, const char *text, size_t size) {
    return read_file_tokens(pool, "a.cu", text, size);
}

static char *print(TokenPool *pool, GArray *tokens) {
    g_autoptr(Outline) outline = outline_new(pool, tokens);
    g_autoptr(GArray) files = print_unmarked(outline);
    return g_strdup(g_array_index(files, PrintedFile, 0).text->str);
}

static void a_program_is_printed_a_statement_to_a_line(G_GNUC_UNUSED void **state) {
    static const char TEXT[] =
        "\xef\xbb\xbf# include <a.h> // why\r\n"
        "#line 100 \"gram.y\"\n# 7 \"a.h\" 3\n"
        "template<class T> struct A{A():n(1),m{2}{} private: int n,m;};\n"
        "int main(){/* ; */auto s=R\"x(}\")x\";if(s)k<A<int>><<<1,2>>>([=]__device__(int i){i++;});"
        "else if(1'0<'}'){do s++;while(0);}}";
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = read_program(pool, TEXT, strlen(TEXT));
    g_autofree char *printed = print(pool, tokens);
    assert_string_equal(printed, "#include <a.h>\n\n"
                                 "template<class T>\n"
                                 "struct A {\n"
                                 "    A():n(1), m{2} {}\n"
                                 "private:\n"
                                 "    int n, m;\n"
                                 "};\n\n"
                                 "int main() {\n"
                                 "    auto s = R\"x(}\")x\";\n"
                                 "    if (s)\n"
                                 "        k<A<int>><<<1, 2>>>([=]__device__(int i) {\n"
                                 "            i++;\n"
                                 "        });\n"
                                 "    else if (1'0<'}') {\n"
                                 "        do\n"
                                 "            s++;\n"
                                 "        while (0);\n"
                                 "    }\n"
                                 "}\n");
}

static GHashTable *pin_fault(const GArray *tokens) {
    GHashTable *pinned = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < tokens->len; i++)
        if (g_str_equal(g_array_index(tokens, Token, i).text, "FAULT"))
            g_hash_table_add(pinned, GUINT_TO_POINTER(g_array_index(tokens, Token, i).id));
    return pinned;
}

/* Cuts the text down, with `FAULT` pinned, for as long as it still has `needed`. Gives the result on one line. */
static char *cut_down(const char *text, size_t size, const char *needed, int max_tries) {
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = read_program(pool, text, size);
    g_autoptr(GHashTable) pinned = pin_fault(tokens);
    g_autoptr(Planner) planner = planner_new();
    for (int tries = 0; tries < max_tries; tries++) {
        g_autoptr(Program) program = program_new(pool, tokens, (Anchors){pinned, pinned});
        g_auto(Plan) plan = planner_plan(planner, program, 1);
        if (!plan.sets->len && !planner_next_pass(planner))
            break;
        if (!plan.sets->len)
            continue;
        const CutSet *set = &g_array_index(plan.sets, CutSet, 0);
        g_autofree char *candidate = print(pool, set->tokens);
        if (!g_regex_match_simple(needed, candidate, G_REGEX_DOTALL | G_REGEX_RAW, 0)) {
            planner_note_failure(planner, set->cuts);
            continue;
        }
        planner_note_success(planner, set->cuts);
        g_array_unref(tokens);
        tokens = g_array_ref(set->tokens);
    }
    g_autofree char *printed = print(pool, tokens);
    g_autoptr(GRegex) blanks = g_regex_new("\\s+", G_REGEX_RAW, 0, NULL);
    return g_strchomp(g_regex_replace_literal(blanks, printed, -1, 0, " ", 0, NULL));
}

/* Each case is a program, what it needs, and the result. */
static void assert_cut_down(const char *const cases[][3], size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *result = cut_down(cases[i][0], strlen(cases[i][0]), cases[i][1], 300);
        assert_string_equal(result, cases[i][2]);
    }
}

static void each_sort_of_wrapping_is_cut_away(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][3] = {
        {"int helper() { return 1; } int unused; int main() { int a = helper(), b = 2; log(a); FAULT(b); }",
         "FAULT\\(2|b = 2.*FAULT\\(b", "int main() { FAULT(2); }"},
        {"int main() { try { switch (n) { case 1: a(); break; case 2: if (x) b(); else FAULT(); break; } } catch (...) {} }",
         "FAULT", "int main() { FAULT(); }"},
        {"#define CHECK(c) if (!(c)) exit(1)\n#if A\nint a;\n#endif\nint main() { CHECK(prepare()); FAULT(); }",
         "prepare\\(\\).*FAULT", "int main() { prepare(); FAULT(); }"},
        {"namespace n { template <class T> void k(T *p, int unused) { FAULT(p); } } int main() { n::k<int>(q, 1); }",
         "\\*p.*FAULT\\(p\\).*\\(q", "void k(int *p) { FAULT(p); } int main() { k(q); }"},
        {"template <class T> void k(T *p) { FAULT(p); } int main() { typedef double real; k<real>(q); }",
         "(k\\(T \\*p.*real; *\\s*k<real>|k\\(double \\*p.*k)\\(q",
         "void k(double *p) { FAULT(p); } int main() { k(q); }"},
        {"template <class T> void k(T *p) { FAULT(p); } int main() { k((float *)q); }",
         "k\\((T|float) \\*p.*k\\(\\(float \\*\\)q", "void k(float *p) { FAULT(p); } int main() { k((float *)q); }"},
        {"int main() { char *a, *b; a = f(); b = g(); FAULT(a, b, a, b); }",
         "(?=.*\\*a)(?=.*\\*b).*a = f\\(\\).*b = g\\(\\)",
         "int main() { char *a = f(); char *b = g(); FAULT(a, b, a, b); }"},
        {"struct A { void f(int n); void f(char *); }; void A::f(int) { FAULT(); } void A::f(char *text) {} int main() { A().f(1); }",
         "^(?=.*void f\\(int.*A::f\\(int.*A\\(\\).f\\(1)(.*void f\\(char.*A::f\\(char|(?!.*char))",
         "struct A { void f(int n); }; void A::f(int) { FAULT(); } int main() { A().f(1); }"},
        {"void k(int n) { FAULT(n); } class Job { int size_; public: Job(int size) : size_(size) {} void run() { k(size_); } };"
         "int main() { Job job(77); job.run(); }",
         "int n.*FAULT\\(n\\).*(k\\(77\\)|int size_ = 77.*k\\(size_|int size_;.*int size.*size_\\(size\\).*"
         "(k\\(size_.*job\\(77.*job.run|job\\(77.*k\\(job.size_))",
         "void k(int n) { FAULT(n); } int main() { k(77); }"},
    };
    assert_cut_down(CASES, G_N_ELEMENTS(CASES));
}

static void macros_without_a_semicolon_go_one_by_one(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][3] = {
        {"#define CHECK(c) { if (c) exit(1); }\nint main() { CHECK(a()) CHECK(b()) if (x) { c(); } CHECK(FAULT()) }",
         "define CHECK\\(c\\) (\\{|c;).*CHECK\\(FAULT", "#define CHECK(c) c; int main() { CHECK(FAULT()) }"},
        {"#define CHECK_AT(c, n) { if (c) exit(n); }\n#define CHECK(c) CHECK_AT(c, 1)\n"
         "int main() { CHECK(a()) if (x) { b(); FAULT(); } }",
         "FAULT\\(", "int main() { FAULT(); }"},
    };
    assert_cut_down(CASES, G_N_ELEMENTS(CASES));
}

static void a_template_is_read_with_the_templates_in_it(G_GNUC_UNUSED void **state) {
    static const char TEXT[] = "template<template<class> class P, class I = A<B<int>>> struct S { int n; int m; };"
                               "template<class T> using Alias = S<T>; int main() { FAULT(); }";
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = read_program(pool, TEXT, strlen(TEXT));
    g_autoptr(Outline) outline = outline_new(pool, tokens);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int node = 1; node < outline->node_count; node++)
        if (outline->nodes[node].name != NONE)
            g_string_append_printf(names, "%s ", outline->tokens[outline->nodes[node].name].text);
    assert_string_equal(names->str, "S n m Alias main ");
}

/* Each case is a program, and what no candidate may match, since it would not build. */
static void no_try_is_spent_on_these_broken_programs(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][2] = {
        {"void k(int a, int b, int c = 0) { FAULT(b); } int main() { k(f(), g()); k(f(), g()); }",
         "k\\(int b.*k\\(f\\(\\), g"},
        {"void k(int a, int b) { FAULT(b); } int main() { auto p = k; p(f(), g()); }", "k\\(int b.*p\\(f\\(\\), g"},
        {"#define K k(f(), g())\nvoid k(int a, int b) { FAULT(b); } int main() { K; }", "f\\(\\), g.*k\\(int b"},
        {"int main() { auto make = [] { int *p; set(&p); return p; }; FAULT(make(), make()); }", "return \\{\\}"},
        {"#define CHECK(c) c\nint main() { int *p; CHECK(set(&p)); FAULT(); }", "^(?!.*\\*p).*&p"},
        {"int main() { int sum; scan(in, sum); FAULT(sum, sum); }", "^(?!.*scan).*int sum;"},
        {"int main() { int low, high; scan(low, high); FAULT(low, high, low, high); }", "^(?!.*scan).*int.* high;"},
        {"int main() { std::string line; read(in, line); FAULT(line, line); }", "line = 0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(TokenPool) pool = token_pool_new();
        g_autoptr(GArray) tokens = read_program(pool, CASES[i][0], strlen(CASES[i][0]));
        g_autoptr(GHashTable) pinned = pin_fault(tokens);
        g_autoptr(Program) program = program_new(pool, tokens, (Anchors){pinned, pinned});
        g_autoptr(Planner) planner = planner_new();
        g_auto(Plan) plan = planner_plan(planner, program, 1);
        const Cut *cuts = (const Cut *)plan.list->cuts->data;
        unsigned count = plan.list->cuts->len;
        for (unsigned pair = 0; pair < count * count; pair++) {
            g_autoptr(Edit) edit = edit_new(program);
            edit_add(edit, &cuts[pair / count]);
            edit_add(edit, &cuts[pair % count]);
            g_autoptr(GArray) cut = edit_finish(edit);
            g_autofree char *candidate = print(pool, cut);
            if (g_regex_match_simple(CASES[i][1], candidate, G_REGEX_DOTALL, 0))
                fail_msg("%s", candidate);
        }
    }
}

static void a_sort_of_cut_is_judged_by_how_it_has_done(G_GNUC_UNUSED void **state) {
    Cut lucky = {.sort = "a", .guess = 0.7, .risk = 0.7}, unlucky = {.sort = "b", .guess = 0.1, .risk = 0.1};
    Cut untried = {.sort = "a", .guess = 0.1};
    TrackRecord *record = track_record_new();
    for (int i = 0; i < 4; i++) {
        track_record_add(record, &(GPtrArray){(void *[]){&lucky}, 1}, true);
        track_record_add(record, &(GPtrArray){(void *[]){&unlucky}, 1}, false);
    }
    assert_in_range(100 * track_record_risk(record, &lucky), 15, 25);
    assert_in_range(100 * track_record_risk(record, &unlucky), 55, 75);
    assert_float_equal(track_record_risk(record, &untried), 0.1, 1e-6);
    track_record_free(record);
}

static void a_device_allocation_keeps_its_size(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][3] = {
        {"int main() { fill(2 * 64 * 4); CHECK(cudaMalloc(&p, 2 * 64 * 4)); FAULT(); }",
         "fill\\(.*64.*cudaMalloc\\(&p, .*FAULT", "int main() { fill(64); cudaMalloc(&p, 2 * 64 * 4); FAULT(); }"},
        {"int main() { size_t bytes = 2 * 64 * 4; cudaMalloc<float>(&p, bytes); FAULT(); }",
         "(64.*cudaMalloc<float>\\(&p, bytes|cudaMalloc<float>\\(&p, [^;]*64).*FAULT",
         "int main() { cudaMalloc<float>(&p, 2 * 64 * 4); FAULT(); }"},
    };
    assert_cut_down(CASES, G_N_ELEMENTS(CASES));
}

static void macros_go_unless_the_fault_has_them(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][3] = {
        {"#define A 1\n#define B(x) (A + x)\n#ifndef C\n#define C 2\n#endif\nint main() {\n#define D\nFAULT();\n#undef D\n}",
         "FAULT", "int main() { FAULT(); }"},
        {"#if V\n#define E 1\n#else\n#define E 2\n#endif\n#define F(n) n\nint n; int main() { FAULT(n); }",
         "int n.*FAULT", "int n; int main() { FAULT(n); }"},
        {"int main() { if (ready)\n#define G 1\nFAULT(); }", "ready.*FAULT", "int main() { if (ready) FAULT(); }"},
        {"#define CHECK(c) c\nint main() { CHECK(prepare(1)); CHECK(fill(2)); FAULT(); }",
         "^(#define CHECK.*|(?!.*CHECK).*)prepare\\(1.*fill\\(2", "int main() { prepare(1); fill(2); FAULT(); }"},
        {"#define SET_UP(p, n) log(n); p = make(n); log(p)\nint main() { SET_UP(q, 7); FAULT(); }",
         "p = make\\(n\\).*SET_UP\\(q, 7|q = make\\(7", "int main() { q = make(7); FAULT(); }"},
        {"#define N 8\n#define FAULT(n) n\nint main() { f(N); FAULT(1); }",
         "define FAULT.*f\\(8|N 8.*define FAULT.*f\\(N", "#define FAULT(n) n int main() { f(8); FAULT(1); }"},
    };
    assert_cut_down(CASES, G_N_ELEMENTS(CASES));
}

static void a_header_in_use_stays_although_it_builds_without(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][3] = {
        {"#include <map>\n#include <vector>\n#include <cstdio>\n#include <cstring>\n#include <string>\n"
         "int main() { std::map<int, int> m; puts(0); FAULT(std::vector<int>(strlen(0))); }",
         "FAULT\\(std::vector<int>\\(strlen",
         "#include <vector> #include <cstring> int main() { FAULT(std::vector<int>(strlen(0))); }"},
        {"#include <algorithm>\nvoid fill() { FAULT(); } int main() { fill(); }", "void fill.*FAULT.*fill",
         "void fill() { FAULT(); } int main() { fill(); }"},
    };
    assert_cut_down(CASES, G_N_ELEMENTS(CASES));
}

static void a_driver_loses_its_other_cases_at_once(G_GNUC_UNUSED void **state) {
    g_autoptr(GString) text = g_string_new("int sink; int main() { if (is(0)) {}");
    for (int i = 1; i < 40; i++)
        g_string_append_printf(text, "else if (is(%d)) sink = %s(%d);", i, i == 30 ? "FAULT" : "other", i);
    g_string_append(text, "}");
    g_autofree char *result = cut_down(text->str, text->len, "sink = FAULT\\(30", 1);
    assert_string_equal(result, "int sink; int main() { sink = FAULT(30); }");
}

static void unused_classes_go_whole_with_their_methods(G_GNUC_UNUSED void **state) {
    static const char TEXT[] = "#define API\n"
                               "class API Shape { virtual int area(); };\n"
                               "class API Square final : Shape { int area() override; };\n"
                               "int Shape::area() { return 0; }\n"
                               "int Square::area() { return 1; }\n"
                               "struct API Used { void run(); void idle(); };\n"
                               "void Used::run() { FAULT(); }\n"
                               "void Used::idle() {}\n"
                               "int main() { Used().run(); }";
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = read_program(pool, TEXT, strlen(TEXT));
    g_autoptr(GHashTable) nothing = g_hash_table_new(NULL, NULL);
    g_autoptr(Program) program = program_new(pool, tokens, (Anchors){nothing, nothing});
    g_autofree bool *is_garbage = program_garbage(program, NULL);
    int cuts = 0;
    for (int node = 0; node < program->outline->node_count; node++) {
        if (!is_garbage[node])
            continue;
        g_autoptr(Edit) edit = edit_new(program);
        g_autoptr(GArray) no_splices = g_array_new(false, false, sizeof(Splice));
        assert_int_equal(edit_add(edit, &(Cut){.node = node, .extent = WITH_GARBAGE, .splices = no_splices}),
                         EDIT_MADE);
        g_autoptr(GArray) cut = edit_finish(edit);
        g_autofree char *result = print(pool, cut);
        assert_non_null(strstr(result, "struct API Used"));
        assert_int_equal(!strstr(result, "API Shape"), !strstr(result, "Shape::area"));
        assert_int_equal(!strstr(result, "API Square"), !strstr(result, "Square::area"));
        assert_int_equal(!strstr(result, "void idle"), !strstr(result, "Used::idle"));
        assert_true(strstr(result, "API Shape") || !strstr(result, "API Square"));
        cuts++;
    }
    assert_int_equal(cuts, 6);
}

static void a_macro_around_its_result_does_not_hide_a_function(G_GNUC_UNUSED void **state) {
    static const char TEXT[] =
        "#define API(T) T\nAPI(int) idle() {} API(char *) run() { FAULT(); } int main() { run(); }";
    g_autofree char *result = cut_down(TEXT, strlen(TEXT), "FAULT", 1);
    assert_null(strstr(result, "idle"));
    assert_true(!strstr(result, "API(char") == !strstr(result, "#define"));
    assert_non_null(strstr(result, "run() { FAULT(); }"));
}

static void a_thousand_idle_statements_take_few_tries(G_GNUC_UNUSED void **state) {
    g_autoptr(GString) text = g_string_new("void idle() {");
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(text, "step(%d);", i);
    g_string_append(text, "} int main() { idle(); FAULT(); }");
    g_autofree char *result = cut_down(text->str, text->len, "FAULT", 2);
    assert_string_equal(result, "int main() { FAULT(); }");
}

static void what_never_ran_goes_in_one_try(G_GNUC_UNUSED void **state) {
    static const char TEXT[] = "int parse(int n) { if (n) return ran(n); int e = fail(); return e; }"
                               "int main() { FAULT(parse(1)); }";
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = read_program(pool, TEXT, strlen(TEXT));
    g_autoptr(GHashTable) pinned = g_hash_table_new(NULL, NULL);
    g_autoptr(Program) program = program_new(pool, tokens, (Anchors){pinned, pinned});
    const Outline *outline = program->outline;
    g_autoptr(GString) marks = g_string_new(NULL);
    for (int at = 0; at < outline->token_count; at++)
        if (token_is(outline, at, "{ if FAULT") || token_is(outline, at + 1, "ran"))
            g_string_append_printf(marks, "@warpwatch-reached %d\n", at);
    g_autoptr(Planner) planner = planner_new();
    planner_set_coverage(planner, coverage_read(outline, marks->str));
    g_auto(Plan) plan = planner_plan(planner, program, 1);
    g_autofree char *result = print(pool, g_array_index(plan.sets, CutSet, 0).tokens);
    assert_non_null(strstr(result, "    if (n)\n        return ran(n);\n    return {};\n}"));
}

/* The sanitizers judge this one: a program is somebody else's text. */
static void damaged_programs_are_cut_without_harm(G_GNUC_UNUSED void **state) {
    static const char *const SPARE[] = {"{",        "}",  "(", ")", ";",    "\n#if 1\n", "<<<", "\"",
                                        "template", "::", ",", "=", "else", "[",         "."};
    g_autofree char *whole = NULL;
    assert_true(g_file_get_contents("tests/gpu/reproducers/heat.cu", &whole, NULL, NULL));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 150; round++) {
        g_autoptr(GString) text = g_string_new_len(whole + g_rand_int_range(random, 0, (int)strlen(whole) - 900), 900);
        for (int i = 0; i < 6; i++) {
            int at = g_rand_int_range(random, 0, (int)text->len - 8);
            g_string_erase(text, at, g_rand_int_range(random, 0, 8));
            g_string_insert(text, at, i ? SPARE[g_rand_int_range(random, 0, G_N_ELEMENTS(SPARE))] : " FAULT ");
        }
        g_autofree char *result = cut_down(text->str, text->len, round % 2 ? "^$" : "(;.*){4}", 12);
        assert_non_null(result);
    }
}

static void an_argument_that_assigns_is_not_worked_out_twice(G_GNUC_UNUSED void **state) {
    static const char TEXT[] = "int main() { f(a *= 2, b >>= 1, c + 1); }";
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = read_program(pool, TEXT, strlen(TEXT));
    g_autoptr(GHashTable) pinned = g_hash_table_new(NULL, NULL);
    g_hash_table_add(pinned, GUINT_TO_POINTER(g_array_index(tokens, Token, tokens->len - 2).id));
    g_autoptr(Program) program = program_new(pool, tokens, (Anchors){pinned, pinned});
    Values *values = values_new(program);
    g_autofree char *printed = print(pool, values_program(values));
    values_free(values);
    assert_non_null(strstr(printed, "WARPWATCH_SHOW(0, c + 1)"));
}

static void files_of_one_name_are_told_apart(G_GNUC_UNUSED void **state) {
    static const char *const PATHS[] = {"app/main.c", "main.c", "net/main.c"};
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) tokens = tokens_new();
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        tokens_start_file(tokens, pool, PATHS[i]);
        tokens_read(tokens, pool, "int a;", 6);
    }
    g_autoptr(GHashTable) nothing = g_hash_table_new(NULL, NULL);
    g_autoptr(Outline) outline = outline_new(pool, tokens);
    g_autoptr(GArray) files = print_program(outline, nothing);
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        g_autofree char *whole = g_strconcat("/tmp/reproducer/", PATHS[i], NULL);
        assert_string_equal(outline->tokens[printed_statement(files, whole, 1).first - 1].text, PATHS[i]);
        assert_string_equal(outline->tokens[printed_statement(files, PATHS[i], 1).first - 1].text, PATHS[i]);
    }
}

static void a_bracket_in_each_branch_of_a_conditional_counts_once(G_GNUC_UNUSED void **state) {
    static const char *const CASES[] = {
        "void f() {\n#if A\nif (a) {\n#elif B\nif (b) {\n#else\n{\n#endif\nx(); } } int main() { y(); FAULT(); }",
        "int main() { if (a) { x();\n#if A\n}\n#else\n}\n#endif\ny(); FAULT(); }",
        "#if A\n#else\nvoid f() {\n#endif\nx(); } int main() { y(); FAULT(); }",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = cut_down(CASES[i], strlen(CASES[i]), "FAULT", 300);
        assert_true(strstr(result, "FAULT()") && !strstr(result, "x()") && !strstr(result, "y()"));
    }
}

static void arguments_stay_while_any_main_takes_them(G_GNUC_UNUSED void **state) {
    static const char TEXT[] = "int main(void) {} int main(int n, char **v) {}";
    g_autoptr(TokenPool) pool = token_pool_new();
    g_autoptr(GArray) both = read_program(pool, TEXT, strlen(TEXT)),
                      first = read_program(pool, TEXT, strcspn(TEXT, "}"));
    g_auto(Layout) layout = {g_array_ref(both), source_files_new(), json_pack("{s[s]}", "arguments", "16")};
    g_auto(Layout) with_both = layout_with(&layout, both), with_first = layout_with(&layout, first);
    assert_non_null(json_object_get(with_both.manifest, "arguments"));
    assert_null(json_object_get(with_first.manifest, "arguments"));
}

static void a_source_that_is_no_code_stays_or_goes_whole(G_GNUC_UNUSED void **state) {
    g_autoptr(TokenPool) pool = token_pool_new();
    g_auto(Layout) layout = {read_program(pool, "int a;", 6), source_files_new(),
                             json_pack("{s[ss]}", "sources", "a.cu", "x.S")};
    g_autoptr(GBytes) assembly = g_bytes_new_static("nop", 3);
    source_files_add(layout.other_files, "x.S", assembly, false);
    g_autoptr(GHashTable) nothing = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) steps = layout_simplifications(&layout, pool, LANGUAGE_CUDA);
    g_autoptr(GString) built = g_string_new(NULL);
    for (unsigned i = 0; i < steps->len; i++) {
        const Layout *step = &g_array_index(steps, Layout, i);
        g_autoptr(Outline) outline = outline_new(pool, step->tokens);
        g_autoptr(GArray) printed = print_program(outline, nothing);
        g_autoptr(Sources) sources = layout_sources(step, printed, NULL);
        assert_non_null(sources);
        g_autofree char *names = g_strjoinv(" ", sources->reproducer->sources);
        g_string_append_printf(built, "%s; ", names);
    }
    assert_string_equal(built->str, "reduced.cu; reduced.cu x.S; a.cu; ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_is_printed_a_statement_to_a_line),
        cmocka_unit_test(each_sort_of_wrapping_is_cut_away),
        cmocka_unit_test(macros_without_a_semicolon_go_one_by_one),
        cmocka_unit_test(a_template_is_read_with_the_templates_in_it),
        cmocka_unit_test(no_try_is_spent_on_these_broken_programs),
        cmocka_unit_test(a_sort_of_cut_is_judged_by_how_it_has_done),
        cmocka_unit_test(a_device_allocation_keeps_its_size),
        cmocka_unit_test(macros_go_unless_the_fault_has_them),
        cmocka_unit_test(a_header_in_use_stays_although_it_builds_without),
        cmocka_unit_test(a_driver_loses_its_other_cases_at_once),
        cmocka_unit_test(unused_classes_go_whole_with_their_methods),
        cmocka_unit_test(a_macro_around_its_result_does_not_hide_a_function),
        cmocka_unit_test(what_never_ran_goes_in_one_try),
        cmocka_unit_test(a_thousand_idle_statements_take_few_tries),
        cmocka_unit_test(damaged_programs_are_cut_without_harm),
        cmocka_unit_test(an_argument_that_assigns_is_not_worked_out_twice),
        cmocka_unit_test(files_of_one_name_are_told_apart),
        cmocka_unit_test(a_bracket_in_each_branch_of_a_conditional_counts_once),
        cmocka_unit_test(arguments_stay_while_any_main_takes_them),
        cmocka_unit_test(a_source_that_is_no_code_stays_or_goes_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

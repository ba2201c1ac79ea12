/* In these texts "@a" marks a line. It is expected at the lines with the same mark, and gone if there are none. */
#include "tests/support/scratch_app.h"

#include "source/diff.h"

#define INDEX "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
#define FILL(name, type, rest) "__global__ void " name "(" type " *out, " type " *halo, int n) {\n" INDEX rest "}\n"
#define HALO "  if (i < n) halo[i] = 0;"
#define OUT "  if (i <= n) out[i] = term(i) + 1;"
#define OTHER "void check(int code) {\n  if (code) {\n    puts(name_of(code));\n    exit(code);\n  }\n}\n"

static SourceText *text_of(const char *path, const char *marked) {
    g_autoptr(GRegex) mark = g_regex_new("@[a-z]", 0, 0, NULL);
    char *plain = g_regex_replace_literal(mark, marked, -1, 0, "", 0, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_take(plain, strlen(plain));
    return source_text_new(path, bytes);
}

static int line_at(const char *text, const char *at) {
    int line = at != NULL;
    for (; at && text < at; text++)
        line += *text == '\n';
    return line;
}

static void follow_between(const char *old_path, const char *before, const char *new_path, const char *after) {
    g_autoptr(SourceText) old_text = text_of(old_path, before);
    g_autoptr(SourceText) new_text = text_of(new_path, after);
    g_autoptr(SourceDiff) diff = source_diff_new(old_text, new_text);
    assert_non_null(strchr(before, '@'));
    for (const char *at = before; (at = strchr(at, '@')); at++) {
        const char mark[] = {'@', at[1], 0};
        LinePlace place = source_diff_follow(diff, line_at(before, at));
        assert_int_equal(place.line, line_at(after, strstr(after, mark)));
        assert_int_equal(place.last_line, line_at(after, g_strrstr(after, mark)));
        assert_int_equal(place.fate == LINE_GONE, !strstr(after, mark));
    }
}

static void follow(const char *before, const char *after) {
    follow_between("fill.cu", before, "fill.cu", after);
}

static void spacing_and_comments_change_nothing(void **state G_GNUC_UNUSED) {
    g_autoptr(SourceText) before = text_of("a.cu", "void f() {\nx[i]=1; // one\ny[i] = 2;\n}");
    g_autoptr(SourceText) after = text_of("a.cu", "/* a\n */\r\nvoid f() {\r\n\tx[ i ] = 1;\r\ny[i] = 3;\r\n}\r\n");
    g_autoptr(SourceDiff) diff = source_diff_new(before, after);
    assert_int_equal(source_diff_follow(diff, 2).fate, LINE_SAME);
    assert_int_equal(source_diff_follow(diff, 2).line, 4);
    assert_int_equal(source_diff_follow(diff, 3).fate, LINE_EDITED);
    assert_int_equal(source_diff_follow(diff, -1).fate, LINE_GONE);
    assert_int_equal(source_diff_follow(diff, 5).fate, LINE_GONE);
}

static void a_line_moves_with_its_function(void **state G_GNUC_UNUSED) {
    follow(OTHER FILL("fill", "float", HALO "@a\n" OUT "@b\n"),
           "namespace {\n" FILL("fill", "float", HALO "@a\n" OUT "@b\n") "}\n" OTHER);
}

static void a_kernel_is_renamed_and_retyped(void **state G_GNUC_UNUSED) {
    follow(
        FILL("fill", "float", HALO "@a\n" OUT "@b\n") OTHER,
        OTHER FILL("init", "half", "  if (i < n) halo[i] = half(0);@a\n  if (i <= n) out[i] = half(term(i) + 1);@b\n"));
}

static void a_short_line_grows_by_casts(void **state G_GNUC_UNUSED) {
    follow(FILL("fill", "float", "  out[i] *= n;@a\n"),
           FILL("fill", "half", "  out[i] = static_cast<half>(static_cast<float>(out[i]) * n);@a\n"));
}

static void a_line_that_keeps_its_words_beats_a_twin_but_not_a_close_edit(void **state G_GNUC_UNUSED) {
    follow(FILL("fill", "float", "  out[i] = 0;@a\n"),
           FILL("fill", "float", "  halo[i] = 0;\n  out[min(i, n - 1)] = 0;@a\n"));
    follow(FILL("fill", "float", "  out[i] = s + 1;@a\n"),
           FILL("fill", "float", "  out[i] = s + 2;@a\n  if (debug) printf(\"%f\", out[i] - s - 1);\n"));
}

static void a_copy_does_not_take_the_place_of_its_original(void **state G_GNUC_UNUSED) {
    follow(FILL("v1", "float", OUT "@a\n"), FILL("v0", "float", OUT "\n") FILL("v1", "float", OUT "@a\n"));
    follow(FILL("v1", "float", OUT "@a\n"), FILL("v0", "float", OUT "\n") FILL("v1", "float", HALO "\n" OUT "@a\n"));
    follow(FILL("v1", "float", OUT "@a\n") FILL("v2", "float", OUT "@b\n"), FILL("v2", "float", OUT "@b\n"));
}

static void twins_that_are_all_renamed_keep_their_order(void **state G_GNUC_UNUSED) {
    follow(FILL("a1", "float", OUT "@a\n") FILL("a2", "float", OUT "@b\n"),
           FILL("b1", "float", OUT "@a\n") FILL("b2", "float", OUT "@b\n"));
}

static void a_deleted_line_is_not_a_similar_one_elsewhere(void **state G_GNUC_UNUSED) {
    follow("void init() {\n cudaMalloc(&p, 4096);@a\n cudaMalloc(&d, 4096);@b\n}\n",
           "void init() {\n cudaMalloc(&d, 4096);@b\n cudaMalloc(&s, 4096);\n}\n");
}

static void a_line_that_is_replaced_is_gone(void **state G_GNUC_UNUSED) {
    follow(FILL("fill", "float", OUT "@a\n"), FILL("fill", "float", "  atomicAdd(total, halo[n - 1]);\n"));
}

static void a_small_kernel_under_another_name_must_keep_the_words_of_a_line(void **state G_GNUC_UNUSED) {
    follow(FILL("fill", "float", OUT "@a\n"), FILL("edge", "float", "  if (i <= n) halo[i] = term(n);\n"));
    follow(FILL("fill", "float", "  float x = out[i];@a\n"), FILL("load", "T", "  T x = out[i];@a\n"));
    follow(FILL("fill", "float", " a();\n b();\n c();\n d();\n" OUT "@a\n"),
           FILL("edge", "float", " a();\n b();\n c();\n d();\n  if (i <= n) halo[i] = term(n);@a\n"));
}

static void a_line_moves_within_its_function(void **state G_GNUC_UNUSED) {
    follow(FILL("fill", "float", OUT "@a\n a();\n b();\n"), FILL("fill", "float", " a();\n b();\n" OUT "@a\n"));
}

static void a_line_moves_into_a_new_function_that_is_called_in_its_place(void **state G_GNUC_UNUSED) {
    const char *before = FILL("fill", "float", HALO "\n" OUT "@a\n");
    follow(before,
           "void put(float *out, int i, int n) {\n" OUT "@a\n}\n" FILL("fill", "float", HALO "\n put(out, i, n);\n"));
    follow(before, "void put(float *out, int i, int n) {\n" OUT "\n}\n" FILL("fill", "float", HALO "\n"));
}

static void a_line_is_wrapped_or_joined(void **state G_GNUC_UNUSED) {
    const char *one = FILL("fill", "float", "  if (i <= n) out[i] = term(i) + halo[n - i] * scale;@a\n");
    const char *three = FILL("fill", "float", "  if (i <= n)@a\n out[i] = term(i) +@a\n halo[n - i] * scale;@a\n");
    follow(one, three);
    follow(three, one);
    follow(FILL("fill", "float", "  out[i] = in[i] * scale;@a\n"),
           FILL("fill", "float", "  out[i] = in[i] * gain;@a\n  halo[i] = in[i] * scale * 2;\n"));
}

static void a_function_moves_to_another_file(void **state G_GNUC_UNUSED) {
    const char *before = FILL("fill", "float", OUT "@a\n");
    follow_between("a.cu", before, "b.cu", OTHER FILL("init", "float", OUT "@a\n"));
    follow_between("a.cu", before, "b.cu", OTHER FILL("fill", "half", "  if (i <= n) out[i] = term(i) + 2;@a\n"));
    follow_between("a.cu", before, "b.cu", FILL("scale", "float", "  if (i <= n) out[i] = term(i) * 2;\n"));
    follow_between("a.cu", OTHER FILL("fill", "float", OUT "@a\n"), "b.cu",
                   OTHER FILL("init", "half", "  if (i <= n) out[i] = (half)term(i) + 1;@a\n"));
}

static void another_files_main_is_another_function(void **state G_GNUC_UNUSED) {
    follow_between("a.cu", "int main() {\n cudaMalloc(&p, n);@a\n sort<<<1, 32>>>(p, n);\n verify_order(p);\n}\n",
                   "b.cu",
                   "int main() {\n read_mesh(argv[1], &n);\n cudaMalloc(&p, n);\n for (;;) step(mesh, dt);\n}\n");
}

#define LEAK "  cudaMalloc(&data, bytes);"
#define INIT(class, rest) "struct " class " : Base {\n void init() {\n" rest " }\n};\n"
#define IN(space, code) "namespace " space " {\n" code "}\n"
#define TEST(names, rest) "TEST(" names ") {\n" rest "}\n"
#define CALL(class, rest) "struct " class " {\n __device__ void operator()(int i) const {\n" rest " }\n};\n"
#define RANK " Graph graph = load(\"roads.mtx\");\n auto order = sorted(graph);\n" LEAK "\n rank(graph, order, 0.85);\n"

static void twins_in_two_classes_or_namespaces_keep_their_own_lines(void **state G_GNUC_UNUSED) {
    follow(INIT("Grid", LEAK "@a\n") INIT("Mesh", LEAK "@b\n"),
           INIT("Grid", LEAK "@a\n owner.reset(data);\n") INIT("Mesh", LEAK "@b\n"));
    follow(INIT("Grid", LEAK "@a\n") INIT("Mesh", LEAK "@b\n"), INIT("Mesh", LEAK "@b\n"));
    follow(INIT("Grid", LEAK "@a\n"), INIT("Mesh", LEAK "\n") INIT("Grid", " data = pool.take(bytes);\n"));
    follow(INIT("Add<float>", LEAK "@a\n") INIT("Add<half>", LEAK "@b\n"), INIT("Add<half>", LEAK "@b\n"));
    follow(IN("a::v1", FILL("fill", "float", OUT "@a\n")),
           IN("b::v1", FILL("fill", "float", OUT "\n")) IN("a", IN("v1", FILL("fill", "float", OUT "@a\n"))));
    follow(IN("old", INIT("Grid", LEAK "@a\n") INIT("Mesh", LEAK "@b\n")),
           IN("sim", INIT("Grid", LEAK "@a\n owner.reset(data);\n") INIT("Mesh", LEAK "@b\n")));
    follow_between("a.py", "class A:\n def run(x):\n  f(x)@a\nclass B:\n def run(x):\n  f(x)@b\n", "a.py",
                   "class B:\n def run(x):\n  f(x)@b\n");
}

static void a_new_test_method_or_functor_is_not_the_one_that_was_fixed_or_deleted(void **state G_GNUC_UNUSED) {
    follow(TEST("Solver, Fill", LEAK "@a\n"), TEST("Graph, Rank", RANK));
    follow(TEST("Solver, Fill", LEAK "@a\n fill();\n"), TEST("Solver, Fill", " fill();\n") TEST("Graph, Rank", RANK));
    follow(TEST("Solver, Fill", LEAK "@a\n"), TEST("Solver, Large", LEAK "\n") TEST("Solver, Fill", " Buffer b;\n"));
    follow("void Grid::init() {\n" LEAK "@a\n clear();\n}\n",
           "void Grid::init() {\n clear();\n}\nvoid Graph::init() {\n" RANK "}\n");
    follow(CALL("Blur", " out[i] = in[i + 1];@a\n"), CALL("Scale", " out[i] = w[i + 1];\n"));
}

static void a_namespace_class_or_test_is_renamed(void **state G_GNUC_UNUSED) {
    follow(IN("a", INIT("Grid", LEAK "@a\n")), IN("b", INIT("Mesh", LEAK "@a\n")));
    follow(TEST("Solver, Fill", " run();@a\n"), TEST("Graph, Rank", " run();@a\n"));
    follow(TEST("Solver, Fill", HALO "@a\n" LEAK "@b\n"), TEST("Grid, Fill", HALO "@a\n check();\n" LEAK "@b\n"));
    follow_between("a.cu", IN("a", OTHER FILL("fill", "float", OUT "@a\n")), "b.cu",
                   IN("b", OTHER FILL("init", "half", "  if (i <= n) out[i] = (half)term(i) + 1;@a\n")));
}

static void a_function_keeps_its_name_in_a_new_namespace_or_outside_its_class(void **state G_GNUC_UNUSED) {
    follow(FILL("fill", "float", OUT "@a\n"), IN("sim", FILL("fill", "float", " if (i <= n) out[i] = w(i) + 1;@a\n")));
    follow(INIT("Grid", LEAK "@a\n"), "template <class T> void Grid<T>::init() {\n" OTHER LEAK "@a\n}\n");
    follow("void FFT(int n) {\n out[i] = in[i + 1];@a\n}\n", "void FFT(long m) {\n out[i] = w[i + 1];@a\n}\n");
    follow("#if A\nstruct Grid : A {\n#else\nstruct Grid {\n#endif\n};\n" INIT("Mesh", LEAK "@a\n"),
           INIT("Grid", LEAK "\n") INIT("Mesh", LEAK "@a\n"));
}

static void a_line_moves_into_the_new_method_of_its_own_class(void **state G_GNUC_UNUSED) {
    follow("void Grid::init() {\n clear();\n" LEAK "@a\n}\n",
           "void Grid::init() {\n clear();\n grow();\n}\nvoid Grid::grow() {\n" LEAK "@a\n}\n"
           "void Mesh::grow() {\n" LEAK "\n}\n");
}

static void a_long_file_that_changes_everywhere(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new("\n");
    for (int i = 0; i < 1000; i++) {
        const char *mark = i == 900 ? "@a" : "";
        g_string_append_printf(before, "void f%d(float *x) {\n x[%d] = (float)y[n];%s\n}\n", i, i, mark);
        g_string_append_printf(after, "void f%d(half *x) {\n x[%d] = (half)y[n];%s\n}\n", i, i, mark);
    }
    follow(before->str, after->str);
    follow("x = 1;@a", "");
}

static void any_bytes_can_be_compared(void **state G_GNUC_UNUSED) {
    static const char *const PIECES[] = {"\n",       "\n",     " ",      "{",  "}",  "(",  ")",    ";",    ":",
                                         ",",        "<",      ">",      "\"", "'",  "\\", "/*",   "*/",   "//",
                                         "#if ",     "#else",  "f",      "g",  "x=", "\r", "\xff", "def ", "f(){\n",
                                         "operator", "#endif", "class ", "::", "T(", "~"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) code = g_string_new(NULL);
        SourceText *texts[2];
        for (int side = 0; side < 2; side++) {
            for (int left = g_rand_int_range(random, 0, side ? 10 : 100); left > 0; left--)
                g_string_insert(code, g_rand_int_range(random, 0, code->len + 1),
                                PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
            g_autoptr(GBytes) bytes = g_bytes_new(code->str, code->len);
            texts[side] = source_text_new(round % 4 ? "a.cu" : "a.py", bytes);
        }
        g_autoptr(SourceDiff) diff = source_diff_new(texts[0], texts[1]);
        for (int line = 1; line <= source_text_line_count(texts[0]); line++) {
            LinePlace place = source_diff_follow(diff, line);
            assert_in_range(place.last_line, place.line, source_text_line_count(texts[1]));
        }
        source_text_free(texts[0]);
        source_text_free(texts[1]);
    }
}

static void a_file_of_over_50000_lines_is_not_compared(void **state G_GNUC_UNUSED) {
    g_autofree char *blank = g_strnfill(49999, '\n');
    g_autofree char *longest = g_strconcat(blank, "x = 1;@a", NULL), *longer = g_strconcat(blank, "\nx = 1;", NULL);
    follow("x = 1;@a", longest);
    follow("x = 1;@a", longer);
}

/* Each line that ends in "// NAME" or "# NAME" is in that function, and "-" is in none. */
static void check_functions(const char *path, const char *code) {
    g_autoptr(SourceText) text = text_of(path, code);
    g_auto(GStrv) lines = g_strsplit(code, "\n", 0);
    for (int i = 0; lines[i]; i++) {
        const char *name = source_text_function_at(text, i + 1);
        if (strstr(lines[i], "// ") || strstr(lines[i], "# "))
            assert_string_equal(name ? name : "-", strrchr(lines[i], ' ') + 1);
    }
}

static void functions_are_found_by_braces(void **state G_GNUC_UNUSED) {
    check_functions("a.cu", "BEGIN_NAMESPACE(x)\n"
                            "namespace a::b { // -\n"
                            "#define OPEN(x) \\\n if (x) { // -\n"
                            "template <class T, int N = max(1, 2)> // fill\n"
                            "__global__ void __launch_bounds__(N) fill(T *out, Options o = {}) { // fill\n"
                            "#if A\n if (a) {\n#else\n if (b) {\n#endif\n"
                            "  auto f = [](int x) { return \"}\"[x] + '}' + 1'000; }; /* } */ // fill\n"
                            " }\n"
                            "} // fill\n"
                            "struct __align__(16) Solver : Base<int> { // -\n"
                            "  Solver(int n) : size{n}, steps(2), x{1} {\n"
                            "    init(); // Solver\n"
                            "  }\n"
                            "  int size; // -\n"
                            "  bool operator<(int i) const { return i; } // operator\n"
                            "};\n"
                            "template <> auto Solver::step<float>() noexcept(true) -> std::vector<int> {\n"
                            "  cut_off(; // step\n");
}

static void functions_are_found_by_indentation(void **state G_GNUC_UNUSED) {
    check_functions("a.py", "import triton # -\n"
                            "def add(\n"
                            "    x, y,\n"
                            "):\n"
                            "    def inner(): pass # add\n"
                            "\n"
                            "    tl.store(x, y) # add\n"
                            "class A: # -\n"
                            "    def run(self):\n"
                            "        add(1, 2) # run\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spacing_and_comments_change_nothing),
        cmocka_unit_test(a_line_moves_with_its_function),
        cmocka_unit_test(a_kernel_is_renamed_and_retyped),
        cmocka_unit_test(a_short_line_grows_by_casts),
        cmocka_unit_test(a_line_that_keeps_its_words_beats_a_twin_but_not_a_close_edit),
        cmocka_unit_test(a_copy_does_not_take_the_place_of_its_original),
        cmocka_unit_test(twins_that_are_all_renamed_keep_their_order),
        cmocka_unit_test(a_deleted_line_is_not_a_similar_one_elsewhere),
        cmocka_unit_test(a_line_that_is_replaced_is_gone),
        cmocka_unit_test(a_small_kernel_under_another_name_must_keep_the_words_of_a_line),
        cmocka_unit_test(a_line_moves_within_its_function),
        cmocka_unit_test(a_line_moves_into_a_new_function_that_is_called_in_its_place),
        cmocka_unit_test(a_line_is_wrapped_or_joined),
        cmocka_unit_test(a_function_moves_to_another_file),
        cmocka_unit_test(another_files_main_is_another_function),
        cmocka_unit_test(twins_in_two_classes_or_namespaces_keep_their_own_lines),
        cmocka_unit_test(a_new_test_method_or_functor_is_not_the_one_that_was_fixed_or_deleted),
        cmocka_unit_test(a_namespace_class_or_test_is_renamed),
        cmocka_unit_test(a_function_keeps_its_name_in_a_new_namespace_or_outside_its_class),
        cmocka_unit_test(a_line_moves_into_the_new_method_of_its_own_class),
        cmocka_unit_test(a_long_file_that_changes_everywhere),
        cmocka_unit_test(any_bytes_can_be_compared),
        cmocka_unit_test(a_file_of_over_50000_lines_is_not_compared),
        cmocka_unit_test(functions_are_found_by_braces),
        cmocka_unit_test(functions_are_found_by_indentation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/support/scratch_app.h"

#include "causes/codeowners.h"
#include "causes/hunks.h"
#include "causes/links.h"
#include "causes/rerun.h"

static void lines_are_carried_through_hunks(void **state G_GNUC_UNUSED) {
    static const char HUNKS[] = "-3,0 +4,2 -9 +11 -15,2 +16,0";
    static const struct {
        Direction direction;
        LineSpan from, to;
        bool is_touched;
    } CASES[] = {
        {TO_PARENT, {3, 3}, {3, 3}},
        {TO_PARENT, {5, 5}, {0}, true},
        {TO_PARENT, {6, 6}, {4, 4}},
        {TO_PARENT, {11, 11}, {9, 9}, true},
        {TO_PARENT, {16, 16}, {14, 14}},
        {TO_PARENT, {17, 17}, {17, 17}},
        {TO_CHILD, {4, 4}, {6, 6}},
        {TO_CHILD, {15, 15}, {0}, true},
        {TO_PARENT, {5, 8}, {4, 6}, true},
        {TO_PARENT, {6, 10}, {4, 8}},
        {TO_PARENT, {16, 17}, {14, 17}, true},
        {TO_PARENT, {17, 20}, {17, 20}},
        {TO_CHILD, {12, 15}, {14, 16}, true},
        {TO_CHILD, {1, 3}, {1, 3}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        LineSpan span = CASES[i].from;
        int line = span.first;
        if (span.first == span.last) {
            assert_int_equal(hunks_carry_line(HUNKS, CASES[i].direction, &line), CASES[i].is_touched);
            assert_int_equal(line, CASES[i].to.first);
        }
        assert_int_equal(hunks_carry_span(HUNKS, CASES[i].direction, &span), CASES[i].is_touched);
        assert_memory_equal(&span, &CASES[i].to, sizeof span);
    }
}

/* Each case is a path, and its owners between spaces. */
static void check_owners(const char *text, OwnersSyntax syntax, const char *const cases[][2]) {
    g_autoptr(Codeowners) codeowners = codeowners_new(text, syntax);
    for (; (*cases)[0]; cases++) {
        g_autoptr(GPtrArray) owners = codeowners_of(codeowners, (*cases)[0]);
        g_ptr_array_add(owners, NULL);
        g_autofree char *joined = g_strjoinv(" ", (char **)owners->pdata);
        assert_string_equal(joined, (*cases)[1]);
    }
}

static void github_syntax_is_followed(void **state G_GNUC_UNUSED) {
    static const char TEXT[] =
        "\uFEFF* @all\r\n*.cu @cuda # @nobody\r\nsrc/gpu @org/gpu a@example.com\nbench/* @bench\n"
        "tests/ @tests\n/src/gpu/third\n**/gen @gen\n*.[ch] @skipped\n!main.c @skipped\n"
        "main.c plain\nmy\\ file @spaced\n/lib/**/x.h @deep\n/etc/** @below\n";
    assert_int_equal(codeowners_syntax_of("*.[ch] @a\n[ab]*.c @b\n"), SYNTAX_GITHUB);
    check_owners(TEXT, SYNTAX_GITHUB,
                 (const char *const[][2]){{"main.c", "@all"},
                                          {"a/b/k.cu", "@cuda"},
                                          {"k.CU", "@all"},
                                          {"src/gpu/a/k.cu", "@org/gpu a@example.com"},
                                          {"x/src/gpu/k.cu", "@cuda"},
                                          {"bench/a", "@bench"},
                                          {"bench/a/b", "@all"},
                                          {"a/tests/b/c", "@tests"},
                                          {"tests", "@all"},
                                          {"src/gpu/third/k.cu", ""},
                                          {"a/gen/b/c", "@gen"},
                                          {"a/my file", "@spaced"},
                                          {"lib/x.h", "@deep"},
                                          {"lib/a/b/x.h", "@deep"},
                                          {"etc", "@all"},
                                          {"etc/a/b", "@below"},
                                          {NULL}});
}

static void gitlab_syntax_is_followed(void **state G_GNUC_UNUSED) {
    static const char TEXT[] = "* @all\n!*.lock\n/a.lock @late\n[GPU code][2] @gpu\n*.cu\ngpu/fill.cu @fill # @too\n"
                               "^[Host]\n*.[ch] @@maintainer plain\n/src @file\n[gpu CODE]\n/old/ @old\n\\#x @hash\n";
    assert_int_equal(codeowners_syntax_of(TEXT), SYNTAX_GITLAB);
    check_owners(TEXT, SYNTAX_GITLAB,
                 (const char *const[][2]){{"a.lock", ""},
                                          {"src/k.cu", "@all @gpu"},
                                          {"src/gpu/fill.cu", "@all @fill @too"},
                                          {"src/a.h", "@all @@maintainer"},
                                          {"old/a/k.cu", "@all @old"},
                                          {"#x", "@all @hash"},
                                          {NULL}});
}

static void commands_are_cut_to_one_test(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][4] = {
        {"/opt/cuda/bin/compute-sanitizer --log-file o.%p --xml --save x --tool memcheck ./u --log-file a --gtest_filter=* | tee l",
         "gtest", "A/B.C/0", "compute-sanitizer --tool memcheck ./u --log-file a --gtest_filter=A/B.C/0"},
        {"cd build && mpirun -n 2 compute-sanitizer --xml ./u 2>&1", NULL, NULL,
         "cd build && mpirun -n 2 compute-sanitizer ./u"},
        {"ASAN_OPTIONS='detect_leaks=1 log_path=/tmp/a' UBSAN_OPTIONS=log_path=b ./all.sh", "gtest", "A.B",
         "GTEST_FILTER=A.B ASAN_OPTIONS=detect_leaks=1 ./all.sh"},
        {"compute-sanitizer python3 -m pytest -v -k slow -p xdist tests/ --junitxml=r.xml -s other/a.py", "pytest",
         "tests/a.py::test_b[1 2]", "compute-sanitizer python3 -m pytest -p xdist -s 'tests/a.py::test_b[1 2]'"},
        {"./u '[gpu]' --rng-seed 7 -r junit", "catch2", "fills a[0], twice",
         "./u --rng-seed 7 'fills a\\[0\\]\\, twice'"},
        {"ctest --test-dir build -j8 -R a", "ctest", "fill.c++", "ctest --test-dir build -j8 -R '^fill\\.c\\+\\+$'"},
        {"compute-sanitizer /home/runner/work/s/s/build/fill 3", "ctest", "fill", "compute-sanitizer build/fill 3"},
        {"python3 -m unittest -v tests", "unittest", "test_a (t.Fill.test_a)", "python3 -m unittest t.Fill.test_a"},
        {"sh -c 'compute-sanitizer ./u'", "catch2", "a", "sh -c 'compute-sanitizer ./u'"},
        {"./u 'a; b' '$(c)' '' '~'", "gtest", "x'`y`\n", "./u 'a; b' '$(c)' '' '~' '--gtest_filter=x'\\''`y`\\x0a'"},
        {"GTEST_FILTER='A.*' GTEST_SHARD_INDEX=2 ./all.sh", "gtest", "A.B", "GTEST_FILTER=A.B ./all.sh"},
        {"GTEST_TOTAL_SHARDS=4 GTEST_SHARD_INDEX=2 compute-sanitizer ./u", NULL, NULL, "compute-sanitizer ./u"},
        {"./u --rng-seed 1", "catch2", "1D fill", "./u --rng-seed 1 '1D fill'"},
        {"pytest --cov src --splits 4 --group 2", "pytest", "src/a.py::b", "pytest src/a.py::b"},
        {"./all.sh 2>&1 | tee log", NULL, NULL, "./all.sh"},
        {"rm -rf build; make; build/unit"},
        {"compute-sanitizer $PROGRAM"},
        {"compute-sanitizer --version"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *command = rerun_command((RerunRequest){CASES[i][0], CASES[i][2], CASES[i][1]});
        assert_string_equal(command ?: "none", CASES[i][3] ?: "none");
    }
}

static void the_command_that_fits_the_finding_is_chosen(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"rm -rf build; make; cd build && ./unit 3 | grep -v x", "cd build && ./unit 3"},
        {"compute-sanitizer ./unit; compute-sanitizer --tool racecheck ./unit",
         "compute-sanitizer --tool racecheck ./unit"},
        {"compute-sanitizer ./other && compute-sanitizer ./unit; echo $?", "compute-sanitizer ./unit"},
        {"compute-sanitizer ./all.sh | tee $LOG", "compute-sanitizer ./all.sh"},
        {"make && $RUN ./unit", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *command =
            rerun_command((RerunRequest){CASES[i][0], .program = "/w/build/unit", .tool = TOOL_RACECHECK});
        assert_string_equal(command ?: "none", CASES[i][1]);
    }
}

static void the_vendor_learns_no_host_person_or_secret(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"/home/ada/b/u --in=/data/ada/x --out /home/ada ~ada/y", "u --in=x --out /HOME y"},
        {"export TOKEN=s; cd /home/ada; KEY=s CUDA_LAUNCH_BLOCKING=1 srun -A ada -w gpu7 compute-sanitizer ./u",
         "CUDA_LAUNCH_BLOCKING=1 compute-sanitizer ./u"},
        {"ssh ada@gpu7 'cd x && compute-sanitizer ./u --data=https://a.corp:8080/b?c=d ada@a.corp'",
         "compute-sanitizer ./u --data=ADDRESS ADDRESS"},
        {"compute-sanitizer mpirun --host gpu7 ./u", "none"},
        {"srun -A ada -w gpu7 ./sanitize.sh", "none"},
        {"docker run -e key=s image ./sanitize.sh", "none"},
        {"./launch --env=DB_PASSWORD=s ./u", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *command = rerun_command((RerunRequest){CASES[i][0], .is_for_vendor = true});
        assert_string_equal(command ?: "none", CASES[i][1]);
    }
}

static void commits_link_to_their_forge(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"https://g.example/a/b/-/blob/{commit}/{file}#L{line}", "https://g.example/a/b/-/commit/a%2F%3F"},
        {"https://g.example/a/b/src/commit/{commit}/{file}", "https://g.example/a/b/commit/a%2F%3F"},
        {"https://g.example/a/b/src/{commit}/{file}", "https://g.example/a/b/commits/a%2F%3F"},
        {"https://g.example/{file}?at={commit}", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *template = commit_template_for(CASES[i][0]), *link = link_to_commit(template, "a/?");
        assert_string_equal(link ?: "none", CASES[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_carried_through_hunks),
        cmocka_unit_test(github_syntax_is_followed),
        cmocka_unit_test(gitlab_syntax_is_followed),
        cmocka_unit_test(commands_are_cut_to_one_test),
        cmocka_unit_test(the_command_that_fits_the_finding_is_chosen),
        cmocka_unit_test(the_vendor_learns_no_host_person_or_secret),
        cmocka_unit_test(commits_link_to_their_forge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

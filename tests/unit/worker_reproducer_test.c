#include "protocol/reproducer.h"
#include "worker/build_command.h"
#include "worker/run_command.h"
#include "worker/sources.h"

#include <archive.h>
#include <archive_entry.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#undef fail
#include <cmocka.h>

typedef struct {
    const char *path, *text;
    mode_t type; /* 0 for a regular file */
    size_t zeros;
    unsigned copies;
} Member;

#define MEMBERS(...) ((const Member[]){__VA_ARGS__, {0}})

static ssize_t append_bytes(G_GNUC_UNUSED struct archive *writer, void *bytes, const void *data, size_t size) {
    g_byte_array_append(bytes, data, size);
    return size;
}

static GBytes *pack(const char *name, const Member *members) {
    GByteArray *bytes = g_byte_array_new();
    struct archive *writer = archive_write_new();
    if (g_str_has_suffix(name, ".zst")) {
        archive_write_set_format_gnutar(writer);
        archive_write_add_filter_zstd(writer);
    } else {
        archive_write_set_format_filter_by_ext(writer, name);
    }
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open(writer, bytes, NULL, append_bytes, NULL);
    for (const Member *member = members; member->path; member++)
        for (unsigned copy = 0; copy <= member->copies; copy++) {
            g_autofree char *zeros = g_malloc0(member->zeros + 1);
            size_t size = member->text ? strlen(member->text) : member->zeros;
            struct archive_entry *entry = archive_entry_new();
            archive_entry_set_pathname(entry, member->path);
            archive_entry_set_mode(entry, (member->type ?: AE_IFREG) | 0644);
            archive_entry_set_size(entry, size);
            if (member->type == AE_IFLNK)
                archive_entry_set_symlink(entry, "/etc");
            archive_write_header(writer, entry);
            archive_write_data(writer, member->text ?: zeros, size);
            archive_entry_free(entry);
        }
    archive_write_free(writer);
    return g_byte_array_free_to_bytes(bytes);
}

static Reproducer *open_archive(const char *name, const Member *members) {
    g_autoptr(GBytes) bytes = pack(name, members);
    g_autoptr(GError) error = NULL;
    Reproducer *reproducer = reproducer_open(name, bytes, &error);
    assert_string_equal(error ? error->message : "", "");
    return reproducer;
}

static Reproducer *open_text(const char *name, const char *text) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return reproducer_open(name, bytes, NULL);
}

static void assert_refused(const char *name, GBytes *bytes, ErrorCode code, const char *cause) {
    g_autoptr(GError) error = NULL;
    assert_null(reproducer_open(name, bytes, &error));
    assert_int_equal(error->code, code);
    assert_string_equal(strstr(error->message, cause) ? cause : error->message, cause);
    g_bytes_unref(bytes);
}

static void assert_words(GStrv words, const char *expected) {
    g_autofree char *joined = g_strjoinv(" ", words);
    assert_string_equal(joined, expected);
}

static void libraries_follow_from_includes(G_GNUC_UNUSED void **state) {
    g_autoptr(Reproducer) reproducer = open_text("a.cu", "\xef\xbb\xbf#include <cublas_v2.h>\r\n"
                                                         "#include <cuda_runtime.h>\n"
                                                         "#include <curand_kernel.h>\n"
                                                         "// #include <cufft.h>\n"
                                                         "#include<cuda.h>\n"
                                                         "  # include \"cusparse.h\"");
    assert_words(reproducer->sources, "a.cu");
    assert_words(reproducer->cuda_libraries, "cublas cusparse cuda");
}

static void the_words_of_the_code_are_known(G_GNUC_UNUSED void **state) {
    g_autoptr(Reproducer) reproducer =
        open_text("a.cu", "void fill_rows(int *); // fill\n/* fill\n fill */ struct Reset");
    assert_true(reproducer_mentions(reproducer, "fill_rows") && reproducer_mentions(reproducer, "app::Reset"));
    assert_false(reproducer_mentions(reproducer, "fill") || reproducer_mentions(reproducer, ""));
}

static void a_large_program_seldom_seems_to_have_a_word_that_it_lacks(G_GNUC_UNUSED void **state) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 10000; i++)
        g_string_append_printf(text, "f%d ", i);
    g_autoptr(Reproducer) reproducer = open_text("a.cpp", text->str);
    int wrong = 0;
    for (int i = 10000; i < 60000; i++) {
        g_string_printf(text, "f%d", i);
        wrong += reproducer_mentions(reproducer, text->str);
    }
    assert_in_range(wrong, 0, 20);
    assert_false(reproducer_mentions(reproducer, "cudaMalloc"));
}

static void an_archive_needs_no_manifest(G_GNUC_UNUSED void **state) {
    static const char *const names[] = {"a.zip", "a.tar", "a.tar.gz", "a.tgz", "a.tar.xz", "a.tar.zst"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Reproducer) reproducer = open_archive(
            names[i], MEMBERS({"./case", .type = AE_IFDIR}, {"./case/main.cu", ""}, {"case/._main.cu", "junk"},
                              {"__MACOSX/case/x.cu", ""}, {"case/lib/io.cpp", ""},
                              {"case/lib/fft.h", "#include <cufft.h>"}, {"case/plot.py", ""}));
        assert_words(reproducer->sources, "main.cu lib/io.cpp");
        assert_words(reproducer->cuda_libraries, "cufft");
        assert_null(reproducer->script);
    }
    g_autoptr(Reproducer) python = open_archive("a.zip", MEMBERS({"run.py", ""}, {"data.bin", "1"}));
    assert_string_equal(python->script, "run.py");
}

static void an_archive_stays_in_its_folder_and_its_limits(G_GNUC_UNUSED void **state) {
    g_autofree char *long_path = g_strnfill(1025, 'a');
    const struct {
        Member member;
        ErrorCode code;
        const char *cause;
    } cases[] = {
        {{"../a.cu", ""}, ERROR_INVALID, "leads out"},
        {{"a/../../a.cu", ""}, ERROR_INVALID, "leads out"},
        {{"/tmp/a.cu", ""}, ERROR_INVALID, "leads out"},
        {{long_path, ""}, ERROR_INVALID, "longer than 1024"},
        {{"link", .type = AE_IFLNK}, ERROR_INVALID, "is a link"},
        {{"pipe", .type = AE_IFIFO}, ERROR_INVALID, "special file"},
        {{"a", "", .copies = REPRODUCER_MAX_FILES}, ERROR_TOO_LARGE, "more than 2000 files"},
        {{"a", .zeros = 1 << 20, .copies = 128}, ERROR_TOO_LARGE, "more than 128 MiB"},
        {{MANIFEST_NAME, .zeros = MANIFEST_MAX_BYTES + 1}, ERROR_TOO_LARGE, "larger than 64 KiB"},
        {{"deep/" MANIFEST_NAME, "{}"}, ERROR_INVALID, "move it to the top"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused("a.tar.zst", pack("a.tar.zst", MEMBERS({"main.cu", ""}, cases[i].member)), cases[i].code,
                       cases[i].cause);
}

static void a_bad_upload_is_refused(G_GNUC_UNUSED void **state) {
    g_autoptr(GBytes) whole = pack("a.tgz", MEMBERS({"main.cu", .zeros = 1 << 20}));
    assert_refused("a.tgz", g_bytes_new_from_bytes(whole, 0, 500), ERROR_INVALID, "can't be read");
    assert_refused("a.zip", g_bytes_new_static("text", 4), ERROR_INVALID, "can't be read");
    assert_refused("a.txt", g_bytes_new_static("text", 4), ERROR_INVALID, "must end in");
    assert_refused("../a.cu", g_bytes_new_static("text", 4), ERROR_INVALID, "no folder");
    g_autofree char *long_name = g_strdup_printf("%0198d.cu", 0);
    assert_refused(long_name, g_bytes_new_static("text", 4), ERROR_INVALID, "at most 200 bytes");
    assert_refused("a.cu", g_bytes_new_static("", 0), ERROR_INVALID, "is empty");
    assert_refused("a.cu", g_bytes_new_take(g_malloc0(REPRODUCER_MAX_BYTES + 1), REPRODUCER_MAX_BYTES + 1),
                   ERROR_TOO_LARGE, "16 MiB");
    assert_refused("a.zip", pack("a.zip", MEMBERS({"a.py", ""}, {"b.py", ""})), ERROR_INVALID,
                   "needs a reproducer.json");
}

static void a_bad_manifest_names_its_fault(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"{\n\"tool\": }", "line 2"},
        {"[]", "object"},
        {"{\"source\": []}", "source"},
        {"{\"sources\": \"main.cu\"}", "\"sources\" must be a list"},
        {"{\"arguments\": [1, \"a\"]}", "\"arguments\" must be a list"},
        {"{\"sources\": [\"other.cu\"]}", "\"other.cu\" is not in the archive"},
        {"{\"sources\": [\"main.cu\"], \"build\": \"make\"}", "exactly one"},
        {"{\"build\": \"make\"}", "go together"},
        {"{\"build\": \"make\", \"program\": \"a\", \"libraries\": [\"m\"]}", "only to \"sources\""},
        {"{\"tool\": \"lint\"}", "must be memcheck"},
        {"{\"environment\": {\"A B\": \"1\"}}", "variable's name"},
        {"{\"sanitizer_options\": [\"--log-file=x\"]}", "--log-file"},
        {"{\"expect\": {\"kernal\": \"k\"}}", "kernal"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused("a.zip", pack("a.zip", MEMBERS({"main.cu", ""}, {MANIFEST_NAME, cases[i][0]})), ERROR_INVALID,
                       cases[i][1]);
}

static const Toolkit old_toolkit = {.path = "/old",
                                    .libraries = "/old/lib64",
                                    .host_compiler = "/usr/bin/g++-12",
                                    .sanitizer_help = "--track-unused-memory arg (=no)"};
static const Toolkit new_toolkit = {.path = "/new cuda",
                                    .sanitizer_help = "--track-stream-ordered-races arg\n--track-unused-memory  "};

static void commands_follow_the_manifest(G_GNUC_UNUSED void **state) {
    g_autoptr(Reproducer) reproducer = open_archive(
        "a.zip", MEMBERS({"-a b.cu", "#include <cusparse.h>"},
                         {MANIFEST_NAME, "{\"nvcc_options\": [\"-arch=sm_90a\"], \"libraries\": [\"m\"],"
                                         "\"sanitizer_options\": [\"--leak-check=full\"], \"arguments\": [\"\"],"
                                         "\"environment\": {\"A\": \"$b\", \"LD_LIBRARY_PATH\": \"lib\"}}"}));
    g_autofree char *build = build_command(&(BuildSetup){reproducer, &old_toolkit, TOOL_MEMCHECK, "sm_90"});
    assert_string_equal(build, "/old/bin/nvcc -ccbin /usr/bin/g++-12 -g -lineinfo --extended-lambda -I. -arch=sm_90a "
                               "'./-a b.cu' -o reproducer.out -lm -lcusparse");
    g_autofree char *trial =
        build_command(&(BuildSetup){reproducer, &old_toolkit, TOOL_MEMCHECK, "sm_90", .is_trial = true});
    assert_non_null(strstr(trial, " -Xcompiler=-Wuninitialized,"));
    g_autofree char *run = run_command(&(RunSetup){
        reproducer,
        &(Job){.tool = "memcheck",
               .options = {"--leak-check=no", "--track-stream-ordered-races=use-after-free", "--unknown=1"}},
        &old_toolkit, &new_toolkit, "/driver", .keeps_log_apart = true});
    assert_string_equal(run, "LD_LIBRARY_PATH=/old/lib64:/driver:lib A='$b' '/new cuda/bin/compute-sanitizer' --tool "
                             "memcheck --log-file \"$1\" --target-processes all --launch-timeout 0 "
                             "--report-api-errors explicit --track-stream-ordered-races=use-after-free "
                             "--leak-check=full ./reproducer.out ''");
}

static void options_are_spelt_as_each_sanitizer_wants(G_GNUC_UNUSED void **state) {
    g_autoptr(Reproducer) reproducer = open_text("a.cu", "int main() {}");
    Job job = {.tool = "initcheck", .check_unused = true};
    g_autofree char *old = run_command(&(RunSetup){reproducer, &job, &old_toolkit, &old_toolkit});
    g_autofree char *new = run_command(&(RunSetup){reproducer, &job, &old_toolkit, &new_toolkit});
    assert_true(g_str_has_suffix(old, " --track-unused-memory yes ./reproducer.out"));
    assert_true(g_str_has_suffix(new, " --track-unused-memory ./reproducer.out"));
}

static void a_literal_opens_no_comment(G_GNUC_UNUSED void **state) {
    static const char *const STARTS[] = {"glob(\"data/*.bin\");",   "get(\"http://a\");", "puts(\"\\\"/*\");",
                                         "puts(\"\\\\\", \"/*\");", "f('\"', \"/*\");",   "f(1'000, \"'/*\");",
                                         "f(R\"x(\n)\" /* ))x\");", "f(\"a\\\r\n/*\");",  "f(ERROR\"(\");",
                                         "#error don't\n",          "// a \\\n /* b\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(STARTS); i++) {
        g_autofree char *text = g_strconcat(STARTS[i], " load(); /* save */", NULL);
        g_autoptr(Reproducer) reproducer = open_text("a.cpp", text);
        assert_true(reproducer_mentions(reproducer, "load"));
        assert_false(reproducer_mentions(reproducer, "save"));
    }
}

static void a_host_build_links_only_what_the_manifest_names(G_GNUC_UNUSED void **state) {
    g_autoptr(Reproducer) reproducer =
        open_archive("a.zip", MEMBERS({"a.c", "#ifdef GPU\n#include <cublas_v2.h>\n#endif"},
                                      {MANIFEST_NAME, "{\"libraries\": [\"z\"]}"}));
    g_autofree char *build =
        build_command(&(BuildSetup){reproducer, &(Toolkit){.language = LANGUAGE_HOST, .path = "gcc"}, TOOL_ASAN});
    assert_true(g_str_has_suffix(build, " -o reproducer.out -lz"));
}

static bool has_one_stream(const char *code, const char *manifest) {
    g_autoptr(GBytes) bytes = pack("a.tar", MEMBERS({"a.cu", "#include <iostream>\n#include \"b.def\""},
                                                    {"b.def", code}, {MANIFEST_NAME, manifest}));
    g_autoptr(Sources) sources = sources_open("a.tar", bytes, NULL);
    return sources->has_one_stream;
}

static void only_a_program_with_one_stream_gets_one_work_queue(G_GNUC_UNUSED void **state) {
    assert_true(has_one_stream("fill<<<1, 1>>>();", "{\"nvcc_options\": [\"-O3\"]}"));
    assert_false(has_one_stream("cudaStreamCreate(&s);", "{}"));
    assert_false(has_one_stream("cuda::stream s;", "{}"));
    assert_false(has_one_stream("cudaGraphLaunch(g, 0);", "{}"));
    assert_false(has_one_stream("", "{\"nvcc_options\": [\"--default-stream=per-thread\"]}"));
    assert_false(has_one_stream("", "{\"nvcc_options\": [\"-lnccl\"]}"));
    assert_false(has_one_stream("", "{\"libraries\": [\"cusolver\"]}"));
    assert_false(has_one_stream("", "{\"build\": \"make\", \"program\": \"a\"}"));

    g_autoptr(Reproducer) reproducer = open_text("a.cu", "int main() {}");
    g_autofree char *run = run_command(
        &(RunSetup){reproducer, &(Job){.tool = "memcheck"}, &old_toolkit, &old_toolkit, .has_one_queue = true});
    assert_true(g_str_has_prefix(run, "CUDA_DEVICE_MAX_CONNECTIONS=1 "));
}

static void assert_built_from(const Member *members, const char *expected) {
    g_autoptr(GBytes) bytes = pack("a.tar", members);
    g_autoptr(Sources) sources = sources_open("a.tar", bytes, NULL);
    g_autoptr(GString) paths = g_string_new(NULL);
    for (unsigned i = 0; i < sources->files->len; i++) {
        const SourceFile *file = sources->files->pdata[i];
        if (file->use == FOR_BUILD)
            g_string_append_printf(paths, "%s ", file->path);
    }
    assert_string_equal(g_strchomp(paths->str), expected);
}

static void a_build_gets_every_file_that_it_may_include(G_GNUC_UNUSED void **state) {
    static const char *const CASES[][2] = {
        {"#include <stdio.h>\nFILE *f = fopen(\"data\", \"r\");", "main.c"},
        {"# include \"./b.def\"", "a.def b.def main.c"},
        {"asm(\".incbin \\\"data\\\"\");", "data main.c"},
        {"#define TABLE \"a.def\"\n#include TABLE", "a.def b.def data main.c"},
        {"#define EMBED(file) asm(\".incbin \\\"\" file \"\\\"\")", "a.def b.def data main.c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_built_from(
            MEMBERS({"main.c", CASES[i][0]}, {"a.def", ""}, {"b.def", "#include \"a.def\""}, {"data", "1"}),
            CASES[i][1]);
}

static void empty_folders_are_kept(G_GNUC_UNUSED void **state) {
    assert_built_from(MEMBERS({"./", .type = AE_IFDIR}, {"case", .type = AE_IFDIR}, {"case/src", .type = AE_IFDIR},
                              {"case/src/main.c", ""}, {"case/out", .type = AE_IFDIR},
                              {"case/out/obj", .type = AE_IFDIR}, {"beside", .type = AE_IFDIR}),
                      "out/obj/ src/main.c");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_follow_from_includes),
        cmocka_unit_test(the_words_of_the_code_are_known),
        cmocka_unit_test(a_large_program_seldom_seems_to_have_a_word_that_it_lacks),
        cmocka_unit_test(an_archive_needs_no_manifest),
        cmocka_unit_test(an_archive_stays_in_its_folder_and_its_limits),
        cmocka_unit_test(a_bad_upload_is_refused),
        cmocka_unit_test(a_bad_manifest_names_its_fault),
        cmocka_unit_test(commands_follow_the_manifest),
        cmocka_unit_test(only_a_program_with_one_stream_gets_one_work_queue),
        cmocka_unit_test(options_are_spelt_as_each_sanitizer_wants),
        cmocka_unit_test(a_literal_opens_no_comment),
        cmocka_unit_test(a_host_build_links_only_what_the_manifest_names),
        cmocka_unit_test(a_build_gets_every_file_that_it_may_include),
        cmocka_unit_test(empty_folders_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "worker/build_command.h"

#include "worker/command.h"

#include <string.h>

#define CUDA_HOME_LINKS "/tmp/cuda-home"
/* A folder is often packed with what was built in it, which make would keep for every toolkit. */
#define REBUILD_ALL "--always-make"
/* With this flag gcc and clang note their options in that section of what they compile, but not of what they link. */
#define MARK_FLAG "-frecord-gcc-switches"
#define MARK_SECTION ".GCC.command.line"

static const struct {
    const char *flags;
    const char *name; /* in -fsanitize= */
} HOST_TOOLS[TOOL_COUNT] = {
    [TOOL_ASAN] = {"-fsanitize=address -fsanitize-recover=address", "address"},
    [TOOL_TSAN] = {"-fsanitize=thread", "thread"},
    /* clang counts float-cast-overflow as undefined, and gcc doesn't. */
    [TOOL_UBSAN] = {"-fsanitize=undefined,float-cast-overflow", "undefined"},
};

static bool names_architecture(char *const *options) {
    for (; *options; options++)
        if (g_regex_match_simple("^(-arch|-gencode|--gpu-architecture|--generate-code)\\b", *options, 0, 0))
            return true;
    return false;
}

/* Makefiles expect include/ and lib64/ at the toolkit's top, and conda has them under targets/. Gives that top. */
static const char *add_cuda_home(GString *command, const Toolkit *toolkit) {
    g_autofree char *usual = g_build_filename(toolkit->path, "lib64", NULL);
    g_autofree char *target = g_path_get_dirname(toolkit->libraries);
    if (g_file_test(usual, G_FILE_TEST_IS_DIR) || g_str_equal(target, toolkit->path))
        return toolkit->path;
    const char *const links[][3] = {{toolkit->path, "/bin", "/bin"},
                                    {toolkit->path, "/nvvm", "/nvvm"},
                                    {toolkit->path, "/targets", "/targets"},
                                    {target, "/include", "/include"},
                                    {target, "/lib", "/lib64"}};
    command_add(command, "mkdir", CUDA_HOME_LINKS);
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        g_string_append(command, " && ln -s");
        command_add_joined(command, links[i][0], links[i][1]);
        command_add_joined(command, CUDA_HOME_LINKS, links[i][2]);
    }
    g_string_append(command, " &&");
    return CUDA_HOME_LINKS;
}

static void add_cuda_variables(GString *command, const Toolkit *toolkit, const char *arch) {
    const char *home = add_cuda_home(command, toolkit);
    g_autofree char *nvcc = g_build_filename(toolkit->path, "bin/nvcc", NULL);
    g_autofree char *path = g_strconcat(toolkit->path, "/bin:/usr/local/bin:/usr/bin:/bin", NULL);
    g_autofree char *flags = g_strconcat("-ccbin ", toolkit->host_compiler, " -g -lineinfo", NULL);
    command_add_variable(command, "PATH", path);
    command_add_variable(command, "CUDA_HOME", home);
    command_add_variable(command, "CUDA_PATH", home);
    command_add_variable(command, "NVCC", nvcc);
    command_add_variable(command, "NVCC_PREPEND_FLAGS", flags);
    command_add_variable(command, "CXX", toolkit->host_compiler);
    command_add_variable(command, "CUDA_ARCH", arch);
    command_add_variable(command, "CUDAARCHS", arch + strlen("sm_"));
    command_add_variable(command, "MAKEFLAGS", REBUILD_ALL);
}

static char *host_flags(const BuildSetup *setup) {
    return g_strjoin(" ", HOST_TOOLS[setup->tool].flags, setup->check ? setup->check->flags : NULL, NULL);
}

/* Sets a variable so that it also wins over a Makefile's own `CC = gcc`. */
static void add_override(GString *command, GString *make_flags, const char *name, const char *value) {
    command_add_variable(command, name, value);
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, " ", "\\ ", 0);
    g_string_append_printf(make_flags, " %s=%s", name, escaped->str);
}

/* The flags are part of $CC and $CXX, since many a Makefile sets CFLAGS for itself. */
static void add_host_variables(GString *command, const BuildSetup *setup) {
    g_autofree char *flags = host_flags(setup);
    g_autofree char *cc = g_strjoin(" ", setup->toolkit->path, "-g", MARK_FLAG, flags, NULL);
    g_autofree char *cxx = g_strjoin(" ", setup->toolkit->host_compiler, "-g", MARK_FLAG, flags, NULL);
    g_autoptr(GString) make_flags = g_string_new(REBUILD_ALL " --");
    add_override(command, make_flags, "CC", cc);
    add_override(command, make_flags, "CXX", cxx);
    command_add_variable(command, "MAKEFLAGS", make_flags->str);
}

static void add_test(GString *command, const char *test, const char *complaint) {
    g_string_append_printf(command, " && { %s || {", test);
    command_add(command, "echo", complaint);
    g_string_append(command, "; exit 1; }; }");
}

/* Code that was compiled without the sanitizer runs clean, whatever its faults, even if it is linked with it. */
static void add_sanitizer_test(GString *command, Tool tool) {
    const char *name = HOST_TOOLS[tool].name;
    g_autofree char *test =
        g_strdup_printf("find . -type f -perm -u+x -exec grep -qF " MARK_SECTION " {} ';' "
                        "-exec grep -ahzFe -fsanitize=%s {} + | grep -aqzvEe '-fno-sanitize=([^ ]*,)?(all|%s)'",
                        name, name);
    add_test(command, test, "No program or library was compiled with $CC or $CXX and the sanitizer that they turn on.");
}

/* A build command has the last word on its flags, so add_host_compiler's way to keep UBSan alone is not open here. */
static void add_lone_runtime_test(GString *command, const char *program) {
    g_autofree char *test =
        g_strdup_printf("! grep -qF libubsan.so %s || ! grep -q 'lib[alt]san[.]so' %s", program, program);
    add_test(command, test, "With gcc, UBSan writes no log beside another sanitizer: build without the other.");
}

static void add_custom_build(GString *command, const BuildSetup *setup) {
    bool is_host = setup->toolkit->language == LANGUAGE_HOST;
    if (is_host)
        add_host_variables(command, setup);
    else
        add_cuda_variables(command, setup->toolkit, setup->arch);
    command_add(command, "sh", "-c", setup->reproducer->build);
    g_autofree char *path = g_strconcat("./", setup->reproducer->program, NULL), *program = g_shell_quote(path);
    g_autofree char *exists = g_strconcat("test -f ", program, NULL);
    add_test(command, exists, "The build did not make the file that the manifest names as its program.");
    if (is_host)
        add_sanitizer_test(command, setup->tool);
    if (setup->tool == TOOL_UBSAN)
        add_lone_runtime_test(command, program);
}

static void add_nvcc(GString *command, const Reproducer *reproducer, const Toolkit *toolkit, const char *arch) {
    command_add_joined(command, toolkit->path, "/bin/nvcc");
    command_add(command, "-ccbin", toolkit->host_compiler);
    if (!names_architecture(reproducer->nvcc_options))
        command_add_joined(command, "-arch=", arch);
    command_add(command, "-g", "-lineinfo", "--extended-lambda", "-I.");
    command_add_all(command, reproducer->nvcc_options);
    for (char **source = reproducer->sources; *source; source++)
        command_add_file(command, *source);
}

static void add_host_compiler(GString *command, const BuildSetup *setup) {
    const Reproducer *reproducer = setup->reproducer;
    const Toolkit *toolkit = setup->toolkit;
    g_autofree char *flags = host_flags(setup);
    bool has_cpp = false;
    for (char **source = reproducer->sources; *source; source++)
        has_cpp |= !g_str_has_suffix(*source, ".c");
    command_add(command, has_cpp ? toolkit->host_compiler : toolkit->path, "-g", "-fno-omit-frame-pointer");
    command_add(command, "-Wuninitialized", "-Wreturn-type", "-pthread", "-I.");
    command_add_all(command, reproducer->compiler_options);
    /* After the manifest's, so that no -fno-sanitize there turns the tool off. */
    g_string_append_printf(command, " %s", flags);
    /* gcc has a runtime for each sanitizer, and beside another one UBSan's ignores log_path. */
    if (setup->tool == TOOL_UBSAN)
        command_add(command, "-fno-sanitize=address,leak,thread");
    for (char **source = reproducer->sources; *source; source++) {
        bool is_c_among_cpp = has_cpp && g_str_has_suffix(*source, ".c");
        if (is_c_among_cpp)
            command_add(command, "-x", "c");
        command_add_file(command, *source);
        if (is_c_among_cpp)
            command_add(command, "-x", "none");
    }
    command_add(command, "-lm");
}

char *build_command(const BuildSetup *setup) {
    const Reproducer *reproducer = setup->reproducer;
    const Toolkit *toolkit = setup->toolkit;
    if (reproducer->script)
        return NULL;
    GString *command = g_string_new(NULL);
    if (reproducer->build) {
        add_custom_build(command, setup);
        return g_string_free(command, false);
    }
    bool is_host = toolkit->language == LANGUAGE_HOST;
    if (is_host)
        add_host_compiler(command, setup);
    else
        add_nvcc(command, reproducer, toolkit, setup->arch);
    /* nvcc's own warning misses a variable that is read in a loop or through a reference. */
    if (setup->is_trial && !is_host)
        command_add(command, "-Xcompiler=-Wuninitialized,-Wno-error=uninitialized,-Wno-error=maybe-uninitialized");
    if (setup->fills_locals)
        command_add_joined(command, is_host ? "" : "-Xcompiler=", "-ftrivial-auto-var-init=pattern");
    command_add(command, "-o", BUILT_PROGRAM);
    for (char **library = is_host ? reproducer->libraries : reproducer->cuda_libraries; *library; library++)
        command_add_joined(command, "-l", *library);
    return g_string_free(command, false);
}

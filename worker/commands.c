#include "worker/commands.h"

#include <string.h>

#define PROGRAM "reproducer.out"
#define LIBRARY_PATH "LD_LIBRARY_PATH"
#define CUDA_HOME_LINKS "/tmp/cuda-home"
/* A folder is often packed with what was built in it, which make would keep for every toolkit. */
#define REBUILD_ALL "--always-make"

static const struct {
    const char *flags;    /* for the compiler */
    const char *variable; /* which holds the runtime's options */
    const char *defaults;
    const char *symbol; /* how a name starts that all code built with `flags` calls */
} HOST_TOOLS[TOOL_COUNT] = {
    [TOOL_ASAN] = {"-fsanitize=address -fsanitize-recover=address", "ASAN_OPTIONS", "detect_stack_use_after_return=1",
                   "__asan_init"},
    [TOOL_TSAN] = {"-fsanitize=thread", "TSAN_OPTIONS", "halt_on_error=0", "__tsan_init"},
    /* clang counts float-cast-overflow as undefined, and gcc doesn't. */
    [TOOL_UBSAN] = {"-fsanitize=undefined,float-cast-overflow", "UBSAN_OPTIONS", "print_stacktrace=1",
                    "__ubsan_handle_"},
};

static void append_quoted(GString *command, const char *text) {
    bool plain = *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%")];
    g_autofree char *quoted = plain ? NULL : g_shell_quote(text);
    g_string_append(command, quoted ?: text);
}

void command_add_all(GString *command, char *const *words) {
    for (; *words; words++) {
        if (command->len)
            g_string_append_c(command, ' ');
        append_quoted(command, *words);
    }
}

static void add_joined(GString *command, const char *start, const char *end) {
    g_autofree char *word = g_strconcat(start, end, NULL);
    command_add(command, word);
}

static void add_variable(GString *command, const char *name, const char *value) {
    g_string_append_printf(command, "%s%s=", command->len ? " " : "", name);
    append_quoted(command, value);
}

/* So that a file called -x.cu is not taken for an option. */
static void add_file(GString *command, const char *path) {
    add_joined(command, *path == '-' ? "./" : "", path);
}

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
        add_joined(command, links[i][0], links[i][1]);
        add_joined(command, CUDA_HOME_LINKS, links[i][2]);
    }
    g_string_append(command, " &&");
    return CUDA_HOME_LINKS;
}

static void add_cuda_variables(GString *command, const Toolkit *toolkit, const char *arch) {
    const char *home = add_cuda_home(command, toolkit);
    g_autofree char *nvcc = g_build_filename(toolkit->path, "bin/nvcc", NULL);
    g_autofree char *path = g_strconcat(toolkit->path, "/bin:/usr/local/bin:/usr/bin:/bin", NULL);
    g_autofree char *flags = g_strconcat("-ccbin ", toolkit->host_compiler, " -g -lineinfo", NULL);
    add_variable(command, "PATH", path);
    add_variable(command, "CUDA_HOME", home);
    add_variable(command, "CUDA_PATH", home);
    add_variable(command, "NVCC", nvcc);
    add_variable(command, "NVCC_PREPEND_FLAGS", flags);
    add_variable(command, "CXX", toolkit->host_compiler);
    add_variable(command, "CUDA_ARCH", arch);
    add_variable(command, "CUDAARCHS", arch + strlen("sm_"));
    add_variable(command, "MAKEFLAGS", REBUILD_ALL);
}

static char *host_flags(const BuildSetup *setup) {
    return g_strjoin(" ", HOST_TOOLS[setup->tool].flags, setup->check ? setup->check->flags : NULL, NULL);
}

/* Sets a variable so that it also wins over a Makefile's own `CC = gcc`. */
static void add_override(GString *command, GString *make_flags, const char *name, const char *value) {
    add_variable(command, name, value);
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, " ", "\\ ", 0);
    g_string_append_printf(make_flags, " %s=%s", name, escaped->str);
}

/* The flags are part of $CC and $CXX, since many a Makefile sets CFLAGS for itself. */
static void add_host_variables(GString *command, const BuildSetup *setup) {
    g_autofree char *flags = host_flags(setup);
    g_autofree char *cc = g_strjoin(" ", setup->toolkit->path, "-g", flags, NULL);
    g_autofree char *cxx = g_strjoin(" ", setup->toolkit->host_compiler, "-g", flags, NULL);
    g_autoptr(GString) make_flags = g_string_new(REBUILD_ALL " --");
    add_override(command, make_flags, "CC", cc);
    add_override(command, make_flags, "CXX", cxx);
    add_variable(command, "MAKEFLAGS", make_flags->str);
}

/* A program that was built without the sanitizer runs clean, whatever its faults. */
static void add_sanitizer_test(GString *command, Tool tool) {
    g_string_append_printf(command,
                           " && { grep -rqF %s . || { echo 'Nothing was built with the sanitizer: "
                           "compile with $CC or $CXX.'; exit 1; }; }",
                           HOST_TOOLS[tool].symbol);
}

/* A build command has the last word on its flags, so add_host_compiler's way to keep UBSan alone is not open here. */
static void add_lone_runtime_test(GString *command, const char *program) {
    g_autofree char *path = g_strconcat("./", program, NULL), *quoted = g_shell_quote(path);
    g_string_append_printf(command,
                           " && if grep -qsF libubsan.so %s && grep -qs 'lib[alt]san[.]so' %s; then echo 'With gcc, "
                           "UBSan writes no log beside another sanitizer: build without the other.'; exit 1; fi",
                           quoted, quoted);
}

static void add_custom_build(GString *command, const BuildSetup *setup) {
    bool is_host = setup->toolkit->language == LANGUAGE_HOST;
    if (is_host)
        add_host_variables(command, setup);
    else
        add_cuda_variables(command, setup->toolkit, setup->arch);
    command_add(command, "sh", "-c", setup->reproducer->build);
    if (is_host)
        add_sanitizer_test(command, setup->tool);
    if (setup->tool == TOOL_UBSAN)
        add_lone_runtime_test(command, setup->reproducer->program);
}

static void add_nvcc(GString *command, const Reproducer *reproducer, const Toolkit *toolkit, const char *arch) {
    add_joined(command, toolkit->path, "/bin/nvcc");
    command_add(command, "-ccbin", toolkit->host_compiler);
    if (!names_architecture(reproducer->nvcc_options))
        add_joined(command, "-arch=", arch);
    command_add(command, "-g", "-lineinfo", "--extended-lambda", "-I.");
    command_add_all(command, reproducer->nvcc_options);
    for (char **source = reproducer->sources; *source; source++)
        add_file(command, *source);
}

static void add_host_compiler(GString *command, const BuildSetup *setup) {
    const Reproducer *reproducer = setup->reproducer;
    const Toolkit *toolkit = setup->toolkit;
    g_autofree char *flags = host_flags(setup);
    bool has_cpp = false;
    for (char **source = reproducer->sources; *source; source++)
        has_cpp |= !g_str_has_suffix(*source, ".c");
    command_add(command, has_cpp ? toolkit->host_compiler : toolkit->path, "-g", "-fno-omit-frame-pointer");
    g_string_append_printf(command, " %s", flags);
    command_add(command, "-Wuninitialized", "-Wreturn-type", "-pthread", "-I.");
    command_add_all(command, reproducer->compiler_options);
    /* gcc has a runtime for each sanitizer, and beside another one UBSan's ignores log_path. */
    if (setup->tool == TOOL_UBSAN)
        command_add(command, "-fno-sanitize=address,leak,thread");
    for (char **source = reproducer->sources; *source; source++) {
        bool is_c_among_cpp = has_cpp && g_str_has_suffix(*source, ".c");
        if (is_c_among_cpp)
            command_add(command, "-x", "c");
        add_file(command, *source);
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
    if (setup->fills_locals)
        add_joined(command, is_host ? "" : "-Xcompiler=", "-ftrivial-auto-var-init=pattern");
    command_add(command, "-o", PROGRAM);
    for (char **library = is_host ? reproducer->libraries : reproducer->cuda_libraries; *library; library++)
        add_joined(command, "-l", *library);
    return g_string_free(command, false);
}

bool sanitizer_has_option(const Toolkit *sanitizer, const char *word) {
    g_autofree char *name = g_regex_escape_string(word, strcspn(word, "="));
    g_autofree char *pattern = g_strconcat("(?<!\\S)", name, "(?!\\S)", NULL);
    return g_regex_match_simple(pattern, sanitizer->sanitizer_help, G_REGEX_RAW, 0);
}

static bool has_option(const char *const *words, const char *option) {
    size_t length = strcspn(option, "=");
    for (; *words; words++)
        if (strcspn(*words, "=") == length && strncmp(*words, option, length) == 0)
            return true;
    return false;
}

/* The sanitizer refuses an option that comes twice, so the manifest's replace the report's, and both replace ours. */
static void add_default(GString *command, const RunSetup *setup, const char *option, const char *value) {
    if (!has_option((const char *const *)setup->reproducer->sanitizer_options, option) &&
        !has_option(setup->job->options, option))
        command_add(command, option, value);
}

/* Defaults differ between releases, and a difference between columns must not come from that. */
static void add_memcheck_defaults(GString *command, const RunSetup *setup) {
    add_default(command, setup, "--report-api-errors", "explicit");
    add_default(command, setup, "--leak-check", setup->job->check_leaks ? "full" : "no");
    if (sanitizer_has_option(setup->sanitizer, "--track-stream-ordered-races"))
        add_default(command, setup, "--track-stream-ordered-races", "all");
    if (setup->goes_on) {
        add_default(command, setup, "--destroy-on-device-error", "kernel");
        add_default(command, setup, "--print-limit", "10000");
    }
}

static void add_compute_sanitizer(GString *command, const RunSetup *setup) {
    const Job *job = setup->job;
    char *const *own = setup->reproducer->sanitizer_options;
    add_joined(command, setup->sanitizer->path, "/bin/compute-sanitizer");
    command_add(command, "--tool", job->tool);
    if (setup->keeps_log_apart)
        g_string_append(command, " --log-file " SANDBOX_LOG_PATH);
    add_default(command, setup, "--target-processes", "all");
    add_default(command, setup, "--launch-timeout", "0");
    if (tool_named(job->tool) == TOOL_MEMCHECK)
        add_memcheck_defaults(command, setup);
    if (tool_named(job->tool) == TOOL_INITCHECK && job->check_unused)
        add_default(command, setup, "--track-unused-memory",
                    strstr(setup->sanitizer->sanitizer_help, "--track-unused-memory arg") ? "yes" : NULL);
    for (const char *const *option = job->options; *option; option++)
        if (sanitizer_has_option(setup->sanitizer, *option) && !has_option((const char *const *)own, *option))
            command_add(command, *option);
    command_add_all(command, own);
}

/* At its first record, gcc's UBSan points the log of the sanitizer beside it at its own log_path, and empties that
 * file. So it gets a second one. */
static void add_second_log(GString *command, const Reproducer *reproducer) {
    const char *variable = HOST_TOOLS[TOOL_UBSAN].variable;
    add_variable(command, variable, g_environ_getenv(reproducer->environment, variable) ?: "");
    g_string_append(command, ":log_path=" SANDBOX_LOG_PATH ".more");
}

/* Of two values for one option, the later counts. */
static void add_host_sanitizer(GString *command, const RunSetup *setup) {
    Tool tool = tool_named(setup->job->tool);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, HOST_TOOLS[tool].defaults);
    if (tool_stops_at_first_fault(tool))
        g_strv_builder_add(builder, setup->goes_on ? "halt_on_error=0" : "halt_on_error=1");
    if (tool == TOOL_ASAN)
        g_strv_builder_add(builder, setup->job->check_leaks ? "detect_leaks=1" : "detect_leaks=0");
    if (setup->check && setup->check->option)
        g_strv_builder_add(builder, setup->check->option);
    g_strv_builder_addv(builder, (const char **)setup->job->options);
    g_strv_builder_addv(builder, (const char **)setup->reproducer->sanitizer_options);
    g_strv_builder_add_many(builder, g_environ_getenv(setup->reproducer->environment, HOST_TOOLS[tool].variable), NULL);
    g_auto(GStrv) options = g_strv_builder_end(builder);
    g_autofree char *joined = g_strjoinv(":", options);
    add_variable(command, HOST_TOOLS[tool].variable, joined);
    if (setup->keeps_log_apart)
        g_string_append(command, ":log_path=" SANDBOX_LOG_PATH);
    if (setup->keeps_log_apart && tool != TOOL_UBSAN)
        add_second_log(command, setup->reproducer);
    /* Older runtimes can't cope with the address randomisation of newer kernels. */
    command_add(command, "setarch", "-R");
}

/* The manifest's folders come last, so that each column runs with its own toolkit's libraries. */
static void add_library_path(GString *command, const RunSetup *setup) {
    const char *folders[] = {setup->toolkit->language == LANGUAGE_CUDA ? setup->toolkit->libraries : NULL,
                             setup->toolkit->language == LANGUAGE_HOST ? NULL : setup->driver_folder,
                             g_environ_getenv(setup->reproducer->environment, LIBRARY_PATH)};
    g_autoptr(GString) path = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (folders[i] && *folders[i])
            g_string_append_printf(path, "%s%s", path->len ? ":" : "", folders[i]);
    if (path->len)
        add_variable(command, LIBRARY_PATH, path->str);
}

static void add_environment(GString *command, const RunSetup *setup) {
    /* A pool allocator makes an overrun land in memory that is allocated. */
    if (setup->toolkit->language == LANGUAGE_PYTHON)
        add_variable(command, "PYTORCH_NO_CUDA_MEMORY_CACHING", "1");
    add_library_path(command, setup);
    for (char **variable = setup->reproducer->environment; *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        if (!g_str_equal(parts[0], LIBRARY_PATH) &&
            g_strcmp0(parts[0], HOST_TOOLS[tool_named(setup->job->tool)].variable) != 0)
            add_variable(command, parts[0], parts[1]);
    }
}

char *run_command(const RunSetup *setup) {
    const Reproducer *reproducer = setup->reproducer;
    GString *command = g_string_new(NULL);
    add_environment(command, setup);
    if (setup->toolkit->language == LANGUAGE_HOST)
        add_host_sanitizer(command, setup);
    else
        add_compute_sanitizer(command, setup);
    if (reproducer->script) {
        command_add(command, setup->toolkit->path);
        add_file(command, reproducer->script);
    } else {
        add_joined(command, "./", reproducer->program ?: PROGRAM);
    }
    command_add_all(command, reproducer->arguments);
    return g_string_free(command, false);
}

char *control_command(const RunSetup *setup) {
    /* The manifest's options are for its own tool. */
    Reproducer plain = *setup->reproducer;
    plain.sanitizer_options = (char *[]){NULL};
    return run_command(&(RunSetup){&plain, &(Job){.tool = tool_name(TOOL_MEMCHECK)}, setup->toolkit, setup->sanitizer,
                                   setup->driver_folder, .keeps_log_apart = setup->keeps_log_apart});
}

bool tool_stops_at_first_fault(Tool tool) {
    return tool == TOOL_MEMCHECK || tool == TOOL_ASAN || tool == TOOL_UBSAN;
}

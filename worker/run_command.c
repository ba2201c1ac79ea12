#include "worker/run_command.h"

#include "worker/build_command.h"
#include "worker/command.h"

#include <string.h>

#define LIBRARY_PATH "LD_LIBRARY_PATH"

static const struct {
    const char *variable; /* which holds the runtime's options */
    const char *defaults;
} HOST_TOOLS[TOOL_COUNT] = {
    [TOOL_ASAN] = {"ASAN_OPTIONS", "detect_stack_use_after_return=1"},
    [TOOL_TSAN] = {"TSAN_OPTIONS", "halt_on_error=0"},
    [TOOL_UBSAN] = {"UBSAN_OPTIONS", "print_stacktrace=1"},
};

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
    command_add_joined(command, setup->sanitizer->path, "/bin/compute-sanitizer");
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
    command_add_variable(command, variable, g_environ_getenv(reproducer->environment, variable) ?: "");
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
    command_add_variable(command, HOST_TOOLS[tool].variable, joined);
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
        command_add_variable(command, LIBRARY_PATH, path->str);
}

static void add_environment(GString *command, const RunSetup *setup) {
    /* A pool allocator makes an overrun land in memory that is allocated. */
    if (setup->toolkit->language == LANGUAGE_PYTHON)
        command_add_variable(command, "PYTORCH_NO_CUDA_MEMORY_CACHING", "1");
    /* After a fault the driver resets each of its eight work queues, which takes 40% of a short run. Streams that share
     * a queue wait for each other, so only a program with one stream is sure to run the same. */
    if (setup->has_one_queue && setup->toolkit->language == LANGUAGE_CUDA)
        command_add_variable(command, "CUDA_DEVICE_MAX_CONNECTIONS", "1");
    add_library_path(command, setup);
    for (char **variable = setup->reproducer->environment; *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        if (!g_str_equal(parts[0], LIBRARY_PATH) &&
            g_strcmp0(parts[0], HOST_TOOLS[tool_named(setup->job->tool)].variable) != 0)
            command_add_variable(command, parts[0], parts[1]);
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
        command_add_file(command, reproducer->script);
    } else {
        command_add_joined(command, "./", reproducer->program ?: BUILT_PROGRAM);
    }
    command_add_all(command, reproducer->arguments);
    return g_string_free(command, false);
}

char *control_command(const RunSetup *setup) {
    /* The manifest's options are for its own tool. */
    Reproducer plain = *setup->reproducer;
    plain.sanitizer_options = (char *[]){NULL};
    return run_command(&(RunSetup){&plain, &(Job){.tool = tool_name(TOOL_MEMCHECK)}, setup->toolkit, setup->sanitizer,
                                   setup->driver_folder, .has_one_queue = setup->has_one_queue,
                                   .keeps_log_apart = setup->keeps_log_apart});
}

bool tool_stops_at_first_fault(Tool tool) {
    return tool == TOOL_MEMCHECK || tool == TOOL_ASAN || tool == TOOL_UBSAN;
}

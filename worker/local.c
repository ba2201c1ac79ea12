#include "worker/local.h"

#include "replay/tool_choice.h"

static bool shows_no_cuda(const Sources *sources) {
    const Reproducer *reproducer = sources->reproducer;
    for (unsigned i = 0; i < sources->files->len; i++)
        if (g_str_has_suffix(((const SourceFile *)sources->files->pdata[i])->path, ".cu"))
            return false;
    return !reproducer->script && !*reproducer->nvcc_options && !reproducer_mentions(reproducer, "cudaMalloc") &&
           !reproducer_mentions(reproducer, "cuInit");
}

static Tool default_tool(const Sources *sources, const Options *options) {
    const char *kind = options->unused ? kind_name(KIND_UNUSED_MEMORY) : sources->reproducer->expect.kind;
    return tool_for_replay(shows_no_cuda(sources) ? TOOL_ASAN : TOOL_DEFAULT, kind);
}

static bool choose_job(const Sources *sources, const Options *options, Job *job, GError **error) {
    const Reproducer *reproducer = sources->reproducer;
    const char *kind = reproducer->expect.kind;
    *job = (Job){.file_name = reproducer->name,
                 .tool = options->tool ?: reproducer->tool ?: tool_name(default_tool(sources, options)),
                 .check_leaks = options->leaks || g_strcmp0(kind, kind_name(KIND_LEAK)) == 0,
                 .check_unused = options->unused || g_strcmp0(kind, kind_name(KIND_UNUSED_MEMORY)) == 0};
    Tool tool = tool_named(job->tool);
    job->runs = options->runs == RUNS_OF_TOOL ? tool_first_runs(tool) : options->runs;
    if (!tool_check_name_among(tool_replays, "--tool", job->tool, error) ||
        !reproducer_check_tool(reproducer, tool, error))
        return false;
    if (options->leaks && tool != TOOL_MEMCHECK && tool != TOOL_ASAN)
        return fail(error, ERROR_INVALID, "%s does not look for leaks: --leaks takes memcheck or asan", job->tool);
    if (options->unused && tool != TOOL_INITCHECK)
        return fail(error, ERROR_INVALID, "%s does not look for unused memory: --unused takes initcheck", job->tool);
    return (job->runs >= 1 && job->runs <= JOB_MAX_RUNS) ||
           fail(error, ERROR_INVALID, "--runs must be from 1 to %d", JOB_MAX_RUNS);
}

static bool check_toolkit(const Host *host, const char *name, GError **error) {
    return toolkits_get(host->toolkits, name) ||
           fail(error, ERROR_NOT_FOUND, "there is no usable toolkit \"%s\": `doctor` lists them", name);
}

static bool add_cells(LocalGrid *grid, Job job, const Options *options, GError **error) {
    static const char *const NEEDS[] = {
        [LANGUAGE_CUDA] = "a GPU and a CUDA toolkit: `doctor` says what is missing",
        [LANGUAGE_PYTHON] = "a Python environment: add [python NAME] to the config",
        [LANGUAGE_HOST] = "a host compiler: install gcc or clang, or add [compiler NAME] to the config",
    };
    const Reproducer *reproducer = grid->sources->reproducer;
    Language language = reproducer_language(reproducer, tool_named(job.tool));
    g_autoptr(GArray) platforms = host_platforms(grid->host, language);
    for (unsigned i = 0; i < platforms->len; i++) {
        const Platform *platform = &g_array_index(platforms, Platform, i);
        job.toolkit = platform->toolkit->name;
        job.sanitizer_toolkit = options->sanitizer ?: job.toolkit;
        job.arch = platform->arch;
        if (options->toolkits && !g_strv_contains((const char *const *)options->toolkits, job.toolkit))
            continue;
        Task *task = task_new(&job);
        task->sources = sources_ref(grid->sources);
        task->goal = goal_new();
        goal_add(task->goal, (Fault){0}, &reproducer->expect);
        g_ptr_array_add(grid->cells, task);
    }
    return grid->cells->len || fail(error, ERROR_NOT_FOUND, "%s needs %s", reproducer->name, NEEDS[language]);
}

bool local_grid_open(LocalGrid *grid, const Config *config, const Options *options, GError **error) {
    Job job;
    grid->cells = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    grid->sources = sources_open_file(options->file, error);
    if (!grid->sources || !choose_job(grid->sources, options, &job, error))
        return false;
    HostUse use = tool_family(tool_named(job.tool)) == FAMILY_HOST ? FOR_HOST_TOOLS : FOR_ALL_TOOLS;
    grid->host = host_new(config, use, error);
    if (!grid->host || !(grid->pipeline = pipeline_new(grid->host, error)))
        return false;
    for (char **name = options->toolkits; name && *name; name++)
        if (!check_toolkit(grid->host, *name, error))
            return false;
    return (!options->sanitizer || check_toolkit(grid->host, options->sanitizer, error)) &&
           add_cells(grid, job, options, error);
}

void local_grid_clear(LocalGrid *grid) {
    pipeline_free(grid->pipeline);
    g_clear_pointer(&grid->cells, g_ptr_array_unref);
    host_free(grid->host);
    sources_unref(grid->sources);
}

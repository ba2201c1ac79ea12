#include "worker/task.h"

#include "base/embedded.h"
#include "replay/tool_choice.h"
#include "replay/verdict.h"
#include "worker/build_command.h"
#include "worker/process.h"
#include "worker/run_command.h"

#include <errno.h>
#include <sys/mman.h>

enum { CHECK_LOG_BYTES = 128 << 10 }; /* of a canary or a control run */

static const char *own_text(Task *task, const char *text) {
    return text ? g_string_chunk_insert(task->texts, text) : NULL;
}

Task *task_new(const Job *job) {
    Task *task = g_new0(Task, 1);
    task->texts = g_string_chunk_new(1024);
    task->files = -1;
    task->rank = TASK_REPLAY;
    task->job = *job;
    const char **texts[] = {&task->job.lease,   &task->job.file_name,         &task->job.file_digest,  &task->job.arch,
                            &task->job.toolkit, &task->job.sanitizer_toolkit, &task->job.good_toolkit, &task->job.tool};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = own_text(task, *texts[i]);
    for (const char **option = task->job.options; *option; option++)
        *option = own_text(task, *option);
    task->goal = job->goal ? goal_read(job->goal) : NULL;
    task->job.goal = NULL;
    task->tool = tool_named(job->tool);
    task->check = task->goal ? optional_check_for(task->tool, task->goal) : NULL;
    task->result.tool = task->job.tool;
    return task;
}

Task *task_new_canary(const Job *job) {
    bool is_host = tool_family(tool_named(job->tool)) == FAMILY_HOST;
    const EmbeddedFile *source = embedded_find(is_host ? "canary.cpp" : "canary.cu");
    Task *task = task_new(&(Job){.file_name = source->name,
                                 .toolkit = job->toolkit,
                                 .sanitizer_toolkit = job->sanitizer_toolkit,
                                 .arch = job->arch,
                                 .tool = job->tool,
                                 .runs = 1});
    task->rank = TASK_CANARY;
    g_autoptr(GPtrArray) files = source_files_new();
    g_autoptr(GBytes) content = g_bytes_new_static(source->data, source->size);
    json_auto_t *manifest = json_pack("{s[s]}", "arguments", job->tool);
    source_files_add(files, source->name, content, false);
    task->sources = sources_new(files, manifest, NULL);
    return task;
}

void task_free(Task *task) {
    if (!task)
        return;
    if (task->files >= 0)
        close(task->files);
    sources_unref(task->sources);
    goal_free(task->goal);
    g_string_chunk_free(task->texts);
    g_free(task);
}

bool task_fail(Task *task, ResultStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    task->result.status = status;
    task->result.reason = own_text(task, reason);
    return false;
}

static bool check_gpu(Task *task, const Gpu *gpu) {
    const Toolkit *cuda = task->toolkit->sanitizer_from;
    task->result.driver = gpu->driver;
    task->result.gpu = gpu->name;
    if (!g_strv_contains((const char *const *)cuda->archs, gpu->arch))
        return task_fail(task, RESULT_UNSUPPORTED, "CUDA %s can't build for %s", cuda->name, gpu->arch);
    if (!gpu_runs_cuda(gpu, cuda->major))
        return task_fail(task, RESULT_UNSUPPORTED, "driver %s is too old for CUDA %s", gpu->driver, cuda->name);
    /* The sanitizer takes abbreviations too, but they may mean another option in another release. */
    for (char **word = task->sources->reproducer->sanitizer_options; *word; word++)
        if (**word == '-' && !sanitizer_has_option(task->sanitizer, *word))
            return task_fail(task, RESULT_UNSUPPORTED,
                             "the sanitizer of CUDA %s has no option %s: write its name in full, or leave it out",
                             task->sanitizer->name, *word);
    return true;
}

static RunSetup run_setup(const Task *task, const Host *host) {
    return (RunSetup){
        task->sources->reproducer, &task->job,    task->toolkit, task->sanitizer,
        host->driver_folder,       task->goes_on, task->check,   task->has_one_queue || task->sources->has_one_stream};
}

bool task_plan(Task *task, const Host *host) {
    const Job *job = &task->job;
    Language language = reproducer_language(task->sources->reproducer, task->tool);
    const Gpu *gpu = host_gpu(host, job->arch);
    const Toolkit *toolkit = toolkits_get(host->toolkits, job->toolkit);
    const Toolkit *other = toolkits_get(host->toolkits, job->sanitizer_toolkit);
    if (!toolkit || !other || toolkit->language != language || !tool_replays(task->tool) ||
        (language == LANGUAGE_HOST ? other != toolkit : !gpu || other->language == LANGUAGE_HOST))
        return task_fail(task, RESULT_ERROR, "this worker can't run %s with %s on %s", job->file_name, job->toolkit,
                         job->arch);
    task->toolkit = toolkit;
    task->sanitizer = other->sanitizer_from;

    ReplayResult *result = &task->result;
    result->compiler = toolkit->compiler;
    result->host_compiler = toolkit->host_compiler_version;
    result->sanitizer = task->sanitizer->sanitizer;
    result->system = host->system;
    if (gpu && !check_gpu(task, gpu))
        return false;
    RunSetup setup = run_setup(task, host);
    g_autofree char *build = build_command(&(BuildSetup){setup.reproducer, toolkit, task->tool, job->arch,
                                                         task->fills_locals, task->check, task->rank == TASK_TRIAL});
    g_autofree char *run = run_command(&setup);
    bool needs_control = task->rank != TASK_CANARY && gpu && task->tool != TOOL_MEMCHECK;
    g_autofree char *control = needs_control ? control_command(&setup) : NULL;
    result->build_command = own_text(task, build);
    result->run_command = own_text(task, run);
    result->control_command = own_text(task, control);
    return true;
}

static int pack_sources(Task *task, FileUse use) {
    g_autoptr(GError) error = NULL;
    int tar = sources_tar(task->sources, use, &error);
    if (tar < 0)
        task_fail(task, RESULT_ERROR, "%s", error->message);
    return tar;
}

/* An archive's name, data files and way of running make no difference to its build. */
static char *cache_key(const Task *task) {
    g_autofree char *recipe = g_strjoin("\n", task->sources->digest, task->result.build_command, task->result.compiler,
                                        task->result.system, task->result.host_compiler, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, recipe, -1);
}

/* A library that the toolkit lacks and the build log names. That is no fault of the reproducer's. */
static const char *missing_library(const Task *task) {
    for (char **library = task->sources->reproducer->cuda_libraries; *library && task->toolkit->libraries; library++) {
        g_autofree char *file = g_strdup_printf("%s/lib%s.so", task->toolkit->libraries, *library);
        g_autofree char *name = g_regex_escape_string(*library, -1);
        g_autofree char *complaint =
            g_strdup_printf("fatal error: %s\\w*\\.h: No such file|cannot find -l%s\\b", name, name);
        if (!g_file_test(file, G_FILE_TEST_EXISTS) && g_regex_match_simple(complaint, task->result.build_log, 0, 0))
            return *library;
    }
    return NULL;
}

static bool compile(Task *task, const Host *host) {
    g_auto(Fd) sources = pack_sources(task, FOR_BUILD);
    if (sources < 0)
        return false;
    /* Builds give way to the run that has the GPU. */
    g_autofree char *command = g_strconcat("renice -n 5 $$ >/dev/null 2>&1; ", task->result.build_command, NULL);
    SandboxCall call = {.command = command,
                        .folders = task->toolkit->folders,
                        .hides_default_cuda = true,
                        .files_in = &sources,
                        .files_out = &task->files,
                        .seconds = host->config->limits.build_seconds,
                        .output_bytes = BUILD_LOG_MAX_BYTES,
                        .cancelled = &task->cancelled,
                        .displaced = &task->displaced};
    g_auto(SandboxResult) built = {0};
    g_autoptr(GError) error = NULL;
    if (!sandbox_run(host->sandbox, &call, &built, &error))
        return task_fail(task, RESULT_ERROR, "%s", error->message);
    task->result.build_log = own_text(task, built.output);
    task->build_log_is_cut = built.output_is_cut;
    task->build_milliseconds = built.milliseconds;
    if (sandbox_succeeded(&built))
        return true;
    if (built.timed_out)
        return task_fail(task, RESULT_TIMEOUT, "the build took more than %d s", call.seconds);
    if (built.stopped)
        return task_fail(task, RESULT_BUILD_FAILED, "the build was stopped: %s", built.stopped);
    if (built.exit_code == SANDBOX_FILES_LOST)
        return task_fail(task, RESULT_ERROR, "the build's files could not be saved: the worker's disk may be full");
    const char *library = missing_library(task);
    if (library)
        return task_fail(task, RESULT_UNSUPPORTED, "this worker's CUDA %s has no lib%s", task->toolkit->name, library);
    if (task->check && g_regex_match_simple("unrecognized argument to \\S+-fsanitize=", built.output, G_REGEX_RAW, 0))
        return task_fail(task, RESULT_UNSUPPORTED, "%s has no check for %s", task->toolkit->name, task->check->error);
    return task_fail(task, RESULT_BUILD_FAILED, "the build exited with %d", built.exit_code);
}

static bool build_once(Task *task, const Host *host, Cache *cache, const char *key) {
    g_autofree char *log = NULL, *path = NULL;
    if ((task->files = cache_open(cache, key, &log)) >= 0) {
        task->result.build_log = own_text(task, log);
        task->result.build_cached = true;
        return true;
    }
    g_autoptr(GError) error = NULL;
    if ((task->files = cache_create(cache, &path, &error)) >= 0) {
        if (compile(task, host) && cache_keep(cache, key, task->files, path, task->result.build_log, &error))
            return true;
        unlink(path);
    }
    return error ? task_fail(task, RESULT_ERROR, "%s", error->message) : false;
}

static bool build_cached(Task *task, const Host *host, Cache *cache) {
    g_autofree char *key = cache_key(task);
    cache_lock(cache, key);
    bool built = build_once(task, host, cache, key);
    cache_unlock(cache, key);
    return built;
}

bool task_build(Task *task, const Host *host, Cache *cache) {
    if (!task->result.build_command)
        task->is_built = (task->files = pack_sources(task, FOR_BUILD)) >= 0;
    else if (task->rank != TASK_TRIAL)
        task->is_built = build_cached(task, host, cache);
    else if ((task->files = memfd_create("build", MFD_CLOEXEC)) >= 0) /* no trial is ever built again */
        task->is_built = compile(task, host);
    else
        task_fail(task, RESULT_ERROR, "can't hold a build: %s", g_strerror(errno));
    return task->is_built;
}

/* Gives a run without a log if the sandbox failed. The program's own output gets a quarter of `bytes`. */
static ProgramRun run_once(Task *task, const Host *host, SandboxCall call, char *(*command_of)(const RunSetup *setup),
                           size_t bytes) {
    RunSetup setup = run_setup(task, host);
    setup.keeps_log_apart = true;
    g_autofree char *command = command_of(&setup);
    call.command = command;
    call.output_bytes = bytes / 4;
    call.log_bytes = bytes - call.output_bytes;
    g_auto(SandboxResult) ran = {0};
    g_autoptr(GError) error = NULL;
    if (!sandbox_run(host->sandbox, &call, &ran, &error)) {
        task_fail(task, RESULT_ERROR, "%s", error->message);
        return (ProgramRun){0};
    }
    return (ProgramRun){.log = own_text(task, ran.log),
                        .exit_code = ran.exit_code,
                        .timed_out = ran.timed_out,
                        .stopped = ran.stopped,
                        .cut = ran.log_is_cut,
                        .milliseconds = ran.milliseconds,
                        .output = own_text(task, ran.output)};
}

/* An earlier fault may have ended the run before the issue's. If going on past it finds that, all runs do so. */
static ProgramRun run_first(Task *task, const Host *host, SandboxCall call, size_t bytes) {
    ProgramRun run = run_once(task, host, call, run_command, bytes);
    if (!run.log || !task->goal || task->goes_on || !tool_stops_at_first_fault(task->tool) ||
        verdict_of_run(&run, task->tool, task->goal) != RUN_OTHER_FINDING)
        return run;
    task->goes_on = true;
    ProgramRun further = run_once(task, host, call, run_command, bytes);
    task->goes_on = further.log && verdict_of_run(&further, task->tool, task->goal) == RUN_HIT;
    if (!task->goes_on)
        return further.log ? run : further;
    RunSetup setup = run_setup(task, host);
    g_autofree char *command = run_command(&setup);
    task->result.run_command = own_text(task, command);
    return further;
}

static bool runs_found_nothing(const Task *task) {
    g_autoptr(Goal) nothing = goal_new();
    for (unsigned i = 0; i < task->result.run_count; i++)
        if (verdict_of_run(&task->result.runs[i], task->tool, nothing) == RUN_OTHER_FINDING)
            return false;
    return true;
}

static void run_all(Task *task, const Host *host, SandboxCall call) {
    ReplayResult *result = &task->result;
    size_t bytes = task->rank == TASK_CANARY ? CHECK_LOG_BYTES : RUN_LOGS_MAX_BYTES / task->job.runs;
    bool has_all_runs = (int)result->run_count == task->job.runs;
    while ((int)result->run_count < task->job.runs) {
        ProgramRun run =
            result->run_count ? run_once(task, host, call, run_command, bytes) : run_first(task, host, call, bytes);
        if (!run.log)
            return;
        result->runs[result->run_count++] = run;
        if (run.timed_out || run.stopped)
            return;
    }
    if (result->control_command && (task->rank == TASK_TRIAL ? has_all_runs : runs_found_nothing(task)))
        result->control = run_once(task, host, call, control_command, CHECK_LOG_BYTES);
}

void task_run(Task *task, const Host *host, const Gpu *gpu) {
    g_auto(Fd) data = pack_sources(task, FOR_RUN);
    if (data < 0)
        return;
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_ptr_array_extend(folders, task->toolkit->folders, NULL, NULL);
    if (task->sanitizer != task->toolkit)
        g_ptr_array_extend(folders, task->sanitizer->folders, NULL, NULL);
    int seconds = host->config->limits.run_seconds;
    /* What was built goes on top, since a folder is often packed with an old program in it. */
    SandboxCall call = {.folders = folders,
                        .files_in = &data,
                        .more_files = &task->files,
                        .seconds = MIN(task->run_seconds ?: seconds, seconds),
                        .cancelled = &task->cancelled,
                        .displaced = &task->displaced};
    if (gpu) {
        if (host->driver_folder)
            g_ptr_array_add(folders, host->driver_folder);
        call.devices = gpu->devices;
        call.gpu = gpu->uuid;
        task->result.gpu = gpu->name;
    }
    run_all(task, host, call);
}

bool task_resume(Task *task) {
    bool was_cut_short = atomic_exchange(&task->displaced, false) && task->result.status == RESULT_ERROR;
    if (!was_cut_short || task->cancelled)
        return false;
    task->result.status = RESULT_RAN;
    task->result.reason = NULL;
    if (!task->is_built && task->files >= 0)
        close(g_steal_fd(&task->files));
    return true;
}

void task_add_canary(Task *task, const Task *canary) {
    const ReplayResult *shown = &canary->result;
    if (shown->run_count) {
        task->result.canary = shown->runs[0];
        task->result.canary.log = own_text(task, shown->runs[0].log);
        task->result.canary.output = own_text(task, shown->runs[0].output);
    }
    if (task->result.status != RESULT_BUILD_FAILED || shown->status != RESULT_BUILD_FAILED)
        return;
    if (task->toolkit->language == LANGUAGE_HOST)
        task_fail(task, RESULT_UNSUPPORTED, "this worker's %s can't build anything for %s: its runtime may be missing",
                  task->toolkit->name, task->job.tool);
    else
        task_fail(task, RESULT_ERROR,
                  "this worker's CUDA %s can't build the canary either: run `warpwatch-worker doctor` there",
                  task->toolkit->name);
}

bool task_canary_was_seen(const Task *canary) {
    return verdict_canary_caught(&canary->result.runs[0], canary->tool);
}

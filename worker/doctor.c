/* `doctor`: tries each thing that a replay needs, and says how to mend what is wrong. */
#include "base/text.h"
#include "replay/tool_choice.h"
#include "worker/cli.h"
#include "worker/connection.h"
#include "worker/pipeline.h"

#include <stdio.h>

typedef enum { FINE, NOTE, FAULT } Health;

typedef struct {
    Host *host;
    int faults;
} Doctor;

G_GNUC_PRINTF(4, 5) static void say(Doctor *doctor, Health health, const char *subject, const char *format, ...) {
    enum { MAX_LINES = 11 };
    static const char *const labels[] = {"ok", "note", "FAULT"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", MAX_LINES + 1);
    for (int i = 0; lines[i]; i++) {
        g_autofree char *line = text_printable(i < MAX_LINES ? lines[i] : "...");
        printf("%-6s %-8s %s\n", i ? "" : labels[health], i ? "" : subject, line);
    }
    fflush(stdout);
    doctor->faults += health == FAULT;
}

static void check_toolkits(Doctor *doctor) {
    const GPtrArray *toolkits = doctor->host->toolkits;
    for (unsigned i = 0; i < toolkits->len; i++) {
        const Toolkit *toolkit = toolkits->pdata[i];
        if (toolkit->problem)
            say(doctor, toolkit->listed ? FAULT : NOTE, "toolkit", "%s is not used: %s", toolkit->path,
                toolkit->problem);
        else if (toolkit->language == LANGUAGE_HOST)
            say(doctor, FINE, "compiler", "%s: %s at %s", toolkit->name, toolkit->compiler, toolkit->path);
        else if (toolkit->language == LANGUAGE_PYTHON)
            say(doctor, FINE, "python", "%s: %s at %s, under the sanitizer of CUDA %s", toolkit->name,
                toolkit->compiler, toolkit->path, toolkit->sanitizer_from->name);
        else
            say(doctor, FINE, "toolkit", "%s: nvcc %s and sanitizer %s in %s, with %s", toolkit->name,
                toolkit->compiler, toolkit->sanitizer, toolkit->path, toolkit->host_compiler_version);
    }
    const GPtrArray *gpus = doctor->host->gpus;
    g_autoptr(GArray) cuda = gpus ? host_platforms(doctor->host, LANGUAGE_CUDA) : NULL;
    if (host_offer(doctor->host).toolkit_count == 0)
        say(doctor, FAULT, "toolkit", HOST_NO_TOOLKIT);
    else if (gpus && gpus->len && !cuda->len)
        say(doctor, FAULT, "toolkit",
            "there is no usable CUDA toolkit for the GPU: install some with warpwatch-install-toolkits");
}

static void report_canary(Doctor *doctor, const Task *canary) {
    const ReplayResult *result = &canary->result;
    g_autofree char *cell = g_strdup_printf("%s %s on %s", canary->job.toolkit, canary->job.tool, canary->job.arch);
    if (task_canary_was_seen(canary))
        say(doctor, FINE, "canary", "%s catches its bug", cell);
    else if (result->status == RESULT_UNSUPPORTED)
        say(doctor, NOTE, "canary", "%s: %s", cell, result->reason);
    else if (canary->toolkit->language == LANGUAGE_HOST)
        say(doctor, canary->toolkit->listed ? FAULT : NOTE, "canary",
            "%s misses its bug, so its clean runs won't count. Install the compiler's sanitizer runtimes "
            "(for clang, libclang-rt-dev).\n%s",
            cell, result->run_count ? result->runs[0].output : result->build_log ?: result->reason);
    else if (result->status == RESULT_BUILD_FAILED)
        say(doctor, FAULT, "canary",
            "%s doesn't build. If the host compiler is refused, install an older g++ or set "
            "host_compiler in [toolkit %s].\n%s",
            cell, canary->job.toolkit, result->build_log);
    else
        say(doctor, FAULT, "canary",
            "%s misses its bug, so its clean runs won't count. The sandbox's user needs "
            "access to /dev/nvidia*, and the GPU must allow debugging.\n%s%s",
            cell, result->reason ?: result->runs[0].log, result->runs[0].output ?: "");
}

static void add_canaries(GPtrArray *canaries, const Host *host, Language language, ToolFamily family) {
    g_autoptr(GArray) platforms = host_platforms(host, language);
    for (unsigned i = 0; i < platforms->len; i++) {
        const Platform *platform = &g_array_index(platforms, Platform, i);
        const char *name = platform->toolkit->name;
        for (Tool tool = TOOL_UNKNOWN; tool < TOOL_COUNT; tool++)
            if (tool_family(tool) == family && tool_replays(tool))
                g_ptr_array_add(
                    canaries,
                    task_new_canary(&(Job){
                        .toolkit = name, .sanitizer_toolkit = name, .arch = platform->arch, .tool = tool_name(tool)}));
    }
}

static void check_canaries(Doctor *doctor) {
    const Host *host = doctor->host;
    g_autoptr(GError) error = NULL;
    g_autoptr(Pipeline) pipeline = pipeline_new(host, &error);
    if (!pipeline) {
        say(doctor, FAULT, "cache", "%s", error->message);
        return;
    }
    g_autoptr(GPtrArray) canaries = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    add_canaries(canaries, host, LANGUAGE_CUDA, FAMILY_GPU);
    add_canaries(canaries, host, LANGUAGE_HOST, FAMILY_HOST);
    pipeline_run_all(pipeline, canaries);
    for (unsigned i = 0; i < canaries->len; i++)
        report_canary(doctor, canaries->pdata[i]);
}

static void check_server(Doctor *doctor, const Config *config) {
    g_autoptr(GError) error = NULL;
    g_autoptr(ServerConnection) connection = connection_new(config, &error);
    Claim claim = {.offer = host_offer(doctor->host)};
    claim.offer.id = "doctor";
    json_auto_t *request = claim_json(&claim);
    json_auto_t *reply = connection ? connection_call_json(connection, "POST", "claim", request, &error) : NULL;
    Assignment assignment;
    if (reply && assignment_read(reply, &assignment, &error))
        say(doctor, FINE, "server", "%s accepts the token", config->server);
    else
        say(doctor, config->server ? FAULT : NOTE, "server", "%s", error->message);
}

int command_doctor(const Config *config, G_GNUC_UNUSED const Options *options, G_GNUC_UNUSED GError **error) {
    g_autoptr(GError) sandbox_error = NULL, gpu_error = NULL;
    g_autoptr(Host) host = host_survey(config, FOR_ALL_TOOLS, &sandbox_error, &gpu_error);
    Doctor doctor = {host};
    say(&doctor, FINE, "config", "%s", config->path ?: "there is no " CONFIG_DEFAULT_PATH ", so the defaults apply");
    if (gpu_error)
        say(&doctor, FAULT, "driver", "%s", gpu_error->message);
    else if (!host->gpus->len)
        say(&doctor, NOTE, "driver", HOST_NO_GPU);
    for (unsigned i = 0; host->gpus && i < host->gpus->len; i++) {
        const Gpu *gpu = host->gpus->pdata[i];
        say(&doctor, FINE, "driver", "%s: %s (%s)", gpu->driver, gpu->name, gpu->arch);
    }
    if (sandbox_error) {
        say(&doctor, FAULT, "sandbox", "%s", sandbox_error->message);
    } else {
        say(&doctor, FINE, "sandbox", "%s runs as %s", host->sandbox->bwrap,
            host->sandbox->uid ? config->user : g_get_user_name());
        check_toolkits(&doctor);
    }
    if (!sandbox_error && !gpu_error)
        check_canaries(&doctor);
    check_server(&doctor, config);
    return doctor.faults ? EXIT_FAILURE : EXIT_SUCCESS;
}

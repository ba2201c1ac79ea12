#include "protocol/messages.h"

#include <string.h>

static const char *const status_names[] = {"ran", "build-failed", "unsupported", "timeout", "error"};

const char *result_status_name(ResultStatus status) {
    return status_names[status];
}

const char *language_name(Language language) {
    static const char *const names[] = {"cuda", "python", "host"};
    return names[language];
}

const char *job_type_name(JobType type) {
    return type == JOB_REDUCE ? "reduce" : "replay";
}

bool protocol_check_version(json_t *json, GError **error) {
    int64_t version = json_int_at(json, "protocol");
    return version == PROTOCOL_VERSION ||
           fail(error, ERROR_INVALID,
                "the message is in version %" G_GINT64_FORMAT " of the worker protocol, not %d: "
                "run the same release of the server and the worker",
                version, PROTOCOL_VERSION);
}

static bool check_list(json_t *list, size_t limit, const char *what, GError **error) {
    return (json_is_array(list) && json_array_size(list) <= limit) ||
           fail(error, ERROR_INVALID, "\"%s\" must be a list of at most %zu", what, limit);
}

static bool check_names(json_t *object, GError **error) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (json_string_length(value) > NAME_MAX_BYTES)
            return fail(error, ERROR_INVALID, "\"%s\" is longer than %d bytes", key, NAME_MAX_BYTES);
    }
    return true;
}

static void set_text(json_t *object, const char *key, const char *optional) {
    if (optional)
        json_object_set_new(object, key, json_text(optional));
}

/* Host compilers have a list of their own, so that a server that knows none can't take one for a CUDA toolkit. */
json_t *claim_json(const Claim *claim) {
    const Offer *offer = &claim->offer;
    json_t *gpus = json_array(), *toolkits = json_array(), *compilers = json_array();
    for (const GpuOffer *gpu = offer->gpus; gpu < offer->gpus + offer->gpu_count; gpu++)
        json_array_append_new(gpus, json_pack("{ss ss}", "name", gpu->name, "arch", gpu->arch));
    for (const ToolkitOffer *kit = offer->toolkits; kit < offer->toolkits + offer->toolkit_count; kit++)
        json_array_append_new(kit->language == LANGUAGE_HOST ? compilers : toolkits,
                              json_pack("{ss sb ss ss}", "name", kit->name, "python", kit->language == LANGUAGE_PYTHON,
                                        "compiler", kit->compiler, "sanitizer", kit->sanitizer));
    json_t *types = json_pack("[s s*]", job_type_name(JOB_REPLAY), offer->reduces ? job_type_name(JOB_REDUCE) : NULL);
    return json_pack("{si si ss ss ss ss ss so so so ss* so}", "protocol", PROTOCOL_VERSION, "max_jobs",
                     claim->max_jobs, "worker", offer->id, "host", offer->host, "pool", offer->pool, "system",
                     offer->system, "driver", offer->driver, "gpus", gpus, "toolkits", toolkits, "compilers", compilers,
                     "machine", offer->machine, "types", types);
}

static bool toolkits_read(json_t *list, const char *key, Language language, Offer *offer, GError **error) {
    if (!check_list(list, OFFER_MAX_TOOLKITS - offer->toolkit_count, key, error))
        return false;
    json_t *item;
    size_t i;
    json_array_foreach(list, i, item) {
        ToolkitOffer *kit = &offer->toolkits[offer->toolkit_count++];
        kit->language = json_is_true(json_object_get(item, "python")) ? LANGUAGE_PYTHON : language;
        if (!check_names(item, error) || !json_read(item, error, "{ss ss ss *}", "name", &kit->name, "compiler",
                                                    &kit->compiler, "sanitizer", &kit->sanitizer))
            return false;
    }
    return true;
}

bool claim_read(json_t *json, Claim *claim, GError **error) {
    *claim = (Claim){0};
    Offer *offer = &claim->offer;
    json_t *gpus, *toolkits, *compilers = json_object_get(json, "compilers"), *item;
    size_t i;
    if (!protocol_check_version(json, error) || !check_names(json, error) ||
        !json_read(json, error, "{si ss ss ss ss ss so so *}", "max_jobs", &claim->max_jobs, "worker", &offer->id,
                   "host", &offer->host, "pool", &offer->pool, "system", &offer->system, "driver", &offer->driver,
                   "gpus", &gpus, "toolkits", &toolkits) ||
        !check_list(gpus, OFFER_MAX_GPUS, "gpus", error) ||
        !toolkits_read(toolkits, "toolkits", LANGUAGE_CUDA, offer, error))
        return false;
    if (json_array_size(compilers) && (!json_read(json, error, "{ss *}", "machine", &offer->machine) ||
                                       !toolkits_read(compilers, "compilers", LANGUAGE_HOST, offer, error)))
        return false;
    claim->max_jobs = CLAMP(claim->max_jobs, 0, WORKER_MAX_JOBS);
    json_array_foreach(gpus, i, item) {
        GpuOffer *gpu = &offer->gpus[offer->gpu_count++];
        if (!check_names(item, error) || !json_read(item, error, "{ss ss *}", "name", &gpu->name, "arch", &gpu->arch))
            return false;
    }
    json_array_foreach(json_object_get(json, "types"), i, item) {
        offer->reduces |= g_strcmp0(json_string_value(item), job_type_name(JOB_REDUCE)) == 0;
    }
    return true;
}

static json_t *job_json(const Job *job) {
    json_t *options = json_array();
    for (const char *const *option = job->options; *option; option++)
        json_array_append_new(options, json_text(*option));
    json_t *json = json_pack(
        "{ss ss ss ss* ss ss ss ss sb sb si so sO* ss*}", "type", job_type_name(job->type), "lease", job->lease,
        "file_name", job->file_name, "file_digest", job->file_digest, "toolkit", job->toolkit, "sanitizer_toolkit",
        job->sanitizer_toolkit, "arch", job->arch, "tool", job->tool, "check_leaks", job->check_leaks, "check_unused",
        job->check_unused, "runs", job->runs, "options", options, "goal", job->goal, "good_toolkit", job->good_toolkit);
    if (job->type == JOB_REDUCE)
        json_object_set_new(json, "seconds", json_integer(job->seconds));
    return json;
}

json_t *assignment_json(const Assignment *assignment) {
    json_t *jobs = json_array();
    for (unsigned i = 0; i < assignment->job_count; i++)
        json_array_append_new(jobs, job_json(&assignment->jobs[i]));
    return json_pack("{si si so}", "protocol", PROTOCOL_VERSION, "lease_seconds", assignment->lease_seconds, "jobs",
                     jobs);
}

static bool job_read(json_t *json, Job *job, GError **error) {
    job->type = g_strcmp0(json_text_at(json, "type"), job_type_name(JOB_REDUCE)) == 0 ? JOB_REDUCE : JOB_REPLAY;
    job->check_leaks = json_is_true(json_object_get(json, "check_leaks"));
    job->check_unused = json_is_true(json_object_get(json, "check_unused"));
    for (size_t i = 0; i < JOB_MAX_OPTIONS; i++)
        job->options[i] = json_string_value(json_array_get(json_object_get(json, "options"), i));
    if (!check_names(json, error) ||
        !json_read(json, error, "{ss ss ss ss ss ss si s?s s?o s?s s?i *}", "lease", &job->lease, "file_name",
                   &job->file_name, "toolkit", &job->toolkit, "sanitizer_toolkit", &job->sanitizer_toolkit, "arch",
                   &job->arch, "tool", &job->tool, "runs", &job->runs, "file_digest", &job->file_digest, "goal",
                   &job->goal, "good_toolkit", &job->good_toolkit, "seconds", &job->seconds) ||
        !tool_check_name("tool", job->tool, error))
        return false;
    return (job->runs >= 1 && job->runs <= JOB_MAX_RUNS) ||
           fail(error, ERROR_INVALID, "a job has 1 to %d runs, not %d", JOB_MAX_RUNS, job->runs);
}

bool assignment_read(json_t *json, Assignment *assignment, GError **error) {
    *assignment = (Assignment){0};
    json_t *jobs, *item;
    size_t i;
    if (!protocol_check_version(json, error) ||
        !json_read(json, error, "{si so *}", "lease_seconds", &assignment->lease_seconds, "jobs", &jobs) ||
        !check_list(jobs, WORKER_MAX_JOBS, "jobs", error))
        return false;
    json_array_foreach(jobs, i, item) {
        if (!job_read(item, &assignment->jobs[assignment->job_count++], error))
            return false;
    }
    return true;
}

json_t *leases_json(const Leases *leases) {
    json_t *list = json_array();
    for (unsigned i = 0; i < leases->count; i++)
        json_array_append_new(list, json_string(leases->leases[i]));
    return json_pack("{si ss so}", "protocol", PROTOCOL_VERSION, "worker", leases->worker, "leases", list);
}

bool leases_read(json_t *json, Leases *leases, GError **error) {
    *leases = (Leases){0};
    json_t *list, *item;
    size_t i;
    if (!protocol_check_version(json, error) || !check_names(json, error) ||
        !json_read(json, error, "{ss so *}", "worker", &leases->worker, "leases", &list) ||
        !check_list(list, WORKER_MAX_JOBS, "leases", error))
        return false;
    json_array_foreach(list, i, item) {
        if (!(leases->leases[leases->count++] = json_string_value(item)))
            return fail(error, ERROR_INVALID, "leases must be a list of strings");
    }
    return true;
}

static json_t *run_json(const ProgramRun *run) {
    return json_pack("{so si sb ss* sb si so*}", "log", json_text(run->log), "exit_code", run->exit_code, "timed_out",
                     run->timed_out, "stopped", run->stopped, "cut", run->cut, "milliseconds", run->milliseconds,
                     "output", run->output ? json_text(run->output) : NULL);
}

static bool run_read(json_t *json, ProgramRun *run, GError **error) {
    run->timed_out = json_is_true(json_object_get(json, "timed_out"));
    run->cut = json_is_true(json_object_get(json, "cut"));
    return json_read(json, error, "{ss si s?s s?i s?s *}", "log", &run->log, "exit_code", &run->exit_code, "stopped",
                     &run->stopped, "milliseconds", &run->milliseconds, "output", &run->output);
}

static const struct {
    const char *key;
    size_t offset;
} result_texts[] = {
    {"reason", offsetof(ReplayResult, reason)},
    {"compiler", offsetof(ReplayResult, compiler)},
    {"host_compiler", offsetof(ReplayResult, host_compiler)},
    {"sanitizer", offsetof(ReplayResult, sanitizer)},
    {"driver", offsetof(ReplayResult, driver)},
    {"gpu", offsetof(ReplayResult, gpu)},
    {"system", offsetof(ReplayResult, system)},
    {"build_command", offsetof(ReplayResult, build_command)},
    {"run_command", offsetof(ReplayResult, run_command)},
    {"control_command", offsetof(ReplayResult, control_command)},
    {"build_log", offsetof(ReplayResult, build_log)},
};

json_t *result_json(const ReplayResult *result) {
    json_t *runs = json_array();
    for (unsigned i = 0; i < result->run_count; i++)
        json_array_append_new(runs, run_json(&result->runs[i]));
    json_t *json =
        json_pack("{si ss ss sb so so* so*}", "protocol", PROTOCOL_VERSION, "status",
                  result_status_name(result->status), "tool", result->tool, "build_cached", result->build_cached,
                  "runs", runs, "canary", result->canary.log ? run_json(&result->canary) : NULL, "control",
                  result->control.log ? run_json(&result->control) : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(result_texts); i++)
        set_text(json, result_texts[i].key, G_STRUCT_MEMBER(const char *, result, result_texts[i].offset));
    return json;
}

static bool status_read(const char *name, ResultStatus *status, GError **error) {
    for (*status = RESULT_RAN; *status <= RESULT_ERROR; (*status)++)
        if (strcmp(name, status_names[*status]) == 0)
            return true;
    return fail(error, ERROR_INVALID, "\"%s\" is not the status of a result", name);
}

bool result_read(json_t *json, ReplayResult *result, GError **error) {
    *result = (ReplayResult){.build_cached = json_is_true(json_object_get(json, "build_cached"))};
    const char *status;
    json_t *runs, *canary = NULL, *control = NULL, *item;
    size_t i;
    if (!protocol_check_version(json, error) ||
        !json_read(json, error, "{ss ss so s?o s?o *}", "status", &status, "tool", &result->tool, "runs", &runs,
                   "canary", &canary, "control", &control) ||
        !status_read(status, &result->status, error) || !tool_check_name("tool", result->tool, error) ||
        !check_list(runs, JOB_MAX_RUNS, "runs", error) || (canary && !run_read(canary, &result->canary, error)) ||
        (control && !run_read(control, &result->control, error)))
        return false;
    for (i = 0; i < G_N_ELEMENTS(result_texts); i++)
        G_STRUCT_MEMBER(const char *, result, result_texts[i].offset) = json_text_at(json, result_texts[i].key);
    json_array_foreach(runs, i, item) {
        if (!run_read(item, &result->runs[result->run_count++], error))
            return false;
    }
    return result->status != RESULT_RAN || result->run_count > 0 ||
           fail(error, ERROR_INVALID, "a result whose status is \"ran\" needs at least one run");
}

json_t *expectation_json(const Expectation *expectation) {
    return json_pack("{ss* ss* ss* ss*}", "kind", expectation->kind, "access", expectation->access, "kernel",
                     expectation->kernel, "api", expectation->api);
}

bool expectation_read(json_t *json, Expectation *expectation, GError **error) {
    *expectation = (Expectation){0};
    return json_read(json, error, "{s?s s?s s?s s?s}", "kind", &expectation->kind, "access", &expectation->access,
                     "kernel", &expectation->kernel, "api", &expectation->api);
}

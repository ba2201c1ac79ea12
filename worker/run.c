/* `run`: takes jobs from the server and returns their results. */
#include "base/log.h"
#include "worker/cli.h"
#include "worker/connection.h"
#include "worker/lease_holder.h"
#include "worker/pipeline.h"
#include "worker/process.h"
#include "worker/reduce_job.h"

enum { POLL_SECONDS = 1, WAKE_MILLISECONDS = 100, DRAIN_PATIENCE_SECONDS = 300 };

typedef struct {
    ServerConnection *connection;
    LeaseHolder *holder;
    Pipeline *pipeline;
    const Host *host;
    GPtrArray *reductions; /* of ReduceJob: one, but for a moment after a cancel */
    Offer offer;
    bool drain;
    gint64 outage_start; /* 0 while the server answers */
} Worker;

/* Whether to try a call again. It waits a moment first, and logs only the start and the end of an outage. */
static bool should_retry(Worker *worker, const GError *problem) {
    if (!problem || problem->code != ERROR_BUSY) {
        if (worker->outage_start)
            log_line("the server answers again");
        worker->outage_start = 0;
        return false;
    }
    if (!worker->outage_start) {
        log_line("%s; trying again every second", problem->message);
        worker->outage_start = g_get_monotonic_time();
    }
    /* A cluster's worker must not sit on a GPU through a long outage. */
    if (lease_holder_saw_stop_signal(worker->holder) ||
        (worker->drain && worker->outage_start < seconds_from_now(-DRAIN_PATIENCE_SECONDS)))
        return false;
    g_usleep(POLL_SECONDS * G_USEC_PER_SEC);
    return true;
}

static GBytes *call_for_task(Worker *worker, Task *task, const char *route, const json_t *body, GError **error) {
    g_autofree char *path = lease_path(task->job.lease, route);
    for (;; g_clear_error(error)) {
        GBytes *reply = connection_call(worker->connection, body ? "POST" : "GET", path, body, error);
        if (!should_retry(worker, *error))
            return reply;
    }
}

static void fetch_sources(Worker *worker, Task *task) {
    if ((task->sources = lease_holder_find_sources(worker->holder, &task->job)))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = call_for_task(worker, task, "reproducer", NULL, &error);
    if (!bytes || !(task->sources = sources_open(task->job.file_name, bytes, &error)))
        task_fail(task, RESULT_ERROR, "%s", error->message);
    if (!bytes && error->code != ERROR_INVALID)
        task->cancelled = true;
}

static void start_task(Worker *worker, Task *task) {
    fetch_sources(worker, task);
    if (task->job.type == JOB_REDUCE)
        g_ptr_array_add(worker->reductions, reduce_job_start(worker->host, worker->pipeline, task));
    else
        pipeline_add(worker->pipeline, task);
}

/* How many jobs it got, or -1. */
static int claim_jobs(Worker *worker, GError **error) {
    /* A reduction takes no replay's place, other than among the leases. */
    int room = MIN(pipeline_capacity(worker->pipeline), WORKER_MAX_JOBS - (int)worker->reductions->len);
    Claim claim = {worker->offer, room - lease_holder_count(worker->holder, JOB_REPLAY)};
    if (claim.max_jobs <= 0)
        return 0;
    json_auto_t *request = claim_json(&claim);
    json_auto_t *reply = connection_call_json(worker->connection, "POST", "claim", request, error);
    Assignment assignment;
    if (!reply || !assignment_read(reply, &assignment, error))
        return -1;
    /* All are held before any is fetched, which may take longer than a lease. */
    Task *tasks[WORKER_MAX_JOBS];
    int count = MIN((int)assignment.job_count, claim.max_jobs);
    for (int i = 0; i < count; i++)
        lease_holder_add(worker->holder, tasks[i] = task_new(&assignment.jobs[i]), assignment.lease_seconds);
    for (int i = 0; i < count; i++)
        start_task(worker, tasks[i]);
    return count;
}

static void release(Worker *worker, const char *lease, GError **error) {
    g_autofree char *path = lease_path(lease, "release");
    g_autoptr(GBytes) reply = connection_call(worker->connection, "POST", path, NULL, error);
}

static void finish_task(Worker *worker, Task *task) {
    const Job *job = &task->job;
    const ReplayResult *result = &task->result;
    g_autoptr(GError) error = NULL;
    const char *news = "given up";
    if (task->cancelled || lease_holder_saw_stop_signal(worker->holder)) {
        release(worker, job->lease, NULL);
    } else {
        json_auto_t *message = result_json(result);
        g_autoptr(GBytes) reply = call_for_task(worker, task, "result", message, &error);
        news = reply ? result->reason ?: result_status_name(result->status) : error->message;
    }
    log_line("%s, built by %s, under %s %s on %s: %s", job->file_name, job->toolkit, job->sanitizer_toolkit, job->tool,
             job->arch, news);
    lease_holder_drop(worker->holder, task);
    task_free(task);
}

/* Whether any had ended. */
static bool finish_reductions(Worker *worker) {
    unsigned before = worker->reductions->len;
    for (unsigned i = before; i-- > 0;) {
        if (!reduce_job_has_ended(worker->reductions->pdata[i]))
            continue;
        g_autoptr(Task) task = reduce_job_join(g_ptr_array_remove_index(worker->reductions, i));
        /* Unless its last message has ended the lease, this does, and the server keeps the best program that it has. */
        release(worker, task->job.lease, NULL);
        lease_holder_drop(worker->holder, task);
    }
    return worker->reductions->len < before;
}

static bool work(Worker *worker, GError **error) {
    for (gint64 next_claim = 0; !lease_holder_saw_stop_signal(worker->holder);) {
        if (g_get_monotonic_time() >= next_claim) {
            g_autoptr(GError) problem = NULL;
            int claimed = claim_jobs(worker, &problem);
            if (should_retry(worker, problem))
                continue;
            if (problem && !lease_holder_saw_stop_signal(worker->holder)) {
                g_propagate_error(error, g_steal_pointer(&problem));
                return false;
            }
            if (worker->drain && lease_holder_count(worker->holder, JOB_REPLAY) == 0 && worker->reductions->len == 0)
                break;
            next_claim = seconds_from_now(claimed > 0 ? 0 : POLL_SECONDS);
        }
        Task *task = pipeline_next(worker->pipeline, WAKE_MILLISECONDS);
        if (task)
            finish_task(worker, task);
        if (finish_reductions(worker) || task)
            next_claim = 0;
    }
    return true;
}

static void release_all(Worker *worker) {
    g_auto(GStrv) leases = lease_holder_drop_all(worker->holder);
    for (unsigned i = 0; i < worker->reductions->len; i++)
        task_free(reduce_job_join(worker->reductions->pdata[i]));
    for (char **lease = leases; *lease; lease++) {
        g_autoptr(GError) error = NULL;
        release(worker, *lease, &error);
        if (g_error_matches(error, WW_ERROR, ERROR_BUSY))
            return;
    }
}

static void announce(const Config *config, const Offer *offer) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < offer->toolkit_count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", offer->toolkits[i].name);
    if (offer->gpu_count)
        g_string_append_printf(names, " on %u x %s", offer->gpu_count, offer->gpus[0].name);
    log_line("offering %s to %s", names->str, config->server);
}

int command_run(const Config *config, const Options *options, GError **error) {
    stop_signals_block();
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(ServerConnection) connection = connection_new(config, error);
    g_autoptr(Host) host = connection ? host_new(config, FOR_ALL_TOOLS, error) : NULL;
    if (!host)
        return EXIT_TROUBLE;
    g_autoptr(Pipeline) pipeline = pipeline_new(host, error);
    g_autoptr(LeaseHolder) holder = pipeline ? lease_holder_new(config, id, error) : NULL;
    if (!holder)
        return EXIT_TROUBLE;

    g_autoptr(GPtrArray) reductions = g_ptr_array_new();
    Worker worker = {connection, holder, pipeline, host, reductions, host_offer(host), options->drain};
    worker.offer.id = id;
    worker.offer.pool = options->pool ?: "";
    announce(config, &worker.offer);
    bool ok = work(&worker, error);
    release_all(&worker);
    return ok ? EXIT_SUCCESS : EXIT_TROUBLE;
}

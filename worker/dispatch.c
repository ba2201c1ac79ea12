/* `dispatch`: turns waiting work into Slurm jobs, each a worker that drains the queue. It keeps no state: Slurm's
 * queue says which workers there are, and Slurm decides where and when they run. */
#include "base/log.h"
#include "base/text.h"
#include "worker/cli.h"
#include "worker/command.h"
#include "worker/connection.h"
#include "worker/process.h"

enum { MAX_PAUSE_SECONDS = 600 };

typedef struct {
    const Config *config;
    ServerConnection *connection;
    char *job_name;
    GStrv sbatch;
    /* Workers that can't start, on a node without the toolkits say, must not be submitted again and again. */
    gint64 waiting_at_submit, next_submit;
    int pause_seconds;
} Dispatcher;

static GStrv sbatch_command(const Config *config, const char *job_name, GError **error) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autoptr(GString) worker = g_string_new("exec");
    command_add(worker, self, "run", "--drain", "--pool", config->pool);
    command_add(worker, "--server", config->server, "--token-file", config->token_file);
    if (config->path)
        command_add(worker, "--config", config->path);
    g_autofree char *gres = g_strconcat("--gres=", config->gres, NULL);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "sbatch", "--parsable", "--no-requeue", gres, NULL);
    g_strv_builder_addv(command, (const char **)config->sbatch_options);
    g_strv_builder_add_many(command, "--job-name", job_name, "--wrap", worker->str, NULL);
    return g_strv_builder_end(command);
}

static bool count_waiting(const Dispatcher *dispatcher, gint64 *waiting, GError **error) {
    g_autofree char *pool = g_uri_escape_string(dispatcher->config->pool, NULL, false);
    g_autofree char *path = g_strconcat("waiting?pool=", pool, NULL);
    json_auto_t *reply = connection_call_json(dispatcher->connection, "GET", path, NULL, error);
    *waiting = json_int_at(reply, "waiting");
    return reply;
}

static bool count_workers(const Dispatcher *dispatcher, int *count, GError **error) {
    const char *query[] = {"squeue",
                           "--me",
                           "--all", /* hidden partitions too */
                           "--noheader",
                           "--name",
                           dispatcher->job_name,
                           "--format=%i",
                           "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED",
                           NULL};
    g_autofree char *output = process_output(query, NULL, error);
    if (!output)
        return false;
    g_auto(GStrv) ids = g_strsplit(g_strstrip(output), "\n", -1);
    *count = (int)g_strv_length(ids);
    return true;
}

static bool submit_workers(Dispatcher *dispatcher, GError **error) {
    const Config *config = dispatcher->config;
    gint64 waiting;
    int workers = 0;
    if (!count_waiting(dispatcher, &waiting, error) || (waiting && !count_workers(dispatcher, &workers, error)))
        return false;
    bool has_progressed = waiting < dispatcher->waiting_at_submit;
    if (has_progressed)
        dispatcher->waiting_at_submit = dispatcher->next_submit = dispatcher->pause_seconds = 0;
    gint64 wanted = MIN((waiting + config->jobs_per_worker - 1) / config->jobs_per_worker, config->max_workers);
    if (workers >= wanted || g_get_monotonic_time() < dispatcher->next_submit)
        return true;

    if (dispatcher->waiting_at_submit && workers == 0)
        log_line("the last workers ended without taking the work: see their output, or run `doctor` on a node");
    dispatcher->waiting_at_submit = waiting;
    dispatcher->pause_seconds = MIN(MAX(2 * dispatcher->pause_seconds, config->poll_seconds), MAX_PAUSE_SECONDS);
    dispatcher->next_submit = seconds_from_now(dispatcher->pause_seconds);
    for (; workers < wanted; workers++) {
        g_autofree char *id = process_output((const char *const *)dispatcher->sbatch, NULL, error);
        if (!id)
            return false;
        log_line("submitted Slurm job %s for %d waiting job%s", g_strstrip(id), (int)waiting, text_plural(waiting));
    }
    return true;
}

int command_dispatch(const Config *config, G_GNUC_UNUSED const Options *options, GError **error) {
    g_autofree char *job_name = g_strconcat("warpwatch-", config->pool, NULL);
    g_autoptr(ServerConnection) connection = connection_new(config, error);
    g_auto(GStrv) sbatch = connection ? sbatch_command(config, job_name, error) : NULL;
    if (!sbatch)
        return EXIT_TROUBLE;
    g_autofree char *found = g_find_program_in_path("sbatch");
    if (!found) {
        g_set_error(error, WW_ERROR, ERROR_NOT_FOUND, "there is no sbatch on the PATH: run this on a submit host");
        return EXIT_TROUBLE;
    }
    stop_signals_block();
    log_line("dispatching the work of %s to Slurm as %s", config->server, job_name);
    Dispatcher dispatcher = {config, connection, job_name, sbatch};
    do {
        g_autoptr(GError) problem = NULL;
        if (submit_workers(&dispatcher, &problem))
            continue;
        /* The server and Slurm come back by themselves; a wrong token or address doesn't. */
        if (problem->domain == WW_ERROR && (problem->code == ERROR_INVALID || problem->code == ERROR_GONE)) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return EXIT_TROUBLE;
        }
        log_line("%s", problem->message);
    } while (!stop_signal_wait(config->poll_seconds * 1000));
    return EXIT_SUCCESS;
}

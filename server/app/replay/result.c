#include "app/replay/result.h"

#include "app/notify.h"
#include "app/replay.h"
#include "app/replay/lease.h"
#include "base/compress.h"
#include "store/replay/cell.h"

enum { COMPRESSION_LEVEL = 1 };

static void step_clear(void *step) {
    g_bytes_unref(((CellStep *)step)->compressed_log);
}

static void add_step(GArray *steps, CellStep step, const char *log) {
    step.log_size = strlen(log);
    step.compressed_log = compress_bytes(log, step.log_size, COMPRESSION_LEVEL);
    g_array_append_val(steps, step);
}

static void add_run(GArray *steps, const char *phase, const char *command, const char *ending, const ProgramRun *run) {
    bool has_output = run->output && *run->output;
    g_autofree char *log =
        g_strconcat(run->log, has_output ? "\n[the program's own output]\n" : NULL, run->output, NULL);
    add_step(steps, (CellStep){phase, command, ending, run}, log);
}

static GArray *steps_of(const ReplayResult *result, const Judgement *judgement) {
    GArray *steps = g_array_new(false, false, sizeof(CellStep));
    g_array_set_clear_func(steps, step_clear);
    if (result->build_command || result->build_log)
        add_step(steps, (CellStep){"build", result->build_command, result->run_count ? "ok" : "failed"},
                 result->build_log ?: "");
    if (result->canary.log)
        add_run(steps, "canary", NULL, judgement->canary_caught ? "caught" : "missed", &result->canary);
    for (unsigned i = 0; i < result->run_count; i++)
        add_run(steps, "run", result->run_command, run_outcome_name(judgement->outcomes[i]), &result->runs[i]);
    if (result->control.log)
        add_run(steps, "control", result->control_command, run_outcome_name(judgement->control_outcome),
                &result->control);
    return steps;
}

static bool unchanged(const char *then, const char *now) {
    return !now || g_strcmp0(then, now) == 0;
}

/* Runs add up while the set-up stays the same, so that a lucky re-run can't hide a race that was seen. */
static bool adds_to_earlier(const Cell *cell, const StoredJob *job, const ReplayResult *result) {
    bool same_toolkit = unchanged(cell->compiler, result->compiler) && unchanged(cell->sanitizer, result->sanitizer);
    /* The server's own further runs may go to any host that offers the cell. */
    bool same_host = cell->follow_ups || (unchanged(cell->driver, result->driver) && unchanged(cell->gpu, result->gpu));
    return verdict_decides(cell->verdict) && cell->recorded == job->recorded && same_toolkit && same_host;
}

static void announce(Db *db, const StoredReproducer *reproducer, const Cell *cell, Verdict earlier, int64_t now) {
    const char *before = verdict_name(earlier), *verdict = verdict_name(cell->verdict);
    if (earlier == cell->verdict || cell->sanitizer_from)
        return;
    g_autofree char *change = g_strconcat(verdict, before ? ", was " : NULL, before, NULL);
    g_autofree char *news =
        g_strdup_printf("%s on %s%s (%s): %s", reproducer->name, reproducer->language == LANGUAGE_CUDA ? "CUDA " : "",
                        cell->environment, cell->architecture, g_strdelimit(change, "-", ' '));
    replay_log_activity(db, reproducer, NULL, "replay-verdict", json_sprintf("replayed %s", news), now);
    json_auto_t *details =
        json_pack("{so so sI ss ss ss? ss}", "reason", json_sprintf("Replayed %s.", news), "cell",
                  json_sprintf("%" G_GINT64_FORMAT, cell->id), "reproducer", (json_int_t)reproducer->id, "environment",
                  cell->environment, "architecture", cell->architecture, "from", before, "to", verdict);
    notify_add(db, reproducer->project_id, NEWS_REPLAY_VERDICT, reproducer->issue_id, NULL, details, now);
}

/* A result, which is judged and compressed before the writer sees it. */
typedef struct {
    LeaseQuery lease;
    const ReplayResult *result;
    Judgement *judgement;
    const GArray *steps;
    int64_t now;
} Finishing;

/* What the result leaves unsaid stays as `cell` has it. */
static void set_result(Cell *cell, const ReplayResult *result, const Judgement *judgement) {
    cell->verdict = judgement->verdict;
    cell->reason = judgement->reason;
    cell->hits = judgement->hits;
    cell->runs = judgement->runs;
    cell->compiler = result->compiler ?: cell->compiler;
    cell->host_compiler = result->host_compiler ?: cell->host_compiler;
    cell->sanitizer = result->sanitizer ?: cell->sanitizer;
    cell->driver = result->driver ?: cell->driver;
    cell->gpu = result->gpu ?: cell->gpu;
    cell->system = result->system ?: cell->system;
}

static void store_cell(Db *db, const Finishing *finishing, const LeasedJob *leased, const Cell *before) {
    Judgement *judgement = finishing->judgement;
    json_auto_t *others = faults_json(judgement->others->faults);
    g_autofree char *others_text = json_to_text(others), *state_reason = NULL;
    Cell cell = *before;
    if (adds_to_earlier(before, &leased->job, finishing->result)) {
        if (before->hits && !verdict_decides(judgement->verdict))
            state_reason = g_strdup_printf("The last attempt ended as %s. %s", verdict_name(judgement->verdict),
                                           judgement->reason);
        verdict_add_earlier(judgement, before->hits, before->runs);
    } else {
        cell = (Cell){before->id, before->environment, before->architecture, before->sanitizer_from};
        cell_steps_delete(db, cell.id);
    }
    set_result(&cell, finishing->result, judgement);
    cell.state_reason = state_reason;
    cell.other_findings = others_text;
    cell.worker = leased->job.worker;
    cell.recorded = leased->job.recorded;
    cell.finished_at = finishing->now;
    cell_finish(db, &cell);
    cell_steps_add(db, cell.id, finishing->steps, CELL_MAX_STEPS);
    announce(db, &leased->reproducer, &cell, before->verdict, finishing->now);
}

static bool store_result(Db *db, void *context, GError **error) {
    const Finishing *finishing = context;
    g_auto(LeasedJob) leased = {0};
    if (!leased_job_find(db, finishing->lease.scope, finishing->lease.lease, &leased, error))
        return false;
    g_autoptr(Grid) grid = grid_load(db, &leased.reproducer, finishing->now);
    const Cell *before = grid_find(grid, leased.job.cell_id);
    if (before)
        store_cell(db, finishing, &leased, before);
    replay_follow_up(db, &leased.reproducer, finishing->now);
    return true;
}

/* Each run's step repeats the command, and every read of the grid repeats the rest. */
static bool check_lengths(const ReplayResult *result, GError **error) {
    const struct {
        const char *name, *text;
        int limit;
    } fields[] = {
        {"compiler", result->compiler, NAME_MAX_BYTES},
        {"host_compiler", result->host_compiler, NAME_MAX_BYTES},
        {"sanitizer", result->sanitizer, NAME_MAX_BYTES},
        {"driver", result->driver, NAME_MAX_BYTES},
        {"gpu", result->gpu, NAME_MAX_BYTES},
        {"system", result->system, NAME_MAX_BYTES},
        {"reason", result->reason, RESULT_TEXT_MAX_BYTES},
        {"run_command", result->run_command, RESULT_TEXT_MAX_BYTES},
        {"control_command", result->control_command, RESULT_TEXT_MAX_BYTES},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].text && strlen(fields[i].text) > (size_t)fields[i].limit)
            return fail(error, ERROR_INVALID, "\"%s\" is longer than %d bytes", fields[i].name, fields[i].limit);
    return true;
}

bool replay_finish(App *app, int64_t scope, const char *lease, const ReplayResult *result, int64_t now,
                   GError **error) {
    g_auto(LeasedJob) leased = {0};
    LeaseQuery query = {scope, lease, JOB_REPLAY, &leased};
    if (!check_lengths(result, error) || !store_read(app->store, leased_job_read, &query, error))
        return false;
    Job job = leased_job_message(&leased);
    if (!g_str_equal(result->tool, job.tool))
        return fail(error, ERROR_INVALID, "the job was for %s, but the result is of %s", job.tool, result->tool);
    g_auto(Judgement) judgement = {0};
    verdict_judge(result, leased.reproducer.goal, &job, &judgement);
    g_autoptr(GArray) steps = steps_of(result, &judgement);
    return store_write(app->store, store_result, &(Finishing){query, result, &judgement, steps, now}, error);
}

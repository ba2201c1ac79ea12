#include "app/replay/reduction.h"

#include "app/replay.h"
#include "app/replay/lease.h"
#include "store/replay/cell.h"
#include "store/replay/reduction.h"
#include "store/replay/worker.h"

enum { SHOWN_CODE_MAX_BYTES = 64 << 10, REASON_MAX_BYTES = 4096 };

/* Attaches the best program, if there is one. `actor` is NULL unless a person ends it. */
static void end(Db *db, const StoredReproducer *reproducer, const char *state, const char *reason, const char *actor,
                int64_t now) {
    g_auto(StoredReduction) reduction = {0};
    g_auto(StoredReproducer) best = {0};
    g_autoptr(GBytes) content = NULL;
    if (!reduction_find(db, reproducer->id, &reduction))
        return;
    if (reduction_load_best(db, reduction.id, &best, &content))
        replay_store(db, &best, content, reduction.started_by, now);
    reduction_end(db, reduction.id, state, reason, best.id, now);
    replay_log_activity(db, reproducer, actor, "reduction-ended",
                        best.id ? json_sprintf("reduced %s to %s", reproducer->name, best.name)
                                : json_sprintf("ended the reduction of %s without a result", reproducer->name),
                        now);
}

void reduction_fail(Db *db, const StoredReproducer *reproducer, const char *reason, int64_t now) {
    end(db, reproducer, reduction_end_name(REDUCTION_FAILED), reason, NULL, now);
}

bool reduction_interrupt(Db *db, const StoredReproducer *reproducer, const char *reason, int64_t now) {
    g_auto(StoredReduction) reduction = {0};
    if (!reduction_find(db, reproducer->id, &reduction) || !reduction.has_best)
        return false;
    end(db, reproducer, "interrupted", reason, NULL, now);
    return true;
}

static bool is_under_way(Db *db, const StoredReproducer *reproducer) {
    g_auto(StoredReduction) reduction = {0};
    return reduction_find(db, reproducer->id, &reduction) && !reduction.has_ended;
}

bool reduction_cancel(Db *db, const StoredReproducer *reproducer, const char *actor, int64_t now, GError **error) {
    if (!is_under_way(db, reproducer))
        return fail(error, ERROR_CONFLICT, "%s is not being reduced", reproducer->name);
    g_autofree char *reason = g_strdup_printf("Cancelled by %s.", actor);
    end(db, reproducer, "cancelled", reason, actor, now);
    return true;
}

bool reduction_start(Db *db, const StoredReproducer *reproducer, int seconds, const char *actor, int64_t now,
                     GError **error) {
    if (!reduction_check_language(reproducer->language, reproducer->name, error))
        return false;
    if (is_under_way(db, reproducer))
        return fail(error, ERROR_CONFLICT, "%s is being reduced already", reproducer->name);
    if (!replay_check_room(db, reproducer->issue_id, error))
        return false;
    reduction_insert(db, reproducer->id, seconds, actor, now);
    replay_log_activity(db, reproducer, actor, "reduction-started",
                        json_sprintf("began to reduce %s", reproducer->name), now);
    reduction_advance(db, reproducer, now);
    return true;
}

/* A cell that waits for a worker may wait for days, so it holds things up only while it is the last hope. */
static bool has_settled(const Grid *grid) {
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const Cell *cell = grid_cell(grid, i);
        if (cell_has_job(cell) && !(cell->state == CELL_WAITING && grid->confirmed))
            return false;
    }
    return grid->cells->len > 0;
}

/* NULL unless the reproducer's reduction is pending and its grid has settled. */
static Grid *load_due(Db *db, const StoredReproducer *reproducer, int64_t now, StoredReduction *reduction) {
    if (!reduction_find(db, reproducer->id, reduction) || !reduction->is_pending)
        return NULL;
    g_autoptr(Grid) grid = grid_load(db, reproducer, now);
    return has_settled(grid) ? g_steal_pointer(&grid) : NULL;
}

bool reduction_can_advance(Db *db, const StoredReproducer *reproducer, int64_t now) {
    g_auto(StoredReduction) reduction = {0};
    g_autoptr(Grid) grid = load_due(db, reproducer, now, &reduction);
    return grid != NULL;
}

static bool has_worker(Db *db, const StoredReproducer *reproducer, const Cell *bad, const Cell *good) {
    return worker_offers(db, reproducer, JOB_REDUCE, bad->environment, good->environment, bad->architecture);
}

/* A good and a bad neighbour that one worker has; else the newest bad version, if possible one that a worker has. */
static VersionChange choose_cells(Db *db, const StoredReproducer *reproducer, const Grid *grid) {
    for (unsigned i = 0; i < grid->changes->len; i++) {
        const VersionChange *change = &g_array_index(grid->changes, VersionChange, i);
        if (has_worker(db, reproducer, change->bad, change->good))
            return *change;
    }
    VersionChange chosen = {0};
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const Cell *cell = grid_cell(grid, i);
        if (cell_is_bad(cell) && (!chosen.bad || has_worker(db, reproducer, cell, cell)))
            chosen.bad = cell;
    }
    return chosen;
}

void reduction_advance(Db *db, const StoredReproducer *reproducer, int64_t now) {
    g_auto(StoredReduction) reduction = {0};
    g_autoptr(Grid) grid = load_due(db, reproducer, now, &reduction);
    if (!grid)
        return;
    VersionChange cells = choose_cells(db, reproducer, grid);
    if (!cells.bad) {
        reduction_fail(db, reproducer, "No cell of its grid reproduces the fault, so there is nothing to keep.", now);
        return;
    }
    reduction_place(db, reduction.id, cells.bad->environment, cells.good ? cells.good->environment : NULL,
                    cells.bad->architecture);
    job_add_reduction(db, reduction.id, now);
}

/* A worker's message, which is judged before the writer sees it. */
typedef struct {
    LeaseQuery lease;
    const ReductionProgress *progress;
    int64_t now;
    const Goal *goal; /* of the program that it brings */
    const char *code;
} Reporting;

static bool any_run_is(const ReplayResult *result, RunOutcome outcome, Tool tool, const Goal *goal) {
    for (unsigned i = 0; i < result->run_count; i++)
        if (verdict_of_run(&result->runs[i], tool, goal) == outcome)
            return true;
    return false;
}

static bool check_program(const LeasedJob *leased, const ReductionProgress *progress, GError **error) {
    const StoredReproducer *reproducer = &leased->reproducer;
    if (!any_run_is(&progress->result, RUN_HIT, reproducer->tool, reproducer->goal))
        return fail(error, ERROR_INVALID, "the reduced program's log does not show the issue's fault");
    const ReplayResult *good = &progress->good_result;
    return g_str_equal(leased->job.environment, leased->job.second_environment) ||
           (any_run_is(good, RUN_CLEAN, reproducer->tool, reproducer->goal) &&
            !any_run_is(good, RUN_HIT, reproducer->tool, reproducer->goal)) ||
           fail(error, ERROR_INVALID, "the reduced program is not clean on %s", leased->job.second_environment);
}

static bool store_progress(Db *db, void *context, GError **error) {
    const Reporting *reporting = context;
    const ReductionProgress *progress = reporting->progress;
    g_auto(LeasedJob) leased = {0};
    if (!leased_job_find(db, reporting->lease.scope, reporting->lease.lease, &leased, error))
        return false;
    reduction_set_progress(db, leased.job.reduction_id, progress);
    if (progress->file)
        reduction_set_best(db, leased.job.reduction_id, progress, reporting->goal, reporting->code);
    if (progress->end != REDUCTION_RUNNING)
        end(db, &leased.reproducer, reduction_end_name(progress->end), progress->reason, NULL, reporting->now);
    return true;
}

bool reduction_report(App *app, int64_t scope, const char *lease, const ReductionProgress *progress, int64_t now,
                      GError **error) {
    g_auto(LeasedJob) leased = {0};
    Reporting reporting = {{scope, lease, JOB_REDUCE, &leased}, progress, now};
    if (progress->reason && strlen(progress->reason) > REASON_MAX_BYTES)
        return fail(error, ERROR_INVALID, "\"reason\" is longer than %d bytes", REASON_MAX_BYTES);
    if (!store_read(app->store, leased_job_read, &reporting.lease, error))
        return false;
    g_autofree char *code = NULL;
    if (progress->file) {
        g_autoptr(Reproducer) opened = reproducer_open(progress->file_name, progress->file, error);
        if (!opened || !reproducer_check_tool(opened, leased.reproducer.tool, error))
            return false;
        goal_read_code(leased.reproducer.goal, opened);
        if (!check_program(&leased, progress, error))
            return false;
        reporting.goal = leased.reproducer.goal;
        reporting.code = code = reproducer_listing(opened, SHOWN_CODE_MAX_BYTES);
    }
    return store_write(app->store, store_progress, &reporting, error);
}

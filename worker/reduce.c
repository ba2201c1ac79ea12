/* `reduce`: cuts a failing program down on this host, without a server. */
#include "base/text.h"
#include "replay/verdict.h"
#include "worker/local.h"
#include "worker/process.h"
#include "worker/reduce/reducer.h"

#include <stdio.h>

enum { SIGNAL_WAIT_MILLISECONDS = 100 };

typedef struct {
    const char *folder;
    Task *task;
    int grid_seconds; /* spent on choosing the cell, which counts towards the budget */
    atomic_bool has_ended;
    char *path; /* of the best program so far */
    ReductionProgress last;
    GError *error;
} LocalReduction;

/* As reduced.cu, or else 2-reduced.cu: a file that is there may be the input, or the result of another reduction. */
static char *free_path(const char *folder, const char *name, const char *own_path) {
    char *path = g_build_filename(folder, name, NULL);
    for (int number = 2; g_file_test(path, G_FILE_TEST_EXISTS) && g_strcmp0(path, own_path) != 0; number++) {
        g_autofree char *numbered = g_strdup_printf("%d-%s", number, name);
        g_free(path);
        path = g_build_filename(folder, numbered, NULL);
    }
    return path;
}

/* Each better program replaces the last at once, so that one is there however the command ends. */
static bool save(LocalReduction *reduction, const ReductionProgress *progress) {
    g_autofree char *earlier = g_steal_pointer(&reduction->path);
    reduction->path = free_path(reduction->folder, progress->file_name, earlier);
    if (!g_file_set_contents(reduction->path, g_bytes_get_data(progress->file, NULL), g_bytes_get_size(progress->file),
                             &reduction->error))
        return false;
    if (earlier && !g_str_equal(earlier, reduction->path))
        unlink(earlier);
    fprintf(stderr, "%4d s  %5d lines  %6d tokens  (%d builds, %d runs)\n", reduction->last.seconds,
            progress->best.lines, progress->best.tokens, progress->builds, progress->runs);
    return true;
}

static bool report(void *context, const ReductionProgress *progress) {
    LocalReduction *reduction = context;
    reduction->last = (ReductionProgress){progress->end, NULL, reduction->grid_seconds + progress->seconds,
                                          .original = progress->original, .best = progress->best};
    if (progress->end == REDUCTION_FAILED)
        return fail(&reduction->error, ERROR_INVALID, "%s", progress->reason);
    return !progress->file || save(reduction, progress);
}

static void *await_stop_signal(void *data) {
    LocalReduction *reduction = data;
    while (!reduction->has_ended)
        if (stop_signal_wait(SIGNAL_WAIT_MILLISECONDS))
            reduction->task->cancelled = true;
    return NULL;
}

static Verdict verdict_of(const Task *cell) {
    g_auto(Judgement) judgement = {0};
    verdict_judge(&cell->result, cell->goal, &cell->job, &judgement);
    fprintf(stderr, "%s on %s: %s. %s\n", cell->job.toolkit, cell->job.arch, verdict_name(judgement.verdict),
            judgement.reason);
    return judgement.verdict;
}

/* The newest cell that reproduces, and as its good toolkit the nearest that doesn't. NULL if none reproduces. */
static Task *choose_cell(const LocalGrid *grid) {
    Task **cells = (Task **)grid->cells->pdata;
    int count = (int)grid->cells->len, bad = -1, good = -1;
    if (count == 1)
        return cells[0];
    pipeline_run_all(grid->pipeline, grid->cells);
    g_autofree Verdict *verdicts = g_new(Verdict, count);
    for (int i = 0; i < count; i++)
        if ((verdicts[i] = verdict_of(cells[i])) == VERDICT_REPRODUCED)
            bad = i;
    if (bad < 0)
        return NULL;
    for (int i = 0; i < count; i++)
        if (verdicts[i] == VERDICT_NOT_REPRODUCED && g_str_equal(cells[i]->job.arch, cells[bad]->job.arch) &&
            (good < 0 || abs(i - bad) < abs(good - bad)))
            good = i;
    cells[bad]->job.good_toolkit = good < 0 ? NULL : cells[good]->job.toolkit;
    return cells[bad];
}

static void print_summary(const LocalReduction *reduction) {
    const ReductionProgress *last = &reduction->last;
    const Job *job = &reduction->task->job;
    g_autofree char *path = text_printable(reduction->path);
    printf("%s: %d lines of %d, %d tokens of %d, after %d s. It fails under %s with %s%s%s. %s\n", path,
           last->best.lines, last->original.lines, last->best.tokens, last->original.tokens, last->seconds, job->tool,
           job->toolkit, job->good_toolkit ? " and not with " : "", job->good_toolkit ?: "",
           last->end == REDUCTION_MINIMAL ? "No cut is left." : "Reduce it again to go on.");
}

static bool check_options(const LocalGrid *grid, const Options *options, GError **error) {
    const Task *cell = grid->cells->pdata[0];
    if (!reduction_check_language(reproducer_language(grid->sources->reproducer, cell->tool), options->file, error))
        return false;
    if (options->seconds < 1 || options->seconds > REDUCTION_MAX_SECONDS)
        return fail(error, ERROR_INVALID, "--seconds must be from 1 to %d", REDUCTION_MAX_SECONDS);
    const char *folder = options->output ?: ".";
    return (g_mkdir_with_parents(folder, 0777) == 0 && access(folder, W_OK) == 0) ||
           fail_errno(error, "can't write to the folder %s", folder);
}

int command_reduce(const Config *config, const Options *options, GError **error) {
    stop_signals_block();
    gint64 start = g_get_monotonic_time();
    g_auto(LocalGrid) grid = {0};
    if (!local_grid_open(&grid, config, options, error) || !check_options(&grid, options, error))
        return EXIT_TROUBLE;
    /* Until there is a result to keep, a signal may just end the command. */
    stop_signals_unblock();
    LocalReduction reduction = {options->output ?: ".", choose_cell(&grid)};
    stop_signals_block();
    if (!reduction.task) {
        g_set_error(error, WW_ERROR, ERROR_INVALID, "%s was not reproduced here: `replay` prints its logs",
                    options->file);
        return EXIT_TROUBLE;
    }
    reduction.grid_seconds = (int)((g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    reduction.task->job.seconds = MAX(options->seconds - reduction.grid_seconds, 1);

    GThread *signal_thread = g_thread_new("signals", await_stop_signal, &reduction);
    reduce(&(ReduceRequest){grid.host, grid.pipeline, reduction.task, report, &reduction});
    reduction.has_ended = true;
    g_thread_join(signal_thread);
    g_autofree char *path = reduction.path;
    if (reduction.error)
        g_propagate_error(error, reduction.error);
    else if (path)
        print_summary(&reduction);
    else
        g_set_error(error, WW_ERROR, ERROR_INVALID, "it was stopped before its first cut, so there is no result");
    return *error ? EXIT_TROUBLE : EXIT_SUCCESS;
}

#include "worker/reduce/reducer.h"

#include "worker/process.h"
#include "worker/reduce/coverage.h"
#include "worker/reduce/edit.h"
#include "worker/reduce/pins.h"
#include "worker/reduce/planner.h"
#include "worker/reduce/trials.h"
#include "worker/reduce/waiting.h"

enum { REPORT_EVERY_SECONDS = 2, MAX_TOKENS = 2000000, MIN_TOKENS_FOR_COVERAGE = 500 };
static const double SHRINKAGE_FOR_LAYOUT = 4, SHRINKAGE_FOR_CHECK = 1.1;

/* A program with one more set of cuts, which worked by itself but is yet to be tried together with the others. */
typedef struct {
    GArray *tokens, *keys;
} Join;

static void join_clear(void *data) {
    Join *join = data;
    g_array_unref(join->tokens);
    g_array_unref(join->keys);
}

typedef struct {
    const ReduceRequest *request;
    gint64 start, deadline, next_report;
    bool is_dropped; /* the request's `report` has given false */
    bool has_sent_program;
    ProgramSize original;
    int tokens_at_layout; /* of the best, when its layout was last simplified */

    TokenPool *pool;
    Trials *trials;
    Planner *planner;
    Anchors anchors;
    Candidate *best;    /* the smallest that has been seen to keep the fault */
    Candidate *checked; /* the last best that is known to replay (trials.h); only that is reported */
    bool is_checking;
    GArray *joins; /* of Join: the first builds on the best, and each other on the one before */
} Reduction;

static void reduction_clear(Reduction *reduction) {
    g_array_unref(reduction->joins);
    g_clear_pointer(&reduction->anchors.pinned, g_hash_table_unref);
    if (reduction->checked != reduction->best)
        candidate_free(reduction->checked);
    candidate_free(reduction->best);
    planner_free(reduction->planner);
    trials_free(reduction->trials);
    token_pool_free(reduction->pool);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reduction, reduction_clear)

static void report(Reduction *reduction, ReductionProgress progress, bool with_program) {
    const Candidate *best = reduction->checked;
    g_autoptr(GBytes) file = with_program ? sources_pack(best->sources) : NULL;
    progress.seconds = (int)((g_get_monotonic_time() - reduction->start) / G_USEC_PER_SEC);
    progress.original = reduction->original;
    trials_count(reduction->trials, &progress);
    if (best)
        progress.best = candidate_size(best);
    if (with_program) {
        progress.file_name = best->sources->reproducer->name;
        progress.file = file;
        progress.result = best->task->result;
        progress.good_result = best->good_task ? best->good_task->result : (ReplayResult){0};
        reduction->has_sent_program = true;
    }
    const ReduceRequest *request = reduction->request;
    reduction->is_dropped = reduction->is_dropped || !request->report(request->context, &progress);
    reduction->next_report = seconds_from_now(REPORT_EVERY_SECONDS);
}

static bool is_wanted(const Reduction *reduction) {
    return !reduction->is_dropped && !reduction->request->task->cancelled;
}

static bool may_go_on(void *context) {
    Reduction *reduction = context;
    if (is_wanted(reduction) && g_get_monotonic_time() >= reduction->next_report)
        report(reduction, (ReductionProgress){0}, false);
    bool has_time = g_get_monotonic_time() + trials_check_time(reduction->trials) < reduction->deadline;
    return is_wanted(reduction) && (has_time || reduction->is_checking);
}

/* What the next round cuts. */
static GArray *base_of(const Reduction *reduction) {
    const GArray *joins = reduction->joins;
    return joins->len ? g_array_index(joins, Join, joins->len - 1).tokens : reduction->best->layout.tokens;
}

static void replace_best(Reduction *reduction, Candidate *candidate) {
    if (reduction->best != reduction->checked)
        candidate_free(reduction->best);
    reduction->best = candidate;
    trials_follow(reduction->trials, reduction->best);
    g_array_set_size(reduction->joins, 0);
}

static void publish_best(Reduction *reduction) {
    candidate_free(reduction->checked);
    reduction->checked = reduction->best;
    if (is_wanted(reduction))
        report(reduction, (ReductionProgress){0}, true);
}

/* Takes it out of the array. */
static void adopt(Reduction *reduction, GPtrArray *candidates, unsigned index) {
    replace_best(reduction, g_steal_pointer(&candidates->pdata[index]));
    if (!trials_need_check(reduction->trials))
        publish_best(reduction);
}

/* The first is due at once, since to go back to the original would lose the simpler layout and the waits. */
static bool check_is_due(const Reduction *reduction) {
    const Candidate *best = reduction->best, *checked = reduction->checked;
    return best != checked &&
           (checked->is_original || candidate_size(best).tokens * SHRINKAGE_FOR_CHECK < candidate_size(checked).tokens);
}

/* False if the best would not replay, so that an earlier one has taken its place. */
static bool run_and_check_best(Reduction *reduction, GPtrArray *candidates) {
    TrialState state = trials_run_and_check(reduction->trials, candidates, reduction->best);
    if (state == TRIAL_KEPT)
        publish_best(reduction);
    else if (state == TRIAL_LOST)
        replace_best(reduction, reduction->checked);
    return state != TRIAL_LOST;
}

/* No pass ends without this, so the budget doesn't stop it. */
static void check_result(Reduction *reduction) {
    g_autoptr(GPtrArray) none = candidates_new();
    reduction->is_checking = true;
    if (reduction->best != reduction->checked)
        run_and_check_best(reduction, none);
    reduction->is_checking = false;
}

static Candidate *add_candidate(const Reduction *reduction, GPtrArray *candidates, GArray *tokens) {
    g_auto(Layout) layout = layout_with(&reduction->best->layout, tokens);
    Candidate *candidate = trials_candidate(reduction->trials, &layout);
    g_ptr_array_add(candidates, candidate);
    return candidate;
}

static TrialState state_of(const GPtrArray *candidates, unsigned index) {
    return ((const Candidate *)candidates->pdata[index])->state;
}

/* The index of the smallest that kept the fault, or -1. */
static int smallest_kept(const GPtrArray *candidates) {
    int found = -1;
    for (unsigned i = 0; i < candidates->len; i++)
        if (state_of(candidates, i) == TRIAL_KEPT && (found < 0 || candidate_size(candidates->pdata[i]).tokens <
                                                                       candidate_size(candidates->pdata[found]).tokens))
            found = (int)i;
    return found;
}

/* Cuts that work apart may fail together, as when each takes one of two launches that both fault. So this tries every
 * join, and goes on from the last that keeps the fault. Whether that was the base. */
static bool confirm_base(Reduction *reduction) {
    const GArray *joins = reduction->joins;
    if (!joins->len)
        return true;
    g_autoptr(GPtrArray) candidates = candidates_new();
    for (unsigned i = 0; i < joins->len; i++)
        add_candidate(reduction, candidates, g_array_index(joins, Join, i).tokens);
    trials_run(reduction->trials, candidates);
    unsigned kept = joins->len;
    while (kept > 0 && state_of(candidates, kept - 1) != TRIAL_KEPT)
        kept--;
    bool stands = kept == joins->len;
    if (!stands)
        planner_note_late_failure(reduction->planner, g_array_index(joins, Join, kept).keys);
    if (kept)
        adopt(reduction, candidates, kept - 1);
    else
        g_array_set_size(reduction->joins, 0);
    return stands;
}

/* Gives the keys of those that it could make. */
static GArray *add_cuts(Edit *edit, const CutSet *set) {
    GArray *keys = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < set->cuts->len; i++)
        if (edit_add(edit, set->cuts->pdata[i]) == EDIT_MADE)
            g_array_append_val(keys, ((const Cut *)set->cuts->pdata[i])->key);
    return keys;
}

/* Adopts the winner, and joins the other sets that worked to it, one by one. */
static void join_successes(Reduction *reduction, const Program *program, const Plan *plan, GPtrArray *candidates,
                           unsigned winner) {
    g_autoptr(Edit) edit = edit_new(program);
    g_array_unref(add_cuts(edit, &g_array_index(plan->sets, CutSet, winner)));
    adopt(reduction, candidates, winner);
    for (unsigned i = 0; i < candidates->len; i++) {
        if (i == winner || state_of(candidates, i) != TRIAL_KEPT)
            continue;
        g_autoptr(GArray) keys = add_cuts(edit, &g_array_index(plan->sets, CutSet, i));
        g_autoptr(GArray) joined = keys->len ? edit_finish(edit) : NULL;
        if (joined && tokens_count(joined) <= tokens_count(base_of(reduction)))
            g_array_append_vals(reduction->joins, &(Join){g_steal_pointer(&joined), g_steal_pointer(&keys)}, 1);
    }
}

static void learn(Reduction *reduction, const Plan *plan, const GPtrArray *candidates) {
    for (unsigned i = 0; i < candidates->len; i++) {
        const GPtrArray *cuts = g_array_index(plan->sets, CutSet, i).cuts;
        if (state_of(candidates, i) == TRIAL_KEPT)
            planner_note_success(reduction->planner, cuts);
        else if (state_of(candidates, i) == TRIAL_LOST)
            planner_note_failure(reduction->planner, cuts);
    }
}

/* False once the pass has no cut left. */
static bool play_round(Reduction *reduction) {
    g_autoptr(Program) program = program_new(reduction->pool, base_of(reduction), reduction->anchors);
    g_auto(Plan) plan = planner_plan(reduction->planner, program, trials_width(reduction->trials));
    if (plan.sets->len == 0)
        return !confirm_base(reduction);
    g_autoptr(GPtrArray) candidates = candidates_new();
    for (unsigned i = 0; i < plan.sets->len; i++)
        add_candidate(reduction, candidates, g_array_index(plan.sets, CutSet, i).tokens);
    if (!check_is_due(reduction))
        trials_run(reduction->trials, candidates);
    else if (!run_and_check_best(reduction, candidates))
        return true;
    int winner = smallest_kept(candidates);
    /* If nothing worked, the base itself may be to blame. */
    if (winner >= 0 || confirm_base(reduction))
        learn(reduction, &plan, candidates);
    if (winner >= 0)
        join_successes(reduction, program, &plan, candidates, winner);
    return true;
}

static Language language_of(const Reduction *reduction) {
    const Task *task = reduction->request->task;
    return reproducer_language(task->sources->reproducer, task->tool);
}

/* Takes the boldest step that works. False if none does. */
static bool simplify_layout_once(Reduction *reduction) {
    reduction->tokens_at_layout = candidate_size(reduction->best).tokens;
    g_autoptr(GArray) layouts =
        layout_simplifications(&reduction->best->layout, reduction->pool, language_of(reduction));
    g_autoptr(GPtrArray) candidates = candidates_new();
    for (unsigned i = 0; i < layouts->len; i++)
        g_ptr_array_add(candidates, trials_candidate(reduction->trials, &g_array_index(layouts, Layout, i)));
    trials_run(reduction->trials, candidates);
    for (unsigned i = 0; i < candidates->len; i++)
        if (state_of(candidates, i) == TRIAL_KEPT) {
            adopt(reduction, candidates, i);
            return true;
        }
    return false;
}

static void simplify_layout(Reduction *reduction) {
    while (may_go_on(reduction) && simplify_layout_once(reduction))
        continue;
}

/* A candidate that is there for what it prints; NULL without `tokens`. */
static Candidate *add_probe(const Reduction *reduction, GPtrArray *candidates, GArray *tokens) {
    Candidate *probe = tokens ? add_candidate(reduction, candidates, tokens) : NULL;
    if (probe)
        probe->only_runs = true;
    return probe;
}

/* By its build and its run. */
static char *printed_by(const Candidate *probe) {
    const ReplayResult *result = probe && probe->task ? &probe->task->result : NULL;
    bool has_ended = result && result->run_count && !result->runs[0].timed_out;
    return has_ended ? g_strconcat(result->build_log, "\n", result->runs[0].output, NULL) : g_strdup("");
}

/* Trials that cut nothing, and open the way for cuts: one adds waits, and the others print values and coverage. */
static void open_pass(Reduction *reduction, bool adds_waits) {
    g_autoptr(Program) program = program_new(reduction->pool, base_of(reduction), reduction->anchors);
    g_autoptr(GArray) waiting = adds_waits ? program_with_waits(program) : NULL;
    g_autoptr(GArray) marking =
        tokens_count(base_of(reduction)) >= MIN_TOKENS_FOR_COVERAGE ? coverage_program(program->outline) : NULL;
    Values *values = values_new(program);
    g_autoptr(GPtrArray) candidates = candidates_new();
    if (waiting)
        add_candidate(reduction, candidates, waiting);
    const Candidate *with_values = add_probe(reduction, candidates, values_program(values));
    const Candidate *with_marks = add_probe(reduction, candidates, marking);
    trials_run(reduction->trials, candidates);
    g_autofree char *numbers = printed_by(with_values), *marks = printed_by(with_marks);
    values_read(values, numbers);
    planner_set_values(reduction->planner, values);
    planner_set_coverage(reduction->planner, coverage_read(program->outline, marks));
    if (waiting && state_of(candidates, 0) == TRIAL_KEPT)
        adopt(reduction, candidates, 0);
}

static int count_lines(const GPtrArray *files) {
    int count = 0;
    for (unsigned i = 0; i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        gsize size;
        const char *text = g_bytes_get_data(file->content, &size);
        for (gsize at = 0; at < size; at++)
            count += text[at] == '\n' || at + 1 == size;
    }
    return count;
}

static bool prepare(Reduction *reduction, GError **error) {
    const Sources *sources = reduction->request->task->sources;
    g_auto(Layout) layout = layout_read(sources, reduction->pool, language_of(reduction));
    reduction->original =
        (ProgramSize){count_lines(sources->files) - count_lines(layout.other_files), (int)tokens_count(layout.tokens)};
    if (reduction->original.tokens == 0 || reduction->original.tokens > MAX_TOKENS)
        return fail(error, ERROR_INVALID, "It has %d tokens of C, C++ or CUDA, and a reduction takes from 1 to %d.",
                    reduction->original.tokens, MAX_TOKENS);
    if (!(reduction->best = reduction->checked = trials_start(reduction->trials, &layout, error)))
        return false;
    reduction->anchors = anchors_find(reduction->pool, layout.tokens, trials_kept_fault(reduction->trials));
    reduction->tokens_at_layout = reduction->original.tokens;
    reduction->planner = planner_new();
    return true;
}

static ReductionEnd cut_down(Reduction *reduction, GError **error) {
    /* One file builds faster than several. The other steps wait until the program is small and its tries cheap. */
    if (reduction->best->printed->len > 1 || reduction->best->sources->reproducer->build)
        simplify_layout_once(reduction);
    bool adds_waits = kept_fault_get(trials_kept_fault(reduction->trials))->kernel;
    do {
        open_pass(reduction, adds_waits);
        adds_waits = false;
        /* The time may run out in the middle of a pass, and the result should be one file then too. */
        while (may_go_on(reduction) && play_round(reduction))
            if (candidate_size(reduction->best).tokens * SHRINKAGE_FOR_LAYOUT < reduction->tokens_at_layout)
                simplify_layout(reduction);
        simplify_layout(reduction);
        check_result(reduction);
    } while (may_go_on(reduction) && planner_next_pass(reduction->planner));
    if (!may_go_on(reduction))
        return REDUCTION_OUT_OF_TIME;
    const char *trouble = trials_trouble(reduction->trials);
    if (trouble)
        g_set_error(error, WW_ERROR, ERROR_INTERNAL, "The worker could not try every cut: %s.", trouble);
    return trouble ? REDUCTION_FAILED : REDUCTION_MINIMAL;
}

void reduce(const ReduceRequest *request) {
    g_auto(Reduction) reduction = {request, g_get_monotonic_time(), seconds_from_now(request->task->job.seconds),
                                   .pool = token_pool_new(), .joins = g_array_new(false, false, sizeof(Join))};
    g_array_set_clear_func(reduction.joins, join_clear);
    reduction.trials = trials_new(
        (TrialSetup){request->host, request->pipeline, request->task, reduction.pool, may_go_on, &reduction});
    g_autoptr(GError) error = NULL;
    ReductionEnd end = prepare(&reduction, &error) ? cut_down(&reduction, &error) : REDUCTION_FAILED;
    if (is_wanted(&reduction))
        report(&reduction, (ReductionProgress){end, error ? error->message : NULL},
               reduction.best && !reduction.has_sent_program);
}

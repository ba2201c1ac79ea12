#include "worker/reduce/trials.h"

#include "replay/run_findings.h"
#include "replay/tool_choice.h"
#include "replay/verdict.h"
#include "worker/reduce/warnings.h"

enum {
    WAKE_MILLISECONDS = 100,
    RUNS_OF_HOST_RACE = 3,
    RUNS_OF_RARE_FAULT = 10,
    SLOWDOWN = 3, /* a candidate that runs this much longer than the original is taken to hang */
    MIN_GPU_WIDTH = 4,
};

struct Trials {
    TrialSetup setup;
    GAsyncQueue *returned;
    GHashTable *no_marks;
    GHashTable *lost; /* the digests of the candidates that lost the fault */
    char *trouble;
    bool checks_each; /* with a plain twin, since one has been lost */
    int builds, runs;
    int build_milliseconds, run_milliseconds; /* the latest of each */

    /* From the original. */
    KeptFault *kept;
    bool goes_on, fills_locals, needs_control;
    int runs_each, hits_wanted, run_seconds;

    /* Of the best so far, so that a warning which has been cut away makes no room for another. NULL while its build
     * log is too long to have them all. Filling the locals changes them, so those of its plain twin come second. */
    GHashTable *warnings[2];
};

Trials *trials_new(TrialSetup setup) {
    Trials *trials = g_new0(Trials, 1);
    trials->setup = setup;
    trials->returned = g_async_queue_new();
    trials->no_marks = g_hash_table_new(NULL, NULL);
    trials->lost = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return trials;
}

void trials_free(Trials *trials) {
    if (!trials)
        return;
    g_async_queue_unref(trials->returned);
    g_hash_table_unref(trials->no_marks);
    g_hash_table_unref(trials->lost);
    for (size_t i = 0; i < G_N_ELEMENTS(trials->warnings); i++)
        g_clear_pointer(&trials->warnings[i], g_hash_table_unref);
    kept_fault_free(trials->kept);
    g_free(trials->trouble);
    g_free(trials);
}

const KeptFault *trials_kept_fault(const Trials *trials) {
    return trials->kept;
}

const char *trials_trouble(const Trials *trials) {
    return trials->trouble;
}

void trials_count(const Trials *trials, ReductionProgress *progress) {
    progress->builds = trials->builds;
    progress->runs = trials->runs;
}

/* The GPU takes its runs one by one, so more candidates than it can run during two builds only delay the next round. */
int trials_width(const Trials *trials) {
    const Task *task = trials->setup.task;
    int builders = MAX(trials->setup.host->config->builders / (task->job.good_toolkit ? 2 : 1), 1);
    if (tool_family(task->tool) == FAMILY_HOST)
        return builders;
    int busy = (int)trials->setup.host->gpus->len * 2 * trials->build_milliseconds / MAX(trials->run_milliseconds, 1);
    return MIN(MAX(busy, MIN_GPU_WIDTH), builders);
}

Candidate *trials_candidate(const Trials *trials, const Layout *layout) {
    Candidate *candidate = g_new0(Candidate, 1);
    candidate->layout = layout_with(layout, layout->tokens);
    candidate->outline = outline_new(trials->setup.pool, layout->tokens);
    candidate->printed =
        print_program(candidate->outline, trials->kept ? kept_fault_tokens(trials->kept) : trials->no_marks);
    candidate->sources = layout_sources(layout, candidate->printed, &candidate->refusal);
    return candidate;
}

void candidate_free(Candidate *candidate) {
    if (!candidate)
        return;
    task_free(candidate->task);
    task_free(candidate->good_task);
    task_free(candidate->asan_task);
    sources_unref(candidate->sources);
    g_clear_error(&candidate->refusal);
    g_array_unref(candidate->printed);
    outline_free(candidate->outline);
    layout_clear(&candidate->layout);
    g_free(candidate);
}

ProgramSize candidate_size(const Candidate *candidate) {
    return (ProgramSize){printed_lines(candidate->printed), (int)tokens_count(candidate->layout.tokens)};
}

static BuiltProgram as_built(const Candidate *candidate) {
    return (BuiltProgram){candidate->outline, candidate->printed, candidate->sources->reproducer};
}

static void allow_warnings_of(Trials *trials, const Candidate *candidate) {
    GHashTable **allowed = &trials->warnings[candidate->is_plain];
    g_clear_pointer(allowed, g_hash_table_unref);
    *allowed = candidate->task->build_log_is_cut ? NULL : warnings_read(candidate->task->result.build_log);
}

void trials_follow(Trials *trials, const Candidate *candidate) {
    allow_warnings_of(trials, candidate);
    for (unsigned i = 0; i < candidate->task->result.run_count; i++)
        kept_fault_follow(trials->kept, as_built(candidate), &candidate->task->result.runs[i]);
}

static void submit(Trials *trials, Candidate *candidate, Task *task) {
    if (task->is_built)
        trials->runs++;
    else
        trials->builds++;
    candidate->pending++;
    pipeline_add_trial(trials->setup.pipeline, task);
}

static void make_trial(const Trials *trials, const Candidate *candidate, Task *task) {
    task->sources = sources_ref(candidate->sources);
    task->rank = TASK_TRIAL;
    task->fills_locals = task->has_one_queue = trials->fills_locals && !candidate->is_plain;
    task->run_seconds = trials->run_seconds;
    task->returns_to = trials->returned;
}

static Task *new_task(const Trials *trials, const Candidate *candidate, const char *toolkit) {
    Job job = trials->setup.task->job;
    job.toolkit = job.sanitizer_toolkit = toolkit;
    job.runs = trials->runs_each;
    /* Only the original has to find out whether to go on past an earlier fault. */
    json_auto_t *goal = job.goal = candidate->is_original ? goal_json(trials->setup.task->goal) : NULL;
    Task *task = task_new(&job);
    make_trial(trials, candidate, task);
    task->check = trials->setup.task->check;
    task->goes_on = trials->goes_on;
    return task;
}

/* The control of a host program. Its plan is the candidate's but for the tool, so it can't fail. */
static Task *new_asan_task(const Trials *trials, const Candidate *candidate) {
    const Job *job = &candidate->task->job;
    Task *task = task_new(&(Job){.file_name = job->file_name,
                                 .toolkit = job->toolkit,
                                 .sanitizer_toolkit = job->toolkit,
                                 .arch = job->arch,
                                 .tool = tool_name(TOOL_ASAN),
                                 .runs = 1});
    make_trial(trials, candidate, task);
    task_plan(task, trials->setup.host);
    return task;
}

static char *digest_of(const Candidate *candidate) {
    g_autofree char *manifest = json_to_text(candidate->layout.manifest);
    return g_strdup_printf("%s %u %s", candidate->sources->digest, candidate->layout.other_files->len, manifest);
}

static void start(Trials *trials, Candidate *candidate) {
    const Job *job = &trials->setup.task->job;
    g_autofree char *digest = candidate->sources ? digest_of(candidate) : NULL;
    candidate->state = TRIAL_LOST;
    if (!digest || g_hash_table_contains(trials->lost, digest))
        return;
    candidate->task = new_task(trials, candidate, job->toolkit);
    candidate->good_task =
        job->good_toolkit && !candidate->only_runs ? new_task(trials, candidate, job->good_toolkit) : NULL;
    if (!task_plan(candidate->task, trials->setup.host) ||
        (candidate->good_task && !task_plan(candidate->good_task, trials->setup.host)))
        return;
    candidate->state = TRIAL_BUILDING;
    submit(trials, candidate, candidate->task);
    if (candidate->good_task)
        submit(trials, candidate, candidate->good_task);
}

static bool built_well(Trials *trials, const Candidate *candidate) {
    if (!candidate->task->is_built || (candidate->good_task && !candidate->good_task->is_built))
        return false;
    trials->build_milliseconds = candidate->task->build_milliseconds;
    if (candidate->is_original) {
        allow_warnings_of(trials, candidate);
        return true;
    }
    g_autoptr(GHashTable) warnings = warnings_read(candidate->task->result.build_log);
    GHashTable *allowed = trials->warnings[candidate->is_plain];
    return !allowed || !warnings_exceed(warnings, allowed);
}

static int count_hits(const Trials *trials, const Candidate *candidate) {
    const ReplayResult *result = &candidate->task->result;
    int hits = 0;
    for (unsigned i = 0; i < result->run_count; i++)
        hits += kept_fault_holds(trials->kept, as_built(candidate), &result->runs[i]);
    return hits;
}

static bool learn_from_original(Trials *trials, const Candidate *original) {
    const Task *task = original->task;
    for (unsigned i = 0; !trials->kept && i < task->result.run_count; i++) {
        trials->kept = kept_fault_new(as_built(original), &task->result.runs[i], task->tool, trials->setup.task->goal);
        trials->run_seconds = 2 + SLOWDOWN * task->result.runs[i].milliseconds / 1000;
    }
    if (!trials->kept)
        return false;
    trials->goes_on = task->goes_on;
    trials->needs_control = task->tool != TOOL_MEMCHECK && task->tool != TOOL_ASAN;
    /* A race that came every time must go on doing so. */
    trials->hits_wanted = count_hits(trials, original) == trials->runs_each ? trials->runs_each : 1;
    return true;
}

static bool ran_well(Trials *trials, const Candidate *candidate) {
    trials->run_milliseconds = candidate->task->result.runs[0].milliseconds;
    return trials->kept ? count_hits(trials, candidate) >= trials->hits_wanted : learn_from_original(trials, candidate);
}

static bool is_clean(const Trials *trials, const Task *task) {
    bool clean = task->result.run_count > 0;
    for (unsigned i = 0; clean && i < task->result.run_count; i++)
        clean = verdict_of_run(&task->result.runs[i], task->tool, trials->setup.task->goal) == RUN_CLEAN;
    return clean;
}

static bool control_is_clean(const Candidate *candidate) {
    const Task *asan = candidate->asan_task;
    const ProgramRun *control = asan ? &asan->result.runs[0] : &candidate->task->result.control;
    if (!control->log || control->timed_out || control->stopped || control->cut)
        return false;
    g_auto(RunFindings) read = run_findings_read(control, asan ? TOOL_ASAN : TOOL_MEMCHECK);
    return read.findings->len == 0;
}

/* If the original fails a step of the control, there is nothing to hold the others to. */
static bool passed_control(Trials *trials, const Candidate *candidate, bool has_passed) {
    if (candidate->is_original && !has_passed)
        trials->needs_control = false;
    return has_passed || candidate->is_original;
}

static bool passed_stage(Trials *trials, const Candidate *candidate) {
    switch (candidate->state) {
    case TRIAL_BUILDING:
        return built_well(trials, candidate);
    case TRIAL_RUNNING:
        return !candidate->only_runs && ran_well(trials, candidate);
    case TRIAL_RUNNING_GOOD:
        return is_clean(trials, candidate->good_task);
    case TRIAL_BUILDING_CONTROL:
        return passed_control(trials, candidate, candidate->asan_task->is_built);
    default:
        return (candidate->asan_task || candidate->task->result.control.log) &&
               passed_control(trials, candidate, control_is_clean(candidate));
    }
}

static TrialState next_stage(const Trials *trials, const Candidate *candidate) {
    if (candidate->state == TRIAL_BUILDING)
        return TRIAL_RUNNING;
    if (candidate->state == TRIAL_RUNNING && candidate->good_task)
        return TRIAL_RUNNING_GOOD;
    if (candidate->state == TRIAL_RUNNING_CONTROL || !trials->needs_control)
        return TRIAL_KEPT;
    bool needs_build = tool_family(candidate->task->tool) == FAMILY_HOST && !candidate->asan_task;
    return needs_build ? TRIAL_BUILDING_CONTROL : TRIAL_RUNNING_CONTROL;
}

/* A failure of the worker's own, which says nothing of the candidate. */
static const char *worker_trouble(const Candidate *candidate) {
    const Task *tasks[] = {candidate->task, candidate->good_task, candidate->asan_task};
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        if (tasks[i] && tasks[i]->result.status == RESULT_ERROR)
            return tasks[i]->result.reason;
    return NULL;
}

static void note_loss(Trials *trials, const Candidate *candidate) {
    const char *trouble = worker_trouble(candidate);
    if (!trouble)
        g_hash_table_add(trials->lost, digest_of(candidate));
    else if (!trials->trouble)
        trials->trouble = g_strdup(trouble);
}

/* Once all of its tasks are back. */
static void advance(Trials *trials, Candidate *candidate) {
    if (candidate->task->cancelled) {
        candidate->state = TRIAL_UNFINISHED;
        return;
    }
    if (!passed_stage(trials, candidate)) {
        candidate->state = TRIAL_LOST;
        if (!candidate->is_original)
            note_loss(trials, candidate);
        return;
    }
    candidate->state = next_stage(trials, candidate);
    if (candidate->state == TRIAL_BUILDING_CONTROL)
        candidate->asan_task = new_asan_task(trials, candidate);
    if (candidate->state == TRIAL_RUNNING_GOOD)
        submit(trials, candidate, candidate->good_task);
    else if (candidate->state != TRIAL_KEPT)
        submit(trials, candidate, candidate->asan_task ?: candidate->task);
}

static bool any_is_pending(const GPtrArray *candidates) {
    for (unsigned i = 0; i < candidates->len; i++)
        if (((const Candidate *)candidates->pdata[i])->pending)
            return true;
    return false;
}

static void cancel(Candidate *candidate) {
    candidate->task->cancelled = true;
    if (candidate->good_task)
        candidate->good_task->cancelled = true;
    if (candidate->asan_task)
        candidate->asan_task->cancelled = true;
}

static void run_stages(Trials *trials, const GPtrArray *candidates) {
    for (unsigned i = 0; i < candidates->len; i++)
        start(trials, candidates->pdata[i]);
    while (any_is_pending(candidates)) {
        const Task *back = g_async_queue_timeout_pop(trials->returned, WAKE_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
        bool may_go_on = trials->setup.may_go_on(trials->setup.context);
        for (unsigned i = 0; i < candidates->len; i++) {
            Candidate *candidate = candidates->pdata[i];
            if (!may_go_on && candidate->pending)
                cancel(candidate);
            bool is_its = back == candidate->task || back == candidate->good_task || back == candidate->asan_task;
            if (back && is_its && --candidate->pending == 0)
                advance(trials, candidate);
        }
    }
}

GPtrArray *candidates_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free);
}

static Candidate *plain_twin(const Trials *trials, const Candidate *candidate) {
    Candidate *twin = trials_candidate(trials, &candidate->layout);
    twin->is_plain = true;
    return twin;
}

/* Each that is kept gets the state of its plain twin. */
static void check_each(Trials *trials, const GPtrArray *candidates) {
    Candidate **all = (Candidate **)candidates->pdata;
    g_autoptr(GPtrArray) twins = candidates_new();
    for (unsigned i = 0; i < candidates->len; i++)
        if (all[i]->state == TRIAL_KEPT)
            g_ptr_array_add(twins, plain_twin(trials, all[i]));
    run_stages(trials, twins);
    for (unsigned i = 0, next = 0; i < candidates->len; i++)
        if (all[i]->state == TRIAL_KEPT)
            all[i]->state = ((const Candidate *)twins->pdata[next++])->state;
}

void trials_run(Trials *trials, const GPtrArray *candidates) {
    run_stages(trials, candidates);
    if (trials->checks_each)
        check_each(trials, candidates);
}

bool trials_need_check(const Trials *trials) {
    return trials->kept && trials->fills_locals && !trials->checks_each;
}

gint64 trials_check_time(const Trials *trials) {
    return trials_need_check(trials) * (trials->build_milliseconds + trials->run_milliseconds) *
           G_TIME_SPAN_MILLISECOND;
}

TrialState trials_run_and_check(Trials *trials, GPtrArray *candidates, const Candidate *best) {
    g_autoptr(Candidate) twin = plain_twin(trials, best);
    g_ptr_array_add(candidates, twin);
    run_stages(trials, candidates);
    g_ptr_array_steal_index(candidates, candidates->len - 1);
    if (twin->state == TRIAL_KEPT)
        allow_warnings_of(trials, twin);
    trials->checks_each = twin->state == TRIAL_LOST;
    return twin->state;
}

static void explain_failure(const Trials *trials, const Candidate *original, GError **error) {
    const Job *job = &trials->setup.task->job;
    const Task *failed =
        original->good_task && original->good_task->result.reason ? original->good_task : original->task;
    if (original->state == TRIAL_UNFINISHED)
        g_set_error(error, WW_ERROR, ERROR_INVALID, "The time ran out before the program had shown its fault once.");
    else if (!failed)
        g_set_error(error, WW_ERROR, ERROR_INVALID, "It is no reproducer once it is formatted: %s.",
                    original->refusal->message);
    else if (failed->result.reason)
        g_set_error(error, WW_ERROR, ERROR_INVALID, "It did not run with %s: %s.\n%.1000s", failed->job.toolkit,
                    failed->result.reason, failed->result.build_log ?: "");
    else if (trials->kept)
        g_set_error(error, WW_ERROR, ERROR_INVALID, "It no longer runs clean with %s.",
                    job->good_toolkit ?: job->toolkit);
    else
        g_set_error(error, WW_ERROR, ERROR_INVALID, "It did not show the fault in %d runs under %s with %s.",
                    trials->runs_each, job->tool, job->toolkit);
}

/* With its plain twin beside it, if it needs one. Either may be the first to show the fault, which the other must keep.
 */
static Candidate *run_original(Trials *trials, const Layout *layout) {
    Candidate *original = trials_candidate(trials, layout);
    g_autoptr(Candidate) twin = trials->fills_locals ? plain_twin(trials, original) : NULL;
    g_autoptr(GPtrArray) both = g_ptr_array_new();
    original->is_original = true;
    g_ptr_array_add(both, original);
    if (twin) {
        twin->is_original = true;
        g_ptr_array_add(both, twin);
    }
    run_stages(trials, both);
    if (twin && original->state == TRIAL_KEPT)
        original->state = twin->state;
    return original;
}

/* Filled locals keep a cut from leaving a variable unset, where it would hold what the stack happens to have. But the
 * compiler may not know how to fill them, the bug may be just such a variable, or the fault may be rare. */
Candidate *trials_start(Trials *trials, const Layout *original, GError **error) {
    Tool tool = trials->setup.task->tool;
    int runs = tool_family(tool) == FAMILY_HOST && tool_depends_on_timing(tool) ? RUNS_OF_HOST_RACE : 1;
    const struct {
        bool fills_locals;
        int runs;
    } attempts[] = {{true, runs}, {false, runs}, {false, RUNS_OF_RARE_FAULT}};
    for (size_t i = 0;; i++) {
        trials->fills_locals = attempts[i].fills_locals;
        trials->runs_each = attempts[i].runs;
        g_autoptr(Candidate) candidate = run_original(trials, original);
        if (candidate->state == TRIAL_KEPT)
            return g_steal_pointer(&candidate);
        bool is_hopeless =
            candidate->state == TRIAL_UNFINISHED || !candidate->task || (i > 0 && !candidate->task->is_built);
        if (is_hopeless || i + 1 == G_N_ELEMENTS(attempts)) {
            explain_failure(trials, candidate, error);
            return NULL;
        }
        g_clear_pointer(&trials->kept, kept_fault_free);
        g_hash_table_remove_all(trials->lost);
    }
}

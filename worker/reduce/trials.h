/*
 * Tries candidates in the sandbox. Each goes only as far as it has to: it is built; it is run if it compiled without a
 * new warning of undefined behaviour; and only if that run kept the fault is it run with the good toolkit, and under
 * memcheck or ASan if its own tool can't see a stray access.
 *
 * A trial is not quite a replay: its locals start with a pattern, and it has one of the GPU's work queues, which is
 * faster. So the cut of `options.pads = 1;` can keep the fault, and the program not replay. Its plain twin, which is
 * built and run as a replay would be, shows that.
 */
#pragma once

#include "protocol/reduction.h"
#include "worker/pipeline.h"
#include "worker/reduce/kept_fault.h"
#include "worker/reduce/layout.h"

typedef enum {
    TRIAL_BUILDING,
    TRIAL_RUNNING,
    TRIAL_RUNNING_GOOD,
    TRIAL_BUILDING_CONTROL, /* ASan needs a build of its own */
    TRIAL_RUNNING_CONTROL,
    TRIAL_KEPT,
    TRIAL_LOST,
    TRIAL_UNFINISHED, /* the reduction ended first */
} TrialState;

typedef struct {
    Layout layout;
    Outline *outline;
    GArray *printed;
    Sources *sources;
    GError *refusal;        /* why it has no `sources` */
    Task *task, *good_task; /* the second only if the job has a good toolkit */
    Task *asan_task;        /* from TRIAL_BUILDING_CONTROL on */
    bool is_original, is_plain;
    bool only_runs; /* it is there for its output, and is lost once it has run */
    TrialState state;
    int pending; /* tasks in the pipeline */
} Candidate;

void candidate_free(Candidate *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Candidate, candidate_free)
GPtrArray *candidates_new(void);
ProgramSize candidate_size(const Candidate *candidate);

typedef struct {
    const Host *host;
    Pipeline *pipeline;
    const Task *task; /* the reduction's */
    TokenPool *pool;
    /* Called ten times a second while trials are under way. Once it gives false, they are cancelled. */
    bool (*may_go_on)(void *context);
    void *context;
} TrialSetup;

typedef struct Trials Trials;

Trials *trials_new(TrialSetup setup);
void trials_free(Trials *trials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trials, trials_free)

/* Runs and checks the original, from which it learns what to keep. NULL with an error that says why it can't be
 * reduced. */
Candidate *trials_start(Trials *trials, const Layout *original, GError **error);
const KeptFault *trials_kept_fault(const Trials *trials);
/* For a candidate that becomes the best: kept_fault_follow, and from now on only its warnings are allowed. */
void trials_follow(Trials *trials, const Candidate *candidate);

Candidate *trials_candidate(const Trials *trials, const Layout *layout);
/* Returns once each Candidate is kept, lost or unfinished. */
void trials_run(Trials *trials, const GPtrArray *candidates);

/* Whether a kept candidate may yet not replay. Once one twin is lost, trials_run checks each candidate itself. */
bool trials_need_check(const Trials *trials);
/* While they do: runs the plain twin of `best` beside the candidates, and gives its state. */
TrialState trials_run_and_check(Trials *trials, GPtrArray *candidates, const Candidate *best);
/* About how many microseconds a check takes by itself. */
gint64 trials_check_time(const Trials *trials);

/* The first failure of the worker's own that kept a candidate from being tried, or NULL. */
const char *trials_trouble(const Trials *trials);

/* How many candidates at once keep the builders and the GPU busy. */
int trials_width(const Trials *trials);
void trials_count(const Trials *trials, ReductionProgress *progress);

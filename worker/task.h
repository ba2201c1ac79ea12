/* One job on its way through this worker: built, then run, then described as a ReplayResult. */
#pragma once

#include "replay/goal.h"
#include "worker/cache.h"
#include "worker/host.h"
#include "worker/optional_check.h"
#include "worker/sources.h"

/* In the order in which they are served. A trial is one candidate of a reduction. */
typedef enum { TASK_CANARY, TASK_REPLAY, TASK_TRIAL } TaskRank;

typedef struct Task Task;
struct Task {
    Job job;             /* without its goal */
    GStringChunk *texts; /* holds the job's strings and the result's */
    Goal *goal;          /* optional */
    Sources *sources;
    Tool tool;
    const OptionalCheck *check; /* that the fault needs, if any */
    const Toolkit *toolkit, *sanitizer;
    TaskRank rank;
    bool goes_on;       /* RunSetup.goes_on; a task with a goal turns it on by itself where that finds the fault */
    bool fills_locals;  /* BuildSetup.fills_locals */
    bool has_one_queue; /* even if the program has several streams: see RunSetup */
    int run_seconds;    /* a lower limit than the config's, or 0 */
    atomic_bool cancelled;
    atomic_bool displaced; /* ends the build or run that a trial has under way, to make room for a replay */
    bool is_built;
    int files; /* the tar that its runs start from, or -1 */
    int build_milliseconds;
    bool build_log_is_cut;   /* not known for a cached build */
    GAsyncQueue *returns_to; /* of a trial */
    ReplayResult result;
};

/* Copies the job. Give it sources, or end it with task_fail. */
Task *task_new(const Job *job);
/* The canary for a job's toolkits, tool and architecture. */
Task *task_new_canary(const Job *job);
void task_free(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

/* Each of these gives false if the task can go no further, and the result then says why. */
bool task_plan(Task *task, const Host *host);
bool task_build(Task *task, const Host *host, Cache *cache);
bool task_fail(Task *task, ResultStatus status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* `gpu` is NULL for a host tool. A trial makes its control run only when it is run a second time. */
void task_run(Task *task, const Host *host, const Gpu *gpu);

/* Whether `displaced` has cut its build or run short. If so, it is ready to have that made again. */
bool task_resume(Task *task);

/* Adds what a finished canary showed to a finished task's result. */
void task_add_canary(Task *task, const Task *canary);

/* Good for advice and caching; the server judges the log for itself. */
bool task_canary_was_seen(const Task *canary);

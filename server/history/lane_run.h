/* A lane run is the reports of one lane, commit and `run` label. history/absence.h says what its silence proves. */
#pragma once

#include "history/coverage.h"
#include "history/order.h"

/* A commit, and a report that shows something of it. `report` is 0 for none. */
typedef struct {
    CommitRef at;
    int64_t report, received_at;
} ReportRef;

typedef struct {
    int64_t issue, scope;
    Kind kind;
    ReportRef ref;
    int64_t shard;            /* of that report; 0 if it has no command */
    const Coverage *coverage; /* of that report; its run holds it */
} Hit;

typedef struct {
    int64_t run;
    GArray *shards;       /* the sorted shard_key of each of its reports' commands; NULL if none has one */
    ReportRef ref;        /* by its last report */
    GPtrArray *coverages; /* of Coverage, one for each report */
    GArray *hits;         /* of Hit; NULL if there is none */
    GPtrArray *parts;     /* of CoveredPart, by name; made on first use */
    GHashTable *answers;  /* that history/absence.c has worked out; made on first use */
} LaneRun;

/* A lane's runs at one commit: its first try, its retries and its shards. */
typedef struct {
    CommitRef at;
    GArray *runs; /* of LaneRun */
} CommitRuns;

CommitRuns *commit_runs_new(CommitRef at);
void commit_runs_free(CommitRuns *runs_at);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommitRuns, commit_runs_free)
/* Takes the coverage. The reports of one run must be added together. */
LaneRun *commit_runs_add_report(CommitRuns *runs_at, int64_t run, int64_t shard, ReportRef ref, Coverage *coverage);
/* For the report that was added last, which gives it its coverage. */
void lane_run_add_hit(LaneRun *lane_run, Hit hit);

static inline LaneRun *commit_run(const CommitRuns *runs_at, unsigned index) {
    return &g_array_index(runs_at->runs, LaneRun, index);
}

/* Whether one of its reports has that shard_key. True for 0, which asks for none. */
bool lane_run_has_shard(const LaneRun *lane_run, int64_t shard);

/* The distinct issues that it hits, of int64_t; NULL if there is none. */
GArray *commit_runs_issues(const CommitRuns *runs_at);
/* NULL if the run doesn't hit the issue. */
const Hit *lane_run_hit(const LaneRun *lane_run, int64_t issue);
/* The first report that hits the issue; its `report` is 0 if none does. */
ReportRef commit_runs_hit(const CommitRuns *runs_at, int64_t issue);

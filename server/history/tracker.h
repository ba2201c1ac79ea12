/*
 * The tracker reads one lane's commits in order, and finds each issue's open periods. A hit begins a period or carries
 * it on. A run that checked again all that the last hit came from, and didn't hit, is an absence. Enough absences end
 * the period: one, or three for a race, or more if the issue is flaky. For a race:
 *
 *     commit      c1   c2     c3     c4     c5     c6
 *     run         hit  clean  crash  clean  clean  hit
 *     absences    0    1      1      2      3      0
 *     period      0 -------------------- fixed     1 ---
 *
 * A commit that doesn't descend from the one before it is a fork: a force-push, or a side commit that will be merged.
 * The tracker can't know which, so what it concludes there lasts only until a commit has both lines. A commit without
 * the last hit is no absence, and one that has the fault but not its fix opens the period again.
 *
 * Issues don't affect each other here, so a tracker can be given the hits of only some of them. It leaves checkpoints
 * on its way, so that a new report costs the commits since the last checkpoint and not the lane's whole history.
 */
#pragma once

#include "history/open_period.h"

enum {
    /* Absences that a fault which depends on timing needs. */
    TIMING_ABSENCES = 3,
    /* After this many commits in a row that don't descend from a hit, the branch counts as rewritten. */
    REWRITTEN_AFTER = 10,
    /* How many of a lane's commits are searched for the last clean one. */
    LOOK_BACK = 20,
};

/* What the rules need to look up. */
typedef struct {
    void *context;
    /* Gives a new reference. */
    Scope *(*scope)(void *context, int64_t id);
    /* Whether `later` descends from `earlier`, or may. */
    bool (*descends)(void *context, CommitRef later, CommitRef earlier);
    /* False for the place of a report that names no commit. */
    bool (*is_named)(void *context, CommitRef at);
} Lookups;

/*
 * Whether a report without a commit came before another report. It stands at its date, which may be after the other's
 * commit was made and yet before that commit was tested.
 */
bool predates_without_commit(const Lookups *lookups, ReportRef report, ReportRef other);

/* What a commit shows of an issue. */
typedef struct {
    unsigned hits, absences; /* counts of runs; shards that share the checks count as one */
    ReportRef hit, clean;
    Doubt doubt; /* why the last run that is neither didn't count */
} RunCounts;

RunCounts count_runs(const CommitRuns *runs_at, int64_t issue, const RequiredCheck *checks, size_t check_count,
                     LaneTraits lane, const Lookups *lookups);

/* How many absences in a row show the issue gone, going by its kind, and by its hits and misses if it is flaky. */
int64_t absences_needed(const OpenPeriod *period);

/* What a tracker knows before it reads the commits at a position. Periods that were fixed by then are left out. */
typedef struct {
    int64_t serial; /* counts a lane's checkpoints; 0 is its start */
    int64_t position;
    int64_t runs;    /* runs that checked anything */
    GPtrArray *open; /* of OpenPeriod */
} Checkpoint;

/* An empty one. */
Checkpoint *checkpoint_new(int64_t serial, int64_t position, int64_t runs);
void checkpoint_free(Checkpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkpoint, checkpoint_free)

/*
 * Checkpoints thin out with age: one is kept for each power of two. So a lane has few, and a late report costs at most
 * a few times as many commits as it lies back.
 */
static inline bool checkpoint_is_kept(int64_t serial, int64_t latest) {
    return latest - serial < 2 * (serial & -serial);
}

typedef struct Tracker Tracker;

/* What a tracker needs to know of its lane beyond the checkpoint. */
typedef struct {
    void *context;
    CommitRef last_commit; /* before the tracker's start; its `commit` is 0 if there is none */
    /* Gives a copy of the issue's last open period that ended before the tracker's start, or NULL. */
    OpenPeriod *(*last_period)(void *context, int64_t issue);
    /* Gives the ids of at least the issues with a period that ended between a position and the tracker's start. */
    GArray *(*issues_since)(void *context, int64_t position);
    /* Gives the position of the lane's last commit before `at` that it descends from, or POSITION_START. */
    int64_t (*fork_point)(void *context, CommitRef at);
} LanePast;

Tracker *tracker_new(LaneTraits lane, const Lookups *lookups, const Checkpoint *start, LanePast past);
void tracker_read_commit(Tracker *tracker, const CommitRuns *runs_at);
/* The state so far, for a later tracker to start from. */
Checkpoint *tracker_checkpoint(const Tracker *tracker, int64_t serial, int64_t position);
/* Frees the tracker, and gives every open period that it touched, as an array of OpenPeriod pointers. */
GPtrArray *tracker_finish(Tracker *tracker);

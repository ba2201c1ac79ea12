/*
 * What the silence of one lane run proves. A run shows a hit gone only if it is known to have checked at least as much
 * of what that hit came from. Say that an overrun in fill() was hit in the test Copy.Fill of the program `unit`. Then
 * a later run must have
 *
 *     a part `unit`, whatever became of the other programs      (history/run_parts.h)
 *     in which Copy.Fill passed                                 (history/tests_run.h)
 *     under no new option, filter or suppression that hides it  (history/hiding.h)
 *
 * The less a log shows, the more must hold: without test names the whole part must pass, and without names of parts
 * all of them. Whatever fails gives a Doubt.
 */
#pragma once

#include "history/hiding.h"
#include "history/lane_run.h"

/* What a later run must check again for a hit to be gone. */
typedef struct {
    int64_t scope; /* a Scope's id */
    int64_t kind;
    int64_t processes; /* how many ran the part that hit, in a run that came as a file for each; else 0 */
    int64_t shard;     /* the shard_key that it must have; 0 if the names of its parts can decide */
} RequiredCheck;

/* The distinct required checks of the issue's hits, of RequiredCheck, in a fixed order. */
GArray *required_checks(const CommitRuns *runs_at, int64_t issue);

/*
 * Whether any part or test ran whole. A part is whole if it ran to its end with every record printed and read, and a
 * test if it passed while the tool was checking.
 */
bool lane_run_checked_anything(const LaneRun *lane_run);
/* Whether no part of it shows that the tool ran. */
bool lane_run_never_started(const LaneRun *lane_run);

/* What is known of a lane beside its runs. */
typedef struct {
    bool names_test;
    bool doubts_silence; /* a log that shows no tool may be another tool's */
} LaneTraits;

/* No doubt if the run checked again all that a hit came from. `scope` is the required check's. */
Doubt lane_run_covers(LaneRun *lane_run, LaneTraits lane, const Scope *scope, const RequiredCheck *check);

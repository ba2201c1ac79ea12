/*
 * How much of what a baseline checked another run checked too. This is for the bugs that nobody knows of yet, so it
 * asks about the whole run where history/absence.h asks about one hit.
 *
 * Parts pair by name. One that is gone pairs with its like in another job, with a new one that runs as many tests, or
 * with those that have taken over its tests. A known fault may cut a part short, and a part may be as broken as it was
 * in the baseline, or one old bug would block every change. But no baseline excuses a run that ran no test, or lost
 * records to a limit of ours.
 */
#pragma once

#include "history/absence.h"

typedef enum {
    CHECKED_LESS,
    CHECKED_AS_LITTLE,   /* a part is broken, as it was in the baseline */
    CHECKED_UP_TO_FAULT, /* as far as its own findings let it */
    CHECKED_FULLY,
} Thoroughness;

typedef struct {
    Thoroughness thoroughness;
    Doubt doubt; /* none if it checked fully */
} RunCheck;

/* What head ran in a lane that may have taken tests over from the lane that is judged. */
typedef struct {
    const CommitRuns *head;
    const CommitRuns *baseline; /* NULL if it has none */
    bool is_own_lane;
} Neighbor;

/* They are looked up only when tests have gone from a part. All zeros is none. */
typedef struct {
    void *context;
    const GArray *(*find)(void *context); /* of Neighbor, borrowed */
} Neighbors;

/* In what a run may differ from its baseline. All zeros is in nothing. */
typedef struct {
    Mutes mutes;
    Neighbors neighbors;
    const GPtrArray *removed; /* globs for the programs that are gone on purpose; may be NULL */
    bool may_rename;          /* a program that the baseline lacks may take the place of one that is gone */
    const GPtrArray *jobs;    /* of CommitRuns, to whose runs a program may have moved; may be NULL */
} Leeway;

/* Whether one of the globs matches the name, or its first word. A glob may give a program's folder. */
bool is_removed_name(const GPtrArray *removed, const char *name);

/* Without a baseline, only whether it ran whole. */
RunCheck lane_run_against(LaneRun *lane_run, LaneRun *baseline, LaneTraits lane, const Leeway *leeway);

/* Whether the baseline names all its tests, and each has run as thoroughly somewhere at head. */
bool lane_run_tests_ran_at_head(LaneRun *baseline, LaneTraits lane, const Leeway *leeway);

/* Whether a run that checked less did so only because it found more than its log could hold. */
bool doubt_is_of_lost_records(const Doubt *doubt);

/* The one that checked most. */
LaneRun *most_thorough_run(const CommitRuns *runs_at);

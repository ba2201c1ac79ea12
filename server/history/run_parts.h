/* The parts of a lane run, from all its reports, and how they pair with those of another run. */
#pragma once

#include "history/doubt.h"
#include "history/lane_run.h"

/* Sorted by name, so the unnamed come first. */
typedef struct {
    const CoveredPart *const *at;
    unsigned count;
} Parts;

Parts parts_of_run(LaneRun *lane_run);
Parts parts_of_coverage(Coverage *coverage);

static inline Parts parts_in(const GPtrArray *parts) {
    return (Parts){(const CoveredPart *const *)parts->pdata, parts->len};
}

bool parts_are_named(Parts parts);
/* Whether some part of `parts` could be one of `others`. */
bool parts_meet(Parts parts, Parts others);

/* Whether that part can be looked for by its name: it has one, and so does some part of these. */
bool parts_can_match(Parts parts, const char *name);
Parts parts_with_very_name(Parts parts, const char *name);
/* Those that could be the part of this name: all of them, where it can't be looked for. */
Parts parts_named(Parts parts, const char *name);
/* The calls of that part's program, if they differ from it only in their filters of tests. */
Parts parts_with_other_filters(Parts parts, const char *name);

/* Why the part did not run whole; no doubt if it did. */
Doubt part_ending(const CoveredPart *part);
/* A test may expect its program to crash, so only more crashes than before are a doubt. */
Doubt parts_crash_more(Parts before, Parts now);

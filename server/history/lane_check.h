/* Whether a lane checked as much at head as in its baseline, where either may have several runs: shards and retries. */
#pragma once

#include "history/thoroughness.h"

typedef struct {
    Thoroughness thoroughness;
    Doubt doubt; /* none if it checked fully */
    ReportRef baseline, head;
} LaneCheck;

/*
 * `heads` has a CommitRuns for each lane that reported for this one at head. It and `baseline` may be NULL. The
 * two decide `leeway.may_rename` and `leeway.jobs`.
 */
LaneCheck lane_check(const GPtrArray *heads, const CommitRuns *baseline, LaneTraits lane, Leeway leeway);

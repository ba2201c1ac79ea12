/*
 * Cuts a failing program down to a small one with the same fault.
 *
 * A build takes a second or more and a GPU run over half of one, so five minutes allow a few hundred tries, where a
 * program of 500 lines has thousands of possible cuts. Three things make that enough:
 *
 *   - Cuts follow the program's structure (outline.h, cuts/cuts.h) and take along what they leave unused (edit.h).
 *     Dropping one call can drop a whole subsystem, and a cut that can't compile is known without a build.
 *   - The fault's own stacks say which statements matter (needs.h), and so how likely each cut is to lose the fault.
 *     The numbers that those statements were given can stand in for all that computed them (values.h).
 *   - Each candidate makes as many cuts as leave it an even chance, and a failure halves the suspects (planner.h).
 *
 * The work goes in rounds. A round builds several candidates at once from the same program, runs those that compile,
 * and joins the cuts of all that kept the fault (kept_fault.h) into the next round's program, which that round
 * confirms.
 */
#pragma once

#include "protocol/reduction.h"
#include "worker/pipeline.h"

typedef struct {
    const Host *host;
    Pipeline *pipeline;
    const Task *task; /* has the job, the sources and the goal; setting its `cancelled` ends the reduction */

    /* Is called with each better program, with the progress every few seconds, and at the end unless it was cancelled.
     * Giving false ends the reduction. */
    bool (*report)(void *context, const ReductionProgress *progress);
    void *context;
} ReduceRequest;

void reduce(const ReduceRequest *request);

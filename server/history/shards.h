/*
 * A lane's runs at one commit are shards, which each do a share of its work, and retries of those. Runs whose commands
 * call different programs are never retries of each other:
 *
 *     run 1    compute-sanitizer ./a     a shard
 *     run 2    compute-sanitizer ./b     another, which crashes
 *     run 3    compute-sanitizer ./b     a retry that makes up for run 2
 *
 * The names `a` and `b` tell these shards apart, so a later commit may as well run both in one job. Where the parts
 * have no names, or two shards have the same, only the command shows which work a run did.
 *
 * A job may send a report for each of several commands. One try at it may then have only some of another's, because it
 * stopped early or repeats only what failed.
 */
#pragma once

#include "history/lane_run.h"

/* Whether each is known to call a program that the other doesn't. */
bool shards_differ(const LaneRun *a, const LaneRun *b);
bool lane_run_is_one_of_shards(const CommitRuns *runs_at, const LaneRun *lane_run);
/* Whether only its commands tell it from another shard, and not the names of its parts. */
bool lane_run_goes_by_command(const CommitRuns *runs_at, LaneRun *lane_run);

/* Whether `retry` ran each part again that `lane_run` did not check to its end. */
bool lane_run_is_made_up_for(LaneRun *lane_run, LaneRun *retry);
/* Whether `later` is another try at the same job, however far each came. */
bool lane_run_is_tried_again(LaneRun *lane_run, LaneRun *later);

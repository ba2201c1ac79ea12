#include "history/shards.h"

#include "base/ids.h"
#include "history/tests_run.h"

static bool has_shards_of(const LaneRun *lane_run, const LaneRun *other) {
    for (unsigned i = 0; other->shards && i < other->shards->len; i++)
        if (!lane_run_has_shard(lane_run, ids_at(other->shards, i)))
            return false;
    return true;
}

bool shards_differ(const LaneRun *a, const LaneRun *b) {
    return !has_shards_of(a, b) && !has_shards_of(b, a);
}

bool lane_run_is_one_of_shards(const CommitRuns *runs_at, const LaneRun *lane_run) {
    for (unsigned i = 0; i < runs_at->runs->len; i++)
        if (shards_differ(lane_run, commit_run(runs_at, i)))
            return true;
    return false;
}

bool lane_run_goes_by_command(const CommitRuns *runs_at, LaneRun *lane_run) {
    for (unsigned i = 0; i < runs_at->runs->len; i++) {
        LaneRun *other = commit_run(runs_at, i);
        if (shards_differ(lane_run, other) && parts_meet(parts_of_run(lane_run), parts_of_run(other)))
            return true;
    }
    return false;
}

/* A test runner's shards may have one command, and differ only in the tests that they name. */
static bool is_repeated_in(Parts retry, const CoveredPart *part) {
    Parts named = parts_named(retry, part->name);
    for (unsigned i = 0; i < named.count; i++)
        if (!tests_are_apart(part, named.at[i]))
            return true;
    return false;
}

bool lane_run_is_made_up_for(LaneRun *lane_run, LaneRun *retry) {
    if (retry == lane_run || shards_differ(lane_run, retry))
        return false;
    Parts parts = parts_of_run(lane_run);
    for (unsigned i = 0; i < parts.count; i++) {
        bool fell_short = parts.at[i]->end != PART_WHOLE || tests_none_ran((Parts){parts.at + i, 1});
        if (fell_short && !is_repeated_in(parts_of_run(retry), parts.at[i]))
            return false;
    }
    return true;
}

bool lane_run_is_tried_again(LaneRun *lane_run, LaneRun *later) {
    return !shards_differ(lane_run, later) && later->ref.report > lane_run->ref.report &&
           parts_meet(parts_of_run(lane_run), parts_of_run(later));
}

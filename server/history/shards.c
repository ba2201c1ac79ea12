#include "history/shards.h"

#include "history/tests_run.h"

bool shards_differ(const LaneRun *a, const LaneRun *b) {
    return a->shard && b->shard && a->shard != b->shard;
}

int64_t shard_among(const CommitRuns *runs_at, const LaneRun *lane_run) {
    for (unsigned i = 0; i < runs_at->runs->len; i++)
        if (shards_differ(lane_run, commit_run(runs_at, i)))
            return lane_run->shard;
    return 0;
}

int64_t shard_required(const CommitRuns *runs_at, LaneRun *lane_run) {
    for (unsigned i = 0; i < runs_at->runs->len; i++) {
        LaneRun *other = commit_run(runs_at, i);
        if (shards_differ(lane_run, other) && parts_meet(parts_of_run(lane_run), parts_of_run(other)))
            return lane_run->shard;
    }
    return 0;
}

bool lane_run_is_made_up_for(LaneRun *lane_run, LaneRun *retry) {
    if (retry == lane_run || shards_differ(lane_run, retry))
        return false;
    Parts parts = parts_of_run(lane_run);
    for (unsigned i = 0; i < parts.count; i++) {
        bool fell_short = parts.at[i]->end != PART_WHOLE || tests_none_ran((Parts){parts.at + i, 1});
        if (fell_short && !parts_named(parts_of_run(retry), parts.at[i]->name).count)
            return false;
    }
    return true;
}

bool lane_run_is_tried_again(LaneRun *lane_run, LaneRun *later) {
    return later->shard == lane_run->shard && later->ref.report > lane_run->ref.report &&
           parts_meet(parts_of_run(lane_run), parts_of_run(later));
}

#include "history/carried_checks.h"

#include "base/ids.h"
#include "history/run_parts.h"

static int64_t count_shards(const CommitRuns *runs_at) {
    if (runs_at->runs->len == 1)
        return 1;
    g_autoptr(GArray) shards = ids_new();
    for (unsigned i = 0; i < runs_at->runs->len; i++)
        if (commit_run(runs_at, i)->shards)
            ids_add(shards, ids_at(commit_run(runs_at, i)->shards, 0));
    ids_sort(shards);
    return MAX(shards->len, 1);
}

/* Shards are counted and not named, since a renamed one is not lost. */
static void note_shards(OpenPeriod *period, int64_t shards) {
    period->short_hits = shards < period->shards ? (period->short_hits + 1) % SHARD_GONE_AFTER : 0;
    if (!period->short_hits)
        period->shards = shards;
}

/* An earlier check, held against a commit that hits the issue again. */
typedef struct {
    const CommitRuns *runs_at;
    LaneTraits lane;
    const Lookups *lookups;
    const OpenPeriod *period;
    const RequiredCheck *check;
} Carrying;

static bool hits_in_part(const Carrying *carrying, const LaneRun *lane_run, const char *name) {
    for (unsigned i = 0; lane_run->hits && i < lane_run->hits->len; i++) {
        const Hit *hit = &g_array_index(lane_run->hits, Hit, i);
        if (hit->issue != carrying->period->issue)
            continue;
        g_autoptr(Scope) scope = carrying->lookups->scope(carrying->lookups->context, hit->scope);
        for (unsigned n = 0; n < scope->count; n++)
            if (g_str_equal(scope->coverage->parts[scope->parts[n].index].name, name))
                return true;
    }
    return false;
}

static bool all_ran_whole(Parts parts) {
    for (unsigned i = 0; i < parts.count; i++)
        if (parts.at[i]->end != PART_WHOLE)
            return false;
    return true;
}

/* `scope` has one part. One that is missing while no shard is may have been renamed, and so is settled. */
static bool is_unsettled(const Carrying *carrying, const Scope *scope) {
    const char *name = scope->coverage->parts[scope->parts->index].name;
    bool is_broken = false;
    for (unsigned i = 0; i < carrying->runs_at->runs->len; i++) {
        LaneRun *lane_run = commit_run(carrying->runs_at, i);
        if (!lane_run_has_shard(lane_run, carrying->check->shard))
            continue;
        Parts parts = parts_with_very_name(parts_of_run(lane_run), name);
        if (!parts.count)
            continue;
        if (all_ran_whole(parts) || hits_in_part(carrying, lane_run, name) ||
            !lane_run_covers(lane_run, carrying->lane, scope, carrying->check).cause)
            return false;
        is_broken = true;
    }
    return is_broken || carrying->period->short_hits;
}

static bool still_stands(const Carrying *carrying) {
    g_autoptr(Scope) scope = carrying->lookups->scope(carrying->lookups->context, carrying->check->scope);
    for (unsigned i = 0; i < scope->count; i++) {
        Scope one_part = *scope;
        one_part.parts += i;
        one_part.count = 1;
        if (is_unsettled(carrying, &one_part))
            return true;
    }
    return false;
}

static bool has_check(const GArray *checks, const RequiredCheck *check) {
    for (unsigned i = 0; i < checks->len; i++)
        if (memcmp(&g_array_index(checks, RequiredCheck, i), check, sizeof *check) == 0)
            return true;
    return false;
}

void carry_checks(GArray *checks, OpenPeriod *period, const CommitRuns *runs_at, LaneTraits lane,
                  const Lookups *lookups) {
    note_shards(period, count_shards(runs_at));
    /* Uploads that name no test are of any program, and never show anything gone. */
    for (int64_t i = 0; lane.names_test && i < period->check_count; i++) {
        const RequiredCheck *check = &period->checks[i];
        if (!has_check(checks, check) && still_stands(&(Carrying){runs_at, lane, lookups, period, check}))
            g_array_append_val(checks, *check);
    }
}

#include "app/history/head_check.h"

#include "app/history/known_noise.h"

struct HeadCheck {
    const Comparison *comparison;
    const GPtrArray *removed;
    KnownNoise *noise;
    GHashTable *baselines; /* the CommitRuns of base's lanes, read on first use */
};

HeadCheck *head_check_new(const Comparison *comparison, const GPtrArray *removed) {
    HeadCheck *check = g_new(HeadCheck, 1);
    *check = (HeadCheck){comparison, removed, known_noise_new(comparison->params, comparison->base->view->reader),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)commit_runs_free)};
    return check;
}

void head_check_free(HeadCheck *check) {
    known_noise_free(check->noise);
    g_hash_table_unref(check->baselines);
    g_free(check);
}

static bool found_or_checked_anything(const CommitRuns *runs_at) {
    for (unsigned i = 0; i < runs_at->runs->len; i++)
        if (commit_run(runs_at, i)->hits || lane_run_checked_anything(commit_run(runs_at, i)))
            return true;
    return false;
}

static bool started_tool(const CommitRuns *runs_at) {
    for (unsigned i = 0; i < runs_at->runs->len; i++)
        if (commit_run(runs_at, i)->hits || !lane_run_never_started(commit_run(runs_at, i)))
            return true;
    return false;
}

/* The latest runs at the baseline or its ancestors that pass a test; NULL if none of the lane's last few do. */
static CommitRuns *find_runs(Baseline baseline, bool (*test)(const CommitRuns *), bool *read_all) {
    HistoryReader *reader = baseline.commit_view->view->reader;
    g_auto(RunCursor) cursor = cursor_backwards(reader, baseline.lane, baseline.at);
    for (int i = 0; i < LOOK_BACK && cursor.has_next; i++) {
        g_autoptr(CommitRuns) runs_at = cursor_next(&cursor);
        if (test(runs_at) && (!i || reader_node_descends(reader, baseline.commit_view->node, runs_at->at)))
            return g_steal_pointer(&runs_at);
    }
    if (read_all)
        *read_all = !cursor.has_next;
    return NULL;
}

/* A job that broke at base shows nothing of how the lane runs, so its last working run stands for it. */
static CommitRuns *load_baseline_runs(Baseline baseline) {
    return find_runs(baseline, found_or_checked_anything, NULL)
               ?: reader_runs_at(baseline.commit_view->view->reader, baseline.lane, baseline.at);
}

bool baseline_never_started(Baseline baseline) {
    bool read_all = false;
    g_autoptr(CommitRuns) started = find_runs(baseline, started_tool, &read_all);
    return !started && read_all;
}

const CommitRuns *head_check_baseline(const HeadCheck *check, Baseline baseline) {
    if (baseline.lane && !g_hash_table_contains(check->baselines, baseline.lane))
        g_hash_table_insert(check->baselines, (void *)baseline.lane, load_baseline_runs(baseline));
    return g_hash_table_lookup(check->baselines, baseline.lane);
}

typedef struct {
    const HeadCheck *check;
    const Lane *lane;
    GArray *found;
} NeighborSearch;

/* Shards may each have a `test` label of their own. */
static const GArray *find_neighbors(void *context) {
    NeighborSearch *search = context;
    if (search->found->len)
        return search->found;
    const HeadCheck *check = search->check;
    for (unsigned i = 0; i < check->comparison->heads->len; i++) {
        const HeadLane *head = check->comparison->heads->pdata[i];
        if (!lanes_differ_only_in_test(head->lane, search->lane))
            continue;
        Neighbor neighbor = {head->runs_at,
                             head_check_baseline(check, base_baseline(check->comparison->base, head->lane)),
                             .is_own_lane = lanes_match(head->lane, search->lane)};
        g_array_append_val(search->found, neighbor);
    }
    return search->found;
}

LaneCheck head_check_lane(const HeadCheck *check, const Lane *ran_as, Baseline baseline) {
    const GPtrArray *heads = comparison_heads(check->comparison, ran_as);
    g_autoptr(GPtrArray) runs = heads ? g_ptr_array_new() : NULL;
    LaneTraits traits = lane_traits(baseline.lane ? baseline.lane : ran_as);
    for (unsigned i = 0; heads && i < heads->len; i++) {
        const HeadLane *head = heads->pdata[i];
        g_ptr_array_add(runs, head->runs_at);
        traits.doubts_silence |= head->lane->other_tools;
    }
    const CommitRuns *before = head_check_baseline(check, baseline);
    Mutes mutes = known_noise_in_lane(check->noise, heads ? ((const HeadLane *)heads->pdata[0])->lane : ran_as, before);
    g_autoptr(GArray) neighbors = g_array_new(false, false, sizeof(Neighbor));
    NeighborSearch search = {check, ran_as, neighbors};
    return lane_check(runs, before, traits, (Leeway){mutes, {&search, find_neighbors}, check->removed});
}

#include "history/lane_run.h"

#include "base/ids.h"

static void lane_run_clear(void *data) {
    LaneRun *lane_run = data;
    g_ptr_array_unref(lane_run->coverages);
    g_clear_pointer(&lane_run->shards, g_array_unref);
    g_clear_pointer(&lane_run->hits, g_array_unref);
    g_clear_pointer(&lane_run->answers, g_hash_table_unref);
    g_clear_pointer(&lane_run->parts, g_ptr_array_unref);
}

CommitRuns *commit_runs_new(CommitRef at) {
    CommitRuns *runs_at = g_new(CommitRuns, 1);
    *runs_at = (CommitRuns){at, g_array_sized_new(false, false, sizeof(LaneRun), 1)};
    g_array_set_clear_func(runs_at->runs, lane_run_clear);
    return runs_at;
}

void commit_runs_free(CommitRuns *runs_at) {
    if (runs_at)
        g_array_unref(runs_at->runs);
    g_free(runs_at);
}

bool lane_run_has_shard(const LaneRun *lane_run, int64_t shard) {
    return !shard || (lane_run->shards && ids_find(lane_run->shards, shard) >= 0);
}

LaneRun *commit_runs_add_report(CommitRuns *runs_at, int64_t run, int64_t shard, ReportRef ref, Coverage *coverage) {
    GArray *all = runs_at->runs;
    if (!all->len || commit_run(runs_at, all->len - 1)->run != run) {
        LaneRun first = {.run = run, .coverages = g_ptr_array_new_full(1, (GDestroyNotify)coverage_unref)};
        g_array_append_val(all, first);
    }
    LaneRun *lane_run = commit_run(runs_at, all->len - 1);
    if (ref.report > lane_run->ref.report)
        lane_run->ref = ref;
    if (!lane_run_has_shard(lane_run, shard)) {
        lane_run->shards = lane_run->shards ?: ids_new();
        ids_add(lane_run->shards, shard);
        ids_sort(lane_run->shards);
    }
    /* Without a `run` label, a log that checked the very same as the first is that job once more. */
    if (!run && lane_run->coverages->len &&
        g_bytes_equal(((Coverage *)lane_run->coverages->pdata[0])->bytes, coverage->bytes))
        coverage_unref(coverage);
    else
        g_ptr_array_add(lane_run->coverages, coverage);
    return lane_run;
}

void lane_run_add_hit(LaneRun *lane_run, Hit hit) {
    if (!lane_run->hits)
        lane_run->hits = g_array_sized_new(false, false, sizeof(Hit), 1);
    hit.coverage = lane_run->coverages->pdata[lane_run->coverages->len - 1];
    g_array_append_val(lane_run->hits, hit);
}

GArray *commit_runs_issues(const CommitRuns *runs_at) {
    GArray *issues = NULL;
    for (unsigned i = 0; i < runs_at->runs->len; i++) {
        const GArray *hits = commit_run(runs_at, i)->hits;
        if (hits && !issues)
            issues = g_array_sized_new(false, false, sizeof(int64_t), hits->len);
        for (unsigned n = 0; hits && n < hits->len; n++)
            g_array_append_val(issues, g_array_index(hits, Hit, n).issue);
    }
    return ids_sort(issues);
}

const Hit *lane_run_hit(const LaneRun *lane_run, int64_t issue) {
    const Hit *first = NULL;
    for (unsigned i = 0; lane_run->hits && i < lane_run->hits->len; i++) {
        const Hit *hit = &g_array_index(lane_run->hits, Hit, i);
        if (hit->issue == issue && (!first || hit->ref.report < first->ref.report))
            first = hit;
    }
    return first;
}

ReportRef commit_runs_hit(const CommitRuns *runs_at, int64_t issue) {
    ReportRef first = {0};
    for (unsigned i = 0; i < runs_at->runs->len; i++) {
        const Hit *hit = lane_run_hit(commit_run(runs_at, i), issue);
        if (hit && (!first.report || hit->ref.report < first.report))
            first = hit->ref;
    }
    return first;
}

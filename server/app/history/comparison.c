#include "app/history/comparison.h"

#include "history/shards.h"
#include "store/history/branch.h"

static void head_lane_free(void *head) {
    commit_runs_free(((HeadLane *)head)->runs_at);
    g_free(head);
}

static bool is_uncommitted(const char *branch) {
    return branch && g_str_has_suffix(branch, UNCOMMITTED_SUFFIX);
}

/* Each try at uncommitted changes has the same commit but other code, so only the last counts. */
static void drop_earlier_tries(CommitRuns *runs_at) {
    for (unsigned i = runs_at->runs->len; i-- > 0;) {
        bool is_repeated = false;
        for (unsigned n = 0; n < runs_at->runs->len; n++)
            is_repeated |= lane_run_is_tried_again(commit_run(runs_at, i), commit_run(runs_at, n));
        if (is_repeated)
            g_array_remove_index(runs_at->runs, i);
    }
}

static void load_heads(Comparison *comparison, BranchView *view, CommitRef at) {
    const GPtrArray *lanes = branch_lanes(view);
    for (unsigned i = 0; i < lanes->len; i++) {
        const Lane *lane = lanes->pdata[i];
        CommitRuns *runs_at = lane->last_position >= at.position ? reader_runs_at(view->reader, lane, at) : NULL;
        if (!runs_at)
            continue;
        if (is_uncommitted(view->name))
            drop_earlier_tries(runs_at);
        HeadLane *head = g_memdup2(&(HeadLane){view, lane, runs_at}, sizeof *head);
        g_ptr_array_add(comparison->heads, head);
        lane_table_append(comparison->heads_by_labels, lane, head);
    }
}

Comparison *comparison_new(const CompareParams *params, CommitPair commits) {
    /* Uncommitted changes are made to the commit that they are reported at. */
    if (!commits.base && is_uncommitted(commits.head_branch))
        commits.base = commits.head;
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){
        .params = params,
        .commits = commits,
        .base = base_new(params->db, params->project, params->branch, commits.base ?: commits.head, !commits.base),
        .head_views = g_ptr_array_new_with_free_func((GDestroyNotify)branch_view_free),
        .at_head = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)commit_view_free),
        .heads = g_ptr_array_new_with_free_func(head_lane_free),
        .heads_by_labels = lane_table_new((GDestroyNotify)g_ptr_array_unref)};

    g_autoptr(GArray) on_branches = branch_commits_named(params->db, params->project->id, commits.head);
    for (unsigned i = 0; i < on_branches->len; i++) {
        const BranchCommit *head = &g_array_index(on_branches, BranchCommit, i);
        if (commits.head_branch ? !g_str_equal(head->branch, commits.head_branch) : is_uncommitted(head->branch))
            continue;
        BranchView *view = comparison->base->view;
        if (!g_str_equal(head->branch, params->branch))
            g_ptr_array_add(comparison->head_views, view = branch_view_new(params->db, head->project_id, head->branch));
        load_heads(comparison, view, head->at);
    }
    return comparison;
}

void comparison_free(Comparison *comparison) {
    if (!comparison)
        return;
    g_hash_table_unref(comparison->heads_by_labels);
    g_ptr_array_unref(comparison->heads);
    g_hash_table_unref(comparison->at_head);
    g_ptr_array_unref(comparison->head_views);
    base_free(comparison->base);
    g_free(comparison);
}

CommitView *comparison_at_head(Comparison *comparison, BranchView *view) {
    if (!g_hash_table_contains(comparison->at_head, view))
        g_hash_table_insert(comparison->at_head, view, commit_view_new(view, comparison->commits.head, false));
    return g_hash_table_lookup(comparison->at_head, view);
}

CommitView *comparison_head_on_base_branch(Comparison *comparison) {
    const Base *base = comparison->base;
    const char *wanted = comparison->commits.head_branch;
    if (!base->own || (wanted && !g_str_equal(wanted, base->view->name)))
        return NULL;
    CommitView *head = comparison_at_head(comparison, base->view);
    return head && head->on_branch && commit_compare(head->top, base->own->top) > 0 ? head : NULL;
}

const GPtrArray *comparison_heads(const Comparison *comparison, const Lane *like) {
    return g_hash_table_lookup(comparison->heads_by_labels, like);
}

Changes comparison_begin(const Comparison *comparison) {
    Changes changes = changes_begin(comparison->params);
    if (comparison->commits.base)
        json_object_set_new(changes.reply, "base", json_text(comparison->commits.base));
    json_object_set_new(changes.reply, "head", json_text(comparison->commits.head));
    return changes;
}

#include "app/history/commit_view.h"

#include "store/history/branch.h"
#include "store/history/git_commit.h"

enum { PAGE = 64 };

/* Where the commit stands: by this branch's reports, else by ancestry, and only then by another branch's word. */
static bool locate(CommitView *commit_view, const char *name, CommitRef *at) {
    const BranchView *view = commit_view->view;
    commit_view->node = git_commit_find(view->db, view->project_id, name).node;
    *at = (CommitRef){commit_view->node.id ? commit_view->node.position : POSITION_END, INT64_MAX};
    g_autoptr(GArray) commits = branch_commits_named(view->db, view->project_id, name);
    for (unsigned i = 0; i < commits->len && !commit_view->on_branch; i++) {
        const BranchCommit *commit = &g_array_index(commits, BranchCommit, i);
        commit_view->on_branch = g_str_equal(commit->branch, view->name);
        if (commit_view->on_branch || (!commit_view->node.id && commit_compare(commit->at, *at) < 0))
            *at = commit->at;
    }
    return commit_view->node.id || commits->len;
}

/* The latest commit up to `upto`, of a lane or else of the whole branch, that the view's own descends from. */
static CommitRef nearest_ancestor(const CommitView *commit_view, const Lane *lane, CommitRef upto) {
    const BranchView *view = commit_view->view;
    for (int64_t page = 1;; page = PAGE) {
        g_autoptr(GArray) commits = lane ? lane_commits(view->db, lane->id, upto, page)
                                         : branch_commits_upto(view->db, view->project_id, view->name, upto, page);
        for (unsigned i = 0; i < commits->len; i++) {
            CommitRef at = g_array_index(commits, CommitRef, i);
            /* A lane that has retired itself is not worth a walk through all the commits since. */
            if (at.position < commit_view->retire_before.any ||
                reader_node_descends(view->reader, commit_view->node, at))
                return at;
            upto = commit_before(at);
        }
        if (commits->len < page)
            return (CommitRef){0};
    }
}

static CommitView *commit_view_alloc(BranchView *view) {
    CommitView *commit_view = g_new(CommitView, 1);
    *commit_view = (CommitView){.view = view,
                                .retire_before = {POSITION_START, POSITION_START},
                                .baselines_by_lane = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return commit_view;
}

static void set_top(CommitView *commit_view, CommitRef upto) {
    const BranchView *view = commit_view->view;
    commit_view->top = nearest_ancestor(commit_view, NULL, upto);
    commit_view->retire_before = branch_retire_before(view->db, view->project_id, view->name, commit_view->top);
}

CommitView *commit_view_new(BranchView *view, const char *commit, bool ancestors_only) {
    g_autoptr(CommitView) commit_view = commit_view_alloc(view);
    CommitRef at;
    if (!locate(commit_view, commit, &at))
        return NULL;
    set_top(commit_view, ancestors_only ? commit_before(at) : at);
    commit_view->on_branch &= !ancestors_only;
    return g_steal_pointer(&commit_view);
}

CommitView *commit_view_latest(BranchView *view) {
    CommitView *commit_view = commit_view_alloc(view);
    set_top(commit_view, COMMIT_END);
    return commit_view;
}

void commit_view_free(CommitView *commit_view) {
    if (commit_view)
        g_hash_table_unref(commit_view->baselines_by_lane);
    g_free(commit_view);
}

CommitRef commit_view_baseline(CommitView *commit_view, const Lane *lane) {
    CommitRef *baseline = g_hash_table_lookup(commit_view->baselines_by_lane, lane);
    if (!baseline) {
        baseline = g_new0(CommitRef, 1);
        if (commit_view->top.commit)
            *baseline = nearest_ancestor(commit_view, lane, commit_view->top);
        g_hash_table_insert(commit_view->baselines_by_lane, (void *)lane, baseline);
    }
    return *baseline;
}

bool commit_view_lane_is_retired(CommitView *commit_view, const Lane *lane) {
    return lane->retired_by ||
           lane_has_retired_itself(lane, commit_view_baseline(commit_view, lane).position, commit_view->retire_before);
}

static bool is_ancestor(const CommitView *commit_view, CommitRef at) {
    return reader_node_descends(commit_view->view->reader, commit_view->node, at);
}

/* The runs of the period's last hit at an ancestor; NULL if it has none. */
static CommitRuns *find_last_hit(CommitView *commit_view, const Lane *lane, const OpenPeriod *period) {
    CommitRef baseline = commit_view_baseline(commit_view, lane), last_hit = period->last_hit.at;
    g_auto(RunCursor) cursor =
        cursor_backwards(commit_view->view->reader, lane, commit_compare(last_hit, baseline) < 0 ? last_hit : baseline);
    while (cursor.has_next && commit_compare(cursor.next.ref.at, period->first_hit.at) >= 0) {
        g_autoptr(CommitRuns) runs_at = cursor_next(&cursor);
        if (commit_runs_hit(runs_at, period->issue).report && is_ancestor(commit_view, runs_at->at))
            return g_steal_pointer(&runs_at);
    }
    return NULL;
}

static bool has_last_hit(CommitView *commit_view, const Lane *lane, const OpenPeriod *period) {
    return commit_compare(period->last_hit.at, commit_view_baseline(commit_view, lane)) <= 0 &&
           is_ancestor(commit_view, period->last_hit.at);
}

ReportRef commit_view_last_hit(CommitView *commit_view, const LanePeriod *lane_period) {
    const Lane *lane = branch_lane(commit_view->view, lane_period->lane);
    if (has_last_hit(commit_view, lane, lane_period->period))
        return lane_period->period->last_hit;
    g_autoptr(CommitRuns) runs_at = find_last_hit(commit_view, lane, lane_period->period);
    return runs_at ? commit_runs_hit(runs_at, lane_period->period->issue) : lane_period->period->first_hit;
}

bool commit_view_rewind(CommitView *commit_view, LanePeriod *lane_period) {
    const Lane *lane = branch_lane(commit_view->view, lane_period->lane);
    OpenPeriod *period = lane_period->period;
    if (has_last_hit(commit_view, lane, period))
        return true;
    g_autoptr(CommitRuns) runs_at = find_last_hit(commit_view, lane, period);
    if (!runs_at)
        return false;
    g_autoptr(GArray) checks = required_checks(runs_at, period->issue);
    period->last_hit = commit_runs_hit(runs_at, period->issue);
    lane_period->period = period_with_checks(period, checks);
    return true;
}

Absences commit_view_absences(CommitView *commit_view, const Lane *lane, const OpenPeriod *period, CommitRef after) {
    HistoryReader *reader = commit_view->view->reader;
    CommitRef baseline = commit_view_baseline(commit_view, lane);
    Absences found = {0};
    while (*lane->test && !found.fixed.report && commit_compare(after, baseline) < 0) {
        g_autoptr(CommitRuns) runs_at = reader_runs_after(reader, lane, after);
        if (!runs_at)
            break;
        RunCounts counts = count_runs(runs_at, period->issue, period->checks, period->check_count, lane_traits(lane),
                                      &reader->lookups);
        /* A branch may leave many issues unchecked for years, and they needn't each read all of its commits. */
        bool tells = counts.hits || counts.absences;
        after = tells ? runs_at->at : reader_last_alike(reader, lane, runs_at->at);
        if (!tells || !is_ancestor(commit_view, runs_at->at))
            continue;
        if (counts.hits)
            return (Absences){.is_hit_again = true};
        if (!reader->lookups.descends(reader, runs_at->at, period->last_hit.at) ||
            predates_without_commit(&reader->lookups, counts.clean, period->last_hit))
            continue;
        found.first = found.count ? found.first : counts.clean;
        found.count += counts.absences;
        if (found.count >= period->needed)
            found.fixed = counts.clean;
    }
    return found;
}

void lane_period_set_absences(LanePeriod *lane_period, Absences absences) {
    lane_period->open = !absences.fixed.report;
    lane_period->period->absent = absences.count;
    lane_period->period->first_clean = absences.first;
    lane_period->period->fixed = absences.fixed;
}

/* Works a period out again from the view's ancestors alone. False if it has no hit at any of them. */
static bool retrace(CommitView *commit_view, const Lane *lane, LanePeriod *lane_period) {
    int64_t last_hit = lane_period->period->last_hit.report;
    if (!commit_view_rewind(commit_view, lane_period))
        return false;
    const OpenPeriod *period = lane_period->period;
    /* If all the lane's commits since that hit leave the period open, so do the ancestors among them. */
    if (period->last_hit.report != last_hit || period->fixed.report || period->lost_fix.report)
        lane_period_set_absences(lane_period, commit_view_absences(commit_view, lane, period, period->last_hit.at));
    return true;
}

static int compare_latest_first(const void *left, const void *right) {
    const LanePeriod *a = left, *b = right;
    return ids_compare(&a->lane, &b->lane) ?: ids_compare(&b->period->number, &a->period->number);
}

GArray *commit_view_periods(CommitView *commit_view, int64_t issue) {
    GArray *periods = branch_lane_periods(commit_view->view, issue, NULL);
    g_array_sort(periods, compare_latest_first);
    /* Of each lane, the latest period that the view has decides. A fork is marked only in the latest of its time. */
    int64_t decided_lane = 0, forked_lane = 0;
    for (unsigned i = 0; i < periods->len; i++) {
        LanePeriod *lane_period = &g_array_index(periods, LanePeriod, i);
        const Lane *lane = branch_lane(commit_view->view, lane_period->lane);
        CommitRef baseline = commit_view_baseline(commit_view, lane);
        lane_period->open |= commit_compare(lane_period->period->fixed.at, baseline) > 0;
        lane_period->off_branch = false;
        lane_period->retired = commit_view_lane_is_retired(commit_view, lane);
        if (lane->id == decided_lane)
            continue;
        bool has_begun = baseline.commit && commit_compare(lane_period->period->first_hit.at, baseline) <= 0;
        if (has_begun && lane_period->period->forked_at)
            forked_lane = lane->id;
        if (has_begun && (lane->id != forked_lane || retrace(commit_view, lane, lane_period)))
            decided_lane = lane->id;
        else
            g_array_remove_index(periods, i--);
    }
    return periods;
}

static CommitRef baseline_of(void *commit_view, const Lane *lane) {
    return commit_view_baseline(commit_view, lane);
}

BranchStatus *commit_view_status(CommitView *commit_view, int64_t issue) {
    GArray *periods = commit_view_periods(commit_view, issue);
    branch_mark_replaced(commit_view->view, periods, baseline_of, commit_view);
    return branch_status_new(periods, &commit_view->view->reader->lookups);
}

void commit_view_add_open_issues(CommitView *commit_view, GArray *issues) {
    const GPtrArray *lanes = branch_lanes(commit_view->view);
    for (unsigned i = 0; i < lanes->len; i++) {
        CommitRef baseline = commit_view_baseline(commit_view, lanes->pdata[i]);
        if (baseline.commit)
            branch_add_open_issues(commit_view->view, lanes->pdata[i], baseline, issues);
    }
}

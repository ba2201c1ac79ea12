#include "app/history/base.h"

#include "store/history/branch.h"

/*
 * The default branch as it looks from base. But a shallow clone's ancestry would let in what the default branch has
 * gained since the fork, so a branch that has gone its own way looks from its first reported commit instead.
 */
static CommitView *find_fork(const Base *base, const char *commit, bool ancestors_only) {
    const BranchView *view = base->view;
    g_autoptr(CommitView) fork = commit_view_new(base->default_view, commit, ancestors_only);
    g_autofree char *first = branch_first_commit_name(view->db, view->project_id, view->name);
    if (fork && !fork->on_branch && base->own->top.commit && first) {
        commit_view_free(fork);
        fork = commit_view_new(base->default_view, first, false);
    }
    /* Times alone can't tell where a branch forked. */
    return fork && fork->top.commit && (fork->node.id || fork->on_branch) ? g_steal_pointer(&fork) : NULL;
}

static void add_baselines(Base *base, CommitView *commit_view) {
    const GPtrArray *lanes = branch_lanes(commit_view->view);
    for (unsigned i = 0; i < lanes->len; i++) {
        Baseline baseline = {lanes->pdata[i], commit_view, commit_view_baseline(commit_view, lanes->pdata[i])};
        if (baseline.at.commit)
            g_hash_table_insert(base->baselines_by_labels, lanes->pdata[i], g_memdup2(&baseline, sizeof baseline));
    }
}

Base *base_new(Db *db, const Project *project, const char *branch, const char *commit, bool ancestors_only) {
    Base *base = g_new(Base, 1);
    *base = (Base){.view = branch_view_new(db, project->id, branch), .baselines_by_labels = lane_table_new(g_free)};
    base->own = commit_view_new(base->view, commit, ancestors_only);
    if (!base->own)
        return base;
    if (!g_str_equal(branch, project->default_branch)) {
        base->default_view = branch_view_new(db, project->id, project->default_branch);
        base->fork = find_fork(base, commit, ancestors_only);
    }
    if (base->fork)
        add_baselines(base, base->fork);
    add_baselines(base, base->own);
    base->nearest = base->own->top.commit ? base->own : base->fork;
    base->stand_ins = base->nearest ? stand_ins_new(base->nearest) : NULL;
    return base;
}

void base_free(Base *base) {
    if (!base)
        return;
    g_hash_table_unref(base->baselines_by_labels);
    stand_ins_free(base->stand_ins);
    commit_view_free(base->own);
    commit_view_free(base->fork);
    branch_view_free(base->view);
    branch_view_free(base->default_view);
    g_free(base);
}

Baseline base_baseline(const Base *base, const Lane *like) {
    const Baseline *baseline = g_hash_table_lookup(base->baselines_by_labels, like);
    return baseline ? *baseline : (Baseline){0};
}

static CommitView *view_of_lane(const Base *base, const Lane *lane) {
    return g_str_equal(lane->branch, base->view->name) ? base->own : base->fork;
}

/* The nearest commit of a lane of either branch. */
static CommitRef base_last_commit(const Base *base, const Lane *lane) {
    return commit_view_baseline(view_of_lane(base, lane), lane);
}

static const Lane *nearest_lane(const Base *base, const Lane *like) {
    Baseline baseline = base_baseline(base, like);
    return baseline.commit_view == base->nearest ? baseline.lane : NULL;
}

bool base_lanes_stand_in(const Base *base, const Lane *a, const Lane *b) {
    if (!lanes_run_the_same(a, b) || lanes_match(a, b))
        return false;
    const Lane *first = nearest_lane(base, a), *second = nearest_lane(base, b);
    return !first || !second || lanes_stand_in(base->stand_ins, first, second);
}

bool base_lane_still_reports(const Base *base, const Lane *like, int64_t now) {
    const Lane *lane = nearest_lane(base, like);
    return lane && !commit_view_lane_is_retired(base->nearest, lane) &&
           !stand_in_that_replaced(base->stand_ins, lane) && !stand_ins_schedule(base->stand_ins, lane, now).missing;
}

ReportRef base_last_hit(const Base *base, const LanePeriod *lane_period) {
    return commit_view_last_hit(view_of_lane(base, branch_lane(base->view, lane_period->lane)), lane_period);
}

/* The base branch's own first period after a commit, in one of its lanes; NULL if there is none. */
static const LanePeriod *own_period_after(const GArray *own, const Lane *lane, CommitRef after) {
    const LanePeriod *first = NULL;
    for (unsigned i = 0; i < own->len; i++) {
        const LanePeriod *other = &g_array_index(own, LanePeriod, i);
        if (other->lane == lane->id && commit_compare(other->period->last_hit.at, after) > 0 &&
            (!first || other->period->number < first->period->number))
            first = other;
    }
    return first;
}

/* Carries a period that was open at the fork point on through the base branch's runs, whose periods are `own`. */
static void carry_past_fork(const Base *base, LanePeriod *inherited, const GArray *own) {
    const Lane *lane = branch_lane(base->view, inherited->lane);
    Baseline baseline = base_baseline(base, lane);
    if (!baseline.lane)
        return;
    inherited->retired |= lane_has_retired_itself(baseline.lane, baseline.at.position, base->own->retire_before);
    if (baseline.commit_view != base->own || !commit_view_rewind(base->fork, inherited))
        return;
    CommitRef after_fork = {base_last_commit(base, lane).position, INT64_MAX};
    Absences absences = commit_view_absences(base->own, baseline.lane, inherited->period, after_fork);
    /* From its own first hit on, the tracker has followed the issue there. */
    const LanePeriod *next = absences.is_hit_again ? own_period_after(own, baseline.lane, after_fork) : NULL;
    if (next && !next->open)
        absences = (Absences){next->period->absent, next->period->first_clean, next->period->fixed};
    lane_period_set_absences(inherited, absences);
}

/* The default branch's lanes end at the fork point, so the base branch's own replace them. */
static CommitRef last_commit(void *context, const Lane *lane) {
    const Base *base = context;
    CommitRef at = base_last_commit(base, lane);
    bool is_inherited = !g_str_equal(lane->branch, base->nearest->view->name);
    return is_inherited ? (CommitRef){at.position, 0} : at;
}

BranchStatus *base_status(Base *base, int64_t issue) {
    if (!base->own)
        return branch_status_new(lane_periods_new(), &base->view->reader->lookups);
    g_autoptr(GArray) own = commit_view_periods(base->own, issue);
    GArray *periods = base->fork ? commit_view_periods(base->fork, issue) : lane_periods_new();
    for (unsigned i = 0; i < periods->len; i++)
        if (g_array_index(periods, LanePeriod, i).open)
            carry_past_fork(base, &g_array_index(periods, LanePeriod, i), own);
    for (unsigned i = 0; i < own->len; i++) {
        g_array_append_val(periods, g_array_index(own, LanePeriod, i));
        g_array_index(own, LanePeriod, i).period = NULL;
    }
    branch_mark_replaced(base->view, periods, last_commit, base);
    return branch_status_new(periods, &base->view->reader->lookups);
}

GArray *base_open_issues(const Base *base) {
    GArray *issues = ids_new();
    if (base->fork)
        commit_view_add_open_issues(base->fork, issues);
    if (base->own)
        commit_view_add_open_issues(base->own, issues);
    return ids_sort(issues);
}

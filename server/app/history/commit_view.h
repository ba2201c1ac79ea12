/* A branch as it looks from one commit, which need not be on it: only that commit and its ancestors count. */
#pragma once

#include "app/history/branch_view.h"

typedef struct {
    BranchView *view;
    GraphNode node;
    CommitRef top;  /* the latest commit of the branch that counts; its `commit` is 0 if none does */
    bool on_branch; /* `top` is the commit itself */
    RetireBefore retire_before;
    GHashTable *baselines_by_lane;
} CommitView;

/* NULL if nothing is known of the commit. With `ancestors_only`, its own reports don't count. */
CommitView *commit_view_new(BranchView *view, const char *commit, bool ancestors_only);
/* The branch as it is now. */
CommitView *commit_view_latest(BranchView *view);
void commit_view_free(CommitView *commit_view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommitView, commit_view_free)

/* The nearest commit at which the lane reported; its `commit` is 0 if there is none. */
CommitRef commit_view_baseline(CommitView *commit_view, const Lane *lane);
bool commit_view_lane_is_retired(CommitView *commit_view, const Lane *lane);
/* The issue's periods that had begun, as an array of LanePeriod without `replaced_by`. */
GArray *commit_view_periods(CommitView *commit_view, int64_t issue);
BranchStatus *commit_view_status(CommitView *commit_view, int64_t issue);
/* The last hit of one of those periods, at the view's commit or an ancestor. Its own `last_hit` may be later. */
ReportRef commit_view_last_hit(CommitView *commit_view, const LanePeriod *lane_period);
/* Gives the period that hit and its required checks. False if it has no such hit. */
bool commit_view_rewind(CommitView *commit_view, LanePeriod *lane_period);

typedef struct {
    int64_t count;
    ReportRef first, fixed; /* the latter only if there are as many as the period needs */
    bool is_hit_again;      /* before that; then the rest is zero */
} Absences;

/* Those of a period of any lane, in one of the view's lanes after a commit. It reads no further than their fix. */
Absences commit_view_absences(CommitView *commit_view, const Lane *lane, const OpenPeriod *period, CommitRef after);
void lane_period_set_absences(LanePeriod *lane_period, Absences absences);

/* Appends the id of each issue that some lane may have open, with repeats. */
void commit_view_add_open_issues(CommitView *commit_view, GArray *issues);

/*
 * What head is compared with: the base branch as it was at the base commit.
 *
 * A branch other than the default starts from the default branch's reports at its fork point. If main had an issue open
 * at c5, and release/1 forked there, then the issue is open on release/1 until that branch's own runs show it gone.
 */
#pragma once

#include "app/history/stand_ins.h"
#include "store/team/project.h"

/* A lane of the base branch or of the default branch, and its nearest commit. All zero for none. */
typedef struct {
    const Lane *lane;
    CommitView *commit_view;
    CommitRef at;
} Baseline;

typedef struct {
    BranchView *view, *default_view; /* the latter is NULL if they are the same */
    CommitView *own;                 /* of `view`; NULL if nothing is known of the commit */
    CommitView *fork;                /* of `default_view`; NULL if it has no report at or before the fork point */
    CommitView *nearest;             /* `own` if that has any report, else `fork`; NULL if there is no baseline */
    StandIns *stand_ins;             /* of `nearest` */
    GHashTable *baselines_by_labels;
} Base;

/* With `ancestors_only`, the commit's own reports don't count. */
Base *base_new(Db *db, const Project *project, const char *branch, const char *commit, bool ancestors_only);
void base_free(Base *base);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Base, base_free)

/* The baseline of a lane of any branch, by its other labels. */
Baseline base_baseline(const Base *base, const Lane *like);
/* The last hit at base or an ancestor, of one of base_status's periods. */
ReportRef base_last_hit(const Base *base, const LanePeriod *lane_period);
/* Whether two lanes of any branch stand in for each other. One that base lacks stands in for any of the same test. */
bool base_lanes_stand_in(const Base *base, const Lane *a, const Lane *b);
/* Whether base has a lane with these labels that is neither retired, replaced nor missing. */
bool base_lane_still_reports(const Base *base, const Lane *like, int64_t now);

/* Its periods' lanes can be looked up in `base->view`. */
BranchStatus *base_status(Base *base, int64_t issue);
/* The sorted ids of the issues that some lane may have open. */
GArray *base_open_issues(const Base *base);

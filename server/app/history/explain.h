/* The reasons behind answers, as sentences and as JSON. */
#pragma once

#include "app/history/branch_view.h"

/* Its labels in one line, such as "unit (memcheck, CUDA 12.4, H100)". */
char *lane_name(const Lane *lane);
json_t *lane_json(const Lane *lane);

json_t *report_ref_json(Db *db, ReportRef ref);
/* Does nothing if `ref` has no report. */
void set_report_ref(Db *db, json_t *object, const char *key, ReportRef ref);

/* The commits between which an issue came, or last came back. */
typedef struct {
    int64_t issue;
    ReportRef last_clean, first_bad;
    const Lane *lane;       /* of the first bad report */
    const Lane *clean_lane; /* of the last clean one, if that is another */
    BranchView *view;       /* of `lane` */
} RegressionRange;

/* Only what the open periods say. All zero for an issue that was never hit. */
RegressionRange range_of(BranchView *view, const BranchStatus *status);

typedef enum { IN_SAME_LANE, IN_OTHER_ENVIRONMENTS } RangeSearch;

/* Unless the range has its last clean report, looks for one on a branch, at or before a commit. */
void range_search(RegressionRange *range, RangeSearch where, BranchView *view, CommitRef upto);

/* As the issue's own page gives it. */
RegressionRange range_on_branch(BranchView *view, const BranchStatus *status);

/* Sets last_clean and first_bad, where they are known. */
void set_range(Db *db, json_t *object, const RegressionRange *range);
/* Sets environment_change, and appends a sentence, if the lanes differ in toolkit or GPU. */
void explain_environment(json_t *object, GString *reason, const Lane *from, const Lane *to);

/* These append sentences. */
void explain_range(GString *reason, Db *db, const RegressionRange *range);
void explain_status(GString *reason, BranchView *view, const BranchStatus *status, const RegressionRange *range);
/* Why a lane that has the issue open has not shown it gone. */
void explain_still_open(GString *reason, BranchView *view, const LanePeriod *lane_period);
void add_sentence(GString *reason, const char *format, ...) G_GNUC_PRINTF(2, 3);

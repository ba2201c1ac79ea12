/* People's merges and splits, which win over the rules. All of this runs in the caller's write transaction. */
#pragma once

#include "store/db.h"

typedef struct {
    Db *db;
    int64_t project_id;
    const char *actor;
    int64_t now;
} Decider;

/* These give the decision as the API shows it. `issue_id` is live, and the lists are of int64_t. */
json_t *grouping_merge(const Decider *decider, int64_t issue_id, const GArray *other_ids, GError **error);
json_t *grouping_split(const Decider *decider, int64_t issue_id, const GArray *site_ids, GError **error);

/* Gives the issues that the decision's sites are in afterwards, and those that it brings back without any. */
json_t *grouping_undo(const Decider *decider, int64_t decision_id, GError **error);

bool grouping_dismiss(const Decider *decider, int64_t issue_id, int64_t other_id, GError **error);

/* What becomes of two issues' triage when they are merged. The issue that goes keeps its own, untouched. */
#pragma once

#include "store/triage/triage.h"

/* Gives the issue that stays the triage of both. True if that lifted a mute. */
bool triage_merge(Db *db, int64_t from_issue, int64_t to_issue, MergeKind kind);

/* If the issue was merged into another, takes back what that did to the other. What people changed since stays. */
void triage_unmerge(Db *db, int64_t from_issue);

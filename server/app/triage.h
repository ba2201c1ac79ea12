/* What people say of issues, and the tallies that lists show. All of this runs in the caller's transaction. */
#pragma once

#include "store/reports/arrival.h"
#include "store/triage/triage.h"

/* Sites or findings went from one issue to another, which may be new. */
typedef struct {
    int64_t from, to;
    bool merged;    /* `from` now redirects to `to` */
    MergeKind kind; /* if it does */
} Move;

/* Called after the report's findings are stored. */
void triage_record(Db *db, const Arrival *arrival);
/* Called before the report's findings are deleted, for good or to be derived again. */
void triage_forget(Db *db, const Project *project, int64_t report_id);
/* All the moves of one regrouping, each to a live issue. reopening_check_issue must follow for the issues of each. */
void triage_sites_moved(Db *db, int64_t project_id, const Move *moves, unsigned count, int64_t now);
/* The issue's title, kernel or file is new or has changed. */
void triage_issue_described(Db *db, int64_t project_id, int64_t issue_id);
/* The same before triage_record, which renews the search text of an issue that has a new site. */
void triage_issue_described_by_upload(Db *db, int64_t issue_id);

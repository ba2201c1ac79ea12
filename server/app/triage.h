/* What people say of issues, and the tallies that lists show. All of this runs in the caller's transaction. */
#pragma once

#include "store/reports/arrival.h"

/* Called after the report's findings are stored. */
void triage_record(Db *db, const Arrival *arrival);
/* Called before the report's findings are deleted, for good or to be derived again. */
void triage_forget(Db *db, const Project *project, int64_t report_id);
/* Sites have moved from one issue to another, which may be new. `merged` if the first now redirects to the second. */
void triage_sites_moved(Db *db, int64_t project_id, int64_t from_issue, int64_t to_issue, bool merged, int64_t now);
/* Called just before triage_sites_moved for a person's merge, which keeps a mute that only one of the two had. */
void triage_merge_by_hand(Db *db, int64_t from_issue, int64_t to_issue);
/* The issue's title, kernel or file is new or has changed. */
void triage_issue_described(Db *db, int64_t project_id, int64_t issue_id);
/* The same before triage_record, which renews the search text of an issue that has a new site. */
void triage_issue_described_by_upload(Db *db, int64_t issue_id);

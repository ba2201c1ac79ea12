/* Keeps each issue's status up to date with the reports. What takes a Db runs in the caller's transaction. */
#pragma once

#include "app/app.h"
#include "store/history/issue_status.h"
#include "store/reports/arrival.h"

/* Of one branch, without the retired ones. */
enum { HISTORY_MAX_LANES = 10000 };

/* Called after the report's findings are stored. */
void history_record(Db *db, Arrival *arrival);
/* Called for an upload that repeats a report. It is no new run, but its job still reports. */
void history_note_repeat(Db *db, int64_t report_id, int64_t received_at);
/* Called after history_record for a new upload: refuses one that has added a lane too many. */
bool history_check_room(Db *db, const Arrival *arrival, GError **error);
/* Called before the report's findings are deleted, for good or to be derived again. */
void history_forget(Db *db, int64_t report_id);
/* Sites have moved from one issue to another. `news` says what people are to be told of it. */
void history_sites_moved(Db *db, int64_t from_issue, int64_t to_issue, StatusNews news);
/* Called for an issue that sites have left, after the last history_sites_moved: each of those reads its lanes. */
void history_drop_if_emptied(Db *db, int64_t issue_id);

/*
 * A report's findings have moved from each of `from_ids`, which is sorted, to the site at that index of `to_ids`. Where
 * the issue differs too, history_sites_moved must follow.
 */
void history_site_replaced(Db *db, int64_t report_id, const GArray *from_ids, const GArray *to_ids);

/* One step of the background pass that brings issue_status up to date. */
bool history_tick(App *app, int64_t now, GError **error);
/* Whether issue_status lags behind the project's reports. */
bool history_is_behind(Db *db, int64_t project_id);

/* An array of `days` counts: the issues that were open or regressed at the end of each 24 hours after `from`. */
json_t *history_open_over_time(Db *db, int64_t project_id, const char *branch, int64_t from, int days);

/* An issue's status on a branch, with flaky, its reason and its lanes: never stale, and only reads. */
json_t *history_status_json(Db *db, const Project *project, int64_t issue_id, const char *branch);

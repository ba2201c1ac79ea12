/* Each issue's stored status on each branch, and the queue of those that need deriving again. */
#pragma once

#include "history/branch_status.h"
#include "store/db.h"

/* What to announce once a row is derived again. The numbers are stored. */
typedef enum { ANNOUNCE_NOTHING, ANNOUNCE_CHANGES, ANNOUNCE_FIRST_HIT } StatusNews;

typedef struct {
    int64_t project_id, issue_id;
    char *branch;
    Status status;
    int64_t times_regressed;
    int64_t queue_number; /* 0 if it is not queued */
    StatusNews news;
} StatusRow;

/* Adds a queued row that says open, unless the issue has one on this branch. */
void issue_status_open(Db *db, int64_t project_id, const char *branch, int64_t issue_id, int64_t seen_at, bool news);
/* Gives `to_issue` the rows of `from_issue` that it lacks, and queues all. Only new rows announce a first hit. */
void issue_status_copy(Db *db, int64_t from_issue, int64_t to_issue, StatusNews news);
void issue_status_drop_issue(Db *db, int64_t issue_id);

/* Queues the issue's row on the lane's branch, adding it if need be. */
void issue_status_queue(Db *db, int64_t lane_id, int64_t issue_id, int64_t seen_at, bool news);
/* Queues the rows of the issues that are not fixed in a lane. */
void issue_status_queue_lane(Db *db, int64_t lane_id);
/* Queues those with an open period that began at or after a position. */
void issue_status_queue_opened_since(Db *db, int64_t project_id, const char *branch, int64_t position);
/* The rows that have waited longest, as an array of StatusRow. */
GArray *issue_status_queued(Db *db, int64_t limit);
bool issue_status_any_queued(Db *db, int64_t project_id);
/* The ids of a branch's queued issues. */
GArray *issue_status_queued_ids(Db *db, int64_t project_id, const char *branch);

/* Reads the row's status, times_regressed, queue_number and news again. False if it is gone. */
bool issue_status_reload(Db *db, StatusRow *row);
/* Whether the row is for a side branch, and its issue was on the default branch before and is not fixed there. */
bool issue_status_is_inherited(Db *db, const StatusRow *row);
/* Stores the status. Unless `settled`, the row goes to the end of the queue. */
void issue_status_put(Db *db, const StatusRow *row, const BranchStatus *status, const char *reason, bool settled);
void issue_status_delete(Db *db, const StatusRow *row);

/* The ids of the issues that have had this status since a time or later, the latest first. */
GArray *issue_status_changed_since(Db *db, int64_t project_id, const char *branch, Status status, int64_t since);
/* The open times that last beyond a time, as an array of OpenTime. */
GArray *open_times_after(Db *db, int64_t project_id, const char *branch, int64_t time);

/* An object with the issue's id, title, kind, kernel, file and line. */
json_t *issue_status_subject_json(Db *db, int64_t issue_id);
/* Its file, path and line as one report shows them; NULL if that has no line for it. */
json_t *issue_line_in_report_json(Db *db, int64_t issue_id, int64_t report_id);

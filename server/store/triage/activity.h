/* The record of who did what and when. */
#pragma once

#include "store/db.h"

/* `actor` is NULL for the server's own doing. `details` may be NULL; its "text" says the action, without the actor. */
void activity_add(Db *db, int64_t issue_id, const char *actor, const char *action, const json_t *details, int64_t now);
void activity_add_to_project(Db *db, int64_t project_id, const char *actor, const char *action, const json_t *details,
                             int64_t now);

/* The entries with ids below `before`, newest first. An issue's include those of the issues merged into it. */
json_t *activity_of_issue(Db *db, int64_t issue_id, int64_t before, int64_t limit);
json_t *activity_of_project(Db *db, int64_t project_id, int64_t before, int64_t limit);

int64_t activity_count_comments(Db *db, int64_t issue_id);
bool activity_has_reopening(Db *db, int64_t issue_id, int64_t report_id);

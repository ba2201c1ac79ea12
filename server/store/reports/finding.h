/* The findings of reports, and their stacks. */
#pragma once

#include "store/reports/arrival.h"

/* `details` holds the JSON text of each finding. */
void findings_insert(Db *db, const Arrival *arrival, char *const *details);
/* Deletes a report's findings, and the stacks that only they had. Gives the sites that they were at (of int64_t). */
GArray *findings_delete(Db *db, int64_t report_id);

/* A report that has only findings. Each row has one's detail and stacks, and then an id for `ids` unless that is NULL.
 */
Report *findings_read(Query *rows, GArray *ids);
/* Such a report of a stored one's findings, in their order. */
Report *findings_load(Db *db, int64_t report_id);
/* A report's findings, each with today's `issue` and its site's `title`. */
json_t *findings_load_json(Db *db, int64_t report_id);
/* One of them, with its stacks; NULL if there is none. */
json_t *finding_load_json(Db *db, int64_t report_id, int64_t ordinal);
/* Adds those two fields to the JSON of the findings that have just been stored. */
void findings_add_filing(Db *db, const Arrival *arrival, json_t *findings);
/* The line of each finding's first record (of int64_t). */
GArray *findings_first_lines(Db *db, int64_t report_id);
/* The ids of a report's issues. */
json_t *findings_issues_json(Db *db, int64_t report_id);

/* An issue's triage, as an object with state, resolution, assignee, priority, ticket and mute; null where unset. */
#pragma once

#include "store/reports/arrival.h"

json_t *triage_load(Db *db, int64_t issue_id);
void triage_save(Db *db, int64_t issue_id, const json_t *triage);

/* All that an upload asks about one of its findings, in one statement. */
typedef struct {
    bool site_is_new, issue_is_resolved;
} FindingFacts;
FindingFacts triage_finding_facts(Db *db, int64_t issue_id, int64_t site_id, int64_t report_id);

/* The resolution of an issue that is resolved now, on this branch. */
json_t *triage_new_resolution(Db *db, int64_t project_id, const char *branch, int64_t now);
/* The reports (of int64_t, sorted) that hit the issue and came after the resolution. */
GArray *triage_reports_since(Db *db, int64_t issue_id, const json_t *resolution);
/*
 * The report's branch, if its hit disproves the resolution; else NULL. A side branch may lack the fix, and so may a
 * commit that was known to be bad, or is older than one that its branch had reported.
 */
char *triage_disproved_on(Db *db, int64_t issue_id, const json_t *resolution, int64_t report_id);

/* Why two issues became one, which decides their state and mute. The numbers are stored. */
typedef enum {
    MERGE_BY_RULES,
    MERGE_BY_HAND,
    MERGE_OF_NEWCOMER, /* by the rules, of an untriaged issue that had its own id only for want of evidence */
    MERGE_BY_UNDO,     /* of a split */
} MergeKind;

void triage_remember_merge(Db *db, int64_t from_issue, int64_t to_issue, MergeKind kind, const json_t *before,
                           const json_t *after);
/* The issue that this one is remembered to have been merged into; 0 if none. */
int64_t triage_merge_target(Db *db, int64_t from_issue);
/* Forgets that merge and later ones into the same issue. Gives each one's from_issue, kind, before and after. */
json_t *triage_take_merges_since(Db *db, int64_t from_issue);

/* `before` and `after` are the triage of the issue that this one has left. */
void triage_remember_parting(Db *db, int64_t issue_id, int64_t left_issue, const json_t *before, const json_t *after);
/* Those two, from when it last left that issue; NULL if it never has. */
json_t *triage_parting_json(Db *db, int64_t issue_id, int64_t left_issue);

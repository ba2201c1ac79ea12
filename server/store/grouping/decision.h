/* People's merges and splits, and the suggestions that they turned down. */
#pragma once

#include "store/db.h"

typedef struct {
    int64_t issue_id, former_anchor; /* as in the table */
    bool is_split;
} Decision;

int64_t decision_insert(Db *db, int64_t project_id, const Decision *decision, const char *actor, int64_t now);
void decision_set_text(Db *db, int64_t id, const char *text);
bool decision_find(Db *db, int64_t project_id, int64_t id, Decision *decision);
/* Deletes it, and gives each of its sites the pin of the decision before. */
void decision_delete(Db *db, int64_t id);

/* For a merge into the first: pins their anchors together, and the sites that had other pins. The rest hang on those.
 */
void decision_add_issues(Db *db, int64_t id, const GArray *issue_ids);
/* Of the ids that a merge made redirect, those that still do and have lost their anchor (of int64_t). */
GArray *decision_ids_without_anchor(Db *db, int64_t id);
/* Unanchors the issue that a merge kept, if it has lost its own anchor and has taken that of one of the others. */
bool decision_drop_borrowed_anchor(Db *db, int64_t id);
/* For a split: pins all of an issue's sites to the side that stays. */
void decision_add_sites(Db *db, int64_t id, int64_t issue_id);
/* Moves one of them to the other side of a split. */
void decision_take_away(Db *db, int64_t id, int64_t site_id);
/* Lets the decisions about one site hold for another too, and so the issue that an upgrade has kept it in. */
void decisions_extend(Db *db, int64_t from_site, int64_t to_site);
/* Of int64_t, sorted. */
GArray *decision_sites(Db *db, int64_t id);
/* A later decision about some of the same sites; 0 if there is none. */
int64_t decision_overriding(Db *db, int64_t id);

json_t *decision_json(Db *db, int64_t id);
json_t *decisions_of_issue_json(Db *db, int64_t issue_id, int limit);

void dismissal_add(Db *db, int64_t issue_id, int64_t other_id);
/* The live issues that a person split from this one, or declined to merge with it (of int64_t). */
GArray *issues_kept_apart(Db *db, int64_t issue_id);

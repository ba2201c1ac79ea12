/* Issues as grouping makes them: their ids, redirects and titles. */
#pragma once

#include "store/db.h"

/* A new issue that is anchored at a site, and described by it. */
int64_t issue_create(Db *db, int64_t project_id, int64_t site_id, int64_t now);
/* Takes title, kernel and line from the issue's clearest and newest site, if possible one of the default branch. */
void issue_describe(Db *db, int64_t id);
/* The same for an issue that has only gained this site, without reading its others. True if they changed. */
bool issue_describe_with(Db *db, int64_t id, int64_t site_id);
/* The live issue that `id` is or redirects to; 0 if the project has none. */
int64_t issue_resolve(Db *db, int64_t project_id, int64_t id);
/* Makes `id`, and all ids that redirect to it, redirect to `target`. That moves their sites too. */
void issue_merge_into(Db *db, int64_t id, int64_t target);
/* The same for `id` and those that have no anchor to go by; with 0, makes it live again. */
void issue_redirect(Db *db, int64_t id, int64_t target);

/* An issue's id goes where its anchor site goes. */
typedef struct {
    int64_t issue_id, merged_into, site_id, first_commit;
    bool is_triaged;
} Anchor;

/* Appends the ids that are anchored at the sites of an issue to an array of Anchor. */
void issue_anchors_load(Db *db, int64_t issue_id, GArray *anchors);
int64_t issue_anchor(Db *db, int64_t id);
void issue_set_anchor(Db *db, int64_t id, int64_t site_id);
/* Moves the ids that are anchored at one site to another; to none with 0. False if there were none. */
bool issue_move_anchors(Db *db, int64_t from_site, int64_t to_site);
/*
 * Gives an issue that has lost its anchor that of an id merged into it, or else its oldest site. Without any site it is
 * deleted, and this gives false, unless people have worked on it: then it stays, with no anchor.
 */
bool issue_anchor_or_delete(Db *db, int64_t id);
/* Notes how a site that is about to go appears (site_appearance), in case an id anchored at it is left without sites.
 */
void issue_await_return(Db *db, int64_t site_id, int64_t appearance);
/* Anchors such an issue at a new site that appears the same, and gives it; 0 if there is none. */
int64_t issue_anchor_at_return(Db *db, int64_t project_id, int64_t site_id, int64_t appearance);
/* The issues that no other report hits: id, title, and whether each is `kept` when this one is deleted. */
json_t *issues_only_in_report_json(Db *db, int64_t project_id, int64_t report_id);

int64_t issue_shown_site(Db *db, int64_t id);
char *issue_title(Db *db, int64_t id);

/* The id of the latest entry in any issue's activity. */
int64_t issue_last_activity(Db *db);
/* What the rules have moved after that entry, as rows of from, to, the latter's title, and whether it was a merge. */
Query *issue_moves_since(Db *db, int64_t project_id, int64_t activity_id);

/* These give live issues (of int64_t). */
GArray *issues_live(Db *db, int64_t project_id);
/* The others with the same kernel and line, in a file of the same name. */
GArray *issues_at_same_line(Db *db, int64_t id, int limit);
/* For a bare GPU fault, the faults that a tool has lately found in the same test; and the other way round. */
GArray *issues_in_same_test(Db *db, int64_t id, int limit);

/* The one GPU on which an issue was hit, if it looks like a passing fault of that GPU; else NULL. */
char *issue_stray_gpu(Db *db, int64_t id);
/* The newest issues that were hit on a GPU, as rows of id and kernel. */
Query *issues_on_gpu(Db *db, int64_t project_id, const char *gpu, int site_limit);

/*
 * Makes issues of bugs and people's decisions.
 *
 * The rules tie each site to one that it belongs with, so a bug is a tree of sites. A merge pins sites together, and a
 * split pins them apart. An issue is what hangs together: by pins first, and then by each tie that joins no two
 * different pins. So a site that comes after a decision follows the site that it is tied to.
 *
 *     A --- B --- C --- D      a split has pinned A and B to one side, and C to the other
 *     pin 6       pin 7        D came later: the issues are A B, and C D
 *
 * Two bugs hang together too where one commit proves them the same, as when each was first seen on its own branch.
 *
 * Each id is anchored at a site. An issue takes the oldest id that is anchored in it, and its others redirect to that.
 */
#pragma once

#include "store/db.h"

typedef enum {
    CAUSE_UPLOAD,
    CAUSE_SOURCE,
    CAUSE_HISTORY,  /* late ancestry, a deleted report, or what a late upload left in the queue */
    CAUSE_RULES,    /* an upgrade, or `warpwatch regroup` */
    CAUSE_DECISION, /* the caller records what happened */
} Cause;

/* What has changed in one transaction. The arrays start as NULL. */
typedef struct {
    Db *db;
    int64_t project_id, now;
    Cause cause;
    GArray *ties;    /* of Tie */
    GArray *sames;   /* of Tie, from settling_note_same */
    GArray *moves;   /* of Move, in the order that they were made */
    GArray *filed;   /* the sites that have come into an issue */
    GArray *issues;  /* of int64_t: those whose sites must all be looked at */
    GArray *emptied; /* of int64_t: those that have lost findings */
    GArray *freed;   /* of int64_t, from settling_free_id */
} Settling;

void settling_clear(Settling *settling);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settling, settling_clear)

/* The rules have tied a site to another than before. */
typedef struct {
    int64_t site_id, other_id; /* the other is 0 for the first site of a bug */
    bool may_part;             /* the site may have left sites of its issue behind */
    bool was_first;
} Tie;

void settling_note_tie(Settling *settling, Tie tie);
/* A commit proves that two sites of different bugs are one, or with `other_id` 0 no longer does. */
void settling_note_same(Settling *settling, int64_t site_id, int64_t other_id);
/* Finds such sites by their having the site's place, in its commits between two positions. */
void settling_check_place(Settling *settling, int64_t site_id, int64_t from, int64_t to);
void settling_add_issue(Settling *settling, int64_t issue_id);
/* Puts a site in an issue, or with 0 in a new one, until the rules have had their say. Gives the issue. */
int64_t settling_file(Settling *settling, int64_t site_id, int64_t issue_id);
/* The default branch shows a site that was filed before, perhaps for a pull request, and may now describe its issue. */
void settling_note_shown(Settling *settling, int64_t site_id, int64_t issue_id);
/* For a merge that is pinned already. It looks at no site. */
void settling_merge(Settling *settling, int64_t issue_id, int64_t older_id);
/* Makes an id that redirects, and has no anchor to go by, an issue without sites. */
void settling_free_id(Settling *settling, int64_t issue_id);
void settling_note_findings_moved(Settling *settling, int64_t from_issue, int64_t to_issue);
void settling_note_findings_deleted(Settling *settling, int64_t issue_id);

/* Gives every site its issue, and tells history and triage what has moved. False if nothing was noted. */
bool settle(Settling *settling);

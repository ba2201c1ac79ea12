/* Decides the bugs of the sites that one commit is the first to show, by loading what the rules need. */
#pragma once

#include "app/grouping/commits.h"
#include "app/grouping/settle.h"
#include "grouping/edits.h"
#include "store/grouping/former_file.h"

/* What the commits that one transaction decides share. All after `edits` start zeroed. */
typedef struct {
    Db *db;
    const Project *project;
    Settling settling;
    BucketAt where; /* of the commit that is being decided */
    Edits *edits;   /* NULL unless they are to outlive the transaction */
    Edits *own_edits;
    GHashTable *stored_versions; /* from SiteLine.version to whether its text is still stored */
    GArray *new_bugs;            /* the numbers that it has given out */
    TrackedPathsCache tracked_paths;
} Deciding;

void deciding_clear(Deciding *deciding);

typedef struct {
    unsigned sites_read;
    bool has_moved_site; /* a site that had a bug has another now */
    bool lacks_diffs;    /* the commit must decide again once those that were left waiting have been made */
} Decided;

Decided decide_commit(Deciding *deciding, BucketAt where);

/*
 * Former files: those that a bug seems to have left for another. Only what one holds at the new site's commit tells a
 * move from a copy, so the commit's reports are asked for it, and the commit decides again when one of them answers.
 */
#pragma once

#include "store/grouping/commit_site.h"

void former_file_add(Db *db, BucketAt where, const char *path);
/* Rows of a path. */
Query *former_files_query(Db *db, int64_t project_id, int64_t commit_id);
/* Queues the buckets of the commit that have any. */
void former_files_queue(Db *db, int64_t project_id, int64_t commit_id);

/* The tracked paths of the commit that was last asked about, good for one project until more source is stored. Ready
 * when zeroed. */
typedef struct {
    bool is_loaded;
    int64_t commit_id;
    GBytes *paths;
} TrackedPathsCache;

void tracked_paths_cache_clear(TrackedPathsCache *cache);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrackedPathsCache, tracked_paths_cache_clear)

bool commit_has_tracked_paths(Db *db, int64_t project_id, int64_t commit_id);
/* Its blob, if a report of the commit has sent it; "" if one has shown that it is no longer tracked; else NULL. */
char *former_file_blob(Db *db, int64_t project_id, int64_t commit_id, const char *path, TrackedPathsCache *cache);

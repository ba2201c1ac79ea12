#include "store/grouping/former_file.h"

#include "source/listing.h"
#include "store/source/report_source.h"

void former_file_add(Db *db, BucketAt where, const char *path) {
    db_run(db, "INSERT OR IGNORE INTO former_file VALUES (:project, :commit, :bucket, :path)", where.project_id,
           where.at.commit, where.bucket, path);
}

Query *former_files_query(Db *db, int64_t project_id, int64_t commit_id) {
    return db_query(db, "SELECT DISTINCT path FROM former_file WHERE project_id = :project AND commit_id = :commit",
                    project_id, commit_id);
}

void former_files_queue(Db *db, int64_t project_id, int64_t commit_id) {
    g_autoptr(Query) row =
        db_query(db,
                 "SELECT DISTINCT f.bucket, c.position FROM former_file f CROSS JOIN reported_commit c "
                 "ON c.project_id = f.project_id AND c.id = f.commit_id "
                 "WHERE f.project_id = :project AND f.commit_id = :commit",
                 project_id, commit_id);
    while (query_next(row))
        regroup_queue_add(db, (BucketAt){project_id, query_int(row, 0), {query_int(row, 1), commit_id}});
}

static char *blob_sent(Db *db, int64_t project_id, int64_t commit_id, const char *path) {
    return db_text(
        db,
        "SELECT min(v.blob) FROM (" REPORTS_OF_COMMIT ") r CROSS JOIN report_source s ON s.report_id = r.id "
        "CROSS JOIN source_version v ON v.id = s.version_id WHERE s.path = :path AND typeof(v.body) != 'null'",
        project_id, commit_id, path);
}

bool commit_has_tracked_paths(Db *db, int64_t project_id, int64_t commit_id) {
    g_autofree char *blob = blob_sent(db, project_id, commit_id, PATH_OF_TRACKED_PATHS);
    return blob != NULL;
}

void tracked_paths_cache_clear(TrackedPathsCache *cache) {
    g_clear_pointer(&cache->paths, g_bytes_unref);
    cache->is_loaded = false;
}

/* NULL if no report of the commit has sent them. */
static GBytes *tracked_paths_of(Db *db, int64_t project_id, int64_t commit_id, TrackedPathsCache *cache) {
    if (!cache->is_loaded || cache->commit_id != commit_id) {
        tracked_paths_cache_clear(cache);
        g_autofree char *blob = blob_sent(db, project_id, commit_id, PATH_OF_TRACKED_PATHS);
        *cache = (TrackedPathsCache){true, commit_id, blob ? source_version_bytes(db, project_id, blob) : NULL};
    }
    return cache->paths;
}

char *former_file_blob(Db *db, int64_t project_id, int64_t commit_id, const char *path, TrackedPathsCache *cache) {
    g_autofree char *blob = blob_sent(db, project_id, commit_id, path);
    if (blob)
        return g_steal_pointer(&blob);
    GBytes *paths = tracked_paths_of(db, project_id, commit_id, cache);
    return paths && !tracked_paths_include(paths, path) ? g_strdup("") : NULL;
}

#include "app/replay.h"

#include "app/replay/goals.h"
#include "app/replay/reduction.h"
#include "base/compress.h"
#include "replay/grid_json.h"
#include "replay/tool_choice.h"
#include "store/replay/cell.h"
#include "store/replay/evidence.h"
#include "store/replay/reduction.h"
#include "store/replay/worker.h"
#include "store/triage/activity.h"

#include <xxhash.h>

struct ReproducerFile {
    Reproducer *opened;
    XXH128_canonical_t digest;
};

static XXH128_canonical_t digest_of(GBytes *content) {
    XXH128_canonical_t digest;
    XXH128_canonicalFromHash(&digest, XXH3_128bits(g_bytes_get_data(content, NULL), g_bytes_get_size(content)));
    return digest;
}

ReproducerFile *replay_check_reproducer(const char *file_name, GBytes *content, GError **error) {
    g_autoptr(Reproducer) opened = reproducer_open(file_name, content, error);
    if (!opened || !tool_check_name_among(tool_replays, "the manifest's \"tool\"", opened->tool, error))
        return NULL;
    Kind kind;
    if (opened->expect.kind && !kind_from_name(opened->expect.kind, &kind))
        return fail_null(
            error, ERROR_INVALID,
            "the manifest expects the kind \"%s\", which no finding has: use one such as \"out-of-bounds\"",
            opened->expect.kind);
    ReproducerFile *file = g_new(ReproducerFile, 1);
    file->opened = g_steal_pointer(&opened);
    file->digest = digest_of(content);
    return file;
}

void reproducer_file_free(ReproducerFile *file) {
    if (!file)
        return;
    reproducer_free(file->opened);
    g_free(file);
}

void replay_log_activity(Db *db, const StoredReproducer *reproducer, const char *actor, const char *action,
                         json_t *text, int64_t now) {
    json_auto_t *details =
        json_pack("{sI ss so}", "reproducer", (json_int_t)reproducer->id, "name", reproducer->name, "text", text);
    activity_add(db, reproducer->issue_id, actor, action, details, now);
}

int64_t replay_find_attached(Db *db, int64_t issue_id, const ReproducerFile *file) {
    return reproducer_find_same(db, issue_id, file->opened->name, file->digest.digest);
}

bool replay_check_room(Db *db, int64_t issue_id, GError **error) {
    g_autoptr(GArray) ids = reproducer_ids_of_issue(db, issue_id);
    return ids->len < ISSUE_MAX_REPRODUCERS ||
           fail(error, ERROR_CONFLICT, "an issue can have %d reproducers: delete one first", ISSUE_MAX_REPRODUCERS);
}

void replay_store(Db *db, StoredReproducer *reproducer, GBytes *content, const char *actor, int64_t now) {
    XXH128_canonical_t digest = digest_of(content);
    if ((reproducer->id = reproducer_find_same(db, reproducer->issue_id, reproducer->name, digest.digest)))
        return;
    reproducer_insert(db, reproducer, digest.digest, content, actor, now);
    replay_extend(db, reproducer, now);
}

int64_t replay_attach(Db *db, const Project *project, int64_t issue_id, const ReproducerFile *file, const char *actor,
                      int64_t now, GError **error) {
    int64_t attached = replay_find_attached(db, issue_id, file);
    if (attached)
        return attached;
    g_auto(StoredReproducer) reproducer = {
        .project_id = project->id, .issue_id = issue_id, .name = g_strdup(file->opened->name)};
    if (!replay_check_room(db, issue_id, error) || !reproducer_set_goal(db, file->opened, &reproducer, error))
        return 0;
    replay_store(db, &reproducer, file->opened->bytes, actor, now);
    replay_log_activity(db, &reproducer, actor, "reproducer-attached",
                        json_sprintf("attached the reproducer %s", reproducer.name), now);
    return reproducer.id;
}

json_t *replay_attach_to_report(Db *db, const Project *project, int64_t report_id, const ReproducerFile *file,
                                const char *actor, int64_t now) {
    g_autoptr(GArray) issues = reproducer_likely_issues(db, file->opened, report_id);
    /* A manifest that names the place would make one fault reproduce them all. */
    size_t limit = file->opened->expect.kernel || file->opened->expect.api ? 1 : REPORT_MAX_REPLAYED_ISSUES;
    json_t *ids = json_array();
    for (unsigned i = 0; i < MIN(issues->len, limit); i++) {
        int64_t id = replay_attach(db, project, ids_at(issues, i), file, actor, now, NULL);
        if (id)
            json_array_append_new(ids, json_integer(id));
    }
    return ids;
}

void replay_follow_up(Db *db, const StoredReproducer *reproducer, int64_t now) {
    g_autoptr(Grid) grid = grid_load(db, reproducer, now);
    g_autoptr(GArray) follow_ups = grid_follow_ups(grid);
    for (unsigned i = 0; i < follow_ups->len; i++) {
        const FollowUp *next = &g_array_index(follow_ups, FollowUp, i);
        int64_t cell_id = next->cell_id;
        if (cell_id)
            cell_set_follow_ups(db, cell_id, grid_find(grid, cell_id)->follow_ups + 1);
        else if (worker_offers(db, reproducer, JOB_REPLAY, next->environment, next->sanitizer_from, next->architecture))
            cell_id =
                cell_add_crossing(db, reproducer->id, next->environment, next->sanitizer_from, next->architecture, now);
        if (cell_id)
            job_add_replay(db, cell_id, next->runs, now);
    }
    reduction_advance(db, reproducer, now);
}

void replay_extend(Db *db, const StoredReproducer *reproducer, int64_t now) {
    g_autoptr(GArray) added = cells_add_offered(db, reproducer, now);
    for (unsigned i = 0; i < added->len; i++)
        job_add_replay(db, ids_at(added, i), tool_first_runs(reproducer->tool), now);
    replay_follow_up(db, reproducer, now);
}

void replay_requeue(Db *db, const StoredReproducer *reproducer, int64_t cell_id, int64_t now) {
    g_autoptr(Grid) grid = grid_load(db, reproducer, now);
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const Cell *cell = grid_cell(grid, i);
        if (cell_has_job(cell) || (cell_id && cell->id != cell_id))
            continue;
        cell_set_follow_ups(db, cell->id, 0);
        job_add_replay(db, cell->id, grid_rerun_runs(grid), now);
    }
}

bool replay_has_cell(Db *db, const StoredReproducer *reproducer, int64_t cell_id) {
    g_autoptr(Grid) grid = grid_load(db, reproducer, 0);
    return grid_find(grid, cell_id);
}

void replay_rerun(Db *db, const StoredReproducer *reproducer, int64_t cell_id, const char *actor, int64_t now) {
    replay_requeue(db, reproducer, cell_id, now);
    if (!cell_id)
        replay_extend(db, reproducer, now);
    replay_log_activity(db, reproducer, actor, "replay-rerun", json_sprintf("queued %s again", reproducer->name), now);
}

void replay_cancel(Db *db, const StoredReproducer *reproducer, int64_t cell_id, const char *actor, int64_t now) {
    g_autofree char *reason = g_strdup_printf("Cancelled by %s.", actor);
    g_autoptr(Grid) grid = grid_load(db, reproducer, now);
    bool cancelled = false;
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const Cell *cell = grid_cell(grid, i);
        if (cell_has_job(cell) && (!cell_id || cell->id == cell_id)) {
            cell_stop(db, cell->id, CELL_CANCELLED, reason);
            cancelled = true;
        }
    }
    if (cancelled)
        replay_log_activity(db, reproducer, actor, "replay-cancelled",
                            json_sprintf("cancelled the replay of %s", reproducer->name), now);
}

void replay_delete(Db *db, const StoredReproducer *reproducer, const Actor *actor) {
    reproducer_delete(db, reproducer->id);
    replay_log_activity(db, reproducer, actor->name, "reproducer-deleted",
                        json_sprintf("deleted the reproducer %s", reproducer->name), actor->now);
    json_auto_t *details = json_pack("{sI}", "issue", (json_int_t)reproducer->issue_id);
    audit_add(db, reproducer->project_id, actor, "reproducer-deleted", reproducer->name, details);
}

json_t *replay_reproducer_json(Db *db, const StoredReproducer *reproducer, int64_t now) {
    json_auto_t *origins = issue_origins_json(db, reproducer->issue_id);
    json_auto_t *offered = worker_environments_json(db, reproducer->project_id, reproducer->language);
    GridSurroundings surroundings = {.origins = origins, .offered = offered};
    g_autoptr(Grid) grid = grid_load(db, reproducer, now);
    json_t *json = reproducer_row_json(db, reproducer->id);
    json_object_set_new(json, "language", json_string(language_name(reproducer->language)));
    json_object_set_new(json, "grid", grid_json(grid, &surroundings));
    json_object_set_new(json, "reduction", reduction_json(db, reproducer->id, now) ?: json_null());
    return json;
}

json_t *replay_reproducers_json(Db *db, int64_t project_id, int64_t issue_id, int64_t now) {
    json_t *list = json_array();
    g_autoptr(GArray) ids = reproducer_ids_of_issue(db, issue_id);
    for (unsigned i = 0; i < ids->len; i++) {
        g_auto(StoredReproducer) reproducer = {0};
        if (reproducer_find(db, ids_at(ids, i), &reproducer) && reproducer.project_id == project_id)
            json_array_append_new(list, replay_reproducer_json(db, &reproducer, now));
    }
    return list;
}

json_t *replay_cell_json(Db *db, const StoredReproducer *reproducer, int64_t cell_id, int64_t now) {
    g_autoptr(Grid) grid = grid_load(db, reproducer, now);
    const Cell *cell = grid_find(grid, cell_id);
    json_t *json = cell ? cell_json(cell) : NULL;
    if (json)
        json_object_set_new(json, "steps", cell_steps_json(db, cell_id));
    return json;
}

GBytes *replay_log(Db *db, const StoredReproducer *reproducer, int64_t step_id, GError **error) {
    size_t size;
    g_autoptr(GBytes) compressed = cell_step_log(db, reproducer->id, step_id, &size);
    if (!compressed)
        return fail_null(error, ERROR_NOT_FOUND,
                         "this reproducer has no such step: a later result may have replaced it");
    return decompress_bytes(g_bytes_get_data(compressed, NULL), g_bytes_get_size(compressed), size)
               ?: fail_null(error, ERROR_INTERNAL, "the stored log is damaged");
}

json_t *replay_badge_json(Db *db, int64_t issue_id) {
    g_autoptr(GArray) ids = reproducer_ids_of_issue(db, issue_id);
    if (!ids->len)
        return NULL;
    g_autoptr(GPtrArray) grids = g_ptr_array_new_with_free_func((GDestroyNotify)grid_free);
    /* A badge does not tell queued from waiting, so any time will do. */
    for (unsigned i = 0; i < ids->len; i++) {
        g_auto(StoredReproducer) reproducer = {0};
        if (reproducer_find(db, ids_at(ids, i), &reproducer))
            g_ptr_array_add(grids, grid_load(db, &reproducer, 0));
    }
    return grids_badge_json(grids);
}

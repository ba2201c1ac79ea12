#include "store/notify/webhook.h"

#include "store/team/protected_branch.h"

int64_t webhook_insert(Db *db, const Webhook *webhook, int64_t now) {
    return db_insert(
        db,
        "INSERT INTO webhook (project_id, name, url, origin, secret, format, events, branches, enabled,"
        " owners, created_at)"
        " VALUES (:project, :name, :url, :origin, :secret, :format, :events, :branches, :enabled, :owners, :now)",
        webhook->project_id, webhook->name, webhook->url, webhook->origin, webhook->secret, webhook->format,
        webhook->events, webhook->branches, webhook->enabled, webhook->owners, now);
}

void webhook_update(Db *db, const Webhook *webhook) {
    db_run(db,
           "UPDATE webhook SET name = :name, url = :url, origin = :origin, format = :format, events = :events,"
           " branches = :branches, enabled = :enabled, owners = :owners WHERE id = :id",
           webhook->name, webhook->url, webhook->origin, webhook->format, webhook->events, webhook->branches,
           webhook->enabled, webhook->owners, webhook->id);
}

void webhook_delete(Db *db, int64_t id) {
    db_run(db, "DELETE FROM webhook WHERE id = :id", id);
}

bool webhook_find(Db *db, int64_t project_id, int64_t id, Webhook *webhook) {
    g_autoptr(Query) query = db_query(db,
                                      "SELECT url, origin, secret, format, events, branches, enabled, name, owners"
                                      " FROM webhook WHERE id = :id AND project_id = :project",
                                      id, project_id);
    if (!query_next(query))
        return false;
    *webhook = (Webhook){
        .id = id,
        .project_id = project_id,
        .url = g_strdup(query_text(query, 0)),
        .origin = g_strdup(query_text(query, 1)),
        .secret = g_strdup(query_text(query, 2)),
        .format = g_strdup(query_text(query, 3)),
        .events = query_json(query, 4),
        .branches = query_json(query, 5),
        .enabled = query_int(query, 6),
        .name = g_strdup(query_text(query, 7)),
        .owners = query_json(query, 8),
    };
    return true;
}

json_t *webhook_json(Db *db, int64_t id) {
    return db_json_row(
        db,
        "SELECT id, name, origin, format, events AS \"events:json\", branches AS \"branches:json\","
        " owners AS \"owners:json\", enabled AS \"enabled:bool\", created_at FROM webhook WHERE id = :id",
        id);
}

GArray *webhook_ids(Db *db, int64_t project_id) {
    return db_ints(db, "SELECT id FROM webhook WHERE project_id = :project ORDER BY id", project_id);
}

#define WANTS_EVENT "(:event IS NULL OR :event IN (SELECT value FROM json_each(events)))"
#define WANTS_BRANCH                                                                                                   \
    "(:branch IS NULL OR (branches = '[]' AND :branch = default_branch)"                                               \
    " OR EXISTS (SELECT 1 FROM json_each(branches) WHERE " BRANCH_MATCHES(":branch", "value") "))"
#define WANTS_OWNERS                                                                                                   \
    "(:owners IS NULL OR owners = '[]' OR EXISTS (SELECT 1 FROM json_each(owners) wanted, json_each(:owners) has"      \
    " WHERE lower(has.value) IN (lower(wanted.value), '@' || lower(wanted.value))))"

GArray *webhook_ids_wanting(Db *db, int64_t project_id, const char *event, const char *branch, const json_t *owners) {
    return db_ints(db,
                   "SELECT webhook.id FROM webhook JOIN project ON project.id = project_id"
                   " WHERE project_id = :project AND enabled AND " WANTS_EVENT " AND " WANTS_BRANCH " AND " WANTS_OWNERS
                   " ORDER BY webhook.id",
                   project_id, event, branch, owners);
}

void webhook_clear(Webhook *webhook) {
    g_free(webhook->name);
    g_free(webhook->url);
    g_free(webhook->origin);
    g_free(webhook->secret);
    g_free(webhook->format);
    json_decref(webhook->events);
    json_decref(webhook->branches);
    json_decref(webhook->owners);
}

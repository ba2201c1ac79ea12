#include "store/notify/delivery.h"

#define SELECT_DELIVERY_JSON                                                                                           \
    "SELECT id, created_at, summary, state, attempts, attempted_at, next_attempt_at, http_status, error FROM delivery "

int64_t delivery_insert(Db *db, int64_t webhook_id, const char *summary, const char *body, int64_t now) {
    db_run(db,
           "DELETE FROM delivery WHERE webhook_id = :webhook AND next_attempt_at IS NULL AND id < ("
           " SELECT id FROM delivery WHERE webhook_id = :webhook ORDER BY id DESC LIMIT 1 OFFSET :skipped)",
           webhook_id, DELIVERIES_KEPT - 2);
    return db_insert(db,
                     "INSERT INTO delivery (webhook_id, summary, state, body, created_at, next_attempt_at)"
                     " SELECT id, :summary, 'pending', :body, :now, iif(:body IS NULL, NULL, :now)"
                     " FROM webhook WHERE id = :webhook",
                     summary, body, now, webhook_id);
}

GArray *delivery_due_ids(Db *db, int64_t now, int limit) {
    return db_ints(
        db,
        "SELECT id FROM delivery"
        " WHERE id IN (SELECT min(id) FROM delivery WHERE next_attempt_at IS NOT NULL GROUP BY webhook_id)"
        " AND (SELECT enabled FROM webhook WHERE id = webhook_id)"
        " AND next_attempt_at <= :now ORDER BY attempts, id LIMIT :limit /* scan: of the outbox's own index */",
        now, limit);
}

GArray *delivery_waiting_ids(Db *db, int64_t project_id) {
    return db_ints(db,
                   "SELECT delivery.id FROM webhook CROSS JOIN delivery ON webhook_id = webhook.id"
                   " WHERE project_id = :project AND next_attempt_at IS NOT NULL",
                   project_id);
}

bool delivery_find(Db *db, int64_t id, Delivery *delivery) {
    g_autoptr(Query) query = db_query(db,
                                      "SELECT delivery.id, webhook_id, project_id, delivery.created_at, attempts, body"
                                      " FROM delivery JOIN webhook ON webhook.id = webhook_id WHERE delivery.id = :id",
                                      id);
    if (!query_next(query))
        return false;
    *delivery = (Delivery){
        .id = query_int(query, 0),
        .webhook_id = query_int(query, 1),
        .project_id = query_int(query, 2),
        .created_at = query_int(query, 3),
        .attempts = query_int(query, 4),
        .body = g_strdup(query_text(query, 5)),
    };
    return true;
}

void delivery_rewrite(Db *db, int64_t id, const char *summary, const char *body) {
    db_run(db, "UPDATE delivery SET summary = :summary, body = :body WHERE id = :id", summary, body, id);
}

void delivery_delete(Db *db, int64_t id) {
    db_run(db, "DELETE FROM delivery WHERE id = :id", id);
}

void delivery_begin_attempt(Db *db, int64_t id, int64_t now, int64_t next_attempt_at) {
    db_run(db, "UPDATE delivery SET next_attempt_at = :next, attempted_at = :now WHERE id = :id AND state = 'pending'",
           next_attempt_at, now, id);
}

void delivery_end_attempt(Db *db, int64_t id, int64_t now, long http_status, const char *problem, bool final) {
    db_run(db,
           "UPDATE delivery SET attempts = attempts + 1, attempted_at = :now, http_status = nullif(:status, 0),"
           " error = :problem WHERE id = :id",
           now, http_status, problem, id);
    if (final)
        db_run(db, "UPDATE delivery SET state = :state, next_attempt_at = NULL, body = NULL WHERE id = :id",
               problem ? "failed" : "delivered", id);
}

void delivery_hurry(Db *db, int64_t webhook_id, int64_t now) {
    db_run(db, "UPDATE delivery SET next_attempt_at = :now WHERE webhook_id = :webhook AND next_attempt_at IS NOT NULL",
           now, webhook_id);
}

json_t *delivery_json(Db *db, int64_t id) {
    return db_json_row(db, SELECT_DELIVERY_JSON "WHERE id = :id", id);
}

json_t *delivery_list_json(Db *db, int64_t webhook_id, int limit) {
    return db_json_rows(db, SELECT_DELIVERY_JSON "WHERE webhook_id = :webhook ORDER BY id DESC LIMIT :limit",
                        webhook_id, limit);
}

void delivery_clear(Delivery *delivery) {
    g_free(delivery->body);
}

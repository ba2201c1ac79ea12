/* Messages to webhooks: those in the outbox, and how the latest others went. */
#pragma once

#include "store/db.h"

enum { DELIVERIES_KEPT = 100 };

typedef struct {
    int64_t id, webhook_id, project_id;
    int64_t created_at, attempts;
    char *body;
} Delivery;

/* Gives the id; 0 if the webhook is gone. With a NULL `body` it stays out of the outbox. */
int64_t delivery_insert(Db *db, int64_t webhook_id, const char *summary, const char *body, int64_t now);

/* Of each enabled webhook's oldest message, those that are due; first the ones that have failed least. */
GArray *delivery_due_ids(Db *db, int64_t now, int limit);
/* All of a project's that are in the outbox. */
GArray *delivery_waiting_ids(Db *db, int64_t project_id);
bool delivery_find(Db *db, int64_t id, Delivery *delivery);
void delivery_rewrite(Db *db, int64_t id, const char *summary, const char *body);
void delivery_delete(Db *db, int64_t id);
void delivery_begin_attempt(Db *db, int64_t id, int64_t now, int64_t next_attempt_at);
/* `problem` is NULL for a success, and `http_status` 0 without a reply. `final` takes it out of the outbox. */
void delivery_end_attempt(Db *db, int64_t id, int64_t now, long http_status, const char *problem, bool final);
/* Makes a webhook's outbox due at once. */
void delivery_hurry(Db *db, int64_t webhook_id, int64_t now);

json_t *delivery_json(Db *db, int64_t id);
/* Newest first. */
json_t *delivery_list_json(Db *db, int64_t webhook_id, int limit);

void delivery_clear(Delivery *delivery);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_clear)

#include "app/notify/mailing.h"

#include "store/notify/delivery.h"
#include "store/notify/webhook.h"

Mailing mailing_begin(const char *base_url, const Project *project) {
    return (Mailing){base_url, project,
                     g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)message_free)};
}

void mailing_clear(Mailing *mailing) {
    g_hash_table_unref(mailing->messages);
}

void mailing_add(Db *db, Mailing *mailing, News news, const char *branch, json_t *item) {
    g_autoptr(GArray) webhooks = webhook_ids_wanting(db, mailing->project->id, news_events[news], branch,
                                                     json_object_get(json_object_get(item, "issue"), "owners"));
    for (guint i = 0; i < webhooks->len; i++) {
        const int64_t *id = &g_array_index(webhooks, int64_t, i);
        if (!g_hash_table_contains(mailing->messages, id))
            g_hash_table_insert(mailing->messages, g_memdup2(id, sizeof *id),
                                message_new(mailing->base_url, mailing->project->name));
        message_add(g_hash_table_lookup(mailing->messages, id), news, item);
    }
}

void mailing_post(Db *db, const Mailing *mailing, int64_t now) {
    GHashTableIter each;
    void *id, *message;
    for (g_hash_table_iter_init(&each, mailing->messages); g_hash_table_iter_next(&each, &id, &message);) {
        /* It was made from a snapshot. */
        message_drop_deleted_issues(message, db, mailing->project->id);
        g_auto(Webhook) webhook = {0};
        if (message_is_empty(message) || !webhook_find(db, mailing->project->id, *(int64_t *)id, &webhook) ||
            !webhook.enabled)
            continue;
        g_autofree char *summary = message_summary(message);
        g_autofree char *body = message_body(message, "json");
        delivery_insert(db, webhook.id, summary, body, now);
    }
}

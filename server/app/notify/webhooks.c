#include "app/notify/webhooks.h"

#include "app/notify/address.h"
#include "app/notify/message.h"
#include "app/team/fields.h"
#include "app/team/secret.h"
#include "store/notify/delivery.h"

bool webhooks_find(Db *db, int64_t project_id, int64_t id, Webhook *webhook, GError **error) {
    return webhook_find(db, project_id, id, webhook) ||
           fail(error, ERROR_NOT_FOUND, "this project has no such webhook");
}

static json_t *show(Db *db, int64_t id) {
    json_t *shown = webhook_json(db, id);
    json_auto_t *latest = delivery_list_json(db, id, 1);
    if (json_array_size(latest))
        json_object_set(shown, "last_delivery", json_array_get(latest, 0));
    return shown;
}

json_t *webhooks_list(Db *db, int64_t project_id) {
    g_autoptr(GArray) ids = webhook_ids(db, project_id);
    json_t *webhooks = json_array();
    for (guint i = 0; i < ids->len; i++)
        json_array_append_new(webhooks, show(db, ids_at(ids, i)));
    return webhooks;
}

static bool check_events(const json_t *events, GError **error) {
    bool known = json_array_size(events) > 0 && json_array_size(events) <= NEWS_KINDS;
    for (size_t i = 0; known && i < json_array_size(events); i++) {
        const char *event = json_string_value(json_array_get(events, i));
        known = event && g_strv_contains(news_events, event);
    }
    if (known)
        return true;
    g_autofree char *names = g_strjoinv(", ", (char **)news_events);
    return fail(error, ERROR_INVALID, "events must list one or more of %s", names);
}

/* Fills in `changed`, whose id and secret are left alone, from `settings` and else from `before`. */
static bool read_settings(const Webhook *before, json_t *settings, Webhook *changed, GError **error) {
    const char *name = before->name, *url = before->url, *format = before->format;
    json_t *events = before->events, *branches = before->branches, *owners = before->owners;
    int enabled = before->enabled;
    if (!json_read(settings, error, "{s?s, s?s, s?s, s?o, s?o, s?o, s?b}", "name", &name, "url", &url, "format",
                   &format, "events", &events, "branches", &branches, "owners", &owners, "enabled", &enabled) ||
        (*name && !field_check_line("name", name, error)) || !check_events(events, error) ||
        !field_check_globs("branches", branches, before->branches, error) ||
        !field_check_lines("owners", owners, error))
        return false;
    if (!g_str_equal(format, "json") && !g_str_equal(format, "slack"))
        return fail(error, ERROR_INVALID, "format must be json or slack");
    changed->origin = address_origin(url, error);
    changed->name = g_strdup(name);
    changed->url = g_strdup(url);
    changed->format = g_strdup(format);
    changed->events = json_incref(events);
    changed->branches = json_incref(branches);
    changed->owners = json_incref(owners);
    changed->enabled = enabled;
    return changed->origin != NULL;
}

static void record(Db *db, const Actor *actor, const char *action, const Webhook *webhook) {
    json_auto_t *details = webhook_json(db, webhook->id);
    audit_add(db, webhook->project_id, actor, action, webhook->origin, details);
}

json_t *webhooks_create(Db *db, const Actor *actor, int64_t project_id, json_t *settings, GError **error) {
    g_autoptr(GArray) others = webhook_ids(db, project_id);
    if (others->len >= WEBHOOKS_PER_PROJECT)
        return fail_null(error, ERROR_CONFLICT, "this project has %d webhooks already; delete one first",
                         WEBHOOKS_PER_PROJECT);
    g_auto(Webhook) defaults = {.name = g_strdup(""),
                                .format = g_strdup("json"),
                                .events = json_array(),
                                .branches = json_array(),
                                .owners = json_array(),
                                .enabled = true};
    for (int news = 0; news < NEWS_KINDS; news++)
        json_array_append_new(defaults.events, json_string(news_events[news]));
    g_auto(Webhook) webhook = {.project_id = project_id, .secret = secret_new("wws_")};
    if (!read_settings(&defaults, settings, &webhook, error))
        return NULL;
    webhook.id = webhook_insert(db, &webhook, actor->now);
    record(db, actor, "webhook-created", &webhook);
    json_t *shown = show(db, webhook.id);
    json_object_set_new(shown, "secret", json_string(webhook.secret));
    return shown;
}

json_t *webhooks_change(Db *db, const Actor *actor, int64_t project_id, int64_t id, json_t *settings, GError **error) {
    g_auto(Webhook) before = {0};
    g_auto(Webhook) webhook = {.id = id, .project_id = project_id};
    if (!webhooks_find(db, project_id, id, &before, error) || !read_settings(&before, settings, &webhook, error))
        return NULL;
    webhook_update(db, &webhook);
    if (!before.enabled || !g_str_equal(before.url, webhook.url))
        delivery_hurry(db, id, actor->now);
    record(db, actor, "webhook-changed", &webhook);
    return show(db, id);
}

bool webhooks_delete(Db *db, const Actor *actor, int64_t project_id, int64_t id, GError **error) {
    g_auto(Webhook) webhook = {0};
    if (!webhooks_find(db, project_id, id, &webhook, error))
        return false;
    record(db, actor, "webhook-deleted", &webhook);
    webhook_delete(db, id);
    return true;
}

#include "app/notify/outbox.h"

#include "app/notify/address.h"
#include "app/notify/message.h"
#include "app/notify/post.h"
#include "app/notify/webhooks.h"
#include "store/notify/delivery.h"

#include <pthread.h>

typedef struct {
    App *app;
    int64_t now;
    const Project *project; /* only for a test message */
    Webhook webhook;
    Delivery delivery;
    PostResult result;
    bool final;
    json_t *shown;
    GError *error;
} DeliveryAttempt;

static void attempt_clear(DeliveryAttempt *attempt) {
    webhook_clear(&attempt->webhook);
    delivery_clear(&attempt->delivery);
    json_decref(attempt->shown);
    g_clear_error(&attempt->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DeliveryAttempt, attempt_clear)

/* The messages that are sent side by side, so that none waits for another's receiver. */
typedef struct {
    App *app;
    int64_t now;
    unsigned count;
    DeliveryAttempt attempts[SENDS_AT_ONCE];
} Round;

static void round_clear(Round *round) {
    for (unsigned i = 0; i < round->count; i++)
        attempt_clear(&round->attempts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static bool find_due(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Round *round = context;
    g_autoptr(GArray) ids = delivery_due_ids(db, round->now, SENDS_AT_ONCE);
    for (; round->count < ids->len; round->count++) {
        DeliveryAttempt *attempt = &round->attempts[round->count];
        *attempt = (DeliveryAttempt){.app = round->app, .now = round->now};
        delivery_find(db, ids_at(ids, round->count), &attempt->delivery);
        webhook_find(db, attempt->delivery.project_id, attempt->delivery.webhook_id, &attempt->webhook);
        attempt->final = round->now - attempt->delivery.created_at >= RETRY_GIVE_UP_SECONDS;
    }
    return true;
}

/* Retries are booked first: if nothing can be written, as on a full disk, nothing is sent over and over. */
static bool book_retries(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Round *round = context;
    for (unsigned i = 0; i < round->count; i++) {
        const Delivery *delivery = &round->attempts[i].delivery;
        int64_t delay = MIN((int64_t)RETRY_FIRST_SECONDS << MIN(delivery->attempts, 20), RETRY_MAX_SECONDS);
        delivery_begin_attempt(db, delivery->id, round->now, round->now + delay);
    }
    return true;
}

static bool record_result(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    DeliveryAttempt *attempt = context;
    delivery_end_attempt(db, attempt->delivery.id, attempt->now, attempt->result.http_status, attempt->result.problem,
                         attempt->final);
    attempt->shown = delivery_json(db, attempt->delivery.id);
    return true;
}

/* The receiver objects to this very message, which must not hold up those behind it. */
static bool is_rejection(long http_status) {
    return http_status == 400 || http_status == 413 || http_status == 422;
}

static char *body_in_format(const char *body, const char *format) {
    g_autoptr(Message) message = g_str_equal(format, "json") ? NULL : message_parse(body);
    return message ? message_body(message, format) : g_strdup(body);
}

static bool send_and_record(DeliveryAttempt *attempt, GError **error) {
    g_autofree char *body = body_in_format(attempt->delivery.body, attempt->webhook.format);
    attempt->result = post_send(&(Post){
        .webhook = &attempt->webhook,
        .body = body,
        .delivery_id = attempt->delivery.id,
        .now = attempt->now,
        .may_connect = address_is_allowed,
        .stopping = &attempt->app->stopping,
    });
    attempt->final = attempt->final || !attempt->result.problem || is_rejection(attempt->result.http_status);
    return store_write(attempt->app->store, record_result, attempt, error);
}

static void *send_on_thread(void *attempt) {
    send_and_record(attempt, &((DeliveryAttempt *)attempt)->error);
    return NULL;
}

static bool send_round(Round *round, GError **error) {
    pthread_t threads[SENDS_AT_ONCE];
    unsigned started = 0;
    /* One that gets no thread has its retry booked already. */
    while (started < round->count &&
           !pthread_create(&threads[started], NULL, send_on_thread, &round->attempts[started]))
        started++;
    for (unsigned i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    for (unsigned i = 0; i < started; i++) {
        if (round->attempts[i].error) {
            g_propagate_error(error, g_steal_pointer(&round->attempts[i].error));
            return false;
        }
    }
    return true;
}

bool outbox_tick(App *app, int64_t now, GError **error) {
    /* Beyond this, `now` would be too old to sign with; the next tick carries on. */
    gint64 deadline = g_get_monotonic_time() + POST_TIMEOUT_SECONDS * G_USEC_PER_SEC;
    while (g_get_monotonic_time() < deadline && !g_atomic_int_get(&app->stopping)) {
        g_auto(Round) round = {.app = app, .now = now};
        if (!store_read(app->store, find_due, &round, error))
            return false;
        if (!round.count)
            break;
        if (!store_write(app->store, book_retries, &round, error) || !send_round(&round, error))
            return false;
    }
    return true;
}

void outbox_drop_deleted_issues(Db *db, int64_t project_id) {
    g_autoptr(GArray) ids = delivery_waiting_ids(db, project_id);
    for (unsigned i = 0; i < ids->len; i++) {
        g_auto(Delivery) delivery = {0};
        g_autoptr(Message) message = delivery_find(db, ids_at(ids, i), &delivery) ? message_parse(delivery.body) : NULL;
        if (!message || !message_drop_deleted_issues(message, db, project_id))
            continue;
        if (message_is_empty(message)) {
            delivery_delete(db, delivery.id);
            continue;
        }
        g_autofree char *summary = message_summary(message), *body = message_body(message, "json");
        delivery_rewrite(db, delivery.id, summary, body);
    }
}

static bool prepare_test(Db *db, void *context, GError **error) {
    DeliveryAttempt *attempt = context;
    if (!webhooks_find(db, attempt->project->id, attempt->delivery.webhook_id, &attempt->webhook, error))
        return false;
    g_autoptr(Message) message = message_new(attempt->app->base_url, attempt->project->name);
    g_autofree char *summary = message_summary(message);
    attempt->delivery.body = message_body(message, "json");
    attempt->delivery.id = delivery_insert(db, attempt->webhook.id, summary, NULL, attempt->now);
    return true;
}

json_t *outbox_send_test(App *app, const Project *project, int64_t webhook_id, int64_t now, GError **error) {
    g_auto(DeliveryAttempt) attempt = {
        .app = app, .now = now, .project = project, .delivery.webhook_id = webhook_id, .final = true};
    if (!store_write(app->store, prepare_test, &attempt, error) || !send_and_record(&attempt, error))
        return NULL;
    return attempt.shown ? json_incref(attempt.shown)
                         : fail_null(error, ERROR_NOT_FOUND, "the webhook has just been deleted");
}

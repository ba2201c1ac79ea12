/* What is told and when, on a clock that the test moves. Messages are read from the outbox. */
#include "tests/support/scratch_app.h"

#include "app/notify/alerts.h"
#include "app/notify/batch.h"
#include "app/notify/message.h"
#include "app/notify/outbox.h"
#include "app/notify/webhooks.h"
#include "store/notify/delivery.h"

#include <arpa/inet.h>
#include <unistd.h>

enum { START = 1800000000, QUIET = 300, PROJECT_ID = 1, WEBHOOK_ID = 1 };

typedef struct {
    App *app;
    int64_t now;
    int commits;
    int deaf_socket; /* holds a loopback port that refuses connections */
    json_t *json;    /* in and out of transactions */
} World;

static void transact(World *world, Transaction *body) {
    g_autoptr(GError) error = NULL;
    if (!store_write(world->app->store, body, world, &error))
        fail_msg("%s", error->message);
}

static bool add_webhook(Db *db, void *context, GError **error) {
    World *world = context;
    g_auto(Project) project = {.name = g_strdup("solver")};
    project_ensure(db, &project, START, NULL);
    json_auto_t *settings = world->json;
    json_auto_t *webhook = webhooks_create(db, &(Actor){"admin", 1, START}, project.id, settings, error);
    return webhook != NULL;
}

static int setup(void **state) {
    World *world = g_new0(World, 1);
    scratch_app_setup((void **)&world->app);
    ((Settings *)world->app->settings)->notify_quiet_seconds = QUIET;
    world->now = START;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    world->deaf_socket = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(world->deaf_socket, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(world->deaf_socket, (struct sockaddr *)&address, &size), 0);
    world->json = json_pack("{s:o}", "url", json_sprintf("http://127.0.0.1:%d", ntohs(address.sin_port)));
    transact(world, add_webhook);
    *state = world;
    return 0;
}

static int teardown(void **state) {
    World *world = *state;
    close(world->deaf_socket);
    int status = scratch_app_teardown((void **)&world->app);
    g_free(world);
    return status;
}

static void pass(World *world, int64_t seconds) {
    world->now += seconds;
    scratch_app_catch_up(world->app, world->now);
    g_autoptr(GError) error = NULL;
    if (!batch_tick(world->app, world->now, &error))
        fail_msg("%s", error->message);
}

/* Uploads a capture, at a new commit unless the labels name one. */
static void upload_at(World *world, const char *capture, Labels labels, int64_t received_at) {
    g_autofree char *name = g_strconcat(capture, "/13.0-lineinfo.log", NULL), *log = read_capture(name);
    g_autofree char *commit = g_strdup_printf("c%d", ++world->commits);
    labels.commit = labels.commit ? labels.commit : commit;
    labels.test = labels.test ? labels.test : "suite";
    json_decref(scratch_app_upload(world->app, "solver", log, labels, received_at));
}

static void upload(World *world, const char *capture, Labels labels) {
    upload_at(world, capture, labels, world->now);
    pass(world, 1);
}

static void finish_import(World *world) {
    upload(world, "clean", (Labels){0});
    pass(world, QUIET);
}

static bool take_messages(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    World *world = context;
    world->json = db_json_rows(
        db, "DELETE FROM delivery WHERE webhook_id = :id RETURNING summary, body AS \"body:json\"", WEBHOOK_ID);
    return true;
}

/* `summary` is that of the one message since the last call, or NULL for none. */
static void expect_told(World *world, const char *summary) {
    transact(world, take_messages);
    json_auto_t *messages = world->json;
    const char *told = json_text_at(json_array_get(messages, 0), "summary");
    assert_string_equal(told ? told : "nothing", summary ? summary : "nothing");
    assert_true(json_array_size(messages) <= 1);
}

static void expect_after_pause(World *world, const char *summary) {
    pass(world, QUIET);
    expect_told(world, summary);
}

/* Lets time pass in steps, as the background pass sees it. */
static void expect_alerts(World *world, int64_t seconds, const char *summary) {
    for (int step = 0; step < 2; step++) {
        world->now += step ? seconds : 0;
        scratch_app_catch_up(world->app, world->now);
        assert_true(alerts_tick(world->app, world->now, NULL));
    }
    expect_told(world, summary);
}

static void night(World *world, const char *capture, const char *summary) {
    upload_at(world, capture, (Labels){0}, world->now);
    expect_alerts(world, QUIET, summary);
    expect_alerts(world, DAY - QUIET, NULL);
}

static void a_broken_nightly_is_told_once_and_again_when_it_recovers(void **state) {
    World *world = *state;
    night(world, "clean", NULL);
    night(world, "host-crash", "1 stopped check");
    night(world, "no-cuda", NULL);
    night(world, "off-by-one", "1 recovered check");
    night(world, "no-cuda", "1 stopped check");
}

static void a_nightly_is_late_by_the_clock(void **state) {
    World *world = *state;
    for (int n = 0; n < 3; n++)
        night(world, "clean", NULL);
    expect_alerts(world, 5 * HOUR, NULL);
    expect_alerts(world, 2 * HOUR, "1 stopped check");
    expect_alerts(world, 20 * DAY, NULL);
    night(world, "clean", "1 recovered check");
}

static void a_job_that_rests_at_weekends_is_late_only_on_weekdays(void **state) {
    World *world = *state;
    for (int day = 0; day < 9; day++)
        if (day % 7 < 5)
            upload_at(world, "clean", (Labels){0}, world->now - (9 - day) * DAY);
    for (int day = 9; day < 12; day++)
        night(world, "clean", NULL);
    expect_alerts(world, 2 * DAY, NULL);
    night(world, "clean", NULL);
    expect_alerts(world, 7 * HOUR, "1 stopped check");
}

static void a_retry_within_the_pause_is_no_alert(void **state) {
    World *world = *state;
    upload_at(world, "host-crash", (Labels){.commit = "c1", .run = "1"}, world->now);
    expect_alerts(world, QUIET - 1, NULL);
    upload_at(world, "clean", (Labels){.commit = "c1", .run = "2"}, world->now);
    expect_alerts(world, QUIET, NULL);
}

static void a_lane_one_commit_behind_may_be_waiting_for_a_runner(void **state) {
    World *world = *state;
    upload_at(world, "clean", (Labels){.commit = "c1", .test = "slow"}, world->now);
    upload_at(world, "clean", (Labels){.commit = "c1"}, world->now);
    upload_at(world, "clean", (Labels){.commit = "c2"}, world->now);
    expect_alerts(world, QUIET, NULL);
    expect_alerts(world, HOUR, "1 stopped check");
}

static void a_default_branch_without_reports_is_told(void **state) {
    World *world = *state;
    expect_alerts(world, QUIET, NULL);
    upload_at(world, "clean", (Labels){.branch = "master"}, world->now);
    expect_alerts(world, QUIET, "1 stopped check");
    night(world, "clean", "1 recovered check");
}

static void a_night_of_logs_is_one_message(void **state) {
    finish_import(*state);
    upload(*state, "off-by-one", (Labels){0});
    for (int i = 0; i < 40; i++) {
        g_autofree char *test = g_strdup_printf("shard-%d", i);
        pass(*state, QUIET - 1);
        upload(*state, i == 20 ? "null" : "clean", (Labels){.test = test});
    }
    pass(*state, QUIET - 1);
    expect_told(*state, NULL);
    pass(*state, 1);
    expect_told(*state, "2 new issues");
    expect_after_pause(*state, NULL);
}

static void a_fix_and_a_regression_are_told(void **state) {
    finish_import(*state);
    const char *steps[][2] = {
        {"null", "1 new issue"}, {"null", NULL}, {"clean", "1 fixed issue"}, {"null", "1 regression"}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        upload(*state, steps[i][0], (Labels){0});
        expect_after_pause(*state, steps[i][1]);
    }
}

static void uploads_that_never_pause_delay_news_only_so_long(void **state) {
    World *world = *state;
    finish_import(world);
    upload(world, "null", (Labels){0});
    for (int64_t end = world->now + NEWS_MAX_WAIT; world->now < end;) {
        expect_told(world, NULL);
        pass(world, QUIET - 1);
        upload(world, "null", (Labels){0});
    }
    expect_told(world, "1 new issue");
}

static void other_branches_neither_make_news_nor_delay_it(void **state) {
    finish_import(*state);
    upload(*state, "null", (Labels){0});
    pass(*state, QUIET - 1);
    upload(*state, "off-by-one", (Labels){.branch = "pr/1"});
    expect_told(*state, "1 new issue");
    expect_after_pause(*state, NULL);
}

static void what_is_undone_within_a_batch_is_not_told(void **state) {
    finish_import(*state);
    upload(*state, "null", (Labels){0});
    upload(*state, "clean", (Labels){0});
    expect_after_pause(*state, NULL);

    upload(*state, "off-by-one", (Labels){0});
    expect_after_pause(*state, "1 new issue");
    upload(*state, "clean", (Labels){0});
    upload(*state, "off-by-one", (Labels){0});
    expect_after_pause(*state, NULL);
}

static void a_first_import_is_not_told(void **state) {
    upload(*state, "clean", (Labels){.commit = "first"});
    upload(*state, "null", (Labels){0});
    expect_after_pause(*state, NULL);

    pass(*state, HOUR);
    upload(*state, "off-by-one", (Labels){.commit = "first", .test = "a late shard"});
    expect_after_pause(*state, NULL);
    upload(*state, "misaligned", (Labels){.test = "a new test"});
    expect_after_pause(*state, "1 new issue");
}

static void an_import_that_never_pauses_ends_all_the_same(void **state) {
    World *world = *state;
    for (int hour = 0; hour <= IMPORT_MAX_SECONDS / HOUR; hour++) {
        world->now += HOUR;
        upload(world, "clean", (Labels){0});
    }
    upload(world, "null", (Labels){0});
    expect_after_pause(world, "1 new issue");
}

static void old_reports_are_not_news(void **state) {
    World *world = *state;
    finish_import(world);
    upload_at(world, "null", (Labels){.test = "archive"}, START - 30 * DAY);
    pass(world, 1);
    expect_after_pause(world, NULL);
}

static bool add_verdict(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const World *world = context;
    json_auto_t *details = world->json;
    notify_add(db, PROJECT_ID, NEWS_REPLAY_VERDICT, 1, NULL, details, world->now);
    return true;
}

static void change_verdict(World *world, const char *cell, const char *from, const char *to) {
    world->json = json_pack("{s:s, s:s, s:s?, s:s}", "reason", "Replayed.", "cell", cell, "from", from, "to", to);
    transact(world, add_verdict);
    pass(world, 1);
}

static void replay_verdicts_are_folded_by_cell(void **state) {
    upload(*state, "null", (Labels){0});
    pass(*state, QUIET);
    change_verdict(*state, "12.4", "reproduced", "timeout");
    change_verdict(*state, "13.0", NULL, "timeout");
    change_verdict(*state, "12.4", "timeout", "reproduced");
    change_verdict(*state, "13.0", "timeout", "reproduced");
    expect_after_pause(*state, "1 changed replay verdict");
}

static bool list_deliveries(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    ((World *)context)->json = delivery_list_json(db, WEBHOOK_ID, 1000);
    return true;
}

/* Newest first. */
static json_t *deliveries_after_sending(World *world) {
    assert_true(outbox_tick(world->app, world->now, NULL));
    transact(world, list_deliveries);
    return world->json;
}

static void retries_back_off_in_order_and_end(void **state) {
    World *world = *state;
    finish_import(world);
    for (int i = 0; i < 2; i++) {
        upload(world, i ? "clean" : "null", (Labels){0});
        pass(world, QUIET);
    }
    for (int64_t attempts = 1, delay = RETRY_FIRST_SECONDS;; attempts++, delay = MIN(2 * delay, RETRY_MAX_SECONDS)) {
        json_auto_t *deliveries = deliveries_after_sending(world);
        json_t *first = json_array_get(deliveries, 1), *second = json_array_get(deliveries, 0);
        assert_int_equal(json_int_at(first, "attempts"), attempts);
        assert_non_null(json_text_at(first, "error"));
        bool given_up = world->now - json_int_at(first, "created_at") >= RETRY_GIVE_UP_SECONDS;
        assert_string_equal(json_text_at(first, "state"), given_up ? "failed" : "pending");
        assert_int_equal(json_int_at(second, "attempts"), given_up);
        if (given_up)
            break;
        world->now += delay - 1;
        json_auto_t *too_early = deliveries_after_sending(world);
        assert_true(json_equal(too_early, deliveries));
        world->now++;
    }
}

static void only_the_latest_deliveries_are_kept(void **state) {
    World *world = *state;
    for (int i = 0; i < DELIVERIES_KEPT + 5; i++)
        json_decref(outbox_send_test(world->app, &(Project){PROJECT_ID, "solver"}, WEBHOOK_ID, START, NULL));
    json_auto_t *deliveries = deliveries_after_sending(world);
    assert_int_equal(json_array_size(deliveries), DELIVERIES_KEPT);
}

static json_t *body_with(const char *format, int count, const char *text) {
    g_autoptr(Message) message = message_new("https://w.example", "solver");
    json_auto_t *item = json_pack("{s:s, s:s, s:{s:i, s:s, s:s}, s:{s:s}}", "event", "new", "branch", text, "issue",
                                  "id", 7, "title", text, "url", "https://w.example/7", "details", "reason", text);
    for (int i = 0; i < count; i++)
        message_add(message, NEWS_NEW, item);
    g_autofree char *body = message_body(message, format);
    return json_loads(body, 0, NULL);
}

static void log_text_stays_text_in_slack(void **state G_GNUC_UNUSED) {
    json_auto_t *body = body_with("slack", 1, "`<!channel> @here\n*a*&lt;");
#define LITERAL "`'&lt;!channel&gt; @\u200bhere\\x0a*a*&amp;lt;`"
    assert_string_equal(json_text_at(body, "text"),
                        "Warpwatch, <https://w.example/#/p/solver|solver>: 1 new issue\n\n*New*\n"
                        "• <https://w.example/7|#7> " LITERAL " on " LITERAL "\n    " LITERAL);
}

static void a_message_lists_only_so_much_and_counts_the_rest(void **state G_GNUC_UNUSED) {
    g_autofree char *long_name = g_strnfill(16000, 'k');
    json_auto_t *slack = body_with("slack", 500, long_name), *plain = body_with("json", 500, "k");
    assert_true(g_str_has_suffix(json_text_at(slack, "text"), "k…`\n…and 490 more"));
    assert_true(strlen(json_text_at(slack, "text")) < 8000);
    assert_int_equal(json_array_size(json_object_get(plain, "news")), MESSAGE_MAX_ITEMS);
    assert_int_equal(json_int_at(json_object_get(plain, "counts"), "new"), 500);
}

static void a_waiting_message_is_read_back_unless_it_is_in_slacks_format(void **state G_GNUC_UNUSED) {
    json_auto_t *slack = body_with("slack", 500, "k"), *plain = body_with("json", 500, "k");
    g_autofree char *slack_text = json_to_text(slack), *plain_text = json_to_text(plain);
    g_autoptr(Message) message = message_parse(plain_text);
    g_autofree char *again = message_body(message, "slack");
    assert_string_equal(again, slack_text);
    assert_null(message_parse(slack_text));
}

#define WORLD_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_broken_nightly_is_told_once_and_again_when_it_recovers),
        WORLD_TEST(a_nightly_is_late_by_the_clock),
        WORLD_TEST(a_job_that_rests_at_weekends_is_late_only_on_weekdays),
        WORLD_TEST(a_retry_within_the_pause_is_no_alert),
        WORLD_TEST(a_lane_one_commit_behind_may_be_waiting_for_a_runner),
        WORLD_TEST(a_default_branch_without_reports_is_told),
        WORLD_TEST(a_night_of_logs_is_one_message),
        WORLD_TEST(a_fix_and_a_regression_are_told),
        WORLD_TEST(uploads_that_never_pause_delay_news_only_so_long),
        WORLD_TEST(other_branches_neither_make_news_nor_delay_it),
        WORLD_TEST(what_is_undone_within_a_batch_is_not_told),
        WORLD_TEST(a_first_import_is_not_told),
        WORLD_TEST(an_import_that_never_pauses_ends_all_the_same),
        WORLD_TEST(old_reports_are_not_news),
        WORLD_TEST(replay_verdicts_are_folded_by_cell),
        WORLD_TEST(retries_back_off_in_order_and_end),
        WORLD_TEST(only_the_latest_deliveries_are_kept),
        cmocka_unit_test(log_text_stays_text_in_slack),
        cmocka_unit_test(a_waiting_message_is_read_back_unless_it_is_in_slacks_format),
        cmocka_unit_test(a_message_lists_only_so_much_and_counts_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

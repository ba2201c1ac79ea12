/* What expires, on a clock that the test moves, and the limits on what one can make. */
#include "tests/support/scratch_app.h"

#include "app/team/accounts.h"
#include "app/team/admin_files.h"
#include "app/team/browser.h"
#include "app/team/members.h"
#include "app/team/password.h"
#include "app/team/sign_in.h"
#include "app/team/tokens.h"
#include "store/team/session.h"

#define PASSWORD "correct horse battery"

enum { START = 1800000000 };
static const Actor admin = {"admin", BUILT_IN_ADMIN, START};

static const char *code_of(const char *link) {
    return strchr(link, '=') + 1;
}

static int64_t the_project(Db *db) {
    g_auto(Project) project = {.name = g_strdup("solver")};
    project_ensure(db, &project, START, NULL);
    return project.id;
}

static bool make_invitation(Db *db, void *result, GError **error) {
    return (*(json_t **)result = members_invite(db, &admin, the_project(db), "viewer", "", "", error));
}

static bool make_link(Db *db, void *result, GError **error) {
    return (*(json_t **)result = account_new_link(db, &admin, "ada", "", error));
}

static bool make_token(Db *db, void *result, GError **error) {
    json_auto_t *scopes = json_pack("[s]", "upload");
    Token token = {.project_id = the_project(db), .name = "ci", .scopes = scopes};
    return (*(json_t **)result = tokens_create(db, &admin, &token, error));
}

static bool list_tokens(Db *db, void *result, GError **error G_GNUC_UNUSED) {
    return (*(json_t **)result = token_list_json(db, the_project(db)));
}

/* NULL if it fails. */
static json_t *run(App *app, Transaction *body) {
    json_t *result = NULL;
    store_write(app->store, body, &result, NULL);
    return result;
}

static bool is_let_in(App *app, Credentials credentials, int64_t now, Principal *who) {
    return auth_check(app, &credentials, NULL, MAY_IDENTIFY, now, who, NULL);
}

static bool session_works(App *app, const char *secret, int64_t now) {
    g_autofree char *cookie = g_strconcat(SESSION_COOKIE "=", secret, NULL);
    Principal who = {0};
    bool works = is_let_in(app, (Credentials){.cookie = cookie}, now, &who);
    principal_clear(&who);
    return works;
}

static bool token_works(App *app, const char *secret, int64_t now) {
    g_autofree char *authorization = g_strconcat("bearer ", secret, NULL);
    Principal who = {0};
    bool works = is_let_in(app, (Credentials){.authorization = authorization}, now, &who);
    principal_clear(&who);
    return works;
}

/* These give the session's secret, or NULL. */
static char *follow(App *app, const char *link, int64_t now) {
    g_auto(SignedIn) signed_in = {0};
    sign_in_by_code(app, &(Requester){"127.0.0.1", NULL, now}, code_of(link), &signed_in, NULL);
    return g_steal_pointer(&signed_in.secret);
}

static char *add_ada(App *app, int64_t now) {
    json_auto_t *invitation = run(app, make_invitation);
    g_auto(SignedIn) signed_in = {0};
    sign_up(app, &(Requester){"127.0.0.1", NULL, now}, code_of(json_text_at(invitation, "url")), "ada", PASSWORD,
            &signed_in, NULL);
    return g_steal_pointer(&signed_in.secret);
}

static void the_admin_link_expires(void **state) {
    g_autofree char *link = auth_start_link(*state, START, NULL);
    assert_null(follow(*state, link, START + ADMIN_LINK_SECONDS));
    g_autofree char *session = follow(*state, link, START + ADMIN_LINK_SECONDS - 1);
    assert_non_null(session);
}

static void invitations_and_sessions_expire(void **state) {
    App *app = *state;
    assert_null(add_ada(app, START + INVITATION_SECONDS));
    int64_t signed_up = START + INVITATION_SECONDS - 1;
    g_autofree char *session = add_ada(app, signed_up);
    int64_t end = signed_up + app->settings->session_days * DAY;
    assert_true(session_works(app, session, end - 1));
    assert_false(session_works(app, session, end));
}

static bool invite_as_ada(Db *db, void *result, GError **error) {
    g_auto(User) ada = {0};
    user_find(db, "ada", &ada);
    Actor actor = {ada.name, ada.id, START};
    return (*(json_t **)result = members_invite(db, &actor, the_project(db), "admin", "", "", error));
}

static void an_invitation_needs_an_admin_when_it_is_stored(void **state) {
    g_free(add_ada(*state, START));
    assert_null(run(*state, invite_as_ada));
}

static void a_link_resets_a_password_only_for_a_while(void **state) {
    App *app = *state;
    g_free(add_ada(app, START));
    json_auto_t *link = run(app, make_link);
    assert_null(follow(app, json_text_at(link, "url"), START + ACCOUNT_LINK_SECONDS));
    g_autofree char *session = follow(app, json_text_at(link, "url"), START);
    g_autofree char *cookie = g_strconcat(SESSION_COOKIE "=", session, NULL);
    Principal who = {0};
    assert_true(is_let_in(app, (Credentials){.cookie = cookie}, START, &who));
    Requester requester = {"127.0.0.1", NULL, START + PASSWORD_RESET_SECONDS};
    assert_false(sign_in_set_password(app, &requester, &who, NULL, PASSWORD, NULL));
    requester.now--;
    assert_true(sign_in_set_password(app, &requester, &who, NULL, PASSWORD, NULL));
    principal_clear(&who);
}

static void the_longest_unused_session_makes_room(void **state) {
    App *app = *state;
    g_autofree char *first = add_ada(app, START);
    for (int i = 1; i <= SESSIONS_PER_USER; i++) {
        assert_true(session_works(app, first, START));
        json_auto_t *link = run(app, make_link);
        g_free(follow(app, json_text_at(link, "url"), START + i));
    }
    assert_false(session_works(app, first, START));
}

static int64_t last_use(App *app) {
    json_auto_t *tokens = run(app, list_tokens);
    return json_int_at(json_array_get(tokens, 0), "last_used_at");
}

static void a_token_is_written_to_once_a_minute(void **state) {
    json_auto_t *token = run(*state, make_token);
    for (int second = 0; second < 150; second++) {
        assert_true(token_works(*state, json_text_at(token, "secret"), START + second));
        assert_int_equal(last_use(*state), START + second / MINUTE * MINUTE);
    }
}

static void a_replaced_admin_token_stops_working(void **state) {
    App *app = *state;
    g_autofree char *path = g_build_filename(store_folder(app->store), "admin.token", NULL), *old = NULL;
    assert_true(g_file_get_contents(path, &old, NULL, NULL));
    assert_true(token_works(app, old, START));
    assert_true(g_file_set_contents(path, "short\n", -1, NULL));
    assert_false(token_works(app, old, START + MINUTE));
    assert_false(token_works(app, "short", START + MINUTE));
    g_autoptr(GError) error = NULL;
    assert_null(auth_new(app, &error));
    assert_non_null(strstr(error->message, "delete it"));
}

static int count_made(App *app, Transaction *make) {
    int count = 0;
    for (json_t *made; count < 1000 && (made = run(app, make)); count++)
        json_decref(made);
    return count;
}

static void tokens_and_invitations_are_limited(void **state) {
    assert_int_equal(count_made(*state, make_token), TOKENS_PER_PROJECT);
    assert_int_equal(count_made(*state, make_invitation), INVITATIONS_PER_PROJECT);
}

static void a_full_queue_refuses_to_hash(void **state G_GNUC_UNUSED) {
    PasswordQueue queue = {.waiting = PASSWORD_MAX_WAITING};
    g_autoptr(GError) error = NULL;
    assert_null(password_hash(&queue, PASSWORD, &error));
    assert_int_equal(error->code, ERROR_BUSY);
    queue.waiting--;
    g_autofree char *hash = password_hash(&queue, PASSWORD, NULL);
    assert_non_null(hash);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(the_admin_link_expires),
        APP_TEST(invitations_and_sessions_expire),
        APP_TEST(an_invitation_needs_an_admin_when_it_is_stored),
        APP_TEST(a_link_resets_a_password_only_for_a_while),
        APP_TEST(the_longest_unused_session_makes_room),
        APP_TEST(a_token_is_written_to_once_a_minute),
        APP_TEST(a_replaced_admin_token_stops_working),
        APP_TEST(tokens_and_invitations_are_limited),
        APP_TEST(a_full_queue_refuses_to_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

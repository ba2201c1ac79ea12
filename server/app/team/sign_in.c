#include "app/team/sign_in.h"

#include "app/team/accounts.h"
#include "app/team/admin_files.h"
#include "app/team/browser.h"
#include "app/team/members.h"
#include "app/team/permissions.h"
#include "app/team/projects.h"
#include "app/team/secret.h"
#include "app/team/state.h"
#include "store/team/session.h"

enum { USER_AGENT_MAX_BYTES = 200 };

/* What the transactions of one attempt share. Each way in uses only some of it. */
typedef struct {
    App *app;
    const Requester *requester;
    const char *name, *code;
    const Principal *who;
    SignedIn *signed_in;
    User user; /* as it was before any hashing */
    bool needs_current_password;
    char *new_hash;
} SignInAttempt;

static void attempt_clear(SignInAttempt *attempt) {
    user_clear(&attempt->user);
    g_free(attempt->new_hash);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SignInAttempt, attempt_clear)

void signed_in_clear(SignedIn *signed_in) {
    g_free(signed_in->secret);
    json_decref(signed_in->me);
}

static bool needs_current_password(Db *db, const User *user, int64_t session_id, int64_t now) {
    Session session;
    bool may_reset = session_find_by_id(db, session_id, now, &session) && session.by_link &&
                     now < session.created_at + PASSWORD_RESET_SECONDS;
    return user->password_hash && !may_reset;
}

json_t *sign_in_describe(Db *db, const Principal *who, int64_t now) {
    g_auto(User) user = {0};
    bool in_browser = user_find_by_id(db, who->user_id, &user) && (who->session_id || who->via_proxy);
    g_autofree char *csrf_token = in_browser ? browser_csrf_token(&user, who->session_id) : NULL;
    const char *browser_via = who->via_proxy ? "proxy" : "session";
    return json_pack("{s:s, s:s, s:b, s:s?, s:b, s:b, s:o}", "name", who->name, "via",
                     in_browser ? browser_via : "token", "server_admin", user.server_admin, "csrf_token", csrf_token,
                     "has_password", user.password_hash != NULL, "needs_current_password",
                     needs_current_password(db, &user, who->session_id, now), "projects", projects_list(db, who));
}

static bool start_session(Db *db, const SignInAttempt *attempt, int64_t user_id, bool by_link, GError **error) {
    const Requester *requester = attempt->requester;
    g_auto(User) user = {0};
    if (!user_find_by_id(db, user_id, &user) || user.disabled)
        return fail(error, ERROR_FORBIDDEN, "this account is disabled; a server admin can enable it");
    attempt->signed_in->secret = secret_new("");
    Digest secret = secret_digest(attempt->signed_in->secret);
    Session session = {
        .user_id = user_id,
        .by_link = by_link,
        .created_at = requester->now,
        .expires_at = requester->now + (int64_t)attempt->app->settings->session_days * DAY,
    };
    const char *agent = requester->user_agent ? requester->user_agent : "";
    g_autofree char *user_agent = g_utf8_make_valid(agent, strnlen(agent, USER_AGENT_MAX_BYTES));
    Principal who = {
        .name = user.name,
        .user_id = user_id,
        .session_id = session_insert(db, &session, &secret, requester->address, user_agent),
        .permissions = user.server_admin ? EVERY_PERMISSION : BASIC_PERMISSIONS,
    };
    user_record_sign_in(db, user_id, requester->address, requester->now);
    if (by_link)
        audit_add(db, 0, &(Actor){user.name, user_id, requester->now}, "signed-in-by-link", user.name, NULL);
    attempt->signed_in->me = sign_in_describe(db, &who, requester->now);
    return true;
}

/* An unknown name is throttled and hashed for like any other, so neither the reply nor its time tells them apart. */
static bool check_password(const SignInAttempt *attempt, const char *password, bool *matches, GError **error) {
    Auth *auth = attempt->app->auth;
    Guess guess = {attempt->name, attempt->requester->address, attempt->user.signed_in_from};
    if (!throttle_charge(auth->throttle, &guess, attempt->requester->now, error))
        return false;
    bool checked = password_verify(&auth->passwords, attempt->user.password_hash, password, matches, error);
    if (!checked || *matches)
        throttle_refund(auth->throttle, &guess);
    return checked;
}

static bool find_named_user(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    SignInAttempt *attempt = context;
    user_find(db, attempt->name, &attempt->user);
    return true;
}

static bool start_password_session(Db *db, void *context, GError **error) {
    const SignInAttempt *attempt = context;
    g_auto(User) user = {0};
    user_find_by_id(db, attempt->user.id, &user);
    if (g_strcmp0(user.password_hash, attempt->user.password_hash) != 0)
        return fail(error, ERROR_UNAUTHENTICATED, "the password has just been changed; use the new one");
    return start_session(db, attempt, user.id, false, error);
}

bool sign_in_by_password(App *app, const Requester *requester, const char *name, const char *password,
                         SignedIn *signed_in, GError **error) {
    g_auto(SignInAttempt) attempt = {.app = app, .requester = requester, .name = name, .signed_in = signed_in};
    bool matches = false;
    if (!store_read(app->store, find_named_user, &attempt, error) ||
        !check_password(&attempt, password, &matches, error))
        return false;
    if (!matches)
        return fail(error, ERROR_UNAUTHENTICATED,
                    "the name or the password is wrong; if you have lost it, ask a server admin for a sign-in link");
    return store_write(app->store, start_password_session, &attempt, error);
}

static int64_t find_link(Db *db, const SignInAttempt *attempt, GError **error) {
    Digest code = secret_digest(attempt->code);
    int64_t user_id = user_find_link(db, &code, attempt->requester->now);
    if (!user_id)
        g_set_error(error, WW_ERROR, ERROR_UNAUTHENTICATED,
                    "this link was used or replaced, or has expired; ask a server admin for another, or run "
                    "`warpwatch sign-in` on the server");
    return user_id;
}

static bool check_link(Db *db, void *context, GError **error) {
    return find_link(db, context, error) != 0;
}

static bool start_link_session(Db *db, void *context, GError **error) {
    int64_t user_id = find_link(db, context, error);
    user_drop_link(db, user_id);
    return user_id && start_session(db, context, user_id, true, error);
}

static bool start_admin_session(Db *db, void *context, GError **error) {
    return start_session(db, context, BUILT_IN_ADMIN, true, error);
}

bool sign_in_by_code(App *app, const Requester *requester, const char *code, SignedIn *signed_in, GError **error) {
    g_auto(SignInAttempt) attempt = {.app = app, .requester = requester, .code = code, .signed_in = signed_in};
    if (admin_link_redeem(store_folder(app->store), code, requester->now))
        return store_write(app->store, start_admin_session, &attempt, error);
    /* The read keeps strangers' guesses away from the writer. */
    return store_read(app->store, check_link, &attempt, error) &&
           store_write(app->store, start_link_session, &attempt, error);
}

static bool check_invitation(Db *db, void *context, GError **error) {
    const SignInAttempt *attempt = context;
    g_auto(Invitation) invitation = {0};
    return members_find_invitation(db, attempt->code, attempt->requester->now, &invitation, error);
}

static bool create_account(Db *db, void *context, GError **error) {
    const SignInAttempt *attempt = context;
    Actor actor = {.name = attempt->name, .now = attempt->requester->now};
    actor.user_id = user_insert(db, actor.name, attempt->new_hash, false, actor.now);
    if (!actor.user_id)
        return fail(error, ERROR_CONFLICT,
                    "the name %s is taken; choose another or, if it is yours, sign in and open the invitation again",
                    actor.name);
    audit_add(db, 0, &actor, "account-created", actor.name, NULL);
    return members_accept_invitation(db, &actor, attempt->code, error) &&
           start_session(db, attempt, actor.user_id, false, error);
}

bool sign_up(App *app, const Requester *requester, const char *code, const char *name, const char *password,
             SignedIn *signed_in, GError **error) {
    g_auto(SignInAttempt) attempt = {
        .app = app, .requester = requester, .name = name, .code = code, .signed_in = signed_in};
    if (!store_read(app->store, check_invitation, &attempt, error) || !account_check_name(name, error))
        return false;
    attempt.new_hash = password_hash(&app->auth->passwords, password, error);
    return attempt.new_hash && store_write(app->store, create_account, &attempt, error);
}

static bool find_own_user(Db *db, void *context, GError **error) {
    SignInAttempt *attempt = context;
    user_find_by_id(db, attempt->who->user_id, &attempt->user);
    attempt->needs_current_password =
        needs_current_password(db, &attempt->user, attempt->who->session_id, attempt->requester->now);
    /* A password would still work after the person had left the identity provider. */
    return !attempt->user.single_sign_on ||
           fail(error, ERROR_CONFLICT, "this account uses single sign-on, and has no password here");
}

static bool store_password(Db *db, void *context, GError **error) {
    const SignInAttempt *attempt = context;
    const Principal *who = attempt->who;
    Session session;
    if (!session_find_by_id(db, who->session_id, attempt->requester->now, &session))
        return fail(error, ERROR_UNAUTHENTICATED, "your session has just ended; sign in again");
    user_set_password(db, who->user_id, attempt->new_hash);
    user_drop_link(db, who->user_id);
    session_delete_others(db, who->user_id, who->session_id);
    session_forget_link(db, who->session_id);
    audit_add(db, 0, &(Actor){who->name, who->user_id, attempt->requester->now}, "password-changed", who->name, NULL);
    return true;
}

bool sign_in_set_password(App *app, const Requester *requester, const Principal *who, const char *current,
                          const char *password, GError **error) {
    g_auto(SignInAttempt) attempt = {.app = app, .requester = requester, .name = who->name, .who = who};
    if (!store_read(app->store, find_own_user, &attempt, error))
        return false;
    bool allowed = !attempt.needs_current_password;
    if (!allowed && current && !check_password(&attempt, current, &allowed, error))
        return false;
    if (!allowed)
        return fail(
            error, ERROR_FORBIDDEN,
            "the current password is missing or wrong; if you have lost it, ask a server admin for a sign-in link");
    attempt.new_hash = password_hash(&app->auth->passwords, password, error);
    return attempt.new_hash && store_write(app->store, store_password, &attempt, error);
}

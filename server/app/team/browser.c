#include "app/team/browser.h"

#include "app/team/accounts.h"
#include "app/team/permissions.h"
#include "app/team/secret.h"
#include "base/clock.h"
#include "store/team/member.h"
#include "store/team/session.h"

enum { RECORD_USE_EVERY = 5 * MINUTE };

typedef struct {
    const Credentials *credentials;
    const Project *project;
    int64_t now;
    Session session; /* id 0 under single sign-on */
    User user;       /* id 0 if the proxy names someone new */
    unsigned role_permissions;
} UserLookup;

static void lookup_clear(UserLookup *lookup) {
    user_clear(&lookup->user);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UserLookup, lookup_clear)

char *browser_csrf_token(const User *user, int64_t session_id) {
    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)user->csrf_key, strlen(user->csrf_key),
                                   (const guchar *)&session_id, sizeof session_id);
}

static bool is_origin_of(const char *origin, const char *url) {
    size_t length = strlen(origin);
    return g_ascii_strncasecmp(url, origin, length) == 0 && (url[length] == '\0' || url[length] == '/');
}

bool browser_check_origin(const App *app, const Credentials *credentials, GError **error) {
    const char *origin = credentials->origin;
    if (!credentials->changes_state || !origin)
        return true;
    const char *host = strstr(origin, "://");
    if (host && (is_origin_of(origin, app->base_url) ||
                 (credentials->host && g_ascii_strcasecmp(host + strlen("://"), credentials->host) == 0)))
        return true;
    return fail(
        error, ERROR_FORBIDDEN,
        "this request came from a page of another site; if that is this server behind a proxy, set --public-url");
}

/* A browser may send the cookies of several servers that share a host. */
static bool find_session(Db *db, UserLookup *lookup) {
    g_auto(GStrv) cookies = g_strsplit(lookup->credentials->cookie ? lookup->credentials->cookie : "", ";", -1);
    for (char **cookie = cookies; *cookie; cookie++) {
        const char *equals = strchr(g_strstrip(*cookie), '=');
        if (!equals || !g_str_has_prefix(*cookie, SESSION_COOKIE))
            continue;
        Digest secret = secret_digest(equals + 1);
        if (session_find(db, &secret, lookup->now, &lookup->session))
            return true;
    }
    return false;
}

static bool find_user(Db *db, void *context, GError **error) {
    UserLookup *lookup = context;
    const char *proxy_user = lookup->credentials->proxy_user;
    if (find_session(db, lookup))
        user_find_by_id(db, lookup->session.user_id, &lookup->user);
    else if (proxy_user && *proxy_user)
        user_find(db, proxy_user, &lookup->user);
    else
        return fail(error, ERROR_UNAUTHENTICATED, "sign in, or send a token as `Authorization: Bearer TOKEN`");
    g_autofree char *role = lookup->project ? member_role(db, lookup->project->id, lookup->user.id) : NULL;
    lookup->role_permissions = role_permissions(role);
    return true;
}

static bool enrol_user(Db *db, void *context, GError **error) {
    UserLookup *lookup = context;
    const char *name = lookup->credentials->proxy_user;
    if (user_insert(db, name, NULL, true, lookup->now))
        audit_add(db, 0, &(Actor){.name = name, .now = lookup->now}, "account-created", name, NULL);
    return find_user(db, lookup, error);
}

static bool record_use(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const UserLookup *lookup = context;
    if (lookup->session.id)
        session_record_use(db, lookup->session.id, lookup->now);
    else
        user_record_sign_in(db, lookup->user.id, lookup->credentials->client_address, lookup->now);
    return true;
}

static bool admit(const App *app, const UserLookup *lookup, GError **error) {
    const User *user = &lookup->user;
    if (user->disabled)
        return fail(error, ERROR_FORBIDDEN, "the account %s is disabled; a server admin can enable it", user->name);
    /* Whoever was invited could have chosen this name, and would then share the account. */
    if (!lookup->session.id && !user->single_sign_on)
        return fail(error, ERROR_FORBIDDEN,
                    "the account %s doesn't use single sign-on; sign in with a password or a link, or ask a server "
                    "admin to switch it over",
                    user->name);
    if (!lookup->credentials->changes_state)
        return true;
    g_autofree char *csrf_token = browser_csrf_token(user, lookup->session.id);
    if (!secret_equal(lookup->credentials->csrf_token, csrf_token))
        return fail(error, ERROR_FORBIDDEN,
                    "the X-CSRF-Token header is missing or out of date; reload the page, or take it from /api/v1/me");
    return browser_check_origin(app, lookup->credentials, error);
}

bool browser_identify(App *app, const Credentials *credentials, const Project *project, int64_t now, Principal *who,
                      GError **error) {
    g_auto(UserLookup) lookup = {.credentials = credentials, .project = project, .now = now};
    if (!store_look_up(app->store, find_user, &lookup, error))
        return false;
    if (!lookup.user.id &&
        !(account_check_name(credentials->proxy_user, error) && store_write(app->store, enrol_user, &lookup, error)))
        return false;
    if (!admit(app, &lookup, error))
        return false;
    /* A full disk must not turn readers away. */
    if (now - (lookup.session.id ? lookup.session.last_used_at : lookup.user.signed_in_at) >= RECORD_USE_EVERY)
        store_write(app->store, record_use, &lookup, NULL);
    *who = (Principal){
        .name = g_steal_pointer(&lookup.user.name),
        .user_id = lookup.user.id,
        .session_id = lookup.session.id,
        .via_proxy = !lookup.session.id,
        .permissions = lookup.user.server_admin ? EVERY_PERMISSION : BASIC_PERMISSIONS | lookup.role_permissions,
    };
    return true;
}

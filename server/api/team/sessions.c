#include "api/team/sessions.h"

#include "api/handler.h"
#include "app/team/browser.h"
#include "app/team/members.h"
#include "app/team/sign_in.h"
#include "store/team/session.h"

static Requester requester_of(const Request *request) {
    return (Requester){request->client_address, http_header(request->http, "User-Agent"), request->now};
}

/* Browsers share a host's cookies among its ports, so the port that the browser asked for is part of the name. */
static char *cookie_name(const Request *request) {
    const char *colon = strrchr(http_header(request->http, "Host") ?: "", ':');
    guint64 port = 0;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, &port, NULL))
        return g_strdup(SESSION_COOKIE);
    return g_strdup_printf(SESSION_COOKIE "_%u", (unsigned)port);
}

static Reply *with_cookie(Reply *reply, const Request *request, const char *secret, int64_t seconds) {
    const char *public_url = request->app->settings->public_url;
    g_autoptr(GUri) uri = public_url ? g_uri_parse(public_url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    bool secure = request->http->secure || g_str_has_prefix(request->base_url, "https:");
    g_autofree char *name = cookie_name(request);
    g_autofree char *cookie =
        g_strdup_printf("%s=%s; Path=%s/; Max-Age=%" G_GINT64_FORMAT "; HttpOnly; SameSite=Lax%s", name, secret,
                        uri ? g_uri_get_path(uri) : "", seconds, secure ? "; Secure" : "");
    return reply_header(reply, "Set-Cookie", cookie);
}

static Reply *reply_signed_in(const Request *request, unsigned status, SignedIn *signed_in) {
    return with_cookie(reply_json(status, g_steal_pointer(&signed_in->me)), request, signed_in->secret,
                       (int64_t)request->app->settings->session_days * DAY);
}

bool request_check_person(const Request *request, GError **error) {
    return request->who.session_id || request->who.via_proxy ||
           fail(error, ERROR_INVALID, "this is for a person who has signed in, not for a token");
}

Reply *handle_me(Request *request, GError **error G_GNUC_UNUSED) {
    return reply_json(200, sign_in_describe(request->db, &request->who, request->now));
}

Reply *handle_sign_in(Request *request, GError **error) {
    const char *name, *password;
    Requester requester = requester_of(request);
    g_auto(SignedIn) signed_in = {0};
    if (!json_read(request->json, error, "{s:s, s:s}", "name", &name, "password", &password) ||
        !sign_in_by_password(request->app, &requester, name, password, &signed_in, error))
        return NULL;
    return reply_signed_in(request, 200, &signed_in);
}

Reply *handle_sign_in_by_code(Request *request, GError **error) {
    const char *code;
    Requester requester = requester_of(request);
    g_auto(SignedIn) signed_in = {0};
    if (!json_read(request->json, error, "{s:s}", "code", &code) ||
        !sign_in_by_code(request->app, &requester, code, &signed_in, error))
        return NULL;
    return reply_signed_in(request, 200, &signed_in);
}

Reply *handle_sign_up(Request *request, GError **error) {
    const char *code, *name, *password;
    Requester requester = requester_of(request);
    g_auto(SignedIn) signed_in = {0};
    if (!json_read(request->json, error, "{s:s, s:s, s:s}", "code", &code, "name", &name, "password", &password) ||
        !sign_up(request->app, &requester, code, name, password, &signed_in, error))
        return NULL;
    return reply_signed_in(request, 201, &signed_in);
}

Reply *handle_sign_out(Request *request, GError **error) {
    if (!request_check_person(request, error))
        return NULL;
    session_delete(request->db, request->who.user_id, request->who.session_id);
    return with_cookie(reply_empty(204), request, "", 0);
}

Reply *handle_set_password(Request *request, GError **error) {
    const char *password, *current = NULL;
    Requester requester = requester_of(request);
    return reply_done_if(
        request_check_person(request, error) &&
        json_read(request->json, error, "{s:s, s?s}", "password", &password, "current_password", &current) &&
        sign_in_set_password(request->app, &requester, &request->who, current, password, error));
}

Reply *handle_list_sessions(Request *request, GError **error) {
    if (!request_check_person(request, error))
        return NULL;
    return reply_whole_list(
        "sessions", session_list_json(request->db, request->who.user_id, request->who.session_id, request->now));
}

Reply *handle_end_session(Request *request, GError **error) {
    if (!request_check_person(request, error))
        return NULL;
    if (!session_delete(request->db, request->who.user_id, request_path_id(request, "session")))
        return fail_null(error, ERROR_NOT_FOUND, "you have no such session; it may have ended already");
    return reply_empty(204);
}

Reply *handle_join_project(Request *request, GError **error) {
    const char *code;
    if (!request_check_person(request, error) || !json_read(request->json, error, "{s:s}", "code", &code) ||
        !members_accept_invitation(request->db, ACTOR(request), code, error))
        return NULL;
    return handle_me(request, error);
}

#include "api/router.h"

#include "api/match.h"
#include "api/routes.h"
#include "app/grouping/queue.h"
#include "app/upgrade.h"
#include "base/clock.h"
#include "base/ip_address.h"
#include "base/log.h"
#include "base/metrics.h"

enum { DEFAULT_BODY_LIMIT = 64 << 10 };
/* A small upload comes whole within this, and a second look at its rights would only slow it down. */
enum { AUTHORIZATION_LASTS_US = 1000 };

typedef struct {
    Request request;
    int64_t began_us;
    GByteArray *body;
    Reply *reply;
} Call;

static void call_free(void *state) {
    Call *call = state;
    Request *request = &call->request;
    if (request->stream)
        request->route->stream->close(request->stream);
    principal_clear(&request->who);
    project_clear(&request->project);
    json_decref(request->json);
    g_clear_pointer(&request->body, g_bytes_unref);
    g_free(request->client_address);
    g_free(request->base_url);
    g_ptr_array_unref(request->path_parameters);
    g_clear_pointer(&call->body, g_byte_array_unref);
    reply_free(call->reply);
    g_free(call);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Call, call_free)

static bool is_from_proxy(const Settings *settings, const HttpRequest *http) {
    return g_strcmp0(settings->trusted_proxy, http->peer_address) == 0;
}

/* A proxy appends to the last line, or adds a line of its own; the client wrote the rest. */
static char *client_address_new(const Settings *settings, const HttpRequest *http) {
    const char *forwarded = is_from_proxy(settings, http) ? http_last_header(http, "X-Forwarded-For") : NULL;
    const char *comma = forwarded ? strrchr(forwarded, ',') : NULL;
    g_autofree char *last = forwarded ? g_strstrip(g_strdup(comma ? comma + 1 : forwarded)) : NULL;
    char *address = last ? ip_address_normalize(last) : NULL;
    return address ? address : g_strdup(http->peer_address);
}

static char *base_url_new(const App *app, const HttpRequest *http) {
    const char *host = http_header(http, "Host");
    if (app->settings->public_url || !host || host[strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:[]")])
        return g_strdup(app->base_url);
    return g_strconcat(http->secure ? "https://" : "http://", host, NULL);
}

static const char *public_sub_path(const App *app) {
    return strchrnul(strstr(app->base_url, "//") + 2, '/');
}

/* A proxy may pass the public URL's sub-path on, or take it off. */
static const char *without_sub_path(const App *app, const char *path) {
    const char *sub_path = public_sub_path(app);
    size_t length = strlen(sub_path);
    return strncmp(path, sub_path, length) == 0 && path[length] == '/' ? path + length : path;
}

static bool find_project(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Request *request = context;
    project_find(db, request_path(request, "project"), &request->project);
    return true;
}

static bool authorize(Request *request, GError **error) {
    const HttpRequest *http = request->http;
    const Settings *settings = request->app->settings;
    bool has_project = request_path(request, "project") != NULL;
    if (has_project && !store_look_up(request->app->store, find_project, request, error))
        return false;
    bool has_proxy_user = settings->proxy_user_header && is_from_proxy(settings, http);
    Credentials credentials = {
        .authorization = http_header(http, "Authorization"),
        .cookie = http_header(http, "Cookie"),
        .csrf_token = http_header(http, "X-CSRF-Token"),
        .origin = http_header(http, "Origin"),
        .host = http_header(http, "Host"),
        .proxy_user = has_proxy_user ? http_header(http, settings->proxy_user_header) : NULL,
        .client_address = request->client_address,
        .changes_state = !g_str_equal(request->route->method, "GET"),
    };
    if (!auth_check(request->app, &credentials, has_project ? &request->project : NULL, request->route->needs,
                    request->now, &request->who, error))
        return false;
    return !has_project || request->project.id || request->route->creates_project ||
           fail(error, ERROR_NOT_FOUND, "there is no project '%s'; an admin's first upload creates it",
                request->project.name);
}

static bool check_unchanged(const Request *first, const Request *again, GError **error) {
    if (first->project.id && first->project.id != again->project.id)
        return fail(error, ERROR_NOT_FOUND, "the project '%s' has just been deleted", first->project.name);
    /* Reading the body may have used more than the route needs, such as the right to backdate a log. */
    if (first->who.user_id != again->who.user_id || (first->who.permissions & ~again->who.permissions))
        return fail(error, ERROR_FORBIDDEN, "the rights of %s have just changed; send the request again",
                    first->who.name);
    return true;
}

/* The client chooses when the body ends, and must not keep its rights for that long. */
static bool authorize_again(const Request *request, GError **error) {
    /* On a copy, since a body's stream borrows from the first answer. */
    Request again = *request;
    again.who = (Principal){0};
    again.project = (Project){0};
    bool is_allowed = authorize(&again, error) && check_unchanged(request, &again, error);
    principal_clear(&again.who);
    project_clear(&again.project);
    return is_allowed;
}

static bool check_body_size(const Route *route, uint64_t size, GError **error) {
    size_t limit = route->body_limit ? route->body_limit : DEFAULT_BODY_LIMIT;
    return size <= limit ||
           fail(error, ERROR_TOO_LARGE, "the body is larger than this route's limit of %zu KiB", limit >> 10);
}

static void *begin_call(void *context, const HttpRequest *http, GError **error) {
    App *app = context;
    g_autoptr(Call) call = g_new0(Call, 1);
    call->began_us = g_get_monotonic_time();
    Request *request = &call->request;
    *request = (Request){.app = app,
                         .http = http,
                         .client_address = client_address_new(app->settings, http),
                         .base_url = base_url_new(app, http),
                         .path_parameters = g_ptr_array_new_with_free_func(g_free),
                         .now = clock_now()};
    const Route *route = request->route =
        match_route(api_routes(), http->method, without_sub_path(app, http->path), request->path_parameters, error);
    if (!route || !authorize(request, error) || !match_query(route, http->query, error))
        return NULL;
    /* A verdict must not depend on how far the grouping of a late upload has come. */
    if (route->waits_for_upgrade &&
        !(upgrade_check_finished(app, error) && grouping_finish_queued(app, request->project.id, request->now, error)))
        return NULL;
    if (route->body == BODY_STREAM)
        return (request->stream = route->stream->open(request, error)) ? g_steal_pointer(&call) : NULL;
    call->body = g_byte_array_new();
    return check_body_size(route, http->content_length, error) ? g_steal_pointer(&call) : NULL;
}

static bool feed_call(void *state, const char *bytes, size_t size, GError **error) {
    Call *call = state;
    const Route *route = call->request.route;
    if (route->body == BODY_STREAM)
        return route->stream->feed(call->request.stream, bytes, size, error);
    if (!check_body_size(route, call->body->len + size, error))
        return false;
    g_byte_array_append(call->body, (const guint8 *)bytes, size);
    return true;
}

static bool read_json_body(Call *call, GError **error) {
    json_t *json = call->request.json =
        call->body->len ? json_parse((char *)call->body->data, call->body->len, error) : json_object();
    g_clear_pointer(&call->body, g_byte_array_unref);
    if (!json) {
        g_prefix_error(error, "the body is not valid JSON: ");
        return false;
    }
    return json_is_object(json) || fail(error, ERROR_INVALID, "the body must be a JSON object");
}

static bool run_handler(Db *db, void *context, GError **error) {
    Call *call = context;
    Request *request = &call->request;
    request->db = db;
    call->reply = request->route->handler(request, error);
    return call->reply != NULL;
}

static Reply *finish_call(void *state, GError **error) {
    Call *call = state;
    Request *request = &call->request;
    const Route *route = request->route;
    request->now = clock_now();
    if (g_get_monotonic_time() - call->began_us > AUTHORIZATION_LASTS_US && !authorize_again(request, error))
        return NULL;
    if (route->body == BODY_JSON && !read_json_body(call, error))
        return NULL;
    if (route->body == BODY_BYTES)
        request->body = g_byte_array_free_to_bytes(g_steal_pointer(&call->body));
    Store *store = request->app->store;
    bool succeeded = route->transaction == OWN_TRANSACTIONS    ? run_handler(NULL, call, error)
                     : route->transaction == WRITE_TRANSACTION ? store_write(store, run_handler, call, error)
                                                               : store_read(store, run_handler, call, error);
    return succeeded ? g_steal_pointer(&call->reply) : NULL;
}

static Reply *refuse_call(void *context, const HttpRequest *http, const GError *error) {
    const App *app = context;
    /* The dashboard's links are relative, so its address needs the final slash. */
    if (g_error_matches(error, WW_ERROR, ERROR_NOT_FOUND) && g_str_equal(http->path, public_sub_path(app))) {
        g_autofree char *location = g_strconcat(http->path, "/", NULL);
        return reply_header(reply_empty(308), "Location", location);
    }
    if (!g_error_matches(error, WW_ERROR, ERROR_METHOD))
        return reply_error(error);
    g_autofree char *methods = match_methods(api_routes(), without_sub_path(app, http->path));
    return reply_header(reply_error(error), "Allow", methods);
}

/* Neither headers nor the query are logged: they can hold secrets. */
static void observe_call(void *context, const HttpRequest *http, unsigned status, double seconds) {
    const Settings *settings = ((const App *)context)->settings;
    metrics_add_request(status, seconds);
    if (settings->log_requests || status >= 500) {
        g_autofree char *client = client_address_new(settings, http);
        log_line("%s %s %s %u %.1f ms", client, http->method, http->path, status, seconds * 1000);
    }
}

HttpHandler router_handler(App *app) {
    return (HttpHandler){begin_call, feed_call, finish_call, refuse_call, call_free, observe_call, app};
}

/* An HTTP server with a thread for each connection, so that a handler may block. */
#pragma once

#include "http/reply.h"

typedef struct {
    const char *name, *value;
} HttpParameter;

/* Its strings last until the request is over. The path and the parameters are decoded, and valid UTF-8. */
typedef struct {
    const char *method, *path;
    GArray *query; /* of HttpParameter, in the order given */
    char peer_address[48];
    bool secure;
    uint64_t content_length; /* 0 if not announced */
    struct MHD_Connection *connection;
} HttpRequest;

/* The first, or the last, header line of that name; NULL without one. */
const char *http_header(const HttpRequest *request, const char *name);
const char *http_last_header(const HttpRequest *request, const char *name);

typedef struct {
    /* Gives the state for one request once its headers are in; NULL refuses it. */
    void *(*begin)(void *context, const HttpRequest *request, GError **error);
    bool (*feed)(void *state, const char *bytes, size_t size, GError **error);
    Reply *(*finish)(void *state, GError **error);
    /* Gives the reply to a request that has failed, here or before `begin`. */
    Reply *(*refuse)(void *context, const HttpRequest *request, const GError *error);
    /* Also called when the client has vanished. */
    void (*free)(void *state);
    /* Sees every request once it is over. The status is 0 if no reply was made. */
    void (*observe)(void *context, const HttpRequest *request, unsigned status, double seconds);
    void *context;
} HttpHandler;

typedef struct {
    const char *listen;             /* HOST:PORT; port 0 takes a free one */
    const char *tls_cert, *tls_key; /* PEM files; NULL for plain HTTP */
    unsigned max_connections, idle_seconds;
} HttpOptions;

typedef struct HttpServer HttpServer;

/* Binds the address. Connections wait until http_server_start. */
HttpServer *http_server_new(const HttpOptions *options, GError **error);
/* Such as http://127.0.0.1:8470 */
const char *http_server_url(const HttpServer *server);
bool http_server_start(HttpServer *server, const HttpHandler *handler, GError **error);
/* Call this every second or so. */
void http_server_drop_slow_clients(HttpServer *server);
/* Lets requests in flight finish, for a few seconds at most. */
void http_server_free(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_free)

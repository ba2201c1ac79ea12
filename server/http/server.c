#include "http/server.h"

#include "http/exchange.h"
#include "http/listen.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    /* Holds the headers, and sets how much of a body one read takes. */
    CONNECTION_MEMORY = 64 << 10,
    THREAD_STACK_SIZE = 2 << 20,
    /* Accepted beyond the limit, only to be told to come back. */
    OVERFLOW_CONNECTIONS = 128,
    MIN_BODY_BYTES_PER_SECOND = 1000,
    SHUTDOWN_GRACE_US = 10 * G_USEC_PER_SEC,
};

/* libmicrohttpd's timeout counts only idle time, so a client that trickles gets a deadline of ours. */
typedef struct {
    GList link;
    int socket;
    bool is_overflow;
    _Atomic int64_t deadline_us; /* 0 while it is the server's turn */
    Exchange *exchange;
} Connection;

struct HttpServer {
    HttpOptions options;
    HttpHandler handler;
    int listener;
    char *url, *certificate, *key;
    struct MHD_Daemon *daemon;
    pthread_mutex_t lock;
    GQueue connections;
    _Atomic unsigned requests_in_flight;
};

static int64_t latest_deadline(const HttpServer *server, int64_t now_us) {
    return now_us + (int64_t)server->options.idle_seconds * G_USEC_PER_SEC;
}

static void start_client_turn(const HttpServer *server, Connection *connection) {
    connection->deadline_us = latest_deadline(server, g_get_monotonic_time());
}

static Connection *connection_of(struct MHD_Connection *handle) {
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void end_exchange(HttpServer *server, Connection *connection) {
    if (connection->exchange && exchange_has_begun(connection->exchange))
        server->requests_in_flight--;
    g_clear_pointer(&connection->exchange, exchange_free);
}

static void on_connection(void *context, struct MHD_Connection *handle, void **socket_context,
                          enum MHD_ConnectionNotificationCode event) {
    HttpServer *server = context;
    Connection *connection = *socket_context;
    pthread_mutex_lock(&server->lock);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        connection = *socket_context = g_new0(Connection, 1);
        connection->link.data = connection;
        connection->socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        connection->is_overflow = server->connections.length >= server->options.max_connections;
        start_client_turn(server, connection);
        g_queue_push_tail_link(&server->connections, &connection->link);
    } else {
        g_queue_unlink(&server->connections, &connection->link);
        end_exchange(server, connection);
        g_free(connection);
    }
    pthread_mutex_unlock(&server->lock);
}

static void *on_request_line(void *context, const char *target, struct MHD_Connection *handle) {
    HttpServer *server = context;
    Connection *connection = connection_of(handle);
    end_exchange(server, connection);
    connection->exchange = exchange_new(&server->handler, target ? target : "");
    return connection;
}

static GError *overload_new(const HttpServer *server, const Connection *connection) {
    if (!connection->is_overflow)
        return NULL;
    return g_error_new(WW_ERROR, ERROR_BUSY, "the server has its limit of %u connections; try again shortly",
                       server->options.max_connections);
}

static enum MHD_Result on_request_step(void *context, struct MHD_Connection *handle, const char *path,
                                       const char *method, const char *version G_GNUC_UNUSED, const char *bytes,
                                       size_t *size, void **request_context) {
    HttpServer *server = context;
    Connection *connection = *request_context;
    int64_t deadline_us = atomic_exchange(&connection->deadline_us, 0), start_us = g_get_monotonic_time();
    if (!exchange_has_begun(connection->exchange)) {
        server->requests_in_flight++;
        enum MHD_Result result = exchange_begin(connection->exchange, handle, method, path, server->key != NULL,
                                                overload_new(server, connection));
        start_client_turn(server, connection);
        return result;
    }
    if (*size == 0)
        return exchange_finish(connection->exchange);
    enum MHD_Result result = exchange_feed(connection->exchange, bytes, *size);
    int64_t earned_us = (int64_t)*size * G_USEC_PER_SEC / MIN_BODY_BYTES_PER_SECOND;
    int64_t now_us = g_get_monotonic_time();
    /* Bytes make up for a pause, but can't be saved up: a megabyte would pay for a quarter of an hour. */
    connection->deadline_us = MIN(deadline_us + earned_us + (now_us - start_us), latest_deadline(server, now_us));
    *size = 0;
    return result;
}

static void on_request_over(void *context, struct MHD_Connection *handle, void **request_context G_GNUC_UNUSED,
                            enum MHD_RequestTerminationCode how G_GNUC_UNUSED) {
    Connection *connection = connection_of(handle);
    end_exchange(context, connection);
    start_client_turn(context, connection);
    /* Its client's next try deserves a new chance. */
    if (connection->is_overflow)
        shutdown(connection->socket, SHUT_RD);
}

void http_server_drop_slow_clients(HttpServer *server) {
    int64_t now_us = g_get_monotonic_time();
    pthread_mutex_lock(&server->lock);
    for (GList *link = server->connections.head; link; link = link->next) {
        Connection *connection = link->data;
        int64_t deadline_us = connection->deadline_us;
        if (deadline_us && deadline_us < now_us)
            shutdown(connection->socket, SHUT_RDWR);
    }
    pthread_mutex_unlock(&server->lock);
}

HttpServer *http_server_new(const HttpOptions *options, GError **error) {
    g_autoptr(HttpServer) server = g_new(HttpServer, 1);
    *server = (HttpServer){.options = *options, .listener = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (options->tls_cert && !(g_file_get_contents(options->tls_cert, &server->certificate, NULL, error) &&
                               g_file_get_contents(options->tls_key, &server->key, NULL, error)))
        return NULL;
    unsigned port;
    if ((server->listener = listen_on(options->listen, &port, error)) < 0)
        return NULL;
    g_autofree char *host = g_strndup(options->listen, strrchr(options->listen, ':') - options->listen);
    bool is_any = g_str_equal(host, "0.0.0.0") || g_str_equal(host, "[::]");
    server->url =
        g_strdup_printf("%s://%s:%u", server->key ? "https" : "http", is_any ? g_get_host_name() : host, port);
    return g_steal_pointer(&server);
}

const char *http_server_url(const HttpServer *server) {
    return server->url;
}

bool http_server_start(HttpServer *server, const HttpHandler *handler, GError **error) {
    server->handler = *handler;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->listener, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, server->options.max_connections + OVERFLOW_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, server->options.idle_seconds, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_SIZE, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_request_over, server},
        {server->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, server->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;
    server->daemon = MHD_start_daemon(flags | (server->key ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request_step, server,
                                      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (server->daemon)
        return true;
    return fail(error, ERROR_INVALID, "the HTTP server did not start%s",
                server->key ? ": tls-cert and tls-key must be a matching pair of PEM files, without a passphrase" : "");
}

void http_server_free(HttpServer *server) {
    if (!server)
        return;
    if (server->daemon) {
        MHD_quiesce_daemon(server->daemon);
        int64_t deadline_us = g_get_monotonic_time() + SHUTDOWN_GRACE_US;
        while (server->requests_in_flight > 0 && g_get_monotonic_time() < deadline_us)
            g_usleep(10000);
        MHD_stop_daemon(server->daemon);
    }
    if (server->listener >= 0)
        close(server->listener);
    g_free(server->url);
    g_free(server->certificate);
    g_free(server->key);
    g_free(server);
}

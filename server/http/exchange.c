#include "http/exchange.h"

#include "base/ip_address.h"

/*
 * A reply can be sent only before a body or after all of it, and a client that is still sending when the connection
 * closes sees a broken pipe instead. So the body of a refused request is read and dropped, up to these sizes.
 */
enum { SHORT_DRAIN = 32 << 20, LONG_DRAIN = 1 << 30 };
enum { STREAM_BLOCK_SIZE = 64 << 10 };

static const char *const SAFETY_HEADERS[][2] = {
    {"Content-Security-Policy",
     "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
     "frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
};

struct Exchange {
    const HttpHandler *handler;
    HttpRequest request;
    void *state;
    GError *error;
    int64_t started_us;
    uint64_t left_to_drain;
    unsigned status;
    unsigned length_headers;
    bool is_garbled;
};

Exchange *exchange_new(const HttpHandler *handler, const char *target) {
    Exchange *exchange = g_new(Exchange, 1);
    /* A NUL would silently cut the decoded text short. */
    *exchange =
        (Exchange){.handler = handler, .started_us = g_get_monotonic_time(), .is_garbled = strstr(target, "%00")};
    return exchange;
}

const char *http_header(const HttpRequest *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result keep_if_named(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *name,
                                     const char *value) {
    HttpParameter *wanted = context;
    if (!g_ascii_strcasecmp(name, wanted->name))
        wanted->value = value;
    return MHD_YES;
}

const char *http_last_header(const HttpRequest *request, const char *name) {
    HttpParameter wanted = {.name = name};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, keep_if_named, &wanted);
    return wanted.value;
}

static enum MHD_Result note_value(void *context, enum MHD_ValueKind kind, const char *name, const char *value) {
    Exchange *exchange = context;
    if (kind == MHD_HEADER_KIND) {
        exchange->length_headers += !g_ascii_strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) ||
                                    !g_ascii_strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    } else if (*name || value) {
        HttpParameter parameter = {name, value ? value : ""};
        exchange->is_garbled |= !g_utf8_validate(name, -1, NULL) || !g_utf8_validate(parameter.value, -1, NULL);
        g_array_append_val(exchange->request.query, parameter);
    }
    return MHD_YES;
}

static bool check_framing(const Exchange *exchange, GError **error) {
    if (exchange->is_garbled || !g_utf8_validate(exchange->request.path, -1, NULL))
        return fail(error, ERROR_INVALID, "the URL must decode to UTF-8 text without NUL");
    if (exchange->length_headers > 1)
        return fail(error, ERROR_INVALID, "send one Content-Length or one Transfer-Encoding, not several");
    const char *encoding = http_header(&exchange->request, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    return !encoding || !g_ascii_strcasecmp(encoding, "chunked") ||
           fail(error, ERROR_INVALID, "the only Transfer-Encoding taken is chunked");
}

static ssize_t read_stream(void *context, uint64_t position G_GNUC_UNUSED, char *buffer, size_t size) {
    const Reply *reply = context;
    ssize_t filled = reply->read(reply->source, buffer, size);
    return filled > 0 ? filled : filled == 0 ? MHD_CONTENT_READER_END_OF_STREAM : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void free_reply(void *reply) {
    reply_free(reply);
}

static enum MHD_Result send_reply(Exchange *exchange, Reply *reply) {
    size_t size = 0;
    const void *body = reply->body ? g_bytes_get_data(reply->body, &size) : NULL;
    struct MHD_Response *response =
        reply->read
            ? MHD_create_response_from_callback(reply->stream_size, STREAM_BLOCK_SIZE, read_stream, reply, free_reply)
            : MHD_create_response_from_buffer_with_free_callback_cls(size, (void *)body, free_reply, reply);
    if (!response) {
        reply_free(reply);
        return MHD_NO;
    }
    for (unsigned i = 0; i < reply->headers->len; i += 2)
        MHD_add_response_header(response, reply->headers->pdata[i], reply->headers->pdata[i + 1]);
    for (size_t i = 0; i < G_N_ELEMENTS(SAFETY_HEADERS); i++)
        MHD_add_response_header(response, SAFETY_HEADERS[i][0], SAFETY_HEADERS[i][1]);
    if (!MHD_get_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL))
        MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    exchange->status = reply->status;
    enum MHD_Result queued = MHD_queue_response(exchange->request.connection, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

enum MHD_Result exchange_begin(Exchange *exchange, struct MHD_Connection *connection, const char *method,
                               const char *path, bool secure, GError *refusal) {
    HttpRequest *request = &exchange->request;
    *request = (HttpRequest){.method = method,
                             .path = path,
                             .query = g_array_sized_new(FALSE, FALSE, sizeof(HttpParameter), 8),
                             .secure = secure,
                             .connection = connection};
    MHD_get_connection_values(connection, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, note_value, exchange);
    ip_address_to_text(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
                       request->peer_address, sizeof request->peer_address);
    const char *length = http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    request->content_length = length ? g_ascii_strtoull(length, NULL, 10) : 0;

    exchange->error = refusal;
    /* An early reply also closes the connection, whose next request could not be told from this one's body. */
    if (!refusal && !check_framing(exchange, &exchange->error))
        return exchange_finish(exchange);
    if (!refusal)
        exchange->state = exchange->handler->begin(exchange->handler->context, request, &exchange->error);
    /* A proxy answers the client's Expect itself, and turns a broken pipe into a 502. */
    bool drains_far = exchange->state || http_header(request, "X-Forwarded-For");
    exchange->left_to_drain = drains_far ? LONG_DRAIN : SHORT_DRAIN;
    bool can_drain = request->content_length < exchange->left_to_drain && !http_header(request, MHD_HTTP_HEADER_EXPECT);
    return exchange->state || can_drain ? MHD_YES : exchange_finish(exchange);
}

bool exchange_has_begun(const Exchange *exchange) {
    return exchange->request.connection != NULL;
}

static void drop_state(Exchange *exchange) {
    g_clear_pointer(&exchange->state, exchange->handler->free);
}

enum MHD_Result exchange_feed(Exchange *exchange, const char *bytes, size_t size) {
    if (exchange->state) {
        if (!exchange->handler->feed(exchange->state, bytes, size, &exchange->error))
            drop_state(exchange);
        return MHD_YES;
    }
    exchange->left_to_drain -= MIN(size, exchange->left_to_drain);
    return exchange->left_to_drain > 0 ? MHD_YES : MHD_NO;
}

enum MHD_Result exchange_finish(Exchange *exchange) {
    Reply *reply = exchange->state ? exchange->handler->finish(exchange->state, &exchange->error) : NULL;
    drop_state(exchange);
    if (!reply)
        reply = exchange->handler->refuse(exchange->handler->context, &exchange->request, exchange->error);
    return send_reply(exchange, reply);
}

void exchange_free(Exchange *exchange) {
    if (!exchange)
        return;
    drop_state(exchange);
    if (exchange_has_begun(exchange)) {
        double seconds = (double)(g_get_monotonic_time() - exchange->started_us) / G_USEC_PER_SEC;
        exchange->handler->observe(exchange->handler->context, &exchange->request, exchange->status, seconds);
        g_array_unref(exchange->request.query);
    }
    g_clear_error(&exchange->error);
    g_free(exchange);
}

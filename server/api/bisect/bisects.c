#include "api/bisect/bisects.h"

#include "api/reports/labels.h"
#include "api/reports/reports.h"
#include "api/source/source_fields.h"
#include "app/bisect/bisect.h"
#include "app/reports/ingest.h"
#include "base/text.h"
#include "store/triage/tally.h"

#include <inttypes.h>

enum { MAX_MIN_RUNS = 1000 };

static Bisector bisector_of(const Request *request) {
    return (Bisector){&request->project, &request->who, request->now};
}

/* The CI script has no reader of JSON, so each reply is also to be had as lines of `Name: value`. */
typedef void TextWriter(GString *text, const json_t *reply);

static Reply *reply_either(const Request *request, unsigned status, json_t *reply, TextWriter *write) {
    if (!reply || !request_prefers(request, "text/plain"))
        return reply ? reply_json(status, reply) : NULL;
    json_auto_t *owned = reply;
    GString *text = g_string_new(NULL);
    write(text, owned);
    return reply_text(status, TEXT_PLAIN, g_string_free(text, false));
}

static void write_line(GString *text, const char *name, const char *value) {
    g_autofree char *printable = value ? text_printable(value) : NULL;
    if (printable)
        g_string_append_printf(text, "%s: %s\n", name, printable);
}

static void write_plan(GString *text, const json_t *plan) {
    const json_t *lane = json_object_get(plan, "lane"), *suspects = json_object_get(plan, "suspects");
    g_string_append_printf(text, "Bisect: %" PRId64 "\n", json_int_at(plan, "id"));
    g_string_append_printf(text, "Runs: %" PRId64 "\n", json_int_at(plan, "runs"));
    write_line(text, "Last clean", json_text_at(plan, "last_clean"));
    write_line(text, "First bad", json_text_at(plan, "first_bad"));
    write_line(text, "Test", json_text_at(lane, "test"));
    write_line(text, "Tool", json_text_at(lane, "tool"));
    write_line(text, "Config", json_text_at(lane, "config"));
    for (size_t i = 0; i < json_array_size(suspects); i++)
        write_line(text, "Suspect", json_string_value(json_array_get(suspects, i)));
}

Reply *handle_start_bisect(Request *request, GError **error) {
    int64_t issue_id = request_issue(request, error), min_runs = 1;
    if (!issue_id || !request_query_int(request, "runs", 1, MAX_MIN_RUNS, &min_runs, error))
        return NULL;
    Bisector bisector = bisector_of(request);
    g_autofree char *home = tally_home_branch(request->db, &request->project, issue_id);
    json_t *plan =
        bisect_start(request->db, &bisector, issue_id, request_query(request, "branch", home), min_runs, error);
    return reply_either(request, 201, plan, write_plan);
}

static void write_culprit(GString *text, const json_t *culprit) {
    write_line(text, "Culprit", json_text_at(culprit, "commit"));
    write_line(text, "Issue", json_text_at(culprit, "url"));
}

Reply *handle_bisect_culprit(Request *request, GError **error) {
    Bisector bisector = bisector_of(request);
    g_autoptr(GPtrArray) parents = request_query_all(request, "parent");
    json_t *culprit = bisect_finish(request->db, &bisector, request_path_id(request, "bisect"),
                                    request_query(request, "commit", NULL), parents, error);
    g_autofree char *link = link_to_issue(request->base_url, &request->project, json_int_at(culprit, "issue"), NULL);
    json_object_set_new(culprit, "url", json_text(link));
    return reply_either(request, 200, culprit, write_culprit);
}

/* A form with the log, and perhaps its source. */
typedef struct {
    Labels labels;
    Form *form;
    Decoder *log_decoder;
    Ingest *ingest;
    bool has_log;
    SourceFields *source;
} RunBody;

static void close_body(void *state) {
    RunBody *body = state;
    form_free(body->form);
    decoder_free(body->log_decoder);
    ingest_free(body->ingest);
    source_fields_free(body->source);
    g_free(body);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunBody, close_body)

static bool take_log(void *state, const char *bytes, size_t size, GError **error) {
    RunBody *body = state;
    return (!decoder_is_large(body->log_decoder) || ingest_make_room(body->ingest, error)) &&
           ingest_feed(body->ingest, bytes, size, error);
}

static bool take_field(void *state, const FormPiece *piece, GError **error) {
    RunBody *body = state;
    if (!g_str_equal(piece->name, "log"))
        return source_fields_take(body->source, piece, error);
    body->has_log = true;
    return decoder_feed(body->log_decoder, piece->bytes, piece->size, error);
}

static bool ask_for_log(GError **error) {
    return fail(error, ERROR_INVALID, "send a form with the log, as in: curl -F log=@FILE");
}

static void *open_body(Request *request, GError **error) {
    g_autoptr(RunBody) body = g_new0(RunBody, 1);
    int64_t received_at = 0;
    if (!bisect_check_open(request->app, &request->project, request_path_id(request, "bisect"), error) ||
        !labels_read(request, &body->labels, &received_at, error) ||
        !(request_has_form(request->http) || ask_for_log(error)) || !(body->ingest = ingest_new(request->app, error)))
        return NULL;
    body->log_decoder = decoder_new((uint64_t)request->app->settings->max_log_mib << 20, take_log, body);
    body->source = source_fields_new();
    body->form = form_new(request->http, take_field, body, error);
    return body->form ? g_steal_pointer(&body) : NULL;
}

static bool feed_body(void *state, const char *bytes, size_t size, GError **error) {
    return form_feed(((RunBody *)state)->form, bytes, size, error);
}

const BodyStream BISECT_RUN_STREAM = {open_body, feed_body, close_body};

static void write_steps(GString *text, const json_t *reply) {
    const json_t *steps = json_object_get(reply, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        g_autofree char *line = g_strjoin(" ", json_text_at(step, "commit"), json_text_at(step, "result"),
                                          json_text_at(step, "reason"), NULL);
        write_line(text, "Step", line);
    }
    write_source_requests(text, reply);
}

Reply *handle_bisect_run(Request *request, GError **error) {
    RunBody *body = request->stream;
    if (!form_finish(body->form, error) || !(body->has_log || ask_for_log(error)) ||
        !decoder_finish(body->log_decoder, error))
        return NULL;
    g_autoptr(Report) report = ingest_parse(body->ingest, &body->labels, error);
    if (!report)
        return NULL;
    SourceDelivery source = {&request->project, &request->who, .now = request->now};
    source_fields_finish(body->source, &source);
    json_t *reply =
        bisect_judge_run(request->app, request_path_id(request, "bisect"), &body->labels, report, source, error);
    return reply_either(request, 200, reply, write_steps);
}

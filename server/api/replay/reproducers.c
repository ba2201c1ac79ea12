#include "api/replay/reproducers.h"

#include "api/handler.h"
#include "app/replay.h"
#include "app/replay/reduction.h"
#include "store/replay/job.h"
#include "store/replay/worker.h"

static bool find_reproducer(const Request *request, StoredReproducer *reproducer, GError **error) {
    return (reproducer_find(request->db, request_path_id(request, "reproducer"), reproducer) &&
            reproducer->project_id == request->project.id) ||
           fail(error, ERROR_NOT_FOUND, "project %s has no reproducer %s", request->project.name,
                request_path(request, "reproducer"));
}

Reply *handle_list_reproducers(Request *request, GError **error) {
    int64_t issue_id = request_issue(request, error);
    if (!issue_id)
        return NULL;
    json_t *reproducers = replay_reproducers_json(request->db, request->project.id, issue_id, request->now);
    return reply_whole_list("reproducers", reproducers);
}

typedef struct {
    Request request; /* a copy, inside the transaction */
    const ReproducerFile *file;
    Reply *reply;
} Attaching;

static bool attach(Db *db, void *context, GError **error) {
    Attaching *attaching = context;
    Request *request = &attaching->request;
    request->db = db;
    int64_t issue_id = request_issue(request, error);
    if (!issue_id)
        return false;
    unsigned status = replay_find_attached(db, issue_id, attaching->file) ? 200 : 201;
    int64_t id =
        replay_attach(db, &request->project, issue_id, attaching->file, request->who.name, request->now, error);
    g_auto(StoredReproducer) reproducer = {0};
    if (!id || !reproducer_find(db, id, &reproducer))
        return db_failed(db);
    attaching->reply = reply_json(status, replay_reproducer_json(db, &reproducer, request->now));
    return true;
}

Reply *handle_attach_reproducer(Request *request, GError **error) {
    const char *name = request_query(request, "name", NULL);
    if (!name)
        return fail_null(error, ERROR_INVALID, "name the file, as in ?name=min.cu: its ending tells what it is");
    g_autoptr(ReproducerFile) file = replay_check_reproducer(name, request->body, error);
    Attaching attaching = {.request = *request, .file = file};
    if (!file || !store_write(request->app->store, attach, &attaching, error))
        g_clear_pointer(&attaching.reply, reply_free);
    return attaching.reply;
}

Reply *handle_get_reproducer(Request *request, GError **error) {
    g_auto(StoredReproducer) reproducer = {0};
    if (!find_reproducer(request, &reproducer, error))
        return NULL;
    return reply_json(200, replay_reproducer_json(request->db, &reproducer, request->now));
}

Reply *handle_delete_reproducer(Request *request, GError **error) {
    g_auto(StoredReproducer) reproducer = {0};
    if (!find_reproducer(request, &reproducer, error))
        return NULL;
    replay_delete(request->db, &reproducer, ACTOR(request));
    return reply_empty(204);
}

Reply *handle_download_reproducer(Request *request, GError **error) {
    g_auto(StoredReproducer) reproducer = {0};
    if (!find_reproducer(request, &reproducer, error))
        return NULL;
    g_autofree char *name = g_uri_escape_string(reproducer.name, NULL, FALSE);
    g_autofree char *disposition = g_strconcat("attachment; filename*=UTF-8''", name, NULL);
    return reply_header(reply_bytes(200, "application/octet-stream", reproducer_content(request->db, reproducer.id)),
                        "Content-Disposition", disposition);
}

typedef void CellAction(Db *db, const StoredReproducer *reproducer, int64_t cell_id, const char *actor, int64_t now);

static Reply *act_on_cells(Request *request, CellAction *act, GError **error) {
    g_auto(StoredReproducer) reproducer = {0};
    int64_t cell_id = 0;
    if (!find_reproducer(request, &reproducer, error) ||
        !request_query_int(request, "cell", 1, INT64_MAX, &cell_id, error))
        return NULL;
    if (cell_id && !replay_has_cell(request->db, &reproducer, cell_id))
        return fail_null(error, ERROR_NOT_FOUND, "this reproducer has no cell %" G_GINT64_FORMAT, cell_id);
    act(request->db, &reproducer, cell_id, request->who.name, request->now);
    return reply_json(200, replay_reproducer_json(request->db, &reproducer, request->now));
}

Reply *handle_rerun_reproducer(Request *request, GError **error) {
    return act_on_cells(request, replay_rerun, error);
}

Reply *handle_cancel_reproducer(Request *request, GError **error) {
    return act_on_cells(request, replay_cancel, error);
}

Reply *handle_start_reduction(Request *request, GError **error) {
    g_auto(StoredReproducer) reproducer = {0};
    int64_t seconds = REDUCTION_DEFAULT_SECONDS;
    if (!find_reproducer(request, &reproducer, error) ||
        !request_query_int(request, "seconds", 1, REDUCTION_MAX_SECONDS, &seconds, error) ||
        !reduction_start(request->db, &reproducer, (int)seconds, request->who.name, request->now, error))
        return NULL;
    return reply_json(202, replay_reproducer_json(request->db, &reproducer, request->now));
}

Reply *handle_cancel_reduction(Request *request, GError **error) {
    g_auto(StoredReproducer) reproducer = {0};
    if (!find_reproducer(request, &reproducer, error) ||
        !reduction_cancel(request->db, &reproducer, request->who.name, request->now, error))
        return NULL;
    return reply_json(200, replay_reproducer_json(request->db, &reproducer, request->now));
}

Reply *handle_get_replay_cell(Request *request, GError **error) {
    g_auto(StoredReproducer) reproducer = {0};
    if (!find_reproducer(request, &reproducer, error))
        return NULL;
    json_t *cell = replay_cell_json(request->db, &reproducer, request_path_id(request, "cell"), request->now);
    if (!cell)
        return fail_null(error, ERROR_NOT_FOUND, "this reproducer has no cell %s", request_path(request, "cell"));
    return reply_json(200, cell);
}

Reply *handle_get_replay_log(Request *request, GError **error) {
    g_auto(StoredReproducer) reproducer = {0};
    if (!find_reproducer(request, &reproducer, error))
        return NULL;
    GBytes *log = replay_log(request->db, &reproducer, request_path_id(request, "step"), error);
    return log ? reply_bytes(200, TEXT_PLAIN, log) : NULL;
}

Reply *handle_get_replay_queue(Request *request, G_GNUC_UNUSED GError **error) {
    json_t *queue = jobs_json(request->db, request->project.id, request->now);
    json_object_set_new(queue, "workers", worker_list_json(request->db, request->project.id, request->now));
    return reply_json(200, queue);
}

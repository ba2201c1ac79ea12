#include "app/reports/ingest.h"

#include "app/history.h"
#include "app/history/commit_names.h"
#include "app/replay.h"
#include "app/reports/derive.h"
#include "app/source/wanted.h"
#include "app/upgrade.h"
#include "base/clock.h"
#include "base/metrics.h"
#include "hints/hints.h"
#include "store/reports/finding.h"
#include "store/reports/log_writer.h"
#include "store/reports/report.h"

#include <malloc.h>
#include <sodium.h>

/* Clean logs and races repeat byte for byte, so without a commit or a run only a prompt repeat is a retry. */
enum { RETRY_WINDOW = 10 * MINUTE };

enum { MAX_HEAVY_UPLOADS = 2, HEAVY_WAIT_MS = MINUTE * 1000, HEAVY_POLL_MS = 5, HEAVY_FINDINGS = 50 };

struct Ingest {
    bool is_heavy;
    App *app;
    Parser *parser;
    LogWriter *log;
};

/* An upload on its way through the write transaction. */
typedef struct {
    const App *app;
    const Upload *upload;
    const ReproducerFile *reproducer;
    const LogWriter *log;
    const Report *report;
    Labels labels;      /* the upload's, with `commit` for its commit */
    int64_t project_id; /* 0 if the upload found no project */
    ReportRow row;
    Derived *derived;

    /* What the transaction finds. */
    char *commit;
    Arrival arrival; /* its id is 0 unless a report was inserted */
    bool waits_for_upgrade;
    json_t *first_report; /* if this upload is a retry */
    json_t *reproducer_ids;
} Entry;

static void entry_forget_results(Entry *entry) {
    g_clear_pointer(&entry->commit, g_free);
    entry->waits_for_upgrade = false;
    g_clear_pointer(&entry->first_report, json_decref);
    g_clear_pointer(&entry->reproducer_ids, json_decref);
}

static void entry_clear(Entry *entry) {
    entry_forget_results(entry);
    derived_free(entry->derived);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entry, entry_clear)

static bool take_place(gint *taken, int places) {
    if (g_atomic_int_add(taken, 1) < places)
        return true;
    g_atomic_int_add(taken, -1);
    return false;
}

Ingest *ingest_new(App *app, GError **error) {
    if (!take_place(&app->uploads, app->settings->max_uploads))
        return fail_null(error, ERROR_BUSY, "the server is taking its limit of %d uploads at once; try again shortly",
                         app->settings->max_uploads);
    Ingest *ingest = g_new(Ingest, 1);
    *ingest = (Ingest){.app = app, .parser = parser_new(), .log = log_writer_new(app->store)};
    return ingest;
}

bool ingest_make_room(Ingest *ingest, GError **error) {
    App *app = ingest->app;
    for (int waited_ms = 0; !ingest->is_heavy && !take_place(&app->heavy_uploads, MAX_HEAVY_UPLOADS);
         waited_ms += HEAVY_POLL_MS) {
        if (waited_ms >= HEAVY_WAIT_MS || g_atomic_int_get(&app->stopping))
            return fail(error, ERROR_BUSY, "the server is busy with other large uploads; try again shortly");
        g_usleep(HEAVY_POLL_MS * 1000);
    }
    ingest->is_heavy = true;
    return true;
}

bool ingest_feed(void *ingest, const char *bytes, size_t size, GError **error) {
    parser_feed(((Ingest *)ingest)->parser, bytes, size);
    return log_writer_feed(((Ingest *)ingest)->log, bytes, size, error);
}

/* The project goes in by name, since it may have no id yet; its reports go when it does. */
static Fingerprint fingerprint_of(const Upload *upload, const LogWriter *log) {
    const Labels *labels = upload->labels;
    const char *texts[] = {upload->project->name, labels->branch, labels->test,    labels->tool,
                           labels->config,        labels->cuda,   labels->gpu,     labels->commit,
                           labels->run,           labels->url,    labels->command, labels->file};
    int64_t numbers[] = {labels->has_commit_time ? labels->commit_time : G_MININT64,
                         labels->facts.has_exit_code ? labels->facts.exit_code : G_MININT64};
    Fingerprint fingerprint;
    crypto_generichash_state hash;
    crypto_generichash_init(&hash, NULL, 0, sizeof fingerprint.bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        crypto_generichash_update(&hash, (const unsigned char *)texts[i], strlen(texts[i]) + 1);
    crypto_generichash_update(&hash, (const unsigned char *)numbers, sizeof numbers);
    crypto_generichash_update(&hash, log_writer_digest(log), LOG_DIGEST_SIZE);
    crypto_generichash_final(&hash, fingerprint.bytes, sizeof fingerprint.bytes);
    return fingerprint;
}

static int64_t find_first_report(Db *db, const Entry *entry) {
    const Upload *upload = entry->upload;
    int64_t id = report_find(db, upload->labels, &entry->row.fingerprint);
    if (!id || *upload->labels->commit || *upload->labels->run)
        return id;
    return report_is_latest_in_lane(db, id, upload->received_at - RETRY_WINDOW) ? id : 0;
}

static int64_t insert_report(Db *db, Entry *entry) {
    const Upload *upload = entry->upload;
    entry->labels.commit = entry->commit = commit_name_learn(db, upload->project->id, upload->labels->commit);
    entry->waits_for_upgrade = app_is_upgrading(entry->app);
    entry->row.rules_version = entry->waits_for_upgrade ? RULES_NOT_APPLIED : RULES_VERSION;
    entry->arrival.id = report_insert(db, &entry->arrival, &entry->row);
    log_writer_insert(entry->log, db, entry->arrival.id);
    if (entry->waits_for_upgrade)
        derive_store_unfiled(db, &entry->arrival, entry->derived);
    else
        derive_store(db, &entry->arrival, entry->derived);
    findings_add_filing(db, &entry->arrival, entry->derived->findings);
    return entry->arrival.id;
}

/* The transaction may be repeated, and what it made before, even the project, is then gone. */
static void entry_begin(Entry *entry) {
    const Upload *upload = entry->upload;
    entry_forget_results(entry);
    upload->project->id = entry->project_id;
    entry->arrival = (Arrival){upload->project, &entry->labels, entry->report, .received_at = upload->received_at};
}

static bool store_entry(Db *db, void *context, GError **error) {
    Entry *entry = context;
    const Upload *upload = entry->upload;
    entry_begin(entry);
    if (!project_ensure(db, upload->project, upload->received_at, error) ||
        !auth_check_branch(db, upload->uploader, upload->project, upload->labels->branch, error))
        return false;
    int64_t id = find_first_report(db, entry);
    if (id) {
        entry->first_report = report_load_json(db, upload->project->id, id);
        history_note_repeat(db, id, upload->received_at);
    } else {
        id = insert_report(db, entry);
        if (!history_check_room(db, &entry->arrival, error))
            return false;
    }
    if (upload->reproducer)
        entry->reproducer_ids = replay_attach_to_report(db, upload->project, id, entry->reproducer,
                                                        upload->uploader->name, upload->received_at);
    return true;
}

/* What report_load_json would give, without reading it back. */
static json_t *new_report_json(const Entry *entry) {
    const Arrival *arrival = &entry->arrival;
    json_t *report =
        report_head_json(arrival->id, arrival->received_at, entry->row.uploader, arrival->labels, entry->row.log_size);
    json_object_update(report, entry->derived->summary);
    json_object_set(report, "findings", entry->derived->findings);
    return report;
}

static void add_notes(json_t *report, const Entry *entry) {
    json_auto_t *notes = json_array();
    if (!*entry->upload->labels->test)
        json_array_append_new(notes,
                              json_string("Name what ran with ?test=NAME: only then can a clean log show that an "
                                          "issue is fixed."));
    if (entry->waits_for_upgrade)
        json_array_append_new(notes, json_string("The log is stored. Its findings get their issues once the server has "
                                                 "read its older reports again after an upgrade."));
    if (entry->reproducer_ids && json_array_size(entry->reproducer_ids) == 0)
        json_array_append_new(
            notes,
            json_string("The reproducer was not attached, because this log shows no issue, "
                        "or its issue has its limit of reproducers. POST it to /issues/ID/reproducers instead."));
    if (entry->reproducer_ids)
        json_object_set(report, "reproducers", entry->reproducer_ids);
    if (json_array_size(notes) > 0)
        json_object_set(report, "notes", notes);
}

static json_t *reply_new(const Entry *entry) {
    json_t *reply = entry->first_report ? json_incref(entry->first_report) : new_report_json(entry);
    add_notes(reply, entry);
    wanted_add_to_reply(reply, entry->report);
    return reply;
}

/* The tool of the log's recorded calls; "" if they differ, or one isn't recorded. */
static const char *recorded_tool(const Report *report) {
    Tool tool = TOOL_UNKNOWN;
    for (unsigned i = 0; i < report->parts->len; i++) {
        const Part *part = &g_array_index(report->parts, Part, i);
        if (!part->program || (i && part->tool != tool))
            return "";
        tool = part->tool;
    }
    return tool_name(tool) ?: "";
}

Report *ingest_parse(Ingest *ingest, const Labels *labels, GError **error) {
    g_autoptr(Report) report = hints_add(parser_finish(ingest->parser, &labels->facts));
    g_clear_pointer(&ingest->parser, parser_free);
    if (report->findings->len > HEAVY_FINDINGS && !ingest_make_room(ingest, error))
        return NULL;
    return g_steal_pointer(&report);
}

static json_t *store_report(Ingest *ingest, const Upload *upload, const Report *report,
                            const ReproducerFile *reproducer, bool *created, GError **error) {
    Derived *derived = derived_new(report);
    g_auto(Entry) entry = {
        .app = ingest->app,
        .upload = upload,
        .reproducer = reproducer,
        .log = ingest->log,
        .report = report,
        .labels = *upload->labels,
        .project_id = upload->project->id,
        .row = {.uploader = upload->uploader->name,
                .fingerprint = fingerprint_of(upload, ingest->log),
                .log_size = log_writer_size(ingest->log),
                .summary = derived->summary_text},
        .derived = derived,
    };
    if (!*entry.labels.tool)
        entry.labels.tool = recorded_tool(report);
    g_autoptr(GError) failure = NULL;
    bool stored = store_write_repeatable(ingest->app->store, store_entry, &entry, &failure);
    if (entry.arrival.id)
        log_writer_settle(ingest->log, failure);
    if (!stored) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    *created = !entry.first_report;
    metrics_add(*created ? METRIC_REPORTS : METRIC_RETRIES, 1);
    metrics_add(METRIC_LOG_BYTES, *created ? entry.row.log_size : 0);
    return reply_new(&entry);
}

json_t *ingest_finish(Ingest *ingest, const Upload *upload, bool *created, GError **error) {
    g_autoptr(ReproducerFile) reproducer = NULL;
    if (upload->reproducer) {
        /* It is attached to issues, which an upload doesn't get during an upgrade. */
        if (!upgrade_check_finished(ingest->app, error))
            return NULL;
        reproducer = replay_check_reproducer(upload->reproducer_name, upload->reproducer, error);
        if (!reproducer)
            return NULL;
    }
    g_autoptr(Report) report =
        log_writer_finish(ingest->log, error) ? ingest_parse(ingest, upload->labels, error) : NULL;
    return report ? store_report(ingest, upload, report, reproducer, created, error) : NULL;
}

void ingest_free(Ingest *ingest) {
    if (!ingest)
        return;
    parser_free(ingest->parser);
    log_writer_free(ingest->log);
    g_atomic_int_add(&ingest->app->uploads, -1);
    if (ingest->is_heavy) {
        /* Else each of the allocator's arenas would keep what its heaviest upload took. */
        malloc_trim(0);
        g_atomic_int_add(&ingest->app->heavy_uploads, -1);
    }
    g_free(ingest);
}

#include "store/reports/report.h"

#include "store/reports/finding.h"

#define HEAD_COLUMNS                                                                                                   \
    "branch, test, tool, config, cuda, gpu, commit_name, run, url, command, file_name, commit_time, exit_code, "       \
    "id, project_id, received_at, uploader, log_size"
enum { COMMIT_TIME = 11, EXIT_CODE, ID, PROJECT_ID, RECEIVED_AT, UPLOADER, LOG_SIZE, AFTER_HEAD };

/* The column found_by, as if the report had no tool label. */
static char *tools_of_findings(const Report *report) {
    bool has_found[TOOL_COUNT] = {0};
    for (unsigned i = 0; i < report->findings->len; i++) {
        const Finding *finding = report->findings->pdata[i];
        has_found[finding->tool] |= !finding->follow_on;
    }
    GString *names = g_string_new(NULL);
    for (Tool tool = 0; tool < TOOL_COUNT; tool++)
        if (has_found[tool] && tool_name(tool))
            g_string_append_printf(names, ",%s,", tool_name(tool));
    return g_string_free(names, false);
}

int64_t report_insert(Db *db, const Arrival *arrival, const ReportRow *row) {
    g_autofree char *found_by = tools_of_findings(arrival->report);
    const Labels *labels = arrival->labels;
    return db_insert(
        db,
        "INSERT INTO report (project_id, received_at, uploader, fingerprint, branch, test, tool, config, cuda, gpu, "
        "commit_name, commit_time, run, exit_code, url, command, file_name, log_size, "
        "rules_version, outcome, complete, summary, found_by) "
        "VALUES (:project, :received_at, :uploader, :fingerprint, :branch, :test, :tool, :config, :cuda, :gpu, "
        ":commit, :commit_time, :run, :exit_code, :url, :command, :file, :log_size, "
        ":version, :outcome, :complete, :summary, iif(:tool = '', :found_by, ''))",
        arrival->project->id, arrival->received_at, row->uploader, db_blob(&row->fingerprint, sizeof row->fingerprint),
        labels->branch, labels->test, labels->tool, labels->config, labels->cuda, labels->gpu, labels->commit,
        db_int_or_null(labels->has_commit_time, labels->commit_time), labels->run,
        db_int_or_null(labels->facts.has_exit_code, labels->facts.exit_code), labels->url, labels->command,
        labels->file, row->log_size, row->rules_version, outcome_name(arrival->report->outcome),
        arrival->report->complete, row->summary, found_by);
}

void report_update_summary(Db *db, int64_t id, const Report *report, const char *summary) {
    g_autofree char *found_by = tools_of_findings(report);
    db_run(db,
           "UPDATE report SET outcome = :outcome, complete = :complete, summary = :summary, "
           "found_by = iif(tool = '', :found_by, '') WHERE id = :id",
           outcome_name(report->outcome), report->complete, summary, found_by, id);
}

void report_set_rules_version(Db *db, int64_t id, int version) {
    db_run(db, "UPDATE report SET rules_version = :version WHERE id = :id", version, id);
}

int64_t reports_count_outdated(Db *db, int version) {
    /* Reports get a version in order of id, so the first and the last tell whether any lacks it. */
    if (!db_int(db,
                "SELECT 1 FROM report WHERE id IN ((SELECT min(id) FROM report), (SELECT max(id) FROM report)) "
                "AND rules_version != :version",
                version))
        return 0;
    return db_int(db, "SELECT count(*) FROM report WHERE rules_version != :version /* scan: once for an upgrade */",
                  version);
}

GArray *reports_outdated(Db *db, int version, int64_t after_id, int limit) {
    g_autoptr(Query) row =
        db_query(db,
                 "SELECT id, rules_version, (SELECT count(*) FROM finding WHERE report_id = report.id) FROM report "
                 "WHERE rules_version != :version AND id > :after ORDER BY id LIMIT :limit",
                 version, after_id, limit);
    GArray *reports = g_array_new(false, false, sizeof(OutdatedReport));
    while (query_next(row)) {
        OutdatedReport report = {query_int(row, 0), query_int(row, 1) == RULES_NOT_APPLIED, query_int(row, 2)};
        g_array_append_val(reports, report);
    }
    return reports;
}

void report_delete(Db *db, int64_t id) {
    db_run(db, "DELETE FROM report WHERE id = :id", id);
}

bool report_exists(Db *db, int64_t project_id, int64_t id) {
    return db_int(db, "SELECT 1 FROM report WHERE id = :id AND project_id = :project", id, project_id);
}

int64_t report_find(Db *db, const Labels *labels, const Fingerprint *fingerprint) {
    return db_int(db,
                  "SELECT max(id) FROM report WHERE run = :run AND commit_time IS :time AND fingerprint = :fingerprint",
                  labels->run, db_int_or_null(labels->has_commit_time, labels->commit_time),
                  db_blob(fingerprint, sizeof *fingerprint));
}

bool report_is_latest_in_lane(Db *db, int64_t id, int64_t since) {
    return db_int(db,
                  "SELECT 1 FROM report r WHERE id = :id AND received_at >= :since AND NOT EXISTS ("
                  "  SELECT 1 FROM report l WHERE l.project_id = r.project_id AND l.test = r.test AND l.id > r.id"
                  "  AND (+l.branch, l.tool, l.config, l.cuda, l.gpu) = (r.branch, r.tool, r.config, r.cuda, r.gpu))",
                  id, since);
}

/* The strings are the row's own, unless `strings` is given to copy them into. */
static Labels read_labels(Query *row, GStringChunk *strings) {
    Labels labels = {.has_commit_time = !query_is_null(row, COMMIT_TIME),
                     .commit_time = query_int(row, COMMIT_TIME),
                     .facts.has_exit_code = !query_is_null(row, EXIT_CODE),
                     .facts.exit_code = (int)query_int(row, EXIT_CODE)};
    const char **texts[] = {&labels.branch, &labels.test, &labels.tool, &labels.config,  &labels.cuda, &labels.gpu,
                            &labels.commit, &labels.run,  &labels.url,  &labels.command, &labels.file};
    for (int column = 0; column < COMMIT_TIME; column++) {
        const char *text = query_text(row, column);
        *texts[column] = strings ? g_string_chunk_insert(strings, text) : text;
    }
    labels.facts.tool = tool_named(labels.tool);
    return labels;
}

bool report_load_labels(Db *db, int64_t id, StoredLabels *stored) {
    g_autoptr(Query) row = db_query(db, "SELECT " HEAD_COLUMNS ", rules_version FROM report WHERE id = :id", id);
    if (!query_next(row))
        return false;
    stored->project_id = query_int(row, PROJECT_ID);
    stored->received_at = query_int(row, RECEIVED_AT);
    stored->rules_version = (int)query_int(row, AFTER_HEAD);
    stored->strings = g_string_chunk_new(256);
    stored->uploader = g_string_chunk_insert(stored->strings, query_text(row, UPLOADER));
    stored->labels = read_labels(row, stored->strings);
    return true;
}

void stored_labels_clear(StoredLabels *stored) {
    g_clear_pointer(&stored->strings, g_string_chunk_free);
}

static json_t *labels_json(const Labels *labels) {
    const char *const texts[][2] = {
        {"branch", labels->branch}, {"commit", labels->commit},   {"test", labels->test}, {"tool", labels->tool},
        {"config", labels->config}, {"cuda", labels->cuda},       {"gpu", labels->gpu},   {"run", labels->run},
        {"url", labels->url},       {"command", labels->command}, {"file", labels->file},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i][1])
            json_object_set_new_nocheck(object, texts[i][0], json_text(texts[i][1]));
    if (labels->has_commit_time)
        json_object_set_new_nocheck(object, "commit_time", json_integer(labels->commit_time));
    if (labels->facts.has_exit_code)
        json_object_set_new_nocheck(object, "exit_code", json_integer(labels->facts.exit_code));
    return object;
}

json_t *report_head_json(int64_t id, int64_t received_at, const char *uploader, const Labels *labels,
                         uint64_t log_size) {
    return json_pack("{sI sI so so sI}", "id", (json_int_t)id, "received_at", (json_int_t)received_at, "uploader",
                     json_text(uploader), "labels", labels_json(labels), "log_size", (json_int_t)log_size);
}

static json_t *read_head(Query *row) {
    Labels labels = read_labels(row, NULL);
    return report_head_json(query_int(row, ID), query_int(row, RECEIVED_AT), query_text(row, UPLOADER), &labels,
                            query_int(row, LOG_SIZE));
}

json_t *report_load_json(Db *db, int64_t project_id, int64_t id) {
    g_autoptr(Query) row = db_query(
        db, "SELECT " HEAD_COLUMNS ", summary FROM report WHERE id = :id AND project_id = :project", id, project_id);
    if (!query_next(row))
        return NULL;
    json_t *report = read_head(row);
    json_object_update_new(report, query_json(row, AFTER_HEAD));
    json_object_set_new(report, "findings", findings_load_json(db, id));
    return report;
}

json_t *report_row_json(Db *db, int64_t id) {
    g_autoptr(Query) row = db_query(db, "SELECT " HEAD_COLUMNS ", outcome, complete FROM report WHERE id = :id", id);
    if (!query_next(row))
        return NULL;
    json_t *report = read_head(row);
    json_object_set_new(report, "outcome", json_text(query_text(row, AFTER_HEAD)));
    json_object_set_new(report, "complete", json_boolean(query_int(row, AFTER_HEAD + 1)));
    json_object_set_new(report, "issues", findings_issues_json(db, id));
    return report;
}

json_t *report_list_json(Db *db, int64_t project_id, const ReportFilter *filter) {
    g_autoptr(GArray) ids = reports_filtered(db, project_id, filter);
    json_t *reports = json_array();
    for (unsigned i = 0; i < ids->len; i++)
        json_array_append_new(reports, report_row_json(db, ids_at(ids, i)));
    return reports;
}

#include "api/reports/reports.h"

#include "api/handler.h"
#include "app/reports/deletion.h"
#include "app/reports/log_lines.h"
#include "app/reports/log_search.h"
#include "app/source.h"
#include "base/log.h"
#include "report/report_text.h"
#include "store/grouping/issue.h"
#include "store/history/short_hash.h"
#include "store/reports/finding.h"
#include "store/reports/log.h"
#include "store/reports/report.h"

#include <inttypes.h>

enum { DEFAULT_LINES = 200, MAX_LINES = 1000 };
/* Leaves room for the sums that a search makes of line numbers. */
static const int64_t MAX_LINE_NUMBER = G_MAXINT64 / 4;

static void add_link(const Request *request, json_t *report) {
    g_autofree char *link = link_to_report(request->base_url, request->project.name, json_int_at(report, "id"));
    json_object_set_new(report, "url", json_text(link));
}

void write_source_requests(GString *text, const json_t *reply) {
    json_t *item;
    size_t i;
    json_array_foreach(json_object_get(reply, "wanted_source"), i, item) {
        g_string_append_printf(text, "Source wanted: %s\n", json_string_value(item));
    }
    if (json_object_get(reply, "wants_paths"))
        g_string_append(text, "Source paths wanted\n");
    json_array_foreach(json_object_get(reply, "missing_source"), i, item) {
        g_string_append_printf(text, "Source missing: %s %s\n", json_text_at(item, "blob"), json_text_at(item, "path"));
    }
}

Reply *reply_report(const Request *request, unsigned status, json_t *report) {
    add_link(request, report);
    if (!request_prefers(request, "text/plain"))
        return reply_json(status, report);
    json_auto_t *owned = report;
    GString *text = g_string_new("");
    report_text(text, owned);
    json_t *item;
    size_t i;
    json_array_foreach(json_object_get(report, "notes"), i, item) {
        g_string_append_printf(text, "Note: %s\n", json_string_value(item));
    }
    write_source_requests(text, report);
    g_string_append_printf(text, "Report: %s\n", json_text_at(report, "url"));
    return reply_text(status, TEXT_PLAIN, g_string_free(text, FALSE));
}

static void *no_such_report(const Request *request, GError **error) {
    return fail_null(error, ERROR_NOT_FOUND, "this project has no report %s", request_path(request, "report"));
}

/* The id in the path; 0 unless that report is this project's. */
static int64_t request_report(const Request *request, GError **error) {
    int64_t id = request_path_id(request, "report");
    if (report_exists(request->db, request->project.id, id))
        return id;
    no_such_report(request, error);
    return 0;
}

Reply *handle_report(Request *request, GError **error) {
    int64_t id = request_path_id(request, "report");
    json_t *report = report_load_json(request->db, request->project.id, id);
    if (!report)
        return no_such_report(request, error);
    if (!log_exists(request->db, id))
        json_object_set_new(report, "log_expired", json_true());
    return reply_report(request, 200, report);
}

static bool read_filter(const Request *request, ReportFilter *filter, GError **error) {
    *filter = (ReportFilter){
        .branch = request_query(request, "branch", NULL),
        .test = request_query(request, "test", NULL),
        .tool = request_query(request, "tool", NULL),
        .config = request_query(request, "config", NULL),
        .cuda = request_query(request, "cuda", NULL),
        .gpu = request_query(request, "gpu", NULL),
        .run = request_query(request, "run", NULL),
        .outcome = request_query(request, "outcome", NULL),
    };
    static const char *const OUTCOMES[] = {"findings", "clean", "inconclusive", NULL};
    if (filter->outcome && !g_strv_contains(OUTCOMES, filter->outcome))
        return fail(error, ERROR_INVALID, "outcome must be findings, clean or inconclusive, not '%s'", filter->outcome);
    int64_t issue_id = 0;
    if (!request_query_int(request, "issue", 1, G_MAXINT64, &issue_id, error))
        return false;
    if (issue_id && !(filter->issue_id = issue_resolve(request->db, request->project.id, issue_id)))
        return fail(error, ERROR_NOT_FOUND, "this project has no issue %" PRId64, issue_id);
    return request_query_time(request, "since", &filter->since, error) &&
           request_query_time(request, "until", &filter->until, error);
}

Reply *handle_report_list(Request *request, GError **error) {
    ReportFilter filter;
    Page page;
    if (!read_filter(request, &filter, error) || !page_read(request, &page, error))
        return NULL;
    g_autofree char *commit =
        commit_name_find(request->db, request->project.id, request_query(request, "commit", NULL));
    filter.commit = commit;
    filter.before_id = page.before;
    filter.limit = page.rows;
    json_t *reports = report_list_json(request->db, request->project.id, &filter), *report;
    size_t i;
    json_array_foreach(reports, i, report) {
        add_link(request, report);
    }
    return reply_page("reports", reports, &page, "id");
}

Reply *handle_finding(Request *request, GError **error) {
    int64_t id = request_report(request, error), ordinal = -1;
    if (!id)
        return NULL;
    const char *text = request_path(request, "finding");
    json_t *finding = g_ascii_string_to_signed(text, 10, 0, G_MAXINT32, &ordinal, NULL)
                          ? finding_load_json(request->db, id, ordinal)
                          : NULL;
    source_show(request->db, &request->project, id, finding);
    return finding ? reply_json(200, finding)
                   : fail_null(error, ERROR_NOT_FOUND, "this report has no finding %s; they count from 0", text);
}

static ssize_t read_log(void *log, char *buffer, size_t size) {
    g_autoptr(GError) error = NULL;
    ssize_t filled = log_reader_read(log, buffer, size, &error);
    if (error)
        log_line("%s", error->message);
    return filled;
}

static void free_log(void *log) {
    log_reader_free(log);
}

static LogReader *request_log(const Request *request, GError **error) {
    int64_t id = request_report(request, error);
    return id ? log_reader_open(request->db, store_folder(request->app->store), id, error) : NULL;
}

Reply *handle_log(Request *request, GError **error) {
    LogReader *log = request_log(request, error);
    return log ? reply_stream(TEXT_PLAIN, log_reader_size(log), read_log, log, free_log) : NULL;
}

Reply *handle_log_lines(Request *request, GError **error) {
    int64_t from = 1, count = DEFAULT_LINES;
    if (!request_query_int(request, "from", 1, MAX_LINE_NUMBER, &from, error) ||
        !request_query_int(request, "count", 1, MAX_LINES, &count, error))
        return NULL;
    g_autoptr(LogReader) log = request_log(request, error);
    json_t *lines = log ? log_lines_read(log, request->db, from, count, error) : NULL;
    return lines ? reply_json(200, json_pack("{sI so}", "from", (json_int_t)from, "lines", lines)) : NULL;
}

Reply *handle_log_search(Request *request, GError **error) {
    LogSearch search = {request_query(request, "q", NULL)};
    if (!request_query_int(request, "after", 0, MAX_LINE_NUMBER, &search.after, error) ||
        !request_query_int(request, "before", 1, MAX_LINE_NUMBER, &search.before, error))
        return NULL;
    if (search.text && strlen(search.text) > LOG_SEARCH_TEXT_LIMIT)
        return fail_null(error, ERROR_INVALID, "q may have at most %d bytes", LOG_SEARCH_TEXT_LIMIT);
    g_autoptr(LogReader) log = request_log(request, error);
    int64_t line = 0;
    if (!log || !log_search(log, request->db, request_path_id(request, "report"), &search, &line, error))
        return NULL;
    return reply_json(200, json_pack("{so}", "line", line ? json_integer(line) : json_null()));
}

Reply *handle_report_delete_preview(Request *request, GError **error) {
    int64_t id = request_report(request, error);
    if (!id)
        return NULL;
    return reply_json(200,
                      json_pack("{so}", "issues", issues_only_in_report_json(request->db, request->project.id, id)));
}

Reply *handle_report_delete(Request *request, GError **error) {
    int64_t id = request_path_id(request, "report");
    if (!delete_report(request->app, ACTOR(request), id, error))
        return NULL;
    log_line("%s deleted report %" PRId64 " of %s", request->who.name, id, request->project.name);
    return reply_empty(204);
}

Reply *handle_project_delete(Request *request, GError **error) {
    if (!delete_project(request->app, ACTOR(request), error))
        return NULL;
    log_line("%s deleted the project %s", request->who.name, request->project.name);
    return reply_empty(204);
}

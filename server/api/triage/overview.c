#include "api/triage/overview.h"

#include "api/triage/terminal.h"
#include "app/causes/commit_details.h"
#include "app/causes/owners.h"
#include "app/history.h"
#include "app/history/alerts.h"
#include "app/triage/issue_view.h"
#include "base/clock.h"
#include "store/triage/overview.h"

enum { SECTION_ROWS = 10, CHART_DAYS = 90, MAX_ALERTS = 100 };

static json_t *open_over_time(const Request *request, const char *branch) {
    int64_t first_day = (request->now / DAY - CHART_DAYS + 1) * DAY;
    json_auto_t *counts = history_open_over_time(request->db, request->project.id, branch, first_day, CHART_DAYS);
    json_t *days = json_array();
    for (size_t i = 0; i < json_array_size(counts); i++)
        json_array_append_new(days, json_pack("{sI sO}", "day", (json_int_t)first_day + (json_int_t)i * DAY, "open",
                                              json_array_get(counts, i)));
    return days;
}

Reply *handle_overview(Request *request, GError **error) {
    Db *db = request->db;
    const Project *project = &request->project;
    const char *branch = request_branch(request);
    int64_t since = request->now - DAY;
    if (!request_query_time(request, "since", &since, error))
        return NULL;
    const struct {
        const char *name;
        IssueFilter filter;
    } sections[] = {
        {"new", {project, branch, request->now, .new_since = since}},
        {"regressed", {project, branch, request->now, .statuses = ",regressed,", .changed_since = since}},
        {"fixed", {project, branch, request->now, .statuses = ",fixed,", .changed_since = since}},
    };
    json_auto_t *overview = json_pack("{so sI sb}", "branch", json_text(branch), "since", (json_int_t)since, "stale",
                                      app_is_upgrading(request->app) || history_is_behind(db, project->id));
    json_object_set_new(overview, "last_report_at", overview_last_report_at(db, project->id));
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        json_object_set_new(overview, sections[i].name,
                            issue_top_json(db, &sections[i].filter, SECTION_ROWS, request->base_url));
    json_object_set_new(overview, "totals", overview_totals_json(db, project->id, branch, request->now));
    json_object_set_new(overview, "open_over_time", open_over_time(request, branch));
    json_object_set_new(overview, "by_cuda", overview_by_cuda_json(db, project->id, branch));
    g_autoptr(BranchView) view = branch_view_new(db, project->id, branch);
    alerts_set(overview, view, project, MAX_ALERTS, request->now);
    if (!request_prefers(request, "text/plain"))
        return reply_json(200, json_incref(overview));
    json_object_set_new(overview, "commits", details_mentioned_json(db, project, overview));
    return reply_text(200, TEXT_PLAIN, overview_text(overview));
}

Reply *handle_filter_values(Request *request, GError **error G_GNUC_UNUSED) {
    json_t *values = overview_filter_values_json(request->db, request->project.id);
    json_object_set_new(values, "owner", owners_of_issues_json(request->db, request->project.id));
    return reply_json(200, values);
}

#include "app/triage/issue_view.h"

#include "app/causes/owners.h"
#include "app/causes/rerun.h"
#include "app/history.h"
#include "app/replay.h"
#include "app/source.h"
#include "app/triage/issue_summary.h"
#include "store/causes/hit.h"
#include "store/reports/report.h"
#include "store/triage/activity.h"
#include "store/triage/mute.h"
#include "store/triage/tally.h"
#include "store/triage/triage.h"

enum { SPARKLINE_DAYS = 30 };

static json_t *or_null(json_t *value) {
    return value ? value : json_null();
}

static void set_link(json_t *object, char *link) {
    json_object_set_new(object, "url", json_string(link));
    g_free(link);
}

char *issue_view_branch(Db *db, const IssueView *view, int64_t issue_id) {
    return *view->branch ? g_strdup(view->branch) : tally_home_branch(db, view->project, issue_id);
}

static json_t *triage_json(Db *db, int64_t issue_id, const IssueView *view) {
    bool muted = mute_covers_issue(db, issue_id, view->branch, view->now);
    json_t *triage = triage_load(db, issue_id);
    json_object_del(triage, "resolution");
    json_object_del(triage, "mute");
    if (muted && g_str_equal(json_text_at(triage, "state"), "unresolved"))
        json_object_set_new(triage, "state", json_string("muted"));
    json_object_set_new(triage, "muted", json_boolean(muted));
    json_object_set_new(triage, "mutes", mutes_of_issue_json(db, issue_id, view->branch, view->now));
    return triage;
}

static json_t *row_json(Db *db, const IssueView *view, const Codeowners *codeowners, int64_t id) {
    const Project *project = view->project;
    g_autofree char *status_branch = issue_view_branch(db, view, id);
    json_t *row = issue_list_row(db, id, view->branch, status_branch);
    if (!row)
        return NULL;
    set_link(row, link_to_issue(view->base_url, project, id, view->branch));
    json_object_set_new(row, "sparkline", tally_daily_json(db, id, view->branch, SPARKLINE_DAYS, view->now));
    json_object_set_new(row, "comments", json_integer(activity_count_comments(db, id)));
    json_object_set_new(row, "triage", triage_json(db, id, view));
    json_object_set_new(row, "owners", owners_json(codeowners, json_text_at(row, "path")));
    json_object_set_new(row, "replay", or_null(replay_badge_json(db, id)));
    return row;
}

json_t *issue_rows_json(Db *db, const IssueView *view, const GArray *ids) {
    g_autoptr(Codeowners) codeowners = ids->len ? owners_file_load(db, view->project->id) : NULL;
    json_t *rows = json_array();
    for (unsigned i = 0; i < ids->len; i++)
        json_array_append_new(rows, row_json(db, view, codeowners, ids_at(ids, i)));
    return rows;
}

json_t *issue_top_json(Db *db, const IssueFilter *filter, unsigned rows, const char *base_url) {
    g_auto(IssuePage) page = issue_list_page(db, filter, NULL, rows);
    IssueView view = {filter->project, filter->branch, base_url, filter->now};
    return json_pack("{sI so}", "count", (json_int_t)page.total, "issues", issue_rows_json(db, &view, page.ids));
}

static json_t *latest_json(Db *db, const IssueView *view, int64_t issue_id) {
    int64_t report_id = tally_last_report(db, view->project->id, issue_id, view->branch);
    if (!report_id)
        report_id = tally_last_report(db, view->project->id, issue_id, ALL_BRANCHES);
    report_id = issue_list_report_with_lines(db, issue_id, report_id);
    json_t *latest = issue_list_finding(db, issue_id, report_id);
    if (!latest)
        return NULL;
    source_show(db, view->project, report_id, latest);
    json_auto_t *part = hit_part_json(db, report_id, json_int_at(latest, "log_line"));
    json_object_set_new(latest, "tool_version", json_text(json_text_at(part, "version")));
    json_t *report = report_row_json(db, report_id);
    set_link(report, link_to_report(view->base_url, view->project->name, report_id));
    json_object_set_new(latest, "report", report);
    return latest;
}

json_t *issue_json(Db *db, const IssueView *view, int64_t issue_id) {
    g_autofree char *branch = issue_view_branch(db, view, issue_id);
    IssueView on_branch = {view->project, branch, view->base_url, view->now};
    g_autoptr(Codeowners) codeowners = owners_file_load(db, view->project->id);
    json_t *issue = row_json(db, &on_branch, codeowners, issue_id);
    if (!issue)
        return NULL;
    json_object_update_new(issue, history_status_json(db, view->project, issue_id, branch));
    json_t *latest = latest_json(db, &on_branch, issue_id);
    json_object_set_new(issue, "latest", or_null(latest));
    json_object_set_new(issue, "rerun", or_null(latest ? rerun_json(db, latest, false) : NULL));
    g_autofree char *summary = issue_summary(issue);
    json_object_set_new(issue, "summary", json_text(summary));
    json_object_set_new(issue, "source_url", json_text(view->project->source_url));
    json_object_set_new(issue, "seen", tally_seen_json(db, issue_id, branch));
    json_object_set_new(issue, "branches", tally_branches_json(db, issue_id));
    return issue;
}

bool issue_check_kind(const char *kind, GError **error) {
    Kind known = KIND_OTHER;
    if (!kind || kind_from_name(kind, &known))
        return true;
    g_autoptr(GString) names = g_string_new(kind_name(KIND_OTHER));
    for (known = KIND_OTHER + 1; known < KIND_COUNT; known++)
        g_string_append_printf(names, ", %s", kind_name(known));
    return fail(error, ERROR_INVALID, "kind must be one of %s", names->str);
}

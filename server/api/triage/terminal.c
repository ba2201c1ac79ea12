#include "api/triage/terminal.h"

#include "api/history/export/entry.h"
#include "api/history/export/export.h"
#include "app/causes/cause_prose.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>

#define DETAIL "\n      "

static void put_issue(Prose prose, const json_t *issue) {
    const json_t *triage = json_object_get(issue, "triage"), *owners = json_object_get(issue, "owners");
    const char *state = json_text_at(triage, "state");
    g_autofree char *place = entry_place(issue);
    g_string_append_printf(prose.out, "\n  #%" PRId64, json_int_at(issue, "id"));
    prose_text(prose, " ", json_text_at(issue, "title"));
    prose_text(prose, " at ", place);

    prose_text(prose, DETAIL, json_text_at(issue, "status"));
    prose_text(prose, ", ", json_is_true(json_object_get(issue, "flaky")) ? "flaky" : NULL);
    prose_text(prose, ", ", g_strcmp0(state, "unresolved") ? state : NULL);
    int64_t hits = json_int_at(issue, "hits");
    g_string_append_printf(prose.out, ", %" PRId64 " hit%s, last on %.10s", hits, text_plural(hits),
                           time_format(json_int_at(issue, "last_seen_at")).text);
    for (size_t i = 0; i < json_array_size(owners); i++)
        prose_text(prose, i ? " " : ", owned by ", json_string_value(json_array_get(owners, i)));
    prose_text(prose, ", assigned to ", json_text_at(triage, "assignee"));
    prose_link(prose, DETAIL, json_text_at(issue, "url"));
    prose_link(prose, DETAIL "Ticket: ", json_text_at(triage, "ticket"));
}

static void put_issues(Prose prose, const json_t *issues) {
    for (size_t i = 0; i < json_array_size(issues); i++)
        put_issue(prose, json_array_get(issues, i));
}

static char *finish(Prose prose, const json_t *reply) {
    if (json_is_true(json_object_get(reply, "stale")))
        g_string_append(prose.out, "\n\nThe latest uploads may not count yet.");
    return g_string_free(g_string_append_c(prose.out, '\n'), FALSE);
}

char *issue_list_text(const json_t *page) {
    Prose prose = {g_string_new(NULL)};
    int64_t total = json_int_at(page, "total");
    g_string_printf(prose.out, "%" PRId64 " issue%s%s", total, text_plural(total), total ? ":" : ".");
    put_issues(prose, json_object_get(page, "issues"));
    prose_text(prose, "\n\nFor the next page, add cursor=", json_text_at(page, "next"));
    return finish(prose, page);
}

char *overview_text(const json_t *overview) {
    static const char *const SECTIONS[][2] = {{"new", "New"}, {"regressed", "Regressed"}, {"fixed", "Fixed"}};
    Prose prose = {g_string_new(NULL)};
    const json_t *totals = json_object_get(overview, "totals");
    prose_text(prose, "", json_text_at(overview, "branch"));
    g_string_append_printf(prose.out, ": %" PRId64 " open, %" PRId64 " regressed, %" PRId64 " unchecked.\nSince %s",
                           json_int_at(totals, "open"), json_int_at(totals, "regressed"),
                           json_int_at(totals, "unchecked"), time_format(json_int_at(overview, "since")).text);
    for (size_t i = 0; i < G_N_ELEMENTS(SECTIONS); i++)
        g_string_append_printf(prose.out, "%s %" PRId64 " %s", i ? "," : ":",
                               json_int_at(json_object_get(overview, SECTIONS[i][0]), "count"), SECTIONS[i][0]);
    g_string_append(prose.out, json_int_at(overview, "last_report_at") ? "." : ". No report has come yet.");
    alerts_prose(prose, overview);
    for (size_t i = 0; i < G_N_ELEMENTS(SECTIONS); i++) {
        const json_t *section = json_object_get(overview, SECTIONS[i][0]), *issues = json_object_get(section, "issues");
        if (json_array_size(issues))
            prose_heading(prose, SECTIONS[i][1]);
        put_issues(prose, issues);
        prose_left_out(prose, json_int_at(section, "count"), issues);
    }
    commits_prose(prose, json_object_get(overview, "commits"));
    return finish(prose, overview);
}

#include "app/triage/issue_prose.h"

#include "app/causes/cause_prose.h"
#include "app/causes/commit_details.h"
#include "app/causes/rerun.h"
#include "app/causes/suspects.h"
#include "app/replay.h"
#include "app/triage/issue_record.h"
#include "base/clock.h"
#include "base/text.h"
#include "causes/links.h"
#include "store/causes/templates.h"

#include <inttypes.h>

enum { LISTED_VALUES = 10, LISTED_SUSPECTS = 5 };

static void put_names(Prose prose, const char *lead, const json_t *names) {
    for (size_t i = 0; i < MIN(json_array_size(names), LISTED_VALUES); i++)
        prose_code(prose, i ? ", " : lead, json_string_value(json_array_get(names, i)));
}

static void put_seen(Prose prose, const char *lead, const json_t *issue, const char *label) {
    const json_t *values = json_object_get(json_object_get(issue, "seen"), label);
    for (size_t i = 0; i < MIN(json_array_size(values), LISTED_VALUES); i++)
        prose_code(prose, i ? ", " : lead, json_text_at(json_array_get(values, i), "value"));
    if (json_array_size(values) > LISTED_VALUES)
        g_string_append(prose.out, " and others");
}

/* `commits` has those with a subject or a link. */
static void put_commit(Prose prose, const char *lead, const json_t *ref, const json_t *commits) {
    const json_t *commit = ref;
    for (size_t i = 0; i < json_array_size(commits); i++)
        if (json_equal(json_object_get(json_array_get(commits, i), "commit"), json_object_get(ref, "commit")))
            commit = json_array_get(commits, i);
    if (commit == ref)
        prose_code(prose, lead, json_text_at(ref, "commit"));
    else
        prose_commit(prose, lead, commit);
}

static void put_hits(Prose prose, const json_t *issue) {
    int64_t hits = json_int_at(issue, "hits");
    if (hits)
        g_string_append_printf(prose.out, "\n- Hit in %" PRId64 " report%s, from %s to %s", hits, text_plural(hits),
                               time_format(json_int_at(issue, "first_seen_at")).text,
                               time_format(json_int_at(issue, "last_seen_at")).text);
    put_seen(prose, "\n- CUDA: ", issue, "cuda");
    put_seen(prose, "\n- GPU: ", issue, "gpu");
    put_seen(prose, "\n- Tool: ", issue, "tool");
}

/* Those that cover some of its hits. */
static void put_mutes(Prose prose, const json_t *triage) {
    const json_t *mutes = json_object_get(triage, "mutes");
    const char *lead = json_is_true(json_object_get(triage, "muted")) ? "\n- Muted: " : "\n- Partly muted: ";
    for (size_t i = 0; i < json_array_size(mutes); i++) {
        const json_t *mute = json_array_get(mutes, i);
        if (!json_is_true(json_object_get(mute, "applies")))
            continue;
        prose_code(prose, lead, json_text_at(mute, "reason"));
        prose_code(prose, ", by ", json_text_at(mute, "by"));
        int64_t expires_at = json_int_at(mute, "expires_at");
        if (expires_at)
            g_string_append_printf(prose.out, ", until %s", time_format(expires_at).text);
    }
}

static void put_facts(Prose prose, const json_t *issue, const json_t *commits) {
    const json_t *triage = json_object_get(issue, "triage");
    prose_text(prose, "\n\n- Status: ", json_text_at(issue, "status"));
    prose_code(prose, json_is_true(json_object_get(issue, "flaky")) ? " and flaky on " : " on ",
               json_text_at(issue, "branch"));
    prose_text(prose, ". ", json_text_at(issue, "reason"));
    put_commit(prose, "\n- Last clean commit: ", json_object_get(issue, "last_clean"), commits);
    put_commit(prose, "\n- First bad commit: ", json_object_get(issue, "first_bad"), commits);
    put_commit(prose, "\n- Last hit at: ", json_object_get(issue, "last_hit"), commits);
    put_commit(prose, "\n- Clean since: ", json_object_get(issue, "first_clean"), commits);
    put_names(prose, "\n- Owners: ", json_object_get(issue, "owners"));
    prose_code(prose, "\n- Assignee: ", json_text_at(triage, "assignee"));
    put_mutes(prose, triage);
    put_hits(prose, issue);
    put_seen(prose, "\n- Configuration: ", issue, "config");
    put_seen(prose, "\n- Test: ", issue, "test");
    prose_link(prose, "\n- Ticket: ", json_text_at(triage, "ticket"));
    prose_link(prose, "\n- In Warpwatch: ", json_text_at(issue, "url"));
}

static void put_versions(Prose prose, const json_t *latest) {
    const json_t *labels = json_object_get(json_object_get(latest, "report"), "labels");
    prose_code(prose, "\n- CUDA: ", json_text_at(labels, "cuda"));
    prose_code(prose, "\n- CUDA, as the log shows it: ", json_text_at(latest, "cuda_version"));
    prose_code(prose, "\n- Sanitizer: ", json_text_at(latest, "tool_version"));
    prose_code(prose, "\n- Driver: ", json_text_at(latest, "driver_version"));
    prose_code(prose, "\n- GPU: ", json_text_at(labels, "gpu"));
}

static void put_latest(Prose prose, const json_t *latest, const json_t *commits) {
    const json_t *report = json_object_get(latest, "report"), *labels = json_object_get(report, "labels");
    const json_t *finding = json_object_get(latest, "finding"), *hints = json_object_get(finding, "hints");
    prose_heading(prose, "Latest report");
    prose_link(prose, "\n- Log: ", json_text_at(report, "url"));
    put_commit(prose, "\n- Commit: ", labels, commits);
    prose_code(prose, "\n- Command: ", json_text_at(labels, "command"));
    put_names(prose, "\n- Program: ", json_object_get(finding, "programs"));
    put_names(prose, "\n- Test: ", json_object_get(finding, "tests"));
    put_versions(prose, latest);
    prose_link(prose, "\n- CI job: ", json_text_at(labels, "url"));
    prose_link(prose, "\n- Source: ", json_text_at(json_object_get(finding, "user_frame"), "url"));
    g_autofree char *record = issue_record_text(finding, json_object_get(latest, "stacks"));
    prose_block(prose, record);
    if (json_array_size(hints))
        prose_heading(prose, "Hints");
    for (size_t i = 0; i < json_array_size(hints); i++) {
        prose_text(prose, "\n- ", json_text_at(json_array_get(hints, i), "text"));
        prose_text(prose, " ", json_text_at(json_array_get(hints, i), "next_step"));
    }
}

static void put_cell(Prose prose, const json_t *cell) {
    static const char *const facts[] = {"gpu", "driver", "compiler", "sanitizer"};
    prose_text(prose, "\n| ", json_text_at(cell, "environment"));
    prose_text(prose, " | ", json_text_at(cell, "architecture"));
    prose_text(prose, " | ", json_text_at(cell, "verdict") ?: json_text_at(cell, "state"));
    if (json_int_at(cell, "runs"))
        g_string_append_printf(prose.out, ", %" PRId64 " of %" PRId64, json_int_at(cell, "hits"),
                               json_int_at(cell, "runs"));
    if (json_is_true(json_object_get(cell, "recorded")))
        g_string_append(prose.out, " (recorded)");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        prose_text(prose, " | ", json_text_at(cell, facts[i]) ?: "");
    g_string_append(prose.out, " |");
}

static void put_replay(Prose prose, const json_t *reproducer) {
    const json_t *grid = json_object_get(reproducer, "grid");
    const json_t *cells = json_object_get(grid, "cells"), *changes = json_object_get(grid, "changes");
    Prose heading = {g_string_new(NULL), prose.is_markdown};
    prose_code(heading, "Replay of ", json_text_at(reproducer, "name"));
    prose_text(heading, " under ", json_text_at(reproducer, "tool"));
    prose_heading(prose, heading.out->str);
    g_string_free(heading.out, TRUE);
    prose_text(prose, "\n", json_text_at(grid, "summary"));
    for (size_t i = 0; i < json_array_size(changes); i++)
        prose_text(prose, " ", json_text_at(json_array_get(changes, i), "explanation"));
    if (json_array_size(cells))
        g_string_append(prose.out, "\n\n| Toolkit | Architecture | Result | GPU | Driver | Compiler | Sanitizer |\n"
                                   "|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < json_array_size(cells); i++)
        put_cell(prose, json_array_get(cells, i));
    const char *code = json_text_at(json_object_get(reproducer, "reduced"), "code");
    if (code)
        prose_block(prose, code);
}

static void put_for_team(Prose prose, Db *db, const Project *project, const json_t *issue) {
    json_auto_t *commits = details_mentioned_json(db, project, issue);
    json_auto_t *suspects = suspects_json(db, project, json_int_at(issue, "id"), issue, LISTED_SUSPECTS);
    g_autofree char *number = g_strdup_printf("#%" PRId64 " ", json_int_at(issue, "id"));
    prose_text(prose, prose.is_markdown ? "## " : number, json_text_at(issue, "title"));
    prose_text(prose, "\n\n", json_text_at(issue, "summary"));
    put_facts(prose, issue, commits);
    suspects_prose(prose, suspects);
    rerun_prose(prose, json_object_get(issue, "rerun"));
    if (json_is_object(json_object_get(issue, "latest")))
        put_latest(prose, json_object_get(issue, "latest"), commits);
}

/* An assertion's text is source code, and a title or a summary may quote it. */
static void put_for_vendor(Prose prose, Db *db, const json_t *issue) {
    json_t *latest = json_object_get(issue, "latest"), *finding = json_object_get(latest, "finding");
    json_auto_t *rerun = finding ? rerun_json(db, latest, true) : NULL;
    bool is_assert = g_str_equal(json_text_at(issue, "kind"), "assert");
    g_autofree char *title = text_without_folders(is_assert ? "Failed assertion" : json_text_at(issue, "title"));
    g_autofree char *summary = is_assert ? NULL : text_without_folders(json_text_at(issue, "summary"));
    prose_text(prose, "## ", title);
    prose_text(prose, "\n\n", summary);
    g_string_append_c(prose.out, '\n');
    put_hits(prose, issue);
    const json_t *changes = json_object_get(issue, "environment_change");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        prose_code(prose, "\n- It was first seen after a change from ",
                   json_text_at(json_array_get(changes, i), "from"));
        prose_code(prose, " to ", json_text_at(json_array_get(changes, i), "to"));
    }
    if (!finding)
        return;
    prose_heading(prose, "Latest report");
    prose_code(prose, "\n- Command: ", json_text_at(rerun, "command"));
    put_versions(prose, latest);
    g_autofree char *record = issue_record_for_vendor(finding, json_object_get(latest, "stacks"));
    prose_block(prose, record);
}

char *issue_prose(Db *db, const IssueView *view, int64_t issue_id, IssueForm form) {
    json_auto_t *issue = issue_json(db, view, issue_id);
    json_auto_t *reproducers = replay_reproducers_json(db, view->project->id, issue_id, view->now);
    Prose prose = {g_string_new(NULL), form != FORM_TERMINAL};
    if (issue && form == FORM_VENDOR)
        put_for_vendor(prose, db, issue);
    else if (issue)
        put_for_team(prose, db, view->project, issue);
    for (size_t i = 0; i < json_array_size(reproducers); i++)
        put_replay(prose, json_array_get(reproducers, i));
    return g_string_free(g_string_append_c(prose.out, '\n'), FALSE);
}

char *issue_new_ticket_link(Db *db, const IssueView *view, int64_t issue_id) {
    json_auto_t *templates = templates_json(db, view->project->id);
    json_auto_t *row = issue_list_row(db, issue_id, view->branch, view->branch);
    if (!row || !json_text_at(templates, "ticket_url"))
        return NULL;
    g_autofree char *body = issue_prose(db, view, issue_id, FORM_TRACKER);
    g_autofree char *url = link_to_issue(view->base_url, view->project, issue_id, view->branch);
    return link_to_new_ticket(json_text_at(templates, "ticket_url"), json_text_at(row, "title"), body, url);
}

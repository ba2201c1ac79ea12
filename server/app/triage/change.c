#include "app/triage/change.h"

#include "app/notify.h"
#include "app/triage/mutes.h"
#include "app/triage/reopening.h"
#include "base/text.h"
#include "store/grouping/issue.h"
#include "store/team/member.h"
#include "store/triage/activity.h"
#include "store/triage/triage.h"
#include "store/triage/triage_change.h"

#include <inttypes.h>

enum { COMMENT_LIMIT = 10000, TICKET_LIMIT = 2000 };

const char *const triage_states[] = {"unresolved", "resolved", "muted", "vendor", NULL};
const char *const triage_priorities[] = {"low", "normal", "high", "urgent", NULL};

static bool check_words(const char *state, const char *priority, const char *comment, GError **error) {
    if (state && (g_str_equal(state, "muted") || !g_strv_contains(triage_states, state)))
        return fail(error, ERROR_INVALID,
                    "state must be unresolved, resolved or vendor; to mute, send {\"mute\": {\"reason\": \"…\"}}");
    if (priority && !g_strv_contains(triage_priorities, priority))
        return fail(error, ERROR_INVALID, "priority must be low, normal, high or urgent");
    if (comment && (!comment[strspn(comment, " \t\r\n")] || g_utf8_strlen(comment, -1) > COMMENT_LIMIT))
        return fail(error, ERROR_INVALID, "a comment must have 1 to %d characters", COMMENT_LIMIT);
    return true;
}

static bool check_ticket(const json_t *ticket, GError **error) {
    const char *link = json_string_value(ticket);
    return !ticket || json_is_null(ticket) || (link && strlen(link) <= TICKET_LIMIT && text_is_web_url(link)) ||
           fail(error, ERROR_INVALID, "ticket must be an http or https link of at most %d bytes, or null",
                TICKET_LIMIT);
}

static json_t *read_assignee(Db *db, const Actor *actor, const json_t *assignee, GError **error) {
    if (json_is_null(assignee))
        return json_null();
    const char *asked = json_string_value(assignee);
    if (!asked)
        return fail_null(error, ERROR_INVALID, "assignee must be a member's name, or null");
    if (g_str_equal(asked, "me"))
        asked = actor->name;
    g_autofree char *name = member_name(db, actor->project->id, asked);
    if (!name)
        return fail_null(error, ERROR_INVALID, "%s is not a member of %s: invite them first", asked,
                         actor->project->name);
    return json_string(name);
}

json_t *triage_change_read(Db *db, const Actor *actor, json_t *request, GError **error) {
    const char *state = NULL, *priority = NULL, *comment = NULL;
    json_t *mute = NULL, *assignee = NULL, *ticket = NULL;
    if (!json_read(request, error, "{s?s s?s s?s s?o s?o s?o}", "state", &state, "priority", &priority, "comment",
                   &comment, "mute", &mute, "assignee", &assignee, "ticket", &ticket) ||
        !check_words(state, priority, comment, error) || !check_ticket(ticket, error))
        return NULL;
    if (!json_object_size(request))
        return fail_null(error, ERROR_INVALID,
                         "send at least one of state, mute, assignee, priority, ticket and comment");
    if (!g_strcmp0(state, "resolved") && mute && !json_is_null(mute))
        return fail_null(error, ERROR_INVALID,
                         "an issue can't be both resolved and muted, since the gate would let it back in: send one");

    json_auto_t *change = json_copy(request);
    if (assignee && json_object_set_new(change, "assignee", read_assignee(db, actor, assignee, error)))
        return NULL;
    if (mute && !json_is_null(mute) && json_object_set_new(change, "mute", mute_read(actor, mute, error)))
        return NULL;
    /* A mute left on a resolved issue would let its return through the gate. */
    if (state && !mute && !g_str_equal(state, "vendor"))
        json_object_set_new(change, "mute", json_null());
    return g_steal_pointer(&change);
}

/* How a change of one field is recorded. %s stands for the new value. */
static const struct {
    const char *field, *value; /* NULL for any value but null, and "" for null */
    const char *action, *text;
} records[] = {
    {"state", "resolved", "resolved", "resolved it"},
    {"state", "unresolved", "unresolved", "marked it as unresolved"},
    {"state", "vendor", "vendor", "marked it as the vendor's bug"},
    {"mute", "", "unmuted", "lifted the mute"},
    {"mute", NULL, "muted", "muted it%s"},
    {"assignee", "", "assigned", "unassigned it"},
    {"assignee", NULL, "assigned", "assigned it to %s"},
    {"priority", NULL, "prioritized", "set its priority to %s"},
    {"ticket", "", "linked", "removed the ticket"},
    {"ticket", NULL, "linked", "linked %s"},
    {"comment", NULL, "commented", "%s"},
};

static void record(Db *db, const Actor *actor, int64_t issue_id, const char *field, json_t *value) {
    g_autofree char *words =
        json_is_object(value) ? mute_words(value) : g_strdup(json_is_null(value) ? "" : json_string_value(value));
    size_t i = 0;
    while (!g_str_equal(records[i].field, field) || (records[i].value && !g_str_equal(records[i].value, words)))
        i++;
    json_auto_t *details = json_pack("{so}", "text", json_sprintf(records[i].text, words));
    if (!g_str_equal(field, "comment"))
        json_object_set(details, field, value);
    activity_add(db, issue_id, actor->name, records[i].action, details, actor->now);
}

static void announce_assignment(Db *db, const Actor *actor, int64_t issue_id, json_t *from, json_t *to) {
    json_t *reason = json_is_string(to) ? json_sprintf("%s assigned it to %s.", actor->name, json_string_value(to))
                                        : json_sprintf("%s unassigned it.", actor->name);
    json_auto_t *details = json_pack("{sO? sO ss so}", "from", from, "to", to, "by", actor->name, "reason", reason);
    notify_add(db, actor->project->id, NEWS_ASSIGNED, issue_id, NULL, details, actor->now);
}

/* Sets the fields that `wanted` has, and records those that this changes. Gives the edit; NULL if it changed none. */
static json_t *set_fields(Db *db, const Actor *actor, int64_t issue_id, const json_t *wanted) {
    static const char *const fields[] = {"state", "resolution", "mute", "assignee", "priority", "ticket"};
    json_auto_t *triage = triage_load(db, issue_id);
    json_auto_t *before = json_object();
    json_auto_t *after = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        json_t *value = json_object_get(wanted, fields[i]), *former = json_object_get(triage, fields[i]);
        if (!value)
            continue;
        json_object_set(before, fields[i], former);
        json_object_set(after, fields[i], value);
        if (json_equal(value, former) || g_str_equal(fields[i], "resolution"))
            continue;
        record(db, actor, issue_id, fields[i], value);
        if (g_str_equal(fields[i], "assignee"))
            announce_assignment(db, actor, issue_id, former, value);
    }
    if (json_equal(before, after))
        return NULL;
    json_object_update(triage, after);
    triage_save(db, issue_id, triage);
    return json_pack("{sI sO sO}", "issue", (json_int_t)issue_id, "before", before, "after", after);
}

json_t *triage_change_apply(Db *db, const Actor *actor, const json_t *change, int64_t issue_id, const char *branch) {
    json_auto_t *triage = triage_load(db, issue_id);
    json_auto_t *wanted = json_deep_copy(change);
    /* Whoever mutes a resolved or reopened issue expects it to be hit again. */
    if (json_is_object(json_object_get(change, "mute")) && !json_object_get(change, "state") &&
        json_is_object(json_object_get(triage, "resolution")))
        json_object_set_new(wanted, "state", json_string("unresolved"));
    const char *state = json_text_at(wanted, "state");
    if (state)
        json_object_set_new(wanted, "resolution",
                            g_str_equal(state, "resolved")
                                ? triage_new_resolution(db, actor->project->id, branch, actor->now)
                                : json_null());
    /* With the state in its edit, an undo can't put a mute back on an issue that has been resolved since. */
    if (!state && json_object_get(change, "mute"))
        json_object_set(wanted, "state", json_object_get(triage, "state"));
    json_t *edit = set_fields(db, actor, issue_id, wanted);
    if (json_object_get(change, "comment"))
        record(db, actor, issue_id, "comment", json_object_get(change, "comment"));
    return edit;
}

/* Putting the old values back must not overwrite what has been said since. */
static bool check_unchanged(Db *db, int64_t project_id, const json_t *edit, GError **error) {
    int64_t issue_id = json_int_at(edit, "issue");
    if (issue_resolve(db, project_id, issue_id) != issue_id)
        return fail(error, ERROR_CONFLICT, "#%" PRId64 " has been merged since, so nothing was undone", issue_id);
    json_auto_t *triage = triage_load(db, issue_id);
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(edit, "after"), field, value) {
        if (!json_equal(value, json_object_get(triage, field)))
            return fail(error, ERROR_CONFLICT, "the %s of #%" PRId64 " has changed since, so nothing was undone", field,
                        issue_id);
    }
    return true;
}

bool triage_change_undo(Db *db, const Actor *actor, int64_t change_id, GError **error) {
    json_auto_t *edits = triage_change_take(db, actor->project->id, change_id, actor->now);
    if (!edits)
        return fail(error, ERROR_NOT_FOUND, "this change has been undone already, or is more than a day old");
    for (size_t i = 0; i < json_array_size(edits); i++) {
        const json_t *edit = json_array_get(edits, i);
        if (!check_unchanged(db, actor->project->id, edit, error))
            return false;
        json_decref(set_fields(db, actor, json_int_at(edit, "issue"), json_object_get(edit, "before")));
        reopening_check_issue(db, json_int_at(edit, "issue"), true, actor->now);
    }
    return true;
}

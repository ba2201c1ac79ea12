#include "app/grouping/decisions.h"

#include "app/grouping/settle.h"
#include "base/text.h"
#include "store/grouping/decision.h"
#include "store/grouping/issue.h"
#include "store/grouping/site.h"
#include "store/triage/activity.h"

#include <inttypes.h>

static int64_t resolve(const Decider *decider, int64_t issue_id, GError **error) {
    return issue_resolve(decider->db, decider->project_id, issue_id)
               ?: fail(error, ERROR_NOT_FOUND, "this project has no issue %" PRId64, issue_id);
}

static GArray *issues_of(const Decider *decider, const GArray *site_ids) {
    GArray *issues = ids_new();
    for (unsigned i = 0; i < site_ids->len; i++)
        ids_add(issues, site_find(decider->db, ids_at(site_ids, i)).issue_id);
    return ids_sort(issues);
}

static Settling settling_of(const Decider *decider) {
    return (Settling){decider->db, decider->project_id, decider->now, CAUSE_DECISION};
}

static void log_on(const Decider *decider, const GArray *issues, const char *action, const char *key, int64_t value,
                   const char *text) {
    json_auto_t *details = json_pack("{sI ss}", key, (json_int_t)value, "text", text);
    for (unsigned i = 0; i < issues->len; i++)
        activity_add(decider->db, ids_at(issues, i), decider->actor, action, details, decider->now);
}

json_t *grouping_merge(const Decider *decider, int64_t issue_id, const GArray *other_ids, GError **error) {
    g_autoptr(GArray) issues = ids_new();
    ids_add(issues, issue_id);
    for (unsigned i = 0; i < other_ids->len; i++) {
        int64_t other = resolve(decider, ids_at(other_ids, i), error);
        if (!other)
            return NULL;
        ids_add(issues, other);
    }
    if (ids_sort(issues)->len < 2)
        return fail_null(error, ERROR_CONFLICT, "these are one issue already: #%" PRId64, issue_id);

    Db *db = decider->db;
    for (unsigned i = 0; i < issues->len; i++)
        if (!issue_anchor(db, ids_at(issues, i)))
            return fail_null(error, ERROR_CONFLICT,
                             "every report that hit #%" PRId64 " has been deleted, so it has no sites to merge",
                             ids_at(issues, i));
    int64_t id = decision_insert(db, decider->project_id, &(Decision){ids_at(issues, 0)}, decider->actor, decider->now);
    decision_add_issues(db, id, issues);
    g_auto(Settling) settling = settling_of(decider);
    g_autoptr(GString) text = g_string_new("merged");
    for (unsigned i = 1; i < issues->len; i++) {
        settling_merge(&settling, ids_at(issues, i), ids_at(issues, 0));
        g_string_append_printf(text, "%s #%" PRId64, i > 1 ? "," : "", ids_at(issues, i));
    }
    settle(&settling);
    g_autoptr(GArray) kept = ids_new();
    ids_add(kept, ids_at(issues, 0));
    g_string_append_printf(text, " into #%" PRId64, ids_at(kept, 0));
    decision_set_text(db, id, text->str);
    log_on(decider, kept, "merged", "decision", id, text->str);
    return decision_json(db, id);
}

json_t *grouping_split(const Decider *decider, int64_t issue_id, const GArray *site_ids, GError **error) {
    Db *db = decider->db;
    g_autoptr(GArray) all = sites_of_issue(db, issue_id);
    g_autoptr(GArray) taken = ids_sort(g_array_copy((GArray *)site_ids));
    for (unsigned i = 0; i < taken->len; i++)
        if (ids_find(all, ids_at(taken, i)) < 0)
            return fail_null(error, ERROR_INVALID, "issue %" PRId64 " has no site %" PRId64, issue_id,
                             ids_at(taken, i));
    if (taken->len == all->len)
        return fail_null(error, ERROR_INVALID, "these are all the sites of issue %" PRId64 ": leave at least one",
                         issue_id);

    /* The id and the triage stay with the sites that stay. */
    Decision decision = {issue_id, .is_split = true};
    if (ids_find(taken, issue_anchor(db, issue_id)) >= 0) {
        unsigned first_left = 0;
        while (ids_find(taken, ids_at(all, first_left)) >= 0)
            first_left++;
        decision.former_anchor = issue_anchor(db, issue_id);
        issue_set_anchor(db, issue_id, ids_at(all, first_left));
    }
    int64_t id = decision_insert(db, decider->project_id, &decision, decider->actor, decider->now);
    decision_add_sites(db, id, issue_id);
    for (unsigned i = 0; i < taken->len; i++)
        decision_take_away(db, id, ids_at(taken, i));
    g_auto(Settling) settling = settling_of(decider);
    settling_add_issue(&settling, issue_id);
    settle(&settling);
    g_autoptr(GArray) issues = issues_of(decider, all);
    g_autofree char *text =
        g_strdup_printf("split %u site%s from #%" PRId64 " into #%" PRId64, taken->len, text_plural(taken->len),
                        issue_id, site_find(db, ids_at(taken, 0)).issue_id);
    decision_set_text(db, id, text);
    log_on(decider, issues, "split", "decision", id, text);
    return decision_json(db, id);
}

/*
 * Anchors take the ids of a merge apart, but deleting reports may have left an id without one, or the oldest with
 * another's. Those become issues without sites. Gives them.
 */
static GArray *free_emptied_ids(Settling *settling, int64_t decision_id, const Decision *decision) {
    GArray *emptied = decision_ids_without_anchor(settling->db, decision_id);
    for (unsigned i = 0; i < emptied->len; i++)
        settling_free_id(settling, ids_at(emptied, i));
    if (decision_drop_borrowed_anchor(settling->db, decision_id))
        ids_add(emptied, decision->issue_id);
    return emptied;
}

json_t *grouping_undo(const Decider *decider, int64_t decision_id, GError **error) {
    Db *db = decider->db;
    Decision decision;
    if (!decision_find(db, decider->project_id, decision_id, &decision))
        return fail_null(error, ERROR_NOT_FOUND,
                         "there is no merge or split %" PRId64 "; it may have been undone already", decision_id);
    int64_t later = decision_overriding(db, decision_id);
    json_auto_t *blocking = decision_json(db, later ?: decision_id);
    if (later)
        return fail_null(error, ERROR_CONFLICT, "%s has since %s: undo that first (decision %" PRId64 ")",
                         json_text_at(blocking, "actor"), json_text_at(blocking, "text"), later);

    g_autofree char *text =
        g_strdup_printf("undid the %s (%s)", decision.is_split ? "split" : "merge", json_text_at(blocking, "text"));
    g_autoptr(GArray) site_ids = decision_sites(db, decision_id);
    if (ids_find(site_ids, decision.former_anchor) >= 0)
        issue_set_anchor(db, decision.issue_id, decision.former_anchor);
    g_auto(Settling) settling = settling_of(decider);
    settling.issues = issues_of(decider, site_ids);
    g_autoptr(GArray) emptied = free_emptied_ids(&settling, decision_id, &decision);
    decision_delete(db, decision_id);
    settle(&settling);
    g_autoptr(GArray) issues = issues_of(decider, site_ids);
    for (unsigned i = 0; i < emptied->len; i++)
        if (issue_anchor_or_delete(db, ids_at(emptied, i)))
            ids_add(issues, ids_at(emptied, i));
    ids_sort(issues);
    log_on(decider, issues, "undone", "undone_decision", decision_id, text);
    json_t *list = json_array();
    for (unsigned i = 0; i < issues->len; i++)
        json_array_append_new(list, json_integer(ids_at(issues, i)));
    return list;
}

bool grouping_dismiss(const Decider *decider, int64_t issue_id, int64_t other_id, GError **error) {
    int64_t other = resolve(decider, other_id, error);
    if (!other)
        return false;
    if (other == issue_id)
        return fail(error, ERROR_CONFLICT, "these are one issue: split it instead");
    dismissal_add(decider->db, issue_id, other);
    g_autofree char *text = g_strdup_printf("said that #%" PRId64 " is another bug", other);
    json_auto_t *details = json_pack("{sI ss}", "other", (json_int_t)other, "text", text);
    activity_add(decider->db, issue_id, decider->actor, "dismissed", details, decider->now);
    return true;
}

#include "app/triage/merge.h"

#include "app/triage/change.h"

static bool has(const json_t *triage, const char *key) {
    return !json_is_null(json_object_get(triage, key));
}

static bool has_state(const json_t *triage, const char *state) {
    return g_str_equal(json_text_at(triage, "state"), state);
}

static void take(json_t *triage, const json_t *other, const char *key) {
    json_object_set(triage, key, json_object_get(other, key));
}

/* Any choice that a person made outranks the default, and the higher of two choices wins. */
static int priority_rank(const json_t *triage) {
    const char *priority = json_text_at(triage, "priority");
    int rank = 0;
    while (triage_priorities[rank] && !g_str_equal(triage_priorities[rank], priority))
        rank++;
    return g_str_equal(priority, "normal") ? -1 : rank;
}

static int64_t mute_end(const json_t *mute) {
    return has(mute, "expires_at") ? json_int_at(mute, "expires_at") : INT64_MAX;
}

/* The mute that hides nothing which either issue showed. Borrowed. */
static json_t *common_mute(json_t *a, json_t *b) {
    if (json_is_null(a) || json_is_null(b) || !json_equal(json_object_get(a, "scope"), json_object_get(b, "scope")))
        return json_null();
    return mute_end(b) < mute_end(a) ? b : a;
}

static bool agree(const json_t *triage, const json_t *other, const char *key) {
    return json_equal(json_object_get(triage, key), json_object_get(other, key));
}

/* A hit that reopens an issue changes nothing that a person said. */
static bool agree_on_state(const json_t *triage, const json_t *other) {
    return agree(triage, other, "resolution") && (has(triage, "resolution") || agree(triage, other, "state"));
}

static void take_back(json_t *triage, const json_t *change) {
    const json_t *before = json_object_get(change, "before"), *after = json_object_get(change, "after");
    /* State and mute are one decision: half of an earlier one could leave a resolved issue muted. */
    if (agree_on_state(triage, after) && agree(triage, after, "mute")) {
        take(triage, before, "state");
        take(triage, before, "resolution");
        take(triage, before, "mute");
    } else if (agree(triage, after, "mute") && !has(before, "mute")) {
        json_object_set_new(triage, "mute", json_null());
    }
    static const char *const OTHERS[] = {"assignee", "ticket", "priority"};
    for (size_t i = 0; i < G_N_ELEMENTS(OTHERS); i++)
        if (agree(triage, after, OTHERS[i]))
            take(triage, before, OTHERS[i]);
}

/* Whether anybody has said what to make of its hits. */
static bool is_judged(const json_t *triage) {
    return !has_state(triage, "unresolved") || has(triage, "resolution") || has(triage, "mute");
}

/* The higher wins a merge: resolved, reopened, unresolved, vendor. */
static int state_rank(const json_t *triage) {
    if (has(triage, "resolution"))
        return has_state(triage, "resolved") ? 0 : 1;
    return has_state(triage, "vendor") ? 3 : 2;
}

static int64_t resolved_after(const json_t *triage) {
    return json_int_at(json_object_get(triage, "resolution"), "last_report");
}

static bool state_outranks(const json_t *triage, const json_t *other, MergeKind kind) {
    /* Had the rules known sooner, the judgement would have been of both. The other's hits may yet reopen it. */
    if (kind == MERGE_BY_RULES && is_judged(triage) != is_judged(other))
        return is_judged(triage);
    if (state_rank(triage) != state_rank(other))
        return state_rank(triage) > state_rank(other);
    /* The hits that the later resolution was about would disprove the earlier. */
    return resolved_after(triage) > resolved_after(other);
}

static void combine(json_t *triage, const json_t *other, MergeKind kind) {
    if (!has(triage, "assignee"))
        take(triage, other, "assignee");
    if (!has(triage, "ticket"))
        take(triage, other, "ticket");
    if (priority_rank(other) > priority_rank(triage))
        take(triage, other, "priority");
    if (kind == MERGE_OF_NEWCOMER || kind == MERGE_BY_UNDO)
        return;
    if (state_outranks(other, triage, kind)) {
        take(triage, other, "state");
        take(triage, other, "resolution");
    }
    if (kind == MERGE_BY_RULES)
        json_object_set(triage, "mute", common_mute(json_object_get(triage, "mute"), json_object_get(other, "mute")));
    else if (!has(triage, "mute"))
        take(triage, other, "mute");
}

/* The keys of `kept`, which may be NULL, name what the merge leaves alone. */
static bool merge_except(Db *db, int64_t from_issue, int64_t to_issue, MergeKind kind, json_t *kept) {
    json_auto_t *before = triage_load(db, to_issue);
    json_auto_t *other = triage_load(db, from_issue);
    json_auto_t *after = json_deep_copy(before);
    json_auto_t *parting = kind == MERGE_BY_UNDO ? triage_parting_json(db, from_issue, to_issue) : NULL;
    if (parting)
        take_back(after, parting);
    combine(after, other, kind);
    for (void *each = json_object_iter(kept); each; each = json_object_iter_next(kept, each))
        take(after, before, json_object_iter_key(each));
    triage_remember_merge(db, from_issue, to_issue, kind, before, after);
    triage_save(db, to_issue, after);
    return !has(after, "mute") && (has(before, "mute") || has(other, "mute"));
}

bool triage_merge(Db *db, int64_t from_issue, int64_t to_issue, MergeKind kind) {
    return merge_except(db, from_issue, to_issue, kind, NULL);
}

static void note_changed_since(json_t *changed, const json_t *triage, const json_t *merge) {
    json_t *after = json_object_get(merge, "after");
    for (void *each = json_object_iter(after); each; each = json_object_iter_next(after, each))
        if (!agree(triage, after, json_object_iter_key(each)))
            json_object_set_new(changed, json_object_iter_key(each), json_true());
    /* One makes no sense without the other. */
    if (json_object_get(changed, "state") || json_object_get(changed, "resolution"))
        json_object_update_new(changed, json_pack("{sb sb}", "state", true, "resolution", true));
}

void triage_unmerge(Db *db, int64_t from_issue) {
    int64_t to_issue = triage_merge_target(db, from_issue);
    if (!to_issue)
        return;
    /* Later merges built on this one: take them back too, and make them again, but for what has changed since. */
    json_auto_t *merges = triage_take_merges_since(db, from_issue);
    json_auto_t *before = triage_load(db, to_issue);
    json_auto_t *triage = json_deep_copy(before);
    json_auto_t *changed = json_object();
    for (size_t i = json_array_size(merges); i-- > 0;) {
        json_t *merge = json_array_get(merges, i);
        note_changed_since(changed, triage, merge);
        json_object_set_new(merge, "changed", json_copy(changed));
        take_back(triage, merge);
    }
    triage_save(db, to_issue, triage);
    for (size_t i = 1; i < json_array_size(merges); i++) {
        const json_t *merge = json_array_get(merges, i);
        merge_except(db, json_int_at(merge, "from_issue"), to_issue, json_int_at(merge, "kind"),
                     json_object_get(merge, "changed"));
    }
    json_auto_t *after = triage_load(db, to_issue);
    triage_remember_parting(db, from_issue, to_issue, before, after);
}

#include "app/triage/merge.h"

#include "app/triage/change.h"
#include "store/triage/triage.h"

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

static json_t *combined(const json_t *kept, const json_t *other, bool by_hand) {
    json_t *triage = json_deep_copy(kept);
    if (!has(kept, "assignee"))
        take(triage, other, "assignee");
    if (!has(kept, "ticket"))
        take(triage, other, "ticket");
    if (priority_rank(other) > priority_rank(kept))
        take(triage, other, "priority");
    /* It stays resolved only if both were. */
    if (!has_state(other, "resolved") && !has_state(kept, "vendor")) {
        take(triage, other, "state");
        take(triage, other, "resolution");
    }
    if (!by_hand)
        json_object_set(triage, "mute", common_mute(json_object_get(kept, "mute"), json_object_get(other, "mute")));
    else if (!has(kept, "mute"))
        take(triage, other, "mute");
    return triage;
}

bool triage_merge(Db *db, int64_t from_issue, int64_t to_issue, bool by_hand) {
    json_auto_t *before = triage_load(db, to_issue);
    json_auto_t *other = triage_load(db, from_issue);
    json_auto_t *after = combined(before, other, by_hand);
    triage_remember_merge(db, from_issue, to_issue, by_hand, before, after);
    triage_save(db, to_issue, after);
    return !has(after, "mute") && (has(before, "mute") || has(other, "mute"));
}

static bool agree(const json_t *triage, const json_t *other, const char *key) {
    return json_equal(json_object_get(triage, key), json_object_get(other, key));
}

static void take_back(json_t *triage, const json_t *merge) {
    const json_t *before = json_object_get(merge, "before"), *after = json_object_get(merge, "after");
    /* State and mute are one decision: half of an earlier one could leave a resolved issue muted. */
    if (agree(triage, after, "state") && agree(triage, after, "resolution") && agree(triage, after, "mute")) {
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

void triage_unmerge(Db *db, int64_t from_issue) {
    int64_t to_issue = triage_merge_target(db, from_issue);
    if (!to_issue)
        return;
    /* Later merges built on this one: take them back too, and make them again. */
    json_auto_t *merges = triage_take_merges_since(db, from_issue);
    json_auto_t *triage = triage_load(db, to_issue);
    for (size_t i = json_array_size(merges); i-- > 0;)
        take_back(triage, json_array_get(merges, i));
    triage_save(db, to_issue, triage);
    for (size_t i = 1; i < json_array_size(merges); i++) {
        const json_t *merge = json_array_get(merges, i);
        triage_merge(db, json_int_at(merge, "from_issue"), to_issue, json_int_at(merge, "by_hand"));
    }
}

#include "app/history/head_hits.h"

#include "app/grouping/reasons.h"
#include "app/history/known_hit.h"
#include "store/history/issue_status.h"

typedef struct {
    int64_t issue;
    GPtrArray *heads;      /* of HeadLane: those that hit it */
    HitKind kind;          /* HIT_KNOWN only if it is in all of them */
    const HeadLane *worst; /* the one that `kind` is of */
    bool blocks;
} HeadHit;

static void head_hit_clear(void *hit) {
    g_ptr_array_unref(((HeadHit *)hit)->heads);
}

GArray *head_hits_issues(const Comparison *comparison) {
    GArray *issues = ids_new();
    for (unsigned i = 0; i < comparison->heads->len; i++) {
        GArray *own = commit_runs_issues(((const HeadLane *)comparison->heads->pdata[i])->runs_at);
        if (own)
            ids_take(issues, own);
    }
    return ids_sort(issues);
}

/* Of HeadHit, by issue. */
static GArray *hits_at_head(const Comparison *comparison) {
    g_autoptr(GArray) all = head_hits_issues(comparison);
    GArray *hits = g_array_sized_new(false, false, sizeof(HeadHit), all->len);
    g_array_set_clear_func(hits, head_hit_clear);
    for (unsigned i = 0; i < all->len; i++)
        g_array_append_val(hits, ((HeadHit){ids_at(all, i), g_ptr_array_new()}));
    for (unsigned i = 0; i < comparison->heads->len; i++) {
        HeadLane *head = comparison->heads->pdata[i];
        g_autoptr(GArray) issues = commit_runs_issues(head->runs_at);
        for (unsigned n = 0; issues && n < issues->len; n++)
            g_ptr_array_add(g_array_index(hits, HeadHit, ids_find(all, ids_at(issues, n))).heads, head);
    }
    return hits;
}

static void judge(const Comparison *comparison, HeadHit *hit) {
    g_autoptr(BranchStatus) at_base = base_status(comparison->base, hit->issue);
    hit->worst = hit->heads->pdata[0];
    for (unsigned i = 0; i < hit->heads->len && !hit->blocks; i++) {
        const HeadLane *head = hit->heads->pdata[i];
        HitKind kind = known_hit_judge(comparison, head, hit->issue, at_base);
        if (kind == HIT_KNOWN)
            continue;
        hit->kind = kind;
        hit->worst = head;
        hit->blocks = comparison->is_gate && comparison->base->nearest &&
                      !compare_is_muted(comparison->params, hit->issue, head->lane);
    }
}

static bool passes_by_mute(const Comparison *comparison, const HeadHit *hit) {
    return comparison->is_gate && comparison->base->nearest && hit->kind != HIT_KNOWN && !hit->blocks;
}

static Change change_of_hit(HitKind kind) {
    if (kind == HIT_NEVER_SEEN)
        return CHANGE_NEW;
    return kind == HIT_AFTER_FIX || kind == HIT_AFTER_RESOLVING ? CHANGE_REGRESSED : CHANGE_PERSISTING;
}

static bool is_muted(const Comparison *comparison, const HeadHit *hit) {
    for (unsigned i = 0; i < hit->heads->len; i++)
        if (!compare_is_muted(comparison->params, hit->issue, ((HeadLane *)hit->heads->pdata[i])->lane))
            return false;
    return true;
}

/* Where it began on head's own branch, and what the base branch can add to that. */
static RegressionRange range_at_head(Comparison *comparison, const HeadHit *hit, bool *flaky) {
    BranchView *view = hit->worst->view;
    g_autoptr(BranchStatus) status = commit_view_status(comparison_at_head(comparison, view), hit->issue);
    RegressionRange range = range_of(view, status);
    const CommitView *base = comparison->base->nearest;
    bool base_adds = base && base->view != view;
    if (base_adds)
        range_search(&range, IN_SAME_LANE, base->view, base->top);
    range_search(&range, IN_OTHER_ENVIRONMENTS, view, range.first_bad.at);
    if (base_adds)
        range_search(&range, IN_OTHER_ENVIRONMENTS, base->view, base->top);
    *flaky = status->flaky;
    return range;
}

static void explain_kind(GString *reason, const Comparison *comparison, const HeadHit *hit, Status at_base) {
    static const char *const SENTENCES[] = {
        [HIT_KNOWN] = "Already open at base.",
        [HIT_NEVER_SEEN] = "Never hit at or before base.",
        [HIT_AFTER_FIX] = "Fixed at base, and hit again.",
        [HIT_AFTER_RESOLVING] = "Resolved by hand, and hit again.",
        [HIT_IN_STOPPED_LANES] = "Known at base only from lanes that no longer report.",
    };
    g_autofree char *lane = lane_name(hit->worst->lane);
    if (!comparison->base->nearest)
        add_sentence(reason, "There is no baseline to compare with.");
    else if (hit->kind == HIT_KNOWN && at_base == STATUS_REGRESSED)
        add_sentence(reason, "Already regressed at base.");
    else if (hit->kind == HIT_AFTER_FIX && at_base != STATUS_FIXED)
        add_sentence(reason, "Fixed at base in %s, and hit there again.", lane);
    else
        add_sentence(reason, "%s", SENTENCES[hit->kind]);
}

/* A hit at another line than base has looks new, so letting it through needs a reason. */
static void explain_move(GString *reason, const Comparison *comparison, const HeadHit *hit,
                         const BranchStatus *at_base) {
    g_autofree char *move = grouping_explain_move(comparison->params->db, hit->issue,
                                                  commit_runs_hit(hit->worst->runs_at, hit->issue).report,
                                                  base_last_hit(comparison->base, at_base->decisive).report);
    if (move)
        add_sentence(reason, "%s", move);
}

static const char *next_step(HitKind kind) {
    if (kind == HIT_AFTER_RESOLVING)
        return "Fix it, or reopen the issue if it was resolved too soon.";
    if (kind == HIT_IN_STOPPED_LANES)
        return "Fix it, or run this test on the base branch to show that base has it too.";
    return "Fix it, or mute the issue if it is harmless.";
}

static void describe_hit(Comparison *comparison, Changes *changes, const HeadHit *hit) {
    Db *db = comparison->params->db;
    g_autoptr(BranchStatus) at_base = base_status(comparison->base, hit->issue);
    Change change = change_of_hit(hit->kind);
    bool flaky = at_base->flaky;
    RegressionRange range = change == CHANGE_PERSISTING ? range_of(comparison->base->view, at_base)
                                                        : range_at_head(comparison, hit, &flaky);
    ChangeEntry entry =
        entry_begin(changes, hit->issue, hit->worst->lane->branch, flaky, !hit->blocks && is_muted(comparison, hit));
    explain_kind(entry.reason, comparison, hit, at_base->value);
    if (hit->kind == HIT_KNOWN)
        explain_move(entry.reason, comparison, hit, at_base);
    entry_set_range(&entry, db, &range);
    if (hit->blocks)
        add_sentence(entry.reason, "%s", next_step(hit->kind));
    else if (passes_by_mute(comparison, hit))
        add_sentence(entry.reason, "It is muted: lift the mute if it should fail the gate.");
    entry_add_lane(&entry, hit->worst->lane, NULL);
    for (unsigned i = 0; i < hit->heads->len; i++)
        if (hit->heads->pdata[i] != hit->worst)
            entry_add_lane(&entry, ((HeadLane *)hit->heads->pdata[i])->lane, NULL);
    ReportRef at_head = commit_runs_hit(hit->worst->runs_at, hit->issue);
    set_report_ref(db, entry.object, "last_hit", at_head);
    /* The issue's own line may be that of another commit. */
    json_object_update_new(entry.object, issue_line_in_report_json(db, hit->issue, at_head.report));
    if (comparison->is_gate)
        json_object_set_new(entry.object, "blocking", json_boolean(hit->blocks));
    entry_finish(&entry, changes, change);
}

/* Those that fail the gate come first, so that no limit hides them. */
static int compare_hits(const void *left, const void *right) {
    const HeadHit *a = left, *b = right;
    return a->blocks != b->blocks ? b->blocks - a->blocks : ids_compare(&a->issue, &b->issue);
}

NewHits head_hits_list(Comparison *comparison, Changes *changes) {
    g_autoptr(GArray) hits = hits_at_head(comparison);
    for (unsigned i = 0; i < hits->len; i++)
        judge(comparison, &g_array_index(hits, HeadHit, i));
    g_array_sort(hits, compare_hits);
    NewHits counts = {0};
    for (unsigned i = 0; i < hits->len; i++) {
        const HeadHit *hit = &g_array_index(hits, HeadHit, i);
        counts.blocking += hit->blocks;
        counts.muted += passes_by_mute(comparison, hit);
        if (changes_count(changes, change_of_hit(hit->kind)))
            describe_hit(comparison, changes, hit);
    }
    return counts;
}

static void list_if_it_came_between(Comparison *comparison, Changes *changes, CommitView *head, int64_t issue) {
    g_autoptr(BranchStatus) at_head = commit_view_status(head, issue);
    g_autoptr(BranchStatus) at_base = base_status(comparison->base, issue);
    if (!status_is_unfixed(at_head->value) || status_is_unfixed(at_base->value))
        return;
    Change change = change_since(at_base->value);
    if (!changes_count(changes, change))
        return;
    const Lane *lane = branch_lane(head->view, at_head->decisive->lane);
    ChangeEntry entry =
        entry_begin(changes, issue, lane->branch, at_head->flaky, compare_is_muted(comparison->params, issue, lane));
    add_sentence(entry.reason, "Hit between base and head, and not shown gone since.");
    RegressionRange range = range_of(head->view, at_head);
    entry_set_range(&entry, comparison->params->db, &range);
    entry_add_lane(&entry, lane, NULL);
    entry_finish(&entry, changes, change);
}

void head_hits_list_between(Comparison *comparison, Changes *changes) {
    CommitView *head = comparison_head_on_base_branch(comparison);
    if (!head)
        return;
    g_autoptr(GArray) hit = head_hits_issues(comparison);
    g_autoptr(GArray) open = ids_new();
    commit_view_add_open_issues(head, open);
    ids_sort(open);
    for (unsigned i = 0; i < open->len; i++)
        if (ids_find(hit, ids_at(open, i)) < 0)
            list_if_it_came_between(comparison, changes, head, ids_at(open, i));
}

#include "app/grouping/settle.h"

#include "app/history.h"
#include "app/triage.h"
#include "app/triage/reopening.h"
#include "store/grouping/issue.h"
#include "store/grouping/site.h"
#include "store/triage/activity.h"

#include <inttypes.h>
#include <stdlib.h>

/* A site that has come into an issue. */
typedef struct {
    int64_t issue_id, site_id;
    bool is_new_issue;
} Filed;

#define APPEND(array, item)                                                                                            \
    g_array_append_vals((array) = (array) ?: g_array_new(false, false, sizeof(item)), &(item), 1)

void settling_clear(Settling *settling) {
    GArray **arrays[] = {&settling->ties,   &settling->sames,   &settling->moves, &settling->filed,
                         &settling->issues, &settling->emptied, &settling->freed};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_clear_pointer(arrays[i], g_array_unref);
}

void settling_note_tie(Settling *settling, Tie tie) {
    APPEND(settling->ties, tie);
}

void settling_note_same(Settling *settling, int64_t site_id, int64_t other_id) {
    Tie same = {site_id, other_id};
    APPEND(settling->sames, same);
}

void settling_check_place(Settling *settling, int64_t site_id, int64_t from, int64_t to) {
    g_autoptr(GArray) others = commit_site_find_same_place(settling->db, site_id, from, to);
    for (unsigned i = 0; i < others->len; i++)
        settling_note_same(settling, site_id, ids_at(others, i));
}

void settling_add_issue(Settling *settling, int64_t issue_id) {
    APPEND(settling->issues, issue_id);
}

static void note_move(Settling *settling, Move move) {
    APPEND(settling->moves, move);
}

void settling_merge(Settling *settling, int64_t issue_id, int64_t older_id) {
    issue_merge_into(settling->db, issue_id, older_id);
    note_move(settling, (Move){issue_id, older_id, .merged = true, MERGE_BY_HAND});
}

void settling_free_id(Settling *settling, int64_t issue_id) {
    APPEND(settling->freed, issue_id);
    settling_add_issue(settling, issue_resolve(settling->db, settling->project_id, issue_id));
}

void settling_note_findings_moved(Settling *settling, int64_t from_issue, int64_t to_issue) {
    note_move(settling, (Move){from_issue, to_issue});
}

void settling_note_findings_deleted(Settling *settling, int64_t issue_id) {
    APPEND(settling->emptied, issue_id);
    settling_add_issue(settling, issue_id);
}

int64_t settling_file(Settling *settling, int64_t site_id, int64_t issue_id) {
    Filed filed = {issue_id ?: issue_create(settling->db, settling->project_id, site_id, settling->now), site_id,
                   !issue_id};
    site_file_under(settling->db, site_id, filed.issue_id);
    APPEND(settling->filed, filed);
    return filed.issue_id;
}

void settling_note_shown(Settling *settling, int64_t site_id, int64_t issue_id) {
    Filed filed = {issue_id, site_id};
    APPEND(settling->filed, filed);
}

static int64_t issue_of(const Settling *settling, int64_t site_id) {
    return site_find(settling->db, site_id).issue_id;
}

/* Follows the ties from a site to the first that has an issue, or else to the first site of its bug. */
static int64_t end_of_ties(const Settling *settling, int64_t site_id) {
    for (int index; !issue_of(settling, site_id) && (index = ids_find(settling->ties, site_id)) >= 0;) {
        const Tie *tie = &g_array_index(settling->ties, Tie, index);
        if (!tie->other_id)
            break;
        site_id = tie->other_id;
    }
    return site_id;
}

/* Most ties only hang a new site on an issue, which then needs no look at the issue's other sites. */
static void follow_ties(Settling *settling) {
    g_array_sort(settling->ties, ids_compare);
    const Tie *ties = (const Tie *)settling->ties->data, *end = ties + settling->ties->len;
    /* A late upload shows an earlier site of a bug that has an issue already. */
    for (const Tie *tie = ties; tie < end; tie++) {
        int64_t first = tie->was_first && !tie->may_part && tie->other_id ? end_of_ties(settling, tie->other_id) : 0;
        if (first && !issue_of(settling, first) && issue_of(settling, tie->site_id))
            settling_file(settling, first, issue_of(settling, tie->site_id));
    }
    g_autofree int64_t *had_issue = g_new(int64_t, settling->ties->len);
    for (const Tie *tie = ties; tie < end; tie++)
        had_issue[tie - ties] = issue_of(settling, tie->site_id);
    for (const Tie *tie = ties; tie < end; tie++) {
        if (had_issue[tie - ties] || issue_of(settling, tie->site_id))
            continue;
        int64_t first = end_of_ties(settling, tie->site_id);
        int64_t issue = issue_of(settling, first) ?: settling_file(settling, first, 0);
        if (first != tie->site_id)
            settling_file(settling, tie->site_id, issue);
    }
    for (const Tie *tie = ties; tie < end; tie++) {
        int64_t own = had_issue[tie - ties], other = own && tie->other_id ? issue_of(settling, tie->other_id) : own;
        if (own && (tie->may_part || other != own)) {
            settling_add_issue(settling, own);
            settling_add_issue(settling, other);
        }
    }
}

static void follow_sames(Settling *settling) {
    for (unsigned i = 0; i < settling->sames->len; i++) {
        const Tie *same = &g_array_index(settling->sames, Tie, i);
        int64_t own = issue_of(settling, same->site_id), other = issue_of(settling, same->other_id);
        if (own != other) {
            settling_add_issue(settling, own);
            settling_add_issue(settling, other);
        }
    }
}

/* The sites of some issues, as they hang together. */
typedef struct {
    GArray *sites;     /* of SiteTies, by id. A root has the pin of its tree. */
    unsigned *parents; /* a union-find forest */
    int64_t *issues;   /* of each root */
} Forest;

static SiteTies *site_at(const Forest *forest, unsigned index) {
    return &g_array_index(forest->sites, SiteTies, index);
}

static unsigned root_of(const Forest *forest, unsigned index) {
    while (forest->parents[index] != index)
        index = forest->parents[index] = forest->parents[forest->parents[index]];
    return index;
}

static void tie_together(const Forest *forest, int64_t site_id, int64_t other_id) {
    int one = ids_find(forest->sites, site_id), other = ids_find(forest->sites, other_id);
    if (one < 0 || other < 0)
        return;
    unsigned kept = root_of(forest, other), gone = root_of(forest, one);
    int64_t *pin = &site_at(forest, kept)->pin, other_pin = site_at(forest, gone)->pin;
    if (*pin && other_pin && *pin != other_pin)
        return;
    *pin = *pin ?: other_pin;
    forest->parents[gone] = kept;
}

static void grow_forest(const Settling *settling, const Forest *forest) {
    g_autoptr(GHashTable) first_with_pin = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < forest->sites->len; i++) {
        SiteTies *site = site_at(forest, i), *first = g_hash_table_lookup(first_with_pin, &site->pin);
        forest->parents[i] = first ? (unsigned)(first - site_at(forest, 0)) : i;
        if (site->pin && !first)
            g_hash_table_insert(first_with_pin, &site->pin, site);
    }
    for (unsigned i = 0; i < forest->sites->len; i++)
        tie_together(forest, site_at(forest, i)->id, site_at(forest, i)->joined_to);
    g_autoptr(Query) same_as = same_as_query(settling->db, settling->project_id);
    while (query_next(same_as))
        tie_together(forest, query_int(same_as, 0), query_int(same_as, 1));
}

/*
 * A moved bug is often an issue of its own for a moment, until its source or its commit's other reports have come. It
 * then comes under the bug's triage, as it would have at once. Not so an issue that somebody has triaged, or one that a
 * commit has shown beside the other: there, somebody may have chosen to mute only one.
 */
static MergeKind merge_kind(const Settling *settling, const Anchor *kept, const Anchor *gone) {
    if (settling->cause == CAUSE_DECISION)
        return MERGE_BY_UNDO;
    bool is_newcomer =
        !gone->is_triaged && (settling->cause != CAUSE_UPLOAD || kept->first_commit != gone->first_commit);
    return is_newcomer ? MERGE_OF_NEWCOMER : MERGE_BY_RULES;
}

static void choose_ids(Settling *settling, const Forest *forest, GArray *anchors) {
    g_array_sort(anchors, ids_compare);
    for (unsigned i = 0; i < anchors->len; i++) {
        const Anchor *anchor = &g_array_index(anchors, Anchor, i);
        int64_t *issue = &forest->issues[root_of(forest, ids_find(forest->sites, anchor->site_id))], target = *issue;
        *issue = *issue ?: anchor->issue_id;
        if (target == anchor->merged_into)
            continue;
        issue_redirect(settling->db, anchor->issue_id, target);
        if (anchor->merged_into)
            continue;
        const Anchor *kept = &g_array_index(anchors, Anchor, ids_find(anchors, target));
        note_move(settling, (Move){anchor->issue_id, target, true, merge_kind(settling, kept, anchor)});
    }
}

/* Once the sites are loaded, so that those which are filed under such an id are filed anew. */
static void free_ids(Settling *settling) {
    for (unsigned i = 0; settling->freed && i < settling->freed->len; i++) {
        int64_t id = ids_at(settling->freed, i);
        note_move(settling, (Move){issue_resolve(settling->db, settling->project_id, id), id});
        issue_redirect(settling->db, id, 0);
    }
}

/* By the two issues, and a merge before the moves that it consists of. */
static int compare_moves(const void *a, const void *b) {
    const Move *one = a, *other = b;
    return ids_compare(&one->from, &other->from) ?: ids_compare(&one->to, &other->to) ?: other->merged - one->merged;
}

/* Sorts the moves from index `first` on, and keeps one for each two issues. */
static void sort_moves(GArray *moves, unsigned first) {
    Move *all = (Move *)moves->data;
    qsort(all + first, moves->len - first, sizeof *all, compare_moves);
    unsigned kept = first;
    for (unsigned i = first; i < moves->len; i++)
        if (kept == first || all[i].from != all[kept - 1].from || all[i].to != all[kept - 1].to)
            all[kept++] = all[i];
    g_array_set_size(moves, kept);
}

static void settle_issues(Settling *settling) {
    unsigned earlier_moves = settling->moves ? settling->moves->len : 0;
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(SiteTies));
    g_autoptr(GArray) anchors = g_array_new(false, false, sizeof(Anchor));
    for (unsigned i = 0; i < settling->issues->len; i++) {
        sites_load_ties(settling->db, ids_at(settling->issues, i), sites);
        issue_anchors_load(settling->db, ids_at(settling->issues, i), anchors);
    }
    g_array_sort(sites, ids_compare);
    g_autofree unsigned *parents = g_new(unsigned, sites->len);
    g_autofree int64_t *issues = g_new0(int64_t, sites->len);
    Forest forest = {sites, parents, issues};
    grow_forest(settling, &forest);
    free_ids(settling);
    choose_ids(settling, &forest, anchors);
    for (unsigned i = 0; i < sites->len; i++) {
        const SiteTies *site = site_at(&forest, i);
        int64_t *issue = &issues[root_of(&forest, i)];
        if (!*issue)
            *issue = settling_file(settling, site->id, 0);
        else if (*issue != site->filed_under &&
                 *issue != issue_resolve(settling->db, settling->project_id, site->filed_under))
            site_file_under(settling->db, site->id, *issue);
        if (*issue != site->issue_id)
            note_move(settling, (Move){site->issue_id, *issue});
    }
    if (settling->moves)
        sort_moves(settling->moves, earlier_moves);
}

static void log_move(const Settling *settling, const Move *move) {
    json_auto_t *details =
        json_pack("{sI sI so}", "from", (json_int_t)move->from, "to", (json_int_t)move->to, "text",
                  json_sprintf(move->merged ? "found that #%" PRId64 " is the same bug as #%" PRId64 ", and merged them"
                                            : "found that some sites of #%" PRId64
                                              " are another bug, and moved them to #%" PRId64,
                               move->from, move->to));
    activity_add(settling->db, move->to, NULL, "regrouped", details, settling->now);
    if (!move->merged)
        activity_add(settling->db, move->from, NULL, "regrouped", details, settling->now);
}

/* A new bug can pass for a known one until its source has come. Nobody has heard of it by the time that they part. */
static StatusNews news_of(const Settling *settling, const Move *move) {
    if (settling->cause == CAUSE_DECISION || settling->cause == CAUSE_RULES)
        return ANNOUNCE_NOTHING;
    return move->merged ? ANNOUNCE_CHANGES : ANNOUNCE_FIRST_HIT;
}

/*
 * Lanes follow the hits step by step, in the order of the moves: findings may go from #1 to #2, and their site then to
 * #3 while #2 merges into #1. So no issue loses its lanes before the last step.
 */
static void move_history(const Settling *settling) {
    const Move *moves = (const Move *)settling->moves->data, *end = moves + settling->moves->len;
    for (const Move *move = moves; move < end; move++)
        if (issue_resolve(settling->db, settling->project_id, move->to))
            history_sites_moved(settling->db, move->from, move->to, news_of(settling, move));
    for (const Move *move = moves; move < end; move++)
        history_drop_if_emptied(settling->db, move->from);
}

/* Leaves what the moves come to: each goes to a live issue, and no two are the same. */
static void sum_up_moves(const Settling *settling) {
    GArray *moves = settling->moves;
    for (unsigned i = moves->len; i-- > 0;) {
        Move *move = &g_array_index(moves, Move, i);
        move->to = issue_resolve(settling->db, settling->project_id, move->to);
        if (move->to == move->from || !move->to)
            g_array_remove_index_fast(moves, i);
    }
    sort_moves(moves, 0);
}

static void describe_moved(const Settling *settling, const Move *move) {
    Db *db = settling->db;
    if (move->merged && settling->cause == CAUSE_DECISION) {
        issue_describe_with(db, move->to, issue_shown_site(db, move->from));
    } else {
        issue_describe(db, move->from);
        issue_describe(db, move->to);
    }
}

static void announce_moves(const Settling *settling) {
    move_history(settling);
    sum_up_moves(settling);
    const Move *moves = (const Move *)settling->moves->data, *end = moves + settling->moves->len;
    for (const Move *move = moves; move < end; move++)
        describe_moved(settling, move);
    triage_sites_moved(settling->db, settling->project_id, moves, settling->moves->len, settling->now);
    for (const Move *move = moves; move < end && settling->cause != CAUSE_DECISION; move++)
        log_move(settling, move);
}

/* An issue that has gained or lost hits may have to reopen, or be resolved again. */
static void check_resolutions(const Settling *settling) {
    g_autoptr(GArray) issues = settling->emptied ? g_array_copy(settling->emptied) : ids_new();
    for (unsigned i = 0; settling->moves && i < settling->moves->len; i++) {
        ids_add(issues, g_array_index(settling->moves, Move, i).from);
        ids_add(issues, g_array_index(settling->moves, Move, i).to);
    }
    ids_sort(issues);
    /* While a report is derived again, its findings are not stored. */
    bool has_all_hits = settling->cause != CAUSE_RULES;
    for (unsigned i = 0; i < issues->len; i++)
        if (issue_resolve(settling->db, settling->project_id, ids_at(issues, i)) == ids_at(issues, i))
            reopening_check_issue(settling->db, ids_at(issues, i), has_all_hits, settling->now);
}

static void describe_filed(const Settling *settling) {
    g_autoptr(GArray) changed = ids_new();
    for (unsigned i = 0; i < settling->filed->len; i++) {
        const Filed *filed = &g_array_index(settling->filed, Filed, i);
        if (filed->is_new_issue || issue_describe_with(settling->db, filed->issue_id, filed->site_id))
            ids_add(changed, filed->issue_id);
    }
    ids_sort(changed);
    for (unsigned i = 0; i < changed->len; i++)
        if (settling->cause == CAUSE_UPLOAD)
            triage_issue_described_by_upload(settling->db, ids_at(changed, i));
        else
            triage_issue_described(settling->db, settling->project_id, ids_at(changed, i));
}

/* An issue without sites goes. The search text of the others must not keep what only a deleted report showed. */
static void tidy_emptied(const Settling *settling) {
    ids_sort(settling->emptied);
    for (unsigned i = 0; i < settling->emptied->len; i++) {
        int64_t issue = ids_at(settling->emptied, i);
        if (issue_anchor_or_delete(settling->db, issue)) {
            issue_describe(settling->db, issue);
            triage_issue_described(settling->db, settling->project_id, issue);
        }
    }
}

bool settle(Settling *settling) {
    if (settling->ties)
        follow_ties(settling);
    if (settling->sames)
        follow_sames(settling);
    if (settling->emptied)
        tidy_emptied(settling);
    if (ids_sort(settling->issues))
        settle_issues(settling);
    if (settling->filed)
        describe_filed(settling);
    if (settling->moves)
        announce_moves(settling);
    if (settling->moves || settling->emptied)
        check_resolutions(settling);
    return settling->ties || settling->issues;
}

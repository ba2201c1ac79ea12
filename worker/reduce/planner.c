#include "worker/reduce/planner.h"

#include "worker/reduce/coverage.h"
#include "worker/reduce/cuts/cuts.h"
#include "worker/reduce/edit.h"
#include "worker/reduce/needs.h"
#include "worker/reduce/track_record.h"

/* A set grows while it has this chance to keep the fault. */
static const double EVEN_CHANCE = 0.45;
/* Risks: of a cut that may join any set, of one that has been tried, and the most that a cut is given. */
static const double SAFE = 0.005, FAILED_BEFORE = 0.85, WORKED_BEFORE = 0.05, MAX_RISK = 0.97;

/* A cut with no more risk than this is expected to work, so the round's later sets leave what it removes alone. */
static const double LIKELY_TO_WORK = 0.5;

/* Once a round has MIN_SETS, it takes no set that saves less than one SMALL_SHARE-th of its best. */
enum { MIN_SETS = 2, SMALL_SHARE = 20 };

typedef enum { UNTRIED, WORKED, FAILED, FAILED_IN_EARLIER_PASS } CutResult;

struct Planner {
    Values *values;       /* optional */
    GHashTable *coverage; /* see coverage.h */
    GHashTable *results;  /* from a cut's key to its CutResult */
    GPtrArray *failures;  /* of GArray of uint64_t: the sets of several cuts that failed in this pass */
    TrackRecord *record;
    bool has_progressed;
};

Planner *planner_new(void) {
    Planner *planner = g_new(Planner, 1);
    *planner =
        (Planner){NULL, g_hash_table_new(NULL, NULL), g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                  g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref), track_record_new()};
    return planner;
}

void planner_free(Planner *planner) {
    if (!planner)
        return;
    values_free(planner->values);
    g_hash_table_unref(planner->coverage);
    g_hash_table_unref(planner->results);
    g_ptr_array_unref(planner->failures);
    track_record_free(planner->record);
    g_free(planner);
}

void planner_set_values(Planner *planner, Values *values) {
    values_free(planner->values);
    planner->values = values;
}

void planner_set_coverage(Planner *planner, GHashTable *coverage) {
    g_hash_table_unref(planner->coverage);
    planner->coverage = coverage;
}

static CutResult result_of(const Planner *planner, uint64_t key) {
    return GPOINTER_TO_INT(g_hash_table_lookup(planner->results, &key));
}

static void set_result(Planner *planner, uint64_t key, CutResult result) {
    g_hash_table_insert(planner->results, g_memdup2(&key, sizeof key), GINT_TO_POINTER(result));
}

static GArray *cut_keys(const GPtrArray *cuts) {
    GArray *keys = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < cuts->len; i++)
        g_array_append_val(keys, ((const Cut *)cuts->pdata[i])->key);
    return keys;
}

void planner_note_success(Planner *planner, const GPtrArray *cuts) {
    planner->has_progressed = true;
    track_record_add(planner->record, cuts, true);
    for (unsigned i = 0; i < cuts->len; i++)
        set_result(planner, ((const Cut *)cuts->pdata[i])->key, WORKED);
}

void planner_note_late_failure(Planner *planner, const GArray *keys) {
    for (unsigned i = 0; i < keys->len; i++) {
        uint64_t key = g_array_index(keys, uint64_t, i);
        if (keys->len == 1 || result_of(planner, key) == WORKED)
            set_result(planner, key, keys->len == 1 ? FAILED : UNTRIED);
    }
    if (keys->len > 1)
        g_ptr_array_add(planner->failures, g_array_copy((GArray *)keys));
}

void planner_note_failure(Planner *planner, const GPtrArray *cuts) {
    g_autoptr(GArray) keys = cut_keys(cuts);
    planner_note_late_failure(planner, keys);
    track_record_add(planner->record, cuts, false);
}

bool planner_next_pass(Planner *planner) {
    GHashTableIter results;
    void *result;
    for (g_hash_table_iter_init(&results, planner->results); g_hash_table_iter_next(&results, NULL, &result);)
        if (GPOINTER_TO_INT(result) == FAILED)
            g_hash_table_iter_replace(&results, GINT_TO_POINTER(FAILED_IN_EARLIER_PASS));
    g_ptr_array_set_size(planner->failures, 0);
    bool has_progressed = planner->has_progressed;
    planner->has_progressed = false;
    return has_progressed;
}

static double *find_needs(const Planner *planner, const Program *program) {
    const Outline *outline = program->outline;
    double *needs = needs_of_anchors(program);
    for (int node = 1; node < outline->node_count; node++) {
        const Token *first = &outline->tokens[outline->nodes[node].first];
        CutResult result =
            MAX(result_of(planner, cut_key(CUT_DELETE, first)), result_of(planner, cut_key(CUT_UNUSED, first)));
        if (result >= FAILED || node_is_main(outline, node))
            needs_set(outline, node, result == FAILED ? 1 : FAILED_BEFORE, needs);
    }
    needs_spread(program, needs);
    return needs;
}

/* `threshold` is how likely to stay a node must be for the cuts inside it. */
static CutList *list_cuts(const Planner *planner, const Program *program, double threshold) {
    const Outline *outline = program->outline;
    CutList *list = cut_list_new(program, find_needs(planner, program), planner->coverage);
    const double *needs = list->needs;
    g_autofree bool *is_garbage = program_garbage(program, NULL);
    for (int node = 1; node < outline->node_count;) {
        const Node *at = &outline->nodes[node];
        cuts_of_deletion(list, node, is_garbage[node]);
        bool stays = at->kind == NODE_SCOPE || needs[node] >= (is_garbage[node] ? MIN(4 * threshold, 1) : threshold);
        /* Finer cuts are many, and wasted on what goes whole, so they wait longer. */
        if (stays && needs[node] >= 2 * threshold) {
            cuts_of_wrapping(list, node);
            cuts_of_declaration(list, node);
            cuts_of_template(list, node);
            cuts_of_inlining(list, node);
            cuts_of_object(list, node);
            if (!program->anchors.keeps_values)
                cuts_of_expressions(list, node);
        }
        node = stays ? node + 1 : at->after;
    }
    if (planner->values)
        cuts_of_values(list, planner->values);
    cuts_of_coverage(list, is_garbage);
    cuts_of_directives(list);
    cuts_of_qualifiers(list);
    return list;
}

/* Raises the risks of a failed set's cuts, unless the failure is explained or one of them has gone untried. */
static void blame(const Planner *planner, const GArray *keys, GHashTable *by_key) {
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    double all_harmless = 1;
    for (unsigned i = 0; i < keys->len; i++) {
        uint64_t key = g_array_index(keys, uint64_t, i);
        Cut *cut = g_hash_table_lookup(by_key, &key);
        if (result_of(planner, key) == FAILED || (!cut && result_of(planner, key) != WORKED))
            return;
        if (cut && result_of(planner, key) != WORKED) {
            g_ptr_array_add(suspects, cut);
            all_harmless *= 1 - cut->risk;
        }
    }
    for (unsigned i = 0; i < suspects->len; i++) {
        Cut *cut = suspects->pdata[i];
        cut->risk = MIN(cut->risk / (1 - all_harmless), MAX_RISK);
    }
}

static int most_rewarding_first(const void *left, const void *right) {
    const Cut *a = *(const Cut *const *)left, *b = *(const Cut *const *)right;
    double reward_a = a->gain * (1 - a->risk) / a->risk, reward_b = b->gain * (1 - b->risk) / b->risk;
    if (a->turn != b->turn)
        return (int)b->turn - (int)a->turn;
    return (reward_a < reward_b) - (reward_a > reward_b);
}

static double risk_of(const Planner *planner, const Cut *cut, CutResult result) {
    if (result == WORKED)
        return WORKED_BEFORE;
    double risk = track_record_risk(planner->record, cut);
    return result == UNTRIED ? risk : MAX(risk, FAILED_BEFORE);
}

/* Of Cut: those that are still to be tried, in that order. */
static GPtrArray *rank_cuts(const Planner *planner, const CutList *list) {
    GPtrArray *open = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (Cut *cut = (Cut *)list->cuts->data; cut < (Cut *)list->cuts->data + list->cuts->len; cut++) {
        CutResult result = result_of(planner, cut->key);
        if (result == FAILED || (cut->node == NONE && !cut->splices->len) || g_hash_table_contains(by_key, &cut->key))
            continue;
        double risk = risk_of(planner, cut, result);
        cut->risk = MIN(risk, MAX_RISK);
        g_hash_table_insert(by_key, &cut->key, cut);
        g_ptr_array_add(open, cut);
    }
    for (unsigned i = 0; i < planner->failures->len; i++)
        blame(planner, planner->failures->pdata[i], by_key);
    g_ptr_array_sort(open, most_rewarding_first);
    return open;
}

static bool fits(const CutSet *set, double chance, const Cut *cut) {
    const Cut *first = set->cuts->len ? set->cuts->pdata[0] : NULL;
    return !first || (chance * (1 - cut->risk) >= EVEN_CHANCE && (cut->turn == first->turn || cut->risk < SAFE));
}

/* Takes cuts out of `open`. `round` has those of the earlier sets, whose insides are not worth a try now. */
static CutSet fill_set(Planner *planner, const Program *program, GPtrArray *open, Edit *round) {
    g_autoptr(Edit) edit = edit_new(program);
    CutSet set = {g_ptr_array_new()};
    double chance = 1;
    for (unsigned i = 0; i < open->len && chance > EVEN_CHANCE; i++) {
        Cut *cut = open->pdata[i];
        if (!cut || !fits(&set, chance, cut) || (cut->risk <= LIKELY_TO_WORK && edit_covers(round, cut)))
            continue;
        EditOutcome outcome = edit_add(edit, cut);
        if (outcome == EDIT_IMPOSSIBLE)
            set_result(planner, cut->key, FAILED);
        if (outcome != EDIT_OVERLAPS)
            open->pdata[i] = NULL;
        if (outcome != EDIT_MADE)
            continue;
        g_ptr_array_add(set.cuts, cut);
        chance *= 1 - cut->risk;
        if (cut->risk <= LIKELY_TO_WORK)
            edit_add(round, cut);
    }
    set.tokens = set.cuts->len ? edit_finish(edit) : NULL;
    return set;
}

static void cut_set_clear(void *data) {
    CutSet *set = data;
    g_ptr_array_unref(set->cuts);
    g_clear_pointer(&set->tokens, g_array_unref);
}

static int tokens_saved(const Program *program, const CutSet *set) {
    return (int)tokens_count(program->outline->program) - (int)tokens_count(set->tokens);
}

/* A number for a name saves little or nothing by itself, but frees what computed it. */
static bool sets_values(const CutSet *set) {
    return ((const Cut *)set->cuts->pdata[0])->turn == TURN_OF_VALUES;
}

/* Whether it learnt anything, from a set that needs no try. */
static bool fill_sets(Planner *planner, const Program *program, Plan *plan, int count) {
    g_autoptr(GPtrArray) open = rank_cuts(planner, plan->list);
    g_autoptr(Edit) round = edit_new(program);
    bool has_learnt = false;
    int most_saved = 0;
    for (bool has_more = true; has_more && (int)plan->sets->len < count;) {
        CutSet set = fill_set(planner, program, open, round);
        has_more = set.tokens;
        int saved = has_more ? tokens_saved(program, &set) : 0;
        bool has_values = has_more && sets_values(&set);
        most_saved = MAX(most_saved, saved);
        /* A round waits for all its runs, so a set that saves little must not hold up the next step of a large cut. */
        if (saved > 0 && !has_values && plan->sets->len >= MIN_SETS && saved * SMALL_SHARE < most_saved) {
            cut_set_clear(&set);
            break;
        }
        if (saved > 0 || has_values) {
            g_array_append_val(plan->sets, set);
            continue;
        }
        g_autoptr(GArray) keys = cut_keys(set.cuts);
        planner_note_late_failure(planner, keys);
        has_learnt |= has_more;
        cut_set_clear(&set);
    }
    return has_learnt;
}

Plan planner_plan(Planner *planner, const Program *program, int count) {
    Plan plan = {.sets = g_array_new(false, false, sizeof(CutSet))};
    g_array_set_clear_func(plan.sets, cut_set_clear);
    for (double threshold = LIKELY_TO_STAY;;) {
        plan.list = list_cuts(planner, program, threshold);
        bool has_learnt = fill_sets(planner, program, &plan, count);
        if (plan.sets->len || (!has_learnt && threshold == 0))
            return plan;
        threshold = has_learnt ? threshold : 0;
        cut_list_free(plan.list);
    }
}

void plan_clear(Plan *plan) {
    g_clear_pointer(&plan->sets, g_array_unref);
    g_clear_pointer(&plan->list, cut_list_free);
}

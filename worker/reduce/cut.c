#include "worker/reduce/cut.h"

#include "base/hash.h"

/* No cut is certain: when a set fails, its cuts share the blame by their risks. */
static const double MIN_RISK = 1e-6;

static void splice_clear(void *splice) {
    g_clear_pointer(&((Splice *)splice)->tokens, g_array_unref);
}

static void cut_clear(void *cut) {
    g_array_unref(((Cut *)cut)->splices);
}

/* Each use of a symbol carries its share of the declaration. Most things are declared before they are used. */
static double *weigh(const Program *program) {
    const Outline *outline = program->outline;
    const Symbols *symbols = program->symbols;
    double *before = g_new0(double, outline->token_count + 1);
    g_autofree double *declared = g_new0(double, symbols->symbols->len + 1);
    for (int at = 0; at < outline->token_count; at++) {
        before[at + 1] = before[at] + outline->tokens[at].size;
        FOR_EACH_USE(symbols, at, at + 1, use) {
            before[at + 1] += declared[use->symbol] / symbol_at(symbols, use->symbol)->uses->len;
        }
        for (int node = outline->node_of[at]; node > 0 && outline->nodes[node].end == at + 1;
             node = outline->nodes[node].parent)
            if (symbols->declares[node] != NONE)
                declared[symbols->declares[node]] += before[at + 1] - before[outline->nodes[node].first];
    }
    return before;
}

static int find_element_type(const Outline *outline) {
    static const char *const ELEMENTS[] = {"float", "double", "int"};
    for (size_t i = 0; i < G_N_ELEMENTS(ELEMENTS); i++)
        for (int at = 0; at < outline->token_count; at++)
            if (token_is(outline, at, ELEMENTS[i]))
                return at;
    return NONE;
}

CutList *cut_list_new(const Program *program, double *needs, GHashTable *coverage) {
    CutList *list = g_new(CutList, 1);
    *list = (CutList){program,          program->outline,
                      program->symbols, needs,
                      coverage,         g_array_new(false, false, sizeof(Cut)),
                      weigh(program),   find_element_type(program->outline)};
    g_array_set_clear_func(list->cuts, cut_clear);
    return list;
}

void cut_list_free(CutList *list) {
    if (!list)
        return;
    g_array_unref(list->cuts);
    g_free(list->needs);
    g_free(list->weight_before);
    g_free(list);
}

uint64_t cut_key(const char *sort, const Token *token) {
    return hash_number(hash_text(0, sort), token->id);
}

static Cut *last_cut(const CutList *list) {
    return &g_array_index(list->cuts, Cut, list->cuts->len - 1);
}

Cut *cut_add(CutList *list, const char *sort, int token, double risk) {
    risk = MAX(risk, MIN_RISK);
    Cut cut = {cut_key(sort, &list->outline->tokens[token]),        sort, risk, risk, .node = NONE,
               .splices = g_array_new(false, false, sizeof(Splice))};
    g_array_set_clear_func(cut.splices, splice_clear);
    g_array_append_val(list->cuts, cut);
    return last_cut(list);
}

Cut *cut_add_deletion(CutList *list, const char *sort, int node, double risk) {
    Cut *cut = cut_add(list, sort, list->outline->nodes[node].first, risk);
    cut->node = node;
    cut->gain = cut_list_weight(list, list->outline->nodes[node].first, list->outline->nodes[node].end);
    return cut;
}

void cut_drop_last(CutList *list) {
    g_array_set_size(list->cuts, list->cuts->len - 1);
}

static void add_splice(CutList *list, Splice splice) {
    g_array_append_val(last_cut(list)->splices, splice);
    last_cut(list)->gain += cut_list_weight(list, splice.first, splice.end);
}

GArray *cut_replace(CutList *list, int first, int end) {
    GArray *tokens = tokens_new();
    add_splice(list, (Splice){first, end, tokens});
    return tokens;
}

void cut_replace_with(CutList *list, int first, int end, const char *text) {
    tokens_add_text(cut_replace(list, first, end), list->outline, text);
}

void cut_remove(CutList *list, int first, int end) {
    if (first < end)
        add_splice(list, (Splice){first, end});
}

void cut_remove_item(CutList *list, int first, int end) {
    add_splice(list, (Splice){first, end, .is_item = true});
}

void tokens_add_text(GArray *tokens, const Outline *outline, const char *text) {
    tokens_read(tokens, outline->pool, text, strlen(text));
}

void tokens_add_range(GArray *tokens, const Outline *outline, int first, int end) {
    g_array_append_vals(tokens, outline->tokens + first, end - first);
}

/* Cuts that change a declaration together with its uses. */
#include "worker/reduce/cuts/cuts.h"

#include "worker/reduce/effects.h"

#define SPECIFIERS "static inline constexpr virtual extern __device__ __host__ __forceinline__"

/* One place in the lists that have from `least` to `most` items: a call may leave out those that have a default. */
typedef struct {
    unsigned place, least, most;
} ListItem;

static void remove_list_item(CutList *list, int open, ListItem item) {
    g_autoptr(GArray) starts = list_starts(list->outline, open);
    unsigned count = starts->len - 1;
    if (count > item.place && count >= item.least && count <= item.most)
        cut_remove_item(list, int_at(starts, item.place), int_at(starts, item.place + 1) - 1);
}

/* The bracket of the arguments in `f(…)`, `T name(…)`, `T name = {…}` and the like; else NONE. */
static int arguments_after(const Outline *outline, int use, bool is_type) {
    int open = token_call(outline, use);
    if (open != NONE || !is_type)
        return open;
    open = token_is(outline, use + 1, "<") ? token_skip(outline, use + 1) : use + 1;
    open += token_is_name(outline, open);
    open += token_is(outline, open, "=") && token_is(outline, open + 1, "{");
    bool is_declaring = open < outline->token_count && outline->nodes[outline->node_of[open]].parameters == open;
    return token_is(outline, open, "( {") && outline->partner[open] > open && !is_declaring ? open : NONE;
}

static bool names_a_type(const CutList *list, const Symbol *symbol) {
    for (unsigned i = 0; i < symbol->declarations->len; i++)
        if (list->outline->nodes[int_at(symbol->declarations, i)].kind == NODE_TYPE)
            return true;
    return false;
}

static void remove_arguments(CutList *list, const Symbol *symbol, const char *brackets, ListItem item) {
    const Outline *outline = list->outline;
    bool is_type = names_a_type(list, symbol);
    for (unsigned i = 0; i < symbol->uses->len; i++) {
        int open = arguments_after(outline, int_at(symbol->uses, i), is_type);
        if (!token_is(outline, open, brackets))
            continue;
        /* `T t();` would declare a function. */
        if (item.most == 1 && outline->nodes[outline->node_of[open]].name == open - 1)
            cut_remove(list, open, token_skip(outline, open));
        else
            remove_list_item(list, open, item);
    }
}

static bool is_unused(const CutList *list, int node) {
    const Symbol *symbol = symbol_of(list->symbols, node);
    return !symbol || symbol->uses->len == 0;
}

/* A cut changes every function of one name alike, which seldom suits overloads and overrides. */
static double risk_for_namesakes(const Outline *outline, const Symbol *symbol, double usual) {
    int definitions = 0;
    for (unsigned i = 0; i < symbol->declarations->len; i++)
        definitions += outline->nodes[int_at(symbol->declarations, i)].kind == NODE_FUNCTION;
    return definitions > 1 ? 0.7 : usual;
}

/* How many of its `count` parameters come before the first that any declaration gives a default. */
static unsigned count_required(const Outline *outline, const Symbol *symbol, unsigned count) {
    for (unsigned i = 0; i < symbol->declarations->len; i++) {
        int open = outline->nodes[int_at(symbol->declarations, i)].parameters;
        g_autoptr(GArray) starts = open == NONE ? NULL : list_starts(outline, open);
        for (unsigned place = 0; starts && starts->len - 1 == count && place < count; place++)
            if (token_find(outline, int_at(starts, place), int_at(starts, place + 1) - 1, "=") <
                int_at(starts, place + 1) - 1)
                return place;
    }
    return count;
}

/* Whether a cut of its parameters would miss a call: one in a macro, or through `auto kernel = scan<int>;`. */
static bool has_hidden_call(const CutList *list, const Symbol *symbol) {
    const Outline *outline = list->outline;
    for (unsigned i = 0; i < symbol->uses->len; i++) {
        int use = int_at(symbol->uses, i);
        if (!token_is_word(outline, use) || (token_is(outline, use - 1, "=") && token_call(outline, use) == NONE))
            return !names_a_type(list, symbol);
    }
    return false;
}

/* Whether a parameter's type names one of its template's, which a call may then leave the compiler to deduce. */
static bool may_be_deduced_from(const Outline *outline, const Node *function, const Node *parameter) {
    int end = token_is(outline, function->first, "template") ? token_skip(outline, function->first + 1) : 0;
    for (int name = function->first; name < end; name++)
        for (int at = parameter->first; token_is(outline, name - 1, "typename class") && at < parameter->end; at++)
            if (same_tokens(outline, name, at, 1))
                return true;
    return false;
}

static void remove_parameters(CutList *list, int function, const Symbol *symbol) {
    const Outline *outline = list->outline;
    g_autoptr(GArray) starts = list_starts(outline, outline->nodes[function].parameters);
    unsigned count = starts->len - 1;
    if (node_is_main(outline, function)) {
        if (count && is_unused(list, function + 1) && is_unused(list, function + (int)count)) {
            cut_add(list, "parameter", int_at(starts, 0), 0.02);
            cut_remove(list, int_at(starts, 0), int_at(starts, count) - 1);
        }
        return;
    }
    if (has_hidden_call(list, symbol))
        return;
    unsigned required = count_required(outline, symbol, count);
    for (unsigned place = 0; place < count; place++) {
        int first = int_at(starts, place);
        if (!is_unused(list, outline->node_of[first]) || token_is(outline, first, "..."))
            continue;
        bool may_be_needed =
            may_be_deduced_from(outline, &outline->nodes[function], &outline->nodes[outline->node_of[first]]);
        cut_add(list, "parameter", first, risk_for_namesakes(outline, symbol, may_be_needed ? 0.5 : 0.08));
        for (unsigned i = 0; i < symbol->declarations->len; i++)
            if (outline->nodes[int_at(symbol->declarations, i)].parameters != NONE)
                remove_list_item(list, outline->nodes[int_at(symbol->declarations, i)].parameters,
                                 (ListItem){place, count, count});
        remove_arguments(list, symbol, "( {", (ListItem){place, required, count});
    }
}

/* A field that is only ever set by its place in `T t = {…}` takes its values along. */
static void remove_fields(CutList *list, int type, const Symbol *symbol) {
    g_autoptr(GArray) fields = fields_of(list->outline, type);
    for (unsigned place = 0; place < fields->len; place++) {
        if (!is_unused(list, int_at(fields, place)))
            continue;
        const Cut *cut = cut_add_deletion(list, "field", int_at(fields, place), 0.1);
        remove_arguments(list, symbol, "{", (ListItem){place, fields->len, fields->len});
        if (cut->splices->len == 0)
            cut_drop_last(list);
    }
}

static void drop_result(CutList *list, int index, const Symbol *symbol) {
    const Outline *outline = list->outline;
    const Node *function = &outline->nodes[index];
    int body = body_of(outline, index);
    g_autoptr(GArray) returns = returns_of(outline, index);
    for (unsigned i = 0; i < symbol->uses->len; i++)
        if (!call_is_whole_statement(outline, int_at(symbol->uses, i)))
            return;
    if (!returns->len || !symbol->uses->len || token_is(outline, outline->nodes[int_at(returns, 0)].first + 1, ";"))
        return;
    cut_add(list, "result", function->name, risk_for_namesakes(outline, symbol, 0.1));
    for (unsigned i = 0; i < returns->len; i++) {
        const Node *statement = &outline->nodes[int_at(returns, i)];
        bool has_effect =
            range_has_call(outline, statement->first, statement->end) && !token_is(outline, statement->first + 1, "{");
        if (statement->end != outline->nodes[body].end - 1)
            cut_remove(list, statement->first + 1, statement->end - 1);
        else
            cut_remove(list, statement->first, has_effect ? statement->first + 1 : statement->end);
    }
    for (unsigned i = 0; i < symbol->declarations->len; i++) {
        const Node *declaration = &outline->nodes[int_at(symbol->declarations, i)];
        int first = declaration->first, end = callee_start(outline, declaration->name);
        if (token_is(outline, first, "template"))
            first = token_skip(outline, first + 1);
        while (token_is(outline, first, SPECIFIERS))
            first++;
        if (first < end)
            cut_replace_with(list, first, end, "void");
    }
}

/* A variable that never changes gives way to its value, where that is used once or is one token. */
static void propagate(CutList *list, int index, const Symbol *symbol) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[index];
    int first = node->name + 2, end = node->end - (node->kind != NODE_ITEM);
    if (!token_is(outline, node->name + 1, "=") || token_is(outline, first, "{ [") || first >= end ||
        !symbol->uses->len || (symbol->uses->len > 1 && end - first > 1))
        return;
    bool is_alias = end - first == 1 && declaration_of(list->symbols, first);
    for (unsigned i = 0; i < symbol->uses->len; i++) {
        int use = int_at(symbol->uses, i);
        if (!token_is_word(outline, use) || (!is_alias && use_effect(list->symbols, use) == EFFECT_CHANGES))
            return;
    }
    /* Until a function is called by its own name, its parameters can't go. */
    const Node *named = token_call(outline, first) == NONE ? declaration_of(list->symbols, first) : NULL;
    bool frees_function = named && named->kind == NODE_FUNCTION;
    Cut *cut = cut_add_deletion(list, "propagate", index, frees_function ? 0.02 : 0.2);
    for (unsigned i = 0; i < symbol->uses->len; i++) {
        int use = int_at(symbol->uses, i);
        GArray *tokens = cut_replace(list, callee_start(outline, use), use + 1);
        if (token_is(outline, use - 1, "= ( [ , <<< return") && token_is(outline, use + 1, "; ) ] , >>>"))
            tokens_add_range(tokens, outline, first, end);
        else
            tokens_add_operand(tokens, outline, first, end);
    }
    cut->gain =
        first - node->first + 2 + (frees_function ? outline->partner[named->parameters] - named->parameters : 0);
}

/* `int m, n; … n = 3;` can be `int m; … int n = 3;`. */
static void declare_at_first_value(CutList *list, int index, const Symbol *symbol) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[index];
    if (!starts_unset(outline, node) || !symbol->uses->len)
        return;
    int use = int_at(symbol->uses, 0);
    const Node *statement = &outline->nodes[outline->node_of[use]];
    const Node *holder = node_holder(outline, node);
    if (statement->first != use || statement->parent != holder->parent || !token_is(outline, use + 1, "="))
        return;
    cut_add_deletion(list, "first value", index, 0.05);
    GArray *tokens = cut_replace(list, use, use + 1);
    if (holder != node)
        tokens_add_range(tokens, outline, holder->first, (holder + 1)->first);
    tokens_add_range(tokens, outline, node->first, node->name + 1);
}

void cuts_of_declaration(CutList *list, int index) {
    const Node *node = &list->outline->nodes[index];
    const Symbol *symbol = symbol_of(list->symbols, index);
    if (!symbol || node->kind == NODE_PARAMETER)
        return;
    if (node_is_variable(list->outline, index)) {
        declare_at_first_value(list, index, symbol);
        propagate(list, index, symbol);
    }
    if (node->kind == NODE_TYPE)
        remove_fields(list, index, symbol);
    if (node->kind != NODE_FUNCTION)
        return;
    remove_parameters(list, index, symbol);
    drop_result(list, index, symbol);
}

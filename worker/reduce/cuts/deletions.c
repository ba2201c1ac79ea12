/* Cuts that delete a node, and how likely each is to lose the fault. */
#include "worker/reduce/cuts/cuts.h"

#include "worker/reduce/waiting.h"

/* The node in its class that declares a method which is defined outside; else NONE. */
static int declaration_in_class(const CutList *list, int function) {
    const Symbols *symbols = list->symbols;
    const Symbol *symbol = symbol_of(symbols, function);
    for (unsigned i = 0; symbols->owner[function] != NONE && i < symbol->declarations->len; i++) {
        int node = int_at(symbol->declarations, i);
        if (symbols->declares[list->outline->nodes[node].parent] == symbols->owner[function] &&
            same_parameters(list->outline, node, function))
            return node;
    }
    return NONE;
}

static bool has_definition_outside(const CutList *list, int member, const Symbol *symbol) {
    for (unsigned i = 0; i < symbol->declarations->len; i++)
        if (declaration_in_class(list, int_at(symbol->declarations, i)) == member)
            return true;
    return false;
}

/* The function's definition, if it has exactly one; else NONE. */
static int sole_definition(const Outline *outline, const Symbol *symbol) {
    int found = NONE, count = 0;
    for (unsigned i = 0; i < symbol->declarations->len; i++)
        if (outline->nodes[int_at(symbol->declarations, i)].kind == NODE_FUNCTION && count++ == 0)
            found = int_at(symbol->declarations, i);
    return count == 1 ? found : NONE;
}

/* Of deleting one of a name's declarations; 1 if that can't work. */
static double risk_alone(const CutList *list, int index, const Symbol *symbol) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[index];
    bool is_method = node_is_member(outline, index) || list->symbols->owner[index] != NONE;
    int definition = is_method || node->parameters == NONE ? NONE : sole_definition(outline, symbol);
    if (definition == index)
        return 1;
    if (definition != NONE)
        return symbol->uses->len && int_at(symbol->uses, 0) < outline->nodes[definition].first ? 0.9 : 0.05;
    if (node->kind != NODE_FUNCTION)
        return node->parameters != NONE ? 0.3 : 0.9;
    bool never_ran = cut_list_coverage(list, outline->nodes[body_of(outline, index)].first) == UNREACHED;
    return never_ran || token_is(outline, node->name - 1, "~") ? 0.3 : 0.9;
}

/* A function or a type that is in use goes with its last use. But a name may have other declarations, or be that of a
 * library's method too, and then only the compiler can tell whether this one is needed. */
static void delete_declared(CutList *list, int index, const Symbol *symbol, double need) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[index];
    /* A stack names a whole line, and so all the variables that it declares. */
    if (node->kind == NODE_ITEM && !symbol->uses->len && !range_has_call(outline, node->first, node->end))
        need = MIN(need, 0.1);
    if (node_is_variable(outline, index) && need < 1)
        cut_add_deletion(list, CUT_DELETE, index, need)->extent = WITH_USERS;
    bool is_ambiguous = symbol->declarations->len > 1 || node_is_member(outline, index);
    double risk = risk_alone(list, index, symbol);
    if (!is_ambiguous || risk >= 1 || node->kind == NODE_TYPE || has_definition_outside(list, index, symbol))
        return;
    cut_add_deletion(list, "delete alone", index, risk)->gain = node->end - node->first;
    int declaration = declaration_in_class(list, index);
    if (declaration != NONE)
        cut_remove(list, outline->nodes[declaration].first, outline->nodes[declaration].end);
}

static double risk_of_garbage(const Outline *outline, int index) {
    bool place_may_count =
        node_is_enumerator(outline, index) || (node_is_member(outline, index) && node_is_variable(outline, index));
    if (place_may_count)
        return 0.05;
    return outline->nodes[index].is_local ? 0.02 : 0.002;
}

/* An `assert(n > 0);` or its like, with no effect of its own. */
static bool is_plain_assertion(const Outline *outline, const Node *node) {
    bool is_plain = node->kind == NODE_STATEMENT && token_call(outline, node->first) != NONE &&
                    strcasestr(outline->tokens[node->first].text, "assert");
    for (int at = node->first + 1; is_plain && at < node->end; at++)
        is_plain = token_call(outline, at) == NONE && !token_is(outline, at, "= ++ --");
    return is_plain;
}

/* As in `n = 3` or `cudaMalloc(&n, 4)`. */
static bool may_set(const Outline *outline, int use) {
    return token_is(outline, use + 1, "=") || token_is(outline, use - 1, "&");
}

/* Whether the node gives a variable its first value, which is read after it. The compiler would warn of its loss. */
static bool sets_first_value(const CutList *list, const Node *node) {
    const Outline *outline = list->outline;
    FOR_EACH_USE(list->symbols, node->first, node->end, use) {
        const Symbol *symbol = symbol_at(list->symbols, use->symbol);
        const Node *variable = declaration_of(list->symbols, use->token);
        if (int_at(symbol->uses, 0) != use->token || !may_set(outline, use->token) || !starts_unset(outline, variable))
            continue;
        unsigned next = 1;
        while (next < symbol->uses->len && int_at(symbol->uses, next) < node->end)
            next++;
        if (next < symbol->uses->len && !may_set(outline, int_at(symbol->uses, next)) &&
            outline->nodes[node->parent].end > int_at(symbol->uses, next))
            return true;
    }
    return false;
}

static bool is_scalar(const Outline *outline, const Node *variable) {
    /* In `int low, high;` the type stands before the first item. */
    int end_of_type =
        token_is(outline, variable->name - 1, ",") ? outline->nodes[variable->parent + 1].first : variable->name;
    const char *before = outline->tokens[end_of_type - 1].text;
    return is_one_of(before, "* bool char short int long unsigned float double size_t") ||
           g_regex_match_simple("^u?int[0-9]+_t$", before, 0, 0);
}

/* In `int sum; scan(values, sum);` the call gives the first value. Without it, the variable starts at zero. */
static void zero_outputs(CutList *list, const Node *node) {
    const Outline *outline = list->outline;
    FOR_EACH_USE(list->symbols, node->first, node->end, use) {
        const Symbol *symbol = symbol_at(list->symbols, use->symbol);
        const Node *variable = declaration_of(list->symbols, use->token);
        if (int_at(symbol->uses, 0) == use->token && int_at(symbol->uses, symbol->uses->len - 1) >= node->end &&
            token_is(outline, use->token - 1, "( ,") && token_is(outline, use->token + 1, ") ,") &&
            starts_unset(outline, variable) && is_scalar(outline, variable)) {
            GArray *tokens = cut_replace(list, variable->name + 1, variable->name + 2);
            tokens_add_text(tokens, outline, " = 0");
            tokens_add_range(tokens, outline, variable->name + 1, variable->name + 2);
        }
    }
}

/* Some statements have an effect that no name in them shows. */
static double least_risk(const Outline *outline, const Node *node) {
    bool never_returns = outline->nodes[node->parent].is_body &&
                         token_find(outline, node->first, node->end, "exit abort throw") < node->end;
    if (never_returns || token_is(outline, node->first, "using case default break " WAIT_CALL))
        return 0.8;
    return node->is_local ? 0.03 : 0.3;
}

static void delete_statement(CutList *list, int index, double need) {
    const Node *node = &list->outline->nodes[index];
    cut_add_deletion(list, CUT_DELETE, index, MAX(need, least_risk(list->outline, node)))->extent = WITH_USERS;
    if (node->kind == NODE_STATEMENT)
        zero_outputs(list, node);
}

void cuts_of_deletion(CutList *list, int index, bool is_garbage) {
    double need = list->needs[index];
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[index];
    const Symbol *symbol = symbol_of(list->symbols, index);
    /* A control goes with its only branch. */
    const Node *parent = &outline->nodes[node->parent];
    bool is_only_branch = parent->kind == NODE_CONTROL && node->end == parent->end &&
                          !token_is(outline, node->first - 1, "else") &&
                          !range_has_call(outline, parent->first, node->first);
    if (node->is_body || is_only_branch || node->kind == NODE_PARAMETER || is_final_return(outline, node))
        return;
    if (is_garbage)
        cut_add_deletion(list, CUT_UNUSED, index, risk_of_garbage(outline, index))->extent = WITH_GARBAGE;
    else if (is_plain_assertion(outline, node))
        cut_add_deletion(list, CUT_DELETE, index, 0.004);
    else if (symbol)
        delete_declared(list, index, symbol, MAX(need, 0.03));
    else if (node->kind == NODE_FUNCTION || node->kind == NODE_ITEM)
        cut_add_deletion(list, CUT_DELETE, index, MAX(need, 0.4));
    else if (node->kind != NODE_DIRECTIVE && node->kind != NODE_SCOPE && need < 1 && !sets_first_value(list, node))
        delete_statement(list, index, need);
}

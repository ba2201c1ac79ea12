#include "worker/reduce/needs.h"

#include "worker/reduce/effects.h"

/* What a statement inherits from a variable that it changes, and a `return` from its function. */
static const double SHARE[] = {[EFFECT_READS] = 0, [EFFECT_MAY_CHANGE] = 0.12, [EFFECT_CHANGES] = 0.45};
static const double RETURN_SHARE = 0.6, READER_NEED = 0.3, NEGLIGIBLE = 0.03;
/* What a call gets of its function's need, if that has other calls too. */
static const double CALLER_SHARE = 0.5;

void needs_set(const Outline *outline, int node, double need, double *needs) {
    for (; node != NONE && needs[node] < need; node = outline->nodes[node].parent)
        needs[node] = need;
}

/* Whether it raised any. */
static bool raise_callers(const Program *program, int function, double *needs) {
    const Outline *outline = program->outline;
    const Symbol *symbol = symbol_of(program->symbols, function);
    for (unsigned i = 0; symbol && i < symbol->uses->len; i++)
        if (program_is_anchored(program, int_at(symbol->uses, i), int_at(symbol->uses, i) + 1))
            return false;
    bool has_raised = false;
    for (unsigned i = 0; symbol && i < symbol->uses->len; i++) {
        int caller = outline->node_of[int_at(symbol->uses, i)];
        double need = symbol->uses->len == 1 ? needs[function] : MIN(needs[function], CALLER_SHARE);
        has_raised |= needs[caller] < need;
        needs_set(outline, caller, need, needs);
    }
    return has_raised;
}

double *needs_of_anchors(const Program *program) {
    const Outline *outline = program->outline;
    double *needs = g_new0(double, outline->node_count);
    for (int at = 0; at < outline->token_count; at++)
        if (program_is_anchored(program, at, at + 1))
            needs_set(outline, outline->node_of[at], 1, needs);
    for (bool has_raised = true; has_raised;) {
        has_raised = false;
        for (int node = 0; node < outline->node_count; node++)
            if (outline->nodes[node].kind == NODE_FUNCTION && needs[node] > 0)
                has_raised |= raise_callers(program, node, needs);
    }
    return needs;
}

typedef struct {
    const Program *program;
    const Outline *outline;
    double *needs, *symbol_needs;
    const bool *is_late; /* for each token */
    GQueue raised;       /* nodes whose need is still to be passed on */
} Spread;

static void raise_node(Spread *spread, int node, double need) {
    if (need <= spread->needs[node] || need < NEGLIGIBLE)
        return;
    spread->needs[node] = need;
    g_queue_push_tail(&spread->raised, GINT_TO_POINTER(node));
}

static void raise_returns(Spread *spread, int function, double need) {
    const Outline *outline = spread->outline;
    for (int node = function + 1; node < outline->nodes[function].after; node++)
        if (token_is(outline, outline->nodes[node].first, "return") &&
            !token_is(outline, outline->nodes[node].first + 1, ";"))
            raise_node(spread, node, need * RETURN_SHARE);
}

static void raise_symbol(Spread *spread, int index, double need) {
    if (need <= spread->symbol_needs[index])
        return;
    spread->symbol_needs[index] = need;
    const Symbol *symbol = symbol_at(spread->program->symbols, index);
    bool is_variable = false;
    for (unsigned i = 0; i < symbol->declarations->len; i++) {
        int declaration = int_at(symbol->declarations, i);
        raise_node(spread, declaration, need);
        is_variable |= node_is_variable(spread->outline, declaration);
        if (spread->outline->nodes[declaration].kind == NODE_FUNCTION)
            raise_returns(spread, declaration, need);
    }
    for (unsigned i = 0; is_variable && i < symbol->uses->len; i++) {
        int token = int_at(symbol->uses, i);
        if (!spread->is_late[token])
            raise_node(spread, spread->outline->node_of[token],
                       need * SHARE[use_effect(spread->program->symbols, token)]);
    }
}

/* An optimiser drops a faulting read unless its value is used. */
static void raise_readers(Spread *spread, int index) {
    const Symbols *symbols = spread->program->symbols;
    const Node *node = &spread->outline->nodes[index], *assigned = declaration_of(symbols, node->first);
    const Symbol *symbol =
        symbol_of(symbols, node->name != NONE || !assigned ? index : (int)(assigned - spread->outline->nodes));
    bool is_element = token_find(spread->outline, node->first, node->end, "[") <
                      token_find(spread->outline, node->first, node->end, ASSIGNMENTS);
    for (unsigned i = 0; symbol && !is_element && i < symbol->uses->len; i++)
        if (int_at(symbol->uses, i) >= node->end)
            raise_node(spread, spread->outline->node_of[int_at(symbol->uses, i)], READER_NEED);
}

/* What a function puts in a reference may be what it is called for. */
static bool is_output_parameter(const Symbols *symbols, int index) {
    const Node *node = &symbols->outline->nodes[index];
    return node->kind == NODE_PARAMETER && symbols->declares[index] != NONE &&
           token_is(symbols->outline, node->name - 1, "&") && !token_is(symbols->outline, node->first, "const");
}

static void pass_on(Spread *spread, int index) {
    const Outline *outline = spread->outline;
    const Node *node = &outline->nodes[index], *parent = &outline->nodes[node->parent];
    double need = spread->needs[index];
    if (node->is_local && (node->kind == NODE_STATEMENT || node->kind == NODE_DECLARATION) &&
        program_is_pinned(spread->program, node->first, node->first + 1))
        raise_readers(spread, index);
    if (is_output_parameter(spread->program->symbols, index))
        raise_symbol(spread, spread->program->symbols->declares[index], need);
    /* A function is needed for being called, and a type for being used, not for what is in them. */
    if (parent->kind != NODE_FUNCTION && parent->kind != NODE_TYPE)
        raise_node(spread, node->parent, need);
    FOR_EACH_CHILD(outline, index, child) {
        if (outline->nodes[child].is_body || outline->nodes[child].kind == NODE_PARAMETER)
            raise_node(spread, child, need);
    }
    FOR_EACH_USE(spread->program->symbols, node->first, node->end, use) {
        if (outline->node_of[use->token] != index)
            continue;
        /* To set a variable takes its declaration, and none of its earlier values. */
        if (use->token == node->first && token_is(outline, use->token + 1, "="))
            raise_node(spread, int_at(symbol_at(spread->program->symbols, use->symbol)->declarations, 0), need);
        else
            raise_symbol(spread, use->symbol, need);
    }
}

/* What a function does after its last statement on the stack, and after any loop around that, comes too late. */
static bool *find_late_tokens(const Outline *outline, GHashTable *on_stack) {
    bool *is_late = g_new0(bool, outline->token_count + 1);
    for (int at = outline->token_count - 1, done = NONE; at >= 0; at--) {
        int node = outline->node_of[at], end = outline->nodes[node].end;
        if (!outline->nodes[node].is_local || !id_set_has(on_stack, &outline->tokens[at]))
            continue;
        for (; outline->nodes[node].is_local; node = outline->nodes[node].parent)
            if (token_is(outline, outline->nodes[node].first, "for while do"))
                end = outline->nodes[node].end;
        for (; node != done && end < outline->nodes[node].end; end++)
            is_late[end] = true;
        done = node;
    }
    return is_late;
}

void needs_spread(const Program *program, double *needs) {
    g_autofree bool *is_late = find_late_tokens(program->outline, program->anchors.on_stack);
    g_autofree double *symbol_needs = g_new0(double, program->symbols->symbols->len + 1);
    Spread spread = {program, program->outline, needs, symbol_needs, is_late, G_QUEUE_INIT};
    needs[0] = 1;
    for (int node = 1; node < program->outline->node_count; node++)
        if (needs[node] > 0)
            g_queue_push_tail(&spread.raised, GINT_TO_POINTER(node));
    while (spread.raised.length)
        pass_on(&spread, GPOINTER_TO_INT(g_queue_pop_head(&spread.raised)));
}

/*
 * Puts a function's body in place of its call, which takes away a layer that only passes things down to the fault:
 *
 *     void run(int n) { fill<<<1, n>>>(); }  …  run(64);      becomes      fill<<<1, 64>>>();
 */
#include "worker/reduce/cuts/cuts.h"

#include "worker/reduce/cuts/copier.h"

/* For the call whose name is at `name`. An `operator()` is called by the object's own name. */
static Copier copier_for_call(CutList *list, int function, int name) {
    Copier copier = copier_new(list, type_of_member(list->outline, function));
    bool is_operator = list->outline->nodes[function].name == NONE;
    if (copier.type != NONE)
        tokens_add_range(copier.object, list->outline, callee_start(list->outline, name), name + is_operator);
    if (is_operator) {
        tokens_add_text(copier.object, list->outline, ".");
        g_array_index(copier.object, Token, copier.object->len - 1).spaced = false;
    }
    return copier;
}

/* What a `return` gives, for the place from `start` to `end`. */
static void add_result(const Copier *copier, const Node *result, int start, int end, GArray *tokens) {
    const Outline *outline = copier->outline;
    bool is_bare = result->end - result->first == 3 ||
                   (token_is(outline, start - 1, "= return ( , <<<") && token_is(outline, end, "; ) , >>>"));
    tokens_add_text(tokens, outline, is_bare ? "" : "(");
    unsigned first = tokens->len;
    copier_copy(copier, tokens, result->first + 1, result->end - 1);
    g_array_index(tokens, Token, first).spaced = is_bare && outline->tokens[start].spaced;
    tokens_add_text(tokens, outline, is_bare ? "" : ")");
}

/* A function that is one `return` goes into each of its calls. */
static bool inline_expression(CutList *list, int function, const Node *result, const GArray *calls) {
    const Outline *outline = list->outline;
    for (unsigned i = 0; i < calls->len; i++) {
        int name = int_at(calls, i), start = callee_start(outline, name), end = token_skip(outline, name + 1);
        g_auto(Copier) copier = copier_for_call(list, function, name);
        if (!copier_bind(&copier, function, name + 1, NULL))
            return false;
        add_result(&copier, result, start, end, cut_replace(list, start, end));
    }
    return true;
}

/* The statement that made the call, with the result in the call's place. */
static void add_caller(const Copier *copier, int name, const Node *result, GArray *tokens) {
    const Outline *outline = copier->outline;
    const Node *caller = &outline->nodes[outline->node_of[name]];
    int start = callee_start(outline, name), end = token_skip(outline, name + 1);
    /* `Mesh mesh = build();` needs no more if the body has made `mesh`. */
    if (result->end - result->first == 3 && caller->name != NONE && end == caller->end - 1 &&
        outline->tokens[caller->name].text == outline->tokens[result->first + 1].text)
        return;
    if (call_is_whole_statement(outline, name) && !range_has_call(outline, result->first, result->end))
        return;
    tokens_add_range(tokens, outline, caller->first, start);
    add_result(copier, result, start, end, tokens);
    tokens_add_range(tokens, outline, end, caller->end);
}

/* `result` is the body's one `return`, if it has that. */
static bool inline_body(CutList *list, int function, const Node *result, int name) {
    const Outline *outline = list->outline;
    const Node *body = &outline->nodes[body_of(outline, function)], *caller = &outline->nodes[outline->node_of[name]];
    if (!caller->is_local || (caller->kind != NODE_STATEMENT && caller->kind != NODE_DECLARATION) ||
        (!result && !call_is_whole_statement(outline, name)))
        return false;
    g_auto(Copier) copier = copier_for_call(list, function, name);
    bool needs_braces = outline->nodes[caller->parent].kind != NODE_BLOCK;
    GArray *tokens = cut_replace(list, caller->first, caller->end);
    tokens_add_text(tokens, outline, needs_braces ? "{" : "");
    if (!copier_bind(&copier, function, name + 1, tokens))
        return false;
    copier_copy(&copier, tokens, body->first + 1, result ? result->first : body->end - 1);
    if (result)
        add_caller(&copier, name, result, tokens);
    tokens_add_text(tokens, outline, needs_braces ? "}" : "");
    return true;
}

/* Of int: the tokens that name the function, or for an `operator()` the called variables of its class. */
static GArray *calls_of(const CutList *list, int function) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[function];
    if (node->name != NONE)
        return g_array_copy(symbol_of(list->symbols, function)->uses);
    GArray *calls = g_array_new(false, false, sizeof(int));
    bool is_call_operator = node_is_member(outline, function) && token_is(outline, node->parameters - 2, "(");
    const Symbol *type = is_call_operator ? symbol_of(list->symbols, node->parent) : NULL;
    for (unsigned i = 0; type && i < type->uses->len; i++) {
        const Symbol *variable = symbol_of(list->symbols, outline->node_of[int_at(type->uses, i)]);
        for (unsigned j = 0; variable && j < variable->uses->len; j++) {
            int use = int_at(variable->uses, j);
            if (outline->nodes[outline->node_of[use]].is_local && token_is(outline, use + 1, "("))
                g_array_append_val(calls, use);
        }
    }
    return calls;
}

static bool can_inline(const CutList *list, int function, const GArray *calls) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[function];
    for (unsigned i = 0; i < calls->len; i++) {
        int name = int_at(calls, i);
        if (token_call(outline, name) != name + 1 || (name >= node->first && name < node->end))
            return false;
    }
    bool is_constructor =
        node->name != NONE && symbol_of(list->symbols, function) == symbol_of(list->symbols, node->parent);
    return calls->len && !is_constructor && list->symbols->owner[function] == NONE &&
           !token_is(outline, node->first, "template");
}

void cuts_of_inlining(CutList *list, int function) {
    const Outline *outline = list->outline;
    if (outline->nodes[function].kind != NODE_FUNCTION)
        return;
    const Node *node = &outline->nodes[function], *body = &outline->nodes[body_of(outline, function)];
    g_autoptr(GArray) calls = calls_of(list, function), returns = returns_of(outline, function);
    const Node *result = returns->len ? &outline->nodes[int_at(returns, 0)] : NULL;
    if (!can_inline(list, function, calls) ||
        (result &&
         (result->end != body->end - 1 || &outline->nodes[result->parent] != body || result->end - result->first < 3)))
        return;
    Cut *cut = cut_add(list, "inline", node->first, 0.15);
    bool is_made = result && result->first == body->first + 1
                       ? inline_expression(list, function, result, calls)
                       : calls->len == 1 && inline_body(list, function, result, int_at(calls, 0));
    cut_remove(list, node->first, node->end);
    /* It opens the way for more than it takes. */
    cut->gain = 2 * (body->first - node->first);
    if (!is_made)
        cut_drop_last(list);
}

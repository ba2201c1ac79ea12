/* Cuts that keep only the inside of a control, a block, a namespace or a call. */
#include "worker/reduce/cuts/cuts.h"

#include "worker/reduce/needs.h"

enum { MAX_INNER_CALLS = 3 };

/* Leaves a branch in its control's place, and without its braces where the place is a block already. */
static void keep_branch(CutList *list, const Node *control, int first, const Node *branch) {
    int braces = branch->kind == NODE_BLOCK && list->outline->nodes[control->parent].kind == NODE_BLOCK;
    cut_remove(list, first, branch->first + braces);
    cut_remove(list, branch->end - braces, control->end);
}

/* Of an `if` or a chain of `else if`, which is how a test driver picks its case, only the branch that is needed stays.
 * False if none is known to be. */
static bool unwrap_chain(CutList *list, int index) {
    const Outline *outline = list->outline;
    const Node *control = &outline->nodes[index];
    int branch = index;
    while (token_is(outline, outline->nodes[branch].first, "if") &&
           (branch == index || token_is(outline, outline->nodes[branch].first - 1, "else"))) {
        int needed = NONE;
        FOR_EACH_CHILD(outline, branch, child) {
            needed = list->needs[child] >= 1 && needed == NONE ? child : needed;
        }
        if (needed == NONE)
            return false;
        branch = needed;
    }
    if (branch == index || token_is(outline, control->first - 1, "else"))
        return branch != index;
    cut_add(list, "needed branch", outline->nodes[branch].first, 0.05);
    keep_branch(list, control, control->first, &outline->nodes[branch]);
    return true;
}

static void unwrap_control(CutList *list, int index) {
    const Outline *outline = list->outline;
    const Node *control = &outline->nodes[index];
    const Symbol *variable = NULL;
    FOR_EACH_CHILD(outline, index, child) {
        const Node *branch = &outline->nodes[child];
        if (branch->kind == NODE_PARAMETER) {
            variable = symbol_of(list->symbols, child);
            continue;
        }
        int first = control->first;
        bool uses_variable =
            variable && variable->uses->len && int_at(variable->uses, variable->uses->len - 1) >= branch->first;
        if (uses_variable) {
            /* One round of a loop: `int i = 0;` and then its body. */
            first = token_find(outline, control->parameters + 1, branch->first, ";") + 1;
            if (first > branch->first || outline->nodes[control->parent].kind != NODE_BLOCK)
                return;
        }
        cut_add(list, "unwrap", branch->first, token_is(outline, control->first, "try do") ? 0.2 : 0.4);
        if (uses_variable)
            cut_remove(list, control->first, control->parameters + 1);
        keep_branch(list, control, first, branch);
        if (branch->is_body)
            return;
    }
}

/* Leaves the statements from one label to the next `break`: of a case that is needed. */
static void unwrap_switch(CutList *list, int index) {
    const Outline *outline = list->outline;
    const Node *control = &outline->nodes[index];
    for (int node = index + 1; node < control->after; node++) {
        const Node *label = &outline->nodes[node];
        if (label->kind != NODE_LABEL || outline->nodes[label->parent].parent != index)
            continue;
        int end = token_find(outline, label->end, control->end - 1, "break case default");
        double need = 0;
        for (int inside = node + 1; inside < control->after && outline->nodes[inside].first < end; inside++)
            need = MAX(need, list->needs[inside]);
        if (need < LIKELY_TO_STAY)
            continue;
        cut_add(list, "case", label->first, need < 1 ? 0.4 : 0.05);
        cut_remove(list, control->first, label->end);
        cut_remove(list, end, control->end);
        /* In `case 1: { …; break; }` the `break` goes too. */
        if (token_is(outline, end - 1, "}") && token_is(outline, end - 3, "break"))
            cut_remove(list, end - 3, end - 1);
    }
}

static void unwrap_block(CutList *list, int index) {
    const Node *block = &list->outline->nodes[index], *only = block + 1;
    bool has_one_statement = index + 1 < block->after && only->after == block->after && only->kind == NODE_STATEMENT;
    if (block->is_body || (list->outline->nodes[block->parent].kind != NODE_BLOCK && !has_one_statement))
        return;
    cut_add(list, "braces", block->first, has_one_statement ? 0.02 : 0.15);
    cut_remove(list, block->first, block->first + 1);
    cut_remove(list, block->end - 1, block->end);
}

/* All blocks of one namespace go together, with every mention of it. */
static void unwrap_scope(CutList *list, int index) {
    const Outline *outline = list->outline;
    const Node *scope = &outline->nodes[index];
    const char *name = token_is_name(outline, scope->brace - 1) ? outline->tokens[scope->brace - 1].text : NULL;
    cut_add(list, "namespace", scope->first, 0.15);
    for (const Node *other = outline->nodes; other < outline->nodes + outline->node_count; other++) {
        if (other == scope || (other->kind == NODE_SCOPE && outline->tokens[other->brace - 1].text == name)) {
            cut_remove(list, other->first, other->brace + 1);
            cut_remove(list, other->end - 1, other->end);
        }
    }
    for (int at = 0; name && at < outline->token_count; at++) {
        if (outline->tokens[at].text == name && token_is(outline, at + 1, "::"))
            cut_remove(list, at, at + 2);
        else if (outline->tokens[at].text == name && token_is(outline, at - 2, "using"))
            cut_remove(list, at - 2, at + 2);
    }
}

/* `CHECK(f(x));`, `int n = f(x);` and `if (!f(x)) …` can all be `f(x);`. */
static void keep_inner_calls(CutList *list, int index) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[index];
    const Symbol *declared = symbol_of(list->symbols, index);
    if ((declared && declared->uses->len) || is_final_return(outline, node))
        return;
    bool is_check = node->kind != NODE_STATEMENT || token_is_upper_case(outline, node->first);
    for (int at = node->first, count = 0; at < node->end && count < MAX_INNER_CALLS; at++) {
        int open = outline->node_of[at] == index && at != node->name ? token_call(outline, at) : NONE;
        if (open == NONE || callee_start(outline, at) == node->first)
            continue;
        cut_add(list, "inner call", at, is_check && count == 0 ? 0.15 : 0.7);
        cut_remove(list, node->first, callee_start(outline, at));
        cut_replace_with(list, token_skip(outline, open), node->end, ";");
        count++;
    }
}

void cuts_of_wrapping(CutList *list, int index) {
    const Node *node = &list->outline->nodes[index];
    if (node->kind == NODE_CONTROL && token_is(list->outline, node->first, "switch"))
        unwrap_switch(list, index);
    else if (node->kind == NODE_CONTROL && !unwrap_chain(list, index))
        unwrap_control(list, index);
    else if (node->kind == NODE_BLOCK)
        unwrap_block(list, index);
    else if (node->kind == NODE_SCOPE)
        unwrap_scope(list, index);
    if (node->is_local &&
        (node->kind == NODE_CONTROL || node->kind == NODE_STATEMENT || node->kind == NODE_DECLARATION))
        keep_inner_calls(list, index);
}

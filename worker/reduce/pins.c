#include "worker/reduce/pins.h"

#include "worker/reduce/locks.h"
#include "worker/reduce/needs.h"

#define BARRIERS "__syncthreads __syncthreads_and __syncthreads_or __syncthreads_count __syncwarp sync"
#define ALLOCATIONS                                                                                                    \
    "malloc calloc new cudaMalloc cudaMallocManaged cudaMallocHost cudaMallocAsync cudaMallocPitch "                   \
    "cudaHostAlloc cudaStreamCreate cudaEventCreate"
#define EXITS "return continue break goto throw exit abort"

enum { BARE_GUARD_NODES = 3 }; /* an `if`, its block and one statement */

/* Marks the local variables that a range uses, and those from which they are made. */
static void mark_inputs(const Symbols *symbols, int first, int end, bool *is_input) {
    const Outline *outline = symbols->outline;
    FOR_EACH_USE(symbols, first, end, use) {
        const Node *declaration = &outline->nodes[int_at(symbol_at(symbols, use->symbol)->declarations, 0)];
        if (is_input[use->symbol] || !declaration->is_local)
            continue;
        is_input[use->symbol] = true;
        mark_inputs(symbols, declaration->first, declaration->end, is_input);
    }
}

static bool uses_an_input(const Symbols *symbols, int first, int end, const bool *is_input) {
    FOR_EACH_USE(symbols, first, end, use) {
        if (is_input[use->symbol])
            return true;
    }
    return false;
}

static bool tests_an_input(const Symbols *symbols, const Node *control, const bool *is_input) {
    return control->kind == NODE_CONTROL && control->parameters != NONE &&
           uses_an_input(symbols, control->parameters, symbols->outline->partner[control->parameters], is_input);
}

/* Whether the header of a control has a local variable that the statement itself has too. */
static bool tests_an_operand(const Symbols *symbols, const Node *control, const Node *statement, const bool *is_input) {
    FOR_EACH_USE(symbols, control->parameters, symbols->outline->partner[control->parameters], tested) {
        FOR_EACH_USE(symbols, statement->first, statement->end, operand) {
            if (tested->symbol == operand->symbol && is_input[tested->symbol])
                return true;
        }
    }
    return false;
}

/* The statement by which a branch of an `if` leaves at its end; NULL if it is no such `if`. */
static const Node *early_exit(const Outline *outline, int control) {
    if (!token_is(outline, outline->nodes[control].first, "if"))
        return NULL;
    FOR_EACH_CHILD(outline, control, branch) {
        int last = branch;
        FOR_EACH_CHILD(outline, branch, child) {
            last = token_is(outline, outline->nodes[branch].first, "{ if") ? child : last;
        }
        if (token_is(outline, outline->nodes[last].first, EXITS))
            return &outline->nodes[last];
    }
    return NULL;
}

/* Whether a token defines a macro such as `if (c) return`. */
static bool defines_a_guard(const Outline *outline, int at) {
    if (!is_directive(&outline->tokens[at], "define"))
        return false;
    g_autoptr(GArray) inner = tokens_of_directive(outline->pool, &outline->tokens[at]);
    g_autoptr(Outline) macro = outline_new(outline->pool, inner);
    int test = 0;
    while (test < macro->token_count && !token_is(macro, test, "if"))
        test++;
    int branch = token_is(macro, test + 1, "(") ? token_skip(macro, test + 1) : macro->token_count;
    return token_is(macro, branch + token_is(macro, branch, "{"), EXITS);
}

/* A use such as `SKIP_IF(i > n)`. With a call in it, it is mostly the check of that call's result. */
static void pin_guard_macro(const Symbols *symbols, const Node *node, const bool *is_input, GHashTable *pins) {
    const Outline *outline = symbols->outline;
    if (node->kind != NODE_STATEMENT || token_call(outline, node->first) == NONE ||
        range_has_call(outline, node->first + 1, node->end) ||
        !uses_an_input(symbols, node->first, node->end, is_input))
        return;
    const Node *macro = declaration_of(symbols, node->first);
    if (macro && defines_a_guard(outline, macro->first)) {
        id_set_add(pins, outline, node->first, node->end);
        id_set_add(pins, outline, macro->first, macro->end);
    }
}

static void pin_words(const Outline *outline, int first, int end, const char *words, GHashTable *pins) {
    for (int at = first; at < end; at++)
        if (token_is(outline, at, words))
            id_set_add(pins, outline, at, at + 1);
}

static void pin_checks(const Symbols *symbols, int function, int statement, GHashTable *pins) {
    const Outline *outline = symbols->outline;
    const Node *fault = &outline->nodes[statement];
    g_autofree bool *is_input = g_new0(bool, symbols->symbols->len);
    /* In `status = copy(to, from);` nothing comes from `status`. */
    int first = token_is(outline, fault->first + 1, "=") ? fault->first + 1 : fault->first;
    mark_inputs(symbols, first, fault->end, is_input);
    for (int index = function; index < statement; index++) {
        const Node *node = &outline->nodes[index];
        if (node->kind != NODE_PARAMETER && symbols->declares[index] != NONE && is_input[symbols->declares[index]] &&
            !range_has_call(outline, node->first, node->end))
            pin_words(outline, node->name, node->end, "+ - * / % <<", pins);
        bool encloses = node->after > statement, precedes = !encloses && outline->nodes[node->parent].after > statement;
        if (precedes)
            pin_guard_macro(symbols, node, is_input, pins);
        if (!tests_an_input(symbols, node, is_input))
            continue;
        /* One that does more than leave is mostly the handling of some other error, unless it is about the operands. */
        bool may_guard =
            precedes && (node->after - index <= BARE_GUARD_NODES || tests_an_operand(symbols, node, fault, is_input));
        const Node *exit = may_guard ? early_exit(outline, index) : NULL;
        if (encloses || exit)
            id_set_add(pins, outline, node->first, token_skip(outline, node->parameters));
        if (exit)
            id_set_add(pins, outline, exit->first, exit->first + 1);
    }
}

/* The statement of the function's own body that a token is in. */
static const Node *outermost_statement(const Outline *outline, int token) {
    int node = outline->node_of[token];
    while (outline->nodes[outline->nodes[node].parent].is_local &&
           outline->nodes[outline->nodes[outline->nodes[node].parent].parent].is_local)
        node = outline->nodes[node].parent;
    return &outline->nodes[node];
}

/* With one end of a race unknown, the barriers on either side of the other say which accesses it can be. */
static void pin_barriers_around(const Outline *outline, int token, GHashTable *pins) {
    const Node *function = &outline->nodes[node_function(outline, outline->node_of[token])];
    int before = token, after = token;
    while (before > function->first && !token_is(outline, before, BARRIERS))
        before--;
    while (after < function->end - 1 && !token_is(outline, after, BARRIERS))
        after++;
    pin_words(outline, before, after + 1, BARRIERS, pins);
}

static GHashTable *pin_fault(const Symbols *original, const KeptFault *kept) {
    const Outline *outline = original->outline;
    const Fault *fault = kept_fault_get(kept);
    /* What decides whether a call is made does not make the call wrong. */
    bool is_access = !fault->api && !fault_is(fault, KIND_LEAK) && !fault_is(fault, KIND_UNUSED_MEMORY);
    GHashTable *pins = g_hash_table_new(NULL, NULL);
    int earlier = NONE, statements = 0;
    for (int at = 0; at < outline->token_count; at++) {
        if (!id_set_has(kept_fault_tokens(kept), &outline->tokens[at]))
            continue;
        id_set_add(pins, outline, at, at + 1);
        int statement = outline->node_of[at], function = node_function(outline, statement);
        if (function == NONE || function == statement || (earlier != NONE && outline->node_of[earlier] == statement))
            continue;
        if (is_access)
            pin_checks(original, function, statement, pins);
        if (fault_is(fault, KIND_RACE)) {
            int first = earlier != NONE && earlier > outline->nodes[function].first ? earlier : at;
            pin_words(outline, outermost_statement(outline, first)->first, outermost_statement(outline, at)->end,
                      BARRIERS, pins);
        }
        earlier = at;
        statements++;
    }
    if (fault_is(fault, KIND_RACE) && statements == 1)
        pin_barriers_around(outline, earlier, pins);
    return pins;
}

/* A failed call's record says nothing of its arguments, so the allocations that they may come from stay. */
static void pin_allocations(const Program *program, GHashTable *pins) {
    const Outline *outline = program->outline;
    g_autofree double *needs = needs_of_anchors(program);
    needs_spread(program, needs);
    for (int at = 0; at < outline->token_count; at++)
        if (needs[outline->node_of[at]] >= LIKELY_TO_STAY)
            pin_words(outline, at, at + 1, ALLOCATIONS, pins);
}

Anchors anchors_find(TokenPool *pool, GArray *original, const KeptFault *kept) {
    Anchors anchors = {kept_fault_tokens(kept), kept_fault_stack_tokens(kept),
                       fault_is(kept_fault_get(kept), KIND_API_ERROR)};
    g_autoptr(Program) program = program_new(pool, original, anchors);
    anchors.pinned = pin_fault(program->symbols, kept);
    if (fault_is(kept_fault_get(kept), KIND_RACE))
        pin_locks(program, anchors.pinned);
    if (anchors.keeps_values)
        pin_allocations(program, anchors.pinned);
    return anchors;
}

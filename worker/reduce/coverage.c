#include "worker/reduce/coverage.h"

#include "worker/reduce/syntax.h"

#include <stdlib.h>

#define MARK "@warpwatch-reached"

/* Takes the number of tokens. A statement prints its mark only once, so a loop costs no output. */
#define PRELUDE                                                                                                        \
    "#ifndef WARPWATCH_REACHED\n"                                                                                      \
    "#define WARPWATCH_REACHED\n"                                                                                      \
    "int warpwatch_print(int, const char *, ...) __asm__(\"dprintf\");\n"                                              \
    "static inline void warpwatch_reached(int token) {\n"                                                              \
    "    static char seen[%d];\n"                                                                                      \
    "    if (!__atomic_test_and_set(seen + token, __ATOMIC_RELAXED))\n"                                                \
    "        warpwatch_print(2, \"" MARK " %%d\\n\", token);\n"                                                        \
    "}\n"                                                                                                              \
    "#endif\n"

/* A block has its mark inside, a statement before it, and a branch without braces gets braces for it. */
static bool has_mark(const Outline *outline, int index) {
    const Node *node = &outline->nodes[index], *parent = &outline->nodes[node->parent];
    if (node->kind == NODE_DIRECTIVE || node->kind == NODE_LABEL || node->kind == NODE_PARAMETER ||
        token_is(outline, parent->first, "switch") || token_is(outline, node->first, "else"))
        return false;
    /* A #pragma must stay right before its loop. */
    return (node->kind == NODE_BLOCK || parent->kind == NODE_BLOCK || parent->kind == NODE_CONTROL) &&
           !is_directive(&outline->tokens[node->first - 1], "pragma") && runs_on_the_host(outline, index);
}

static bool needs_braces(const Outline *outline, int index) {
    const Node *node = &outline->nodes[index];
    return node->kind != NODE_BLOCK && outline->nodes[node->parent].kind == NODE_CONTROL;
}

static bool starts_branch(const Outline *outline, int at) {
    return is_directive(&outline->tokens[at], "if ifdef ifndef elif else");
}

static bool starts_marked_node(const Outline *outline, int at) {
    int node = outline->node_of[at];
    return node > 0 && outline->nodes[node].first == at && has_mark(outline, node);
}

/* Appends the token, with the mark of what it starts. */
static void add_marked(GArray *tokens, const Outline *outline, int at) {
    int node = outline->node_of[at];
    g_autofree char *before = NULL, *after = NULL;
    if (outline->tokens[at].kind == TOKEN_FILE)
        after = g_strdup_printf(PRELUDE, outline->token_count);
    else if (starts_branch(outline, at))
        after = g_strdup_printf("#warning \"" MARK " %d\"\n", at);
    else if (starts_marked_node(outline, at) && outline->nodes[node].kind == NODE_BLOCK)
        after = g_strdup_printf("warpwatch_reached(%d);", at);
    else if (starts_marked_node(outline, at))
        before = g_strdup_printf("%swarpwatch_reached(%d);", needs_braces(outline, node) ? "{" : "", at);
    tokens_add_text(tokens, outline, before ?: "");
    tokens_add_range(tokens, outline, at, at + 1);
    tokens_add_text(tokens, outline, after ?: "");
}

GArray *coverage_program(const Outline *outline) {
    GArray *tokens = tokens_new();
    for (int at = 0; at < outline->token_count; at++) {
        add_marked(tokens, outline, at);
        for (int node = outline->node_of[at]; node > 0 && outline->nodes[node].end == at + 1;
             node = outline->nodes[node].parent)
            if (needs_braces(outline, node) && has_mark(outline, node))
                tokens_add_text(tokens, outline, "}");
    }
    return tokens;
}

GHashTable *coverage_read(const Outline *outline, const char *printed) {
    g_autofree bool *is_reached = g_new0(bool, outline->token_count);
    bool has_run = false;
    for (const char *mark = printed; (mark = strstr(mark, MARK)); mark++) {
        long at = strtol(mark + strlen(MARK), NULL, 10);
        if (at <= 0 || at >= outline->token_count)
            continue;
        is_reached[at] = true;
        has_run |= !starts_branch(outline, (int)at);
    }
    GHashTable *coverage = g_hash_table_new(NULL, NULL);
    for (int at = 0; has_run && at < outline->token_count; at++)
        if (starts_branch(outline, at) || starts_marked_node(outline, at))
            g_hash_table_insert(coverage, GUINT_TO_POINTER(outline->tokens[at].id),
                                GINT_TO_POINTER(is_reached[at] ? REACHED : UNREACHED));
    return coverage;
}

/* The cut of one function. */
typedef struct {
    CutList *list;
    bool keeps_returns; /* nothing could take their place */
    bool has_cut_return;
} Pruning;

/* A label has the fate of the statement that it leads to. */
static bool is_unreached(const CutList *list, int node) {
    const Node *nodes = list->outline->nodes;
    while (nodes[node].kind == NODE_LABEL && nodes[node].after < nodes[nodes[node].parent].after)
        node++;
    return cut_list_coverage(list, nodes[node].first) == UNREACHED;
}

static bool may_cut(Pruning *pruning, int first, int end) {
    const Outline *outline = pruning->list->outline;
    bool has_return = false;
    for (int at = first; at < end; at++)
        has_return |= token_is(outline, at, "return throw");
    if (program_is_anchored(pruning->list->program, first, end) || (has_return && pruning->keeps_returns))
        return false;
    pruning->has_cut_return |= has_return;
    return true;
}

/* Statements in a row go together, since one may declare what the next uses. Gives the first node after them. */
static int prune_statements(Pruning *pruning, int first) {
    const Node *nodes = pruning->list->outline->nodes, *block = &nodes[nodes[first].parent];
    int last = first;
    for (int next = first; next < block->after; next = nodes[next].after) {
        if (nodes[next].kind != NODE_DIRECTIVE && !is_unreached(pruning->list, next))
            break;
        last = nodes[next].kind == NODE_DIRECTIVE ? last : next;
    }
    if (!may_cut(pruning, nodes[first].first, nodes[last].end))
        return nodes[last].after;
    for (int node = first; node <= last; node = nodes[node].after)
        if (nodes[node].kind != NODE_DIRECTIVE)
            cut_remove(pruning->list, nodes[node].first, nodes[node].end);
    return nodes[last].after;
}

static void prune_branch(Pruning *pruning, const Node *branch) {
    if (branch->end == branch->first + 2 && branch->kind == NODE_BLOCK)
        return;
    if (!may_cut(pruning, branch->first, branch->end))
        return;
    if (token_is(pruning->list->outline, branch->first - 1, "else"))
        cut_remove(pruning->list, branch->first - 1, branch->end);
    else
        cut_replace_with(pruning->list, branch->first, branch->end, "{}");
}

/* It leaves lambdas alone, as their results give them their types. */
static void prune(Pruning *pruning, int body) {
    const Node *nodes = pruning->list->outline->nodes;
    for (int node = body + 1; node < nodes[body].after;) {
        if (!is_unreached(pruning->list, node)) {
            node = nodes[node].kind == NODE_BLOCK || nodes[node].kind == NODE_CONTROL ? node + 1 : nodes[node].after;
        } else if (nodes[nodes[node].parent].kind == NODE_BLOCK) {
            node = prune_statements(pruning, node);
        } else {
            prune_branch(pruning, &nodes[node]);
            node = nodes[node].after;
        }
    }
}

/* Whether a function whose head starts with these tokens can return a zero: a reference or an object can't. */
static bool has_zero(const CutList *list, int first, int end) {
    const Outline *outline = list->outline;
    bool is_pointer = token_find(outline, first, end, "*") < end, is_object = false;
    for (int at = first; at < end; at++) {
        const Node *type = declaration_of(list->symbols, at);
        is_object |= type && type->kind == NODE_TYPE;
    }
    return token_find(outline, first, end, "& && auto") == end && (is_pointer || !is_object);
}

static void cut_function(CutList *list, int index) {
    const Outline *outline = list->outline;
    const Node *function = &outline->nodes[index];
    int body = body_of(outline, index), last = MAX(last_child(outline, body), body),
        close = outline->nodes[body].end - 1;
    int name = function->name != NONE ? callee_start(outline, function->name)
                                      : token_find(outline, function->first, function->parameters, "operator");
    g_autoptr(GArray) returns = returns_of(outline, index);
    bool is_void = token_find(outline, function->first, name, "void") < name &&
                   token_find(outline, function->first, name, "*") == name;
    bool gives_value = !is_void && !node_is_main(outline, index) && returns->len &&
                       !token_is(outline, outline->nodes[int_at(returns, 0)].first + 1, ";");
    bool has_result = token_is(outline, outline->nodes[last].first, "return") && !is_unreached(list, last);
    bool needs_result = gives_value && !has_result;
    Pruning pruning = {list, needs_result && !has_zero(list, function->first, name)};
    Cut *cut = cut_add(list, "never ran", function->first, 0.004);
    cut->turn = TURN_OF_COVERAGE;
    prune(&pruning, body);
    if (cut->splices->len == 0) {
        cut_drop_last(list);
    } else if (needs_result && pruning.has_cut_return) {
        GArray *tokens = cut_replace(list, close, close + 1);
        tokens_add_text(tokens, outline, list->program->is_c ? "return 0;" : "return {};");
        tokens_add_range(tokens, outline, close, close + 1);
    }
}

void cuts_of_coverage(CutList *list, const bool *is_garbage) {
    const Node *nodes = list->outline->nodes;
    for (int node = 1; node < list->outline->node_count; node = is_garbage[node] ? nodes[node].after : node + 1)
        if (nodes[node].kind == NODE_FUNCTION && !is_garbage[node])
            cut_function(list, node);
}

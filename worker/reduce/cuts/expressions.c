#include "worker/reduce/cuts/cuts.h"

#include "base/hash.h"

#define COMPARISONS "== != < > <= >="
#define DEVICE_ALLOCATIONS "cudaMalloc cudaMallocManaged cudaMallocAsync cudaMallocPitch cuMemAlloc"

enum { MAX_DEPTH = 12, WORTH_ZERO = 4, WORTH_ONE = 8 };

typedef struct {
    CutList *list;
    int node;
    int depth;
} Walk;

static void cut_expression(Walk walk, int first, int end);

/* Many expressions start at one token, so the key has the last too. */
static void add(const Walk *walk, const char *sort, int first, int end, double risk) {
    Cut *cut = cut_add(walk->list, sort, first, risk);
    cut->key = hash_number(cut->key, walk->list->outline->tokens[end - 1].id);
}

static void keep_part(const Walk *walk, int first, int end, int part, int part_end, double risk) {
    if (part >= part_end)
        return;
    add(walk, part == first ? "left" : "right", part == first ? part_end : part - 1, end, risk);
    cut_remove(walk->list, first, part);
    cut_remove(walk->list, part_end, end);
}

static void use_number(const Walk *walk, const char *number, int first, int end, double risk) {
    add(walk, number, first, end, risk);
    cut_replace_with(walk->list, first, end, number);
}

static bool ends_an_operand(const Outline *outline, int at) {
    return token_is_name(outline, at) || outline->tokens[at].kind == TOKEN_LITERAL || token_is(outline, at, ") ]");
}

/* The last of the operators that bind least; else NONE. */
static int main_operator(const Outline *outline, int first, int end) {
    static const char *const LEVELS[] = {"||", "&&", "| ^ &", COMPARISONS, "<<", "+ -", "* / %"};
    for (size_t level = 0; level < G_N_ELEMENTS(LEVELS); level++) {
        int found = NONE;
        for (int at = first; at < end - 1; at = token_skip(outline, at))
            if (at > first && token_is(outline, at, LEVELS[level]) && outline->partner[at] == NONE &&
                ends_an_operand(outline, at - 1))
                found = at;
        if (found != NONE)
            return found;
    }
    return NONE;
}

static void cut_items(Walk walk, int open) {
    const Outline *outline = walk.list->outline;
    g_autoptr(GArray) starts = list_starts(outline, open);
    unsigned count = starts->len - 1, kept = token_is(outline, open, "<<<") ? 2 : (count + 1) / 2;
    if (token_is(outline, open, "{ <<<") && kept < count) {
        add(&walk, "shorter list", open, outline->partner[open], 0.4);
        cut_remove(walk.list, int_at(starts, kept) - 1, outline->partner[open]);
    }
    for (unsigned i = 0; i < count; i++)
        cut_expression(walk, int_at(starts, i), int_at(starts, i + 1) - 1);
}

/* Device allocations lie side by side, so one that a cut has shrunk is overrun without a record. */
static bool is_in_allocation(const Outline *outline, int token) {
    for (int at = outline->nodes[outline->node_of[token]].first; at < token; at++) {
        int open = token_is(outline, at, DEVICE_ALLOCATIONS) ? token_call(outline, at) : NONE;
        if (open != NONE && token < outline->partner[open])
            return true;
    }
    return false;
}

static bool is_used_in_allocation(const CutList *list, int node) {
    const Symbol *symbol = symbol_of(list->symbols, node);
    for (unsigned i = 0; symbol && i < symbol->uses->len; i++)
        if (is_in_allocation(list->outline, int_at(symbol->uses, i)))
            return true;
    return false;
}

/* What is in the brackets of a range, other than a lambda's parameters and body. */
static void cut_brackets(Walk walk, int first, int end) {
    const Outline *outline = walk.list->outline;
    for (int at = first; at < end; at = token_skip(outline, at))
        if (token_is(outline, at, "( [ { <<<") && outline->partner[at] > at && outline->node_of[at + 1] == walk.node &&
            !is_in_allocation(outline, at))
            cut_items(walk, at);
}

/* `(x)`, `(T)x` and `f(x, y)` can be `x`. */
static void cut_operand(Walk walk, int first, int end, bool is_number) {
    const Outline *outline = walk.list->outline;
    int open = token_is(outline, end - 1, ")") ? outline->partner[end - 1] : NONE;
    if (token_is(outline, first, "(") && open != first)
        keep_part(&walk, first, end, token_skip(outline, first), end, 0.5);
    if (open == first || (open > first && is_number)) {
        g_autoptr(GArray) starts = list_starts(outline, open);
        for (unsigned i = 0; i + 1 < starts->len && starts->len <= 3; i++)
            keep_part(&walk, first, end, int_at(starts, i), int_at(starts, i + 1) - 1, open == first ? 0.2 : 0.8);
    }
    cut_brackets(walk, first, end);
}

static bool declares_a_number(const Outline *outline, const Node *node) {
    for (int at = node_holder(outline, node)->first; at < node->name; at = token_skip(outline, at))
        if (token_is(outline, at, "* auto bool char short int long unsigned float double dim3 T") ||
            g_str_has_suffix(outline->tokens[at].text, "_t"))
            return true;
    return node->kind == NODE_DIRECTIVE;
}

/* By the declaration of its last name, and of the variable that it initialises. */
static bool may_be_a_number(const Walk *walk, int first, int end) {
    const Outline *outline = walk->list->outline;
    const Node *node = &outline->nodes[walk->node];
    int last =
        token_is(outline, end - 1, ")") && outline->partner[end - 1] > first ? outline->partner[end - 1] - 1 : end - 1;
    const Node *named = declaration_of(walk->list->symbols, last);
    return !token_is(outline, first, "{ [ &") && (!named || declares_a_number(outline, named)) &&
           (node->name != first - 2 || declares_a_number(outline, node));
}

static void cut_expression(Walk walk, int first, int end) {
    const Outline *outline = walk.list->outline;
    if (first >= end || walk.depth++ > MAX_DEPTH)
        return;
    double weight = cut_list_weight(walk.list, first, end);
    /* A constant condition makes a loop endless, and for an `if` there is the cut that keeps one branch. */
    bool is_condition = walk.depth == 1 && outline->nodes[walk.node].kind == NODE_CONTROL;
    bool takes_number = !is_condition && may_be_a_number(&walk, first, end);
    if (weight >= WORTH_ZERO && takes_number)
        use_number(&walk, "0", first, end, 0.65);
    if (weight >= WORTH_ONE && takes_number)
        use_number(&walk, "1", first, end, 0.75);

    int question = token_find(outline, first, end, "?"), colon = token_find(outline, question, end, ":");
    int middle = colon < end ? colon : main_operator(outline, first, end);
    if (middle == NONE) {
        cut_operand(walk, first, end, takes_number);
        return;
    }
    int left = colon < end ? question + 1 : first, right = middle + 1 + token_is(outline, middle + 1, ">");
    if (!token_is(outline, middle, COMPARISONS) || token_is(outline, middle + 1, ">")) {
        keep_part(&walk, first, end, left, middle, 0.6);
        keep_part(&walk, first, end, right, end, 0.7);
    }
    cut_expression(walk, left, middle);
    cut_expression(walk, right, end);
}

void cuts_of_expressions(CutList *list, int index) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[index];
    Walk walk = {list, index};
    if (node->kind == NODE_CONTROL && node->parameters != NONE) {
        int close = outline->partner[node->parameters], first = token_find(outline, node->parameters + 1, close, ";");
        first = first < close ? first + 1 : node->parameters + 1;
        if (token_find(outline, first, close, ":") == close)
            cut_expression(walk, first, token_find(outline, first, close, ";"));
    } else if (node->kind == NODE_STATEMENT || node->kind == NODE_ITEM || node_is_variable(outline, index)) {
        int end = node->end - token_is(outline, node->end - 1, ";");
        int sign = token_find(outline, node->first, end, "return " ASSIGNMENTS);
        if (node->kind == NODE_PARAMETER || is_used_in_allocation(list, index))
            return;
        cut_brackets(walk, node->first, sign);
        cut_expression(walk, sign + 1, end);
    }
}

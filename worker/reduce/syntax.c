#include "worker/reduce/syntax.h"

GArray *list_starts(const Outline *outline, int open) {
    GArray *starts = g_array_new(false, false, sizeof(int));
    int close = outline->partner[open], at = open + 1;
    for (; at < close; at = token_find(outline, at, close, ",") + 1)
        g_array_append_val(starts, at);
    return g_array_append_val(starts, at);
}

void tokens_add_operand(GArray *tokens, const Outline *outline, int first, int end) {
    bool is_plain = true;
    for (int at = first; at < end; at = token_skip(outline, at))
        is_plain &=
            outline->tokens[at].kind != TOKEN_MARK || outline->partner[at] > at || token_is(outline, at, ". -> ::");
    tokens_add_text(tokens, outline, is_plain ? "" : "(");
    tokens_add_range(tokens, outline, first, end);
    tokens_add_text(tokens, outline, is_plain ? "" : ")");
}

GArray *fields_of(const Outline *outline, int type) {
    GArray *fields = g_array_new(false, false, sizeof(int));
    for (int node = type + 1; node < outline->nodes[type].after; node++) {
        const Node *holder = node_holder(outline, &outline->nodes[node]);
        if (holder->parent == type && node_is_variable(outline, node) && !token_is(outline, holder->first, "static"))
            g_array_append_val(fields, node);
    }
    return fields;
}

GArray *returns_of(const Outline *outline, int function) {
    int body = body_of(outline, function);
    GArray *returns = g_array_new(false, false, sizeof(int));
    for (int node = body + 1; node < outline->nodes[body].after; node++) {
        const Node *statement = &outline->nodes[node];
        if (statement->is_body && outline->nodes[statement->parent].kind != NODE_CONTROL)
            node = statement->after - 1;
        else if (token_is(outline, statement->first, "return"))
            g_array_append_val(returns, node);
    }
    return returns;
}

bool is_final_return(const Outline *outline, const Node *node) {
    const Node *body = &outline->nodes[node->parent];
    return token_is(outline, node->first, "return") && !token_is(outline, node->first + 1, ";") && body->is_body &&
           node->end == body->end - 1 && !node_is_main(outline, body->parent);
}

int last_child(const Outline *outline, int node) {
    int last = NONE;
    FOR_EACH_CHILD(outline, node, child) {
        last = child;
    }
    return last;
}

int body_of(const Outline *outline, int function) {
    return last_child(outline, function);
}

bool same_tokens(const Outline *outline, int a, int b, int count) {
    for (int i = 0; i < count; i++)
        if (b + i >= outline->token_count || outline->tokens[a + i].text != outline->tokens[b + i].text)
            return false;
    return true;
}

static int type_length(const Outline *outline, const Node *parameter) {
    int end = parameter->name == NONE ? token_find(outline, parameter->first, parameter->end, "=") : parameter->name;
    return end - parameter->first;
}

bool same_parameters(const Outline *outline, int a, int b) {
    if (outline->nodes[a].parameters == NONE || outline->nodes[b].parameters == NONE)
        return false;
    g_autoptr(GArray) starts = list_starts(outline, outline->nodes[a].parameters);
    g_autoptr(GArray) others = list_starts(outline, outline->nodes[b].parameters);
    bool is_same = starts->len == others->len;
    for (unsigned i = 0; is_same && i + 1 < starts->len; i++) {
        const Node *one = &outline->nodes[outline->node_of[int_at(starts, i)]];
        const Node *other = &outline->nodes[outline->node_of[int_at(others, i)]];
        is_same = type_length(outline, one) == type_length(outline, other) &&
                  same_tokens(outline, one->first, other->first, type_length(outline, one));
    }
    return is_same;
}

bool call_is_whole_statement(const Outline *outline, int name) {
    const Node *statement = &outline->nodes[outline->node_of[name]];
    int open = token_call(outline, name);
    return open != NONE && callee_start(outline, name) == statement->first &&
           token_skip(outline, open) == statement->end - 1;
}

int callee_start(const Outline *outline, int name) {
    while (token_is(outline, name - 1, ". -> ::")) {
        int before = name - 2;
        while (token_is(outline, before, ") ] >") && outline->partner[before] != NONE)
            before = outline->partner[before] - 1;
        if (!token_is_name(outline, before) && !token_is(outline, before, "this"))
            break;
        name = before;
    }
    return name;
}

bool starts_unset(const Outline *outline, const Node *node) {
    return node->is_local && node->kind != NODE_PARAMETER && node->name != NONE &&
           token_is(outline, node->name + 1, "; ,");
}

bool runs_on_the_host(const Outline *outline, int index) {
    for (; index > 0; index = outline->nodes[index].parent) {
        const Node *node = &outline->nodes[index];
        for (int at = outline->nodes[node->parent].first; node->is_body && at < node->first; at++)
            if (token_is(outline, at, "__device__ __global__ constexpr") ||
                g_str_has_suffix(outline->tokens[at].text, "_LAMBDA"))
                return false;
    }
    return true;
}

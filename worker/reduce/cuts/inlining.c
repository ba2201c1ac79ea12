/* Puts a function's body in place of its call, and an object's fields in place of the object. Between them they take
 * away the layers that only pass a number down to the fault. */
#include "worker/reduce/cuts/cuts.h"

/* What stands for the parameters and for `this` in code that is copied to another place. */
typedef struct {
    CutList *list;
    const Outline *outline;
    GHashTable *arguments; /* from a parameter's Symbol to a GArray of Token */
    int type;              /* the node whose members get `object` before them, or NONE */
    GArray *object;        /* as `mesh.` or `mesh->`; empty if they need nothing */
} Copier;

static void copier_clear(Copier *copier) {
    g_hash_table_unref(copier->arguments);
    g_array_unref(copier->object);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copier, copier_clear)

static Copier copier_new(CutList *list, int type) {
    return (Copier){list, list->outline, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref), type,
                    tokens_new()};
}

static const Symbol *symbol_used_at(const Symbols *symbols, int at) {
    FOR_EACH_USE(symbols, at, at + 1, use) {
        return token_is_word(symbols->outline, at) ? symbol_at(symbols, use->symbol) : NULL;
    }
    return NULL;
}

/* The member of `type` that the token names with no object before it; else NONE. */
static int own_member_at(const Symbols *symbols, int type, int at) {
    const Symbol *symbol = token_is(symbols->outline, at - 1, ". -> ::") ? NULL : symbol_used_at(symbols, at);
    for (unsigned i = 0; symbol && type != NONE && symbol != symbol_of(symbols, type) && i < symbol->declarations->len;
         i++)
        if (type_of_member(symbols->outline, int_at(symbol->declarations, i)) == type)
            return int_at(symbol->declarations, i);
    return NONE;
}

static void copy(const Copier *copier, GArray *tokens, int first, int end) {
    const Outline *outline = copier->outline;
    for (int at = first; at < end; at++) {
        const GArray *argument = g_hash_table_lookup(copier->arguments, symbol_used_at(copier->list->symbols, at));
        unsigned start = tokens->len;
        bool spaced = outline->tokens[at].spaced,
             has_this = token_is(outline, at, "this") && token_is(outline, at + 1, "->");
        if (has_this || own_member_at(copier->list->symbols, copier->type, at) != NONE)
            g_array_append_vals(tokens, copier->object->data, copier->object->len);
        at += has_this ? 2 : 0;
        if (argument)
            g_array_append_vals(tokens, argument->data, argument->len);
        else
            tokens_add_range(tokens, outline, at, at + 1);
        if (!argument)
            g_array_index(tokens, Token, tokens->len - 1).spaced = false;
        g_array_index(tokens, Token, start).spaced = spaced;
    }
}

/* An argument takes its parameter's place. With `declarations`, only one of a single token does, and any other is
 * declared there as a variable. False if their numbers differ. */
static bool bind(Copier *copier, int function, int open, GArray *declarations) {
    const Outline *outline = copier->outline;
    g_autoptr(GArray) parameters = list_starts(outline, outline->nodes[function].parameters);
    g_autoptr(GArray) arguments = open == NONE ? NULL : list_starts(outline, open);
    if (parameters->len != (arguments ? arguments->len : 1))
        return false;
    for (unsigned i = 0; i + 1 < parameters->len; i++) {
        int parameter = outline->node_of[int_at(parameters, i)], first = int_at(arguments, i),
            end = int_at(arguments, i + 1) - 1;
        const Node *node = &outline->nodes[parameter];
        const Symbol *symbol = symbol_of(copier->list->symbols, parameter);
        if (!symbol || !symbol->uses->len)
            continue;
        if (declarations && end - first > 1) {
            tokens_add_range(declarations, outline, node->first, token_find(outline, node->first, node->end, "="));
            tokens_add_text(declarations, outline, "=");
            tokens_add_range(declarations, outline, first, end);
            tokens_add_text(declarations, outline, ";");
        } else {
            GArray *tokens = tokens_new();
            tokens_add_operand(tokens, outline, first, end);
            g_hash_table_insert(copier->arguments, (void *)symbol, tokens);
        }
    }
    return true;
}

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
    copy(copier, tokens, result->first + 1, result->end - 1);
    g_array_index(tokens, Token, first).spaced = is_bare && outline->tokens[start].spaced;
    tokens_add_text(tokens, outline, is_bare ? "" : ")");
}

/* A function that is one `return` goes into each of its calls. */
static bool inline_expression(CutList *list, int function, const Node *result, const GArray *calls) {
    const Outline *outline = list->outline;
    for (unsigned i = 0; i < calls->len; i++) {
        int name = int_at(calls, i), start = callee_start(outline, name), end = token_skip(outline, name + 1);
        g_auto(Copier) copier = copier_for_call(list, function, name);
        if (!bind(&copier, function, name + 1, NULL))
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
    if (!bind(&copier, function, name + 1, tokens))
        return false;
    copy(&copier, tokens, body->first + 1, result ? result->first : body->end - 1);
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

static void inline_function(CutList *list, int function) {
    const Outline *outline = list->outline;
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

/* The one variable of a type, if that is local and only its members are ever named; else NONE. */
static int sole_object(const CutList *list, int type) {
    const Outline *outline = list->outline;
    const Symbol *symbol = symbol_of(list->symbols, type);
    int object = symbol && symbol->uses->len == 1 ? outline->node_of[int_at(symbol->uses, 0)] : NONE;
    if (object == NONE || outline->nodes[object].kind != NODE_DECLARATION || !outline->nodes[object].is_local ||
        outline->nodes[object].name != int_at(symbol->uses, 0) + 1)
        return NONE;
    const GArray *uses = symbol_of(list->symbols, object)->uses;
    for (unsigned i = 0; i < uses->len; i++)
        if (!token_is(outline, int_at(uses, i) + 1, "."))
            return NONE;
    return object;
}

static bool uses_a_field(const CutList *list, int type, const Node *method) {
    for (int at = method->first; at < method->end; at++) {
        int member = own_member_at(list->symbols, type, at);
        if (token_is(list->outline, at, "this") || (member != NONE && node_is_variable(list->outline, member)))
            return true;
    }
    return false;
}

/* The constructor's initialiser of a field; NULL if it has none. */
static const Node *initialiser_of(const Outline *outline, int constructor, int field) {
    for (int node = constructor + 1; constructor != NONE && node < outline->nodes[constructor].after; node++)
        if (outline->nodes[node].kind == NODE_ITEM && outline->nodes[node].parent == constructor &&
            outline->tokens[outline->nodes[node].first].text == outline->tokens[outline->nodes[field].name].text)
            return &outline->nodes[node];
    return NULL;
}

/* `values` is optional: the list_starts of `T t = {…}`. */
static void declare_fields(const Copier *copier, int type, int constructor, const GArray *values, GArray *tokens) {
    const Outline *outline = copier->outline;
    g_autoptr(GArray) fields = fields_of(outline, type);
    for (unsigned i = 0; i < fields->len; i++) {
        const Node *field = &outline->nodes[int_at(fields, i)],
                   *initialiser = initialiser_of(outline, constructor, int_at(fields, i));
        if (field->kind == NODE_ITEM)
            tokens_add_range(tokens, outline, outline->nodes[field->parent].first,
                             outline->nodes[field->parent + 1].first);
        bool has_value = values && i + 1 < values->len;
        int end = field->end - (field->kind != NODE_ITEM);
        tokens_add_range(tokens, outline, field->first,
                         initialiser || has_value ? token_find(outline, field->name, end, "= {") : end);
        if (initialiser && !token_is_name(outline, field->name - 1) && !token_is(outline, field->name - 1, ">") &&
            initialiser->end - initialiser->first > 3) {
            /* `int n = 3` rather than `int n(3)`. */
            tokens_add_text(tokens, outline, "=");
            copy(copier, tokens, initialiser->first + 2, initialiser->end - 1);
        } else if (initialiser) {
            copy(copier, tokens, initialiser->first + 1, initialiser->end);
        } else if (has_value) {
            tokens_add_text(tokens, outline, "=");
            tokens_add_range(tokens, outline, int_at(values, i), int_at(values, i + 1) - 1);
        }
        tokens_add_text(tokens, outline, ";");
    }
}

/* The methods that need no object become functions, in the type's place. False if there is another. */
static bool lift_methods(CutList *list, int type, int *constructor) {
    const Outline *outline = list->outline;
    GArray *tokens = cut_replace(list, outline->nodes[type].first, outline->nodes[type].end);
    FOR_EACH_CHILD(outline, type, child) {
        const Node *member = &outline->nodes[child];
        if (member->kind != NODE_FUNCTION)
            continue;
        if (symbol_of(list->symbols, child) == symbol_of(list->symbols, type) && *constructor == NONE &&
            !token_is(outline, member->name - 1, "~"))
            *constructor = child;
        else if (member->name == NONE || token_is(outline, member->name - 1, "~") || uses_a_field(list, type, member))
            return false;
        else
            tokens_add_range(tokens, outline, member->first, member->end);
    }
    return true;
}

static bool replace_object(CutList *list, int type, int object) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[object];
    int constructor = NONE, open = node->name + 1 + token_is(outline, node->name + 1, "=");
    open = token_is(outline, open, "( {") ? open : NONE;
    if (!lift_methods(list, type, &constructor) || (open == NONE && !token_is(outline, node->name + 1, ";")))
        return false;
    g_auto(Copier) copier = copier_new(list, NONE);
    GArray *tokens = cut_replace(list, node->first, node->end);
    if (constructor != NONE && !bind(&copier, constructor, open, tokens))
        return false;
    g_autoptr(GArray) values = constructor == NONE && open != NONE ? list_starts(outline, open) : NULL;
    declare_fields(&copier, type, constructor, values, tokens);
    if (constructor != NONE) {
        const Node *body = &outline->nodes[body_of(outline, constructor)];
        copy(&copier, tokens, body->first + 1, body->end - 1);
    }
    const GArray *uses = symbol_of(list->symbols, object)->uses;
    for (unsigned i = 0; i < uses->len; i++)
        cut_remove(list, int_at(uses, i), int_at(uses, i) + 2);
    return true;
}

static void dissolve_type(CutList *list, int type) {
    int object = sole_object(list, type);
    if (object == NONE)
        return;
    Cut *cut = cut_add(list, "dissolve", list->outline->nodes[type].first, 0.2);
    bool is_made = replace_object(list, type, object);
    cut->gain = 20;
    if (!is_made)
        cut_drop_last(list);
}

void cuts_of_inlining(CutList *list, int node) {
    if (list->outline->nodes[node].kind == NODE_FUNCTION)
        inline_function(list, node);
    else if (list->outline->nodes[node].kind == NODE_TYPE)
        dissolve_type(list, node);
}

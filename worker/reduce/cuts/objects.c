/*
 * Puts an object's fields in place of the object, where it is the only one of its type:
 *
 *     struct Job { int size; };  …  Job job = {64}; run(job.size);      becomes      int size = 64; run(size);
 */
#include "worker/reduce/cuts/cuts.h"

#include "worker/reduce/cuts/copier.h"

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
            copier_copy(copier, tokens, initialiser->first + 2, initialiser->end - 1);
        } else if (initialiser) {
            copier_copy(copier, tokens, initialiser->first + 1, initialiser->end);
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
    if (constructor != NONE && !copier_bind(&copier, constructor, open, tokens))
        return false;
    g_autoptr(GArray) values = constructor == NONE && open != NONE ? list_starts(outline, open) : NULL;
    declare_fields(&copier, type, constructor, values, tokens);
    if (constructor != NONE) {
        const Node *body = &outline->nodes[body_of(outline, constructor)];
        copier_copy(&copier, tokens, body->first + 1, body->end - 1);
    }
    const GArray *uses = symbol_of(list->symbols, object)->uses;
    for (unsigned i = 0; i < uses->len; i++)
        cut_remove(list, int_at(uses, i), int_at(uses, i) + 2);
    return true;
}

void cuts_of_object(CutList *list, int type) {
    int object = list->outline->nodes[type].kind == NODE_TYPE ? sole_object(list, type) : NONE;
    if (object == NONE)
        return;
    Cut *cut = cut_add(list, "dissolve", list->outline->nodes[type].first, 0.2);
    bool is_made = replace_object(list, type, object);
    cut->gain = 20;
    if (!is_made)
        cut_drop_last(list);
}

#include "worker/reduce/cuts/copier.h"

#include "worker/reduce/syntax.h"

void copier_clear(Copier *copier) {
    g_hash_table_unref(copier->arguments);
    g_array_unref(copier->object);
}

Copier copier_new(CutList *list, int type) {
    return (Copier){list, list->outline, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref), type,
                    tokens_new()};
}

static const Symbol *symbol_used_at(const Symbols *symbols, int at) {
    FOR_EACH_USE(symbols, at, at + 1, use) {
        return token_is_word(symbols->outline, at) ? symbol_at(symbols, use->symbol) : NULL;
    }
    return NULL;
}

int own_member_at(const Symbols *symbols, int type, int at) {
    const Symbol *symbol = token_is(symbols->outline, at - 1, ". -> ::") ? NULL : symbol_used_at(symbols, at);
    for (unsigned i = 0; symbol && type != NONE && symbol != symbol_of(symbols, type) && i < symbol->declarations->len;
         i++)
        if (type_of_member(symbols->outline, int_at(symbol->declarations, i)) == type)
            return int_at(symbol->declarations, i);
    return NONE;
}

void copier_copy(const Copier *copier, GArray *tokens, int first, int end) {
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

bool copier_bind(Copier *copier, int function, int open, GArray *declarations) {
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

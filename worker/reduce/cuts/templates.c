/* Makes an ordinary function or type of a template that is used in only one way. Then it can be inlined. */
#include "worker/reduce/cuts/cuts.h"

/* The "<" of the arguments that every use from outside gives a template, if they all give the same; else NONE. */
static int sole_instance(const Outline *outline, const Node *node, const Symbol *symbol) {
    int open = NONE;
    for (unsigned i = 0; i < symbol->uses->len; i++) {
        int at = int_at(symbol->uses, i) + 1;
        if (at > node->first && at < node->end)
            continue;
        if (!token_is(outline, at, "<") || outline->partner[at] < at ||
            (open != NONE && !same_tokens(outline, open, at, token_skip(outline, open) - open)))
            return NONE;
        open = at;
    }
    return open;
}

/* An alias that comes after the template, such as a typedef in `main`, gives way to what it stands for. */
static TokenRange as_template_sees(const CutList *list, const Node *template, TokenRange argument) {
    const Node *alias = argument.end - argument.first == 1 ? declaration_of(list->symbols, argument.first) : NULL;
    if (!alias || alias->first < template->first)
        return argument;
    if (token_is(list->outline, alias->first, "typedef"))
        return (TokenRange){alias->first + 1, alias->name};
    return token_is(list->outline, alias->first, "using") ? (TokenRange){alias->name + 2, alias->end - 1} : argument;
}

static void remove_heading(CutList *list, const Node *template) {
    cut_remove(list, template->first, token_skip(list->outline, template->first + 1));
}

static void substitute(CutList *list, const Node *template, int name, TokenRange argument) {
    const Outline *outline = list->outline;
    for (int at = token_skip(outline, template->first + 1); at < template->end; at++)
        if (outline->tokens[at].text == outline->tokens[name].text)
            tokens_add_range(cut_replace(list, at, at + 1), outline, argument.first, argument.end);
}

static void instantiate_as_given(CutList *list, const Node *template, const Symbol *symbol, int open) {
    const Outline *outline = list->outline;
    g_autoptr(GArray) parameters = list_starts(outline, template->first + 1), arguments = list_starts(outline, open);
    if (parameters->len != arguments->len)
        return;
    cut_add(list, "instantiate", template->first, 0.25);
    remove_heading(list, template);
    for (unsigned i = 0; i < symbol->uses->len; i++) {
        int at = int_at(symbol->uses, i) + 1;
        if (at < template->first || at >= template->end)
            cut_remove(list, at, token_skip(outline, at));
    }
    for (unsigned i = 0; i + 1 < parameters->len; i++) {
        int name = token_find(outline, int_at(parameters, i), int_at(parameters, i + 1) - 1, "=") - 1;
        TokenRange argument = {int_at(arguments, i), int_at(arguments, i + 1) - 1};
        substitute(list, template, name, as_template_sees(list, template, argument));
    }
}

/* Only a compiler knows what it deduces, so this guesses. */
static void instantiate_as_deduced(CutList *list, const Node *template, const Symbol *symbol) {
    const Outline *outline = list->outline;
    int name = template->first + 3;
    if (list->element_type == NONE || !token_is(outline, name - 1, "typename class") ||
        !token_is(outline, name + 1, ">"))
        return;
    for (unsigned i = 0; i < symbol->uses->len; i++)
        if (token_is(outline, int_at(symbol->uses, i) + 1, "<"))
            return;
    cut_add(list, "deduce", template->first, 0.35);
    remove_heading(list, template);
    substitute(list, template, name, (TokenRange){list->element_type, list->element_type + 1});
}

void cuts_of_template(CutList *list, int index) {
    const Outline *outline = list->outline;
    const Node *node = &outline->nodes[index];
    const Symbol *symbol = symbol_of(list->symbols, index);
    if (!symbol || !token_is(outline, node->first, "template") || outline->partner[node->first + 1] <= node->first)
        return;
    int open = sole_instance(outline, node, symbol);
    if (open != NONE)
        instantiate_as_given(list, node, symbol, open);
    else if (node->kind == NODE_FUNCTION && symbol->uses->len)
        instantiate_as_deduced(list, node, symbol);
}

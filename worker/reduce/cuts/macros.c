#include "worker/reduce/cuts/cuts.h"

enum { MAX_WORDS_OF_PLAIN_CALL = 3 };

/* The tokens of `#define NAME(PARAMETER, …) BODY`, after the "#". */
typedef struct {
    const Token *words;
    int count;
    int parameters; /* how many; NONE if it has no parentheses */
    int body;       /* its first word */
} Macro;

enum { NAME_WORD = 1, OPEN_WORD = 2 };

static Macro macro_read(const GArray *words) {
    Macro macro = {(const Token *)words->data, (int)words->len, NONE, OPEN_WORD};
    if (macro.count <= OPEN_WORD || macro.words[OPEN_WORD].spaced || !g_str_equal(macro.words[OPEN_WORD].text, "("))
        return macro;
    while (macro.body < macro.count && !g_str_equal(macro.words[macro.body].text, ")"))
        macro.body++;
    macro.parameters = (macro.body - OPEN_WORD) / 2;
    macro.body++;
    return macro;
}

static const char *parameter_name(const Macro *macro, int place) {
    return macro->words[OPEN_WORD + 1 + 2 * place].text;
}

/* Which parameter a word is; else NONE. */
static int parameter_place(const Macro *macro, const Token *word) {
    for (int place = 0; place < macro->parameters; place++)
        if (parameter_name(macro, place) == word->text)
            return place;
    return NONE;
}

/* Whether some use is a statement that leaves its ";" to the macro. */
static bool ends_a_statement(const CutList *list, int at) {
    const Outline *outline = list->outline;
    const Symbol *symbol = symbol_of(list->symbols, outline->node_of[at]);
    for (unsigned i = 0; symbol && i < symbol->uses->len; i++) {
        const Node *user = &outline->nodes[outline->node_of[int_at(symbol->uses, i)]];
        if (user->kind == NODE_STATEMENT && user->first == int_at(symbol->uses, i) &&
            !token_is(outline, user->end - 1, ";"))
            return true;
    }
    return false;
}

/* A macro that checks a call's result can be just the call. */
static void keep_argument(CutList *list, int at, const Macro *macro) {
    if (macro->parameters != 1 || macro->count - macro->body <= MAX_WORDS_OF_PLAIN_CALL)
        return;
    const char *parameter = parameter_name(macro, 0);
    g_autofree char *text = g_strdup_printf("#define %s(%s) %s%s", macro->words[NAME_WORD].text, parameter,
                                            g_str_equal(parameter, "...") ? "__VA_ARGS__" : parameter,
                                            ends_a_statement(list, at) ? ";" : "");
    cut_add(list, "macro", at, strstr(list->outline->tokens[at].text, "if") ? 0.1 : 0.7);
    cut_replace_with(list, at, at + 1, text);
}

/* False unless the use has an argument for each parameter. */
static bool expand_use(CutList *list, int use, const Macro *macro) {
    const Outline *outline = list->outline;
    bool has_arguments = macro->parameters != NONE;
    if (!token_is_word(outline, use) || (has_arguments && token_call(outline, use) != use + 1))
        return false;
    g_autoptr(GArray) starts = has_arguments ? list_starts(outline, use + 1) : NULL;
    if (starts && (int)starts->len - 1 != macro->parameters)
        return false;
    GArray *tokens = cut_replace(list, use, has_arguments ? token_skip(outline, use + 1) : use + 1);
    for (const Token *word = macro->words + macro->body; word < macro->words + macro->count; word++) {
        unsigned first = tokens->len;
        int place = parameter_place(macro, word);
        if (place == NONE)
            tokens_add_text(tokens, outline, word->text);
        else
            tokens_add_range(tokens, outline, int_at(starts, place), int_at(starts, place + 1) - 1);
        if (tokens->len > first)
            g_array_index(tokens, Token, first).spaced = word->spaced;
    }
    return true;
}

/* Once no use is left, the definition goes as any unused thing does. One that has a rival under an #if stays. */
static void expand(CutList *list, int at, const Macro *macro) {
    const Outline *outline = list->outline;
    const Symbol *symbol = symbol_of(list->symbols, outline->node_of[at]);
    bool is_plain = !strchr(outline->tokens[at].text + 1, '#') && !strstr(outline->tokens[at].text, "...");
    if (!is_plain || !symbol || symbol->declarations->len > 1 || !symbol->uses->len)
        return;
    Cut *cut = cut_add(list, "expand", at, 0.05);
    for (unsigned i = 0; i < symbol->uses->len; i++)
        if (!expand_use(list, int_at(symbol->uses, i), macro)) {
            cut_drop_last(list);
            return;
        }
    int growth_of_use = macro->count - macro->body - (macro->body - NAME_WORD);
    cut->gain = macro->count - (int)symbol->uses->len * growth_of_use;
    if (cut->gain <= 0)
        cut_drop_last(list);
}

void cuts_of_macro(CutList *list, int at) {
    g_autoptr(GArray) words = tokens_of_directive(list->outline->pool, &list->outline->tokens[at]);
    Macro macro = macro_read(words);
    if (macro.body > macro.count)
        return;
    keep_argument(list, at, &macro);
    expand(list, at, &macro);
}

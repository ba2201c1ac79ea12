/* Cuts that drop a word such as `const` from the whole program, or make a class a struct. */
#include "worker/reduce/cuts/cuts.h"

static void remove_everywhere(CutList *list, const char *word) {
    const Outline *outline = list->outline;
    bool has_cut = false;
    for (int at = 0; at < outline->token_count; at++) {
        if (!token_is(outline, at, word) || program_is_pinned(list->program, at, at + 1))
            continue;
        if (!has_cut)
            cut_add(list, "qualifier", at, 0.2);
        has_cut = true;
        cut_remove(list, at, token_is(outline, at + 1, "(") ? token_skip(outline, at + 1) : at + 1);
    }
}

static void make_struct(CutList *list, int index) {
    const Outline *outline = list->outline;
    int keyword = token_find(outline, outline->nodes[index].first, outline->nodes[index].brace, "class");
    if (keyword == outline->nodes[index].brace)
        return;
    cut_add(list, "struct", keyword, 0.02);
    cut_replace_with(list, keyword, keyword + 1, "struct");
    FOR_EACH_CHILD(outline, index, child) {
        if (outline->nodes[child].kind == NODE_LABEL)
            cut_remove(list, outline->nodes[child].first, outline->nodes[child].end);
    }
}

void cuts_of_qualifiers(CutList *list) {
    static const char *const WORDS[] = {"static",   "inline",   "const",         "explicit",         "noexcept",
                                        "override", "final",    "virtual",       "__forceinline__",  "__restrict__",
                                        "restrict", "__host__", "__attribute__", "__launch_bounds__"};
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++)
        remove_everywhere(list, WORDS[i]);
    for (int node = 0; node < list->outline->node_count; node++)
        if (list->outline->nodes[node].kind == NODE_TYPE)
            make_struct(list, node);
}

#include "source/body.h"

#include "base/hash.h"

Body *body_new(const SourceFunction *function, Lexemes lexemes) {
    static const SourceFunction NAMELESS = {.name = ""};
    Body *body = g_new(Body, 1);
    *body = (Body){function ?: &NAMELESS, lexemes, g_array_new(false, false, sizeof(CodeLine))};
    return body;
}

void body_add_line(Body *body, CodeLine line) {
    g_array_append_val(body->lines, line);
    body->hash = hash_number(body->hash, line.hash);
}

void body_free(Body *body) {
    if (body)
        g_array_unref(body->lines);
    g_free(body);
}

bool bodies_share_name(const Body *a, const Body *b) {
    return g_str_equal(a->function->name, b->function->name) &&
           full_names_nest(&a->function->full_name, &b->function->full_name);
}

static CodeLine read_line(Lexemes lexemes, unsigned first) {
    CodeLine line = {lexeme_at(lexemes, first)->line, first, first};
    while (line.end_lexeme < lexemes.array->len && lexeme_at(lexemes, line.end_lexeme)->line == line.number)
        line.hash = hash_number(line.hash, lexeme_at(lexemes, line.end_lexeme++)->hash);
    return line;
}

GPtrArray *bodies_read(SourceText *text) {
    Lexemes lexemes = source_text_lexemes(text);
    const GArray *functions = source_text_functions(text);
    GPtrArray *bodies = g_ptr_array_new_with_free_func((GDestroyNotify)body_free);
    Body *outside = NULL, *inside = NULL;
    for (unsigned lexeme = 0, next = 0; lexeme < lexemes.array->len;) {
        CodeLine line = read_line(lexemes, lexeme);
        lexeme = line.end_lexeme;
        for (; next < functions->len && g_array_index(functions, SourceFunction, next).last_line < line.number; next++)
            inside = NULL;
        const SourceFunction *function = next < functions->len ? &g_array_index(functions, SourceFunction, next) : NULL;
        bool is_inside = function && function->first_line <= line.number;
        Body **body = is_inside ? &inside : &outside;
        if (!*body)
            g_ptr_array_add(bodies, *body = body_new(is_inside ? function : NULL, lexemes));
        body_add_line(*body, line);
    }
    return bodies;
}

Features *body_features(const Body *body, unsigned first, unsigned last) {
    Features *features = features_new();
    for (unsigned i = first; i <= last; i++) {
        const CodeLine *line = body_line(body, i);
        features_add(features, body->lexemes, line->first_lexeme, line->end_lexeme);
    }
    return features_sort(features);
}

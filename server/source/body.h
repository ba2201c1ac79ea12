/* A file as the diff sees it: the lines of code of each function, without blank lines and comments. */
#pragma once

#include "source/likeness.h"
#include "source/text.h"

typedef struct {
    int number;
    unsigned first_lexeme, end_lexeme;
    uint64_t hash; /* of its lexemes */
} CodeLine;

/* One function, or all that lies outside functions. */
typedef struct Body {
    const SourceFunction *function; /* named "" for what lies outside */
    Lexemes lexemes;                /* of the whole file */
    GArray *lines;                  /* of CodeLine */
    uint64_t hash;                  /* of its lines */
    const struct Body *partner;     /* the same function in the other version, once that is found */
} Body;

/* `function` is NULL for lines that are no function. */
Body *body_new(const SourceFunction *function, Lexemes lexemes);
void body_add_line(Body *body, CodeLine line);
void body_free(Body *body);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Body, body_free)

/* Whether their names are equal, but for a namespace or class that only one has. */
bool bodies_share_name(const Body *a, const Body *b);

/* Of Body, which borrow from `text`. */
GPtrArray *bodies_read(SourceText *text);

static inline const CodeLine *body_line(const Body *body, unsigned index) {
    return &g_array_index(body->lines, CodeLine, index);
}

/* Of the lines at the indexes from `first` to `last`, read as one. */
Features *body_features(const Body *body, unsigned first, unsigned last);

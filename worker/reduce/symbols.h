/*
 * Which declaration each name in a program means. A local variable is a symbol of its own, found by its scope. All
 * other declarations of one name share a symbol, whatever their class or namespace.
 */
#pragma once

#include "worker/reduce/outline.h"

typedef struct {
    const char *name;
    GArray *declarations; /* of int: nodes */
    GArray *uses;         /* of int: tokens */
    GArray *methods;      /* of int: the nodes whose owner it is */
} Symbol;

typedef struct {
    int token, symbol;
} Use;

typedef struct {
    const Outline *outline;
    GArray *symbols; /* of Symbol */
    GArray *uses;    /* of Use, by token; a directive can have many */
    int *first_use;  /* for each token and one more: its place in `uses` */
    int *declares;   /* for each node: its symbol, or NONE */
    int *owner;      /* for each node: the symbol of A in `void A::f() {…}`, or NONE */
} Symbols;

Symbols *symbols_new(const Outline *outline);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

static inline const Symbol *symbol_at(const Symbols *symbols, int symbol) {
    return &g_array_index(symbols->symbols, Symbol, symbol);
}

/* What a node declares; NULL if nothing. */
static inline const Symbol *symbol_of(const Symbols *symbols, int node) {
    return symbols->declares[node] == NONE ? NULL : symbol_at(symbols, symbols->declares[node]);
}

static inline int int_at(const GArray *numbers, unsigned index) {
    return g_array_index(numbers, int, index);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `use` is declared here.
/* Of the uses in a range of tokens. */
#define FOR_EACH_USE(table, first, end, use)                                                                           \
    for (const Use *use = (const Use *)(table)->uses->data + (table)->first_use[first];                                \
         use < (const Use *)(table)->uses->data + (table)->first_use[end]; use++)
// NOLINTEND(bugprone-macro-parentheses)

/* The first declaration of the name at a token; NULL if the program has none. */
const Node *declaration_of(const Symbols *symbols, int token);

bool node_is_main(const Outline *outline, int node);
/* A variable, a constant or a field, as opposed to a function, a type or a macro. */
bool node_is_variable(const Outline *outline, int node);
/* The struct, class or union that declares the node; NONE if it is no member. */
int type_of_member(const Outline *outline, int node);
bool node_is_member(const Outline *outline, int node);
bool node_is_enumerator(const Outline *outline, int node);

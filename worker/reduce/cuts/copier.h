/* Copies a function's code to another place, with something in place of its parameters and of `this`. */
#pragma once

#include "worker/reduce/cut.h"

typedef struct {
    CutList *list;
    const Outline *outline;
    GHashTable *arguments; /* from a parameter's Symbol to a GArray of Token */
    int type;              /* the node whose members get `object` before them, or NONE */
    GArray *object;        /* as `mesh.` or `mesh->`; empty if they need nothing */
} Copier;

Copier copier_new(CutList *list, int type);
void copier_clear(Copier *copier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copier, copier_clear)

/* An argument takes its parameter's place. With `declarations`, only one of a single token does, and any other is
 * declared there as a variable. False if their numbers differ. */
bool copier_bind(Copier *copier, int function, int open, GArray *declarations);
void copier_copy(const Copier *copier, GArray *tokens, int first, int end);

/* The member of `type` that the token names with no object before it; else NONE. */
int own_member_at(const Symbols *symbols, int type, int at);

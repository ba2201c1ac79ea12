/* One way to make a program smaller: it deletes a node, replaces ranges of tokens, or both. */
#pragma once

#include "worker/reduce/program.h"

typedef struct {
    int first, end;
    GArray *tokens; /* optional: what takes their place */
    bool is_item;   /* one of a list, whose comma goes too */
} Splice;

/* What goes with a deleted node. */
typedef enum {
    NODE_ALONE,
    WITH_USERS,   /* the statements that use what it declares */
    WITH_GARBAGE, /* it is garbage (program.h), and so is all that needs it */
} Extent;

/* Some cuts change what the others can do, so they are tried before them and apart from them: the highest first. */
typedef enum { TURN_OF_OTHERS, TURN_OF_VALUES, TURN_OF_COVERAGE } Turn;

typedef struct {
    uint64_t key; /* the same for this cut in every version of the program */
    const char *sort;
    double guess; /* the chance that it loses the fault, as far as the program's text tells */
    double risk;  /* the same, after what the tries so far have shown */
    double gain;  /* roughly how many tokens go, with what they alone use */
    int node;     /* what it deletes, or NONE */
    Extent extent;
    Turn turn;
    GArray *splices; /* of Splice */
} Cut;

/* Collects the cuts of one program. */
typedef struct {
    const Program *program;
    const Outline *outline;
    const Symbols *symbols;
    double *needs;         /* for each node: see needs.h */
    GHashTable *coverage;  /* see coverage.h */
    GArray *cuts;          /* of Cut */
    double *weight_before; /* for each token and one more: the gain of deleting all before it */
    int element_type;      /* a token with the type that the program most likely computes in, or NONE */
} CutList;

/* Takes `needs`, and borrows the rest. */
CutList *cut_list_new(const Program *program, double *needs, GHashTable *coverage);
void cut_list_free(CutList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CutList, cut_list_free)

static inline double cut_list_weight(const CutList *list, int first, int end) {
    return list->weight_before[end] - list->weight_before[first];
}

typedef enum { NOT_MARKED, REACHED, UNREACHED } Coverage;

/* Of the statement, the block or the branch of an #if that starts at a token. */
static inline Coverage cut_list_coverage(const CutList *list, int token) {
    return GPOINTER_TO_INT(g_hash_table_lookup(list->coverage, GUINT_TO_POINTER(list->outline->tokens[token].id)));
}

/* A cut is known by the name of its sort, and by the token that it starts at. */
uint64_t cut_key(const char *sort, const Token *token);

/* Each adds a cut, to which the splices that follow belong. It stays valid until the next is added. */
Cut *cut_add(CutList *list, const char *sort, int token, double risk);
Cut *cut_add_deletion(CutList *list, const char *sort, int node, double risk);

/* Takes the last one back. */
void cut_drop_last(CutList *list);

/* Gives the array of the tokens that take their place, which is empty so far. */
GArray *cut_replace(CutList *list, int first, int end);
void cut_replace_with(CutList *list, int first, int end, const char *text);
void cut_remove(CutList *list, int first, int end);
void cut_remove_item(CutList *list, int first, int end);

/* Append to such an array. */
void tokens_add_text(GArray *tokens, const Outline *outline, const char *text);
void tokens_add_range(GArray *tokens, const Outline *outline, int first, int end);

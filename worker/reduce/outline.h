/*
 * The structure of a program, as far as brackets and keywords show it: its declarations and statements, one inside the
 * other. Nothing is preprocessed and no type is looked up, so it is a guess. That is safe, because a wrong guess only
 * makes a candidate that fails to build.
 *
 *     int twice(int n) { if (n) return 2 * n; }
 *
 * is a FUNCTION named `twice` with a PARAMETER and a BLOCK, which holds a CONTROL, whose branch is a STATEMENT.
 */
#pragma once

#include "worker/reduce/tokens.h"

enum { NONE = -1 };

typedef enum {
    NODE_PROGRAM,
    NODE_DIRECTIVE,
    NODE_SCOPE, /* a namespace, or extern "C" */
    NODE_TYPE,  /* a struct, class or union with its members */
    NODE_FUNCTION,
    NODE_DECLARATION, /* of variables, an enum, an alias or a function without a body */
    NODE_STATEMENT,
    NODE_BLOCK,
    NODE_CONTROL,   /* if, a loop, switch or try; its branches are its children */
    NODE_LABEL,     /* case, or public: and its like */
    NODE_ITEM,      /* one of several between commas: a variable, an enumerator or a member's initialiser */
    NODE_PARAMETER, /* of a function or a lambda, or a loop's variable */
} NodeKind;

typedef struct {
    int first, end;
} TokenRange;

/* Places are indexes of tokens, and NONE where there is no such thing. */
typedef struct {
    NodeKind kind;
    int first, end;
    int parent;
    int after;      /* the first node that is not inside it; nodes are in the order of their first tokens */
    int name;       /* what it declares; a macro's name is inside its one token */
    int parameters; /* the "(" of a function, or of a control's header */
    int brace;      /* the "{" of a block, a type or a scope */
    bool is_local;  /* inside a function */
    bool is_body;   /* a block that its function, lambda or try can't be without */
} Node;

typedef struct {
    TokenPool *pool;
    GArray *program;
    const Token *tokens;
    int token_count;
    int *partner; /* of each bracket, those of templates and launches too */
    int *node_of; /* the innermost node of each token */
    Node *nodes;
    int node_count;
} Outline;

/* Keeps a reference to the program. */
Outline *outline_new(TokenPool *pool, GArray *program);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* These take any index: past either end of the program there is nothing. */
static inline bool token_is(const Outline *outline, int at, const char *words) {
    return at >= 0 && at < outline->token_count && outline->tokens[at].kind <= TOKEN_MARK &&
           is_one_of(outline->tokens[at].text, words);
}

static inline bool token_is_word(const Outline *outline, int at) {
    return at >= 0 && at < outline->token_count && outline->tokens[at].kind == TOKEN_WORD;
}

/* A word that is no keyword. */
bool token_is_name(const Outline *outline, int at);
/* A word that is written as macros are. */
bool token_is_upper_case(const Outline *outline, int at);

/* The next token, or for an opening bracket the one after its partner. */
static inline int token_skip(const Outline *outline, int at) {
    return MAX(outline->partner[at], at) + 1;
}

/* The first of these words in the range that is in no bracket of it; else `end`. */
int token_find(const Outline *outline, int first, int end, const char *words);

/* The "(" of the arguments, if the name at `at` is called or launched; else NONE. */
int token_call(const Outline *outline, int at);

/* Whether a name is called in the range, at any depth. */
bool range_has_call(const Outline *outline, int first, int end);

/* The function that a node is in, or is; NONE if there is none. */
int node_function(const Outline *outline, int node);

/* The node that an item is listed in, such as `int a, b;` for `b`; for any other node, itself. */
static inline const Node *node_holder(const Outline *outline, const Node *node) {
    return node->kind == NODE_ITEM ? &outline->nodes[node->parent] : node;
}

/* For sets of token ids. */
static inline bool id_set_has(GHashTable *ids, const Token *token) {
    return g_hash_table_contains(ids, GUINT_TO_POINTER(token->id));
}

static inline void id_set_add(GHashTable *ids, const Outline *outline, int first, int end) {
    for (int at = first; at < end; at++)
        g_hash_table_add(ids, GUINT_TO_POINTER(outline->tokens[at].id));
}

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is declared here.
#define FOR_EACH_CHILD(outline, parent_node, child)                                                                    \
    for (int child = (parent_node) + 1; child < (outline)->nodes[parent_node].after;                                   \
         child = (outline)->nodes[child].after)
// NOLINTEND(bugprone-macro-parentheses)

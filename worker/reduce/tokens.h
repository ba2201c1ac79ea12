/* C, C++ and CUDA as tokens, without comments. A program is an array of Token, with all its files one after another. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* For is_one_of. */
#define ASSIGNMENTS "= += -= *= /= %= |= &= ^= <<= >>="

typedef enum {
    TOKEN_WORD,
    TOKEN_LITERAL,
    TOKEN_MARK,      /* an operator or a bracket; ">>" is two, since it may close two templates */
    TOKEN_DIRECTIVE, /* a whole line of the preprocessor's */
    TOKEN_FILE,      /* starts the file whose path is its text */
} TokenKind;

typedef struct {
    const char *text; /* equal texts are the same pointer */
    uint32_t id;      /* stays with the token through every cut, so that a statement can be followed */
    TokenKind kind;
    bool spaced;   /* there was white space before it */
    unsigned size; /* how many tokens it counts as */
} Token;

/* Holds the texts of the tokens, and gives out their ids. */
typedef struct {
    GStringChunk *texts;
    uint32_t next_id;
} TokenPool;

TokenPool *token_pool_new(void);
void token_pool_free(TokenPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TokenPool, token_pool_free)

static inline GArray *tokens_new(void) {
    return g_array_new(false, false, sizeof(Token));
}

/* Appends those of a text, less its #line markers, with which a log's lines would lead to no statement. */
void tokens_read(GArray *tokens, TokenPool *pool, const char *text, size_t size);
void tokens_start_file(GArray *tokens, TokenPool *pool, const char *path);
/* Those of a directive, after its '#'. */
GArray *tokens_of_directive(TokenPool *pool, const Token *directive);
/* Of a #define, as the pool has it. */
const char *macro_name(TokenPool *pool, const Token *directive);

unsigned tokens_count(const GArray *tokens);

/* Whether `text` is one of `words`, which have a space between them. */
bool is_one_of(const char *text, const char *words);
/* Whether the token is the directive with one of these names. */
bool is_directive(const Token *token, const char *names);
/* 1 for an #if of any sort, -1 for an #endif, and 0 for any other token. */
int conditional_step(const Token *token);
/* What an #include names, for the caller to free; NULL for any other token. */
char *included_path(const Token *token);

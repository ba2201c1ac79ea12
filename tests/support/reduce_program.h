/* Reads and prints a program of one file, for the reducer's tests. */
#pragma once

#include "worker/reduce/printer.h"

static inline GArray *read_file_tokens(TokenPool *pool, const char *path, const char *text, size_t size) {
    GArray *tokens = tokens_new();
    tokens_start_file(tokens, pool, path);
    tokens_read(tokens, pool, text, size);
    return tokens;
}

/* Of PrintedFile. */
static inline GArray *print_unmarked(const Outline *outline) {
    g_autoptr(GHashTable) no_marks = g_hash_table_new(NULL, NULL);
    return print_program(outline, no_marks);
}

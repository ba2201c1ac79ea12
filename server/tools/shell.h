/* Splits a command line as a POSIX shell would, but never refuses one: a log's may be cut off, or Windows'. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *text;        /* without its quotes; NULL after a command's last word */
    bool has_variable; /* the shell would have put something else here */
} ShellWord;

/*
 * The simple commands of a line, each a zero-terminated GArray of ShellWord, without redirections.
 * `cd x && ./a "b c" 2>&1 | tee log` gives (cd, x), (./a, b c) and (tee, log).
 */
GPtrArray *shell_split(const char *line);

/* Of a word that sets a variable, as NAME=value does; else 0. */
size_t shell_variable_name_size(const char *word);

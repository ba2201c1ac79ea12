/*
 * Lays a program out, a statement to a line. Every candidate is built from this text, so a line in a log leads back to
 * one statement, and whichever candidate is the last is ready to be read.
 */
#pragma once

#include "worker/reduce/outline.h"

typedef struct {
    const char *path;
    GString *text;
    GArray *lines; /* of TokenRange: the statement on each line, which a long one shares with the next */
} PrintedFile;

/* Of PrintedFile. `marked` has the ids of the tokens whose lines get a comment that points to the fault. */
GArray *print_program(const Outline *outline, GHashTable *marked);

/* The statement at a line of a file, as a log names it; empty if that is not the program's. */
TokenRange printed_statement(const GArray *files, const char *path, int line);

int printed_lines(const GArray *files);

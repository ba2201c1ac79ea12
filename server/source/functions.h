/* Finds the functions of a source file by their look, without compiling it. */
#pragma once

#include "source/full_name.h"
#include "source/lexemes.h"

typedef struct {
    char *name; /* bare, as a call or a frame has it */
    FullName full_name;
    FullName scope;      /* the namespaces and classes that it is in */
    unsigned after_name; /* the index of the lexeme that follows its name */
    int first_line, last_line;
} SourceFunction;

/* Of SourceFunction, in the file's order. None lies within another. */
GArray *functions_find(Lexemes lexemes, Syntax syntax);

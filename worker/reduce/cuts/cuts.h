/* The sorts of cut. Each function adds to the list those that it finds at one node. The risks are rough guesses, which
 * decide only how many cuts are tried together, and in which order. */
#pragma once

#include "worker/reduce/syntax.h"

/* The sorts whose failure says that a node is needed. */
#define CUT_DELETE "delete"
#define CUT_UNUSED "delete unused"

/* Deleting the node, whose need is the risk. */
void cuts_of_deletion(CutList *list, int index, bool is_garbage);
/* Keeping only its inside: a branch for an `if`, a loop's body for the loop, the call in a check. */
void cuts_of_wrapping(CutList *list, int index);
/* Fewer parameters or fields, no result; a variable's value for its uses. */
void cuts_of_declaration(CutList *list, int index);
/* A template's one instance for the template. */
void cuts_of_template(CutList *list, int index);
/* A function's body for its call. */
void cuts_of_inlining(CutList *list, int function);
/* An object's fields for the object. */
void cuts_of_object(CutList *list, int type);
/* An operand for an operation, or a number for an expression. */
void cuts_of_expressions(CutList *list, int index);

/* For the #define at a token, which is a node: its argument alone for its body, or its body for its uses. */
void cuts_of_macro(CutList *list, int at);

/* These are for the whole program: includes, conditionals and macros; and words such as `const`. */
void cuts_of_directives(CutList *list);
void cuts_of_qualifiers(CutList *list);

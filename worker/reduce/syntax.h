/* The parts of calls, functions and types. */
#pragma once

#include "worker/reduce/cut.h"

/* Of int: the bounds of the items between a bracket and its partner. Item i is from starts[i] to starts[i + 1] - 1. */
GArray *list_starts(const Outline *outline, int open);

/* Where `a.b->c::f` starts, given its last name. */
int callee_start(const Outline *outline, int name);
/* Whether the statement is nothing but the call of this name. */
bool call_is_whole_statement(const Outline *outline, int name);

/* These take nodes and give nodes. A function's `return` statements are its own, without those of its lambdas. */
int last_child(const Outline *outline, int node);
int body_of(const Outline *outline, int function);
GArray *returns_of(const Outline *outline, int function);
GArray *fields_of(const Outline *outline, int type);

/* Whether the node is the `return` of a value that ends a function or a lambda, other than main. */
bool is_final_return(const Outline *outline, const Node *node);

/* Whether two nodes are functions whose parameters have the same types, as they are spelt. */
bool same_parameters(const Outline *outline, int a, int b);
bool same_tokens(const Outline *outline, int a, int b, int count);

/* Whether the node declares a local variable and gives it no value. */
bool starts_unset(const Outline *outline, const Node *node);

/* Whether no function or lambda around the node is marked for the device, or for compile time. */
bool runs_on_the_host(const Outline *outline, int index);

/* Appends an expression, in parentheses unless it is a name, a literal or a call. */
void tokens_add_operand(GArray *tokens, const Outline *outline, int first, int end);

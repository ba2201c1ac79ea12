/*
 * The locks around a race. A program seldom calls the library's own, so a function or macro that only takes a lock, or
 * only releases one, counts as a lock too:
 *
 *     void enter(void) { pthread_mutex_lock(&m); }     a wrapper
 *     void note(void) { enter(); n++; leave(); }       none: it holds no lock for its caller
 */
#pragma once

#include "worker/reduce/program.h"

/* Adds the ids of the locks and wrappers in each function on the fault's stacks, and of those in the wrappers. */
void pin_locks(const Program *program, GHashTable *pins);

/*
 * The fault that every candidate must keep. This is stricter than a replay's rule (replay/goal.h), which it includes,
 * because here the program is known: the fault must be at the very same statement, against an allocation from the same
 * statement, of the same size and, as far as logs tell, at the same distance, and no new fault may come with it.
 */
#pragma once

#include "replay/goal.h"
#include "worker/reduce/printer.h"

/* A program as it was built, so that the lines of its log can be read. */
typedef struct {
    const Outline *outline;
    const GArray *printed;
    const Reproducer *reproducer;
} BuiltProgram;

typedef struct KeptFault KeptFault;

/* From a run of the original; NULL if that does not show the goal. */
KeptFault *kept_fault_new(BuiltProgram original, const ProgramRun *run, Tool tool, const Goal *goal);
void kept_fault_free(KeptFault *kept);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeptFault, kept_fault_free)

bool kept_fault_holds(const KeptFault *kept, BuiltProgram candidate, const ProgramRun *run);

/* Takes the stacks anew from a run for which it holds, since cuts move statements onto them and off them. */
void kept_fault_follow(KeptFault *kept, BuiltProgram candidate, const ProgramRun *run);

const Fault *kept_fault_get(const KeptFault *kept);
/* Sets of token ids: of the faulting statements, and of every statement on the fault's stacks. */
GHashTable *kept_fault_tokens(const KeptFault *kept);
GHashTable *kept_fault_stack_tokens(const KeptFault *kept);

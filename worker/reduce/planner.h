/*
 * Chooses which cuts to try together, and learns from what happens.
 *
 * A try tells the most when it has an even chance. So cuts join its set, the most rewarding first, until the chance
 * that all are harmless falls to a half: hundreds of unused functions, twenty unlikely statements, or one doubtful one.
 * A set that fails has at least one bad cut, which raises the risk of each by Bayes' rule. If eight cuts with a risk
 * of 0.08 fail together, each now has 0.16, so they are tried in fours; when four of them pass, the rest have 0.28.
 *
 * The first risks are guesses, which track_record.h corrects as the tries come back.
 *
 * A cut that fails alone may work later, when what needed it has gone. So once no cut is left, and some have worked,
 * the failures are forgotten for another pass.
 */
#pragma once

#include "worker/reduce/values.h"

typedef struct Planner Planner;

Planner *planner_new(void);
void planner_free(Planner *planner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Planner, planner_free)

/* Each takes them, in place of any that it had. */
void planner_set_values(Planner *planner, Values *values);
void planner_set_coverage(Planner *planner, GHashTable *coverage);

typedef struct {
    GPtrArray *cuts; /* of Cut */
    GArray *tokens;  /* the program that they make */
} CutSet;

typedef struct {
    CutList *list;
    GArray *sets; /* of CutSet, each with other cuts */
} Plan;

/* It has up to `count` sets, and none if this pass has tried every cut. */
Plan planner_plan(Planner *planner, const Program *program, int count);
void plan_clear(Plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

/* `cuts` is of Cut. */
void planner_note_success(Planner *planner, const GPtrArray *cuts);
void planner_note_failure(Planner *planner, const GPtrArray *cuts);
/* For a failure that is known only once the cuts themselves are gone. `keys` is of uint64_t. */
void planner_note_late_failure(Planner *planner, const GArray *keys);

/* False if no cut has worked in the pass that has ended. */
bool planner_next_pass(Planner *planner);

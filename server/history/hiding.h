/*
 * Whether a run was set up so that it could miss what an earlier one would have found. tools/options.h lists what was
 * lost. Kernel filters and suppressions are then held against a fault: a new --kernel-name-exclude kns=gemm says
 * nothing of a fault in gemm(), and takes nothing from the silence about one in fill().
 */
#pragma once

#include "history/doubt.h"
#include "history/scope.h"

bool setups_are_alike(const Setup *a, const Setup *b);

/* Whether `now` could miss the hit of a scope, which is of this kind and occurred under `before`. */
Doubt hiding_of_hit(const Scope *scope, Kind kind, Setup *before, Setup *now);

/* Says whether a kernel filter's pattern, or a suppression, is there only to hide what is muted. Zeros: nothing is. */
typedef struct {
    void *context;
    bool (*excuses_filter)(void *context, const char *pattern);
    bool (*excuses_suppression)(void *context, const Suppression *suppression);
} Mutes;

/* Whether `now` could miss anything that a tool would report under `before`, other than what is muted. */
Doubt hiding_of_any(Tool tool, Setup *before, Setup *now, const Mutes *mutes);

/* Whether the pattern, or the suppression, could hide the hit of a scope. */
bool filter_could_hide(const char *pattern, const Scope *scope, Kind kind);
bool suppression_could_hide(const Suppression *suppression, const Scope *scope, Kind kind);

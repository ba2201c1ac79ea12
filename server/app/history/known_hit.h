/*
 * Whether a hit at head is known: one that base has too, and that the gate so lets through. The first rule that fits
 * decides:
 *
 *     somebody resolved the issue, and the branch hasn't hit it since     not known
 *     the hit's own lane has it open at base                              known
 *     a stand-in has it open, and none has shown it gone since that hit   known
 *     its own lane or a stand-in has it fixed                             not known
 *     another lane that still reports at base has it open                 known
 *     anything else                                                       not known
 *
 * So after CUDA 12.8 hit an issue, and 13.0 replaced it, hit it and had it fixed, a hit on 13.0 is not known, although
 * 12.8 never showed the issue gone.
 */
#pragma once

#include "app/history/comparison.h"

typedef enum {
    HIT_KNOWN,
    HIT_NEVER_SEEN,
    HIT_AFTER_FIX,
    HIT_AFTER_RESOLVING,
    HIT_IN_STOPPED_LANES, /* base has it open only in lanes that no longer report */
} HitKind;

/* `at_base` is the issue's base_status. */
HitKind known_hit_judge(const Comparison *comparison, const HeadLane *head, int64_t issue, const BranchStatus *at_base);

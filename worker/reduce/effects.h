/* Whether a use of a variable reads it or changes it, as far as the tokens around it show. */
#pragma once

#include "worker/reduce/symbols.h"

typedef enum {
    EFFECT_READS,
    EFFECT_MAY_CHANGE, /* sets an element, or hands a call what may be a pointer */
    EFFECT_CHANGES,    /* sets it or a field, takes its address or a reference, or calls a method */
} UseEffect;

UseEffect use_effect(const Symbols *symbols, int token);

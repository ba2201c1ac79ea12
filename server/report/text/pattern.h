/* Regular expressions with named groups, anchored at the start and compiled on first use by any thread. */
#pragma once

#include "report/text/span.h"

enum { PATTERN_MAX_GROUPS = 8 };

/* Give it static storage and set only `regex`. */
typedef struct {
    const char *regex;
    struct CompiledPattern *compiled;
} Pattern;

typedef struct {
    const char *const *names; /* of the groups, by number */
    unsigned count;
    Span groups[PATTERN_MAX_GROUPS]; /* 0 is the whole match */
} Match;

/* `match` may be NULL. */
bool pattern_match(Pattern *pattern, Span text, Match *match);

/* Its `at` is NULL if the pattern has no such group or the group took no part. */
static inline Span match_get(const Match *match, const char *name) {
    for (unsigned i = 1; i < match->count; i++) {
        if (match->names[i] && match->names[i][0] == name[0] && strcmp(match->names[i], name) == 0)
            return match->groups[i];
    }
    return (Span){0};
}

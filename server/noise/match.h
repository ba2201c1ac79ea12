/* Whether a filter or a suppression applies to a finding. A log doesn't show all that the tool itself compares. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define IDENTIFIER_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef enum { MATCH_NO, MATCH_MAYBE, MATCH_YES } Certainty;

static inline Certainty certainty_and(Certainty a, Certainty b) {
    return MIN(a, b);
}

static inline Certainty certainty_or(Certainty a, Certainty b) {
    return MAX(a, b);
}

/* A user's regular expression. One that is invalid, or too slow on some text, may match anything. */
typedef struct UserRegex UserRegex;

/* NULL for NULL. */
UserRegex *user_regex_new(const char *source);
void user_regex_free(UserRegex *regex);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UserRegex, user_regex_free)

const char *user_regex_source(const UserRegex *regex);
/* A quick test that is false only if it matches no piece of the text. */
bool user_regex_may_match_in(const UserRegex *regex, const char *text);
/* Whether it matches all of the text, or is that very text. */
Certainty user_regex_match(UserRegex *regex, const char *text);

#include "noise/match.h"

#include <string.h>

struct UserRegex {
    char *source;
    char *word;           /* that any text which it matches must hold; may be empty */
    bool is_plain;        /* it matches only its own text */
    bool needs_compiling; /* most are never tried */
    GRegex *compiled;
};

/* Whether what starts here can make a word optional, or is hard to pass over. */
static bool defeats_search(const char *at, int depth) {
    return (*at == '|' && !depth) || (*at == '\\' && g_ascii_isalnum(at[1])) || g_str_has_prefix(at, "(?") ||
           g_str_has_prefix(at, "[]") || g_str_has_prefix(at, "[^]") || g_str_has_prefix(at, "[[:");
}

/* Passes over a class, a count in braces, an escape, or one character. */
static const char *after_token(const char *at) {
    if (*at == '{')
        return at + 1 + strspn(at + 1, G_CSET_DIGITS ", ");
    if (*at == '[')
        while (at[1] && *at != ']')
            at += *at == '\\' && at[2] ? 2 : 1;
    return at + (*at == '\\' && at[1] ? 2 : 1);
}

/* The longest word outside every group, as "load" in `(.*::)?load(<.*>)?`. */
static char *required_word(const char *source) {
    const char *best = source;
    size_t best_size = 0;
    int depth = 0;
    for (const char *at = source; *at;) {
        if (defeats_search(at, depth))
            return g_strdup("");
        size_t size = depth ? 0 : strspn(at, IDENTIFIER_CHARACTERS);
        bool ends_optional = size && at[size] && strchr("?*{", at[size]);
        if (size - ends_optional > best_size) {
            best = at;
            best_size = size - ends_optional;
        }
        depth += (*at == '(') - (*at == ')');
        at = size ? at + size : after_token(at);
    }
    return g_strndup(best, best_size);
}

UserRegex *user_regex_new(const char *source) {
    if (!source)
        return NULL;
    bool is_plain = !strpbrk(source, "\\^$.|?*+()[]{}");
    UserRegex *regex = g_new(UserRegex, 1);
    *regex = (UserRegex){g_strdup(source), required_word(source), is_plain, .needs_compiling = !is_plain};
    return regex;
}

void user_regex_free(UserRegex *regex) {
    if (!regex)
        return;
    g_clear_pointer(&regex->compiled, g_regex_unref);
    g_free(regex->word);
    g_free(regex->source);
    g_free(regex);
}

const char *user_regex_source(const UserRegex *regex) {
    return regex->source;
}

bool user_regex_may_match_in(const UserRegex *regex, const char *text) {
    return strstr(text, regex->word);
}

Certainty user_regex_match(UserRegex *regex, const char *text) {
    if (g_str_equal(regex->source, text))
        return MATCH_YES;
    if (regex->is_plain || !user_regex_may_match_in(regex, text))
        return MATCH_NO;
    if (regex->needs_compiling) {
        g_autofree char *whole = g_strconcat("(*LIMIT_MATCH=100000)(?:", regex->source, ")\\z", NULL);
        regex->compiled = g_regex_new(whole, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
        regex->needs_compiling = false;
    }
    g_autoptr(GError) error = NULL;
    if (regex->compiled && g_regex_match_full(regex->compiled, text, -1, 0, 0, NULL, &error))
        return MATCH_YES;
    return regex->compiled && !error ? MATCH_NO : MATCH_MAYBE;
}

#include "worker/reduce/warnings.h"

#define DOUBTFUL_WARNING                                                                                               \
    "warning.*(uninitialized|before its value is set|return statement|not return a value|reaches end of non-void|"     \
    "with no value|implicit(ly)? declar|defaults to|makes (pointer|integer)|incompatible|division by zero|"            \
    "string (literal|constant) to).*"
/* In the quotes of clang, nvcc or gcc. */
#define QUOTED_NAME "(?:['\"]|\xe2\x80\x98)([^'\"\xe2]+)"

GHashTable *warnings_read(const char *build_log) {
    GHashTable *warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) doubtful = g_regex_new(DOUBTFUL_WARNING, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) quoted = g_regex_new(QUOTED_NAME, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(doubtful, build_log, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 0), *sort = g_match_info_fetch(match, 1);
        g_autoptr(GMatchInfo) quote = NULL;
        g_autofree char *name = g_regex_match(quoted, line, 0, &quote) ? g_match_info_fetch(quote, 1) : NULL;
        char *key = g_strjoin(": ", sort, name, NULL);
        g_hash_table_insert(warnings, key, GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(warnings, key)) + 1));
    }
    return warnings;
}

bool warnings_exceed(GHashTable *warnings, GHashTable *allowed) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, warnings);
    for (void *key, *count; g_hash_table_iter_next(&each, &key, &count);)
        if (GPOINTER_TO_INT(count) > GPOINTER_TO_INT(g_hash_table_lookup(allowed, key)))
            return true;
    return false;
}

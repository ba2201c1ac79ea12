#include "store/history/short_hash.h"

#include "store/history/commit_name.h"

enum { SHORTEST_HASH = 7, SHA1_DIGITS = 40 };

bool may_be_hash(const char *name) {
    size_t length = strlen(name);
    return length >= SHORTEST_HASH && strspn(name, "0123456789abcdef") == length;
}

/* Build 1000001 doesn't abbreviate build 10000012, and no whole hash abbreviates another. */
static bool abbreviates(const char *shorter, const char *longer) {
    return g_str_has_prefix(longer, shorter) && may_be_hash(longer) && strlen(shorter) != SHA1_DIGITS &&
           (strlen(longer) >= SHA1_DIGITS || strpbrk(longer, "abcdef"));
}

char *commit_name_find(Db *db, int64_t project_id, const char *name) {
    /* git takes a hash in either case. */
    g_autofree char *hash = name ? g_ascii_strdown(name, -1) : NULL;
    if (!hash || !may_be_hash(hash))
        return g_strdup(name);
    g_autofree char *prefix = g_strndup(hash, SHORTEST_HASH);
    g_autoptr(GPtrArray) known = commit_names_with_prefix(db, project_id, prefix);
    const char *found = NULL;
    unsigned matches = 0;
    for (unsigned i = 0; i < known->len; i++) {
        const char *other = known->pdata[i];
        if (g_str_equal(other, hash))
            return g_strdup(hash);
        if (abbreviates(hash, other) || abbreviates(other, hash)) {
            found = other;
            matches++;
        }
    }
    /* A short name that is stored beside a longer one was ambiguous, and stays apart. */
    bool is_ambiguous = matches != 1;
    for (unsigned i = 0; i < known->len && !is_ambiguous; i++)
        is_ambiguous = known->pdata[i] != found && abbreviates(found, known->pdata[i]);
    return g_strdup(is_ambiguous ? name : found);
}

#include "store/history/short_hash.h"

#include "store/history/commit_name.h"

enum { SHORTEST_HASH = 7, SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

bool may_be_hash(const char *name) {
    size_t length = strlen(name);
    return length >= SHORTEST_HASH && strspn(name, "0123456789abcdef") == length;
}

static bool may_be_hash_in_any_case(const char *name) {
    size_t length = strlen(name);
    return length >= SHORTEST_HASH && strspn(name, "0123456789abcdefABCDEF") == length;
}

/* Build 1000001 doesn't abbreviate build 10000012, and no whole hash abbreviates another. */
static bool abbreviates(const char *shorter, const char *longer) {
    return g_ascii_strncasecmp(longer, shorter, strlen(shorter)) == 0 && may_be_hash_in_any_case(longer) &&
           strlen(shorter) != SHA1_DIGITS && (strlen(longer) >= SHA1_DIGITS || strpbrk(longer, "abcdefABCDEF"));
}

char *commit_name_as_stored(const char *name) {
    size_t length = strlen(name);
    bool is_whole_hash = (length == SHA1_DIGITS || length == SHA256_DIGITS) && may_be_hash_in_any_case(name);
    return is_whole_hash ? g_ascii_strdown(name, -1) : g_strdup(name);
}

char *commit_name_find(Db *db, int64_t project_id, const char *name) {
    if (!name || !may_be_hash_in_any_case(name))
        return g_strdup(name);
    g_autofree char *prefix = g_strndup(name, SHORTEST_HASH);
    g_autoptr(GPtrArray) known = commit_names_with_prefix(db, project_id, prefix);
    const char *found = NULL;
    unsigned matches = 0;
    /* Backwards, so that lower case wins where release 0.1.0 has stored a hash in both. */
    for (unsigned i = known->len; i-- > 0;) {
        const char *other = known->pdata[i];
        if (g_ascii_strcasecmp(other, name) == 0)
            return g_strdup(other);
        if (abbreviates(name, other) || abbreviates(other, name)) {
            found = other;
            matches++;
        }
    }
    /* A short name that is stored beside a longer one was ambiguous, and stays apart. */
    bool is_ambiguous = matches != 1;
    for (unsigned i = 0; i < known->len && !is_ambiguous; i++)
        is_ambiguous = known->pdata[i] != found && abbreviates(found, known->pdata[i]);
    return is_ambiguous ? commit_name_as_stored(name) : g_strdup(found);
}

#include "noise/kernel_filter.h"

#include "report/symbol.h"

#include <stdlib.h>
#include <string.h>

/* How the mangled name starts, going by the scopes and the name alone: "6linalg4copy" for linalg::copy. */
static char *mangled_start(const Finding *finding) {
    GString *start = g_string_new(NULL);
    g_auto(GStrv) names = g_strsplit(finding->kernel, "::", -1);
    for (char **name = names; *name; name++)
        g_string_append_printf(start, "%zu%s", strlen(*name), *name);
    return g_string_free(start, false);
}

/* The letters that stand for the built-in types that the symbol mentions. Any kernel's may hold a `v`. */
static char *type_codes(const char *symbol) {
    static const char *const CODES[][2] = {{"bool", "b"},    {"char", "cahw"},  {"short", "st"},  {"int", "ij"},
                                           {"long", "lmxy"}, {"float", "fg"},   {"double", "de"}, {"std::", "tas"},
                                           {"lambda", "lc"}, {"__int128", "no"}};
    GString *codes = g_string_new("v_");
    for (size_t i = 0; i < G_N_ELEMENTS(CODES); i++)
        if (strstr(symbol, CODES[i][0]))
            g_string_append(codes, CODES[i][1]);
    return g_string_free(codes, false);
}

static bool ends_a_name(const char *symbol, const char *piece) {
    for (const char *at = symbol; (at = strstr(at, piece)); at++)
        if (!g_ascii_isalnum(at[strlen(piece)]))
            return true;
    return false;
}

/* The end of a name may be followed by codes of types, and the shortest pieces may be other codes. */
static bool could_be_piece(const char *symbol, const char *codes, char *piece) {
    enum { LONGEST_CODE = 2 };
    size_t size = strlen(piece);
    if (strstr(symbol, piece))
        return true;
    while (size > LONGEST_CODE && strchr(codes, piece[size - 1])) {
        piece[--size] = '\0';
        if (ends_a_name(symbol, piece))
            return true;
    }
    return size <= LONGEST_CODE;
}

/* Between its digits and capitals, a mangled name has only pieces of names and codes of types. */
static bool could_hold(const Finding *finding, const char *text) {
    g_autofree char *codes = type_codes(finding->symbol);
    /* An anonymous namespace is named after its file. */
    const char *file =
        strstr(finding->kernel, "<unnamed>") ? finding->device.frames[finding->device.count - 1].file : "";
    g_autofree char *file_name = g_strcanon(g_strdup(file ? file : text), IDENTIFIER_CHARACTERS, '_');
    g_auto(GStrv) pieces = g_strsplit_set(text, G_CSET_DIGITS G_CSET_A_2_Z, -1);
    for (char **piece = pieces; *piece; piece++)
        if (!strstr(file_name, *piece) && !could_be_piece(finding->symbol, codes, *piece))
            return false;
    return true;
}

static Certainty holds(const Finding *finding, const char *text) {
    g_autofree char *start = mangled_start(finding);
    bool has_parameters = strchr(finding->symbol, '(');
    if (strstr(has_parameters ? start : finding->kernel, text) && !strpbrk(text, "<>:"))
        return MATCH_YES;
    /* XML and --demangle simple leave out scopes and parameters. */
    return !has_parameters || could_hold(finding, text) ? MATCH_MAYBE : MATCH_NO;
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Demanglers differ in the order of words, as in `const int *` and `int const*`. */
static char *sorted_words(const char *symbol) {
    g_autofree char *spaced = g_strcanon(g_strdup(symbol), IDENTIFIER_CHARACTERS, ' ');
    g_auto(GStrv) words = g_strsplit(spaced, " ", -1);
    qsort(words, g_strv_length(words), sizeof *words, compare_words);
    return g_strjoinv("", words);
}

static Certainty is_named(const Finding *finding, const char *mangled) {
    g_autoptr(GString) full = g_string_new(NULL);
    g_autoptr(GString) bare = g_string_new(NULL);
    if (!symbol_demangle(mangled, full))
        return g_str_equal(mangled, finding->symbol) ? MATCH_YES : symbol_is_mangled(mangled) ? MATCH_MAYBE : MATCH_NO;
    symbol_shorten(full->str, bare);
    if (!g_str_has_suffix(bare->str, finding->kernel))
        return MATCH_NO;
    g_autofree char *theirs = sorted_words(full->str), *ours = sorted_words(finding->symbol);
    return g_str_equal(theirs, ours) ? MATCH_YES : MATCH_MAYBE;
}

/* The plain texts of which a regular expression wants one, as in `.*(gemm|conv).*`. NULL if it is more than that. */
static GStrv alternatives(const char *regex) {
    g_autoptr(GString) rest = g_string_new(regex);
    if (g_str_has_prefix(rest->str, ".*"))
        g_string_erase(rest, 0, 2);
    if (g_str_has_suffix(rest->str, ".*"))
        g_string_truncate(rest, rest->len - 2);
    if (g_str_has_prefix(rest->str, "(") && g_str_has_suffix(rest->str, ")"))
        g_string_erase(g_string_truncate(rest, rest->len - 1), 0, 1);
    return rest->len && !rest->str[strspn(rest->str, IDENTIFIER_CHARACTERS "|")] ? g_strsplit(rest->str, "|", -1)
                                                                                 : NULL;
}

static Certainty is_found_by(const Finding *finding, const char *regex) {
    g_auto(GStrv) texts = alternatives(regex);
    Certainty found = MATCH_NO;
    for (char **text = texts; text && *text; text++)
        found = certainty_or(found, holds(finding, *text));
    if (texts)
        return found;
    /* An anchor or a lookaround asks about the part of the name that the log doesn't show. */
    if (strpbrk(regex, "^$") || strstr(regex, "(?") || strstr(regex, "\\b") || !strchr(finding->symbol, '('))
        return MATCH_MAYBE;
    g_autofree char *anywhere = g_strconcat(".*(?:", regex, ").*", NULL), *start = mangled_start(finding);
    g_autoptr(UserRegex) compiled = user_regex_new(anywhere);
    return certainty_or(user_regex_match(compiled, start), MATCH_MAYBE);
}

static Certainty pattern_matches(const char *pattern, const Finding *finding) {
    const char *value = strchr(pattern, '=');
    if (!value || !finding->kernel || !finding->symbol || !finding->device.count)
        return MATCH_MAYBE;
    if (g_str_has_prefix(pattern, "kns=") || g_str_has_prefix(pattern, "kernel_substring="))
        return strchr(value, '$') ? MATCH_MAYBE : holds(finding, value + 1);
    if (g_str_has_prefix(pattern, "kne=") || g_str_has_prefix(pattern, "kernel_name="))
        return strchr(value, '$') ? MATCH_MAYBE : is_named(finding, value + 1);
    return g_str_has_prefix(pattern, "regex=") ? is_found_by(finding, value + 1) : MATCH_MAYBE;
}

Certainty kernel_filter_matches(const char *patterns, const Finding *finding) {
    g_auto(GStrv) each = g_strsplit(patterns, "\n", -1);
    Certainty match = MATCH_NO;
    for (char **pattern = each; *pattern; pattern++)
        match = certainty_or(match, pattern_matches(*pattern, finding));
    return match;
}

bool kernel_filter_names(const char *pattern, const Finding *finding) {
    if (!finding->kernel || strchr(pattern, '|') || pattern_matches(pattern, finding) == MATCH_NO)
        return false;
    const char *scope_end = strrchr(finding->kernel, ':'), *value = strchr(pattern, '=');
    return value && strstr(value, scope_end ? scope_end + 1 : finding->kernel);
}

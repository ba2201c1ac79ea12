#include "worker/reduce/cuts/cuts.h"

#include "base/text.h"

/* A header costs more time in every build than many lines do. */
enum { INCLUDE_GAIN = 100 };

/* Words that say that a header is in use, where its own name is not the word. */
static const char *const HEADER_WORDS[][2] = {
    {"stdio.h cstdio", "printf fprintf snprintf sprintf puts fputs fopen FILE stderr stdout sscanf"},
    {"stdlib.h cstdlib", "malloc calloc realloc aligned_alloc free exit abort atoi atof strtol rand qsort getenv"},
    {"string.h cstring", "memcpy memset memmove memcmp strlen strcmp strncmp strcpy strchr strdup"},
    {"utility", "swap move forward pair make_pair"},
    {"stdint.h cstdint", "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uintptr_t"},
    {"stddef.h cstddef", "size_t ptrdiff_t offsetof"},
    {"stdbool.h", "bool true false"},
    {"math.h cmath", "sqrt sqrtf exp expf log logf sin cos pow fabs floor ceil"},
    {"limits.h climits", "INT_MAX INT_MIN UINT_MAX LONG_MAX numeric_limits"},
    {"ctype.h cctype", "isalnum isalpha isdigit isprint isspace isxdigit tolower toupper"},
    {"stdarg.h cstdarg", "va_list va_start"},
    {"errno.h cerrno", "errno"},
    {"assert.h cassert", "assert"},
    {"iostream", "cout cerr cin"},
    {"sstream", "stringstream istringstream ostringstream"},
    {"fstream", "ifstream ofstream fstream"},
    {"algorithm", "sort stable_sort min max min_element max_element find copy fill reverse lower_bound transform"},
    {"numeric", "iota accumulate"},
    {"memory", "unique_ptr shared_ptr make_unique make_shared"},
    {"functional", "function"},
    {"random", "mt19937"},
    {"pthread.h", "pthread_t pthread_create"},
    {"cublas_v2.h", "cublasCreate"},
    {"cusparse.h", "cusparseCreate"},
};

static bool looks_used(const char *path, GHashTable *words) {
    const char *name = text_base_name(path);
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));
    bool is_used = g_hash_table_contains(words, stem);
    for (size_t i = 0; !is_used && i < G_N_ELEMENTS(HEADER_WORDS); i++) {
        g_auto(GStrv) signs = is_one_of(name, HEADER_WORDS[i][0]) ? g_strsplit(HEADER_WORDS[i][1], " ", -1) : NULL;
        for (char **sign = signs; sign && *sign; sign++)
            is_used |= g_hash_table_contains(words, *sign);
    }
    return is_used;
}

/* Those that the program uses and doesn't declare itself. */
static GHashTable *foreign_words(const CutList *list) {
    const Outline *outline = list->outline;
    GHashTable *words = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Token *token = outline->tokens; token < outline->tokens + outline->token_count; token++) {
        g_autoptr(GArray) inner = is_directive(token, "define") ? tokens_of_directive(outline->pool, token) : NULL;
        for (unsigned i = 0; inner && i < inner->len; i++)
            g_hash_table_add(words, (char *)g_array_index(inner, Token, i).text);
        if (token->kind == TOKEN_WORD)
            g_hash_table_add(words, (char *)token->text);
    }
    for (unsigned i = 0; i < list->symbols->symbols->len; i++)
        g_hash_table_remove(words, symbol_at(list->symbols, (int)i)->name);
    return words;
}

/* Of int: the #if at `first`, its #elif and #else, and its #endif. Empty if it has no end. */
static GArray *branches_of(const Outline *outline, int first) {
    GArray *branches = g_array_append_val(g_array_new(false, false, sizeof(int)), first);
    for (int at = first + 1, depth = 0; at < outline->token_count; at++) {
        const Token *token = &outline->tokens[at];
        if (depth == 0 && is_directive(token, "elif else endif"))
            g_array_append_val(branches, at);
        depth += conditional_step(token);
        if (depth < 0)
            return branches;
    }
    return g_array_set_size(branches, 0);
}

static double greatest_need(const CutList *list, int first, int end) {
    double need = 0;
    for (int at = first; at < end; at++)
        if (list->outline->nodes[list->outline->node_of[at]].first == at)
            need = MAX(need, list->needs[list->outline->node_of[at]]);
    return need;
}

/* The index of the one branch that the compiler took, or that of the #endif if it took none. NONE if that is not known,
 * or if it took several, as nvcc does for the host and the device. */
static int branch_taken(const CutList *list, const GArray *branches) {
    int endif = (int)branches->len - 1, taken = endif;
    for (int i = 0; i < endif; i++) {
        Coverage coverage = cut_list_coverage(list, int_at(branches, i));
        if (coverage == NOT_MARKED || (coverage == REACHED && taken != endif))
            return NONE;
        taken = coverage == REACHED ? i : taken;
    }
    return taken;
}

/* What the good toolkit takes may be another branch, so one that names a version stays in doubt. */
static bool tests_the_toolkit(const Outline *outline, const GArray *branches) {
    for (unsigned i = 0; i < branches->len; i++)
        if (g_regex_match_simple("CU.*VER|__CUDA_ARCH__|__clang|__GNUC", outline->tokens[int_at(branches, i)].text,
                                 G_REGEX_RAW, 0))
            return true;
    return false;
}

static void resolve_conditional(CutList *list, int first) {
    g_autoptr(GArray) branches = branches_of(list->outline, first);
    if (branches->len == 0)
        return;
    int endif = (int)branches->len - 1, end = int_at(branches, endif) + 1, taken = branch_taken(list, branches);
    bool is_empty = end - first == (int)branches->len;
    bool is_guard = is_directive(&list->outline->tokens[first], "ifndef") && endif == 1;
    double risk = taken == NONE ? 0.5 : tests_the_toolkit(list->outline, branches) ? 0.2 : 0.004;
    for (int i = 0; !is_empty && i < endif; i++) {
        if (taken != NONE && taken != i)
            continue;
        cut_add(list, "branch", int_at(branches, i), is_guard ? MIN(risk, 0.05) : risk);
        cut_remove(list, first, int_at(branches, i) + 1);
        cut_remove(list, int_at(branches, i + 1), end);
    }
    if (taken != endif)
        risk = MAX(0.5, greatest_need(list, first, end));
    if (risk >= 1 && !is_empty)
        return;
    cut_add(list, is_empty ? "empty conditional" : "conditional", first, is_empty ? 0.002 : risk);
    cut_remove(list, first, end);
}

/* A <header> that is in use stays even if the build can do without: what brings it along here may not on another host.
 */
static void cut_include(CutList *list, int at, bool is_used) {
    if (is_used && strchr(list->outline->tokens[at].text, '<'))
        return;
    cut_add(list, is_used ? "include" : "unused include", at, is_used ? 0.8 : 0.1)->gain = is_used ? 0 : INCLUDE_GAIN;
    cut_remove(list, at, at + 1);
}

void cuts_of_directives(CutList *list) {
    const Outline *outline = list->outline;
    g_autoptr(GHashTable) words = foreign_words(list);
    for (int at = 0; at < outline->token_count; at++) {
        const Token *token = &outline->tokens[at];
        g_autofree char *path = included_path(token);
        if (path) {
            cut_include(list, at, looks_used(path, words));
        } else if (is_directive(token, "if ifdef ifndef")) {
            resolve_conditional(list, at);
        } else if (is_directive(token, "define") && outline->nodes[outline->node_of[at]].name == at) {
            cuts_of_macro(list, at);
        } else if (token->kind == TOKEN_DIRECTIVE && !is_directive(token, "elif else endif")) {
            cut_add(list, "directive", at, 0.05);
            cut_remove(list, at, at + 1);
        }
    }
}

#include "report/text/pattern.h"

#include <pcre2.h>

/* No pattern here backtracks far on a real line. */
enum { MATCH_LIMIT = 100000 };

typedef struct CompiledPattern {
    pcre2_code *code;
    pcre2_match_context *context;
    bool is_native;                /* false where the system forbids generated code */
    bool may_start[UINT8_MAX + 1]; /* a match, by its first byte */
    const char *names[PATTERN_MAX_GROUPS];
} CompiledPattern;

/* Most lines are tried against a table of patterns, and fail most of them at their first byte. */
static void find_first_bytes(CompiledPattern *compiled) {
    enum { HAS_FIRST_UNIT = 1 };
    const uint8_t *bitmap = NULL;
    uint32_t type = 0, unit = 0;
    pcre2_pattern_info(compiled->code, PCRE2_INFO_FIRSTBITMAP, &bitmap);
    pcre2_pattern_info(compiled->code, PCRE2_INFO_FIRSTCODETYPE, &type);
    pcre2_pattern_info(compiled->code, PCRE2_INFO_FIRSTCODEUNIT, &unit);
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        /* PCRE2 doesn't tell whether that unit may have either case. */
        if (type == HAS_FIRST_UNIT)
            compiled->may_start[byte] = g_ascii_tolower(byte) == g_ascii_tolower(unit);
        else
            compiled->may_start[byte] = !bitmap || bitmap[byte / CHAR_BIT] >> byte % CHAR_BIT & 1;
    }
}

static CompiledPattern *compile(const char *regex) {
    CompiledPattern *compiled = g_new0(CompiledPattern, 1);
    int status;
    size_t offset;
    compiled->code = pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED, PCRE2_ANCHORED, &status, &offset, NULL);
    uint32_t groups = 0, named = 0, entry_size = 0;
    pcre2_pattern_info(compiled->code, PCRE2_INFO_CAPTURECOUNT, &groups);
    if (!compiled->code || groups >= PATTERN_MAX_GROUPS)
        g_error("bad pattern at offset %zu: %s", offset, regex);
    compiled->is_native = pcre2_jit_compile(compiled->code, PCRE2_JIT_COMPLETE) == 0;
    compiled->context = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(compiled->context, MATCH_LIMIT);
    find_first_bytes(compiled);

    const char *entry = NULL;
    pcre2_pattern_info(compiled->code, PCRE2_INFO_NAMECOUNT, &named);
    pcre2_pattern_info(compiled->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(compiled->code, PCRE2_INFO_NAMETABLE, &entry);
    /* An entry is the group's number in two bytes, high one first, and then its name. */
    for (; named--; entry += entry_size)
        compiled->names[(unsigned char)entry[1]] = entry + 2;
    return compiled;
}

static void free_match_data(void *data) {
    pcre2_match_data_free(data);
}

/* The key is there to free it as the thread ends, but is slow to ask. */
static pcre2_match_data *thread_match_data(void) {
    static GPrivate key = G_PRIVATE_INIT(free_match_data);
    static _Thread_local pcre2_match_data *data;
    if (G_UNLIKELY(!data)) {
        data = pcre2_match_data_create(PATTERN_MAX_GROUPS, NULL);
        g_private_set(&key, data);
    }
    return data;
}

__attribute__((noinline)) static bool run(const CompiledPattern *compiled, Span text, Match *match) {
    pcre2_match_data *data = thread_match_data();
    const char *subject = text.at ? text.at : "";
    int count = (compiled->is_native ? pcre2_jit_match : pcre2_match)(compiled->code, (PCRE2_SPTR)subject, text.size, 0,
                                                                      0, data, compiled->context);
    if (count <= 0 || !match)
        return count > 0;
    const size_t *bounds = pcre2_get_ovector_pointer(data);
    match->names = compiled->names;
    match->count = count;
    for (int i = 0; i < count; i++, bounds += 2)
        match->groups[i] = bounds[0] == PCRE2_UNSET ? (Span){0} : (Span){subject + bounds[0], bounds[1] - bounds[0]};
    return true;
}

bool pattern_match(Pattern *pattern, Span text, Match *match) {
    if (g_once_init_enter(&pattern->compiled))
        g_once_init_leave(&pattern->compiled, compile(pattern->regex));
    return (!text.size || pattern->compiled->may_start[(uint8_t)*text.at]) && run(pattern->compiled, text, match);
}

#include "report/dialect/line_formats.h"

#include "base/hash.h"
#include "report/parts.h"

#define STARTS(text) (text), sizeof(text) - 1
/* People shorten what they paste: 0x7f...40. */
#define HEX "0x[0-9a-fA-F]*+(?:(?:\\.\\.++|\\xe2\\x80\\xa6)[0-9a-fA-F]*+)?"
/* Grouped by a comma, a full stop, an apostrophe or some space, as the locale has it. */
#define NUMBER "\\d++(?:(?:[,.' ]|\\xe2\\x80[\\xaf\\x99])\\d{2,3}+)*+"
#define TRIPLE "\\d++, ?\\d++, ?\\d++"
/* Forums take the underscores for emphasis. */
#define SPACE "[_*\\\\]*+(?<space>[a-z]++(?:_[a-z]++)*+)[_*\\\\]*+"
#define ACCESS_OF_SIZE SPACE " (?<access>.{1,40}?) of size (?<size>" NUMBER ")"

#define EXCEPTION(start, rest)                                                                                         \
    {                                                                                                                  \
        STARTS(start), ROLE_HEADER, {"(?i)" start rest "\\.?$"}, .kind = KIND_HARDWARE_EXCEPTION,                      \
                                                                 .tool = TOOL_MEMCHECK, .ends_context = true           \
    }
#define STREAM_ORDER(start)                                                                                            \
    {                                                                                                                  \
        STARTS(start), ROLE_HEADER,                                                                                    \
            {start " on allocation(?: of size (?<allocation_size>" NUMBER ") bytes)?(?: at (?<allocation>" HEX "))?"}, \
            STABLE_NONE, KIND_USE_AFTER_FREE, TOOL_MEMCHECK, .ends_context = true                                      \
    }
#define THREAD_ACCESS(start)                                                                                           \
    {                                                                                                                  \
        STARTS(start " Thread "), ROLE_RACE_ACCESS,                                                                    \
            {"(?<access>\\w++) Thread [^@]{0,40}?\\((?<thread>" TRIPLE ")\\).{0,60}? at (?<place>.+)"},                \
            STABLE_BUT_THREAD                                                                                          \
    }
#define NOTICE(start, part_flags)                                                                                      \
    { STARTS(start), ROLE_NOTICE, .flags = (part_flags) }

/* Of two rows where one starts like the other, the longer comes first. Not const: a pattern keeps its compiled form. */
// clang-format off
static LineFormat FORMATS[] = {
    {STARTS("Host Frame:"), ROLE_HOST_FRAME},
    {STARTS("in "), ROLE_MODULE},
    {STARTS("at "), ROLE_PLACE},
    {STARTS("by thread "), ROLE_DETAIL,
     {"by thread \\((?<thread>" TRIPLE ")\\)(?: in block \\((?<block>" TRIPLE "))?"}, STABLE_NONE},
    {STARTS("Address 0x"), ROLE_DETAIL, {"Address (?<address>" HEX ")(?<verdict>.*)"}, STABLE_AFTER_ADDRESS},
    {STARTS("Access "), ROLE_DETAIL, {"Access (?:at|to) (?<address>" HEX ")(?<verdict>.*)"}, STABLE_AFTER_ADDRESS},
    {STARTS("Barrier at 0x"), ROLE_DETAIL, {"Barrier at (?<address>" HEX ")(?<verdict>.*)"}, STABLE_AFTER_ADDRESS,
     .is_kept = true},
    {STARTS("Barrier is located "), ROLE_DETAIL, .stable = STABLE_NONE, .is_kept = true},
    {STARTS("and is "), ROLE_DETAIL,
     {"and is (?:(?<distance>" NUMBER ") bytes? )?(?<side>after|before|inside) the nearest allocation"
      ".{0,200}? ?at (?<allocation>" HEX ").{0,200}? of size (?<allocation_size>" NUMBER ")"}, STABLE_NONE},
    {STARTS("and "), ROLE_RACE_ACCESS,
     {"and (?<access>\\w++) access at (?<place>.+)"}, STABLE_BEFORE_HAZARDS},
    {STARTS("Device Frame:"), ROLE_DEVICE_FRAME},
    {STARTS("Saved host backtrace"), ROLE_BACKTRACE},
    THREAD_ACCESS("Read"),
    THREAD_ACCESS("Write"),
    THREAD_ACCESS("Atomic"),
    {STARTS("Current Value"), ROLE_DETAIL, .stable = STABLE_NONE, .is_kept = true},
    {STARTS("Not written "), ROLE_DETAIL, {"Not written (?:any|(?<unwritten>" NUMBER ") bytes)"}, STABLE_NONE,
     .is_kept = true},
    {STARTS("Uninitialized access "), ROLE_DETAIL,
     {"Uninitialized access (?:at|to|between) (?<address>" HEX ")"}, STABLE_NONE, KIND_UNINITIALIZED, TOOL_INITCHECK,
     .is_kept = true},
    {STARTS("Invalid range on access"), ROLE_DETAIL, {0}, STABLE_NONE, KIND_OUT_OF_BOUNDS, TOOL_MEMCHECK,
     .is_kept = true},
    {STARTS("during "), ROLE_DETAIL,
     {"during (?<access>\\w++) access(?: to address (?<address>" HEX "))?"}, STABLE_BEFORE_ADDRESS},
    {STARTS("..."), ROLE_ELISION},
    {STARTS("\xe2\x80\xa6"), ROLE_ELISION},

    EXCEPTION("Invalid PC", ""),
    EXCEPTION("Invalid Address Space", ""),
    EXCEPTION("Invalid address space", ""),
    {STARTS("Invalid "), ROLE_HEADER, {"Invalid " ACCESS_OF_SIZE "(?<verdict>.*)"},
     .tool = TOOL_MEMCHECK, .needs_verdict = true, .ends_context = true},
    {STARTS("Potential invalid "), ROLE_HEADER, {"Potential invalid " ACCESS_OF_SIZE "(?<verdict>.*)"},
     .tool = TOOL_MEMCHECK, .needs_verdict = true},
    {STARTS("Uninitialized "), ROLE_HEADER, {"Uninitialized " SPACE " memory (?<access>\\w++) of size (?<size>" NUMBER ")"},
     .kind = KIND_UNINITIALIZED, .tool = TOOL_INITCHECK},
    {STARTS("Host API memory access error"), ROLE_HEADER,
     {"Host API memory access error(?: at host access to (?<address>" HEX ") of size (?<size>" NUMBER "))?"},
     STABLE_NONE, KIND_UNINITIALIZED, TOOL_INITCHECK},
    {STARTS("Host API uninitialized "), ROLE_HEADER, {0}, STABLE_NONE, KIND_UNINITIALIZED, TOOL_INITCHECK},
    {STARTS("Unused "), ROLE_HEADER,
     {"Unused (?:" SPACE " )?memory in allocation(?: (?<allocation>" HEX "))?"
      "(?:.{0,200}? of size (?<allocation_size>" NUMBER "))?"},
     STABLE_BEFORE_ADDRESS, KIND_UNUSED_MEMORY, TOOL_INITCHECK},
    {STARTS("Leaked an "), ROLE_HEADER, {"Leaked an (?<variant>[\\w ]+?) with (?:handle|$)"},
     STABLE_BEFORE_ADDRESS, KIND_LEAK, TOOL_MEMCHECK},
    {STARTS("Leaked "), ROLE_HEADER, {"Leaked (?<size>" NUMBER ") bytes?(?: at (?<address>" HEX "))?"},
     STABLE_NONE, KIND_LEAK, TOOL_MEMCHECK},
    {STARTS("Program hit "), ROLE_HEADER,
     {"Program hit (?|(?<error>error \\d++)|(?<error>.{1,200}?) \\(error -?\\d++\\)).{0,500}?"
      "on ?CUDA ?API ?call ?to ?(?<api>\\w++)"},
     .kind = KIND_API_ERROR, .tool = TOOL_MEMCHECK},
    {STARTS("CUDA API Error:"), ROLE_HEADER, {0}, STABLE_BEFORE_ADDRESS, KIND_API_ERROR, TOOL_MEMCHECK},
    {STARTS("CUDA API Warning:"), ROLE_HEADER, {0}, STABLE_BEFORE_ADDRESS, KIND_API_ERROR, TOOL_MEMCHECK},
    {STARTS("Race reported between "), ROLE_HEADER, {"Race reported between (?<access>\\w++) access at (?<place>.+)"},
     .kind = KIND_RACE, .tool = TOOL_RACECHECK},
    {STARTS("Race condition"), ROLE_HEADER, {"Race condition$"}, .kind = KIND_RACE, .tool = TOOL_RACECHECK},
    {STARTS("Potential "), ROLE_HEADER,
     {"Potential [RW]A[RW] hazard detected(?:.{0,80}? at " SPACE "(?: address)? (?<address>" HEX "))?"
      "(?:.{0,40}? block \\((?<block>" TRIPLE "))?"},
     STABLE_BEFORE_ADDRESS, KIND_RACE, TOOL_RACECHECK},
    {STARTS("Barrier error"), ROLE_HEADER, .kind = KIND_BARRIER, .tool = TOOL_SYNCCHECK, .ends_context = true},
    {STARTS("Warpgroup "), ROLE_HEADER, {"Warpgroup .{0,40}?error"},
     .kind = KIND_BARRIER, .tool = TOOL_SYNCCHECK, .ends_context = true},
    {STARTS("Deadlock detected in "), ROLE_HEADER,
     {"(?<headline>Deadlock detected in .{1,80}?) called by threads? (?:starting at )?\\((?<thread>" TRIPLE ")\\)"
      " in block \\((?<block>" TRIPLE ")\\)(?:|,? (?<detail>.{1,300}?))(?: at (?<place>.+)|$)"},
     STABLE_BUT_THREAD, KIND_BARRIER, TOOL_RACECHECK, .ends_context = true},
    {STARTS("Tensor Memory "), ROLE_HEADER, .tool = TOOL_MEMCHECK, .ends_context = true},
    {STARTS("Instruction tcgen05"), ROLE_HEADER, .tool = TOOL_MEMCHECK, .ends_context = true},
    {STARTS("Malloc/Free "), ROLE_HEADER, {"Malloc/Free (?:[Ee]rror|[Ww]arning)"},
     .kind = KIND_HEAP, .tool = TOOL_MEMCHECK, .ends_context = true},
    STREAM_ORDER("Use-after-free"),
    STREAM_ORDER("Use-before-alloc"),
    STREAM_ORDER("Free-before-alloc"),
    {STARTS("Warp assert"), ROLE_HEADER, .kind = KIND_ASSERT, .ends_context = true},
    {STARTS("Warp Assert"), ROLE_HEADER, .kind = KIND_ASSERT, .ends_context = true},
    {STARTS("Fatal UVM "), ROLE_HEADER, {"Fatal UVM [CG]PU fault"},
     .kind = KIND_HARDWARE_EXCEPTION, .tool = TOOL_MEMCHECK, .ends_context = true},
    EXCEPTION("Out-of-range ", "[a-z ]*address"),
    EXCEPTION("Misaligned ", "[a-z ]*(?:address|PC)"),
    EXCEPTION("Illegal ", "(?:instruction|address)[a-z ]*"),
    EXCEPTION("Trace/breakpoint trap", ""),
    EXCEPTION("Hardware ", "(?:exception|stack overflow)[a-z ]*"),
    EXCEPTION("Stack overflow", "[a-z ]*"),
    EXCEPTION("Unknown Error", ""),
    EXCEPTION("Cluster ", "(?:target block not present|out.of.range address)"),
    EXCEPTION("Warp ", "(?:illegal|misaligned|out-of-range|invalid|hardware|MMU|user|stack|tensor|block|PC|API) [a-z ]*"),
    EXCEPTION("Lane ", "(?:illegal|misaligned|user|syscall) [a-z ]*"),
    NOTICE("Device not supported", PART_IS_UNCHECKED),
    EXCEPTION("Device ", "(?:illegal|hardware) [a-z ]*"),

    {STARTS("COMPUTE-SANITIZER"), ROLE_BANNER, {"COMPUTE-SANITIZER$"}},
    {STARTS("CUDA-MEMCHECK"), ROLE_BANNER, {"CUDA-MEMCHECK$"}},
    {STARTS("ERROR SUMMARY: "), ROLE_SUMMARY,
     {"ERROR SUMMARY: (?<count>" NUMBER ") error(?:s?+(?<hidden> w(?:ere|as) not)|s?+(?! from))"}},
    {STARTS("RACECHECK SUMMARY: "), ROLE_RACE_SUMMARY,
     {"RACECHECK SUMMARY: (?<count>" NUMBER ") hazards? displayed \\((?<errors>" NUMBER ") errors?, "
      "(?<warnings>" NUMBER ") warning"}},
    {STARTS("LEAK SUMMARY: "), ROLE_LEAK_SUMMARY, {"LEAK SUMMARY: " NUMBER " bytes? leaked in (?<count>" NUMBER ")"}},
    {STARTS("Error buffer overflow"), ROLE_LATE_NOTICE, .flags = PART_HAS_DROPPED},
    {STARTS("Maximum number of hazards"), ROLE_LATE_NOTICE, .flags = PART_HAS_DROPPED},
    {STARTS("No CUDA-MEMCHECK results"), ROLE_NOTICE, .flags = PART_HAS_NO_RESULTS | PART_HAS_ENDED},
    {STARTS("Detected possible deadlock"), ROLE_NOTICE, .is_remark = true},
    NOTICE("Variable environment ", 0), /* one of the driver's core dumps, which the tool clears */
    NOTICE("Target application returned an error", PART_HAS_FAILED),
    NOTICE("process didn't terminate successfully", PART_HAS_CRASHED),
    NOTICE("process didn\xe2\x80\x99t terminate successfully", PART_HAS_CRASHED),
    NOTICE("Target application terminated before", PART_IS_UNCHECKED),
    NOTICE("Target application doesn", PART_IS_UNCHECKED),
    NOTICE("No attachable process found", PART_IS_UNCHECKED),
    NOTICE("Internal Sanitizer Error", PART_IS_UNCHECKED),
    NOTICE("Internal Memcheck Error", PART_IS_UNCHECKED),
    NOTICE("Internal error", PART_IS_UNCHECKED),
    NOTICE("Unable to find injection library", PART_IS_UNCHECKED),
    NOTICE("Could not run command", PART_IS_UNCHECKED),
    {STARTS("Target application:"), ROLE_SESSION, {"Target application:\\s*+(?<program>.+)"}},
    {STARTS("CUDA version:"), ROLE_SESSION, {"CUDA version:\\s*+(?<cuda>\\d++\\.\\d++)"}},
    {STARTS("Display Driver version:"), ROLE_SESSION, {"Display Driver version:\\s*+(?<driver>\\d[\\d.]*+)"}},

    /* Starts with a number, so it is found by its pattern. Keep it last. */
    {STARTS("errors were skipped"), ROLE_LATE_NOTICE, {NUMBER " errors? w(?:ere|as) skipped"}, .flags = PART_HAS_DROPPED},
};
// clang-format on

const LineFormat UNKNOWN_HEADER = {.role = ROLE_HEADER};
const LineFormat UNKNOWN_DETAIL = {.role = ROLE_DETAIL, .stable = STABLE_NONE, .is_kept = true};

enum { FORMAT_COUNT = G_N_ELEMENTS(FORMATS) };

/* Every line of a flood is looked up here, so a format's first 16 bytes are compared as two words. */
typedef struct FormatKey {
    uint64_t words[2], masks[2];
    const LineFormat *format;
    const struct FormatKey *next; /* with the same first byte */
} FormatKey;

typedef struct {
    const FormatKey *first[256];
    FormatKey keys[FORMAT_COUNT];
} FormatIndex;

static FormatIndex *build_index(void) {
    FormatIndex *index = g_new0(FormatIndex, 1);
    for (size_t i = FORMAT_COUNT; i-- > 0;) {
        const FormatKey **first = &index->first[(uint8_t)FORMATS[i].start[0]];
        FormatKey *key = &index->keys[i];
        *key = (FormatKey){.format = &FORMATS[i], .next = *first};
        memcpy(key->words, FORMATS[i].start, MIN(FORMATS[i].start_size, sizeof key->words));
        memset(key->masks, ~0, MIN(FORMATS[i].start_size, sizeof key->words));
        *first = key;
    }
    return index;
}

static inline const LineFormat *find_by_start(const FormatIndex *index, Span text) {
    uint64_t words[2] = {0};
    if (G_LIKELY(text.size >= sizeof words))
        memcpy(words, text.at, sizeof words);
    else
        memcpy(words, text.at, text.size);
    for (const FormatKey *key = index->first[*(const uint8_t *)words]; key; key = key->next) {
        const LineFormat *format = key->format;
        if ((words[0] & key->masks[0]) == key->words[0] && (words[1] & key->masks[1]) == key->words[1] &&
            (format->start_size <= sizeof words ||
             (text.size >= format->start_size && memcmp(text.at, format->start, format->start_size) == 0)))
            return format;
    }
    return NULL;
}

static size_t severity_size_of(Span text) {
    static const char *const SEVERITIES[] = {
        "Error:", "Warning:", "ERROR:", "WARNING:", "WARN:", "Info:", "INFO:", "Fatal:", "FATAL:"};
    for (size_t i = 0; i < G_N_ELEMENTS(SEVERITIES); i++) {
        Span rest = text;
        if (*text.at != *SEVERITIES[i] || !span_skip(&rest, SEVERITIES[i]))
            continue;
        span_skip(&rest, " ");
        /* Such as "(Warp Level Programming)". */
        const char *closing = span_starts(rest, "(") ? span_find(rest, ") ") : NULL;
        return (closing ? closing + strlen(") ") : rest.at) - text.at;
    }
    return 0;
}

__attribute__((noinline)) static const LineFormat *find_otherwise(const FormatIndex *index, Span text,
                                                                  size_t *severity_size) {
    const LineFormat *skipped = &FORMATS[FORMAT_COUNT - 1];
    Match match;
    if (g_ascii_isdigit(text.at[0]))
        return format_match(skipped, text, &match) ? skipped : NULL;
    *severity_size = severity_size_of(text);
    const LineFormat *format = *severity_size ? find_by_start(index, span_from(text, text.at + *severity_size)) : NULL;
    return format && format->role >= ROLE_HEADER ? format : NULL;
}

const LineFormat *format_find(Span text, size_t *severity_size) {
    static FormatIndex *index;
    if (g_once_init_enter(&index))
        g_once_init_leave(&index, build_index());
    *severity_size = 0;
    if (!text.size)
        return NULL;
    const LineFormat *format = find_by_start(index, text);
    return format ? format : find_otherwise(index, text, severity_size);
}

const LineFormat *format_at(size_t index) {
    return index < FORMAT_COUNT ? &FORMATS[index] : NULL;
}

size_t format_index(const LineFormat *format) {
    return format - FORMATS;
}

Span format_stable_part(const LineFormat *format, Span text) {
    const char *found;
    switch (format->stable) {
    case STABLE_BEFORE_ADDRESS:
        found = span_find(text, "0x");
        return span_before(text, found ? found : span_find_or_end(text, '('));
    case STABLE_AFTER_ADDRESS:
        found = span_find_or_end(text, 'x');
        return span_from(text, span_find_or_end(span_from(text, found), ' '));
    case STABLE_BUT_THREAD:
        return span_from(text, span_find_or_end(text, ')'));
    case STABLE_BEFORE_HAZARDS:
        found = span_ends(text, "hazards]") || span_ends(text, "hazard]") ? span_find_last(text, "[") : NULL;
        return found ? span_before(text, found) : text;
    default:
        return (Span){text.at, 0};
    }
}

bool format_match(const LineFormat *format, Span text, Match *match) {
    match->count = 0;
    return !format->pattern.regex || pattern_match(&FORMATS[format_index(format)].pattern, text, match);
}

static bool is_warning_severity(Span text, size_t severity_size) {
    return severity_size && (text.at[0] == 'W' || text.at[0] == 'I');
}

/* Without its numbers, which may differ from thread to thread. */
static uint64_t hash_wording(Span text) {
    uint64_t hash = 0;
    while (text.size) {
        if (g_ascii_isdigit(*text.at)) {
            span_take_hex(&text);
        } else {
            hash = hash_number(hash, *text.at);
            text = span_from(text, text.at + 1);
        }
    }
    return hash;
}

void format_read_unknown_header(Record *record, Span text, size_t severity_size, Match *match) {
    static Pattern WITH_PLACE = {"(?<headline>.{1,500}) at (?<place>(?:(?! at ).)+\\+0x[0-9a-f]++(?: in .+:\\d++)?)$"};
    record->facts.severity = is_warning_severity(text, severity_size) ? "warning" : "error";
    text = span_from(text, text.at + severity_size);
    if (pattern_match(&WITH_PLACE, text, match))
        text = match_get(match, "headline");
    else
        match->count = 0;
    record_set_message(record, text);
    record->variant = hash_wording(text);
    record->gaps.lacks_verdict = true;
}

bool format_read_header(Record *record, const LineFormat *format, Span text, size_t severity_size, Match *match) {
    bool is_warning = is_warning_severity(text, severity_size);
    text = span_from(text, text.at + severity_size);
    if (!format_match(format, text, match))
        return false;
    is_warning |= (format->kind == KIND_HEAP && span_find(text, "arning")) || span_starts(text, "CUDA API Warning");
    Finding *facts = &record->facts;
    facts->kind = format->kind;
    facts->tool = format->tool;
    facts->severity = is_warning ? "warning" : "error";
    facts->space = format->kind == KIND_RACE ? "shared" : NULL;
    record->gaps.lacks_verdict = format->needs_verdict;
    record->ends_context = format->ends_context && !is_warning;
    record_take(record, match);
    Span headline = match_get(match, "headline"), variant = match_get(match, "variant");
    bool names_access = format->kind == KIND_RACE && match_get(match, "place").at;
    record_set_message(record, names_access ? span_of("Race condition") : headline.at ? headline : text);
    record_add_detail(record, match_get(match, "detail"));
    record->variant = variant.at ? hash_wording(variant) : 0;
    return true;
}

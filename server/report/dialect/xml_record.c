#include "report/dialect/xml_record.h"

#include "base/hash.h"
#include "report/dialect/line_formats.h"
#include "report/dialect/notice.h"

enum { MAX_DEPTH = 16 };

/* Where an element lies. Any other element leaves that as it is. */
typedef enum {
    IN_RECORD,
    IN_THREAD,
    IN_BLOCK_INDEX,
    IN_ALLOCATION,
    IN_IGNORED, /* an unused stretch of an allocation, or the thread of a race's further end */
    IN_RACE_END,
    IN_HOST_STACK,
    IN_FRAME
} Context;

typedef struct {
    Record *record;
    Context contexts[MAX_DEPTH + 1];
    int depth;
    StackRole stack;
    Frame *frame;
    RaceEnd *race_end;
    const char *kind, *level, *text, *verdict, *type, *access;
    int64_t size, pc;
    bool skips_frames;
    bool is_deadlock;
    bool has_wildcard, has_frame, has_pc;
} XmlReader;

/* For a record whose text no line format knows. */
static const struct {
    const char *name;
    Kind kind;
    Tool tool;
    bool ends_context;
} KINDS[] = {
    {"Analysis", KIND_RACE, TOOL_RACECHECK, false},
    {"Hazard", KIND_RACE, TOOL_RACECHECK, false},
    {"Imprecise", KIND_HARDWARE_EXCEPTION, TOOL_MEMCHECK, true},
    {"Synccheck", KIND_BARRIER, TOOL_SYNCCHECK, true},
    {"Initcheck", KIND_UNINITIALIZED, TOOL_INITCHECK, false},
    {"InitcheckApiError", KIND_UNINITIALIZED, TOOL_INITCHECK, false},
    {"UnusedMemory", KIND_UNUSED_MEMORY, TOOL_INITCHECK, false},
    {"Leak", KIND_LEAK, TOOL_MEMCHECK, false},
    {"OptiX Leak", KIND_LEAK, TOOL_MEMCHECK, false},
    {"ClusterEntryExit", KIND_RACE, TOOL_RACECHECK, false},
    {"Global hazard", KIND_RACE, TOOL_RACECHECK, false},
    {"StackOverflow", KIND_HARDWARE_EXCEPTION, TOOL_MEMCHECK, true},
    {"Tcgen05Guardrail", KIND_OTHER, TOOL_MEMCHECK, true},
};

#define IS(literal) (name[0] == (literal)[0] && strcmp(name, literal) == 0)

static void begin_race_end(XmlReader *reader) {
    reader->race_end = record_add_race_end(reader->record);
    reader->skips_frames = !reader->race_end;
    reader->stack = STACK_RACE_ENDS;
}

static void start_element(GMarkupParseContext *markup G_GNUC_UNUSED, const char *name,
                          const char **attributes G_GNUC_UNUSED, const char **values G_GNUC_UNUSED, void *data,
                          GError **error) {
    XmlReader *reader = data;
    if (reader->depth == MAX_DEPTH) {
        g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT, "nested too deeply");
        return;
    }
    Context context = reader->contexts[reader->depth];
    if (IS("frame") || (IS("where") && context != IN_FRAME)) {
        bool is_host = context == IN_HOST_STACK;
        StackRole stack = is_host || reader->race_end ? reader->stack : STACK_DEVICE;
        reader->frame = is_host || !reader->skips_frames ? record_add_frame(reader->record, stack) : NULL;
        reader->has_frame = true;
        context = IN_FRAME;
    } else if (context == IN_FRAME) {
        /* The frame's own fields. */
    } else if (IS("threadIdx")) {
        context = reader->race_end ? IN_IGNORED : IN_THREAD;
    } else if (IS("blockIdx")) {
        context = IN_BLOCK_INDEX;
    } else if (IS("allocation")) {
        context = IN_ALLOCATION;
    } else if (IS("block")) {
        context = IN_IGNORED;
    } else if (IS("hostStack")) {
        context = IN_HOST_STACK;
        reader->stack = STACK_HOST;
        reader->race_end = NULL;
    } else if ((IS("destination") || IS("source")) && record_frame_count(reader->record, STACK_DEVICE)) {
        begin_race_end(reader);
        context = IN_RACE_END;
    }
    reader->contexts[++reader->depth] = context;
}

static void end_element(GMarkupParseContext *markup G_GNUC_UNUSED, const char *name G_GNUC_UNUSED, void *data,
                        GError **error G_GNUC_UNUSED) {
    ((XmlReader *)data)->depth--;
}

static uint64_t read_address(Span text) {
    return span_starts(text, "0x") ? span_hex(text) : (uint64_t)span_number(text);
}

static void read_frame_field(Record *record, Frame *frame, const char *name, Span text) {
    if (IS("func"))
        frame->symbol = record_text(record, text);
    else if (IS("path"))
        frame->file = record_text(record, text);
    else if (IS("line"))
        frame->line = span_int(text);
    else if (IS("pc"))
        frame->offset = read_address(text) & INT64_MAX;
    else if (IS("module"))
        frame->module = record_text(record, text);
}

static void read_record_field(XmlReader *reader, const char *name, Span text) {
    Record *record = reader->record;
    if (IS("kind")) {
        reader->kind = record_text(record, text);
    } else if (IS("level")) {
        reader->level = record_text(record, text);
    } else if (IS("text") || IS("exception")) {
        reader->text = record_text(record, text);
    } else if (IS("error")) {
        reader->verdict = record_text(record, text);
    } else if (IS("type")) {
        reader->type = record_text(record, text);
    } else if (IS("direction")) {
        reader->access = access_from_text(text);
    } else if (IS("size") || IS("accessSize") || IS("unused")) {
        reader->size = span_number(text);
    } else if (IS("pc")) {
        reader->pc = read_address(text) & INT64_MAX;
    } else if (IS("address") || IS("errorAddress")) {
        record->sample.address = read_address(text);
        record->sample.has_address = true;
    } else if (IS("deadlock")) {
        reader->is_deadlock = !span_is(text, "false") && !span_is(text, "0");
    } else if (!IS("api") && !IS("result") && !IS("message") && !IS("accessAddress") && !IS("space")) {
        g_string_printf(record->scratch, "%s: %.*s", name, (int)MIN(text.size, DETAILS_MAX_SIZE), text.at);
        record_add_detail(record, span_of(record->scratch->str));
    }
}

static void read_text(GMarkupParseContext *markup, const char *bytes, size_t size, void *data,
                      GError **error G_GNUC_UNUSED) {
    XmlReader *reader = data;
    Sample *sample = &reader->record->sample;
    Span text = {bytes, size};
    while (span_skip(&text, "\n"))
        continue;
    text.size -= span_ends(text, "\n");
    text = span_trim(text);
    const char *name = g_markup_parse_context_get_element(markup);
    Context context = reader->contexts[reader->depth];
    if (!text.size || !name)
        return;
    reader->has_wildcard |= span_find(text, ".*") != NULL;
    reader->has_pc |= IS("pc");
    if (context == IN_FRAME && reader->frame) {
        read_frame_field(reader->record, reader->frame, name, text);
    } else if (context == IN_THREAD || context == IN_BLOCK_INDEX) {
        Dim3 *dim = context == IN_THREAD ? &sample->thread : &sample->block;
        *(IS("x") ? &dim->x : IS("y") ? &dim->y : &dim->z) = span_number(text);
        sample->has_thread |= context == IN_THREAD;
    } else if (context == IN_ALLOCATION) {
        *(IS("address") ? &sample->allocation : &sample->allocation_size) = read_address(text);
    } else if (context == IN_RACE_END && reader->race_end && IS("direction")) {
        reader->race_end->access = access_from_text(text);
    } else if (context == IN_RACE_END && reader->race_end && IS("count")) {
        reader->race_end->hazards = span_number(text);
    } else if (context == IN_HOST_STACK && IS("saveLocation")) {
        reader->stack = backtrace_role(
            reader->kind && (g_str_equal(reader->kind, "Leak") || g_str_equal(reader->kind, "UnusedMemory")), text);
    } else if (context == IN_RECORD) {
        read_record_field(reader, name, text);
    }
}

static bool take_kind(XmlReader *reader) {
    Record *record = reader->record;
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        if (g_strcmp0(reader->kind, KINDS[i].name) == 0) {
            record->facts.kind = KINDS[i].kind;
            record->facts.tool = KINDS[i].tool;
            record->facts.space = KINDS[i].kind != KIND_RACE ? NULL : *reader->kind == 'G' ? "global" : "shared";
            record->ends_context = KINDS[i].ends_context;
            return true;
        }
    }
    return false;
}

/* A record of an unknown kind counts if it says where it happened. */
static bool take_unknown(XmlReader *reader, Span header) {
    Record *record = reader->record;
    if (!reader->kind || !reader->has_frame)
        return false;
    format_read_unknown_header(record, header.size ? header : span_of(reader->kind), 0, &(Match){0});
    record->ends_context = record->sample.has_thread;
    if (reader->is_deadlock) {
        record->facts.kind = KIND_BARRIER;
        record->facts.tool = TOOL_RACECHECK;
    }
    return true;
}

/* A suppressions file is saved records from which people take the offsets, and in which they put patterns. */
static bool is_suppression(const XmlReader *reader) {
    return reader->has_wildcard ||
           (reader->has_frame && !reader->has_pc && !reader->level && !reader->record->sample.has_thread);
}

static void complete_finding(XmlReader *reader, const LineFormat *format) {
    Record *record = reader->record;
    Finding *facts = &record->facts;
    if (reader->verdict)
        record_set_verdict(record, span_of(reader->verdict));
    facts->access = facts->access ? facts->access : reader->access;
    facts->size = facts->size >= 0 ? facts->size : reader->size;
    if (reader->level && reader->level[0] != 'E' && reader->level[0] != 'F') {
        facts->severity = "warning";
        record->ends_context = false;
    }
    if (facts->kind == KIND_BARRIER && reader->type) {
        g_string_printf(record->scratch, "%s detected. %s.", reader->text ?: "Barrier error", reader->type);
        record_set_message(record, span_of(record->scratch->str));
    }
    Frame *place =
        record_frame_count(record, STACK_DEVICE) ? &g_array_index(record->stacks[STACK_DEVICE], Frame, 0) : NULL;
    if (place && place->offset < 0)
        place->offset = reader->pc;
    if (!place)
        record->variant += hash_text(format ? format_index(format) : 0, facts->space);
}

XmlRecord xml_record_read(Reading *reading, Stream *stream, Span text) {
    static const GMarkupParser CALLBACKS = {start_element, end_element, read_text};
    Record *record = &reading->record;
    record_reset(record);
    XmlReader reader = {.record = record, .size = -1, .pc = -1};
    g_autofree char *valid = g_utf8_make_valid(text.at ? text.at : "", text.size);
    g_autoptr(GMarkupParseContext) markup =
        g_markup_parse_context_new(&CALLBACKS, G_MARKUP_TREAT_CDATA_AS_TEXT, &reader, NULL);
    bool is_well_formed =
        g_markup_parse_context_parse(markup, valid, -1, NULL) && g_markup_parse_context_end_parse(markup, NULL);
    Span header = span_of(reader.text ? reader.text : "");
    record_set_message(record, header);
    if (!is_well_formed)
        return XML_UNREADABLE;
    if (is_suppression(&reader))
        return XML_SUPPRESSION;
    /* --racecheck-trace-sync lists every barrier that is passed. */
    if (!g_strcmp0(reader.kind, "SyncLog") && !reader.is_deadlock)
        return XML_NOTICE;

    size_t severity_size;
    Match match;
    const LineFormat *format = format_find(header, &severity_size);
    bool is_header =
        format && format->role == ROLE_HEADER && format_read_header(record, format, header, severity_size, &match);
    bool is_notice = format && (format->role == ROLE_NOTICE || format->role == ROLE_LATE_NOTICE);
    if (is_header || take_kind(&reader) || (!is_notice && take_unknown(&reader, header))) {
        complete_finding(&reader, is_header ? format : NULL);
        return XML_FINDING;
    }
    return is_notice && notice_read(reading, stream, format, span_from(header, header.at + severity_size))
               ? XML_NOTICE
               : XML_UNREADABLE;
}

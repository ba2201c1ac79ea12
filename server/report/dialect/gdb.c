/* cuda-gdb's report of a device exception, live or from a core dump, with the backtrace and `print` that may follow. */
#include "base/hash.h"
#include "base/text.h"
#include "report/dialect/dialect.h"
#include "report/findings.h"
#include "report/symbol.h"
#include "report/text/lead.h"

/* That many lines of anything else end a record. */
enum { MAX_IDLE_LINES = 12, WATCHED_LINES = 256, MAX_FRAME_SIZE = 16 << 10 };

#define OPENING_DUMP "Opening GPU coredump"
#define CURRENT_FOCUS "[Current focus set"

/* In the order in which they come. A line that is not later than the record's last begins another record. */
typedef enum { GDB_ACCESS, GDB_EXCEPTION, GDB_TRIGGER, GDB_SIGNAL, GDB_FOCUS, GDB_FRAME, GDB_PRINT, GDB_NONE } GdbLine;

/* How far a stream's record has come. */
typedef struct {
    GdbLine last; /* what its last line was */
    int64_t line; /* the number of that line */
    size_t line_size;
    unsigned idle_lines; /* since that line */
    char focus[160];     /* for a core dump, the line that names the thread comes before the exception */
    int64_t focus_line;
} GdbState;

static GdbState *state_of(Stream *stream) {
    return slot_state(&stream->states[DIALECT_GDB], sizeof(GdbState), NULL);
}

static Pattern LINES[] = {
    [GDB_ACCESS] =
        {".{0,200}?(?<what>Illegal access to address \\(@(?<space>\\w++)\\)(?<address>0x[0-9a-f]++)) detected"},
    [GDB_EXCEPTION] = {".{0,200}?CUDA Exception: (?<what>(?:Warp|Lane|Device|Cluster) [\\w -]*\\w)"},
    [GDB_TRIGGER] = {"The exception was triggered (?:at PC 0x[0-9a-f]++|in device)(?<place>.*)"},
    [GDB_SIGNAL] = {".{0,400}? (?:received|terminated with) signal CUDA_EXCEPTION_\\d++,? ?(?<what>[^.]*+)"},
    [GDB_FOCUS] = {"\\[(?:Switching|Current) (?:focus )?(?:set )?to CUDA [Kk]ernel"
                   "(?:.{0,60}? block \\((?<block>[\\d,]++)\\), thread \\((?<thread>[\\d,]++))?"},
    [GDB_FRAME] =
        {"(?:#(?<number>\\d++) ++(?:0x[0-9a-f]++ in )?|0x[0-9a-f]++ in |(?=[\\w:].{0,4000}?<<<\\())(?<place>.+)"},
    [GDB_PRINT] = {"\\$\\d++ = \\(@\\w++ [^)]*\\*\\) (?<pointer>0x[0-9a-f]++)"},
};
static Pattern BARE_FRAME = {"[A-Za-z_][^(]*+(?:\\(|(?<=>)$)|[\\w:]++$"};
static Pattern FILE_AND_LINE = {"(?<file>.+?):(?<line>\\d++)(?:\\)| in |$)"};

static GdbLine classify(Span text, Match *match) {
    GdbLine kind = 0;
    while (kind < GDB_NONE && !pattern_match(&LINES[kind], text, match))
        kind++;
    return kind;
}

/* Takes `opening` and a FILE:LINE from the end. */
static void take_source(Record *record, Span *text, const char *opening, Frame *frame) {
    const char *found = span_find_last(*text, opening);
    Match match;
    if (!found || !pattern_match(&FILE_AND_LINE, span_from(*text, found + strlen(opening)), &match))
        return;
    frame->file = record_text(record, match_get(&match, "file"));
    frame->line = span_int(match_get(&match, "line"));
    *text = span_before(*text, found);
}

/* FUNCTION[<<<grid,block>>>] (ARGUMENTS)[ at FILE:LINE]. Gives whether it is the kernel's. */
static bool read_frame(Record *record, Span text, Frame *frame) {
    *frame = (Frame){.offset = -1};
    take_source(record, &text, " at ", frame);
    const char *launch = span_find(text, "<<<"), *end = launch;
    int depth = 0;
    for (size_t i = 0; !end && i + 1 < text.size; i++) {
        depth += (text.at[i] == '<' || text.at[i] == '(') - (text.at[i] == '>' || text.at[i] == ')');
        if (depth <= 0 && text.at[i] == ' ' && text.at[i + 1] == '(' && !span_ends((Span){text.at, i}, "operator"))
            end = text.at + i;
    }
    text = span_trim(end ? span_before(text, end) : text);
    frame->symbol = span_is(text, "??") ? NULL : record_text(record, text);
    return launch;
}

typedef struct {
    Record *record;
    Frame trigger;
    bool has_kernel;
} GdbReader;

static void add_frame(GdbReader *reader, const Match *match) {
    Record *record = reader->record;
    Span number = match_get(match, "number");
    GArray *frames = record->stacks[STACK_DEVICE];
    /* A backtrace starts again with the frame where the program stopped. */
    if (number.size && span_number(number) == 0 && frames) {
        g_array_set_size(frames, 0);
        reader->has_kernel = false;
    } else if (reader->has_kernel || (frames && frames->len && span_number(number) != frames->len)) {
        return;
    }
    Span place = match_get(match, "place");
    if (place.at)
        reader->has_kernel = read_frame(record, place, record_add_frame(record, STACK_DEVICE));
}

static void read_line(GdbReader *reader, GdbLine kind, const Match *match) {
    Record *record = reader->record;
    Span what = match_get(match, "what"), place = span_trim(match_get(match, "place"));
    record_take(record, match);
    if (what.size && !record->facts.message)
        record_set_message(record, what);
    if (kind == GDB_ACCESS) {
        record->facts.kind = KIND_OUT_OF_BOUNDS;
    } else if (span_ends(what, "Assert")) {
        record->facts.kind = KIND_ASSERT;
    } else if (kind == GDB_TRIGGER && !span_ends(place, ".")) {
        take_source(record, &place, "(", &reader->trigger);
        reader->trigger.symbol = record_text(record, span_trim(place));
    } else if (kind == GDB_FRAME) {
        add_frame(reader, match);
    } else if (kind == GDB_PRINT && !record->facts.printed_address) {
        record->facts.printed_address = span_hex(match_get(match, "pointer"));
    }
}

static bool is_same_function(Record *record, const char *symbol, const char *other) {
    symbol_shorten(other, record->scratch);
    return strstr(symbol, record->scratch->str) || symbol_is_mangled(symbol);
}

/* The warp runs on a little after an exception, so the triggering instruction's place is the better one. */
static void prefer_trigger(GdbReader *reader) {
    GArray *frames = reader->record->stacks[STACK_DEVICE];
    const Frame *trigger = &reader->trigger;
    if (!trigger->symbol && !trigger->file)
        return;
    Frame *place =
        frames && frames->len ? &g_array_index(frames, Frame, 0) : record_add_frame(reader->record, STACK_DEVICE);
    if (trigger->symbol && place->symbol && !is_same_function(reader->record, trigger->symbol, place->symbol)) {
        g_array_prepend_val(frames, *trigger);
        return;
    }
    if (trigger->symbol)
        place->symbol = trigger->symbol;
    if (trigger->file) {
        /* The trigger's file may lack the folder that the frame's has. */
        if (!place->file || !g_str_equal(text_base_name(place->file), trigger->file))
            place->file = trigger->file;
        place->line = trigger->line;
    }
}

static void read_draft(Reading *reading, Stream *stream) {
    Record *record = &reading->record;
    record_reset(record);
    record->facts.kind = KIND_HARDWARE_EXCEPTION;
    record->printer = PRINTER_DEBUGGER;
    record->ends_context = true;
    GdbReader reader = {record, .trigger.offset = -1};
    Span rest = {stream->draft.text, stream->draft.size};
    Match match;
    for (Span line; draft_next_line(&rest, &line);) {
        GdbLine kind = classify(record_without_markup(record, line), &match);
        if (kind != GDB_NONE)
            read_line(&reader, kind, &match);
    }
    prefer_trigger(&reader);
    if (!record_frame_count(record, STACK_DEVICE))
        record->variant = hash_text(0, record->facts.kind == KIND_OUT_OF_BOUNDS ? NULL : record->facts.message);
    const RecordStart *start = &stream->draft.start;
    uint64_t hash = hash_bytes(DIALECT_GDB, stream->draft.text, stream->draft.size);
    findings_count(reading, start, findings_learn(reading, start, record->facts.kind, hash), &record->sample);
}

/* gdb wraps a frame before its launch configuration, inside its arguments or before its place. */
static bool continues_frame(const Stream *stream, Span text) {
    Span last = {stream->draft.text, stream->draft.size - 1};
    const char *start = span_find_last(last, "\n");
    last = start ? span_from(last, start) : last;
    if (last.size > MAX_FRAME_SIZE || span_starts(text, "#") || span_starts(text, "(cuda-gdb)") ||
        span_starts(text, "[Current") || span_starts(text, "[Switching"))
        return false;
    int depth = 0;
    for (size_t i = 0; i < last.size; i++)
        depth += (last.at[i] == '(' || last.at[i] == '<') - (last.at[i] == ')' || last.at[i] == '>');
    return depth > 0 || span_ends(last, ",") || span_ends(last, " at") || span_ends(last, " void") ||
           span_ends(last, " in") || span_starts(text, "<<<") || span_starts(text, "at ") || span_starts(text, "(");
}

/* What stands before an exception's first line stands before its others too. */
static Span without_lead(Reading *reading, Span text) {
    static Pattern LEAD = {"(?<lead>.{0,200}?)(?:CUDA Exception: |Illegal access to |Thread \\d|Program received)"};
    Lead *lead = slot_state(&reading->states[DIALECT_GDB], sizeof *lead, NULL);
    Span line = reading->line->text;
    span_skip(&line, BYTE_ORDER_MARK);
    line = span_trim(line);
    Match match;
    if (reading_has_keyword(reading, DIALECT_GDB) && pattern_match(&LEAD, line, &match))
        lead_learn(lead, line, span_end(match_get(&match, "lead")));
    Span rest = lead_skip(lead, line);
    if (rest.at > line.at)
        return rest;
    return span_trim(span_from(text, text.at + prefix_possible_label(text)));
}

/* A console breaks a line at its last column, even inside a word. The line after a frame starts with its number. */
static bool continues_at_edge(const Reading *reading, Stream *stream, Span text) {
    static Pattern OWN_LINE = {"[#[]|\\(cuda-gdb\\)|\\d++(?:\\t|  |$)|0x[0-9a-f]{16} in |The exception "};
    const GdbState *state = state_of(stream);
    if (!is_console_width(state->line_size) || reading->line->text.size > state->line_size ||
        reading->line->number != state->line + 1 || pattern_match(&OWN_LINE, text, NULL))
        return false;
    Span draft = {stream->draft.text, stream->draft.size};
    return !span_ends(draft, state->last == GDB_FOCUS ? "]\n" : ".\n") || state->last == GDB_FRAME;
}

static bool has_record(const Stream *stream) {
    return stream->draft.read == read_draft && stream->draft.size;
}

static void add_line(Reading *reading, Stream *stream, Span text) {
    GdbState *state = state_of(stream);
    state->line = reading->line->number;
    state->line_size = reading->line->text.size;
    draft_add_line(reading, &stream->draft, text);
}

static void open_record(Reading *reading, Stream *stream) {
    GdbState *state = state_of(stream);
    draft_open(reading, stream, read_draft);
    if (state->focus_line && reading->line->number - state->focus_line <= MAX_IDLE_LINES)
        draft_add_line(reading, &stream->draft, span_of(state->focus));
    state->focus_line = 0;
}

/* The lines with which a core dump is opened, before its exception. */
static bool read_dump_opening(Reading *reading, Stream *stream, Span text) {
    if (span_find(text, OPENING_DUMP)) {
        draft_close(reading, stream);
        return true;
    }
    const char *focus = has_record(stream) ? NULL : span_find(text, CURRENT_FOCUS);
    if (!focus)
        return false;
    GdbState *state = state_of(stream);
    span_copy(state->focus, sizeof state->focus, span_from(text, focus));
    state->focus_line = reading->line->number;
    return true;
}

/* True if the line is the rest of the record's last, to which it has been added. */
static bool join_wrapped(Reading *reading, Stream *stream, Span text) {
    const GdbState *state = state_of(stream);
    if (continues_at_edge(reading, stream, text)) {
        stream->draft.size--;
        add_line(reading, stream, reading->line->text);
        return true;
    }
    if ((state->last != GDB_FRAME && state->last != GDB_TRIGGER) || state->idle_lines || !continues_frame(stream, text))
        return false;
    stream->draft.text[stream->draft.size - 1] = ' ';
    add_line(reading, stream, text);
    return true;
}

static bool read_own_line(Reading *reading, Stream *stream, Span text) {
    GdbState *state = state_of(stream);
    bool is_open = has_record(stream);
    Match match;
    GdbLine kind = classify(text, &match);
    /* At the start of a source line, the frame after the focus has no PC. */
    if (is_open && kind == GDB_NONE && state->last == GDB_FOCUS && !state->idle_lines &&
        pattern_match(&BARE_FRAME, text, NULL)) {
        draft_add_line(reading, &stream->draft, span_of("#0"));
        stream->draft.text[stream->draft.size - 1] = ' ';
        kind = GDB_FRAME;
    }
    /* gdb says it again when the program is let go on. */
    if (kind == GDB_SIGNAL && span_find(text, "terminated with") && (is_open || stream->last_counter))
        return true;
    bool opens = kind == GDB_ACCESS || kind == GDB_EXCEPTION || kind == GDB_SIGNAL;
    if (opens && (!is_open || kind <= state->last)) {
        open_record(reading, stream);
    } else if (!is_open || kind == GDB_NONE) {
        if (is_open && ++state->idle_lines > MAX_IDLE_LINES)
            draft_close(reading, stream);
        return false;
    }
    state->last = kind;
    state->idle_lines = 0;
    add_line(reading, stream, text);
    reading_watch(reading, DIALECT_GDB, WATCHED_LINES);
    return true;
}

static bool read_gdb(Reading *reading, Stream *stream, Span text) {
    bool has_keyword = reading_has_keyword(reading, DIALECT_GDB);
    if (!has_keyword && !has_record(stream))
        return false;
    if (read_dump_opening(reading, stream, text))
        return true;
    text = without_lead(reading, text);
    return (!has_keyword && join_wrapped(reading, stream, text)) || read_own_line(reading, stream, text);
}

const Dialect GDB_DIALECT = {(const char *const[]){"CUDA Exception: ", "signal CUDA_EXCEPTION",
                                                   "Illegal access to address", OPENING_DUMP, CURRENT_FOCUS, NULL},
                             read_gdb};

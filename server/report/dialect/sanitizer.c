/* Gathers the lines of each record. They are only sorted by their first words here; sanitizer_record.c reads them. */
#include "report/dialect/sanitizer.h"

#include "report/dialect/frames.h"
#include "report/dialect/notice.h"
#include "report/dialect/wrapped.h"
#include "report/parts.h"

enum {
    MAX_WRAPPED_LINES = 24,
    MAX_LOOSE_GAP = 3, /* lines of other text that end a record without markers */
    MAX_LEAD = 200,    /* how far into a line a header without a marker is looked for */
};

__attribute__((always_inline)) static inline void add_entry(Reading *reading, Stream *stream, const MarkedLine *line) {
    Draft *draft = &stream->draft;
    TextState *state = text_state(stream);
    DraftEntry entry = {line->format, line->text.size, line->severity_size};
    draft->size = state->last_end;
    char *room = draft_extend(reading, draft, sizeof entry + line->text.size);
    state->last = room ? line->format : NULL;
    if (!room)
        return;
    memcpy(room, &entry, sizeof entry);
    memcpy(room + sizeof entry, line->text.at, line->text.size);
    state->last_start = room - draft->text;
    state->last_end = draft->size;
    state->other_lines = 0;
    state->width = line->width;
    state->padding = span_end(reading->line->text) - span_end(line->text);
    state->line_size = reading->line->text.size;
    reading_watch(reading, DIALECT_LOOSE_SANITIZER, SANITIZER_WATCHED_LINES);
}

__attribute__((noinline)) static void open_record(Reading *reading, Stream *stream, const MarkedLine *line) {
    draft_open(reading, stream, sanitizer_read_draft);
    TextState *state = text_state(stream);
    state->header = line->format;
    state->last_end = state->details = 0;
    state->has_place = state->is_paused = state->is_elided = state->lacks_markers = state->is_loose = false;
    state->indent = line->indent;
    add_entry(reading, stream, line);
}

/* Only a record of stream-ordered memory has empty lines inside. */
static bool has_empty_lines(const TextState *state) {
    return state->header && state->header->kind == KIND_USE_AFTER_FREE;
}

static bool continues_record(Stream *stream, const LineFormat *format) {
    return sanitizer_is_open(stream) && !(format->role == ROLE_PLACE && text_state(stream)->has_place);
}

__attribute__((always_inline)) static inline void read_detail(Reading *reading, Stream *stream,
                                                              const MarkedLine *line) {
    TextState *state = text_state(stream);
    LineRole role = line->format->role;
    if (G_UNLIKELY(role == ROLE_ELISION)) {
        state->is_elided = true;
        state->last = NULL;
    } else if (role == ROLE_MODULE && state->last && state->last->role != ROLE_HOST_FRAME &&
               wrapped_join_marked(reading, stream, line->text)) {
        return;
    } else if (G_LIKELY(continues_record(stream, line->format))) {
        state->is_paused = false;
        state->has_place |= role == ROLE_PLACE;
        state->details++;
        add_entry(reading, stream, line);
    } else {
        open_record(reading, stream, line);
    }
}

void sanitizer_pause(Reading *reading, Stream *stream) {
    TextState *state = text_state(stream);
    state->is_paused = true;
    state->last = NULL;
    state->repeatable = NULL;
    if (sanitizer_is_open(stream) && !has_empty_lines(state))
        draft_close(reading, stream);
    reading_watch(reading, DIALECT_LOOSE_SANITIZER, SANITIZER_WATCHED_LINES);
    if (!sanitizer_is_open(stream))
        reading_unwatch(reading, DIALECT_LOOSE_SANITIZER);
}

__attribute__((noinline)) static void read_notice(Reading *reading, Stream *stream, const MarkedLine *line) {
    if (sanitizer_is_open(stream) && line->format && line->format->role != ROLE_BANNER)
        text_state(stream)->is_paused = true;
    draft_close(reading, stream);
    Span text = span_from(line->text, line->text.at + line->severity_size);
    if (!notice_read(reading, stream, line->format, text)) {
        if (line->format->role != ROLE_BANNER && line->format->role != ROLE_SESSION)
            parts_add_unreadable(reading, &(RecordStart){stream, reading->line->number, -1}, line->text);
    } else if (line->format && line->format->flags & PART_IS_UNCHECKED) {
        open_record(reading, stream, line); /* for the backtrace that may follow */
    }
}

/* Mail moves a long name to a line of its own, which leaves one word behind the marker. */
static const LineFormat *format_of_first_word(Span text) {
    const char *start = span_is(text, "at")       ? "at "
                        : span_is(text, "Device") ? "Device Frame:"
                        : span_is(text, "Host")   ? "Host Frame:"
                                                  : "";
    size_t severity_size;
    return format_find(span_of(start), &severity_size);
}

/* Inside a record, a line of unknown format is a detail, unless it is the rest of the line before. */
__attribute__((noinline)) static void read_unknown(Reading *reading, Stream *stream, const MarkedLine *line) {
    TextState *state = text_state(stream);
    bool is_detail = sanitizer_is_open(stream) && !state->is_paused && !line->severity_size &&
                     (state->header ? state->header->role <= ROLE_HEADER : line->indent > state->indent + 1);

    if (!is_detail) {
        open_record(reading, stream, line);
        return;
    }
    MarkedLine first_word = {line->text, format_of_first_word(line->text), .indent = line->indent,
                             .width = line->width};
    if (first_word.format && state->header)
        read_detail(reading, stream, &first_word);
    else if (!wrapped_join_marked(reading, stream, line->text))
        add_entry(reading, stream, &(MarkedLine){line->text, &UNKNOWN_DETAIL, .width = line->width});
    state->details += !state->header;
}

void sanitizer_read_marked(Reading *reading, Stream *stream, const MarkedLine *line) {
    stream->marked_lines++;
    Console *console = console_of(reading);
    console->widest = MAX(console->widest, line->width);
    console->longest_line = MAX(console->longest_line, reading->line->text.size);
    if (G_LIKELY(line->format && line->format->role < ROLE_HEADER))
        read_detail(reading, stream, line);
    else if (!line->text.size)
        sanitizer_pause(reading, stream);
    else if (!line->format)
        read_unknown(reading, stream, line);
    else if (line->format->role == ROLE_HEADER)
        open_record(reading, stream, line);
    else
        read_notice(reading, stream, line);
}

/* Without the marker to vouch for it, a line must be all that its format promises. */
static bool is_loose_detail(Stream *stream, const MarkedLine *line) {
    const LineFormat *format = line->format, *last = text_state(stream)->last;
    Match match;
    if (!format || format->role >= ROLE_HEADER || !format_match(format, line->text, &match) ||
        !continues_record(stream, format))
        return false;
    if (format->role == ROLE_PLACE)
        return !text_state(stream)->details &&
               (span_find(line->text, "0x") || span_find(line->text, "<") || frame_is_whole(line->text));
    return format->role != ROLE_MODULE || (last && last->role == ROLE_HOST_FRAME);
}

static MarkedLine loose_line(const Reading *reading, Span text) {
    MarkedLine line = {.text = span_trim(text), .width = reading->line->text.size};
    line.format = format_find(line.text, &line.severity_size);
    return line;
}

/* Only in a part that was loose before it, but bad news also as the first line of a paste. */
static bool is_believable(const Reading *reading, Stream *stream, const LineFormat *format, Span lead) {
    int part = stream->part >= 0 ? stream->part : stream->last_part;
    bool in_loose_part =
        part >= 0 && part_state(reading, part)->flags & PART_IS_LOOSE && span_is(lead, text_state(stream)->lead);
    if (format->role == ROLE_NOTICE || format->role == ROLE_LATE_NOTICE)
        return in_loose_part || (!lead.size && part < 0);
    return in_loose_part;
}

static bool read_loose_start(Reading *reading, Stream *stream, Span lead, const MarkedLine *line) {
    const LineFormat *format = line->format;
    Span text = span_from(line->text, line->text.at + line->severity_size);
    Match match;
    if (!format || format->role < ROLE_HEADER || !format_match(format, text, &match))
        return false;
    bool is_loose_part = stream->part >= 0 && part_state(reading, stream->part)->flags & PART_IS_LOOSE;
    bool is_marked_part =
        stream->part >= 0 && part_state(reading, stream->part)->flags & PART_HAS_BANNER && !is_loose_part;
    if (format->role > ROLE_BANNER) {
        if (sanitizer_is_open(stream) && text_state(stream)->is_loose && span_is(lead, text_state(stream)->lead)) {
            text_state(stream)->is_paused = true;
            draft_close(reading, stream);
        }
        if (!is_believable(reading, stream, format, lead))
            return false;
        read_notice(reading, stream, line);
        return true;
    }
    bool is_long = lead.size >= sizeof text_state(stream)->lead;
    if (format->role == ROLE_BANNER && (is_long || is_marked_part))
        return false;
    lead.size = is_long ? 0 : lead.size;
    if (format->role == ROLE_HEADER) {
        open_record(reading, stream, line);
        text_state(stream)->is_loose = !(is_loose_part && lead.size && span_is(lead, text_state(stream)->lead));
        text_state(stream)->lacks_markers = true;
    } else {
        draft_close(reading, stream);
        parts_begin(reading, stream, PART_HAS_BANNER | PART_IS_LOOSE | PART_IS_DOUBTFUL);
    }
    if (format->role == ROLE_BANNER || !is_loose_part)
        span_copy(text_state(stream)->lead, sizeof text_state(stream)->lead, lead);
    return true;
}

static bool find_loose_start(Reading *reading, Stream *stream, Span text) {
    for (size_t at = 0; at < MIN(text.size, MAX_LEAD); at++) {
        if (at && (g_ascii_isalnum(text.at[at - 1]) || !g_ascii_isalnum(text.at[at])))
            continue;
        MarkedLine line = loose_line(reading, span_from(text, text.at + at));
        if (read_loose_start(reading, stream, span_trim((Span){text.at, at}), &line))
            return true;
    }
    return false;
}

static bool read_loose(Reading *reading, Stream *stream, Span text) {
    TextState *state = text_state(stream);
    if (sanitizer_is_open(stream) && state->lacks_markers) {
        Span rest = text;
        bool has_lead = span_skip(&rest, state->lead);
        MarkedLine line = loose_line(reading, rest);
        if (has_lead && *state->lead && !line.text.size) {
            sanitizer_pause(reading, stream);
            return true;
        }
        if (is_loose_detail(stream, &line)) {
            read_detail(reading, stream, &line);
            return true;
        }
    }
    if (reading_has_keyword(reading, DIALECT_LOOSE_SANITIZER) && find_loose_start(reading, stream, text))
        return true;
    if (!sanitizer_is_open(stream))
        return false;
    if (span_starts(text, "...") || span_starts(text, "\xe2\x80\xa6"))
        state->is_elided = true;
    state->other_lines++;
    if (state->last && state->last->role <= ROLE_HEADER && state->other_lines <= MAX_WRAPPED_LINES &&
        wrapped_join_unmarked(reading, stream, text))
        return true;
    if (state->is_loose && !state->details && state->other_lines > MAX_LOOSE_GAP)
        draft_close(reading, stream);
    return false;
}

/* Reads what lacks the marker: the rest of a wrapped line, or a log with another marker or none. Its keywords are the
 * starts of the line formats. */
const Dialect LOOSE_SANITIZER_DIALECT = {NULL, read_loose};

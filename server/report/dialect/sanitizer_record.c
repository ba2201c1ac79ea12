/* Reads the gathered lines of one record, unless a record with the same stable text has been read before. */
#include "base/hash.h"
#include "report/dialect/frames.h"
#include "report/dialect/notice.h"
#include "report/dialect/sanitizer.h"
#include "report/findings.h"
#include "report/parts.h"

static inline bool next_entry(Span *rest, DraftEntry *entry, Span *text) {
    if (!rest->size)
        return false;
    memcpy(entry, rest->at, sizeof *entry);
    *text = (Span){rest->at + sizeof *entry, entry->size};
    *rest = span_from(*rest, span_end(*text));
    return true;
}

static uint64_t hash_stable_text(Span entries) {
    uint64_t hash = 0;
    const char *stable = entries.at;
    DraftEntry entry;
    for (Span text, rest = entries; next_entry(&rest, &entry, &text);) {
        if (entry.format->stable == STABLE_ALL)
            continue;
        /* The stable lines before this one, and its format. */
        hash = hash_bytes(hash, stable, text.at - sizeof entry + offsetof(DraftEntry, size) - stable);
        Span part = format_stable_part(entry.format, text);
        hash = part.size ? hash_bytes(hash, part.at, part.size) : hash;
        stable = rest.at;
    }
    return hash_bytes(hash, stable, span_end(entries) - stable);
}

typedef struct {
    Record *record;
    StackRole device, host; /* where the next frames go */
    bool has_module_lines, skips_frames;
    Frame *host_frame; /* the last line's */
} RecordReader;

/* A place inside a line: that of the record, or a further end of a race. */
static void read_inline_place(RecordReader *reader, const Match *match) {
    Record *record = reader->record;
    Span place = match_get(match, "place");
    const char *count = span_ends(place, "]") ? span_find_last(place, " [") : NULL;
    if (count && !span_find(span_from(place, count), " hazard"))
        count = NULL;
    if (record_frame_count(record, STACK_DEVICE)) {
        RaceEnd *end = record_add_race_end(record);
        reader->skips_frames = !end;
        if (!end)
            return;
        end->access = access_from_text(match_get(match, "access"));
        end->hazards = count ? span_number(span_from(place, count)) : 0;
        reader->device = STACK_RACE_ENDS;
    }
    frame_read_place(record, count ? span_before(place, count) : place, record_add_frame(record, reader->device));
}

static void read_device_frame(RecordReader *reader, Span text) {
    Record *record = reader->record;
    Frame frame = {.offset = -1};
    bool may_repeat = frame_read_device(record, text, &frame) && record_frame_count(record, reader->device) == 1;
    const Frame *place = may_repeat ? &g_array_index(record->stacks[reader->device], Frame, 0) : NULL;
    if (place && g_strcmp0(place->symbol, frame.symbol) == 0 && place->line == frame.line)
        return;
    if (!reader->skips_frames && (frame.symbol || frame.file))
        *record_add_frame(record, reader->device) = frame;
}

static void read_frame_line(RecordReader *reader, const LineFormat *format, Span text) {
    Record *record = reader->record;
    Frame *above = g_steal_pointer(&reader->host_frame);
    Span rest = span_from(text, text.at + MIN(format->start_size, text.size));
    if (format->role == ROLE_PLACE && !record_frame_count(record, STACK_DEVICE)) {
        frame_read_place(record, span_trim(rest), record_add_frame(record, STACK_DEVICE));
    } else if (format->role == ROLE_DEVICE_FRAME) {
        read_device_frame(reader, rest);
    } else if (format->role == ROLE_BACKTRACE) {
        reader->host =
            backtrace_role(record->facts.kind == KIND_LEAK || record->facts.kind == KIND_UNUSED_MEMORY, rest);
    } else if (format->role == ROLE_HOST_FRAME) {
        reader->host_frame = record_add_frame(record, reader->host);
        frame_read_host(record, rest, reader->has_module_lines, reader->host_frame);
    } else if (format->role == ROLE_MODULE && above) {
        above->module = record_text(record, span_trim(rest));
    }
}

static bool has_line_of(Span entries, LineRole role) {
    DraftEntry entry;
    for (Span text; next_entry(&entries, &entry, &text);) {
        if (entry.format && entry.format->role == role)
            return true;
    }
    return false;
}

/* Whether a verdict says no more than the finding's kind does. */
static bool is_plain_verdict(Span verdict) {
    return !verdict.size || span_is(verdict, " is out of bounds") || span_is(verdict, " is misaligned");
}

/* False if the line gave no fields. */
static bool read_detail(Record *record, const LineFormat *format, Span text, Match *match) {
    bool is_read = format_match(format, text, match);
    if (is_read) {
        record_take(record, match);
        record->facts.kind = format->kind ? format->kind : record->facts.kind;
        record->facts.tool = format->tool ? format->tool : record->facts.tool;
    }
    if (!is_read || format->is_kept || !is_plain_verdict(match_get(match, "verdict")))
        record_add_detail(record, text);
    return is_read;
}

static bool read_entries(Record *record, Span entries, bool only_sample) {
    RecordReader reader = {record, STACK_DEVICE, STACK_HOST, !only_sample && has_line_of(entries, ROLE_MODULE)};
    record_reset(record);
    DraftEntry entry;
    Match match;
    for (Span text; next_entry(&entries, &entry, &text);) {
        const LineFormat *format = entry.format;
        bool is_frame = format->role != ROLE_HEADER && format->role != ROLE_DETAIL && format->role != ROLE_RACE_ACCESS;
        if (only_sample && (is_frame || format->stable == STABLE_ALL || format->stable == STABLE_BEFORE_HAZARDS))
            continue;
        text = record_without_markup(record, text);
        if (is_frame) {
            read_frame_line(&reader, format, text);
            continue;
        }
        size_t severity_size = MIN(entry.severity_size, text.size);
        if (format == &UNKNOWN_HEADER) {
            format_read_unknown_header(record, text, severity_size, &match);
        } else if (format->role == ROLE_HEADER) {
            if (!format_read_header(record, format, text, severity_size, &match))
                return false;
        } else if (!read_detail(record, format, text, &match)) {
            continue;
        }
        if (!only_sample && match_get(&match, "place").at)
            read_inline_place(&reader, &match);
    }
    return true;
}

/* Programs start headings with the marker too, but these are seldom a sentence about trouble. After a failure, such a
 * sentence only explains it. */
static bool tells_of_trouble(const Reading *reading, const Stream *stream, Span text) {
    static Pattern TROUBLE = {
        "(?i)(?=(?:\\S++ ){4}).{0,200}?\\b(?:fail(?:ed to|ure)|warning|error|unable|cannot|could not|"
        "(?:not |un)supported|requires the --)"};
    return stream->part >= 0 &&
           !(part_state(reading, stream->part)->flags & (PART_IS_UNCHECKED | PART_HAS_CRASHED | PART_HAS_FAILED)) &&
           pattern_match(&TROUBLE, text, NULL);
}

/* With no location, a header that no format knows is an unreadable record if details follow it. Alone, it is what its
 * severity or its words say. */
static void read_unlocated(Reading *reading, Stream *stream, const DraftEntry *header, Span text) {
    bool has_details = header->format || text_state(stream)->details;
    bool is_error = header->severity_size && (text.at[0] == 'E' || text.at[0] == 'F');
    if (is_error && !text_state(stream)->has_place)
        notice_read(reading, stream, NULL, span_from(text, text.at + header->severity_size));
    else if (has_details || (header->severity_size && text.at[0] == 'W') || tells_of_trouble(reading, stream, text))
        parts_add_unreadable(reading, &stream->draft.start, text);
}

static Counter *learn(Reading *reading, Stream *stream, Span entries, uint64_t hash, bool is_cut_short) {
    Record *record = &reading->record;
    const LineFormat *header = text_state(stream)->header;
    if (!read_entries(record, entries, false))
        return NULL;
    /* People often take the backtrace out of all but the first record that they paste. */
    record->gaps.is_cut_short = is_cut_short || !record_frame_count(record, STACK_HOST);
    record->gaps.is_elided = text_state(stream)->is_elided;
    LineRole last = text_state(stream)->last ? text_state(stream)->last->role : ROLE_DETAIL;
    record->gaps.ends_in_frame =
        !reading->line->text.size && (last == ROLE_PLACE || last == ROLE_DEVICE_FRAME || last == ROLE_HOST_FRAME);
    /* A thread that is reported has usually been stopped. To take it for less would let the run prove too much. */
    if (header == &UNKNOWN_HEADER)
        record->ends_context = record->sample.has_thread && g_str_equal(record->facts.severity, "error");
    else if (!record_frame_count(record, STACK_DEVICE))
        record->variant += hash_text(format_index(header), record->facts.space);
    return findings_learn(reading, &stream->draft.start, header->kind, hash);
}

/* False if the header is not as its format promises. */
static bool count_record(Reading *reading, Stream *stream, Span entries, Span header_text) {
    TextState *state = text_state(stream);
    const RecordStart *start = &stream->draft.start;
    bool is_cut_short = !state->is_paused || state->is_elided;
    uint64_t hash = hash_stable_text(entries) + is_cut_short + state->is_elided;
    Counter *counter = findings_recall(reading, start, state->header->kind, hash);
    bool has_sample = !counter || findings_wants_sample(counter);
    if (!counter)
        counter = learn(reading, stream, entries, hash, is_cut_short);
    else if (has_sample)
        read_entries(&reading->record, entries, true);
    if (!counter)
        return false;
    findings_count(reading, start, counter, has_sample ? &reading->record.sample : NULL);
    if (stream->draft.has_overflowed)
        parts_add_unreadable(reading, start, header_text);
    /* Where an API error or an assert belongs depends on more than its text. */
    if (!has_sample && !is_cut_short && !stream->draft.has_overflowed && counter->kind != KIND_API_ERROR &&
        counter->kind != KIND_ASSERT)
        state->repeatable = counter;
    if (state->lacks_markers)
        part_state(reading, stream->part)->flags |= PART_IS_LOOSE;
    return true;
}

/* The tool's own errors and warnings come with a host backtrace too. */
static bool has_location(const TextState *state, Span entries, const DraftEntry *header, Span text) {
    static Pattern ENDS_IN_PLACE = {".+ at .+\\+0x[0-9a-f]++(?: in .+:\\d++)?$"};
    if (state->has_place || has_line_of(entries, ROLE_DEVICE_FRAME) || pattern_match(&ENDS_IN_PLACE, text, NULL))
        return true;
    return has_line_of(entries, ROLE_BACKTRACE) && has_line_of(entries, ROLE_HOST_FRAME) && !header->severity_size &&
           !span_starts(text, "Internal ");
}

static void read_unknown(Reading *reading, Stream *stream, Span entries, DraftEntry header, Span text) {
    TextState *state = text_state(stream);
    /* --racecheck-trace-sync lists every barrier that is passed. */
    if (!header.format && span_find(text, " called by threads starting at "))
        return;
    if (!has_location(state, entries, &header, text)) {
        if (!header.format || header.severity_size || state->details || header.format->kind == KIND_API_ERROR)
            read_unlocated(reading, stream, &header, text);
        return;
    }
    state->header = header.format = &UNKNOWN_HEADER;
    memcpy(stream->draft.text, &header, sizeof header);
    count_record(reading, stream, entries, text);
}

void sanitizer_read_draft(Reading *reading, Stream *stream) {
    const TextState *state = text_state(stream);
    Span entries = {stream->draft.text, state->last_end}, rest = entries, text;
    DraftEntry header;
    if (!next_entry(&rest, &header, &text))
        parts_add_unreadable(reading, &stream->draft.start, (Span){0});
    else if (header.format && header.format->role < ROLE_HEADER)
        read_unlocated(reading, stream, &header, text);
    else if (header.format && (header.format->role > ROLE_HEADER || (state->is_loose && !state->details)))
        return;
    else if (!header.format || !count_record(reading, stream, entries, text))
        read_unknown(reading, stream, entries, header, text);
}

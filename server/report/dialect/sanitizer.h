/* The text output of compute-sanitizer and cuda-memcheck, whose lines start with a marker:
 *
 *   ========= Invalid __global__ write of size 4 bytes     a header, which opens a record
 *   =========     at fill(int *)+0x70 in fill.cu:12         its details
 *   =========     by thread (0,0,0) in block (8,0,0)
 *   =========                                               its end
 *
 * line_formats.c knows each line by its first words, sanitizer.c gathers a record's lines, wrapped.c mends those that
 * were wrapped, and sanitizer_record.c reads them. notice.c acts on the lines outside records. */
#pragma once

#include "report/dialect/dialect.h"
#include "report/dialect/line_formats.h"

enum { SANITIZER_WATCHED_LINES = 64 }; /* other streams' lines may come between */

/* What follows a marker. */
typedef struct {
    Span text; /* trimmed */
    const LineFormat *format;
    size_t severity_size;
    size_t indent; /* from the marker to the text */
    size_t width;  /* from the marker to the end of the line */
} MarkedLine;

/* How far the sanitizer's text has come in a stream. */
typedef struct {
    const LineFormat *header, *last;
    size_t last_start; /* of the last line in the draft */
    size_t indent;     /* of the header */
    unsigned details;
    unsigned other_lines;    /* since the last line of the record */
    size_t width, line_size; /* of that line in the log: from its marker on, and whole */
    size_t padding;          /* the spaces at its end */
    bool has_place, is_elided;
    bool is_paused;      /* by an empty line, which ends most records */
    bool lacks_markers;  /* its header did, so its other lines may */
    bool is_loose;       /* nothing but its further lines can show that the header is not prose */
    size_t last_end;     /* text after it may prove to be the rest of that line */
    Counter *repeatable; /* of the record that has just ended, if the same text again needs only counting */
    char lead[32];       /* what stands in place of the marker in loose lines */
} TextState;

static inline TextState *text_state(Stream *stream) {
    return slot_state(&stream->states[DIALECT_LOOSE_SANITIZER], sizeof(TextState), NULL);
}

/* What the log shows of the console that printed it. */
typedef struct {
    size_t widest, longest_line; /* of the sanitizer's lines: from the marker on, and whole */
    size_t width;                /* at which a line was seen to break inside a word */
} Console;

static inline Console *console_of(Reading *reading) {
    return slot_state(&reading->states[DIALECT_LOOSE_SANITIZER], sizeof(Console), NULL);
}

void sanitizer_read_marked(Reading *reading, Stream *stream, const MarkedLine *line);

/* Acts on a marker with nothing after it, which ends most records. */
void sanitizer_pause(Reading *reading, Stream *stream);

/* A draft of this dialect is a sequence of these, each followed by its text. */
typedef struct {
    const LineFormat *format; /* NULL for a header that has none */
    uint32_t size, severity_size;
} DraftEntry;

/* Reads and counts the stream's finished draft. */
void sanitizer_read_draft(Reading *reading, Stream *stream);

static inline bool sanitizer_is_open(const Stream *stream) {
    return stream->draft.read == sanitizer_read_draft;
}

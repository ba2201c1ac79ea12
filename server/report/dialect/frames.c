#include "report/dialect/frames.h"

/* The colon of a ":LINE" at the end; NULL if there is none. */
static const char *find_trailing_line(Span text) {
    const char *colon = span_find_last(text, ":");
    Span rest = span_from(text, colon ? colon + 1 : span_end(text));
    return span_take_digits(&rest).size && !rest.size ? colon : NULL;
}

static void set_source(Record *record, Frame *frame, Span file, Span line) {
    frame->file = record_text(record, file);
    frame->line = span_int(line);
}

static int64_t take_offset(Span *text) {
    return span_take_hex(text) & INT64_MAX;
}

/* Takes " in PATH:LINE" from the end. */
static bool take_trailing_source(Record *record, Span *text, Frame *frame) {
    const char *colon = find_trailing_line(*text);
    if (!colon)
        return false;
    /* No name has " in " in it, but a path may. */
    const char *in = span_find(span_before(*text, colon), " in ");
    if (!in)
        return false;
    set_source(record, frame, span_between(in + strlen(" in "), colon), span_from(*text, colon + 1));
    *text = span_before(*text, in);
    return true;
}

/* Takes "PATH:LINE:" from the front. */
static bool take_leading_source(Record *record, Span *text, Frame *frame) {
    for (const char *at = text->at, *end = span_end(*text); at < end && *at != '<'; at++) {
        if (*at != ':')
            continue;
        const char *digits = at + 1;
        while (digits < end && g_ascii_isdigit(*digits))
            digits++;
        if (digits > at + 1 && digits < end && *digits == ':') {
            set_source(record, frame, span_before(*text, at), span_between(at + 1, digits));
            *text = span_from(*text, digits + 1);
            return true;
        }
    }
    return false;
}

/* Takes `opening`, which ends in "0x", and the number after it, from the end. */
static bool take_trailing_offset(Span *text, const char *opening, Frame *frame) {
    const char *found = span_find_last(*text, opening);
    if (!found)
        return false;
    Span rest = span_from(*text, found + strlen(opening));
    int64_t offset = take_offset(&rest);
    if (rest.size && !span_is(rest, "]") && !span_starts(rest, " in") && !span_starts(rest, " ["))
        return false;
    frame->offset = offset;
    *text = span_trim(span_before(*text, found));
    return true;
}

void frame_read_place(Record *record, Span text, Frame *frame) {
    if (span_starts(text, "0x")) {
        frame->offset = take_offset(&text);
        if (!span_skip(&text, " in "))
            return;
        if (!take_leading_source(record, &text, frame))
            take_trailing_source(record, &text, frame);
    } else {
        take_trailing_source(record, &text, frame);
        if (!take_trailing_offset(&text, "+0x", frame) && !take_trailing_offset(&text, ":0x", frame) && !frame->file)
            take_leading_source(record, &text, frame);
    }
    frame->symbol = record_text(record, span_trim(text));
}

/* The parenthesis that the last byte closes; NULL if there is none. */
static const char *find_opening(Span text) {
    int depth = 0;
    for (size_t i = text.size; i-- > 0;) {
        depth += (text.at[i] == ')') - (text.at[i] == '(');
        if (depth <= 0)
            return text.at[i] == '(' ? text.at + i : NULL;
    }
    return NULL;
}

bool frame_read_device(Record *record, Span text, Frame *frame) {
    text = span_trim(text);
    const char *tail = span_ends(text, ")") ? span_find_last(text, " : 0x") : NULL;
    if (!tail && !(span_ends(text, "]") && take_trailing_offset(&text, "[0x", frame))) {
        frame_read_place(record, text, frame);
        return false;
    }
    if (!take_trailing_source(record, &text, frame))
        take_leading_source(record, &text, frame);
    if (tail && tail >= text.at) {
        frame->offset = span_hex(span_from(text, tail + strlen(" : "))) & INT64_MAX;
        /* The name comes twice, and may be cut off with its brackets open. */
        size_t half = (size_t)(tail - text.at) / 2;
        const char *second =
            half && text.at[half] == '(' && text.at[half - 1] == ' ' ? text.at + half : find_opening(text);
        text = span_before(text, second ? second : tail);
    }
    frame->symbol = record_text(record, span_trim(text));
    return tail;
}

/* cuda-memcheck's `MODULE (SYMBOL + 0x10)`. */
static bool read_module_first(Record *record, Span text, Frame *frame) {
    const char *plus = span_ends(text, ")") ? span_find_last(text, " + 0x") : NULL;
    const char *opening = plus ? find_opening(text) : NULL;
    if (!opening || opening > plus)
        return false;
    frame->module = record_text(record, span_trim(span_before(text, opening)));
    frame->symbol = record_text(record, span_between(opening + 1, plus));
    return true;
}

void frame_read_host(Record *record, Span text, bool has_module_lines, Frame *frame) {
    bool is_old = !has_module_lines && !span_starts(text, " ");
    text = span_trim(text);
    const char *bracket = span_find_last(text, "[0x");
    if (!bracket)
        bracket = span_find_last(text, "[...]");
    if (bracket) {
        Span rest = span_from(text, bracket + 1);
        if (span_starts(rest, "0x"))
            frame->offset = take_offset(&rest);
        span_skip(&rest, "...");
        if (span_skip(&rest, "] in "))
            frame->module = record_text(record, rest);
        text = span_trim(span_before(text, bracket));
    }
    if (read_module_first(record, text, frame))
        return;
    if (!take_trailing_source(record, &text, frame) && !take_leading_source(record, &text, frame) && !frame->module) {
        const char *in = bracket ? NULL : span_find(text, " in ");
        if (in) {
            frame->module = record_text(record, span_from(text, in + strlen(" in ")));
            text = span_before(text, in);
        } else if (is_old && !span_ends(text, ")") && !span_find(text, "::")) {
            frame->module = record_text(record, text);
            return;
        }
    }
    frame->symbol = record_text(record, span_trim(text));
}

bool frame_has_ending(Span text) {
    const char *offset = span_find_last(text, "+0x");
    Span after_offset = offset ? span_from(text, offset + 1) : text;
    span_take_hex(&after_offset);
    return span_ends(text, ")") || span_ends(text, "]") || span_ends(text, " const") || find_trailing_line(text) ||
           (offset && !after_offset.size) || span_find(text, "] in ");
}

bool frame_is_whole(Span text) {
    int depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.at[i];
        depth += (byte == '(' || byte == '<' || byte == '[') - (byte == ')' || byte == '>' || byte == ']');
    }
    const char *offset = span_find_last(text, "+0x");
    bool ends_in_line = find_trailing_line(text);
    if (depth > 0 || span_ends(text, " in") || span_ends(text, "void"))
        return false;
    if (offset && span_find(span_from(text, offset), " in "))
        return ends_in_line || span_ends(text, "]");
    if (span_starts(text, "Host Frame:") || span_starts(text, "Device Frame:"))
        return offset || ends_in_line || span_find(text, "[0x") || span_find(text, " : 0x");
    return span_find(text, "0x") || (ends_in_line && span_find(text, " in "));
}

/* A borrowed stretch of bytes, which need not be UTF-8 and may hold NULs. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *at; /* NULL for "none" */
    size_t size;
} Span;

static inline Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

static inline const char *span_end(Span span) {
    return span.at + span.size;
}

static inline Span span_between(const char *start, const char *end) {
    return (Span){start, end - start};
}

static inline Span span_before(Span span, const char *end) {
    return span_between(span.at, end);
}

static inline Span span_from(Span span, const char *start) {
    return span_between(start, span_end(span));
}

static inline bool span_starts(Span span, const char *text) {
    return span.size >= strlen(text) && memcmp(span.at, text, strlen(text)) == 0;
}

static inline bool span_ends(Span span, const char *text) {
    return span.size >= strlen(text) && memcmp(span_end(span) - strlen(text), text, strlen(text)) == 0;
}

static inline bool span_is(Span span, const char *text) {
    return span.size == strlen(text) && span_starts(span, text);
}

/* Drops `text` from the front, if it is there. */
static inline bool span_skip(Span *span, const char *text) {
    bool found = span_starts(*span, text);
    if (found)
        *span = span_from(*span, span->at + strlen(text));
    return found;
}

/* memmem builds a table first, which takes longer than searching a line. */
static inline const char *span_find(Span span, const char *text) {
    /* Lines are full of spaces, so the byte after one is the better to look for. */
    size_t lead = text[0] == ' ' && text[1];
    for (const char *found; span.size > lead && (found = memchr(span.at + lead, text[lead], span.size - lead));
         span = span_from(span, found - lead + 1)) {
        if (span_starts(span_from(span, found - lead), text))
            return found - lead;
    }
    return NULL;
}

/* The first such byte, or the end of the span. */
static inline const char *span_find_or_end(Span span, char byte) {
    const char *found = memchr(span.at, byte, span.size);
    return found ? found : span_end(span);
}

static inline const char *span_find_last(Span span, const char *text) {
    for (size_t left = span.size; left;) {
        const char *found = memrchr(span.at, text[0], left);
        if (!found || span_starts(span_from(span, found), text))
            return found;
        left = found - span.at;
    }
    return NULL;
}

/* Copies as much as fits into a buffer of that size, and ends it with a NUL. */
static inline void span_copy(char *buffer, size_t size, Span span) {
    *(char *)mempcpy(buffer, span.at ?: "", MIN(span.size, size - 1)) = '\0';
}

/* The first eight bytes, the first of them lowest. */
static inline uint64_t load_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* Drops spaces and tabs from the front. */
__attribute__((always_inline)) static inline Span span_trim_start(Span span) {
    for (size_t spaces = sizeof(uint64_t); spaces == sizeof(uint64_t) && span.size >= sizeof(uint64_t);) {
        uint64_t others = load_word(span.at) ^ 0x2020202020202020;
        spaces = others ? (size_t)__builtin_ctzll(others) / CHAR_BIT : sizeof(uint64_t);
        span = (Span){span.at + spaces, span.size - spaces};
    }
    while (span.size && (*span.at == ' ' || *span.at == '\t'))
        span = span_from(span, span.at + 1);
    return span;
}

/* The same from both ends. */
__attribute__((always_inline)) static inline Span span_trim(Span span) {
    span = span_trim_start(span);
    while (span.size && (span.at[span.size - 1] == ' ' || span.at[span.size - 1] == '\t'))
        span.size--;
    return span;
}

/* Takes decimal digits from the front. */
static inline Span span_take_digits(Span *span) {
    Span digits = {span->at, 0};
    while (digits.size < span->size && g_ascii_isdigit(span->at[digits.size]))
        digits.size++;
    *span = span_from(*span, span_end(digits));
    return digits;
}

/* The digits as one number, whatever groups them: 1,024 or 1.024. Saturates. */
static inline int64_t span_number(Span span) {
    int64_t number = 0;
    for (size_t i = 0; i < span.size; i++) {
        if (g_ascii_isdigit(span.at[i]))
            number = number > (INT64_MAX - 9) / 10 ? INT64_MAX : number * 10 + (span.at[i] - '0');
    }
    return number;
}

/* The same for the number of a source line. */
static inline int span_int(Span span) {
    int64_t number = span_number(span);
    return (int)MIN(number, INT_MAX);
}

/* Takes hexadecimal digits from the front, with any "0x" before them and underscores among them. */
static inline uint64_t span_take_hex(Span *span) {
    span_skip(span, "0x");
    uint64_t number = 0;
    for (; span->size && (g_ascii_isxdigit(*span->at) || *span->at == '_'); span->at++, span->size--) {
        if (*span->at != '_')
            number = number * 16 + (*span->at & 15) + (*span->at > '9' ? 9 : 0);
    }
    return number;
}

static inline uint64_t span_hex(Span span) {
    return span_take_hex(&span);
}

/* What CI systems, launchers and forums put before each line: timestamps, quoting, and labels that tell apart the
 * output of processes that ran at the same time. */
#pragma once

#include "report/text/span.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LABEL_MAX_SIZE = 96, PREFIX_MEMO_WORDS = 16 };

typedef struct {
    size_t size;                /* of the whole prefix, with the spaces after it */
    char label[LABEL_MAX_SIZE]; /* each label in it, followed by a slash; empty if there is none */
    size_t labels_start, labels_end;
} Prefix;

/* The stretches of a prefix whose digits change from line to line. */
typedef struct {
    Span before_labels, after_labels;
} Stamps;

/* The size of a `name: ` or `[name] ` at the start of `text`, which may be a label or just the program's words. */
size_t prefix_possible_label(Span text);

/* The start of an earlier line, to know it again when only its digits have changed. Zero it to forget. */
typedef struct {
    size_t size;
    uint64_t words[PREFIX_MEMO_WORDS], masks[PREFIX_MEMO_WORDS];
} PrefixMemo;

/* `last_filler` is what it remembers from line to line. */
void prefix_read(PrefixMemo *last_filler, Span line, Prefix *prefix);

/* False if `start` is too long. */
bool prefix_memo_set(PrefixMemo *memo, Span start);

static inline bool prefix_memo_matches(const PrefixMemo *memo, Span line) {
    if (!memo->size || line.size < memo->size)
        return false;
    uint64_t word, differences = 0;
    size_t last = (memo->size - 1) / sizeof word;
    for (size_t i = 0; i <= last; i++) {
        memcpy(&word, line.at + (i < last ? i * sizeof word : memo->size - sizeof word), sizeof word);
        /* Adding 6 carries out of the low half of a byte that is past '9'. */
        uint64_t digits = ~memo->masks[i], carries = (word & digits) + (digits & 0x0606060606060606);
        differences |= ((word ^ memo->words[i]) | carries) & memo->masks[i];
    }
    return !differences;
}

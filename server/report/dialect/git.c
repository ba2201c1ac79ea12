/* What git prints of a commit, as a job checks one out or shows it. The message of a fix often quotes the very error,
 * so no other dialect gets these lines:
 *
 *   HEAD is now at 3f2a1bc Guard against CUDA error: misaligned address
 *
 *   Author: …
 *   Date:   …
 *
 *       ==7==ERROR: AddressSanitizer: heap-buffer-overflow … */
#include "report/dialect/dialect.h"

#define INDENT "    "

enum { WATCHED_LINES = 64 }; /* other streams' lines may come between */

typedef enum { OUTSIDE, AFTER_AUTHOR, IN_COMMIT } Place;

typedef struct {
    Place place;
    size_t margin;         /* the column of "Author:", since a whole log may be indented */
    uint64_t marked_lines; /* the stream's, as the commit began */
} Commit;

/* A program's banner may name an author too, but no date follows it. */
static Place place_of(const Commit *commit, Span line, Span text) {
    static Pattern HEADER = {"(?:(?:Author|Commit)?Date|Commit): "};
    if (commit->place != OUTSIDE && pattern_match(&HEADER, text, NULL))
        return IN_COMMIT;
    bool is_indented = span_starts(span_from(line, line.at + MIN(commit->margin, line.size)), INDENT);
    return commit->place == IN_COMMIT && (!text.size || is_indented) ? IN_COMMIT : OUTSIDE;
}

static bool read_git(Reading *reading, Stream *stream, Span text) {
    static Pattern AUTHOR = {"Author: .*<.*>$"};
    Commit *commit = slot_state(&stream->states[DIALECT_GIT], sizeof *commit, NULL);
    Span line = reading->line->text;
    text = span_trim(text);
    /* The sanitizer's own lines don't come here, but they end a commit as any other output does. */
    if (pattern_match(&AUTHOR, text, NULL))
        *commit = (Commit){AFTER_AUTHOR, text.at - line.at, stream->marked_lines};
    else
        commit->place = commit->marked_lines == stream->marked_lines ? place_of(commit, line, text) : OUTSIDE;
    if (commit->place != OUTSIDE)
        reading_watch(reading, DIALECT_GIT, WATCHED_LINES);
    return commit->place != OUTSIDE || span_starts(text, "HEAD is now at ") || span_starts(text, "Commit message: \"");
}

const Dialect GIT_DIALECT = {(const char *const[]){"Author: ", "HEAD is now at ", "Commit message: ", NULL}, read_git};

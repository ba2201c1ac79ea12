/* A record's lines may come between those of other streams, so each stream gathers its own in a draft. The dialect that
 * opened the draft reads it once it is closed: by that dialect, by the next record, or by the end of the stream. */
#pragma once

#include "report/reading.h"

enum { DRAFTS_KEPT_UP_TO = READING_MAX_DRAFTED / 4 }; /* past this, a buffer is given back after its record */

/* Of a record whose first line is the current one. */
RecordStart draft_start_here(const Reading *reading, Stream *stream);
/* Finishes the stream's record, if it has one, and begins another at the current line. */
void draft_open(Reading *reading, Stream *stream, DraftReader *read);
void draft_close(Reading *reading, Stream *stream);
/* Empties a draft unread and gives its memory back. A dialect whose records overlap keeps drafts of its own. */
void draft_clear(Reading *reading, Draft *draft);
bool draft_grow(Reading *reading, Draft *draft, size_t size);

/* Room for `size` more bytes at the end. NULL past a limit. */
static inline char *draft_extend(Reading *reading, Draft *draft, size_t size) {
    if (G_UNLIKELY(draft->size + size > draft->capacity) && !draft_grow(reading, draft, size))
        return NULL;
    draft->size += size;
    return draft->text + draft->size - size;
}

/* Adds `text` and a line feed. */
void draft_add_line(Reading *reading, Draft *draft, Span text);
/* Takes the first line from what draft_add_line wrote. */
bool draft_next_line(Span *rest, Span *line);

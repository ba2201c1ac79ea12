#include "report/draft.h"

#include "report/tests.h"

enum { DRAFT_FIRST_CAPACITY = 1024, DRAFT_MAX_SIZE = 512 << 10 };

void draft_clear(Reading *reading, Draft *draft) {
    reading->drafted -= draft->capacity;
    g_clear_pointer(&draft->text, g_free);
    draft->size = draft->capacity = 0;
    draft->has_overflowed = false;
}

void draft_close(Reading *reading, Stream *stream) {
    Draft *draft = &stream->draft;
    DraftReader *read = draft->read;
    if (!read)
        return;
    draft->read = NULL;
    read(reading, stream);
    draft->size = 0;
    draft->has_overflowed = false;
    if (reading->drafted > DRAFTS_KEPT_UP_TO)
        draft_clear(reading, draft);
}

RecordStart draft_start_here(const Reading *reading, Stream *stream) {
    return (RecordStart){stream, reading->line->number, tests_running(reading, stream)};
}

void draft_open(Reading *reading, Stream *stream, DraftReader *read) {
    draft_close(reading, stream);
    stream->draft.read = read;
    stream->draft.start = draft_start_here(reading, stream);
}

bool draft_grow(Reading *reading, Draft *draft, size_t size) {
    size_t capacity = MAX(draft->capacity, DRAFT_FIRST_CAPACITY);
    while (capacity < draft->size + size)
        capacity *= 2;
    if (capacity > DRAFT_MAX_SIZE || reading->drafted + capacity - draft->capacity > READING_MAX_DRAFTED) {
        draft->has_overflowed = true;
        return false;
    }
    reading->drafted += capacity - draft->capacity;
    draft->text = g_realloc(draft->text, draft->capacity = capacity);
    return true;
}

void draft_add_line(Reading *reading, Draft *draft, Span text) {
    char *room = draft_extend(reading, draft, text.size + 1);
    if (room)
        *(char *)mempcpy(room, text.at, text.size) = '\n';
}

bool draft_next_line(Span *rest, Span *line) {
    const char *end = rest->size ? memchr(rest->at, '\n', rest->size) : NULL;
    if (!end)
        return false;
    *line = span_before(*rest, end);
    *rest = span_from(*rest, end + 1);
    return true;
}

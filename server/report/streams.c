#include "report/streams.h"

#include "report/draft.h"

enum { MAX_STREAMS = 2048 };

static void stream_free(void *stream) {
    stream_clear(stream);
    g_free(stream);
}

Stream *stream_find(Reading *reading, const char *label) {
    if (!*label)
        return &reading->root;
    return reading->streams ? g_hash_table_lookup(reading->streams, label) : NULL;
}

void stream_end(Reading *reading, Stream *stream) {
    draft_close(reading, stream);
    for (DialectId dialect = 0; dialect < DIALECT_COUNT; dialect++) {
        if (stream->states[dialect].end)
            stream->states[dialect].end(reading, stream);
    }
}

static int by_label(const void *a, const void *b) {
    return strcmp((*(Stream *const *)a)->label, (*(Stream *const *)b)->label);
}

static void close_streams(Reading *reading, const char *start, bool only_idle) {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, reading->streams);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const Stream *stream = value;
        if (span_starts(span_of(stream->label), start) && (!only_idle || (stream->part < 0 && !stream->draft.read)))
            g_ptr_array_add(chosen, value);
    }
    g_ptr_array_sort(chosen, by_label);
    for (unsigned i = 0; i < chosen->len; i++) {
        Stream *stream = chosen->pdata[i];
        stream_end(reading, stream);
        reading->drafted -= stream->draft.capacity;
        if (stream == reading->last_labelled)
            reading->last_labelled = NULL;
        g_hash_table_remove(reading->streams, stream->label);
    }
    reading->generation++;
}

void streams_close(Reading *reading, const char *start) {
    if (reading->streams)
        close_streams(reading, start, false);
}

Stream *stream_get(Reading *reading, const char *label) {
    if (!*label)
        return &reading->root;
    Stream *stream = stream_find(reading, label);
    if (stream)
        return stream;
    if (!reading->streams)
        reading->streams = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, stream_free);
    if (g_hash_table_size(reading->streams) == MAX_STREAMS) {
        close_streams(reading, "", true);
        if (g_hash_table_size(reading->streams) > MAX_STREAMS / 8 * 7)
            close_streams(reading, "", false);
    }
    stream = g_new(Stream, 1);
    stream_init(stream, label);
    g_hash_table_insert(reading->streams, stream->label, stream);
    reading->generation++;
    return stream;
}

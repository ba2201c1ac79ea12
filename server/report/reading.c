#include "report/reading.h"

#include "base/hash.h"

enum { STRING_OVERHEAD = 32 };

static void clear_states(StateSlot *slots) {
    for (StateSlot *slot = slots; slot < slots + DIALECT_COUNT; slot++) {
        if (slot->clear)
            slot->clear(slot->data);
        g_free(slot->data);
    }
}

void stream_init(Stream *stream, const char *label) {
    *stream = (Stream){.part = -1, .last_part = -1, .test = -1, .ctest = -1};
    g_strlcpy(stream->label, label, sizeof stream->label);
}

void stream_clear(Stream *stream) {
    g_free(stream->draft.text);
    g_free(stream->command.text);
    clear_states(stream->states);
    g_clear_pointer(&stream->unclaimed, g_ptr_array_unref);
}

void reading_init(Reading *reading) {
    reading->report = report_new();
    stream_init(&reading->root, "");
}

void reading_clear(Reading *reading) {
    report_free(reading->report);
    record_clear(&reading->record);
    clear_states(reading->states);
    stream_clear(&reading->root);
    g_clear_pointer(&reading->streams, g_hash_table_unref);
    g_clear_pointer(&reading->kept, g_hash_table_unref);
    g_clear_pointer(&reading->counters, g_ptr_array_unref);
    g_clear_pointer(&reading->known, g_hash_table_unref);
    g_clear_pointer(&reading->part_states, g_array_unref);
    g_clear_pointer(&reading->test_states, g_array_unref);
    g_clear_pointer(&reading->ctests, g_hash_table_unref);
    g_clear_pointer(&reading->programs, g_hash_table_unref);
}

/* g_str_hash takes a byte at a time, which is slow for names of tests and templates. */
static unsigned hash_string(const void *text) {
    return hash_text(0, text);
}

const char *reading_keep(Reading *reading, const char *text) {
    /* Sharing equal strings pays only in a large report. */
    enum { SHARE_FROM = 32 << 10 };
    if (!text)
        return NULL;
    if (!reading->kept && reading->kept_size > SHARE_FROM)
        reading->kept = g_hash_table_new(hash_string, g_str_equal);
    char *copy = reading->kept ? g_hash_table_lookup(reading->kept, text) : NULL;
    if (copy)
        return copy;
    size_t size = strlen(text);
    copy = g_string_chunk_insert_len(reading->report->strings, text, size);
    reading->kept_size += size + STRING_OVERHEAD;
    if (reading->kept)
        g_hash_table_add(reading->kept, copy);
    return copy;
}

const char *reading_keep_span(Reading *reading, Span text, size_t limit) {
    g_autofree char *valid = text.size ? g_utf8_make_valid(text.at, MIN(text.size, limit)) : NULL;
    return reading_keep(reading, valid);
}

void reading_keep_first(Reading *reading, const char **field, Span text, size_t limit) {
    if (!*field)
        *field = reading_keep_span(reading, text, limit);
}

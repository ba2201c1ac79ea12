#include "report/dialect/dialect.h"

#include "report/findings.h"

static RecordStart start_at_line(Reading *reading, Stream *stream) {
    /* A launcher that runs under the sanitizer labels its ranks' output, but not the sanitizer's. */
    if (stream->part < 0 && reading->root.part >= 0)
        stream = &reading->root;
    return draft_start_here(reading, stream);
}

bool dialect_count_repeat(Reading *reading, Stream *stream, Kind kind, uint64_t text_hash) {
    RecordStart start = start_at_line(reading, stream);
    Counter *counter = findings_recall(reading, &start, kind, text_hash);
    if (!counter || findings_wants_sample(counter))
        return false;
    findings_count(reading, &start, counter, NULL);
    return true;
}

void dialect_count_line(Reading *reading, Stream *stream, uint64_t text_hash) {
    RecordStart start = start_at_line(reading, stream);
    Kind kind = reading->record.facts.kind;
    Counter *counter = findings_recall(reading, &start, kind, text_hash);
    if (!counter)
        counter = findings_learn(reading, &start, kind, text_hash);
    findings_count(reading, &start, counter, findings_wants_sample(counter) ? &reading->record.sample : NULL);
}

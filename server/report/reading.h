/* The state of one log while it is read: what the dialects share, and slots for the rest. Private to server/report. */
#pragma once

#include "report/dialect_list.h"
#include "report/record.h"
#include "report/text/lines.h"
#include "report/text/prefix.h"

enum {
    READING_MAX_KEPT = 6 << 20,    /* bytes of names and stacks in one report */
    READING_MAX_DRAFTED = 2 << 20, /* bytes of the unfinished records of all streams */
    WATCH_TO_THE_END = 1 << 30,    /* lines */
};

typedef struct Reading Reading;
typedef struct Stream Stream;
typedef struct Counter Counter;

/* Where a record began. */
typedef struct {
    Stream *stream;
    int64_t line;
    int test; /* -1 if none was running */
} RecordStart;

typedef void DraftReader(Reading *reading, Stream *stream);

/* The text of a stream's unfinished record, in whichever dialect. */
typedef struct {
    DraftReader *read; /* NULL while there is no record */
    RecordStart start;
    char *text;
    size_t size, capacity;
    bool has_overflowed;
} Draft;

/* Memory that is freed with its stream or its reading. Each slot has one owner, which alone knows the type: the dialect
 * of that id, or a module that the dialect feeds, such as test_summary.c. */
typedef struct {
    void *data;           /* NULL until its owner asks for it */
    GDestroyNotify clear; /* frees what `data` points to, but not `data`; may be NULL */
    DraftReader *end;     /* in a stream: counts what the dialect still holds when the stream ends; may be NULL */
} StateSlot;

/* A command line that the console showed, waiting for the banner of the part that it starts. */
typedef struct {
    char *text;       /* NULL if there is none */
    bool is_doubtful; /* several came in a row, as when a CI system prints a whole script */
    int64_t line;
    int64_t used_line; /* of the command, this stream's or its launcher's, that a banner last took */
} EchoedCommand;

/* The output of one process, as far as labels tell processes apart. */
struct Stream {
    char label[LABEL_MAX_SIZE];
    Draft draft;
    int part, last_part; /* in Report.parts: the open one and the latest; -1 if none */
    int test, ctest;     /* in Report.tests; -1 if none */
    uint64_t marked_lines;
    EchoedCommand command;
    Counter *last_counter; /* of the latest record */
    GPtrArray *unclaimed;  /* of Counter, for findings_claim; NULL unless a runner that names its tests late sets it */
    StateSlot states[DIALECT_COUNT];
};

/* What host tools have reported outside every part; see silence.h. */
typedef struct {
    unsigned flags; /* of PartFlag */
    const char *failure;
    Tool tool;
    const char *last_main; /* for Report.last_main */
} Unplaced;

struct Reading {
    Report *report;
    Line *line;
    Dialects keywords;                  /* whose keywords that line holds */
    Dialects watchers;                  /* that want the next lines, with or without a keyword */
    int64_t watch_until[DIALECT_COUNT]; /* the last line that each wants */
    Record record;
    StateSlot states[DIALECT_COUNT];

    Stream root;
    GHashTable *streams;    /* by label; NULL while there are none */
    Stream *last_labelled;  /* of those, the one that began a part last; NULL if none, or if it has gone */
    unsigned generation;    /* changes when streams come or go */
    bool has_named_streams; /* some labels are of the `name: ` kind */
    size_t drafted;

    GHashTable *kept; /* the report's strings */
    size_t kept_size;
    GPtrArray *counters;
    GHashTable *known; /* of Counter, by the hash of a finding's identity and by that of a record's text */

    GArray *part_states;  /* of PartState, beside Report.parts */
    GArray *test_states;  /* of TestState, beside Report.tests */
    GHashTable *ctests;   /* the running CTest tests: their index + 1 by the label of their output */
    bool is_repeating;    /* the lines only repeat earlier ones for now, and go to dialect/junit.c alone */
    bool has_overflowed;  /* more parts, or more ties between findings and parts, than a report holds */
    bool has_calls;       /* the log records its calls (dialect/calls.c) */
    GHashTable *programs; /* see programs.h; NULL while there are none */
    int64_t printing_pid; /* of the process whose log file is being read, where the call says; else 0 */
    Unplaced unplaced;
    int64_t misencoded_line; /* the first with a marker in another encoding; 0 if none */
};

void reading_init(Reading *reading);
void reading_clear(Reading *reading);
void stream_init(Stream *stream, const char *label);
void stream_clear(Stream *stream);

/* The state in a slot of a Stream or of the Reading, zeroed on first use. */
static inline void *slot_state(StateSlot *slot, size_t size, GDestroyNotify clear) {
    if (G_UNLIKELY(!slot->data))
        *slot = (StateSlot){g_malloc0(size), clear};
    return slot->data;
}

/* The report's own copy of valid UTF-8; NULL for NULL. */
const char *reading_keep(Reading *reading, const char *text);
/* The same for at most `limit` bytes of the log. */
const char *reading_keep_span(Reading *reading, Span text, size_t limit);
/* The same into a field that keeps its first value. */
void reading_keep_first(Reading *reading, const char **field, Span text, size_t limit);
static inline bool reading_is_full(const Reading *reading) {
    return reading->kept_size > READING_MAX_KEPT;
}

/* Whether the current line holds one of the dialect's keywords, and is not only being watched. */
static inline bool reading_has_keyword(const Reading *reading, DialectId dialect) {
    return reading->keywords & DIALECT_BIT(dialect);
}

/* Asks for the next `lines` lines of every stream, whatever they hold. */
static inline void reading_watch(Reading *reading, DialectId dialect, int64_t lines) {
    reading->watchers |= DIALECT_BIT(dialect);
    reading->watch_until[dialect] = MAX(reading->watch_until[dialect], reading->line->number + lines);
}

/* Takes that back, unless the log has other streams, which may still want their lines. */
static inline void reading_unwatch(Reading *reading, DialectId dialect) {
    if (reading->streams)
        return;
    reading->watchers &= ~DIALECT_BIT(dialect);
    reading->watch_until[dialect] = 0;
}

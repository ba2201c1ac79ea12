/* The parts of a log, each one call of a tool from its banner to its summary, and what is known of how each went.
 * Dialects only set flags here; outcome.c judges them once the log has ended. */
#pragma once

#include "report/reading.h"

enum { DEFAULT_PRINT_LIMIT = 100 }; /* compute-sanitizer's */
enum { REPORT_MAX_PARTS = 20000, MAX_EXCERPTS = 5 };
enum { PART_UNPLACED = -1 }; /* in place of a part's index; see silence.h */

typedef enum {
    PART_HAS_BANNER = 1 << 0,
    PART_HAS_ENDED = 1 << 1,   /* by a summary, or the end of the XML document */
    PART_IS_DOUBTFUL = 1 << 2, /* only a banner without the marker shows that it exists */
    PART_IS_LOOSE = 1 << 3,    /* its lines lack the marker */
    PART_IS_XML = 1 << 4,
    PART_HAS_FINDINGS = 1 << 5,
    PART_HAS_FAULTED = 1 << 6,
    PART_HAS_FAILED = 1 << 7,
    PART_HAS_CRASHED = 1 << 8,
    PART_IS_UNCHECKED = 1 << 9,
    PART_HAS_NO_RESULTS = 1 << 10, /* cuda-memcheck lost the process before its end */
    PART_HIT_PRINT_LIMIT = 1 << 11,
    PART_HAS_DROPPED = 1 << 12, /* the tool's buffer overflowed */
    PART_HAS_MISSING = 1 << 13, /* the summary counts more than the log shows */
    PART_HAS_UNREADABLE = 1 << 14,
    PART_HAS_UNCOUNTED = 1 << 15,
    PART_IS_FILTERED = 1 << 16,
    PART_HAS_FAILED_TEST = 1 << 17,
    PART_HAS_BAD_EXIT = 1 << 18,
    PART_LACKS_EXIT_CODE = 1 << 19,
    PART_IS_CUT_OFF = 1 << 20,
    PART_IS_SILENT = 1 << 21,       /* its tool has no summary, so only the exit code shows how it ended */
    PART_WAS_HALTED = 1 << 22,      /* a host fault, or the tool that saw it, ended the program */
    PART_REACHED_EXIT = 1 << 23,    /* its last finding left the program running, or came as it exited */
    PART_LACKS_PROOF = 1 << 24,     /* it is silent, and the exit code is unknown */
    PART_LACKS_TOOL = 1 << 25,      /* it has only records that no sanitizer printed, such as an Xid */
    PART_NEEDS_EXIT_CODE = 1 << 26, /* one of its processes died, and only that shows whether it was the program */
} PartFlag;

typedef struct {
    unsigned flags;
    int outer; /* the part of the same stream that was still open at this one's banner; -1 if none */
    int ctest; /* the CTest test that it belongs to; -1 if none */
    bool has_assert;
    uint64_t records, leaks;
    uint64_t pending_error; /* the hash of what cudaGetLastError would return; 0 for none */
    int64_t first_fault_line;
    int64_t checking_line;            /* the start of the latest test with a device record of its own */
    const char *failure;              /* the tool's words */
    int64_t call_line;                /* where its recorded call begins (dialect/calls.c); 0 if it has none */
    unsigned remarks;                 /* see LineFormat.is_remark */
    int pid, parent_pid, host_errors; /* as valgrind's XML gives them; else 0 */
    RunFacts facts;                   /* of that call, which stand in for the uploader's */
} PartState;

static inline PartState *part_state(const Reading *reading, int index) {
    return &g_array_index(reading->part_states, PartState, index);
}

static inline Part *part_at(const Reading *reading, int index) {
    return &g_array_index(reading->report->parts, Part, index);
}

/* Whether an exit code is that of a signal or a timeout. */
bool parts_exit_is_kill(int status);

void parts_init(Reading *reading);
void parts_begin(Reading *reading, Stream *stream, unsigned flags);
/* Adds a part that starts with the log and is no stream's own. */
int parts_add_unbound(Reading *reading, unsigned flags);
/* Names a part that has no name by its program and arguments. */
void parts_name_by_program(Reading *reading, int part, Span program);
/* The stream's open part. A log without a banner gets one here, which starts at `line`. */
int parts_current(Reading *reading, Stream *stream, int64_t line);
/* The open part that the stream's program runs in; -1 if none. A launcher that runs under the sanitizer labels its
 * ranks' output, but not the sanitizer's. */
int parts_open_around(const Reading *reading, const Stream *stream);
/* Closes the open part at a summary of `errors` records, of which `printed` should have come before. */
void parts_end(Reading *reading, Stream *stream, int64_t errors, int64_t printed);
/* These three take PART_UNPLACED too. */
void parts_flag(Reading *reading, int part, unsigned flags);
void parts_unflag(Reading *reading, int part, unsigned flags);
/* The tool says in these words that it could not check the program. */
void parts_fail(Reading *reading, int part, Span words);
/* Counts a record that could not be read; `text` is its first line. */
void parts_add_unreadable(Reading *reading, const RecordStart *start, Span text);

/* Remembers a line for the next banner, if it is a call of the sanitizer, and tells whether it is. `was_run` is false
 * where the line may only be a script's text. */
bool parts_note_command(Reading *reading, Stream *stream, Span line, bool was_run);
/* Whether no banner has followed the stream's last such line. */
bool parts_awaits_banner(const Stream *stream);

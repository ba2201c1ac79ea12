/* The lines that compute-sanitizer and cuda-memcheck print after their marker. */
#pragma once

#include "report/reading.h"

#define MARKER "========="
enum { MARKER_SIZE = sizeof MARKER - 1 };

typedef enum {
    /* The further lines of a record. */
    ROLE_DETAIL,
    ROLE_PLACE,
    ROLE_RACE_ACCESS,
    ROLE_DEVICE_FRAME,
    ROLE_BACKTRACE,
    ROLE_HOST_FRAME,
    ROLE_MODULE,
    ROLE_ELISION,

    ROLE_HEADER,

    /* Lines about the part. */
    ROLE_BANNER,
    ROLE_SUMMARY,
    ROLE_RACE_SUMMARY,
    ROLE_LEAK_SUMMARY,
    ROLE_NOTICE,      /* sets `flags` on the open part */
    ROLE_LATE_NOTICE, /* the same, but it may follow the summary */
    ROLE_SESSION,
} LineRole;

/* Which part of a line is the same in every record of a finding. */
typedef enum {
    STABLE_ALL,
    STABLE_NONE,
    STABLE_BEFORE_ADDRESS,
    STABLE_AFTER_ADDRESS,
    STABLE_BUT_THREAD,
    STABLE_BEFORE_HAZARDS,
} Stable;

typedef struct {
    const char *start;
    size_t start_size;
    LineRole role;
    Pattern pattern; /* of the whole line, with groups named as record_take wants them; none if `start` says it all */
    Stable stable;
    Kind kind;
    Tool tool;
    bool needs_verdict, ends_context;
    bool is_remark; /* a notice that explains the record before it, and that racecheck counts as a warning */
    bool is_kept;   /* a detail that says more than the fields hold, and so goes into Finding.details */
    unsigned flags; /* of PartFlag */
} LineFormat;

/* What stands in for the format of a record's line that has none. format_find gives neither. */
extern const LineFormat UNKNOWN_HEADER, UNKNOWN_DETAIL;

/* The format that the start of `text` promises; NULL if none. `severity_size` is that of an "Error: " or the like
 * before it, and is set in either case. */
const LineFormat *format_find(Span text, size_t *severity_size);
/* NULL past the last. */
const LineFormat *format_at(size_t index);
size_t format_index(const LineFormat *format);

/* Of a line that is not STABLE_ALL. */
Span format_stable_part(const LineFormat *format, Span text);

/* Whether the line goes on as its format promises. */
bool format_match(const LineFormat *format, Span text, Match *match);

/* Starts Reading.record from a header, given with its severity. False if the header is not as its format promises. */
bool format_read_header(Record *record, const LineFormat *format, Span text, size_t severity_size, Match *match);
/* The same for a header in unknown words, which become the finding's message. */
void format_read_unknown_header(Record *record, Span text, size_t severity_size, Match *match);

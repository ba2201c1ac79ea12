#include "report/dialect/notice.h"

#include "report/parts.h"

enum { VERSION_MAX_SIZE = 32 };

static void read_session(Reading *reading, Stream *stream, const Match *match) {
    Report *report = reading->report;
    reading_keep_first(reading, &report->cuda_version, match_get(match, "cuda"), VERSION_MAX_SIZE);
    reading_keep_first(reading, &report->driver_version, match_get(match, "driver"), VERSION_MAX_SIZE);
    Span program = match_get(match, "program");
    if (program.at && stream->part >= 0)
        parts_name_by_program(reading, stream->part, program);
}

static void flag_part(Reading *reading, Stream *stream, unsigned flags, bool may_follow_summary, Span text) {
    bool follows_summary =
        may_follow_summary && stream->last_part >= 0 && part_state(reading, stream->last_part)->flags & PART_HAS_ENDED;
    int index = follows_summary ? stream->last_part : parts_current(reading, stream, reading->line->number);
    parts_flag(reading, index, flags);
    if (flags & PART_IS_UNCHECKED)
        parts_fail(reading, index, text);
    if (flags & PART_HAS_ENDED)
        parts_end(reading, stream, -1, -1);
}

bool notice_read(Reading *reading, Stream *stream, const LineFormat *format, Span text) {
    static const LineFormat TOOL_FAILURE = {.role = ROLE_NOTICE, .flags = PART_IS_UNCHECKED};
    format = format ? format : &TOOL_FAILURE;
    Match match;
    if (!format_match(format, text, &match))
        return false;
    int64_t count = span_number(match_get(&match, "count"));
    if (format->role == ROLE_BANNER) {
        parts_begin(reading, stream, PART_HAS_BANNER);
    } else if (format->role == ROLE_SUMMARY && match_get(&match, "hidden").at) {
        flag_part(reading, stream, PART_HIT_PRINT_LIMIT, true, text);
    } else if (format->role == ROLE_SUMMARY) {
        parts_end(reading, stream, count, count);
    } else if (format->role == ROLE_RACE_SUMMARY) {
        int64_t errors = span_number(match_get(&match, "errors")),
                warnings = span_number(match_get(&match, "warnings"));
        warnings -= MIN(warnings, part_state(reading, parts_current(reading, stream, reading->line->number))->remarks);
        parts_end(reading, stream, errors + MIN(warnings, INT64_MAX - errors), count);
        part_at(reading, stream->last_part)->tool = TOOL_RACECHECK;
    } else if (format->role == ROLE_LEAK_SUMMARY) {
        int index = parts_current(reading, stream, reading->line->number);
        part_at(reading, index)->checked_leaks = true;
        part_at(reading, index)->tool = TOOL_MEMCHECK;
        part_state(reading, index)->flags |= (uint64_t)count > part_state(reading, index)->leaks ? PART_HAS_MISSING : 0;
    } else if (format->is_remark) {
        part_state(reading, parts_current(reading, stream, reading->line->number))->remarks++;
    } else if (format->role == ROLE_SESSION) {
        read_session(reading, stream, &match);
    } else {
        flag_part(reading, stream, format->flags, format->role == ROLE_LATE_NOTICE, text);
    }
    return true;
}

#include "report/dialect/host/valgrind_part.h"

#include "report/parts.h"

int valgrind_part_begin(Reading *reading, Stream *stream, bool is_memcheck) {
    /* ci.sh has opened a part for this call, in case valgrind is quiet. */
    PartState *open = stream->part >= 0 ? part_state(reading, stream->part) : NULL;
    if (open && open->flags & PART_IS_SILENT && part_at(reading, stream->part)->tool == TOOL_VALGRIND)
        open->flags = (open->flags & ~PART_IS_SILENT) | PART_HAS_BANNER;
    else
        parts_begin(reading, stream, PART_HAS_BANNER);
    part_at(reading, stream->part)->tool = TOOL_VALGRIND;
    if (!is_memcheck)
        parts_fail(reading, stream->part, span_of("of valgrind's tools, only memcheck is read"));
    return stream->part;
}

bool valgrind_part_read_command(Reading *reading, int part, Span line) {
    if (!span_skip(&line, "Command: "))
        return false;
    parts_name_by_program(reading, part, line);
    return true;
}

void valgrind_part_end(Reading *reading, Stream *stream, int64_t errors) {
    parts_end(reading, stream, -1, -1);
    part_at(reading, stream->last_part)->errors = errors;
}

bool valgrind_part_take_record(Reading *reading, int part, Span headline, bool is_of_child) {
    static Pattern REACHABLE = {".{0,80}? are still reachable in "};
    static Pattern SIGNAL = {
        "Process terminating (?:.{0,40}?\\(SIG(?:(?<fault>SEGV|BUS|FPE)|(?<abort>ILL|ABRT|TRAP)))?"};
    Match match;
    if (!pattern_match(&SIGNAL, headline, &match))
        return !pattern_match(&REACHABLE, headline, NULL);
    bool is_fault = match_get(&match, "fault").at, is_own = is_fault || match_get(&match, "abort").at;
    if (is_of_child)
        return is_fault;
    parts_flag(reading, part, is_own ? PART_WAS_HALTED : PART_HAS_CRASHED);
    return is_own;
}

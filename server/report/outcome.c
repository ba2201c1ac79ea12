#include "report/outcome.h"

#include "report/checked_tests.h"
#include "report/parts.h"

#include <inttypes.h>

/* XML doesn't say when the print limit was reached, so a count equal to one of its defaults has to stand for that. */
enum { OLD_PRINT_LIMIT = 10000, MAX_REASONS = 12 };

/* The first row that applies decides. A fault explains the program's failure, and nothing was checked after it that a
 * print limit could hide. */
static const struct {
    PartFlag flag;
    PartEnd end;
    unsigned unless; /* other flags that make this one not worth saying */
    const char *reason;
} RULES[] = {
    {PART_IS_UNCHECKED, PART_UNCHECKED, 0, "the sanitizer could not check the program"},
    {PART_LACKS_TOOL, PART_CUT_OFF, PART_IS_UNCHECKED,
     "the log has no output of a sanitizer; for a run without one, send tool=none and the exit code"},
    {PART_IS_CUT_OFF, PART_CUT_OFF, PART_IS_UNCHECKED, "the log ends before the sanitizer's summary"},
    {PART_HAS_UNREADABLE, PART_LIMITED, 0, NULL},
    {PART_HAS_UNCOUNTED, PART_LIMITED, 0, NULL},
    {PART_HAS_FAULTED, PART_FAULTED, 0, "a device fault ended the CUDA context"},
    {PART_WAS_HALTED, PART_FAULTED, 0, "a fault in host code ended the program"},
    {PART_HAS_CRASHED, PART_FAILED, PART_HAS_FAULTED | PART_WAS_HALTED, "the program crashed or was killed"},
    {PART_HAS_NO_RESULTS, PART_UNCHECKED, PART_HAS_FAULTED | PART_HAS_CRASHED | PART_IS_UNCHECKED,
     "cuda-memcheck found no results"},
    {PART_HAS_FAILED, PART_FAILED, PART_WAS_HALTED | PART_HAS_FAULTED | PART_HAS_CRASHED,
     "the program returned an error"},
    {PART_HAS_FAILED_TEST, PART_FAILED, PART_HAS_FAULTED | PART_HAS_CRASHED | PART_HAS_FAILED, "a test failed"},
    {PART_HAS_BAD_EXIT, PART_FAILED, 0, NULL},
    {PART_LACKS_EXIT_CODE, PART_CUT_OFF, PART_HAS_FAULTED,
     "XML output looks the same after a crash; only an exit code of 0 shows that the program succeeded"},
    {PART_LACKS_PROOF, PART_CUT_OFF, PART_WAS_HALTED | PART_IS_UNCHECKED,
     "nothing in this log shows that the program ran to its end; send its exit code with it"},
    {PART_HIT_PRINT_LIMIT, PART_LIMITED, 0, "the print limit hid some records; run with --print-limit 0"},
    {PART_HAS_DROPPED, PART_LIMITED, 0, "the sanitizer's buffer overflowed and it skipped records"},
    {PART_HAS_MISSING, PART_LIMITED, PART_HIT_PRINT_LIMIT | PART_HAS_DROPPED | PART_IS_UNCHECKED,
     "the summary counts errors that the log doesn't show"},
    /* Whether a filter hides a known bug depends on the run that found it, which only the history knows. */
    {PART_IS_FILTERED, PART_WHOLE, 0, "the command line leaves some kernels or launches unchecked"},
};

static void add_reason(Report *report, const char *reason) {
    if (report->reasons->len < MAX_REASONS &&
        !g_ptr_array_find_with_equal_func(report->reasons, reason, g_str_equal, NULL))
        g_ptr_array_add(report->reasons, (char *)reason);
}

G_GNUC_PRINTF(2, 3) static void add_reason_printf(Reading *reading, const char *format, ...) {
    if (reading->report->reasons->len == MAX_REASONS)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_reason(reading->report, reading_keep(reading, reason));
}

/* A finding explains a failing exit code. Unless the tool spoke as the program exited, it may also have stopped it. */
static unsigned ending_of_silent_part(unsigned flags, const RunFacts *facts) {
    /* A GPU fault explains any exit code, and the lack of one. */
    if (flags & PART_HAS_FAULTED)
        return facts->has_exit_code ? PART_HAS_ENDED : 0;
    if (!facts->has_exit_code)
        return PART_LACKS_PROOF;
    if (facts->exit_code == 0 || flags & (PART_HAS_BAD_EXIT | PART_REACHED_EXIT))
        return PART_HAS_ENDED;
    return PART_HAS_ENDED | (flags & PART_HAS_FINDINGS ? PART_WAS_HALTED : PART_HAS_BAD_EXIT);
}

static void add_closing_flags(Reading *reading, PartState *state, const RunFacts *facts) {
    if (state->flags & PART_IS_SILENT)
        state->flags |= ending_of_silent_part(state->flags, facts);
    if (state->flags & PART_NEEDS_EXIT_CODE && !facts->has_exit_code)
        state->flags |= PART_LACKS_PROOF;
    /* A silent tool's closing count of leaks or races, without any of them. */
    if (state->flags & PART_REACHED_EXIT && !(state->flags & PART_HAS_FINDINGS))
        state->flags |= PART_HAS_MISSING;
    /* Output that never has a summary, such as cuda-gdb's, is not cut off for lack of one. */
    bool has_start = state->flags & (PART_HAS_BANNER | PART_IS_XML);
    bool ends_at_fault = state->flags & PART_HAS_FAULTED && !has_start;
    bool lacks_tool = state->flags & PART_HAS_FINDINGS && !has_start && !state->records && !facts->tool;
    if (!(state->flags & (PART_HAS_ENDED | PART_HAS_CRASHED | PART_IS_SILENT)) && !ends_at_fault)
        state->flags |= lacks_tool ? PART_LACKS_TOOL : PART_IS_CUT_OFF;
    if (state->flags & PART_IS_XML && state->flags & PART_HAS_ENDED && (!facts->has_exit_code || facts->exit_code != 0))
        state->flags |= PART_LACKS_EXIT_CODE;
    if (state->flags & PART_IS_XML && (state->records == DEFAULT_PRINT_LIMIT || state->records == OLD_PRINT_LIMIT))
        state->flags |= PART_HIT_PRINT_LIMIT;
    if (reading->has_overflowed || reading->misencoded_line)
        state->flags |= PART_HAS_UNCOUNTED;
}

/* --error-exitcode accounts for a failing status where there are findings, but not for a signal or a timeout. */
static bool exit_is_explained(const Reading *reading, unsigned first, unsigned end, int status) {
    unsigned flags = 0;
    for (unsigned i = first; i < end; i++)
        flags |= part_state(reading, i)->flags;
    return status == 0 ||
           flags & (PART_HAS_FAULTED | PART_WAS_HALTED | PART_HAS_CRASHED | PART_HAS_FAILED | PART_HAS_FAILED_TEST) ||
           (flags & PART_HAS_FINDINGS && !parts_exit_is_kill(status));
}

static PartEnd judge_part(Reading *reading, const PartState *state) {
    PartEnd end = PART_WHOLE;
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++) {
        if (!(state->flags & RULES[i].flag))
            continue;
        if (end == PART_WHOLE)
            end = RULES[i].end;
        if (RULES[i].flag == PART_IS_UNCHECKED && state->failure)
            add_reason_printf(reading, "%s: %s", RULES[i].reason, state->failure);
        else if (RULES[i].reason && !(state->flags & RULES[i].unless))
            add_reason(reading->report, RULES[i].reason);
    }
    return end;
}

static void explain_counts(Reading *reading) {
    Report *report = reading->report;
    if (report->unreadable_records)
        add_reason_printf(reading,
                          "%" PRIu64 " of the sanitizer's records could not be read, the first at line %" PRId64,
                          report->unreadable_records, g_array_index(report->unreadable, Excerpt, 0).log_line);
    if (report->uncounted_records)
        add_reason_printf(
            reading, "the log has more findings than a report holds, so %" PRIu64 " of its records are only counted",
            report->uncounted_records);
    if (reading->has_overflowed)
        add_reason(report, "the log has more runs than a report holds; upload it in pieces");
    if (reading->misencoded_line)
        add_reason_printf(reading,
                          "the sanitizer's output at line %" PRId64
                          " is UTF-16 without a byte-order mark, or the log mixes encodings; save it all as UTF-8",
                          reading->misencoded_line);
    if (reading->part_states->len || reading->misencoded_line)
        return;
    if (reading->has_calls)
        add_reason(report,
                   "the command started no sanitizer; for one that is compiled in, or for a run without any, give "
                   "ci.sh its --tool");
    else if (report->lines)
        add_reason(
            report,
            "the log has no output of compute-sanitizer; upload its standard output or its --log-file. A host sanitizer prints nothing when all is well, so send its `tool` label and the exit code");
    else
        add_reason(
            report,
            "the log is empty: the sanitizer never ran, or ran with --quiet. For a host sanitizer, send its `tool` label and the exit code");
}

/* A line that only ended in the sanitizer's name was no banner, where the log has real parts before it. */
static void drop_doubtful_part(Reading *reading) {
    unsigned count = reading->part_states->len;
    if (count < 2 || !(part_state(reading, count - 1)->flags & PART_IS_DOUBTFUL) ||
        part_state(reading, count - 2)->flags & PART_IS_LOOSE)
        return;
    g_array_set_size(reading->part_states, count - 1);
    g_array_set_size(reading->report->parts, count - 1);
}

/* Judges the parts from `first` to before `end`, which share their facts. True if all are clean. */
static bool judge_parts(Reading *reading, unsigned first, unsigned end, const RunFacts *facts) {
    Report *report = reading->report;
    bool has_bad_exit = facts->has_exit_code && !exit_is_explained(reading, first, end, facts->exit_code);
    bool is_clean = true;
    for (unsigned i = first; i < end; i++) {
        PartState *state = part_state(reading, i);
        Part *part = part_at(reading, i);
        state->flags |= has_bad_exit ? PART_HAS_BAD_EXIT : 0;
        add_closing_flags(reading, state, facts);
        part->end = judge_part(reading, state);
        part->tool = part->tool ? part->tool : facts->tool;
        part->lost_records =
            state->flags & (PART_HAS_UNREADABLE | PART_HAS_UNCOUNTED | PART_HIT_PRINT_LIMIT | PART_HAS_DROPPED);
        part->filtered = state->flags & PART_IS_FILTERED;
        report->complete &= part->end == PART_WHOLE && !part->filtered;
        is_clean &= !(state->flags & ~(PART_HAS_BANNER | PART_HAS_ENDED | PART_IS_LOOSE | PART_IS_XML |
                                       PART_IS_FILTERED | PART_IS_SILENT | PART_NEEDS_EXIT_CODE));
    }
    if (has_bad_exit)
        add_reason_printf(reading, "the run ended with exit code %d, which nothing in the log explains",
                          facts->exit_code);
    return is_clean;
}

/* The parts of a recorded call have its exit code; the others have the uploader's. */
static bool judge_each_call(Reading *reading, const RunFacts *uploaders) {
    bool is_clean = true;
    for (unsigned first = 0, end = 0, count = reading->part_states->len; first < count; first = end) {
        const PartState *state = part_state(reading, first);
        while (end < count && part_state(reading, end)->call_line == state->call_line)
            end++;
        RunFacts facts = state->facts.has_exit_code ? state->facts : *uploaders;
        facts.tool = uploaders->tool;
        is_clean &= judge_parts(reading, first, end, &facts);
    }
    return is_clean;
}

void outcome_judge(Reading *reading, const RunFacts *facts) {
    Report *report = reading->report;
    drop_doubtful_part(reading);
    checked_tests_blame_parts(reading);
    bool has_parts = report->complete = reading->part_states->len > 0;
    bool is_clean = has_parts && judge_each_call(reading, facts);
    explain_counts(reading);
    if (!has_parts)
        judge_parts(reading, 0, 0, facts);
    report->outcome = report->findings->len ? OUTCOME_FINDINGS : is_clean ? OUTCOME_CLEAN : OUTCOME_INCONCLUSIVE;
    report->failed_there = report->last_main && facts->exit_code != 0;
    checked_tests_judge(reading);
}

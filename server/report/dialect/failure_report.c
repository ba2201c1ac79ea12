#include "report/dialect/failure_report.h"

#include "report/tests.h"

void failure_report_clear(FailureReport *report) {
    g_clear_pointer(&report->title, g_free);
}

static void begin_section(FailureReport *report, Span title, bool is_in_setup) {
    g_free(report->title);
    report->title = title.at ? g_utf8_make_valid(title.at, MIN(title.size, TEST_NAME_MAX_SIZE)) : NULL;
    report->is_in_setup = is_in_setup;
    report->is_captured = false;
    *report->function = '\0';
}

/* pytest writes TestSum::test_rows[1.5] as TestSum.test_rows[1.5] here. */
static void begin_pytest_section(FailureReport *report, const Match *match) {
    Span title = match_get(match, "title");
    const char *parameters = span_find(title, "[") ?: span_end(title);
    g_autoptr(GString) name = g_string_new_len(title.at, parameters - title.at);
    g_string_replace(name, ".", "::", 0);
    g_string_append_len(name, parameters, span_end(title) - parameters);
    begin_section(report, (Span){name->str, name->len}, span_is(match_get(match, "phase"), "setup"));
    report->had_titles = true;
}

/* Programs draw such rulers too, and an excerpt of a log may lack pytest's heading. */
static bool is_test_name(Span title) {
    static Pattern NAME = {"(?:\\w++\\.)*+test\\w*+(?:\\[|$)"};
    return pattern_match(&NAME, title, NULL);
}

static bool read_heading(FailureReport *report, Span text) {
    static Pattern PYTEST_TITLE = {"_++ (?:ERROR at (?<phase>setup|teardown) of )?(?<title>[^ ]{2}.*?) _++$"};
    static Pattern UNITTEST_TITLE = {"(?:ERROR|FAIL)(?: \\[[\\d.]++s\\])?: (?<title>test\\w*+ \\([\\w.]++\\))"};
    static Pattern PYTEST_HEADING = {"=++ (?:(?<opens>FAILURES|ERRORS) =|short test summary|warnings summary|PASSES"
                                     "|(?<starts>test session starts)|\\d++ \\w++.* in \\d)"
                                     "|\\d++ (?:failed|passed|error).* in \\d|Ran \\d++ tests? in "};
    Match match;
    if (!text.size || !(strchr("_-=EFR", *text.at) || g_ascii_isdigit(*text.at)))
        return false;
    if (span_starts(text, "_") && pattern_match(&PYTEST_TITLE, text, &match) &&
        (report->is_open || is_test_name(match_get(&match, "title")))) {
        begin_pytest_section(report, &match);
    } else if (span_starts(text, "-") && report->title && span_find(text, "- Captured ")) {
        report->is_captured = true;
    } else if (pattern_match(&UNITTEST_TITLE, text, &match)) {
        begin_section(report, match_get(&match, "title"), false);
    } else if (pattern_match(&PYTEST_HEADING, text, &match)) {
        begin_section(report, (Span){0}, false);
        report->is_open = match_get(&match, "opens").at;
        report->had_titles &= !report->is_open && !match_get(&match, "starts").at;
    } else {
        return false;
    }
    return true;
}

/* A long traceback names a function only in its source, which it shows before the place. */
static bool read_frame(FailureReport *report, Span text, FrameText *frame) {
    static Pattern DEFINITION = {"(?:async )?def (?<function>\\w++)"};
    static Pattern PLACE = {"(?<file>(?:[A-Za-z]:)?[^\\s:]++):(?<line>\\d++):(?: in (?<function>\\S++)| \\w++)?$"};
    Match match;
    if (span_starts(text, "_ _ ")) {
        *report->function = '\0';
    } else if (!*report->function && span_find(text, "def ") && pattern_match(&DEFINITION, text, &match)) {
        span_copy(report->function, sizeof report->function, match_get(&match, "function"));
    } else if (span_find(text, ":") && pattern_match(&PLACE, text, &match)) {
        Span function = match_get(&match, "function");
        *frame = (FrameText){function.at ? function : span_of(report->function), match_get(&match, "file"),
                             match_get(&match, "line")};
        return true;
    }
    return false;
}

Span failure_report_own_text(FailureReport *report, Span line) {
    if (span_ends(line, "=") && (span_find(line, " FAILURES =") || span_find(line, " ERRORS =")))
        lead_learn(&report->lead, line, span_find(line, "==") ?: line.at);
    Span text = lead_skip(&report->lead, line);
    return text.at > line.at && span_skip(&text, "E ") ? span_trim_start(text) : text;
}

ReportLine failure_report_read(FailureReport *report, Span text, FrameText *frame) {
    if (read_heading(report, text))
        return REPORT_LINE_HEADING;
    return report->title && !report->is_captured && read_frame(report, text, frame) ? REPORT_LINE_FRAME
                                                                                    : REPORT_LINE_OTHER;
}

bool failure_report_may_want(const FailureReport *report, Span line) {
    line = span_trim(line);
    if (!line.size)
        return false;
    /* Most headings end in their ruler, and the totals in a time: "in 0.52s" or "(0:01:02)". */
    char last = span_end(line)[-1];
    bool ends_in_time =
        last == 's' && line.size > 1 && (g_ascii_isdigit(span_end(line)[-2]) || span_ends(line, " seconds"));
    if (last == '_' || last == '-' || last == '=' || ends_in_time)
        return true;
    const char *colon = span_find_last(line, ":");
    bool may_be_place = colon && colon > line.at && g_ascii_isdigit(colon[-1]);
    return may_be_place || (!*report->function && span_find(line, "def "));
}

Span failure_report_take_summary(Span *text) {
    static Pattern SUMMARY = {"(?:FAILED|ERROR) (?<test>\\S+\\.py::[^ []++(?:\\[.*?\\](?= - ))?) - "};
    Match match;
    if (!pattern_match(&SUMMARY, *text, &match))
        return (Span){0};
    *text = span_from(*text, span_end(match.groups[0]));
    return match_get(&match, "test");
}

#include "replay/run_findings.h"

#include "hints/hints.h"
#include "report/cuda_error.h"
#include "report/parser.h"

#include <string.h>

static Report *parse(const char *log, const RunFacts *facts) {
    g_autoptr(Parser) parser = parser_new();
    parser_feed(parser, log, strlen(log));
    return hints_add(parser_finish(parser, facts));
}

static bool saw_an_assert(const Report *report) {
    for (unsigned i = 0; i < report->findings->len; i++) {
        const Finding *finding = report->findings->pdata[i];
        if (finding->kind == KIND_ASSERT || sticky_error_named(finding->error) == sticky_error_named("cudaErrorAssert"))
            return true;
    }
    return false;
}

/* A program can look the log's path up in compute-sanitizer's arguments, but the summary is written after its end. */
static bool contradicts_summary(const char *log, const Report *report) {
    bool has_no_errors = strstr(log, "========= ERROR SUMMARY: 0 errors");
    bool has_no_races = strstr(log, "========= RACECHECK SUMMARY: 0 hazards");
    for (unsigned i = 0; i < report->findings->len; i++) {
        const Finding *finding = report->findings->pdata[i];
        if (finding->kind == KIND_RACE ? has_no_races : has_no_errors && g_strcmp0(finding->severity, "error") == 0)
            return true;
    }
    return false;
}

bool run_has_stray_record(const ProgramRun *run, Tool tool) {
    if (!run->output || tool_is_gpu(tool))
        return false;
    g_autoptr(Report) report = parse(run->output, &(RunFacts){.tool = tool});
    for (unsigned i = 0; i < report->findings->len; i++)
        if (((const Finding *)report->findings->pdata[i])->tool == tool)
            return true;
    return false;
}

RunFindings run_findings_read(const ProgramRun *run, Tool tool) {
    RunFacts facts = {.has_exit_code = true, .exit_code = run->exit_code, .tool = tool};
    RunFindings read = {.report = parse(run->log, &facts), .findings = g_ptr_array_new()};
    read.is_forged = tool_is_gpu(tool) && contradicts_summary(run->log, read.report);
    if (read.is_forged)
        return read;
    /* The sanitizer says that an assert failed. The driver says which, through the program's own standard error. */
    if (run->output && saw_an_assert(read.report))
        read.output = parse(run->output, &facts);
    for (unsigned i = 0; read.output && i < read.output->findings->len; i++) {
        Finding *finding = read.output->findings->pdata[i];
        if (finding->kind == KIND_ASSERT)
            g_ptr_array_add(read.findings, finding);
    }
    for (unsigned i = 0; i < read.report->findings->len; i++) {
        Finding *finding = read.report->findings->pdata[i];
        if (!finding->follow_on)
            g_ptr_array_add(read.findings, finding);
    }
    return read;
}

void run_findings_clear(RunFindings *findings) {
    g_clear_pointer(&findings->findings, g_ptr_array_unref);
    g_clear_pointer(&findings->report, report_free);
    g_clear_pointer(&findings->output, report_free);
}

bool finding_is_probe(const Finding *finding) {
    for (unsigned i = 0; i < finding->hints->len; i++)
        if (g_str_equal(g_array_index(finding->hints, Hint, i).id, "api-probe"))
            return true;
    return false;
}

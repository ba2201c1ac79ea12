/* The findings of one run of a reproducer. */
#pragma once

#include "protocol/messages.h"
#include "report/report.h"

typedef struct {
    Report *report; /* of the sanitizer's log */
    Report *output; /* of what the program printed; NULL if that does not count */
    /* Of Finding: those of the log that don't just repeat an earlier one, and the asserts that ended the program. No
     * other record counts from the program's output, since the program can print what it likes. */
    GPtrArray *findings;
    /* The log has an error, and yet the sanitizer's summary says that it found none. Then no record counts. */
    bool is_forged;
} RunFindings;

RunFindings run_findings_read(const ProgramRun *run, Tool tool);
void run_findings_clear(RunFindings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunFindings, run_findings_clear)

/* Whether a host tool's record is in the output: a child with a new environment writes there, not to the log. */
bool run_has_stray_record(const ProgramRun *run, Tool tool);

/* A failed call by which a library asks what the GPU can do. It is no fault, unless it is the very issue. */
bool finding_is_probe(const Finding *finding);

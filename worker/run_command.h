/* The shell command that runs a reproducer in its folder. What is reported is what ran, less the part that keeps the
 * sanitizer's log apart. */
#pragma once

#include "protocol/reproducer.h"
#include "worker/optional_check.h"
#include "worker/toolkit.h"

/* How a program is run. */
typedef struct {
    const Reproducer *reproducer;
    const Job *job;
    const Toolkit *toolkit;
    const Toolkit *sanitizer;   /* a CUDA toolkit, or for a host compiler the same as `toolkit` */
    const char *driver_folder;  /* optional */
    bool goes_on;               /* past a fault that would otherwise end the run */
    const OptionalCheck *check; /* optional */
    bool has_one_queue;         /* of the GPU's work queues */
    bool keeps_log_apart;       /* for a SandboxCall with `log_bytes`; without this, the command is one to type */
} RunSetup;

char *run_command(const RunSetup *setup);

/* The same program under memcheck alone: see ReplayResult.control. */
char *control_command(const RunSetup *setup);

/* Whether RunSetup.goes_on changes anything for it. The others go on by themselves. */
bool tool_stops_at_first_fault(Tool tool);

/* Whether a toolkit's compute-sanitizer has the option that this word starts with, by its full name. */
bool sanitizer_has_option(const Toolkit *sanitizer, const char *word);

/* Which tool replays a fault, and how often. */
#pragma once

#include "replay/goal.h"

enum { FIRST_RUNS = 1, FIRST_RUNS_OF_RACE = 5 };

/* Whether a worker can run reproducers under it. */
bool tool_replays(Tool tool);

/* For a fault that `finder` reported; `kind` may be NULL. AddressSanitizer stands in for the host tools that no worker
 * runs. */
Tool tool_for_replay(Tool finder, const char *kind);

/* The tool that should run instead; TOOL_UNKNOWN if this one can see all of the goal's faults. */
Tool tool_missing(Tool tool, const Goal *goal);

/* Whether what the tool finds may come in one run and not in the next. */
bool tool_depends_on_timing(Tool tool);

/* How many runs a new cell gets. */
static inline int tool_first_runs(Tool tool) {
    return tool_depends_on_timing(tool) ? FIRST_RUNS_OF_RACE : FIRST_RUNS;
}

/*
 * Shortens a recorded command line to what shows one finding. For the test Fill.Last of gtest, this line
 *
 *     /opt/cuda/bin/compute-sanitizer --log-file out.%p --tool memcheck build/unit --gtest_output=xml | tee log
 *
 * becomes `compute-sanitizer --tool memcheck build/unit --gtest_filter=Fill.Last`. Every word is quoted anew, so what
 * a log or a test's name holds stays one word, and nothing in it is expanded.
 */
#pragma once

#include "tools/tool.h"

typedef struct {
    const char *line;
    const char *test, *runner; /* may be NULL. The runner is as in Test. */
    /* What the finding shows of its run, to tell a line's commands apart. The program may be NULL. */
    const char *program;
    Tool tool;
    bool is_for_vendor; /* leaves out launchers, the project's own variables, addresses and folders */
} RerunRequest;

/*
 * NULL if it is not clear which of the line's commands ran the finding, if that one holds a shell variable, or if the
 * vendor's can't be parted from what is private.
 */
char *rerun_command(RerunRequest request);

/* The shell command that builds a reproducer in its folder. */
#pragma once

#include "protocol/reproducer.h"
#include "worker/optional_check.h"
#include "worker/toolkit.h"

/* What it makes, unless the manifest has a build of its own. */
#define BUILT_PROGRAM "reproducer.out"

typedef struct {
    const Reproducer *reproducer;
    const Toolkit *toolkit;
    Tool tool;
    const char *arch;
    bool fills_locals; /* host code starts its variables with a pattern, so that it can't rely on what lay there */
    const OptionalCheck *check; /* optional */
    bool is_trial;              /* of a reduction, which reads the warnings */
} BuildSetup;

/* NULL for a Python reproducer, which has no build. */
char *build_command(const BuildSetup *setup);

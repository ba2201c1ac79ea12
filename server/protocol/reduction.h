/* What a worker tells the server of a reduction: every few seconds, with each better program, and at the end. The
 * rules of protocol/messages.h apply. The answer is any 2xx once it is durable, and the last message ends the lease. */
#pragma once

#include "protocol/messages.h"

enum {
    REDUCTION_DEFAULT_SECONDS = 300,
    REDUCTION_MAX_SECONDS = 6 * 3600,
    PROGRESS_MAX_BYTES = 48 << 20, /* a reproducer in base64, and two results */
};

/* Fails for a reproducer in a language that the reducer can't read. */
bool reduction_check_language(Language language, const char *name, GError **error);

/* Of the C, C++ and CUDA files. */
typedef struct {
    int lines, tokens;
} ProgramSize;

typedef enum {
    REDUCTION_RUNNING,
    REDUCTION_MINIMAL, /* no cut is left that keeps the fault */
    REDUCTION_OUT_OF_TIME,
    REDUCTION_FAILED,
} ReductionEnd;

/* "running", "minimal", "out-of-time" or "failed". */
const char *reduction_end_name(ReductionEnd end);

typedef struct {
    ReductionEnd end;
    const char *reason; /* with REDUCTION_FAILED */
    int seconds, builds, runs;
    ProgramSize original, best;

    /* Only in a message that brings a better program, which is a reproducer like any other. */
    const char *file_name;
    GBytes *file;
    ReplayResult result;      /* its run on the job's toolkit */
    ReplayResult good_result; /* and on the good one, if the job names one */
} ReductionProgress;

json_t *progress_json(const ReductionProgress *progress);
/* The caller frees `file`, also after a failure. */
bool progress_read(json_t *json, ReductionProgress *progress, GError **error);

/*
 * Suppressions files: compute-sanitizer's XML, the `leak:name` lines of the host sanitizers, and valgrind's blocks.
 * A file is a list of suppressions, and each hides the errors that it matches.
 */
#pragma once

#include "noise/match.h"
#include "report/report.h"

typedef struct Suppression Suppression;

/* What differs between the three formats. */
typedef struct {
    Certainty (*matches)(const Suppression *suppression, const Finding *finding);
    void (*free_details)(void *details);
} SuppressionFormat;

struct Suppression {
    const SuppressionFormat *format;
    char *text;     /* laid out in one way, so that equal suppressions have equal texts */
    char *comment;  /* what the file says of it; NULL if nothing */
    Tool tool;      /* whose errors it hides; TOOL_UNKNOWN if it can hide none */
    Kind kind;      /* of those errors, for compute-sanitizer */
    bool is_narrow; /* it names code beside CUDA's own, rather than hiding a whole class of errors */
    void *details;
};

/* An empty array of Suppression pointers, which owns them. */
GPtrArray *suppressions_new(void);
/*
 * Such an array from one file, or from several that were joined. NULL, with an ERROR_INVALID that names the line, if
 * some of it can't be read.
 */
GPtrArray *suppressions_read(const char *text, GError **error);

static inline Certainty suppression_matches(const Suppression *suppression, const Finding *finding) {
    return suppression->format->matches(suppression, finding);
}

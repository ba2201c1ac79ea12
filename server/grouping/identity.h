/*
 * A site's identity: all that grouping may know of a finding, as text. Findings with the same text are one site, in
 * whichever commit. Each line is a field's name and its values, separated by tabs; a field that the log doesn't show
 * is left out. An overrun in a helper, uploaded with its source:
 *
 *     bucket    device fault
 *     fault     out-of-bounds write
 *     blame     kernel
 *     toolkit   13.0
 *     build     lineinfo, H100
 *     kernel    fill
 *     symbol    fill(float *, int)
 *     offsets   0xc0 0x80
 *     line      7   util.cuh  store  src/util.cuh  GIT-BLOB-ID  HASH-OF-THE-LINE  FINGERPRINT-OF-THE-FILE
 *     line      34  fill.cu   fill   src/fill.cu   GIT-BLOB-ID  HASH-OF-THE-LINE  FINGERPRINT-OF-THE-FILE
 *     callers   main
 *     side      global after
 *     shape     4 bytes, allocation of 800, distance 1, lane 8
 *     thread    72,0,0 of block 1,0,0
 *     path      src/util.cuh
 *
 * "lane" is the thread's place in its warp, and rank.h may add a last line. The text is stored, so a change to it needs
 * a new RULES_VERSION.
 */
#pragma once

#include "grouping/blame.h"
#include "source/files.h"

typedef enum {
    FIELD_BUCKET, /* the rules compare only sites of one bucket */
    FIELD_FAULT,  /* what went wrong, without where: the kind, and its access, call, error or assertion */
    FIELD_BLAME,
    FIELD_FORM,
    FIELD_TOOLKIT,
    FIELD_BUILD,
    FIELD_KERNEL,
    FIELD_SYMBOL,
    FIELD_OFFSETS, /* of the device frames, innermost first, or of a race's ends */
    FIELD_LINE,    /* one for each frame that identifies the bug, innermost first, or for each end of a race */
    FIELD_CALLERS, /* what else tells sites apart, but not bugs */
    FIELD_NOTICED, /* the test, the error and the line at which the program noticed a GPU fault */
    FIELD_SIDE,
    FIELD_SHAPE,
    FIELD_THREAD,
    FIELD_PATH, /* of blamed_frame, in the repository */
    FIELD_COUNT,
} Field;

/* A dump is a core dump or a debugger's output. A bare fault is a GPU error that only the program printed. */
typedef enum { FORM_PLAIN, FORM_RACE, FORM_DUMP, FORM_BARE, FORM_COUNT } SiteForm;

extern const char *const FORM_NAMES[FORM_COUNT];
extern const char *const FIELD_NAMES[FIELD_COUNT];
extern const char *const BLAME_NAMES[BLAME_COUNT];

/* What is known of a report beside its log. */
typedef struct {
    const char *test, *cuda, *config, *gpu; /* its labels */
    SourceFiles *source;                    /* empty until it has come */
} ReportContext;

/* The identity (a GString) of each of the report's findings; NULL for one that opens no issue. */
GPtrArray *identities_new(const Report *report, const ReportContext *context);

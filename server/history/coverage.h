/*
 * A coverage is what one log checked in one lane: its parts, how each was set up and ended, and their tests. It is
 * stored as bytes that are equal when their meaning is, so a nightly that doesn't change has one for all its nights.
 */
#pragma once

#include "noise/suppression.h"
#include "tools/options.h"

/* How the tool was run. Most logs have one for all their parts. */
typedef struct {
    RunOptions options;
    const char *suppressions; /* the files' text; NULL if it was not sent */
    /* Read from that text on first use. */
    GPtrArray *entries;
    GHashTable *by_text;
} Setup;

/* From best to worst. The numbers are stored. */
typedef enum {
    COVERED_WHOLE, /* it passed while the tool was checking */
    COVERED_RAN,   /* it ran, and the log doesn't show that much */
    COVERED_FAILED,
    COVERED_SKIPPED,
} CoveredResult;

typedef struct {
    uint64_t key; /* from covered_test_key */
    CoveredResult result;
} CoveredTest;

/* What lost a part some of its records. The numbers are stored. */
typedef enum { LOST_NONE, LOST_TO_PRINT_LIMIT, LOST_TO_FINDING_LIMIT, LOST_UNREADABLE } RecordLoss;

/* Stands for any number of errors that the print limit hid after a fault had ended the CUDA context. */
enum { ERRORS_OF_LAST_FAULT = -1 };

typedef struct {
    const char *name;        /* "" if the log doesn't name it */
    const char *test_filter; /* the program and its arguments, if those choose among its tests; else "" */
    const char *last_main;   /* as in Report; NULL if unknown */
    Setup *setup;
    PartEnd end;
    RecordLoss loss;
    int64_t errors;  /* the summary's total, if the print limit hid some of them; else 0 */
    int64_t crashes; /* as in Part */
    bool is_ctest_test, has_unknown_options;
    bool tool_assumed, checked_leaks, failed_there;
    bool hit;             /* it has a finding that belongs to an issue */
    bool names_all_tests; /* each that ran is in `tests` */
    bool is_uncounted;    /* release 0.1.0 wrote it, and didn't count tests */
    TestCounts counts;
    const CoveredTest *tests; /* by key, each once */
    unsigned test_count;
} CoveredPart;

typedef struct {
    Tool tool;
    unsigned count;
    CoveredPart *parts;     /* by name */
    GArray *indirect_leaks; /* sorted ids: the keys of Report.indirect_leaks */
    /* Release 0.1.0 wrote a finding's scope as a coverage of only its own parts. */
    bool is_first_form;
    unsigned total_parts, leak_checked_parts; /* of the whole log, also in such a scope */
    /* What the parts point into. */
    GBytes *bytes;
    Setup *setups;
    unsigned setup_count;
    CoveredTest *tests;
    GPtrArray *pointers; /* to the parts; made on first use */
} Coverage;

/* `parts`, of CoveredPart, must be sorted by name. Parts that are set up alike should share their Setup. */
GBytes *coverage_encode(Tool tool, const GArray *parts, const GArray *indirect_leaks);
/* Bytes that are not a coverage give one without parts, which shows nothing. */
Coverage *coverage_decode(const void *bytes, size_t size);

Coverage *coverage_ref(Coverage *coverage);
void coverage_unref(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_unref)

uint64_t covered_test_key(const char *name);
/* Sorts an array of CoveredTest. Of a test that ran several times, the worst result stays. */
void covered_tests_merge(GArray *tests);
/* NULL if the part doesn't name that test. */
const CoveredTest *covered_part_test(const CoveredPart *part, uint64_t key);

/* The entries of its suppressions files, of Suppression. NULL if they were not sent or can't be read. */
const GPtrArray *setup_suppressions(Setup *setup);
bool setup_has_suppression(Setup *setup, const Suppression *suppression);

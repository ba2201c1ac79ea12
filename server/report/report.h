/* What one log says. Strings are valid UTF-8, owned by the report, and NULL where the log doesn't show them. */
#pragma once

#include "tools/tool.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { REPORT_MAX_FINDINGS = 1000, FINDING_MAX_SAMPLES = 8, REPORT_MAX_INDIRECT_LEAKS = 1000 };
enum { ANY_INDIRECT_LEAK = 0 }; /* the key of those past the limit */
enum { NEAR_BYTES = 1 << 20 };  /* beyond this the nearest allocation is an accident of the address space */
enum { NULL_BYTES = 1 << 16 };  /* no system maps the addresses below this */

/* The Finding.error of a leaked block that another points to. One that opens an issue is part of a ring. */
#define FAULT_INDIRECT_LEAK "indirect-leak"

typedef enum { OUTCOME_INCONCLUSIVE, OUTCOME_CLEAN, OUTCOME_FINDINGS } Outcome;

typedef struct {
    const char *symbol;   /* the full name, demangled */
    const char *function; /* the bare name, as symbol_shorten gives it */
    const char *file;
    const char *module; /* of a host frame */
    int64_t offset;     /* -1 if none */
    int line;           /* 0 if none */
    bool is_user;       /* not the toolkit's, a public library's or the system's */
} Frame;

/* Innermost frame first. */
typedef struct {
    const Frame *frames;
    unsigned count;
} Stack;

typedef struct {
    uint32_t x, y, z;
} Dim3;

typedef enum { NEAREST_NONE, NEAREST_BEFORE, NEAREST_AFTER, NEAREST_INSIDE } Nearest;

/* NULL for NEAREST_NONE. */
static inline const char *nearest_name(Nearest nearest) {
    static const char *const NAMES[] = {
        [NEAREST_BEFORE] = "before", [NEAREST_AFTER] = "after", [NEAREST_INSIDE] = "inside"};
    return NAMES[nearest];
}

/* What varies between the records of one finding. */
typedef struct {
    int64_t log_line; /* of the record's first line in the raw log, from 1 */
    bool has_thread, has_address;
    Dim3 thread, block;
    uint64_t address;
    Nearest nearest;   /* where the address lies against the nearest allocation */
    uint64_t distance; /* as printed: "N bytes after" or "before" */
    uint64_t allocation, allocation_size;
} Sample;

/* A further access of a race record, or a further place where a lock of a cycle was taken. */
typedef struct {
    const char *access;
    Stack device; /* of a race on the GPU */
    Stack host;   /* of one between host threads */
    uint64_t hazards;
} RaceEnd;

/* A stack that a host tool prints to explain a fault, other than those of an access, an allocation or a free. */
typedef struct {
    const char *role;    /* "thread-created", "lock-created", "lock-held", "origin", "variable" or "other" */
    const char *heading; /* the tool's words above it */
    Stack host;
} RelatedStack;

typedef struct {
    const char *id, *text;
    const char *next_step;
} Hint;

/* One fault at one place in the code, standing for every record of it in the log. */
typedef struct {
    Kind kind;
    Tool tool;            /* the tool that finds this; TOOL_UNKNOWN if any run would show it, as with an assert */
    const char *severity; /* "error" or "warning" */
    const char *message;  /* the record's header; for an assert, its expression */
    const char *details;  /* the first record's lines that no other field holds, joined by line feeds */
    const char *access;   /* "read", "write" or "atomic" */
    const char *space;    /* "global", "shared", "local", … */
    int64_t size;         /* bytes accessed, leaked or unused; -1 if none */
    const char *symbol;   /* the kernel's full name: the outermost device frame */
    const char *kernel;   /* its short name */
    Stack device;         /* frame 0 is the record's `at` line */
    Stack host;           /* of the launch, the failed call, the leaked allocation or a host tool's fault */
    Stack allocated, freed;
    Stack noticed; /* where the program later got this fault's error; for KIND_DEVICE_FAULT that is `host` */
    const RaceEnd *race_ends;
    unsigned race_end_count;
    const RelatedStack *related;
    unsigned related_count;
    const char *api;   /* the CUDA call that failed, or the C library's function in which a host tool saw the fault */
    const char *error; /* the CUDA error, or a host tool's name for the fault, such as "heap-buffer-overflow" */
    uint64_t printed_address; /* a device pointer that cuda-gdb's `print` showed after the fault; 0 if none */
    bool outside_tests;       /* it also occurred while no test was known to be running */
    bool follow_on;           /* only repeats an earlier fault or error, so it opens no issue */
    uint64_t count;           /* records printed */
    Sample samples[FINDING_MAX_SAMPLES];
    unsigned sample_count;
    GArray *parts; /* of unsigned: the indexes in Report.parts where it occurred */
    GArray *tests; /* of unsigned: the indexes in Report.tests that were running */
    GArray *hints; /* of Hint */
} Finding;

/* How a part ended; the numbers are stored. Only PART_WHOLE shows that what the part lacks is really absent. */
typedef enum {
    PART_WHOLE,
    PART_FAULTED,   /* a finding of this part ended the CUDA context; the program's failure after that is explained */
    PART_LIMITED,   /* ran to its end, but records were not printed, were skipped or could not be read */
    PART_FAILED,    /* the program crashed or failed, and no finding explains it */
    PART_CUT_OFF,   /* the log stops before the summary */
    PART_UNCHECKED, /* the tool failed or never attached */
} PartEnd;

typedef struct {
    int64_t ran; /* passed, failed or never ended */
    int64_t passed;
    int64_t skipped; /* or disabled, deselected, or expected to fail */
    bool are_totals; /* the runner's own; otherwise they count only the tests that the log names */
} TestCounts;

/* One call of a tool, banner to summary. */
typedef struct {
    const char *command; /* the sanitizer's command line, where the log shows it before the banner */
    const char *name;    /* what stays the same from night to night: the program and its arguments, or CTest's name */
    const char *program; /* with its arguments, where its call was recorded */
    const char *version; /* the tool's, likewise */
    const char *suppressions; /* the text of its suppressions files, likewise */
    Tool tool;                /* what the log shows; TOOL_UNKNOWN for most clean parts */
    PartEnd end;
    TestCounts tests;
    bool checked_leaks;
    bool is_ctest_test;       /* `name` is that test's */
    bool is_beneath_script;   /* it is one program, and a later part is the script that ran it (report/programs.h) */
    bool has_unknown_options; /* it ran beneath a recorded command, and yet its own command line is not known */
    bool lost_records;        /* to a print limit or to one of ours, whatever else ended it */
    bool filtered;            /* its command leaves kernels unchecked: the report is incomplete, whatever `end` says */
    uint16_t crashes; /* of its processes, beneath a script that went on. Tests may expect some: `end` ignores them */
    int64_t log_line;
    int64_t errors; /* the summary's total, which counts records behind a print limit; -1 without a summary */
} Part;

/* One test of gtest, CTest, Catch2 or pytest. */
typedef struct {
    const char *name;
    const char *runner; /* "gtest", "catch2", "ctest", "pytest" or "unittest"; NULL if the log doesn't show which */
    int part;           /* the index in Report.parts that it ran in; -1 if none */
    bool whole;         /* it started and passed while the sanitizer was still checking and printing everything */
    bool failed, skipped;
} Test;

/* The first line of a record that could not be read. */
typedef struct {
    int64_t log_line;
    const char *text;
} Excerpt;

typedef struct {
    Outcome outcome;
    bool complete;
    GPtrArray *reasons;  /* of const char *: why it is inconclusive or incomplete */
    GPtrArray *findings; /* of Finding, in order of first appearance */
    GArray *parts;       /* of Part */
    GArray *tests;       /* of Test */
    const char *cuda_version, *driver_version, *gpu;
    /* Of a log that is all one silent part: the file of main() in the last finding that shows one. If `failed_there`,
     * the exit code is not 0, so a script may have stopped at that program. */
    const char *last_main;
    bool failed_there;
    uint64_t lines;
    uint64_t unreadable_records;
    GArray *unreadable;         /* of Excerpt: the first few; NULL if none */
    uint64_t uncounted_records; /* of findings past REPORT_MAX_FINDINGS */
    GHashTable *indirect_leaks; /* a set: the stack_functions_key of each of LeakSanitizer's */
    GStringChunk *strings;
    GPtrArray *blocks; /* the memory of the stacks */
} Report;

/* What the uploader knows beside the log. */
typedef struct {
    bool has_exit_code;
    int exit_code;
    Tool tool;
} RunFacts;

Report *report_new(void);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* A finding without evidence, appended to the report. */
Finding *report_add_finding(Report *report);

/* Whether a tool of the host family reported it. It then has no kernel and no device stack. */
bool finding_is_host(const Finding *finding);

/* The innermost frame in the user's own code; NULL if there is none. */
const Frame *stack_user_frame(Stack stack);

/* A hash of the user's functions in it, which stays the same as their lines move. */
uint64_t stack_functions_key(Stack stack);

/* The names used in JSON. */
const char *outcome_name(Outcome outcome);
const char *part_end_name(PartEnd end);

/* A finding as the rules see it. A rule looks for its evidence, and calls hint() if it is there. */
#pragma once

#include "report/library.h"

typedef struct {
    Report *report;
    Finding *finding;
    const Library *library; /* of the kernel */
    bool is_overrun;        /* an out-of-bounds access on the GPU */
    bool is_global_overrun; /* the same, to global memory */
    uint64_t size;          /* of the access; at least 1 */
} Case;

/* The format gives the evidence in words. It says "probably" or "may" of whatever the log doesn't prove. */
G_GNUC_PRINTF(4, 5) void hint(const Case *c, const char *id, const char *next_step, const char *format, ...);

/* Whether the record's headline or one of its other lines has these words. */
bool case_says(const Case *c, const char *words);
/* Whether the library of this name is on the device stack, the host stack or the one that noticed the fault. */
bool case_involves(const Case *c, const char *library);

typedef bool SampleTest(const Case *c, const Sample *sample);
/* The first sample with an address that passes; NULL if none does. */
const Sample *case_find_sample(const Case *c, SampleTest *test);
/* The access begins inside its allocation and ends outside. */
bool sample_straddles_end(const Case *c, const Sample *sample);

/* For rules that need only the record's words. */
typedef struct {
    const char *words, *id, *text, *next_step;
} Saying;

/* Gives the hint of the first saying whose words the record has. */
void hint_by_words(const Case *c, const Saying *sayings, size_t count);

/* The rules, a file for each subject. */
void hint_at_hardware(const Case *c);
void hint_at_address(const Case *c);
void hint_at_synchronization(const Case *c);
void hint_at_pytorch(const Case *c);
void hint_at_library(const Case *c);
void hint_at_unreported_fault(const Case *c);
void hint_at_line_info(const Case *c);
void hint_at_host_fault(const Case *c);

bool uses_pytorch(const Case *c);
/* Whether the access may only have crossed from one of PyTorch's expandable segments into the next. */
bool crosses_expandable_segments(const Case *c);

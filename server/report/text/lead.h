/* A prefix that prefix.h doesn't know, such as a logger's `INFO:runner: `. A dialect learns it from a line whose
 * own start it can find anywhere, and takes it off the lines that follow. It may as well be the program's unfinished
 * line, so the next such start is looked for in the whole line, and decides anew. */
#pragma once

#include "report/text/span.h"

enum { LEAD_MAX_SIZE = 200 };

/* Ready when zeroed. */
typedef struct {
    char text[LEAD_MAX_SIZE];
    size_t size;
} Lead;

/* Learns what stands before `start` in `line`, which may be nothing, unless that begins with the lead that is known. */
void lead_learn(Lead *lead, Span line, const char *start);
/* The line less the lead, whose numbers and spaces may differ, and the spaces after it. All of it if it lacks the lead,
 * or if neither a space nor a colon ends that. */
Span lead_skip(const Lead *lead, Span line);

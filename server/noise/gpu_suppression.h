/*
 * The records of compute-sanitizer's --suppressions file, which are those that --xml --save writes, with as much left
 * out as may vary. The tool suppresses API errors, uninitialized reads and races, and nothing else.
 *
 * As measured with CUDA 13.0: a text field is a regular expression for the whole value; an API error is known by <api>
 * and the number in <result>, while <error> and <text> are not compared; of a <path> only the last part counts; and a
 * race needs its <source> and exactly as many <destination>s as it has.
 */
#pragma once

#include "noise/suppression.h"

#define SUPPRESSIONS_ROOT "ComputeSanitizerOutput"

/* Adds the records of the document that starts the text, and gives what follows it. NULL if it is none. */
const char *gpu_suppressions_read(GPtrArray *all, const char *text, GError **error);

/* The <kind> of the records that can hide this finding; NULL if none can. */
const char *gpu_suppression_kind(const Finding *finding);
/* The names of the kinds of finding that a record can hide, each between commas. */
char *gpu_suppressible_kinds(void);
/* The number in an API error's message; -1 if it has none. */
int64_t gpu_suppression_result(const Finding *finding);

/* A report as text for a terminal. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Appends the outcome, the reasons and the findings of `report`: the fields of report_summary_json and `findings`,
 * each with the fields of finding_json and, where they are at hand, those of finding_stacks_json and an `issue`. */
void report_text(GString *out, const json_t *report);

/* Appends such as ", 1 byte after an allocation of 800 bytes". `side` is a sample's `nearest`, or NULL. */
void nearest_text(GString *out, const char *side, int64_t distance, int64_t allocation_size);

/* Appends a frame's `code`, if it has any: indented, numbered, and with a mark at the frame's own line. */
void frame_code_text(GString *out, const json_t *frame);

/* The lines of compute-sanitizer that are about a part and not about a record: its banner, its summaries and its
 * failures. */
#pragma once

#include "report/dialect/line_formats.h"

/* Acts on one; a NULL format is a failure of the tool in unknown words. False if it is not as its format promises. */
bool notice_read(Reading *reading, Stream *stream, const LineFormat *format, Span text);

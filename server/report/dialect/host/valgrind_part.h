/* A call of valgrind is one part, from its banner until each process that printed a banner has ended. */
#pragma once

#include "report/reading.h"

/* Gives the part, which is unchecked if another of valgrind's tools than memcheck ran. */
int valgrind_part_begin(Reading *reading, Stream *stream, bool is_memcheck);
/* Names the part by valgrind's "Command: …", if `line` is that. */
bool valgrind_part_read_command(Reading *reading, int part, Span line);
/* Ends the stream's open part. */
void valgrind_part_end(Reading *reading, Stream *stream, int64_t errors);

/* Notes what a record says of how its process ends, and tells whether it is a finding. A block that is still reachable
 * is none, nor is a signal from outside. A forked child's death is not the program's, and a test may expect it, so
 * there only a bad access or a division by zero is one. */
bool valgrind_part_take_record(Reading *reading, int part, Span headline, bool is_of_child);

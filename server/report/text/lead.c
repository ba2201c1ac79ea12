#include "report/text/lead.h"

void lead_learn(Lead *lead, Span line, const char *start) {
    Span before = span_before(line, start), trimmed = span_trim(before);
    if (lead_skip(lead, before).at > before.at)
        return;
    /* Without a space or a colon after it, it is only the program's unfinished line. */
    bool is_apart = span_end(trimmed) < start || span_ends(trimmed, ":");
    lead->size = is_apart && trimmed.size <= sizeof lead->text ? trimmed.size : 0;
    memcpy(lead->text, trimmed.at, lead->size);
}

Span lead_skip(const Lead *lead, Span line) {
    Span rest = line;
    for (Span own = {lead->text, lead->size}; own.size;) {
        /* A number that is padded to a width takes up its spaces as it grows. */
        own = span_trim_start(own);
        rest = span_trim_start(rest);
        if (span_take_digits(&own).size) {
            if (!span_take_digits(&rest).size)
                return line;
        } else if (rest.size && *rest.at == *own.at) {
            own = span_from(own, own.at + 1);
            rest = span_from(rest, rest.at + 1);
        } else {
            return line;
        }
    }
    Span text = span_trim_start(rest);
    return text.at > rest.at || !rest.size || span_ends(span_before(line, rest.at), ":") ? text : line;
}

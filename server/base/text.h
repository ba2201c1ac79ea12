/* Small helpers for the text that users send and read. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* For a terminal or a log line: valid UTF-8, with each control character, and the "[" of "##[", spelt \xNN. */
char *text_printable(const char *text);

/* Whether it is an http or https URL with a host, and so safe to show as a link. */
bool text_is_web_url(const char *text);

/* What follows the last slash or backslash: logs come from Linux and from Windows. */
const char *text_base_name(const char *path);
/* As libm.so and libm.so.6 are, and test.solver is not. */
bool text_is_shared_library(const char *path);

/* With only the last part of each path, whose folders may name a person, a machine or a product. */
char *text_without_folders(const char *text);

enum { COMMIT_SHOWN_DIGITS = 10 };

/* For people to read: a whole hash is cut to that many digits, and any other name of a commit stays as it is. */
char *text_short_commit(const char *name);

/* The ending of an English plural. */
static inline const char *text_plural(gint64 count) {
    return count == 1 ? "" : "s";
}

/*
 * The warnings in a build's log that cast doubt on its program: code with an unset variable or a missing `return` may
 * show the same record for no good reason. Each is known by its sort and the first name that it quotes, since lines
 * and the rest of its wording change with the cuts around it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* How many there are of each. */
GHashTable *warnings_read(const char *build_log);

/* Whether `warnings` has any more often than `allowed` does. */
bool warnings_exceed(GHashTable *warnings, GHashTable *allowed);

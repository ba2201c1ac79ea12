/* The names that a project has for its commits, in reports and in posted ancestry. */
#pragma once

#include "store/db.h"

/* The distinct ones that begin with a prefix of hexadecimal digits in either case, as a sorted array of strings. */
GPtrArray *commit_names_with_prefix(Db *db, int64_t project_id, const char *prefix);
/* Everywhere. The project must not have the new name yet. */
void commit_rename(Db *db, int64_t project_id, const char *name, const char *new_name);

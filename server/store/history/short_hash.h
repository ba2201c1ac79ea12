/* A hash of seven digits or more means the commit that it abbreviates, or the one that is known by an abbreviation of
 * it. One that fits several known commits means none of them. */
#pragma once

#include "store/db.h"

/* Whether it is long enough, and all hexadecimal digits in lower case. */
bool may_be_hash(const char *name);
/* The name under which the project knows a commit; a copy of `name` if it doesn't. NULL for NULL. */
char *commit_name_find(Db *db, int64_t project_id, const char *name);

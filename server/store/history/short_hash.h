/* A hash of seven digits or more means the commit that it abbreviates, or the one that is known by an abbreviation of
 * it. One that fits several known commits means none of them. As in git, case doesn't matter. */
#pragma once

#include "store/db.h"

/* Whether it is long enough, and all hexadecimal digits in lower case. */
bool may_be_hash(const char *name);
/* A whole hash in lower case. Any other name may be a build's id, and stays as it is. */
char *commit_name_as_stored(const char *name);
/* The name under which the project knows a commit, or else would store it. NULL for NULL. */
char *commit_name_find(Db *db, int64_t project_id, const char *name);

/* A project keeps one name for each commit, the longest that it has been told: after reports at 3f2a9c1, a post of
 * 3f2a9c1e07… renames them, and later reports at 3f2a9c1 get the long name too. */
#pragma once

#include "store/db.h"

/* The name to store for a commit. If the project knew it by a shorter one, that is replaced everywhere. */
char *commit_name_learn(Db *db, int64_t project_id, const char *name);

/* The globs of a project's protected branches. */
#pragma once

#include "store/db.h"

/* SQL for any setting that names branches by a glob. SQLite negates a set only with ^, and a shell also with !. */
#define BRANCH_MATCHES(branch, glob) branch " GLOB replace(" glob ", '[!', '[^')"

bool protected_branch_matches(Db *db, int64_t project_id, const char *branch);
/* These take and give an array of strings. */
json_t *protected_branch_list_json(Db *db, int64_t project_id);
void protected_branch_replace_all(Db *db, int64_t project_id, const json_t *patterns);

/*
 * A resolution is what a person said, and stays until a person says otherwise. Whether it holds is derived from the
 * issue's hits, which change as sites come and go: an issue with a resolution is unresolved while a hit disproves it.
 *
 * So a look-alike on the default branch reopens a resolved issue only until its source shows it to be another bug.
 */
#pragma once

#include "store/db.h"

/* Reopens a resolved issue if this stored report, which hits it, disproves the resolution. */
void reopening_check_report(Db *db, int64_t issue_id, int64_t report_id, int64_t now);
/* The same for all its hits. If none does, and `has_all_hits`, a reopened issue is resolved again. */
void reopening_check_issue(Db *db, int64_t issue_id, bool has_all_hits, int64_t now);

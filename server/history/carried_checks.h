/*
 * A hit replaces its period's required checks with its own, so that they follow tests and programs through renames.
 * But an earlier check is carried on while the commit can't tell of it:
 *
 *     commit      c1    c2     c3     c4
 *     program a   hit   hit    clean  clean
 *     program b   hit   crash  crash  clean
 *     required    a, b  a, b   a, b   fixed
 *
 * A program's next hit or whole run ends that, so few checks are ever carried.
 */
#pragma once

#include "history/tracker.h"

/* A shard that so many commits with a hit have lacked in a row is gone for good. */
enum { SHARD_GONE_AFTER = 30 };

/*
 * Adds to `checks`, the required checks of the period's issue at a later commit, those of the period that still stand.
 * Brings the period's count of shards up to date.
 */
void carry_checks(GArray *checks, OpenPeriod *period, const CommitRuns *runs_at, LaneTraits lane,
                  const Lookups *lookups);

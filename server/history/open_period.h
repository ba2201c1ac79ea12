/* An open period is the time that an issue spends in one lane, from a hit until that lane shows it fixed. */
#pragma once

#include "history/absence.h"
#include "history/packed.h"

/* It is compared as memory, so it has only 64-bit members. */
typedef struct {
    int64_t issue, number; /* the issue's periods in a lane count from 0 */
    ReportRef last_clean;  /* not the tracker's to fill in */
    ReportRef first_hit, last_hit;
    ReportRef first_clean; /* since the last hit */
    ReportRef fixed;       /* the absence that made it sure */
    int64_t absent, needed;
    int64_t flaky;
    /* These three carry over from period to period, until a flaky one is fixed. */
    int64_t hits, misses, times_regressed;
    int64_t unrelated_commits; /* the latest in a row that don't descend from the last hit */
    /*
     * The last position at which the lane's commits left a straight line in a way that bears on the period; 0 if they
     * never did. If they did, the order of commits doesn't tell which of them have the fault.
     */
    int64_t forked_at;
    int64_t runs_at_fix; /* the tracker's count of runs */
    /* What `first_clean` and `fixed` were, while the lane's commits lack that fix. A merge may bring it back. */
    ReportRef lost_first_clean, lost_fix;
    int64_t shards;     /* how many the lane ran when it hit the issue */
    int64_t short_hits; /* the latest commits in a row that hit it with fewer */
    int64_t check_count;
    RequiredCheck checks[]; /* of the last hit, and those that it carried on */
} OpenPeriod;

/* The position after which the tracker has had nothing to say of it. */
static inline int64_t period_end(const OpenPeriod *period) {
    if (!period->fixed.report)
        return POSITION_END;
    return period->forked_at ? MAX(period->fixed.at.position, period->forked_at) : period->fixed.at.position;
}

/* Takes the period, which may move in memory. `checks` is of RequiredCheck. */
OpenPeriod *period_with_checks(OpenPeriod *period, const GArray *checks);
OpenPeriod *period_copy(const OpenPeriod *period);
bool period_equal(const OpenPeriod *a, const OpenPeriod *b);
/* Whether they make for the same status and reason. A further hit in a live lane usually does. */
bool period_same_status(const OpenPeriod *a, const OpenPeriod *b, bool lane_is_live);

void period_encode(GByteArray *out, const OpenPeriod *period);
/* For g_free; NULL if no open period follows. */
OpenPeriod *period_decode(Unpacker *packed);

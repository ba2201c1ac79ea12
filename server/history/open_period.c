#include "history/open_period.h"

#define AT(member) offsetof(OpenPeriod, member)
#define WITHIN(ref, member) (AT(ref) + offsetof(ReportRef, member))
#define REF_AT(s) WITHIN(s, at.position), WITHIN(s, at.commit), WITHIN(s, report), WITHIN(s, received_at)

/* The stored form: the count of required checks, these members, and the required checks. */
/* clang-format off */
static const size_t STORED[] = {
    AT(issue), AT(number),
    REF_AT(last_clean), REF_AT(first_hit), REF_AT(last_hit), REF_AT(first_clean), REF_AT(fixed),
    AT(absent), AT(needed), AT(flaky), AT(hits), AT(misses), AT(times_regressed), AT(unrelated_commits), AT(forked_at), AT(runs_at_fix),
    REF_AT(lost_first_clean), REF_AT(lost_fix), AT(shards), AT(short_hits),
};
/* clang-format on */

static size_t period_size(const OpenPeriod *period) {
    return sizeof *period + period->check_count * sizeof(RequiredCheck);
}

OpenPeriod *period_with_checks(OpenPeriod *period, const GArray *checks) {
    period->check_count = checks->len;
    period = g_realloc(period, period_size(period));
    memcpy(period->checks, checks->data, checks->len * sizeof(RequiredCheck));
    return period;
}

OpenPeriod *period_copy(const OpenPeriod *period) {
    return g_memdup2(period, period_size(period));
}

bool period_equal(const OpenPeriod *a, const OpenPeriod *b) {
    return a->check_count == b->check_count && memcmp(a, b, period_size(a)) == 0;
}

static bool same_report_ref(ReportRef a, ReportRef b) {
    return a.report == b.report && commit_compare(a.at, b.at) == 0;
}

bool period_same_status(const OpenPeriod *a, const OpenPeriod *b, bool lane_is_live) {
    if ((!lane_is_live || a->fixed.report) && !same_report_ref(a->last_hit, b->last_hit))
        return false;
    return same_report_ref(a->last_clean, b->last_clean) && same_report_ref(a->first_hit, b->first_hit) &&
           same_report_ref(a->first_clean, b->first_clean) && same_report_ref(a->fixed, b->fixed) &&
           a->absent == b->absent && a->needed == b->needed && a->flaky == b->flaky &&
           same_report_ref(a->lost_fix, b->lost_fix) && !a->unrelated_commits == !b->unrelated_commits &&
           (!a->flaky || (a->hits == b->hits && a->misses == b->misses));
}

void period_encode(GByteArray *out, const OpenPeriod *period) {
    pack_int(out, period->check_count);
    for (size_t i = 0; i < G_N_ELEMENTS(STORED); i++)
        pack_int(out, G_STRUCT_MEMBER(const int64_t, period, STORED[i]));
    for (const RequiredCheck *check = period->checks; check < period->checks + period->check_count; check++) {
        pack_int(out, check->scope);
        pack_int(out, check->kind);
        pack_int(out, check->processes);
        pack_int(out, check->shard);
    }
}

OpenPeriod *period_decode(Unpacker *packed) {
    size_t count = unpack_count(packed, PACKED_INT);
    g_autofree OpenPeriod *period = g_malloc(sizeof *period + count * sizeof(RequiredCheck));
    period->check_count = (int64_t)count;
    for (size_t i = 0; i < G_N_ELEMENTS(STORED); i++)
        G_STRUCT_MEMBER(int64_t, period, STORED[i]) = unpack_int(packed);
    for (RequiredCheck *check = period->checks; check < period->checks + count; check++) {
        check->scope = unpack_int(packed);
        check->kind = unpack_int(packed);
        check->processes = unpack_int(packed);
        check->shard = unpack_int(packed);
    }
    return packed->damaged ? NULL : g_steal_pointer(&period);
}

#include "history/tracker.h"

#include "base/ids.h"
#include "history/carried_checks.h"

#include <math.h>

/* The chance, at most, that a flaky issue is called fixed while it is not. */
#define FALSE_FIX_RISK 0.01

bool predates_without_commit(const Lookups *lookups, ReportRef report, ReportRef other) {
    return report.received_at < other.received_at && !lookups->is_named(lookups->context, report.at);
}

/* Counts the runs that made one check without a hit. */
static RunCounts count_absences(const CommitRuns *runs_at, int64_t issue, const RequiredCheck *check, LaneTraits lane,
                                const Lookups *lookups) {
    RunCounts counts = {0};
    g_autoptr(Scope) scope = lookups->scope(lookups->context, check->scope);
    for (unsigned i = 0; i < runs_at->runs->len; i++) {
        LaneRun *lane_run = commit_run(runs_at, i);
        if (lane_run_hit(lane_run, issue))
            continue;
        Doubt doubt = lane_run_covers(lane_run, lane, scope, check);
        if (!doubt.cause && (!counts.absences++ || lane_run->ref.report < counts.clean.report))
            counts.clean = lane_run->ref;
        /* The check's own shard knows best why it failed. */
        if (doubt.cause && (!counts.doubt.cause || lane_run_has_shard(lane_run, check->shard)))
            counts.doubt = doubt;
    }
    return counts;
}

RunCounts count_runs(const CommitRuns *runs_at, int64_t issue, const RequiredCheck *checks, size_t check_count,
                     LaneTraits lane, const Lookups *lookups) {
    unsigned hits = 0;
    for (unsigned i = 0; i < runs_at->runs->len; i++)
        hits += lane_run_hit(commit_run(runs_at, i), issue) != NULL;
    RunCounts counts = {.doubt.cause = check_count ? DOUBT_NONE : DOUBT_DAMAGED};
    /* Different shards make different checks, so the check that was made least often decides. */
    for (size_t i = 0; hits < runs_at->runs->len && i < check_count && (!i || counts.absences); i++) {
        RunCounts own = count_absences(runs_at, issue, &checks[i], lane, lookups);
        if (!i || own.absences < counts.absences ||
            (own.absences == counts.absences && own.clean.report > counts.clean.report))
            counts = own;
    }
    counts.hits = hits;
    counts.hit = hits ? commit_runs_hit(runs_at, issue) : (ReportRef){0};
    return counts;
}

Checkpoint *checkpoint_new(int64_t serial, int64_t position, int64_t runs) {
    Checkpoint *checkpoint = g_new(Checkpoint, 1);
    *checkpoint = (Checkpoint){serial, position, runs, g_ptr_array_new_with_free_func(g_free)};
    return checkpoint;
}

void checkpoint_free(Checkpoint *checkpoint) {
    if (checkpoint)
        g_ptr_array_unref(checkpoint->open);
    g_free(checkpoint);
}

/* An open period moves in memory when its required checks change. */
typedef struct {
    OpenPeriod *period;
} Slot;

struct Tracker {
    LaneTraits lane;
    const Lookups *lookups;
    LanePast past;
    CommitRef previous; /* the commit that it read last */
    int64_t runs;       /* runs that checked anything */
    GPtrArray *all;     /* of Slot */
    GHashTable *latest; /* each issue's last Slot */
    GPtrArray *open;    /* those that are not fixed */
};

/* Takes the open period. */
static Slot *add_period(Tracker *tracker, OpenPeriod *period) {
    Slot *slot = g_new(Slot, 1);
    slot->period = period;
    g_ptr_array_add(tracker->all, slot);
    g_hash_table_insert(tracker->latest, GSIZE_TO_POINTER(period->issue), slot);
    if (!period->fixed.report)
        g_ptr_array_add(tracker->open, slot);
    return slot;
}

static OpenPeriod *period_at(const GPtrArray *slots, unsigned index) {
    return ((Slot *)slots->pdata[index])->period;
}

Tracker *tracker_new(LaneTraits lane, const Lookups *lookups, const Checkpoint *start, LanePast past) {
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){.lane = lane,
                         .lookups = lookups,
                         .past = past,
                         .previous = past.last_commit,
                         .runs = start->runs,
                         .all = g_ptr_array_new_with_free_func(g_free),
                         .latest = g_hash_table_new(NULL, NULL),
                         .open = g_ptr_array_new()};
    for (unsigned i = 0; i < start->open->len; i++)
        add_period(tracker, period_copy(start->open->pdata[i]));
    return tracker;
}

static Slot *latest_period(Tracker *tracker, int64_t issue) {
    Slot *slot = g_hash_table_lookup(tracker->latest, GSIZE_TO_POINTER(issue));
    OpenPeriod *past = slot ? NULL : tracker->past.last_period(tracker->past.context, issue);
    return past ? add_period(tracker, past) : slot;
}

static bool descends(const Tracker *tracker, const CommitRuns *runs_at, ReportRef earlier) {
    return tracker->lookups->descends(tracker->lookups->context, runs_at->at, earlier.at);
}

static RunCounts count_for(const Tracker *tracker, const CommitRuns *runs_at, const OpenPeriod *period) {
    return count_runs(runs_at, period->issue, period->checks, period->check_count, tracker->lane, tracker->lookups);
}

/* Until a commit has the fix again. */
static void lose_fix(Tracker *tracker, const CommitRuns *runs_at, Slot *slot) {
    OpenPeriod *period = slot->period;
    period->lost_first_clean = period->first_clean;
    period->lost_fix = period->fixed;
    period->first_clean = period->fixed = (ReportRef){0};
    period->absent = period->unrelated_commits = 0;
    period->forked_at = runs_at->at.position;
    g_ptr_array_add(tracker->open, slot);
}

static void forget_lost_fix(OpenPeriod *period) {
    period->lost_first_clean = period->lost_fix = (ReportRef){0};
}

/* The first clean commit is the one with the fix; later absences only made it sure. */
static bool regain_fix(const Tracker *tracker, const CommitRuns *runs_at, OpenPeriod *period) {
    if (!period->lost_fix.report || !descends(tracker, runs_at, period->lost_first_clean))
        return false;
    period->first_clean = period->lost_first_clean;
    period->fixed = period->lost_fix;
    period->absent = period->needed;
    period->forked_at = runs_at->at.position;
    forget_lost_fix(period);
    return true;
}

/* A clean side commit leaves a fix alone, or else each would reopen the races that were fixed lately. */
static bool lacks_fix(const Tracker *tracker, const CommitRuns *runs_at, const OpenPeriod *period) {
    return !descends(tracker, runs_at, period->first_clean) &&
           (descends(tracker, runs_at, period->first_hit) || descends(tracker, runs_at, period->last_hit)) &&
           !count_for(tracker, runs_at, period).absences;
}

/* A fork bears on the open periods, and on those that were fixed after the commit that it starts from. */
static void track_fork(Tracker *tracker, const CommitRuns *runs_at) {
    int64_t fork_point = tracker->past.fork_point(tracker->past.context, runs_at->at);
    g_autoptr(GArray) issues = tracker->past.issues_since(tracker->past.context, fork_point);
    for (unsigned i = 0; i < tracker->all->len; i++)
        if (period_end(period_at(tracker->all, i)) >= fork_point)
            ids_add(issues, period_at(tracker->all, i)->issue);
    ids_sort(issues);
    for (unsigned i = 0; i < issues->len; i++) {
        Slot *slot = latest_period(tracker, ids_at(issues, i));
        OpenPeriod *period = slot ? slot->period : NULL;
        if (!period || (period->fixed.report && period->fixed.at.position < fork_point))
            continue;
        period->forked_at = runs_at->at.position;
        if (period->fixed.report && lacks_fix(tracker, runs_at, period))
            lose_fix(tracker, runs_at, slot);
    }
}

/* On a straight line nothing can change, which saves a walk back to each period's last hit. */
static void track_ancestry(Tracker *tracker, const CommitRuns *runs_at) {
    bool is_fork = tracker->previous.commit && !descends(tracker, runs_at, (ReportRef){tracker->previous});
    tracker->previous = runs_at->at;
    if (is_fork)
        track_fork(tracker, runs_at);
    for (unsigned i = tracker->open->len; i-- > 0;) {
        OpenPeriod *period = period_at(tracker->open, i);
        if (period->unrelated_commits > REWRITTEN_AFTER && !is_fork)
            continue;
        if (regain_fix(tracker, runs_at, period))
            g_ptr_array_remove_index_fast(tracker->open, i);
        else if (is_fork || period->unrelated_commits)
            period->unrelated_commits =
                descends(tracker, runs_at, period->last_hit) ? 0 : period->unrelated_commits + 1;
    }
}

int64_t absences_needed(const OpenPeriod *period) {
    int64_t needed = 1;
    for (int64_t i = 0; i < period->check_count; i++)
        if (period->checks[i].kind == KIND_RACE || period->checks[i].kind == KIND_BARRIER)
            needed = TIMING_ABSENCES;
    if (!period->flaky || !period->misses)
        return needed;
    double miss_rate = (double)period->misses / (double)(period->hits + period->misses);
    /* Less a little, so that rounding can't turn an exact 2 into 3. */
    return MAX(needed, (int64_t)ceil(log(FALSE_FIX_RISK) / log(miss_rate) - 1e-9));
}

/* The open period that a hit at this commit belongs to; NULL if it is an old log of one that has ended. */
static Slot *period_for_hit(Tracker *tracker, const CommitRuns *runs_at, int64_t issue, ReportRef hit) {
    Slot *slot = latest_period(tracker, issue);
    OpenPeriod *last = slot ? slot->period : NULL;
    if (last && !last->fixed.report)
        return slot;
    if (last && predates_without_commit(tracker->lookups, hit, last->fixed))
        return NULL;
    if (last && !descends(tracker, runs_at, last->fixed)) {
        /* This commit never had the fix, so nothing has come back. */
        lose_fix(tracker, runs_at, slot);
        return slot;
    }
    OpenPeriod *next = g_new0(OpenPeriod, 1);
    *next = (OpenPeriod){.issue = issue, .number = last ? last->number + 1 : 0, .first_hit = hit};
    if (last && !last->flaky) {
        next->times_regressed = last->times_regressed + 1;
        next->hits = last->hits;
        next->misses = last->misses + last->absent + (tracker->runs - last->runs_at_fix);
    }
    return add_period(tracker, next);
}

static void track_hit(Tracker *tracker, const CommitRuns *runs_at, int64_t issue) {
    g_autoptr(GArray) checks = required_checks(runs_at, issue);
    RunCounts counts =
        count_runs(runs_at, issue, (const RequiredCheck *)checks->data, checks->len, tracker->lane, tracker->lookups);
    Slot *slot = period_for_hit(tracker, runs_at, issue, counts.hit);
    if (!slot)
        return;
    carry_checks(checks, slot->period, runs_at, tracker->lane, tracker->lookups);
    OpenPeriod *period = slot->period = period_with_checks(slot->period, checks);
    forget_lost_fix(period);
    period->last_hit = counts.hit;
    period->first_clean = (ReportRef){0};
    period->hits += counts.hits;
    period->misses += period->absent + counts.absences;
    period->absent = period->unrelated_commits = 0;
    period->flaky |= counts.absences > 0 || period->times_regressed >= 2;
    period->needed = absences_needed(period);
}

/* Gives whether the open period has ended. */
static bool track_silence(Tracker *tracker, const CommitRuns *runs_at, OpenPeriod *period) {
    RunCounts counts = count_for(tracker, runs_at, period);
    if (!counts.absences || predates_without_commit(tracker->lookups, counts.clean, period->last_hit))
        return false;
    /* A commit whose ancestry is unknown can hide a fork. */
    if (!period->unrelated_commits && !descends(tracker, runs_at, period->last_hit)) {
        period->unrelated_commits = 1;
        period->forked_at = runs_at->at.position;
    }
    if (period->unrelated_commits && period->unrelated_commits <= REWRITTEN_AFTER)
        return false;
    if (!period->absent)
        period->first_clean = counts.clean;
    period->absent += counts.absences;
    if (period->absent < period->needed)
        return false;
    period->fixed = counts.clean;
    period->runs_at_fix = tracker->runs;
    forget_lost_fix(period);
    return true;
}

void tracker_read_commit(Tracker *tracker, const CommitRuns *runs_at) {
    track_ancestry(tracker, runs_at);
    g_autoptr(GArray) issues = commit_runs_issues(runs_at);
    for (unsigned i = 0; issues && i < issues->len; i++)
        track_hit(tracker, runs_at, g_array_index(issues, int64_t, i));

    int64_t runs_before = tracker->runs;
    for (unsigned i = 0; i < runs_at->runs->len; i++)
        tracker->runs += lane_run_checked_anything(commit_run(runs_at, i));
    if (tracker->runs == runs_before || !tracker->lane.names_test)
        return;
    for (unsigned i = tracker->open->len; i-- > 0;) {
        OpenPeriod *period = period_at(tracker->open, i);
        if (period->last_hit.at.commit != runs_at->at.commit && track_silence(tracker, runs_at, period))
            g_ptr_array_remove_index_fast(tracker->open, i);
    }
}

Checkpoint *tracker_checkpoint(const Tracker *tracker, int64_t serial, int64_t position) {
    Checkpoint *checkpoint = checkpoint_new(serial, position, tracker->runs);
    for (unsigned i = 0; i < tracker->open->len; i++)
        g_ptr_array_add(checkpoint->open, period_copy(period_at(tracker->open, i)));
    return checkpoint;
}

GPtrArray *tracker_finish(Tracker *tracker) {
    GPtrArray *periods = g_ptr_array_new_full(tracker->all->len, g_free);
    for (unsigned i = 0; i < tracker->all->len; i++)
        g_ptr_array_add(periods, period_at(tracker->all, i));
    g_ptr_array_unref(tracker->all);
    g_hash_table_unref(tracker->latest);
    g_ptr_array_unref(tracker->open);
    g_free(tracker);
    return periods;
}

#include "app/history/lane_update.h"

#include "store/history/open_period.h"

enum { COMMITS_PER_CHECKPOINT = 8 };

static int compare_periods(const OpenPeriod *a, int64_t issue, int64_t number) {
    return ids_compare(&a->issue, &issue) ?: ids_compare(&a->number, &number);
}

static int compare_period_pointers(const void *a, const void *b) {
    const OpenPeriod *other = *(OpenPeriod *const *)b;
    return compare_periods(*(OpenPeriod *const *)a, other->issue, other->number);
}

static unsigned lower_bound(const GPtrArray *sorted, int64_t issue, int64_t number) {
    unsigned first = 0, end = sorted->len;
    while (first < end) {
        unsigned middle = first + (end - first) / 2;
        if (compare_periods(sorted->pdata[middle], issue, number) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static const OpenPeriod *counterpart(const GPtrArray *sorted, const OpenPeriod *period) {
    unsigned index = lower_bound(sorted, period->issue, period->number);
    const OpenPeriod *found = index < sorted->len ? sorted->pdata[index] : NULL;
    return found && compare_periods(found, period->issue, period->number) == 0 ? found : NULL;
}

unsigned lane_update_find(const LaneUpdate *update, int64_t issue) {
    return lower_bound(update->periods, issue, 0);
}

static bool has_moved(const LaneUpdate *update, int64_t issue) {
    return ids_find(update->moved, issue) >= 0;
}

bool lane_update_keeps(const LaneUpdate *update, const OpenPeriod *stored) {
    int64_t start = has_moved(update, stored->issue) ? update->moved_start : update->start;
    return start == POSITION_END || (period_end(stored) < start && !counterpart(update->periods, stored));
}

/* One reading of a lane: for the issues that have moved, or for all others. */
typedef struct {
    HistoryReader *reader;
    const Lane *lane;
    LaneUpdate *update;
    bool for_moved;
    int64_t changed_from; /* a position */
    Checkpoint *start;
    GPtrArray *stored; /* of OpenPeriod: those that it replaces */
} Tracking;

static void tracking_clear(Tracking *tracking) {
    g_clear_pointer(&tracking->start, checkpoint_free);
    g_clear_pointer(&tracking->stored, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracking, tracking_clear)

/* Keeps the periods of the issues that have moved, or those of the others. */
static void keep_periods(GPtrArray *periods, const LaneUpdate *update, bool of_moved) {
    for (unsigned i = periods->len; i-- > 0;)
        if (has_moved(update, ((const OpenPeriod *)periods->pdata[i])->issue) != of_moved)
            g_ptr_array_remove_index_fast(periods, i);
}

static GPtrArray *load_stored(const Tracking *tracking, int64_t from_position) {
    Db *db = tracking->reader->db;
    const GArray *moved = tracking->update->moved;
    if (!tracking->for_moved) {
        GPtrArray *periods = periods_from(db, tracking->lane->id, from_position);
        keep_periods(periods, tracking->update, false);
        return periods;
    }
    GPtrArray *periods = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < moved->len; i++)
        g_ptr_array_extend_and_steal(periods,
                                     issue_periods_from(db, tracking->lane->id, ids_at(moved, i), from_position));
    return periods;
}

/* A checkpoint lacks the periods that were fixed by then. If such a fix was withdrawn since, it is of no use. */
static bool accounts_for(const Checkpoint *checkpoint, const GPtrArray *stored) {
    unsigned begun = 0;
    for (unsigned i = 0; i < stored->len; i++)
        begun += ((const OpenPeriod *)stored->pdata[i])->first_hit.at.position < checkpoint->position;
    return begun == checkpoint->open->len;
}

static void find_start(Tracking *tracking, int64_t upto) {
    do {
        tracking_clear(tracking);
        tracking->start = checkpoint_load(tracking->reader->db, tracking->lane->id, upto);
        keep_periods(tracking->start->open, tracking->update, tracking->for_moved);
        tracking->stored = load_stored(tracking, tracking->start->position);
        upto = tracking->start->serial ? tracking->start->position - 1 : POSITION_START;
    } while (tracking->start->serial && !accounts_for(tracking->start, tracking->stored));
}

static OpenPeriod *load_past(void *context, int64_t issue) {
    Tracking *tracking = context;
    const Checkpoint *start = tracking->start;
    OpenPeriod *past =
        start->serial ? period_last_before(tracking->reader->db, tracking->lane->id, issue, start->position) : NULL;
    if (past)
        g_ptr_array_add(tracking->stored, period_copy(past));
    return past;
}

static GArray *issues_since(void *context, int64_t position) {
    const Tracking *tracking = context;
    GArray *issues = ids_new();
    g_autoptr(GPtrArray) periods = position < tracking->start->position ? load_stored(tracking, position) : NULL;
    for (unsigned i = 0; periods && i < periods->len; i++)
        ids_add(issues, ((const OpenPeriod *)periods->pdata[i])->issue);
    return issues;
}

static int64_t fork_point(void *context, CommitRef at) {
    const Tracking *tracking = context;
    HistoryReader *reader = tracking->reader;
    g_auto(RunCursor) cursor = cursor_backwards(reader, tracking->lane, commit_before(at));
    for (; cursor.has_next; cursor.has_next = result_row_next(cursor.query, &cursor.next))
        if (reader->lookups.descends(reader, at, cursor.next.ref.at))
            return cursor.next.ref.at.position;
    return POSITION_START;
}

static Tracker *start_tracker(Tracking *tracking) {
    LanePast past = {tracking, .last_period = load_past, .issues_since = issues_since, .fork_point = fork_point};
    g_autoptr(GArray) last =
        lane_commits(tracking->reader->db, tracking->lane->id, (CommitRef){tracking->start->position, 0}, 1);
    if (last->len)
        past.last_commit = g_array_index(last, CommitRef, 0);
    return tracker_new(lane_traits(tracking->lane), &tracking->reader->lookups, tracking->start, past);
}

static ReportRef find_last_clean(const Tracking *tracking, const OpenPeriod *period, const OpenPeriod *stored) {
    CommitRef first = period->first_hit.at;
    if (stored && stored->first_hit.report == period->first_hit.report && first.position < tracking->changed_from)
        return stored->last_clean;
    g_autoptr(CommitRuns) runs_at = reader_runs_at(tracking->reader, tracking->lane, first);
    if (!runs_at)
        return (ReportRef){0};
    g_autoptr(GArray) checks = required_checks(runs_at, period->issue);
    CleanSearch search = {period->issue, (const RequiredCheck *)checks->data, checks->len, first, .but_upto = true,
                          .wanted = 1};
    return reader_search_clean(tracking->reader, tracking->lane, search).clean;
}

/* Adds the tracker's periods to the update, with how they differ from the stored ones. */
static void finish_tracker(const Tracking *tracking, Tracker *tracker) {
    LaneUpdate *update = tracking->update;
    const Lane *lane = tracking->lane;
    bool is_live = !lane->retired_by && !lane->auto_retired && !lane->imported;
    GPtrArray *periods = tracker_finish(tracker);
    g_ptr_array_sort(periods, compare_period_pointers);
    g_ptr_array_sort(tracking->stored, compare_period_pointers);
    for (unsigned i = 0; i < periods->len; i++) {
        OpenPeriod *period = periods->pdata[i];
        const OpenPeriod *stored = counterpart(tracking->stored, period);
        period->last_clean = find_last_clean(tracking, period, stored);
        if (!stored || !period_equal(stored, period))
            g_ptr_array_add(update->changed, period);
        if (!stored || !period_same_status(stored, period, is_live))
            g_ptr_array_add(update->changed_status, period);
    }
    for (unsigned i = 0; i < tracking->stored->len; i++) {
        const OpenPeriod *stored = tracking->stored->pdata[i];
        if (!counterpart(periods, stored)) {
            OpenPeriod *removed = period_copy(stored);
            g_ptr_array_add(update->removed, removed);
            g_ptr_array_add(update->changed_status, removed);
        }
    }
    g_ptr_array_extend_and_steal(update->periods, periods);
}

static void add_checkpoint(GPtrArray *checkpoints, Checkpoint *latest) {
    for (unsigned i = checkpoints->len; i-- > 0;)
        if (!checkpoint_is_kept(((Checkpoint *)checkpoints->pdata[i])->serial, latest->serial))
            g_ptr_array_remove_index(checkpoints, i);
    g_ptr_array_add(checkpoints, latest);
}

static void track_changed_reports(HistoryReader *reader, const Lane *lane, LaneUpdate *update, bool to_store) {
    g_auto(Tracking) tracking = {reader, lane, update, .changed_from = lane->earliest};
    find_start(&tracking, lane->earliest);
    update->start = tracking.start->position;
    Tracker *tracker = start_tracker(&tracking);
    int64_t serial = tracking.start->serial, previous = update->start, since_checkpoint = 0;
    g_auto(RunCursor) cursor = cursor_forwards(reader, lane, update->start);
    cursor.but_issues = update->moved;
    for (CommitRuns *runs_at; (runs_at = cursor_next(&cursor)); commit_runs_free(runs_at)) {
        if (to_store && since_checkpoint >= COMMITS_PER_CHECKPOINT && runs_at->at.position > previous) {
            add_checkpoint(update->checkpoints, tracker_checkpoint(tracker, ++serial, runs_at->at.position));
            since_checkpoint = 0;
        }
        tracker_read_commit(tracker, runs_at);
        previous = runs_at->at.position;
        since_checkpoint++;
    }
    finish_tracker(&tracking, tracker);
}

static GHashTable *sites_of_issues(Db *db, const GArray *issues) {
    GHashTable *issues_by_site = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < issues->len; i++) {
        g_autoptr(GArray) sites = issue_site_ids(db, ids_at(issues, i));
        for (unsigned n = 0; n < sites->len; n++)
            g_hash_table_insert(issues_by_site, GSIZE_TO_POINTER(ids_at(sites, n)),
                                GSIZE_TO_POINTER(ids_at(issues, i)));
    }
    return issues_by_site;
}

static void track_until(Tracker *tracker, RunCursor *cursor, int64_t position) {
    while (cursor->has_next && cursor->next.ref.at.position < position) {
        g_autoptr(CommitRuns) runs_at = cursor_next(cursor);
        tracker_read_commit(tracker, runs_at);
    }
}

/* Tracks the moved issues up to each checkpoint in turn, and puts their periods into it. */
static void mend_checkpoints(Tracker *tracker, RunCursor *cursor, const LaneUpdate *update,
                             const GPtrArray *checkpoints) {
    for (unsigned i = 0; i < checkpoints->len; i++) {
        Checkpoint *checkpoint = checkpoints->pdata[i];
        track_until(tracker, cursor, checkpoint->position);
        g_autoptr(Checkpoint) of_moved = tracker_checkpoint(tracker, checkpoint->serial, checkpoint->position);
        keep_periods(checkpoint->open, update, false);
        g_ptr_array_extend_and_steal(checkpoint->open, g_ptr_array_ref(of_moved->open));
    }
}

static void track_moved_issues(HistoryReader *reader, const Lane *lane, LaneUpdate *update, int64_t moved_from,
                               bool to_store) {
    g_auto(Tracking) tracking = {reader, lane, update, .for_moved = true,
                                 .changed_from = MIN(moved_from, lane->earliest)};
    find_start(&tracking, MIN(moved_from, update->start));
    update->moved_start = tracking.start->position;
    if (to_store)
        g_ptr_array_extend_and_steal(update->mended,
                                     checkpoints_between(reader->db, lane->id, update->moved_start, update->start));
    Tracker *tracker = start_tracker(&tracking);
    g_autoptr(GHashTable) sites = sites_of_issues(reader->db, update->moved);
    g_auto(RunCursor) cursor = cursor_forwards(reader, lane, update->moved_start);
    cursor.only_sites = sites;
    mend_checkpoints(tracker, &cursor, update, update->mended);
    mend_checkpoints(tracker, &cursor, update, update->checkpoints);
    track_until(tracker, &cursor, POSITION_END);
    finish_tracker(&tracking, tracker);
}

LaneUpdate *lane_update_new(HistoryReader *reader, const Lane *lane, bool to_store) {
    int64_t moved_from = POSITION_END;
    LaneUpdate *update = g_new(LaneUpdate, 1);
    *update = (LaneUpdate){.start = POSITION_END,
                           .moved = lane_moved_issues(reader->db, lane->id, &moved_from),
                           .periods = g_ptr_array_new_with_free_func(g_free),
                           .checkpoints = g_ptr_array_new_with_free_func((GDestroyNotify)checkpoint_free),
                           .mended = g_ptr_array_new_with_free_func((GDestroyNotify)checkpoint_free),
                           .changed = g_ptr_array_new(),
                           .removed = g_ptr_array_new_with_free_func(g_free),
                           .changed_status = g_ptr_array_new()};
    if (lane->earliest != POSITION_END)
        track_changed_reports(reader, lane, update, to_store);
    if (update->moved->len) {
        track_moved_issues(reader, lane, update, moved_from, to_store);
        g_ptr_array_sort(update->periods, compare_period_pointers);
    }
    return update;
}

void lane_update_free(LaneUpdate *update) {
    if (!update)
        return;
    g_array_unref(update->moved);
    g_ptr_array_unref(update->periods);
    g_ptr_array_unref(update->checkpoints);
    g_ptr_array_unref(update->mended);
    g_ptr_array_unref(update->changed);
    g_ptr_array_unref(update->removed);
    g_ptr_array_unref(update->changed_status);
    g_free(update);
}

#include "app/history/lane_state.h"

#include "app/history/explain.h"
#include "base/text.h"
#include "history/lane_check.h"

#include <inttypes.h>

LaneWatch lane_watch_begin(BranchView *view, const Project *project, int64_t now) {
    CommitView *latest = commit_view_latest(view);
    return (LaneWatch){view, latest, stand_ins_new(latest), g_str_equal(view->name, project->default_branch), now};
}

void lane_watch_clear(LaneWatch *watch) {
    stand_ins_free(watch->stand_ins);
    commit_view_free(watch->latest);
}

void lane_health_clear(LaneHealth *health) {
    g_string_free(health->reason, true);
    commit_runs_free(health->last_turn);
}

static int64_t last_arrival(const CommitRuns *runs_at) {
    int64_t last = INT64_MIN;
    for (unsigned i = 0; i < runs_at->runs->len; i++)
        last = MAX(last, commit_run(runs_at, i)->ref.received_at);
    return last;
}

/* A nightly job tests the same commit again on a quiet day, and last night's run doesn't make up for tonight's. */
static CommitRuns *load_last_turn(HistoryReader *reader, const Lane *lane) {
    CommitRuns *runs_at = reader_last_runs(reader, lane);
    if (!runs_at)
        return NULL;
    int64_t last = last_arrival(runs_at);
    for (unsigned i = runs_at->runs->len; i-- > 0;)
        if (last - commit_run(runs_at, i)->ref.received_at >= TURN_GAP)
            g_array_remove_index(runs_at->runs, i);
    return runs_at;
}

static const LaneRun *deciding_run(const LaneHealth *health) {
    for (unsigned i = 0; i < health->last_turn->runs->len; i++)
        if (commit_run(health->last_turn, i)->ref.report == health->deciding.report)
            return commit_run(health->last_turn, i);
    return commit_run(health->last_turn, 0);
}

/* Held against itself, a turn falls short only where something is broken. */
static LaneState judge_last_turn(const Lane *lane, LaneHealth *health) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, health->last_turn);
    LaneCheck check = lane_check(runs, health->last_turn, lane_traits(lane), (Leeway){0});
    g_autofree char *why = doubt_text(&check.doubt);
    if (check.head.report)
        health->deciding = check.head;
    if (check.thoroughness == CHECKED_FULLY)
        add_sentence(health->reason, "Its last run was checked to the end.");
    else
        add_sentence(health->reason, "In its last report, %s.", why);
    if (check.thoroughness >= CHECKED_UP_TO_FAULT || doubt_is_of_lost_records(&check.doubt))
        return LANE_REPORTING;
    if (!lane_run_never_started(deciding_run(health)))
        return LANE_BROKEN;
    add_sentence(health->reason, "If that job now has other labels, retire this lane on the Lanes page.");
    return LANE_NEVER_STARTED;
}

static char *duration_text(int64_t seconds) {
    int64_t hours = (seconds + HOUR / 2) / HOUR, days = (seconds + DAY / 2) / DAY;
    return hours < 48 ? g_strdup_printf("%" PRId64 " hours", hours) : g_strdup_printf("%" PRId64 " days", days);
}

static void explain_missing(const LaneWatch *watch, GString *reason, Schedule schedule) {
    g_autofree char *silence = duration_text(watch->now - schedule.last_at);
    g_autofree char *interval = duration_text(schedule.interval);
    if (schedule.late && schedule.interval)
        add_sentence(reason, "It usually reports every %s, and hasn't for %s.", interval, silence);
    else if (schedule.late)
        add_sentence(reason, "It hasn't reported for %s.", silence);
    if (schedule.behind)
        add_sentence(reason, "Its last report is %u commit%s behind.", schedule.behind, text_plural(schedule.behind));
    add_sentence(reason, "See whether its job still runs, or retire the lane.");
}

/* All zero if no report is expected of the lane now. */
static Schedule expected_schedule(LaneWatch *watch, const Lane *lane, const CommitRuns *last_turn) {
    bool has_just_reported =
        last_turn->at.commit == watch->latest->top.commit && watch->now - last_arrival(last_turn) < TURN_GAP;
    if (has_just_reported || stand_in_since(watch->stand_ins, lane))
        return (Schedule){0};
    Schedule schedule = stand_ins_schedule(watch->stand_ins, lane, watch->now);
    /* Nobody expects a pull request to go on reporting, nor a log that was uploaded by hand to be followed by more. */
    schedule.late &= schedule.interval || (watch->is_default_branch && *lane->test);
    return schedule;
}

static void explain_retired(GString *reason, const Lane *lane) {
    if (lane->retired_by)
        add_sentence(reason, "Retired by %s.", lane->retired_by);
    else if (lane->imported)
        add_sentence(reason, "Retired, since it has only old logs that were imported; a new report brings it back.");
    else
        add_sentence(reason, "Retired after %d commits and %d days without a report; its next one brings it back.",
                     RETIRE_AFTER_COMMITS, RETIRE_AFTER_DAYS);
}

static LaneState judge(LaneWatch *watch, const Lane *lane, LaneHealth *health) {
    if (branch_lane_is_retired(watch->view, lane)) {
        explain_retired(health->reason, lane);
        return LANE_RETIRED;
    }
    const Lane *successor = stand_in_that_replaced(watch->stand_ins, lane);
    if (successor) {
        g_autofree char *name = lane_name(successor);
        add_sentence(health->reason, "%s has reported in its place.", name);
        return LANE_REPLACED;
    }
    Schedule schedule = expected_schedule(watch, lane, health->last_turn);
    if (!schedule.late && !schedule.missing)
        return judge_last_turn(lane, health);
    explain_missing(watch, health->reason, schedule);
    health->may_be_queued = !schedule.late && !schedule.given_up;
    return LANE_MISSING;
}

LaneHealth lane_health(LaneWatch *watch, const Lane *lane) {
    LaneHealth health = {.reason = g_string_new(""), .last_turn = load_last_turn(watch->view->reader, lane)};
    if (health.last_turn) {
        health.deciding = most_thorough_run(health.last_turn)->ref;
        health.state = judge(watch, lane, &health);
    }
    return health;
}

json_t *lane_last_report_json(const LaneWatch *watch, const Lane *lane, const LaneHealth *health) {
    if (!health->last_turn)
        return json_null();
    const LaneRun *run = deciding_run(health);
    for (unsigned i = 0; health->state != LANE_BROKEN && !run->hits && i < health->last_turn->runs->len; i++)
        if (commit_run(health->last_turn, i)->hits)
            run = commit_run(health->last_turn, i);
    json_t *report = report_ref_json(watch->view->db, run->ref);
    json_object_update_new(report, lane_run_outcome_json(watch->view->db, lane->id, run));
    return report;
}

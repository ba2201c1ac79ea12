#include "app/bisect/bisect.h"

#include "app/bisect/trial.h"
#include "app/causes/suspects.h"
#include "app/grouping/queue.h"
#include "app/history.h"
#include "app/history/explain.h"
#include "app/source/wanted.h"
#include "base/clock.h"
#include "base/text.h"
#include "history/lane_result.h"
#include "store/bisect/bisect.h"
#include "store/triage/activity.h"

#include <inttypes.h>

/* As many as the CI script has weights for. */
enum { SUSPECTS_TO_TRY = 3 };
enum { UNFINISHED_KEPT = 14 * DAY };

static json_t *commit_at(const json_t *range, const char *end) {
    return json_object_get(json_object_get(range, end), "commit");
}

/* Sets last_clean, first_bad, and the suspects that there is a reason for. */
static void set_search(json_t *plan, Db *db, const Project *project, int64_t issue_id, const char *branch) {
    json_auto_t *status = history_status_json(db, project, issue_id, branch);
    json_auto_t *causes = suspects_json(db, project, issue_id, status, SUSPECTS_TO_TRY);
    const json_t *range = json_object_get(causes, "break"), *ranked = json_object_get(range, "suspects");
    json_t *suspects = json_array();
    for (size_t i = 0; i < json_array_size(ranked); i++) {
        const json_t *suspect = json_array_get(ranked, i);
        if (suspect_touched_stacks(suspect))
            json_array_append(suspects, json_object_get(suspect, "commit"));
    }
    json_object_update_new(plan, json_pack("{sO? sO? so}", "last_clean", commit_at(range, "from"), "first_bad",
                                           commit_at(range, "to"), "suspects", suspects));
}

json_t *bisect_start(Db *db, const Bisector *bisector, int64_t issue_id, const char *branch, int64_t min_runs,
                     GError **error) {
    const Project *project = bisector->project;
    g_autoptr(BranchView) view = branch_view_new(db, project->id, branch);
    g_autoptr(BranchStatus) status = branch_view_status(view, issue_id, NULL);
    const Lane *lane = range_of(view, status).lane;
    if (!lane)
        return fail_null(error, ERROR_CONFLICT, "no report on %s has hit issue %" PRId64 "; name the branch that has",
                         branch, issue_id);
    /* Of several lanes, the one that hits least often. */
    for (unsigned i = status->current; i < status->periods->len; i++)
        min_runs = MAX(min_runs, status_period(status, i)->period->needed);
    bisects_delete_unfinished(db, bisector->now - UNFINISHED_KEPT);
    Bisect bisect = {.issue_id = issue_id, .branch = lane->branch, .tool = lane->tool, .min_runs = min_runs};
    json_t *plan =
        json_pack("{sI sI so sI}", "id", (json_int_t)bisect_insert(db, &bisect, bisector->who->name, bisector->now),
                  "issue", (json_int_t)issue_id, "lane", lane_json(lane), "runs", (json_int_t)min_runs);
    set_search(plan, db, project, issue_id, branch);
    return plan;
}

static bool find_bisect(Db *db, const Project *project, int64_t id, Bisect *bisect, GError **error) {
    return bisect_load(db, project->id, id, bisect) ||
           fail(error, ERROR_NOT_FOUND, "this project has no bisect %" PRId64, id);
}

static bool check_unfinished(const Bisect *bisect, GError **error) {
    return !bisect->culprit ||
           fail(error, ERROR_CONFLICT, "this bisect has named %s already; start another", bisect->culprit);
}

static bool check_step(const GArray *steps, const char *commit, StepResult wanted, GError **error) {
    const BisectStep *step = steps_find(steps, commit);
    return (step && step->result == wanted) ||
           fail(error, ERROR_CONFLICT, "a culprit must hit and its parents must be clean, but %s is not: %s", commit,
                step ? step->reason : "it was not tested");
}

static bool name_culprit(Db *db, const Bisector *bisector, const Bisect *bisect, const char *commit,
                         const GPtrArray *parents, GError **error) {
    g_autoptr(GArray) runs = bisect_load_runs(db, bisect->id);
    g_autoptr(GArray) steps = bisect_steps(runs, bisect->min_runs);
    if (!check_unfinished(bisect, error) || !check_step(steps, commit, STEP_HIT, error))
        return false;
    for (unsigned i = 0; i < parents->len; i++)
        if (!check_step(steps, parents->pdata[i], STEP_CLEAN, error))
            return false;
    bisect_set_culprit(db, bisect->id, commit, bisector->now);
    g_autofree char *name = text_short_commit(commit);
    json_auto_t *details = json_pack("{so ss}", "text", json_sprintf("bisected it to %s", name), "commit", commit);
    activity_add(db, bisect->issue_id, bisector->who->name, "bisected", details, bisector->now);
    return true;
}

json_t *bisect_finish(Db *db, const Bisector *bisector, int64_t id, const char *commit, const GPtrArray *parents,
                      GError **error) {
    g_auto(Bisect) bisect = {0};
    if (!find_bisect(db, bisector->project, id, &bisect, error))
        return NULL;
    if (!commit || !parents->len)
        return fail_null(error, ERROR_INVALID, "give the culprit as ?commit=, and each of its parents as ?parent=");
    bool is_retry = g_strcmp0(bisect.culprit, commit) == 0;
    if (!is_retry && !name_culprit(db, bisector, &bisect, commit, parents, error))
        return NULL;
    return json_pack("{sI ss}", "issue", (json_int_t)bisect.issue_id, "commit", commit);
}

typedef struct {
    const Project *project;
    int64_t id;
    Bisect bisect;
    Trial *trial;
    json_t *steps;
} Judging;

static void judging_clear(Judging *judging) {
    bisect_clear(&judging->bisect);
    json_decref(judging->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Judging, judging_clear)

static bool load_open_bisect(Db *db, void *context, GError **error) {
    Judging *judging = context;
    bisect_clear(&judging->bisect);
    return find_bisect(db, judging->project, judging->id, &judging->bisect, error) &&
           check_unfinished(&judging->bisect, error);
}

bool bisect_check_open(App *app, const Project *project, int64_t id, GError **error) {
    g_auto(Judging) judging = {project, id};
    return store_look_up(app->store, load_open_bisect, &judging, error);
}

/* A log of several tools counts as that of the one which hit the issue: here, or else in the issue's lane. */
static const LaneResult *choose_result(const GArray *results, const char *tool) {
    const LaneResult *chosen = &g_array_index(results, LaneResult, 0);
    for (unsigned i = 1; i < results->len; i++) {
        const LaneResult *result = &g_array_index(results, LaneResult, i);
        bool has_hits = result->hits->len > 0, had_hits = chosen->hits->len > 0;
        if (has_hits != had_hits ? has_hits : result->tool == tool_named(tool))
            chosen = result;
    }
    return chosen;
}

static BisectRun run_of(const Trial *trial, const char *tool) {
    const Labels *labels = trial->labels;
    g_autoptr(GArray) results =
        lane_results_new(trial->report, (RunLabels){labels->facts.tool, labels->command, labels->cuda}, trial->hits);
    const LaneResult *result = choose_result(results, tool);
    GByteArray *hits = g_byte_array_new();
    for (unsigned i = 0; i < result->hits->len; i++) {
        const ResultHit *hit = &g_array_index(result->hits, ResultHit, i);
        bisect_hit_encode(hits, ((const Finding *)trial->report->findings->pdata[hit->finding])->kind, hit->scope);
    }
    return (BisectRun){g_strdup(labels->commit), g_strdup(trial->look_alike), g_bytes_ref(result->coverage),
                       g_byte_array_free_to_bytes(hits)};
}

static bool try_and_store_run(Db *db, void *context, GError **error) {
    Judging *judging = context;
    Trial *trial = judging->trial;
    if (!load_open_bisect(db, judging, error) || !trial_run(db, trial, judging->bisect.issue_id, error))
        return false;
    if (trial->is_incomplete)
        return true;
    g_auto(BisectRun) run = run_of(trial, judging->bisect.tool);
    return bisect_put_run(db, judging->id, trial->labels->run, &run) <= BISECT_MAX_RUNS ||
           fail(error, ERROR_CONFLICT, "this bisect has its limit of %d runs", BISECT_MAX_RUNS);
}

static bool list_steps(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Judging *judging = context;
    g_autoptr(GArray) runs = bisect_load_runs(db, judging->id);
    g_autoptr(GArray) steps = bisect_steps(runs, judging->bisect.min_runs);
    judging->steps = json_array();
    for (unsigned i = 0; i < steps->len; i++) {
        const BisectStep *step = &g_array_index(steps, BisectStep, i);
        json_array_append_new(judging->steps,
                              json_pack("{ss ss so si si}", "commit", step->commit, "result",
                                        step_result_name(step->result), "reason", json_text(step->reason), "runs",
                                        step->runs, "hits", step->hits));
    }
    return true;
}

json_t *bisect_judge_run(App *app, int64_t id, const Labels *labels, const Report *report, SourceDelivery source,
                         GError **error) {
    if (!*labels->commit)
        return fail_null(error, ERROR_INVALID, "give the commit that was tested as ?commit=");
    g_auto(Judging) judging = {source.project, id};
    /* A trial would have to do the queued grouping too, and then undo it. */
    if (!store_look_up(app->store, load_open_bisect, &judging, error) ||
        !grouping_finish_queued(app, source.project->id, source.now, error))
        return NULL;
    g_autofree char *branch = g_strdup(judging.bisect.branch);
    Labels on_branch = *labels;
    on_branch.branch = branch;
    g_auto(Trial) trial = trial_of(&on_branch, report, source);
    judging.trial = &trial;
    do {
        edits_make_waiting(trial.edits);
        if (!store_write(app->store, try_and_store_run, &judging, error))
            return NULL;
    } while (trial.is_incomplete);
    if (!store_read(app->store, list_steps, &judging, error))
        return NULL;
    json_t *reply = json_pack("{sO sO* sO*}", "steps", judging.steps, "missing_source",
                              json_object_get(trial.receipt, "missing_source"), "wants_paths",
                              json_object_get(trial.receipt, "wants_paths"));
    if (!source.listing)
        wanted_add_to_reply(reply, report);
    return reply;
}

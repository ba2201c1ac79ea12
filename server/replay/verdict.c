#include "replay/verdict.h"

#include "base/text.h"
#include "replay/run_findings.h"
#include "replay/tool_choice.h"
#include "tools/options.h"

enum { MAX_OTHER_FINDINGS = 5 };

static const char *const VERDICT_NAMES[] = {
    [VERDICT_REPRODUCED] = "reproduced",
    [VERDICT_NOT_REPRODUCED] = "not-reproduced",
    [VERDICT_DIFFERENT_FINDING] = "different-finding",
    [VERDICT_BUILD_FAILED] = "build-failed",
    [VERDICT_UNSUPPORTED] = "unsupported",
    [VERDICT_TIMEOUT] = "timeout",
    [VERDICT_ERROR] = "error",
};

const char *verdict_name(Verdict verdict) {
    return VERDICT_NAMES[verdict];
}

Verdict verdict_from_name(const char *name) {
    for (Verdict verdict = VERDICT_REPRODUCED; verdict <= VERDICT_ERROR; verdict++)
        if (g_strcmp0(name, VERDICT_NAMES[verdict]) == 0)
            return verdict;
    return VERDICT_NONE;
}

const char *run_outcome_name(RunOutcome outcome) {
    static const char *const NAMES[] = {"hit", "clean", "other-finding", "timeout", "incomplete"};
    return NAMES[outcome];
}

bool verdict_canary_caught(const ProgramRun *canary, Tool tool) {
    if (!canary->log)
        return false;
    g_auto(RunFindings) read = run_findings_read(canary, tool);
    for (unsigned i = 0; i < read.findings->len; i++)
        if (((const Finding *)read.findings->pdata[i])->kind == tool_info(tool)->canary)
            return true;
    return false;
}

/* Why a run without the fault does not show its absence; NULL if it does. */
static const char *gap_in_run(const ProgramRun *run, Tool tool, const RunFindings *read, bool needs_leak_summary) {
    const Report *report = read->report;
    if (read->is_forged)
        return "its log has a record that the sanitizer did not count";
    if (run_has_stray_record(run, tool))
        return "a sanitizer's record is in the program's output, not in the log; "
               "a child process must be given its parent's environment";
    if (run->stopped)
        return run->stopped;
    if (run->cut)
        return "its log was too long to keep whole";
    if (!report->complete)
        return report->reasons->len ? report->reasons->pdata[0] : "its log is incomplete";
    for (unsigned i = 0; needs_leak_summary && i < report->parts->len; i++)
        if (!g_array_index(report->parts, Part, i).checked_leaks)
            return "it did not check for leaks";
    return NULL;
}

/* What the runs show, other than the fault. */
typedef struct {
    Goal *others;
    bool timed_out;
    char *gap; /* of the first incomplete run */
} Doubts;

static RunOutcome judge_run(const ProgramRun *run, Tool tool, const Goal *goal, Doubts *doubts) {
    g_auto(RunFindings) read = run_findings_read(run, tool);
    bool hit = false, other = false;
    for (unsigned i = 0; i < read.findings->len; i++) {
        const Finding *finding = read.findings->pdata[i];
        bool harmless = finding_is_probe(finding);
        if (harmless && !goal_has_kind(goal, KIND_API_ERROR))
            continue;
        Fault found = fault_of_finding(finding, doubts->others->texts);
        if (!goal_difference(goal, &found)) {
            hit = true;
        } else if (!harmless) {
            other = true;
            if (doubts->others->faults->len < MAX_OTHER_FINDINGS)
                goal_add(doubts->others, found, &(Expectation){0});
        }
    }
    if (hit || other)
        return hit ? RUN_HIT : RUN_OTHER_FINDING;
    doubts->timed_out |= run->timed_out;
    if (run->timed_out)
        return RUN_TIMEOUT;
    const char *gap = gap_in_run(run, tool, &read, tool_is_gpu(tool) && goal_has_kind(goal, KIND_LEAK));
    if (gap && !doubts->gap)
        doubts->gap = g_strdup(gap);
    return gap ? RUN_INCOMPLETE : RUN_CLEAN;
}

RunOutcome verdict_of_run(const ProgramRun *run, Tool tool, const Goal *goal) {
    g_autoptr(Goal) others = goal_new();
    Doubts doubts = {others};
    RunOutcome outcome = judge_run(run, tool, goal, &doubts);
    g_free(doubts.gap);
    return outcome;
}

G_GNUC_PRINTF(3, 4) static void decide(Judgement *judgement, Verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_free(judgement->reason);
    judgement->reason = g_strdup_vprintf(format, arguments);
    judgement->verdict = verdict;
    va_end(arguments);
}

static void decide_by_count(Judgement *judgement) {
    int runs = judgement->runs;
    if (judgement->hits)
        decide(judgement, VERDICT_REPRODUCED, "The fault came back in %d of %d run%s.", judgement->hits, runs,
               text_plural(runs));
    else
        decide(judgement, VERDICT_NOT_REPRODUCED,
               "%d complete run%s did not show the fault, and the canary was caught.", runs, text_plural(runs));
}

static void decide_different(Judgement *judgement, const Goal *goal) {
    const Fault *other = goal_fault(judgement->others, 0);
    g_autofree char *description = fault_describe(other);
    const char *difference = goal_difference(goal, other);
    decide(judgement, VERDICT_DIFFERENT_FINDING,
           "It found another fault: %s%s%s. If that is the same bug, say so with \"expect\" in a manifest.",
           description, difference ? "; " : "", difference ?: "");
}

/* A SanitizerOptions.text for what the job asks: the defaults, and the options of the report. */
static char *options_asked(Tool tool, const Job *job) {
    bool is_host = tool_family(tool) == FAMILY_HOST;
    g_autofree char *words = g_strjoinv(is_host ? ":" : " ", (char **)job->options);
    g_autofree char *runtime = g_ascii_strup(tool_name(tool), -1);
    /* Newer sanitizers report more API errors by default than the worker's own setting does. */
    const char *usual = tool == TOOL_MEMCHECK ? "--report-api-errors explicit" : "";
    g_autofree char *command = is_host ? g_strdup_printf("%s_OPTIONS=%s a", runtime, words)
                                       : g_strdup_printf("compute-sanitizer %s %s ./a", usual, words);
    return options_read(command).text ?: g_strdup("");
}

/*
 * As "with --launch-skip 1" or "without --padding 64": how the manifest, the toolkit or an older worker could let the
 * fault go unseen. NULL if they can't.
 */
static char *hiding_option(Tool tool, const Goal *goal, const Job *job, const char *command) {
    g_autofree char *asked = options_asked(tool, job), *given = options_read(command).text;
    Kinds kinds = 0;
    for (unsigned i = 0; i < goal->faults->len; i++) {
        Kind kind;
        /* A goal that names no kind looks for what is checked by default. */
        kinds |= kind_from_name(goal_fault(goal, i)->kind, &kind) ? KIND_BIT(kind) : ~KIND_BIT(KIND_LEAK);
    }
    return given || *job->options ? options_first_loss(tool, asked, given ?: "", kinds) : NULL;
}

void verdict_judge(const ReplayResult *result, const Goal *goal, const Job *job, Judgement *judgement) {
    Tool tool = tool_named(result->tool);
    *judgement = (Judgement){.runs = (int)result->run_count,
                             .canary_caught = verdict_canary_caught(&result->canary, tool),
                             .others = goal_new()};
    Doubts doubts = {judgement->others};
    for (unsigned i = 0; i < result->run_count; i++) {
        judgement->outcomes[i] = judge_run(&result->runs[i], tool, goal, &doubts);
        judgement->hits += judgement->outcomes[i] == RUN_HIT;
    }
    /* Whatever the control run finds is another fault, so it expects nothing. */
    g_autoptr(Goal) nothing = goal_new();
    if (result->control.log)
        judgement->control_outcome = judge_run(&result->control, TOOL_MEMCHECK, nothing, &doubts);
    g_autofree char *gap = doubts.gap;
    g_autofree char *option = hiding_option(tool, goal, job, result->run_command);
    const char *needed_tool = tool_name(tool_missing(tool, goal));

    if (judgement->hits) {
        decide_by_count(judgement);
        return;
    }
    if (result->status != RESULT_RAN)
        decide(judgement, verdict_from_name(result_status_name(result->status)), "%s",
               result->reason ? result->reason : "The worker gave no reason.");
    else if (judgement->others->faults->len)
        decide_different(judgement, goal);
    else if (doubts.timed_out)
        decide(judgement, VERDICT_TIMEOUT, "A run did not end within the worker's time limit.");
    else if (gap)
        decide(judgement, VERDICT_ERROR, "A run was not complete: %s.", gap);
    else if (needed_tool)
        decide(judgement, VERDICT_UNSUPPORTED, "%s does not look for this kind of fault: it takes %s.", result->tool,
               needed_tool);
    else if (option)
        decide(judgement, VERDICT_UNSUPPORTED, "The runs were clean, but %s the sanitizer can miss the fault.", option);
    else if (!judgement->canary_caught)
        decide(judgement, VERDICT_ERROR,
               "This toolkit did not catch the canary, a known bug, so its clean runs prove nothing. "
               "Run warpwatch-worker doctor on its host.");
    else if (judgement->runs < job->runs)
        decide(judgement, VERDICT_ERROR, "The worker made only %d of %d runs.", judgement->runs, job->runs);
    else
        decide_by_count(judgement);
}

json_t *verdict_json(const ReplayResult *result, const Goal *goal) {
    g_auto(Judgement) judgement = {0};
    verdict_judge(result, goal, &(Job){.runs = 1}, &judgement);
    return json_pack("{ss ss si si}", "verdict", verdict_name(judgement.verdict), "reason", judgement.reason, "hits",
                     judgement.hits, "runs", judgement.runs);
}

void verdict_add_earlier(Judgement *judgement, int hits, int runs) {
    judgement->hits += hits;
    judgement->runs += runs;
    if (judgement->hits || judgement->verdict == VERDICT_NOT_REPRODUCED)
        decide_by_count(judgement);
}

void judgement_clear(Judgement *judgement) {
    g_clear_pointer(&judgement->reason, g_free);
    g_clear_pointer(&judgement->others, goal_free);
}

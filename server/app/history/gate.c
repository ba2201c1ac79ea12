#include "app/history/gate.h"

#include "app/history/head_hits.h"
#include "app/history/head_misses.h"
#include "base/text.h"
#include "store/history/branch.h"

#include <inttypes.h>

static void explain_no_baseline(GString *summary, const Comparison *comparison) {
    const CompareParams *params = comparison->params;
    const CommitPair *commits = &comparison->commits;
    g_autofree char *base = text_short_commit(commits->base ? commits->base : commits->head);
    if (!comparison->base->own) {
        add_sentence(summary, "There is no baseline, because nothing is known of %s: post its ancestry to /commits.",
                     base);
        return;
    }
    add_sentence(
        summary,
        "There is no baseline, because %s has no report %s %s: report such a commit, or rebase onto one that has a report.",
        params->branch, commits->base ? "at or before" : "before", base);
    g_autofree char *other = branch_reporting_instead(params->db, params->project->id, params->project->default_branch);
    if (other && !comparison->base->default_view)
        add_sentence(summary,
                     "If the default branch has another name, such as %s, change it in the project's settings.", other);
    else if (comparison->base->default_view && !comparison->base->own->node.id)
        add_sentence(summary, "Or post its ancestry to /commits, to start from %s's reports.",
                     params->project->default_branch);
}

static void explain_pass(GString *summary, const char *head, int64_t muted, const RequiredLanes *lanes) {
    add_sentence(summary, "%s hits nothing new in %" PRId64 " lane%s", head, lanes->required,
                 text_plural(lanes->required));
    if (muted)
        g_string_append_printf(summary, ", except %" PRId64 " muted issue%s", muted, text_plural(muted));
    g_string_append_c(summary, '.');
    if (lanes->cut_short.count)
        add_sentence(summary, "Known faults or crashes cut %" PRId64 " of them short.", lanes->cut_short.count);
    if (lanes->excused.count)
        add_sentence(summary, "It didn't have to run %" PRId64 " more.", lanes->excused.count);
}

static GateVerdict decide(const Comparison *comparison, NewHits hits, const RequiredLanes *lanes, GString *summary) {
    g_autofree char *head = text_short_commit(comparison->commits.head);
    if (hits.blocking) {
        add_sentence(summary, "%s hits %" PRId64 " issue%s that base doesn't have open: fix or mute %s.", head,
                     hits.blocking, text_plural(hits.blocking), hits.blocking == 1 ? "it" : "them");
        return GATE_FAIL;
    }
    if (!comparison->heads->len)
        add_sentence(summary, "No report has the commit %s: upload its logs with ?commit=, and then ask again.", head);
    else if (!comparison->base->nearest)
        explain_no_baseline(summary, comparison);
    else if (!lanes->required)
        add_sentence(summary, "No lane is left to check: widen the gate's filters, or restore a retired lane.");
    else if (lanes->unchecked.count)
        add_sentence(summary,
                     "%s left %" PRId64 " of %" PRId64
                     " lane%s unchecked, in whole or in part: do what each one's reason says, and then ask again.",
                     head, lanes->unchecked.count, lanes->required, text_plural(lanes->required));
    if (summary->len)
        return GATE_INCONCLUSIVE;
    explain_pass(summary, head, hits.muted, lanes);
    return GATE_PASS;
}

json_t *gate_json(const CompareParams *params, CommitPair commits, const LaneFilter *filter, GateVerdict *verdict) {
    static const char *const NAMES[] = {
        [GATE_PASS] = "pass", [GATE_FAIL] = "fail", [GATE_INCONCLUSIVE] = "inconclusive"};
    g_autoptr(Comparison) comparison = comparison_new(params, commits);
    comparison->is_gate = true;
    Changes changes = comparison_begin(comparison);
    NewHits hits = head_hits_list(comparison, &changes);
    head_misses_list(comparison, &changes);
    RequiredLanes lanes = required_lanes_check(comparison, filter);

    g_autoptr(GString) summary = g_string_new("");
    *verdict = decide(comparison, hits, &lanes, summary);
    json_t *reply =
        json_pack("{s:s, s:o, s:{s:I, s:I}, s:o, s:o, s:o}", "verdict", NAMES[*verdict], "summary",
                  json_text(summary->str), "lanes", "required", (json_int_t)lanes.required, "checked",
                  (json_int_t)(lanes.required - lanes.unchecked.count), "unchecked_lanes", lanes.unchecked.entries,
                  "cut_short_lanes", lanes.cut_short.entries, "excused_lanes", lanes.excused.entries);
    json_object_update_missing_new(reply, changes_finish(&changes));
    return reply;
}

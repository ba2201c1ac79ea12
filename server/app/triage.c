#include "app/triage.h"

#include "app/triage/merge.h"
#include "store/triage/activity.h"
#include "store/triage/issue_search.h"
#include "store/triage/mute.h"
#include "store/triage/suppression_rule.h"
#include "store/triage/tally.h"
#include "store/triage/triage.h"

#include <inttypes.h>

/* A side branch may lack the fix, and so may a commit that is older than the resolution or was known to be bad. */
static bool disproves(Db *db, const Arrival *arrival, int64_t issue_id, const json_t *resolution) {
    const Labels *labels = arrival->labels;
    if (!g_str_equal(labels->branch, arrival->project->default_branch) &&
        !g_str_equal(labels->branch, json_text_at(resolution, "branch")))
        return false;
    if (!*labels->commit)
        return arrival->received_at >= json_int_at(resolution, "at");
    return !triage_resolution_knew(db, arrival, issue_id, json_int_at(resolution, "last_report"));
}

static void reopen_if_disproved(Db *db, const Arrival *arrival, int64_t issue_id) {
    json_auto_t *triage = triage_load(db, issue_id);
    if (!disproves(db, arrival, issue_id, json_object_get(triage, "resolution")))
        return;
    json_object_set_new(triage, "state", json_string("unresolved"));
    json_object_set_new(triage, "resolution", json_null());
    triage_save(db, issue_id, triage);
    json_auto_t *details =
        json_pack("{so sI}", "text", json_sprintf("reopened it: it was hit again on %s", arrival->labels->branch),
                  "report", (json_int_t)arrival->id);
    activity_add(db, issue_id, NULL, "reopened", details, arrival->received_at);
}

/* `issue_ids` has an issue once for each of its new sites. */
static void index_new_sites(Db *db, GArray *issue_ids, int64_t report_id) {
    g_array_sort(issue_ids, ids_compare);
    for (unsigned first = 0, end = 0; first < issue_ids->len; first = end) {
        int64_t issue_id = ids_at(issue_ids, first);
        while (end < issue_ids->len && ids_at(issue_ids, end) == issue_id)
            end++;
        issue_search_add_sites(db, issue_id, report_id, (int)(end - first));
        suppression_rules_index_issue(db, issue_id);
    }
}

void triage_record(Db *db, const Arrival *arrival) {
    tally_add_report(db, arrival);
    g_autoptr(GArray) with_new_site = ids_new();
    for (unsigned i = 0; i < arrival->report->findings->len; i++) {
        int64_t issue_id = arrival->issue_ids[i];
        if (!issue_id)
            continue;
        FindingFacts facts = triage_finding_facts(db, issue_id, arrival->site_ids[i], arrival->id);
        if (facts.site_is_new)
            ids_add(with_new_site, issue_id);
        if (facts.issue_is_resolved && !arrival->derived_again)
            reopen_if_disproved(db, arrival, issue_id);
    }
    index_new_sites(db, with_new_site, arrival->id);
}

void triage_forget(Db *db, const Project *project, int64_t report_id) {
    tally_remove_report(db, project->id, report_id);
}

void triage_issue_described(Db *db, int64_t project_id, int64_t issue_id) {
    mute_index_issue(db, issue_id);
    issue_search_index(db, issue_id, tally_last_report(db, project_id, issue_id, ALL_BRANCHES));
}

void triage_issue_described_by_upload(Db *db, int64_t issue_id) {
    mute_index_issue(db, issue_id);
}

void triage_merge_by_hand(Db *db, int64_t from_issue, int64_t to_issue) {
    triage_merge(db, from_issue, to_issue, true);
}

void triage_sites_moved(Db *db, int64_t project_id, int64_t from_issue, int64_t to_issue, bool merged, int64_t now) {
    bool is_merge_by_hand = merged && triage_merge_target(db, from_issue) == to_issue;
    if (!merged) {
        triage_unmerge(db, to_issue);
    } else if (!is_merge_by_hand && triage_merge(db, from_issue, to_issue, false)) {
        json_auto_t *details = json_pack("{so}", "text",
                                         json_sprintf("lifted the mute: #%" PRId64 " and #%" PRId64
                                                      " turned out to be one bug, and were not muted alike",
                                                      from_issue, to_issue));
        activity_add(db, to_issue, NULL, "unmuted", details, now);
    }
    if (merged)
        tally_recount_merged(db, project_id, to_issue, from_issue);
    else
        tally_recount(db, project_id, to_issue);
    tally_recount(db, project_id, from_issue);
    mute_index_issue(db, to_issue);
    int64_t last_report = tally_last_report(db, project_id, to_issue, ALL_BRANCHES);
    /* Any other merge may follow a deletion, whose names must not be kept. */
    if (is_merge_by_hand)
        issue_search_add_issue(db, to_issue, last_report, from_issue);
    else
        issue_search_index(db, to_issue, last_report);
    triage_issue_described(db, project_id, from_issue);
}

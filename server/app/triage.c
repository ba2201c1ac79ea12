#include "app/triage.h"

#include "app/triage/merge.h"
#include "app/triage/reopening.h"
#include "store/triage/activity.h"
#include "store/triage/issue_search.h"
#include "store/triage/mute.h"
#include "store/triage/suppression_rule.h"
#include "store/triage/tally.h"

#include <inttypes.h>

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
            reopening_check_report(db, issue_id, arrival->id, arrival->received_at);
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

static void merge_triage(Db *db, const Move *move, int64_t now) {
    if (!triage_merge(db, move->from, move->to, move->kind))
        return;
    json_auto_t *details = json_pack("{so}", "text",
                                     json_sprintf("lifted the mute: #%" PRId64 " and #%" PRId64
                                                  " turned out to be one bug, and were not muted alike",
                                                  move->from, move->to));
    activity_add(db, move->to, NULL, "unmuted", details, now);
}

static void recount(Db *db, int64_t project_id, const Move *move) {
    if (move->merged)
        tally_recount_merged(db, project_id, move->to, move->from);
    else
        tally_recount(db, project_id, move->to);
    tally_recount(db, project_id, move->from);
    mute_index_issue(db, move->to);
    int64_t last_report = tally_last_report(db, project_id, move->to, ALL_BRANCHES);
    /* The rules may join two older issues because of a deletion, whose names must not be kept. */
    if (move->merged && move->kind != MERGE_BY_RULES)
        issue_search_add_issue(db, move->to, last_report, move->from);
    else
        issue_search_index(db, move->to, last_report);
    triage_issue_described(db, project_id, move->from);
}

void triage_sites_moved(Db *db, int64_t project_id, const Move *moves, unsigned count, int64_t now) {
    const Move *end = moves + count;
    /* An issue that is merged passes on only what its parts leave it with. */
    for (const Move *move = moves; move < end; move++)
        if (!move->merged)
            triage_unmerge(db, move->to);
    /* A merge is counted from the two issues' former tallies, which any other move replaces. */
    for (const Move *move = moves; move < end; move++)
        if (move->merged) {
            merge_triage(db, move, now);
            recount(db, project_id, move);
        }
    for (const Move *move = moves; move < end; move++)
        if (!move->merged)
            recount(db, project_id, move);
}

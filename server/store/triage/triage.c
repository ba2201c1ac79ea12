#include "store/triage/triage.h"

#include "store/triage/mute.h"

json_t *triage_load(Db *db, int64_t issue_id) {
    json_t *triage = db_json_row(db,
                                 "SELECT state, resolution AS \"resolution:json\", assignee, priority, ticket, "
                                 "mute AS \"mute:json\" FROM triage WHERE issue_id = :issue",
                                 issue_id);
    return triage ? triage
                  : json_pack("{ss sn sn ss sn sn}", "state", "unresolved", "resolution", "assignee", "priority",
                              "normal", "ticket", "mute");
}

static const json_t *object_at(const json_t *triage, const char *key) {
    const json_t *value = json_object_get(triage, key);
    return json_is_object(value) ? value : NULL;
}

void triage_save(Db *db, int64_t issue_id, const json_t *triage) {
    db_run(db,
           "INSERT OR REPLACE INTO triage (issue_id, state, resolution, assignee, priority, ticket, mute) "
           "VALUES (:issue, :state, :resolution, :assignee, :priority, :ticket, :mute)",
           issue_id, json_text_at(triage, "state"), object_at(triage, "resolution"), json_text_at(triage, "assignee"),
           json_text_at(triage, "priority"), json_text_at(triage, "ticket"), object_at(triage, "mute"));
    mute_index_issue(db, issue_id);
}

FindingFacts triage_finding_facts(Db *db, int64_t issue_id, int64_t site_id, int64_t report_id) {
    g_autoptr(Query) query =
        db_query(db,
                 "SELECT NOT EXISTS (SELECT 1 FROM finding WHERE site_id = :site AND report_id < :report), "
                 "(SELECT state = 'resolved' FROM triage WHERE issue_id = :issue)",
                 site_id, report_id, issue_id);
    return query_next(query) ? (FindingFacts){query_int(query, 0), query_int(query, 1)} : (FindingFacts){0};
}

json_t *triage_new_resolution(Db *db, int64_t project_id, const char *branch, int64_t now) {
    return db_json_row(
        db, "SELECT :branch AS branch, :now AS at, max(id) AS last_report FROM report WHERE project_id = :project",
        branch, now, project_id);
}

GArray *triage_reports_since(Db *db, int64_t issue_id, const json_t *resolution) {
    return db_ints(db,
                   "SELECT DISTINCT f.report_id FROM issue_site s CROSS JOIN finding f ON f.site_id = s.id "
                   "WHERE s.issue_id = :issue AND f.report_id > :last_report ORDER BY 1",
                   issue_id, json_int_at(resolution, "last_report"));
}

/* These two are about the commit of the report `hit`, as of :last_report. */
#define HAD_HIT_ISSUE                                                                                                  \
    "EXISTS (SELECT 1 FROM report r CROSS JOIN finding f ON f.report_id = r.id CROSS JOIN issue_site s "               \
    "ON s.id = f.site_id WHERE r.project_id = hit.project_id AND r.commit_name = hit.commit_name "                     \
    "AND r.id <= :last_report AND s.issue_id = :issue)"
#define HAD_LATER_COMMIT                                                                                               \
    "EXISTS (SELECT 1 FROM branch_commit own JOIN branch_commit later USING (project_id, branch) "                     \
    "WHERE own.project_id = hit.project_id AND own.name = hit.commit_name AND own.branch = hit.branch "                \
    "AND later.position > own.position AND later.id <= :last_report)"

char *triage_disproved_on(Db *db, int64_t issue_id, const json_t *resolution, int64_t report_id) {
    return db_text(db,
                   "SELECT hit.branch FROM report hit CROSS JOIN project p ON p.id = hit.project_id "
                   "WHERE hit.id = :report AND hit.branch IN (p.default_branch, :branch) "
                   "AND iif(hit.commit_name = '', hit.received_at >= :at, NOT " HAD_HIT_ISSUE
                   " AND NOT " HAD_LATER_COMMIT ")",
                   report_id, json_text_at(resolution, "branch"), json_int_at(resolution, "at"),
                   json_int_at(resolution, "last_report"), issue_id);
}

void triage_remember_merge(Db *db, int64_t from_issue, int64_t to_issue, MergeKind kind, const json_t *before,
                           const json_t *after) {
    db_run(db,
           "INSERT OR REPLACE INTO triage_merge (from_issue, to_issue, kind, triage_before, triage_after) "
           "VALUES (:from, :to, :kind, :before, :after)",
           from_issue, to_issue, kind, before, after);
}

int64_t triage_merge_target(Db *db, int64_t from_issue) {
    return db_int(db, "SELECT to_issue FROM triage_merge WHERE from_issue = :from", from_issue);
}

#define MERGES_SINCE                                                                                                   \
    " FROM triage_merge WHERE to_issue = :to AND id >= (SELECT id FROM triage_merge WHERE from_issue = :from)"

json_t *triage_take_merges_since(Db *db, int64_t from_issue) {
    int64_t to_issue = triage_merge_target(db, from_issue);
    json_t *merges = db_json_rows(db,
                                  "SELECT from_issue, kind, triage_before AS \"before:json\", "
                                  "triage_after AS \"after:json\"" MERGES_SINCE " ORDER BY id",
                                  to_issue, from_issue);
    db_run(db, "DELETE" MERGES_SINCE, to_issue, from_issue);
    return merges;
}

void triage_remember_parting(Db *db, int64_t issue_id, int64_t left_issue, const json_t *before, const json_t *after) {
    db_run(db,
           "INSERT OR REPLACE INTO triage_parting (issue_id, left_issue, triage_before, triage_after) "
           "VALUES (:issue, :left, :before, :after)",
           issue_id, left_issue, before, after);
}

json_t *triage_parting_json(Db *db, int64_t issue_id, int64_t left_issue) {
    return db_json_row(db,
                       "SELECT triage_before AS \"before:json\", triage_after AS \"after:json\" FROM triage_parting "
                       "WHERE issue_id = :issue AND left_issue = :left",
                       issue_id, left_issue);
}

#include "store/triage/suppression_rule.h"

#include "noise/gpu_suppression.h"
#include "store/reports/finding.h"
#include "store/triage/issue_sql.h"

enum { LATEST_SITES = 8 };

#define IS_SUPPRESSIBLE AMONG(":kinds", "kind")

SuppressionRules *suppression_rules_load(Db *db, int64_t project_id) {
    SuppressionRules *rules = g_new(SuppressionRules, 1);
    *rules = (SuppressionRules){ids_new(), suppressions_new(), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(Query) row = db_query(db,
                                    "SELECT id, pattern ->> 'suppression' AS record, mute ->> 'reason' FROM mute_rule "
                                    "WHERE project_id = :project AND record NOT NULL ORDER BY id",
                                    project_id);
    while (query_next(row)) {
        g_autoptr(GPtrArray) one = suppressions_read(query_text(row, 1), NULL);
        if (!one || !one->len)
            continue;
        ids_add(rules->ids, query_int(row, 0));
        g_ptr_array_add(rules->records, g_ptr_array_steal_index(one, 0));
        g_ptr_array_add(rules->reasons, g_strdup(query_text(row, 2)));
    }
    return rules;
}

void suppression_rules_free(SuppressionRules *rules) {
    g_array_unref(rules->ids);
    g_ptr_array_unref(rules->records);
    g_ptr_array_unref(rules->reasons);
    g_free(rules);
}

Report *issue_latest_findings(Db *db, int64_t issue_id) {
    g_autoptr(Query) row = db_query(db,
                                    "SELECT f.detail, k.body FROM issue_site s JOIN finding f ON f.site_id = s.id "
                                    "AND f.report_id = (SELECT max(report_id) FROM finding WHERE site_id = s.id) "
                                    "JOIN stacks k ON k.id = f.stacks_id "
                                    "WHERE s.issue_id = :issue ORDER BY s.id DESC LIMIT :limit",
                                    issue_id, LATEST_SITES);
    return findings_read(row, NULL);
}

Certainty suppression_matches_any(const Suppression *suppression, const Report *findings) {
    Certainty match = MATCH_NO;
    for (unsigned i = 0; i < findings->findings->len && match != MATCH_YES; i++)
        match = certainty_or(match, suppression_matches(suppression, findings->findings->pdata[i]));
    return match;
}

void suppression_rules_apply(Db *db, const SuppressionRules *rules, int64_t issue_id) {
    g_autoptr(Report) findings = rules->ids->len ? issue_latest_findings(db, issue_id) : NULL;
    for (unsigned i = 0; i < rules->ids->len; i++)
        if (suppression_matches_any(rules->records->pdata[i], findings) == MATCH_YES)
            db_run(db,
                   "INSERT INTO muting (issue_id, rule_id, branch, test, tool, config, cuda, gpu) "
                   "SELECT :issue, :rule, '*', '*', '*', '*', '*', '*' "
                   "WHERE NOT EXISTS (SELECT 1 FROM muting WHERE rule_id = :rule AND issue_id = :issue)",
                   issue_id, ids_at(rules->ids, i));
}

void suppression_rules_index_issue(Db *db, int64_t issue_id) {
    g_autofree char *kinds = gpu_suppressible_kinds();
    int64_t project_id =
        db_int(db, "SELECT project_id FROM issue WHERE id = :issue AND " IS_SUPPRESSIBLE, issue_id, kinds);
    if (!project_id)
        return;
    g_autoptr(SuppressionRules) rules = suppression_rules_load(db, project_id);
    suppression_rules_apply(db, rules, issue_id);
}

GArray *suppressible_issue_ids(Db *db, int64_t project_id) {
    g_autofree char *kinds = gpu_suppressible_kinds();
    return db_ints(db,
                   "SELECT id FROM issue WHERE project_id = :project AND merged_into IS NULL AND " IS_SUPPRESSIBLE
                   " ORDER BY id",
                   project_id, kinds);
}

GArray *issue_ids_with_mutes(Db *db, int64_t project_id) {
    return db_ints(db,
                   "SELECT id FROM issue WHERE project_id = :project AND merged_into IS NULL "
                   "AND EXISTS (SELECT 1 FROM muting WHERE issue_id = issue.id) ORDER BY id",
                   project_id);
}

#include "store/reports/finding.h"

#include "report/finding_read.h"
#include "report/report_json.h"

static int64_t intern_stacks(Db *db, int64_t project_id, const Finding *finding) {
    int64_t hash = (int64_t)finding_stacks_hash(finding);
    int64_t id = db_int(db, "SELECT id FROM stacks WHERE project_id = :project AND hash = :hash", project_id, hash);
    if (id)
        return id;
    json_auto_t *body = finding_stacks_json(finding);
    return db_insert(db, "INSERT INTO stacks (project_id, hash, body) VALUES (:project, :hash, :body)", project_id,
                     hash, body);
}

void findings_insert(Db *db, const Arrival *arrival, char *const *details) {
    for (unsigned i = 0; i < arrival->report->findings->len; i++) {
        const Finding *finding = arrival->report->findings->pdata[i];
        int64_t site_id = arrival->site_ids[i];
        db_run(db,
               "INSERT INTO finding (report_id, ordinal, site_id, stacks_id, count, detail) "
               "VALUES (:report, :ordinal, :site, :stacks, :count, :detail)",
               arrival->id, i, db_int_or_null(site_id != 0, site_id), intern_stacks(db, arrival->project->id, finding),
               finding->count, details[i]);
    }
}

GArray *findings_delete(Db *db, int64_t report_id) {
    GArray *site_ids =
        db_ints(db, "SELECT DISTINCT site_id FROM finding WHERE report_id = :report AND +site_id NOT NULL", report_id);
    g_autoptr(GArray) stacks =
        db_ints(db, "DELETE FROM finding WHERE report_id = :report RETURNING stacks_id", report_id);
    for (unsigned i = 0; i < stacks->len; i++)
        db_run(db, "DELETE FROM stacks WHERE id = :id AND NOT EXISTS (SELECT 1 FROM finding WHERE stacks_id = :id)",
               ids_at(stacks, i));
    return site_ids;
}

Report *findings_read(Query *rows, GArray *ids) {
    Report *report = report_new();
    while (query_next(rows)) {
        json_auto_t *detail = query_json(rows, 0), *stacks = query_json(rows, 1);
        finding_read_stored(report, detail, stacks);
        if (ids)
            ids_add(ids, query_int(rows, 2));
    }
    return report;
}

Report *findings_load(Db *db, int64_t report_id) {
    g_autoptr(Query) rows = db_query(db,
                                     "SELECT f.detail, k.body FROM finding f JOIN stacks k ON k.id = f.stacks_id "
                                     "WHERE f.report_id = :report ORDER BY f.ordinal",
                                     report_id);
    return findings_read(rows, NULL);
}

#define TITLE_OF_SITE "description ->> 'title'"
#define SHOWN_COLUMNS "f.detail, i.live_id, " TITLE_OF_SITE
#define WITH_SITE_AND_ISSUE " LEFT JOIN site s ON s.id = f.site_id LEFT JOIN issue i ON i.id = s.filed_under "

static void set_filing(json_t *finding, int64_t issue_id, const char *title) {
    json_object_set_new_nocheck(finding, "issue", issue_id ? json_integer(issue_id) : json_null());
    json_object_set_new_nocheck(finding, "title", json_text(title));
}

void findings_add_filing(Db *db, const Arrival *arrival, json_t *findings) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        int64_t site_id = arrival->site_ids[i];
        g_autofree char *title =
            site_id ? db_text(db, "SELECT " TITLE_OF_SITE " FROM site WHERE id = :site", site_id) : NULL;
        set_filing(json_array_get(findings, i), arrival->issue_ids[i], title);
    }
}

static json_t *row_json(Query *row) {
    json_t *finding = query_json(row, 0);
    set_filing(finding, query_int(row, 1), query_text(row, 2));
    return finding;
}

json_t *findings_load_json(Db *db, int64_t report_id) {
    g_autoptr(Query) row = db_query(db,
                                    "SELECT " SHOWN_COLUMNS " FROM finding f" WITH_SITE_AND_ISSUE
                                    "WHERE f.report_id = :report ORDER BY f.ordinal",
                                    report_id);
    json_t *findings = json_array();
    while (query_next(row))
        json_array_append_new(findings, row_json(row));
    return findings;
}

json_t *finding_load_json(Db *db, int64_t report_id, int64_t ordinal) {
    g_autoptr(Query) row = db_query(db,
                                    "SELECT " SHOWN_COLUMNS ", k.body FROM finding f" WITH_SITE_AND_ISSUE
                                    "JOIN stacks k ON k.id = f.stacks_id "
                                    "WHERE f.report_id = :report AND f.ordinal = :ordinal",
                                    report_id, ordinal);
    if (!query_next(row))
        return NULL;
    json_t *finding = row_json(row);
    json_object_set_new(finding, "stacks", query_json(row, 3));
    return finding;
}

GArray *findings_first_lines(Db *db, int64_t report_id) {
    return db_ints(
        db,
        "SELECT detail ->> '$.samples[0].log_line' AS line FROM finding WHERE report_id = :report AND line NOT NULL",
        report_id);
}

json_t *findings_issues_json(Db *db, int64_t report_id) {
    return db_json_values(
        db,
        "SELECT DISTINCT s.issue_id FROM finding f JOIN issue_site s ON s.id = f.site_id WHERE f.report_id = :report",
        report_id);
}

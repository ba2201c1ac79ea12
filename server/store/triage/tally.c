#include "store/triage/tally.h"

#include "base/clock.h"

enum { SEEN_LIMIT = 100 };

/* Hits of one issue on one branch and day. A negative number takes them out. */
typedef struct {
    int64_t project_id, issue_id;
    const char *branch;
    int64_t hits, first_at, last_at, first_report, last_report;
} Hits;

/* Joins each finding `f` to its site `s` and its report `r`. */
#define FINDINGS " issue_site s JOIN finding f ON f.site_id = s.id JOIN report r ON r.id = f.report_id "
#define LANE_COLUMNS(found_by) "r.branch, r.test, iif(r.tool = '', " found_by ", r.tool), r.config, r.cuda, r.gpu"
#define LANE_OF_FINDING LANE_COLUMNS("coalesce(f.detail ->> 'tool', '')")
/* Each report `r` that hit :issue, once. */
#define REPORTS_OF_ISSUE                                                                                               \
    " report r WHERE id IN (SELECT report_id FROM issue_site s JOIN finding ON site_id = s.id WHERE issue_id = :issue) "
#define INSERT_LANE "INSERT INTO issue_lane (issue_id, branch, test, tool, config, cuda, gpu, hits) "
#define OR_ADD_HITS " ON CONFLICT DO UPDATE SET hits = hits + excluded.hits"
#define ADD_TESTS_WHERE(condition)                                                                                     \
    "INSERT INTO issue_test (issue_id, branch, name, hits) "                                                           \
    "SELECT s.issue_id, r.branch, test.value, :sign * count(DISTINCT r.id) FROM" FINDINGS                              \
    "JOIN json_each(f.detail, '$.tests') test WHERE " condition " GROUP BY 1, 2, 3" OR_ADD_HITS

static void add_hits(Db *db, const Hits *hits) {
    db_run(db,
           "INSERT INTO issue_tally "
           "(project_id, branch, day, issue_id, hits, first_at, last_at, first_report, last_report) VALUES "
           "(:project, :branch, :day, :issue, :hits, :first_at, :last_at, :first_report, :last_report), "
           "(:project, :branch, -1, :issue, :hits, :first_at, :last_at, :first_report, :last_report), "
           "(:project, '', :day, :issue, :hits, :first_at, :last_at, :first_report, :last_report), "
           "(:project, '', -1, :issue, :hits, :first_at, :last_at, :first_report, :last_report)" OR_ADD_HITS
           ", first_at = min(first_at, excluded.first_at), last_at = max(last_at, excluded.last_at), "
           "first_report = min(first_report, excluded.first_report), "
           "last_report = max(last_report, excluded.last_report)",
           hits->project_id, hits->branch, hits->first_at / DAY, hits->issue_id, hits->hits, hits->first_at,
           hits->last_at, hits->first_report, hits->last_report);
}

static void add_tests(Db *db, int64_t report_id, int sign) {
    db_run(db, ADD_TESTS_WHERE("r.id = :report"), sign, report_id);
}

/* As in LANE_OF_FINDING. */
static const char *lane_tool(const Arrival *arrival, unsigned ordinal) {
    const Finding *finding = arrival->report->findings->pdata[ordinal];
    return *arrival->labels->tool ? arrival->labels->tool : tool_name(finding->tool) ?: "";
}

/* A report counts once for an issue, and once for each lane in which it hits it. */
static void add_finding(Db *db, const Arrival *arrival, unsigned ordinal) {
    const Labels *lane = arrival->labels;
    const char *tool = lane_tool(arrival, ordinal);
    int64_t issue_id = arrival->issue_ids[ordinal], at = arrival->received_at;
    bool issue_is_counted = false;
    for (unsigned earlier = 0; earlier < ordinal; earlier++) {
        if (arrival->issue_ids[earlier] != issue_id)
            continue;
        if (g_str_equal(lane_tool(arrival, earlier), tool))
            return;
        issue_is_counted = true;
    }
    if (!issue_is_counted)
        add_hits(db, &(Hits){arrival->project->id, issue_id, lane->branch, 1, at, at, arrival->id, arrival->id});
    db_run(db, INSERT_LANE "VALUES (:issue, :branch, :test, :tool, :config, :cuda, :gpu, 1)" OR_ADD_HITS, issue_id,
           lane->branch, lane->test, tool, lane->config, lane->cuda, lane->gpu);
}

void tally_add_report(Db *db, const Arrival *arrival) {
    bool names_tests = false;
    for (unsigned i = 0; i < arrival->report->findings->len; i++) {
        const Finding *finding = arrival->report->findings->pdata[i];
        if (!arrival->issue_ids[i])
            continue;
        add_finding(db, arrival, i);
        names_tests |= finding->tests && finding->tests->len;
    }
    if (names_tests)
        add_tests(db, arrival->id, 1);
}

/* The four rows that one hit counts in. */
#define ROWS_OF_HIT "project_id = :project AND branch IN (:branch, '') AND day IN (:day, -1) AND issue_id = :issue"

static void remove_hit(Db *db, const Hits *hit) {
    int64_t day = hit->first_at / DAY;
    add_hits(db, hit);
    db_run(db, "DELETE FROM issue_tally WHERE " ROWS_OF_HIT " AND hits = 0", hit->project_id, hit->branch, day,
           hit->issue_id);
    /* Only a row that begins or ends with this hit has to look at its others. */
    db_run(db,
           "UPDATE issue_tally AS t SET (first_at, last_at, first_report, last_report) = "
           "(SELECT min(r.received_at), max(r.received_at), min(r.id), max(r.id) FROM" FINDINGS
           " WHERE s.issue_id = t.issue_id AND f.report_id BETWEEN t.first_report AND t.last_report "
           " AND r.id != :report AND t.branch IN (r.branch, '') AND t.day IN (r.received_at / 86400, -1)) "
           "WHERE " ROWS_OF_HIT " AND (:report IN (first_report, last_report) OR :at IN (first_at, last_at))",
           hit->first_report, hit->project_id, hit->branch, day, hit->issue_id, hit->first_at);
    db_run(db, "DELETE FROM issue_lane WHERE issue_id = :issue AND branch = :branch AND hits = 0", hit->issue_id,
           hit->branch);
    db_run(db, "DELETE FROM issue_test WHERE issue_id = :issue AND branch = :branch AND hits = 0", hit->issue_id,
           hit->branch);
}

void tally_remove_report(Db *db, int64_t project_id, int64_t report_id) {
    add_tests(db, report_id, -1);
    db_run(db,
           INSERT_LANE "SELECT DISTINCT s.issue_id, " LANE_OF_FINDING ", -1 FROM" FINDINGS
                       "WHERE r.id = :report" OR_ADD_HITS,
           report_id);
    g_autoptr(Query) hit = db_query(
        db, "SELECT DISTINCT s.issue_id, r.branch, r.received_at FROM" FINDINGS "WHERE r.id = :report", report_id);
    while (query_next(hit)) {
        int64_t at = query_int(hit, 2);
        remove_hit(db, &(Hits){project_id, query_int(hit, 0), query_text(hit, 1), -1, at, at, report_id, report_id});
    }
}

/* `tool` is that of all its findings, or NULL. With it, and without tests, no finding's row has to be read. */
static void recount(Db *db, int64_t project_id, int64_t issue_id, const char *tool, bool may_name_tests) {
    db_run(db, "DELETE FROM issue_tally WHERE issue_id = :issue", issue_id);
    db_run(db, "DELETE FROM issue_lane WHERE issue_id = :issue", issue_id);
    db_run(db, "DELETE FROM issue_test WHERE issue_id = :issue", issue_id);
    /* clang-format off */
    if (tool)
        db_run(db, INSERT_LANE "SELECT :issue, " LANE_COLUMNS(":tool") ", count(*) FROM" REPORTS_OF_ISSUE
               "GROUP BY 2, 3, 4, 5, 6, 7", issue_id, tool);
    else
        db_run(db, INSERT_LANE "SELECT s.issue_id, " LANE_OF_FINDING ", count(DISTINCT r.id) FROM" FINDINGS
               "WHERE s.issue_id = :issue GROUP BY 2, 3, 4, 5, 6, 7", issue_id);
    /* clang-format on */
    if (may_name_tests)
        db_run(db, ADD_TESTS_WHERE("s.issue_id = :issue AND instr(f.detail, '\"tests\"')"), 1, issue_id);
    g_autoptr(Query) day =
        db_query(db,
                 "SELECT r.branch, count(*), min(r.received_at), max(r.received_at), "
                 "min(r.id), max(r.id) FROM" REPORTS_OF_ISSUE "GROUP BY r.branch, r.received_at / 86400",
                 issue_id);
    while (query_next(day))
        add_hits(db, &(Hits){project_id, issue_id, query_text(day, 0), query_int(day, 1), query_int(day, 2),
                             query_int(day, 3), query_int(day, 4), query_int(day, 5)});
}

void tally_recount(Db *db, int64_t project_id, int64_t issue_id) {
    recount(db, project_id, issue_id, NULL, true);
}

void tally_recount_merged(Db *db, int64_t project_id, int64_t issue_id, int64_t merged_id) {
    g_autofree char *tool = db_text(
        db, "SELECT iif(min(tool) = max(tool), min(tool), NULL) FROM issue_lane WHERE issue_id IN (:issue, :merged)",
        issue_id, merged_id);
    recount(db, project_id, issue_id, tool,
            db_int(db, "SELECT 1 FROM issue_test WHERE issue_id IN (:issue, :merged)", issue_id, merged_id));
}

int64_t tally_last_report(Db *db, int64_t project_id, int64_t issue_id, const char *branch) {
    return db_int(db,
                  "SELECT last_report FROM issue_tally "
                  "WHERE project_id = :project AND branch = :branch AND day = -1 AND issue_id = :issue",
                  project_id, branch, issue_id);
}

char *tally_home_branch(Db *db, const Project *project, int64_t issue_id) {
    char *branch = NULL;
    if (!tally_last_report(db, project->id, issue_id, project->default_branch))
        branch = db_text(db, "SELECT branch FROM report WHERE id = :report",
                         tally_last_report(db, project->id, issue_id, ALL_BRANCHES));
    return branch ? branch : g_strdup(project->default_branch);
}

json_t *tally_daily_json(Db *db, int64_t issue_id, const char *branch, int days, int64_t now) {
    int64_t first_day = now / DAY - days + 1;
    json_t *daily = json_array();
    for (int i = 0; i < days; i++)
        json_array_append_new(daily, json_integer(0));
    g_autoptr(Query) day = db_query(db,
                                    "SELECT day, hits FROM issue_tally WHERE issue_id = :issue AND (day < 0) = 0 "
                                    "AND day >= :first AND branch = :branch",
                                    issue_id, first_day, branch);
    while (query_next(day))
        json_integer_set(json_array_get(daily, query_int(day, 0) - first_day), query_int(day, 1));
    return daily;
}

#define SEEN(column)                                                                                                   \
    "SELECT " column " AS value, sum(hits) AS hits FROM issue_lane "                                                   \
    "WHERE issue_id = :issue AND branch = :branch AND value != '' GROUP BY value"
#define MOST_FREQUENT " ORDER BY hits DESC, value LIMIT :limit"

json_t *tally_seen_json(Db *db, int64_t issue_id, const char *branch) {
    static const struct {
        const char *key, *sql;
    } labels[] = {
        {"cuda", SEEN("cuda") MOST_FREQUENT},
        {"gpu", SEEN("gpu") MOST_FREQUENT},
        {"tool", SEEN("tool") MOST_FREQUENT},
        {"config", SEEN("config") MOST_FREQUENT},
        /* A name may be both a label and a test in the log, as under CTest. */
        {"test", "SELECT value, max(hits) AS hits FROM (" SEEN(
                     "test") " UNION ALL SELECT name, hits FROM issue_test "
                             "WHERE issue_id = :issue AND branch = :branch) GROUP BY value" MOST_FREQUENT},
    };
    json_t *seen = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        json_object_set_new(seen, labels[i].key, db_json_rows(db, labels[i].sql, issue_id, branch, SEEN_LIMIT));
    return seen;
}

json_t *tally_branches_json(Db *db, int64_t issue_id) {
    return db_json_rows(db,
                        "SELECT t.branch, coalesce(s.status, 'open') AS status, t.hits, t.last_at AS last_seen_at "
                        "FROM issue_tally t LEFT JOIN issue_status s USING (issue_id, branch) "
                        "WHERE t.issue_id = :issue AND (t.day < 0) = 1 AND t.branch != '' "
                        "ORDER BY t.last_at DESC, t.branch LIMIT :limit",
                        issue_id, SEEN_LIMIT);
}

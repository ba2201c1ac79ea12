#include "store/history/lane.h"

#include "store/history/issue_status.h"

#define SELECT_LANE                                                                                                       \
    "SELECT lane.id, project_id, branch, test, tool, config, cuda, gpu, retired_by, retired_at, other_tools, "            \
    "iif(lane_id IS NULL, last_position, (SELECT max(position) FROM lane_result WHERE lane_result.lane_id = lane.id)), "  \
    "lane_id IS NOT NULL, news, earliest, version, auto_retired, imported, "                                              \
    "iif(lane_id IS NULL, first_position, (SELECT min(position) FROM lane_result WHERE lane_result.lane_id = lane.id)), " \
    "repeated_at FROM lane LEFT JOIN stale_lane ON lane_id = lane.id "

#define QUEUE "INSERT INTO stale_lane (lane_id, earliest, version, news) "
#define OR_NEXT_VERSION                                                                                                \
    " ON CONFLICT DO UPDATE SET earliest = min(earliest, excluded.earliest), version = version + 1, news = max(news, excluded.news)"
/* The usual upload finds its lane queued already, and writes nothing. */
#define OR_LOWER_EARLIEST                                                                                              \
    " ON CONFLICT DO UPDATE SET earliest = min(earliest, excluded.earliest), news = 1 WHERE excluded.earliest < earliest OR NOT news"

static Lane *read_lane(Query *query) {
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){.id = query_int(query, 0),
                   .project_id = query_int(query, 1),
                   .branch = g_strdup(query_text(query, 2)),
                   .test = g_strdup(query_text(query, 3)),
                   .tool = g_strdup(query_text(query, 4)),
                   .config = g_strdup(query_text(query, 5)),
                   .cuda = g_strdup(query_text(query, 6)),
                   .gpu = g_strdup(query_text(query, 7)),
                   .retired_by = g_strdup(query_text(query, 8)),
                   .retired_at = query_int(query, 9),
                   .repeated_at = query_int(query, 19),
                   .other_tools = query_int(query, 10),
                   .last_position = query_is_null(query, 11) ? POSITION_START : query_int(query, 11),
                   .stale = query_int(query, 12),
                   .news = query_int(query, 13),
                   .earliest = query_int(query, 14),
                   .version = query_int(query, 15),
                   .auto_retired = query_int(query, 16),
                   .imported = query_int(query, 17),
                   .first_position = query_is_null(query, 18) ? POSITION_START : query_int(query, 18)};
    return lane;
}

Lane *lane_load(Db *db, int64_t id) {
    g_autoptr(Query) query = db_query(db, SELECT_LANE "WHERE lane.id = :id", id);
    return query_next(query) ? read_lane(query) : NULL;
}

static int compare_lane_ids(const void *left, const void *right) {
    const Lane *a = *(Lane *const *)left, *b = *(Lane *const *)right;
    return ids_compare(&a->id, &b->id);
}

GPtrArray *lanes_load(Db *db, int64_t project_id, const char *branch) {
    GPtrArray *lanes = g_ptr_array_new_with_free_func((GDestroyNotify)lane_free);
    g_autoptr(Query) query =
        db_query(db, SELECT_LANE "WHERE project_id = :project AND branch = :branch", project_id, branch);
    while (query_next(query))
        g_ptr_array_add(lanes, read_lane(query));
    g_ptr_array_sort(lanes, compare_lane_ids);
    return lanes;
}

void lane_free(Lane *lane) {
    if (!lane)
        return;
    g_free(lane->branch);
    g_free(lane->test);
    g_free(lane->tool);
    g_free(lane->config);
    g_free(lane->cuda);
    g_free(lane->gpu);
    g_free(lane->retired_by);
    g_free(lane);
}

/*
 * Whether a test has run under compute-sanitizer's other tools decides what all its silent logs are worth. A host
 * tool's log can't be taken for memcheck's, and an imported one says nothing of how the test is run today.
 */
static void note_other_tools(Db *db, int64_t project_id, const char *branch, const char *test) {
    json_auto_t *others = json_array();
    for (Tool tool = 0; tool < TOOL_COUNT; tool++)
        if (tool_is_gpu(tool) && tool != TOOL_DEFAULT)
            json_array_append_new(others, json_string(tool_name(tool)));
    g_autoptr(GArray) changed = db_ints(
        db,
        "UPDATE lane SET other_tools = NOT other_tools WHERE project_id = :project AND branch = :branch AND test = :test "
        "AND other_tools != coalesce(imported >= (SELECT min(other.imported) FROM lane other "
        " WHERE other.project_id = :project AND other.branch = :branch AND other.test = :test "
        " AND other.tool IN (SELECT value FROM json_each(:others))), false) RETURNING id /* scan: of a few tools */",
        project_id, branch, test, others);
    for (unsigned i = 0; i < changed->len; i++)
        lane_queue_change(db, ids_at(changed, i), POSITION_START);
}

static int64_t lane_find(Db *db, int64_t project_id, const Labels *labels, Tool tool, bool *imported) {
    g_autoptr(Query) query =
        db_query(db,
                 "SELECT id, imported FROM lane WHERE project_id = :project AND branch = :branch AND test = :test "
                 "AND tool = :tool AND config = :config AND cuda = :cuda AND gpu = :gpu",
                 project_id, labels->branch, labels->test, tool_name(tool), labels->config, labels->cuda, labels->gpu);
    if (!query_next(query))
        return 0;
    *imported = query_int(query, 1);
    return query_int(query, 0);
}

int64_t lane_ensure(Db *db, Arrival *arrival, Tool tool) {
    Labels own = *arrival->labels;
    /* What a host tool finds depends on neither, so a new toolkit or another GPU makes no new lane. */
    if (tool_family(tool) == FAMILY_HOST)
        own.cuda = own.gpu = "";
    const Labels *labels = &own;
    int64_t project_id = arrival->project->id;
    bool imported = false;
    int64_t id = lane_find(db, project_id, labels, tool, &imported);
    bool goes_live = imported && !labels->backdated && !arrival->derived_again;
    if (id && !goes_live)
        return id;
    arrival->added_lane |= !id;
    id = db_int(db,
                "INSERT INTO lane (project_id, branch, test, tool, config, cuda, gpu, imported) "
                "VALUES (:project, :branch, :test, :tool, :config, :cuda, :gpu, :imported) "
                "ON CONFLICT DO UPDATE SET imported = 0 RETURNING id",
                project_id, labels->branch, labels->test, tool_name(tool), labels->config, labels->cuda, labels->gpu,
                labels->backdated);
    note_other_tools(db, project_id, labels->branch, labels->test);
    if (goes_live)
        issue_status_queue_lane(db, id);
    return id;
}

int64_t lanes_count_live(Db *db, int64_t project_id, const char *branch) {
    return db_int(db,
                  "SELECT count(*) FROM lane INDEXED BY lane_live "
                  "WHERE project_id = :project AND branch = :branch AND retired_by IS NULL AND NOT auto_retired",
                  project_id, branch);
}

void lane_delete(Db *db, const Lane *lane) {
    db_run(db, "DELETE FROM lane WHERE id = :id", lane->id);
    note_other_tools(db, lane->project_id, lane->branch, lane->test);
}

bool lane_set_retired(Db *db, int64_t id, const char *actor, int64_t now) {
    return db_run(db,
                  "UPDATE lane SET retired_by = :actor, retired_at = :now "
                  "WHERE id = :id AND (retired_by IS NULL) != (:actor IS NULL)",
                  actor, db_int_or_null(actor != NULL, now), id);
}

void lanes_note_repeat(Db *db, int64_t report_id, int64_t at, int64_t older_than) {
    db_run(db,
           "UPDATE lane SET repeated_at = max(repeated_at, :at) WHERE id IN "
           "(SELECT lane_id FROM lane_result WHERE report_id = :report AND received_at < :older_than)",
           at, report_id, older_than);
}

void lane_store_positions(Db *db, const Lane *lane) {
    db_run(db, "UPDATE lane SET first_position = :first, last_position = :last WHERE id = :id", lane->first_position,
           lane->last_position, lane->id);
}

GArray *lanes_with_other_successors(Db *db, const Lane *lane) {
    return db_ints(
        db,
        "WITH pair AS (SELECT own.id, other.id AS other_id, own.first_position AS old_first, own.last_position AS old_last,"
        " other.first_position AS other_first, other.last_position AS other_last"
        " FROM lane own JOIN lane other USING (project_id, branch, test, config, tool)"
        " WHERE own.id = :id AND other.id != own.id) "
        "SELECT id FROM pair WHERE other_first BETWEEN min(old_last, :last) AND max(old_last, :last) "
        "UNION SELECT other_id FROM pair WHERE old_first != :first"
        " AND other_last BETWEEN min(old_first, :first) AND max(old_first, :first) /* scan: of one test's lanes */",
        lane->id, lane->last_position, lane->first_position);
}

GArray *lanes_set_auto_retired(Db *db, int64_t project_id, const char *branch, RetireBefore before) {
    return db_ints(db,
                   "UPDATE lane SET auto_retired = NOT auto_retired WHERE project_id = :project AND branch = :branch "
                   "AND auto_retired != (last_position < iif(imported, :imported, :any)) RETURNING id",
                   project_id, branch, before.imported, before.any);
}

json_t *lanes_cuda_json(Db *db, int64_t project_id, const char *branch) {
    return db_json_rows(
        db,
        "SELECT cuda, count(*) AS lanes FROM lane WHERE project_id = :project AND branch = :branch AND cuda != '' "
        "GROUP BY cuda ORDER BY CAST(cuda AS INTEGER), CAST(substr(cuda, instr(cuda, '.') + 1) AS INTEGER), cuda",
        project_id, branch);
}

void lane_queue_upload(Db *db, int64_t id, int64_t position) {
    db_run(db, QUEUE "VALUES (:lane, :position, 0, 1)" OR_LOWER_EARLIEST, id, position);
}

void lane_queue_change(Db *db, int64_t id, int64_t position) {
    db_run(db, QUEUE "VALUES (:lane, :position, 1, 0)" OR_NEXT_VERSION, id, position);
}

void lanes_queue_branch(Db *db, int64_t project_id, const char *branch, int64_t position) {
    db_run(db,
           QUEUE
           "SELECT id, :position, 1, 1 FROM lane WHERE project_id = :project AND branch = :branch "
           "AND EXISTS (SELECT 1 FROM lane_result WHERE lane_id = lane.id AND position >= :position)" OR_NEXT_VERSION,
           position, project_id, branch);
}

GArray *lanes_queued(Db *db, int64_t limit) {
    return db_ints(db, "SELECT lane_id FROM stale_lane WHERE id > 0 ORDER BY id LIMIT :limit", limit);
}

bool lanes_any_queued(Db *db, int64_t project_id) {
    return db_int(db,
                  "/* scan: of a queue that is short */ "
                  "SELECT 1 FROM stale_lane CROSS JOIN lane ON lane.id = lane_id WHERE project_id = :project LIMIT 1",
                  project_id);
}

bool lane_is_queued(Db *db, int64_t id) {
    return db_int(db, "SELECT 1 FROM stale_lane WHERE lane_id = :lane", id);
}

void lane_dequeue(Db *db, const Lane *lane) {
    db_run(db, "DELETE FROM moved_issue WHERE lane_id = :lane AND version <= :version", lane->id, lane->version);
    db_run(db, "DELETE FROM stale_lane WHERE lane_id = :lane AND version = :version", lane->id, lane->version);
}

void lanes_queue_uploads_after(Db *db, int64_t report_id) {
    db_run(
        db,
        QUEUE
        "SELECT lane_id, position, 0, 1 FROM lane_result INDEXED BY lane_result_by_report WHERE report_id > :report" OR_LOWER_EARLIEST,
        report_id);
}

bool lane_note_issue(Db *db, int64_t id, const char *branch, int64_t issue_id) {
    return db_run(db, "INSERT OR IGNORE INTO lane_issue VALUES (:issue, :branch, :lane)", issue_id, branch, id);
}

void lanes_copy_issue(Db *db, int64_t from_issue, int64_t to_issue) {
    db_run(db, "INSERT OR IGNORE INTO lane_issue SELECT :to, branch, lane_id FROM lane_issue WHERE issue_id = :from",
           to_issue, from_issue);
    db_run(db, QUEUE "SELECT lane_id, :end, 1, 0 FROM lane_issue WHERE issue_id = :from" OR_NEXT_VERSION, POSITION_END,
           from_issue);
    /* Hits that have no open period yet are in the queue already. */
    const int64_t issues[] = {to_issue, from_issue};
    for (size_t i = 0; i < G_N_ELEMENTS(issues); i++)
        db_run(
            db,
            "INSERT INTO moved_issue SELECT lane_id, :issue, min("
            "coalesce((SELECT min(opened) FROM open_period p WHERE p.lane_id = l.lane_id AND issue_id = :from), :end), "
            "coalesce((SELECT earliest FROM moved_issue m WHERE m.lane_id = l.lane_id AND issue_id = :from), :end)), "
            "(SELECT version FROM stale_lane s WHERE s.lane_id = l.lane_id) FROM lane_issue l WHERE issue_id = :from "
            "ON CONFLICT DO UPDATE SET earliest = min(earliest, excluded.earliest), version = excluded.version",
            issues[i], from_issue, POSITION_END);
}

GArray *lane_moved_issues(Db *db, int64_t id, int64_t *earliest) {
    GArray *issues = ids_new();
    *earliest = POSITION_END;
    g_autoptr(Query) query =
        db_query(db, "SELECT issue_id, earliest FROM moved_issue WHERE lane_id = :lane ORDER BY issue_id", id);
    while (query_next(query)) {
        ids_add(issues, query_int(query, 0));
        *earliest = MIN(*earliest, query_int(query, 1));
    }
    return issues;
}

void lanes_drop_issue(Db *db, int64_t issue_id) {
    db_run(db, "DELETE FROM lane_issue WHERE issue_id = :issue", issue_id);
}

void lane_drop_issues_without_periods(Db *db, int64_t id) {
    db_run(db,
           "DELETE FROM lane_issue WHERE lane_id = :lane AND NOT EXISTS "
           "(SELECT 1 FROM open_period WHERE lane_id = :lane AND issue_id = lane_issue.issue_id)",
           id);
}

#include "store/history/issue_status.h"

#define END_OF_QUEUE "(SELECT coalesce(max(stale), 0) + 1 FROM issue_status WHERE stale > 0)"
#define INSERT_STATUS                                                                                                  \
    "INSERT INTO issue_status (project_id, branch, issue_id, status, flaky, first_seen_at, changed_at, reason, "       \
    "times_regressed, stale, news) "
#define JUST_HIT "'open', 0, :seen_at, :seen_at, 'Hit just now.', 0, " END_OF_QUEUE
#define THIS_ROW "issue_id = :issue AND branch = :branch"

void issue_status_open(Db *db, int64_t project_id, const char *branch, int64_t issue_id, int64_t seen_at, bool news) {
    db_run(db, INSERT_STATUS "VALUES (:project, :branch, :issue, " JUST_HIT ", :news) ON CONFLICT DO NOTHING",
           project_id, branch, issue_id, seen_at, news ? ANNOUNCE_FIRST_HIT : ANNOUNCE_NOTHING);
}

void issue_status_copy(Db *db, int64_t from_issue, int64_t to_issue, StatusNews news) {
    db_run(db,
           INSERT_STATUS
           "SELECT project_id, branch, :to, status, flaky, first_seen_at, changed_at, reason, times_regressed, 0, "
           "max(news, :news) FROM issue_status WHERE issue_id = :from ON CONFLICT DO NOTHING",
           to_issue, news, from_issue);
    db_run(db,
           "UPDATE issue_status SET stale = " END_OF_QUEUE ", news = max(news, :news) WHERE issue_id IN (:from, :to)",
           MIN(news, ANNOUNCE_CHANGES), from_issue, to_issue);
}

void issue_status_drop_issue(Db *db, int64_t issue_id) {
    db_run(db, "DELETE FROM issue_status WHERE issue_id = :issue", issue_id);
}

void issue_status_queue(Db *db, int64_t lane_id, int64_t issue_id, int64_t seen_at, bool news) {
    db_run(db,
           INSERT_STATUS "SELECT project_id, lane.branch, issue_id, " JUST_HIT ", :if_new "
                         "FROM lane_issue JOIN lane ON lane.id = lane_id WHERE lane_id = :lane AND issue_id = :issue "
                         "ON CONFLICT DO UPDATE SET stale = excluded.stale, news = max(news, :if_known)",
           seen_at, news ? ANNOUNCE_FIRST_HIT : ANNOUNCE_NOTHING, lane_id, issue_id,
           news ? ANNOUNCE_CHANGES : ANNOUNCE_NOTHING);
}

void issue_status_queue_lane(Db *db, int64_t lane_id) {
    db_run(db,
           "UPDATE issue_status SET stale = " END_OF_QUEUE ", news = max(news, :news) "
           "WHERE branch = (SELECT branch FROM lane WHERE id = :lane) "
           "AND issue_id IN (SELECT issue_id FROM open_period WHERE lane_id = :lane AND closed = :never)",
           ANNOUNCE_CHANGES, lane_id, POSITION_END);
}

void issue_status_queue_opened_since(Db *db, int64_t project_id, const char *branch, int64_t position) {
    db_run(db,
           "UPDATE issue_status SET stale = " END_OF_QUEUE " WHERE branch = :branch AND issue_id IN "
           "(SELECT issue_id FROM lane CROSS JOIN open_period ON lane_id = lane.id "
           " WHERE project_id = :project AND lane.branch = :branch AND closed >= :position AND opened >= :position)",
           branch, project_id, position);
}

static void status_row_clear(void *row) {
    g_free(((StatusRow *)row)->branch);
}

GArray *issue_status_queued(Db *db, int64_t limit) {
    GArray *rows = g_array_new(false, false, sizeof(StatusRow));
    g_array_set_clear_func(rows, status_row_clear);
    g_autoptr(Query) query = db_query(
        db, "SELECT project_id, issue_id, branch, stale FROM issue_status WHERE stale > 0 ORDER BY stale LIMIT :limit",
        limit);
    while (query_next(query)) {
        StatusRow row = {query_int(query, 0), query_int(query, 1), g_strdup(query_text(query, 2)),
                         .queue_number = query_int(query, 3)};
        g_array_append_val(rows, row);
    }
    return rows;
}

bool issue_status_any_queued(Db *db, int64_t project_id) {
    return db_int(
        db,
        "SELECT 1 FROM issue_status INDEXED BY issue_status_stale WHERE stale > 0 AND project_id = :project LIMIT 1",
        project_id);
}

GArray *issue_status_queued_ids(Db *db, int64_t project_id, const char *branch) {
    return db_ints(db,
                   "SELECT issue_id FROM issue_status INDEXED BY issue_status_stale "
                   "WHERE stale > 0 AND project_id = :project AND branch = :branch",
                   project_id, branch);
}

bool issue_status_reload(Db *db, StatusRow *row) {
    g_autoptr(Query) query =
        db_query(db, "SELECT status, times_regressed, stale, news FROM issue_status WHERE " THIS_ROW, row->issue_id,
                 row->branch);
    if (!query_next(query))
        return false;
    row->status = status_from_name(query_text(query, 0));
    row->times_regressed = query_int(query, 1);
    row->queue_number = query_int(query, 2);
    row->news = query_int(query, 3);
    return true;
}

static void put_open_times(Db *db, const StatusRow *row, const GArray *open_times) {
    for (unsigned i = 0; i < open_times->len; i++) {
        const OpenTime *open_time = &g_array_index(open_times, OpenTime, i);
        db_run(
            db,
            "INSERT INTO open_time VALUES (:issue, :branch, :number, :project, :opened, :closed) ON CONFLICT DO UPDATE "
            "SET opened_at = :opened, closed_at = :closed WHERE (opened_at, closed_at) != (:opened, :closed)",
            row->issue_id, row->branch, i, row->project_id, open_time->opened_at, open_time->closed_at);
    }
    db_run(db, "DELETE FROM open_time WHERE " THIS_ROW " AND number >= :count", row->issue_id, row->branch,
           open_times->len);
}

void issue_status_put(Db *db, const StatusRow *row, const BranchStatus *status, const char *reason, bool settled) {
    db_run(db,
           "UPDATE issue_status SET status = :status, flaky = :flaky, first_seen_at = :first_seen_at, "
           "changed_at = :changed_at, reason = :reason, times_regressed = :times_regressed, "
           "stale = iif(:settled, 0, " END_OF_QUEUE "), news = :news WHERE " THIS_ROW,
           status_name(status->value), status->flaky, status_first_seen_at(status), status_changed_at(status), reason,
           status->open_times->len - 1, settled, settled ? ANNOUNCE_NOTHING : MIN(row->news, ANNOUNCE_CHANGES),
           row->issue_id, row->branch);
    put_open_times(db, row, status->open_times);
}

void issue_status_delete(Db *db, const StatusRow *row) {
    db_run(db, "DELETE FROM issue_status WHERE " THIS_ROW, row->issue_id, row->branch);
}

GArray *issue_status_changed_since(Db *db, int64_t project_id, const char *branch, Status status, int64_t since) {
    return db_ints(db,
                   "SELECT issue_id FROM issue_status WHERE project_id = :project AND branch = :branch "
                   "AND status = :status AND changed_at >= :since ORDER BY changed_at DESC, issue_id DESC",
                   project_id, branch, status_name(status), since);
}

GArray *open_times_after(Db *db, int64_t project_id, const char *branch, int64_t time) {
    GArray *open_times = g_array_new(false, false, sizeof(OpenTime));
    g_autoptr(Query) query = db_query(
        db,
        "SELECT opened_at, closed_at FROM open_time WHERE project_id = :project AND branch = :branch AND closed_at > :time",
        project_id, branch, time);
    while (query_next(query))
        g_array_append_val(open_times, ((OpenTime){query_int(query, 0), query_int(query, 1)}));
    return open_times;
}

json_t *issue_status_subject_json(Db *db, int64_t issue_id) {
    return db_json_row(db, "SELECT id, title, kind, kernel, file, path, line FROM issue WHERE id = :id", issue_id);
}

json_t *issue_line_in_report_json(Db *db, int64_t issue_id, int64_t report_id) {
    return db_json_row(
        db,
        "SELECT description ->> 'file' AS file, description ->> 'line' AS line, "
        "coalesce(description ->> 'path', iif(description ->> 'file' = i.file, i.path, NULL)) AS path "
        "FROM finding f CROSS JOIN site s ON s.id = f.site_id CROSS JOIN issue own ON own.id = filed_under "
        "CROSS JOIN issue i ON i.id = own.live_id WHERE i.id = :issue AND f.report_id = :report "
        "AND description ->> 'line' NOT NULL ORDER BY f.ordinal LIMIT 1",
        issue_id, report_id);
}

bool issue_status_is_inherited(Db *db, const StatusRow *row) {
    return db_int(db,
                  "SELECT 1 FROM issue_status own JOIN project p ON p.id = own.project_id "
                  "JOIN issue_status base ON base.issue_id = own.issue_id AND base.branch = p.default_branch "
                  "WHERE own.issue_id = :issue AND own.branch = :branch AND own.branch != base.branch "
                  "AND base.status != 'fixed' AND base.first_seen_at <= own.first_seen_at",
                  row->issue_id, row->branch);
}

#include "store/triage/activity.h"

#define INSERT_ACTIVITY "INSERT INTO activity (project_id, issue_id, at, actor, action, details) "
#define SELECT_ACTIVITY                                                                                                \
    "SELECT a.id, a.at, a.actor, a.issue_id AS issue, i.title, a.action, "                                             \
    "coalesce(a.details ->> 'text', a.action) AS text, a.details AS \"details:json\" "                                 \
    "FROM activity a LEFT JOIN issue i ON i.id = a.issue_id "
#define NEWEST_FIRST " AND a.id < :before ORDER BY a.id DESC LIMIT :limit"
#define WITH_MERGED "(SELECT :issue UNION ALL SELECT id FROM issue WHERE merged_into = :issue)"

void activity_add(Db *db, int64_t issue_id, const char *actor, const char *action, const json_t *details, int64_t now) {
    db_run(db,
           INSERT_ACTIVITY
           "SELECT project_id, id, :now, :actor, :action, coalesce(:details, '{}') FROM issue WHERE id = :issue",
           now, actor, action, details, issue_id);
}

void activity_add_to_project(Db *db, int64_t project_id, const char *actor, const char *action, const json_t *details,
                             int64_t now) {
    db_run(db, INSERT_ACTIVITY "VALUES (:project, NULL, :now, :actor, :action, :details)", project_id, now, actor,
           action, details);
}

json_t *activity_of_issue(Db *db, int64_t issue_id, int64_t before, int64_t limit) {
    return db_json_rows(db, SELECT_ACTIVITY "WHERE a.issue_id IN " WITH_MERGED NEWEST_FIRST, issue_id, before, limit);
}

json_t *activity_of_project(Db *db, int64_t project_id, int64_t before, int64_t limit) {
    return db_json_rows(db, SELECT_ACTIVITY "WHERE a.project_id = :project" NEWEST_FIRST, project_id, before, limit);
}

int64_t activity_count_comments(Db *db, int64_t issue_id) {
    return db_int(db, "SELECT count(*) FROM activity WHERE action = 'commented' AND issue_id IN " WITH_MERGED,
                  issue_id);
}

bool activity_has_reopening(Db *db, int64_t issue_id, int64_t report_id) {
    return db_int(
        db, "SELECT 1 FROM activity WHERE issue_id = :issue AND action = 'reopened' AND details ->> 'report' = :report",
        issue_id, report_id);
}

#include "store/notify/alert.h"

#include "store/team/protected_branch.h"

GArray *alert_timers_to_handle(Db *db, int64_t now) {
    g_autoptr(Query) query =
        db_query(db,
                 "SELECT p.id, coalesce((SELECT max(id) FROM report WHERE project_id = p.id), 0) AS newest,"
                 " coalesce(last_report_id, 0), coalesce(checked_at, :now), coalesce(due_at, :now)"
                 " FROM project p LEFT JOIN alert_timer t ON t.project_id = p.id"
                 " WHERE (t.project_id IS NULL OR due_at <= :now OR newest != last_report_id)"
                 " AND EXISTS (SELECT 1 FROM webhook, json_each(events) WHERE webhook.project_id = p.id AND enabled"
                 "  AND value IN ('stopped', 'recovered')) /* scan: projects are few */",
                 now);
    GArray *timers = g_array_new(false, false, sizeof(AlertTimer));
    while (query_next(query)) {
        AlertTimer timer = {query_int(query, 0), query_int(query, 1), query_int(query, 3), query_int(query, 4),
                            .has_new_report = query_int(query, 1) != query_int(query, 2)};
        g_array_append_val(timers, timer);
    }
    return timers;
}

void alert_timer_store(Db *db, const AlertTimer *timer) {
    db_run(db, "REPLACE INTO alert_timer SELECT id, :report, :checked_at, :due_at FROM project WHERE id = :project",
           timer->last_report_id, timer->checked_at, timer->due_at, timer->project_id);
}

#define WATCHED_BY_GLOB BRANCH_MATCHES("name", "value")

json_t *alert_branches_json(Db *db, int64_t project_id, int64_t limit) {
    return db_json_values(db,
                          "SELECT default_branch FROM project WHERE id = :project"
                          " UNION SELECT branch FROM told_alert WHERE project_id = :project"
                          " UNION SELECT name FROM (SELECT name FROM branch WHERE project_id = :project AND EXISTS ("
                          "  SELECT 1 FROM webhook, json_each(branches) WHERE webhook.project_id = :project AND enabled"
                          "  AND " WATCHED_BY_GLOB ")"
                          "  ORDER BY active_at DESC LIMIT :limit) AS named /* scan: of the webhooks' globs */",
                          project_id, limit);
}

json_t *told_alerts_json(Db *db, int64_t project_id, const char *branch) {
    return db_json_rows(db,
                        "SELECT id, coalesce(lane_id, 0) AS lane, alert AS \"alert:json\" FROM told_alert"
                        " WHERE project_id = :project AND branch = :branch",
                        project_id, branch);
}

void told_alert_insert(Db *db, int64_t project_id, const json_t *alert) {
    db_run(db,
           "INSERT INTO told_alert (project_id, branch, lane_id, alert)"
           " SELECT id, :alert ->> 'branch', :alert ->> '$.lane.id' AS lane_id, :alert FROM project WHERE id = :project"
           " AND (lane_id IS NULL OR EXISTS (SELECT 1 FROM lane WHERE lane.id = lane_id))",
           alert, project_id);
}

void told_alert_delete(Db *db, int64_t id) {
    db_run(db, "DELETE FROM told_alert WHERE id = :id", id);
}

#include "store/team/protected_branch.h"

bool protected_branch_matches(Db *db, int64_t project_id, const char *branch) {
    return db_int(
        db, "SELECT 1 FROM protected_branch WHERE project_id = :project AND " BRANCH_MATCHES(":branch", "pattern"),
        project_id, branch);
}

json_t *protected_branch_list_json(Db *db, int64_t project_id) {
    return db_json_values(db, "SELECT pattern FROM protected_branch WHERE project_id = :project ORDER BY pattern",
                          project_id);
}

void protected_branch_replace_all(Db *db, int64_t project_id, const json_t *patterns) {
    db_run(db, "DELETE FROM protected_branch WHERE project_id = :project", project_id);
    for (size_t i = 0; i < json_array_size(patterns); i++)
        db_run(db, "INSERT OR IGNORE INTO protected_branch (project_id, pattern) VALUES (:project, :pattern)",
               project_id, json_string_value(json_array_get(patterns, i)));
}

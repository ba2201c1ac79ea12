#include "store/history/pull_requests.h"

#include "store/history/branch.h"
#include "store/team/protected_branch.h"

PullRequests pull_requests_count(Db *db, const Lane *lane, int64_t since, const char *head, unsigned lanes_at_head) {
    /* clang-format off */
    g_autoptr(Query) query = db_query(db,
        "WITH latest AS MATERIALIZED (SELECT name FROM branch WHERE project_id = :project AND name != :branch"
        " AND name != (SELECT default_branch FROM project WHERE id = :project)"
        " AND name NOT GLOB '*" UNCOMMITTED_SUFFIX "'"
        " AND NOT EXISTS (SELECT 1 FROM protected_branch WHERE project_id = :project"
        "  AND " BRANCH_MATCHES("name", "pattern") ")"
        " ORDER BY active_at DESC, id DESC LIMIT :limit), "
        "pull AS MATERIALIZED (SELECT name,"
        " (SELECT total(cuda = :cuda AND gpu = :gpu) > 0 OR count(*) > :lanes FROM lane WHERE project_id = :project"
        "  AND branch = latest.name AND test = :test AND config = :config AND tool = :tool) AS ran"
        " FROM latest WHERE EXISTS (SELECT 1 FROM branch_commit"
        "  WHERE project_id = :project AND branch = latest.name AND position >= :since)) "
        "SELECT count(*), sum(ran) FROM pull WHERE ran OR NOT EXISTS (SELECT 1 FROM branch_commit"
        " WHERE project_id = :project AND name = :head AND branch = pull.name) /* scan: of the sample */",
        lane->project_id, lane->branch, PULL_REQUESTS_SAMPLED, lane->cuda, lane->gpu, lanes_at_head, lane->test,
        lane->config, lane->tool, since, head);
    /* clang-format on */
    return query_next(query) ? (PullRequests){query_int(query, 0), query_int(query, 1)} : (PullRequests){0};
}

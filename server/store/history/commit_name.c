#include "store/history/commit_name.h"

#define WITH_PREFIX(table, prefix)                                                                                     \
    "SELECT name FROM " table " WHERE project_id = :project AND name >= " prefix " AND name < " prefix " || 'g'"
#define IN_EITHER_CASE(table) WITH_PREFIX(table, "lower(:prefix)") " UNION " WITH_PREFIX(table, "upper(:prefix)")

GPtrArray *commit_names_with_prefix(Db *db, int64_t project_id, const char *prefix) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Query) query = db_query(
        db, IN_EITHER_CASE("git_commit") " UNION " IN_EITHER_CASE("branch_commit") " ORDER BY 1", project_id, prefix);
    while (query_next(query))
        g_ptr_array_add(names, g_strdup(query_text(query, 0)));
    return names;
}

void commit_rename(Db *db, int64_t project_id, const char *name, const char *new_name) {
    db_run(db, "UPDATE git_commit SET name = :new WHERE project_id = :project AND name = :old", new_name, project_id,
           name);
    db_run(db, "UPDATE branch_commit SET name = :new WHERE project_id = :project AND name = :old", new_name, project_id,
           name);
    db_run(db, "UPDATE report SET commit_name = :new WHERE project_id = :project AND commit_name = :old", new_name,
           project_id, name);
}

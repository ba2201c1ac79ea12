#include "app/history/commit_names.h"

#include "app/grouping/commits.h"
#include "store/history/commit_name.h"
#include "store/history/short_hash.h"

char *commit_name_learn(Db *db, int64_t project_id, const char *name) {
    g_autofree char *known = commit_name_find(db, project_id, name);
    if (strlen(known) >= strlen(name))
        return g_steal_pointer(&known);
    char *longer = commit_name_as_stored(name);
    commit_rename(db, project_id, known, longer);
    commits_note_renamed(db, project_id, known, longer);
    return longer;
}

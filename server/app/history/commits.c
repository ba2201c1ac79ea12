#include "app/history/commits.h"

#include "app/grouping/commits.h"
#include "app/grouping/queue.h"
#include "app/history/commit_names.h"
#include "history/git_log.h"
#include "store/history/branch.h"
#include "store/history/git_commit.h"
#include "store/history/issue_status.h"
#include "store/history/lane.h"
#include "store/history/short_hash.h"

#include <xxhash.h>

int64_t run_key(const char *run) {
    return *run ? (int64_t)XXH3_64bits(run, strlen(run)) : 0;
}

/* Ancestry outranks labels. Of a commit that is known only as a parent, it says only how late it can be. */
static int64_t position_on_branch(Db *db, const BranchCommit *commit) {
    GitCommit known = *commit->name ? git_commit_find(db, commit->project_id, commit->name) : (GitCommit){0};
    if (!known.node.id)
        return position_at(commit->time);
    return known.has_time ? known.node.position : MIN(position_at(commit->time), known.node.position);
}

/* Gives the earliest position that the move touches. */
static int64_t reposition(Db *db, BranchCommit *commit) {
    int64_t before = commit->at.position, position = position_on_branch(db, commit);
    branch_commit_move(db, commit, position);
    commit->at.position = position;
    return MIN(before, position);
}

CommitRef commits_place_arrival(Db *db, const Arrival *arrival) {
    const Labels *labels = arrival->labels;
    bool named = *labels->commit, labelled = named && labels->has_commit_time;
    BranchCommit commit = {.project_id = arrival->project->id,
                           .branch = labels->branch,
                           .name = labels->commit,
                           .unnamed_key = named          ? 0
                                          : *labels->run ? run_key(labels->run)
                                                         : arrival->id};
    int64_t time = labelled ? labels->commit_time : arrival->received_at;
    if (!branch_commit_find(db, &commit)) {
        commit.labelled = labelled;
        commit.time = time;
        commit.at = (CommitRef){position_on_branch(db, &commit), arrival->id};
        branch_commit_insert(db, &commit, arrival->received_at);
    } else if (labelled == commit.labelled ? time < commit.time : labelled) {
        int64_t before = commit.at.position;
        commit.labelled = labelled;
        commit.time = time;
        int64_t earliest = reposition(db, &commit);
        if (commit.at.position != before)
            lanes_queue_branch(db, commit.project_id, commit.branch, earliest);
    }
    return commit.at;
}

typedef struct {
    Project *project;
    const GArray *logged;
    int64_t now;
    int64_t added;
    /* The commits that were told of, and then their descendants: all whose position or ancestors may have changed. */
    GArray *affected;
    GHashTable *affected_ids;
} Posting;

/* A shallow clone shows its oldest commits without parents, so parents may come later. Known ones never change. */
static bool tells_more(const LoggedCommit *logged, GitCommit known) {
    return !known.has_time || (*logged->parents && !known.has_parents);
}

static bool find_news(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Posting *posting = context;
    for (unsigned i = 0; i < posting->logged->len && !posting->added; i++) {
        const LoggedCommit *logged = &g_array_index(posting->logged, LoggedCommit, i);
        g_autofree char *name = commit_name_find(db, posting->project->id, logged->name);
        posting->added =
            strlen(name) < strlen(logged->name) || tells_more(logged, git_commit_find(db, posting->project->id, name));
    }
    return true;
}

static void affect(Posting *posting, int64_t id) {
    if (g_hash_table_add(posting->affected_ids, GSIZE_TO_POINTER(id)))
        g_array_append_val(posting->affected, ((CommitToPlace){.node.id = id}));
}

static void add_commit(Db *db, Posting *posting, const LoggedCommit *logged) {
    int64_t project_id = posting->project->id;
    g_autofree char *name = commit_name_learn(db, project_id, logged->name);
    GitCommit known = git_commit_find(db, project_id, name);
    if (!tells_more(logged, known))
        return;
    posting->added++;
    int64_t id = known.node.id ? known.node.id : git_commit_insert(db, project_id, name);
    affect(posting, id);
    if (!known.has_time)
        git_commit_set_time(db, id, logged->time);
    for (char **logged_parent = logged->parents; *logged_parent; logged_parent++) {
        g_autofree char *parent_name = commit_name_learn(db, project_id, *logged_parent);
        GitCommit parent = git_commit_find(db, project_id, parent_name);
        int64_t parent_id = parent.node.id ? parent.node.id : git_commit_insert(db, project_id, parent_name);
        git_commit_add_parent(db, id, parent_id);
        if (!parent.has_time && (!parent.node.id || parent.node.position >= position_at(logged->time)))
            affect(posting, parent_id);
    }
}

static void load_affected(Db *db, Posting *posting) {
    for (unsigned i = 0; i < posting->affected->len; i++) {
        CommitToPlace *commit = &g_array_index(posting->affected, CommitToPlace, i);
        bool has_time = false;
        int64_t position = position_at(git_commit_time(db, commit->node.id, &has_time));
        commit->node.position = has_time ? position : position - 1;
        commit->parents = git_commit_parents(db, commit->node.id);
        g_autoptr(GArray) children = git_commit_children(db, commit->node.id);
        for (unsigned n = 0; n < children->len; n++)
            affect(posting, ids_at(children, n));
    }
}

/* Only branches with a report at an affected commit are updated, and only from there. */
static void place_affected(Db *db, const Posting *posting) {
    g_autoptr(GHashTable) earliest_by_branch = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned i = 0; i < posting->affected->len; i++) {
        GraphNode node = g_array_index(posting->affected, CommitToPlace, i).node;
        git_commit_set_position(db, node);
        g_autofree char *name = git_commit_name(db, node.id);
        commits_note_ancestry(db, posting->project->id, name ?: "");
        g_autoptr(GArray) commits = branch_commits_named(db, posting->project->id, name);
        for (unsigned n = 0; n < commits->len; n++) {
            BranchCommit *commit = &g_array_index(commits, BranchCommit, n);
            int64_t position = reposition(db, commit);
            const int64_t *earliest = g_hash_table_lookup(earliest_by_branch, commit->branch);
            if (!earliest || position < *earliest)
                g_hash_table_insert(earliest_by_branch, g_strdup(commit->branch),
                                    g_memdup2(&position, sizeof position));
        }
    }
    GHashTableIter branches;
    g_hash_table_iter_init(&branches, earliest_by_branch);
    for (void *branch, *earliest; g_hash_table_iter_next(&branches, &branch, &earliest);) {
        lanes_queue_branch(db, posting->project->id, branch, *(int64_t *)earliest);
        /* Whether one lane's hit descends from another's fix changes a status, but none of their periods. */
        issue_status_queue_opened_since(db, posting->project->id, branch, *(int64_t *)earliest);
    }
}

static bool refuse_cycle(Db *db, const Posting *posting, int64_t id, GError **error) {
    g_autofree char *name = git_commit_name(db, id);
    unsigned line = 0;
    for (unsigned i = 0; i < posting->logged->len && !line; i++)
        if (g_strcmp0(g_array_index(posting->logged, LoggedCommit, i).name, name) == 0)
            line = g_array_index(posting->logged, LoggedCommit, i).line;
    return fail(error, ERROR_INVALID, "line %u: the ancestors of %s run in a circle, so nothing was stored",
                MAX(line, 1), name);
}

static void unplaced_clear(void *commit) {
    g_clear_pointer(&((CommitToPlace *)commit)->parents, g_array_unref);
}

static bool store_commits(Db *db, void *context, GError **error) {
    Posting *posting = context;
    if (!project_ensure(db, posting->project, posting->now, error))
        return false;
    g_autoptr(GArray) affected = posting->affected = g_array_new(false, false, sizeof(CommitToPlace));
    g_autoptr(GHashTable) affected_ids = posting->affected_ids = g_hash_table_new(NULL, NULL);
    g_array_set_clear_func(affected, unplaced_clear);
    posting->added = 0;
    for (unsigned i = 0; i < posting->logged->len; i++)
        add_commit(db, posting, &g_array_index(posting->logged, LoggedCommit, i));
    load_affected(db, posting);
    int64_t in_cycle = positions_settle(affected);
    if (in_cycle && !db_failed(db))
        return refuse_cycle(db, posting, in_cycle, error);
    place_affected(db, posting);
    grouping_catch_up(db, posting->project, NULL, posting->now);
    return true;
}

json_t *commits_post(App *app, Project *project, GBytes *git_log, int64_t now, GError **error) {
    g_autoptr(GArray) logged = git_log_parse(git_log, error);
    Posting posting = {.project = project, .logged = logged, .now = now};
    /* Every job of a pipeline posts the same commits, and only the first needs the writer. */
    if (!logged || !store_read(app->store, find_news, &posting, error) ||
        (posting.added && !store_write(app->store, store_commits, &posting, error)))
        return NULL;
    return json_pack("{s:i, s:I}", "commits", logged->len, "added", (json_int_t)posting.added);
}

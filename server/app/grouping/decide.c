#include "app/grouping/decide.h"

#include "store/grouping/bug.h"
#include "store/grouping/site.h"
#include "store/source/version.h"

/* What is stored of a member. */
typedef struct {
    int64_t id, bug, joined_to, same_as;
    Reason reason;
    bool is_new; /* this is its first commit */
    CommitRef seen_at;
    bool is_unrelated; /* that commit is no ancestor */
} Row;

typedef struct {
    Deciding *deciding;
    BucketAt where;
    GArray *members, *rows; /* in step: the commit's own sites by id, then the ancestors' */
    unsigned own_count;
} Commit;

void deciding_clear(Deciding *deciding) {
    settling_clear(&deciding->settling);
    g_clear_pointer(&deciding->own_edits, edits_free);
    g_clear_pointer(&deciding->stored_versions, g_hash_table_unref);
    g_clear_pointer(&deciding->new_bugs, g_array_unref);
    tracked_paths_cache_clear(&deciding->tracked_paths);
}

static Member *member_at(const Commit *commit, unsigned index) {
    return &g_array_index(commit->members, Member, index);
}

static Row *row_at(const Commit *commit, unsigned index) {
    return &g_array_index(commit->rows, Row, index);
}

static SourceText *load_version(void *context, const char *path, const char *blob) {
    const Deciding *deciding = context;
    return source_version_text(deciding->db, deciding->project->id, path, blob);
}

static char *blob_now(void *context, const char *path) {
    Deciding *deciding = context;
    former_file_add(deciding->db, deciding->where, path);
    return former_file_blob(deciding->db, deciding->project->id, deciding->where.at.commit, path,
                            &deciding->tracked_paths);
}

static bool is_stored(Deciding *deciding, const SiteLine *line) {
    void *answer = NULL;
    if (!g_hash_table_lookup_extended(deciding->stored_versions, &line->version, NULL, &answer)) {
        answer = site_source_is_stored(deciding->db, deciding->project->id, line->blob) ? deciding : NULL;
        g_hash_table_insert(deciding->stored_versions, g_memdup2(&line->version, sizeof line->version), answer);
    }
    return answer != NULL;
}

static void add_member(Commit *commit, Site *site, Row row) {
    /* Once its source has been deleted, nothing could tell better than the diff once did which bug it is. */
    if (site->detail == DETAIL_SOURCE && !is_stored(commit->deciding, site->lines)) {
        site->detail = DETAIL_LINES;
        row.is_new &= !row.bug;
    }
    Member member = {site, .is_named = reported_commit_is_named(row.seen_at.commit), .bug = row.is_new ? 0 : row.bug};
    g_array_append_val(commit->members, member);
    g_array_append_val(commit->rows, row);
}

static void load_own_sites(Commit *commit) {
    g_autoptr(Query) query = commit_sites_query(commit->deciding->db, commit->where);
    while (query_next(query))
        add_member(commit, site_parse(query_text(query, 1)),
                   (Row){.id = query_int(query, 0),
                         .bug = query_int(query, 2),
                         .is_new = query_int(query, 3),
                         .joined_to = query_int(query, 4),
                         .reason = query_int(query, 5),
                         .same_as = query_int(query, 6),
                         .seen_at = commit->where.at});
    commit->own_count = commit->members->len;
}

/*
 * Adds a bug's sites at the latest ancestor that shows it. If that had only a build without lines, the latest with
 * lines counts too. False if no ancestor has shown it.
 */
static bool load_last_seen(Commit *commit, Ancestors *ancestors, int64_t bug, Detail wanted) {
    Db *db = commit->deciding->db;
    g_autoptr(Query) query = bug_seen_query(db, bug, commit->where);
    int64_t taken_commit = 0;
    for (int best = -1; query_next(query);) {
        CommitRef at = {query_int(query, 0), query_int(query, 1)};
        int detail = (int)query_int(query, 2);
        if (at.commit != taken_commit && best >= (int)wanted)
            break;
        if (at.commit != taken_commit && (detail <= best || !ancestors_include(ancestors, at.commit)))
            continue;
        taken_commit = at.commit;
        best = MAX(best, detail);
        Site *site = site_load(db, query_int(query, 3));
        if (site)
            add_member(commit, site, (Row){.id = query_int(query, 3), .bug = bug, .seen_at = at});
    }
    return taken_commit != 0;
}

/* For a bug that no ancestor has shown. A pull request's commits are no ancestors once it is rebased or squashed. */
static void load_last_seen_elsewhere(Commit *commit, Ancestors *ancestors, int64_t bug) {
    Db *db = commit->deciding->db;
    g_autoptr(Query) query = bug_seen_query(db, bug, commit->where);
    for (int64_t latest = 0; query_next(query) && (!latest || query_int(query, 1) == latest);) {
        CommitRef at = {query_int(query, 0), query_int(query, 1)};
        latest = at.commit;
        Site *site = site_load(db, query_int(query, 3));
        if (!site)
            continue;
        add_member(commit, site, (Row){.id = query_int(query, 3), .bug = bug, .seen_at = at, .is_unrelated = true});
        member_at(commit, commit->members->len - 1)->is_on_other_branch = !ancestors_share_branch(ancestors, latest);
    }
}

static int compare_latest_first(const void *a, const void *b) {
    return commit_compare(*(const CommitRef *)b, *(const CommitRef *)a);
}

static void number_ages(const Commit *commit) {
    g_autoptr(GArray) commits = g_array_new(false, false, sizeof(CommitRef));
    for (unsigned i = 0; i < commit->rows->len; i++)
        g_array_append_val(commits, row_at(commit, i)->seen_at);
    array_sort_distinct(commits, compare_latest_first);
    for (unsigned i = 0; i < commit->rows->len; i++) {
        g_array_binary_search(commits, &row_at(commit, i)->seen_at, compare_latest_first, &member_at(commit, i)->age);
        member_at(commit, i)->age += row_at(commit, i)->is_unrelated ? commits->len : 0;
    }
}

/* Only the bugs that have something in common with a new site are read. */
static void load_ancestors_sites(Commit *commit) {
    const Deciding *deciding = commit->deciding;
    g_autoptr(GArray) terms = ids_new();
    Detail wanted = DETAIL_NONE;
    for (unsigned i = 0; i < commit->own_count; i++) {
        if (row_at(commit, i)->is_new) {
            site_add_terms(member_at(commit, i)->site, terms);
            wanted = MAX(wanted, member_at(commit, i)->site->detail);
        }
    }
    g_autoptr(GArray) bugs = bugs_with_terms(deciding->db, deciding->project->id, terms);
    g_autoptr(Ancestors) ancestors = ancestors_new(deciding->db, deciding->project, commit->where.at.commit);
    for (unsigned i = 0; i < bugs->len; i++)
        if (!load_last_seen(commit, ancestors, ids_at(bugs, i), wanted))
            load_last_seen_elsewhere(commit, ancestors, ids_at(bugs, i));
    number_ages(commit);
}

/* The first site of the new bug that a member belongs to, or else a member that has its bug. */
static unsigned first_of_new_bug(const Commit *commit, unsigned index) {
    while (!member_at(commit, index)->bug && member_at(commit, index)->joined_to != NO_MEMBER)
        index = member_at(commit, index)->joined_to;
    return index;
}

/*
 * A bug's number stays with the site that was its first, so that the sites of later commits need no new one. That also
 * holds when a late upload turns out to be an earlier sight of the bug: the number that it was just given goes instead.
 */
static void keep_number(const Commit *commit, unsigned index) {
    const Row *row = row_at(commit, index);
    int64_t given = member_at(commit, index)->bug;
    int place = ids_find(commit->deciding->new_bugs, given);
    if (!given) {
        Member *first = member_at(commit, first_of_new_bug(commit, index));
        first->bug = first->bug ?: row->bug;
    } else if (place >= 0) {
        g_array_remove_index(commit->deciding->new_bugs, place);
        bug_renumber(commit->deciding->db, given, row->bug);
        for (unsigned i = 0; i < commit->members->len; i++)
            if (member_at(commit, i)->bug == given)
                member_at(commit, i)->bug = row->bug;
    }
}

static void number_new_bugs(const Commit *commit) {
    for (unsigned i = 0; i < commit->own_count; i++)
        if (row_at(commit, i)->is_new && row_at(commit, i)->bug && !row_at(commit, i)->joined_to)
            keep_number(commit, i);
    int64_t unused = bug_unused_number(commit->deciding->db);
    for (unsigned i = 0; i < commit->own_count; i++) {
        if (member_at(commit, i)->bug)
            continue;
        Member *first = member_at(commit, first_of_new_bug(commit, i));
        if (!first->bug)
            ids_add(commit->deciding->new_bugs, first->bug = unused++);
        member_at(commit, i)->bug = first->bug;
    }
    ids_sort(commit->deciding->new_bugs);
}

/* True if the site had another bug before. */
static bool store_result(const Commit *commit, unsigned index) {
    Deciding *deciding = commit->deciding;
    const Member *member = member_at(commit, index);
    const Row *row = row_at(commit, index);
    int64_t other = member->joined_to == NO_MEMBER ? 0 : row_at(commit, member->joined_to)->id;
    int64_t same_as = row->is_new ? 0 : other;
    if (same_as != row->same_as) {
        commit_site_set_same_as(deciding->db, commit->where, row->id, same_as);
        if (row->same_as)
            settling_note_same(&deciding->settling, row->id, 0);
        settling_note_same(&deciding->settling, row->id, same_as);
    }
    if (!row->is_new)
        return false;
    bool has_moved = row->bug && row->bug != member->bug;
    if (row->bug != member->bug) {
        bug_add_site(deciding->db, deciding->project->id, member->bug, row->id, member->site);
        settling_check_place(&deciding->settling, row->id, POSITION_START, POSITION_END);
    }
    if (has_moved)
        bug_drop_terms_if_unused(deciding->db, row->bug);
    if (other != row->joined_to || member->reason != row->reason)
        site_set_reason(deciding->db, row->id, member->reason, other);
    if (other != row->joined_to || row->bug != member->bug)
        settling_note_tie(&deciding->settling, (Tie){row->id, other, .may_part = has_moved || (!row->bug && !other),
                                                     .was_first = row->bug && !row->joined_to});
    return has_moved;
}

/* A site needs a bug even while its diffs are waiting. False if all have one, which they then keep for now. */
static bool match_without_source(const Commit *commit) {
    bool is_needed = false;
    for (unsigned i = 0; i < commit->members->len; i++) {
        Member *member = member_at(commit, i);
        ((Site *)member->site)->detail = MIN(member->site->detail, DETAIL_LINES);
        member->bug = row_at(commit, i)->is_new ? 0 : row_at(commit, i)->bug;
        is_needed |= !row_at(commit, i)->bug;
    }
    if (is_needed)
        match_sites(member_at(commit, 0), commit->members->len, commit->deciding->edits);
    return is_needed;
}

static void clear_member(void *member) {
    site_free((Site *)((Member *)member)->site);
}

Decided decide_commit(Deciding *deciding, BucketAt where) {
    if (!deciding->new_bugs) {
        deciding->edits = deciding->edits ?: (deciding->own_edits = edits_new());
        edits_begin(deciding->edits, (VersionStore){load_version, blob_now, deciding});
        deciding->stored_versions = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        deciding->new_bugs = ids_new();
    }
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(Member));
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_array_set_clear_func(members, clear_member);
    deciding->where = where;
    Commit commit = {deciding, where, members, rows};
    load_own_sites(&commit);
    load_ancestors_sites(&commit);
    match_sites((Member *)members->data, members->len, deciding->edits);
    Decided decided = {members->len + 1, .lacks_diffs = edits_are_incomplete(deciding->edits)};
    if (decided.lacks_diffs && !match_without_source(&commit))
        return decided;
    number_new_bugs(&commit);
    for (unsigned i = 0; i < commit.own_count; i++)
        decided.has_moved_site |= store_result(&commit, i);
    return decided;
}

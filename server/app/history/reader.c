#include "app/history/reader.h"

#include "store/grouping/site.h"
#include "store/history/branch.h"
#include "store/history/git_commit.h"

/* A suite whose tests change from night to night has a large coverage for each. */
enum { CACHE_BYTES = 4 << 20 };

static void make_room(HistoryReader *reader) {
    if (reader->cached_bytes <= CACHE_BYTES)
        return;
    g_hash_table_remove_all(reader->coverages);
    g_hash_table_remove_all(reader->scopes);
    reader->cached_bytes = 0;
}

static Coverage *find_coverage(HistoryReader *reader, int64_t id) {
    Coverage *coverage = g_hash_table_lookup(reader->coverages, &id);
    if (!coverage) {
        make_room(reader);
        coverage = coverage_load(reader->db, id);
        reader->cached_bytes += g_bytes_get_size(coverage->bytes);
        g_hash_table_insert(reader->coverages, g_memdup2(&id, sizeof id), coverage);
    }
    return coverage_ref(coverage);
}

static Scope *find_scope(void *context, int64_t id) {
    HistoryReader *reader = context;
    Scope *scope = g_hash_table_lookup(reader->scopes, &id);
    if (!scope) {
        int64_t coverage_id = 0;
        g_autoptr(GBytes) bytes = scope_load_bytes(reader->db, id, &coverage_id);
        scope =
            scope_decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), find_coverage(reader, coverage_id));
        reader->cached_bytes += g_bytes_get_size(bytes);
        g_hash_table_insert(reader->scopes, g_memdup2(&id, sizeof id), scope);
    }
    return scope_ref(scope);
}

static int64_t issue_of_site(HistoryReader *reader, int64_t site) {
    int64_t issue = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(reader->issues_by_site, GSIZE_TO_POINTER(site)));
    if (!issue) {
        issue = site_find(reader->db, site).issue_id;
        g_hash_table_insert(reader->issues_by_site, GSIZE_TO_POINTER(site), GSIZE_TO_POINTER(issue));
    }
    return issue;
}

static GraphNode reader_node(HistoryReader *reader, CommitRef at) {
    GraphNode *node = g_hash_table_lookup(reader->nodes_by_commit, GSIZE_TO_POINTER(at.commit));
    if (!node) {
        node = g_new(GraphNode, 1);
        *node = branch_commit_node(reader->db, at.commit);
        g_hash_table_insert(reader->nodes_by_commit, GSIZE_TO_POINTER(at.commit), node);
    }
    return *node;
}

bool reader_node_descends(HistoryReader *reader, GraphNode later, CommitRef earlier) {
    return !later.id || ancestry_may_descend(reader->ancestry, later, reader_node(reader, earlier), earlier.position);
}

static bool descends(void *reader, CommitRef later, CommitRef earlier) {
    return reader_node_descends(reader, reader_node(reader, later), earlier);
}

static bool is_named(void *reader, CommitRef at) {
    g_autofree char *name = branch_commit_name(((HistoryReader *)reader)->db, at.commit);
    return name;
}

static GArray *load_parents(void *db, int64_t id) {
    return git_commit_parents(db, id);
}

HistoryReader *reader_new(Db *db) {
    HistoryReader *reader = g_new(HistoryReader, 1);
    *reader = (HistoryReader){
        .db = db,
        .lookups = {reader, find_scope, descends, is_named},
        .ancestry = ancestry_new(load_parents, db),
        .coverages = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)coverage_unref),
        .scopes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)scope_unref),
        .last_alike = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free),
        .issues_by_site = g_hash_table_new(NULL, NULL),
        .nodes_by_commit = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return reader;
}

void reader_free(HistoryReader *reader) {
    ancestry_free(reader->ancestry);
    g_hash_table_unref(reader->coverages);
    g_hash_table_unref(reader->scopes);
    g_hash_table_unref(reader->last_alike);
    g_hash_table_unref(reader->issues_by_site);
    g_hash_table_unref(reader->nodes_by_commit);
    g_free(reader);
}

LaneTraits lane_traits(const Lane *lane) {
    return (LaneTraits){.names_test = *lane->test, .doubts_silence = lane->other_tools};
}

static RunCursor cursor_of(HistoryReader *reader, Query *query) {
    RunCursor cursor = {.reader = reader, .query = query};
    cursor.has_next = result_row_next(query, &cursor.next);
    return cursor;
}

RunCursor cursor_forwards(HistoryReader *reader, const Lane *lane, int64_t from_position) {
    return cursor_of(reader, result_rows_forwards(reader->db, lane->id, from_position));
}

RunCursor cursor_backwards(HistoryReader *reader, const Lane *lane, CommitRef upto) {
    return cursor_of(reader, result_rows_backwards(reader->db, lane->id, upto));
}

/* 0 if the cursor leaves its hits out. */
static int64_t wanted_issue(const RunCursor *cursor, int64_t site) {
    if (cursor->only_sites)
        return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(cursor->only_sites, GSIZE_TO_POINTER(site)));
    int64_t issue = issue_of_site(cursor->reader, site);
    return cursor->but_issues && ids_find(cursor->but_issues, issue) >= 0 ? 0 : issue;
}

static void add_next_row(const RunCursor *cursor, CommitRuns *runs_at) {
    const ResultRow *row = &cursor->next;
    LaneRun *lane_run = commit_runs_add_report(runs_at, row->run, row->shard, row->ref,
                                               find_coverage(cursor->reader, row->coverage_id));
    for (Unpacker hits = row->hits; hits.left;) {
        SiteHit hit = site_hit_decode(&hits);
        int64_t issue = wanted_issue(cursor, hit.site);
        if (issue)
            lane_run_add_hit(lane_run, (Hit){issue, hit.scope, hit.kind, row->ref, row->shard});
    }
}

CommitRuns *cursor_next(RunCursor *cursor) {
    CommitRuns *runs_at = cursor->has_next ? commit_runs_new(cursor->next.ref.at) : NULL;
    while (cursor->has_next && cursor->next.ref.at.commit == runs_at->at.commit) {
        add_next_row(cursor, runs_at);
        cursor->has_next = result_row_next(cursor->query, &cursor->next);
    }
    return runs_at;
}

void cursor_clear(RunCursor *cursor) {
    g_clear_pointer(&cursor->query, query_free);
}

CommitRuns *reader_runs_at(HistoryReader *reader, const Lane *lane, CommitRef at) {
    g_auto(RunCursor) cursor = cursor_backwards(reader, lane, at);
    return cursor.has_next && cursor.next.ref.at.commit == at.commit ? cursor_next(&cursor) : NULL;
}

CommitRuns *reader_last_runs(HistoryReader *reader, const Lane *lane) {
    g_auto(RunCursor) cursor = cursor_backwards(reader, lane, COMMIT_END);
    return cursor_next(&cursor);
}

CommitRuns *reader_runs_after(HistoryReader *reader, const Lane *lane, CommitRef after) {
    g_auto(RunCursor) cursor = cursor_forwards(reader, lane, after.position);
    while (cursor.has_next && commit_compare(cursor.next.ref.at, after) <= 0)
        cursor.has_next = result_row_next(cursor.query, &cursor.next);
    return cursor_next(&cursor);
}

/* All that the rules read of the cursor's next commit, which it moves past. */
static GBytes *read_content(RunCursor *cursor) {
    GByteArray *content = g_byte_array_new();
    const ResultRow *row = &cursor->next;
    for (int64_t commit = row->ref.at.commit, run = 0; cursor->has_next && row->ref.at.commit == commit;) {
        int64_t members[] = {row->run != 0, row->run != run, row->shard, row->coverage_id, (int64_t)row->hits.left};
        g_byte_array_append(content, (const uint8_t *)members, sizeof members);
        g_byte_array_append(content, (const uint8_t *)row->hits.at, row->hits.left);
        run = row->run;
        cursor->has_next = result_row_next(cursor->query, &cursor->next);
    }
    return g_byte_array_free_to_bytes(content);
}

CommitRef reader_last_alike(HistoryReader *reader, const Lane *lane, CommitRef at) {
    g_autoptr(GBytes) key = g_bytes_new((int64_t[]){lane->id, at.commit}, 2 * sizeof(int64_t));
    const CommitRef *known = g_hash_table_lookup(reader->last_alike, key);
    if (known)
        return *known;
    CommitRef last = at;
    g_autoptr(GBytes) first = NULL;
    for (g_auto(RunCursor) cursor = cursor_forwards(reader, lane, at.position); cursor.has_next;) {
        CommitRef next = cursor.next.ref.at;
        g_autoptr(GBytes) content = read_content(&cursor);
        if (next.commit == at.commit)
            first = g_steal_pointer(&content);
        else if (first && g_bytes_equal(content, first))
            last = next;
        else if (first)
            break;
    }
    g_hash_table_insert(reader->last_alike, g_steal_pointer(&key), g_memdup2(&last, sizeof last));
    return last;
}

RunCounts reader_search_clean(HistoryReader *reader, const Lane *lane, CleanSearch search) {
    RunCounts found = {0};
    CommitRef from = {search.upto.position, search.upto.commit - search.but_upto};
    g_auto(RunCursor) cursor = cursor_backwards(reader, lane, from);
    for (int i = 0; i < LOOK_BACK && found.absences < search.wanted; i++) {
        g_autoptr(CommitRuns) runs_at = cursor_next(&cursor);
        if (!runs_at || (search.not_before.commit && commit_compare(runs_at->at, search.not_before) < 0))
            break;
        if (!descends(reader, search.upto, runs_at->at))
            continue;
        RunCounts counts =
            count_runs(runs_at, search.issue, search.checks, search.check_count, lane_traits(lane), &reader->lookups);
        found.doubt = i ? found.doubt : counts.doubt;
        if (counts.hits)
            break;
        if (!found.absences)
            found.clean = counts.clean;
        found.absences += counts.absences;
        if (!*lane->test)
            break;
    }
    return found;
}

#include "store/triage/issue_search.h"

#include "store/history/short_hash.h"

enum {
    TRIGRAM = 3,
    COMMITS_PER_HASH = 10,
    NAMES_LIMIT = 4000,
    SITES_LIMIT = 20,
    NAMED_SITES_LIMIT = 100,
    SYMBOL_LIMIT = 300,
    PURGE_PAGES = 200
};

/* An issue's text ends with this, and then a line for each symbol and file that its sites have. */
#define BEFORE_SITE_NAMES "\x1e\n"

/* clang-format off */
#define LATEST_SITES "(SELECT id FROM issue_site WHERE issue_id = :issue ORDER BY id DESC LIMIT :sites)"
#define FINDINGS_AT(site) \
    "CROSS JOIN finding f INDEXED BY finding_by_site WHERE f.site_id = " site ".id AND f.report_id = :report"

/* The report is nearly always at one of the latest sites, which spares a look at all the others. */
static const char WRITE_TEXT[] =
    "WITH latest AS MATERIALIZED " LATEST_SITES ","
    " at_latest AS MATERIALIZED (SELECT f.detail, f.stacks_id FROM latest " FINDINGS_AT("latest") "),"
    " own AS (SELECT * FROM at_latest UNION ALL SELECT f.detail, f.stacks_id FROM issue_site s " FINDINGS_AT("s")
    "  AND s.issue_id = (SELECT :issue WHERE NOT EXISTS (SELECT 1 FROM at_latest))),"
    " name(text) AS (SELECT detail ->> 'message' FROM own"
    "  UNION ALL SELECT node.atom FROM own JOIN stacks k ON k.id = stacks_id JOIN json_tree(k.body) node"
    "   WHERE node.key IN ('function', 'file')"
    "  UNION ALL SELECT detail ->> 'symbol' FROM own),"
    " place(text) AS (SELECT printf('%s+%s', description ->> 'kernel', description ->> 'offset')"
    "  FROM latest CROSS JOIN site USING (id)) "
    "INSERT OR REPLACE INTO issue_search (rowid, text) "
    "SELECT id, printf('%s %s %s %s:%d %s %s ', title, kind, kernel, file, line, api, error) ||"
    " (SELECT coalesce(group_concat(DISTINCT text), '') FROM place) || ' ' ||"
    " (SELECT substr(coalesce(group_concat(DISTINCT text), ''), 1, :limit) FROM name) || :site_names "
    "FROM issue WHERE id = :issue";
/* clang-format on */

static void add_site_name(GString *names, const char *name) {
    g_autofree char *line = g_strconcat("\n", name, "\n", NULL);
    if (*name && names->len < NAMES_LIMIT && !strstr(names->str, line))
        g_string_append(names, line + 1);
}

/* With the names of its latest `sites` sites, and then the lines of `kept_names`. */
static void write_text(Db *db, int64_t issue_id, int64_t report_id, int sites, const char *kept_names) {
    g_autoptr(GString) names = g_string_new(BEFORE_SITE_NAMES);
    g_autoptr(Query) site =
        db_query(db,
                 "SELECT printf('%s %s', substr(description ->> 'symbol', 1, :symbol), description ->> 'file') "
                 "FROM site WHERE id IN " LATEST_SITES " ORDER BY id DESC",
                 SYMBOL_LIMIT, issue_id, sites);
    while (query_next(site))
        add_site_name(names, query_text(site, 0));
    g_auto(GStrv) kept = g_strsplit(kept_names, "\n", -1);
    for (char **name = kept; *name; name++)
        add_site_name(names, *name);
    db_run(db, WRITE_TEXT, issue_id, SITES_LIMIT, report_id, NAMES_LIMIT, names->str);
}

void issue_search_index(Db *db, int64_t issue_id, int64_t report_id) {
    write_text(db, issue_id, report_id, NAMED_SITES_LIMIT, "");
}

/* NULL if the issue has no text yet, or one from an earlier release. */
static char *stored_site_names(Db *db, int64_t issue_id) {
    g_autofree char *text = db_text(db, "SELECT text FROM issue_search WHERE rowid = :issue", issue_id);
    const char *start = text ? strstr(text, BEFORE_SITE_NAMES) : NULL;
    return start ? g_strdup(start + strlen(BEFORE_SITE_NAMES)) : NULL;
}

void issue_search_add_sites(Db *db, int64_t issue_id, int64_t report_id, int count) {
    g_autofree char *names = stored_site_names(db, issue_id);
    write_text(db, issue_id, report_id, names ? MIN(count, NAMED_SITES_LIMIT) : NAMED_SITES_LIMIT, names ?: "");
}

void issue_search_add_issue(Db *db, int64_t issue_id, int64_t report_id, int64_t merged_id) {
    g_autofree char *own = stored_site_names(db, issue_id), *merged = stored_site_names(db, merged_id);
    g_autofree char *names = own && merged ? g_strconcat(own, merged, NULL) : NULL;
    write_text(db, issue_id, report_id, names ? 0 : NAMED_SITES_LIMIT, names ?: "");
}

bool issue_search_purge_step(Db *db) {
    /* FTS5 merges all segments, that many pages at a time, and has done nothing if fewer than two rows changed. */
    int64_t changes = db_int(db, "SELECT total_changes()");
    db_run(db, "INSERT INTO issue_search (issue_search, rank) VALUES ('merge', :pages)", -PURGE_PAGES);
    return db_int(db, "SELECT total_changes()") - changes >= 2;
}

/* Splits at spaces, except between double quotes. The terms are in lower case, as hashes are stored. */
static GPtrArray *terms_of(const char *text) {
    GPtrArray *terms = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) pieces = g_strsplit(text, "\"", -1);
    for (size_t i = 0; pieces[i]; i++) {
        bool quoted = i % 2;
        g_auto(GStrv) words = g_strsplit_set(pieces[i], quoted ? "" : " \t\r\n", -1);
        for (char **word = words; *word; word++)
            if (**word)
                g_ptr_array_add(terms, g_ascii_strdown(*word, -1));
    }
    return terms;
}

#define BY_TEXT "SELECT rowid FROM issue_search WHERE issue_search MATCH '\"' || :term || '\"'"
#define BY_COMMIT                                                                                                             \
    "SELECT s.issue_id FROM report r CROSS JOIN finding f ON f.report_id = r.id CROSS JOIN issue_site s ON s.id = f.site_id " \
    "WHERE r.project_id = :project AND r.commit_name >= :commit AND r.commit_name < :commit || 'g'"

/* A start that many commits share names none of them, and to follow it would be to read all of their reports. */
static bool is_start_of_hash(Db *db, int64_t project_id, const char *term) {
    return may_be_hash(term) &&
           !db_int(db,
                   "SELECT 1 FROM branch_commit WHERE project_id = :project AND name >= :term AND name < :term || 'g' "
                   "GROUP BY name LIMIT 1 OFFSET :commits",
                   project_id, term, COMMITS_PER_HASH);
}

/* `commit` is the start of the names of the commits that the term means; NULL if it is no hash. */
static Query *find_term(Db *db, int64_t project_id, const char *term, const char *commit) {
    guint64 id = 0;
    if (term[0] == '#' && g_ascii_string_to_unsigned(term + 1, 10, 1, INT64_MAX, &id, NULL))
        return db_query(db, "SELECT live_id FROM issue WHERE id = :id", (int64_t)id);
    if (commit)
        return db_query(db, BY_TEXT " UNION " BY_COMMIT, term, project_id, commit);
    if (g_utf8_strlen(term, -1) >= TRIGRAM)
        return db_query(db, BY_TEXT, term);
    /* Too short for the index, and for a match deep in a stack to mean anything. */
    return db_query(db,
                    "SELECT id FROM issue WHERE project_id = :project "
                    "AND instr(lower(printf('%s %s %s:%d', title, kernel, file, line)), lower(:term))",
                    project_id, term);
}

GArray *issue_search(Db *db, int64_t project_id, const char *text) {
    g_autoptr(GPtrArray) terms = terms_of(text ? text : "");
    g_autoptr(GArray) found = NULL;
    for (unsigned i = 0; i < terms->len && (!found || found->len); i++) {
        g_autoptr(GArray) earlier = found;
        found = ids_new();
        const char *term = terms->pdata[i];
        g_autofree char *commit =
            is_start_of_hash(db, project_id, term) ? commit_name_find(db, project_id, term) : NULL;
        g_autoptr(Query) query = find_term(db, project_id, term, commit);
        while (query_next(query))
            if (!earlier || ids_find(earlier, query_int(query, 0)) >= 0)
                ids_add(found, query_int(query, 0));
        ids_sort(found);
    }
    return g_steal_pointer(&found);
}

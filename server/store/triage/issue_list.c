#include "store/triage/issue_list.h"

#include "store/triage/issue_search.h"
#include "store/triage/issue_sql.h"

/* clang-format off */
/* SQLite leaves out each of these joins that no clause uses. %s may name an index. */
#define FROM_ISSUES \
    " FROM issue_tally t %s LEFT JOIN issue i ON i.id = t.issue_id LEFT JOIN triage r ON r.issue_id = t.issue_id" \
    " LEFT JOIN issue_status s ON s.issue_id = t.issue_id AND s.branch = iif(:branch = '', :default_branch, :branch)" \
    " WHERE " OF_BRANCH " AND t.day = -1"
#define OF_BRANCH "t.project_id = :project AND t.branch = :branch"

/* A column of the issue's status. Among all branches, it is that on the issue's home branch, as in tally_home_branch. */
#define OF_STATUS(column, fallback) \
    "coalesce(s." column ", iif(:branch = '', (SELECT " column " FROM issue_status WHERE issue_id = t.issue_id" \
    " AND branch = (SELECT branch FROM report WHERE id = t.last_report)), NULL), " fallback ")"

#define EACH_OF(words) "(SELECT value FROM json_each('[\"' || replace(" words ", ',', '\",\"') || '\"]'))"

/* Each of these leads from an index to the issues that may pass, without a look at the others. */
#define HAS_STATUS OF_BRANCH " AND status IN " EACH_OF(":statuses") " AND changed_at >= :changed_since"
#define BY_STATUS "t.issue_id IN (SELECT issue_id FROM issue_status t WHERE " HAS_STATUS ")"
#define BY_FLAKINESS "t.issue_id IN (SELECT issue_id FROM issue_status t WHERE " OF_BRANCH " AND flaky)"
#define BY_ASSIGNEE "t.issue_id IN (SELECT issue_id FROM triage WHERE assignee = :assignee COLLATE NOCASE)"
#define BY_STATE \
    "t.issue_id IN (SELECT issue_id FROM triage WHERE state IN " EACH_OF(":states") \
    " UNION ALL SELECT issue_id FROM muting WHERE issue_id > 0 AND instr(:states, ',muted,'))"

#define WITH_MUTES "(SELECT issue_id FROM muting m WHERE issue_id > 0 AND " MUTE_IS_SHOWN ")"

/* An id that has been merged away keeps its description, and so finds the issue that it leads to. */
#define OR_MERGED(condition) \
    "(" condition " OR t.issue_id IN (SELECT merged_into FROM issue i WHERE merged_into > 0 AND " condition "))"
#define KERNEL_IN_ANY_CASE "lower(i.kernel) GLOB " AS_GLOB("lower(:kernel)")
#define ERROR_IN_ANY_CASE "lower(i.error) GLOB " AS_GLOB("lower(:error)")
#define FILE_IN_ANY_CASE \
    "(" PATH_MATCHES("lower(i.path)", "lower(:file)") " OR " PATH_MATCHES("lower(i.file)", "lower(:file)") ")"

/* An issue of the vendor's may be muted as well, and is then listed under both. */
#define STATE_MATCHES \
    "CASE WHEN r.state != 'unresolved' AND " AMONG(":states", "r.state") " THEN true" \
    " WHEN " IS_MUTED("t.issue_id") " THEN instr(:states, ',muted,')" \
    " ELSE " AMONG(":states", "coalesce(r.state, 'unresolved')") " END"

#define HIT_IN_WINDOW \
    "(t.first_at >= :since OR t.last_at < :until OR EXISTS (SELECT 1 FROM issue_tally d WHERE d.issue_id = t.issue_id" \
    " AND (d.day < 0) = 0 AND d.branch = :branch AND d.day BETWEEN :since / 86400 AND :until / 86400" \
    " AND d.last_at >= :since AND d.first_at < :until))"

#define AND_LABEL(column, name) " AND (" name " IS NULL OR " column " GLOB " AS_GLOB(name) ")"
#define HAS_LANE \
    "EXISTS (SELECT 1 FROM issue_lane l WHERE l.issue_id = t.issue_id AND " ON_BRANCH("l.branch") \
    " AND (:cuda IS NULL OR " VERSION_MATCHES("l.cuda", AS_GLOB(":cuda")) ")" \
    " AND (:cuda_label IS NULL OR l.cuda = :cuda_label)" \
    AND_LABEL("l.branch", ":lane_branch") AND_LABEL("l.gpu", ":gpu") \
    AND_LABEL("l.tool", ":tool") AND_LABEL("l.config", ":config") \
    " AND (:test IS NULL OR l.test GLOB " AS_GLOB(":test") " OR :in_logs AND EXISTS (SELECT 1 FROM issue_test n" \
    " WHERE n.issue_id = l.issue_id AND n.branch = l.branch AND n.name GLOB " AS_GLOB(":test") ")))"

static const char *const sort_keys[] = {
    [SORT_LAST_SEEN] = "t.last_at",
    [SORT_FIRST_SEEN] = "t.first_at",
    [SORT_HITS] = "t.hits",
    [SORT_PRIORITY] =
        "(CASE r.priority WHEN 'urgent' THEN 3 WHEN 'high' THEN 2 WHEN 'low' THEN 0 ELSE 1 END << 40) + t.last_at",
};
/* clang-format on */

/* Up to this many, it is cheaper to sort all the issues that pass than to look for them in order. */
enum { FEW_ISSUES = 500 };
/* Up to this many, it is cheaper to look up each issue that a search found than to go through the branch's. */
enum { FEW_FOUND = 2000 };

/* Appends the clauses of all but the status, its time and the state, the cheapest first. */
static void append_clauses(GString *sql, const IssueFilter *filter) {
    bool by_lane = filter->lane_branch || filter->test || filter->tool || filter->config || filter->cuda ||
                   filter->cuda_label || filter->gpu;
    const struct {
        bool wanted;
        const char *sql;
    } clauses[] = {
        {filter->since || filter->new_since, "t.last_at >= max(:since, :new_since)"},
        {filter->until, "t.first_at < :until"},
        {filter->new_since, "t.first_at >= :new_since"},
        {filter->search, "t.issue_id IN (SELECT value FROM json_each(:search))"},
        {filter->rule, "t.issue_id IN (SELECT issue_id FROM muting m WHERE rule_id = :rule AND " MUTE_APPLIES ")"},
        {g_strcmp0(filter->has_mute, "true") == 0, "t.issue_id IN " WITH_MUTES},
        {g_strcmp0(filter->has_mute, "false") == 0, "t.issue_id NOT IN " WITH_MUTES},
        {filter->assignee && *filter->assignee, BY_ASSIGNEE},
        {filter->assignee && !*filter->assignee, "r.assignee IS NULL"},
        {filter->has_ticket, "(r.ticket IS NOT NULL) = (:has_ticket = 'true')"},
        {filter->paths, "coalesce(i.path, '') IN (SELECT value FROM json_each(:paths))"},
        {*filter->branch && g_strcmp0(filter->flaky, "true") == 0, BY_FLAKINESS},
        {filter->flaky, OF_STATUS("flaky", "false") " = (:flaky = 'true')"},
        {filter->kinds, AMONG(":kinds", "i.kind")},
        {filter->title, "i.title GLOB " AS_GLOB(":title")},
        {filter->kernel, filter->as_mute_rule ? "i.kernel GLOB " AS_GLOB(":kernel") : OR_MERGED(KERNEL_IN_ANY_CASE)},
        {filter->error, filter->as_mute_rule ? "i.error GLOB " AS_GLOB(":error") : OR_MERGED(ERROR_IN_ANY_CASE)},
        {filter->file, filter->as_mute_rule ? FILE_MATCHES(":file") : OR_MERGED(FILE_IN_ANY_CASE)},
        {filter->priorities, AMONG(":priorities", "coalesce(r.priority, 'normal')")},
        {filter->since && filter->until, HIT_IN_WINDOW},
        {by_lane, HAS_LANE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++)
        if (clauses[i].wanted)
            g_string_append_printf(sql, " AND %s", clauses[i].sql);
}

/* With `in_order`, it goes down the index of last hits and stops after a page; else it gives all that pass. */
static char *list_sql(const IssueFilter *filter, const char *clauses, bool in_order) {
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT %s, t.issue_id" FROM_ISSUES, sort_keys[filter->sort],
                    in_order ? "INDEXED BY issue_tally_by_last_hit" : "");
    if (filter->statuses && *filter->branch && !in_order) {
        g_string_append(sql, " AND " BY_STATUS);
    } else {
        g_string_append(sql, filter->statuses ? " AND " AMONG(":statuses", OF_STATUS("status", "'open'")) : "");
        g_string_append(sql, filter->changed_since ? " AND " OF_STATUS("changed_at", "t.first_at") " >= :changed_since"
                                                   : "");
    }
    if (filter->states && !strstr(filter->states, ",unresolved,") && !in_order)
        g_string_append(sql, " AND " BY_STATE);
    g_string_append(sql, clauses);
    if (filter->states)
        g_string_append(sql, " AND " STATE_MATCHES);
    if (in_order)
        g_string_append(sql, " AND (t.last_at, t.issue_id) < (:key, :id)"
                             " ORDER BY t.last_at DESC, t.issue_id DESC LIMIT :rows");
    return g_string_free(sql, FALSE);
}

static Query *prepare(Db *db, const char *sql, const IssueFilter *filter) {
    const struct {
        const char *name;
        SqlValue value;
    } values[] = {
#define FIELD(name) {":" #name, SQL_VALUE(filter->name)}
        {":project", SQL_VALUE(filter->project->id)},
        {":default_branch", SQL_VALUE(filter->project->default_branch)},
        {":in_logs", SQL_VALUE(!filter->as_mute_rule)},
        FIELD(branch),
        FIELD(now),
        FIELD(search),
        FIELD(statuses),
        FIELD(states),
        FIELD(priorities),
        FIELD(kinds),
        FIELD(title),
        FIELD(cuda_label),
        FIELD(kernel),
        FIELD(file),
        FIELD(error),
        FIELD(lane_branch),
        FIELD(test),
        FIELD(tool),
        FIELD(config),
        FIELD(cuda),
        FIELD(gpu),
        FIELD(flaky),
        FIELD(assignee),
        FIELD(has_ticket),
        FIELD(paths),
        FIELD(rule),
        FIELD(since),
        FIELD(until),
        FIELD(new_since),
        FIELD(changed_since),
#undef FIELD
    };
    Query *query = db_prepare(db, sql);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        query_bind_value(query, values[i].name, values[i].value);
    return query;
}

static int highest_first(const void *left, const void *right) {
    const IssuePlace *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key) - (a->key > b->key) : (a->id < b->id) - (a->id > b->id);
}

/* The total of a list that is filtered by status, its time and state at most, where an index has it; else 0. */
static int64_t count_by_index(Db *db, const IssueFilter *filter) {
    const char *sql = NULL;
    if (!filter->statuses && !filter->states && !filter->changed_since)
        sql = "SELECT count(*) FROM issue_tally t WHERE " OF_BRANCH " AND day = -1";
    else if (filter->statuses && *filter->branch && !filter->states)
        sql = "SELECT count(*) FROM issue_status t WHERE " HAS_STATUS;
    else if (filter->statuses && *filter->branch)
        sql = "SELECT count(*) FROM issue_status t LEFT JOIN triage r USING (issue_id) WHERE " HAS_STATUS
              " AND " STATE_MATCHES;
    return sql ? query_single_int(prepare(db, sql, filter)) : 0;
}

/* Gives the places beyond `after`, or at least a page of them and one more, and the list's total. Unless `found` is
 * NULL, only the issues among those sorted ids pass. */
static GArray *find_places(Db *db, const IssueFilter *filter, const GArray *found, const IssuePlace *after,
                           unsigned limit, int64_t *total) {
    g_autoptr(GString) clauses = g_string_new(NULL);
    append_clauses(clauses, filter);
    bool is_usual = !found && !clauses->len && filter->sort == SORT_LAST_SEEN && !filter->ascending;
    int64_t counted = is_usual ? count_by_index(db, filter) : 0;
    bool in_order = counted > FEW_ISSUES;

    g_autofree char *sql = list_sql(filter, clauses->str, in_order);
    g_autoptr(Query) query = prepare(db, sql, filter);
    query_bind(query, ":key", after ? after->key : INT64_MAX);
    query_bind(query, ":id", after ? after->id : 0);
    query_bind(query, ":rows", limit + 1);
    GArray *places = g_array_new(FALSE, FALSE, sizeof(IssuePlace));
    int64_t passed = 0;
    while (query_next(query)) {
        IssuePlace place = {query_int(query, 0), query_int(query, 1)};
        if (found && ids_find(found, place.id) < 0)
            continue;
        passed++;
        if (!after || (filter->ascending ? highest_first(&place, after) : highest_first(after, &place)) < 0)
            g_array_append_val(places, place);
    }
    *total = in_order ? counted : passed;
    return places;
}

static char *json_array_of(const GArray *ids) {
    GString *array = g_string_new("[");
    for (unsigned i = 0; i < ids->len; i++)
        g_string_append_printf(array, "%s%" G_GINT64_FORMAT, i ? "," : "", ids_at(ids, i));
    return g_string_free(g_string_append_c(array, ']'), FALSE);
}

IssuePage issue_list_page(Db *db, const IssueFilter *filter, const IssuePlace *after, unsigned limit) {
    IssueFilter searched = *filter;
    g_autoptr(GArray) found = issue_search(db, filter->project->id, filter->search);
    g_autofree char *few_found = found && found->len <= FEW_FOUND ? json_array_of(found) : NULL;
    searched.search = few_found;
    IssuePage page = {.ids = ids_new()};
    g_autoptr(GArray) places = find_places(db, &searched, found, after, limit, &page.total);
    g_array_sort(places, highest_first);
    for (unsigned i = 0; i < MIN(limit, places->len); i++) {
        page.last = g_array_index(places, IssuePlace, filter->ascending ? places->len - 1 - i : i);
        g_array_append_val(page.ids, page.last.id);
    }
    page.has_more = places->len > limit;
    return page;
}

void issue_page_clear(IssuePage *page) {
    g_clear_pointer(&page->ids, g_array_unref);
}

json_t *issue_list_row(Db *db, int64_t issue_id, const char *branch, const char *status_branch) {
    return db_json_row(
        db,
        "SELECT i.id, i.kind, i.title, i.kernel, i.file, i.path, i.line, i.api, i.error, :status_branch AS branch,"
        " coalesce(s.status, 'open') AS status, coalesce(s.flaky, false) AS \"flaky:bool\","
        " coalesce(t.hits, 0) AS hits, t.first_at AS first_seen_at, t.last_at AS last_seen_at"
        " FROM issue i LEFT JOIN issue_status s ON s.issue_id = i.id AND s.branch = :status_branch"
        " LEFT JOIN issue_tally t"
        "  ON t.project_id = i.project_id AND t.branch = :branch AND t.day = -1 AND t.issue_id = i.id"
        " WHERE i.id = :issue",
        status_branch, branch, issue_id);
}

int64_t issue_list_report_with_lines(Db *db, int64_t issue_id, int64_t report_id) {
    return db_int(
        db,
        "SELECT coalesce((SELECT r.id FROM report own CROSS JOIN report r USING (project_id, commit_name, branch) "
        " CROSS JOIN finding f ON f.report_id = r.id CROSS JOIN issue_site s ON s.id = f.site_id "
        " WHERE own.id = :report AND own.commit_name != '' AND r.id <= :report AND s.issue_id = :issue "
        " AND f.detail ->> 'file' IS NOT NULL ORDER BY r.id DESC LIMIT 1), :report)",
        report_id, issue_id);
}

json_t *issue_list_finding(Db *db, int64_t issue_id, int64_t report_id) {
    return db_json_row(db,
                       "SELECT f.ordinal AS \"index\", f.detail ->> '$.samples[0].log_line' AS log_line, "
                       "f.detail AS \"finding:json\", k.body AS \"stacks:json\", "
                       "r.summary ->> 'cuda_version' AS cuda_version, r.summary ->> 'driver_version' AS driver_version "
                       "FROM finding f CROSS JOIN issue_site s ON s.id = f.site_id JOIN stacks k ON k.id = f.stacks_id "
                       "JOIN report r ON r.id = f.report_id "
                       "WHERE f.report_id = :report AND s.issue_id = :issue ORDER BY f.ordinal LIMIT 1",
                       report_id, issue_id);
}

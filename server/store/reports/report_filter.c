/* Each way to a page walks an index that has its reports in order of id, and stops when the page is full; only a
 * run's few are sorted. The way is chosen by the filter that is likely to pass the fewest; the others are checked
 * report by report.
 *
 * Outcome, tool, config, cuda and gpu share one index, since a project has few combinations of them: its variants.
 * For cuda=12.4, the list hops from variant to variant, and takes the newest reports of those with that version:
 *
 *   clean     memcheck  12.4   … 96 98   <- these
 *   clean     memcheck  13.0   … 97 99
 *   findings  memcheck  12.4   … 12 40   <- and these */
#include "store/reports/report_filter.h"

/* A branch with fewer reports is quicker to read whole than to pick out of its variants. */
enum { SMALL_BRANCH = 5000 };

/* clang-format off */
#define VARIANT_OF(r) r ".outcome, " r ".tool, " r ".found_by, " r ".config, " r ".cuda, " r ".gpu"
#define FIRST_VARIANT(condition) \
    "(SELECT id FROM report n INDEXED BY report_by_variant WHERE project_id = :project" condition \
    " ORDER BY " VARIANT_OF("n") " LIMIT 1)"
/* It seeks the least text that follows: given a plain >, or columns without the +, SQLite steps through all the reports
 * that it is to skip. */
#define EACH_VARIANT \
    "WITH RECURSIVE variant(id) AS (SELECT " FIRST_VARIANT("") " UNION ALL SELECT " \
    FIRST_VARIANT(" AND (" VARIANT_OF("n") ") >= (" VARIANT_OF("+v") " || char(1))") \
    " FROM variant CROSS JOIN report v USING (id)) "
#define BY_VARIANT \
    "variant CROSS JOIN report v ON v.id = variant.id CROSS JOIN report r INDEXED BY report_by_variant" \
    " ON (" VARIANT_OF("r") ") = (" VARIANT_OF("v") ")"

/* One site's reports are in order in its index, so a page needs only that many of each. */
#define HITS_ISSUE \
    " AND r.id IN (SELECT f.report_id FROM issue_site s JOIN finding f ON f.site_id = s.id" \
    "   WHERE s.issue_id = :issue AND f.report_id < :before AND f.report_id >= coalesce((" \
    "     SELECT report_id FROM finding WHERE site_id = s.id AND report_id < :before" \
    "     ORDER BY report_id DESC LIMIT 1 OFFSET :window), 0))"

#define DAY_OF_REPORT "received_at / 86400"
#define FIRST_DAY_FROM(day) \
    "(SELECT " DAY_OF_REPORT " FROM report WHERE project_id = :project AND " DAY_OF_REPORT " >= " day " ORDER BY " DAY_OF_REPORT " LIMIT 1)"
#define ID_OF_DAY(order) "(SELECT id FROM report WHERE project_id = :project AND " DAY_OF_REPORT " = n ORDER BY id " order " LIMIT 1)"
#define IDS_IN_WINDOW \
    "WITH RECURSIVE day(n) AS (SELECT " FIRST_DAY_FROM(":since / 86400") \
    " UNION ALL SELECT " FIRST_DAY_FROM("n + 1") " FROM day WHERE n < :until / 86400) " \
    "SELECT min(" ID_OF_DAY("ASC") "), max(" ID_OF_DAY("DESC") ") + 1 FROM day WHERE n <= :until / 86400"
/* clang-format on */

typedef struct {
    int64_t first, before;
} IdRange;

/* Ids mostly rise with time, so those of the window's days spare a walk through the reports before and after it. */
static IdRange ids_in_window(Db *db, int64_t project_id, int64_t since, int64_t until) {
    g_autoptr(Query) range = db_query(db, IDS_IN_WINDOW, project_id, since, until);
    return query_next(range) ? (IdRange){query_int(range, 0), query_int(range, 1)} : (IdRange){0};
}

static bool branch_is_small(Db *db, int64_t project_id, const char *branch) {
    return !db_int(db, "SELECT 1 FROM report WHERE project_id = :project AND branch = :branch LIMIT 1 OFFSET :count",
                   project_id, branch, SMALL_BRANCH);
}

/* How to reach the reports, which are named `r`. NULL if that is by their variants. */
static const char *choose_index(Db *db, int64_t project_id, const ReportFilter *filter) {
    bool names_variant = filter->outcome || filter->tool || filter->config || filter->cuda || filter->gpu;
    if (filter->issue_id)
        return "NOT INDEXED";
    if (filter->commit)
        return "INDEXED BY report_by_commit";
    if (filter->run)
        return "INDEXED BY report_by_run";
    if (filter->branch && branch_is_small(db, project_id, filter->branch))
        return "INDEXED BY report_by_branch";
    if (filter->test)
        return "INDEXED BY report_by_test";
    if (names_variant)
        return NULL;
    return filter->branch ? "INDEXED BY report_by_branch" : "INDEXED BY report_by_project";
}

GArray *reports_filtered(Db *db, int64_t project_id, const ReportFilter *filter) {
    const char *index = choose_index(db, project_id, filter), *variant = index ? "r" : "v";
    const struct {
        const char *table, *column, *name, *value;
    } texts[] = {
        {"r", "branch", ":branch", filter->branch},
        {"r", "commit_name", ":commit", filter->commit},
        {"r", "test", ":test", filter->test},
        {"r", "run", ":run", filter->run},
        {variant, "outcome", ":outcome", filter->outcome},
        {variant, "config", ":config", filter->config},
        {variant, "cuda", ":cuda", filter->cuda},
        {variant, "gpu", ":gpu", filter->gpu},
    };
    g_autoptr(GString) sql = g_string_new(index ? "SELECT r.id FROM report r " : EACH_VARIANT "SELECT r.id FROM ");
    g_string_append_printf(sql, "%s WHERE r.project_id = :project%s", index ?: BY_VARIANT,
                           filter->issue_id ? HITS_ISSUE : "");
    bool has_window = filter->since || filter->until, is_narrowed = has_window || filter->tool;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        is_narrowed |= texts[i].value != NULL;
        if (texts[i].value)
            g_string_append_printf(sql, " AND %s.%s = %s", texts[i].table, texts[i].column, texts[i].name);
    }
    if (filter->tool)
        g_string_append_printf(sql, " AND (%s.tool = :tool OR instr(%s.found_by, ',' || :tool || ','))", variant,
                               variant);
    if (has_window)
        g_string_append(sql, " AND r.received_at >= :since AND r.received_at < :until");
    g_string_append(sql, " AND r.id >= :first AND r.id < :before ORDER BY r.id DESC LIMIT :limit");

    int64_t until = filter->until ?: G_MAXINT64;
    IdRange range = has_window ? ids_in_window(db, project_id, filter->since, until) : (IdRange){0, G_MAXINT64};
    Query *query = db_prepare(db, sql->str);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        query_bind(query, texts[i].name, texts[i].value);
    query_bind(query, ":tool", filter->tool);
    query_bind(query, ":project", project_id);
    query_bind(query, ":issue", filter->issue_id);
    query_bind(query, ":window", is_narrowed ? G_MAXINT32 : filter->limit);
    query_bind(query, ":since", filter->since);
    query_bind(query, ":until", until);
    query_bind(query, ":first", range.first);
    query_bind(query, ":before", MIN(filter->before_id, range.before));
    query_bind(query, ":limit", filter->limit);
    return query_all_ints(query);
}

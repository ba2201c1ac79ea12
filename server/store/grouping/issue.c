#include "store/grouping/issue.h"

#include "base/text.h"
#include "store/triage/issue_sql.h"

enum { RECENT_REPORTS = 200 };

#define COLUMNS "kind, title, kernel, file, line, api, error, path"
#define DESCRIBED                                                                                                      \
    "description ->> 'kind', description ->> 'title', description ->> 'kernel', description ->> 'file', "              \
    "description ->> 'line', description ->> 'api', description ->> 'error', "
/* A site has no path until its source has come. Meanwhile a mute rule for the path must go on matching. */
#define LOGGED_FILE "(description ->> 'file')"
#define IS_SAME_FILE                                                                                                   \
    LOGGED_FILE                                                                                                        \
    " = issue.file OR " PATH_MATCHES("issue.path", LOGGED_FILE) " OR " PATH_MATCHES(LOGGED_FILE, "issue.path")
#define DESCRIBED_AGAIN                                                                                                \
    "(SELECT " DESCRIBED "coalesce(description ->> 'path', iif(" IS_SAME_FILE                                          \
    ", issue.path, NULL)) FROM site WHERE id = :site)"

int64_t issue_create(Db *db, int64_t project_id, int64_t site_id, int64_t now) {
    return db_insert(db,
                     "INSERT INTO issue (project_id, created_at, anchor_site, shown_site, " COLUMNS ") "
                     "SELECT :project, :now, id, id, " DESCRIBED "description ->> 'path' FROM site WHERE id = :site",
                     project_id, now, site_id);
}

static bool show_site(Db *db, int64_t id, int64_t site_id) {
    return site_id &&
           db_run(db, "UPDATE issue SET shown_site = :site WHERE id = :id AND shown_site IS NOT :site", site_id, id) &&
           db_run(db,
                  "UPDATE issue SET (" COLUMNS ") = " DESCRIBED_AGAIN " WHERE id = :id AND (" COLUMNS
                  ") IS NOT " DESCRIBED_AGAIN,
                  site_id, id);
}

/* An issue's file decides its owners and its mutes, which a pull request must not change for the default branch. */
#define IS_ON_DEFAULT_BRANCH                                                                                           \
    "EXISTS (SELECT 1 FROM commit_site shown CROSS JOIN reported_commit c ON c.project_id = shown.project_id "         \
    "AND c.id = shown.commit_id WHERE shown.site_id = s.id "                                                           \
    "AND c.branch = (SELECT default_branch FROM project WHERE id = i.project_id))"
/* Of a merged issue, the bug that the id came with gives the title. */
#define BEST_SITE(which)                                                                                                  \
    "SELECT s.id FROM issue i CROSS JOIN site anchor ON anchor.id = i.anchor_site CROSS JOIN issue_site s ON " which      \
    " WHERE i.id = :id ORDER BY s.bug IS anchor.bug OR s.description ->> 'title' = anchor.description ->> 'title' DESC, " \
    " " IS_ON_DEFAULT_BRANCH " DESC, s.clarity DESC, s.first_position DESC, s.id DESC LIMIT 1"

void issue_describe(Db *db, int64_t id) {
    show_site(db, id, db_int(db, BEST_SITE("s.issue_id = i.id"), id));
}

bool issue_describe_with(Db *db, int64_t id, int64_t site_id) {
    return show_site(db, id,
                     db_int(db, BEST_SITE("s.id IN (i.shown_site, :site) AND +s.issue_id = i.id"), site_id, id));
}

int64_t issue_resolve(Db *db, int64_t project_id, int64_t id) {
    return db_int(db, "SELECT live_id FROM issue WHERE id = :id AND project_id = :project", id, project_id);
}

void issue_redirect(Db *db, int64_t id, int64_t target) {
    db_run(db, "UPDATE issue SET merged_into = nullif(:target, 0) WHERE id = :id", target, id);
    if (target)
        db_run(db, "UPDATE issue SET merged_into = :target WHERE merged_into = :id AND anchor_site IS NULL", target,
               id);
}

void issue_merge_into(Db *db, int64_t id, int64_t target) {
    db_run(db, "UPDATE issue SET merged_into = :target WHERE live_id = :id", target, id);
}

void issue_anchors_load(Db *db, int64_t issue_id, GArray *anchors) {
    g_autoptr(Query) row =
        db_query(db,
                 "SELECT i.id, i.merged_into, s.id, s.first_commit, "
                 "EXISTS (SELECT 1 FROM triage WHERE issue_id = i.id) FROM issue_site s CROSS JOIN issue i "
                 "ON i.anchor_site = s.id WHERE s.issue_id = :issue",
                 issue_id);
    while (query_next(row))
        g_array_append_val(anchors, ((Anchor){query_int(row, 0), query_int(row, 1), query_int(row, 2),
                                              query_int(row, 3), query_int(row, 4)}));
}

int64_t issue_anchor(Db *db, int64_t id) {
    return db_int(db, "SELECT anchor_site FROM issue WHERE id = :id", id);
}

void issue_set_anchor(Db *db, int64_t id, int64_t site_id) {
    db_run(db, "UPDATE issue SET anchor_site = :site WHERE id = :id", site_id, id);
}

bool issue_move_anchors(Db *db, int64_t from_site, int64_t to_site) {
    return db_run(db, "UPDATE issue SET anchor_site = nullif(:to, 0) WHERE anchor_site = :from", to_site, from_site);
}

/* Whether people have triaged or discussed issue i, or one merged into it, or have attached a reproducer. */
#define HAS_WORK                                                                                                       \
    "EXISTS (SELECT 1 FROM issue m WHERE m.live_id = i.id AND ("                                                       \
    " EXISTS (SELECT 1 FROM activity WHERE issue_id = m.id AND actor NOT NULL AND action NOT IN " GROUPING_ACTIONS ")" \
    " OR EXISTS (SELECT 1 FROM reproducer WHERE issue_id = m.id)))"
/* These speak only of sites, and mean nothing without them. */
#define GROUPING_ACTIONS "('merged', 'split', 'undone', 'dismissed')"

bool issue_anchor_or_delete(Db *db, int64_t id) {
    db_run(
        db,
        "UPDATE issue SET anchor_site = coalesce((SELECT s.id FROM issue m CROSS JOIN issue_site s ON s.id = m.anchor_site "
        "WHERE m.merged_into = :id AND +s.issue_id = :id ORDER BY m.id), (SELECT min(id) FROM issue_site WHERE issue_id = :id)) "
        "WHERE id = :id AND anchor_site IS NULL",
        id);
    if (issue_anchor(db, id) || db_int(db, "SELECT " HAS_WORK " FROM issue i WHERE id = :id", id))
        return true;
    db_run(db, "DELETE FROM issue WHERE (id = :id OR merged_into = :id) AND +anchor_site IS NULL", id);
    return false;
}

void issue_await_return(Db *db, int64_t site_id, int64_t appearance) {
    db_run(db, "UPDATE issue SET last_appearance = :appearance WHERE anchor_site = :site", appearance, site_id);
}

int64_t issue_anchor_at_return(Db *db, int64_t project_id, int64_t site_id, int64_t appearance) {
    int64_t id = db_int(db,
                        "SELECT id FROM issue INDEXED BY issue_by_last_appearance WHERE project_id = :project "
                        "AND last_appearance = :appearance AND anchor_site IS NULL AND merged_into IS NULL",
                        project_id, appearance);
    if (id)
        db_run(db, "UPDATE issue SET anchor_site = :site, last_appearance = NULL WHERE id = :id", site_id, id);
    return id;
}

json_t *issues_only_in_report_json(Db *db, int64_t project_id, int64_t report_id) {
    return db_json_rows(db,
                        "SELECT i.id, i.title, " HAS_WORK " AS \"kept:bool\" FROM issue i CROSS JOIN issue_tally t "
                        "WHERE i.id IN (SELECT s.issue_id FROM finding f CROSS JOIN issue_site s ON s.id = f.site_id "
                        "WHERE f.report_id = :report) AND t.project_id = :project AND t.branch = '' AND t.day = -1 "
                        "AND t.issue_id = i.id AND t.hits = 1 ORDER BY i.id",
                        report_id, project_id);
}

int64_t issue_shown_site(Db *db, int64_t id) {
    return db_int(db, "SELECT shown_site FROM issue WHERE id = :id", id);
}

char *issue_title(Db *db, int64_t id) {
    return db_text(db, "SELECT title FROM issue WHERE id = :id", id);
}

int64_t issue_last_activity(Db *db) {
    return db_int(db, "SELECT max(id) FROM activity");
}

Query *issue_moves_since(Db *db, int64_t project_id, int64_t activity_id) {
    return db_query(
        db,
        "SELECT DISTINCT source.id, target.id, target.title, source.merged_into IS target.id FROM activity a "
        "CROSS JOIN issue source ON source.id = a.details ->> 'from' CROSS JOIN issue target "
        "ON target.id = a.details ->> 'to' WHERE a.project_id = :project AND a.id > :activity "
        "AND a.action = 'regrouped' ORDER BY 1, 2",
        project_id, activity_id);
}

GArray *issues_at_same_line(Db *db, int64_t id, int limit) {
    g_autofree char *file = db_text(db, "SELECT file FROM issue WHERE id = :id", id);
    return db_ints(
        db,
        "SELECT other.id FROM issue i CROSS JOIN issue other INDEXED BY issue_by_line ON other.line = i.line "
        "WHERE i.id = :id AND other.project_id = i.project_id AND other.merged_into IS NULL "
        "AND other.id != i.id AND substr('/' || other.file, -1 - length(:name)) = '/' || :name "
        "AND other.kernel IS i.kernel ORDER BY other.id DESC LIMIT :limit",
        id, text_base_name(file ?: ""), limit);
}

GArray *issues_in_same_test(Db *db, int64_t id, int limit) {
    return db_ints(
        db,
        "SELECT DISTINCT other.id FROM issue i CROSS JOIN report own ON own.id = (SELECT max(report_id) FROM finding "
        " WHERE site_id = i.shown_site) CROSS JOIN finding hit ON hit.report_id = own.id AND hit.site_id = i.shown_site "
        "CROSS JOIN report r ON r.id IN (SELECT id FROM report WHERE project_id = own.project_id AND test = own.test "
        " ORDER BY id DESC LIMIT :reports) OR r.id IN (SELECT id FROM report WHERE project_id = own.project_id "
        " AND commit_name = own.commit_name ORDER BY id DESC LIMIT :reports) "
        "CROSS JOIN finding f ON f.report_id = r.id CROSS JOIN issue_site s ON s.id = f.site_id "
        "CROSS JOIN issue other ON other.id = s.issue_id "
        "WHERE i.id = :id AND s.bucket = (SELECT bucket FROM site WHERE id = i.shown_site) "
        "AND (i.kind = 'device-fault') != (other.kind = 'device-fault') "
        "AND coalesce(f.detail ->> '$.tests[0]' = hit.detail ->> '$.tests[0]', r.test = own.test) LIMIT :limit",
        RECENT_REPORTS, id, limit);
}

GArray *issues_live(Db *db, int64_t project_id) {
    return db_ints(db, "SELECT id FROM issue WHERE project_id = :project AND merged_into IS NULL ORDER BY id",
                   project_id);
}

/* The same test ran to its end in another report. */
#define RAN_WHOLE "other.project_id = r.project_id AND other.test = r.test AND other.tool = r.tool AND other.complete"

char *issue_stray_gpu(Db *db, int64_t id) {
    /* It was hit just once; another GPU ran that commit whole, and this one ran whole again later. */
    g_autoptr(GArray) hits =
        db_ints(db,
                "SELECT DISTINCT f.report_id FROM issue i CROSS JOIN issue_site s ON s.issue_id = i.id "
                "CROSS JOIN finding f ON f.site_id = s.id WHERE i.id = :id "
                "AND i.kind IN ('out-of-bounds', 'misaligned', 'hardware-exception') LIMIT 2",
                id);
    if (hits->len != 1)
        return NULL;
    return db_text(db,
                   "SELECT gpu FROM report r WHERE id = :report AND gpu != '' AND commit_name != '' "
                   "AND EXISTS (SELECT 1 FROM report other INDEXED BY report_by_commit WHERE " RAN_WHOLE
                   " AND other.commit_name = r.commit_name AND other.gpu NOT IN ('', r.gpu)) "
                   "AND EXISTS (SELECT 1 FROM report other INDEXED BY report_by_test WHERE " RAN_WHOLE
                   " AND other.id > r.id AND other.gpu = r.gpu)",
                   ids_at(hits, 0));
}

Query *issues_on_gpu(Db *db, int64_t project_id, const char *gpu, int site_limit) {
    return db_query(
        db,
        "SELECT id, kernel FROM issue WHERE id IN (SELECT issue_id FROM issue_site WHERE project_id = :project "
        "AND gpu = :gpu AND gpu != '' ORDER BY id DESC LIMIT :limit)",
        project_id, gpu, site_limit);
}

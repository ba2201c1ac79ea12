#include "store/grouping/decision.h"

int64_t decision_insert(Db *db, int64_t project_id, const Decision *decision, const char *actor, int64_t now) {
    return db_insert(db,
                     "INSERT INTO decision (project_id, action, issue_id, former_anchor, actor, made_at) "
                     "VALUES (:project, :action, :issue, nullif(:anchor, 0), :actor, :now)",
                     project_id, decision->is_split ? "split" : "merge", decision->issue_id, decision->former_anchor,
                     actor, now);
}

void decision_set_text(Db *db, int64_t id, const char *text) {
    db_run(db, "UPDATE decision SET text = :text WHERE id = :id", text, id);
}

bool decision_find(Db *db, int64_t project_id, int64_t id, Decision *decision) {
    g_autoptr(Query) row = db_query(
        db, "SELECT issue_id, former_anchor, action = 'split' FROM decision WHERE id = :id AND project_id = :project",
        id, project_id);
    if (!query_next(row))
        return false;
    *decision = (Decision){query_int(row, 0), query_int(row, 1), query_int(row, 2)};
    return true;
}

#define SET_PIN "UPDATE site SET pin = (SELECT max(2 * decision_id + side) FROM decision_site WHERE site_id = site.id "

static void update_pin(Db *db, int64_t site_id) {
    db_run(db, SET_PIN ") WHERE id = :site", site_id);
}

void decision_delete(Db *db, int64_t id) {
    db_run(db,
           SET_PIN "AND decision_id != :id) WHERE id IN (SELECT site_id FROM decision_site WHERE decision_id = :id)",
           id);
    db_run(db, "DELETE FROM decision WHERE id = :id", id);
}

#define NAME_SITES "INSERT INTO decision_site (decision_id, site_id, side) "

static void pin_named_sites(Db *db, int64_t id) {
    db_run(db, "UPDATE site SET pin = 2 * :id WHERE id IN (SELECT site_id FROM decision_site WHERE decision_id = :id)",
           id);
}

void decision_add_sites(Db *db, int64_t id, int64_t issue_id) {
    db_run(db, NAME_SITES "SELECT :id, id, 0 FROM issue_site WHERE issue_id = :issue", id, issue_id);
    pin_named_sites(db, id);
}

void decision_add_issues(Db *db, int64_t id, const GArray *issue_ids) {
    for (unsigned i = 0; i < issue_ids->len; i++)
        db_run(db,
               NAME_SITES "SELECT :id, anchor_site, 0 FROM issue WHERE live_id = :issue AND anchor_site IS NOT NULL "
                          "UNION SELECT :id, s.id, 0 FROM issue i CROSS JOIN site s INDEXED BY site_with_pin "
                          "ON s.filed_under = i.id WHERE i.live_id = :issue AND coalesce(pin, kept_issue) IS NOT NULL",
               id, ids_at(issue_ids, i));
    for (unsigned i = 1; i < issue_ids->len; i++)
        db_run(db, "INSERT INTO decision_issue (decision_id, issue_id) VALUES (:id, :issue)", id, ids_at(issue_ids, i));
    pin_named_sites(db, id);
}

#define MERGED_IDS " FROM decision_issue d CROSS JOIN issue i ON i.id = d.issue_id WHERE d.decision_id = :id "

GArray *decision_ids_without_anchor(Db *db, int64_t id) {
    return db_ints(db, "SELECT i.id" MERGED_IDS "AND i.anchor_site IS NULL AND i.merged_into NOT NULL", id);
}

bool decision_drop_borrowed_anchor(Db *db, int64_t id) {
    return db_run(db,
                  "UPDATE issue SET anchor_site = NULL WHERE id = (SELECT issue_id FROM decision WHERE id = :id) "
                  "AND last_appearance NOT NULL AND +anchor_site IN (SELECT i.anchor_site" MERGED_IDS ")",
                  id);
}

void decision_take_away(Db *db, int64_t id, int64_t site_id) {
    db_run(db, "UPDATE decision_site SET side = 1 WHERE decision_id = :id AND site_id = :site", id, site_id);
    update_pin(db, site_id);
}

void decisions_extend(Db *db, int64_t from_site, int64_t to_site) {
    db_run(db,
           "INSERT OR IGNORE INTO decision_site (site_id, decision_id, side) "
           "SELECT :to, decision_id, side FROM decision_site WHERE site_id = :from",
           to_site, from_site);
    db_run(db,
           "UPDATE decision SET former_anchor = :to WHERE former_anchor = :from AND id IN "
           "(SELECT decision_id FROM decision_site WHERE site_id = :from)",
           to_site, from_site);
    db_run(db,
           SET_PIN
           "), kept_issue = coalesce(kept_issue, (SELECT kept_issue FROM site WHERE id = :from)) WHERE id = :to",
           from_site, to_site);
}

GArray *decision_sites(Db *db, int64_t id) {
    return db_ints(db, "SELECT site_id FROM decision_site WHERE decision_id = :id ORDER BY site_id", id);
}

int64_t decision_overriding(Db *db, int64_t id) {
    return db_int(db,
                  "SELECT max(s.pin / 2) FROM decision_site d CROSS JOIN site s ON s.id = d.site_id "
                  "WHERE d.decision_id = :id AND s.pin / 2 > :id",
                  id);
}

/* Its issue is wherever the sites that it moved are now. */
#define DECISIONS                                                                                                      \
    "SELECT id, action, actor, made_at, text, (SELECT s.issue_id FROM decision_site d CROSS JOIN issue_site s "        \
    "ON s.id = d.site_id WHERE d.decision_id = decision.id ORDER BY d.side DESC LIMIT 1) AS issue FROM decision "

json_t *decision_json(Db *db, int64_t id) {
    return db_json_row(db, DECISIONS "WHERE id = :id", id);
}

json_t *decisions_of_issue_json(Db *db, int64_t issue_id, int limit) {
    return db_json_rows(db,
                        DECISIONS "WHERE id IN (SELECT d.decision_id FROM issue_site s CROSS JOIN decision_site d "
                                  "ON d.site_id = s.id WHERE s.issue_id = :issue) ORDER BY id DESC LIMIT :limit",
                        issue_id, limit);
}

void dismissal_add(Db *db, int64_t issue_id, int64_t other_id) {
    static const char SQL[] = "INSERT OR IGNORE INTO dismissal (issue_id, other_id) VALUES (:issue, :other)";
    db_run(db, SQL, issue_id, other_id);
    db_run(db, SQL, other_id, issue_id);
}

GArray *issues_kept_apart(Db *db, int64_t issue_id) {
    return db_ints(db,
                   "SELECT other.live_id FROM issue i CROSS JOIN dismissal d ON d.issue_id = i.id "
                   "CROSS JOIN issue other ON other.id = d.other_id WHERE i.id = :issue OR i.merged_into = :issue "
                   "UNION SELECT issue_id FROM issue_site WHERE pin IN "
                   "(SELECT pin + 1 - 2 * (pin % 2) FROM issue_site WHERE issue_id = :issue)",
                   issue_id);
}

#include "app/triage/reopening.h"

#include "store/triage/activity.h"
#include "store/triage/triage.h"

static bool is_resolved(const json_t *triage) {
    return g_str_equal(json_text_at(triage, "state"), "resolved");
}

static void set_state(Db *db, int64_t issue_id, json_t *triage, const char *state) {
    json_object_set_new(triage, "state", json_string(state));
    triage_save(db, issue_id, triage);
}

/* False if the report leaves the resolution standing. */
static bool reopen_by(Db *db, int64_t issue_id, json_t *triage, int64_t report_id, int64_t now) {
    g_autofree char *branch = triage_disproved_on(db, issue_id, json_object_get(triage, "resolution"), report_id);
    if (!branch)
        return false;
    /* The gate fails the commit that this entry names, so a hit that takes another's place needs its own. */
    if (is_resolved(triage) || !activity_has_reopening(db, issue_id, report_id)) {
        set_state(db, issue_id, triage, "unresolved");
        json_auto_t *details = json_pack("{so sI}", "text", json_sprintf("reopened it: it was hit again on %s", branch),
                                         "report", (json_int_t)report_id);
        activity_add(db, issue_id, NULL, "reopened", details, now);
    }
    return true;
}

void reopening_check_report(Db *db, int64_t issue_id, int64_t report_id, int64_t now) {
    json_auto_t *triage = triage_load(db, issue_id);
    reopen_by(db, issue_id, triage, report_id, now);
}

void reopening_check_issue(Db *db, int64_t issue_id, bool has_all_hits, int64_t now) {
    json_auto_t *triage = triage_load(db, issue_id);
    const json_t *resolution = json_object_get(triage, "resolution");
    if (!json_is_object(resolution))
        return;
    g_autoptr(GArray) reports = triage_reports_since(db, issue_id, resolution);
    for (unsigned i = 0; i < reports->len; i++)
        if (reopen_by(db, issue_id, triage, ids_at(reports, i), now))
            return;
    if (is_resolved(triage) || !has_all_hits)
        return;
    set_state(db, issue_id, triage, "resolved");
    json_auto_t *details =
        json_pack("{ss}", "text", "resolved it again: the hit that reopened it is gone or is another bug");
    activity_add(db, issue_id, NULL, "resolved", details, now);
}

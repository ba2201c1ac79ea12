#include "app/grouping.h"

#include "app/grouping/commits.h"
#include "app/grouping/regroup.h"
#include "app/history.h"
#include "base/hash.h"
#include "grouping/site_text.h"
#include "store/grouping/bug.h"
#include "store/grouping/decision.h"
#include "store/grouping/issue.h"
#include "store/grouping/site.h"
#include "store/reports/finding.h"
#include "store/reports/report.h"
#include "store/source/report_source.h"

/* The work on one report. */
typedef struct {
    Db *db;
    const Arrival *arrival;
    Regrouping *regrouping;
    Settling *settling;
    SourceFiles *source;
    ReportedCommit commit;
    int64_t *former_ids; /* for each finding, the site that it was at; 0 if none */
    GArray *grown_looks; /* from rank_in_commit, or NULL */
} Filing;

static Filing filing_of(Regrouping *regrouping, const Arrival *arrival) {
    Db *db = regrouping->deciding.db;
    return (Filing){db,
                    arrival,
                    regrouping,
                    &regrouping->deciding.settling,
                    arrival->filed_before ? report_source_load(db, arrival->id) : source_files_new(NULL, NULL, g_free),
                    .former_ids = g_new0(int64_t, arrival->report->findings->len)};
}

static void filing_clear(Filing *filing) {
    source_files_free(filing->source);
    reported_commit_clear(&filing->commit);
    g_free(filing->former_ids);
    g_clear_pointer(&filing->grown_looks, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filing, filing_clear)

/* The site that the same records were filed under before; 0 if they weren't. A new parser may find more or fewer. */
static int64_t former_site(const GArray *filed, const Report *report, unsigned ordinal) {
    const Finding *finding = report->findings->pdata[ordinal];
    for (unsigned i = 0; finding->sample_count && i < filed->len; i++) {
        const FiledFinding *before = &g_array_index(filed, FiledFinding, (ordinal + i) % filed->len);
        if (before->log_line == finding->samples[0].log_line)
            return before->site_id;
    }
    return filed->len == report->findings->len ? g_array_index(filed, FiledFinding, ordinal).site_id : 0;
}

/* Finds or creates the site of a finding, and notes that the commit shows it. */
static SiteRef file_finding(Filing *filing, const Finding *finding, const GString *identity) {
    Db *db = filing->db;
    BucketAt where = {filing->arrival->project->id, .at = filing->commit.at};
    bool is_shown = false;
    SiteRef ref = site_find_by_identity(db, where.project_id, identity, where.at.commit, &is_shown);
    if (is_shown)
        return ref;
    g_autoptr(Site) site = site_parse(identity->str);
    where.bucket = ref.bucket = (int64_t)hash_text(1, site->fields[FIELD_BUCKET]);
    if (!ref.id) {
        json_auto_t *description = site_describe(finding, filing->source);
        ref.id =
            site_insert(db, where, &(NewSite){identity, filing->arrival->labels, description, site_clarity(finding)});
        int64_t waiting = issue_anchor_at_return(db, where.project_id, ref.id, site_appearance(site));
        if (waiting)
            settling_file(filing->settling, ref.id, waiting);
    }
    commit_site_add(db, where, ref.id, site);
    if (ref.issue_id && g_str_equal(filing->commit.branch, filing->arrival->project->default_branch))
        settling_note_shown(filing->settling, ref.id, ref.issue_id);
    if (ref.bug && site->detail)
        settling_check_place(filing->settling, ref.id, where.at.position, where.at.position);
    regrouping_note_added(filing->regrouping, where);
    return ref;
}

/* Most uploads only repeat sites that their commit shows. False if this one does more. */
static bool find_shown_sites(const Filing *filing, const GPtrArray *identities) {
    const Arrival *arrival = filing->arrival;
    bool is_shown = true;
    for (unsigned i = 0; is_shown && i < identities->len; i++) {
        if (!identities->pdata[i])
            continue;
        SiteRef site = site_find_by_identity(filing->db, arrival->project->id, identities->pdata[i],
                                             filing->commit.at.commit, &is_shown);
        arrival->site_ids[i] = site.id;
        arrival->issue_ids[i] = site.issue_id;
    }
    return is_shown;
}

static bool opens_issues(const Report *report) {
    for (unsigned i = 0; i < report->findings->len; i++)
        if (!((const Finding *)report->findings->pdata[i])->follow_on)
            return true;
    return false;
}

static void file_findings(Filing *filing) {
    const Arrival *arrival = filing->arrival;
    const Labels *labels = arrival->labels;
    if (!opens_issues(arrival->report))
        return;
    filing->regrouping->works_on_queue |= commits_note_report(filing->db, arrival, &filing->commit);
    g_autoptr(GPtrArray) identities = identities_new(
        arrival->report, &(ReportContext){labels->test, labels->cuda, labels->config, labels->gpu, filing->source});
    rank_in_report(identities);
    if (!arrival->filed_before && find_shown_sites(filing, identities))
        return;
    g_autoptr(GArray) shown = commit_rank_keys(filing->db, arrival->project->id, filing->commit.at.commit);
    filing->grown_looks = shown->len ? rank_in_commit(identities, (RankKey *)shown->data, shown->len) : NULL;
    for (unsigned i = 0; i < identities->len; i++) {
        if (!identities->pdata[i])
            continue;
        SiteRef site = file_finding(filing, arrival->report->findings->pdata[i], identities->pdata[i]);
        arrival->site_ids[i] = site.id;
        arrival->issue_ids[i] = site.issue_id;
    }
}

/* A finding has another site than before. A new one starts in the issue that the finding was in. */
static void pass_on(const Filing *filing, SiteRef former, SiteRef site) {
    Settling *settling = filing->settling;
    if (!site.issue_id)
        settling_file(settling, site.id, former.issue_id);
    else if (site.issue_id != former.issue_id)
        settling_note_findings_moved(settling, former.issue_id, site.issue_id);
    /* The same log with other source may be another bug, so a site that lives on keeps people's decisions to itself. */
    if (filing->arrival->derived_again || !site_has_findings(filing->db, former.id))
        decisions_extend(filing->db, former.id, site.id);
    if (filing->arrival->derived_again && site.issue_id && site.issue_id != former.issue_id)
        settling_add_issue(settling, site.issue_id);
}

/* The ids and decisions of a site that is about to go pass to its successor, or else to a neighbour in its issue. */
static void hand_down(const Filing *filing, SiteRef site, int64_t successor) {
    Db *db = filing->db;
    SiteRef heir = site_find(db, successor ?: site_neighbour(db, site.id));
    bool stays = heir.issue_id == site.issue_id;
    if (!successor && stays)
        decisions_extend(db, site.id, heir.id);
    g_autoptr(Site) last = successor || stays ? NULL : site_load(db, site.id);
    if (last)
        issue_await_return(db, site.id, site_appearance(last));
    if (issue_move_anchors(db, site.id, successor || stays ? heir.id : 0) && successor && !stays) {
        settling_add_issue(filing->settling, site.issue_id);
        settling_add_issue(filing->settling, heir.issue_id);
    }
}

/* The report no longer shows a site, which goes if no other does. `successor` is where its finding is now, or 0. */
static void withdraw(const Filing *filing, int64_t site_id, int64_t successor) {
    Db *db = filing->db;
    SiteRef site = site_find(db, site_id);
    BucketAt where = {filing->arrival->project->id, site.bucket, filing->commit.at};
    Settling *settling = filing->settling;
    if (site.bug && !commit_has_finding_at(db, where.project_id, &filing->commit, site.id)) {
        if (commit_site_leave_place(db, where, site.id))
            settling_add_issue(settling, site.issue_id);
        if (commit_site_remove(db, where, site.id))
            regrouping_note_removed(filing->regrouping, where);
    }
    if (!successor)
        settling_note_findings_deleted(settling, site.issue_id);
    if (site_has_findings(db, site.id))
        return;
    hand_down(filing, site, successor);
    site_delete(db, site.id, successor);
    bug_drop_terms_if_unused(db, site.bug);
}

/* Deals with the sites (of int64_t, sorted) that the report was at, and whose findings have left them. */
static void replace_sites(Filing *filing, const GArray *former_ids) {
    const Arrival *arrival = filing->arrival;
    Db *db = filing->db;
    g_autofree int64_t *successors = g_new0(int64_t, former_ids->len);
    g_autoptr(GArray) present = ids_new();
    for (unsigned i = 0; arrival->site_ids && i < arrival->report->findings->len; i++) {
        int64_t former = filing->former_ids[i], site = arrival->site_ids[i];
        ids_add(present, site);
        if (former && site && former != site) {
            pass_on(filing, site_find(db, former), site_find(db, site));
            successors[ids_find(former_ids, former)] = site;
        }
    }
    ids_sort(present);
    int64_t commit_id = reported_commit_id(arrival->labels->commit, arrival->id);
    if (!filing->commit.name && !reported_commit_load(db, arrival->project->id, commit_id, &filing->commit))
        filing->commit.name = g_strdup("");
    for (unsigned i = 0; i < former_ids->len; i++)
        if (ids_find(present, ids_at(former_ids, i)) < 0)
            withdraw(filing, ids_at(former_ids, i), successors[i]);
    reported_commit_drop_if_empty(db, arrival->project->id, commit_id);
}

static GArray *sites_of(const GArray *filed) {
    GArray *ids = ids_new();
    for (unsigned i = 0; i < filed->len; i++)
        if (g_array_index(filed, FiledFinding, i).site_id)
            ids_add(ids, g_array_index(filed, FiledFinding, i).site_id);
    return ids_sort(ids);
}

/* Moves the stored findings, and history's hits, to their new sites. `former_ids` is sorted. */
static void move_findings(const Filing *filing, const GArray *former_ids) {
    const Arrival *arrival = filing->arrival;
    g_autoptr(GArray) new_ids = g_array_copy((GArray *)former_ids);
    for (unsigned i = 0; i < arrival->report->findings->len; i++) {
        if (arrival->site_ids[i] == filing->former_ids[i])
            continue;
        finding_move_to_site(filing->db, arrival->id, i, arrival->site_ids[i]);
        if (filing->former_ids[i])
            g_array_index(new_ids, int64_t, ids_find(former_ids, filing->former_ids[i])) = arrival->site_ids[i];
    }
    history_site_replaced(filing->db, arrival->id, former_ids, new_ids);
}

static void file_stored(Regrouping *regrouping, int64_t report_id);

/* The report has added a look-alike to those of the commit's other reports, which gives them other ranks. */
static void rank_others_again(const Filing *filing) {
    if (!filing->grown_looks)
        return;
    g_autoptr(GArray) reports = ids_new();
    for (unsigned i = 0; i < filing->grown_looks->len; i++)
        ids_take(reports, commit_reports_ranked_by(filing->db, filing->arrival->project->id, filing->commit.at.commit,
                                                   ids_at(filing->grown_looks, i)));
    ids_sort(reports);
    for (unsigned i = 0; i < reports->len; i++)
        if (ids_at(reports, i) != filing->arrival->id)
            file_stored(filing->regrouping, ids_at(reports, i));
}

static void file_stored(Regrouping *regrouping, int64_t report_id) {
    Db *db = regrouping->deciding.db;
    g_auto(StoredLabels) stored = {0};
    g_autoptr(GArray) filed = sites_of_report(db, report_id);
    g_autoptr(GArray) former_ids = sites_of(filed);
    /* An upload that waits for an upgrade has no sites yet, and is filed with its source later. */
    if (!former_ids->len || !report_load_labels(db, report_id, &stored))
        return;
    g_autoptr(Report) report = findings_load(db, report_id);
    g_autofree int64_t *site_ids = g_new0(int64_t, filed->len);
    g_autofree int64_t *issue_ids = g_new0(int64_t, filed->len);
    Arrival arrival = {regrouping->deciding.project,
                       &stored.labels,
                       report,
                       report_id,
                       stored.received_at,
                       .derived_again = regrouping->deciding.settling.cause == CAUSE_RULES,
                       .filed_before = filed,
                       .site_ids = site_ids,
                       .issue_ids = issue_ids};
    g_auto(Filing) filing = filing_of(regrouping, &arrival);
    for (unsigned i = 0; i < filed->len; i++)
        filing.former_ids[i] = g_array_index(filed, FiledFinding, i).site_id;
    file_findings(&filing);
    move_findings(&filing, former_ids);
    replace_sites(&filing, former_ids);
    rank_others_again(&filing);
}

void grouping_file(Db *db, Arrival *arrival) {
    const GArray *filed = arrival->filed_before;
    unsigned count = arrival->report->findings->len;
    if (!count && !filed)
        return;
    Cause cause = arrival->derived_again ? CAUSE_RULES : CAUSE_UPLOAD;
    g_auto(Regrouping) regrouping = regrouping_of(db, arrival->project, cause, arrival->received_at);
    g_auto(Filing) filing = filing_of(&regrouping, arrival);
    for (unsigned i = 0; filed && i < count; i++)
        filing.former_ids[i] = former_site(filed, arrival->report, i);
    file_findings(&filing);
    g_autoptr(GArray) former_ids = filed ? sites_of(filed) : NULL;
    if (former_ids)
        replace_sites(&filing, former_ids);
    rank_others_again(&filing);
    bool has_regrouped = regrouping_finish(&regrouping);
    for (unsigned i = 0; (has_regrouped || filed) && i < count; i++)
        arrival->issue_ids[i] = site_find(db, arrival->site_ids[i]).issue_id;
}

void grouping_source_changed(Db *db, const Project *project, int64_t report_id, int64_t now) {
    g_autoptr(GArray) filed = sites_of_report(db, report_id);
    g_autoptr(GArray) site_ids = sites_of(filed);
    /* A report of an earlier release gets its turn in the upgrade. */
    if (!site_ids->len || !site_find(db, ids_at(site_ids, 0)).bug)
        return;
    g_auto(Regrouping) regrouping = regrouping_of(db, project, CAUSE_SOURCE, now);
    file_stored(&regrouping, report_id);
    regrouping_finish(&regrouping);
}

void grouping_file_stored(Db *db, const Project *project, int64_t report_id) {
    g_auto(StoredLabels) stored = {0};
    report_load_labels(db, report_id, &stored);
    g_auto(Regrouping) regrouping = regrouping_of(db, project, CAUSE_RULES, stored.received_at);
    file_stored(&regrouping, report_id);
    regrouping_finish(&regrouping);
}

void grouping_forget(Db *db, const Project *project, int64_t report_id, const GArray *site_ids, int64_t now) {
    g_auto(StoredLabels) stored = {0};
    if (!report_load_labels(db, report_id, &stored))
        return;
    g_autoptr(Report) nothing = report_new();
    g_autoptr(GArray) former_ids = ids_sort(g_array_copy((GArray *)site_ids));
    Arrival arrival = {project, &stored.labels, nothing, report_id};
    g_auto(Regrouping) regrouping = regrouping_of(db, project, CAUSE_HISTORY, now);
    g_auto(Filing) filing = filing_of(&regrouping, &arrival);
    replace_sites(&filing, former_ids);
    regrouping_finish(&regrouping);
}

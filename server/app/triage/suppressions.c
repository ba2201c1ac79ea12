#include "app/triage/suppressions.h"

#include "app/triage/issue_view.h"
#include "app/triage/mutes.h"
#include "base/text.h"
#include "noise/gpu_suppression.h"
#include "noise/suppression_writer.h"
#include "store/triage/activity.h"
#include "store/triage/mute.h"
#include "store/triage/suppression_rule.h"
#include "store/triage/tally.h"

#include <inttypes.h>

enum { LISTED_ISSUES = 50 };

/* A muted issue, and the records that would hide it. */
typedef struct {
    int64_t id;
    GPtrArray *records;
    GPtrArray *samples;   /* one of `records` for each finding: the others differ only in frames that no log shows */
    bool is_suppressible; /* by its kind */
    int64_t bystander;    /* an issue that is not muted, and that the records could hide; 0 if there is none */
} MutedIssue;

static void muted_issue_clear(void *data) {
    MutedIssue *issue = data;
    g_ptr_array_unref(issue->samples);
    g_ptr_array_unref(issue->records);
}

static MutedIssue muted_issue_of(int64_t id, const Report *findings) {
    MutedIssue issue = {id, suppressions_new(), g_ptr_array_new()};
    for (unsigned i = 0; i < findings->findings->len; i++) {
        issue.is_suppressible |= gpu_suppression_kind(findings->findings->pdata[i]) != NULL;
        GPtrArray *own = suppressions_for(findings->findings->pdata[i]);
        if (own) {
            g_ptr_array_add(issue.samples, own->pdata[0]);
            g_ptr_array_extend_and_steal(issue.records, own);
        }
    }
    return issue;
}

typedef struct {
    Db *db;
    int64_t project_id, now;
    GArray *muted_ids;   /* sorted */
    GArray *muted;       /* of MutedIssue: those that no imported record hides already */
    GHashTable *written; /* the records' texts */
    GString *records;
} Export;

/* A mute for one tool holds for the findings of that tool. */
static bool is_muted(const Export *export, int64_t issue_id, const GPtrArray *findings, Labels lane) {
    if (!*lane.tool && findings->len)
        lane.tool = tool_name(((const Finding *)findings->pdata[0])->tool);
    return mute_covers(export->db, issue_id, &lane, export->now);
}

static bool is_under_a_rule(const SuppressionRules *rules, const Report *findings) {
    for (unsigned i = 0; i < rules->records->len; i++)
        if (suppression_matches_any(rules->records->pdata[i], findings) == MATCH_YES)
            return true;
    return false;
}

static void load_muted_issues(Export *export, const SuppressionRules *rules, const Labels *lane) {
    g_autoptr(GArray) ids = issue_ids_with_mutes(export->db, export->project_id);
    for (unsigned i = 0; i < ids->len; i++) {
        g_autoptr(Report) findings = issue_latest_findings(export->db, ids_at(ids, i));
        if (!is_muted(export, ids_at(ids, i), findings->findings, *lane))
            continue;
        ids_add(export->muted_ids, ids_at(ids, i));
        if (!is_under_a_rule(rules, findings)) {
            MutedIssue issue = muted_issue_of(ids_at(ids, i), findings);
            g_array_append_val(export->muted, issue);
        }
    }
}

static void note_if_bystander(const Export *export, int64_t unmuted_id) {
    g_autoptr(Report) findings = issue_latest_findings(export->db, unmuted_id);
    for (unsigned i = 0; i < export->muted->len; i++) {
        MutedIssue *issue = &g_array_index(export->muted, MutedIssue, i);
        for (unsigned n = 0; n < issue->samples->len && !issue->bystander; n++)
            if (suppression_matches_any(issue->samples->pdata[n], findings) != MATCH_NO)
                issue->bystander = unmuted_id;
    }
}

static void find_bystanders(const Export *export) {
    g_autoptr(GArray) ids = export->muted->len ? suppressible_issue_ids(export->db, export->project_id) : ids_new();
    for (unsigned i = 0; i < ids->len; i++)
        if (ids_find(export->muted_ids, ids_at(ids, i)) < 0)
            note_if_bystander(export, ids_at(ids, i));
}

/* XML allows neither two hyphens nor control characters in a comment. */
G_GNUC_PRINTF(2, 3) static void add_comment(GString *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append(out, "  <!-- ");
    for (const char *at = text; *at; at++) {
        g_string_append_c(out, g_ascii_iscntrl(*at) ? ' ' : *at);
        if (at[0] == '-' && at[1] == '-')
            g_string_append_c(out, ' ');
    }
    g_string_append(out, " -->\n");
}

static void add_record(Export *export, const Suppression *record) {
    if (g_hash_table_add(export->written, g_strdup(record->text)))
        g_string_append(export->records, record->text);
}

static void export_issue(Export *export, const MutedIssue *issue) {
    if (issue->bystander) {
        add_comment(export->records,
                    "#%" PRId64 " is left out: the tool can't tell it from #%" PRId64 ", which is not muted.",
                    issue->id, issue->bystander);
    } else if (!issue->records->len) {
        add_comment(export->records, "#%" PRId64 " is left out: %s.", issue->id,
                    issue->is_suppressible
                        ? "its logs don't show the functions that it is in"
                        : "compute-sanitizer suppresses only API errors, uninitialized reads and races");
    } else {
        g_autofree char *reason = mute_reason(export->db, issue->id, export->now);
        add_comment(export->records, "#%" PRId64 ": %s", issue->id, reason);
        for (unsigned i = 0; i < issue->records->len; i++)
            add_record(export, issue->records->pdata[i]);
    }
}

char *suppressions_export(Db *db, const Project *project, const Labels *lane, int64_t now) {
    g_autoptr(SuppressionRules) rules = suppression_rules_load(db, project->id);
    g_autoptr(GArray) muted_ids = ids_new();
    g_autoptr(GArray) muted = g_array_new(false, false, sizeof(MutedIssue));
    g_array_set_clear_func(muted, muted_issue_clear);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Export export = {.db = db,
                     .project_id = project->id,
                     .now = now,
                     .muted_ids = muted_ids,
                     .muted = muted,
                     .written = written,
                     .records = g_string_new("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<" SUPPRESSIONS_ROOT ">\n")};
    load_muted_issues(&export, rules, lane);
    find_bystanders(&export);
    for (unsigned i = 0; i < rules->records->len; i++) {
        add_comment(export.records, "%s", (const char *)rules->reasons->pdata[i]);
        add_record(&export, rules->records->pdata[i]);
    }
    for (unsigned i = 0; i < muted->len; i++)
        export_issue(&export, &g_array_index(muted, MutedIssue, i));
    return g_string_free(g_string_append(export.records, "</" SUPPRESSIONS_ROOT ">\n"), false);
}

static GPtrArray *read_file(const char *text, GError **error) {
    if (!g_utf8_validate(text, -1, NULL))
        return fail_null(error, ERROR_INVALID, "the file is not UTF-8 text: save it with --xml");
    g_autoptr(GPtrArray) records = suppressions_read(text, error);
    for (unsigned i = 0; records && i < records->len; i++)
        if (tool_family(((const Suppression *)records->pdata[i])->tool) == FAMILY_HOST)
            return fail_null(error, ERROR_INVALID,
                             "this is a host tool's file, and only compute-sanitizer's XML can be imported: "
                             "mute its issues with a rule by file or kind");
    if (records && !records->len)
        return fail_null(error, ERROR_INVALID, "the file has no <record>: send one that --suppressions takes");
    return g_steal_pointer(&records);
}

/* The records of the file that every lane gets now. A mute that has expired, or that has a scope, is not in it. */
static GHashTable *texts_of_own_records(Db *db, const Actor *actor) {
    g_autofree char *file = suppressions_export(db, actor->project, &(Labels){.tool = ""}, actor->now);
    g_autoptr(GPtrArray) records = suppressions_read(file, NULL);
    GHashTable *texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; records && i < records->len; i++)
        g_hash_table_add(texts, g_strdup(((const Suppression *)records->pdata[i])->text));
    return texts;
}

/* Drops the records that would add nothing, and counts them in the reply. */
static void keep_new_records(Db *db, const Actor *actor, GPtrArray *records, json_t *reply) {
    g_autoptr(GHashTable) seen = texts_of_own_records(db, actor);
    int known = 0, ignored = 0;
    for (unsigned i = 0; i < records->len && i <= MUTE_RULE_LIMIT;) {
        Suppression *record = records->pdata[i];
        if (record->tool && !g_hash_table_contains(seen, record->text)) {
            g_hash_table_add(seen, g_strdup(record->text));
            i++;
            continue;
        }
        if (record->tool)
            known++;
        else
            ignored++;
        g_ptr_array_remove_index(records, i);
    }
    json_object_update_new(reply, json_pack("{si si si}", "added", records->len, "known", known, "ignored", ignored));
}

/* The file's comment on the record, in one line. */
static char *reason_for(const Suppression *record, const char *fallback) {
    g_autoptr(GString) reason = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit_set(record->comment ? record->comment : "", " \t\r\n", -1);
    for (char **word = words; *word; word++)
        g_string_append_printf(reason, "%s%s", reason->len && **word ? " " : "", *word);
    const char *text = reason->len ? reason->str : fallback ? fallback : "From a suppressions file";
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), MUTE_REASON_LIMIT));
}

static void add_rules(Db *db, const Actor *actor, const GPtrArray *records, const char *fallback_reason) {
    for (unsigned i = 0; i < records->len; i++) {
        const Suppression *record = records->pdata[i];
        g_autofree char *reason = reason_for(record, fallback_reason);
        json_auto_t *match = json_pack("{ss ss}", "kind", kind_name(record->kind), "suppression", record->text);
        json_auto_t *mute = mute_new(actor, reason, 0, NULL);
        mute_rule_add(db, actor->project->id, match, mute);
    }
    json_auto_t *details = json_pack(
        "{so}", "text",
        json_sprintf("imported %u mute rule%s from a suppressions file", records->len, text_plural(records->len)));
    activity_add_to_project(db, actor->project->id, actor->name, "rule-added", details, actor->now);
}

static GArray *issues_matched(Db *db, int64_t project_id, const GPtrArray *records) {
    g_autoptr(GArray) candidates = records->len ? suppressible_issue_ids(db, project_id) : ids_new();
    GArray *matched = ids_new();
    for (unsigned i = 0; i < candidates->len; i++) {
        g_autoptr(Report) findings = issue_latest_findings(db, ids_at(candidates, i));
        Certainty match = MATCH_NO;
        for (unsigned n = 0; n < records->len && match != MATCH_YES; n++)
            match = suppression_matches_any(records->pdata[n], findings);
        if (match == MATCH_YES)
            ids_add(matched, ids_at(candidates, i));
    }
    return matched;
}

json_t *suppressions_import(Db *db, const Actor *actor, const SuppressionsImport *import, const char *base_url,
                            GError **error) {
    g_autoptr(GPtrArray) records = read_file(import->text, error);
    if (!records)
        return NULL;
    json_auto_t *reply = json_object();
    keep_new_records(db, actor, records, reply);
    if (!mutes_check_room(db, actor->project->id, records->len, error))
        return NULL;
    g_autoptr(GArray) matched = issues_matched(db, actor->project->id, records);
    if (records->len && !import->is_preview) {
        add_rules(db, actor, records, import->reason);
        g_autoptr(SuppressionRules) rules = suppression_rules_load(db, actor->project->id);
        for (unsigned i = 0; i < matched->len; i++)
            suppression_rules_apply(db, rules, ids_at(matched, i));
    }
    json_object_set_new(reply, "count", json_integer(matched->len));
    g_array_set_size(matched, MIN(matched->len, LISTED_ISSUES));
    IssueView view = {actor->project, ALL_BRANCHES, base_url, actor->now};
    json_object_set_new(reply, "issues", issue_rows_json(db, &view, matched));
    return g_steal_pointer(&reply);
}

#include "app/history/changes.h"

#include "app/app.h"
#include "store/history/issue_status.h"
#include "store/triage/mute.h"

#include <inttypes.h>

enum { MAX_LANES_IN_ENTRY = 10 };

const char *change_name(Change change) {
    static const char *const NAMES[] = {"new", "regressed", "persisting", "fixed", "unchecked"};
    return NAMES[change];
}

Change change_since(Status at_base) {
    return at_base == STATUS_UNSEEN ? CHANGE_NEW : at_base == STATUS_FIXED ? CHANGE_REGRESSED : CHANGE_PERSISTING;
}

Changes changes_begin(const CompareParams *params) {
    Changes changes = {params, json_pack("{s:o}", "branch", json_text(params->branch))};
    for (Change change = 0; change < CHANGE_COUNT; change++)
        json_object_set_new(changes.reply, change_name(change), json_array());
    return changes;
}

bool changes_count(Changes *changes, Change change) {
    return changes->counts[change]++ < changes->params->limit;
}

json_t *changes_finish(Changes *changes) {
    json_t *counts = json_object();
    g_autoptr(GString) summary = g_string_new("");
    for (Change change = 0; change < CHANGE_COUNT; change++) {
        json_object_set_new(counts, change_name(change), json_integer(changes->counts[change]));
        if (changes->counts[change])
            g_string_append_printf(summary, "%s%" PRId64 " %s", summary->len ? ", " : "", changes->counts[change],
                                   change_name(change));
    }
    json_object_set_new(changes->reply, "counts", counts);
    if (!json_object_get(changes->reply, "summary"))
        json_object_set_new(changes->reply, "summary", json_sprintf("%s.", summary->len ? summary->str : "No issues"));
    return g_steal_pointer(&changes->reply);
}

ChangeEntry entry_begin(const Changes *changes, int64_t issue, const char *branch, bool flaky, bool muted) {
    const CompareParams *params = changes->params;
    g_autofree char *url = link_to_issue(params->base_url, params->project, issue, branch);
    json_t *object = issue_status_subject_json(params->db, issue);
    json_object_update_new(
        object, json_pack("{s:o, s:b, s:b, s:[]}", "url", json_text(url), "flaky", flaky, "muted", muted, "lanes"));
    return (ChangeEntry){object, g_string_new("")};
}

void entry_add_lane(ChangeEntry *entry, const Lane *lane, const char *reason) {
    json_t *lanes = json_object_get(entry->object, "lanes");
    if (json_array_size(lanes) < MAX_LANES_IN_ENTRY)
        json_array_append_new(lanes, json_pack("{s:o, s:s*}", "lane", lane_json(lane), "reason", reason));
}

void entry_set_range(ChangeEntry *entry, Db *db, const RegressionRange *range) {
    if (!range->lane)
        return;
    set_range(db, entry->object, range);
    explain_range(entry->reason, db, range);
    explain_environment(entry->object, entry->reason, range->clean_lane, range->lane);
}

void entry_finish(ChangeEntry *entry, Changes *changes, Change change) {
    json_object_set_new(entry->object, "reason", json_text(entry->reason->str));
    json_array_append_new(json_object_get(changes->reply, change_name(change)), entry->object);
    g_string_free(entry->reason, true);
}

bool compare_is_muted(const CompareParams *params, int64_t issue, const Lane *lane) {
    Labels labels = {.branch = lane->branch,
                     .test = lane->test,
                     .tool = lane->tool,
                     .config = lane->config,
                     .cuda = lane->cuda,
                     .gpu = lane->gpu};
    if (mute_covers(params->db, issue, &labels, params->now))
        return true;
    labels.branch = params->branch;
    return !g_str_equal(lane->branch, params->branch) && mute_covers(params->db, issue, &labels, params->now);
}

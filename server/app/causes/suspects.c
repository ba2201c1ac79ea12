#include "app/causes/suspects.h"

#include "app/bisect/culprit.h"
#include "app/causes/commit_details.h"
#include "app/causes/owners.h"
#include "app/causes/touches.h"
#include "app/history.h"
#include "app/history/explain.h"
#include "base/text.h"
#include "store/causes/commit_details.h"
#include "store/causes/hit.h"
#include "store/history/branch.h"

enum { MAX_FILES_SHOWN = 20 };

/* What every part of one reply needs. */
typedef struct {
    Db *db;
    const Project *project;
    int64_t issue_id;
    unsigned limit;
    const char *link_template;
} Inquiry;

/* Two reports, as history_status_json refers to them, of which one hit the issue. */
typedef struct {
    const json_t *from, *to;
    bool is_fix, is_flaky;
} Ends;

typedef struct {
    RangeCommit commit;
    Touch touch;
    unsigned age; /* its index in the range */
} Suspect;

/* A merge seldom changes anything by itself, and the latest change to a place is the one that the fault is in. */
static int likeliest_first(const void *left, const void *right) {
    const Suspect *a = left, *b = right;
    int merges_last = (a->commit.parents->len > 1) - (b->commit.parents->len > 1);
    if (merges_last && a->touch.nearness == b->touch.nearness)
        return merges_last;
    return touch_compare(a->touch, b->touch) ?: (int)a->age - (int)b->age;
}

static json_t *suspect_json(const Inquiry *inquiry, const Suspect *suspect) {
    const GArray *parents = suspect->commit.parents;
    json_t *object = details_json(inquiry->db, inquiry->link_template, suspect->commit.node.id);
    bool is_merge = parents->len > 1;
    g_autofree char *reason = is_merge && suspect->touch.nearness == TOUCH_NONE
                                  ? g_strdup("A merge that changed no file of the stacks by itself.")
                                  : touch_reason(suspect->touch);
    json_object_update_new(object, json_pack("{ss so sb}", "touched", nearness_name(suspect->touch.nearness), "reason",
                                             json_text(reason), "is_merge", is_merge));
    int64_t parent_id = parents->len == 1 ? g_array_index(parents, GraphNode, 0).id : 0;
    CommitDiff diff = commit_diff_find(inquiry->db, suspect->commit.node.id, parent_id);
    if (diff.id) {
        json_object_set_new(object, "files", commit_diff_paths_json(inquiry->db, diff.id, MAX_FILES_SHOWN));
        json_object_set_new(object, "file_count", json_integer(diff.file_count));
    }
    return object;
}

static json_t *ranked_json(const Inquiry *inquiry, const CommitRange *range, int64_t known_at, int64_t report_id) {
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autoptr(GArray) places = places_of_hit(inquiry->db, inquiry->issue_id, report_id, range, strings);
    g_autoptr(GArray) touches = touches_find(inquiry->db, range, known_at, places, strings);
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(Suspect));
    for (unsigned i = 0; i < range->commits->len; i++)
        g_array_append_val(
            suspects, ((Suspect){g_array_index(range->commits, RangeCommit, i), g_array_index(touches, Touch, i), i}));
    g_array_sort(suspects, likeliest_first);
    json_t *ranked = json_array();
    for (unsigned i = 0; i < MIN(suspects->len, inquiry->limit); i++)
        json_array_append_new(ranked, suspect_json(inquiry, &g_array_index(suspects, Suspect, i)));
    return ranked;
}

/* A clean log often doesn't show the driver, so only two that are known can differ. */
static json_t *environment_changes(Db *db, Ends ends, GString *summary) {
    static const char *const LABELS[][2] = {{"cuda", "CUDA version"}, {"gpu", "GPU"}, {"driver", "driver"}};
    json_auto_t *before = hit_environment_json(db, json_int_at(ends.from, "report"));
    json_auto_t *after = hit_environment_json(db, json_int_at(ends.to, "report"));
    json_t *changes = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(LABELS); i++) {
        const char *from = json_text_at(before, LABELS[i][0]), *to = json_text_at(after, LABELS[i][0]);
        if (!from || !to || !*from || !*to || g_str_equal(from, to))
            continue;
        json_array_append_new(changes, json_pack("{ss ss ss}", "label", LABELS[i][0], "from", from, "to", to));
        add_sentence(summary, "The %s changed from %s to %s.", LABELS[i][1], from, to);
    }
    return changes;
}

static void explain_commits(GString *summary, const CommitRange *range, Ends ends) {
    unsigned count = range->commits->len;
    /* A change of toolkit or machine is told first. */
    bool is_instead = summary->len > 0;
    add_sentence(summary, "%s%u commit%s%s may have %s it%s.", range->has_gap || range->is_cut ? "At least " : "",
                 count, text_plural(count), is_instead ? " came too, and" : "", ends.is_fix ? "fixed" : "brought",
                 is_instead ? " instead" : "");
    if (range->is_cut)
        add_sentence(summary, "Older ones are not listed.");
    else if (range->has_gap)
        add_sentence(summary, "Others are not known: the CI job needs a deeper clone, such as fetch-depth: 1000.");
}

static GraphNode node_of(const Inquiry *inquiry, const json_t *ref) {
    const char *name = json_text_at(ref, "commit");
    GraphNode node = name ? git_commit_find(inquiry->db, inquiry->project->id, name).node : (GraphNode){0};
    return node.id ? node : (GraphNode){0, position_at(json_int_at(ref, "received_at"))};
}

static json_t *end_json(const Inquiry *inquiry, const json_t *ref) {
    const char *name = json_text_at(ref, "commit");
    return name ? details_named_json(inquiry->db, inquiry->project, inquiry->link_template, name) : json_null();
}

static void add_suspects(const Inquiry *inquiry, Ends ends, json_t *object, GString *summary) {
    GraphNode from = node_of(inquiry, ends.from), to = node_of(inquiry, ends.to);
    const char *name = json_text_at(ends.to, "commit");
    bool is_same_commit = name && g_strcmp0(name, json_text_at(ends.from, "commit")) == 0;
    if (!is_same_commit && !to.id) {
        add_sentence(summary, "The commits in between are not known, since no ancestry was posted for them.");
        return;
    }
    g_auto(CommitRange) range = commit_range(inquiry->db, is_same_commit ? to : from, to);
    if (!range.commits->len) {
        add_sentence(summary, "No commit came in between%s.",
                     summary->len ? "" : ", so it may depend on timing or input");
        json_object_set_new(object, "is_complete", json_true());
        return;
    }
    explain_commits(summary, &range, ends);
    json_t *ranked = ranked_json(inquiry, &range, ends.is_fix ? from.id : to.id,
                                 json_int_at(ends.is_fix ? ends.from : ends.to, "report"));
    json_object_update_new(object, json_pack("{so si sb}", "suspects", ranked, "count", range.commits->len,
                                             "is_complete", !range.has_gap && !range.is_cut));
}

static json_t *range_json(const Inquiry *inquiry, Ends ends) {
    g_autoptr(GString) summary = g_string_new(NULL);
    json_t *object =
        json_pack("{so so so s[] si sb}", "from", end_json(inquiry, ends.from), "to", end_json(inquiry, ends.to),
                  "environment_change", environment_changes(inquiry->db, ends, summary), "suspects", "count", 0,
                  "is_complete", false);
    if (ends.from)
        add_suspects(inquiry, ends, object, summary);
    else
        add_sentence(summary, "No clean run came just before its first hit, so it may be older than that.");
    if (ends.from && ends.is_flaky) {
        add_sentence(summary, "It is flaky, so the last clean run may have missed it, and it may be older.");
        json_object_set_new(object, "is_complete", json_false());
    }
    json_object_set_new(object, "summary", json_text(summary->str));
    return object;
}

static bool descends_from(const Inquiry *inquiry, const json_t *ref, const json_t *ancestor_ref) {
    GraphNode node = node_of(inquiry, ref), ancestor = node_of(inquiry, ancestor_ref);
    if (!node.id || !ancestor.id)
        return false;
    g_auto(CommitRange) lacking = commit_range(inquiry->db, node, ancestor);
    return !lacking.commits->len && !lacking.has_gap && !lacking.is_cut;
}

/*
 * A pull request's first run has no clean one before it. What the default branch lacks came with its own commits,
 * unless it is a fixed bug and the pull request began before the fix.
 */
static json_t *default_branch_without(const Inquiry *inquiry, const json_t *first_bad) {
    const Project *project = inquiry->project;
    json_auto_t *status = history_status_json(inquiry->db, project, inquiry->issue_id, project->default_branch);
    g_autoptr(GArray) latest =
        branch_named_commits_upto(inquiry->db, project->id, project->default_branch, COMMIT_END, 1);
    const char *value = json_text_at(status, "status");
    bool has_fix =
        g_str_equal(value, "fixed") && descends_from(inquiry, first_bad, json_object_get(status, "first_clean"));
    if (!latest->len || !(has_fix || g_str_equal(value, "unseen")))
        return NULL;
    g_autofree char *name = branch_commit_name(inquiry->db, g_array_index(latest, CommitRef, 0).commit);
    return json_pack("{ss?}", "commit", name);
}

static json_t *culprit_json(const Inquiry *inquiry, const char *branch) {
    json_t *culprit = bisect_culprit_json(inquiry->db, inquiry->project, inquiry->issue_id, branch);
    if (culprit)
        json_object_update_new(culprit, end_json(inquiry, culprit));
    return culprit;
}

static json_t *member_json(const Inquiry *inquiry, const char *owner, const char *reason) {
    g_autofree char *name = owner && *owner ? owners_member(inquiry->db, inquiry->project->id, owner) : NULL;
    return name ? json_pack("{ss ss}", "name", name, "reason", reason) : NULL;
}

bool suspect_touched_stacks(const json_t *suspect) {
    const char *touched = json_text_at(suspect, "touched");
    return touched && !g_str_equal(touched, nearness_name(TOUCH_NONE)) &&
           !g_str_equal(touched, nearness_name(TOUCH_UNKNOWN));
}

/* The first suspect, if there is more against it than its place in the list. */
static const json_t *likeliest_of(const json_t *range) {
    const json_t *first = json_array_get(json_object_get(range, "suspects"), 0);
    bool is_alone = json_int_at(range, "count") == 1 && json_is_true(json_object_get(range, "is_complete")) &&
                    !json_array_size(json_object_get(range, "environment_change"));
    return is_alone || suspect_touched_stacks(first) ? first : NULL;
}

static json_t *assignee_json(const Inquiry *inquiry, const json_t *suspects) {
    const char *of_culprit = json_text_at(json_object_get(suspects, "culprit"), "address");
    const char *of_suspect = json_text_at(likeliest_of(json_object_get(suspects, "break")), "address");
    json_t *assignee = of_culprit ? member_json(inquiry, of_culprit, "wrote the culprit")
                                  : member_json(inquiry, of_suspect, "wrote the likeliest suspect");
    g_autoptr(Codeowners) codeowners = assignee ? NULL : owners_file_load(inquiry->db, inquiry->project->id);
    g_autofree char *path = owners_issue_path(inquiry->db, inquiry->issue_id);
    g_autoptr(GPtrArray) owners = codeowners_of(codeowners, path);
    for (unsigned i = 0; i < owners->len && !assignee; i++)
        assignee = member_json(inquiry, owners->pdata[i], "owns the file");
    return assignee;
}

json_t *suspects_json(Db *db, const Project *project, int64_t issue_id, const json_t *status, unsigned limit) {
    g_autofree char *link_template = details_link_template(db, project);
    Inquiry inquiry = {db, project, issue_id, limit, link_template};
    Ends broken = {json_object_get(status, "last_clean"), json_object_get(status, "first_bad"),
                   .is_flaky = json_is_true(json_object_get(status, "flaky"))};
    Ends fixed = {json_object_get(status, "last_hit"), json_object_get(status, "first_clean"), .is_fix = true};
    const char *branch = json_text_at(status, "branch");
    bool is_side_branch = !g_str_equal(branch, project->default_branch);
    json_auto_t *base =
        broken.to && !broken.from && is_side_branch ? default_branch_without(&inquiry, broken.to) : NULL;
    broken.from = broken.from ?: base;
    bool is_fixed = g_str_equal(json_text_at(status, "status"), "fixed") && fixed.from && fixed.to;
    json_t *suspects = json_pack("{ss so? so? so?}", "branch", branch, "culprit", culprit_json(&inquiry, branch),
                                 "break", broken.to ? range_json(&inquiry, broken) : NULL, "fix",
                                 is_fixed ? range_json(&inquiry, fixed) : NULL);
    json_object_set_new(suspects, "suggested_assignee", assignee_json(&inquiry, suspects) ?: json_null());
    return suspects;
}

#include "app/grouping/suggestions.h"

#include "grouping/stacks.h"
#include "store/grouping/bug.h"
#include "store/grouping/decision.h"
#include "store/grouping/issue.h"
#include "store/grouping/site.h"

enum { MAX_SUGGESTIONS = 10, OWN_SITES = 20 };

/* The likeliest first. */
static const struct {
    Key keys;
    const char *reason;
} LIKENESSES[] = {
    {KEY_FAULT | KEY_CODE | KEY_LINES, "The source lines are the same, in different commits."},
    {KEY_FAULT | KEY_CODE | KEY_SHAPE, "The faults look the same, in the same code."},
    {KEY_FAULT | KEY_INSTRUCTION, "The kernel and the offset are the same, but the faults look different."},
    {KEY_FAULT | KEY_INSTANCE | KEY_SHAPE, "The faults look the same, in lambdas of one function."},
    {KEY_FAULT | KEY_CODE, "It is the same kind of fault in the same code. It may be one unrolled loop, or an edit."},
    {KEY_FAULT | KEY_CODE_IN_ANY_FILE, "It is the same kind of fault, in a function of the same name in another file."},
    {KEY_NOTICED, "The same test noticed the same error at the same line."},
};

typedef struct {
    Db *db;
    int64_t issue_id;
    json_t *list;
    GArray *excluded; /* of issue ids, sorted */
} Suggestions;

static void exclude(Suggestions *suggestions, int64_t other) {
    ids_add(suggestions->excluded, other);
    ids_sort(suggestions->excluded);
}

static void suggest(Suggestions *suggestions, int64_t other, const char *reason) {
    if (json_array_size(suggestions->list) == MAX_SUGGESTIONS || ids_find(suggestions->excluded, other) >= 0)
        return;
    exclude(suggestions, other);
    g_autofree char *title = issue_title(suggestions->db, other);
    json_array_append_new(suggestions->list,
                          json_pack("{sI ss ss}", "issue", (json_int_t)other, "title", title, "reason", reason));
}

/* Whether the latest commit of a site shows the other issue at other lines, which makes them two bugs. */
static bool is_seen_apart(Db *db, int64_t site_id, int64_t other_issue) {
    g_autoptr(Site) site = site_load(db, site_id);
    /* One bad wrapper of a library shows at each line that calls it. */
    if (!site || !site->detail || site->blame == BLAME_LIBRARY)
        return false;
    g_autoptr(GArray) beside = sites_seen_with(db, site_id, other_issue);
    for (unsigned i = 0; i < beside->len; i++) {
        g_autoptr(Site) other = site_load(db, ids_at(beside, i));
        if (other && other->detail && !lines_agree(site, other))
            return true;
    }
    return false;
}

/* Another bug, by its latest site. */
typedef struct {
    int64_t likeness; /* the index in LIKENESSES */
    int64_t site_id;
} Match;

static int compare_matches(const void *a, const void *b) {
    return ids_compare(a, b) ?: ids_compare(&((const Match *)b)->site_id, &((const Match *)a)->site_id);
}

static GArray *find_matches(Db *db, int64_t project_id, const GPtrArray *own) {
    g_autoptr(GArray) terms = ids_new();
    for (unsigned i = 0; i < own->len; i++)
        site_add_terms(own->pdata[i], terms);
    g_autoptr(GArray) bugs = bugs_with_terms(db, project_id, terms);
    GArray *matches = g_array_new(false, false, sizeof(Match));
    for (unsigned i = 0; i < bugs->len; i++) {
        Match match = {G_N_ELEMENTS(LIKENESSES), site_latest_of_bug(db, ids_at(bugs, i))};
        g_autoptr(Site) other = site_load(db, match.site_id);
        for (unsigned k = 0; other && k < own->len; k++)
            for (int64_t likeness = 0; likeness < match.likeness; likeness++)
                if (sites_share(own->pdata[k], other, LIKENESSES[likeness].keys))
                    match.likeness = likeness;
        if (match.likeness < (int64_t)G_N_ELEMENTS(LIKENESSES))
            g_array_append_val(matches, match);
    }
    g_array_sort(matches, compare_matches);
    return matches;
}

static void suggest_similar(Suggestions *suggestions, int64_t project_id, const GArray *own_ids) {
    Db *db = suggestions->db;
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func((GDestroyNotify)site_free);
    for (unsigned i = 0; i < own_ids->len; i++) {
        Site *site = site_load(db, ids_at(own_ids, i));
        if (site)
            g_ptr_array_add(own, site);
    }
    g_autoptr(GArray) matches = find_matches(db, project_id, own);
    for (unsigned i = 0; i < matches->len && json_array_size(suggestions->list) < MAX_SUGGESTIONS; i++) {
        const Match *match = &g_array_index(matches, Match, i);
        int64_t other = site_find(db, match->site_id).issue_id;
        if (is_seen_apart(db, match->site_id, suggestions->issue_id) || is_seen_apart(db, ids_at(own_ids, 0), other))
            exclude(suggestions, other);
        suggest(suggestions, other, LIKENESSES[match->likeness].reason);
    }
}

static void suggest_all(Suggestions *suggestions, const GArray *others, const char *reason) {
    for (unsigned i = 0; i < others->len; i++)
        suggest(suggestions, ids_at(others, i), reason);
}

json_t *grouping_suggestions_json(Db *db, int64_t project_id, int64_t issue_id) {
    g_autoptr(GArray) excluded = issues_kept_apart(db, issue_id);
    Suggestions suggestions = {db, issue_id, json_array(), excluded};
    exclude(&suggestions, issue_id);
    g_autoptr(GArray) own_ids = sites_latest_of_issue(db, issue_id, OWN_SITES);
    suggest_similar(&suggestions, project_id, own_ids);
    g_autoptr(GArray) at_same_line = issues_at_same_line(db, issue_id, MAX_SUGGESTIONS);
    suggest_all(&suggestions, at_same_line,
                "It is at the same source line, as another kind of fault or under another tool.");
    g_autoptr(GArray) in_same_test = issues_in_same_test(db, issue_id, MAX_SUGGESTIONS);
    suggest_all(&suggestions, in_same_test,
                "The same test had a GPU fault with and without a tool that names its kernel.");
    return suggestions.list;
}

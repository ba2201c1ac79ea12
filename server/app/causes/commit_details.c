#include "app/causes/commit_details.h"

#include "base/text.h"
#include "causes/links.h"
#include "history/git_log.h"
#include "store/causes/commit_details.h"
#include "store/causes/templates.h"
#include "store/history/git_commit.h"
#include "store/history/short_hash.h"

enum { MAX_MENTIONED = 100 };

void details_list_wanted(Db *db, const Project *project, const GArray *logged, GString *out) {
    int64_t earliest = commit_earliest_reported(db, project->id, project->default_branch);
    /* A shallow clone names parents that it doesn't have. */
    g_autoptr(GHashTable) in_clone = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < logged->len; i++)
        g_hash_table_add(in_clone, g_array_index(logged, LoggedCommit, i).name);
    for (unsigned i = 0; i < logged->len; i++) {
        const char *name = g_array_index(logged, LoggedCommit, i).name;
        CommitLacks lacks = commit_lacks(db, project->id, name);
        g_autofree char *listed = lacks.parents;
        if (i && lacks.position < earliest)
            continue;
        if (lacks.lacks_details)
            g_string_append_printf(out, "Details wanted: %s\n", name);
        g_auto(GStrv) parents = g_strsplit(listed ?: "", " ", -1);
        for (char **parent = parents; *parent; parent++)
            if (g_hash_table_contains(in_clone, *parent))
                g_string_append_printf(out, "Changes wanted: %s %s\n", name, *parent);
    }
}

typedef struct {
    const Project *project;
    PostedDetails details;
    int added;
} Posting;

static int64_t commit_id_of(Db *db, const Project *project, const char *name) {
    g_autofree char *known = commit_name_find(db, project->id, name);
    return git_commit_find(db, project->id, known).node.id;
}

static bool store_details(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Posting *posting = context;
    const Project *project = posting->project;
    posting->added = 0;
    for (unsigned i = 0; i < posting->details.commits->len; i++) {
        const PostedCommit *commit = posting->details.commits->pdata[i];
        posting->added += commit_details_insert(db, commit_id_of(db, project, commit->name), commit);
    }
    for (unsigned i = 0; i < posting->details.diffs->len; i++) {
        const PostedDiff *diff = posting->details.diffs->pdata[i];
        posting->added += commit_diff_insert(db, commit_id_of(db, project, diff->commit),
                                             commit_id_of(db, project, diff->parent), diff);
    }
    return true;
}

json_t *details_post(App *app, const Project *project, GBytes *text, GError **error) {
    g_auto(PostedDetails) details = {0};
    if (!details_text_parse(text, &details, error))
        return NULL;
    Posting posting = {project, details};
    if (!store_write(app->store, store_details, &posting, error))
        return NULL;
    return json_pack("{si si si}", "commits", details.commits->len, "changes", details.diffs->len, "added",
                     posting.added);
}

char *details_link_template(Db *db, const Project *project) {
    json_auto_t *templates = templates_json(db, project->id);
    return g_strdup(json_text_at(templates, "commit_url")) ?: commit_template_for(project->source_url);
}

static json_t *with_link(json_t *commit, const char *link_template) {
    g_autofree char *link = link_to_commit(link_template, json_text_at(commit, "commit") ?: "");
    json_object_set_new(commit, "url", json_text(link));
    return commit;
}

json_t *details_json(Db *db, const char *link_template, int64_t commit_id) {
    return with_link(commit_details_json(db, commit_id), link_template);
}

json_t *details_named_json(Db *db, const Project *project, const char *link_template, const char *name) {
    g_autofree char *known = commit_name_find(db, project->id, name);
    json_t *commit = commit_details_json(db, git_commit_find(db, project->id, known).node.id);
    return with_link(
        commit ?: json_pack("{so sn sn sn sn}", "commit", json_text(known), "time", "subject", "author", "address"),
        link_template);
}

/* Sentences name a commit by ten digits. */
static void find_in_sentences(const char *text, json_t *names) {
    g_auto(GStrv) words = g_strsplit_set(text, " .,:;()", -1);
    for (char **word = words; *word; word++)
        if (strlen(*word) == COMMIT_SHOWN_DIGITS && strspn(*word, "0123456789abcdef") == COMMIT_SHOWN_DIGITS &&
            !json_object_get(names, *word))
            json_object_set_new(names, *word, json_false());
}

/* Sets each name in `names`: to true if it is certainly a commit's. */
static void find_mentions(json_t *json, json_t *names) {
    const char *key;
    json_t *value;
    size_t i;
    json_object_foreach(json, key, value) {
        const char *text = json_string_value(value);
        if (!text)
            find_mentions(value, names);
        else if (*text && g_strv_contains((const char *const[]){"commit", "base", "head", NULL}, key))
            json_object_set_new(names, text, json_true());
        else if (g_str_equal(key, "reason") || g_str_equal(key, "summary"))
            find_in_sentences(text, names);
    }
    json_array_foreach(json, i, value) {
        find_mentions(value, names);
    }
}

json_t *details_mentioned_json(Db *db, const Project *project, const json_t *reply) {
    g_autofree char *link_template = details_link_template(db, project);
    json_auto_t *names = json_object(), *seen = json_object();
    find_mentions((json_t *)reply, names);
    json_t *commits = json_array(), *is_certain;
    const char *name;
    json_object_foreach(names, name, is_certain) {
        json_auto_t *commit = details_named_json(db, project, link_template, name);
        const char *known = json_text_at(commit, "commit"), *subject = json_text_at(commit, "subject");
        bool is_commit = known && (json_is_true(is_certain) || !g_str_equal(known, name));
        if (!is_commit || !(subject || link_template) || json_object_get(seen, known))
            continue;
        json_object_set_new(seen, known, json_true());
        json_array_append_new(commits, json_pack("{ss ss? ss?}", "commit", known, "subject", subject, "url",
                                                 json_text_at(commit, "url")));
        if (json_array_size(commits) == MAX_MENTIONED)
            break;
    }
    return commits;
}

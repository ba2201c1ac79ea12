#include "app/causes/owners.h"

#include "app/team/fields.h"
#include "source/blob.h"
#include "store/history/git_commit.h"
#include "store/history/short_hash.h"
#include "store/team/member.h"

/* A job for an old commit may run again at any time. */
static bool is_outdated(Db *db, const Project *project, const json_t *stored, const char *commit) {
    GitCommit read_at = git_commit_find(db, project->id, json_text_at(stored, "commit") ?: "");
    GitCommit asked = git_commit_find(db, project->id, commit);
    return read_at.node.id && asked.node.id && asked.node.position < read_at.node.position;
}

void owners_ask(Db *db, const Project *project, const char *branch, const char *commit, GString *out) {
    if (g_strcmp0(branch, project->default_branch) != 0)
        return;
    json_auto_t *stored = owners_file_json(db, project->id);
    if (g_strcmp0(json_text_at(stored, "commit"), commit) != 0 && !is_outdated(db, project, stored, commit))
        g_string_append_printf(out, "Owners wanted: %s %s\n", commit, json_text_at(stored, "blob") ?: "");
}

static bool check_file(const Project *project, OwnersFile file, GError **error) {
    if (!g_str_equal(file.branch, project->default_branch))
        return fail(error, ERROR_CONFLICT, "only the CODEOWNERS of the default branch, %s, counts",
                    project->default_branch);
    if (file.syntax && !g_str_equal(file.syntax, "github") && !g_str_equal(file.syntax, "gitlab"))
        return fail(error, ERROR_INVALID, "syntax must be github or gitlab");
    return !*file.commit || field_check_line("commit", file.commit, error);
}

json_t *owners_replace(Db *db, const Project *project, OwnersFile file, GError **error) {
    if (!check_file(project, file, error))
        return NULL;
    size_t size = 0;
    const char *bytes = g_bytes_get_data(file.text, &size);
    g_autofree char *text = g_utf8_make_valid(bytes ?: "", (gssize)size);
    OwnersSyntax syntax = !file.syntax                         ? codeowners_syntax_of(text)
                          : g_str_equal(file.syntax, "gitlab") ? SYNTAX_GITLAB
                                                               : SYNTAX_GITHUB;
    g_autoptr(Codeowners) codeowners = codeowners_new(text, syntax);
    if (codeowners_wild_rule_count(codeowners) > CODEOWNERS_MAX_WILD_RULES)
        return fail_null(error, ERROR_TOO_LARGE, "more than %d of its rules name no file or folder without a wildcard",
                         CODEOWNERS_MAX_WILD_RULES);
    g_autofree char *commit = commit_name_find(db, project->id, file.commit);
    json_auto_t *stored = owners_file_json(db, project->id);
    bool is_stored = !is_outdated(db, project, stored, commit);
    /* A repository names its blobs as it names its commits. A file that has gone has none. */
    g_autofree char *blob =
        blob_id(file.text, strlen(commit) == BLOB_SHA256_DIGITS ? BLOB_SHA256_DIGITS : BLOB_SHA1_DIGITS);
    if (is_stored)
        owners_file_save(db, project->id, commit, syntax, size ? blob : "", text);
    return json_pack("{si ss sb}", "rules", codeowners_rule_count(codeowners), "syntax",
                     syntax == SYNTAX_GITLAB ? "gitlab" : "github", "stored", is_stored);
}

json_t *owners_json(const Codeowners *codeowners, const char *path) {
    g_autoptr(GPtrArray) owners = codeowners_of(codeowners, path);
    json_t *names = json_array();
    for (unsigned i = 0; i < owners->len; i++)
        json_array_append_new(names, json_string(owners->pdata[i]));
    return names;
}

static gboolean append_key(void *key, void *value G_GNUC_UNUSED, void *array) {
    json_array_append_new(array, json_string(key));
    return FALSE;
}

json_t *owners_of_issues_json(Db *db, int64_t project_id) {
    g_autoptr(Codeowners) codeowners = owners_file_load(db, project_id);
    json_auto_t *paths = codeowners ? owners_issue_paths_json(db, project_id) : NULL;
    g_autoptr(GTree) sorted = g_tree_new((GCompareFunc)g_ascii_strcasecmp);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        g_autoptr(GPtrArray) owners = codeowners_of(codeowners, json_string_value(json_array_get(paths, i)));
        for (unsigned n = 0; n < owners->len; n++)
            g_tree_insert(sorted, owners->pdata[n], NULL);
    }
    json_t *names = json_array();
    g_tree_foreach(sorted, append_key, names);
    return names;
}

static json_t *names_meant(Db *db, const Principal *who, const char *owner) {
    if (!g_str_equal(owner, "me"))
        return json_pack("[o]", strchr(owner, '@') ? json_text(owner) : json_sprintf("@%s", owner));
    json_t *names = commit_addresses_json(db, who->user_id);
    if (who->user_id)
        json_array_append_new(names, json_sprintf("@%s", who->name));
    return names;
}

/* The forges ignore the case of names. */
static bool has_any(const GPtrArray *owners, const json_t *names) {
    for (unsigned i = 0; i < owners->len; i++)
        for (size_t n = 0; n < json_array_size(names); n++)
            if (g_ascii_strcasecmp(owners->pdata[i], json_string_value(json_array_get(names, n))) == 0)
                return true;
    return false;
}

char *owners_paths(Db *db, int64_t project_id, const Principal *who, const char *owner) {
    g_autoptr(Codeowners) codeowners = owners_file_load(db, project_id);
    bool wants_none = g_str_equal(owner, "none");
    json_auto_t *names = names_meant(db, who, owner), *paths = owners_issue_paths_json(db, project_id);
    json_auto_t *owned = wants_none ? json_pack("[s]", "") : json_array();
    for (size_t i = 0; i < json_array_size(paths); i++) {
        json_t *path = json_array_get(paths, i);
        g_autoptr(GPtrArray) owners = codeowners_of(codeowners, json_string_value(path));
        if (wants_none ? !owners->len : has_any(owners, names))
            json_array_append(owned, path);
    }
    return json_to_text(owned);
}

char *owners_member(Db *db, int64_t project_id, const char *owner) {
    if (*owner == '@')
        return member_name(db, project_id, owner + 1);
    json_auto_t *users = commit_address_users_json(db, owner);
    char *member = NULL;
    for (size_t i = 0; i < json_array_size(users) && !member; i++)
        member = member_name(db, project_id, json_string_value(json_array_get(users, i)));
    return member;
}

bool owners_set_addresses(Db *db, int64_t user_id, const json_t *addresses, GError **error) {
    if (!field_check_lines("addresses", addresses, error))
        return false;
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        const char *address = json_string_value(json_array_get(addresses, i));
        if (*address == '@' || !strchr(address, '@') || strpbrk(address, " <>"))
            return fail(error, ERROR_INVALID, "'%s' is not an address; `git config user.email` prints yours", address);
    }
    commit_addresses_replace(db, user_id, addresses);
    return true;
}

#include "app/team/projects.h"

#include "app/causes/templates.h"
#include "app/team/fields.h"
#include "app/team/permissions.h"
#include "store/source/version.h"
#include "store/team/member.h"
#include "store/team/protected_branch.h"
#include "store/team/token.h"

static unsigned permissions_of_token(Db *db, const Principal *who) {
    json_auto_t *token = token_json(db, who->token_project_id, who->token_id);
    return token_permissions(json_object_get(token, "scopes"), who->untrusted);
}

json_t *projects_show(Db *db, const Principal *who, const Project *project) {
    g_autofree char *role = member_role(db, project->id, who->user_id);
    unsigned permissions = who->token_id ? permissions_of_token(db, who) : role_permissions(role);
    json_t *shown = json_pack(
        "{s:s, s:s, s:s?, s:b, s:o, s:s?, s:o}", "name", project->name, "default_branch", project->default_branch,
        "source_url", project->source_url, "stores_source", source_is_stored(db, project->id), "protected_branches",
        protected_branch_list_json(db, project->id), "role", role, "permissions", permission_names_json(permissions));
    json_object_update_new(shown, templates_json(db, project->id));
    return shown;
}

static GArray *readable_project_ids(Db *db, const Principal *who) {
    if (!who->token_id)
        return who->permissions & MAY_ADMINISTER_SERVER ? project_ids(db) : member_project_ids(db, who->user_id);
    GArray *ids = ids_new();
    return g_array_append_vals(ids, &who->token_project_id, permissions_of_token(db, who) & MAY_READ ? 1 : 0);
}

json_t *projects_list(Db *db, const Principal *who) {
    g_autoptr(GArray) ids = readable_project_ids(db, who);
    json_t *projects = json_array();
    for (guint i = 0; i < ids->len; i++) {
        g_auto(Project) project = {0};
        if (project_find_by_id(db, ids_at(ids, i), &project))
            json_array_append_new(projects, projects_show(db, who, &project));
    }
    return projects;
}

static bool check_default_branch(const char *name, GError **error) {
    return field_check_line("default_branch", name, error) &&
           (!strpbrk(name, " ~^:?*[\\") ||
            fail(error, ERROR_INVALID,
                 "default_branch can't have a space or any of ~ ^ : ? * [ \\, as no git branch can"));
}

static const LinkTemplate SOURCE_URL = {"source_url", "{file}", "{commit}, {file} and {line}",
                                        "https://git.example.com/repo/blob/{commit}/{file}#L{line}"};

/* Null or "" takes the link away. */
static bool set_source_url(Project *project, const json_t *value, GError **error) {
    const char *url = json_string_value(value);
    g_clear_pointer(&project->source_url, g_free);
    if (json_is_null(value) || g_strcmp0(url, "") == 0)
        return true;
    if (!field_check_template(&SOURCE_URL, url, error))
        return false;
    project->source_url = g_strdup(url);
    return true;
}

static bool apply_settings(Db *db, Project *project, json_t *settings, GError **error) {
    const char *default_branch = NULL;
    int stores_source = source_is_stored(db, project->id);
    json_t *source_url = NULL, *protected_branches = NULL, *other_link = NULL;
    json_auto_t *protected_before = protected_branch_list_json(db, project->id);
    if (!json_read(settings, error, "{s?s, s?o, s?b, s?o, s?o, s?o}", "default_branch", &default_branch, "source_url",
                   &source_url, "stores_source", &stores_source, "protected_branches", &protected_branches,
                   "commit_url", &other_link, "ticket_url", &other_link) ||
        (default_branch && !check_default_branch(default_branch, error)) ||
        (protected_branches && !field_check_globs("protected_branches", protected_branches, protected_before, error)) ||
        (source_url && !set_source_url(project, source_url, error)) ||
        !templates_change(db, project->id, settings, error))
        return false;
    if (default_branch) {
        g_free(project->default_branch);
        project->default_branch = g_strdup(default_branch);
    }
    if (protected_branches)
        protected_branch_replace_all(db, project->id, protected_branches);
    project_update(db, project);
    source_set_stored(db, project->id, stores_source);
    return true;
}

bool projects_create(Db *db, const Actor *actor, Project *project, json_t *settings, GError **error) {
    g_auto(Project) existing = {0};
    if (project_find(db, project->name, &existing))
        return fail(error, ERROR_CONFLICT, "there is a project named %s already", project->name);
    if (!project_ensure(db, project, actor->now, error) || !apply_settings(db, project, settings, error))
        return false;
    audit_add(db, project->id, actor, "project-created", project->name, settings);
    return true;
}

bool projects_change(Db *db, const Actor *actor, Project *project, json_t *settings, GError **error) {
    /* Read again in this transaction, so that what another admin has just changed is kept. */
    g_auto(Project) stale = *project;
    *project = (Project){0};
    if (!project_find_by_id(db, stale.id, project))
        return fail(error, ERROR_NOT_FOUND, "the project %s has just been deleted", stale.name);
    if (!apply_settings(db, project, settings, error))
        return false;
    audit_add(db, project->id, actor, "settings-changed", project->name, settings);
    return true;
}

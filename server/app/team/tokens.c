#include "app/team/tokens.h"

#include "app/team/auth.h"
#include "app/team/fields.h"
#include "app/team/permissions.h"
#include "app/team/secret.h"

static bool check_scopes(const Token *token, GError **error) {
    size_t count = json_array_size(token->scopes);
    bool known = count > 0 && count <= FIELD_MAX_LINES;
    for (size_t i = 0; known && i < count; i++)
        known = scope_permissions(json_string_value(json_array_get(token->scopes, i)));
    if (!known) {
        g_autofree char *names = scope_names();
        return fail(error, ERROR_INVALID, "scopes must list one or more of %s", names);
    }
    unsigned permissions = token_permissions(token->scopes, false);
    if (permissions & MAY_WORK && permissions != MAY_WORK)
        return fail(error, ERROR_INVALID,
                    "the worker scope stands alone, because workers run other people's code; make two tokens");
    if (token->untrusted && permissions != scope_permissions("upload"))
        return fail(error, ERROR_INVALID,
                    "an untrusted token takes the upload scope alone, because anyone who opens a pull request sees it");
    return true;
}

json_t *tokens_create(Db *db, const Actor *actor, const Token *token, GError **error) {
    if (!field_check_line("name", token->name, error) || !check_scopes(token, error))
        return NULL;
    if (token_count(db, token->project_id) >= TOKENS_PER_PROJECT)
        return fail_null(error, ERROR_CONFLICT, "there are %d tokens already; revoke some first", TOKENS_PER_PROJECT);
    g_autofree char *secret = secret_new(TOKEN_PREFIX);
    Digest digest = secret_digest(secret);
    int64_t id = token_insert(db, token, &digest, actor->name, actor->now);
    json_auto_t *details = json_pack("{s:O, s:b}", "scopes", token->scopes, "untrusted", token->untrusted);
    audit_add(db, token->project_id, actor, "token-created", token->name, details);
    json_t *shown = token_json(db, token->project_id, id);
    json_object_set_new(shown, "secret", json_string(secret));
    return shown;
}

typedef struct {
    const Actor *actor;
    int64_t project_id, id;
} Revocation;

static bool revoke_token(Db *db, void *context, GError **error) {
    const Revocation *revocation = context;
    g_autofree char *name = token_delete(db, revocation->project_id, revocation->id);
    if (!name)
        return fail(error, ERROR_NOT_FOUND, "there is no such token here; it may have been revoked already");
    audit_add(db, revocation->project_id, revocation->actor, "token-revoked", name, NULL);
    return true;
}

bool tokens_revoke(App *app, const Actor *actor, int64_t project_id, int64_t id, GError **error) {
    bool revoked = store_write(app->store, revoke_token, &(Revocation){actor, project_id, id}, error);
    auth_forget_tokens(app);
    return revoked;
}

#include "app/team/members.h"

#include "app/team/accounts.h"
#include "app/team/fields.h"
#include "app/team/permissions.h"
#include "app/team/secret.h"
#include "store/team/member.h"

static bool check_role(const char *role, GError **error) {
    return role_permissions(role) || fail(error, ERROR_INVALID, "the role must be viewer, triager or admin");
}

static bool find_member(Db *db, const char *name, User *user, GError **error) {
    if (!account_find(db, name, user, error))
        return false;
    return !user->server_admin ||
           fail(error, ERROR_CONFLICT, "%s is a server admin, and so an admin of every project", user->name);
}

bool members_set_role(Db *db, const Actor *actor, int64_t project_id, const char *name, const char *role,
                      GError **error) {
    g_auto(User) user = {0};
    if (!check_role(role, error) || !find_member(db, name, &user, error))
        return false;
    member_set(db, project_id, user.id, role);
    invitation_delete_unauthorized(db, user.id);
    json_auto_t *details = json_pack("{s:s}", "role", role);
    audit_add(db, project_id, actor, "role-given", user.name, details);
    return true;
}

bool members_remove(Db *db, const Actor *actor, int64_t project_id, const char *name, GError **error) {
    g_auto(User) user = {0};
    if (!find_member(db, name, &user, error))
        return false;
    if (!member_delete(db, project_id, user.id))
        return fail(error, ERROR_NOT_FOUND, "%s is not a member of this project", user.name);
    invitation_delete_unauthorized(db, user.id);
    audit_add(db, project_id, actor, "member-removed", user.name, NULL);
    return true;
}

json_t *members_invite(Db *db, const Actor *actor, int64_t project_id, const char *role, const char *note,
                       const char *base_url, GError **error) {
    if (!check_role(role, error) || (*note && !field_check_line("note", note, error)))
        return NULL;
    if (invitation_count(db, project_id, actor->now) >= INVITATIONS_PER_PROJECT)
        return fail_null(error, ERROR_CONFLICT, "this project has %d unused invitations; withdraw some first",
                         INVITATIONS_PER_PROJECT);
    g_autofree char *code = secret_new("");
    Digest digest = secret_digest(code);
    int64_t id = invitation_insert(db, project_id, &digest, role, note, actor->user_id, actor->now,
                                   actor->now + INVITATION_SECONDS);
    /* Its maker may have been demoted while this write was queued. */
    invitation_delete_unauthorized(db, actor->user_id);
    json_t *invitation = invitation_json(db, project_id, id, actor->now);
    if (!invitation)
        return fail_null(error, ERROR_FORBIDDEN, "%s is no longer an admin of this project", actor->name);
    json_auto_t *details = json_pack("{s:s}", "role", role);
    audit_add(db, project_id, actor, "invitation-created", note, details);
    json_object_set_new(invitation, "url", json_sprintf("%s/#/invite?code=%s", base_url, code));
    return invitation;
}

bool members_withdraw_invitation(Db *db, const Actor *actor, int64_t project_id, int64_t id, GError **error) {
    json_auto_t *invitation = invitation_json(db, project_id, id, actor->now);
    if (!invitation)
        return fail(error, ERROR_NOT_FOUND,
                    "this project has no such invitation; it may have been used or have expired");
    invitation_delete(db, id);
    audit_add(db, project_id, actor, "invitation-withdrawn", json_text_at(invitation, "note"), NULL);
    return true;
}

bool members_find_invitation(Db *db, const char *code, int64_t now, Invitation *invitation, GError **error) {
    Digest digest = secret_digest(code);
    return invitation_find(db, &digest, now, invitation) ||
           fail(error, ERROR_GONE, "this invitation was used or withdrawn, or has expired; ask for a new one");
}

bool members_accept_invitation(Db *db, const Actor *actor, const char *code, GError **error) {
    g_auto(Invitation) invitation = {0};
    if (!members_find_invitation(db, code, actor->now, &invitation, error))
        return false;
    /* An admin who tries a link before sending it must not use it up. */
    g_autofree char *role = member_role(db, invitation.project_id, actor->user_id);
    if (!(role_permissions(invitation.role) & ~role_permissions(role)))
        return fail(error, ERROR_CONFLICT, "you have the %s role in %s already; the invitation is still unused", role,
                    invitation.project);
    member_set(db, invitation.project_id, actor->user_id, invitation.role);
    invitation_delete(db, invitation.id);
    json_auto_t *details = json_pack("{s:s, s:s}", "role", invitation.role, "invited_by", invitation.invited_by);
    audit_add(db, invitation.project_id, actor, "invitation-accepted", actor->name, details);
    return true;
}

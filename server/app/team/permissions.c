#include "app/team/permissions.h"

enum {
    READING = MAY_READ | MAY_ASK_GATE,
    UPLOADING = MAY_UPLOAD | MAY_POST_COMMITS | MAY_ASK_GATE,
    TRIAGING = READING | MAY_TRIAGE,
    TRIAGER = TRIAGING | UPLOADING | MAY_REPRODUCE,
};

typedef struct {
    const char *name;
    unsigned permissions;
} Bundle;

static const Bundle roles[] = {
    {"viewer", READING},
    {"triager", TRIAGER},
    {"admin", TRIAGER | MAY_IMPORT | MAY_ADMINISTER_PROJECT},
    {0},
};

static const Bundle token_scopes[] = {
    {"read", READING},
    {"upload", UPLOADING},
    {"triage", TRIAGING},
    {"reproduce", MAY_REPRODUCE},
    {"import", UPLOADING | MAY_IMPORT},
    {"worker", MAY_WORK},
    {0},
};

/* In the order of Permission's bits. */
static const struct {
    const char *name, *people, *tokens;
} permissions_by_bit[] = {
    {"visit", "nothing", "nothing"},
    {"identify", "an account", "a token"},
    {"read", "the viewer role", "a token with the read scope"},
    {"upload", "the triager role", "a token with the upload scope"},
    {"post-commits", "the triager role", "a trusted token with the upload scope"},
    {"ask-gate", "the viewer role", "a token with the read or upload scope"},
    {"triage", "the triager role", "a token with the triage scope"},
    {"reproduce", "the triager role", "a token with the reproduce scope"},
    {"work", "a token with the worker scope", "a token with the worker scope"},
    {"import", "the admin role", "a token with the import scope"},
    {"administer-project", "the admin role", "an admin of the project, or the admin token"},
    {"administer-server", "a server admin", "a server admin, or the admin token"},
};
G_STATIC_ASSERT(1 << G_N_ELEMENTS(permissions_by_bit) == EVERY_PERMISSION + 1);

static unsigned bundle_permissions(const Bundle *bundle, const char *name) {
    while (bundle->name && g_strcmp0(bundle->name, name) != 0)
        bundle++;
    return bundle->permissions;
}

unsigned role_permissions(const char *role) {
    return bundle_permissions(roles, role);
}

unsigned scope_permissions(const char *scope) {
    return bundle_permissions(token_scopes, scope);
}

char *scope_names(void) {
    GString *names = g_string_new("");
    for (const Bundle *scope = token_scopes; scope->name; scope++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", scope->name);
    return g_string_free(names, FALSE);
}

unsigned token_permissions(const json_t *scopes, bool untrusted) {
    unsigned permissions = 0;
    for (size_t i = 0; i < json_array_size(scopes); i++)
        permissions |= scope_permissions(json_string_value(json_array_get(scopes, i)));
    return untrusted ? permissions & (MAY_UPLOAD | MAY_ASK_GATE) : permissions;
}

const char *permission_name(Permission permission) {
    return permissions_by_bit[g_bit_storage(permission) - 1].name;
}

json_t *permission_names_json(unsigned permissions) {
    json_t *names = json_array();
    for (unsigned one = 1; one < EVERY_PERMISSION; one <<= 1)
        if (permissions & one & ~BASIC_PERMISSIONS)
            json_array_append_new(names, json_string(permission_name(one)));
    return names;
}

const char *permission_holders(Permission permission, bool for_token) {
    unsigned bit = g_bit_storage(permission) - 1;
    return for_token ? permissions_by_bit[bit].tokens : permissions_by_bit[bit].people;
}

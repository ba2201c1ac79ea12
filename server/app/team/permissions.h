/* What each role and each scope of a token allows. */
#pragma once

#include "app/team/principal.h"
#include "base/json.h"

enum { EVERY_PERMISSION = (MAY_ADMINISTER_SERVER << 1) - 1, BASIC_PERMISSIONS = MAY_VISIT | MAY_IDENTIFY };

/* 0 for NULL, and for a name that is neither. */
unsigned role_permissions(const char *role);
unsigned scope_permissions(const char *scope);
/* All scopes, separated by commas. */
char *scope_names(void);
/* Of an array of scopes' names. */
unsigned token_permissions(const json_t *scopes, bool untrusted);

/* As the OpenAPI description spells it. */
const char *permission_name(Permission permission);
json_t *permission_names_json(unsigned permissions);
/* Who has it, to end the sentence "this needs…". */
const char *permission_holders(Permission permission, bool for_token);

/* The ways to a session. A function that takes an App begins its own transactions. */
#pragma once

#include "app/team/auth.h"
#include "base/clock.h"

/* For this long after signing in by link, a new password can be set without the old one. */
enum { PASSWORD_RESET_SECONDS = HOUR };

typedef struct {
    const char *address, *user_agent;
    int64_t now;
} Requester;

typedef struct {
    char *secret; /* for the cookie */
    json_t *me;   /* as sign_in_describe gives it */
} SignedIn;

bool sign_in_by_password(App *app, const Requester *requester, const char *name, const char *password,
                         SignedIn *signed_in, GError **error);
bool sign_in_by_code(App *app, const Requester *requester, const char *code, SignedIn *signed_in, GError **error);
/* Makes an account for the holder of an invitation's code. */
bool sign_up(App *app, const Requester *requester, const char *code, const char *name, const char *password,
             SignedIn *signed_in, GError **error);

/* Ends the account's other sessions. `current` may be NULL. */
bool sign_in_set_password(App *app, const Requester *requester, const Principal *who, const char *current,
                          const char *password, GError **error);

/* Who is asking, as the API shows it. */
json_t *sign_in_describe(Db *db, const Principal *who, int64_t now);

void signed_in_clear(SignedIn *signed_in);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SignedIn, signed_in_clear)

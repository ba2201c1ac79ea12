/* Sends what waits in the outbox. A message is sent at least once, and again only if no success was recorded. */
#pragma once

#include "app/app.h"
#include "base/clock.h"
#include "store/team/project.h"

enum { RETRY_FIRST_SECONDS = 5, RETRY_MAX_SECONDS = HOUR, RETRY_GIVE_UP_SECONDS = DAY };
enum { SENDS_AT_ONCE = 32 };

bool outbox_tick(App *app, int64_t now, GError **error);

/* Takes the news of issues that no longer exist out of the messages that wait, and cancels those that had no other. */
void outbox_drop_deleted_issues(Db *db, int64_t project_id);

/* Sends the test message now, once, and gives the delivery as the API shows it. Begins its own transactions. */
json_t *outbox_send_test(App *app, const Project *project, int64_t webhook_id, int64_t now, GError **error);

/* One project's messages in the making: one for each webhook that wants any of the news. */
#pragma once

#include "app/notify/message.h"
#include "store/team/project.h"

typedef struct {
    const char *base_url;
    const Project *project;
    GHashTable *messages; /* webhook id to Message */
} Mailing;

/* Borrows both. The project may be filled in later. */
Mailing mailing_begin(const char *base_url, const Project *project);
void mailing_clear(Mailing *mailing);

/* `branch` is NULL for news of no branch. `item` is as for message_add. */
void mailing_add(Db *db, Mailing *mailing, News news, const char *branch, json_t *item);
/* Puts the messages in the outbox. They wait in the json format, from which an item can still be taken out. */
void mailing_post(Db *db, const Mailing *mailing, int64_t now);

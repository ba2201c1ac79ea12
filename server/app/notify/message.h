/* One batch of news for one webhook, and its two formats. Memory is bounded however much news there is. */
#pragma once

#include "app/notify.h"

enum { NEWS_KINDS = NEWS_ASSIGNED + 1 };
/* For each kind of news; the rest are only counted. */
enum { MESSAGE_MAX_ITEMS = 100, MESSAGE_MAX_SLACK_ITEMS = 10 };

/* The events' names in the order of News, then NULL. */
extern const char *const news_events[];
News news_named(const char *event);

typedef struct Message Message;

/* With nothing added, it is the test message. */
Message *message_new(const char *base_url, const char *project);
/* Reads back a body in the json format. NULL for one in Slack's, as release 0.1.0 put in the outbox. */
Message *message_parse(const char *body);
/* `item` is an element of "news" or "alerts" in the JSON format of docs/notifications.md. */
void message_add(Message *message, News news, json_t *item);
/* Gives whether it had news of any. */
bool message_drop_deleted_issues(Message *message, Db *db, int64_t project_id);
bool message_is_empty(const Message *message);
/* Such as "2 new issues, 1 fixed issue". */
char *message_summary(const Message *message);
/* `format` is json or slack. */
char *message_body(const Message *message, const char *format);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

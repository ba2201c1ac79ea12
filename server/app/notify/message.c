#include "app/notify/message.h"

#include "base/text.h"
#include "store/grouping/issue.h"

enum { SLACK_MAX_CHARACTERS = 200 };

const char *const news_events[] = {"new",     "regressed", "fixed",    "replay-verdict",
                                   "stopped", "recovered", "assigned", NULL};

News news_named(const char *event) {
    News news = NEWS_NEW;
    while (news < NEWS_KINDS - 1 && !g_str_equal(event, news_events[news]))
        news++;
    return news;
}

static const struct {
    const char *noun, *heading;
} wording[NEWS_KINDS] = {
    [NEWS_NEW] = {"new issue", "New"},
    [NEWS_REGRESSED] = {"regression", "Regressed"},
    [NEWS_FIXED] = {"fixed issue", "Fixed"},
    [NEWS_REPLAY_VERDICT] = {"changed replay verdict", "Replays"},
    [NEWS_STOPPED] = {"stopped check", "Checking has stopped"},
    [NEWS_RECOVERED] = {"recovered check", "Checking again"},
    [NEWS_ASSIGNED] = {"assignment", "Assigned"},
};

struct Message {
    char *project, *url;
    json_t *items[NEWS_KINDS];
    int counts[NEWS_KINDS];
};

static Message *message_new_at(const char *url, const char *project) {
    Message *message = g_new0(Message, 1);
    message->project = g_strdup(project);
    message->url = g_strdup(url);
    for (int news = 0; news < NEWS_KINDS; news++)
        message->items[news] = json_array();
    return message;
}

Message *message_new(const char *base_url, const char *project) {
    g_autofree char *url = link_to_project(base_url, project);
    return message_new_at(url, project);
}

static void add_all(Message *message, const json_t *items) {
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        message_add(message, news_named(json_text_at(item, "event")), item);
    }
}

Message *message_parse(const char *body) {
    json_auto_t *json = json_loads(body, 0, NULL);
    const json_t *counts = json_object_get(json, "counts");
    if (!counts)
        return NULL;
    Message *message = message_new_at(json_text_at(json, "url"), json_text_at(json, "project"));
    add_all(message, json_object_get(json, "news"));
    add_all(message, json_object_get(json, "alerts"));
    for (int news = 0; news < NEWS_KINDS; news++)
        message->counts[news] = (int)json_int_at(counts, news_events[news]);
    return message;
}

void message_free(Message *message) {
    if (!message)
        return;
    for (int news = 0; news < NEWS_KINDS; news++)
        json_decref(message->items[news]);
    g_free(message->project);
    g_free(message->url);
    g_free(message);
}

void message_add(Message *message, News news, json_t *item) {
    if (++message->counts[news] <= MESSAGE_MAX_ITEMS)
        json_array_append(message->items[news], item);
}

bool message_drop_deleted_issues(Message *message, Db *db, int64_t project_id) {
    bool has_dropped = false;
    for (int news = 0; news < NEWS_KINDS; news++) {
        for (size_t i = json_array_size(message->items[news]); i-- > 0;) {
            const json_t *issue = json_object_get(json_array_get(message->items[news], i), "issue");
            if (!issue || issue_resolve(db, project_id, json_int_at(issue, "id")))
                continue;
            json_array_remove(message->items[news], i);
            message->counts[news]--;
            has_dropped = true;
        }
    }
    return has_dropped;
}

bool message_is_empty(const Message *message) {
    for (int news = 0; news < NEWS_KINDS; news++)
        if (message->counts[news])
            return false;
    return true;
}

char *message_summary(const Message *message) {
    GString *summary = g_string_new("");
    for (int news = 0; news < NEWS_KINDS; news++)
        if (message->counts[news])
            g_string_append_printf(summary, "%s%d %s%s", summary->len ? ", " : "", message->counts[news],
                                   wording[news].noun, text_plural(message->counts[news]));
    if (!summary->len)
        g_string_append(summary, "a test message");
    return g_string_free(summary, FALSE);
}

static bool is_alert(News news) {
    return news == NEWS_STOPPED || news == NEWS_RECOVERED;
}

static json_t *plain_json(const Message *message, const char *summary) {
    json_t *counts = json_object(), *items = json_array(), *alerts = json_array();
    for (int news = 0; news < NEWS_KINDS; news++) {
        json_object_set_new(counts, news_events[news], json_integer(message->counts[news]));
        json_array_extend(is_alert(news) ? alerts : items, message->items[news]);
    }
    return json_pack("{s:s, s:s, s:s, s:o, s:o, s:o}", "project", message->project, "url", message->url, "summary",
                     summary, "counts", counts, "news", items, "alerts", alerts);
}

/*
 * In a code span, formatting and bare links do nothing. Slack's mentions and links begin with <, and chat servers
 * that copy its format also take a bare @name, which the zero-width space breaks.
 */
static void append_slack_literal(GString *out, const char *text) {
    g_autofree char *printable = text_printable(text && *text ? text : "?");
    g_autoptr(GString) literal = g_string_new(printable);
    if (g_utf8_strlen(printable, -1) > SLACK_MAX_CHARACTERS) {
        g_string_truncate(literal, g_utf8_offset_to_pointer(printable, SLACK_MAX_CHARACTERS - 1) - printable);
        g_string_append(literal, "…");
    }
    static const char *const escapes[][2] = {
        {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"`", "'"}, {"@", "@\u200b"}};
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(literal, escapes[i][0], escapes[i][1], 0);
    g_string_append_printf(out, "`%s`", literal->str);
}

static void append_slack_alert(GString *out, const json_t *alert) {
    const char *lane = json_text_at(json_object_get(alert, "lane"), "name");
    g_string_append(out, "\n• ");
    if (lane) {
        append_slack_literal(out, lane);
        g_string_append(out, " on ");
    }
    append_slack_literal(out, json_text_at(alert, "branch"));
    g_string_append(out, "\n    ");
    append_slack_literal(out, json_text_at(alert, "reason"));
}

static void append_slack_commit(GString *out, const json_t *commit) {
    g_autofree char *name = text_short_commit(json_text_at(commit, "commit"));
    g_string_append(out, "\n    ");
    append_slack_literal(out, name);
    if (json_text_at(commit, "subject"))
        append_slack_literal(g_string_append_c(out, ' '), json_text_at(commit, "subject"));
    if (json_text_at(commit, "url")) {
        g_string_append_uri_escaped(g_string_append(out, " <"), json_text_at(commit, "url"),
                                    G_URI_RESERVED_CHARS_GENERIC_DELIMITERS "&=+%", FALSE);
        g_string_append(out, "|open>");
    }
}

static void append_slack_issue(GString *out, const json_t *item) {
    const json_t *issue = json_object_get(item, "issue");
    g_string_append_printf(out, "\n• <%s|#%" G_GINT64_FORMAT "> ", json_text_at(issue, "url"),
                           json_int_at(issue, "id"));
    append_slack_literal(out, json_text_at(issue, "title"));
    if (json_text_at(item, "branch")) {
        g_string_append(out, " on ");
        append_slack_literal(out, json_text_at(item, "branch"));
    }
    g_string_append(out, "\n    ");
    append_slack_literal(out, json_text_at(json_object_get(item, "details"), "reason"));
    const json_t *commits = json_object_get(item, "commits");
    for (size_t i = 0; i < json_array_size(commits); i++)
        append_slack_commit(out, json_array_get(commits, i));
}

static json_t *slack_json(const Message *message, const char *summary) {
    g_autoptr(GString) text = g_string_new("");
    g_string_append_printf(text, "Warpwatch, <%s|%s>: %s", message->url, message->project, summary);
    for (int news = 0; news < NEWS_KINDS; news++) {
        int count = message->counts[news];
        if (count)
            g_string_append_printf(text, "\n\n*%s*", wording[news].heading);
        int shown = MIN((int)json_array_size(message->items[news]), MESSAGE_MAX_SLACK_ITEMS);
        for (int i = 0; i < shown; i++) {
            const json_t *item = json_array_get(message->items[news], i);
            if (is_alert(news))
                append_slack_alert(text, item);
            else
                append_slack_issue(text, item);
        }
        if (count > shown)
            g_string_append_printf(text, "\n…and %d more", count - shown);
    }
    return json_pack("{s:s, s:b, s:b}", "text", text->str, "unfurl_links", false, "unfurl_media", false);
}

char *message_body(const Message *message, const char *format) {
    g_autofree char *summary = message_summary(message);
    json_auto_t *body = g_str_equal(format, "slack") ? slack_json(message, summary) : plain_json(message, summary);
    return json_to_text(body);
}

#include "api/triage/issues.h"

#include "api/handler.h"
#include "api/triage/terminal.h"
#include "app/causes/owners.h"
#include "app/history.h"
#include "app/triage/change.h"
#include "app/triage/issue_prose.h"
#include "app/triage/issue_view.h"
#include "store/grouping/issue.h"
#include "store/triage/tally.h"
#include "store/triage/triage_change.h"

enum { MAX_BULK = 200 };

static const char *const statuses[] = {"open", "fixed", "regressed", "unchecked", NULL};
static const char *const sorts[] = {[SORT_LAST_SEEN] = "last_seen",
                                    [SORT_FIRST_SEEN] = "first_seen",
                                    [SORT_HITS] = "hits",
                                    [SORT_PRIORITY] = "priority",
                                    NULL};

static IssueView view_of(const Request *request, const char *fallback_branch) {
    const char *branch = request_query(request, "branch", fallback_branch);
    return (IssueView){&request->project, g_str_equal(branch, "*") ? ALL_BRANCHES : branch, request->base_url,
                       request->now};
}

static bool check_word(const char *name, const char *word, const char *const *allowed, GError **error) {
    if (g_strv_contains(allowed, word))
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)allowed);
    return fail(error, ERROR_INVALID, "%s must be one of %s", name, list);
}

/* The index in `allowed` of the parameter's value. The first is the default. */
static bool read_choice(const Request *request, const char *name, const char *const *allowed, int *index,
                        GError **error) {
    const char *word = request_query(request, name, allowed[0]);
    if (!check_word(name, word, allowed, error))
        return false;
    for (*index = 0; !g_str_equal(allowed[*index], word);)
        ++*index;
    return true;
}

/* A parameter that may be repeated or hold commas, as IssueFilter takes it. Without `allowed`, the words are kinds. */
static bool read_words(const Request *request, const char *name, const char *const *allowed, GStringChunk *strings,
                       const char **words, GError **error) {
    g_autoptr(GPtrArray) values = request_query_all(request, name);
    g_autoptr(GString) all = g_string_new(",");
    for (unsigned i = 0; i < values->len; i++) {
        g_auto(GStrv) parts = g_strsplit(values->pdata[i], ",", -1);
        for (char **word = parts; *word; word++) {
            if (allowed ? !check_word(name, *word, allowed, error) : !issue_check_kind(*word, error))
                return false;
            g_string_append_printf(all, "%s,", *word);
        }
    }
    *words = all->len > 1 ? g_string_chunk_insert(strings, all->str) : NULL;
    return true;
}

/* `value` becomes NULL if the parameter is missing. */
static bool read_once(const Request *request, const char *name, const char **value, GError **error) {
    g_autoptr(GPtrArray) values = request_query_all(request, name);
    *value = values->len ? values->pdata[0] : NULL;
    if (values->len > 1)
        return fail(error, ERROR_INVALID, "give %s only once", name);
    return !*value || strlen(*value) <= ISSUE_PATTERN_LIMIT ||
           fail(error, ERROR_INVALID, "%s may have at most %d bytes", name, ISSUE_PATTERN_LIMIT);
}

static bool read_texts(const Request *request, IssueFilter *filter, GError **error) {
    const struct {
        const char *name, **value;
    } texts[] = {
        {"q", &filter->search},          {"kernel", &filter->kernel},
        {"file", &filter->file},         {"error", &filter->error},
        {"test", &filter->test},         {"tool", &filter->tool},
        {"config", &filter->config},     {"cuda", &filter->cuda},
        {"gpu", &filter->gpu},           {"assignee", &filter->assignee},
        {"flaky", &filter->flaky},       {"cuda_label", &filter->cuda_label},
        {"has_mute", &filter->has_mute}, {"has_ticket", &filter->has_ticket},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (!read_once(request, texts[i].name, texts[i].value, error))
            return false;
    if (g_strcmp0(filter->assignee, "me") == 0)
        filter->assignee = request->who.name;
    else if (g_strcmp0(filter->assignee, "none") == 0)
        filter->assignee = "";
    static const char *const booleans[] = {"true", "false", NULL};
    return tool_check_name("tool", filter->tool, error) &&
           (!filter->flaky || check_word("flaky", filter->flaky, booleans, error)) &&
           (!filter->has_ticket || check_word("has_ticket", filter->has_ticket, booleans, error)) &&
           (!filter->has_mute || check_word("has_mute", filter->has_mute, booleans, error));
}

static bool read_owner(const Request *request, GStringChunk *strings, IssueFilter *filter, GError **error) {
    const char *owner = NULL;
    if (!read_once(request, "owner", &owner, error))
        return false;
    g_autofree char *paths = owner ? owners_paths(request->db, request->project.id, &request->who, owner) : NULL;
    filter->paths = paths ? g_string_chunk_insert(strings, paths) : NULL;
    return true;
}

static bool read_filter(const Request *request, GStringChunk *strings, IssueFilter *filter, GError **error) {
    int sort = 0, order = 0;
    bool ok = read_texts(request, filter, error) && read_owner(request, strings, filter, error) &&
              read_words(request, "status", statuses, strings, &filter->statuses, error) &&
              read_words(request, "triage", triage_states, strings, &filter->states, error) &&
              read_words(request, "priority", triage_priorities, strings, &filter->priorities, error) &&
              read_words(request, "kind", NULL, strings, &filter->kinds, error) &&
              request_query_int(request, "rule", 1, INT64_MAX, &filter->rule, error) &&
              request_query_time(request, "since", &filter->since, error) &&
              request_query_time(request, "until", &filter->until, error) &&
              request_query_time(request, "new_since", &filter->new_since, error) &&
              request_query_time(request, "changed_since", &filter->changed_since, error) &&
              read_choice(request, "sort", sorts, &sort, error) &&
              read_choice(request, "order", (const char *const[]){"desc", "asc", NULL}, &order, error);
    filter->sort = sort;
    filter->ascending = order;
    return ok;
}

Reply *handle_list_issues(Request *request, GError **error) {
    IssueView view = view_of(request, request->project.default_branch);
    IssueFilter filter = {view.project, view.branch, view.now};
    g_autoptr(GStringChunk) strings = g_string_chunk_new(64);
    IssuePlace after = {0};
    Page asked;
    if (!read_filter(request, strings, &filter, error) ||
        !page_read_pair(request, &asked, &after.key, &after.id, error))
        return NULL;
    g_auto(IssuePage) page = issue_list_page(request->db, &filter, after.id ? &after : NULL, asked.limit);
    json_t *next = page.has_more ? page_pair_cursor(page.last.key, page.last.id) : json_null();
    json_auto_t *list = json_pack(
        "{so sI so sb}", "issues", issue_rows_json(request->db, &view, page.ids), "total", (json_int_t)page.total,
        "next", next, "stale", app_is_upgrading(request->app) || history_is_behind(request->db, request->project.id));
    return request_prefers(request, "text/plain") ? reply_text(200, TEXT_PLAIN, issue_list_text(list))
                                                  : reply_json(200, json_incref(list));
}

Reply *handle_get_issue(Request *request, GError **error) {
    const char *accepted = request_prefers(request, "text/markdown") ? "markdown"
                           : request_prefers(request, "text/plain")  ? "text"
                                                                     : "json";
    const char *format = request_query(request, "format", accepted);
    int64_t id = request_issue(request, error);
    if (!id || !check_word("format", format, (const char *const[]){"json", "text", "markdown", "vendor", NULL}, error))
        return NULL;
    IssueView view = view_of(request, "*");
    if (g_str_equal(format, "json"))
        return reply_json(200, issue_json(request->db, &view, id));
    if (g_str_equal(format, "text"))
        return reply_text(200, TEXT_PLAIN, issue_prose(request->db, &view, id, FORM_TERMINAL));
    IssueForm form = g_str_equal(format, "vendor") ? FORM_VENDOR : FORM_TRACKER;
    return reply_text(200, TEXT_MARKDOWN, issue_prose(request->db, &view, id, form));
}

Reply *handle_new_ticket(Request *request, GError **error) {
    int64_t id = request_issue(request, error);
    if (!id)
        return NULL;
    IssueView view = view_of(request, "*");
    g_autofree char *link = issue_new_ticket_link(request->db, &view, id);
    return reply_json(200, json_pack("{ss?}", "url", link));
}

static json_t *apply_change(Request *request, const IssueView *view, const json_t *change, int64_t id) {
    g_autofree char *branch = issue_view_branch(request->db, view, id);
    return triage_change_apply(request->db, ACTOR(request), change, id, branch);
}

Reply *handle_triage_issue(Request *request, GError **error) {
    int64_t id = request_issue(request, error);
    json_auto_t *change = id ? triage_change_read(request->db, ACTOR(request), request->json, error) : NULL;
    if (!change)
        return NULL;
    IssueView view = view_of(request, "*");
    json_decref(apply_change(request, &view, change, id));
    return reply_json(200, issue_json(request->db, &view, id));
}

/* The live issues that `listed` names, each once. */
static GArray *read_ids(const Request *request, const json_t *listed, GError **error) {
    if (!json_array_size(listed) || json_array_size(listed) > MAX_BULK)
        return fail_null(error, ERROR_INVALID, "ids must list 1 to %d issues", MAX_BULK);
    g_autoptr(GArray) ids = ids_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *asked = json_array_get(listed, i);
        if (!json_is_integer(asked))
            return fail_null(error, ERROR_INVALID, "ids must be numbers");
        int64_t id = issue_resolve(request->db, request->project.id, json_integer_value(asked));
        if (!id)
            return fail_null(error, ERROR_NOT_FOUND, "%s has no issue %" JSON_INTEGER_FORMAT ", so nothing was changed",
                             request->project.name, json_integer_value(asked));
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(id)))
            ids_add(ids, id);
    }
    return g_steal_pointer(&ids);
}

Reply *handle_triage_issues(Request *request, GError **error) {
    g_autoptr(GArray) ids = read_ids(request, json_object_get(request->json, "ids"), error);
    json_object_del(request->json, "ids");
    json_auto_t *change = ids ? triage_change_read(request->db, ACTOR(request), request->json, error) : NULL;
    if (!change)
        return NULL;
    IssueView view = view_of(request, "*");
    json_auto_t *edits = json_array();
    for (unsigned i = 0; i < ids->len; i++)
        json_array_append_new(edits, apply_change(request, &view, change, ids_at(ids, i)));
    json_t *change_id = json_array_size(edits)
                            ? json_integer(triage_change_insert(request->db, request->project.id, edits, request->now))
                            : json_null();
    return reply_json(200,
                      json_pack("{so so}", "issues", issue_rows_json(request->db, &view, ids), "change", change_id));
}

Reply *handle_undo_triage(Request *request, GError **error) {
    return reply_done_if(triage_change_undo(request->db, ACTOR(request), request_path_id(request, "change"), error));
}

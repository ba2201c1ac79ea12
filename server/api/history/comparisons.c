#include "api/history/comparisons.h"

#include "api/history/export/export.h"
#include "app/causes/commit_details.h"
#include "app/history/gate.h"
#include "app/history/regressions.h"
#include "app/history/toolkits.h"
#include "base/clock.h"
#include "store/history/short_hash.h"

enum { DEFAULT_LIMIT = 100, MAX_LIMIT = 1000, LATELY = 7 * DAY };

typedef struct {
    const char *name;
    const char *media_type; /* NULL if only ?format= chooses it */
    const char *content_type;
    char *(*write)(const json_t *comparison); /* NULL for JSON */
    int64_t default_limit;
} Format;

/* Tools take an issue that SARIF or JUnit leaves out for one that is gone, so those list all they can. */
static const Format FORMATS[] = {
    {"json", "application/json", NULL, NULL, DEFAULT_LIMIT},
    {"text", "text/plain", TEXT_PLAIN, export_text, DEFAULT_LIMIT},
    {"markdown", "text/markdown", TEXT_MARKDOWN, export_markdown, DEFAULT_LIMIT},
    {"sarif", "application/sarif+json", "application/sarif+json", export_sarif, MAX_LIMIT},
    {"junit", "application/xml", "application/xml; charset=utf-8", export_junit, MAX_LIMIT},
    {"github", NULL, TEXT_PLAIN, export_github, DEFAULT_LIMIT},
    {"code-quality", NULL, "application/json", export_code_quality, MAX_LIMIT},
};

static const Format *choose_format(const Request *request, GError **error) {
    const char *name = request_query(request, "format", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (name ? g_str_equal(name, FORMATS[i].name)
                 : FORMATS[i].media_type && request_prefers(request, FORMATS[i].media_type))
            return &FORMATS[i];
    return name ? fail_null(error, ERROR_INVALID,
                            "format must be json, text, markdown, sarif, junit, github or code-quality")
                : &FORMATS[0];
}

static bool read_params(const Request *request, CompareParams *params, const Format **format, GError **error) {
    if (!(*format = choose_format(request, error)))
        return false;
    *params = (CompareParams){.db = request->db,
                              .project = &request->project,
                              .branch = request_query(request, "base_branch", request_branch(request)),
                              .base_url = request->base_url,
                              .limit = (*format)->default_limit,
                              .now = request->now};
    return request_query_int(request, "limit", 1, MAX_LIMIT, &params->limit, error);
}

static bool read_commits(const Request *request, CommitPair *commits, GError **error) {
    int64_t project_id = request->project.id;
    *commits = (CommitPair){commit_name_find(request->db, project_id, request_query(request, "base", NULL)),
                            commit_name_find(request->db, project_id, request_query(request, "head", NULL)),
                            request_query(request, "head_branch", NULL)};
    return commits->head || fail(error, ERROR_INVALID, "give the commit to judge as ?head=");
}

static void commits_clear(CommitPair *commits) {
    g_free(commits->base);
    g_free(commits->head);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommitPair, commits_clear)

/* Takes the comparison. */
static Reply *reply_comparison(const Request *request, unsigned status, const Format *format, json_t *comparison) {
    json_auto_t *owned = comparison;
    /* Anybody may hold an untrusted token, and could ask it about a commit that is not public yet. */
    json_object_set_new(comparison, "commits",
                        request->who.untrusted ? json_array()
                                               : details_mentioned_json(request->db, &request->project, comparison));
    Reply *reply = format->write ? reply_text(status, format->content_type, format->write(comparison))
                                 : reply_json(status, json_incref(comparison));
    const char *verdict = json_text_at(comparison, "verdict");
    return verdict ? reply_header(reply, "Warpwatch-Verdict", verdict) : reply;
}

Reply *handle_gate(Request *request, GError **error) {
    static const unsigned STATUSES[] = {[GATE_PASS] = 200, [GATE_FAIL] = 409, [GATE_INCONCLUSIVE] = 424};
    CompareParams params;
    g_auto(CommitPair) commits = {0};
    const Format *format = NULL;
    if (!read_params(request, &params, &format, error) || !read_commits(request, &commits, error))
        return NULL;
    const char *lanes = request_query(request, "lanes", "all");
    if (!g_str_equal(lanes, "all") && !g_str_equal(lanes, "reported"))
        return fail_null(error, ERROR_INVALID, "lanes must be all or reported");
    g_autoptr(GPtrArray) tests = request_query_all(request, "test");
    g_autoptr(GPtrArray) tools = request_query_all(request, "tool");
    g_autoptr(GPtrArray) configs = request_query_all(request, "config");
    g_autoptr(GPtrArray) cudas = request_query_all(request, "cuda");
    g_autoptr(GPtrArray) gpus = request_query_all(request, "gpu");
    g_autoptr(GPtrArray) removed = request_query_all(request, "removed");
    LaneFilter filter = {tests, tools, configs, cudas, gpus, g_str_equal(lanes, "reported"), removed};
    GateVerdict verdict = GATE_INCONCLUSIVE;
    json_t *gate = gate_json(&params, commits, &filter, &verdict);
    return reply_comparison(request, STATUSES[verdict], format, gate);
}

static json_t *find_regressions(const Request *request, const CompareParams *params, GError **error) {
    const char *base_cuda = request_query(request, "base_cuda", NULL),
               *head_cuda = request_query(request, "head_cuda", NULL);
    bool by_commit = request_query(request, "base", NULL) || request_query(request, "head", NULL);
    bool by_toolkit = base_cuda || head_cuda;
    if (by_commit + by_toolkit + (request_query(request, "since", NULL) != NULL) > 1)
        return fail_null(error, ERROR_INVALID, "give commits, CUDA versions or since, but only one of the three");
    if (by_toolkit && !(base_cuda && head_cuda))
        return fail_null(error, ERROR_INVALID, "give both base_cuda and head_cuda");
    if (by_toolkit)
        return toolkits_compare(params, base_cuda, head_cuda, error);
    g_auto(CommitPair) commits = {0};
    if (by_commit)
        return read_commits(request, &commits, error) ? regressions_between_commits(params, commits, error) : NULL;
    int64_t since = request->now - LATELY;
    return request_query_time(request, "since", &since, error) ? regressions_since(params, since) : NULL;
}

Reply *handle_regressions(Request *request, GError **error) {
    CompareParams params;
    const Format *format = NULL;
    json_t *regressions =
        read_params(request, &params, &format, error) ? find_regressions(request, &params, error) : NULL;
    return regressions ? reply_comparison(request, 200, format, regressions) : NULL;
}

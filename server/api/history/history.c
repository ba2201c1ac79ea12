#include "api/history/history.h"

#include "api/causes/causes.h"
#include "api/handler.h"
#include "app/history/commits.h"
#include "app/history/lanes.h"
#include "app/history/strip.h"
#include "store/history/branch.h"
#include "store/team/audit.h"

/* A page has room for all the lanes of most projects, since what is amiss may be in any. */
enum { MAX_LANES_PAGE = 1000 };

Reply *handle_post_commits(Request *request, GError **error) {
    json_auto_t *posted = commits_post(request->app, &request->project, request->body, request->now, error);
    if (!posted)
        return NULL;
    return request_prefers(request, "text/plain") ? reply_wanted(request, error) : reply_json(200, json_incref(posted));
}

static bool read_page(const Request *request, Page *page, CommitRef *cursor, GError **error) {
    *cursor = COMMIT_END;
    return page_read_pair(request, page, &cursor->position, &cursor->commit, error);
}

static json_t *cursor_json(CommitRef cursor) {
    return cursor.commit ? page_pair_cursor(cursor.position, cursor.commit) : json_null();
}

/* Drops the row that was fetched beyond the page, and gives the cursor if there was one. */
static json_t *end_page(json_t *rows, int64_t limit, const char *order) {
    const json_t *last = json_array_remove(rows, limit) == 0 ? json_array_get(rows, limit - 1) : NULL;
    json_t *next = cursor_json((CommitRef){json_int_at(last, order), json_int_at(last, "id")});
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_object_del(json_array_get(rows, i), "id");
        json_object_del(json_array_get(rows, i), "position");
    }
    return next;
}

Reply *handle_list_commits(Request *request, GError **error) {
    CommitRef before;
    Page page;
    if (!read_page(request, &page, &before, error))
        return NULL;
    json_t *commits = branch_commits_json(request->db, request->project.id, request_branch(request),
                                          request_query(request, "q", ""), before, page.rows);
    json_t *next = end_page(commits, page.limit, "position");
    return reply_json(200, json_pack("{s:o, s:o}", "commits", commits, "next", next));
}

Reply *handle_list_branches(Request *request, GError **error) {
    CommitRef before;
    Page page;
    if (!read_page(request, &page, &before, error))
        return NULL;
    json_t *branches =
        branches_json(request->db, request->project.id, request_query(request, "q", ""), before, page.rows);
    json_t *next = end_page(branches, page.limit, "active_at");
    return reply_json(200, json_pack("{s:s, s:o, s:o}", "default", request->project.default_branch, "branches",
                                     branches, "next", next));
}

Reply *handle_list_cuda_versions(Request *request, GError **error G_GNUC_UNUSED) {
    return reply_json(200, json_pack("{s:o}", "cuda_versions",
                                     lanes_cuda_json(request->db, request->project.id, request_branch(request))));
}

Reply *handle_list_lanes(Request *request, GError **error) {
    Page page = {.limit = MAX_LANES_PAGE};
    if (!request_query_int(request, "cursor", 1, INT64_MAX, &page.after, error) ||
        !request_query_int(request, "limit", 1, MAX_LANES_PAGE, &page.limit, error))
        return NULL;
    g_autoptr(BranchView) view = branch_view_new(request->db, request->project.id, request_branch(request));
    return reply_page("lanes", lanes_json(view, &request->project, page.after, page.limit + 1, request->now), &page,
                      "id");
}

static Reply *set_retirement(Request *request, bool retired, GError **error) {
    json_t *lane = lanes_retire(request->db, &request->project, request_path_id(request, "lane"),
                                retired ? request->who.name : NULL, request->now, error);
    if (!lane)
        return NULL;
    json_auto_t *details = json_pack("{s:O}", "branch", json_object_get(lane, "branch"));
    audit_add(request->db, request->project.id, ACTOR(request), retired ? "lane-retired" : "lane-restored",
              json_text_at(lane, "name"), details);
    return reply_json(200, lane);
}

Reply *handle_retire_lane(Request *request, GError **error) {
    return set_retirement(request, true, error);
}

Reply *handle_restore_lane(Request *request, GError **error) {
    return set_retirement(request, false, error);
}

Reply *handle_issue_history(Request *request, GError **error) {
    CommitRef upto;
    Page page;
    int64_t issue_id = request_issue(request, error);
    if (!issue_id || !read_page(request, &page, &upto, error))
        return NULL;
    g_autoptr(BranchView) view = branch_view_new(request->db, request->project.id, request_branch(request));
    json_t *strip = strip_json(view, issue_id, &upto, page.limit);
    json_object_set_new(strip, "next", cursor_json(upto));
    return reply_json(200, strip);
}

#include "api/triage/suppressions.h"

#include "api/handler.h"

#include <string.h>

Reply *handle_export_suppressions(Request *request, GError **error) {
    Labels lane = {.branch = request_branch(request),
                   .test = request_query(request, "test", ""),
                   .tool = request_query(request, "tool", ""),
                   .config = request_query(request, "config", ""),
                   .cuda = request_query(request, "cuda", ""),
                   .gpu = request_query(request, "gpu", "")};
    if (!tool_check_name_among(tool_is_gpu, "tool", request_query(request, "tool", NULL), error))
        return NULL;
    char *file = suppressions_export(request->db, &request->project, &lane, request->now);
    return reply_header(reply_text(200, "application/xml", file), "Content-Disposition",
                        "attachment; filename=\"suppressions.xml\"");
}

static Reply *import_body(Request *request, SuppressionsImport import, GError **error) {
    size_t size = 0;
    const char *bytes = g_bytes_get_data(request->body, &size);
    if (size && memchr(bytes, '\0', size))
        return fail_null(error, ERROR_INVALID, "the file is not text: save it with --xml, as UTF-8");
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    import.text = text;
    return reply_json_if(200, suppressions_import(request->db, ACTOR(request), &import, request->base_url, error));
}

Reply *handle_import_suppressions(Request *request, GError **error) {
    return import_body(request, (SuppressionsImport){.reason = request_query(request, "reason", NULL)}, error);
}

Reply *handle_preview_suppressions(Request *request, GError **error) {
    return import_body(request, (SuppressionsImport){.is_preview = true}, error);
}

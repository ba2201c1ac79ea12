#include "app/app.h"

#include <inttypes.h>

char *link_to_project(const char *base_url, const char *project) {
    return g_strdup_printf("%s/#/p/%s", base_url, project);
}

char *link_to_issue(const char *base_url, const Project *project, int64_t issue_id, const char *branch) {
    GString *url = g_string_new(NULL);
    g_string_printf(url, "%s/#/p/%s/issues/%" PRId64, base_url, project->name, issue_id);
    if (branch && *branch && !g_str_equal(branch, project->default_branch))
        g_string_append_uri_escaped(g_string_append(url, "?branch="), branch, NULL, FALSE);
    return g_string_free(url, FALSE);
}

char *link_to_report(const char *base_url, const char *project, int64_t report_id) {
    return g_strdup_printf("%s/#/p/%s/reports/%" PRId64, base_url, project, report_id);
}

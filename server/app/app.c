#include "app/app.h"

#include <inttypes.h>

char *link_to_project(const char *base_url, const char *project) {
    return g_strdup_printf("%s/#/p/%s", base_url, project);
}

char *link_to_issue(const char *base_url, const char *project, int64_t issue_id) {
    return g_strdup_printf("%s/#/p/%s/issues/%" PRId64, base_url, project, issue_id);
}

char *link_to_report(const char *base_url, const char *project, int64_t report_id) {
    return g_strdup_printf("%s/#/p/%s/reports/%" PRId64, base_url, project, report_id);
}

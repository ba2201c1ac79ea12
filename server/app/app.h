/* What lives as long as the server does. */
#pragma once

#include "app/settings.h"
#include "store/store.h"
#include "store/team/project.h"

typedef struct Auth Auth;

/* How far app/upgrade.h has come. */
typedef struct {
    gint is_running, done; /* atomic */
    int total;             /* reports */
    int64_t last_report;
    bool files_uploads; /* it is in its last phase */
} Upgrade;

typedef struct {
    const Settings *settings;
    Store *store;
    Auth *auth;
    char *base_url;     /* the public URL, else where it listens; without a final slash */
    gint stopping;      /* atomic: set once shutdown has begun, so that long waits end */
    gint uploads;       /* atomic: how many are in flight */
    gint heavy_uploads; /* atomic: how many of those may hold megabytes */
    Upgrade upgrade;
} App;

static inline bool app_is_upgrading(const App *app) {
    return g_atomic_int_get(&app->upgrade.is_running);
}

/* Links into the dashboard. */
char *link_to_project(const char *base_url, const char *project);
/* Without its `branch`, which may be NULL or empty, a pull request's regression would open as main has it: fixed. */
char *link_to_issue(const char *base_url, const Project *project, int64_t issue_id, const char *branch);
char *link_to_report(const char *base_url, const char *project, int64_t report_id);

#include "tests/support/scratch_app.h"

#include "app/history.h"

#include <ftw.h>
#include <sodium.h>
#include <stdio.h>

static void assert_no_error(const GError *error) {
    if (error)
        fail_msg("%s", error->message);
}

static void copy_empty_database(const char *folder) {
    g_autoptr(GError) error = NULL;
    g_autofree char *bytes = NULL, *path = g_build_filename(folder, STORE_DATABASE, NULL);
    size_t size;
    if (g_file_get_contents("build/empty/" STORE_DATABASE, &bytes, &size, &error))
        g_file_set_contents(path, bytes, (gssize)size, &error);
    assert_no_error(error);
}

int scratch_app_setup(void **state) {
    assert_true(sodium_init() >= 0);
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("warpwatch-XXXXXX", NULL);
    copy_empty_database(folder);
    Settings *settings = g_new(Settings, 1);
    settings_set_defaults(settings);
    App *app = g_new(App, 1);
    *app = (App){.settings = settings, .store = store_open(folder, &error), .base_url = g_strdup("http://127.0.0.1:1")};
    assert_no_error(error);
    app->auth = auth_new(app, &error);
    assert_no_error(error);
    *state = app;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *walk G_GNUC_UNUSED) {
    return remove(path);
}

int scratch_app_teardown(void **state) {
    App *app = *state;
    g_autofree char *folder = g_strdup(store_folder(app->store));
    auth_free(app->auth);
    store_close(app->store);
    settings_clear((Settings *)app->settings);
    g_free((Settings *)app->settings);
    g_free(app->base_url);
    g_free(app);
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

json_t *scratch_app_upload(App *app, const char *project_name, const char *log, Labels labels, int64_t now) {
    const char **texts[] = {&labels.test,   &labels.tool, &labels.config, &labels.cuda,    &labels.gpu,
                            &labels.commit, &labels.run,  &labels.url,    &labels.command, &labels.file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = *texts[i] ? *texts[i] : "";
    labels.branch = labels.branch ? labels.branch : "main";
    labels.facts.tool = tool_named(labels.tool);

    g_auto(Project) project = {.name = g_strdup(project_name)};
    Principal admin = {.name = "admin", .permissions = ~0U};
    Upload upload = {.project = &project, .uploader = &admin, .labels = &labels, .received_at = now};
    g_autoptr(GError) error = NULL;
    g_autoptr(Ingest) ingest = ingest_new(app, &error);
    bool created;
    bool fed = ingest && ingest_feed(ingest, log, strlen(log), &error);
    json_t *reply = fed ? ingest_finish(ingest, &upload, &created, &error) : NULL;
    assert_no_error(error);
    return reply;
}

static bool find_lag(Db *db, void *is_behind, GError **error G_GNUC_UNUSED) {
    g_autoptr(GArray) projects = project_ids(db);
    for (unsigned i = 0; i < projects->len; i++)
        *(bool *)is_behind |= history_is_behind(db, ids_at(projects, i));
    return true;
}

void scratch_app_catch_up(App *app, int64_t now) {
    enum { MAX_TICKS = 1000 };
    for (int tick = 0; tick < MAX_TICKS; tick++) {
        g_autoptr(GError) error = NULL;
        bool is_behind = false;
        if (!history_tick(app, now, &error) || !store_read(app->store, find_lag, &is_behind, &error))
            assert_no_error(error);
        if (!is_behind)
            return;
    }
    fail_msg("the statuses still lag after %d ticks", MAX_TICKS);
}

char *read_capture(const char *name) {
    g_autofree char *path = g_build_filename("tests/captures", name, NULL);
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    assert_no_error(error);
    return text;
}

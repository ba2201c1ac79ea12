#include "cli/commands.h"

#include "api/router.h"
#include "app/background.h"
#include "app/replay.h"
#include "app/upgrade.h"
#include "base/clock.h"
#include "base/log.h"

#include <curl/curl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NICENESS = 8, ARENAS = 48, LARGE_BLOCK = 256 << 10 };

static void app_clear(App *app) {
    auth_free(app->auth);
    store_close(app->store);
    g_free(app->base_url);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(App, app_clear)

/* Call before any thread starts. Gives the signals that end the server, now blocked. */
static sigset_t prepare_process(void) {
    /* The store's writer should not wait for an arena that a preempted request holds, so up to ARENAS threads each get
     * their own. Large blocks stay out of them, or each arena would keep the most that it ever had. */
    mallopt(M_ARENA_MAX, ARENAS);
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    json_object_seed(0);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    return stop;
}

/* On Linux this lowers the calling thread and those that it starts from now on. Every upload waits for the store's one
 * writer, which would otherwise lose its processor to each request that wakes. */
static void give_way_to_writer(void) {
    G_GNUC_UNUSED int niceness = nice(NICENESS);
}

static bool serve(const Settings *settings, GError **error) {
    sigset_t stop = prepare_process();
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return fail(error, ERROR_INTERNAL, "libcurl could not start");
    g_auto(App) app = {.settings = settings, .store = store_open(settings->data, error)};
    if (!app.store)
        return false;
    give_way_to_writer();
    HttpOptions options = {settings->listen, settings->tls_cert, settings->tls_key, settings->max_connections,
                           settings->idle_seconds};
    g_autoptr(HttpServer) server = http_server_new(&options, error);
    if (!server)
        return false;
    app.base_url = g_strdup(settings->public_url ? settings->public_url : http_server_url(server));
    app.auth = auth_new(&app, error);
    HttpHandler handler = router_handler(&app);
    if (!app.auth || !upgrade_begin(&app, clock_now(), error) || !http_server_start(server, &handler, error))
        return false;
    /* These write, but a full disk is no reason not to serve what is stored. */
    g_autoptr(GError) trouble = NULL;
    g_autofree char *link =
        replay_resume(&app, clock_now(), &trouble) ? auth_start_link(&app, clock_now(), &trouble) : NULL;
    if (trouble)
        log_line("%s", trouble->message);
    Background *background = background_start(&app);

    printf("Warpwatch " WARPWATCH_VERSION " is listening on %s\nAdmin token: in %s/admin.token\nSign in: %s\n",
           http_server_url(server), settings->data, link ? link : "run `warpwatch sign-in` for a link");
    fflush(stdout);
    while (sigtimedwait(&stop, NULL, &(struct timespec){.tv_sec = 1}) < 0)
        http_server_drop_slow_clients(server);

    log_line("stopping");
    g_atomic_int_set(&app.stopping, true);
    g_clear_pointer(&server, http_server_free);
    background_stop(background);
    return true;
}

int command_serve(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    const char *summary = "Runs the server until SIGTERM or Ctrl-C. Its first start creates the data folder.";
    if (!settings_parse(&settings, ALL_FLAGS, summary, NULL, argc, argv, &error) || !serve(&settings, &error))
        return command_fail(error);
    return 0;
}

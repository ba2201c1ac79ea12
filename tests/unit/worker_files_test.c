/* The config file and the build cache. */
#include "worker/cache.h"
#include "worker/config.h"
#include "worker/process.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#undef fail
#include <cmocka.h>

static int make_folder(void **folder) {
    return !(*folder = g_dir_make_tmp("warpwatch-XXXXXX", NULL));
}

static int remove_folder(void **folder) {
    g_free(process_output((const char *[]){"rm", "-r", *folder, NULL}, NULL, NULL));
    g_free(*folder);
    return 0;
}

static Config *load(const char *folder, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(folder, "worker.conf", NULL);
    g_file_set_contents(path, text, -1, NULL);
    return config_load(path, error);
}

static void the_example_shows_the_defaults(void **folder) {
    g_autofree char *example = NULL;
    assert_true(g_file_get_contents("deploy/worker.conf", &example, NULL, NULL));
    g_autoptr(GRegex) comment = g_regex_new("^#(?=[\\w\\[])", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *enabled = g_regex_replace_literal(comment, example, -1, 0, "", 0, NULL);
    g_autoptr(Config) shown = load(*folder, enabled, NULL);
    g_autoptr(Config) defaults = load(*folder, "", NULL);
    assert_memory_equal(&shown->limits, &defaults->limits, sizeof(Limits));
    assert_true(g_strv_equal((const char **)shown->search, (const char **)defaults->search));
    assert_true(g_strv_equal((const char **)shown->sbatch_options, (const char **)defaults->sbatch_options));
    assert_true(g_strv_equal((const char **)shown->compilers, (const char **)defaults->compilers));
    assert_string_equal(shown->user, defaults->user);
    assert_string_equal(shown->pool, defaults->pool);
    assert_string_equal(shown->gres, defaults->gres);
    assert_int_equal(shown->cache_mib, defaults->cache_mib);
    assert_int_equal(shown->max_workers, defaults->max_workers);
    assert_int_equal(shown->jobs_per_worker, defaults->jobs_per_worker);
    assert_int_equal(shown->poll_seconds, defaults->poll_seconds);
    assert_int_equal(shown->toolkits->len, 3);
}

static void a_bad_config_names_its_fault(void **folder) {
    static const char *const cases[][2] = {
        {"[sandbox]\nrun_second=5", "[sandbox] has no setting \"run_second\""},
        {"[worker]\nrun_seconds=5", "[worker] has no setting"},
        {"[sandbox]\nrun_seconds=0", "run_seconds in [sandbox]"},
        {"[sandbox]\nmemory_mib=8G", "memory_mib in [sandbox]"},
        {"[worker]\ncache=cache", "absolute path"},
        {"[slurm]\noptions='", "options in [slurm]"},
        {"[toolkit]\nroot=/a", "[toolkit] is not"},
        {"[toolkit 12.4]\ninterpreter=/a", "no setting \"interpreter\""},
        {"[python torch]\ntoolkit=12.4", "needs \"interpreter\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(load(*folder, cases[i][0], &error));
        assert_string_equal(strstr(error->message, cases[i][1]) ? cases[i][1] : error->message, cases[i][1]);
    }
}

static void keep_build(Cache *cache, const char *key, time_t built_at) {
    g_autofree char *path = NULL;
    g_auto(Fd) fd = cache_create(cache, &path, NULL);
    assert_int_equal(ftruncate(fd, 400 << 10), 0);
    futimens(fd, (struct timespec[]){{built_at}, {built_at}});
    assert_true(cache_keep(cache, key, fd, path, key, NULL));
}

static bool has_build(Cache *cache, const char *key) {
    g_autofree char *log = NULL;
    g_auto(Fd) fd = cache_open(cache, key, &log);
    return fd >= 0 && strcmp(log, key) == 0;
}

static void a_full_cache_drops_the_least_recently_used(void **folder) {
    g_autofree char *other = g_build_filename(*folder, "not-ours", NULL);
    g_file_set_contents(other, "", 0, NULL);
    utimensat(AT_FDCWD, other, (struct timespec[]){{1}, {1}}, 0);
    Cache *cache = cache_new(*folder, 1, NULL);
    keep_build(cache, "used", 100);
    keep_build(cache, "idle", 200);
    assert_true(has_build(cache, "used"));
    keep_build(cache, "new", 300);
    assert_true(has_build(cache, "used") && has_build(cache, "new"));
    assert_false(has_build(cache, "idle"));
    assert_true(g_file_test(other, G_FILE_TEST_EXISTS));
    cache_free(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_example_shows_the_defaults, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_bad_config_names_its_fault, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_full_cache_drops_the_least_recently_used, make_folder, remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

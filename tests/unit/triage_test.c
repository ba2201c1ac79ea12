/* What automatic merges do to triage, and when mutes end. */
#include "app/triage.h"
#include "app/triage/change.h"
#include "store/triage/activity.h"
#include "store/triage/mute.h"
#include "store/triage/triage.h"
#include "tests/support/scratch_app.h"

enum { NOW = 1800000000, A = 1, B, C };

/* A story runs in a write transaction on a project with the issues A, B and C. It gives what is then asserted. */
typedef char *Story(Db *db, const Project *project);

typedef struct {
    Story *story;
    char *result;
} Run;

static bool run_story(Db *db, void *context, G_GNUC_UNUSED GError **error) {
    Run *run = context;
    g_auto(Project) project = {0};
    project_find(db, "p", &project);
    run->result = run->story(db, &project);
    return true;
}

static void assert_story(void **state, Story *story, const char *expected) {
    App *app = *state;
    static const char *const captures[] = {"off-by-one/13.0-lineinfo.log", "null/13.0-lineinfo.log",
                                           "misaligned/13.0-lineinfo.log"};
    for (size_t i = 0; i < G_N_ELEMENTS(captures); i++) {
        g_autofree char *log = read_capture(captures[i]);
        json_decref(scratch_app_upload(app, "p", log, (Labels){0}, NOW));
    }
    Run run = {story};
    assert_true(store_write(app->store, run_story, &run, NULL));
    assert_string_equal(run.result, expected);
    g_free(run.result);
}

static void triage(Db *db, const Project *project, int64_t issue, const char *request) {
    Actor actor = {.name = "ada", .now = NOW, .project = project};
    json_auto_t *parsed = json_loads(request, 0, NULL);
    json_auto_t *change = triage_change_read(db, &actor, parsed, NULL);
    json_decref(triage_change_apply(db, &actor, change, issue, "main"));
}

static void merge(Db *db, const Project *project, int64_t from, int64_t to) {
    triage_sites_moved(db, project->id, &(Move){from, to, .merged = true, MERGE_BY_RULES}, 1, NOW);
}

static void undo(Db *db, const Project *project, int64_t from, int64_t to) {
    triage_sites_moved(db, project->id, &(Move){to, from}, 1, NOW);
}

static const char *muted(Db *db, int64_t issue, int64_t now) {
    return mute_covers(db, issue, &(Labels){.branch = "main"}, now) ? "muted" : "shown";
}

#define MUTE "{\"mute\": {\"reason\": \"r\"}}"

static char *merge_muted_with_unmuted(Db *db, const Project *project) {
    triage(db, project, A, MUTE);
    merge(db, project, B, A);
    const char *merged = muted(db, A, NOW);
    json_auto_t *activity = activity_of_issue(db, A, INT64_MAX, 1);
    undo(db, project, B, A);
    return g_strjoin(" ", merged, json_text_at(json_array_get(activity, 0), "action"), muted(db, A, NOW),
                     muted(db, B, NOW), NULL);
}

static void an_automatic_merge_hides_nothing_and_says_so(void **state) {
    assert_story(state, merge_muted_with_unmuted, "shown unmuted muted shown");
}

static char *merge_two_muted(Db *db, const Project *project) {
    triage(db, project, A, MUTE);
    triage(db, project, B, "{\"mute\": {\"reason\": \"r\", \"expires_at\": 1800000060}}");
    merge(db, project, B, A);
    return g_strjoin(" ", muted(db, A, NOW + 59), muted(db, A, NOW + 60), NULL);
}

static void two_mutes_last_as_long_as_the_shorter(void **state) {
    assert_story(state, merge_two_muted, "muted shown");
}

static char *undo_the_first_of_two_merges(Db *db, const Project *project) {
    triage(db, project, A, MUTE);
    triage(db, project, B, "{\"priority\": \"urgent\", \"ticket\": \"https://bugs.example/b\"}");
    triage(db, project, C, "{\"priority\": \"high\"}");
    merge(db, project, B, A);
    merge(db, project, C, A);
    triage(db, project, A, "{\"ticket\": \"https://bugs.example/a\"}");
    undo(db, project, B, A);
    json_auto_t *left = triage_load(db, A);
    return g_strjoin(" ", muted(db, A, NOW), json_text_at(left, "priority"), json_text_at(left, "ticket"), NULL);
}

static void an_undo_keeps_later_merges_and_later_changes(void **state) {
    assert_story(state, undo_the_first_of_two_merges, "shown high https://bugs.example/a");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(an_automatic_merge_hides_nothing_and_says_so),
        APP_TEST(two_mutes_last_as_long_as_the_shorter),
        APP_TEST(an_undo_keeps_later_merges_and_later_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

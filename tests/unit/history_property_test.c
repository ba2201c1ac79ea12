/*
 * Random histories, with upgrades, pools, skipped tests, imports and resolved issues, go through the real upload path
 * in a random order, with the background pass at random moments. Statuses must be those of a naive model, no "fixed" or
 * "pass" may be false, and a second order must give the same verdicts. HISTORY_SEEDS=N runs more of them.
 */
#include "app/history.h"
#include "app/history/commits.h"
#include "app/history/gate.h"
#include "app/reports/deletion.h"
#include "base/clock.h"
#include "store/grouping/issue.h"
#include "store/triage/triage.h"
#include "tests/support/history_model.h"
#include "tests/support/scratch_app.h"

enum { DEFAULT_SEEDS = 12, NOW = 1800000000 };

static const char *const BRANCH_NAMES[] = {"main", "pr"};
static const struct {
    const char *test, *tool, *cuda;
} LANE_LABELS[LANES] = {[OLD_TOOLKIT] = {"a", "memcheck", "12.8"},
                        [NEW_TOOLKIT] = {"a", "memcheck", "13.0"},
                        [SUITE] = {"b", "memcheck"},
                        [RACECHECK] = {"a", "racecheck"}};

typedef struct {
    App *app;
    unsigned seed;
    GRand *random;
    World world;
    Project project;
    char *logs[PRINTS];
    int64_t issues[BUGS];
    GateVerdict verdicts[MAX_COMMITS];
    unsigned passes, fixes; /* over all seeds */
} Trial;

typedef struct {
    int commit, lane, run, file; /* a lane of -1 posts the commit's ancestry */
} Event;

static void post_commit(Trial *trial, const Commit *commit) {
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s %" G_GINT64_FORMAT, commit->name, commit->time);
    for (int n = 0; n < 2 && commit->parents[n] >= 0; n++)
        g_string_append_printf(line, " %s", trial->world.commits[commit->parents[n]].name);
    g_autoptr(GBytes) text = g_string_free_to_bytes(line);
    json_auto_t *reply = commits_post(trial->app, &trial->project, text, NOW, NULL);
    assert_non_null(reply);
}

static void append_print(GString *log, const Trial *trial, int lane, Print print) {
    static const char BANNER[] = "========= COMPUTE-SANITIZER\n";
    g_string_append(log, BANNER);
    if (lane == SUITE)
        g_string_append(log, "[ RUN      ] S.First\n[       OK ] S.First (1 ms)\n[ RUN      ] S.Faulty\n");
    if (lane == SUITE && (print == CLEAN || print == SKIPPED))
        g_string_append_printf(log, "[%s] S.Faulty (1 ms)\n", print == CLEAN ? "       OK " : "  SKIPPED ");
    if (lane == RACECHECK && print == CLEAN)
        g_string_append(log, "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)\n");
    else
        g_string_append(log, strstr(trial->logs[print], BANNER) + strlen(BANNER));
}

static int64_t first_issue(const json_t *report) {
    return json_int_at(json_array_get(json_object_get(report, "findings"), 0), "issue");
}

/* One old log is of a test that still runs, on a toolkit that doesn't; the other is of a test that is gone. */
static void import(Trial *trial, Print bug) {
    for (int n = 0; n < 2; n++) {
        Labels labels = {.test = n ? "gone" : "a",
                         .tool = bug == RACE ? "racecheck" : "memcheck",
                         .cuda = "11.8",
                         .backdated = true};
        json_auto_t *report = scratch_app_upload(trial->app, trial->project.name, trial->logs[bug], labels,
                                                 FIRST_COMMIT_TIME - (400 + bug) * DAY);
        trial->issues[bug] = first_issue(report);
    }
}

static int64_t upload(Trial *trial, Event event, const File *file) {
    const Commit *commit = &trial->world.commits[event.commit];
    g_autoptr(GString) log = g_string_new(NULL);
    g_string_printf(log, "process %d\n", event.file);
    for (int part = 0; part < file->parts; part++)
        append_print(log, trial, event.lane, file->prints[part]);
    Labels labels = {.branch = BRANCH_NAMES[commit->branch],
                     .test = LANE_LABELS[event.lane].test,
                     .tool = LANE_LABELS[event.lane].tool,
                     .cuda = LANE_LABELS[event.lane].cuda,
                     .commit = commit->name,
                     .run = event.run ? "retry" : "first",
                     .has_commit_time = (event.commit + event.lane) % 2,
                     .commit_time = commit->time};
    json_auto_t *report = scratch_app_upload(trial->app, trial->project.name, log->str, labels, NOW);
    if (file->prints[0] < BUGS || (file->parts > 1 && file->prints[1] < BUGS)) {
        Print first_bug = file->prints[file->prints[0] >= BUGS];
        trial->issues[first_bug] = first_issue(report);
    }
    return json_int_at(report, "id");
}

static GArray *shuffled_events(Trial *trial) {
    GArray *events = g_array_new(false, false, sizeof(Event));
    for (int i = 0; i < trial->world.count; i++) {
        g_array_append_val(events, ((Event){i, -1}));
        for (int n = 0; n < LANES * RUNS * FILES; n++) {
            Event event = {i, n % LANES, n / LANES % RUNS, n / LANES / RUNS};
            int copies = chance(trial->random, 0.1) ? 2 : 1;
            while (trial->world.commits[i].files[event.lane][event.run][event.file].parts && copies--)
                g_array_append_val(events, event);
        }
    }
    /* Nearly in order, as from CI, resumes from checkpoints; in no order, it starts from the first commit. */
    int reach = chance(trial->random, 0.5) ? 12 : (int)events->len;
    Event *all = (Event *)events->data;
    for (int i = 0; i < (int)events->len; i++) {
        int other = g_rand_int_range(trial->random, i, MIN(i + reach, (int)events->len));
        Event moved = all[other];
        all[other] = all[i];
        all[i] = moved;
    }
    return events;
}

static void tell(Trial *trial) {
    g_autoptr(GArray) events = shuffled_events(trial);
    unsigned import_at = g_rand_int_range(trial->random, 0, (int)events->len);
    for (unsigned i = 0; i < events->len; i++) {
        for (Print bug = 0; i == import_at && bug < BUGS; bug++)
            if (trial->world.imported[bug])
                import(trial, bug);
        Event event = g_array_index(events, Event, i);
        const Commit *commit = &trial->world.commits[event.commit];
        if (event.lane < 0)
            post_commit(trial, commit);
        else
            upload(trial, event, &commit->files[event.lane][event.run][event.file]);
        /* A report that is deleted again must leave no trace. */
        if (event.lane >= 0 && trial->project.id && chance(trial->random, 0.02)) {
            event.file = FILES;
            int64_t mistake = upload(trial, event, &(File){1, {CRASH}});
            scratch_app_catch_up(trial->app, NOW);
            assert_true(
                delete_report(trial->app, &(Actor){"admin", .now = NOW, .project = &trial->project}, mistake, NULL));
        }
        if (i + 4 < events->len && chance(trial->random, 0.2))
            scratch_app_catch_up(trial->app, NOW);
    }
}

static void assert_agrees(const Trial *trial, const char *what, const char *got, const char *wanted) {
    if (g_strcmp0(got, wanted) != 0)
        fail_msg("seed %u: %s is %s, and the model says %s", trial->seed, what, got ? got : "missing",
                 wanted ? wanted : "none");
}

/* An issue that an early reply named may since have turned out to be an older one. */
static bool follow_redirects(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Trial *trial = context;
    for (Print bug = 0; bug < BUGS; bug++)
        trial->issues[bug] = issue_resolve(db, trial->project.id, trial->issues[bug]);
    return true;
}

static bool resolve_issues(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Trial *trial = context;
    for (Print bug = 0; bug < BUGS; bug++) {
        if (!trial->world.resolved[bug] || !trial->issues[bug])
            continue;
        json_auto_t *triage = triage_load(db, trial->issues[bug]);
        json_object_set_new(triage, "state", json_string("resolved"));
        json_object_set_new(triage, "resolution", triage_new_resolution(db, trial->project.id, "main", NOW));
        triage_save(db, trial->issues[bug], triage);
    }
    return true;
}

/* Whatever the model says: where a bug shows whenever it is looked for, the commit that fixed it really lacks it. */
static void check_fix_is_real(Trial *trial, const json_t *status, Print bug) {
    trial->fixes++;
    const char *commit = json_text_at(json_object_get(status, "first_clean"), "commit");
    if (trial->world.hit_rate == 1 && trial->world.commits[g_ascii_strtoull(commit + 1, NULL, 10)].has_bug[bug])
        fail_msg("seed %u: a bug is fixed at %s, which has it", trial->seed, commit);
}

static void check_status(Db *db, Trial *trial, int branch, Print bug) {
    Expected expected = model_status(&trial->world, branch, bug);
    json_auto_t *status = history_status_json(db, &trial->project, trial->issues[bug], BRANCH_NAMES[branch]);
    bool is_imported = branch == MAIN && trial->world.imported[bug];
    if (is_imported && !expected.first_bad)
        expected.status = "unchecked";
    assert_agrees(trial, "the status", json_text_at(status, "status"), expected.status);
    if (!is_imported)
        assert_agrees(trial, "the first bad commit", json_text_at(json_object_get(status, "first_bad"), "commit"),
                      expected.first_bad);
    assert_agrees(trial, "flaky", json_is_true(json_object_get(status, "flaky")) ? "true" : "false",
                  expected.flaky ? "true" : "false");
    if (g_str_equal(expected.status, "fixed"))
        check_fix_is_real(trial, status, bug);
    if (history_is_behind(db, trial->project.id))
        return;
    g_autofree char *stored =
        db_text(db, "SELECT status || flaky FROM issue_status WHERE issue_id = :issue AND branch = :branch",
                trial->issues[bug], BRANCH_NAMES[branch]);
    g_autofree char *wanted = g_strdup_printf("%s%d", expected.status, expected.flaky);
    assert_agrees(trial, "the stored status", stored ? stored : "unseen0", wanted);
}

static void check_gate(Db *db, Trial *trial, int head) {
    World *world = &trial->world;
    g_autoptr(GPtrArray) any = g_ptr_array_new();
    CompareParams params = {db, &trial->project, "main", "", 100, NOW};
    CommitPair commits = {world->commits[world->commits[head].parents[0]].name, world->commits[head].name};
    GateVerdict *verdict = &trial->verdicts[head];
    json_auto_t *gate = gate_json(&params, commits, &(LaneFilter){any, any, any, any, any}, verdict);
    trial->passes += *verdict == GATE_PASS;
    if (*verdict == GATE_PASS
            ? model_forbids_pass(world, head)
            : model_demands_pass(world, head) || (*verdict != GATE_FAIL && model_demands_fail(world, head)))
        fail_msg("seed %u: the model disagrees with %s", trial->seed, json_to_text(gate));
}

static bool check_answers(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Trial *trial = context;
    for (int n = 0; n < BRANCHES * BUGS; n++)
        if (trial->issues[n % BUGS])
            check_status(db, trial, n / BUGS, n % BUGS);
    for (int head = 1; head < trial->world.count; head++)
        check_gate(db, trial, head);
    return true;
}

static bool merge_issues(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Trial *trial = context;
    db_run(db, "UPDATE site SET filed_under = :to WHERE filed_under = :from", trial->issues[OVERRUN],
           trial->issues[MISALIGNED]);
    history_sites_moved(db, trial->issues[MISALIGNED], trial->issues[OVERRUN], ANNOUNCE_NOTHING);
    history_drop_if_emptied(db, trial->issues[MISALIGNED]);
    return true;
}

typedef struct {
    const Trial *trial;
    int64_t from_position;
    char *periods;
} Again;

static bool note_periods_and_queue(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Again *again = context;
    again->periods = db_text(
        db,
        "/* scan: of a test's few */ SELECT coalesce(group_concat(state), '') FROM (SELECT hex(state) AS state FROM open_period "
        "JOIN lane ON id = lane_id WHERE project_id = :project ORDER BY lane_id, issue_id, number)",
        again->trial->project.id);
    lanes_queue_branch(db, again->trial->project.id, "main", again->from_position);
    return true;
}

/* A merge tracks only its two issues. Tracking all again, from a checkpoint or from the start, changes nothing. */
static void check_merge(Trial *trial) {
    Again turns[] = {
        {trial, position_at(FIRST_COMMIT_TIME + g_rand_int_range(trial->random, 0, trial->world.count) * HOUR)},
        {trial, position_at(FIRST_COMMIT_TIME + (trial->world.count - 2) * HOUR)},
        {trial, POSITION_START},
        {trial, POSITION_END}};
    assert_true(store_write(trial->app->store, merge_issues, trial, NULL));
    /* Half the time, a change to the reports shares its update with the merge. */
    size_t first = chance(trial->random, 0.5);
    for (size_t i = first; i < G_N_ELEMENTS(turns); i++) {
        if (i)
            scratch_app_catch_up(trial->app, NOW);
        assert_true(store_write(trial->app->store, note_periods_and_queue, &turns[i], NULL));
        if (i > 1)
            assert_agrees(trial, "an update after the merge", turns[i].periods, turns[1].periods);
    }
    for (size_t i = first; i < G_N_ELEMENTS(turns); i++)
        g_free(turns[i].periods);
}

static void try_one_order(Trial *trial, int order) {
    trial->project = (Project){.name = g_strdup_printf("seed%u-%d", trial->seed, order)};
    memset(trial->issues, 0, sizeof trial->issues);
    tell(trial);
    assert_true(store_read(trial->app->store, follow_redirects, trial, NULL));
    assert_true(store_write(trial->app->store, resolve_issues, trial, NULL));
    assert_true(store_read(trial->app->store, check_answers, trial, NULL));
    scratch_app_catch_up(trial->app, NOW);
    assert_true(store_read(trial->app->store, check_answers, trial, NULL));
    if (trial->issues[OVERRUN] && trial->issues[MISALIGNED])
        check_merge(trial);
    project_clear(&trial->project);
}

static void random_histories_agree_with_the_model(void **state) {
    static const char *const CAPTURES[PRINTS] = {"off-by-one", "misaligned", "race", "clean", "host-crash", "clean"};
    g_autofree Trial *trial = g_new0(Trial, 1);
    trial->app = *state;
    for (Print print = 0; print < PRINTS; print++) {
        g_autofree char *name = g_strconcat(CAPTURES[print], "/13.0-lineinfo.log", NULL);
        trial->logs[print] = read_capture(name);
    }

    unsigned seeds = g_getenv("HISTORY_SEEDS") ? g_ascii_strtoull(g_getenv("HISTORY_SEEDS"), NULL, 10) : DEFAULT_SEEDS;
    for (trial->seed = 1; trial->seed <= seeds; trial->seed++) {
        g_autoptr(GRand) random = trial->random = g_rand_new_with_seed(trial->seed);
        world_invent(random, &trial->world);
        try_one_order(trial, 1);
        g_autofree GateVerdict *verdicts = g_memdup2(trial->verdicts, sizeof trial->verdicts);
        try_one_order(trial, 2);
        assert_memory_equal(verdicts, trial->verdicts, sizeof trial->verdicts);
    }
    /* Never to say "fixed" or "pass" would be no cure. */
    assert_true(trial->fixes > seeds && trial->passes > seeds);
    for (size_t i = 0; i < G_N_ELEMENTS(trial->logs); i++)
        g_free(trial->logs[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(random_histories_agree_with_the_model, scratch_app_setup, scratch_app_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The bytes here are what data folders hold. A change to them needs a migration. */
#include "app/history.h"
#include "history/open_period.h"
#include "store/history/result_row.h"
#include "tests/support/scratch_app.h"

#define INT_OF(low_bytes) low_bytes "\0\0\0\0\0\0"

#define TEST_KEY "\2\2\3\4\5\6\7\x80"
static const uint64_t test_key = 0x8007060504030202;

/* Only the whole of the bytes gives a part. */
static void assert_decodes(const char *stored, size_t whole_size, CoveredResult result) {
    for (size_t size = 0; size <= whole_size; size++) {
        g_autoptr(Coverage) coverage = coverage_decode(stored, size);
        assert_int_equal(coverage->count, size == whole_size);
        if (coverage->count) {
            assert_int_equal(covered_part_test(coverage->parts, test_key)->result, result);
            assert_string_equal(coverage->parts->setup->options.text, "-c");
        }
    }
}

static void a_coverage_has_a_fixed_form(void **state G_GNUC_UNUSED) {
    /* clang-format off */
    static const char STORED[] =
        "\xfe\xff\xff\xff\xff\xff\xff\xff" INT_OF("\3\0") INT_OF("\1\0") INT_OF("\1\0")
        INT_OF("\3\0") "-c\0" INT_OF("\2\0") "9\0" INT_OF("\0\0")
        INT_OF("\3\0") INT_OF("\x15\0") INT_OF("\0\0") INT_OF("\1\0") INT_OF("\x08\0")
        INT_OF("\7\0") INT_OF("\6\0") INT_OF("\5\0")
        INT_OF("\1\0") TEST_KEY "\3" INT_OF("\2\0") "a\0" INT_OF("\1\0") "\0"
        INT_OF("\1\0") "\x09\0\0\0\0\0\0";
    /* clang-format on */
    Setup setup = {{"-c", "9"}};
    CoveredTest test = {test_key, COVERED_SKIPPED};
    CoveredPart part = {.name = "a",
                        .test_filter = "",
                        .setup = &setup,
                        .end = PART_FAILED,
                        .loss = LOST_TO_PRINT_LIMIT,
                        .errors = 8,
                        .tool_assumed = true,
                        .hit = true,
                        .counts = {7, 6, 5, true},
                        .tests = &test,
                        .test_count = 1};
    g_autoptr(GArray) parts = g_array_append_val(g_array_new(false, false, sizeof part), part);
    g_autoptr(GArray) leaks = ids_new();
    ids_add(leaks, 9);
    g_autoptr(GBytes) bytes = coverage_encode(TOOL_INITCHECK, parts, leaks);
    assert_int_equal(g_bytes_get_size(bytes), sizeof STORED);
    assert_memory_equal(g_bytes_get_data(bytes, NULL), STORED, sizeof STORED);
    assert_decodes(STORED, sizeof STORED, COVERED_SKIPPED);
}

static void the_first_form_is_read_as_coverage_and_as_scope(void **state G_GNUC_UNUSED) {
    /* clang-format off */
    static const char STORED[] =
        INT_OF("\3\0") INT_OF("\2\0") INT_OF("\1\0")
        INT_OF("\3\0") INT_OF("\5\0") INT_OF("\1\0") "\3\2\3\4\5\6\7\x80"
        INT_OF("\2\0") "a\0" INT_OF("\3\0") "-c";
    /* clang-format on */
    assert_decodes(STORED, sizeof STORED, COVERED_WHOLE);
    g_autoptr(Scope) scope = scope_decode(STORED, sizeof STORED, coverage_decode(NULL, 0));
    assert_true(scope->count == 1 && scope->parts->tests[0] == test_key && scope->coverage->total_parts == 3);
}

static void a_period_has_a_fixed_form(void **state G_GNUC_UNUSED) {
    enum { INTS = 46 };
    char stored[INTS][PACKED_INT] = {{1}};
    for (int i = 1; i < INTS; i++)
        stored[i][1] = (char)i;
    g_autofree OpenPeriod *e = period_decode(&(Unpacker){stored[0], sizeof stored});
    /* clang-format off */
    const int64_t in_order[INTS] = {
        0, e->issue, e->number,
        e->last_clean.at.position, e->last_clean.at.commit, e->last_clean.report, e->last_clean.received_at,
        [9] = e->first_hit.report, [13] = e->last_hit.report, [17] = e->first_clean.report, [21] = e->fixed.report,
        [23] = e->absent, e->needed, e->flaky, e->hits, e->misses, e->times_regressed, e->unrelated_commits, e->forked_at, e->runs_at_fix,
        [34] = e->lost_first_clean.report, [38] = e->lost_fix.report, [40] = e->shards, e->short_hits,
        e->checks->scope, e->checks->kind, e->checks->processes, e->checks->shard,
    };
    /* clang-format on */
    for (int i = 0; i < INTS; i++)
        assert_true(!in_order[i] || in_order[i] == i << 8);

    g_autoptr(GByteArray) again = g_byte_array_new();
    period_encode(again, e);
    assert_int_equal(again->len, sizeof stored);
    assert_memory_equal(again->data, stored, sizeof stored);
    assert_null(period_decode(&(Unpacker){stored[0], sizeof stored - 1}));
}

static void a_hit_has_a_fixed_form(void **state G_GNUC_UNUSED) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    site_hit_encode(bytes, (SiteHit){0x0201, 3, KIND_API_ERROR});
    assert_int_equal(bytes->len, 3 * PACKED_INT);
    assert_memory_equal(bytes->data, INT_OF("\1\2") INT_OF("\3\0") INT_OF("\x0c\0"), bytes->len);
}

static bool fill_a_branch(Db *db, void *context G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    Arrival known = {.project = &(Project){.id = 1}, .labels = &(Labels){.branch = "main"}}, added = known;
    added.added_lane = true;
    db_run(
        db,
        "/* scan: of a counter */ WITH n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < :count) "
        "INSERT INTO lane (project_id, branch, test, tool, config, cuda, gpu) SELECT 1, 'main', i, '', '', '', '' FROM n",
        HISTORY_MAX_LANES + 1);
    g_autoptr(GError) refusal = NULL;
    assert_false(history_check_room(db, &added, &refusal));
    assert_non_null(strstr(refusal->message, "its limit of 10000"));
    assert_true(history_check_room(db, &known, NULL));
    db_run(db, "UPDATE lane SET retired_by = 'admin' WHERE id = 2");
    assert_true(history_check_room(db, &added, NULL));
    return true;
}

static void a_branch_has_a_limit_of_live_lanes(void **state) {
    App *app = *state;
    json_decref(scratch_app_upload(app, "p", "", (Labels){.test = "t"}, 1));
    assert_true(store_write(app->store, fill_a_branch, NULL, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_coverage_has_a_fixed_form),
        cmocka_unit_test(the_first_form_is_read_as_coverage_and_as_scope),
        cmocka_unit_test(a_period_has_a_fixed_form),
        cmocka_unit_test(a_hit_has_a_fixed_form),
        cmocka_unit_test_setup_teardown(a_branch_has_a_limit_of_live_lanes, scratch_app_setup, scratch_app_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

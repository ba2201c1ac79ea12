#include "tests/support/scratch_app.h"

enum { CALLERS = 12, MAX_ROUNDS = 500 };

typedef struct {
    Store *store;
    int number;
    bool is_repeatable, fails;
    int runs;
    GError *error;
} Caller;

static bool create_table(Db *db, void *context G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    db_run(db, "CREATE TABLE written (number INTEGER)");
    return true;
}

static bool write_number(Db *db, void *context, GError **error) {
    Caller *caller = context;
    caller->runs++;
    db_run(db, "INSERT INTO written VALUES (:number)", caller->number);
    if (caller->fails)
        g_set_error(error, WW_ERROR, ERROR_CONFLICT, "refused");
    return !caller->fails;
}

static void *call(void *context) {
    Caller *caller = context;
    (caller->is_repeatable ? store_write_repeatable : store_write)(caller->store, write_number, caller, &caller->error);
    return NULL;
}

static bool check_rows(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Caller *caller = context;
    assert_int_equal(
        db_int(db, "SELECT count(*) FROM written WHERE number = :number /* scan: small */", caller->number),
        !caller->fails);
    return true;
}

/* Writes at once from many threads, and gives how many of the writes were repeated. */
static int write_together(Store *store, int first_number) {
    Caller callers[CALLERS];
    GThread *threads[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        int number = first_number + i;
        callers[i] = (Caller){store, number, .is_repeatable = number % 7 != 0, .fails = number % 5 == 0};
        threads[i] = g_thread_new("caller", call, &callers[i]);
    }
    int repeated = 0;
    for (int i = 0; i < CALLERS; i++) {
        Caller *caller = &callers[i];
        g_thread_join(threads[i]);
        assert_int_equal(caller->error != NULL, caller->fails);
        assert_in_range(caller->runs, 1, caller->is_repeatable && !caller->fails ? 2 : 1);
        assert_true(store_read(store, check_rows, caller, NULL));
        repeated += caller->runs > 1;
        g_clear_error(&caller->error);
    }
    return repeated;
}

static void a_failed_write_is_undone_alone(void **state) {
    Store *store = ((App *)*state)->store;
    assert_true(store_write(store, create_table, NULL, NULL));
    /* Which writes share a commit is up to the scheduler. */
    int repeated = 0;
    for (int round = 0; repeated < 2 * CALLERS && round < MAX_ROUNDS; round++)
        repeated += write_together(store, round * CALLERS);
    assert_true(repeated > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {APP_TEST(a_failed_write_is_undone_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "report/test_summary.h"

#include "base/hash.h"
#include "report/parts.h"

typedef struct {
    SummaryPlace place;
    TotalsSource source;
    TestCounts counts;
    bool failed;
} Totals;

typedef struct {
    GArray *totals;    /* of Totals */
    GHashTable *names; /* a hash of the part and name of each of the first `named` tests */
    unsigned named;
} Summaries;

static void summaries_clear(void *data) {
    Summaries *summaries = data;
    g_array_unref(summaries->totals);
    g_hash_table_unref(summaries->names);
}

static Summaries *summaries_of(Reading *reading) {
    Summaries *summaries = slot_state(&reading->states[DIALECT_TEST_TOTALS], sizeof *summaries, summaries_clear);
    if (!summaries->totals)
        *summaries = (Summaries){g_array_new(false, false, sizeof(Totals)), g_hash_table_new(NULL, NULL)};
    return summaries;
}

SummaryPlace test_summary_place(const Reading *reading, const Stream *stream) {
    return (SummaryPlace){parts_open_around(reading, stream), stream->last_part};
}

static void add_counts(TestCounts *sum, TestCounts more) {
    *sum = (TestCounts){sum->ran + more.ran, sum->passed + more.passed, sum->skipped + more.skipped, true};
}

void test_summary_count(Reading *reading, SummaryPlace place, TotalsSource source, TestCounts counts, bool failed) {
    GArray *all = summaries_of(reading)->totals;
    Totals *last = all->len ? &g_array_index(all, Totals, all->len - 1) : NULL;
    if (last && last->source == source && last->place.part == place.part && last->place.last_part == place.last_part) {
        add_counts(&last->counts, counts);
        last->failed |= failed;
    } else if (all->len < 4 * REPORT_MAX_TESTS) {
        g_array_append_val(all, ((Totals){place, source, counts, failed}));
    } else {
        reading->has_overflowed = true;
    }
}

static void *name_key(int part, Span name) {
    return GSIZE_TO_POINTER(hash_bytes((uint64_t)part, name.at, name.size));
}

void test_summary_list(Reading *reading, int part, Span name, TestResult result) {
    Summaries *summaries = summaries_of(reading);
    for (; summaries->named < reading->report->tests->len; summaries->named++) {
        const Test *test = test_at(reading, summaries->named);
        g_hash_table_add(summaries->names, name_key(test->part, span_of(test->name)));
    }
    if (g_hash_table_contains(summaries->names, name_key(part, name)))
        return;
    int test = tests_add(reading, &reading->root, name);
    if (test >= 0)
        test_at(reading, test)->part = part;
    tests_end(reading, test, result);
}

static void give_totals(Reading *reading, int part, const Totals *totals) {
    add_counts(&part_at(reading, part)->tests, totals->counts);
    part_state(reading, part)->flags |= totals->failed ? PART_HAS_FAILED_TEST : 0;
}

/* With --log-file, a program's output stands before or after the sanitizer's. */
static int part_for(const Reading *reading, SummaryPlace place) {
    int count = (int)reading->part_states->len, part = place.part >= 0 ? place.part : place.last_part;
    return count == 1 ? 0 : part < count ? part : -1;
}

void test_summary_finish(Reading *reading) {
    const Summaries *summaries = reading->states[DIALECT_TEST_TOTALS].data;
    if (!summaries)
        return;
    /* A part takes the best that it has: its own console's totals, else JUnit's, else those printed beside it. */
    enum { NONE, INSIDE, JUNIT, BESIDE };
    g_autofree int *taken = g_new0(int, reading->part_states->len + 1);
    for (int rank = INSIDE; rank <= BESIDE; rank++) {
        for (unsigned i = 0; i < summaries->totals->len; i++) {
            const Totals *totals = &g_array_index(summaries->totals, Totals, i);
            int own = totals->source == TOTALS_OF_JUNIT ? JUNIT : totals->place.part >= 0 ? INSIDE : BESIDE;
            int part = part_for(reading, totals->place);
            if (own != rank || part < 0 || (taken[part] != NONE && taken[part] != rank))
                continue;
            taken[part] = rank;
            give_totals(reading, part, totals);
        }
    }
    /* A line that takes from a total may have come without the line that gave it. */
    for (unsigned i = 0; i < reading->part_states->len; i++) {
        TestCounts *counts = &part_at(reading, i)->tests;
        counts->passed = MAX(counts->passed, 0);
        counts->ran = MAX(counts->ran, counts->passed);
    }
}

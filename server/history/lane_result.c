#include "history/lane_result.h"

#include "base/ids.h"
#include "tools/arguments.h"
#include "tools/command.h"

#include <string.h>

typedef struct {
    CoveredPart covered;
    Tool tool;
    GArray *tests;  /* of CoveredTest; NULL if it has none */
    unsigned index; /* in its tool's coverage */
} LanePart;

typedef struct {
    const Report *report;
    const int64_t *site_ids;
    LanePart *parts;
    unsigned part_count;
    GHashTable *setups; /* each distinct Setup, which owns its options' text */
    GStringChunk *names;
} Log;

static const Part *part_of(const Log *log, unsigned index) {
    static const Part NEVER_RAN = {.end = PART_UNCHECKED};
    return log->report->parts->len ? &g_array_index(log->report->parts, Part, index) : &NEVER_RAN;
}

/* A finding outside any part, as in a pasted excerpt, counts as the first part's. */
static unsigned finding_part_count(const Finding *finding) {
    return finding->parts && finding->parts->len ? finding->parts->len : 1;
}

static unsigned finding_part(const Log *log, const Finding *finding, unsigned n) {
    unsigned index = finding->parts && finding->parts->len ? g_array_index(finding->parts, unsigned, n) : 0;
    return MIN(index, log->part_count - 1);
}

static unsigned setup_hash(const void *setup) {
    return g_str_hash(((const Setup *)setup)->options.text);
}

static int setups_equal(const void *left, const void *right) {
    const Setup *a = left, *b = right;
    return g_str_equal(a->options.text, b->options.text) && g_str_equal(a->options.version, b->options.version) &&
           (a->suppressions == b->suppressions || g_strcmp0(a->suppressions, b->suppressions) == 0);
}

static void setup_free(void *setup) {
    g_free((char *)((Setup *)setup)->options.text);
    g_free(setup);
}

static Setup *share_setup(Log *log, Setup wanted) {
    Setup *setup = g_hash_table_lookup(log->setups, &wanted);
    if (setup)
        return setup;
    setup = g_memdup2(&wanted, sizeof wanted);
    setup->options.text = g_strdup(wanted.options.text);
    g_hash_table_add(log->setups, setup);
    return setup;
}

static RecordLoss loss_of(const Report *report, const Part *part) {
    if (report->uncounted_records)
        return LOST_TO_FINDING_LIMIT;
    return !part->lost_records ? LOST_NONE : report->unreadable_records ? LOST_UNREADABLE : LOST_TO_PRINT_LIMIT;
}

static bool faults_end_only_their_kernel(const char *command) {
    g_autoptr(GArray) calls = command_calls(command);
    return calls->len &&
           g_strcmp0(call_option(&g_array_index(calls, Call, 0), "--destroy-on-device-error"), "kernel") == 0;
}

static int64_t limited_errors(const Part *part, const char *labelled_command) {
    bool has_ended = part->end == PART_FAULTED && !faults_end_only_their_kernel(part->command ?: labelled_command);
    return has_ended ? ERRORS_OF_LAST_FAULT : MAX(part->errors, 0);
}

/* What spoils a log without showing in any one part, such as its exit code, spoils them all. */
static void spoil_parts(Log *log) {
    const Report *report = log->report;
    bool all_whole = true;
    for (unsigned i = 0; i < log->part_count; i++)
        all_whole &= part_of(log, i)->end == PART_WHOLE && !part_of(log, i)->filtered;
    for (unsigned i = 0; i < log->part_count; i++) {
        CoveredPart *part = &log->parts[i].covered;
        if (part->end == PART_WHOLE && report->uncounted_records)
            part->end = PART_LIMITED;
        else if (all_whole && !report->complete)
            part->end = report->unreadable_records ? PART_LIMITED : PART_FAILED;
    }
}

/* `options` are those of `labels.command`. */
static void read_parts(Log *log, RunLabels labels, const char *options) {
    const Report *report = log->report;
    for (unsigned i = 0; i < log->part_count; i++) {
        const Part *part = part_of(log, i);
        SanitizerOptions own = options_read(part->command);
        g_autofree char *own_text = own.text;
        Setup setup = {{own_text ?: options, part->version ?: labels.cuda}, part->suppressions};
        log->parts[i] = (LanePart){.tool = part->tool ?: own.tool};
        log->parts[i].covered = (CoveredPart){.setup = share_setup(log, setup),
                                              .end = part->end,
                                              .crashes = part->crashes,
                                              .loss = loss_of(report, part),
                                              .is_ctest_test = part->is_ctest_test && part->program,
                                              .last_main = report->last_main,
                                              .failed_there = report->failed_there,
                                              .has_unknown_options = part->has_unknown_options,
                                              .checked_leaks = part->checked_leaks,
                                              .counts = part->tests};
        if (log->parts[i].covered.loss == LOST_TO_PRINT_LIMIT)
            log->parts[i].covered.errors = limited_errors(part, labels.command);
    }
}

static const char *keep_name(Log *log, const char *program) {
    g_autofree char *name = program_stable_name(program);
    return g_string_chunk_insert(log->names, name);
}

/* The `command` label names the parts of a log that names none, if it is the call of a tool and not of some script. */
static void name_parts(Log *log, const char *command, Tool tool) {
    g_autoptr(GArray) calls = command_calls(command);
    const Call *call = calls->len ? &g_array_index(calls, Call, 0) : NULL;
    const char *labelled = call && call->program ? keep_name(log, call->program) : "";
    bool label_names_parts =
        call && calls->len == 1 && (call->runner || (tool && tool_info(tool)->proof == PROOF_EXIT_CODE));
    for (unsigned i = 0; i < log->part_count; i++)
        label_names_parts &= !part_of(log, i)->name;
    for (unsigned i = 0; i < log->part_count; i++) {
        const char *own = part_of(log, i)->name;
        /* The name of a test is no path, even with a slash in it. */
        const char *program = !own ? labelled : part_of(log, i)->is_ctest_test ? own : keep_name(log, own);
        log->parts[i].covered.name = own || label_names_parts ? program : "";
        log->parts[i].covered.test_filter = arguments_filter_tests(program) ? program : "";
    }
}

/* A test of CTest that runs the tool is no more than the name of its parts, which may have tests of their own. */
static bool is_around_part(const Log *log, const Test *test) {
    return g_strcmp0(part_of(log, test->part)->name, test->name) == 0;
}

static CoveredResult result_of(const Report *report, const Test *test) {
    if (test->skipped || test->failed)
        return test->skipped ? COVERED_SKIPPED : COVERED_FAILED;
    return test->whole && !report->uncounted_records ? COVERED_WHOLE : COVERED_RAN;
}

static void read_tests(Log *log) {
    const Report *report = log->report;
    g_autofree int64_t *named = g_new0(int64_t, log->part_count);
    for (unsigned i = 0; i < report->tests->len; i++) {
        const Test *test = &g_array_index(report->tests, Test, i);
        if (test->part < 0 || (unsigned)test->part >= log->part_count)
            continue;
        LanePart *part = &log->parts[test->part];
        part->tests = part->tests ?: g_array_new(false, false, sizeof(CoveredTest));
        g_array_append_val(part->tests, ((CoveredTest){covered_test_key(test->name), result_of(report, test)}));
        named[test->part] += !test->skipped && !(is_around_part(log, test) && part->covered.counts.are_totals);
    }
    for (unsigned i = 0; i < log->part_count; i++) {
        LanePart *part = &log->parts[i];
        part->covered.names_all_tests = part->tests && named[i] >= part->covered.counts.ran;
        if (!part->tests)
            continue;
        covered_tests_merge(part->tests);
        part->covered.tests = (const CoveredTest *)part->tests->data;
        part->covered.test_count = part->tests->len;
    }
}

static void read_findings(Log *log, Tool label) {
    for (unsigned i = 0; i < log->report->findings->len; i++) {
        const Finding *finding = log->report->findings->pdata[i];
        for (unsigned n = 0; log->site_ids[i] && n < finding_part_count(finding); n++) {
            LanePart *part = &log->parts[finding_part(log, finding, n)];
            part->covered.hit = true;
            /* A host tool's report inside a run of compute-sanitizer leaves it that run. */
            if (!part->tool && !label && !finding_is_host(finding))
                part->tool = finding->tool;
        }
    }
}

/* A silent part is most likely of the tool that the others show. It can't be racecheck's, whose summary is its own. */
static void settle_tools(Log *log, Tool label) {
    bool is_shown[TOOL_COUNT] = {0};
    for (unsigned i = 0; i < log->part_count; i++)
        is_shown[log->parts[i].tool] = true;
    Tool assumed = TOOL_MEMCHECK;
    if (!is_shown[TOOL_MEMCHECK] && is_shown[TOOL_INITCHECK] != is_shown[TOOL_SYNCCHECK])
        assumed = is_shown[TOOL_INITCHECK] ? TOOL_INITCHECK : TOOL_SYNCCHECK;
    for (unsigned i = 0; i < log->part_count; i++) {
        LanePart *part = &log->parts[i];
        part->covered.tool_assumed = !part->tool && !label;
        if (!part->tool)
            part->tool = label ? label : assumed;
    }
}

typedef struct {
    int64_t part;
    uint64_t key;
} TestInPart;

static int compare_tests_in_parts(const void *left, const void *right) {
    const TestInPart *a = left, *b = right;
    return ids_compare(&a->part, &b->part) ?: ids_compare(&a->key, &b->key);
}

/* The tests that the finding occurred in, of TestInPart, by part. None unless they account for all of its records. */
static GArray *tests_of(const Log *log, const Finding *finding) {
    GArray *tests = g_array_new(false, false, sizeof(TestInPart));
    for (unsigned i = 0; finding->tests && !finding->outside_tests && i < finding->tests->len; i++) {
        const Test *test = &g_array_index(log->report->tests, Test, g_array_index(finding->tests, unsigned, i));
        if (test->part >= 0 && !is_around_part(log, test))
            g_array_append_val(tests, ((TestInPart){test->part, covered_test_key(test->name)}));
    }
    return array_sort_distinct(tests, compare_tests_in_parts);
}

static int compare_scope_parts(const void *a, const void *b) {
    return (int)((const ScopePart *)a)->index - (int)((const ScopePart *)b)->index;
}

/* NULL if it occurred in no part of that tool. */
static GBytes *scope_of(const Log *log, const Finding *finding, Tool tool) {
    g_autoptr(GArray) tests = tests_of(log, finding);
    g_autoptr(GArray) indexes = ids_new();
    for (unsigned n = 0; n < finding_part_count(finding); n++)
        if (log->parts[finding_part(log, finding, n)].tool == tool)
            ids_add(indexes, finding_part(log, finding, n));
    ids_sort(indexes);
    g_autofree uint64_t *keys = g_new(uint64_t, tests->len + 1);
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(ScopePart));
    for (unsigned i = 0, next = 0, used = 0; i < indexes->len; i++) {
        ScopePart part = {log->parts[ids_at(indexes, i)].index, keys + used};
        for (; next < tests->len && g_array_index(tests, TestInPart, next).part <= ids_at(indexes, i); next++)
            if (g_array_index(tests, TestInPart, next).part == ids_at(indexes, i))
                keys[used + part.test_count++] = g_array_index(tests, TestInPart, next).key;
        used += part.test_count;
        g_array_append_val(parts, part);
    }
    g_array_sort(parts, compare_scope_parts);
    return parts->len ? scope_encode(parts, finding) : NULL;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(LanePart *const *)a)->covered.name, (*(LanePart *const *)b)->covered.name);
}

static GArray *indirect_leaks_of(const Report *report) {
    GArray *keys = ids_new();
    GHashTableIter leaks;
    g_hash_table_iter_init(&leaks, report->indirect_leaks);
    for (void *key; g_hash_table_iter_next(&leaks, &key, NULL);)
        ids_add(keys, (int64_t)GPOINTER_TO_SIZE(key));
    return ids_sort(keys);
}

static GBytes *coverage_of(const Log *log, Tool tool) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (unsigned i = 0; i < log->part_count; i++)
        if (log->parts[i].tool == tool)
            g_ptr_array_add(own, &log->parts[i]);
    g_ptr_array_sort(own, compare_names);
    g_autoptr(GArray) parts = g_array_sized_new(false, false, sizeof(CoveredPart), own->len);
    for (unsigned i = 0; i < own->len; i++) {
        LanePart *part = own->pdata[i];
        part->index = i;
        g_array_append_val(parts, part->covered);
    }
    g_autoptr(GArray) leaks = indirect_leaks_of(log->report);
    return coverage_encode(tool, parts, leaks);
}

static LaneResult result_of_tool(const Log *log, Tool tool) {
    LaneResult result = {tool, coverage_of(log, tool), g_array_new(false, false, sizeof(ResultHit))};
    for (unsigned i = 0; i < log->report->findings->len; i++) {
        ResultHit hit = {i, log->site_ids[i] ? scope_of(log, log->report->findings->pdata[i], tool) : NULL};
        if (hit.scope)
            g_array_append_val(result.hits, hit);
    }
    return result;
}

static void lane_result_clear(void *data) {
    LaneResult *result = data;
    for (unsigned i = 0; i < result->hits->len; i++)
        g_bytes_unref(g_array_index(result->hits, ResultHit, i).scope);
    g_array_unref(result->hits);
    g_bytes_unref(result->coverage);
}

GArray *lane_results_new(const Report *report, RunLabels labels, const int64_t *site_ids) {
    SanitizerOptions options = options_read(labels.command);
    g_autofree char *options_text = options.text;
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    g_autoptr(GHashTable) setups = g_hash_table_new_full(setup_hash, setups_equal, setup_free, NULL);
    Log log = {report, site_ids, .part_count = MAX(report->parts->len, 1), .setups = setups, .names = names};
    log.parts = g_new(LanePart, log.part_count);
    Tool tool = labels.tool ?: options.tool;
    read_parts(&log, labels, options_text ?: "");
    spoil_parts(&log);
    name_parts(&log, labels.command, tool);
    read_tests(&log);
    read_findings(&log, tool);
    settle_tools(&log, tool);

    GArray *results = g_array_new(false, false, sizeof(LaneResult));
    g_array_set_clear_func(results, lane_result_clear);
    bool has_result[TOOL_COUNT] = {0};
    for (unsigned i = 0; i < log.part_count; i++) {
        Tool its_tool = log.parts[i].tool;
        if (has_result[its_tool])
            continue;
        has_result[its_tool] = true;
        LaneResult result = result_of_tool(&log, its_tool);
        g_array_append_val(results, result);
    }
    for (unsigned i = 0; i < log.part_count; i++)
        g_clear_pointer(&log.parts[i].tests, g_array_unref);
    g_free(log.parts);
    return results;
}

/*
 * The stored form, in the integers and texts of history/packed.h:
 *
 *     FORM, tool, the count of setups, the count of parts
 *     each setup: options, version, suppressions
 *     each part:  end, flags, setup, loss, errors, ran, passed, skipped, the count of tests, each key,
 *                 a byte for each result, name, test filter, and last_main and crashes if flags say so
 *     the count of indirect leaks, and each key
 *
 * Release 0.1.0 wrote total_parts, leak_checked_parts and the count of parts; then for each part its end, flags, the
 * count of tests, each key with "whole" in its lowest bit, name and options.
 */
#include "history/coverage.h"

#include "base/ids.h"
#include "history/packed.h"

#include <stdlib.h>
#include <xxhash.h>

/* Negative, unlike the number that the first form starts with. */
enum { FORM = -2 };
enum {
    TOOL_ASSUMED = 1,
    CHECKED_LEAKS = 2,
    HIT = 4,
    NAMES_ALL_TESTS = 8,
    HAS_TOTALS = 16,
    HAS_MAIN = 32,
    FAILED_THERE = 64,
    IS_CTEST_TEST = 128,
    HAS_UNKNOWN_OPTIONS = 256,
    HAS_CRASHES = 512,
};
enum { FIRST_FORM_WHOLE = 1 };

uint64_t covered_test_key(const char *name) {
    return XXH3_64bits(name, strlen(name)) & ~(uint64_t)FIRST_FORM_WHOLE;
}

static int covered_test_compare(const void *a, const void *b) {
    uint64_t first = ((const CoveredTest *)a)->key, second = ((const CoveredTest *)b)->key;
    return (first > second) - (first < second);
}

void covered_tests_merge(GArray *tests) {
    g_array_sort(tests, covered_test_compare);
    CoveredTest *all = (CoveredTest *)tests->data;
    unsigned count = 0;
    for (unsigned i = 0; i < tests->len; i++) {
        if (count && all[count - 1].key == all[i].key)
            all[count - 1].result = MAX(all[count - 1].result, all[i].result);
        else
            all[count++] = all[i];
    }
    g_array_set_size(tests, count);
}

const CoveredTest *covered_part_test(const CoveredPart *part, uint64_t key) {
    CoveredTest wanted = {key};
    return part->test_count ? bsearch(&wanted, part->tests, part->test_count, sizeof wanted, covered_test_compare)
                            : NULL;
}

static void pack_part(GByteArray *out, const CoveredPart *part, unsigned setup) {
    pack_int(out, part->end);
    pack_int(out, part->tool_assumed * TOOL_ASSUMED | part->checked_leaks * CHECKED_LEAKS | part->hit * HIT |
                      part->names_all_tests * NAMES_ALL_TESTS | part->counts.are_totals * HAS_TOTALS |
                      (part->last_main ? HAS_MAIN : 0) | part->failed_there * FAILED_THERE |
                      part->is_ctest_test * IS_CTEST_TEST | part->has_unknown_options * HAS_UNKNOWN_OPTIONS |
                      (part->crashes ? HAS_CRASHES : 0));
    pack_int(out, setup);
    pack_int(out, part->loss);
    pack_int(out, part->errors);
    pack_int(out, part->counts.ran);
    pack_int(out, part->counts.passed);
    pack_int(out, part->counts.skipped);
    pack_int(out, part->test_count);
    for (unsigned i = 0; i < part->test_count; i++)
        pack_int(out, (int64_t)part->tests[i].key);
    for (unsigned i = 0; i < part->test_count; i++)
        g_byte_array_append(out, &(uint8_t){part->tests[i].result}, 1);
    pack_text(out, part->name);
    pack_text(out, part->test_filter);
    if (part->last_main)
        pack_text(out, part->last_main);
    if (part->crashes)
        pack_int(out, part->crashes);
}

GBytes *coverage_encode(Tool tool, const GArray *parts, const GArray *indirect_leaks) {
    g_autoptr(GPtrArray) setups = g_ptr_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < parts->len; i++) {
        Setup *setup = g_array_index(parts, CoveredPart, i).setup;
        if (!g_hash_table_contains(numbers, setup)) {
            g_hash_table_insert(numbers, setup, GUINT_TO_POINTER(setups->len));
            g_ptr_array_add(setups, setup);
        }
    }
    GByteArray *out = g_byte_array_sized_new(256);
    pack_int(out, FORM);
    pack_int(out, tool);
    pack_int(out, setups->len);
    pack_int(out, parts->len);
    for (unsigned i = 0; i < setups->len; i++) {
        const Setup *setup = setups->pdata[i];
        pack_text(out, setup->options.text);
        pack_text(out, setup->options.version);
        pack_text(out, setup->suppressions);
    }
    for (unsigned i = 0; i < parts->len; i++) {
        const CoveredPart *part = &g_array_index(parts, CoveredPart, i);
        pack_part(out, part, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, part->setup)));
    }
    pack_int(out, indirect_leaks->len);
    for (unsigned i = 0; i < indirect_leaks->len; i++)
        pack_int(out, ids_at(indirect_leaks, i));
    return g_byte_array_free_to_bytes(out);
}

static CoveredPart unpack_end_and_flags(Unpacker *packed) {
    CoveredPart part = {.end = unpack_below(packed, PART_UNCHECKED + 1), .test_filter = ""};
    int64_t flags = unpack_int(packed);
    part.tool_assumed = flags & TOOL_ASSUMED;
    part.checked_leaks = flags & CHECKED_LEAKS;
    part.hit = flags & HIT;
    part.has_unknown_options = flags & HAS_UNKNOWN_OPTIONS;
    part.is_ctest_test = flags & IS_CTEST_TEST;
    part.names_all_tests = flags & NAMES_ALL_TESTS;
    part.counts.are_totals = flags & HAS_TOTALS;
    part.crashes = (flags & HAS_CRASHES) != 0;
    part.last_main = flags & HAS_MAIN ? "" : NULL;
    part.failed_there = part.last_main && flags & FAILED_THERE;
    return part;
}

/* `tests` has room for the part's. */
static CoveredPart unpack_part(Unpacker *packed, const Coverage *coverage, CoveredTest *tests) {
    CoveredPart part = unpack_end_and_flags(packed);
    part.setup = coverage->setups + unpack_below(packed, coverage->setup_count);
    part.loss = unpack_below(packed, LOST_UNREADABLE + 1);
    part.errors = unpack_int(packed);
    part.counts.ran = unpack_int(packed);
    part.counts.passed = unpack_int(packed);
    part.counts.skipped = unpack_int(packed);
    part.tests = tests;
    part.test_count = unpack_count(packed, PACKED_INT + 1);
    for (unsigned i = 0; i < part.test_count; i++)
        tests[i].key = unpack_int(packed);
    for (unsigned i = 0; i < part.test_count; i++, packed->left--)
        tests[i].result = (uint8_t)*packed->at++;
    part.name = unpack_text(packed) ?: "";
    part.test_filter = unpack_text(packed) ?: "";
    if (part.last_main)
        part.last_main = unpack_text(packed) ?: "";
    if (part.crashes)
        part.crashes = unpack_int(packed);
    return part;
}

static CoveredPart unpack_first_form_part(Unpacker *packed, Setup *setup, CoveredTest *tests) {
    CoveredPart part = unpack_end_and_flags(packed);
    for (size_t left = unpack_count(packed, PACKED_INT); left; left--) {
        uint64_t stored = unpack_int(packed);
        CoveredTest test = {stored & ~(uint64_t)FIRST_FORM_WHOLE,
                            stored & FIRST_FORM_WHOLE ? COVERED_WHOLE : COVERED_FAILED};
        /* Of a test that ran several times, the worst comes first. */
        if (!part.test_count || tests[part.test_count - 1].key != test.key)
            tests[part.test_count++] = test;
    }
    part.tests = tests;
    part.names_all_tests = part.test_count;
    part.loss = part.end == PART_LIMITED ? LOST_TO_PRINT_LIMIT : LOST_NONE;
    part.name = unpack_text(packed) ?: "";
    part.setup = setup;
    setup->options = (RunOptions){unpack_text(packed) ?: "", ""};
    return part;
}

/* Gives the count of parts. */
static size_t unpack_start(Unpacker *packed, Coverage *coverage) {
    int64_t first = unpack_int(packed);
    coverage->is_first_form = first >= 0;
    packed->damaged |= first < 0 && first != FORM;
    if (coverage->is_first_form) {
        coverage->tool = TOOL_DEFAULT;
        coverage->total_parts = first;
        coverage->leak_checked_parts = unpack_int(packed);
    } else {
        coverage->tool = unpack_below(packed, TOOL_COUNT);
    }
    coverage->setup_count = unpack_count(packed, PACKED_INT);
    coverage->setups = g_new0(Setup, coverage->setup_count + 1);
    if (coverage->is_first_form)
        return coverage->setup_count;
    size_t count = unpack_count(packed, PACKED_INT);
    for (unsigned i = 0; i < coverage->setup_count; i++) {
        coverage->setups[i].options.text = unpack_text(packed) ?: "";
        coverage->setups[i].options.version = unpack_text(packed) ?: "";
        coverage->setups[i].suppressions = unpack_text(packed);
    }
    return count;
}

Coverage *coverage_decode(const void *bytes, size_t size) {
    Coverage *coverage = g_rc_box_new0(Coverage);
    coverage->bytes = g_bytes_new(bytes, size);
    Unpacker packed = {g_bytes_get_data(coverage->bytes, NULL), size};
    size_t count = unpack_start(&packed, coverage);
    coverage->parts = g_new(CoveredPart, count);
    CoveredTest *tests = coverage->tests = g_new(CoveredTest, packed.left / PACKED_INT + 1);
    for (size_t i = 0; i < count; i++) {
        CoveredPart *part = &coverage->parts[i];
        *part = coverage->is_first_form ? unpack_first_form_part(&packed, &coverage->setups[i], tests)
                                        : unpack_part(&packed, coverage, tests);
        part->is_uncounted = coverage->is_first_form;
        tests += part->test_count;
        coverage->total_parts += !coverage->is_first_form;
        coverage->leak_checked_parts += !coverage->is_first_form && part->checked_leaks;
    }
    coverage->indirect_leaks = ids_new();
    for (size_t left = coverage->is_first_form ? 0 : unpack_count(&packed, PACKED_INT); left; left--)
        ids_add(coverage->indirect_leaks, unpack_int(&packed));
    coverage->count = packed.damaged ? 0 : count;
    return coverage;
}

Coverage *coverage_ref(Coverage *coverage) {
    return g_rc_box_acquire(coverage);
}

static void coverage_clear(void *data) {
    Coverage *coverage = data;
    for (unsigned i = 0; i < coverage->setup_count; i++) {
        g_clear_pointer(&coverage->setups[i].by_text, g_hash_table_unref);
        g_clear_pointer(&coverage->setups[i].entries, g_ptr_array_unref);
    }
    g_clear_pointer(&coverage->pointers, g_ptr_array_unref);
    g_array_unref(coverage->indirect_leaks);
    g_free(coverage->setups);
    g_free(coverage->parts);
    g_free(coverage->tests);
    g_bytes_unref(coverage->bytes);
}

void coverage_unref(Coverage *coverage) {
    g_rc_box_release_full(coverage, coverage_clear);
}

const GPtrArray *setup_suppressions(Setup *setup) {
    if (setup->by_text)
        return setup->entries;
    setup->by_text = g_hash_table_new(g_str_hash, g_str_equal);
    setup->entries = setup->suppressions ? suppressions_read(setup->suppressions, NULL) : NULL;
    for (unsigned i = 0; setup->entries && i < setup->entries->len; i++)
        g_hash_table_add(setup->by_text, ((Suppression *)setup->entries->pdata[i])->text);
    return setup->entries;
}

bool setup_has_suppression(Setup *setup, const Suppression *suppression) {
    return setup_suppressions(setup) && g_hash_table_contains(setup->by_text, suppression->text);
}

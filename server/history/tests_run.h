/*
 * Whether the tests that showed a fault ran again. Where a log shows in which test a record came, that test must pass.
 * Otherwise any test of the part may have been the one. After
 *
 *     a fault, "[  FAILED  ] Copy.Fill" and "[  PASSED  ] 1 test"
 *
 * a run in which two tests pass shows the fault gone, and one in which one passes and one is skipped does not.
 */
#pragma once

#include "history/run_parts.h"

/* The counts of some parts together. `are_totals` is true if any of them has totals. */
TestCounts tests_count(Parts parts);

/* Whether they say anything of tests, and it is that none ran. */
bool tests_none_ran(Parts parts);

/* Whether `now` shows that a test that hit a fault was left out or failed. NO_DOUBT doesn't mean that it passed. */
Doubt test_ran_again(Parts now, uint64_t key);
/* Whether both name all their tests and have none in common, as two shards of one program do. */
bool tests_are_apart(const CoveredPart *a, const CoveredPart *b);

/* For a fault that can't be followed to its test: whether all of `before` that could have shown it ran again. */
Doubt tests_ran_again(Parts before, Parts now);

/* For a baseline: whether `now` still runs tests. To delete or skip some is an ordinary change. */
Doubt tests_still_run(Parts before, Parts now);

/* Whether they name tests, and among them each that they ran. */
bool tests_are_named(Parts parts);
/* Whether one of them names that test, and didn't skip it. */
bool tests_include(Parts parts, uint64_t key);

/* Of CoveredTest. */
GArray *tests_not_skipped(const CoveredPart *part);

/* Whether each test that passed in `before` did in `now`. */
bool tests_still_pass(Parts before, Parts now);

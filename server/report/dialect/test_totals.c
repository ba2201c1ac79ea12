/* The totals with which gtest, pytest, unittest, Catch2, doctest and cargo end, and CTest's "No tests". */
#include "report/dialect/dialect.h"
#include "report/test_summary.h"

/* What a number says of that many tests. */
typedef struct {
    int ran, passed, skipped;
    bool failed;
} Meaning;

static const Meaning PASSED = {.ran = 1, .passed = 1}, FAILED = {.ran = 1, .failed = true}, SKIPPED = {.skipped = 1};

#define NUMBER "(?<number>\\d{1,9})"

/* gtest and unittest give the number of all tests first, and then say which of them were otherwise. */
static struct {
    Pattern pattern;
    Meaning meaning;
} SINGLE_NUMBERS[] = {
    {{".{0,200}?\\[=++\\] " NUMBER " tests? from \\d++ test \\w++ ran\\."}, {.ran = 1}},
    {{".{0,200}?\\[ ++PASSED ++\\] " NUMBER " tests?\\."}, {.passed = 1}},
    {{".{0,200}?\\[ ++SKIPPED ++\\] " NUMBER " tests?[.,]"}, {.ran = -1, .skipped = 1}},
    {{".{0,200}?\\[ ++FAILED ++\\] " NUMBER " tests?,"}, {.failed = true}},
    {{"YOU HAVE " NUMBER " DISABLED TEST"}, {.skipped = 1}},
    {{"Ran " NUMBER " tests? in \\d++\\.\\d++s$"}, {.ran = 1, .passed = 1}},
    {{"All tests passed \\(\\d++ assertions? in " NUMBER " test cases?\\)"}, {.ran = 1, .passed = 1}},
    {{"Passed (?:all |both )?" NUMBER " test cases? "}, {.ran = 1, .passed = 1}},
};

static Pattern NO_TESTS = {
    "(?:=++ )?(?:no tests ran in \\d|No tests ran$|No tests were found!!!|(?:no|[\\d/]++) tests? collected )"};
/* pytest counts such a test twice: by its own result, and as an error. */
static Pattern TEARDOWN_ERROR = {"_++ ERROR at teardown of "};

/* `12 passed, 1 skipped in 3.20s`, `test cases: 3 | 2 passed | 1 failed` and `test result: ok. 2 passed; 1 ignored`. */
static Pattern WORDED = {
    "(?:=++ )?(?<list>\\d++ [a-z][a-z ]*?(?:, \\d++ [a-z][a-z ]*?)*) in \\d++\\.\\d++(?:s| seconds)\\b"
    "|(?:(?:\\[doctest\\] )?test cases: ++\\d++ \\||test result: \\w++\\.)(?<cases>.++)"};
static Pattern WORDED_ITEM = {"[ ,|;]*+" NUMBER " (?<word>[a-z]++(?: [a-z]++)*+)"};
/* `OK (skipped=2)` and `FAILED (failures=1, errors=1)`. */
static Pattern UNITTEST = {"(?:OK|FAILED) \\((?<list>[a-z ]++=\\d.*)\\)$"};
static Pattern UNITTEST_ITEM = {"[ ,]*+(?<word>[a-z ]++)=" NUMBER};

/* A test that is expected to fail proves no more than one that is skipped. */
static const struct {
    const char *word;
    const Meaning *meaning;
} WORDS[] = {
    {"passed", &PASSED},
    {"failed", &FAILED},
    {"failures", &FAILED},
    {"error", &FAILED},
    {"errors", &FAILED},
    {"skipped", &SKIPPED},
    {"deselected", &SKIPPED},
    {"ignored", &SKIPPED},
    {"filtered out", &SKIPPED},
    {"xfailed", &SKIPPED},
    {"xpassed", &SKIPPED},
    {"failed as expected", &SKIPPED},
    {"expected failures", &SKIPPED},
};

static void count(Reading *reading, const Stream *stream, Meaning meaning, int64_t number) {
    TestCounts counts = {meaning.ran * number, meaning.passed * number, meaning.skipped * number};
    test_summary_count(reading, test_summary_place(reading, stream), TOTALS_OF_CONSOLE, counts,
                       meaning.failed && number);
}

/* Gives the number of tests that the list accounts for. */
static int64_t read_list(Reading *reading, const Stream *stream, Pattern *item, Span list) {
    int64_t total = 0;
    for (Match match; pattern_match(item, list, &match); list = span_from(list, span_end(match.groups[0]))) {
        int64_t number = span_number(match_get(&match, "number"));
        for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
            if (span_is(match_get(&match, "word"), WORDS[i].word)) {
                count(reading, stream, *WORDS[i].meaning, number);
                total += number;
            }
        }
    }
    return total;
}

static bool read_totals(Reading *reading, Stream *stream, Span text) {
    Match match;
    text = span_trim(text);
    for (size_t i = 0; i < G_N_ELEMENTS(SINGLE_NUMBERS); i++)
        if (pattern_match(&SINGLE_NUMBERS[i].pattern, text, &match))
            count(reading, stream, SINGLE_NUMBERS[i].meaning, span_number(match_get(&match, "number")));
    if (pattern_match(&NO_TESTS, text, NULL)) {
        count(reading, stream, PASSED, 0);
    } else if (pattern_match(&TEARDOWN_ERROR, text, NULL)) {
        count(reading, stream, (Meaning){.ran = -1}, 1);
    } else if (pattern_match(&WORDED, text, &match)) {
        Span list = match_get(&match, "list");
        /* pytest says "2 warnings in 0.01s" of a run without tests. */
        if (!read_list(reading, stream, &WORDED_ITEM, list.at ? list : match_get(&match, "cases")) &&
            span_find(text, " warning"))
            count(reading, stream, PASSED, 0);
    } else if (pattern_match(&UNITTEST, text, &match)) {
        /* Its line before counted them all as passed. */
        count(reading, stream, PASSED, -read_list(reading, stream, &UNITTEST_ITEM, match_get(&match, "list")));
    }
    return false;
}

static const char *const KEYWORDS[] = {
    "suite ran.", "suites ran.",      "case ran.",   "cases ran.",   "PASSED  ] ",    "SKIPPED ] ",
    "FAILED  ] ", "DISABLED TEST",    "test in ",    "tests in ",    "OK (skipped",   "OK (expected",
    "FAILED (",   "All tests passed", "test case",   "tests ran",    "test result: ", "No tests were",
    "collected ", "at teardown of",   "passed in ",  "failed in ",   "skipped in ",   "deselected in ",
    "rror in ",   "rrors in ",        "warning in ", "warnings in ", "rerun in ",     NULL};

const Dialect TEST_TOTALS_DIALECT = {KEYWORDS, read_totals};

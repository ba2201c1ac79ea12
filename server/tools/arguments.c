#include "tools/arguments.h"

#include "base/text.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *runner; /* must stand before it, since a short option means something else to most programs */
    const char *glob;
    bool is_switch;
} Argument;

static const Argument FILTERS[] = {
    {"", "--gtest_filter"},   {"", "GTEST_SHARD_INDEX"}, {"", "--shard-index"},
    {"", "--test-case*"},     {"pytest", "-k"},          {"pytest", "-m"},
    {"pytest", "--deselect"}, {"pytest", "--ignore*"},   {"unittest", "-k"},
    {"ctest", "-R"},          {"ctest", "-E"},           {"ctest", "-L"},
    {"ctest", "-LE"},         {"ctest", "-I"},           {"ctest", "--exclude-*"},
    {"ctest", "--tests-*"},   {"ctest", "--label-*"},    {0},
};

/*
 * Seeds, the job's name, how many tests run at once, how results are written, and what a failure does. A bug that needs
 * one seed is flaky.
 */
static const Argument HARMLESS[] = {
    {"", "-*seed"},
    {"", "--job?id"},
    {"", "--run?id"},
    {"", "--build?id"},
    {"", "--*junit*"},
    {"", "--out"},
    {"", "--output"},
    {"", "--output?dir"},
    {"", "--log?file"},
    {"", "--colo*r"},
    {"", "--durations"},
    {"", "--reporter"},
    {"", "--verbose", .is_switch = true},
    {"", "--gtest_output"},
    {"", "--gtest_color"},
    {"", "--gtest_brief", .is_switch = true},
    {"", "--gtest_print_time", .is_switch = true},
    {"", "--gtest_shuffle", .is_switch = true},
    {"", "--gtest_repeat"},
    {"", "--gtest_*_failure", .is_switch = true},
    {"", "--gtest_fail_fast", .is_switch = true},
    {"ctest", "-j"},
    {"ctest", "-j?*", .is_switch = true},
    {"ctest", "--parallel"},
    {"ctest", "--output-on-failure", .is_switch = true},
    {"make", "-j?*", .is_switch = true},
    {"pytest", "--basetemp"},
    {"pytest", "--maxfail"},
    {"pytest", "--timeout"},
    {"pytest", "-n"},
    {"pytest", "-n?*", .is_switch = true},
    {"pytest", "-r*", .is_switch = true},
    {"pytest", "-x", .is_switch = true},
    {"pytest", "--tb"},
    {"pytest", "-q", .is_switch = true},
    {"pytest", "-s", .is_switch = true},
    {"pytest", "-v", .is_switch = true},
    {"pytest", "-vv", .is_switch = true},
    {0},
};

/* NULL if the word is none of them. */
static const Argument *find_argument(const Argument *table, const char *before, const char *word) {
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (; table->glob; table++)
        if (g_pattern_match_simple(table->glob, name) && strstr(before, table->runner))
            return table;
    return NULL;
}

static char *without(const Argument *table, const char *program) {
    if (!strpbrk(program, "-="))
        return g_strdup(program);
    g_auto(GStrv) words = g_strsplit(program, " ", -1);
    GString *kept = g_string_new(words[0]);
    for (char **word = words + 1; *word; word++) {
        const Argument *argument = find_argument(table, kept->str, *word);
        if (!argument)
            g_string_append(g_string_append_c(kept, ' '), *word);
        else if (!argument->is_switch && !strchr(*word, '=') && word[1] && *word[1] != '-')
            word++;
    }
    return g_string_free(kept, false);
}

char *program_stable_name(const char *program) {
    const char *arguments = program + strcspn(program, " ");
    g_autofree char *path = g_strndup(program, arguments - program);
    const char *file = text_base_name(path);
    bool is_python = g_str_has_prefix(file, "python") &&
                     !file[strlen("python") + strspn(file + strlen("python"), G_CSET_DIGITS ".")];
    g_autofree char *name = g_strconcat(is_python ? "python" : file, arguments, NULL);
    return without(HARMLESS, name);
}

char *arguments_without_filters(const char *program) {
    return without(FILTERS, program);
}

bool arguments_filter_tests(const char *program) {
    g_autofree char *unfiltered = arguments_without_filters(program);
    return !g_str_equal(unfiltered, program);
}

bool programs_are_same(const char *a, const char *b) {
    size_t size = strcspn(a, " ");
    return size == strcspn(b, " ") && strncmp(a, b, size) == 0;
}

bool programs_differ_only_in_numbers(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, G_CSET_DIGITS);
        b += strspn(b, G_CSET_DIGITS);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

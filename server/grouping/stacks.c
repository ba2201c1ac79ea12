#include "grouping/stacks.h"

#include <stdlib.h>

/* gcc credits a call in a statement of several lines to another of them than clang does. */
enum { STATEMENT_LINES = 10 };

/* Compilers differ in how many of the namespaces they print, and in what they call a lambda. */
static bool are_in_two_scopes(const char *a, const char *b) {
    if (g_str_equal(a, b) || kernel_name_stem(a) != kernel_name_stem(b) || strstr(a, "operator"))
        return false;
    g_autofree char *one = kernel_name_plain(a), *other = kernel_name_plain(b);
    return !g_str_has_suffix(one, other) && !g_str_has_suffix(other, one);
}

/* An outer frame can lack its line in any build. */
static bool seem_equal(const SiteLine *a, const SiteLine *b) {
    return a->number && b->number ? a->hash == b->hash : g_str_equal(a->function, b->function);
}

/* Only source gives a path, since the folders in a log differ from run to run. */
static bool is_same_frame(const SiteLine *a, const SiteLine *b) {
    return seem_equal(a, b) &&
           (*a->path && *b->path ? g_str_equal(a->path, b->path) : !are_in_two_scopes(a->function, b->function));
}

static bool has_frame_from(const Site *site, unsigned first, const SiteLine *frame) {
    for (unsigned i = first; i < site->line_count; i++)
        if (is_same_frame(&site->lines[i], frame))
            return true;
    return false;
}

static bool lines_within(const Site *some, const Site *all) {
    unsigned found = 0;
    for (unsigned i = 0; i < all->line_count && found < some->line_count; i++)
        found += is_same_frame(&some->lines[found], &all->lines[i]);
    if (found == some->line_count)
        return true;
    /* The shorter stack may go on where the other was cut, and may have left out the last frames before that. Inner
     * frames alone show only that both use one allocator. */
    return found && site_goes_by_callers(all) && all->line_count == MAX_CALLERS &&
           has_frame_from(all, MAX_CALLERS / 2, &some->lines[found - 1]);
}

bool lines_agree(const Site *a, const Site *b) {
    return lines_within(a, b) || lines_within(b, a);
}

typedef bool FrameTest(const SiteLine *a, const SiteLine *b);

/* Whether `test` holds for a frame that only `a` has and one that only `b` has. */
static bool part_ways_at(const Site *a, const Site *b, FrameTest *test) {
    for (const SiteLine *one = a->lines; one < a->lines + a->line_count; one++)
        for (const SiteLine *other = b->lines; other < b->lines + b->line_count; other++)
            if (test(one, other) && !has_frame_from(b, 0, one) && !has_frame_from(a, 0, other))
                return true;
    return false;
}

static bool same_function(const SiteLine *a, const SiteLine *b) {
    return g_str_equal(a->function, b->function);
}

static bool are_two_statements(const SiteLine *a, const SiteLine *b) {
    return same_function(a, b) && (abs(a->number - b->number) >= STATEMENT_LINES || !g_str_equal(a->file, b->file));
}

/* A host tool's bucket starts with its name. Its builds are often gcc's and clang's, which CUDA's seldom are. */
static bool is_host_leak(const Site *site) {
    return g_str_has_suffix(site->fields[FIELD_BUCKET], " leak");
}

bool sites_are_namesakes(const Site *a, const Site *b) {
    return part_ways_at(a, b, seem_equal);
}

unsigned site_precision(const Site *site) {
    return site->detail ? 2 * (*site_outermost(site)->path != '\0') + !!strstr(site_outermost(site)->function, "::")
                        : 0;
}

bool lines_conflict(const Site *a, const Site *b) {
    if (sites_are_namesakes(a, b))
        return true;
    if (!site_goes_by_callers(a) || !site_goes_by_callers(b))
        return !lines_agree(a, b);
    /* Which call notices a bare fault is a matter of timing. */
    if (a->form == FORM_BARE)
        return false;
    /* Several callers of one wrapper of a library may be one bug. */
    if (a->blame == BLAME_LIBRARY && is_same_frame(a->lines, b->lines))
        return false;
    bool count_alike = (!a->may_be_past_calls && !b->may_be_past_calls) || sites_share(a, b, KEY_TOOLKIT);
    /* Two builds may each leave out other frames, but neither puts a call elsewhere in its function. */
    return count_alike && part_ways_at(a, b, is_host_leak(a) ? are_two_statements : same_function);
}

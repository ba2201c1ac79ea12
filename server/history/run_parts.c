#include "history/run_parts.h"

#include "tools/arguments.h"

#include <string.h>

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const CoveredPart *const *)a)->name, (*(const CoveredPart *const *)b)->name);
}

static void add_parts(GPtrArray *parts, const Coverage *coverage) {
    for (unsigned i = 0; i < coverage->count; i++)
        g_ptr_array_add(parts, &coverage->parts[i]);
}

Parts parts_of_coverage(Coverage *coverage) {
    if (!coverage->pointers) {
        coverage->pointers = g_ptr_array_sized_new(coverage->count);
        add_parts(coverage->pointers, coverage);
    }
    return parts_in(coverage->pointers);
}

Parts parts_of_run(LaneRun *lane_run) {
    if (lane_run->coverages->len == 1)
        return parts_of_coverage(lane_run->coverages->pdata[0]);
    if (!lane_run->parts) {
        lane_run->parts = g_ptr_array_new();
        for (unsigned i = 0; i < lane_run->coverages->len; i++)
            add_parts(lane_run->parts, lane_run->coverages->pdata[i]);
        g_ptr_array_sort(lane_run->parts, compare_names);
    }
    return parts_in(lane_run->parts);
}

bool parts_are_named(Parts parts) {
    return parts.count && *parts.at[0]->name;
}

bool parts_meet(Parts parts, Parts others) {
    for (unsigned i = 0; i < parts.count; i++)
        if (parts_named(others, parts.at[i]->name).count)
            return true;
    return false;
}

bool parts_can_match(Parts parts, const char *name) {
    return *name && parts.count && *parts.at[parts.count - 1]->name;
}

/* The index of the first part whose name doesn't sort before this one. */
static unsigned first_from(Parts parts, const char *name) {
    unsigned first = 0, end = parts.count;
    while (first < end) {
        unsigned middle = first + (end - first) / 2;
        if (strcmp(parts.at[middle]->name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

Parts parts_with_very_name(Parts parts, const char *name) {
    unsigned first = first_from(parts, name), end = first;
    while (end < parts.count && g_str_equal(parts.at[end]->name, name))
        end++;
    return (Parts){parts.at + first, end - first};
}

Parts parts_named(Parts parts, const char *name) {
    if (!parts_can_match(parts, name))
        return parts;
    Parts same = parts_with_very_name(parts, name);
    /* The same program without its filter runs those tests and more. */
    g_autofree char *unfiltered = same.count ? NULL : arguments_without_filters(name);
    return unfiltered ? parts_with_very_name(parts, unfiltered) : same;
}

Parts parts_with_other_filters(Parts parts, const char *name) {
    g_autofree char *wanted = arguments_without_filters(name), *program = g_strndup(name, strcspn(name, " "));
    unsigned first = first_from(parts, program), end = first;
    for (; end < parts.count && programs_are_same(parts.at[end]->name, name); end++) {
        g_autofree char *unfiltered = arguments_without_filters(parts.at[end]->name);
        if (!g_str_equal(unfiltered, wanted))
            return (Parts){0};
    }
    return (Parts){parts.at + first, end - first};
}

Doubt part_ending(const CoveredPart *part) {
    static const DoubtCause CAUSES[] = {
        [PART_FAULTED] = DOUBT_FAULTED, [PART_LIMITED] = DOUBT_LIMITED,         [PART_FAILED] = DOUBT_FAILED,
        [PART_CUT_OFF] = DOUBT_CUT_OFF, [PART_UNCHECKED] = DOUBT_NEVER_STARTED,
    };
    return part->end == PART_WHOLE ? NO_DOUBT : doubt_about(CAUSES[part->end], part->name);
}

Doubt parts_crash_more(Parts before, Parts now) {
    for (unsigned i = 0; i < now.count; i++) {
        const CoveredPart *part = now.at[i];
        Parts earlier = part->crashes ? parts_with_very_name(before, part->name) : (Parts){0};
        bool is_more = earlier.count > 0;
        for (unsigned n = 0; n < earlier.count; n++)
            is_more &= part->crashes > earlier.at[n]->crashes;
        if (is_more)
            return doubt_about(DOUBT_FAILED, part->name);
    }
    return NO_DOUBT;
}

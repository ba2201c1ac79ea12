#include "replay/grid.h"

#include "replay/tool_choice.h"

#include <math.h>
#include <string.h>

enum { CONFIRMING_RUNS = 3, CONFIRMING_RUNS_OF_RACE = 10, MAX_FOLLOW_UPS = 3 };
/* The accepted chance that a cell's runs all miss a fault that is as frequent there as in its neighbour. */
static const double MISS_CHANCE = 0.01;

static const char *const STATE_NAMES[] = {"waiting", "queued", "running", "done", "cancelled", "set-aside"};

const char *cell_state_name(CellState state) {
    return STATE_NAMES[state];
}

CellState cell_state_named(const char *name) {
    for (CellState state = CELL_WAITING; state <= CELL_SET_ASIDE; state++)
        if (g_strcmp0(name, STATE_NAMES[state]) == 0)
            return state;
    return CELL_DONE;
}

static bool differs(const char *then, const char *now) {
    return then && !g_str_equal(then, now);
}

bool cell_is_outdated(const Cell *cell, const Offer *offer) {
    bool has_architecture = g_strcmp0(offer->machine, cell->architecture) == 0;
    for (unsigned i = 0; i < offer->gpu_count; i++)
        has_architecture |= g_str_equal(offer->gpus[i].arch, cell->architecture);
    if (cell->state != CELL_DONE || !has_architecture)
        return false;
    bool driver_may_help = cell->verdict == VERDICT_UNSUPPORTED && differs(cell->driver, offer->driver);
    for (const ToolkitOffer *kit = offer->toolkits; kit < offer->toolkits + offer->toolkit_count; kit++)
        if ((g_str_equal(kit->name, cell->environment) &&
             (driver_may_help || differs(cell->compiler, kit->compiler))) ||
            (g_str_equal(kit->name, cell->sanitizer_from ?: cell->environment) &&
             differs(cell->sanitizer, kit->sanitizer)))
            return true;
    return false;
}

static int compare_cells(const void *left, const void *right) {
    const Cell *a = left, *b = right;
    int order = strverscmp(a->environment, b->environment);
    return order ? order : strverscmp(a->architecture, b->architecture);
}

const Cell *grid_find(const Grid *grid, int64_t cell_id) {
    for (unsigned i = 0; i < grid->cells->len; i++)
        if (grid_cell(grid, i)->id == cell_id)
            return grid_cell(grid, i);
    return NULL;
}

static bool is_decided(const Cell *cell) {
    return !cell->sanitizer_from && verdict_decides(cell->verdict);
}

static const Cell *find_crossing(const Grid *grid, const Cell *build, const Cell *sanitizer) {
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const Cell *cell = grid_cell(grid, i);
        if (compare_cells(cell, build) == 0 && g_strcmp0(cell->sanitizer_from, sanitizer->environment) == 0)
            return cell;
    }
    return NULL;
}

static void find_change_after(Grid *grid, unsigned index) {
    const Cell *older = grid_cell(grid, index);
    bool unsettled = cell_has_job(older);
    for (unsigned i = index + 1; i < grid->cells->len; i++) {
        const Cell *newer = grid_cell(grid, i);
        if (newer->sanitizer_from || !g_str_equal(newer->architecture, older->architecture))
            continue;
        unsettled |= cell_has_job(newer);
        if (!is_decided(newer))
            continue;
        if (newer->verdict != older->verdict) {
            const Cell *good = cell_is_bad(newer) ? older : newer, *bad = cell_is_bad(newer) ? newer : older;
            VersionChange change = {.good = good,
                                    .bad = bad,
                                    .appears = bad == newer,
                                    .unsettled = unsettled,
                                    .bad_build = find_crossing(grid, bad, good),
                                    .bad_sanitizer = find_crossing(grid, good, bad)};
            g_array_append_val(grid->changes, change);
        }
        return;
    }
}

static void find_bounds(Grid *grid) {
    g_autoptr(GHashTable) bad_architectures = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const Cell *cell = grid_cell(grid, i);
        if (!cell_is_bad(cell))
            continue;
        g_hash_table_add(bad_architectures, (char *)cell->architecture);
        if (!grid->confirmed)
            grid->first_bad = cell->environment;
        grid->confirmed = true;
        grid->last_bad = cell->environment;
    }
    for (unsigned i = 0; grid->confirmed && i < grid->cells->len; i++) {
        const Cell *cell = grid_cell(grid, i);
        if (!is_decided(cell) || !g_hash_table_contains(bad_architectures, cell->architecture))
            continue;
        if (strverscmp(cell->environment, grid->first_bad) < 0)
            grid->last_good = cell->environment;
        else if (!grid->first_good && strverscmp(cell->environment, grid->last_bad) > 0)
            grid->first_good = cell->environment;
    }
}

/* Such a grid has no first or last bad version: gcc-12 is no later version of clang-14. */
static bool mixes_compilers(const Grid *grid) {
    if (grid->language != LANGUAGE_HOST || !grid->cells->len)
        return false;
    const char *first = grid_cell(grid, 0)->environment, *last = grid_cell(grid, grid->cells->len - 1)->environment;
    return strncmp(first, last, strcspn(first, G_CSET_DIGITS)) != 0;
}

Grid *grid_new(Language language, Tool tool, GArray *cells, GStringChunk *texts) {
    Grid *grid = g_new(Grid, 1);
    *grid = (Grid){language, tool, texts, cells, g_array_new(false, false, sizeof(VersionChange))};
    g_array_sort(grid->cells, compare_cells);
    for (unsigned i = 0; i < grid->cells->len; i++)
        if (is_decided(grid_cell(grid, i)))
            find_change_after(grid, i);
    find_bounds(grid);
    if (mixes_compilers(grid))
        grid->first_bad = grid->last_bad = grid->last_good = grid->first_good = NULL;
    return grid;
}

void grid_free(Grid *grid) {
    if (!grid)
        return;
    g_array_unref(grid->changes);
    g_array_unref(grid->cells);
    g_string_chunk_free(grid->texts);
    g_free(grid);
}

Follows change_follows(const VersionChange *change) {
    const Cell *build = change->bad_build, *sanitizer = change->bad_sanitizer;
    if (!build || !sanitizer)
        return change->unsettled ? FOLLOWS_PENDING : FOLLOWS_UNKNOWN;
    if (!verdict_decides(build->verdict) || !verdict_decides(sanitizer->verdict))
        return cell_has_job(build) || cell_has_job(sanitizer) ? FOLLOWS_PENDING : FOLLOWS_UNKNOWN;
    if (build->verdict == VERDICT_REPRODUCED)
        return sanitizer->verdict == VERDICT_REPRODUCED ? FOLLOWS_EITHER : FOLLOWS_BUILD;
    return sanitizer->verdict == VERDICT_REPRODUCED ? FOLLOWS_SANITIZER : FOLLOWS_BOTH;
}

const char *follows_name(Follows follows) {
    static const char *const NAMES[] = {"build", "sanitizer", "both", "either", "pending", "unknown"};
    return NAMES[follows];
}

/* How many clean runs it takes to be believed beside this cell. */
static int runs_against(const Cell *bad, int at_least) {
    if (bad->hits >= bad->runs)
        return at_least;
    double runs = ceil(log(MISS_CHANCE) / log(1 - (double)bad->hits / bad->runs));
    return (int)CLAMP(runs, at_least, JOB_MAX_RUNS);
}

int grid_rerun_runs(const Grid *grid) {
    int runs = tool_first_runs(grid->tool);
    for (unsigned i = 0; i < grid->cells->len; i++)
        if (cell_is_bad(grid_cell(grid, i)))
            runs = runs_against(grid_cell(grid, i), runs);
    return runs;
}

/* Whether the cell is to get more runs. */
static bool top_up(GArray *follow_ups, const Cell *cell, int total) {
    if (cell->state != CELL_DONE || cell->runs >= total || cell->follow_ups >= MAX_FOLLOW_UPS)
        return false;
    for (unsigned i = 0; i < follow_ups->len; i++) {
        FollowUp *planned = &g_array_index(follow_ups, FollowUp, i);
        if (planned->cell_id == cell->id) {
            planned->runs = MAX(planned->runs, total - cell->runs);
            return true;
        }
    }
    FollowUp more = {.cell_id = cell->id, .runs = total - cell->runs};
    g_array_append_val(follow_ups, more);
    return true;
}

static bool confirm_disagreement(GArray *follow_ups, const Cell *good, const Cell *bad, int at_least) {
    bool more_of_bad = top_up(follow_ups, bad, at_least);
    return top_up(follow_ups, good, runs_against(bad, at_least)) || more_of_bad;
}

static void add_crossing(GArray *follow_ups, const Cell *build, const Cell *sanitizer, int runs) {
    FollowUp crossing = {.environment = build->environment,
                         .sanitizer_from = sanitizer->environment,
                         .architecture = build->architecture,
                         .runs = runs};
    g_array_append_val(follow_ups, crossing);
}

GArray *grid_follow_ups(const Grid *grid) {
    GArray *follow_ups = g_array_new(false, false, sizeof(FollowUp));
    int at_least = tool_depends_on_timing(grid->tool) ? CONFIRMING_RUNS_OF_RACE : CONFIRMING_RUNS;
    for (unsigned i = 0; i < grid->changes->len; i++) {
        const VersionChange *change = &g_array_index(grid->changes, VersionChange, i);
        if (change->unsettled || confirm_disagreement(follow_ups, change->good, change->bad, at_least) ||
            grid->language != LANGUAGE_CUDA || change->good->state != CELL_DONE || change->bad->state != CELL_DONE)
            continue;
        if (!change->bad_build)
            add_crossing(follow_ups, change->bad, change->good, runs_against(change->bad, at_least));
        if (!change->bad_sanitizer)
            add_crossing(follow_ups, change->good, change->bad, runs_against(change->bad, at_least));
    }
    /* One version on two architectures. */
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const Cell *bad = grid_cell(grid, i);
        for (unsigned j = 0; cell_is_bad(bad) && j < grid->cells->len; j++) {
            const Cell *other = grid_cell(grid, j);
            if (is_decided(other) && !cell_is_bad(other) && g_str_equal(other->environment, bad->environment))
                confirm_disagreement(follow_ups, other, bad, at_least);
        }
    }
    return follow_ups;
}

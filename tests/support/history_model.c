#include "tests/support/history_model.h"

#include "history/tracker.h"

#include <math.h>
#include <string.h>

typedef struct {
    int parts, whole_parts, crashes, skips;
    bool hit[BUGS];
} Run;

static Run sum_run(const File files[FILES]) {
    Run run = {0};
    for (const File *file = files; file < files + FILES; file++) {
        for (int part = 0; part < file->parts; part++) {
            Print print = file->prints[part];
            run.parts++;
            run.whole_parts += print == CLEAN || print == RACE;
            run.crashes += print == CRASH;
            run.skips += print == SKIPPED;
            if (print < BUGS)
                run.hit[print] = true;
        }
    }
    return run;
}

/* One bug in one lane, by the rank of each commit. */
typedef struct {
    bool hit[MAX_COMMITS], open[MAX_COMMITS], begins[MAX_COMMITS], ends[MAX_COMMITS];
    bool flaky[MAX_COMMITS]; /* of a period, marked where it begins */
    int needed[MAX_COMMITS]; /* marked at each hit */
    bool off_branch, is_replaced;
} Track;

static int model_absences_needed(Print bug, bool flaky, int hits, int misses) {
    int needed = bug == RACE ? 3 : 1;
    while (flaky && pow((double)misses / (hits + misses), needed) > 0.01 + 1e-12)
        needed++;
    return needed;
}

static bool reported(const World *world, int branch, int lane, int rank) {
    const Commit *commit = &world->commits[world->in_order[rank]];
    return commit->branch == branch && commit->files[lane][0][0].parts;
}

static bool rank_descends(const World *world, int later, int earlier) {
    return world->descends[world->in_order[later]][world->in_order[earlier]];
}

static Run run_at(const World *world, int lane, int rank, int n) {
    return sum_run(world->commits[world->in_order[rank]].files[lane][n]);
}

/* The runs at one rank that show gone what was hit at another. */
static int clean_runs(const World *world, int lane, Print bug, int rank, int hit) {
    int wanted_parts = 1, count = 0;
    for (int n = 0; n < RUNS; n++)
        wanted_parts = MAX(wanted_parts, run_at(world, lane, hit, n).hit[bug] * run_at(world, lane, hit, n).parts);
    for (int n = 0; n < RUNS; n++) {
        Run run = run_at(world, lane, rank, n);
        count += !run.hit[bug] && run.whole_parts == run.parts && run.parts >= wanted_parts;
    }
    return count;
}

/* Whether the commit at a rank descends from none of the lane's commits since another. */
static bool forks_before(const World *world, int branch, int lane, int rank, int since) {
    for (int other = since; other < rank; other++)
        if (reported(world, branch, lane, other) && rank_descends(world, rank, other))
            return false;
    return true;
}

/* Marks whether the fix at one rank stands, as seen from a later one. */
static void set_fix(Track *track, int fix, int rank, bool stands) {
    track->ends[fix] = stands;
    while (fix < rank)
        track->open[fix++] = !stands;
}

/*
 * Walks a lane's commits in order. A hit opens a period, and enough clean runs after the last hit close it: `absent`
 * counts them, and how many it takes depends on the `hits` and `misses` so far. With H for a hit and c for a clean run,
 *
 *     c H H c H      is open, open, fixed, and open again for a bug that needs one clean run.
 *
 * On a history with merges, a commit that doesn't descend from the fix sets it aside as `lost_fix`, until one comes
 * that does. `unrelated` counts the commits in a row that don't descend from the last hit: their clean runs prove
 * nothing, unless there are so many that the branch must have been rewritten.
 */
static Track follow(const World *world, int branch, int lane, Print bug) {
    Track track = {0};
    /* Ranks, or -1. */
    int began = -1, last_hit = -1, first_clean = -1, fix = -1, lost_first_clean = -1, lost_fix = -1;
    int absent = 0, hits = 0, misses = 0, returns = 0, unrelated = 0, runs = 0, runs_at_fix = 0;
    for (int rank = 0; rank < world->count; rank++) {
        track.open[rank] = began >= 0 && fix < 0;
        if (!reported(world, branch, lane, rank))
            continue;
        int hit_runs = 0, runs_before = runs;
        for (int n = 0; n < RUNS; n++) {
            Run run = run_at(world, lane, rank, n);
            hit_runs += run.hit[bug];
            runs += run.whole_parts > 0 || (lane == SUITE && run.parts);
        }
        int clean = began < 0 ? 0 : clean_runs(world, lane, bug, rank, last_hit);
        if (lost_fix >= 0 && rank_descends(world, rank, lost_first_clean)) {
            set_fix(&track, fix = lost_fix, rank, true);
            first_clean = lost_first_clean;
            absent = track.needed[last_hit];
            lost_fix = -1;
        }
        bool lacks_fix = fix >= 0 && !clean && forks_before(world, branch, lane, rank, fix) &&
                         !rank_descends(world, rank, first_clean) &&
                         (rank_descends(world, rank, began) || rank_descends(world, rank, last_hit));
        if (lacks_fix || (hit_runs && fix >= 0 && !rank_descends(world, rank, fix))) {
            set_fix(&track, lost_fix = fix, rank, false);
            lost_first_clean = first_clean;
            fix = -1;
            absent = unrelated = 0;
        }
        if (hit_runs && (fix >= 0 || began < 0)) {
            bool starts_afresh = began < 0 || track.flaky[began];
            returns = starts_afresh ? 0 : returns + 1;
            hits = starts_afresh ? 0 : hits;
            misses = starts_afresh ? 0 : misses + absent + runs_before - runs_at_fix;
            absent = 0;
            track.begins[began = rank] = true;
        }
        if (hit_runs) {
            clean = clean_runs(world, lane, bug, rank, last_hit = rank);
            hits += hit_runs;
            misses += absent + clean;
            track.flaky[began] |= clean || returns >= 2;
            track.needed[rank] = model_absences_needed(bug, track.flaky[began], hits, misses);
            fix = lost_fix = -1;
            absent = unrelated = 0;
        } else if (began >= 0 && fix < 0) {
            unrelated = rank_descends(world, rank, last_hit) ? 0 : unrelated + 1;
            if (clean && (!unrelated || unrelated > REWRITTEN_AFTER)) {
                first_clean = absent ? first_clean : rank;
                absent += clean;
            }
            if (absent >= track.needed[last_hit]) {
                track.ends[fix = rank] = true;
                runs_at_fix = runs;
                lost_fix = -1;
            }
        }
        track.hit[rank] = hit_runs;
        track.off_branch = unrelated && fix < 0;
        track.open[rank] = began >= 0 && fix < 0;
    }
    return track;
}

static int other_toolkit(int lane) {
    return lane == OLD_TOOLKIT ? NEW_TOOLKIT : lane == NEW_TOOLKIT ? OLD_TOOLKIT : -1;
}

/* The rank at which the other toolkit first hit a bug, if it began after the lane's last report; else -1. */
static int taken_over_at(const World *world, int branch, int lane, int last, Print bug) {
    int other = other_toolkit(lane);
    if (other < 0)
        return -1;
    Track track = follow(world, branch, other, bug);
    for (int rank = 0; rank < world->count; rank++) {
        if (rank <= last && reported(world, branch, other, rank))
            return -1;
        if (track.hit[rank])
            return rank;
    }
    return -1;
}

static Track follow_until_replaced(const World *world, int branch, int lane, Print bug) {
    Track track = follow(world, branch, lane, bug);
    int last = world->count - 1;
    while (last >= 0 && !reported(world, branch, lane, last))
        last--;
    int end = taken_over_at(world, branch, lane, last, bug);
    if (end < 0 || !track.open[end])
        return track;
    for (int rank = end + 1; rank < world->count; rank++)
        track.open[rank] = false;
    track.is_replaced = true;
    int began = end;
    while (!track.begins[began])
        began--;
    track.flaky[began] = false;
    return track;
}

Expected model_status(const World *world, int branch, Print bug) {
    Track tracks[LANES];
    for (int lane = 0; lane < LANES; lane++)
        tracks[lane] = follow_until_replaced(world, branch, lane, bug);
    Expected expected = {"unseen"};
    bool was_open = false, has_regressed = false;
    for (int rank = 0, last_fix = -1; rank < world->count; rank++) {
        bool begins = false, ends = false, open = false, flaky = false;
        for (const Track *track = tracks; track < tracks + LANES; track++) {
            begins |= track->begins[rank];
            ends |= track->ends[rank];
            open |= track->open[rank];
            flaky |= track->flaky[rank];
        }
        int index = world->in_order[rank];
        if (begins && !was_open && (last_fix < 0 || world->descends[index][last_fix])) {
            has_regressed = last_fix >= 0;
            expected.first_bad = world->commits[index].name;
            expected.flaky = false;
        }
        expected.flaky |= flaky;
        last_fix = ends ? index : last_fix;
        was_open = open;
    }
    if (expected.first_bad)
        expected.status = !was_open ? "fixed" : has_regressed ? "regressed" : "open";
    bool is_held_open = false;
    for (const Track *track = tracks; track < tracks + LANES; track++)
        is_held_open |= track->open[world->count - 1] && !track->off_branch && !track->is_replaced;
    if (was_open && !is_held_open)
        expected.status = "unchecked";
    expected.flaky &= is_held_open;
    return expected;
}

/* The rank of the lane's nearest commit on main at or before `base`; -1 if there is none. */
static int baseline_of(const World *world, int lane, int base) {
    for (int rank = world->count - 1; rank >= 0; rank--) {
        if (reported(world, MAIN, lane, rank) && world->descends[base][world->in_order[rank]])
            return rank;
    }
    return -1;
}

/* How many absences a hit needs can change with later hits of its period, which leaves some cases open. */
typedef enum { NEVER_HIT, SURELY_FIXED, OPEN_OR_FIXED, SURELY_OPEN } AtBase;

/* By base's ancestors alone. */
static AtBase lane_at_base(const World *world, int lane, Print bug, int base) {
    Track track = follow(world, MAIN, lane, bug);
    int hit = world->count - 1, absent = 0;
    while (hit >= 0 && !(track.hit[hit] && world->descends[base][world->in_order[hit]]))
        hit--;
    if (hit < 0)
        return NEVER_HIT;
    int last_needed = track.needed[hit];
    for (int rank = hit + 1; rank < world->count && !track.begins[rank]; rank++)
        last_needed = track.hit[rank] ? track.needed[rank] : last_needed;
    for (int rank = hit + 1; rank < world->count; rank++)
        if (reported(world, MAIN, lane, rank) && world->descends[base][world->in_order[rank]] &&
            rank_descends(world, rank, hit))
            absent += clean_runs(world, lane, bug, rank, hit);
    if (absent >= MAX(track.needed[hit], last_needed))
        return SURELY_FIXED;
    return absent < MIN(track.needed[hit], last_needed) ? SURELY_OPEN : OPEN_OR_FIXED;
}

/* One gate: a head, and main as it was at the head's first parent. */
typedef struct {
    const World *world;
    const Commit *head;
    int base;
    int baselines[LANES], top; /* ranks, or -1 */
} Gate;

static Gate gate_of(const World *world, int head) {
    Gate gate = {world, &world->commits[head], world->commits[head].parents[0], .top = -1};
    for (int lane = 0; lane < LANES; lane++) {
        gate.baselines[lane] = baseline_of(world, lane, gate.base);
        gate.top = MAX(gate.top, gate.baselines[lane]);
    }
    return gate;
}

static bool is_open_at_base(const Gate *gate, int lane, Print bug, AtBase at_least) {
    int end = taken_over_at(gate->world, MAIN, lane, gate->baselines[lane], bug);
    bool is_replaced = end >= 0 && end <= gate->baselines[other_toolkit(lane)];
    return !is_replaced && lane_at_base(gate->world, lane, bug, gate->base) >= at_least;
}

static bool is_fixed_at_base(const Gate *gate, int lane, Print bug) {
    return lane_at_base(gate->world, lane, bug, gate->base) == SURELY_FIXED;
}

static bool head_ran(const Gate *gate, int lane) {
    return lane >= 0 && gate->head->files[lane][0][0].parts;
}

static bool head_hits(const Gate *gate, int lane, Print bug) {
    return sum_run(gate->head->files[lane][0]).hit[bug] || sum_run(gate->head->files[lane][1]).hit[bug];
}

static bool may_be_known(const Gate *gate, int lane, Print bug) {
    if (gate->world->resolved[bug] && gate->head->branch == PULL_REQUEST)
        return false;
    for (int other = 0; other < LANES; other++) {
        bool may_stand_in = other == other_toolkit(lane);
        if (lane_at_base(gate->world, other, bug, gate->base) >= OPEN_OR_FIXED &&
            (may_stand_in || !is_fixed_at_base(gate, lane, bug)) &&
            (is_open_at_base(gate, other, bug, OPEN_OR_FIXED) || !is_fixed_at_base(gate, other_toolkit(other), bug)))
            return true;
    }
    return false;
}

bool model_demands_fail(const World *world, int head) {
    Gate gate = gate_of(world, head);
    for (int lane = 0; lane < LANES; lane++)
        for (Print bug = 0; bug < BUGS; bug++)
            if (gate.top >= 0 && head_hits(&gate, lane, bug) && !may_be_known(&gate, lane, bug))
                return true;
    return false;
}

/* The rank of the last baseline in which the lane found or checked anything, else of the last at all. */
static int working_baseline(const Gate *gate, int lane) {
    const World *world = gate->world;
    for (int rank = gate->baselines[lane]; rank >= 0; rank--) {
        for (int n = 0; n < RUNS && reported(world, MAIN, lane, rank); n++) {
            Run run = run_at(world, lane, rank, n);
            bool has_worked = run.whole_parts || memchr(run.hit, true, BUGS) || (lane == SUITE && run.parts);
            if (has_worked && world->descends[gate->base][world->in_order[rank]])
                return rank;
        }
    }
    return gate->baselines[lane];
}

/* Whether one of head's runs in `lane` got as far as each of the runs in the baseline of `against`. */
static bool keeps_up(const Gate *gate, int lane, int against, bool must_be_whole) {
    int rank = working_baseline(gate, against);
    for (int n = 0; n < RUNS; n++) {
        Run before = rank < 0 ? (Run){0} : run_at(gate->world, against, rank, n);
        bool kept_up = false;
        for (int k = 0; k < RUNS; k++) {
            Run run = sum_run(gate->head->files[lane][k]);
            kept_up |= run.parts >= MAX(before.parts, 1) &&
                       (must_be_whole ? !run.crashes && !run.skips
                                      : run.crashes <= before.crashes && (run.crashes < run.parts || lane == SUITE));
        }
        if (!kept_up && (before.parts || (rank < 0 && !n)))
            return false;
    }
    return true;
}

static bool is_checked(const Gate *gate, int lane, bool must_be_whole) {
    if (head_ran(gate, lane) && keeps_up(gate, lane, lane, must_be_whole))
        return true;
    int other = other_toolkit(lane);
    return head_ran(gate, other) && keeps_up(gate, other, gate->baselines[other] < 0 ? lane : other, must_be_whole);
}

/* It reported at base's last two commits and, if head is on main, for some pull request: so it is on no schedule. */
static bool is_surely_required(const Gate *gate, int lane) {
    const World *world = gate->world;
    bool ran_before = false, pulls_ran_it = gate->head->branch == PULL_REQUEST;
    for (int rank = 0; rank < world->count; rank++) {
        pulls_ran_it |= reported(world, PULL_REQUEST, lane, rank);
        bool any = false;
        for (int other = 0; other < LANES; other++)
            any |= reported(world, MAIN, other, rank);
        if (any && rank < gate->top)
            ran_before = reported(world, MAIN, lane, rank) || (world->toolkits != MATRIX && other_toolkit(lane) >= 0 &&
                                                               reported(world, MAIN, other_toolkit(lane), rank));
    }
    return gate->baselines[lane] == gate->top && ran_before && pulls_ran_it;
}

bool model_forbids_pass(const World *world, int head) {
    Gate gate = gate_of(world, head);
    if (gate.top < 0 || model_demands_fail(world, head))
        return true;
    bool ran_any = false;
    for (int lane = 0; lane < LANES; lane++) {
        ran_any |= head_ran(&gate, lane);
        bool must_check = is_surely_required(&gate, lane) || (head_ran(&gate, lane) && other_toolkit(lane) < 0);
        if (must_check && !is_checked(&gate, lane, false))
            return true;
    }
    bool is_matrix = is_surely_required(&gate, OLD_TOOLKIT) && is_surely_required(&gate, NEW_TOOLKIT);
    return !ran_any || (is_matrix && !(head_ran(&gate, OLD_TOOLKIT) && head_ran(&gate, NEW_TOOLKIT)));
}

bool model_demands_pass(const World *world, int head) {
    Gate gate = gate_of(world, head);
    for (int lane = 0; lane < LANES; lane++) {
        bool needs_own_run = head_ran(&gate, lane) || world->toolkits == MATRIX;
        if (needs_own_run ? !keeps_up(&gate, lane, lane, true)
                          : gate.baselines[lane] >= 0 && !is_checked(&gate, lane, true))
            return false;
        for (Print bug = 0; bug < BUGS; bug++)
            if (head_hits(&gate, lane, bug) &&
                (world->resolved[bug] || !is_open_at_base(&gate, lane, bug, SURELY_OPEN)))
                return false;
    }
    return gate.top >= 0;
}

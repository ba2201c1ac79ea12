/*
 * Three passes, each over the lines that are still unpaired:
 *
 *     before                        after
 *     int i = threadIdx.x;          float x = in[0];            1. git's patience diff pairs `int i`.
 *     float x = in[0];              int i = threadIdx.x;        2. `float x` has moved: it is once on each side.
 *     if (i <= n) out[i] = x;       if (i <= n)                 3. The last line was edited, and is now two.
 *                                       out[i] = (half)x;
 *
 * An edited line must have stayed in its gap: between the same two landmarks, which are unchanged lines that the
 * function has only once. So a line that is deleted here is not taken for a similar one that is added elsewhere.
 */
#include "source/line_pairs.h"

#include <git2.h>
#include <inttypes.h>

static const double EDITED_LIKENESS = 0.5;
/* A piece of a wrapped line is much less like the whole than an edited line is. */
static const double PIECE_LIKENESS = 0.25;
static const double KEPT_WORDS_BONUS = 0.3;
enum { REPEATED = -1, MIN_KEPT_WORDS = 3 };
/* Kernels of so few lines are much alike: a head, an index, a guard and little else. */
enum { SMALL_FUNCTION_LINES = 6 };
/* These keep the search for edited lines in step with the size of the function. */
enum { COMPARISONS_PER_LINE = 32, MAX_PIECES = 8, MAX_TRIES = 3, MAX_LINE_LEXEMES = 500 };
/* The patience diff can take quadratic time, which git's usual one can't. */
enum { MAX_PATIENT_LINES = 2000 };

typedef struct {
    const Body *body;
    bool *paired; /* for each line */
} Side;

/* The index of a line on each side. */
typedef struct {
    unsigned before, after;
} Position;

typedef struct {
    Side before, after;
    LinePlace *places;
    GArray *unchanged;          /* of Position: what the first pass paired, in order */
    Position next;              /* how far it has come */
    bool may_be_other_function; /* it is small and has another name, so a line that is half alike shows nothing */
} Comparison;

/* Indexes of lines, both included. */
typedef struct {
    unsigned first, last;
} Range;

static void pair(Comparison *comparison, Range before, Range after, LineFate fate) {
    const Body *body = comparison->after.body;
    for (unsigned i = before.first; i <= before.last; i++) {
        comparison->before.paired[i] = true;
        comparison->places[body_line(comparison->before.body, i)->number] =
            (LinePlace){fate, body_line(body, after.first)->number, body_line(body, after.last)->number,
                        bodies_share_name(comparison->before.body, body)};
    }
    for (unsigned i = after.first; i <= after.last; i++)
        comparison->after.paired[i] = true;
}

static void pair_same(Comparison *comparison, unsigned before, unsigned after) {
    pair(comparison, (Range){before, before}, (Range){after, after}, LINE_SAME);
}

/* The first pass */

static void keep_until(Comparison *comparison, unsigned end_before) {
    while (comparison->next.before < end_before) {
        Position line = {comparison->next.before++, comparison->next.after++};
        pair_same(comparison, line.before, line.after);
        g_array_append_val(comparison->unchanged, line);
    }
}

/* A hunk counts lines from 1, except that one which deletes nothing names the line before it. */
static int on_hunk(const git_diff_delta *delta G_GNUC_UNUSED, const git_diff_hunk *hunk, void *context) {
    Comparison *comparison = context;
    keep_until(comparison, hunk->old_lines ? hunk->old_start - 1 : hunk->old_start);
    comparison->next.before += hunk->old_lines;
    comparison->next.after += hunk->new_lines;
    return 0;
}

static GString *hashes_as_lines(const Body *body) {
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < body->lines->len; i++)
        g_string_append_printf(text, "%" PRIx64 "\n", body_line(body, i)->hash);
    return text;
}

static void *start_libgit2(void *unused G_GNUC_UNUSED) {
    git_libgit2_init();
    return NULL;
}

static void run_diff(Comparison *comparison) {
    /* Starting it takes 3 ms and 3 MiB, which only a process that compares source should pay. */
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_libgit2, NULL);
    g_autoptr(GString) before = hashes_as_lines(comparison->before.body);
    g_autoptr(GString) after = hashes_as_lines(comparison->after.body);
    git_diff_options options = GIT_DIFF_OPTIONS_INIT;
    options.flags = comparison->before.body->lines->len <= MAX_PATIENT_LINES ? GIT_DIFF_PATIENCE : GIT_DIFF_NORMAL;
    options.context_lines = 0;
    if (git_diff_buffers(before->str, before->len, NULL, after->str, after->len, NULL, &options, NULL, NULL, on_hunk,
                         NULL, comparison) != 0)
        g_error("libgit2 could not compare two buffers"); /* for want of memory, as GLib itself would */
}

/* The second pass */

/* From a line's hash to its index, or to REPEATED. Lines for which `skip` is set are left out, if it is given. */
static GHashTable *index_lines(const Body *body, const bool *skip) {
    GHashTable *indexes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < body->lines->len; i++) {
        void *hash = (void *)&body_line(body, i)->hash;
        if (!skip || !skip[i])
            g_hash_table_insert(indexes, hash,
                                GINT_TO_POINTER(g_hash_table_contains(indexes, hash) ? REPEATED : (int)i));
    }
    return indexes;
}

/* REPEATED also if there is none. */
static int only_index(GHashTable *indexes, const CodeLine *line) {
    void *index = NULL;
    return g_hash_table_lookup_extended(indexes, &line->hash, NULL, &index) ? GPOINTER_TO_INT(index) : REPEATED;
}

static void pair_moved(Comparison *comparison) {
    g_autoptr(GHashTable) before = index_lines(comparison->before.body, comparison->before.paired);
    g_autoptr(GHashTable) after = index_lines(comparison->after.body, comparison->after.paired);
    for (unsigned i = 0; i < comparison->before.body->lines->len; i++) {
        const CodeLine *line = body_line(comparison->before.body, i);
        if (only_index(before, line) == (int)i && only_index(after, line) != REPEATED)
            pair_same(comparison, i, only_index(after, line));
    }
}

/* The third pass */

/* Whether this line exists, and can still be paired as an edit. */
static bool is_free(const Side *side, unsigned index) {
    const CodeLine *line = index < side->body->lines->len ? body_line(side->body, index) : NULL;
    return line && !side->paired[index] && line->end_lexeme - line->first_lexeme <= MAX_LINE_LEXEMES;
}

/* Whether the line after this one in the body is also the next in the file. */
static bool runs_on(const Side *side, unsigned index) {
    return body_line(side->body, index)->end_lexeme == body_line(side->body, index + 1)->first_lexeme;
}

static double likeness_to(const Features *other, const Side *side, Range range) {
    g_autoptr(Features) features = body_features(side->body, range.first, range.last);
    return likeness_of(features, other);
}

/* Takes in unpaired neighbours for as long as that makes the range more like the other side. Gives the likeness. */
static double widen(const Side *side, Range *range, const Side *other_side, Range other_range) {
    g_autoptr(Features) other = body_features(other_side->body, other_range.first, other_range.last);
    double best = likeness_to(other, side, *range);
    for (int pieces = 1; pieces < MAX_PIECES; pieces++) {
        Range up = {range->first - 1, range->last}, down = {range->first, range->last + 1};
        double above =
            range->first && is_free(side, up.first) && runs_on(side, up.first) ? likeness_to(other, side, up) : 0;
        double below = is_free(side, down.last) && runs_on(side, range->last) ? likeness_to(other, side, down) : 0;
        if (MAX(above, below) <= best)
            break;
        *range = above > below ? up : down;
        best = MAX(above, below);
    }
    return best;
}

/* Whether `longer` has every word of `shorter` but its types, and those are enough to mean something. */
static bool has_words_of(const Body *longer, unsigned longer_index, const Body *shorter, unsigned shorter_index) {
    static const char *const TYPES[] = {"float", "double", "half", "__half", "int", "long", "unsigned", "size_t"};
    const CodeLine *other = body_line(longer, longer_index), *line = body_line(shorter, shorter_index);
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    for (unsigned i = line->first_lexeme; i < line->end_lexeme; i++)
        if (!lexeme_at(shorter->lexemes, i)->mark)
            g_hash_table_add(words, GUINT_TO_POINTER(lexeme_at(shorter->lexemes, i)->hash));
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        g_hash_table_remove(words, GUINT_TO_POINTER(lexeme_hash(TYPES[i], strlen(TYPES[i]))));
    bool has_enough = g_hash_table_size(words) >= MIN_KEPT_WORDS;
    for (unsigned i = other->first_lexeme; i < other->end_lexeme; i++)
        g_hash_table_remove(words, GUINT_TO_POINTER(lexeme_at(longer->lexemes, i)->hash));
    return has_enough && !g_hash_table_size(words);
}

/* Casts or checks can make a short line twice as long, and so unlike itself, though they leave it all its words. */
static void try_edit(Comparison *comparison, unsigned before_index, unsigned after_index) {
    const Body *older = comparison->before.body, *newer = comparison->after.body;
    Range before = {before_index, before_index}, after = {after_index, after_index};
    widen(&comparison->after, &after, &comparison->before, before);
    if (!comparison->may_be_other_function &&
        widen(&comparison->before, &before, &comparison->after, after) >= EDITED_LIKENESS)
        pair(comparison, before, after, LINE_EDITED);
    else if (has_words_of(newer, after_index, older, before_index) ||
             has_words_of(older, before_index, newer, after_index))
        pair(comparison, (Range){before_index, before_index}, (Range){after_index, after_index}, LINE_EDITED);
}

/* Of Features, for the lines from `first` up to `end`; empty for a line that is not free. */
static GPtrArray *features_of_gap(const Side *side, unsigned first, unsigned end) {
    GPtrArray *lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (unsigned i = first; i < end; i++)
        g_ptr_array_add(lines, is_free(side, i) ? body_features(side->body, i, i) : features_new());
    return lines;
}

static void pair_in_gap(Comparison *comparison, Position first, Position end) {
    if (first.before == end.before || first.after == end.after)
        return;
    g_autoptr(GPtrArray) before = features_of_gap(&comparison->before, first.before, end.before);
    g_autoptr(GPtrArray) after = features_of_gap(&comparison->after, first.after, end.after);
    g_autoptr(GArray) candidates = candidates_find(before, after, COMPARISONS_PER_LINE);
    /* `out[i] = 0` has become `if (i < n) out[i] = 0`, although a new `halo[i] = 0` beside it is more like it. */
    for (unsigned i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        if (candidate->likeness >= PIECE_LIKENESS &&
            has_words_of(comparison->after.body, first.after + candidate->after, comparison->before.body,
                         first.before + candidate->before))
            candidate->likeness += KEPT_WORDS_BONUS;
    }
    candidates_sort(candidates);
    g_autofree int *tries = g_new0(int, before->len);
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        unsigned older = first.before + candidate->before, newer = first.after + candidate->after;
        if (candidate->likeness >= PIECE_LIKENESS && is_free(&comparison->before, older) &&
            is_free(&comparison->after, newer) && tries[candidate->before]++ < MAX_TRIES)
            try_edit(comparison, older, newer);
    }
}

static void pair_edited(Comparison *comparison) {
    const Body *before = comparison->before.body;
    g_autoptr(GHashTable) indexes = index_lines(before, NULL);
    Position first = {0};
    for (unsigned i = 0; i < comparison->unchanged->len; i++) {
        Position landmark = g_array_index(comparison->unchanged, Position, i);
        if (only_index(indexes, body_line(before, landmark.before)) == REPEATED)
            continue;
        pair_in_gap(comparison, first, landmark);
        first = (Position){landmark.before + 1, landmark.after + 1};
    }
    pair_in_gap(comparison, first, (Position){before->lines->len, comparison->after.body->lines->len});
}

/* A line that has only a brace doesn't count. */
static bool is_small(const Body *body) {
    unsigned count = 0;
    for (unsigned i = 0; i < body->lines->len; i++)
        count += body_line(body, i)->end_lexeme - body_line(body, i)->first_lexeme > 1;
    return count <= SMALL_FUNCTION_LINES;
}

void lines_pair(const Body *before, const Body *after, bool follow_edits, LinePlace *places) {
    g_autofree bool *paired_before = g_new0(bool, before->lines->len);
    g_autofree bool *paired_after = g_new0(bool, after->lines->len);
    g_autoptr(GArray) unchanged = g_array_new(false, false, sizeof(Position));
    Comparison comparison = {{before, paired_before}, {after, paired_after}, places, unchanged};
    if (before->hash != after->hash || before->lines->len != after->lines->len)
        run_diff(&comparison);
    keep_until(&comparison, before->lines->len);
    if (unchanged->len == before->lines->len)
        return;
    pair_moved(&comparison);
    comparison.may_be_other_function = !bodies_share_name(before, after) && is_small(before);
    if (follow_edits)
        pair_edited(&comparison);
}

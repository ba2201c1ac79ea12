/*
 * Functions are paired first, and then the lines within each pair (line_pairs.c). A plain diff of the whole file goes
 * wrong where CUDA code is most at home, among kernels that are near copies of each other:
 *
 *     before        after
 *     reduce_v1     reduce_v0    new, and a copy of reduce_v1 but for one line
 *                   reduce_v1
 *
 * It may see reduce_v1 become reduce_v0, and so hand one kernel's bug to the other. Here an unchanged function pairs
 * with itself, wherever it has moved. The rest pair by likeness, the likest first, with a head start for an equal name.
 * A name is the full one (full_name.h): Grid::init and Mesh::init are two functions, even if their text is the same,
 * unless one name has given way to the other.
 */
#include "source/diff.h"

#include "source/line_pairs.h"

static const double SAME_NAME_BONUS = 0.2;

/* How alike two functions must be. Another file or scope may hold another `main`, or a kernel from the same mould. */
static const double RENAMED_LIKENESS = 0.6, MOVED_LIKENESS = 0.5, RENAMED_IN_OTHER_FILE_LIKENESS = 0.8;

/* No code that people write has so many within the limit of a file's size. */
enum { MAX_LINES = 50000 };
enum { COMPARISONS_PER_FUNCTION = 256 };

struct SourceDiff {
    int line_count;
    LinePlace *places; /* by line of the older version */
};

static uint32_t name_of(const Body *body) {
    return body->function->full_name.hash;
}

static guint hash_name_and_text(const void *body) {
    return name_of(body) ^ (guint)((const Body *)body)->hash;
}

static gboolean equal_name_and_text(const void *a, const void *b) {
    return name_of(a) == name_of(b) && ((const Body *)a)->hash == ((const Body *)b)->hash;
}

static void pair_unchanged(const GPtrArray *before, const GPtrArray *after, LinePlace *places) {
    g_autoptr(GHashTable) by_content =
        g_hash_table_new_full(hash_name_and_text, equal_name_and_text, NULL, (GDestroyNotify)g_queue_free);
    for (unsigned i = 0; i < after->len; i++) {
        Body *body = after->pdata[i];
        if (!g_hash_table_contains(by_content, body))
            g_hash_table_insert(by_content, body, g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(by_content, body), body);
    }
    for (unsigned i = 0; i < before->len; i++) {
        Body *body = before->pdata[i];
        GQueue *equals = g_hash_table_lookup(by_content, body);
        Body *equal = equals ? g_queue_pop_head(equals) : NULL;
        if (equal) {
            lines_pair(body, equal, false, places);
            body->partner = equal;
            equal->partner = body;
        }
    }
}

/* Of Body, borrowed. */
static GPtrArray *unpaired(const GPtrArray *bodies) {
    GPtrArray *rest = g_ptr_array_new();
    for (unsigned i = 0; i < bodies->len; i++)
        if (!((Body *)bodies->pdata[i])->partner)
            g_ptr_array_add(rest, bodies->pdata[i]);
    return rest;
}

static unsigned count_lines(const GPtrArray *bodies) {
    unsigned count = 0;
    for (unsigned i = 0; i < bodies->len; i++)
        count += ((Body *)bodies->pdata[i])->lines->len;
    return count;
}

/* As for git, a file has been renamed if half of the larger version is unchanged, in whatever namespace. */
static bool is_mostly_unchanged(const GPtrArray *before, const GPtrArray *after) {
    g_autoptr(GHashTable) texts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < after->len; i++)
        if (!((Body *)after->pdata[i])->partner)
            g_hash_table_add(texts, &((Body *)after->pdata[i])->hash);
    unsigned unchanged = 0;
    for (unsigned i = 0; i < before->len; i++) {
        const Body *body = before->pdata[i];
        unchanged += body->partner || g_hash_table_remove(texts, &body->hash) ? body->lines->len : 0;
    }
    return 2 * unchanged >= MAX(count_lines(before), count_lines(after));
}

static GPtrArray *features_of(const GPtrArray *bodies) {
    GPtrArray *features = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < bodies->len; i++) {
        const Body *body = bodies->pdata[i];
        g_ptr_array_add(features, body_features(body, 0, body->lines->len - 1));
    }
    return features;
}

static GHashTable *index_by_full_name(const GPtrArray *bodies) {
    GHashTable *by_name = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < bodies->len; i++)
        g_hash_table_insert(by_name, GUINT_TO_POINTER(name_of(bodies->pdata[i])), bodies->pdata[i]);
    return by_name;
}

/* The name is most of a test of one short line, which renaming it thus leaves unlike itself. */
static bool differ_only_in_first_line(const Body *a, const Body *b) {
    unsigned equal = 1;
    while (equal < MIN(a->lines->len, b->lines->len) && body_line(a, equal)->hash == body_line(b, equal)->hash)
        equal++;
    return equal > 2 && equal == a->lines->len && equal == b->lines->len;
}

static double likeness_needed(const Body *older, const Body *newer, bool same_file) {
    if (same_file && name_of(older) == name_of(newer))
        return 0;
    return bodies_share_name(older, newer) ? MOVED_LIKENESS
           : same_file                     ? RENAMED_LIKENESS
                                           : RENAMED_IN_OTHER_FILE_LIKENESS;
}

/* Of Candidate: the pairs that may be one function, the best first. */
static GArray *rank_pairs(const GPtrArray *before, const GPtrArray *after, bool same_file) {
    g_autoptr(GPtrArray) before_features = features_of(before);
    g_autoptr(GPtrArray) after_features = features_of(after);
    g_autoptr(GHashTable) names_before = index_by_full_name(before);
    g_autoptr(GHashTable) names_after = index_by_full_name(after);
    g_autoptr(GArray) candidates = candidates_find(before_features, after_features, COMPARISONS_PER_FUNCTION);
    GArray *ranked = g_array_new(false, false, sizeof(Candidate));
    for (unsigned i = 0; i < candidates->len; i++) {
        Candidate candidate = g_array_index(candidates, Candidate, i);
        const Body *older = before->pdata[candidate.before], *newer = after->pdata[candidate.after];
        bool same_bare_name = g_str_equal(older->function->name, newer->function->name);
        bool are_namesakes = same_bare_name && name_of(older) != name_of(newer);
        /* A twin in another class is more like a function than that is like itself, once it has been fixed. */
        if (are_namesakes && (g_hash_table_contains(names_after, GUINT_TO_POINTER(name_of(older))) ||
                              g_hash_table_contains(names_before, GUINT_TO_POINTER(name_of(newer)))))
            continue;
        if (candidate.likeness < likeness_needed(older, newer, same_file) &&
            !(are_namesakes && differ_only_in_first_line(older, newer)))
            continue;
        if (same_bare_name)
            candidate.likeness +=
                SAME_NAME_BONUS * full_names_likeness(&older->function->full_name, &newer->function->full_name);
        g_array_append_val(ranked, candidate);
    }
    candidates_sort(ranked);
    return ranked;
}

/* From the hash of a full name, and of a bare one, to a Body. */
static GHashTable *index_by_any_name(const GPtrArray *bodies) {
    GHashTable *by_name = index_by_full_name(bodies);
    for (unsigned i = 0; i < bodies->len; i++) {
        const char *bare = ((Body *)bodies->pdata[i])->function->name;
        g_hash_table_insert(by_name, GUINT_TO_POINTER(lexeme_hash(bare, strlen(bare))), bodies->pdata[i]);
    }
    return by_name;
}

/* False if no new function has this name. */
static bool take_function(GHashTable *new_by_name, uint32_t name, const Body *older, Body *into) {
    Body *found = g_hash_table_lookup(new_by_name, GUINT_TO_POINTER(name));
    for (unsigned i = 0; found && !found->partner && i < found->lines->len; i++)
        body_add_line(into, *body_line(found, i));
    if (found)
        found->partner = older;
    return found != NULL;
}

/*
 * As one body: the new functions that the partner of `older` calls, and one that has kept the name of `older`. A call
 * means the function of the caller's own class or namespace, if that has one.
 */
static Body *take_offshoots(const Body *older, GHashTable *new_by_name) {
    const Body *caller = older->partner;
    Body *offshoots = body_new(NULL, caller->lexemes);
    take_function(new_by_name, name_of(older), older, offshoots);
    unsigned end = body_line(caller, caller->lines->len - 1)->end_lexeme;
    for (unsigned i = caller->function->after_name; i < end; i++) {
        uint32_t word = lexeme_at(caller->lexemes, i)->hash;
        if (!take_function(new_by_name, full_name_with(caller->function->scope, word).hash, older, offshoots))
            take_function(new_by_name, word, older, offshoots);
    }
    return offshoots;
}

/* A function may have been split. A new one that is merely a copy of it is no offshoot, since it is not called. */
static void pair_split(const GPtrArray *before, const GPtrArray *after, LinePlace *places) {
    g_autoptr(GPtrArray) added = unpaired(after);
    g_autoptr(GHashTable) new_by_name = index_by_any_name(added);
    for (unsigned i = 0; i < before->len; i++) {
        const Body *older = before->pdata[i];
        if (!older->partner || !*older->partner->function->name)
            continue;
        g_autoptr(Body) gone = body_new(NULL, older->lexemes);
        for (unsigned j = 0; j < older->lines->len; j++)
            if (places[body_line(older, j)->number].fate == LINE_GONE)
                body_add_line(gone, *body_line(older, j));
        g_autoptr(Body) offshoots = gone->lines->len ? take_offshoots(older, new_by_name) : NULL;
        if (offshoots && offshoots->lines->len)
            lines_pair(gone, offshoots, true, places);
    }
}

static void pair_changed(const GPtrArray *before, const GPtrArray *after, bool same_file, LinePlace *places) {
    g_autoptr(GArray) ranked = rank_pairs(before, after, same_file);
    for (unsigned i = 0; i < ranked->len; i++) {
        const Candidate *candidate = &g_array_index(ranked, Candidate, i);
        Body *older = before->pdata[candidate->before], *newer = after->pdata[candidate->after];
        if (older->partner || newer->partner)
            continue;
        /* With another file, another name and another text, nothing would be left to call it the same line. */
        lines_pair(older, newer, same_file || bodies_share_name(older, newer), places);
        older->partner = newer;
        newer->partner = older;
    }
}

SourceDiff *source_diff_new(SourceText *before, SourceText *after) {
    SourceDiff *diff = g_new(SourceDiff, 1);
    diff->line_count = source_text_line_count(before);
    diff->places = g_new0(LinePlace, diff->line_count + 1);
    if (MAX(diff->line_count, source_text_line_count(after)) > MAX_LINES)
        return diff;
    g_autoptr(GPtrArray) all_before = bodies_read(before);
    g_autoptr(GPtrArray) all_after = bodies_read(after);
    pair_unchanged(all_before, all_after, diff->places);
    g_autoptr(GPtrArray) changed_before = unpaired(all_before);
    g_autoptr(GPtrArray) changed_after = unpaired(all_after);
    bool same_file =
        g_str_equal(source_text_path(before), source_text_path(after)) || is_mostly_unchanged(all_before, all_after);
    pair_changed(changed_before, changed_after, same_file, diff->places);
    if (same_file)
        pair_split(changed_before, changed_after, diff->places);
    return diff;
}

void source_diff_free(SourceDiff *diff) {
    if (diff)
        g_free(diff->places);
    g_free(diff);
}

LinePlace source_diff_follow(const SourceDiff *diff, int line) {
    return diff->places[line >= 1 && line <= diff->line_count ? line : 0];
}

bool source_diff_is_replaced(const SourceDiff *diff, int line, int new_line) {
    int above = line, below = line;
    while (above > 0 && source_diff_follow(diff, above).fate == LINE_GONE)
        above--;
    while (below <= diff->line_count && source_diff_follow(diff, below).fate == LINE_GONE)
        below++;
    return source_diff_follow(diff, above).last_line < new_line && new_line < source_diff_follow(diff, below).line;
}

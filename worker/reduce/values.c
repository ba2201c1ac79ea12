#include "worker/reduce/values.h"

#include "base/hash.h"
#include "worker/reduce/needs.h"
#include "worker/reduce/syntax.h"

#include <stdio.h>

#define MARK "@warpwatch-value"

/* WARPWATCH_SHOW takes an expression of any type, and prints it if it is a whole number or a launch's dimensions. */
static const char PRELUDE[] =
    "#ifndef WARPWATCH_SHOW\n"
    "int warpwatch_print(int, const char *, ...) __asm__(\"dprintf\");\n"
    "#define WARPWATCH_NUMBER(id, n) warpwatch_print(2, \"\\n" MARK " %d %lld\\n\", id, (long long)(n))\n"
    "#ifdef __cplusplus\n"
    "template <class T> static void warpwatch_show(int, const T &) {}\n"
    "#define WARPWATCH_TYPE(T) static inline void warpwatch_show(int id, T n) { WARPWATCH_NUMBER(id, n); }\n"
    "WARPWATCH_TYPE(int) WARPWATCH_TYPE(unsigned) WARPWATCH_TYPE(long) WARPWATCH_TYPE(unsigned long)\n"
    "WARPWATCH_TYPE(long long) WARPWATCH_TYPE(unsigned long long) WARPWATCH_TYPE(short) WARPWATCH_TYPE(bool)\n"
    "#ifdef __CUDACC__\n"
    "static inline void warpwatch_show(int id, dim3 d) {\n"
    "    warpwatch_print(2, d.y * d.z == 1 ? \"\\n" MARK " %d %u\\n\" : \"\\n" MARK " %d dim3(%u, %u, %u)\\n\",\n"
    "                    id, d.x, d.y, d.z);\n"
    "}\n"
    "#endif\n"
    "#define WARPWATCH_SHOW(id, ...) warpwatch_show(id, (__VA_ARGS__))\n"
    "#else\n"
    "#define WARPWATCH_WHOLE(e, yes, no) _Generic((e), int: yes, unsigned: yes, long: yes, unsigned long: yes, \\\n"
    "    long long: yes, unsigned long long: yes, short: yes, default: no)\n"
    "#define WARPWATCH_SHOW(id, e) if (WARPWATCH_WHOLE(e, 1, 0)) WARPWATCH_NUMBER(id, WARPWATCH_WHOLE(e, (e), 0))\n"
    "#endif\n"
    "#endif\n";

enum { MAX_WATCHED = 200, WORTH_A_SHOT = 8 };

typedef struct {
    uint32_t first_id, last_id; /* of the expression that a value would replace */
    int first, end;             /* what is printed for it: itself, or the variable that it initialises */
    int before;                 /* the token before which that happens */
    /* A program that goes on after its fault may have had the value that matters at first, and not at last. */
    char *earliest, *latest;
    bool has_varied;
} Watched;

struct Values {
    GArray *program; /* optional: the one that prints */
    GArray *watched; /* of Watched */
};

static void watched_clear(void *watched) {
    g_free(((Watched *)watched)->earliest);
    g_free(((Watched *)watched)->latest);
}

static void watch(Values *values, const Outline *outline, int first, int end, Watched printed) {
    printed.first_id = outline->tokens[first].id;
    printed.last_id = outline->tokens[end - 1].id;
    bool is_value = true;
    for (int at = first; at < end; at++)
        is_value &= outline->tokens[at].kind == TOKEN_LITERAL || token_is(outline, at, "dim3 ( , )") ||
                    (at == first && token_is(outline, at, "-"));
    if (values->watched->len < MAX_WATCHED && !is_value)
        g_array_append_val(values->watched, printed);
}

/* Whether it can be worked out once more without changing anything, as far as its looks tell. */
static bool is_harmless(const Outline *outline, int first, int end) {
    for (int at = first; at < end; at++) {
        int open = token_call(outline, at);
        bool is_getter = token_is(outline, at - 1, ". ->") && token_is(outline, open + 1, ")");
        if (token_is(outline, at, ASSIGNMENTS " { ++ -- new ...") || outline->tokens[at].kind == TOKEN_DIRECTIVE ||
            (open != NONE && !is_getter && !token_is(outline, at, "min max dim3 static_cast")))
            return false;
    }
    return first < end && !token_is(outline, first, "& [") && !token_is(outline, end - 1, "* & >");
}

/* Also its variables one by one, for when the whole has to stay, as when a macro in it depends on the toolkit. */
static void watch_argument(Values *values, const Outline *outline, int first, int end, int statement) {
    watch(values, outline, first, end, (Watched){.first = first, .end = end, .before = statement});
    for (int at = first; end - first > 1 && at < end; at = token_skip(outline, at))
        if (token_is_name(outline, at) && g_ascii_islower(*outline->tokens[at].text) &&
            !token_is(outline, at - 1, ". -> ::") && (at + 1 == end || token_is(outline, at + 1, "+ - * / %")))
            watch(values, outline, at, at + 1, (Watched){.first = at, .end = at + 1, .before = statement});
}

static void watch_arguments(Values *values, const Outline *outline, int statement) {
    const Node *node = &outline->nodes[statement];
    for (int at = node->first + 1; at < node->end; at++) {
        bool is_call =
            token_is(outline, at, "(") && (token_is_name(outline, at - 1) || token_is(outline, at - 1, "> >>>"));
        bool is_length = token_is(outline, at, "[") && token_find(outline, node->first, at, "new") < at;
        if (outline->node_of[at] != statement || outline->partner[at] < at ||
            !(is_call || is_length || token_is(outline, at, "<<<")))
            continue;
        g_autoptr(GArray) starts = list_starts(outline, at);
        for (unsigned i = 0; i + 1 < starts->len; i++) {
            int first = int_at(starts, i), end = int_at(starts, i + 1) - 1;
            if (is_harmless(outline, first, end))
                watch_argument(values, outline, first, end, node->first);
        }
    }
}

/* The statement, and the variables that were declared before it in the blocks around it. */
static void watch_statement(Values *values, const Outline *outline, int statement, bool *is_seen) {
    if (outline->nodes[outline->nodes[statement].parent].kind == NODE_BLOCK)
        watch_arguments(values, outline, statement);
    for (int index = node_function(outline, statement) + 1; index < statement; index++) {
        const Node *node = &outline->nodes[index], *holder = node_holder(outline, node);
        const Node *block = &outline->nodes[holder->parent];
        if (is_seen[index] || holder->kind != NODE_DECLARATION || block->kind != NODE_BLOCK ||
            block->after <= statement || !node_is_variable(outline, index) || !token_is(outline, node->name + 1, "="))
            continue;
        is_seen[index] = true;
        watch(values, outline, node->name + 2, node->end - (node == holder),
              (Watched){.first = node->name, .end = node->name + 1, .before = holder->end});
    }
}

static GArray *instrument(const Values *values, const Outline *outline) {
    GArray *tokens = tokens_new();
    for (int at = 0; at < outline->token_count; at++) {
        for (unsigned i = 0; token_is(outline, at - 1, "; { } :") && i < values->watched->len; i++) {
            const Watched *watched = &g_array_index(values->watched, Watched, i);
            if (watched->before != at)
                continue;
            g_autofree char *start = g_strdup_printf("WARPWATCH_SHOW(%u,", i);
            tokens_add_text(tokens, outline, start);
            tokens_add_range(tokens, outline, watched->first, watched->end);
            tokens_add_text(tokens, outline, ");");
        }
        tokens_add_range(tokens, outline, at, at + 1);
        if (outline->tokens[at].kind == TOKEN_FILE)
            tokens_add_text(tokens, outline, PRELUDE);
    }
    return tokens;
}

Values *values_new(const Program *program) {
    const Outline *outline = program->outline;
    Values *values = g_new0(Values, 1);
    values->watched = g_array_new(false, false, sizeof(Watched));
    g_array_set_clear_func(values->watched, watched_clear);
    g_autofree bool *is_seen = g_new0(bool, outline->node_count);
    g_autofree double *needs = needs_of_anchors(program);
    for (int index = 0; index < outline->node_count; index++) {
        const Node *node = &outline->nodes[index];
        if (needs[index] > 0 && node->is_local && (node->kind == NODE_STATEMENT || node->kind == NODE_DECLARATION) &&
            runs_on_the_host(outline, index))
            watch_statement(values, outline, index, is_seen);
    }
    values->program = values->watched->len ? instrument(values, outline) : NULL;
    return values;
}

void values_free(Values *values) {
    if (!values)
        return;
    g_clear_pointer(&values->program, g_array_unref);
    g_array_unref(values->watched);
    g_free(values);
}

GArray *values_program(const Values *values) {
    return values->program;
}

void values_read(Values *values, const char *output) {
    for (const char *at = output; (at = strstr(at, MARK)); at++) {
        g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
        unsigned index;
        char text[64];
        if (sscanf(line, MARK " %u %63[-0-9dim(), ]", &index, text) != 2 || index >= values->watched->len)
            continue;
        Watched *watched = &g_array_index(values->watched, Watched, index);
        watched->earliest = watched->earliest ?: g_strdup(text);
        watched->has_varied |= !g_str_equal(watched->earliest, text);
        g_free(watched->latest);
        watched->latest = g_strdup(text);
    }
}

static void add_cut(CutList *list, int first, int end, const char *value, double risk) {
    Cut *cut = cut_add(list, "value", first, risk);
    cut->key = hash_text(hash_number(cut->key, list->outline->tokens[end - 1].id), value);
    cut_replace_with(list, first, end, value);
    cut->turn = risk < 0.5 ? TURN_OF_VALUES : TURN_OF_OTHERS;
}

void cuts_of_values(CutList *list, const Values *values) {
    const Outline *outline = list->outline;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (int at = 0; at < outline->token_count; at++)
        g_hash_table_insert(places, GUINT_TO_POINTER(outline->tokens[at].id), GINT_TO_POINTER(at));
    for (unsigned i = 0; i < values->watched->len; i++) {
        const Watched *watched = &g_array_index(values->watched, Watched, i);
        int first = GPOINTER_TO_INT(g_hash_table_lookup(places, GUINT_TO_POINTER(watched->first_id)));
        int last = GPOINTER_TO_INT(g_hash_table_lookup(places, GUINT_TO_POINTER(watched->last_id)));
        if (!watched->latest || !first || last < first || outline->node_of[first] != outline->node_of[last] ||
            list->needs[outline->node_of[first]] < LIKELY_TO_STAY)
            continue;
        /* One number for many, in a helper that all share, is a long shot that only a large gain is worth. */
        bool is_worth_a_shot = cut_list_weight(list, first, last + 1) >= WORTH_A_SHOT;
        add_cut(list, first, last + 1, watched->latest, !watched->has_varied ? 0.03 : is_worth_a_shot ? 0.15 : 0.6);
        if (!g_str_equal(watched->earliest, watched->latest))
            add_cut(list, first, last + 1, watched->earliest, 0.6);
    }
}

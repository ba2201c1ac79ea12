#include "worker/reduce/locks.h"

#define TAKING                                                                                                         \
    "lock try_lock lock_shared mtx_lock pthread_mutex_lock pthread_mutex_trylock pthread_spin_lock "                   \
    "pthread_rwlock_rdlock pthread_rwlock_wrlock"
#define RELEASING "unlock unlock_shared mtx_unlock pthread_mutex_unlock pthread_spin_unlock pthread_rwlock_unlock"
#define SCOPED "lock_guard unique_lock scoped_lock shared_lock"

enum { TAKES = 1, RELEASES = 2, MAX_WRAPPER_DEPTH = 4 };

/* A name must be called, since `lock` is also what a mutex is named. */
static int effect_of_calls(const Token *tokens, int count) {
    int effect = 0;
    for (int at = 0; at + 1 < count; at++)
        if (g_str_equal(tokens[at + 1].text, "("))
            effect |= is_one_of(tokens[at].text, TAKING) ? TAKES : is_one_of(tokens[at].text, RELEASING) ? RELEASES : 0;
    return effect;
}

/* The library's types, or a variable as in `MutexLock lock(&m)`. */
static bool is_scoped_lock(const Outline *outline, int at) {
    const Node *node = &outline->nodes[outline->node_of[at]];
    return token_is(outline, at, SCOPED) ||
           (node->is_local && node->name == at && token_is(outline, at, "lock") && token_is(outline, at + 1, "("));
}

/* Of the library's locks at a token, which may be a macro's whole definition. */
static int effect_at(const Outline *outline, int at) {
    if (is_scoped_lock(outline, at))
        return TAKES | RELEASES;
    if (!is_directive(&outline->tokens[at], "define"))
        return effect_of_calls(&outline->tokens[at], MIN(outline->token_count - at, 2));
    g_autoptr(GArray) inner = tokens_of_directive(outline->pool, &outline->tokens[at]);
    return effect_of_calls((const Token *)inner->data, (int)inner->len);
}

static bool may_wrap(const Node *node) {
    return node->kind == NODE_FUNCTION || node->kind == NODE_DIRECTIVE;
}

/* For each symbol: its effect if it is a wrapper, and else 0. `inner` is the same for the wrappers one level down. */
static int *find_wrappers(const Symbols *symbols, const int *inner) {
    const Outline *outline = symbols->outline;
    int *wrappers = g_new0(int, symbols->symbols->len + 1);
    for (int index = 0; index < outline->node_count; index++) {
        const Node *node = &outline->nodes[index];
        if (!may_wrap(node) || symbols->declares[index] == NONE)
            continue;
        int effect = 0;
        for (int at = node->first; at < node->end; at++)
            effect |= effect_at(outline, at);
        FOR_EACH_USE(symbols, node->first, node->end, use) {
            effect |= inner[use->symbol];
        }
        /* A guard's constructor and destructor share their symbol, which so gets both effects. */
        if (effect != (TAKES | RELEASES))
            wrappers[symbols->declares[index]] |= effect;
    }
    return wrappers;
}

/* Adds the wrappers that it uses to `open`. */
static void pin_locks_in(const Symbols *symbols, const Node *node, const int *wrappers, GArray *open,
                         GHashTable *pins) {
    const Outline *outline = symbols->outline;
    for (int at = node->first; at < node->end; at++)
        if (effect_at(outline, at))
            id_set_add(pins, outline, at, at + 1);
    FOR_EACH_USE(symbols, node->first, node->end, use) {
        if (!wrappers[use->symbol])
            continue;
        const GArray *declarations = symbol_at(symbols, use->symbol)->declarations;
        id_set_add(pins, outline, use->token, use->token + 1);
        g_array_append_vals(open, declarations->data, declarations->len);
    }
}

void pin_locks(const Program *program, GHashTable *pins) {
    const Outline *outline = program->outline;
    g_autofree int *wrappers = g_new0(int, program->symbols->symbols->len + 1);
    for (int depth = 0; depth < MAX_WRAPPER_DEPTH; depth++) {
        g_autofree int *inner = wrappers;
        wrappers = find_wrappers(program->symbols, inner);
    }
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(int));
    for (int index = 0; index < outline->node_count; index++) {
        const Node *node = &outline->nodes[index];
        if (node->kind == NODE_FUNCTION && program_is_anchored(program, node->first, node->end))
            g_array_append_val(open, index);
    }
    g_autofree bool *is_done = g_new0(bool, outline->node_count);
    for (unsigned i = 0; i < open->len; i++) {
        int index = int_at(open, i);
        if (!is_done[index] && may_wrap(&outline->nodes[index]))
            pin_locks_in(program->symbols, &outline->nodes[index], wrappers, open, pins);
        is_done[index] = true;
    }
}

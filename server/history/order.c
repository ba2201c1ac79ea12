#include "history/order.h"

int64_t position_at(int64_t time) {
    const int64_t limit = (int64_t)1 << 40;
    return CLAMP(time, -limit, limit) * POSITIONS_PER_SECOND;
}

typedef struct {
    CommitToPlace *commit;
    unsigned waiting; /* for this many parents */
    GSList *children;
} Pending;

int64_t positions_settle(GArray *commits) {
    g_autofree Pending *all = g_new0(Pending, commits->len);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < commits->len; i++) {
        all[i].commit = &g_array_index(commits, CommitToPlace, i);
        g_hash_table_insert(by_id, &all[i].commit->node.id, &all[i]);
    }

    GQueue ready = G_QUEUE_INIT;
    for (unsigned i = 0; i < commits->len; i++) {
        CommitToPlace *commit = all[i].commit;
        for (unsigned n = 0; n < commit->parents->len; n++) {
            const GraphNode *node = &g_array_index(commit->parents, GraphNode, n);
            Pending *parent = g_hash_table_lookup(by_id, &node->id);
            if (parent) {
                parent->children = g_slist_prepend(parent->children, &all[i]);
                all[i].waiting++;
            } else {
                commit->node.position = MAX(commit->node.position, node->position + 1);
            }
        }
        if (!all[i].waiting)
            g_queue_push_tail(&ready, &all[i]);
    }

    for (Pending *parent; (parent = g_queue_pop_head(&ready));) {
        for (GSList *link = parent->children; link; link = link->next) {
            Pending *child = link->data;
            child->commit->node.position = MAX(child->commit->node.position, parent->commit->node.position + 1);
            if (--child->waiting == 0)
                g_queue_push_tail(&ready, child);
        }
    }

    int64_t in_cycle = 0;
    for (unsigned i = 0; i < commits->len; i++) {
        g_slist_free(all[i].children);
        if (all[i].waiting && !in_cycle)
            in_cycle = all[i].commit->node.id;
    }
    return in_cycle;
}

typedef struct Vertex {
    GraphNode node;
    struct Vertex **parents; /* ended by NULL; itself NULL until loaded */
    uint64_t visited;        /* the last walk that came here */
    /* The last answer about this commit as the earlier one: every lane asks the same, and then of that one's child. */
    const struct Vertex *asked_from;
    bool answer;
} Vertex;

struct Ancestry {
    ParentLoader *load;
    void *context;
    GHashTable *vertices;
    uint64_t walks;
};

static void vertex_free(void *vertex) {
    g_free(((Vertex *)vertex)->parents);
    g_free(vertex);
}

Ancestry *ancestry_new(ParentLoader *load, void *context) {
    Ancestry *ancestry = g_new(Ancestry, 1);
    *ancestry = (Ancestry){load, context, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, vertex_free)};
    return ancestry;
}

void ancestry_free(Ancestry *ancestry) {
    g_hash_table_unref(ancestry->vertices);
    g_free(ancestry);
}

static Vertex *vertex_of(Ancestry *ancestry, GraphNode node) {
    Vertex *vertex = g_hash_table_lookup(ancestry->vertices, &node.id);
    if (!vertex) {
        vertex = g_new0(Vertex, 1);
        vertex->node = node;
        g_hash_table_insert(ancestry->vertices, &vertex->node.id, vertex);
    }
    return vertex;
}

static Vertex **parents_of(Ancestry *ancestry, Vertex *vertex) {
    if (!vertex->parents) {
        g_autoptr(GArray) nodes = ancestry->load(ancestry->context, vertex->node.id);
        vertex->parents = g_new0(Vertex *, nodes->len + 1);
        for (unsigned i = 0; i < nodes->len; i++)
            vertex->parents[i] = vertex_of(ancestry, g_array_index(nodes, GraphNode, i));
    }
    return vertex->parents;
}

static bool walk(Ancestry *ancestry, Vertex *from, const Vertex *goal, int64_t floor) {
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, from);
    ancestry->walks++;
    while (stack->len) {
        Vertex *vertex = g_ptr_array_steal_index_fast(stack, stack->len - 1);
        if (vertex->visited == ancestry->walks || vertex->node.position < floor)
            continue;
        vertex->visited = ancestry->walks;
        if (vertex == goal->asked_from && goal->answer)
            return true;
        if (vertex == goal->asked_from)
            continue;
        /* A commit without parents may be the edge of a shallow clone: anything older could lie behind it. */
        if (vertex == goal || !*parents_of(ancestry, vertex))
            return true;
        for (Vertex **parent = vertex->parents; *parent; parent++)
            g_ptr_array_add(stack, *parent);
    }
    return false;
}

bool ancestry_may_descend(Ancestry *ancestry, GraphNode later, GraphNode earlier, int64_t floor) {
    if (!later.id || !earlier.id)
        return true;
    Vertex *from = vertex_of(ancestry, later), *goal = vertex_of(ancestry, earlier);
    if (goal->asked_from != from)
        goal->answer = walk(ancestry, from, goal, floor);
    goal->asked_from = from;
    return goal->answer;
}

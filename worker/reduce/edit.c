#include "worker/reduce/edit.h"

enum { MAX_SWEEPS = 8 };

/* What becomes of one token. */
typedef struct {
    bool is_removed;
    bool is_item;           /* it is the last of an item that went, so a comma goes too */
    const GArray *inserted; /* optional: what comes in its place */
} TokenChange;

typedef struct {
    int token;
    TokenChange before;
} Undo;

struct Edit {
    const Program *program;
    const Outline *outline;
    TokenChange *changes;
    GArray *undo; /* of Undo, for the cut that is being made */
    GArray *empty_block, *zero;
    GHashTable *copied;   /* the ids of the tokens that its cuts insert */
    GHashTable *orphaned; /* the ids of the uses of what they have undeclared */
    bool *is_garbage;     /* NULL until find_garbage */
};

Edit *edit_new(const Program *program) {
    Edit *edit = g_new(Edit, 1);
    *edit = (Edit){program,
                   program->outline,
                   g_new0(TokenChange, program->outline->token_count + 1),
                   g_array_new(false, false, sizeof(Undo)),
                   tokens_new(),
                   tokens_new(),
                   g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL)};
    tokens_add_text(edit->empty_block, edit->outline, "{}");
    tokens_add_text(edit->zero, edit->outline, program->is_c ? "0" : "{}");
    return edit;
}

void edit_free(Edit *edit) {
    if (!edit)
        return;
    g_free(edit->changes);
    g_array_unref(edit->undo);
    g_array_unref(edit->empty_block);
    g_array_unref(edit->zero);
    g_hash_table_unref(edit->copied);
    g_hash_table_unref(edit->orphaned);
    g_free(edit->is_garbage);
    g_free(edit);
}

static bool replace(Edit *edit, Splice splice) {
    if (program_is_pinned(edit->program, splice.first, splice.end))
        return false;
    for (int at = splice.first; at < splice.end; at++) {
        g_array_append_vals(edit->undo, &(Undo){at, edit->changes[at]}, 1);
        edit->changes[at] =
            (TokenChange){true, splice.is_item && at == splice.end - 1, at == splice.first ? splice.tokens : NULL};
    }
    return true;
}

/* An unwrapped statement has lost its ends, and keeps its middle. */
static bool is_gone(const Edit *edit, int first, int end) {
    for (int at = first; at < end; at++)
        if (!edit->changes[at].is_removed)
            return false;
    return true;
}

static bool node_is_gone(const Edit *edit, int node) {
    return is_gone(edit, edit->outline->nodes[node].first, edit->outline->nodes[node].end);
}

static bool all_items_are_gone(const Edit *edit, int parent) {
    FOR_EACH_CHILD(edit->outline, parent, child) {
        if (!node_is_gone(edit, child))
            return false;
    }
    return true;
}

/* An `if` can't be without its branch, nor a declaration without a variable. */
static bool remove_tokens_of(Edit *edit, int index) {
    const Outline *outline = edit->outline;
    const Node *node = &outline->nodes[index], *parent = &outline->nodes[node->parent];
    Splice splice = {node->first, node->end, .is_item = node->kind == NODE_ITEM};
    if (parent->kind == NODE_CONTROL && token_is(outline, node->first - 1, "else"))
        splice.first--;
    else if (parent->kind == NODE_CONTROL)
        splice.tokens = edit->empty_block;
    return replace(edit, splice) && (node->kind != NODE_ITEM || parent->kind != NODE_DECLARATION ||
                                     !all_items_are_gone(edit, node->parent) || remove_tokens_of(edit, node->parent));
}

static bool is_undeclared(const Edit *edit, const Symbol *symbol) {
    for (unsigned i = 0; i < symbol->declarations->len; i++)
        if (!node_is_gone(edit, int_at(symbol->declarations, i)))
            return false;
    return true;
}

/* Adds the tokens that use what the nodes in this one had declared. */
static void add_orphans(const Edit *edit, int index, GArray *orphans) {
    for (int node = index; node < edit->outline->nodes[index].after; node++) {
        const Symbol *symbol = symbol_of(edit->program->symbols, node);
        if (symbol && is_undeclared(edit, symbol))
            g_array_append_vals(orphans, symbol->uses->data, symbol->uses->len);
    }
}

/* A bare zero is no reference, and gives a lambda or an `auto` function no type. */
static bool return_zero(Edit *edit, const Node *statement) {
    const Node *nodes = edit->outline->nodes, *body = statement;
    while (!body->is_body && body->parent > 0)
        body = &nodes[body->parent];
    const Node *function = &nodes[body->parent];
    return function->kind == NODE_FUNCTION &&
           token_find(edit->outline, function->first, body->first, "auto &") == body->first &&
           replace(edit, (Splice){statement->first + 1, statement->end - 1, edit->zero});
}

static bool remove_with_users(Edit *edit, int index) {
    const Outline *outline = edit->outline;
    g_autoptr(GArray) orphans = g_array_new(false, false, sizeof(int));
    if (!remove_tokens_of(edit, index))
        return false;
    add_orphans(edit, index, orphans);
    for (unsigned i = 0; i < orphans->len; i++) {
        if (edit->changes[int_at(orphans, i)].is_removed)
            continue;
        int user = outline->node_of[int_at(orphans, i)];
        while (outline->nodes[user].kind == NODE_PARAMETER)
            user = outline->nodes[user].parent;
        const Node *node = &outline->nodes[user];
        bool is_made =
            token_is(outline, node->first, "return") ? return_zero(edit, node) : remove_tokens_of(edit, user);
        if (!is_made)
            return false;
        add_orphans(edit, user, orphans);
    }
    return true;
}

static const bool *find_garbage(Edit *edit) {
    if (!edit->is_garbage)
        edit->is_garbage = program_garbage(edit->program, NULL);
    return edit->is_garbage;
}

/* The garbage that a node is, or is in; else NONE. */
static int garbage_around(Edit *edit, int node) {
    while (node != NONE && !find_garbage(edit)[node])
        node = edit->outline->nodes[node].parent;
    return node;
}

/* If nothing but garbage declares the symbol, adds the nodes that declare it, use it or are its methods. */
static void add_dependants(Edit *edit, int index, GArray *nodes) {
    const Symbol *symbol = symbol_at(edit->program->symbols, index);
    for (unsigned i = 0; i < symbol->declarations->len; i++)
        if (garbage_around(edit, int_at(symbol->declarations, i)) == NONE)
            return;
    g_array_append_vals(nodes, symbol->declarations->data, symbol->declarations->len);
    g_array_append_vals(nodes, symbol->methods->data, symbol->methods->len);
    for (unsigned i = 0; i < symbol->uses->len; i++)
        g_array_append_val(nodes, edit->outline->node_of[int_at(symbol->uses, i)]);
}

/* Takes along the garbage that would not build without it, so that any choice of these cuts leaves a sound program. */
static bool remove_garbage(Edit *edit, int first) {
    const Symbols *symbols = edit->program->symbols;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) nodes = g_array_append_val(g_array_new(false, false, sizeof(int)), first);
    for (unsigned i = 0; i < nodes->len; i++) {
        int garbage = garbage_around(edit, int_at(nodes, i));
        if (garbage == NONE || node_is_gone(edit, garbage))
            continue;
        if (!remove_tokens_of(edit, garbage))
            return false;
        for (int node = garbage; node < edit->outline->nodes[garbage].after; node++) {
            const int tied[] = {symbols->declares[node], symbols->owner[node]};
            for (size_t j = 0; j < G_N_ELEMENTS(tied); j++)
                if (tied[j] != NONE && g_hash_table_add(seen, GINT_TO_POINTER(tied[j])))
                    add_dependants(edit, tied[j], nodes);
        }
    }
    return true;
}

static bool remove_node(Edit *edit, const Cut *cut) {
    switch (cut->extent) {
    case WITH_GARBAGE:
        return remove_garbage(edit, cut->node);
    case WITH_USERS:
        return remove_with_users(edit, cut->node);
    default:
        return remove_tokens_of(edit, cut->node);
    }
}

static bool is_touched(const Edit *edit, const Splice *splice) {
    for (int at = splice->first; at < splice->end; at++)
        if (edit->changes[at].is_removed)
            return true;
    return false;
}

bool edit_covers(const Edit *edit, const Cut *cut) {
    if (cut->node != NONE)
        return node_is_gone(edit, cut->node);
    const Splice *first = &g_array_index(cut->splices, Splice, 0);
    return is_gone(edit, first->first, first->end);
}

/* Of int: the uses of the names whose declarations the cut that is being made has removed. */
static GArray *new_orphans(const Edit *edit) {
    GArray *orphans = g_array_new(false, false, sizeof(int));
    for (unsigned i = 0; i < edit->undo->len; i++) {
        int at = g_array_index(edit->undo, Undo, i).token, node = edit->outline->node_of[at];
        const Symbol *symbol = edit->outline->nodes[node].name == at ? symbol_of(edit->program->symbols, node) : NULL;
        if (symbol && symbol->declarations->len == 1)
            g_array_append_vals(orphans, symbol->uses->data, symbol->uses->len);
    }
    return orphans;
}

/* One cut may copy a use of a name, as inlining does, whose declaration another deletes. False if this one and an
 * earlier one do; else it notes what this one has done. */
static bool note_copies(Edit *edit, const Cut *cut) {
    g_autoptr(GArray) orphans = new_orphans(edit), copies = tokens_new();
    for (unsigned i = 0; i < cut->splices->len; i++) {
        const GArray *inserted = g_array_index(cut->splices, Splice, i).tokens;
        if (inserted)
            g_array_append_vals(copies, inserted->data, inserted->len);
    }
    for (unsigned i = 0; i < orphans->len; i++)
        if (id_set_has(edit->copied, &edit->outline->tokens[int_at(orphans, i)]))
            return false;
    for (unsigned i = 0; i < copies->len; i++)
        if (id_set_has(edit->orphaned, &g_array_index(copies, Token, i)))
            return false;
    for (unsigned i = 0; i < orphans->len; i++)
        id_set_add(edit->orphaned, edit->outline, int_at(orphans, i), int_at(orphans, i) + 1);
    for (unsigned i = 0; i < copies->len; i++)
        g_hash_table_add(edit->copied, GUINT_TO_POINTER(g_array_index(copies, Token, i).id));
    return true;
}

EditOutcome edit_add(Edit *edit, const Cut *cut) {
    const Splice *splices = (const Splice *)cut->splices->data;
    if (edit_covers(edit, cut))
        return EDIT_OVERLAPS;
    for (unsigned i = 0; i < cut->splices->len; i++)
        if (is_touched(edit, &splices[i]))
            return EDIT_OVERLAPS;
    g_array_set_size(edit->undo, 0);
    bool is_possible = true;
    for (unsigned i = 0; i < cut->splices->len; i++)
        is_possible = is_possible && replace(edit, splices[i]);
    if (is_possible && cut->node != NONE)
        is_possible = remove_node(edit, cut);
    EditOutcome outcome = !is_possible ? EDIT_IMPOSSIBLE : note_copies(edit, cut) ? EDIT_MADE : EDIT_OVERLAPS;
    for (unsigned i = edit->undo->len; outcome != EDIT_MADE && i-- > 0;)
        edit->changes[g_array_index(edit->undo, Undo, i).token] = g_array_index(edit->undo, Undo, i).before;
    return outcome;
}

/* Tokens that have just been left out. */
typedef struct {
    bool is_open;
    bool spaced; /* the first of them */
} Gap;

/* What follows a gap takes over its spacing, so that `f(a + b)` becomes `f(b)` and `x = -y` becomes `x = y`. */
static void append(GArray *tokens, const Token *first, unsigned count, Gap *gap) {
    bool follows_word = tokens->len && g_array_index(tokens, Token, tokens->len - 1).kind == TOKEN_WORD;
    g_array_append_vals(tokens, first, count);
    if (count && gap->is_open && !(follows_word && first->kind == TOKEN_MARK) && !is_one_of(first->text, ">>> > . ->"))
        g_array_index(tokens, Token, tokens->len - count).spaced = gap->spaced;
    gap->is_open = gap->is_open && !count;
}

static GArray *apply(const Edit *edit) {
    const Outline *outline = edit->outline;
    GArray *tokens = tokens_new();
    Gap gap = {0};
    for (int at = 0; at < outline->token_count; at++) {
        const TokenChange *change = &edit->changes[at];
        if (!change->is_removed) {
            append(tokens, &outline->tokens[at], 1, &gap);
            continue;
        }
        if (!gap.is_open)
            gap = (Gap){true, outline->tokens[at].spaced};
        if (change->inserted) {
            append(tokens, (const Token *)change->inserted->data, change->inserted->len, &gap);
            while (edit->changes[at + 1].is_removed && !edit->changes[at + 1].inserted &&
                   !edit->changes[at + 1].is_item)
                at++;
        } else if (change->is_item && token_is(outline, at + 1, ",") && !edit->changes[at + 1].is_removed) {
            at++;
        } else if (change->is_item && is_one_of(g_array_index(tokens, Token, tokens->len - 1).text, ", :")) {
            g_array_set_size(tokens, tokens->len - 1);
            gap.is_open = false;
        }
    }
    return tokens;
}

/* With all that is inside it. Else a wrong guess that it is garbage would spoil every candidate. */
static GHashTable *garbage_ids(Edit *edit) {
    const Program *program = edit->program;
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    const bool *is_garbage = find_garbage(edit);
    for (int node = 0; node < program->outline->node_count; node++)
        if (is_garbage[node])
            id_set_add(ids, program->outline, program->outline->nodes[node].first, program->outline->nodes[node].end);
    return ids;
}

/* NULL if there is nothing to clear away. */
static GArray *sweep(const Edit *first_edit, GArray *tokens, GHashTable *spared) {
    g_autoptr(Program) program = program_new(first_edit->outline->pool, tokens, first_edit->program->anchors);
    g_autoptr(Edit) edit = edit_new(program);
    g_autofree bool *is_garbage = program_garbage(program, spared);
    for (int node = 0; node < program->outline->node_count; node++)
        if (is_garbage[node])
            remove_tokens_of(edit, node);
    return edit->undo->len ? apply(edit) : NULL;
}

GArray *edit_finish(Edit *edit) {
    g_autoptr(GHashTable) spared = garbage_ids(edit);
    GArray *tokens = apply(edit), *swept;
    for (int count = 0; count < MAX_SWEEPS && (swept = sweep(edit, tokens, spared)); count++) {
        g_array_unref(tokens);
        tokens = swept;
    }
    return tokens;
}

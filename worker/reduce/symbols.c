#include "worker/reduce/symbols.h"

/* What follows these is never the program's own, though it may have an `x` or a `size` too. */
#define FOREIGN_OWNERS "threadIdx blockIdx blockDim gridDim std thrust cub"

typedef struct {
    int symbol;
    int from, until; /* the tokens that see it */
} Local;

typedef struct {
    Symbols *table;
    GHashTable *globals; /* from a name to its symbol, plus one */
    GArray *locals;      /* of Local, by `from` */
    bool *is_declaring;  /* for each token */
} Binder;

bool node_is_main(const Outline *outline, int node) {
    return outline->nodes[node].kind == NODE_FUNCTION && token_is(outline, outline->nodes[node].name, "main");
}

int type_of_member(const Outline *outline, int node) {
    int parent = node_holder(outline, &outline->nodes[node])->parent;
    return parent != NONE && outline->nodes[parent].kind == NODE_TYPE ? parent : NONE;
}

bool node_is_member(const Outline *outline, int node) {
    return type_of_member(outline, node) != NONE;
}

bool node_is_enumerator(const Outline *outline, int index) {
    const Node *node = &outline->nodes[index];
    return node->kind == NODE_ITEM &&
           token_find(outline, outline->nodes[node->parent].first, node->first, "enum") < node->first;
}

bool node_is_variable(const Outline *outline, int index) {
    const Node *node = &outline->nodes[index];
    if (node->name == NONE || node->kind == NODE_ITEM || node->kind == NODE_PARAMETER)
        return node->name != NONE;
    return node->kind == NODE_DECLARATION && node->parameters == NONE &&
           !token_is(outline, node->first, "typedef using enum template") &&
           !token_is(outline, node->name - 1, "struct class");
}

const Node *declaration_of(const Symbols *symbols, int token) {
    FOR_EACH_USE(symbols, token, token + 1, use) {
        return &symbols->outline->nodes[int_at(symbol_at(symbols, use->symbol)->declarations, 0)];
    }
    return NULL;
}

static void symbol_clear(void *data) {
    g_array_unref(((Symbol *)data)->declarations);
    g_array_unref(((Symbol *)data)->uses);
    g_array_unref(((Symbol *)data)->methods);
}

static int add_symbol(Symbols *table, const char *name) {
    Symbol symbol = {name, g_array_new(false, false, sizeof(int)), g_array_new(false, false, sizeof(int)),
                     g_array_new(false, false, sizeof(int))};
    return (int)g_array_append_val(table->symbols, symbol)->len - 1;
}

static int find_global(const Binder *binder, const char *name) {
    return GPOINTER_TO_INT(g_hash_table_lookup(binder->globals, name)) - 1;
}

static const char *name_of(const Outline *outline, const Node *node) {
    if (node->kind != NODE_DIRECTIVE)
        return outline->tokens[node->name].text;
    return macro_name(outline->pool, &outline->tokens[node->first]);
}

static void declare(Binder *binder, int index) {
    const Outline *outline = binder->table->outline;
    const Node *node = &outline->nodes[index];
    const char *name = name_of(outline, node);
    bool is_local = node->is_local && node->kind != NODE_DIRECTIVE && !node_is_member(outline, index);
    int symbol = is_local ? NONE : find_global(binder, name);
    if (symbol == NONE)
        symbol = add_symbol(binder->table, name);
    if (is_local) {
        int scope = node_holder(outline, node)->parent;
        g_array_append_vals(binder->locals, &(Local){symbol, node->name, outline->nodes[scope].end}, 1);
    } else {
        g_hash_table_insert(binder->globals, (char *)name, GINT_TO_POINTER(symbol + 1));
    }
    binder->table->declares[index] = symbol;
    binder->is_declaring[node->name] = node->kind != NODE_DIRECTIVE;
    g_array_append_val(symbol_at(binder->table, symbol)->declarations, index);
}

/* A method's definition doesn't use its class: it is only of use while the class is. */
static void find_owner(Binder *binder, int index) {
    const Outline *outline = binder->table->outline;
    const Node *node = &outline->nodes[index];
    if (node->kind != NODE_FUNCTION)
        return;
    int scope = node->name == NONE ? token_find(outline, node->first, node->parameters, "operator") - 1
                                   : node->name - 1 - token_is(outline, node->name - 1, "~");
    int name = token_is(outline, scope - 1, ">") ? outline->partner[scope - 1] - 1 : scope - 1;
    if (!token_is(outline, scope, "::") || !token_is_word(outline, name))
        return;
    int owner = binder->table->owner[index] = find_global(binder, outline->tokens[name].text);
    binder->is_declaring[name] = true;
    if (owner != NONE)
        g_array_append_val(symbol_at(binder->table, owner)->methods, index);
}

static void add_use(Symbols *table, int token, int symbol) {
    if (symbol == NONE)
        return;
    g_array_append_vals(table->uses, &(Use){token, symbol}, 1);
    g_array_append_val(symbol_at(table, symbol)->uses, token);
}

/* `seen` holds the locals that are in scope, the innermost last. */
static int resolve(const Binder *binder, const GArray *seen, const char *name, int at) {
    for (unsigned i = seen->len; i-- > 0;) {
        const Local *local = &g_array_index(seen, Local, i);
        if (at < local->until && symbol_at(binder->table, local->symbol)->name == name)
            return local->symbol;
    }
    return find_global(binder, name);
}

static void bind_token(Binder *binder, const GArray *seen, int at) {
    const Outline *outline = binder->table->outline;
    const Token *token = &outline->tokens[at];
    if (token->kind == TOKEN_DIRECTIVE && !is_directive(token, "include")) {
        g_autoptr(GArray) words = tokens_of_directive(outline->pool, token);
        for (unsigned i = is_directive(token, "define") ? 2 : 1; i < words->len; i++)
            add_use(binder->table, at, resolve(binder, seen, g_array_index(words, Token, i).text, at));
    } else if (token->kind != TOKEN_WORD || binder->is_declaring[at]) {
        return;
    } else if (!token_is(outline, at - 1, ". -> ::")) {
        /* In `n(n)` among a constructor's initialisers, the first is the member. */
        const Node *node = &outline->nodes[outline->node_of[at]];
        bool is_member = node->kind == NODE_ITEM && node->first == at && node->name == NONE;
        add_use(binder->table, at,
                is_member ? find_global(binder, token->text) : resolve(binder, seen, token->text, at));
    } else if (!token_is(outline, at - 2, FOREIGN_OWNERS)) {
        add_use(binder->table, at, find_global(binder, token->text));
    }
}

static void bind_all(Binder *binder) {
    Symbols *table = binder->table;
    g_autoptr(GArray) seen = g_array_new(false, false, sizeof(Local));
    unsigned next_local = 0;
    for (int at = 0; at < table->outline->token_count; at++) {
        while (seen->len && g_array_index(seen, Local, seen->len - 1).until <= at)
            g_array_set_size(seen, seen->len - 1);
        while (next_local < binder->locals->len && g_array_index(binder->locals, Local, next_local).from <= at)
            g_array_append_val(seen, g_array_index(binder->locals, Local, next_local++));
        table->first_use[at] = (int)table->uses->len;
        bind_token(binder, seen, at);
    }
    table->first_use[table->outline->token_count] = (int)table->uses->len;
}

Symbols *symbols_new(const Outline *outline) {
    Symbols *table = g_new(Symbols, 1);
    *table = (Symbols){outline,
                       g_array_new(false, false, sizeof(Symbol)),
                       g_array_sized_new(false, false, sizeof(Use), 1),
                       g_new(int, outline->token_count + 1),
                       g_new(int, outline->node_count),
                       g_new(int, outline->node_count)};
    g_array_set_clear_func(table->symbols, symbol_clear);
    g_autoptr(GHashTable) globals = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) locals = g_array_new(false, false, sizeof(Local));
    g_autofree bool *is_declaring = g_new0(bool, outline->token_count + 1);
    Binder binder = {table, globals, locals, is_declaring};
    for (int node = 0; node < outline->node_count; node++) {
        table->declares[node] = table->owner[node] = NONE;
        if (outline->nodes[node].name != NONE)
            declare(&binder, node);
    }
    for (int node = 0; node < outline->node_count; node++)
        find_owner(&binder, node);
    bind_all(&binder);
    return table;
}

void symbols_free(Symbols *symbols) {
    if (!symbols)
        return;
    g_array_unref(symbols->symbols);
    g_array_unref(symbols->uses);
    g_free(symbols->first_use);
    g_free(symbols->declares);
    g_free(symbols->owner);
    g_free(symbols);
}

#include "worker/reduce/outline.h"

#include "worker/reduce/brackets.h"

#define TYPE_WORDS                                                                                                     \
    "auto bool char const constexpr double enum extern float inline int long register short signed static struct "     \
    "class union typedef typename unsigned void volatile mutable virtual explicit friend thread_local restrict "       \
    "__restrict__ __restrict __shared__ __device__ __host__ __global__ __constant__ __managed__ __forceinline__"
#define STATEMENT_WORDS                                                                                                \
    "break case catch continue default delete do else for goto if new return sizeof switch throw try while using "     \
    "namespace template operator this static_assert asm public private protected true false nullptr"
/* Words whose parentheses are no function's parameters. */
#define ATTRIBUTES "__attribute__ __launch_bounds__ __cluster_dims__ __align__ __declspec alignas decltype noexcept"

enum { MAX_DEPTH = 200 };

typedef struct {
    Outline *outline;
    GArray *nodes;
    int parent, depth;
    GHashTable *statement_macros; /* the names of those that are whole statements */
} Reader;

static int read_statement(Reader *reader, int at, int end);
static int read_declaration(Reader *reader, int at, int end);

bool token_is_name(const Outline *outline, int at) {
    return token_is_word(outline, at) && !token_is(outline, at, TYPE_WORDS " " STATEMENT_WORDS " " ATTRIBUTES);
}

int token_find(const Outline *outline, int first, int end, const char *words) {
    while (first < end && !token_is(outline, first, words))
        first = token_skip(outline, first);
    return MIN(first, end);
}

bool token_is_upper_case(const Outline *outline, int at) {
    return token_is_word(outline, at) && !strpbrk(outline->tokens[at].text, G_CSET_a_2_z);
}

static bool opens(const Outline *outline, int at, const char *brackets) {
    return token_is(outline, at, brackets) && outline->partner[at] > at;
}

int token_call(const Outline *outline, int at) {
    if (!token_is_name(outline, at++))
        return NONE;
    if (opens(outline, at, "<"))
        at = token_skip(outline, at);
    if (opens(outline, at, "<<<"))
        at = token_skip(outline, at);
    return opens(outline, at, "(") ? at : NONE;
}

bool range_has_call(const Outline *outline, int first, int end) {
    for (int at = first; at < end; at++)
        if (token_call(outline, at) != NONE || token_is(outline, at, "new"))
            return true;
    return false;
}

int node_function(const Outline *outline, int node) {
    while (node != NONE && outline->nodes[node].kind != NODE_FUNCTION)
        node = outline->nodes[node].parent;
    return node;
}

static Node *current(const Reader *reader) {
    return &g_array_index(reader->nodes, Node, reader->parent);
}

/* The node stays the current one until `leave`. */
static Node *enter(Reader *reader, NodeKind kind, int first) {
    Node node = {kind, first, .parent = reader->parent, .name = NONE, .parameters = NONE, .brace = NONE};
    node.is_local = node.parent != NONE && (current(reader)->is_local || kind == NODE_BLOCK || kind == NODE_PARAMETER);
    reader->parent = (int)reader->nodes->len;
    reader->depth++;
    g_array_append_val(reader->nodes, node);
    return current(reader);
}

static int leave(Reader *reader, int end) {
    Node *node = current(reader);
    node->end = end;
    node->after = (int)reader->nodes->len;
    reader->parent = node->parent;
    reader->depth--;
    return end;
}

static int add_leaf(Reader *reader, NodeKind kind, int first, int end, int name) {
    enter(reader, kind, first)->name = name;
    return leave(reader, end);
}

/* In `const std::vector<int> &sizes = …` it is `sizes`: the last of two or more words before anything else comes. */
static int declared_name(const Outline *outline, int at, int end) {
    int name = NONE, words = 0;
    for (; at < end; at = token_skip(outline, at)) {
        if (token_is(outline, at, ATTRIBUTES) && opens(outline, at + 1, "(")) {
            words += token_is(outline, at++, "decltype");
        } else if (token_is(outline, at, STATEMENT_WORDS) && !token_is(outline, at, "template")) {
            return NONE;
        } else if (token_is_word(outline, at)) {
            words += !token_is(outline, at - 1, "::") || words == 0;
            name = at;
        } else if (!token_is(outline, at, ":: * & && ... ~") && !opens(outline, at, "<") &&
                   !(token_is(outline, at, "[") && token_is(outline, at + 1, "["))) {
            break;
        }
    }
    if (words && token_is(outline, at, "(") && token_is(outline, at + 1, "*") && token_is(outline, at + 3, ")") &&
        token_is(outline, at + 4, "( ["))
        return at + 2;
    bool ends_there = at >= end || token_is(outline, at, "= ; , [ ( { :");
    return words >= 2 && ends_there && token_is_name(outline, name) ? name : NONE;
}

static void read_parameters(Reader *reader, int open) {
    const Outline *outline = reader->outline;
    for (int at = open + 1, close = outline->partner[open]; at < close;) {
        int end = token_find(outline, at, close, ",");
        if (end > at)
            add_leaf(reader, NODE_PARAMETER, at, end, declared_name(outline, at, end));
        at = end + 1;
    }
}

static int read_block(Reader *reader, int open, bool is_body) {
    int close = reader->outline->partner[open];
    Node *block = enter(reader, NODE_BLOCK, open);
    block->brace = open;
    block->is_body = is_body;
    for (int at = open + 1; at < close;)
        at = read_statement(reader, at, close);
    return leave(reader, close + 1);
}

/* The "{" of the lambda that starts at `at`, or NONE. KOKKOS_LAMBDA and its like stand for the captures. */
static int lambda_body(const Outline *outline, int at, int end) {
    bool has_captures = opens(outline, at, "[") && token_is(outline, at - 1, "= ( , { return ; } ? :");
    if (!has_captures && !(token_is_word(outline, at) && g_str_has_suffix(outline->tokens[at].text, "_LAMBDA")))
        return NONE;
    int stop = token_find(outline, token_skip(outline, at), end, "{ , ; = ) }");
    return stop < end && opens(outline, stop, "{") ? stop : NONE;
}

static void read_lambdas(Reader *reader, int at, int end) {
    while (at < end) {
        int body = lambda_body(reader->outline, at, end);
        if (body == NONE) {
            at++;
            continue;
        }
        int open = token_find(reader->outline, token_skip(reader->outline, at), body, "(");
        if (open < body)
            read_parameters(reader, open);
        at = read_block(reader, body, true);
    }
}

/* Each item is named by its first name, which for a member's initialiser is a use and no declaration. */
static void read_items(Reader *reader, int at, int end, bool declare) {
    while (at < end) {
        int comma = token_find(reader->outline, at, end, ","), name = at;
        while (name < comma && !token_is_name(reader->outline, name))
            name++;
        if (comma > at) {
            enter(reader, NODE_ITEM, at)->name = declare && name < comma ? name : NONE;
            read_lambdas(reader, at, comma);
            leave(reader, comma);
        }
        at = comma + 1;
    }
}

/* Up to and with its ";". A declaration of several variables has an item for each. */
static int read_simple(Reader *reader, int at, int end, NodeKind unless_named) {
    const Outline *outline = reader->outline;
    int semicolon = token_find(outline, at, end, ";"), brace = token_find(outline, at, semicolon, "{");
    int keyword = token_is(outline, at, "template") ? token_skip(outline, at + 1) : at;
    bool is_alias = token_is(outline, keyword, "using") && token_is(outline, keyword + 2, "=");
    bool is_enum = token_find(outline, at, brace, "enum") < brace && opens(outline, brace, "{");
    int name = is_alias ? keyword + 1 : declared_name(outline, at, semicolon);
    if (is_enum && token_is_name(outline, token_skip(outline, brace)))
        name = token_skip(outline, brace);
    enter(reader, name == NONE && !is_enum ? unless_named : NODE_DECLARATION, at)->name = name;
    if (is_enum) {
        read_items(reader, brace + 1, outline->partner[brace], true);
    } else if (name != NONE && !is_alias && !token_is(outline, name + 1, ")") &&
               token_find(outline, name, semicolon, ",") < semicolon) {
        current(reader)->name = NONE;
        while (token_is(outline, name - 1, "* & __restrict__"))
            name--;
        read_items(reader, name, semicolon, true);
    } else {
        read_lambdas(reader, at, semicolon);
    }
    return leave(reader, MIN(semicolon + 1, end));
}

/* A #pragma or an #endif may stand between a header and its branch. */
static int read_branch(Reader *reader, int at, int end) {
    while (at < end && reader->outline->tokens[at].kind == TOKEN_DIRECTIVE)
        at++;
    return at < end ? read_statement(reader, at, end) : end;
}

static int read_header(Reader *reader, int open) {
    const Outline *outline = reader->outline;
    if (!opens(outline, open, "("))
        return open;
    current(reader)->parameters = open;
    int close = outline->partner[open], first_end = token_find(outline, open + 1, close, "; :");
    int name = first_end < close ? declared_name(outline, open + 1, first_end) : NONE;
    if (name != NONE)
        add_leaf(reader, NODE_PARAMETER, open + 1, name + 1, name);
    return close + 1;
}

static int read_control(Reader *reader, int first, int end) {
    const Outline *outline = reader->outline;
    enter(reader, NODE_CONTROL, first);
    int at = first + 1 + token_is(outline, first + 1, "constexpr");
    if (token_is(outline, first, "try")) {
        at = read_block(reader, at, true);
        while (token_is(outline, at, "catch") && opens(outline, at + 1, "(") &&
               opens(outline, token_skip(outline, at + 1), "{"))
            at = read_block(reader, token_skip(outline, at + 1), true);
    } else if (token_is(outline, first, "do")) {
        at = MIN(token_find(outline, read_branch(reader, at, end), end, ";") + 1, end);
    } else {
        at = read_branch(reader, read_header(reader, at), end);
        if (at < end && token_is(outline, first, "if") && token_is(outline, at, "else"))
            at = read_branch(reader, at + 1, end);
    }
    return leave(reader, at);
}

static int read_directive(Reader *reader, int at) {
    return add_leaf(reader, NODE_DIRECTIVE, at, at + 1,
                    is_directive(&reader->outline->tokens[at], "define") ? at : NONE);
}

/* The end of a `CHECK(f(x))` that has no ";" after it, since its macro is a whole statement; else `end`. */
static int bare_macro_end(const Reader *reader, int at, int end) {
    const Outline *outline = reader->outline;
    int after = opens(outline, at + 1, "(") ? token_skip(outline, at + 1) : at + 1;
    bool is_bare =
        g_hash_table_contains(reader->statement_macros, outline->tokens[at].text) && !token_is(outline, after, ";");
    return is_bare ? MIN(after, end) : end;
}

static int read_statement(Reader *reader, int at, int end) {
    const Outline *outline = reader->outline;
    if (reader->depth > MAX_DEPTH)
        return add_leaf(reader, NODE_STATEMENT, at, end, NONE);
    if (outline->tokens[at].kind == TOKEN_DIRECTIVE)
        return read_directive(reader, at);
    if (opens(outline, at, "{"))
        return read_block(reader, at, false);
    bool is_loop_macro =
        token_is_name(outline, at) && opens(outline, at + 1, "(") && opens(outline, token_skip(outline, at + 1), "{");
    if (is_loop_macro || token_is(outline, at, "if for while switch do") ||
        (token_is(outline, at, "try") && opens(outline, at + 1, "{")))
        return read_control(reader, at, end);
    if (token_is(outline, at, "case default") || (token_is_name(outline, at) && token_is(outline, at + 1, ":")))
        return add_leaf(reader, NODE_LABEL, at, MIN(token_find(outline, at, end, ":") + 1, end), NONE);
    if (token_is(outline, at, "struct class") && token_is(outline, at + 2, "{ :"))
        return read_declaration(reader, at, end);
    return read_simple(reader, at, bare_macro_end(reader, at, end), NODE_STATEMENT);
}

static void read_declarations(Reader *reader, int at, int end) {
    while (at < end)
        at = reader->outline->tokens[at].kind == TOKEN_FILE ? at + 1 : read_declaration(reader, at, end);
}

/* What a declaration outside a function shows before its body or its ";". */
typedef struct {
    int keyword;      /* struct, class or union */
    int parameters;   /* "(" */
    int initialisers; /* a constructor's ":" */
    int stop;         /* "{", ";", "=" or the end */
} Head;

static Head read_head(const Outline *outline, int at, int end) {
    Head head = {NONE, NONE, NONE};
    for (; at < end && outline->tokens[at].kind != TOKEN_FILE; at = token_skip(outline, at)) {
        if (token_is(outline, at, "operator")) {
            at += token_is(outline, at + 1, "(") ? 2 : 0;
            while (at + 1 < end && !token_is(outline, at + 1, "( ;"))
                at++;
        } else if (token_is(outline, at, "struct class union") && !token_is(outline, at - 1, "enum")) {
            head.keyword = head.keyword == NONE ? at : head.keyword;
        } else if (opens(outline, at, "(") && !token_is(outline, at - 1, ATTRIBUTES)) {
            bool follows_macro = head.parameters != NONE && head.initialisers == NONE &&
                                 token_is_upper_case(outline, head.parameters - 1) && token_is_name(outline, at - 1);
            /* In `EXPORT(int) count(void)` the first parentheses are a macro's. */
            head.parameters = head.parameters == NONE || follows_macro ? at : head.parameters;
        } else if (token_is(outline, at, ":") && head.parameters != NONE) {
            head.initialisers = at;
        } else if (token_is(outline, at, "; =") ||
                   (token_is(outline, at, "{") && (head.initialisers == NONE || token_is(outline, at - 1, ") }")))) {
            break;
        }
    }
    head.stop = MIN(at, end);
    return head;
}

/* A constructor and a destructor go by the name of their class, and an operator by none. */
static int function_name(const Outline *outline, int open) {
    int name = token_is(outline, open - 1, ">") && outline->partner[open - 1] != NONE ? outline->partner[open - 1] - 1
                                                                                      : open - 1;
    return token_is_name(outline, name) && !token_is(outline, name - 1, "operator") ? name : NONE;
}

static int read_function(Reader *reader, int first, Head head, int end) {
    const Outline *outline = reader->outline;
    bool has_body = opens(outline, head.stop, "{");
    Node *function = enter(reader, has_body ? NODE_FUNCTION : NODE_DECLARATION, first);
    function->name = function_name(outline, head.parameters);
    function->parameters = head.parameters;
    read_parameters(reader, head.parameters);
    if (!has_body)
        return leave(reader, MIN(token_find(outline, head.stop, end, ";") + 1, end));
    if (head.initialisers != NONE)
        read_items(reader, head.initialisers + 1, head.stop, false);
    int after = read_block(reader, head.stop, true);
    return leave(reader, after + (after < end && token_is(outline, after, ";")));
}

static int read_members(Reader *reader, NodeKind kind, int first, int brace, int name, int end) {
    Node *node = enter(reader, kind, first);
    node->brace = brace;
    node->name = name;
    read_declarations(reader, brace + 1, reader->outline->partner[brace]);
    return leave(reader, end);
}

/* In `class EXPORT Mesh final : Base {` it is `Mesh`. */
static int type_name(const Outline *outline, Head head) {
    int name = NONE;
    for (int at = head.keyword + 1; at < head.stop && !token_is(outline, at, ": final"); at = token_skip(outline, at))
        name = token_is_name(outline, at) ? at : name;
    return name;
}

static int read_type(Reader *reader, int first, Head head, int end) {
    const Outline *outline = reader->outline;
    int name = type_name(outline, head), close = outline->partner[head.stop];
    if ((name == NONE || token_is(outline, first, "typedef")) && token_is_name(outline, close + 1))
        name = close + 1;
    return read_members(reader, NODE_TYPE, first, head.stop, name,
                        MIN(token_find(outline, close + 1, end, ";") + 1, end));
}

static int read_declaration(Reader *reader, int at, int end) {
    const Outline *outline = reader->outline;
    if (reader->depth > MAX_DEPTH)
        return add_leaf(reader, NODE_DECLARATION, at, end, NONE);
    if (outline->tokens[at].kind == TOKEN_DIRECTIVE)
        return read_directive(reader, at);
    if (token_is(outline, at, "public private protected") && token_is(outline, at + 1, ":"))
        return add_leaf(reader, NODE_LABEL, at, at + 2, NONE);
    Head head = read_head(outline, at, end);
    bool has_braces = head.stop < end && opens(outline, head.stop, "{");
    bool is_linkage = token_is(outline, at, "extern") && head.stop == at + 2;
    if (has_braces && (is_linkage || token_find(outline, at, head.stop, "namespace") < head.stop))
        return read_members(reader, NODE_SCOPE, at, head.stop, NONE, token_skip(outline, head.stop));
    if (head.parameters != NONE && !token_is(outline, head.parameters + 1, "*") && !token_is(outline, at, "typedef"))
        return read_function(reader, at, head, end);
    if (has_braces && head.keyword != NONE)
        return read_type(reader, at, head, end);
    return read_simple(reader, at, end, NODE_DECLARATION);
}

/* Each file is read by itself, so that nothing runs on from one into the next. */
static void read_files(Reader *reader) {
    const Outline *outline = reader->outline;
    for (int start = 0, at = 1; at <= outline->token_count; at++)
        if (at == outline->token_count || outline->tokens[at].kind == TOKEN_FILE) {
            read_declarations(reader, start, at);
            start = at;
        }
}

/* Whether a #define ends in ";" or "}", or in the use of an earlier one that does. */
static bool defines_a_statement(TokenPool *pool, const Token *directive, GHashTable *earlier) {
    if (strchr(";}", directive->text[strlen(directive->text) - 1]))
        return true;
    if (!g_hash_table_size(earlier))
        return false;
    g_autoptr(GArray) words = tokens_of_directive(pool, directive);
    g_autofree int *partner = brackets_pair(words);
    int last = (int)words->len - 1, name = partner[last] > 0 ? partner[last] - 1 : last;
    return g_hash_table_contains(earlier, g_array_index(words, Token, name).text);
}

static GHashTable *find_statement_macros(const Outline *outline) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    for (const Token *token = outline->tokens; token < outline->tokens + outline->token_count; token++)
        if (is_directive(token, "define") && defines_a_statement(outline->pool, token, names))
            g_hash_table_add(names, (char *)macro_name(outline->pool, token));
    return names;
}

Outline *outline_new(TokenPool *pool, GArray *program) {
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){pool,
                         g_array_ref(program),
                         (const Token *)program->data,
                         (int)program->len,
                         brackets_pair(program),
                         g_new0(int, program->len + 1)};
    g_autoptr(GHashTable) macros = find_statement_macros(outline);
    Reader reader = {outline, g_array_new(false, false, sizeof(Node)), NONE, .statement_macros = macros};
    enter(&reader, NODE_PROGRAM, 0);
    read_files(&reader);
    leave(&reader, outline->token_count);
    outline->node_count = (int)reader.nodes->len;
    outline->nodes = (Node *)g_array_free(reader.nodes, false);
    for (int node = 1; node < outline->node_count; node++)
        for (int at = outline->nodes[node].first; at < outline->nodes[node].end; at++)
            outline->node_of[at] = node;
    return outline;
}

void outline_free(Outline *outline) {
    if (!outline)
        return;
    g_array_unref(outline->program);
    g_free(outline->partner);
    g_free(outline->node_of);
    g_free(outline->nodes);
    g_free(outline);
}

#include "worker/reduce/printer.h"

#define SPACED_OPERATORS ASSIGNMENTS " == != <= || ?"
#define NO_MATCH SIZE_MAX

enum { INDENT = 4, MAX_COLUMNS = 120, CONTINUES = -1 };

/* How each token begins a line. */
typedef struct {
    int depth; /* or CONTINUES */
    bool after_gap;
} Start;

static bool follows_its_header(const Outline *outline, const Node *node) {
    bool is_branch = outline->nodes[node->parent].kind == NODE_CONTROL;
    return (node->kind == NODE_BLOCK && (node->is_body || is_branch)) ||
           (token_is(outline, node->first, "if") && token_is(outline, node->first - 1, "else"));
}

static void start_node(const Outline *outline, int index, int *depths, Start *starts) {
    const Node *node = &outline->nodes[index], *parent = &outline->nodes[node->parent];
    bool is_inline = node->kind == NODE_ITEM || node->kind == NODE_PARAMETER || follows_its_header(outline, node);
    bool is_indented = parent->kind == NODE_BLOCK || parent->kind == NODE_TYPE || parent->kind == NODE_CONTROL;
    int depth = depths[index] = depths[node->parent] + (is_indented && !is_inline);
    if (!is_inline)
        starts[node->first].depth = MAX(depth - (node->kind == NODE_LABEL), 0);
    if (node->brace != NONE && outline->partner[node->brace] > node->brace + 1)
        starts[outline->partner[node->brace]].depth = depth;
    if (parent->kind == NODE_CONTROL && node->kind != NODE_BLOCK && node->kind != NODE_PARAMETER &&
        node->end < parent->end)
        starts[node->end].depth = depths[node->parent];
    if (!node->is_local && parent->kind != NODE_TYPE && (node->kind == NODE_FUNCTION || node->kind == NODE_TYPE))
        starts[node->first].after_gap = starts[node->end].after_gap = true;
    if (!node->is_local && token_is(outline, node->first, "template") &&
        token_skip(outline, node->first + 1) < node->end)
        starts[token_skip(outline, node->first + 1)].depth = depth;
}

static Start *find_starts(const Outline *outline) {
    Start *starts = g_new(Start, outline->token_count + 1);
    g_autofree int *depths = g_new0(int, outline->node_count);
    for (int at = 0; at <= outline->token_count; at++)
        starts[at] = (Start){CONTINUES};
    for (int node = 1; node < outline->node_count; node++)
        start_node(outline, node, depths, starts);
    for (int at = 0; at < outline->token_count; at++) {
        if (outline->tokens[at].kind < TOKEN_DIRECTIVE)
            continue;
        starts[at].depth = 0;
        if (starts[at + 1].depth == CONTINUES)
            starts[at + 1].depth = depths[outline->node_of[at]] + 1;
    }
    return starts;
}

static bool is_block_brace(const Outline *outline, int at) {
    return outline->nodes[outline->node_of[at]].brace == at;
}

/* The author's own spacing, made regular where there is no doubt. */
static bool has_space_before(const Outline *outline, int at) {
    const Token *token = &outline->tokens[at], *previous = token - 1;
    if (token_is(outline, at, ") ] , ;") || token_is(outline, at - 1, "( [") || is_block_brace(outline, at - 1))
        return false;
    if (token_is(outline, at - 1, "operator") || token_is(outline, at - 2, "operator"))
        return token->spaced;
    bool would_join = token->kind != TOKEN_MARK
                          ? previous->kind != TOKEN_MARK
                          : previous->kind == TOKEN_MARK && previous->id + 1 != token->id &&
                                strchr("+-*/&|<>", *previous->text) && strchr("+-*/&|<>=", *token->text);
    return token->spaced || would_join || is_block_brace(outline, at) ||
           token_is(outline, at, SPACED_OPERATORS " else") ||
           token_is(outline, at - 1, SPACED_OPERATORS " , ; if for while switch return");
}

#define BREAKS_AFTER ", && || = + ? :"

/* The width of what can't be broken, from this token on. */
static size_t unbroken_width(const Outline *outline, int at, int end) {
    size_t width = strlen(outline->tokens[at].text);
    while (++at < end && !token_is(outline, at - 1, BREAKS_AFTER))
        width += has_space_before(outline, at) + strlen(outline->tokens[at].text);
    return width;
}

static void print_line(const Outline *outline, TokenRange range, int depth, GHashTable *marked, PrintedFile *file) {
    GString *text = file->text;
    size_t start = text->len, line_start = start;
    bool is_marked = false;
    g_string_append_printf(text, "%*s", depth * INDENT, "");
    for (int at = range.first; at < range.end; at++) {
        bool may_break = at > range.first && token_is(outline, at - 1, BREAKS_AFTER);
        if (may_break && text->len - line_start + 1 + unbroken_width(outline, at, range.end) > MAX_COLUMNS) {
            line_start = text->len + 1;
            g_string_append_printf(text, "\n%*s", (depth + 2) * INDENT, "");
        } else if (at > range.first && has_space_before(outline, at)) {
            g_string_append_c(text, ' ');
        }
        g_string_append(text, outline->tokens[at].text);
        is_marked |= id_set_has(marked, &outline->tokens[at]);
    }
    g_string_append(text, is_marked ? " // <- the fault\n" : "\n");
    for (const char *end = text->str + start; (end = strchr(end, '\n')); end++)
        g_array_append_val(file->lines, range);
}

static void printed_file_clear(void *data) {
    g_string_free(((PrintedFile *)data)->text, true);
    g_array_unref(((PrintedFile *)data)->lines);
}

GArray *print_program(const Outline *outline, GHashTable *marked) {
    GArray *files = g_array_new(false, false, sizeof(PrintedFile));
    g_array_set_clear_func(files, printed_file_clear);
    g_autofree Start *starts = find_starts(outline);
    for (int first = 0, end; first < outline->token_count; first = end) {
        for (end = first + 1; end < outline->token_count && starts[end].depth == CONTINUES;)
            end++;
        if (outline->tokens[first].kind == TOKEN_FILE) {
            PrintedFile file = {outline->tokens[first].text, g_string_new(NULL),
                                g_array_new(false, true, sizeof(TokenRange))};
            g_array_append_val(files, file);
            continue;
        }
        PrintedFile *file = &g_array_index(files, PrintedFile, files->len - 1);
        if (starts[first].after_gap && file->lines->len) {
            g_string_append_c(file->text, '\n');
            g_array_set_size(file->lines, file->lines->len + 1);
        }
        print_line(outline, (TokenRange){first, end}, starts[first].depth, marked, file);
    }
    return files;
}

/* A log has the whole path, or only its end. Gives how much of the longer one is left over, or NO_MATCH. */
static size_t path_distance(const char *logged, const char *path) {
    g_autofree char *plain = g_canonicalize_filename(logged, "/"), *own = g_strconcat("/", path, NULL);
    bool is_whole = g_path_is_absolute(logged);
    const char *longer = is_whole ? plain : own, *shorter = is_whole ? own : plain;
    /* A build can write only to /tmp, and may copy the sources anywhere in it. Any other path is the system's. */
    bool matches = g_str_has_suffix(longer, shorter) && (!is_whole || g_str_has_prefix(plain, "/tmp/"));
    return matches ? strlen(longer) - strlen(shorter) : NO_MATCH;
}

/* Both main.c and net/main.c may match, so the nearest counts. */
TokenRange printed_statement(const GArray *files, const char *path, int line) {
    TokenRange statement = {0};
    size_t nearest = NO_MATCH;
    for (unsigned i = 0; path && line > 0 && i < files->len; i++) {
        const PrintedFile *file = &g_array_index(files, PrintedFile, i);
        size_t distance = (unsigned)line <= file->lines->len ? path_distance(path, file->path) : NO_MATCH;
        if (distance < nearest) {
            nearest = distance;
            statement = g_array_index(file->lines, TokenRange, line - 1);
        }
    }
    return statement;
}

int printed_lines(const GArray *files) {
    int count = 0;
    for (unsigned i = 0; i < files->len; i++)
        count += (int)g_array_index(files, PrintedFile, i).lines->len;
    return count;
}

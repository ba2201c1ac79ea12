#include "worker/reduce/layout.h"

#define RESULT_STEM "reduced"

/* An included file that is larger, and not named as code is, is taken for a table of data. */
enum { HEADER_MAX_BYTES = 1 << 20 };

/* The others say how the code is built. */
static const char *const OPTIONAL_FIELDS[] = {"arguments", "environment",       "nvcc_options", "compiler_options",
                                              "libraries", "sanitizer_options", "tool",         "expect"};

static void copy_file(GPtrArray *files, const SourceFile *file) {
    source_files_add(files, file->path, file->content, file->executable);
}

static bool starts_main(const Token *token) {
    return g_str_equal(token[0].text, "main") && g_str_equal(token[1].text, "(");
}

/* There may be several, as under an #ifdef for a self-test, and which one is built is not known. */
static bool main_takes_nothing(const GArray *program) {
    const Token *tokens = (const Token *)program->data;
    bool has_main = false;
    for (unsigned at = 0; at + 2 < program->len; at++) {
        if (!starts_main(&tokens[at]))
            continue;
        if (!is_one_of(tokens[at + 2].text, ") void"))
            return false;
        has_main = true;
    }
    return has_main;
}

Layout layout_with(const Layout *layout, GArray *tokens) {
    json_t *manifest = json_copy(layout->manifest);
    if (main_takes_nothing(tokens))
        json_object_del(manifest, "arguments");
    return (Layout){g_array_ref(tokens), g_ptr_array_ref(layout->other_files), manifest};
}

void layout_clear(Layout *layout) {
    g_clear_pointer(&layout->tokens, g_array_unref);
    g_clear_pointer(&layout->other_files, g_ptr_array_unref);
    g_clear_pointer(&layout->manifest, json_decref);
}

Sources *layout_sources(const Layout *layout, const GArray *printed, GError **error) {
    g_autoptr(GPtrArray) files = source_files_new();
    for (unsigned i = 0; i < printed->len; i++) {
        const PrintedFile *file = &g_array_index(printed, PrintedFile, i);
        g_autoptr(GBytes) content = g_bytes_new(file->text->str, file->text->len);
        source_files_add(files, file->path, content, false);
    }
    for (unsigned i = 0; i < layout->other_files->len; i++)
        copy_file(files, layout->other_files->pdata[i]);
    return sources_new(files, layout->manifest, error);
}

typedef struct {
    const Token *tokens;
    unsigned count;
    GArray *starts;       /* of unsigned: where each file starts */
    GPtrArray *paths;     /* of those files */
    GHashTable *includes; /* the texts of those that it has, outside any #if */
    int conditionals;
    bool *is_joined; /* by the index of a file's first token */
    GArray *joined;
} Joining;

/* The index of the path that an #include means: the one beside the includer, or else the shortest that ends that way;
 * or -1. */
static int find_included(const GPtrArray *paths, const char *includer, const char *name) {
    g_autofree char *folder = g_strconcat("/", includer, "/..", NULL);
    g_autofree char *beside = g_canonicalize_filename(name, folder), *ending = g_canonicalize_filename(name, "/");
    int found = -1;
    for (unsigned i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (g_str_equal(path, beside + 1))
            return (int)i;
        bool ends_so = g_str_equal(path, ending + 1) || g_str_has_suffix(path, ending);
        if (ends_so && (found < 0 || strlen(path) < strlen(paths->pdata[found])))
            found = (int)i;
    }
    return found;
}

/* Each file comes once, as its include guard would have it. */
static void join_file(Joining *joining, unsigned start) {
    if (joining->is_joined[start])
        return;
    joining->is_joined[start] = true;
    for (unsigned at = start + 1; at < joining->count && joining->tokens[at].kind != TOKEN_FILE; at++) {
        const Token *token = &joining->tokens[at];
        g_autofree char *name = included_path(token);
        int included = name ? find_included(joining->paths, joining->tokens[start].text, name) : -1;
        joining->conditionals += conditional_step(token);
        bool is_repeated = name && (joining->conditionals ? g_hash_table_contains(joining->includes, token->text)
                                                          : !g_hash_table_add(joining->includes, (char *)token->text));
        if (included >= 0)
            join_file(joining, g_array_index(joining->starts, unsigned, included));
        else if (!is_repeated && !g_str_equal(token->text, "#pragma once"))
            g_array_append_val(joining->joined, *token);
    }
}

static bool is_compiled(const json_t *manifest, const char *path) {
    const json_t *sources = json_object_get(manifest, "sources");
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const char *source = json_string_value(json_array_get(sources, i));
        if (g_str_equal(path_in_archive(source), path))
            return true;
    }
    return !sources && path_is_source(path);
}

/* The manifest's sources that are code, or else those that aren't, such as assembly and object files. */
static json_t *listed_sources(const json_t *manifest, bool are_code) {
    const json_t *sources = json_object_get(manifest, "sources");
    json_t *chosen = json_array();
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (path_is_code(json_string_value(json_array_get(sources, i))) == are_code)
            json_array_append(chosen, json_array_get(sources, i));
    return chosen;
}

static bool file_has_main(const Joining *joining, unsigned start) {
    for (unsigned at = start + 1; at + 1 < joining->count && joining->tokens[at].kind != TOKEN_FILE; at++)
        if (starts_main(&joining->tokens[at]))
            return true;
    return false;
}

/* The file with `main` comes last, where it needs no prototypes. */
static void join_sources(Joining *joining, const json_t *manifest) {
    for (int takes_main = 0; takes_main <= 1; takes_main++)
        for (unsigned i = 0; i < joining->starts->len; i++) {
            unsigned start = g_array_index(joining->starts, unsigned, i);
            if (is_compiled(manifest, joining->tokens[start].text) && (takes_main || !file_has_main(joining, start)))
                join_file(joining, start);
        }
}

/* False if it is one file with the result's name already. */
static bool join(const Layout *layout, TokenPool *pool, Language language, Layout *result) {
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(unsigned));
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GHashTable) includes = g_hash_table_new(NULL, NULL);
    g_autofree bool *is_joined = g_new0(bool, layout->tokens->len);
    Joining joining = {(const Token *)layout->tokens->data,
                       layout->tokens->len,
                       starts,
                       paths,
                       .is_joined = is_joined,
                       .includes = includes};
    bool is_c = true;
    for (unsigned at = 0; at < joining.count; at++) {
        if (joining.tokens[at].kind != TOKEN_FILE)
            continue;
        g_array_append_val(starts, at);
        g_ptr_array_add(paths, (char *)joining.tokens[at].text);
        is_c &=
            !is_compiled(layout->manifest, joining.tokens[at].text) || g_str_has_suffix(joining.tokens[at].text, ".c");
    }
    const char *name = language == LANGUAGE_CUDA ? RESULT_STEM ".cu" : is_c ? RESULT_STEM ".c" : RESULT_STEM ".cpp";
    if (starts->len == 1 && g_str_equal(joining.tokens[0].text, name) && json_object_get(layout->manifest, "sources"))
        return false;
    joining.joined = tokens_new();
    tokens_start_file(joining.joined, pool, name);
    join_sources(&joining, layout->manifest);
    *result = (Layout){joining.joined, g_ptr_array_ref(layout->other_files), json_copy(layout->manifest)};
    json_object_del(result->manifest, "build");
    json_object_del(result->manifest, "program");
    json_t *sources = listed_sources(layout->manifest, false);
    json_array_insert_new(sources, 0, json_string(name));
    json_object_set_new(result->manifest, "sources", sources);
    return true;
}

static void read_file(GArray *tokens, TokenPool *pool, const SourceFile *file) {
    tokens_start_file(tokens, pool, file->path);
    tokens_read(tokens, pool, g_bytes_get_data(file->content, NULL) ?: "", g_bytes_get_size(file->content));
}

/* Reads the files that are named as code is and those that they include, such as <Eigen/Core>. Tells which they are. */
static bool *read_code(GArray *tokens, TokenPool *pool, const GPtrArray *files) {
    const SourceFile *const *all = (const SourceFile *const *)files->pdata;
    bool *is_code = g_new0(bool, files->len);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (unsigned i = 0; i < files->len; i++) {
        g_ptr_array_add(paths, all[i]->path);
        if ((is_code[i] = path_is_code(all[i]->path)))
            read_file(tokens, pool, all[i]);
    }
    const char *includer = "";
    for (unsigned at = 0; at < tokens->len; at++) {
        Token token = g_array_index(tokens, Token, at);
        includer = token.kind == TOKEN_FILE ? token.text : includer;
        g_autofree char *name = included_path(&token);
        /* A bare <random> is the standard one, and not data/random. */
        int found = name && strpbrk(token.text, "/\"") ? find_included(paths, includer, name) : -1;
        if (found >= 0 && !is_code[found] && g_bytes_get_size(all[found]->content) <= HEADER_MAX_BYTES) {
            is_code[found] = true;
            read_file(tokens, pool, all[found]);
        }
    }
    return is_code;
}

Layout layout_read(const Sources *sources, TokenPool *pool, Language language) {
    Layout layout = {tokens_new(), source_files_new(), json_deep_copy(sources->reproducer->manifest)};
    g_autofree bool *is_code = read_code(layout.tokens, pool, sources->files);
    for (unsigned i = 0; i < sources->files->len; i++)
        if (!is_code[i])
            copy_file(layout.other_files, sources->files->pdata[i]);
    /* A lone file only takes the result's name, which needs no trial. */
    Layout renamed;
    if (sources->files->len > 1 || !*sources->reproducer->sources || !join(&layout, pool, language, &renamed))
        return layout;
    layout_clear(&layout);
    return renamed;
}

/* The manifest of the copy is its own, and may be changed. */
static Layout without_files(const Layout *layout) {
    Layout less = {g_array_ref(layout->tokens), source_files_new(), json_copy(layout->manifest)};
    json_object_set_new(less.manifest, "sources", listed_sources(layout->manifest, true));
    return less;
}

/* Takes `less`, and adds it if it lacks something that `layout` has. */
static void add_if_less(GArray *layouts, const Layout *layout, Layout less) {
    if (less.other_files->len < layout->other_files->len ||
        json_object_size(less.manifest) < json_object_size(layout->manifest))
        g_array_append_val(layouts, less);
    else
        layout_clear(&less);
}

static Layout with_code_alone(const Layout *layout) {
    Layout less = without_files(layout);
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONAL_FIELDS); i++)
        json_object_del(less.manifest, OPTIONAL_FIELDS[i]);
    return less;
}

static Layout without_field(const Layout *layout, const char *field) {
    Layout less = {g_array_ref(layout->tokens), g_ptr_array_ref(layout->other_files), json_copy(layout->manifest)};
    json_object_del(less.manifest, field);
    return less;
}

static bool code_names(const Layout *layout, const char *name) {
    for (unsigned at = 0; at < layout->tokens->len; at++) {
        const Token *token = &g_array_index(layout->tokens, Token, at);
        if (token->kind != TOKEN_WORD && token->kind != TOKEN_MARK && strstr(token->text, name))
            return true;
    }
    return false;
}

/* With only the files that the code or the manifest names. */
static Layout with_named_files(const Layout *layout) {
    g_autofree char *manifest = json_to_text(layout->manifest);
    Layout less = {g_array_ref(layout->tokens), source_files_new(), json_copy(layout->manifest)};
    for (unsigned i = 0; i < layout->other_files->len; i++) {
        const SourceFile *file = layout->other_files->pdata[i];
        g_autofree char *name = g_path_get_basename(file->path);
        if (strstr(manifest, name) || code_names(layout, name))
            copy_file(less.other_files, file);
    }
    return less;
}

/* The tokens of one file, with each <header> that no #if guards among its opening directives; NULL if all are. */
static GArray *with_includes_first(const GArray *program) {
    g_autoptr(GArray) top = tokens_new(), rest = tokens_new();
    g_autoptr(GHashTable) includes = g_hash_table_new(NULL, NULL);
    int conditionals = 0;
    bool has_moved = false;
    for (unsigned at = 0; at < program->len; at++) {
        const Token *token = &g_array_index(program, Token, at);
        if (at > 0 && token->kind == TOKEN_FILE)
            return NULL;
        conditionals += conditional_step(token);
        bool is_header = !conditionals && is_directive(token, "include") && strchr(token->text, '<');
        bool is_opening = !conditionals && !rest->len && token->kind >= TOKEN_DIRECTIVE;
        has_moved |= is_header && !is_opening;
        if (!is_header || g_hash_table_add(includes, (char *)token->text))
            g_array_append_vals(is_header || is_opening ? top : rest, token, 1);
    }
    return has_moved ? g_array_append_vals(g_steal_pointer(&top), rest->data, rest->len) : NULL;
}

GArray *layout_simplifications(const Layout *layout, TokenPool *pool, Language language) {
    GArray *layouts = g_array_new(false, false, sizeof(Layout));
    g_array_set_clear_func(layouts, (GDestroyNotify)layout_clear);
    Layout joined;
    if (join(layout, pool, language, &joined)) {
        add_if_less(layouts, &joined, with_code_alone(&joined));
        g_array_append_val(layouts, joined);
    }
    if (json_object_get(layout->manifest, "sources")) {
        Layout named = with_named_files(layout);
        if (named.other_files->len)
            add_if_less(layouts, layout, without_files(layout));
        add_if_less(layouts, layout, named);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONAL_FIELDS); i++)
        add_if_less(layouts, layout, without_field(layout, OPTIONAL_FIELDS[i]));
    g_autoptr(GArray) tidied = with_includes_first(layout->tokens);
    if (tidied)
        g_array_append_vals(layouts, (Layout[]){layout_with(layout, tidied)}, 1);
    return layouts;
}

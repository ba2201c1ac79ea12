#include "protocol/reproducer.h"

#include "base/hash.h"
#include "protocol/bundle.h"
#include "protocol/comments.h"

#include <string.h>

/* A header whose name starts with the first word needs the library in the second. The first match wins. */
static const char *const header_libraries[][2] = {
    {"cublasLt", "cublasLt"}, {"cublas", "cublas"},       {"cusparse.", "cusparse"}, {"cusparse_", "cusparse"},
    {"cusolver", "cusolver"}, {"cufft", "cufft"},         {"curand.h", "curand"},    {"nvrtc", "nvrtc"},
    {"cuda.h", "cuda"},       {"nvJitLink", "nvJitLink"}, {"cudnn", "cudnn"},        {"nccl", "nccl"},
};

/* The worker sets these, or they would take the log away from it. */
static const char *const reserved_options[] = {"--tool", "--log-file", "--save",           "--xml",
                                               "--read", "--prefix",   "--error-exitcode", "--quiet"};

enum { INCLUDE_MAX_BYTES = 256 };

/* What a walk over the files finds out. */
typedef struct {
    GPtrArray *paths;
    bool uses[G_N_ELEMENTS(header_libraries)];
    GString *line; /* the start of the current line, in a source or a header */
    GString *manifest;
    char *manifest_path;
    bool in_code, in_manifest;
    uint8_t *words;    /* Reproducer.words */
    uint64_t word;     /* the hash of the current one so far */
    bool has_comments; /* as C writes them */
    CommentScanner comments;
    int lambdas;
} Survey;

static void survey_clear(Survey *survey) {
    g_ptr_array_unref(survey->paths);
    g_string_free(survey->line, true);
    g_string_free(survey->manifest, true);
    g_free(survey->manifest_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static bool has_extension(const char *path, const char *const *extensions) {
    const char *dot = strrchr(path, '.');
    return dot && g_strv_contains(extensions, dot + 1);
}

bool path_is_source(const char *path) {
    return has_extension(path, (const char *[]){"cu", "cpp", "cc", "cxx", "c", NULL});
}

bool path_is_code(const char *path) {
    return path_is_source(path) ||
           has_extension(path, (const char *[]){"h", "cuh", "hpp", "hh", "hxx", "inl", "inc", "ipp", "tpp", NULL});
}

const char *path_in_archive(const char *path) {
    return g_str_has_prefix(path, "./") ? path + 2 : path;
}

/* 0 where a word ends. */
static uint64_t hash_word(uint64_t so_far, char next) {
    return g_ascii_isalnum(next) || next == '_' ? hash_number(so_far, (uint8_t)next) : 0;
}

/* A word sets three bits, each chosen by another part of its hash. */
enum { BITS_PER_WORD = 3 };

static size_t bit_of_word(uint64_t word, int which) {
    return (word >> (64 - (which + 1) * WORD_INDEX_BITS)) % (1 << WORD_INDEX_BITS);
}

bool reproducer_mentions(const Reproducer *reproducer, const char *name) {
    uint64_t word = 0;
    for (; *name; name++)
        word = hash_word(word, *name);
    bool is_known = word;
    for (int i = 0; is_known && i < BITS_PER_WORD; i++)
        is_known = reproducer->words[bit_of_word(word, i) / 8] & 1 << bit_of_word(word, i) % 8;
    return is_known;
}

/* As in `[=] __device__ (int i)`, or in the macros of Kokkos and its like. */
static int count_lambdas(const char *line) {
    int count = 0;
    for (const char *at = line; (at = strchr(at, ']')); at++)
        count += g_str_has_prefix(at + 1 + strspn(at + 1, " "), "__device__") ||
                 g_str_has_prefix(at + 1 + strspn(at + 1, " "), "__host__");
    return count + (strstr(line, "_LAMBDA") && !strstr(line, "define"));
}

static void survey_line(Survey *survey) {
    survey->lambdas += count_lambdas(survey->line->str);
    char header[64];
    const char *hash = survey->line->str + strspn(survey->line->str, " \t\xef\xbb\xbf");
    if (*hash == '#' && sscanf(hash, "# include %*1[<\"]%63[^>\"]", header) == 1)
        for (size_t i = 0; i < G_N_ELEMENTS(header_libraries); i++)
            if (g_str_has_prefix(header, header_libraries[i][0])) {
                survey->uses[i] = true;
                break;
            }
    g_string_truncate(survey->line, 0);
}

static void survey_character(Survey *survey, char character) {
    if (survey->has_comments && comment_scanner_feed(&survey->comments, character))
        return;
    uint64_t longer = hash_word(survey->word, character);
    for (int i = 0; !longer && survey->word && i < BITS_PER_WORD; i++)
        survey->words[bit_of_word(survey->word, i) / 8] |= 1 << bit_of_word(survey->word, i) % 8;
    survey->word = longer;
    if (character == '\n')
        survey_line(survey);
    else if (survey->line->len < INCLUDE_MAX_BYTES)
        g_string_append_c(survey->line, character);
}

static bool survey_begin(void *context, const BundleFile *file, G_GNUC_UNUSED GError **error) {
    Survey *survey = context;
    survey_character(survey, '\n');
    g_ptr_array_add(survey->paths, g_strdup(file->path));
    survey->comments = (CommentScanner){0};
    survey->has_comments = path_is_code(file->path);
    survey->in_code = survey->has_comments || g_str_has_suffix(file->path, ".py");
    g_autofree char *base = g_path_get_basename(file->path);
    survey->in_manifest = strcmp(base, MANIFEST_NAME) == 0 &&
                          (!survey->manifest_path || strlen(file->path) <= strlen(survey->manifest_path));
    if (survey->in_manifest) {
        g_free(survey->manifest_path);
        survey->manifest_path = g_strdup(file->path);
        g_string_truncate(survey->manifest, 0);
    }
    return true;
}

static bool survey_data(void *context, const char *data, size_t size, GError **error) {
    Survey *survey = context;
    if (survey->in_manifest && g_string_append_len(survey->manifest, data, size)->len > MANIFEST_MAX_BYTES)
        return fail(error, ERROR_TOO_LARGE, MANIFEST_NAME " is larger than %d KiB", MANIFEST_MAX_BYTES >> 10);
    for (size_t i = 0; survey->in_code && i < size; i++)
        survey_character(survey, data[i]);
    return true;
}

/* People pack a folder as often as its contents. */
static char *common_root(const GPtrArray *paths) {
    const char *first = paths->pdata[0], *slash = strchr(first, '/');
    size_t length = slash ? slash - first + 1 : 0;
    for (unsigned i = 1; i < paths->len; i++)
        if (strncmp(paths->pdata[i], first, length) != 0)
            length = 0;
    return g_strndup(first, length);
}

static bool read_list(json_t *manifest, const char *key, GStrv *list, GError **error) {
    json_t *array = json_object_get(manifest, key), *item;
    size_t i;
    bool ok = !array || json_is_array(array);
    *list = g_new0(char *, json_array_size(array) + 1);
    json_array_foreach(array, i, item) {
        ok = ok && ((*list)[i] = g_strdup(json_string_value(item)));
    }
    return ok || fail(error, ERROR_INVALID, "\"%s\" must be a list of strings", key);
}

static bool read_environment(json_t *object, GStrv *environment, GError **error) {
    const char *name;
    json_t *value;
    *environment = g_new0(char *, 1);
    if (object && !json_is_object(object))
        return fail(error, ERROR_INVALID, "\"environment\" must be an object such as {\"NAME\": \"value\"}");
    json_object_foreach(object, name, value) {
        if (!g_regex_match_simple("^[A-Za-z_]\\w*\\z", name, G_REGEX_RAW, 0) || !json_is_string(value))
            return fail(error, ERROR_INVALID, "\"%s\" in \"environment\" must be a variable's name, set to a string",
                        name);
        *environment = g_environ_setenv(*environment, name, json_string_value(value), true);
    }
    return true;
}

static bool read_manifest(Reproducer *self, GError **error) {
    json_t *manifest = self->manifest, *environment = NULL, *expect = NULL, *list;
    return json_read(manifest, error, "{s?s s?s s?s s?s s?o s?o s?o s?o s?o s?o s?o s?o}", "build", &self->build,
                     "program", &self->program, "script", &self->script, "tool", &self->tool, "environment",
                     &environment, "expect", &expect, "sources", &list, "nvcc_options", &list, "libraries", &list,
                     "arguments", &list, "sanitizer_options", &list, "compiler_options", &list) &&
           read_list(manifest, "compiler_options", &self->compiler_options, error) &&
           read_list(manifest, "sources", &self->sources, error) &&
           read_list(manifest, "nvcc_options", &self->nvcc_options, error) &&
           read_list(manifest, "libraries", &self->libraries, error) &&
           read_list(manifest, "arguments", &self->arguments, error) &&
           read_list(manifest, "sanitizer_options", &self->sanitizer_options, error) &&
           read_environment(environment, &self->environment, error) &&
           (!expect || expectation_read(expect, &self->expect, error));
}

/* With nothing said, the sources are all that there are, or else the script is the only one. */
static void choose_files(json_t *manifest, const GPtrArray *paths, size_t root_length) {
    if (json_object_get(manifest, "sources") || json_object_get(manifest, "build") ||
        json_object_get(manifest, "script"))
        return;
    json_auto_t *sources = json_array(), *scripts = json_array();
    for (unsigned i = 0; i < paths->len; i++) {
        const char *path = (char *)paths->pdata[i] + root_length;
        if (path_is_source(path) || g_str_has_suffix(path, ".py"))
            json_array_append_new(path_is_source(path) ? sources : scripts, json_string(path));
    }
    if (json_array_size(sources))
        json_object_set(manifest, "sources", sources);
    else if (json_array_size(scripts) == 1)
        json_object_set(manifest, "script", json_array_get(scripts, 0));
}

static bool check_present(const Reproducer *self, GPtrArray *paths, const char *path, GError **error) {
    g_autofree char *full = g_strconcat(self->root, path_in_archive(path), NULL);
    return g_ptr_array_find_with_equal_func(paths, full, g_str_equal, NULL) ||
           fail(error, ERROR_INVALID, "\"%s\" is not in the archive", path);
}

static bool check_manifest(const Reproducer *self, GPtrArray *paths, GError **error) {
    if (!!*self->sources + !!self->build + !!self->script != 1)
        return fail(error, ERROR_INVALID, "give exactly one of \"sources\", \"build\" and \"script\"");
    if (!self->build != !self->program)
        return fail(error, ERROR_INVALID, "\"build\" (a command) and \"program\" (the file it makes) go together");
    if (!*self->sources && (*self->nvcc_options || *self->compiler_options || *self->libraries))
        return fail(error, ERROR_INVALID,
                    "\"nvcc_options\", \"compiler_options\" and \"libraries\" apply only to \"sources\"");
    if (!tool_check_name("\"tool\"", self->tool, error))
        return false;
    for (char **option = self->sanitizer_options; *option; option++)
        for (size_t i = 0; i < G_N_ELEMENTS(reserved_options); i++)
            if (g_str_has_prefix(*option, reserved_options[i]))
                return fail(error, ERROR_INVALID, "\"sanitizer_options\" can't have %s: the worker decides that",
                            reserved_options[i]);
    for (char **source = self->sources; *source; source++)
        if (!check_present(self, paths, *source, error))
            return false;
    return !self->script || check_present(self, paths, self->script, error);
}

static GStrv with_implied_libraries(const Reproducer *self, const Survey *survey) {
    GStrv libraries = g_new0(char *, g_strv_length(self->libraries) + G_N_ELEMENTS(header_libraries) + 1);
    unsigned count = 0;
    for (char **library = self->libraries; *library; library++)
        libraries[count++] = g_strdup(*library);
    for (size_t i = 0; *self->sources && i < G_N_ELEMENTS(header_libraries); i++)
        if (survey->uses[i] && !g_strv_contains((const char *const *)libraries, header_libraries[i][1]))
            libraries[count++] = g_strdup(header_libraries[i][1]);
    return libraries;
}

static bool check_upload(const char *name, GBytes *bytes, GError **error) {
    if (strlen(name) > NAME_MAX_BYTES || strchr(name, '/') || !g_utf8_validate(name, -1, NULL))
        return fail(error, ERROR_INVALID, "a reproducer's file name is UTF-8, has no folder and is at most %d bytes",
                    NAME_MAX_BYTES);
    if (!bundle_is_archive(name) && !path_is_source(name) && !g_str_has_suffix(name, ".py"))
        return fail(error, ERROR_INVALID,
                    "\"%s\" is no reproducer: its name must end in .cu, .py, .c, .cpp, .zip, .tar, .tar.gz, .tgz, "
                    ".tar.xz or .tar.zst",
                    name);
    if (g_bytes_get_size(bytes) > REPRODUCER_MAX_BYTES)
        return fail(error, ERROR_TOO_LARGE, "the reproducer is larger than %d MiB", REPRODUCER_MAX_BYTES >> 20);
    return g_bytes_get_size(bytes) > 0 || fail(error, ERROR_INVALID, "the reproducer \"%s\" is empty", name);
}

static json_t *load_manifest(const Survey *survey, const char *root, GError **error) {
    if (!survey->manifest_path)
        return json_object();
    if (strcmp(survey->manifest_path + strlen(root), MANIFEST_NAME) != 0)
        return fail_null(error, ERROR_INVALID, "it is at \"%s\": move it to the top of the archive",
                         survey->manifest_path);
    const char *text = survey->manifest->str;
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    return json_parse(text + mark, survey->manifest->len - mark, error);
}

Reproducer *reproducer_open(const char *name, GBytes *bytes, GError **error) {
    g_autoptr(Reproducer) self = g_new0(Reproducer, 1);
    g_auto(Survey) survey = {.words = self->words,
                             .paths = g_ptr_array_new_with_free_func(g_free),
                             .line = g_string_new(NULL),
                             .manifest = g_string_new(NULL)};
    if (!check_upload(name, bytes, error) ||
        !bundle_walk(name, bytes, &(BundleVisitor){survey_begin, survey_data}, &survey, error))
        return NULL;
    survey_character(&survey, '\n');
    if (survey.paths->len == 0)
        return fail_null(error, ERROR_INVALID, "the archive has no files");

    self->name = g_strdup(name);
    self->lambdas = survey.lambdas;
    self->bytes = g_bytes_ref(bytes);
    self->root = common_root(survey.paths);
    self->manifest = load_manifest(&survey, self->root, error);
    if (self->manifest)
        choose_files(self->manifest, survey.paths, strlen(self->root));
    if (!self->manifest || !read_manifest(self, error) || !check_manifest(self, survey.paths, error)) {
        g_prefix_error(error, survey.manifest_path ? MANIFEST_NAME ": " : "the archive needs a " MANIFEST_NAME ": ");
        return NULL;
    }
    self->cuda_libraries = with_implied_libraries(self, &survey);
    return g_steal_pointer(&self);
}

void reproducer_free(Reproducer *reproducer) {
    if (!reproducer)
        return;
    g_strfreev(reproducer->sources);
    g_strfreev(reproducer->nvcc_options);
    g_strfreev(reproducer->compiler_options);
    g_strfreev(reproducer->libraries);
    g_strfreev(reproducer->cuda_libraries);
    g_strfreev(reproducer->arguments);
    g_strfreev(reproducer->environment);
    g_strfreev(reproducer->sanitizer_options);
    g_free(reproducer->name);
    g_bytes_unref(reproducer->bytes);
    g_free(reproducer->root);
    json_decref(reproducer->manifest);
    g_free(reproducer);
}

typedef struct {
    GString *text;
    size_t limit, root_length;
    unsigned files;
    bool in_code;
} Listing;

static bool listing_begin(void *context, const BundleFile *file, G_GNUC_UNUSED GError **error) {
    Listing *listing = context;
    if ((listing->in_code = path_is_code(file->path)))
        g_string_append_printf(listing->text, "%s// %s\n", listing->files++ ? "\n" : "",
                               file->path + listing->root_length);
    return true;
}

static bool listing_data(void *context, const char *data, size_t size, G_GNUC_UNUSED GError **error) {
    Listing *listing = context;
    return !listing->in_code ||
           (listing->text->len + size <= listing->limit && g_string_append_len(listing->text, data, (gssize)size));
}

char *reproducer_listing(const Reproducer *reproducer, size_t limit) {
    g_autoptr(GString) text = g_string_new(NULL);
    Listing listing = {text, limit, strlen(reproducer->root)};
    if (!bundle_walk(reproducer->name, reproducer->bytes, &(BundleVisitor){listing_begin, listing_data}, &listing,
                     NULL))
        return NULL;
    return g_utf8_make_valid(listing.files == 1 ? strchr(text->str, '\n') + 1 : text->str, -1);
}

bool reproducer_check_tool(const Reproducer *reproducer, Tool tool, GError **error) {
    bool is_host = tool_family(tool) == FAMILY_HOST, needs_gpu = reproducer->script;
    for (char **source = reproducer->sources; *source; source++)
        needs_gpu |= g_str_has_suffix(*source, ".cu");
    if (is_host && needs_gpu)
        return fail(error, ERROR_INVALID,
                    "%s checks host code, so it takes a .c or .cpp reproducer, not CUDA or Python", tool_name(tool));
    return is_host || needs_gpu || bundle_is_archive(reproducer->name) ||
           fail(error, ERROR_INVALID, "%s checks GPU code, so it takes a .cu file, a .py file or an archive, not %s",
                tool_name(tool), reproducer->name);
}

Language reproducer_language(const Reproducer *reproducer, Tool tool) {
    return tool_family(tool) == FAMILY_HOST ? LANGUAGE_HOST : reproducer->script ? LANGUAGE_PYTHON : LANGUAGE_CUDA;
}

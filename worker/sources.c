#include "worker/sources.h"

#include "base/text.h"
#include "protocol/bundle.h"
#include "worker/process.h"

#include <archive.h>
#include <archive_entry.h>
#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#define ARCHIVE_NAME "reduced.tar.gz"

typedef struct archive ArchiveWriter;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveWriter, archive_write_free)

static void source_file_free(void *data) {
    SourceFile *file = data;
    g_free(file->path);
    g_bytes_unref(file->content);
    g_free(file);
}

GPtrArray *source_files_new(void) {
    return g_ptr_array_new_with_free_func(source_file_free);
}

void source_files_add(GPtrArray *files, const char *path, GBytes *content, bool executable) {
    SourceFile file = {g_strdup(path), g_bytes_ref(content), executable};
    g_ptr_array_add(files, g_memdup2(&file, sizeof file));
}

static bool is_folder(const char *path) {
    return g_str_has_suffix(path, "/");
}

/* As in `#include "a/b.def"` or `.incbin "b.bin"`. It captures no path if a macro stands for that. */
#define INCLUSION "(?:#[ \\t]*(?:include|embed)|\\.(?:incbin|include)\\b)\\w*[ \\t\\\\]*(?:[<\"]([^>\"\\\\\\n]+))?"

/* Adds the base name of each file that this one includes. False if it includes one whose name it doesn't spell out. */
static bool add_included_names(const GRegex *inclusion, GBytes *content, GHashTable *names) {
    gsize size;
    const char *text = g_bytes_get_data(content, &size) ?: "";
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(inclusion, text, (gssize)size, 0, 0, &match, NULL); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *path = g_match_info_fetch(match, 1);
        if (!path || !*path)
            return false;
        g_hash_table_add(names, g_strdup(text_base_name(path)));
    }
    return true;
}

static bool is_named_in(char *const *words, const char *name) {
    for (; *words; words++)
        if (strstr(*words, name))
            return true;
    return false;
}

static bool is_compiler_input(const Reproducer *reproducer, const char *path) {
    const char *name = text_base_name(path);
    return is_folder(path) || path_is_code(name) || g_str_has_prefix(name, "lib") ||
           is_named_in(reproducer->sources, name) || is_named_in(reproducer->nvcc_options, name) ||
           is_named_in(reproducer->compiler_options, name);
}

/* A compiler reads code, libraries, what its options name, and what any of those include. A build command may read
 * anything, and so may code that includes a file through a macro. */
static void mark_uses(Sources *sources) {
    SourceFile **files = (SourceFile **)sources->files->pdata;
    g_autoptr(GRegex) inclusion = g_regex_new(INCLUSION, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) included = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool reads_anything = !*sources->reproducer->sources;
    for (unsigned i = 0; i < sources->files->len; i++)
        files[i]->use = FOR_RUN;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (unsigned i = 0; i < sources->files->len; i++) {
            const char *path = files[i]->path;
            if (files[i]->use == FOR_BUILD ||
                !(reads_anything || g_hash_table_contains(included, text_base_name(path)) ||
                  is_compiler_input(sources->reproducer, path)))
                continue;
            files[i]->use = FOR_BUILD;
            reads_anything = reads_anything || !add_included_names(inclusion, files[i]->content, included);
            has_grown = true;
        }
    }
}

/* As in cudaStream_t, cuda::stream and --default-stream, but not in iostream; and what has streams of its own. */
#define STREAMS "Stream|STREAM|(?<![a-z])stream|cu(da)?Graph|thrust/async|dlopen"
#define LINKING "^(-l(?!ineinfo)|--library|-Xlinker|--linker-options|-optf|--options-file)|-Wl,|[.]so"

static bool has_one_stream(const Sources *sources) {
    const Reproducer *reproducer = sources->reproducer;
    if (!*reproducer->sources || *reproducer->cuda_libraries)
        return false;
    for (char **option = reproducer->nvcc_options; *option; option++)
        if (g_regex_match_simple(STREAMS "|" LINKING, *option, G_REGEX_RAW, 0))
            return false;
    g_autoptr(GRegex) streams = g_regex_new(STREAMS, G_REGEX_RAW, 0, NULL);
    for (unsigned i = 0; i < sources->files->len; i++) {
        const SourceFile *file = sources->files->pdata[i];
        gsize size;
        const char *text = g_bytes_get_data(file->content, &size) ?: "";
        if (file->use == FOR_BUILD && g_regex_match_full(streams, text, (gssize)size, 0, 0, NULL, NULL))
            return false;
    }
    return true;
}

static char *digest_files(const GPtrArray *files) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (unsigned i = 0; i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        if (file->use == FOR_RUN)
            continue;
        gsize size;
        const guchar *content = g_bytes_get_data(file->content, &size);
        g_autofree char *head = g_strdup_printf("%s %d %zu", file->path, file->executable, size);
        g_checksum_update(checksum, (const guchar *)head, strlen(head) + 1);
        g_checksum_update(checksum, content, size);
    }
    return g_strdup(g_checksum_get_string(checksum));
}

static int compare_paths(const void *a, const void *b) {
    return strcmp((*(SourceFile *const *)a)->path, (*(SourceFile *const *)b)->path);
}

/* Takes both. */
static Sources *assemble(Reproducer *reproducer, GPtrArray *files) {
    Sources *sources = g_atomic_rc_box_new0(Sources);
    *sources = (Sources){reproducer, files};
    g_ptr_array_sort(files, compare_paths);
    mark_uses(sources);
    sources->digest = digest_files(files);
    sources->has_one_stream = has_one_stream(sources);
    return sources;
}

typedef struct {
    GPtrArray *files;
    const char *root;
    SourceFile current; /* without its content, which grows in `bytes` */
    GByteArray *bytes;
} Unpacking;

static void end_file(Unpacking *unpacking) {
    if (!unpacking->bytes)
        return;
    g_autoptr(GBytes) content = g_byte_array_free_to_bytes(g_steal_pointer(&unpacking->bytes));
    g_autofree char *path = unpacking->current.path;
    if (!g_str_equal(path, MANIFEST_NAME))
        source_files_add(unpacking->files, path, content, unpacking->current.executable);
}

static bool unpack_begin(void *context, const BundleFile *file, G_GNUC_UNUSED GError **error) {
    Unpacking *unpacking = context;
    end_file(unpacking);
    unpacking->current = (SourceFile){g_strdup(file->path + strlen(unpacking->root)), .executable = file->executable};
    unpacking->bytes = g_byte_array_new();
    return true;
}

static bool unpack_data(void *context, const char *data, size_t size, G_GNUC_UNUSED GError **error) {
    return g_byte_array_append(((Unpacking *)context)->bytes, (const guint8 *)data, size);
}

static void add_folder(GPtrArray *files, const char *path) {
    g_autofree char *folder = g_strconcat(path, "/", NULL);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    source_files_add(files, folder, nothing, true);
}

static void unpack_folder(void *context, const char *path) {
    Unpacking *unpacking = context;
    if (*path && g_str_has_prefix(path, unpacking->root))
        add_folder(unpacking->files, path + strlen(unpacking->root));
}

/* What is in them brings them along. */
static void drop_filled_folders(GPtrArray *files) {
    g_ptr_array_sort(files, compare_paths);
    for (unsigned i = files->len; i-- > 1;) {
        const SourceFile *folder = files->pdata[i - 1], *next = files->pdata[i];
        if (is_folder(folder->path) && g_str_has_prefix(next->path, folder->path))
            g_ptr_array_remove_index(files, i - 1);
    }
}

/* A binary that was packed where the build should put its program would run if the build put none there. */
static void drop_old_program(GPtrArray *files, const char *program) {
    for (unsigned i = files->len; i-- > 0;) {
        const SourceFile *file = files->pdata[i];
        gsize size;
        const char *start = g_bytes_get_data(file->content, &size);
        if (!g_str_equal(file->path, program) || size < SELFMAG || memcmp(start, ELFMAG, SELFMAG) != 0)
            continue;
        g_ptr_array_remove_index(files, i);
        g_autofree char *folder = g_path_get_dirname(program);
        if (strchr(program, '/'))
            add_folder(files, folder);
    }
}

Sources *sources_open(const char *name, GBytes *bytes, GError **error) {
    g_autoptr(Reproducer) reproducer = reproducer_open(name, bytes, error);
    if (!reproducer)
        return NULL;
    g_autoptr(GPtrArray) files = source_files_new();
    Unpacking unpacking = {files, reproducer->root};
    bool ok = bundle_walk(name, bytes, &(BundleVisitor){unpack_begin, unpack_data, unpack_folder}, &unpacking, error);
    end_file(&unpacking);
    if (reproducer->program)
        drop_old_program(files, path_in_archive(reproducer->program));
    drop_filled_folders(files);
    return ok ? assemble(g_steal_pointer(&reproducer), g_steal_pointer(&files)) : NULL;
}

Sources *sources_open_file(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_null(error, ERROR_INVALID, "%s is a folder: pack it with tar or zip", path);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (!file)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autofree char *name = g_path_get_basename(path);
    return sources_open(name, bytes, error);
}

static bool write_file(ArchiveWriter *writer, const char *path, const void *content, size_t size, bool executable) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, (is_folder(path) ? AE_IFDIR : AE_IFREG) | (executable ? 0755 : 0644));
    archive_entry_set_size(entry, size);
    bool ok = archive_write_header(writer, entry) >= ARCHIVE_WARN &&
              (!size || archive_write_data(writer, content, size) == (ssize_t)size);
    archive_entry_free(entry);
    return ok;
}

static bool write_source_file(ArchiveWriter *writer, const SourceFile *file) {
    return write_file(writer, file->path, g_bytes_get_data(file->content, NULL), g_bytes_get_size(file->content),
                      file->executable);
}

static ssize_t append_bytes(G_GNUC_UNUSED ArchiveWriter *writer, void *bytes, const void *data, size_t size) {
    g_byte_array_append(bytes, data, size);
    return size;
}

/* The second is just enough for reproducer_open: not compressed, and with all files but the code left empty. */
typedef enum { PACK_WHOLE, PACK_CODE } Packing;

static GBytes *pack(const GPtrArray *files, const json_t *manifest, Packing packing) {
    GByteArray *bytes = g_byte_array_new();
    g_autoptr(ArchiveWriter) writer = archive_write_new();
    archive_write_set_format_gnutar(writer);
    if (packing == PACK_WHOLE) {
        archive_write_add_filter_gzip(writer);
        archive_write_set_options(writer, "gzip:!timestamp");
    }
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open(writer, bytes, NULL, append_bytes, NULL);
    g_autofree char *text = json_dumps(manifest, JSON_INDENT(2));
    write_file(writer, MANIFEST_NAME, text, strlen(text), false);
    for (unsigned i = 0; i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        if (packing == PACK_WHOLE || path_is_code(file->path))
            write_source_file(writer, file);
        else
            write_file(writer, file->path, NULL, 0, false);
    }
    archive_write_close(writer);
    return g_byte_array_free_to_bytes(bytes);
}

Sources *sources_new(const GPtrArray *files, const json_t *manifest, GError **error) {
    const SourceFile *first = files->pdata[0];
    bool is_lone = files->len == 1 && !strchr(first->path, '/') &&
                   json_object_size(manifest) == (json_object_get(manifest, "sources") ? 1 : 0);
    g_autoptr(GBytes) bytes = is_lone ? g_bytes_ref(first->content) : pack(files, manifest, PACK_CODE);
    Reproducer *reproducer = reproducer_open(is_lone ? first->path : ARCHIVE_NAME, bytes, error);
    if (!reproducer)
        return NULL;
    GPtrArray *copies = source_files_new();
    for (unsigned i = 0; i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        source_files_add(copies, file->path, file->content, file->executable);
    }
    return assemble(reproducer, copies);
}

GBytes *sources_pack(const Sources *sources) {
    const Reproducer *reproducer = sources->reproducer;
    return bundle_is_archive(reproducer->name) ? pack(sources->files, reproducer->manifest, PACK_WHOLE)
                                               : g_bytes_ref(reproducer->bytes);
}

Sources *sources_ref(Sources *sources) {
    return g_atomic_rc_box_acquire(sources);
}

static void sources_clear(void *data) {
    Sources *sources = data;
    reproducer_free(sources->reproducer);
    g_ptr_array_unref(sources->files);
    g_free(sources->digest);
}

void sources_unref(Sources *sources) {
    if (sources)
        g_atomic_rc_box_release_full(sources, sources_clear);
}

int sources_tar(const Sources *sources, FileUse use, GError **error) {
    g_auto(Fd) tar = memfd_create("reproducer", MFD_CLOEXEC);
    if (tar < 0) {
        error_set_from_errno(error, "can't hold the reproducer");
        return -1;
    }
    g_autoptr(ArchiveWriter) writer = archive_write_new();
    archive_write_set_format_gnutar(writer);
    bool ok = archive_write_open_fd(writer, tar) == ARCHIVE_OK;
    for (unsigned i = 0; ok && i < sources->files->len; i++)
        if (((SourceFile *)sources->files->pdata[i])->use == use)
            ok = write_source_file(writer, sources->files->pdata[i]);
    if (ok && archive_write_close(writer) == ARCHIVE_OK)
        return g_steal_fd(&tar);
    g_set_error(error, WW_ERROR, ERROR_INTERNAL, "can't repack the reproducer: %s", archive_error_string(writer));
    return -1;
}

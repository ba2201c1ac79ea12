#include "source/listing.h"

#include "base/hash.h"
#include "base/text.h"
#include "source/blob.h"
#include "source/path.h"

#include <string.h>

enum { MAX_LISTED_NAMESAKES = 20000 };

/* git puts a path with unusual characters in double quotes, with C's escapes. */
static char *unquote(const char *path, size_t size) {
    if (size < 2 || path[0] != '"')
        return g_strndup(path, size);
    g_autofree char *escaped = g_strndup(path + 1, size - 2);
    return g_strcompress(escaped);
}

/* Of "100644 BLOB 0" or "100644 blob BLOB"; NULL if it has none. */
static char *find_blob(const char *head, size_t size) {
    g_autofree char *text = g_strndup(head, size);
    g_auto(GStrv) words = g_strsplit(text, " ", 3);
    for (char **word = words; *word; word++) {
        size_t digits = strspn(*word, "0123456789abcdef");
        if (!(*word)[digits] && (digits == BLOB_SHA1_DIGITS || digits == BLOB_SHA256_DIGITS))
            return g_strdup(*word);
    }
    return NULL;
}

static bool is_empty_file(const char *blob) {
    g_autoptr(GBytes) nothing = g_bytes_new("", 0);
    g_autofree char *empty = blob_id(nothing, strlen(blob));
    return g_str_equal(blob, empty);
}

typedef struct {
    GHashTable *names, *paths;
    SourceFiles *files;
} ListReader;

static bool read_line(ListReader *reader, const char *line, size_t size, GError **error) {
    const char *tab = memchr(line, '\t', size);
    g_autofree char *path = tab ? unquote(tab + 1, line + size - tab - 1) : NULL;
    if (path && !(g_hash_table_contains(reader->names, text_base_name(path)) && path_is_printable(path)))
        return true;
    g_autofree char *blob = path ? find_blob(line, tab - line) : NULL;
    if (!blob)
        return fail(error, ERROR_INVALID,
                    "expected a mode, a blob id, a tab and a path, as `git ls-files --stage` prints");
    if (!path_is_trackable(path))
        return fail(error, ERROR_INVALID, "'%s' is no path from the repository's root; run git there", path);
    bool is_plain = strncmp(line, "100", 3) == 0;
    /* A file in conflict is listed once for each side. */
    if (!is_plain || is_empty_file(blob) || !g_hash_table_add(reader->paths, g_strdup(path)))
        return true;
    source_files_add(reader->files, path, blob);
    return g_hash_table_size(reader->paths) <= MAX_LISTED_NAMESAKES ||
           fail(error, ERROR_TOO_LARGE, "more than %d files have a name that is wanted", MAX_LISTED_NAMESAKES);
}

bool listing_read(const char *listing, GHashTable *names, SourceFiles *files, GError **error) {
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ListReader reader = {names, paths, files};
    for (int number = 1; *listing; number++) {
        size_t size = strcspn(listing, "\r\n");
        if (size && !read_line(&reader, listing, size, error)) {
            g_prefix_error(error, "line %d of the list: ", number);
            return false;
        }
        listing += size + (listing[size] == '\r');
        listing += *listing == '\n';
    }
    return true;
}

GBytes *tracked_paths_read(const char *text) {
    g_autoptr(GByteArray) hashes = g_byte_array_new();
    for (size_t size; (size = strcspn(text += strspn(text, "\r\n"), "\r\n")); text += size) {
        g_autofree char *path = unquote(text, size);
        uint32_t hash = hash_text(1, path);
        g_byte_array_append(hashes, (const guint8 *)&hash, sizeof hash);
    }
    return hashes->len && hashes->len <= SOURCE_MAX_FILE_BYTES ? g_bytes_new(hashes->data, hashes->len) : NULL;
}

bool tracked_paths_include(GBytes *paths, const char *path) {
    size_t size;
    const uint32_t *hashes = g_bytes_get_data(paths, &size), hash = hash_text(1, path);
    for (size_t i = 0; i < size / sizeof hash; i++)
        if (hashes[i] == hash)
            return true;
    return false;
}

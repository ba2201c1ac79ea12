#include "protocol/bundle.h"

#include "protocol/reproducer.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>

enum { PATH_MAX_BYTES = 1024 };

typedef struct archive ArchiveReader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveReader, archive_read_free)

bool bundle_is_archive(const char *name) {
    static const char *const endings[] = {".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]))
            return true;
    return false;
}

static bool fail_archive(ArchiveReader *reader, GError **error) {
    return fail(error, ERROR_INVALID, "the archive can't be read: %s", archive_error_string(reader) ?: "it is damaged");
}

static char *clean_path(const char *path, GError **error) {
    if (!path || strlen(path) > PATH_MAX_BYTES || !g_utf8_validate(path, -1, NULL))
        return fail_null(error, ERROR_INVALID, "a path in the archive is not UTF-8, or is longer than %d bytes",
                         PATH_MAX_BYTES);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    if (path[0] == '/' || g_strv_contains((const char *const *)parts, ".."))
        return fail_null(error, ERROR_INVALID, "\"%s\" leads out of the archive's folder: use relative paths", path);
    GString *clean = g_string_new(NULL);
    for (char **part = parts; *part; part++)
        if (**part && strcmp(*part, ".") != 0)
            g_string_append_printf(clean, "%s%s", clean->len ? "/" : "", *part);
    return g_string_free(clean, false);
}

/* The archivers of macOS add these beside each file, and "._main.cu" is no source. */
static bool is_metadata(const char *path) {
    return g_str_has_prefix(path, "__MACOSX/") || g_str_has_prefix(path, "._") || strstr(path, "/._");
}

static bool walk_archive(GBytes *bytes, const BundleVisitor *visitor, void *context, GError **error) {
    g_autoptr(ArchiveReader) reader = archive_read_new();
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip(reader);
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    if (archive_read_open_memory(reader, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) != ARCHIVE_OK)
        return fail_archive(reader, error);

    int64_t unpacked = 0;
    struct archive_entry *entry;
    for (int count = 1, status; (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF; count++) {
        if (status < ARCHIVE_WARN)
            return fail_archive(reader, error);
        if (count > REPRODUCER_MAX_FILES)
            return fail(error, ERROR_TOO_LARGE, "the archive has more than %d files and folders", REPRODUCER_MAX_FILES);
        g_autofree char *path = clean_path(archive_entry_pathname(entry), error);
        if (!path)
            return false;
        bool is_folder = archive_entry_filetype(entry) == AE_IFDIR;
        if (archive_entry_hardlink(entry) || (!is_folder && (archive_entry_filetype(entry) != AE_IFREG || !*path)))
            return fail(error, ERROR_INVALID,
                        "\"%s\" is a link or a special file: pack the file itself (tar -h --hard-dereference)", path);
        if (is_folder && visitor->folder && !is_metadata(path))
            visitor->folder(context, path);
        bool wanted = !is_folder && !is_metadata(path);
        BundleFile file = {path, archive_entry_size(entry), archive_entry_perm(entry) & 0100};
        if (wanted && !visitor->begin(context, &file, error))
            return false;
        char buffer[32 << 10];
        for (ssize_t size; (size = archive_read_data(reader, buffer, sizeof buffer)) != 0;) {
            if (size < 0)
                return fail_archive(reader, error);
            if ((unpacked += size) > REPRODUCER_MAX_UNPACKED_BYTES)
                return fail(error, ERROR_TOO_LARGE, "the archive unpacks to more than %d MiB",
                            REPRODUCER_MAX_UNPACKED_BYTES >> 20);
            if (wanted && !visitor->data(context, buffer, size, error))
                return false;
        }
    }
    return true;
}

bool bundle_walk(const char *name, GBytes *bytes, const BundleVisitor *visitor, void *context, GError **error) {
    /* libarchive converts paths to and from the thread's locale, and drops those that it can't. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    BundleFile only = {name, g_bytes_get_size(bytes), false};
    bool ok = bundle_is_archive(name) ? walk_archive(bytes, visitor, context, error)
                                      : visitor->begin(context, &only, error) &&
                                            visitor->data(context, g_bytes_get_data(bytes, NULL), only.size, error);
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    return ok;
}

#include "base/text.h"

char *text_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        /* GitHub's runner obeys "##[" anywhere in a line. */
        if (g_unichar_iscntrl(character) || (character == '[' && at - valid >= 2 && at[-1] == '#' && at[-2] == '#'))
            g_string_append_printf(printable, "\\x%02x", character);
        else
            g_string_append_unichar(printable, character);
    }
    return g_string_free(printable, FALSE);
}

bool text_is_web_url(const char *text) {
    g_autofree char *scheme = NULL;
    g_autofree char *host = NULL;
    return g_uri_split_network(text, G_URI_FLAGS_NONE, &scheme, &host, NULL, NULL) && *host &&
           (g_str_equal(scheme, "http") || g_str_equal(scheme, "https"));
}

const char *text_base_name(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

bool text_is_shared_library(const char *path) {
    return g_str_has_suffix(path, ".so") || strstr(text_base_name(path), ".so.");
}

char *text_without_folders(const char *text) {
    /* Only its file's extension tells a relative path from words such as "global/shared". */
    g_autoptr(GRegex) folders = g_regex_new("(?<![^\\s=:,('\"])((/|[A-Za-z]:[/\\\\])[^\\s=:,]*[/\\\\]|"
                                            "[^\\s=:,('\"]+[/\\\\](?=[\\w.+-]+\\.[A-Za-z]))",
                                            0, 0, NULL);
    return g_regex_replace_literal(folders, text, -1, 0, "", 0, NULL) ?: g_strdup("");
}

char *text_short_commit(const char *name) {
    enum { SHA1_DIGITS = 40 };
    size_t digits = strspn(name, "0123456789abcdef");
    return digits >= SHA1_DIGITS && !name[digits] ? g_strndup(name, COMMIT_SHOWN_DIGITS) : g_strdup(name);
}

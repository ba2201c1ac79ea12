#include "app/team/fields.h"

static bool is_line(const char *text, size_t max_bytes) {
    size_t length = text ? strlen(text) : 0;
    if (length == 0 || length > max_bytes || text[0] == ' ' || text[length - 1] == ' ')
        return false;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            return false;
    return true;
}

bool field_check_line(const char *field, const char *text, GError **error) {
    return is_line(text, FIELD_MAX_BYTES) ||
           fail(error, ERROR_INVALID, "%s takes one line of text, 1 to %d bytes, with no space at either end", field,
                FIELD_MAX_BYTES);
}

bool field_check_lines(const char *field, const json_t *lines, GError **error) {
    if (!json_is_array(lines) || json_array_size(lines) > FIELD_MAX_LINES)
        return fail(error, ERROR_INVALID, "%s must be an array of at most %d strings", field, FIELD_MAX_LINES);
    g_autofree char *item = g_strconcat("each item of ", field, NULL);
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (!field_check_line(item, json_string_value(json_array_get(lines, i)), error))
            return false;
    return true;
}

static bool check_glob(const char *field, const char *glob, GError **error) {
    for (const char *at = glob; (at = strchr(at, '['));) {
        /* A set's first member may be a ]. */
        const char *first = at + 1 + (at[1] == '!' || at[1] == '^');
        at = *first ? strchr(first + 1, ']') : NULL;
        if (!at)
            return fail(error, ERROR_INVALID, "%s has '%s', whose [ is never closed", field, glob);
        if (g_strstr_len(first, at - first, "[:"))
            return fail(error, ERROR_INVALID, "%s has '%s'; write a range such as [0-9], not a named class", field,
                        glob);
    }
    return true;
}

static bool has_item(const json_t *array, const json_t *item) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), item))
            return true;
    return false;
}

bool field_check_globs(const char *field, const json_t *globs, const json_t *stored, GError **error) {
    if (!field_check_lines(field, globs, error))
        return false;
    for (size_t i = 0; i < json_array_size(globs); i++) {
        const json_t *glob = json_array_get(globs, i);
        if (!has_item(stored, glob) && !check_glob(field, json_string_value(glob), error))
            return false;
    }
    return true;
}

GUri *field_parse_url(const char *field, const char *url, GError **error) {
    bool plausible = is_line(url, FIELD_MAX_URL_BYTES) && !strchr(url, ' ');
    g_autoptr(GUri) uri = plausible ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    if (!uri || !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)) ||
        !g_uri_get_host(uri) || !*g_uri_get_host(uri))
        return fail_null(error, ERROR_INVALID,
                         "%s must be an http:// or https:// URL of at most %d bytes, without spaces", field,
                         FIELD_MAX_URL_BYTES);
    return g_steal_pointer(&uri);
}

static bool check_placeholders(const LinkTemplate *kind, const char *url, GError **error) {
    for (const char *at = url; (at = strchr(at, '{')); at++) {
        size_t size = strcspn(at, "}/");
        g_autofree char *placeholder = g_strdup_printf("%.*s}", (int)size, at);
        if (at[size] != '}' || !strstr(kind->placeholders, placeholder))
            return fail(error, ERROR_INVALID, "%s has %s, but only %s %s filled in", kind->field, placeholder,
                        kind->placeholders, strchr(kind->placeholders, ' ') ? "are" : "is");
    }
    return true;
}

bool field_check_template(const LinkTemplate *kind, const char *url, GError **error) {
    g_autoptr(GUri) uri = field_parse_url(kind->field, url, error);
    if (!uri)
        return false;
    if (!strstr(url, kind->needs))
        return fail(error, ERROR_INVALID, "%s needs %s, as in %s", kind->field, kind->needs, kind->example);
    /* What is filled in comes from uploads, and must not choose where a link leads. */
    if (strchr(g_uri_get_host(uri), '{') || g_uri_get_userinfo(uri))
        return fail(error, ERROR_INVALID, "%s must have a fixed host, and no user name or password", kind->field);
    return check_placeholders(kind, url, error);
}

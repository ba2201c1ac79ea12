#include "api/match.h"

/* `parameters` may be NULL. A final slash is ignored. */
static bool path_matches(const char *pattern, const char *path, GPtrArray *parameters) {
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        const char *name_end = strchr(pattern, '}'), *value_end = strchrnul(path, '/');
        if (value_end == path)
            return false;
        if (parameters) {
            g_ptr_array_add(parameters, g_strndup(pattern + 1, name_end - pattern - 1));
            g_ptr_array_add(parameters, g_strndup(path, value_end - path));
        }
        pattern = name_end + 1;
        path = value_end;
    }
    return !*path || g_str_equal(path, "/");
}

char *match_methods(const Route *routes, const char *path) {
    GString *methods = g_string_new("");
    for (const Route *route = routes; route->method; route++)
        if (path_matches(route->path, path, NULL))
            g_string_append_printf(methods, "%s%s", methods->len ? ", " : "",
                                   g_str_equal(route->method, "GET") ? "GET, HEAD" : route->method);
    return g_string_free(methods, FALSE);
}

const Route *match_route(const Route *routes, const char *method, const char *path, GPtrArray *parameters,
                         GError **error) {
    const char *wanted = g_str_equal(method, "HEAD") ? "GET" : method;
    for (const Route *route = routes; route->method; route++) {
        /* A dry match first, since one that fails half-way would leave its parameters behind. */
        if (g_str_equal(route->method, wanted) && path_matches(route->path, path, NULL)) {
            path_matches(route->path, path, parameters);
            return route;
        }
    }

    g_autofree char *methods = match_methods(routes, path);
    if (g_str_equal(method, "PUT") && strstr(path, "/reports/"))
        return fail_null(error, ERROR_NOT_FOUND, "end the URL without a /, or curl -T appends the file's name");
    if (*methods)
        return fail_null(error, ERROR_METHOD, "%s takes %s", path, methods);
    return fail_null(error, ERROR_NOT_FOUND, "there is no route %s; " API "/openapi.json lists them", path);
}

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; *at; at += strspn(at, " ")) {
        const char *end = strchrnul(at, ' ');
        if ((size_t)(end - at) == length && memcmp(at, word, length) == 0)
            return true;
        at = end;
    }
    return false;
}

bool match_query(const Route *route, const GArray *query, GError **error) {
    const char *names = route->query ? route->query : "";
    for (unsigned i = 0; i < query->len && *names != '*'; i++) {
        const char *name = g_array_index(query, HttpParameter, i).name;
        if (!has_word(names, name))
            return fail(error, ERROR_INVALID, "unknown parameter '%s'; this route takes %s%s", name,
                        *names ? "only: " : "none", names);
    }
    return true;
}

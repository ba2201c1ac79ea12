#include "base/json.h"

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_parse(const char *text, size_t size, GError **error) {
    json_error_t problem;
    json_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
    if (json)
        return json;
    /* For this one, jansson tells the programmer which flag to pass. */
    bool has_nul = json_error_code(&problem) == json_error_null_character;
    return fail_null(error, ERROR_INVALID, "%s (line %d, column %d)",
                     has_nul ? "a string can't hold \\u0000" : problem.text, problem.line, problem.column);
}

static bool read_value(json_t *value, const char *name, char type, void *target, GError **error) {
    if (json_unpack(value, (char[]){type, '\0'}, target) == 0)
        return true;
    const char *wanted = type == 's' ? "a string" : type == 'b' ? "true or false" : "a whole number";
    return fail(error, ERROR_INVALID, "%s must be %s", name, wanted);
}

static bool check_no_other_field(json_t *object, GPtrArray *names, GError **error) {
    g_ptr_array_add(names, NULL);
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        if (g_strv_contains((const char **)names->pdata, name))
            continue;
        g_autofree char *known = g_strjoinv(", ", (char **)names->pdata);
        return fail(error, ERROR_INVALID, "unknown field '%s'; the fields are: %s", name, known);
    }
    return true;
}

/* Field by field, because json_unpack doesn't say which one has the wrong type. */
static bool read_fields(json_t *object, const char *format, va_list arguments, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *missing = NULL;
    for (const char *at = format; (at = strchr(at, 's')); at++) {
        bool is_optional = at[1] == '?';
        at += 1 + strspn(at + 1, "?: ");
        g_assert(strchr("siIbo", *at));
        char *name = va_arg(arguments, char *);
        void *target = va_arg(arguments, void *);
        g_ptr_array_add(names, name);
        json_t *value = json_object_get(object, name);
        if (value && !read_value(value, name, *at, target, error))
            return false;
        if (!value && !is_optional && !missing)
            missing = name;
    }
    /* First, since it may be the missing one misspelt. */
    if (!strchr(format, '*') && !check_no_other_field(object, names, error))
        return false;
    return !missing || fail(error, ERROR_INVALID, "%s is missing", missing);
}

bool json_read(json_t *object, GError **error, const char *format, ...) {
    if (!json_is_object(object))
        return fail(error, ERROR_INVALID, "expected a JSON object");
    va_list arguments;
    va_start(arguments, format);
    bool is_valid = read_fields(object, format, arguments, error);
    va_end(arguments);
    return is_valid;
}

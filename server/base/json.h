/* Reading fields of JSON objects, and writing text as JSON. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

/* NULL, or 0, where the field is missing or of another type. */
static inline const char *json_text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}
static inline int64_t json_int_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

/* A string from bytes of unknown encoding, with bad ones replaced. JSON null for NULL. */
json_t *json_text(const char *text);

/* A user's object or array. The error (ERROR_INVALID) says what is wrong and where; the caller adds in what. */
json_t *json_parse(const char *text, size_t size, GError **error);

/*
 * json_unpack for a user's object: the error (ERROR_INVALID) names the missing, mistyped or unknown field.
 * The format is one flat object of the types s, i, I, b and o, such as "{ss s?i}". A final * allows other fields.
 */
bool json_read(json_t *object, GError **error, const char *format, ...);

/* Compact JSON text, to free with g_free. */
char *json_to_text(const json_t *value);

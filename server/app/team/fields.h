/* Checks of what admins type into settings. `field` is the name that the error gives. */
#pragma once

#include "base/json.h"

enum { FIELD_MAX_BYTES = 200, FIELD_MAX_URL_BYTES = 2000, FIELD_MAX_LINES = 100 };

/* Not empty, not long, without control characters, and without space at either end. */
bool field_check_line(const char *field, const char *text, GError **error);
/* An array of such lines. */
bool field_check_lines(const char *field, const json_t *lines, GError **error);
/* Such an array of branches' globs. Those among `stored` pass as they are, so that they hold up no other change. */
bool field_check_globs(const char *field, const json_t *globs, const json_t *stored, GError **error);
/* An http or https URL with a host. The error doesn't repeat it. */
GUri *field_parse_url(const char *field, const char *url, GError **error);

/* A setting that holds such a URL with placeholders to fill in. */
typedef struct {
    const char *field;
    const char *needs;        /* the placeholder that it can't do without */
    const char *placeholders; /* all of them, in words */
    const char *example;
} LinkTemplate;

bool field_check_template(const LinkTemplate *kind, const char *url, GError **error);

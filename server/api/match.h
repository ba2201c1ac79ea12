/* Finds a request's row in the route table. */
#pragma once

#include "api/route.h"

/* Adds the names and values of the path's parameters to `parameters`. */
const Route *match_route(const Route *routes, const char *method, const char *path, GPtrArray *parameters,
                         GError **error);

/* The methods that `path` takes, as an Allow header lists them. */
char *match_methods(const Route *routes, const char *path);

/* Refuses a query parameter that the route doesn't name. */
bool match_query(const Route *route, const GArray *query, GError **error);

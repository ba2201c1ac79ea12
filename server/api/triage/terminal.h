/* The issue list and the overview for a terminal, each from its JSON. */
#pragma once

#include "base/json.h"

char *issue_list_text(const json_t *page);
char *overview_text(const json_t *overview);

/* Whether the lines of two sites of one commit can be those of one bug. */
#pragma once

#include "grouping/site.h"

/* Whether one site has the lines of the other, less some that its build inlined. */
bool lines_agree(const Site *a, const Site *b);

/* Whether they are two bugs by their lines, whichever builds printed them. Both have lines. */
bool lines_conflict(const Site *a, const Site *b);

/* Whether their lines only seem equal: blur/main.cu:3 and sort/main.cu:3, or without source blur::run and sort::run. */
bool sites_are_namesakes(const Site *a, const Site *b);
/* Higher for a site that can be told from more of its namesakes. Below PRECISION_COUNT. */
enum { PRECISION_COUNT = 4 };
unsigned site_precision(const Site *site);

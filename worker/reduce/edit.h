/* Makes many cuts in one program, and then clears away what they have left unused. */
#pragma once

#include "worker/reduce/cut.h"

typedef struct Edit Edit;

Edit *edit_new(const Program *program);
void edit_free(Edit *edit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edit, edit_free)

typedef enum {
    EDIT_MADE,
    EDIT_OVERLAPS,   /* with the cuts so far, so it has to wait for another candidate */
    EDIT_IMPOSSIBLE, /* it would touch a pinned token, or leave a function without a result */
} EditOutcome;

/* Changes nothing unless it is made. The cut must outlive the edit. */
EditOutcome edit_add(Edit *edit, const Cut *cut);

/* Whether the cuts so far leave nothing of what this one would cut first. */
bool edit_covers(const Edit *edit, const Cut *cut);

/* The new program's tokens. What was garbage before any cut stays, since that is a cut of its own. */
GArray *edit_finish(Edit *edit);

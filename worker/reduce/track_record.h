/*
 * How each sort of cut has done in this program, against what was guessed of it.
 *
 * The guesses suit no program well. In one, `status = f();` can always be `f();`; in a parser, hardly a statement can
 * go. If four cuts with a guess of 0.7 all work, the next of their sort has a risk of about 0.2, and so shares a try.
 */
#pragma once

#include "worker/reduce/cut.h"

typedef struct TrackRecord TrackRecord;

TrackRecord *track_record_new(void);
void track_record_free(TrackRecord *record);

/* `cuts` is of Cut: a set that was tried, and worked or failed as one. */
void track_record_add(TrackRecord *record, const GPtrArray *cuts, bool has_worked);

/* The cut's guess, corrected. */
double track_record_risk(const TrackRecord *record, const Cut *cut);

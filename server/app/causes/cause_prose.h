/* An issue's suspects and the command that shows it again, in words. */
#pragma once

#include "base/prose.h"

/* Of suspects_json. */
void suspects_prose(Prose prose, const json_t *suspects);
/* Of rerun_json; nothing for NULL. */
void rerun_prose(Prose prose, const json_t *rerun);
/* Those of details_mentioned_json that the text names. */
json_t *commits_named_in(const char *text, const json_t *commits);
/* Lists those that the prose has named so far, if any. */
void commits_prose(Prose prose, const json_t *commits);

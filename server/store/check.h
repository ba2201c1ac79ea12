/* Verifies a data folder, also beside a running server. It is not migrated first, so it may have any released schema.
 */
#pragma once

#include "store/store.h"

/* Adds a sentence to `faults`, which frees them, for each thing that is wrong. Fails only if it could not go on. */
bool store_check(Store *store, GPtrArray *faults, GError **error);

/* For a log that an earlier snapshot listed and that can't be read: whether a running server has deleted it since. */
bool log_was_deleted(Store *store, int64_t report_id);

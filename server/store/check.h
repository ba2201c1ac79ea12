/* Verifies a data folder, also beside a running server. It is not migrated first, so it may have any released schema.
 */
#pragma once

#include "store/store.h"

/* Adds a sentence to `faults`, which frees them, for each thing that is wrong. Fails only if it could not go on. */
bool store_check(Store *store, GPtrArray *faults, GError **error);

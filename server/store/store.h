/*
 * The data folder: its lock, its database and its log files.
 * One connection does all writes, committing whatever is queued together; a few others read.
 */
#pragma once

#include "store/db.h"

#define STORE_DATABASE "warpwatch.db"
#define STORE_ADMIN_TOKEN "admin.token"

typedef struct Store Store;

/* Creates the folder if need be, takes its lock (ERROR_CONFLICT if another process has it) and migrates it. */
Store *store_open(const char *folder, GError **error);
/* For reading beside a running server: no lock, no migration and no store_write. */
Store *store_open_read_only(const char *folder, GError **error);
/*
 * For a dry run, on one thread: reads and writes go to a migrated copy of the database, in a temporary file that goes
 * with the process. The folder itself is only read, whatever its schema.
 */
Store *store_open_scratch_copy(const char *folder, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

const char *store_folder(const Store *store);

/* The body of a transaction. It must not wait on the network, nor begin another transaction. */
typedef bool Transaction(Db *db, void *context, GError **error);

/* Runs `body` on one snapshot. */
bool store_read(Store *store, Transaction *body, void *context, GError **error);

/* The same for a lookup of a few rows, which slow reads cannot hold up. */
bool store_look_up(Store *store, Transaction *body, void *context, GError **error);

/* Runs `body`, perhaps on another thread. True means durable; on false nothing of it is stored. */
bool store_write(Store *store, Transaction *body, void *context, GError **error);

/* The same, but cheaper, for a body that may be run again after its first run was undone. */
bool store_write_repeatable(Store *store, Transaction *body, void *context, GError **error);

/* The same for a rewrite of any size: it shares no commit, and its undo data goes to a temporary file. */
bool store_write_bulk(Store *store, Transaction *body, void *context, GError **error);

/* Empties the write-ahead log, where deleted rows linger: now, or else as soon as no reader needs it. */
void store_empty_wal(Store *store);

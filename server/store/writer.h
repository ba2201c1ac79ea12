/* The thread that does all writes. Whatever queues up during one commit shares the next. */
#pragma once

#include "store/store.h"

typedef struct Writer Writer;

/* As store_write and the three functions after it describe them. The last has no body. */
typedef enum { WRITE_SHARED, WRITE_REPEATABLE, WRITE_BULK, WRITE_EMPTY_WAL } WriteKind;

/* Takes ownership of the connection. */
Writer *writer_new(Db *db);
/* Waits until the write is done. */
bool writer_run(Writer *writer, WriteKind kind, Transaction *body, void *context, GError **error);
void writer_free(Writer *writer);

/* Compresses and hashes a log as it arrives, into frames that can each be read alone. */
#pragma once

#include "store/store.h"

enum { LOG_DIGEST_SIZE = 16 };

typedef struct LogWriter LogWriter;

LogWriter *log_writer_new(Store *store);
bool log_writer_feed(LogWriter *log, const char *bytes, size_t size, GError **error);
/* After this, what must be on disk before the row is committed, is. */
bool log_writer_finish(LogWriter *log, GError **error);

uint64_t log_writer_size(const LogWriter *log);
const unsigned char *log_writer_digest(const LogWriter *log);

/* Stores a finished log as a report's. */
void log_writer_insert(const LogWriter *log, Db *db, int64_t report_id);
/* Says how the transaction of log_writer_insert ended: `failure` is NULL if it was committed. */
void log_writer_settle(LogWriter *log, const GError *failure);

/* Deletes the file of a log that was not settled. */
void log_writer_free(LogWriter *log);

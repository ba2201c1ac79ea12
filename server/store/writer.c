/*
 * A write that fails must not take the others of its commit with it. A savepoint around each sees to that, but copies
 * every page that the write changes, which is a sixth of an upload's cost. So while all writes of a batch can be
 * repeated, they go without. If the third of uploads A, B and C fails, the transaction runs as
 *
 *     BEGIN, A, B, C, ROLLBACK, BEGIN, [A], [B], COMMIT      where [A] is A in a savepoint
 */
#include "store/writer.h"

#include "base/metrics.h"
#include "store/connection.h"

#include <pthread.h>
#include <semaphore.h>

/* Bounds how long the first of a batch waits for its acknowledgement. */
enum { MAX_BATCH = 64 };
/* On a fast disk, this much is still worth sharing, since writes touch the same pages. */
enum { MIN_BATCH_US = 1000 };
enum { TRUNCATE_WAIT_MS = 200, TRUNCATE_RETRY_US = G_USEC_PER_SEC };

/* Where SQLite keeps the pages that would undo a savepoint. */
static const char UNDO_IN_MEMORY[] = "PRAGMA temp_store = MEMORY", UNDO_IN_FILE[] = "PRAGMA temp_store = FILE";

typedef struct Write {
    WriteKind kind;
    Transaction *body;
    void *context;
    GError *error;
    sem_t finished;
    struct Write *next; /* in the queue, and later in its batch */
} Write;

struct Writer {
    Db *db;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t queued;
    Write *first, **last;
    bool closing;
    int64_t commit_us;         /* how long the last commit took */
    int64_t truncate_again_us; /* when to try again to empty the WAL; 0 if that is not due */
};

/* The writes that share a commit. */
typedef struct {
    Db *db;
    Write *writes[MAX_BATCH];
    size_t count;
    bool has_savepoints;
    GError *failure; /* of the whole transaction */
} WriteBatch;

static Write *dequeue(Writer *writer) {
    pthread_mutex_lock(&writer->lock);
    Write *write = writer->first;
    if (write && !(writer->first = g_steal_pointer(&write->next)))
        writer->last = &writer->first;
    pthread_mutex_unlock(&writer->lock);
    return write;
}

static bool next_can_share(Writer *writer) {
    pthread_mutex_lock(&writer->lock);
    const Write *next = writer->first;
    bool can_share = next && (next->kind == WRITE_SHARED || next->kind == WRITE_REPEATABLE);
    pthread_mutex_unlock(&writer->lock);
    return can_share;
}

static bool call_body(WriteBatch *batch, Write *write) {
    Db *db = batch->db;
    if (db_take_error(db, &write->error) && db_call(db, write->body, write->context, &write->error))
        return true;
    if (!write->error)
        g_set_error(&write->error, WW_ERROR, ERROR_INTERNAL, "a write failed without a reason");
    if (!db_in_transaction(db))
        batch->failure = g_error_copy(write->error);
    return false;
}

static void apply_in_savepoint(WriteBatch *batch, Write *write) {
    db_run(batch->db, "SAVEPOINT one_write");
    bool succeeded = call_body(batch, write);
    if (batch->failure)
        return;
    if (!succeeded)
        db_run(batch->db, "ROLLBACK TO one_write");
    db_run(batch->db, "RELEASE one_write");
    db_take_error(batch->db, &batch->failure);
}

/* Undoes the last write, which had no savepoint, by undoing all and repeating the others. */
static void start_over(WriteBatch *batch) {
    db_run(batch->db, "ROLLBACK");
    db_run(batch->db, "BEGIN IMMEDIATE");
    db_take_error(batch->db, &batch->failure);
    batch->has_savepoints = true;
    for (size_t i = 0; !batch->failure && i + 1 < batch->count; i++)
        apply_in_savepoint(batch, batch->writes[i]);
}

static void apply(WriteBatch *batch, Write *write) {
    batch->writes[batch->count++] = write;
    batch->has_savepoints |= write->kind != WRITE_REPEATABLE;
    if (batch->has_savepoints)
        apply_in_savepoint(batch, write);
    else if (!call_body(batch, write) && !batch->failure)
        start_over(batch);
}

/* Each caller wakes the next. To wake them all from here would lose the processor to each in turn. */
static void answer(const WriteBatch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        Write *write = batch->writes[i];
        if (batch->failure && !write->error)
            write->error = g_error_copy(batch->failure);
        write->next = i + 1 < batch->count ? batch->writes[i + 1] : NULL;
    }
    sem_post(&batch->writes[0]->finished);
}

/* A long reader, such as a backup, keeps the WAL, and writes must not wait for it. */
static void truncate_wal(Writer *writer, int wait_ms) {
    writer->truncate_again_us = db_truncate_wal(writer->db, wait_ms) ? 0 : g_get_real_time() + TRUNCATE_RETRY_US;
}

/* Commits `first` together with the writes that follow it, up to `limit` in all. A batch grows for as long as a commit
 * takes. A larger one would save little, and its callers could be preparing their next writes meanwhile. */
static void commit_batch(Writer *writer, Write *first, size_t limit) {
    Db *db = writer->db;
    WriteBatch batch = {.db = db};
    int64_t full_at = g_get_monotonic_time() + MAX(writer->commit_us, MIN_BATCH_US);
    db_run(db, "BEGIN IMMEDIATE");
    apply(&batch, first);
    while (!batch.failure && batch.count < limit && g_get_monotonic_time() < full_at && next_can_share(writer))
        apply(&batch, dequeue(writer));
    int64_t commit_began = g_get_monotonic_time();
    if (!batch.failure) {
        db_run(db, "COMMIT");
        db_take_error(db, &batch.failure);
    }
    writer->commit_us = g_get_monotonic_time() - commit_began;

    if (db_in_transaction(db))
        db_run(db, "ROLLBACK");
    db_take_error(db, NULL);
    /* On a full disk, that may be what frees some space. */
    if (batch.failure)
        truncate_wal(writer, TRUNCATE_WAIT_MS);
    metrics_add(batch.failure ? METRIC_FAILED_COMMITS : METRIC_COMMITS, 1);
    answer(&batch);
    g_clear_error(&batch.failure);
}

static void carry_out(Writer *writer, Write *write) {
    switch (write->kind) {
    case WRITE_SHARED:
    case WRITE_REPEATABLE:
        commit_batch(writer, write, MAX_BATCH);
        break;
    case WRITE_BULK:
        db_script(writer->db, UNDO_IN_FILE);
        commit_batch(writer, write, 1);
        db_script(writer->db, UNDO_IN_MEMORY);
        break;
    case WRITE_EMPTY_WAL:
        truncate_wal(writer, TRUNCATE_WAIT_MS);
        sem_post(&write->finished);
        break;
    }
}

/* Returns for a write or a retry that is due. False once the writer is closing and has nothing left to do. */
static bool wait_for_work(Writer *writer) {
    pthread_mutex_lock(&writer->lock);
    struct timespec retry = {.tv_sec = writer->truncate_again_us / G_USEC_PER_SEC + 1};
    if (!writer->first && !writer->closing) {
        if (writer->truncate_again_us)
            pthread_cond_timedwait(&writer->queued, &writer->lock, &retry);
        else
            pthread_cond_wait(&writer->queued, &writer->lock);
    }
    bool goes_on = writer->first || !writer->closing;
    pthread_mutex_unlock(&writer->lock);
    return goes_on;
}

static void *write_until_closed(void *context) {
    Writer *writer = context;
    while (wait_for_work(writer)) {
        Write *first = dequeue(writer);
        if (first)
            carry_out(writer, first);
        if (writer->truncate_again_us && writer->truncate_again_us <= g_get_real_time())
            truncate_wal(writer, 0);
    }
    return NULL;
}

Writer *writer_new(Db *db) {
    db_script(db, UNDO_IN_MEMORY);
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){
        .db = db, .lock = PTHREAD_MUTEX_INITIALIZER, .queued = PTHREAD_COND_INITIALIZER, .last = &writer->first};
    if (pthread_create(&writer->thread, NULL, write_until_closed, writer) != 0)
        g_error("cannot start the writer thread");
    pthread_setname_np(writer->thread, "writer");
    return writer;
}

bool writer_run(Writer *writer, WriteKind kind, Transaction *body, void *context, GError **error) {
    Write write = {.kind = kind, .body = body, .context = context};
    sem_init(&write.finished, 0, 0);
    pthread_mutex_lock(&writer->lock);
    *writer->last = &write;
    writer->last = &write.next;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->queued);
    while (sem_wait(&write.finished) != 0)
        continue;
    sem_destroy(&write.finished);
    if (write.next)
        sem_post(&write.next->finished);
    if (write.error)
        g_propagate_error(error, write.error);
    return write.error == NULL;
}

void writer_free(Writer *writer) {
    if (!writer)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->closing = true;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->queued);
    pthread_join(writer->thread, NULL);
    db_close(writer->db);
    g_free(writer);
}

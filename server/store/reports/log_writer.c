/* A log is stored as zstd frames that can each be read alone. Hashing, compressing and writing them can cost as much as
 * receiving and parsing the log, so a large log leaves that to a thread of its own while its caller reads on. When that
 * thread falls behind, the caller compresses its next frame rather than wait. */
#include "store/reports/log_writer.h"

#include "base/file_syncer.h"
#include "store/reports/log_files.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    /* With its NUL, it fills a GString of 256 KiB. */
    FRAME_SIZE = 255 << 10,
    /* Compressed. Above this, a file is faster than a blob and doesn't hold up the writer. */
    MAX_BLOB_SIZE = 128 << 10,
    COMPRESSION_LEVEL = 1,
    /* Long matches from a small table. Logs are full of random digits, among which short matches cost time and save
       nothing. */
    MIN_MATCH = 7,
    HASH_LOG = 11,
    COMPRESSORS = 4,
    THREADED_FROM = 4 * FRAME_SIZE,
    THREADED_LOGS = 2, /* at once, which bounds the memory */
    QUEUED_FRAMES = 6,
    SYNC_EVERY = 1 << 20,
};

typedef struct {
    uint64_t position, newlines_before;
} FrameStart;

typedef struct {
    GString *text;
    GString *compressed; /* empty until it is compressed */
} Frame;

/* Carries full frames to the thread that stores them. An empty frame ends it. */
typedef struct {
    pthread_t thread;
    Frame frames[QUEUED_FRAMES]; /* a ring */
    unsigned next_in;
    sem_t full, empty; /* count its places */
    GError *_Atomic failure;
} FrameQueue;

struct LogWriter {
    Store *store;
    Frame frame;       /* the one being filled */
    FrameQueue *queue; /* NULL while frames are stored in the caller's thread */
    uint64_t size;
    XXH128_canonical_t digest;
    bool is_settled;

    /* While there is a queue, these are its thread's. */
    GString *compressed; /* not yet in the file */
    GArray *frame_starts;
    uint64_t newlines, compressed_size, synced_size;
    XXH3_state_t *hash;
    char *file;
    int descriptor;
    FileSyncer syncer;
};

typedef struct {
    ZSTD_CCtx *zstd;
    char *output;
} Compressor;

/* All uploads share a few: each is large, and setting one up costs more than compressing a small log. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    Compressor all[COMPRESSORS];
    bool in_use[COMPRESSORS];
    gint threaded_logs; /* atomic */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER};

static Frame frame_new(size_t room) {
    return (Frame){g_string_sized_new(room), g_string_new("")};
}

static void frame_empty(Frame *frame) {
    g_string_truncate(frame->text, 0);
    g_string_truncate(frame->compressed, 0);
}

static void frame_free(Frame *frame) {
    g_string_free(frame->text, TRUE);
    g_string_free(frame->compressed, TRUE);
}

static bool compress_frame(Frame *frame, GError **error) {
    bool *in_use;
    pthread_mutex_lock(&pool.lock);
    while (!(in_use = memchr(pool.in_use, false, COMPRESSORS)))
        pthread_cond_wait(&pool.returned, &pool.lock);
    *in_use = true;
    pthread_mutex_unlock(&pool.lock);

    Compressor *compressor = &pool.all[in_use - pool.in_use];
    size_t capacity = ZSTD_compressBound(FRAME_SIZE);
    if (!compressor->zstd) {
        *compressor = (Compressor){ZSTD_createCCtx(), g_malloc(capacity)};
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_minMatch, MIN_MATCH);
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_hashLog, HASH_LOG);
    }
    size_t size = ZSTD_compress2(compressor->zstd, compressor->output, capacity, frame->text->str, frame->text->len);
    if (!ZSTD_isError(size))
        g_string_append_len(frame->compressed, compressor->output, (gssize)size);

    pthread_mutex_lock(&pool.lock);
    *in_use = false;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_signal(&pool.returned);
    return !ZSTD_isError(size) || fail(error, ERROR_INTERNAL, "cannot compress the log: %s", ZSTD_getErrorName(size));
}

LogWriter *log_writer_new(Store *store) {
    LogWriter *log = g_new(LogWriter, 1);
    *log = (LogWriter){.store = store,
                       .frame = frame_new(0),
                       .compressed = g_string_new(""),
                       .frame_starts = g_array_new(FALSE, FALSE, sizeof(FrameStart)),
                       .hash = XXH3_createState(),
                       .descriptor = -1};
    XXH3_128bits_reset(log->hash);
    return log;
}

static bool write_to_file(LogWriter *log, GError **error) {
    if (!log->file && (log->descriptor = log_file_create(store_folder(log->store), &log->file, error)) < 0)
        return false;
    for (size_t done = 0; done < log->compressed->len;) {
        ssize_t written = write(log->descriptor, log->compressed->str + done, log->compressed->len - done);
        if (written < 0 && errno != EINTR)
            return fail_errno(error, "the server cannot store the log");
        done += MAX(written, 0);
    }
    g_string_truncate(log->compressed, 0);
    if (log->compressed_size - log->synced_size >= SYNC_EVERY && file_syncer_start(&log->syncer, log->descriptor))
        log->synced_size = log->compressed_size;
    return true;
}

/* In blocks of a fixed size, which the compiler turns into vector code. */
static uint64_t count_newlines(const GString *text) {
    enum { BLOCK = 128 };
    G_STATIC_ASSERT(FRAME_SIZE % BLOCK == 0);
    uint64_t total = 0;
    for (const char *block = text->str; block < text->str + FRAME_SIZE; block += BLOCK) {
        uint8_t count = 0;
        for (int i = 0; i < BLOCK; i++)
            count += block[i] == '\n';
        total += count;
    }
    return total;
}

/* Leaves the frame empty. */
static bool store_frame(LogWriter *log, Frame *frame, GError **error) {
    XXH3_128bits_update(log->hash, frame->text->str, frame->text->len);
    if (!frame->compressed->len && !compress_frame(frame, error))
        return false;
    if (log->compressed_size > 0) {
        FrameStart start = {log->compressed_size, log->newlines};
        g_array_append_val(log->frame_starts, start);
    }
    if (frame->text->len == FRAME_SIZE)
        log->newlines += count_newlines(frame->text);
    g_string_append_len(log->compressed, frame->compressed->str, (gssize)frame->compressed->len);
    log->compressed_size += frame->compressed->len;
    frame_empty(frame);
    return log->compressed_size <= MAX_BLOB_SIZE || write_to_file(log, error);
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *store_queued_frames(void *context) {
    LogWriter *log = context;
    FrameQueue *queue = log->queue;
    for (unsigned next = 0;; next++) {
        wait_for(&queue->full);
        Frame *frame = &queue->frames[next % QUEUED_FRAMES];
        if (!frame->text->len)
            return NULL;
        GError *failure = NULL;
        if (!queue->failure && !store_frame(log, frame, &failure))
            queue->failure = failure;
        frame_empty(frame);
        sem_post(&queue->empty);
    }
}

/* Exchanges the log's frame for an empty one. */
static void queue_frame(LogWriter *log) {
    FrameQueue *queue = log->queue;
    wait_for(&queue->empty);
    Frame *place = &queue->frames[queue->next_in++ % QUEUED_FRAMES], empty = *place;
    *place = log->frame;
    log->frame = empty;
    sem_post(&queue->full);
}

static bool queue_is_full(FrameQueue *queue) {
    int empty_places = 0;
    sem_getvalue(&queue->empty, &empty_places);
    return empty_places <= 0;
}

static bool check_queue(const FrameQueue *queue, GError **error) {
    const GError *failure = queue->failure;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}

static void queue_free(FrameQueue *queue) {
    for (int i = 0; i < QUEUED_FRAMES; i++)
        frame_free(&queue->frames[i]);
    sem_destroy(&queue->full);
    sem_destroy(&queue->empty);
    if (queue->failure)
        g_error_free(queue->failure);
    g_free(queue);
    g_atomic_int_add(&pool.threaded_logs, -1);
}

/* Without room for a thread, the caller goes on storing the frames itself. */
static void try_thread(LogWriter *log) {
    if (g_atomic_int_add(&pool.threaded_logs, 1) >= THREADED_LOGS) {
        g_atomic_int_add(&pool.threaded_logs, -1);
        return;
    }
    FrameQueue *queue = log->queue = g_new0(FrameQueue, 1);
    for (int i = 0; i < QUEUED_FRAMES; i++)
        queue->frames[i] = frame_new(FRAME_SIZE);
    sem_init(&queue->full, 0, 0);
    sem_init(&queue->empty, 0, QUEUED_FRAMES);
    if (pthread_create(&queue->thread, NULL, store_queued_frames, log) != 0)
        g_clear_pointer(&log->queue, queue_free);
}

/* Waits until all that is queued has been stored. What is not queued is dropped. */
static bool end_thread(LogWriter *log, GError **error) {
    if (!log->queue)
        return true;
    frame_empty(&log->frame);
    queue_frame(log);
    pthread_join(log->queue->thread, NULL);
    bool stored = check_queue(log->queue, error);
    g_clear_pointer(&log->queue, queue_free);
    return stored;
}

static bool end_frame(LogWriter *log, GError **error) {
    if (!log->queue && log->size > THREADED_FROM)
        try_thread(log);
    if (!log->queue)
        return store_frame(log, &log->frame, error);
    if (queue_is_full(log->queue) && !compress_frame(&log->frame, error))
        return false;
    queue_frame(log);
    return check_queue(log->queue, error);
}

bool log_writer_feed(LogWriter *log, const char *bytes, size_t size, GError **error) {
    log->size += size;
    while (size > 0) {
        if (log->frame.text->len == FRAME_SIZE && !end_frame(log, error))
            return false;
        size_t taken = MIN(size, FRAME_SIZE - log->frame.text->len);
        g_string_append_len(log->frame.text, bytes, (gssize)taken);
        bytes += taken;
        size -= taken;
    }
    return true;
}

bool log_writer_finish(LogWriter *log, GError **error) {
    if (!end_frame(log, error) || !end_thread(log, error))
        return false;
    if (!file_syncer_wait(&log->syncer))
        return fail_errno(error, "the server cannot store the log");
    XXH128_canonicalFromHash(&log->digest, XXH3_128bits_digest(log->hash));
    return !log->file || log_file_publish(store_folder(log->store), log->file, log->descriptor, error);
}

uint64_t log_writer_size(const LogWriter *log) {
    return log->size;
}

const unsigned char *log_writer_digest(const LogWriter *log) {
    return log->digest.digest;
}

void log_writer_insert(const LogWriter *log, Db *db, int64_t report_id) {
    db_run(db, "INSERT INTO log (report_id, digest, file, body) VALUES (:report, :digest, :file, :body)", report_id,
           db_blob(log->digest.digest, LOG_DIGEST_SIZE), log->file,
           log->file ? sql_from_text(NULL) : db_blob(log->compressed->str, log->compressed->len));
    for (unsigned i = 0; i < log->frame_starts->len; i++) {
        const FrameStart *start = &g_array_index(log->frame_starts, FrameStart, i);
        db_run(db,
               "INSERT INTO log_frame (report_id, position, newlines_before) VALUES (:report, :position, :newlines)",
               report_id, start->position, start->newlines_before);
    }
}

void log_writer_settle(LogWriter *log, const GError *failure) {
    /* A commit whose sync failed may yet turn up after a restart, so its file stays pending until then. */
    bool in_doubt = failure && failure->code == ERROR_INTERNAL;
    log->is_settled = true;
    if (log->file && !in_doubt)
        log_file_settle(store_folder(log->store), log->file, !failure);
}

void log_writer_free(LogWriter *log) {
    if (!log)
        return;
    end_thread(log, NULL);
    file_syncer_wait(&log->syncer);
    if (log->descriptor >= 0)
        close(log->descriptor);
    if (log->file && !log->is_settled)
        log_file_settle(store_folder(log->store), log->file, false);
    frame_free(&log->frame);
    g_string_free(log->compressed, TRUE);
    g_array_unref(log->frame_starts);
    XXH3_freeState(log->hash);
    g_free(log->file);
    g_free(log);
}

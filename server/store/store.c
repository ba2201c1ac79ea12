#include "store/store.h"

#include "store/connection.h"
#include "store/migrate.h"
#include "store/reports/log_files.h"
#include "store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READERS = 5, KEPT_FOR_LOOKUPS = 1, READER_WAIT_SECONDS = 20 };

/* secure_delete: what an admin deletes for good must not linger in free pages. */
static const char WRITER_SETUP[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                                   "PRAGMA secure_delete = ON; PRAGMA cache_size = -6000;"
                                   "PRAGMA wal_autocheckpoint = 7000; PRAGMA journal_size_limit = 33554432";
static const char READER_SETUP[] = "PRAGMA cache_size = -1500";

struct Store {
    char *folder;
    int lock;
    Writer *writer;
    Db *scratch_copy; /* the writer's connection, where no other can open its file */
    pthread_mutex_t readers_lock;
    pthread_cond_t reader_returned;
    Db *idle_readers[READERS];
    int idle_count;
};

static Store *store_new(const char *folder) {
    /* Its statistics would put every allocation behind one lock. This works only before SQLite's first use. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    Store *store = g_new(Store, 1);
    *store = (Store){.folder = g_strdup(folder),
                     .lock = -1,
                     .readers_lock = PTHREAD_MUTEX_INITIALIZER,
                     .reader_returned = PTHREAD_COND_INITIALIZER};
    return store;
}

static Db *connect_to(const Store *store, bool writable, GError **error) {
    g_autofree char *path = g_build_filename(store->folder, STORE_DATABASE, NULL);
    return db_open(path, writable, error);
}

static bool has_database(const char *folder) {
    g_autofree char *path = g_build_filename(folder, STORE_DATABASE, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool open_readers(Store *store, GError **error) {
    while (store->idle_count < READERS) {
        Db *db = connect_to(store, false, error);
        if (!db)
            return false;
        store->idle_readers[store->idle_count++] = db;
        db_script(db, READER_SETUP);
    }
    return true;
}

static bool lock_folder(Store *store, GError **error) {
    if (g_mkdir_with_parents(store->folder, 0700) != 0)
        return fail_errno(error, "cannot create it");
    store->lock = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock < 0)
        return fail_errno(error, "cannot open it");
    if (flock(store->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno == EWOULDBLOCK ? fail(error, ERROR_CONFLICT, "another warpwatch is using it; stop that one first")
                                : fail_errno(error, "cannot lock it");
}

static bool open_writer(Store *store, GError **error) {
    bool is_current = false;
    g_autoptr(Db) db = connect_to(store, true, error);
    if (!db || !migrate_check(db, &is_current, error))
        return false;
    /* Every file in it is private too, so this may fail on a mount that belongs to somebody else. */
    fchmod(store->lock, 0700);
    db_script(db, WRITER_SETUP);
    if (!db_take_error(db, error) || !(is_current || migrate(db, error)) ||
        !log_files_recover(db, store->folder, error))
        return false;
    store->writer = writer_new(g_steal_pointer(&db));
    return true;
}

Store *store_open(const char *folder, GError **error) {
    g_autoptr(Store) store = store_new(folder);
    if (lock_folder(store, error) && open_writer(store, error) && open_readers(store, error))
        return g_steal_pointer(&store);
    g_prefix_error(error, "data folder %s: ", folder);
    return NULL;
}

Store *store_open_read_only(const char *folder, GError **error) {
    if (!has_database(folder))
        return fail_null(error, ERROR_NOT_FOUND, "%s is not a data folder that you can read: no " STORE_DATABASE,
                         folder);
    g_autoptr(Store) store = store_new(folder);
    bool is_current = false;
    if (open_readers(store, error) && migrate_check(store->idle_readers[0], &is_current, error))
        return g_steal_pointer(&store);
    g_prefix_error(error, "data folder %s: ", folder);
    return NULL;
}

static bool copy_and_migrate(Db *db, void *copy, GError **error) {
    db_copy(db, copy);
    db_script(copy, "PRAGMA foreign_keys = ON");
    return migrate(copy, error);
}

Store *store_open_scratch_copy(const char *folder, GError **error) {
    g_autoptr(Store) original = store_open_read_only(folder, error);
    /* Without a name, SQLite makes a temporary file and unlinks it at once. */
    g_autoptr(Db) copy = original ? db_open("", true, error) : NULL;
    if (!copy || !store_read(original, copy_and_migrate, copy, error))
        return NULL;
    Store *store = store_new(folder);
    store->scratch_copy = copy;
    store->writer = writer_new(g_steal_pointer(&copy));
    return store;
}

void store_close(Store *store) {
    if (!store)
        return;
    while (store->idle_count > 0)
        db_close(store->idle_readers[--store->idle_count]);
    /* Last, so that it folds the WAL into the database. */
    writer_free(store->writer);
    if (store->lock >= 0)
        close(store->lock);
    g_free(store->folder);
    g_free(store);
}

const char *store_folder(const Store *store) {
    return store->folder;
}

static Db *borrow_reader(Store *store, int to_leave) {
    struct timespec deadline = {.tv_sec = time(NULL) + READER_WAIT_SECONDS};
    pthread_mutex_lock(&store->readers_lock);
    while (store->idle_count <= to_leave &&
           !pthread_cond_timedwait(&store->reader_returned, &store->readers_lock, &deadline))
        continue;
    Db *db = store->idle_count > to_leave ? store->idle_readers[--store->idle_count] : NULL;
    pthread_mutex_unlock(&store->readers_lock);
    return db;
}

static void return_reader(Store *store, Db *db) {
    pthread_mutex_lock(&store->readers_lock);
    store->idle_readers[store->idle_count++] = db;
    pthread_mutex_unlock(&store->readers_lock);
    pthread_cond_broadcast(&store->reader_returned);
}

static bool read_with(Store *store, int readers_to_leave, Transaction *body, void *context, GError **error) {
    if (store->scratch_copy)
        return db_call(store->scratch_copy, body, context, error);
    Db *db = borrow_reader(store, readers_to_leave);
    if (!db)
        return fail(error, ERROR_BUSY, "the server is busy with other queries; try again shortly");
    g_autoptr(GError) failure = NULL;
    db_run(db, "BEGIN");
    bool succeeded = db_call(db, body, context, &failure);
    db_run(db, "ROLLBACK");
    db_take_error(db, NULL);
    return_reader(store, db);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return succeeded;
}

bool store_read(Store *store, Transaction *body, void *context, GError **error) {
    return read_with(store, KEPT_FOR_LOOKUPS, body, context, error);
}

bool store_look_up(Store *store, Transaction *body, void *context, GError **error) {
    return read_with(store, 0, body, context, error);
}

bool store_write(Store *store, Transaction *body, void *context, GError **error) {
    return writer_run(store->writer, WRITE_SHARED, body, context, error);
}

bool store_write_repeatable(Store *store, Transaction *body, void *context, GError **error) {
    return writer_run(store->writer, WRITE_REPEATABLE, body, context, error);
}

bool store_write_bulk(Store *store, Transaction *body, void *context, GError **error) {
    return writer_run(store->writer, WRITE_BULK, body, context, error);
}

void store_empty_wal(Store *store) {
    writer_run(store->writer, WRITE_EMPTY_WAL, NULL, NULL, NULL);
}

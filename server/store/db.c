#include "store/connection.h"

#include "base/hash.h"
#include "base/progress.h"

#include <errno.h>
#include <sqlite3.h>

enum { MAX_CACHED_STATEMENTS = 400, BUSY_TIMEOUT_MS = 5000, PAGES_PER_COPY_STEP = 4096 };

struct Db {
    sqlite3 *sqlite;
    GHashTable *statements; /* SQL to Query */
    GError *error;
    bool checks_plans;
};

struct Query {
    Db *db;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
    bool cached, in_use, done;
};

/* SQLite forgets the errno of a failed COMMIT, but the write-ahead log's file still has it. */
static int system_errno(sqlite3 *sqlite) {
    int cause = sqlite3_system_errno(sqlite);
    sqlite3_file *wal = NULL;
    if (!cause && sqlite3_extended_errcode(sqlite) == SQLITE_IOERR_WRITE)
        sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_JOURNAL_POINTER, &wal);
    if (wal && wal->pMethods && wal->pMethods->xFileControl)
        wal->pMethods->xFileControl(wal, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause;
}

static void note_failure(Db *db, const char *sql) {
    if (db->error)
        return;
    int code = sqlite3_errcode(db->sqlite) & 0xff;
    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? system_errno(db->sqlite) : 0;
    if (code == SQLITE_FULL || cause) {
        /* Whatever its errno, a failed sync leaves in doubt what is stored, which a full disk doesn't. */
        bool is_sync = sqlite3_extended_errcode(db->sqlite) == SQLITE_IOERR_FSYNC;
        errno = is_sync ? EIO : cause ? cause : ENOSPC;
        error_set_from_errno(&db->error, "the server cannot use its database");
    } else {
        g_set_error(&db->error, WW_ERROR, code == SQLITE_BUSY ? ERROR_BUSY : ERROR_INTERNAL, "database: %s, in `%.60s`",
                    sqlite3_errmsg(db->sqlite), sql);
    }
}

static void query_destroy(void *query) {
    sqlite3_finalize(((Query *)query)->statement);
    g_free(query);
}

/* Several times as fast as g_str_hash on text as long as a statement. */
static guint hash_sql(const void *sql) {
    return (guint)hash_text(0, sql);
}

Db *db_open(const char *path, bool writable, GError **error) {
    g_autoptr(Db) db = g_new0(Db, 1);
    db->statements = g_hash_table_new_full(hash_sql, g_str_equal, g_free, query_destroy);
    db->checks_plans = g_getenv("WARPWATCH_CHECK_PLANS") != NULL;
    int mode = writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(path, &db->sqlite, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        note_failure(db, "open");
    sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
    return db_take_error(db, error) ? g_steal_pointer(&db) : NULL;
}

void db_close(Db *db) {
    if (!db)
        return;
    g_hash_table_unref(db->statements);
    sqlite3_close(db->sqlite);
    g_clear_error(&db->error);
    g_free(db);
}

void db_script(Db *db, const char *sql) {
    if (!db->error && sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db, sql);
}

bool db_failed(const Db *db) {
    return db->error != NULL;
}

bool db_take_error(Db *db, GError **error) {
    if (!db->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&db->error));
    return false;
}

bool db_call(Db *db, Transaction *body, void *context, GError **error) {
    bool succeeded = body(db, context, error);
    if (!db->error)
        return succeeded;
    g_clear_error(error);
    return db_take_error(db, error);
}

bool db_in_transaction(const Db *db) {
    return !sqlite3_get_autocommit(db->sqlite);
}

bool db_truncate_wal(Db *db, int wait_ms) {
    sqlite3_busy_timeout(db->sqlite, wait_ms);
    int status = sqlite3_wal_checkpoint_v2(db->sqlite, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
    return status == SQLITE_OK;
}

void db_copy(Db *from, Db *to) {
    /* A read pins the snapshot, so that the copy doesn't start again with each of the server's commits. */
    db_int(from, "PRAGMA schema_version");
    Progress progress = {.what = "Copying the database's pages"};
    sqlite3_backup *copy = sqlite3_backup_init(to->sqlite, "main", from->sqlite, "main");
    int status = copy ? SQLITE_OK : SQLITE_ERROR;
    while (status == SQLITE_OK) {
        status = sqlite3_backup_step(copy, PAGES_PER_COPY_STEP);
        int total = sqlite3_backup_pagecount(copy);
        progress_show(&progress, total - sqlite3_backup_remaining(copy), total);
    }
    sqlite3_backup_finish(copy);
    if (status != SQLITE_DONE)
        note_failure(to, "copy");
}

/* For the tests: refuses a statement that would read a whole table, unless it says why. */
static void check_plan(Db *db, const char *sql) {
    g_autofree char *explain = g_strconcat("EXPLAIN QUERY PLAN ", sql, NULL);
    Query plan = {.db = db};
    if (strstr(sql, "/* scan:") || sqlite3_prepare_v2(db->sqlite, explain, -1, &plan.statement, NULL) != SQLITE_OK)
        return;
    g_autoptr(GString) subqueries = g_string_new("");
    while (query_next(&plan)) {
        const char *step = query_text(&plan, 3);
        if (g_str_has_prefix(step, "MATERIALIZE ") || g_str_has_prefix(step, "CO-ROUTINE "))
            g_string_append_printf(subqueries, "%s\n", strchr(step, ' '));
        if (!g_str_has_prefix(step, "SCAN ") || strstr(step, "VIRTUAL TABLE") || strstr(step, "CONSTANT ROW") ||
            strstr(step, "VALUES CLAUSE"))
            continue;
        g_autofree char *scanned = g_strconcat(strchr(step, ' '), "\n", NULL);
        if (!strstr(subqueries->str, scanned))
            g_set_error(&db->error, WW_ERROR, ERROR_INTERNAL, "the plan has `%s` for: %s", step, sql);
    }
    sqlite3_finalize(plan.statement);
}

Query *db_prepare(Db *db, const char *sql) {
    Query *cached = g_hash_table_lookup(db->statements, sql);
    if (cached && !cached->in_use) {
        cached->in_use = true;
        return cached;
    }
    Query *query = g_new(Query, 1);
    *query = (Query){.db = db, .in_use = true};
    if (db->checks_plans && !db->error)
        check_plan(db, sql);
    if (db->error)
        return query;
    if (sqlite3_prepare_v2(db->sqlite, sql, -1, &query->statement, NULL) != SQLITE_OK)
        note_failure(db, sql);
    query->cached = query->statement && !cached && g_hash_table_size(db->statements) < MAX_CACHED_STATEMENTS;
    if (query->cached)
        g_hash_table_insert(db->statements, g_strdup(sql), query);
    return query;
}

static int bind_at(sqlite3_stmt *statement, int index, const SqlValue *value) {
    switch (value->type) {
    case SQL_INT:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQL_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case SQL_TEXT:
        return sqlite3_bind_text(statement, index, value->pointer, -1, SQLITE_STATIC);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, index, value->pointer, value->size, SQLITE_STATIC);
    case SQL_JSON:
        return sqlite3_bind_text(statement, index, json_to_text(value->pointer), -1, g_free);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

Query *db_query_values(Db *db, const char *sql, const SqlValue *values) {
    Query *query = db_prepare(db, sql);
    if (db->error)
        return query;
    int count = 0;
    for (; values[count].type != SQL_END; count++)
        if (bind_at(query->statement, count + 1, &values[count]) != SQLITE_OK)
            note_failure(db, sql);
    if (!db->error && count != sqlite3_bind_parameter_count(query->statement))
        g_set_error(&db->error, WW_ERROR, ERROR_INTERNAL, "%d arguments are too few for: %s", count, sql);
    return query;
}

void query_bind_value(Query *query, const char *name, SqlValue value) {
    int index = sqlite3_bind_parameter_index(query->statement, name);
    if (index > 0 && bind_at(query->statement, index, &value) != SQLITE_OK)
        note_failure(query->db, name);
}

bool query_next(Query *query) {
    if (query->db->error || query->done || !query->statement)
        return false;
    int status = sqlite3_step(query->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_failure(query->db, sqlite3_sql(query->statement));
    query->done = status != SQLITE_ROW;
    return !query->done;
}

bool query_is_null(Query *query, int column) {
    return sqlite3_column_type(query->statement, column) == SQLITE_NULL;
}

int64_t query_int(Query *query, int column) {
    return sqlite3_column_int64(query->statement, column);
}

const char *query_text(Query *query, int column) {
    return (const char *)sqlite3_column_text(query->statement, column);
}

const void *query_blob(Query *query, int column, size_t *size) {
    const void *bytes = sqlite3_column_blob(query->statement, column);
    *size = sqlite3_column_bytes(query->statement, column);
    return bytes;
}

json_t *query_json(Query *query, int column) {
    const char *text = query_text(query, column);
    return text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

/* A column's name ends where its type begins. */
static const char *column_type(const char *name) {
    return strchrnul(name, ':');
}

static json_t *column_json(Query *query, int column, const char *type) {
    if (query_is_null(query, column))
        return json_null();
    if (g_str_equal(type, ":bool"))
        return json_boolean(query_int(query, column));
    if (g_str_equal(type, ":json"))
        return query_json(query, column);
    switch (sqlite3_column_type(query->statement, column)) {
    case SQLITE_INTEGER:
        return json_integer(query_int(query, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(query->statement, column));
    default:
        return json_text(query_text(query, column));
    }
}

static json_t *query_row_json(Query *query) {
    json_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(query->statement); column++) {
        const char *name = sqlite3_column_name(query->statement, column);
        const char *type = column_type(name);
        json_object_setn_new_nocheck(row, name, type - name, column_json(query, column, type));
    }
    return row;
}

void query_free(Query *query) {
    if (!query)
        return;
    /* A statement that was left before its last row can still fail here. */
    if (sqlite3_reset(query->statement) != SQLITE_OK && !query->done)
        note_failure(query->db, sqlite3_sql(query->statement));
    if (!query->cached) {
        query_destroy(query);
        return;
    }
    sqlite3_clear_bindings(query->statement);
    query->in_use = query->done = false;
}

int64_t query_run(Query *query) {
    g_autoptr(Query) owned = query;
    while (query_next(query))
        continue;
    return query->db->error ? 0 : sqlite3_changes64(query->db->sqlite);
}

int64_t query_insert(Query *query) {
    sqlite3 *sqlite = query->db->sqlite;
    sqlite3_set_last_insert_rowid(sqlite, 0);
    return query_run(query) ? sqlite3_last_insert_rowid(sqlite) : 0;
}

int64_t query_single_int(Query *query) {
    g_autoptr(Query) owned = query;
    return query_next(query) ? query_int(query, 0) : 0;
}

char *query_single_text(Query *query) {
    g_autoptr(Query) owned = query;
    return query_next(query) ? g_strdup(query_text(query, 0)) : NULL;
}

json_t *query_single_json(Query *query) {
    g_autoptr(Query) owned = query;
    return query_next(query) ? query_row_json(query) : NULL;
}

json_t *query_all_json(Query *query) {
    g_autoptr(Query) owned = query;
    json_t *rows = json_array();
    while (query_next(query))
        json_array_append_new(rows, query_row_json(query));
    return rows;
}

json_t *query_all_values(Query *query) {
    g_autoptr(Query) owned = query;
    json_t *values = json_array();
    while (query_next(query))
        json_array_append_new(values, column_json(query, 0, column_type(sqlite3_column_name(query->statement, 0))));
    return values;
}

GArray *query_all_ints(Query *query) {
    g_autoptr(Query) owned = query;
    GArray *values = ids_new();
    while (query_next(query))
        ids_add(values, query_int(query, 0));
    return values;
}

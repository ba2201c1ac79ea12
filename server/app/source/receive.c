#include "app/source/receive.h"

#include "app/grouping.h"
#include "app/grouping/queue.h"
#include "app/source/wanted.h"
#include "base/text.h"
#include "source/blob.h"
#include "source/listing.h"
#include "store/grouping/former_file.h"
#include "store/reports/finding.h"
#include "store/reports/report.h"
#include "store/source/report_source.h"

#include <inttypes.h>

typedef struct {
    const SourceDelivery *delivery;
    int64_t commit_id; /* the report's, as in reported_commit_id */
    Report *findings;
    GPtrArray *former;    /* the paths of that commit's former files */
    json_t *former_blobs; /* from path to blob: those of them that are listed */
    json_t *blobs;        /* from path to blob: the report's new list */
    char *paths_blob;     /* of its tracked paths, if they have come */
    GHashTable *bodies;   /* from blob to its packed GBytes */
    json_t *reply;
} Receipt;

static Receipt receipt_of(const SourceDelivery *delivery) {
    return (Receipt){delivery, .former = g_ptr_array_new_with_free_func(g_free), .former_blobs = json_object(),
                     .bodies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref)};
}

static void receipt_clear(Receipt *receipt) {
    report_free(receipt->findings);
    g_ptr_array_unref(receipt->former);
    json_decref(receipt->former_blobs);
    json_decref(receipt->blobs);
    g_free(receipt->paths_blob);
    g_hash_table_unref(receipt->bodies);
    json_decref(receipt->reply);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Receipt, receipt_clear)

/* The reply shows the report, so to those who may not read, the reports of others don't exist. */
static bool check_report(Db *db, void *context, GError **error) {
    const SourceDelivery *delivery = context;
    const Principal *sender = delivery->sender;
    g_auto(StoredLabels) stored = {0};
    if (!report_load_labels(db, delivery->report_id, &stored) || stored.project_id != delivery->project->id ||
        !(sender->permissions & MAY_READ || g_str_equal(stored.uploader, sender->name)))
        return fail(error, ERROR_NOT_FOUND, "this project has no report %" PRId64 " that %s may add source to",
                    delivery->report_id, sender->name);
    return auth_check_branch(db, sender, delivery->project, stored.labels.branch, error);
}

bool source_check_delivery(App *app, const SourceDelivery *delivery, GError **error) {
    return store_look_up(app->store, check_report, (void *)delivery, error);
}

static bool load_wanted(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    Receipt *receipt = context;
    const SourceDelivery *delivery = receipt->delivery;
    g_auto(StoredLabels) stored = {0};
    if (report_load_labels(db, delivery->report_id, &stored))
        receipt->commit_id = reported_commit_id(stored.labels.commit, delivery->report_id);
    receipt->findings = findings_load(db, delivery->report_id);
    g_autoptr(Query) former = former_files_query(db, delivery->project->id, receipt->commit_id);
    while (query_next(former))
        g_ptr_array_add(receipt->former, g_strdup(query_text(former, 0)));
    return true;
}

static bool choose_files(Receipt *receipt, GError **error) {
    g_auto(Wanted) wanted = wanted_in(receipt->findings);
    g_autoptr(SourceFiles) listed = source_files_new(NULL, NULL, g_free);
    for (unsigned i = 0; i < receipt->former->len; i++)
        g_hash_table_add(wanted.names, (char *)text_base_name(receipt->former->pdata[i]));
    if (!listing_read(receipt->delivery->listing, wanted.names, listed, error))
        return false;
    receipt->blobs = wanted_among(&wanted, listed);
    for (unsigned i = 0; i < receipt->former->len; i++) {
        const SourceFile *file = source_files_at(listed, receipt->former->pdata[i]);
        if (file)
            json_object_set_new(receipt->former_blobs, file->path, json_string(file->blob));
    }
    json_object_update(receipt->blobs, receipt->former_blobs);
    return true;
}

/* A file is known by its content alone, so nobody can pass other code off as a version that a report has. */
static bool pack_contents(Receipt *receipt, GError **error) {
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    size_t digits = BLOB_SHA1_DIGITS;
    const char *path;
    json_t *value;
    json_object_foreach(receipt->blobs, path, value) {
        g_hash_table_add(listed, (char *)json_string_value(value));
        digits = json_string_length(value);
    }
    const GPtrArray *contents = receipt->delivery->contents;
    for (unsigned i = 0; i < contents->len; i++) {
        g_autofree char *blob = blob_id(contents->pdata[i], digits);
        if (!g_hash_table_contains(listed, blob))
            return fail(error, ERROR_INVALID,
                        "file %u of the form has the blob id %s, which the list gives to no file that this report "
                        "names; list each file as it is sent, with `git hash-object --no-filters`",
                        i + 1, blob);
        g_hash_table_insert(receipt->bodies, g_steal_pointer(&blob), source_version_pack(contents->pdata[i]));
    }
    return true;
}

/* Paths that lack a listed file are not from the root of the same tree, and would make every file seem gone. */
static bool pack_paths(Receipt *receipt, GError **error) {
    g_autoptr(GBytes) paths = tracked_paths_read(receipt->delivery->paths ?: "");
    if (!paths)
        return true;
    const char *path;
    json_t *blob;
    json_object_foreach(receipt->blobs, path, blob) {
        if (!tracked_paths_include(paths, path))
            return fail(error, ERROR_INVALID,
                        "paths lacks '%s', which is in the list; send all that `git ls-files` prints at the "
                        "repository's root",
                        path);
    }
    receipt->paths_blob = blob_id(paths, BLOB_SHA1_DIGITS);
    g_hash_table_insert(receipt->bodies, g_strdup(receipt->paths_blob), source_version_pack(paths));
    return true;
}

static bool read_delivery(Receipt *receipt, GError **error) {
    return choose_files(receipt, error) && pack_contents(receipt, error) && pack_paths(receipt, error);
}

static void store_bodies(Db *db, const Receipt *receipt) {
    GHashTableIter bodies;
    void *blob, *packed;
    for (g_hash_table_iter_init(&bodies, receipt->bodies); g_hash_table_iter_next(&bodies, &blob, &packed);)
        source_version_fill(db, receipt->delivery->project->id, blob, packed);
}

/* Whether the new list does more than add former files to the one that the report has. */
static bool replaces(const Receipt *receipt, json_t *present) {
    json_auto_t *extended = json_copy(receipt->former_blobs);
    json_object_update(extended, present);
    return json_object_size(present) && !json_equal(extended, receipt->blobs);
}

static bool store_source(Db *db, void *context, GError **error) {
    Receipt *receipt = context;
    const SourceDelivery *delivery = receipt->delivery;
    const Project *project = delivery->project;
    if (!check_report(db, (void *)delivery, error))
        return false;
    json_auto_t *present = report_source_blobs(db, delivery->report_id);
    bool is_new_list = !json_equal(present, receipt->blobs), has_files = delivery->contents->len;
    bool stores_source = source_is_stored(db, project->id);
    /* All pull requests from outside share one token. */
    if (delivery->sender->untrusted && replaces(receipt, present))
        return fail(error, ERROR_CONFLICT,
                    "this report has other source already, which an untrusted token can't replace");
    if (has_files && !stores_source)
        return fail(error, ERROR_CONFLICT, "%s stores no source; its admin can turn that on in the settings",
                    project->name);
    if (is_new_list)
        report_source_replace(db, project->id, delivery->report_id, receipt->blobs);
    if (stores_source) {
        if (receipt->paths_blob)
            report_source_add(db, project->id, delivery->report_id, PATH_OF_TRACKED_PATHS, receipt->paths_blob);
        store_bodies(db, receipt);
        former_files_queue(db, project->id, receipt->commit_id);
    }
    json_auto_t *missing = report_source_missing(db, delivery->report_id);
    /* A list that leaves files missing is followed by those files, and grouping waits for them. */
    if (has_files || (is_new_list && !json_array_size(missing)))
        grouping_source_changed(db, project, delivery->report_id, delivery->now);
    return true;
}

/* The names of the commit's former files that nothing is known of, and that the sender has yet to list. */
static json_t *former_files_wanted(Db *db, const Receipt *receipt) {
    int64_t project_id = receipt->delivery->project->id;
    json_t *names = json_array();
    g_auto(TrackedPathsCache) tracked_paths = {0};
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Query) former = former_files_query(db, project_id, receipt->commit_id);
    while (query_next(former)) {
        const char *path = query_text(former, 0), *name = text_base_name(path);
        g_autofree char *blob = former_file_blob(db, project_id, receipt->commit_id, path, &tracked_paths);
        if (!blob && !json_object_get(receipt->blobs, path) && g_hash_table_add(asked, g_strdup(name)))
            json_array_append_new(names, json_string(name));
    }
    return names;
}

/* The paths are many, and matter only for a new bug, which may yet turn out to have come from a file that is gone. */
static bool wants_paths(Db *db, const Receipt *receipt) {
    int64_t project_id = receipt->delivery->project->id;
    return source_is_stored(db, project_id) && commit_has_new_bug(db, project_id, receipt->commit_id) &&
           !commit_has_tracked_paths(db, project_id, receipt->commit_id);
}

static bool load_reply(Db *db, void *context, GError **error) {
    Receipt *receipt = context;
    const SourceDelivery *delivery = receipt->delivery;
    receipt->reply = report_load_json(db, delivery->project->id, delivery->report_id);
    if (!receipt->reply)
        return fail(error, ERROR_NOT_FOUND, "report %" PRId64 " has been deleted", delivery->report_id);
    json_auto_t *missing = report_source_missing(db, delivery->report_id), *wanted = former_files_wanted(db, receipt);
    if (json_array_size(missing))
        json_object_set(receipt->reply, "missing_source", missing);
    if (json_array_size(wanted))
        json_object_set(receipt->reply, "wanted_source", wanted);
    if (wants_paths(db, receipt))
        json_object_set_new(receipt->reply, "wants_paths", json_true());
    return true;
}

json_t *source_receive_in(Db *db, const SourceDelivery *delivery, GError **error) {
    g_auto(Receipt) receipt = receipt_of(delivery);
    bool is_stored =
        load_wanted(db, &receipt, error) && read_delivery(&receipt, error) && store_source(db, &receipt, error);
    return is_stored && load_reply(db, &receipt, error) ? g_steal_pointer(&receipt.reply) : NULL;
}

json_t *source_receive(App *app, const SourceDelivery *delivery, GError **error) {
    g_auto(Receipt) receipt = receipt_of(delivery);
    bool is_grouped = store_read(app->store, load_wanted, &receipt, error) && read_delivery(&receipt, error) &&
                      store_write(app->store, store_source, &receipt, error) &&
                      grouping_finish_queued(app, delivery->project->id, delivery->now, error);
    return is_grouped && store_read(app->store, load_reply, &receipt, error) ? g_steal_pointer(&receipt.reply) : NULL;
}

#include "app/team/bearer.h"

#include "app/team/admin_files.h"
#include "app/team/permissions.h"
#include "app/team/secret.h"
#include "store/team/token.h"
#include "store/team/user.h"

/* Also how exact a token's last use is, and how long a replaced admin.token still works. */
enum { CACHE_SECONDS = MINUTE };

typedef struct {
    Digest digest; /* first, so that an entry is its own key */
    Principal who;
    int64_t loaded_at;
} Entry;

struct BearerCache {
    GMutex lock;
    GHashTable *entries;
    unsigned generation; /* keeps out an entry that was read just before its token was revoked */
};

static guint digest_hash(const void *digest) {
    guint hash;
    memcpy(&hash, digest, sizeof hash);
    return hash;
}

static gboolean digest_equal(const void *one, const void *other) {
    return memcmp(one, other, sizeof(Digest)) == 0;
}

static void entry_free(void *pointer) {
    Entry *entry = pointer;
    principal_clear(&entry->who);
    g_free(entry);
}

static Principal principal_copy(const Principal *who) {
    Principal copy = *who;
    copy.name = g_strdup(who->name);
    return copy;
}

BearerCache *bearer_cache_new(void) {
    BearerCache *cache = g_new0(BearerCache, 1);
    g_mutex_init(&cache->lock);
    cache->entries = g_hash_table_new_full(digest_hash, digest_equal, entry_free, NULL);
    return cache;
}

void bearer_cache_forget(BearerCache *cache) {
    g_mutex_lock(&cache->lock);
    g_hash_table_remove_all(cache->entries);
    cache->generation++;
    g_mutex_unlock(&cache->lock);
}

void bearer_cache_free(BearerCache *cache) {
    if (!cache)
        return;
    g_hash_table_unref(cache->entries);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static bool recall(BearerCache *cache, const Digest *digest, int64_t now, Principal *who, unsigned *generation) {
    g_mutex_lock(&cache->lock);
    const Entry *entry = g_hash_table_lookup(cache->entries, digest);
    bool fresh = entry && ABS(now - entry->loaded_at) < CACHE_SECONDS;
    if (fresh)
        *who = principal_copy(&entry->who);
    *generation = cache->generation;
    g_mutex_unlock(&cache->lock);
    return fresh;
}

static void remember(BearerCache *cache, const Entry *loaded, unsigned generation) {
    g_mutex_lock(&cache->lock);
    if (generation == cache->generation) {
        Entry *entry = g_memdup2(loaded, sizeof *loaded);
        entry->who = principal_copy(&loaded->who);
        g_hash_table_add(cache->entries, entry);
    }
    g_mutex_unlock(&cache->lock);
}

static bool load_token(Db *db, void *context, GError **error) {
    Entry *entry = context;
    g_auto(Token) token = {0};
    if (!token_find(db, &entry->digest, &token))
        return fail(
            error, ERROR_UNAUTHENTICATED,
            "this token is unknown or was revoked; check that it was copied whole, or ask an admin for another");
    entry->who = (Principal){
        .name = g_strconcat("token:", token.name, NULL),
        .token_id = token.id,
        .token_project_id = token.project_id,
        .permissions = BASIC_PERMISSIONS | token_permissions(token.scopes, token.untrusted),
        .untrusted = token.untrusted,
    };
    return true;
}

static bool record_use(Db *db, void *context, GError **error G_GNUC_UNUSED) {
    const Entry *entry = context;
    token_record_use(db, entry->who.token_id, entry->loaded_at);
    return true;
}

bool bearer_identify(BearerCache *cache, Store *store, const char *secret, int64_t now, Principal *who,
                     GError **error) {
    Entry entry = {.digest = secret_digest(secret), .loaded_at = now};
    unsigned generation;
    if (recall(cache, &entry.digest, now, who, &generation))
        return true;
    if (admin_token_matches(store_folder(store), secret)) {
        entry.who = (Principal){.name = g_strdup("admin"), .user_id = BUILT_IN_ADMIN, .permissions = EVERY_PERMISSION};
    } else if (!store_look_up(store, load_token, &entry, error)) {
        principal_clear(&entry.who);
        return false;
    }
    remember(cache, &entry, generation);
    /* A full disk must not turn readers away. */
    if (entry.who.token_id)
        store_write(store, record_use, &entry, NULL);
    *who = entry.who;
    return true;
}

#include "worker/lease_holder.h"

#include "worker/connection.h"
#include "worker/process.h"

#include <string.h>

enum { TICK_MILLISECONDS = 100 };

struct LeaseHolder {
    ServerConnection *connection;
    const char *worker_id;
    GThread *heartbeat_thread, *signal_thread;
    atomic_bool closing, signalled;
    atomic_int beat_milliseconds;
    GMutex mutex;
    GPtrArray *tasks;
};

/* With NULL, all of them. */
static void cancel(LeaseHolder *holder, const char *lease) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->mutex);
    for (unsigned i = 0; i < holder->tasks->len; i++) {
        Task *task = holder->tasks->pdata[i];
        if (!lease || strcmp(task->job.lease, lease) == 0)
            task->cancelled = true;
    }
}

static json_t *heartbeat_json(LeaseHolder *holder) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->mutex);
    Leases held = {.worker = holder->worker_id, .count = holder->tasks->len};
    for (unsigned i = 0; i < held.count; i++)
        held.leases[i] = ((Task *)holder->tasks->pdata[i])->job.lease;
    return held.count ? leases_json(&held) : NULL;
}

/* A missed beat needs no report: the next may get through, and the main thread logs an outage. */
static void *send_heartbeats(void *data) {
    LeaseHolder *holder = data;
    for (gint64 last = g_get_monotonic_time(); !holder->closing; g_usleep(TICK_MILLISECONDS * 1000)) {
        if ((g_get_monotonic_time() - last) / 1000 < holder->beat_milliseconds)
            continue;
        last = g_get_monotonic_time();
        json_auto_t *beat = heartbeat_json(holder);
        json_auto_t *reply = beat ? connection_call_json(holder->connection, "POST", "heartbeat", beat, NULL) : NULL;
        Leases lost;
        if (reply && leases_read(reply, &lost, NULL))
            for (unsigned i = 0; i < lost.count; i++)
                cancel(holder, lost.leases[i]);
    }
    return NULL;
}

/* Apart from the heartbeats, so that a stalled server can't delay it. */
static void *await_stop_signal(void *data) {
    LeaseHolder *holder = data;
    while (!holder->closing)
        if (stop_signal_wait(TICK_MILLISECONDS)) {
            holder->signalled = true;
            cancel(holder, NULL);
        }
    return NULL;
}

LeaseHolder *lease_holder_new(const Config *config, const char *worker_id, GError **error) {
    ServerConnection *connection = connection_new(config, error);
    if (!connection)
        return NULL;
    LeaseHolder *holder = g_new0(LeaseHolder, 1);
    holder->connection = connection;
    holder->worker_id = worker_id;
    holder->tasks = g_ptr_array_new();
    holder->heartbeat_thread = g_thread_new("heartbeat", send_heartbeats, holder);
    holder->signal_thread = g_thread_new("signals", await_stop_signal, holder);
    return holder;
}

void lease_holder_free(LeaseHolder *holder) {
    if (!holder)
        return;
    holder->closing = true;
    g_thread_join(holder->heartbeat_thread);
    g_thread_join(holder->signal_thread);
    connection_free(holder->connection);
    g_ptr_array_unref(holder->tasks);
    g_free(holder);
}

void lease_holder_add(LeaseHolder *holder, Task *task, int lease_seconds) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->mutex);
    holder->beat_milliseconds = CLAMP(lease_seconds, 1, 3600) * 1000 / 3 - TICK_MILLISECONDS;
    g_ptr_array_add(holder->tasks, task);
}

void lease_holder_drop(LeaseHolder *holder, Task *task) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->mutex);
    g_ptr_array_remove(holder->tasks, task);
}

int lease_holder_count(LeaseHolder *holder, JobType type) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->mutex);
    int count = 0;
    for (unsigned i = 0; i < holder->tasks->len; i++)
        count += ((Task *)holder->tasks->pdata[i])->job.type == type;
    return count;
}

Sources *lease_holder_find_sources(LeaseHolder *holder, const Job *job) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->mutex);
    for (unsigned i = 0; job->file_digest && i < holder->tasks->len; i++) {
        const Task *task = holder->tasks->pdata[i];
        if (task->sources && g_strcmp0(task->job.file_digest, job->file_digest) == 0)
            return sources_ref(task->sources);
    }
    return NULL;
}

bool lease_holder_saw_stop_signal(const LeaseHolder *holder) {
    return holder->signalled;
}

GStrv lease_holder_drop_all(LeaseHolder *holder) {
    cancel(holder, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->mutex);
    g_autoptr(GStrvBuilder) leases = g_strv_builder_new();
    while (holder->tasks->len)
        g_strv_builder_add(leases, ((Task *)g_ptr_array_steal_index(holder->tasks, 0))->job.lease);
    return g_strv_builder_end(leases);
}

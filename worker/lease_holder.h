/* Keeps the leases of the tasks that the worker holds alive, from a thread of its own. It cancels a task when the
 * server takes the lease back, and all of them on a stop signal. */
#pragma once

#include "worker/task.h"

typedef struct LeaseHolder LeaseHolder;

/* The stop signals must be blocked already. */
LeaseHolder *lease_holder_new(const Config *config, const char *worker_id, GError **error);
void lease_holder_free(LeaseHolder *holder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LeaseHolder, lease_holder_free)

/* A task must be dropped before it is freed. */
void lease_holder_add(LeaseHolder *holder, Task *task, int lease_seconds);
void lease_holder_drop(LeaseHolder *holder, Task *task);
int lease_holder_count(LeaseHolder *holder, JobType type);
/* Those of a held task whose job has the same file, for the thread that gives tasks their sources; else NULL. */
Sources *lease_holder_find_sources(LeaseHolder *holder, const Job *job);

bool lease_holder_saw_stop_signal(const LeaseHolder *holder);

/* Cancels and drops every task, and gives their leases. */
GStrv lease_holder_drop_all(LeaseHolder *holder);

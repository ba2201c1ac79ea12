/* Makes a growing file durable in the background, so that its last fsync finds little to do. Starting the kernel's
 * write-back is not enough for that: the data would only get as far as the disk's own cache. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts as all zeros. */
typedef struct {
    pthread_t thread;
    bool is_running;
    int failure; /* the first errno, which the kernel won't tell a second time */
} FileSyncer;

/* Syncs what has been written so far. It does nothing, and gives false, while the sync before is under way. */
bool file_syncer_start(FileSyncer *syncer, int descriptor);

/* Call before the file is closed. False, with errno set, if any sync has failed. */
bool file_syncer_wait(FileSyncer *syncer);

#include "base/file_syncer.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

static void *sync_data(void *descriptor) {
    return GINT_TO_POINTER(fdatasync(GPOINTER_TO_INT(descriptor)) == 0 ? 0 : errno);
}

static void collect(FileSyncer *syncer, int (*join)(pthread_t, void **)) {
    void *failure;
    if (!syncer->is_running || join(syncer->thread, &failure) != 0)
        return;
    syncer->is_running = false;
    syncer->failure = syncer->failure ?: GPOINTER_TO_INT(failure);
}

bool file_syncer_start(FileSyncer *syncer, int descriptor) {
    collect(syncer, pthread_tryjoin_np);
    if (syncer->is_running)
        return false;
    syncer->is_running = pthread_create(&syncer->thread, NULL, sync_data, GINT_TO_POINTER(descriptor)) == 0;
    return syncer->is_running;
}

bool file_syncer_wait(FileSyncer *syncer) {
    collect(syncer, pthread_join);
    errno = syncer->failure;
    return !syncer->failure;
}

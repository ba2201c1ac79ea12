/*
 * Preloaded into the server to make its disk fail. While FAILING_DISK/full exists, writes to files get ENOSPC;
 * while FAILING_DISK/quota does, EDQUOT; and while FAILING_DISK/sync does, syncs get EIO.
 */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fails(int descriptor, const char *fault, int code) {
    char flag[PATH_MAX];
    snprintf(flag, sizeof flag, "%s/%s", getenv("FAILING_DISK"), fault);
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || access(flag, F_OK) != 0)
        return false;
    errno = code;
    return true;
}

static bool lacks_space(int descriptor) {
    return fails(descriptor, "full", ENOSPC) || fails(descriptor, "quota", EDQUOT);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved. */
ssize_t write(int descriptor, const void *bytes, size_t size) {
    return lacks_space(descriptor) ? -1 : syscall(SYS_write, descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return lacks_space(descriptor) ? -1 : syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

int fsync(int descriptor) {
    return fails(descriptor, "sync", EIO) ? -1 : (int)syscall(SYS_fsync, descriptor);
}

int fdatasync(int descriptor) {
    return fsync(descriptor);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

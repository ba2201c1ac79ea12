/* Runs somebody else's shell command under bubblewrap. It has no network, and sees only the system's programs, the
 * folders that the call names (read-only) and a scratch folder in memory. No folder of the host is writable, and files
 * go in and out as tar streams that the worker never unpacks. */
#pragma once

#include "worker/config.h"

#include <stdatomic.h>
#include <sys/types.h>

typedef struct {
    char *bwrap;
    uid_t uid; /* whom the worker becomes for a call, if it is root */
    gid_t gid;
    Limits limits;
    GPtrArray *secrets; /* paths that no call may see */
} Sandbox;

/* Fails, and says how to mend it, unless a trial call runs. */
Sandbox *sandbox_new(const Config *config, GError **error);
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* Shell text for the path of a sanitizer's log, to which a host tool adds ".PID". So that a program can't write there
 * by chance or by guessing, the name is new for each call, and its folder can't be listed. */
#define SANDBOX_LOG_PATH "\"$1\""

typedef struct {
    const char *command;
    const GPtrArray *folders; /* optional */
    const GPtrArray *devices; /* optional: the device files of one GPU */
    const char *gpu;          /* with `devices`: its UUID */
    const int *files_in;      /* optional: a tar, unpacked into the scratch folder first */
    const int *more_files;    /* optional: and another, whose files replace those */
    const int *files_out;     /* optional: gets a tar of the scratch folder if the command succeeds */
    bool hides_default_cuda;  /* /usr/local/cuda*, but for what `folders` names */
    int seconds;
    size_t output_bytes;
    size_t log_bytes;             /* 0 unless the command writes to SANDBOX_LOG_PATH, which rules out `files_out` */
    const atomic_bool *cancelled; /* optional: ends the call */
    const atomic_bool *displaced; /* optional: so does this */
} SandboxCall;

/* The exit code of a call whose command succeeded, but whose files could not be written out. */
#define SANDBOX_FILES_LOST 125

typedef struct {
    char *output; /* standard output and error together */
    char *log;    /* the sanitizer's, if that was asked for */
    bool output_is_cut, log_is_cut;
    int exit_code, milliseconds;
    bool timed_out;
    const char *stopped; /* which other limit ended it, or NULL */
} SandboxResult;

void sandbox_result_clear(SandboxResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SandboxResult, sandbox_result_clear)

static inline bool sandbox_succeeded(const SandboxResult *result) {
    return result->exit_code == 0 && !result->timed_out && !result->stopped;
}

/* Returns once every process of the call has ended. Fails only if the sandbox did, or the call was cancelled. */
bool sandbox_run(const Sandbox *sandbox, const SandboxCall *call, SandboxResult *result, GError **error);

/* The output of a short command of our own, which must succeed. */
char *sandbox_output(const Sandbox *sandbox, const GPtrArray *folders, const char *command, GError **error);

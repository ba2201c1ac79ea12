#include "worker/sandbox.h"

#include "base/json.h"
#include "worker/capture.h"
#include "worker/policy.h"
#include "worker/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    CHECK_MILLISECONDS = 100,
    PROBE_SECONDS = 60,
    PROBE_OUTPUT_BYTES = 256 << 10,
    STOP_GRACE_MILLISECONDS = 2000,
    SIGNAL_GRACE_SECONDS = 2
};

void sandbox_result_clear(SandboxResult *result) {
    g_free(result->output);
    g_free(result->log);
    *result = (SandboxResult){0};
}

/* Between fork and exec, in a copy of one thread: raw system calls only. */
static void prepare_child(void *data) {
    const Sandbox *sandbox = data;
    stop_signals_unblock();
    signal(SIGPIPE, SIG_DFL);
    setsid();
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    G_GNUC_UNUSED ssize_t written = write(score, "1000", 4);
    if (geteuid() == 0 &&
        (syscall(SYS_setgroups, 0, NULL) || syscall(SYS_setgid, sandbox->gid) || syscall(SYS_setuid, sandbox->uid)))
        _exit(1);
    /* A keyring, which may hold Kerberos tickets, passes through namespaces. */
    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static gint64 kib_in_status(const char *status, const char *field) {
    const char *line = strstr(status, field);
    return line ? g_ascii_strtoll(line + strlen(field), NULL, 10) : 0;
}

/* CUDA reserves more address space than any rlimit could allow, and a cgroup takes privileges, so add up what the
 * call's processes hold. */
static gint64 memory_in_use_mib(pid_t first_process) {
    g_autofree char *proc = g_strdup_printf("/proc/%d/root/proc", first_process);
    struct stat own, inner;
    /* Until bubblewrap has changed the root, that path is the host's. */
    if (stat("/proc", &own) || stat(proc, &inner) || own.st_dev == inner.st_dev)
        return 0;
    gint64 kib = 0;
    g_autoptr(GDir) processes = g_dir_open(proc, 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        if (!g_ascii_isdigit(*name))
            continue;
        g_autofree char *path = g_build_filename(proc, name, "status", NULL), *status = NULL;
        if (g_file_get_contents(path, &status, NULL, NULL))
            kib += kib_in_status(status, "\nRssAnon:") + kib_in_status(status, "\nRssShmem:") +
                   kib_in_status(status, "\nVmSwap:");
    }
    return kib >> 10;
}

/* One running call. */
typedef struct {
    GPid bwrap;
    pid_t first_process; /* 0 until bubblewrap has told */
    int exit_code;       /* -1 unless the command was started and has ended */
    gint64 output_bytes;
    int stopped_at; /* in milliseconds; 0 until it has been told to stop */
} Watch;

static bool read_status(Watch *watch, int fd, GString *pending) {
    char buffer[512];
    ssize_t size = read(fd, buffer, sizeof buffer);
    g_string_append_len(pending, buffer, MAX(size, 0));
    for (const char *end; (end = strchr(pending->str, '\n')); g_string_erase(pending, 0, end + 1 - pending->str)) {
        json_auto_t *news = json_loadb(pending->str, end - pending->str, 0, NULL);
        json_unpack(news, "{s?i s?i}", "child-pid", &watch->first_process, "exit-code", &watch->exit_code);
    }
    return size > 0;
}

static bool read_output(Watch *watch, int fd, Capture *capture) {
    char buffer[64 << 10];
    ssize_t size = read(fd, buffer, sizeof buffer);
    capture_add(capture, buffer, MAX(size, 0));
    watch->output_bytes += MAX(size, 0);
    return size > 0;
}

static bool is_cancelled(const SandboxCall *call) {
    return (call->cancelled && *call->cancelled) || (call->displaced && *call->displaced);
}

static bool is_past_a_limit(const Limits *limits, const SandboxCall *call, const Watch *watch, SandboxResult *result) {
    if (result->milliseconds / 1000 >= call->seconds)
        result->timed_out = true;
    else if (watch->output_bytes >> 20 >= limits->output_mib)
        result->stopped = "it printed more than the worker's output_mib allows";
    else if (memory_in_use_mib(watch->first_process) >= limits->memory_mib)
        result->stopped = "it used more memory than the worker's memory_mib allows";
    return result->timed_out || result->stopped;
}

/* A fault that came before a hang counts, so a call with a sanitizer's log gets a moment to hand that over. */
static void enforce_limits(const Limits *limits, const SandboxCall *call, Watch *watch, SandboxResult *result) {
    if (!watch->first_process || watch->exit_code >= 0)
        return;
    if (is_cancelled(call) ||
        (watch->stopped_at && result->milliseconds - watch->stopped_at >= STOP_GRACE_MILLISECONDS)) {
        kill(watch->first_process, SIGKILL);
    } else if (!watch->stopped_at && is_past_a_limit(limits, call, watch, result)) {
        kill(watch->first_process, call->log_bytes ? POLICY_STOP_SIGNAL : SIGKILL);
        watch->stopped_at = result->milliseconds;
    }
}

/* The reading ends of a call's pipes, and of the socket for its log. */
typedef struct {
    Fd output, status, log;
    Fd lifeline; /* only held open */
} Pipes;

static void pipes_close(Pipes *pipes) {
    const int fds[] = {pipes->output, pipes->status, pipes->log, pipes->lifeline};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pipes, pipes_close)

/* The pipes close only when bubblewrap and the whole call are gone. */
static void supervise(const Limits *limits, const SandboxCall *call, Watch *watch, Pipes fds, SandboxResult *result) {
    g_autoptr(Capture) output = capture_new(call->output_bytes);
    g_autoptr(Capture) log = call->log_bytes ? capture_new_for_records(call->log_bytes) : NULL;
    g_autoptr(GString) pending = g_string_new(NULL);
    struct pollfd pipes[] = {{fds.output, POLLIN}, {fds.status, POLLIN}, {fds.log, POLLIN}};
    gint64 start = g_get_monotonic_time();
    for (int next_check = CHECK_MILLISECONDS; pipes[0].fd >= 0 || pipes[1].fd >= 0 || pipes[2].fd >= 0;) {
        if (poll(pipes, G_N_ELEMENTS(pipes), CHECK_MILLISECONDS) > 0) {
            if (pipes[0].revents && !read_output(watch, fds.output, output))
                pipes[0].fd = -1;
            if (pipes[1].revents && !read_status(watch, fds.status, pending))
                pipes[1].fd = -1;
            if (pipes[2].revents && !read_output(watch, fds.log, log))
                pipes[2].fd = -1;
        }
        result->milliseconds = (g_get_monotonic_time() - start) / 1000;
        if (result->milliseconds >= next_check) {
            enforce_limits(limits, call, watch, result);
            next_check = result->milliseconds + CHECK_MILLISECONDS;
        }
    }
    while (waitpid(watch->bwrap, NULL, 0) < 0 && errno == EINTR)
        continue;
    result->output = capture_finish(output, &result->output_is_cut);
    result->log = log ? capture_finish(log, &result->log_is_cut) : NULL;
    result->exit_code = watch->exit_code;
}

static bool open_pipe(Fd *reader, Fd *writer, GError **error) {
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    *reader = ends[0];
    *writer = ends[1];
    return true;
}

/* Unlike a pipe, a socket can't be opened again through /proc by a process that has not inherited it. */
static bool open_socket(Fd *reader, Fd *writer, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "can't make a socket for the sanitizer's log");
    *reader = ends[0];
    *writer = ends[1];
    return true;
}

static int rewound(const int *file) {
    return file && lseek(*file, 0, SEEK_SET) == 0 ? *file : -1;
}

static bool start(const Sandbox *sandbox, const SandboxCall *call, GPid *bwrap, Pipes *pipes, GError **error) {
    g_auto(Fd) output_end = -1, status_end = -1, log_end = -1, lifeline_end = -1;
    g_auto(GStrv) argv = policy_command_line(sandbox, call, error);
    if (!argv || !open_pipe(&pipes->output, &output_end, error) || !open_pipe(&pipes->status, &status_end, error) ||
        !open_pipe(&pipes->lifeline, &lifeline_end, error) ||
        (call->log_bytes && !open_socket(&pipes->log, &log_end, error)))
        return false;
    /* Programs reopen /dev/stdout and /dev/stderr, which takes permission on the pipe. */
    fchmod(output_end, 0622);
    int sources[4] = {status_end, lifeline_end}, targets[4] = {POLICY_STATUS_FD, POLICY_LIFELINE_FD}, count = 2;
    if (call->files_out || call->log_bytes) {
        sources[count] = call->files_out ? *call->files_out : log_end;
        targets[count++] = POLICY_RESULTS_FD;
    }
    if (call->more_files) {
        sources[count] = rewound(call->more_files);
        targets[count++] = POLICY_MORE_FILES_FD;
    }
    return g_spawn_async_with_pipes_and_fds("/", (const char *const *)argv, (const char *[]){NULL},
                                            G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, (void *)sandbox,
                                            rewound(call->files_in), output_end, output_end, sources, targets, count,
                                            bwrap, NULL, NULL, NULL, error);
}

/* Slurm and systemd signal all of a job's processes, in no fixed order. A call that they ended must not be reported
 * as if it had failed, so give the worker's own signal time to arrive. */
static void await_cancellation(const SandboxCall *call) {
    for (gint64 end = seconds_from_now(SIGNAL_GRACE_SECONDS); !is_cancelled(call) && g_get_monotonic_time() < end;)
        g_usleep(CHECK_MILLISECONDS * 1000);
}

bool sandbox_run(const Sandbox *sandbox, const SandboxCall *call, SandboxResult *result, GError **error) {
    g_auto(Pipes) pipes = {-1, -1, -1, -1};
    Watch watch = {.exit_code = -1};
    if (!is_cancelled(call)) {
        if (!start(sandbox, call, &watch.bwrap, &pipes, error))
            return false;
        supervise(&sandbox->limits, call, &watch, pipes, result);
    }
    if (call->cancelled && (watch.exit_code < 0 || watch.exit_code == 128 + SIGTERM))
        await_cancellation(call);
    if (is_cancelled(call))
        return fail(error, ERROR_GONE, "the job was cancelled");
    return watch.exit_code >= 0 || fail(error, ERROR_INTERNAL, "the sandbox failed: %.500s",
                                        *result->output ? g_strstrip(result->output) : "bubblewrap was killed");
}

char *sandbox_output(const Sandbox *sandbox, const GPtrArray *folders, const char *command, GError **error) {
    g_auto(SandboxResult) result = {0};
    SandboxCall call = {
        .command = command, .folders = folders, .seconds = PROBE_SECONDS, .output_bytes = PROBE_OUTPUT_BYTES};
    if (!sandbox_run(sandbox, &call, &result, error))
        return NULL;
    if (!sandbox_succeeded(&result))
        return fail_null(error, ERROR_INVALID, "`%s` %s in the sandbox: %.500s", command,
                         result.timed_out ? "hangs" : "fails", g_strstrip(result.output));
    return g_steal_pointer(&result.output);
}

static bool choose_user(Sandbox *sandbox, const char *name, GError **error) {
    if (geteuid() != 0)
        return true;
    const struct passwd *user = getpwnam(name);
    if (!user || user->pw_uid == 0)
        return fail(error, ERROR_INVALID, "user in [sandbox] is \"%s\": name a user that exists and is not root", name);
    sandbox->uid = user->pw_uid;
    sandbox->gid = user->pw_gid;
    return true;
}

Sandbox *sandbox_new(const Config *config, GError **error) {
    g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
    sandbox->limits = config->limits;
    sandbox->secrets = g_ptr_array_new_with_free_func(g_free);
    /* A system account's home may be a folder such as /usr/sbin, and holds nothing of its own. */
    const char *home = g_str_has_prefix(g_get_home_dir(), "/usr/") ? NULL : g_get_home_dir();
    const char *secrets[] = {config->token_file, config->cache, home};
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        if (secrets[i])
            g_ptr_array_add(sandbox->secrets, realpath(secrets[i], NULL) ?: g_strdup(secrets[i]));

    if (!(sandbox->bwrap = g_find_program_in_path("bwrap")))
        return fail_null(error, ERROR_NOT_FOUND, "there is no bwrap on the PATH: install bubblewrap 0.8 or later");
    if (!choose_user(sandbox, config->user, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autofree char *output = sandbox_output(sandbox, NULL, "tar --version", &cause);
    if (!output)
        return fail_null(
            error, cause->code, "%s%s", cause->message,
            cause->code == ERROR_INVALID
                ? ""
                : ". It needs bubblewrap 0.8 or later, and user namespaces for ordinary users: see "
                  "\"Sandbox\" in the worker's manual for Ubuntu's AppArmor profile, systemd and containers");
    return g_steal_pointer(&sandbox);
}

void sandbox_free(Sandbox *sandbox) {
    if (!sandbox)
        return;
    g_free(sandbox->bwrap);
    g_ptr_array_unref(sandbox->secrets);
    g_free(sandbox);
}

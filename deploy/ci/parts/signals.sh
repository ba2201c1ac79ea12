# Gives a command the signals that it would have had without us. Both ci.sh and the shim use this.
#
# A shell starts a background process with INT and QUIT ignored, and a shell that starts so can't trap them. But we need
# the command in the background, since a shell runs no trap while it waits for one in the foreground.

# What a shim passes on to its tool. Sent to the whole process group, they must spare the processes that serve the tool.
PASSED_SIGNALS='HUP INT QUIT ABRT ALRM TERM USR1 USR2'

# Sets $heeded to those of "INT,QUIT" that our caller has not ignored. Asks a child, as bash ignores QUIT for itself.
find_heeded_signals() {
    case $(grep -s '^SigIgn:' /proc/self/status) in
    *[23ab]) heeded=QUIT ;;
    *[45cd]) heeded=INT ;;
    *[67ef]) heeded='' ;;
    *) heeded=INT,QUIT ;;
    esac
}

# Sets $env_that_heeds to an `env` that can undo the ignoring, if there is one.
find_env_that_heeds() {
    env_that_heeds=/usr/bin/env
    "$env_that_heeds" --default-signal=INT >/dev/null 2>&1 || env_that_heeds=''
}

# exec_heeding COMMAND... is for a background process.
exec_heeding() {
    # Of the shells, only bash undoes it this way.
    case $heeded in INT*) trap - INT ;; esac
    case $heeded in *QUIT) trap - QUIT ;; esac
    # env would take a program with "=" in its path for a variable.
    case $1 in *=*) ;; *) [ -z "$heeded" ] || set -- ${env_that_heeds:+"$env_that_heeds" "--default-signal=$heeded" --} "$@" ;; esac
    command eval "$callers_exports" 2>/dev/null
    exec "$@"
}

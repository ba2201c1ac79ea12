# A script that calls compute-sanitizer by its full path, or puts a toolkit first on the PATH, passes the shim by. What
# such a call prints is on the console, but its options are not. So they are read from /proc while it runs.

# As the kernel cuts them.
PROCESS_NAMES='compute-sanitiz|cuda-memcheck'

# Prints the /proc folder of each call beneath the command. A wrapper and the tool that it starts are one call.
list_running_calls() {
    # shellcheck disable=SC2013
    for process in $(grep -lsxE "$PROCESS_NAMES" /proc/[0-9]*/comm); do
        process=${process%/comm}
        read -r _ _ _ parent _ <"$process/stat" && ! grep -qsxE "$PROCESS_NAMES" "/proc/$parent/comm" &&
            tr '\0' '\n' <"$process/environ" | grep -qxF "WARPWATCH_CALLS=$calls" && echo "$process"
    done
}

# describe_process FOLDER prints its line for the record.
describe_process() {
    tr '\0' '\n' <"$1/environ" | grep -E "^($TOOL_VARIABLES)=" >"$call.words"
    tr '\0' '\n' <"$1/cmdline" >>"$call.words"
    set --
    while IFS= read -r word; do set -- "$@" "$word"; done <"$call.words"
    if find_memcheck_build "$@"; then keep_earlier_memcheck "$calls"; fi
    describe_call "$@"
    sed 's/^command/seen/' "$call.facts"
}

# The server pairs these lines with the console's calls by their order. If two calls with different command lines run at
# once, that order is unknown, so all lines are dropped.
watch_calls() {
    call=$scratch/seen running='' last=''
    while sleep 0.2 && [ -d "/proc/$child" ]; do
        before=" $running" running=$(list_running_calls | tr '\n' ' ') overlaps=''
        for process in $running; do
            case $before in *" $process "*) overlaps=yes ;; esac
        done
        for process in $running; do
            case $before in *" $process "*) continue ;; esac
            line=$(describe_process "$process")
            if [ -n "$overlaps" ] && [ "$line" != "$last" ]; then rm "$call.lines" && return; fi
            printf '%s\n' "$line" >>"$call.lines"
            last=$line overlaps=yes
        done
    done
}

# The watcher ends by itself with the command.
start_watching() {
    is_watching=yes
    : >"$scratch/seen.lines"
    watch_calls </dev/null >/dev/null 2>&1 &
}

note_seen_calls() { { echo watched && cat "$scratch/seen.lines"; } >>"$call.facts" 2>/dev/null; }

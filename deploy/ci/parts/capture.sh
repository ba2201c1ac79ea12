# Runs a command with a copy of its output going to $call.output. Both ci.sh and the shim use this.

# A closed stream can't be passed on or redirected to, and the next file that a program opened would take its place.
open_closed_streams() {
    true 9>&2 || exec 2>/dev/null
    { true 9>&1; } 2>/dev/null || exec >/dev/null
    { true 9<&0; } 2>/dev/null || exec </dev/null
}

# copy_stream NAME makes the pipe $call.NAME, and copies what comes through it to standard output and to $call.output.
copy_stream() {
    mkfifo "$call.$1" || return
    # shellcheck disable=SC2086
    (trap '' $PASSED_SIGNALS && exec tee -a "$call.output" <"$call.$1") &
    pending="$pending $!" copies="$copies $!:$1"
}

# valgrind's --log-fd is one more stream. Sets $redirection, which leads it through its copy.
# shellcheck disable=SC3013
copy_descriptor() {
    redirection=''
    [ -f "$call.descriptor" ] && read -r descriptor <"$call.descriptor" && [ -e "/dev/fd/$descriptor" ] || return 0
    if [ "/dev/fd/$descriptor" -ef /dev/fd/1 ]; then
        redirection="$descriptor>&1"
    elif [ "/dev/fd/$descriptor" -ef /dev/fd/2 ]; then
        redirection="$descriptor>&2"
    else
        copy_stream own >&"$descriptor" || return 0
        redirection="$descriptor>\"\$call.own\""
    fi
    echo "file descriptor $descriptor" >>"$call.facts"
}

# Starts the command and sets $child. Its two streams stay apart, unless they lead to one place, where their order counts.
capture() {
    copies='' errors=out
    copy_stream out || return
    # shellcheck disable=SC3013
    [ /dev/fd/1 -ef /dev/fd/2 ] || { errors=err && copy_stream err >&2; }
    copy_descriptor
    # A background command gets its input only by way of another descriptor. 1 is free for that, as the pipe replaces it.
    { start_captured "$@" <&1 & } 1<&0
    child=$!
}

start_captured() {
    exec >"$call.out" 2>"$call.$errors"
    eval "exec $redirection"
    exec_heeding "$@"
}

note_version() {
    "$1" --version >"$call.version" 2>/dev/null </dev/null &
    pending="$pending $!"
}

# finish_capture TRIES waits for the copies and the version, but not for ever: a process that the command left behind may
# hold the pipes open.
finish_capture() {
    tries=$1
    for process in $pending; do
        while [ "$tries" -gt 0 ] && kill -0 "$process" 2>/dev/null; do
            sleep 0.002
            tries=$((tries - 1))
        done
    done
    [ "$tries" -gt 0 ] || for copy in $copies; do wait_for_console "${copy%:*}" "$call.${copy#*:}"; done
}

# wait_for_console COPY PIPE goes on waiting for a copy that only its reader holds up. To open a pipe succeeds only while
# some process can write to it.
wait_for_console() {
    (exec <"$2") >/dev/null 2>&1 &
    while [ -z "$interrupted" ] && kill -0 "$1" 2>/dev/null && kill -0 $! 2>/dev/null; do sleep 0.02; done
    kill -KILL $! 2>/dev/null
    wait $! 2>/dev/null
    # The first argument of the system call in which it sleeps: 1 is its standard output.
    { read -r _ descriptor _ <"/proc/$1/syscall"; } 2>/dev/null && [ "$descriptor" = 0x1 ] || return 0
    leave_unchecked 'the end of the output was lost, since nothing read it and a process that was left behind held it open'
}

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
    (trap '' HUP TERM USR1 USR2 && exec tee -a "$call.output" <"$call.$1") &
    pending="$pending $!"
}

# Starts the command and sets $child. Its two streams stay apart, unless they lead to one place, where their order counts.
capture() {
    pending='' errors=out
    copy_stream out || return
    # shellcheck disable=SC3013
    [ /dev/fd/1 -ef /dev/fd/2 ] || { errors=err && copy_stream err >&2; }
    # A background command gets its input only by way of another descriptor, and MPI or make may have passed some down.
    for spare in 9 8 7 6 5 4 3; do [ -e "/dev/fd/$spare" ] || break; done
    eval "{ start_captured \"\$@\" <&$spare $spare<&- & } $spare<&0"
    child=$!
}

start_captured() {
    exec >"$call.out" 2>"$call.$errors"
    command eval "$callers_exports" 2>/dev/null
    exec "$@"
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
}

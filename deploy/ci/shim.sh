#!/bin/sh
# Warpwatch's ci.sh puts this on the PATH under the name of a sanitizer, or of ctest. It runs the real one, and records
# the call in the folder $WARPWATCH_CALLS. Where that folder is not to be had, it only runs the real one.

# The PATH without this shim, so that a wrapper which looks for the tool again does not find it.
path_without_shim() {
    rest=$PATH: kept=''
    while [ -n "$rest" ]; do
        case ${rest%%:*} in */warpwatch-shims/"${0##*/}") ;; *) kept=$kept:${rest%%:*} ;; esac
        rest=${rest#*:}
    done
    printf %s "${kept#:}"
}
PATH=$(path_without_shim)

[ -w "${WARPWATCH_CALLS-}" ] || exec "${0##*/}" "$@"
callers_exports=$(export -p)

. deploy/ci/parts/words.sh
. deploy/ci/parts/call.sh
. deploy/ci/parts/testing.sh
. deploy/ci/parts/signals.sh
. deploy/ci/parts/capture.sh

# Sets $interrupted if one of them asks the tool to stop. A program may take USR1 or USR2 in the course of its work.
pass_signals_on() {
    for signal in $PASSED_SIGNALS; do
        case $signal in USR?) note='' ;; *) note='interrupted=yes' ;; esac
        # shellcheck disable=SC2064
        trap "signalled=yes $note; kill -$signal $child 2>/dev/null" "$signal"
    done
}

# Nothing can pass KILL on. So a guard reads a pipe that only we hold, and kills the tool if that closes too soon.
# It is no child of ours: where a signal and the tool's death come at once, bash waits for all its children.
start_guard() {
    # shellcheck disable=SC2094
    exec 9<>"$call.guard" 8<"$call.guard"
    # shellcheck disable=SC2086
    (trap '' $PASSED_SIGNALS && exec >/dev/null 2>&1 9>&- && { read -r _ <&8 || kill -KILL "$child" & })
}

# Sets $exit_code, and sends the guard away.
wait_for_tool() {
    signalled=yes
    while [ -n "$signalled" ]; do
        signalled=''
        wait "$child" 2>>"$call.notice"
        exit_code=$?
    done
    echo ended >&9
}

# A caller other than a shell can tell death by a signal from an exit code of 128 and more. We can only by the notice that
# `wait` prints, which it leaves out for INT and PIPE, and in bash for all.
end_as_tool_did() {
    [ "$exit_code" -gt 128 ] || exit "$exit_code"
    case $exit_code:${BASH_VERSION:+bash} in
    130:* | 141:* | 129:bash | 13?:bash | 14[0-3]:bash) ;;
    *) [ -s "$call.notice" ] || exit "$exit_code" ;;
    esac
    # Our core dump would take the place of the tool's.
    # shellcheck disable=SC3045
    ulimit -c 0
    # shellcheck disable=SC2016
    exec /bin/sh -c 'kill -$(($0 - 128)) $$; exit "$0"' "$exit_code"
}

# CTest keeps the path that it found while it was configured, and its MemCheck is read from its own logs.
if find_memcheck_build "$@"; then
    keep_earlier_memcheck "$WARPWATCH_CALLS"
    command eval "$callers_exports" 2>/dev/null
    exec "${0##*/}" "$@"
fi
find_env_that_heeds
if [ -n "${WARPWATCH_HEEDED+set}" ]; then
    heeded=$WARPWATCH_HEEDED
    callers_exports="$callers_exports
unset WARPWATCH_HEEDED"
else
    find_heeded_signals
    # A program that was started with INT ignored may still set a handler for it. To pass it on, the shim starts anew.
    if [ "$heeded" != INT,QUIT ] && [ -n "$env_that_heeds" ]; then
        set -- "$env_that_heeds" --default-signal=INT,QUIT "WARPWATCH_HEEDED=$heeded" /bin/sh "$0" "$@"
        command eval "$callers_exports" 2>/dev/null
        exec "$@"
    fi
fi
call=$(mktemp "$WARPWATCH_CALLS/XXXXXXXX") || exec "${0##*/}" "$@"
# CTest is no call itself, but leaves the logs of its tests.
[ "${0##*/}" != ctest ] || mkdir "$call.ctest"
describe_call "${0##*/}" "$@"
open_closed_streams
pending='' interrupted=''
{ mkfifo "$call.guard" && capture "${0##*/}" "$@"; } || exec "${0##*/}" "$@"
pass_signals_on
start_guard
[ "${0##*/}" = ctest ] || note_version "${0##*/}"
wait_for_tool
finish_capture 1000
if [ "${0##*/}" = ctest ]; then
    keep_logs_of_ctest "$@"
else
    keep_own_files
    # A run that was stopped has not succeeded, whatever it exits with.
    if [ -n "$interrupted" ]; then echo "exit 143"; else echo "exit $exit_code"; fi >>"$call.facts"
fi
end_as_tool_did

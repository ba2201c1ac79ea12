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
. deploy/ci/parts/capture.sh

# CTest keeps the path that it found while it was configured, and its MemCheck is read from its own logs.
if find_memcheck_build "$@"; then
    keep_earlier_memcheck "$WARPWATCH_CALLS"
    command eval "$callers_exports" 2>/dev/null
    exec "${0##*/}" "$@"
fi
call=$(mktemp "$WARPWATCH_CALLS/XXXXXXXX") || exec "${0##*/}" "$@"
# CTest is no call itself, but leaves the logs of its tests.
[ "${0##*/}" != ctest ] || mkdir "$call.ctest"
describe_call "${0##*/}" "$@"
open_closed_streams
capture "${0##*/}" "$@" || exec "${0##*/}" "$@"
[ "${0##*/}" = ctest ] || note_version "${0##*/}"
for signal in HUP TERM USR1 USR2; do
    # shellcheck disable=SC2064
    trap "signalled=yes; kill -$signal $child 2>/dev/null" "$signal"
done
# A background process of a script ignores these two.
trap 'signalled=yes; kill -TERM "$child" 2>/dev/null' INT QUIT
signalled=yes stopped=''
while [ -n "$signalled" ]; do
    signalled=''
    wait "$child" 2>/dev/null
    exit_code=$? stopped=$stopped$signalled
done
finish_capture 1000
if [ "${0##*/}" = ctest ]; then
    keep_ctest_logs "$PWD"
    exit "$exit_code"
fi
keep_own_files
# A run that was stopped has not succeeded, whatever it exits with.
if [ -n "$stopped" ]; then echo "exit 143"; else echo "exit $exit_code"; fi >>"$call.facts"
exit "$exit_code"

#!/bin/sh
# Runs sanitizers in CI, uploads their logs to Warpwatch and asks the gate. Needs only sh, curl and git.
set -u +x
# The command gets these back, in case this script has a variable of the same name.
callers_exports=$(unset WARPWATCH_TOKEN && export -p)

say() { printf 'warpwatch: %s\n' "$*" | show >&2; }
die() {
    say "$@"
    exit 3
}

# own_folder NAME makes and prints a folder that outlives this run, or one that doesn't where there is no home.
own_folder() {
    for folder in "$own_folders/$1" "$scratch/$1"; do
        [ -d "$folder" ] || (umask 077 && mkdir -p "$folder" 2>/dev/null)
        [ ! -w "$folder" ] || break
    done
    printf %s "$folder"
}

print_shim() {
    cat <<'END_OF_SHIM'
. deploy/ci/shim.sh
END_OF_SHIM
}

. deploy/ci/parts/usage.sh
. deploy/ci/parts/github.sh
. deploy/ci/parts/server.sh
. deploy/ci/parts/job.sh
. deploy/ci/parts/machine.sh
. deploy/ci/parts/words.sh
. deploy/ci/parts/call.sh
. deploy/ci/parts/testing.sh
. deploy/ci/parts/signals.sh
. deploy/ci/parts/capture.sh
. deploy/ci/parts/cancel.sh
. deploy/ci/parts/watch.sh
. deploy/ci/parts/record.sh
. deploy/ci/parts/ctest.sh
. deploy/ci/parts/host.sh
. deploy/ci/parts/programs.sh
. deploy/ci/parts/settings.sh
. deploy/ci/parts/log_paths.sh
. deploy/ci/parts/dumps.sh
. deploy/ci/parts/run.sh
. deploy/ci/parts/upload.sh
. deploy/ci/parts/source.sh
. deploy/ci/parts/details.sh
. deploy/ci/parts/spool.sh
. deploy/ci/parts/import.sh
. deploy/ci/parts/gate.sh
. deploy/ci/parts/copy.sh
. deploy/ci/parts/step.sh
. deploy/ci/parts/bisect.sh
# The command line.

set_option() {
    case $action$1 in
    *--branch) branch=$2 ;;
    bisect--commit | bisect--run | bisect--url) die "$action has no option $1; see --help" ;;
    *--commit) commit=$2 ;;
    *--source) source=$2 ;;
    gate--test | gate--tool | gate--config | gate--cuda | gate--gpu | gate--lanes | gate--removed) query=$query$(parameter "${1#--}" "$2") ;;
    gate--base) base=$2 ;;
    gate--base-branch) base_branch=$2 ;;
    gate--markdown) markdown=$2 ;;
    gate--sarif) sarif=$2 ;;
    gate--junit) junit=$2 ;;
    gate--code-quality) code_quality=$2 ;;
    gate* | send*) die "$action has no option $1; see --help" ;;
    *--test) test=$2 ;;
    *--tool) tool=$2 ;;
    *--config) config=$2 ;;
    *--cuda) cuda=$2 ;;
    *--gpu) gpu=$2 ;;
    *--url) url=$2 ;;
    *--run) run=$2 ;;
    run--junit | upload--junit | bisect--junit) junit_globs="$junit_globs$2
" ;;
    upload--exit-code | import--exit-code) exit_code=$2 ;;
    upload--command | import--command) command=$2 ;;
    import--pattern) pattern=$2 ;;
    bisect--build) build_script=$2 ;;
    bisect--good) good=$2 ;;
    bisect--bad) bad=$2 ;;
    bisect--runs) min_runs=$2 ;;
    *) die "$action has no option $1; see --help" ;;
    esac
}

require_test() { [ -n "$test" ] || die "--test must name what ran: without it, a clean log proves nothing"; }

branch='' commit='' source=. test='' tool='' config='' cuda='' gpu='' url='' run='' exit_code='' command='' exit_zero=''
junit_globs='' pattern='*' dry_run='' query='' base='' base_branch='' markdown='' sarif='' junit=''
commit_time='' received_at='' changed_from='' changed_branch='' has_posted_ancestry='' number=0
code_quality='' issue='' build_script='' incremental='' good='' bad='' min_runs=''
driver='' finder='' sanitizer='' silent_tool='' runtime='' variables=''
own_folders=${WARPWATCH_DIR:-${XDG_STATE_HOME:-${HOME:-/dev/null}/.local/state}/warpwatch}
case $own_folders in /*) ;; *) own_folders=$PWD/$own_folders ;; esac
action=${1-}
case $action in
run | upload | import | send | gate | bisect) shift ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 3 ;;
esac
while [ $# -gt 0 ]; do
    case $action$1 in
    "$action--") shift && break ;;
    "$action-h" | "$action--help") usage && exit ;;
    run--exit-zero) exit_zero=yes ;;
    import--dry-run) dry_run=yes ;;
    bisect--incremental) incremental=yes ;;
    "$action"--*=*) set_option "${1%%=*}" "${1#*=}" ;;
    "$action"-*)
        [ $# -gt 1 ] || die "$1 needs a value"
        set_option "$1" "$2"
        shift
        ;;
    bisect*) if [ -z "$issue" ]; then issue=${1#\#}; else break; fi ;;
    *) break ;;
    esac
    shift
done

case $action in run | upload) require_test ;; esac
case $action:$issue in bisect: | bisect:*[!0-9]*) die "bisect needs the number of an issue" ;; esac
case $action:$# in run:0 | bisect:0) die "$action needs a command after --" ;; esac
if [ "$action" = run ] && [ -z "${WARPWATCH_URL-}" ]; then
    say "WARPWATCH_URL is not set, so this run is not reported"
    unset WARPWATCH_TOKEN
    command eval "$callers_exports" 2>/dev/null
    exec "$@"
fi
open_closed_streams
[ -n "$dry_run" ] || read_settings
scratch=$(mktemp -d) || die "cannot make a temporary folder"
case $scratch in /*) ;; *) scratch=$PWD/$scratch ;; esac
all_scratch=$scratch
trap 'rm -rf "$all_scratch"' EXIT
trap 'exit 143' INT TERM HUP
# Names this run, its files, and the lines that are ours in its log.
key=$(date -u +%Y%m%dT%H%M%SZ)-$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')
case $action in
run) run_command "$@" ;;
upload) upload_files "$@" ;;
import) import_command "$@" ;;
send) send_command "$@" ;;
gate) gate "$@" ;;
bisect) bisect_command "$@" ;;
esac

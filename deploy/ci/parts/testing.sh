# Keeps the logs in CTest's Testing folder, which each run of CTest writes over. Both ci.sh and the shim use this.

# Prints the log of the latest MemCheck in a Testing folder, or in the build folder that holds one.
find_memcheck_log() {
    for folder in "$1" "$1/Testing"; do
        [ -f "$folder/TAG" ] || continue
        read -r tag <"$folder/TAG"
        for log in "$folder/Temporary/LastDynamicAnalysis_${tag%[!0-9]}.log"*; do
            if [ -f "$log" ]; then printf '%s\n' "$log" && return; fi
        done
    done
    return 1
}

# keep_ctest_log LOG, in Testing/Temporary, copies it and the files that go with it if it was written since $call began.
# shellcheck disable=SC3013
keep_ctest_log() {
    if [ ! -f "$1" ] || [ "$call" -nt "$1" ]; then return; fi
    has_log=yes
    # The shim and the command above it may both see one run.
    written=$(date -r "$1" +%s.%N)
    version="$(pwd -P)/${1##*/} $written"
    grep -qsFx -- "$version" "${call%/*}/kept.list" && return
    copy=$(mktemp -d "${call%/*}/copy.XXXXXXXX") && cp "$1" "$copy" || return
    for file in LastTestsDisabled*; do [ ! -f "$file" ] || [ "$call" -nt "$file" ] || cp "$file" "$copy"; done
    # The log doesn't have the tests' ENVIRONMENT property.
    [ -z "${LD_DEBUG_OUTPUT-}${silent_tool-}" ] || find ../.. '(' -name CTestTestfile.cmake -o -name '*_tests*.cmake' ')' \
        -exec grep -h '^ *set_tests_properties *(.*SAN_OPTIONS=' {} + >"$copy/properties"
    case $1 in *LastDynamicAnalysis*) find . -name 'MemoryChecker.*.log' -exec sh -c 'cp "$@" "$0"' "$copy" {} + ;; esac
    # Of tests that start at once, the first to get here has copied before any writes.
    mkdir -p "$call.ctest" && mv -T "$copy" "$call.ctest/$written-$(printf %s "$version" | cksum | tr ' ' -)" 2>/dev/null
    printf '%s\n' "$version" >>"${call%/*}/kept.list"
}

# Keeps what CTest has written since $call began in the build folders that its input names. Fails if that is nothing.
keep_ctest_logs() (
    start=$PWD has_log=''
    while IFS= read -r build; do
        if ! cd "$start" 2>/dev/null || ! CDPATH='' cd -- "$build/Testing/Temporary" 2>/dev/null; then continue; fi
        for log in "$(find_memcheck_log ..)" LastTest[._]*; do keep_ctest_log "$log"; done
    done
    [ -n "$has_log" ]
)

print_announced_builds() { LC_ALL=C sed -n -e 's/^Memory check project //p' -e 's/^Test project //p' "$call.output"; }

print_known_builds() {
    [ ! -f "${call%/*}/builds.list" ] || sort -u "${call%/*}/builds.list"
    print_announced_builds
}

# keep_logs_of_ctest ARGUMENT... is for when $call, which is CTest with these arguments, has ended.
keep_logs_of_ctest() {
    test_dir=$PWD before='' is_quiet='' steps=''
    for word; do
        case $before in --test-dir) test_dir=$word ;; -T | -D | --test-action | --dashboard) steps="$steps $word " ;; esac
        case $word in
        --test-dir=*) test_dir=${word#*=} ;;
        -Q | --quiet) is_quiet=yes ;;
        -N | --show-only* | --print-labels) return ;;
        esac
        before=$word
    done
    { printf '%s\n' "$test_dir" && print_known_builds; } | keep_ctest_logs && return
    # CTest announces its tests unless it is quiet. Then it runs some unless it is given only other steps.
    if [ -z "$(print_announced_builds)" ]; then
        case $is_quiet:$(echo "$steps" | tr '[:upper:]' '[:lower:]') in
        yes: | yes:*test* | yes:*check* | yes:*'experimental '* | yes:*'nightly '* | yes:*'continuous '*) ;;
        *) return ;;
        esac
    fi
    # A preset or a script has chosen the folder.
    find . -path '*/Testing/Temporary' -prune 2>/dev/null | sed 's|/Testing/Temporary$||' | keep_ctest_logs ||
        leave_unchecked "CTest's log was not found; run it without -Q, and keep its Testing folder until it has ended"
}

# Fails unless the words are a call that MemCheck makes, and else sets $memcheck_build to its build folder.
find_memcheck_build() {
    for word; do
        case $word in */Testing/Temporary/MemoryChecker.*) word=${word#--*=} && memcheck_build=${word%/Testing/*} && return ;; esac
    done
    return 1
}

# keep_earlier_memcheck CALLS_FOLDER is for when such a call begins. A script for `ctest -S` prints no folder, and may run
# several MemChecks in one: the call is then about to write over a log of the one before.
keep_earlier_memcheck() (
    [ -f "$1/outer" ] && cd "$memcheck_build/Testing/Temporary" || exit
    printf '%s\n' "$memcheck_build" >>"$1/builds.list"
    for earlier in LastDynamicAnalysis*.log; do call=$1/outer keep_ctest_log "$earlier"; done
)

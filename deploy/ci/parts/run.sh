# Runs a command, records the sanitizers' calls in it, and uploads them.

# before_command TEXT adds to the shell text that is run just before the command.
before_command() {
    callers_exports="$callers_exports
$1"
}

# export_to_command NAME VALUE
export_to_command() {
    case $2 in
    *\'*) value=$(printf %s "$2" | sed "s/'/'\\\\''/g") ;;
    *) value=$2 ;;
    esac
    before_command "export $1='$value'"
}

# The shims outlive the run, because CMake remembers where it found a program. A tool that isn't there gets none, since
# scripts ask whether it is.
install_shims() {
    shims='' text=$(print_shim)
    for name in compute-sanitizer cuda-memcheck valgrind ctest; do
        command -v "$name" >/dev/null || continue
        folder=$(own_folder "warpwatch-shims/$name") shims=$shims$folder:
        [ -f "$folder/$name" ] && [ "$(cat "$folder/$name")" = "$text" ] && continue
        printf '%s\n' "$text" >"$folder/$key" && chmod +x "$folder/$key" && mv -f "$folder/$key" "$folder/$name"
    done
    export_to_command PATH "$shims$PATH"
    export_to_command WARPWATCH_CALLS "$calls"
}

# Sets $sanitizer to the first word that names one, wherever a launcher has put it.
find_sanitizer() {
    for word; do
        case ${word##*/} in compute-sanitizer | cuda-memcheck | valgrind) sanitizer=$word && return ;; esac
    done
}

# The command itself is a call too, whatever it is.
begin_outer_call() {
    call=$calls/outer
    describe_call "$@"
    read -r _ command <"$call.facts"
    if find_runtime_signs; then
        silent_tool=$tool
        prepare_host_tool "$1"
    elif [ "$tool" = none ]; then
        silent_tool=$tool
        prepare_dumps
    fi
    # A sanitizer, or a program with one built in, is the only call.
    [ "$sanitizer" = "$1" ] || [ -n "$runtime" ] || install_shims
}

# Sets $exit_code. Standard error joins standard output.
run_outer_call() {
    interrupted='' is_watching='' pending=''
    find_heeded_signals
    find_env_that_heeds
    capture "$@" 2>&1 || die "cannot make a pipe in $scratch"
    if [ -n "$sanitizer" ]; then note_version "$sanitizer"; else start_watching; fi
    trap stop_command INT TERM HUP
    if [ -n "${GITHUB_ACTIONS-}" ]; then (exec >/dev/null 2>&1 && watch_github_step) & fi
    wait "$child" 2>/dev/null
    exit_code=$?
    [ -z "$is_watching" ] || note_seen_calls
    if [ -n "$interrupted" ]; then finish_capture 200; else finish_capture 2000; fi
    # A run that was stopped has not succeeded, and has only moments left.
    [ -z "$interrupted" ] || exit_code=143 retries=0
    # Not before the upload is done: the second signal of a cancelled job often comes at once.
    trap 'interrupted=yes retries=0' INT TERM HUP
}

end_outer_call() {
    keep_own_files
    # Under one sanitizer, all of CTest is one call.
    case $sanitizer:$1 in
    :*/ctest) keep_logs_of_ctest "$@" ;;
    :*) print_known_builds | keep_ctest_logs ;;
    esac
    [ -z "$silent_tool" ] || echo "tool $silent_tool" >>"$call.facts"
    echo "exit $exit_code" >>"$call.facts"
    if [ "$tool" = none ]; then read_dumps; elif [ -n "$silent_tool" ]; then finish_host_tool; fi
}

print_record() {
    print_program_calls
    has_inner_calls='' has_ctest=''
    for file in "$calls"/*.facts; do
        if [ -d "${file%.facts}.ctest" ]; then has_ctest=yes; elif [ "$file" != "$call.facts" ]; then has_inner_calls=yes; fi
    done
    if [ -n "$has_inner_calls$has_ctest" ]; then
        print_inner_calls
        call=$calls/outer
        [ ! -d "$call.ctest" ] || print_kept_ctest_logs
        is_wrapper=yes
        drop_repeated_lines
    fi
    keep_other_files
    keep_junit_files
    [ ! -f "$calls/unchecked.list" ] || head -n 1 "$calls/unchecked.list" >>"$call.facts"
    print_call
}

# Runs the command, and writes $scratch/log. The process $finder may still be finding the machine meanwhile.
record_command() {
    begin_outer_call "$@"
    run_outer_call "$@"
    end_outer_call "$@"
    [ -z "$finder" ] || { wait "$finder"; take_machine; }
    [ -z "$driver" ] || echo "driver $driver" >>"$call.facts"
    print_record >"$scratch/log"
}

run_command() {
    find_commit
    find_sanitizer "$@"
    find_machine >"$scratch/machine" &
    finder=$!
    open_record
    record_command "$@"
    # The shell's codes for a command that it could not start: a job without a gate would stay green for ever.
    case $exit_code in 126 | 127) exit_zero='' ;; esac
    deliver "$scratch/log"
    case $?:$exit_code in
    "$STORED":*) [ -z "$exit_zero" ] || [ -n "$interrupted" ] || exit 0 ;;
    "$REFUSED":0) exit 3 ;;
    esac
    exit "$exit_code"
}

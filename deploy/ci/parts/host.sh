# The sanitizers that are compiled into a program. They print nothing when all is well, and nor does a build that has
# lost its -fsanitize, so a run proves something only if a program in it had the tool's runtime.

# Sets $runtime_signs to the name of the shared runtime, and to a function that a static one exports.
find_runtime_signs() {
    case $tool in
    asan) names=asan runtime_function=__asan_get_report_pc ;;
    lsan) names='[al]san' runtime_function=__lsan_do_recoverable_leak_check ;;
    tsan) names=tsan runtime_function=__tsan_get_report_data ;;
    msan) names=msan runtime_function=__msan_print_shadow ;;
    ubsan) names=ubsan runtime_function=__ubsan_get_current_report_data ;;
    *) return 1 ;;
    esac
    runtime_signs="lib(clang_rt\\.)?${names}[-._][a-z0-9_.-]*so|$runtime_function"
}

has_runtime() {
    [ -f "$1" ] && LC_ALL=C grep -aqE "$runtime_signs" "$1" && [ "$(od -An -N4 -tx1 "$1")" = ' 7f 45 4c 46' ]
}

# prepare_host_tool PROGRAM sets $runtime if the program itself has it, and else asks the loader for all that runs.
prepare_host_tool() {
    for file in programs built-in settings; do : >"$scratch/$file"; done
    file=$(command -v "$1")
    if has_runtime "$file"; then
        runtime=yes
        print_built_in_settings '' "$file" >"$scratch/built-in" &
        searcher=$!
        return
    fi
    export_to_command LD_DEBUG versions
    export_to_command LD_DEBUG_OUTPUT "$scratch/loader"
    # The loader writes to the lowest descriptor that was free, even after a script has taken that number for itself.
    for descriptor in 3 4 5 6 7 8 9; do
        [ -e "/dev/fd/$descriptor" ] || before_command "exec $descriptor>/dev/null"
    done
    # UBSan lets a test pass, and a test runner hides what a passing test prints. CTest has it in its log.
    case $tool:${1##*/}:${UBSAN_OPTIONS-} in
    *log_path=* | ubsan:ctest:*) ;;
    ubsan:*) export_to_command UBSAN_OPTIONS "${UBSAN_OPTIONS:+$UBSAN_OPTIONS:}log_path='$scratch/ubsan'" ;;
    esac
}

finish_host_tool() {
    if [ -n "$runtime" ]; then
        wait "$searcher"
    else
        print_script_commands >"$scratch/script-commands"
        LC_ALL=C grep -aE "SAN_OPTIONS|$LEAK_SWITCH" "$scratch/script-commands" >"$scratch/settings"
        keep_script_logs
        if find_programs; then runtime=yes; else runtime=no; fi
        print_script_suppressions >>"$call.suppressions"
    fi
    add_settings
    for file in "$scratch"/ubsan.*; do
        [ -f "$file" ] || continue
        # UBSan's errors don't name their process.
        process=${file##*/ubsan.}
        echo "$mark from ${process%%[!0-9]*}" >>"$call.log"
        if keep_file log "$file"; then show <"$file"; fi
    done
    echo "runtime $runtime" >>"$call.facts"
}

# The programs beneath a script or a test runner that have a host sanitizer built in. Each is recorded as a call of its
# own, so that its bug is not fixed by a run that has dropped it, built it without -fsanitize, or given it weaker options.

# The dynamic loader has written a file for each process, with its program's name, then its libraries', and at last the
# destructors that exit() calls. This prints "PID EXITED SHARED PROGRAM" for each, where EXITED is 1 if it got that far,
# and SHARED is 1 if it loaded the runtime as a library.
print_processes() {
    find "$scratch" -name 'loader.*' -exec cat {} + | signs=$runtime_signs LC_ALL=C awk '
        function end_process() { if (program != "") print process, exited, shared, program }
        { pid = $1 + 0 }
        pid == process && /calling fini: / && ($4 ~ /^\[/ || index($0, ": " program " [")) { exited = 1 }
        !sub(/.* required by file /, "") || !sub(/ \[[0-9]*\]$/, "") { next }
        /\.so(\.|$)/ { if ($0 ~ ENVIRON["signs"]) shared = 1; next }
        $0 != program || pid != process { end_process(); process = pid; exited = shared = 0; program = $0 }
        END { end_process() }'
}

# A program that was started from another folder is known only by its name.
find_by_name() {
    [ -f "$scratch/executables" ] || find . -type f -perm -u+x >"$scratch/executables" 2>/dev/null
    name=${1##*/} LC_ALL=C awk -F / '$NF == ENVIRON["name"]' "$scratch/executables"
}

# Prints the program's file if that has the runtime.
find_file_with_runtime() {
    { command -v "$1" || find_by_name "$1"; } | while IFS= read -r file; do
        if has_runtime "$file"; then printf '%s\n' "$file" && break; fi
    done
}

# Writes $scratch/processes and $scratch/programs, and fails unless some process had the runtime. With LD_PRELOAD every
# process has, but only a program that was built with it is listed.
find_programs() {
    print_processes >"$scratch/processes"
    cut -d ' ' -f 3- "$scratch/processes" | sort -u | while read -r shared program; do
        # A file that names the shared runtime is not the one that ran, unless the loader saw that runtime too.
        if [ "$shared" = 1 ]; then signs=$runtime_signs; else signs=$runtime_function; fi
        file=$(runtime_signs=$signs && find_file_with_runtime "$program")
        [ -n "$file" ] || continue
        printf '%s\n' "$program"
        print_built_in_settings "$program" "$file" >>"$scratch/built-in"
    done >"$scratch/programs"
    [ -s "$scratch/programs" ] || grep -q '^[0-9]* . 1 ' "$scratch/processes"
}

# What a shell, make or xargs says of a child that a signal has killed, and the last words of the C and C++ libraries.
SIGNAL_NAMES='(Aborted|Segmentation fault|Bus error|Illegal instruction|Floating point exception|Trace/breakpoint trap|Killed)'
CRASH_SIGNS="$SIGNAL_NAMES( [(](core dumped|ignored)[)])*\$|: (line )?[0-9]+:? +([0-9]+ )?$SIGNAL_NAMES "
CRASH_SIGNS="$CRASH_SIGNS|: terminated by signal |: Assertion .* failed[.]\$|^terminate called "

# Prints the programs' calls. A script may go on after a program has crashed. A process that never got to exit() is no
# proof of that, since it may be a death test's or have called _exit(), so there are at most as many crashes as signs.
print_program_calls() {
    [ -s "$scratch/programs" ] || return 0
    LC_ALL=C grep -ahsE "$CRASH_SIGNS|==[0-9]+==ABORTING" "$call.output" "$call.log" >"$scratch/endings"
    # `timeout` kills without a word, so each use of it is a sign.
    grep '[ /]timeout$' "$scratch/processes" >>"$scratch/endings"
    LC_ALL=C awk -v mark="$mark" -v tool="$tool" '
        # A process that its sanitizer has ended has a finding to show for it.
        FILENAME ~ /endings$/ { if (match($0, /[0-9]+==ABORTING/)) was_halted[substr($0, RSTART) + 0]; else signs++ }
        FILENAME ~ /commands$/ { command[FNR] = $0 }
        FILENAME ~ /processes$/ {
            pid = $1
            has_vanished = !$2 && !(pid in was_halted)
            sub(/^[^ ]* [^ ]* [^ ]* /, "")
            pids[$0] = pids[$0] mark " process " pid "\n"
            if (has_vanished && crashes[$0] < signs) crashes[$0]++
        }
        FILENAME ~ /programs$/ {
            printf "%s", mark " call\n" mark " " command[FNR] "\n" mark " tool " tool "\n" pids[$0]
            if (crashes[$0]) print mark, "crashes", crashes[$0]
            print mark, "end"
        }' "$scratch/endings" "$scratch/commands" "$scratch/processes" "$scratch/programs"
}

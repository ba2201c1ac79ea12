# Joins the calls of a run into the one log that is uploaded. docs/calls.md describes its form.

# Sets $calls, the folder for the calls, and $mark, which starts the lines that are ours. No program knows its key.
open_record() {
    calls=$scratch/calls mark="##warpwatch $key" last_suppressions='' printed_logs='' is_wrapper=''
    mkdir "$calls" || die "cannot write in $scratch"
}

# keep_new_file KIND FILE takes a file unless some call has.
keep_new_file() { [ -f "$2" ] && ! grep -qsFx -- "$2" "$calls/kept.list" && keep_file "$1" "$2"; }

# keep_matches KIND GLOB
keep_matches() {
    IFS=''
    for file in $2; do keep_new_file "$1" "$file"; done
    unset IFS
}

keep_junit_files() {
    [ -n "$junit_globs" ] || return 0
    printf %s "$junit_globs" | while IFS= read -r glob; do
        case $glob in /*) ;; *) glob=$PWD/$glob ;; esac
        keep_matches junit "$glob"
    done
}

keep_other_files() {
    [ -s "$call.named" ] || return 0
    while read -r kind && read -r _ && IFS= read -r glob; do keep_matches "$kind" "$glob"; done <"$call.named"
}

# Only the names and results: the bodies repeat the log.
print_junit() {
    LC_ALL=C awk 'BEGIN { RS = "<" }
        /^!\[CDATA\[/ { is_text = 1 }
        is_text { is_text = index($0, "]]>") == 0; next }
        match($0, /^(failure|error|skipped)[ \t\r\n\/>]/) { print "<" substr($0, 1, RLENGTH - 1) "/>" }
        /^\/?test(suites?|case)[ \t\r\n\/>]/ { gsub(/[\t\r\n]+/, " "); print "<" $0 }' "$call.junit"
}

print_facts() {
    set -- "$call.facts"
    [ ! -s "$call.version" ] || set -- "$@" "$call.version"
    if [ -s "$call.suppressions" ]; then
        suppressions=$(cat "$call.suppressions")
        if [ "$suppressions" = "$last_suppressions" ]; then echo "$mark same-suppressions"; else set -- "$@" "$call.suppressions"; fi
        last_suppressions=$suppressions
    fi
    LC_ALL=C awk -v mark="$mark" '{ fact = FILENAME; sub(/.*\./, "", fact); print mark, (fact == "facts" ? "" : fact " ") $0 }' "$@"
}

print_files() {
    for file; do
        if [ -s "$file" ]; then { cat "$file" && echo; } || die "cannot write in $scratch"; fi
    done
}

print_call() {
    echo "$mark call"
    [ -z "$is_wrapper" ] || echo "$mark wrapper"
    print_facts
    # The log files come first: a test after a fault must not look as if it had run before it.
    print_files "$call.log" "$call.xml"
    echo "$mark output"
    print_files "$call.output" "$call.dump"
    [ ! -s "$call.junit" ] || print_junit
    echo "$mark end"
}

# Gives a tool's line without the label of a rank or a test before it.
AWK_FROM_MARKER='
    function from_marker(line) {
        while (match(substr(line, 2), /========= |==([0-9:.]+ )?[0-9]+==/)) line = substr(line, RSTART + 1)
        return line
    }
'

# What the calls printed mostly shows on the console too, perhaps behind a rank's or a test's label. This drops those
# lines from $call.output, unless it also has a sanitizer's lines of no recorded call, as from one by its full path.
drop_repeated_lines() {
    [ -s "$call.output" ] || return 0
    for file in "$calls"/*.output "$calls"/*.log; do
        case $file in "$call".*) ;; *) [ ! -f "$file" ] || printf '%s\n' "$file" ;; esac
    done | LC_ALL=C awk -v console="$call.output" "$AWK_FROM_MARKER"'
        function is_repeated(line) {
            sub(/\r$/, "", line)
            if (from_marker(line) in printed) return 1
            while (!(line in printed) && match(substr(line, 1, 80), /[ :]/)) line = substr(line, RSTART + 1)
            return line ~ /[A-Za-z]/ && line in printed
        }
        /\/ctest\.log$/ { has_tests = 1 }
        {
            while ((getline line <$0) > 0) {
                sub(/\r$/, "", line)
                printed[line]
                printed[from_marker(line)]
                banners += line ~ /========= (COMPUTE-SANITIZER|CUDA-MEMCHECK)/
            }
            close($0)
        }
        END {
            while ((getline line <console) > 0) {
                banners -= line ~ /========= (COMPUTE-SANITIZER|CUDA-MEMCHECK)/
                if (banners < 0 || (line ~ /========= +(at|Host Frame:|Race reported) / && !is_repeated(line))) exit 1
            }
            close(console)
            while ((getline line <console) > 0) {
                # CTest names each test again, and ends by counting the records under their own headlines.
                is_count = line ~ /^Memory checking results:/ || (is_count && line ~ / - [0-9]+\r?$/)
                is_progress = has_tests && line ~ /^ *(Start +[0-9]+|[0-9]+\/[0-9]+ (Test|MemCheck) +#[0-9]+): /
                if (!is_count && !is_progress && !is_repeated(line)) print line
            }
        }' >"$call.rest" && mv "$call.rest" "$call.output"
}

# Prints the calls that began beneath a command, oldest first.
print_inner_calls() {
    # shellcheck disable=SC2012
    for name in $(cd "$calls" && ls -tr | sed '/\./d; /^outer$/d'); do
        call=$calls/$name
        if [ -d "$call.ctest" ]; then
            print_kept_ctest_logs
            rm -f "$call.output"
        else
            keep_other_files
            print_call
        fi
    done
}

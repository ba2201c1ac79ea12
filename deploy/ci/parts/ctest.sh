# Reads CTest's Testing folder. Its log has each test's name, command, output and result, also for tests that pass, and
# MemCheck leaves the sanitizer's log beside it, as MemoryChecker.NUMBER.log.

# print_ctest_calls LOG [SUPPRESSIONS] prints a call for each test that ran. A copy of what they printed is kept for
# drop_repeated_lines. SUPPRESSIONS is given for tests that have just run, where this machine's files bear on them.
print_ctest_calls() {
    # The log says "Test Passed." of a skipped test too. A list beside it, with the same tag, has their numbers and names.
    tag=${1##*/Last} tag=${tag%.log*}
    case $tag in *_*) tag=_${tag#*_} ;; *) tag='' ;; esac
    skipped=${1%/*}/LastTestsDisabled$tag.log folder=${1%/*} variables=$variables suppressions=${2-} copy=$calls/ctest.log \
        LC_ALL=C awk -v mark="$mark" -v silent_tool="$silent_tool" -v runtime="$runtime" -v has_run_here="${2:+1}" "$AWK_WORDS"'
        function output(line) { print line; print line >>ENVIRON["copy"] }
        function print_log(name,    file, line, status) {
            file = ENVIRON["folder"] "/" name
            while ((status = getline line <file) > 0) output(line)
            close(file)
            if (status == 0) print mark, "file", name
        }
        function print_suppressions(folder,    file, line) {
            file = match(command, /"--sup[a-z]*(=|" ")[^"]*/) ? substr(command, RSTART, RLENGTH) : ENVIRON["suppressions"]
            if (match(own_variables[name], /suppressions=[^:,\047]*/)) file = substr(own_variables[name], RSTART, RLENGTH)
            sub(/^("--sup[a-z]*(=|" ")|suppressions=)/, "", file)
            if (file ~ /^[^\/]/) file = folder "/" file
            if (file == "" || (getline line <file) <= 0) return
            close(file)
            if (file == last_suppressions) print mark, "same-suppressions"
            else while ((getline line <file) > 0) print mark, "suppressions", line
            close(file)
            last_suppressions = file
        }
        # CTest puts each word in double quotes, and escapes nothing.
        function requoted(command,    words, count, i, line) {
            count = split(substr(command, 2, length(command) - 2), words, /" "/)
            for (i = 1; i <= count; i++) line = line (i > 1 ? " " : "") quoted(words[i])
            return line
        }
        function read_properties(    line, test, option) {
            while ((getline line <(ENVIRON["folder"] "/properties")) > 0) {
                test = line
                gsub(/^[^(]*[(] *(\[=*\[|")?|(\]=*\]|")? +PROPERTIES.*/, "", test)
                for (; match(line, /[A-Z]+SAN_OPTIONS=[^]; "\047)]*/); line = substr(line, RSTART + RLENGTH)) {
                    option = substr(line, RSTART, RLENGTH)
                    sub(/=([a-z_]+:)?/, "=\047", option)
                    own_variables[test] = own_variables[test] option "\047 "
                }
            }
        }
        function end_call() { if (is_open) print mark, "end"; is_open = 0 }
        BEGIN { read_properties(); while ((getline line <ENVIRON["skipped"]) > 0) { sub(/\r$/, "", line); was_skipped[line] } }
        { sub(/\r$/, "") }
        place == "output" { if (sub(/<end of output>$/, "")) place = "result"; output($0); next }
        /^[0-9]+\/[0-9]+ Test: / { end_call(); number = $0 + 0; name = substr($0, index($0, ": ") + 2); place = "head" }
        place == "head" && /^Command: "[^"]/ {
            is_open = 1
            command = $0
            print mark, "call"
            print mark, "test", name
            getline folder
            sub(/\r$/, "", folder)
            sub(/^Directory: /, "", folder)
            variables = ENVIRON["variables"] own_variables[name]
            words = requoted(substr(command, 10))
            if (has_run_here && command ~ /["\/]valgrind"/) variables = with_valgrindrc(variables, words, folder)
            print mark, "command", variables words
            if (silent_tool) print mark, "tool", silent_tool
            if (runtime) print mark, "runtime", runtime
            if (match($0, /MemoryChecker\.[0-9]+\.log/)) print_log(substr($0, RSTART, RLENGTH))
            print mark, "output"
            print_suppressions(folder)
        }
        # A test that could not be started has "passed" too.
        place == "head" && /" start time: $/ { was_skipped[number ":" name] }
        place == "head" && is_open && /^Output:$/ { getline; place = "output" }
        place == "result" && /^Test Pass(ed\.| Reason:)$/ { print mark, ((number ":" name) in was_skipped ? "skipped" : "exit 0") }
        place == "result" && /^Test Fail(ed\.| Reason:)$/ { print mark, "exit 1" }
        END { if (place != "output") end_call() }' "$1"
}

# drop_recorded_tests LOG takes out of our copy the tests that only repeat calls which the shim has recorded: those whose
# command is the shim, and those whose output has a tool's lines, but only such as a recorded call has printed.
drop_recorded_tests() {
    for file in "$calls"/*.facts; do
        file=${file%.facts}
        [ "$file" = "$calls/outer" ] || [ -d "$file.ctest" ] || printf '%s\n' "$file.output" "$file.log"
    done | log=$1 signs=$LOG_SIGNS LC_ALL=C awk "$AWK_FROM_MARKER"'
        function is_of_tool(line) { sub(/\r$/, "", line); return (own = from_marker(line)) ~ ENVIRON["signs"] }
        { while ((getline line <$0) > 0) if (is_of_tool(line)) printed[own]; close($0) }
        END {
            TOOL = "(compute-sanitizer|cuda-memcheck|valgrind)\""
            while ((getline line <ENVIRON["log"]) > 0) {
                if (line ~ /^[0-9]+\/[0-9]+ Test: /) test++
                if (line ~ /^Command: "/ && line ~ "(\"|/warpwatch-shims/[^/]*/)" TOOL) repeats[test] = 1
                else if (line ~ /^Command: "/ && line ~ "/" TOOL) is_new[test] = 1
                else if (is_of_tool(line)) { if (own in printed) repeats[test] = 1; else is_new[test] = 1 }
            }
            close(ENVIRON["log"])
            for (test = ""; (getline line <ENVIRON["log"]) > 0;) {
                if (line ~ /^[0-9]+\/[0-9]+ Test: /) test++
                if (is_new[test] || !repeats[test]) print line
            }
        }' >"$scratch/tests" && mv "$scratch/tests" "$1"
}

# Prints the tests of each run of CTest in $call, with its variables and their suppressions.
print_kept_ctest_logs() {
    variables=$(LC_ALL=C awk "$AWK_WORDS"'sub(/^command /, "") { print leading_variables($0) }' "$call.facts")
    for log in "$call.ctest"/*/LastDynamicAnalysis* "$call.ctest"/*/LastTest[._]*; do
        # The shim and the watcher may both have kept one log, under one name.
        name=${log#"$call.ctest"}
        case $printed_logs in *"$name "*) continue ;; esac
        [ -f "$log" ] || continue
        printed_logs="$printed_logs$name "
        case $has_inner_calls:${log##*/} in yes:LastTest*) drop_recorded_tests "$log" ;; esac
        print_ctest_calls "$log" "$call.suppressions"
    done
    last_suppressions=''
}

find_ctest_sanitizer() { LC_ALL=C sed -n '/^Command: "\([^"][^"]*\)".*/{s//\1/p;q;}' "$1"; }

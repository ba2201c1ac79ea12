# Reads CTest's Testing folder. Its log has each test's name, command, output and result, also for tests that pass, and
# MemCheck leaves the sanitizer's log beside it, as MemoryChecker.NUMBER.log.

# print_ctest_calls LOG [SUPPRESSIONS] prints a call for each test that ran. A copy of what they printed is kept for
# drop_repeated_lines.
print_ctest_calls() {
    # The log says "Test Passed." of a skipped test too. A list beside it, with the same tag, has their numbers and names.
    tag=${1##*/Last} tag=${tag%.log*}
    case $tag in *_*) tag=_${tag#*_} ;; *) tag='' ;; esac
    skipped=${1%/*}/LastTestsDisabled$tag.log folder=${1%/*} variables=$variables suppressions=${2-} copy=$calls/ctest.log \
        LC_ALL=C awk -v mark="$mark" -v silent_tool="$silent_tool" -v runtime="$runtime" "$AWK_WORDS"'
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
            print mark, "command", ENVIRON["variables"] own_variables[name] requoted(substr($0, 10))
            if (silent_tool) print mark, "tool", silent_tool
            if (runtime) print mark, "runtime", runtime
            if (match($0, /MemoryChecker\.[0-9]+\.log/)) print_log(substr($0, RSTART, RLENGTH))
            print mark, "output"
        }
        place == "head" && is_open && /^Directory: / { print_suppressions(substr($0, 12)) }
        # A test that could not be started has "passed" too.
        place == "head" && /" start time: $/ { was_skipped[number ":" name] }
        place == "head" && is_open && /^Output:$/ { getline; place = "output" }
        place == "result" && /^Test Pass(ed\.| Reason:)$/ { print mark, ((number ":" name) in was_skipped ? "skipped" : "exit 0") }
        place == "result" && /^Test Fail(ed\.| Reason:)$/ { print mark, "exit 1" }
        END { if (place != "output") end_call() }' "$1"
}

# Prints the tests of each run of CTest in $call, with its variables and their suppressions.
print_kept_ctest_logs() {
    variables=$(LC_ALL=C awk "$AWK_WORDS"'sub(/^command /, "") { print leading_variables($0) }' "$call.facts")
    for log in "$call.ctest"/*/LastDynamicAnalysis* "$call.ctest"/*/LastTest[._]*; do
        # Where the shim has seen the tests' sanitizers, the log of plain tests only repeats them.
        case ${log##*/} in LastTest*) [ -z "$has_inner_calls" ] || continue ;; esac
        # The shim and the watcher may both have kept one log, under one name.
        name=${log#"$call.ctest"}
        case $printed_logs in *"$name "*) continue ;; esac
        [ -f "$log" ] || continue
        printed_logs="$printed_logs$name "
        print_ctest_calls "$log" "$call.suppressions"
    done
    last_suppressions=''
}

find_ctest_sanitizer() { LC_ALL=C sed -n '/^Command: "\([^"][^"]*\)".*/{s//\1/p;q;}' "$1"; }

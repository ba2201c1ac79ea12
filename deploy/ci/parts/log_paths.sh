# The files of a log_path that is set beneath the command. A sanitizer names them PATH.PID, with the log_suffix after
# that, and writes none if all is well. So only if we know where they would be does their absence prove anything.
#
#     log_path=logs/asan             is looked for in all of the working folder, since the script may have changed folders
#     log_path=$HOME/logs/$name      is looked for as /home/ci/logs/*.[0-9]*
#     log_path=$(mktemp -d)/asan     can't be looked for

# Prints "glob GLOB" for each path that leaves the working folder, "suffix GLOB", and "unknown TEXT".
print_log_places() {
    {
        cat "$scratch/script-commands"
        head -n 1 "$call.facts"
        cat "$calls"/*.ctest/*/properties 2>/dev/null
    } | LC_ALL=C awk -v tool="$tool" '
        # Stands for a piece that only the script knows.
        BEGIN { UNKNOWN = "\001"; WORD = "([$][(]([^()]|[(][^()]*[)])*[)]|[$][{][^}]*[}]|`[^`]*`|[^]:,; \t)])*" }
        function value_of(piece,    name, otherwise) {
            # These are how a script finds the checkout, or its own place in it.
            if (piece ~ /^([$][(]|`)(shell )?(cd |pwd|dirname |abspath |realpath |readlink |git rev-parse|CURDIR)/ && piece !~ /mktemp|HOME|[ (]\//) return "."
            if (piece ~ /^([$][{]?(PWD|CMAKE_[A-Z_]*DIR|0%)|[$][(]PWD)/) return "."
            name = piece
            sub(/^[$][{(]?/, "", name)
            if (piece !~ /^[$]/ || !match(name, /^[A-Za-z_][A-Za-z0-9_]*/)) return UNKNOWN
            otherwise = substr(name, RLENGTH + 1)
            name = substr(name, 1, RLENGTH)
            if (otherwise !~ /^([})]?$|:?[-=])/) return UNKNOWN
            if (name in assigned) return assigned[name]
            if (ENVIRON[name] != "") return ENVIRON[name]
            return sub(/^:?[-=]/, "", otherwise) && sub(/[}]$/, "", otherwise) ? expanded(otherwise) : UNKNOWN
        }
        function expanded(text,    done, piece) {
            sub(/^~/, "$HOME", text)
            # A makefile doubles the sign that is meant for the shell.
            if (text ~ /^[$][$][A-Za-z_{(]/) text = substr(text, 2)
            while (match(text, /[$][(]([^()]|[(][^()]*[)])*[)]|[$]?[{][^}]*[}]|`[^`]*`|[$][A-Za-z0-9_]*|%s/)) {
                done = done substr(text, 1, RSTART - 1)
                piece = substr(text, RSTART, RLENGTH)
                text = substr(text, RSTART + RLENGTH)
                done = done value_of(piece)
            }
            return done text
        }
        function first_word(text) { match(text, "^" WORD); return substr(text, 1, RLENGTH) }
        function as_glob(text) { gsub(/[][*?]/, "[&]", text); gsub(UNKNOWN, "*", text); return text }
        function print_path(written,    path) {
            path = expanded(written)
            if (path == "" || path == "+" || index(path, UNKNOWN) == 1) return 0
            # With log_exe_name, the name of the program comes before the process id.
            if (path ~ /^\/|(^|\/)[.][.]\//) print "glob " as_glob(path) ".[0-9]*\nglob " as_glob(path) ".*.[0-9]*"
            return 1
        }
        # Any tool reads the variable of UBSan, and ASan that of LeakSanitizer too.
        function is_for_tool(line) { return line ~ "(^|[^A-Z])(" toupper(tool) "|UBSAN" (tool ~ /^[al]san/ ? "|[AL]SAN" : "") ")_OPTIONS" }
        { gsub(/["\047]/, "") }
        is_for_tool($0) {
            for (rest = $0; match(rest, /log_(path|suffix)=/);) {
                is_path = RLENGTH == length("log_path=")
                rest = substr(rest, RSTART + RLENGTH)
                if (!is_path) print "suffix", as_glob(expanded(first_word(rest)))
                else if (!print_path(first_word(rest))) put_off[first_word(rest)]
            }
        }
        match($0, /^[ \t]*((export|local|readonly|then|else|do) +)*[A-Za-z_][A-Za-z0-9_]*( *[:?]?= +|[:?]?=)/) {
            rest = substr($0, RLENGTH + 1)
            sub(/ *[:?]?=.*/, "")
            assigned[$NF] = expanded(first_word(rest))
        }
        # The scripts come in no order, so a variable may be set in a later one.
        END { for (written in put_off) if (!print_path(written)) print "unknown", written }' | sort -u
}

# keep_logs_here SUFFIX_GLOB
keep_logs_here() {
    find . -name "*.[0-9]*$1" ! -name 'MemoryChecker.*.log' -type f -size +0 2>/dev/null | while IFS= read -r file; do
        # shellcheck disable=SC2295
        name=${file%$1}
        case ${name##*.} in *[!0-9]*) [ "${1#\*}" != "$1" ] || continue ;; esac
        # Not find's -newer: where times are kept in whole seconds, that misses the files of the first one.
        # shellcheck disable=SC3013
        [ "$call" -nt "$file" ] || keep_new_file log "$PWD/${file#./}"
    done
}

keep_script_logs() {
    keep_logs_here ''
    grep -aqE 'log_(path|suffix)=' "$scratch/settings" "$call.facts" "$calls"/*.ctest/*/properties 2>/dev/null || return 0
    print_log_places | while read -r kind text; do
        case $kind:$text in
        suffix:?*) keep_logs_here "$text" ;;
        glob:/*) keep_matches log "$text" ;;
        glob:*) keep_matches log "$PWD/$text" ;;
        unknown:*) leave_unchecked "the files of log_path=$text can't be found; start it with a fixed folder, or with a variable that is set before ci.sh run" ;;
        esac
    done
}

# Gathers what is known of one call of a tool, in files whose names start with $call. Both ci.sh and the shim use this.
#
#   $call                an empty file, as old as the call
#   $call.facts          lines such as "command …" and "exit 0", as docs/calls.md describes them
#   $call.version        what the tool's --version printed
#   $call.reads          the names of its suppressions files
#   $call.suppressions   their text, as it was at the start
#   $call.named          the files that the call may write, each in three lines: log, xml or junit, its name, and a glob
#   $call.descriptor     the descriptor to which valgrind writes its log, if that is no standard stream
#   $call.log, .xml      the log files that it wrote
#   $call.output         its standard output and error
#   $call.junit          the test results that it wrote
#   $call.ctest/         a folder for each run of CTest in it, with its logs
#
# The server alone knows what a command line means. Here a word only suggests a file, and the file's age and content
# decide: "--log-file out.txt" may as well be an option of the program under test.

# What a tool's log has near its start. A program or a core dump may hold the same words further on.
HOST_LOG_SIGNS='^==([0-9:.]+ )?[0-9]+==|Sanitizer: |: runtime error: '
LOG_SIGNS="$HOST_LOG_SIGNS|========= |COMPUTE-SANITIZER|<valgrindoutput|<ComputeSanitizerOutput"

describe_call() {
    LC_ALL=C awk -v VARIABLES="^($TOOL_VARIABLES)\$" "$AWK_WORDS"'
        # The tools replace %p with their process id and %q{NAME} with a variable, which a launcher may set for each rank.
        # valgrind replaces %n with the number of the file, from 1.
        function name_file(kind, path,    name, glob, mark, variable) {
            if (path == "" || path ~ /\n/) return
            sub(/^\.\//, "", path)
            if (path !~ /^\//) name = glob = ENVIRON["PWD"] "/"
            gsub(/[][*?]/, "[&]", glob)
            while (match(path, /%[pn]|%q[{][^}]*[}]|%%|[][*?]/)) {
                mark = substr(path, RSTART, RLENGTH)
                variable = substr(mark, 4, RLENGTH - 4)
                name = name substr(path, 1, RSTART - 1) (mark ~ /^%q/ ? ENVIRON[variable] : mark == "%%" ? "%" : mark == "%n" ? 1 : mark)
                glob = glob substr(path, 1, RSTART - 1) (mark == "%%" ? "%" : mark ~ /^%/ ? "*" : "[" mark "]")
                path = substr(path, RSTART + RLENGTH)
            }
            print kind "\n" name path "\n" glob path >(call ".named")
        }
        function abbreviates(word, option) { return length(word) > 4 && index(option, word) == 1 }
        function look_at(word, following,    name, value) {
            name = word
            value = sub(/=.*/, "", name) ? substr(word, length(name) + 2) : following
            if (name ~ VARIABLES) look_into(value)
            else if (abbreviates(name, "--log-file")) name_file("log", value)
            else if (name == "--save" || name == "--xml-file") name_file("xml", value)
            else if (name ~ /^--(log|xml)-fd$/ && value ~ /^[3-9]$/) descriptor[name] = value
            else if (name == "log_path") name_file("log", value ".%p")
            else if (name == "suppressions" || abbreviates(name, "--suppressions")) print value >(call ".reads")
            else if (word ~ /\.xml$/ && sub(/^(-[^=]*=(xml:)?)?/, "", word)) name_file("junit", word)
        }
        function look_into(options,    count, words, i) {
            gsub(/["\047]/, "", options)
            count = split(options, words, /[:, \t\n]+/)
            for (i = 1; i <= count; i++) look_at(words[i])
        }
        BEGIN {
            call = ARGV[1]
            for (i = 2; i < ARGC; i++) is_valgrind += ARGV[i] ~ /(^|\/)valgrind$/
            for (name in ENVIRON) if (name ~ VARIABLES) variables = variables name "=" quoted(ENVIRON[name]) " "
            for (i = 2; i < ARGC; i++) line = line (i > 2 ? " " : "") quoted(ARGV[i])
            if (is_valgrind) variables = with_valgrindrc(variables, line, ".")
            look_into(from_valgrindrc)
            for (name in ENVIRON) if (name ~ VARIABLES) look_into(ENVIRON[name])
            for (i = 2; i < ARGC; i++) look_at(ARGV[i], i + 1 < ARGC ? ARGV[i + 1] : "")
            print "command " variables line
            name = ("--xml-fd" in descriptor) ? "--xml-fd" : "--log-fd"
            if (name in descriptor && ARGV[2] ~ /(^|\/)valgrind$/) print descriptor[name] >(call ".descriptor")
        }' "$call" "$@" >"$call.facts"
    : >"$call"
    [ -f "$call.reads" ] || return 0
    # Only plain files: to read a pipe would take its text from the tool.
    while IFS= read -r file; do
        if [ -f "$file" ]; then cat -- "$file" && echo; fi
    done <"$call.reads" >"$call.suppressions" 2>/dev/null
}

# leave_unchecked WHY says that some of what the tools printed is out of reach, so that the run's silence proves nothing.
leave_unchecked() { printf 'unchecked %s\n' "$1" >>"${call%/*}/unchecked.list"; }

# keep_file KIND FILE copies a file that was written since the call began.
# shellcheck disable=SC3013
keep_file() {
    if [ ! -f "$2" ] || [ "$call" -nt "$2" ]; then return 1; fi
    case $1 in
    junit) grep -q '<testsuite' "$2" || return ;;
    *) [ ! -s "$2" ] || head -c 2048 "$2" | grep -aEq "$LOG_SIGNS" || return ;;
    esac
    # The XML of --save repeats the text, where there is any.
    if [ "$1" != xml ]; then
        { cat "$2" && echo; } >>"$call.$1"
    elif ! grep -aqs '========= ' "$call.output" "$call.log"; then
        { cat "$2" && echo; } >>"$call.xml"
    fi
    [ "$1" = junit ] || printf 'file %s\n' "${2##*/}" >>"$call.facts"
    printf '%s\n' "$2" >>"${call%/*}/kept.list"
}

# Takes the files of the process $child at once, since the next call may write over them. What is left in $call.named
# is for the end of the run: the files of other processes.
keep_own_files() {
    [ -f "$call.named" ] || return 0
    left=''
    while read -r kind && IFS= read -r name && IFS= read -r glob; do
        case $name in *%p*) name=${name%%%p*}$child${name#*%p} ;; esac
        # compute-sanitizer writes one file for all its processes.
        if keep_file "$kind" "$name" && ! grep -aqsE "$HOST_LOG_SIGNS" "$name"; then continue; fi
        left="$left$kind
$name
$glob
"
    done <"$call.named"
    printf %s "$left" >"$call.named"
}

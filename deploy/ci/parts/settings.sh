# The *SAN_OPTIONS that don't come from this script's own environment. No runtime tells which options it was given, short
# of printing hundreds of lines to its program's standard error, and most processes end before /proc can be read. So they
# are looked for where they are written down: in the scripts that the command names, and in the programs.
#
#     all.sh      ASAN_OPTIONS=redzone=8 build/fill     goes into the command of build/fill, which stands after it
#     run.py      options.append("detect_leaks=0")      goes into the command of every program
#     build/sum   holds the text "detect_leaks=0"       goes into its own, where a variable may override it

# Of all options, these are the ones that are known by their text alone, since it is leak checks that teams turn off.
LEAK_SWITCH='(detect_leaks|leak_check_at_exit)=(0|no|false)'

# Prints what may be the name of a file in its input: each word and each quoted text, the makefiles of a `make`, and the
# conftest.py of a `pytest`. A folder that is computed, as in "$here/env.sh", is left off.
print_names() {
    LC_ALL=C awk '{
        gsub(/(\$[A-Za-z_]+|[)}])"?\//, "\"")
        for (i = split($0, texts, /["\047]/); i; i--) print texts[i]
        runs_make = /(^|[ \t\/(@\047])(make|MAKE)([ \t);\047]|$)/
        for (i = split($0 (runs_make ? " ." : ""), words, /[^A-Za-z0-9_.\/+-]+/); i; i--) {
            print words[i]
            if (words[i] ~ /(^|\/)pytest$/) print "conftest.py"
            if (runs_make) print words[i] "/GNUmakefile\n" words[i] "/makefile\n" words[i] "/Makefile"
        }
    }' | sort -u | grep .
}

# print_scripts FOLDER prints the scripts that its input names, from the working folder or from that one.
print_scripts() {
    print_names | while IFS= read -r name; do
        for file in "${name#./}" "${1#./}${name#./}"; do
            [ ! -d "$file" ] || file=$file/conftest.py
            [ -f "$file" ] || continue
            case $file:$(head -c 2 -- "$file" | tr -cd '#!') in
            *.sh:* | *.py:* | *.cmake:* | *.mk:* | *[Mm]akefile:* | *:#!) printf '%s\n' "$file" ;;
            esac
        done
    done | sort -u
}

# Prints the commands of the scripts that the command names, and of those that they name, one on each line and without
# comments. A line that goes on after a backslash is joined.
print_script_commands() {
    head -n 1 "$call.facts" | print_scripts '' >"$scratch/scripts"
    while IFS= read -r script; do
        printf '%s\n' "$script"
        print_scripts "${script%"${script##*/}"}" <"$script"
    done <"$scratch/scripts" | sort -u | while IFS= read -r script; do cat -- "$script" && echo; done | LC_ALL=C awk '
        { line = line $0 }
        sub(/\\$/, "", line) { next }
        {
            for (command = ""; match(line, /"[^"]*"|\047[^\047]*\047|[$][(]([^()]|[(][^()]*[)])*[)]|\\.|;|&&|[|]+|(^|[ \t])#/);) {
                command = command substr(line, 1, RSTART - 1)
                piece = substr(line, RSTART, RLENGTH)
                line = substr(line, RSTART + RLENGTH)
                if (piece ~ /^[ \t]?#/) line = ""
                else command = command (piece ~ /^[;&|]/ ? "\n" : piece)
            }
            print command line
            line = ""
        }'
}

# Prints the text of the suppressions files that those lines name.
print_script_suppressions() {
    LC_ALL=C grep -aoE 'suppressions=([$][(][^)]*[)]|[^:, ])*' "$scratch/settings" | tr -d "\"'" |
        LC_ALL=C sed -E 's/^suppressions=([$].*[)}]\/|[$][A-Za-z_]+\/)?//' | sort -u | while IFS= read -r name; do
        { echo && sed 's/[^/]*$//' "$scratch/scripts"; } | sort -u | while IFS= read -r place; do
            if [ -f "$place$name" ]; then cat -- "$place$name" && echo && break; fi
        done
    done
}

# print_built_in_settings PROGRAM FILE prints "SWITCH PROGRAM" for each that __asan_default_options or its like may give.
print_built_in_settings() {
    case $tool in asan | lsan) ;; *) return ;; esac
    # The runtime's own help says what has "no effect if detect_leaks=false".
    LC_ALL=C grep -aoE "(if )?$LEAK_SWITCH" "$2" | while read -r switch rest; do
        [ -n "$rest" ] || printf '%s\n' "$switch $1"
    done
}

# Adds the settings to the command in $call.facts, and writes one for each of $scratch/programs to $scratch/commands.
add_settings() {
    [ -s "$scratch/programs" ] || [ -s "$scratch/settings" ] || [ -s "$scratch/built-in" ] || return 0
    commands=$scratch/commands LC_ALL=C awk -v leak_switch="$LEAK_SWITCH" "$AWK_WORDS"'
        # What is exported holds for all programs, and a word in the value of a variable runs none.
        function names(line, program) {
            if (line ~ /(^|[ \t"\047])export[ \t]/) return 0
            gsub(SETTING, " ", line)
            sub(/.*\//, "", program)
            gsub(/[^A-Za-z0-9_.+-]/, " ", line)
            return index(" " line " ", " " program " ")
        }
        # flags[PROGRAM, VARIABLE], where the program "" is the whole run. The text does not tell which of two settings
        # took effect, as in the branches of an `if`, so one that turns something off goes last, where it counts.
        function add_flag(program, name, flag) {
            if (flag ~ /=(0|no|false)$/) turned_off[program, name] = turned_off[program, name] ":" flag
            else flags[program, name] = flags[program, name] ":" flag
        }
        function flags_of(program, name) { return flags[program, name] turned_off[program, name] }
        function read_line(line, program,    name, value) {
            while (match(line, SETTING)) {
                name = value = substr(line, RSTART, RLENGTH)
                line = substr(line, 1, RSTART - 1) " " substr(line, RSTART + RLENGTH)
                sub(/[^A-Z_].*/, "", name)
                for (sub(/^[^=]*=/, "", value); match(value, /[a-z_]+=[^:, "\047]+/); value = substr(value, RSTART + RLENGTH))
                    add_flag(program, name, substr(value, RSTART, RLENGTH))
            }
            if (match(line, leak_switch)) add_flag(program, "ASAN_OPTIONS", substr(line, RSTART, RLENGTH))
        }
        # A variable is given once, with all its flags. Of two that differ, the later counts.
        function variables_of(program,    i, name, first, last, all) {
            for (i = split("ASAN LSAN MSAN TSAN UBSAN", tools); i; i--) {
                name = tools[i] "_OPTIONS"
                first = name == "ASAN_OPTIONS" ? built_in[program] : ""
                last = flags_of("", name) (program == "" ? "" : flags_of(program, name))
                if (first last != "") all = all name "=" quoted(first ENVIRON[name] last) " "
            }
            return all
        }
        BEGIN { SETTING = "(A|L|M|T|UB)SAN_OPTIONS *[:?+]?= *(\"[^\"]*\"|\047[^\047]*\047|[^ ;\"\047])*" }
        FILENAME ~ /programs$/ { programs[++count] = $0 }
        FILENAME ~ /built-in$/ { program = substr($0, length($1) + 2); built_in[program] = built_in[program] $1 ":" }
        FILENAME ~ /settings$/ {
            is_own = 0
            for (i = 1; i <= count; i++) if (names($0, programs[i])) { read_line($0, programs[i]); is_own = 1 }
            if (!is_own) read_line($0, "")
        }
        FILENAME ~ /facts$/ && FNR == 1 {
            start = "command " leading_variables(substr($0, length("command ") + 1))
            for (i = 1; i <= count; i++) print start variables_of(programs[i]) quoted(programs[i]) >ENVIRON["commands"]
            $0 = start variables_of("") substr($0, length(start) + 1)
        }
        FILENAME ~ /facts$/' "$scratch/programs" "$scratch/built-in" "$scratch/settings" "$call.facts" >"$scratch/facts" &&
        mv "$scratch/facts" "$call.facts"
}

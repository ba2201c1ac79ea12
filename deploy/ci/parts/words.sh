# How a command line is written in the record: the tools' variables, then its words, all quoted as for a shell.

# No other variable is sent.
TOOL_VARIABLES='NV_COMPUTE_SANITIZER_[A-Z_]+|(A|L|M|T|UB)SAN_OPTIONS|VALGRIND_OPTS|GTEST_FILTER|GTEST_SHARD_INDEX'

# Functions for the awk programs that write such a line.
AWK_WORDS='
    function quoted(word) {
        if (word ~ /^[A-Za-z0-9_.\/:=,@%+-]+$/) return word
        gsub(/[\n\r]/, " ", word)
        gsub(/\047/, "\047\"\047\"\047", word)
        return "\047" word "\047"
    }
    # Each is followed by a space.
    function leading_variables(line) {
        match(line, /^([A-Z_]+=([^ \047]|\047[^\047]*\047|"\047")* )*/)
        return substr(line, 1, RLENGTH)
    }
    function read_valgrindrc(folder,    file, line, words, count, i, options) {
        file = folder "/.valgrindrc"
        while ((getline line <file) > 0) {
            count = line ~ /^[ \t]*#/ ? 0 : split(line, words)
            # An option may be meant for one tool only, as --memcheck:leak-check=full is.
            for (i = 1; i <= count; i++)
                if (sub(/^--memcheck:/, "--", words[i]) || words[i] !~ /^--[a-z-]+:/) options = options " " words[i]
        }
        close(file)
        return substr(options, 2)
    }
    # valgrind reads ~/.valgrindrc, VALGRIND_OPTS and ./.valgrindrc, in this order, so the variable stands for all three.
    # Sets from_valgrindrc to the options of the files.
    function with_valgrindrc(variables, command, folder,    home, here, own) {
        if (command ~ / --command-line-only=yes/) return variables
        home = read_valgrindrc(ENVIRON["HOME"])
        here = read_valgrindrc(folder)
        from_valgrindrc = home " " here
        if (home here == "") return variables
        if (match(variables, /VALGRIND_OPTS=([^ \047]|\047[^\047]*\047|"\047")* /)) {
            own = substr(variables, RSTART + length("VALGRIND_OPTS="), RLENGTH - length("VALGRIND_OPTS= "))
            variables = substr(variables, 1, RSTART - 1) substr(variables, RSTART + RLENGTH)
        }
        return variables "VALGRIND_OPTS=" quoted(home " ") own quoted(" " here) " "
    }
'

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
'

#include "report/dialect/error_line.h"

#include "report/text/pattern.h"

enum { MAX_SEARCHED = 4096, MAX_GAP = 5 };

/* For a program that prints only the number. */
static Pattern BY_CODE = {
    ".*?(?:(?i:cuda(?: runtime| driver)? ?(?:api)?[ _]?(?:error|failure)(?: code)?)|\\bCUDA .{0,60}?\\berror code"
    "|\\bcu(?:da)?[A-Z]\\w++(?:\\([^)]{0,200}\\))? (?:returned|failed)(?: with)?(?: error)?(?: code)?)"
    "[ :=([]++(?<error>7\\d\\d)\\b(?!\\.\\d)"};

/* What stands before the error in a report: "… failed: ", "code=700(", "returned ". */
static Pattern INTRODUCES = {
    "(?i).*(?:[]:=,)>!\\d-]|\\w(?= ?\\()|\\b(?:error|with|returned|returns|failure|failed|code|status|got|cu\\w++ results in|(?:error|status|code) (?:was|is)))"
    "[ \\t\"'([]*+(?:b')?$"};
static Pattern TELLS_OF_FAILURE = {"(?i).*?(?:err|fail|fatal|assert|exception|what\\(\\)|cuda|gpu|sync|\\.cuh?\\b)"};
/* A CPU has misaligned addresses too. */
static Pattern TELLS_OF_GPU = {".*?(?:(?i:cuda|gpu|kernel|triton|sync)|\\bcu[A-Z]|\\.cuh?\\b)"};

// clang-format off
static Pattern IS_PROSE = {
    "(?:The|This|That|It|After|Since|Then|Now|But|And|Also|However|Note|Hi|Hello|Here|There|Yesterday|Today|Last night)[ ,:]"
    "|(?:.*?[ (])?(?:(?:I|May)(?= [a-z])|may|I'm|I've|(?i:we|my|our|you|your|fix(?:e[sd]|ing)?|avoids?|prevents?|revert|known"
        "|workaround|todo|expect(?:s|ed|ing)?|regex|skip(?:s|ped|ping)?|xfail(?:ed)?|see|saw|seen|if|because|should|would"
        "|might|sometimes|used to|such as|e\\.g\\.|like|causes?|fails with|crashes|dies|throws|raises|gives|says"
        "|prints|gets|getting|shows|search for|reproduce[rs]?|program hit|(?:hip|rocm) error))[ ,:(]"
    "|.*? (?:for|about|against|of) ['\"][^'\"]++$" /* a quoted error */
    "|(?=\\d*+[a-f])[0-9a-f]{7,12} "                    /* git log --oneline */
    "|(?:export |declare -x )?[A-Z_]*?(?:COMMIT|PR|REQUEST)_[A-Z]++[=:]" /* a CI system's variable */
    "|[^`]*+(?:`[^`]*+`[^`]*+)*+`"};                     /* a backtick is open */

static Pattern IS_SOURCE = {
    "(?:if|elif|else|while|for|case|except|raise|assert|return|with|print|echo|grep|def|self\\.\\w++|#define|\\++)[ (]"
    "|\\w++ ++= ++[rf]?[\"']"
    "|.*?(?:[=!]= ?[\"']?$|match ?= ?r?[\"']|printf ?\\(|<< ?\"|assertRaises|GetParam\\(\\)"
        "|[);] ++(?:#|//) "                              /* a comment after code */
        "|AssertionError: (?:assert )?[\"']"
        "|(?::\\d++:\\d++|\\(\\d++\\)): (?:warning|note|error: .*(?:['\"]|\\xe2\\x80\\x98)$)" /* a compiler's words */
        "|\\w\\[[^]]*+$)"};                              /* a test's parameter */

/* After the error, a report goes on with a place or a call, and a sentence with anything. */
static Pattern GOES_ON_TALKING = {
    "[\"')]*+,? (?!(?:at|in|on|from|for|during|while|when|after|line|file|calling|thrown|detected|occurred) )[a-z]++ [a-z]"
    "|.{0,120}?\\b(?:I(?= [a-z])|we(?= )|my(?= )|our(?= ))"
    "|.{0,200} \\.\\.\\. ok$" /* a test's description */
    "| 0x| \\(?#\\d|.{0,200}[?{]$|[\"')]*+[;,]$"};
// clang-format on

/* Every name and text of the table. */
static Pattern *by_name(void) {
    static Pattern pattern;
    static const char *regex;
    if (g_once_init_enter(&regex)) {
        GString *any = g_string_new("(?i).*?\\b(?<error>");
        const StickyError *error;
        for (size_t i = 0; (error = sticky_error_at(i)); i++)
            g_string_append_printf(any, "%s%s|%s|%s", i ? "|" : "", error->name, error->driver_name, error->text);
        pattern.regex = g_string_free(g_string_append(any, ")\\b"), false);
        g_once_init_leave(&regex, pattern.regex);
    }
    return &pattern;
}

static Span find_name(Span text) {
    Match match;
    return pattern_match(by_name(), text, &match) ? match_get(&match, "error") : (Span){0};
}

static bool has_place(Span text) {
    Span file, line;
    return error_line_next_place(&text, &file, &line);
}

/* `said` is the error's name, its text, or the one followed by the other. */
static bool is_introduced(Span text, Span said) {
    Span lead = span_before(text, said.at), tail = span_from(text, span_end(said));
    bool has_text = span_find(said, " ");
    if (span_is(said, "misaligned address") && !pattern_match(&TELLS_OF_GPU, text, NULL))
        return false;
    if (!lead.size)
        return has_text && (!tail.size || has_place(tail));
    return pattern_match(&INTRODUCES, lead, NULL) &&
           (pattern_match(&TELLS_OF_FAILURE, lead, NULL) || (has_text && span_ends(lead, ": ")));
}

static bool is_only_mentioned(Span text, Span said) {
    Span lead = span_before(text, said.at);
    return pattern_match(&IS_PROSE, lead, NULL) || pattern_match(&IS_SOURCE, lead, NULL) ||
           pattern_match(&GOES_ON_TALKING, span_from(text, span_end(said)), NULL);
}

const StickyError *error_line_read(Span text) {
    text = span_trim((Span){text.at, MIN(text.size, MAX_SEARCHED)});
    Span name = find_name(text);
    if (!name.at) {
        Match match;
        Span code = pattern_match(&BY_CODE, text, &match) ? match_get(&match, "error") : (Span){0};
        return code.at && !is_only_mentioned(text, code) ? sticky_error_with_code(span_number(code)) : NULL;
    }
    Span again = find_name(span_from(text, span_end(name)));
    Span said = again.at && again.at - span_end(name) <= MAX_GAP ? span_between(name.at, span_end(again)) : name;
    if (!is_introduced(text, said) || is_only_mentioned(text, said))
        return NULL;
    g_autofree char *copy = g_strndup(name.at, name.size);
    return sticky_error_named(copy);
}

Span error_line_call(Span text) {
    static Pattern CALL = {
        ".{0,1000}?(?=cu)(?<![\\w/.:])(?!cudaError|cudaSuccess)(?<call>cu(?:da)?[A-Z][a-z]\\w*+)(?![/.]\\w)"};
    Match match;
    return pattern_match(&CALL, text, &match) ? match_get(&match, "call") : (Span){0};
}

#define SOURCE_FILE                                                                                                    \
    "(?<![\\w./\\\\+~-])(?<file>(?:[A-Za-z]:)?[\\w./\\\\+~-]+\\.(?:cuh?|c|cc|[ch]pp|cxx|h|inl|[fF]90|[fF]|py|jl|rs))"

bool error_line_next_place(Span *text, Span *file, Span *line) {
    /* A place that ends in "]" is a logger's own, unless the logger's check is what failed. */
    static Pattern FILE_FIRST = {".{0,1000}?" SOURCE_FILE
                                 "(?:[:( ]|[\"']?,? (?:at |on |in )?(?i:line)[ :=]++)(?<line>\\d++)"
                                 "(?!\\](?! Check failed)| NCCL )"};
    static Pattern LINE_FIRST = {".{0,1000}?\\b(?i:line)[ :=]++(?<line>\\d++),? (?:in|of) (?:file )?[\"']?" SOURCE_FILE
                                 "\\b"};
    Match match;
    if (!pattern_match(&FILE_FIRST, *text, &match) && !pattern_match(&LINE_FIRST, *text, &match))
        return false;
    *file = match_get(&match, "file");
    *line = match_get(&match, "line");
    *text = span_from(*text, span_end(match.groups[0]));
    return true;
}

#include "report/text/prefix.h"

#include "report/text/pattern.h"

enum { MAX_LABELS = 4 };

#define CLOCK "\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d+)?"
#define DATE "(?:\\d{4}[-/]\\d\\d[-/]\\d\\d[T ]|(?:[A-Z][a-z]{2} ){1,2} ?\\d\\d? )"

// clang-format off
static Pattern TIMESTAMP = {
    "\\[?" DATE "?" CLOCK "(?:Z| ?[+-]\\d\\d:?\\d\\d| \\d{4}(?=\\]))?\\]?:?"
    "(?: [0-9a-f]{2}[OE][ +])?"};                /* GitLab's stream */

static Pattern OTHER_FILLER = {
    BYTE_ORDER_MARK
    "|\\[ *\\d+\\.\\d+\\]"                       /* dmesg */
    "|(?:DEBUG|INFO):[\\w.]++:"                  /* Python's logging */
    "|(?:>|&gt;|//|#|\\*|E)(?= |$)|>(?=>)"       /* quoted, commented out, or echoed by pytest */
    "|<pre>|<code>|`{1,3}"};

static Pattern LABEL = {
    "(?|(\\d{1,6}):(?: |$)"                      /* CTest, srun */
    "|(\\[[^]\\s]{1,60}\\])<std(?:out|err)>:"    /* Open MPI */
    "|(\\[(?:rank|default)? ?\\d{1,6}\\]):?"     /* MPICH, torchrun */
    "|(\\[pod/[^]\\s]{1,320}\\])(?: |$)"         /* kubectl logs --prefix */
    "|From worker (\\d+):"                       /* Julia */
    "|\\(([\\w.]{0,40} ?pid=\\d+)[^)]{0,40}\\)"  /* Ray, vLLM */
    "|(#\\d+) \\d+\\.\\d+(?: |$))"};             /* docker build */

/* These may start with any word, and so are slow to rule out. */
static Pattern DOCKER_COMPOSE_LABEL = {"([\\w.-]{1,60}+) ++\\|(?: |$)"};
static Pattern GH_RUN_VIEW_LABEL = {"([^\\t]{1,80}+)\\t[^\\t]{1,200}+\\t(?=(?:" BYTE_ORDER_MARK ")?\\d{4}-)"};
// clang-format on

static Pattern POSSIBLE_LABEL = {"(?:[A-Za-z][\\w./-]{0,60}+:|\\[[A-Za-z][\\w ./-]{0,60}+\\]:?)[ \\t]++"};

/* Filler is what says nothing of a line's process. */
static bool match_filler(Span text, Match *match) {
    enum { LAST_HOUR_END = sizeof "[Mon Jan 15 12" };
    bool may_have_clock = memchr(text.at, ':', MIN(text.size, LAST_HOUR_END + 1));
    return (may_have_clock && pattern_match(&TIMESTAMP, text, match)) || pattern_match(&OTHER_FILLER, text, match);
}

static Span skip_filler(Span text) {
    Match match;
    for (text = span_trim_start(text); text.size && match_filler(text, &match);)
        text = span_trim_start(span_from(text, span_end(match.groups[0])));
    return text;
}

/* Whether a timestamp has surely ended before `rest`. After a space it may go on with a zone, a year or a stream. */
static bool ends_filler(Span rest) {
    return rest.size && rest.at[-1] == ' ' && !g_ascii_isxdigit(*rest.at) && *rest.at != '+' && *rest.at != '-';
}

/* Most lines of a log start with the same filler, but for its digits. */
static Span skip_first_filler(PrefixMemo *last, Span line) {
    if (prefix_memo_matches(last, line) && ends_filler(span_from(line, line.at + last->size)))
        return skip_filler(span_from(line, line.at + last->size));
    Span rest = skip_filler(line);
    if (rest.at > span_trim_start(line).at && ends_filler(rest))
        prefix_memo_set(last, span_before(line, rest.at));
    return rest;
}

/* journald and syslog follow their timestamp with `node1 tests[71]: `. One program's output may carry several pids. */
static Span skip_sender(Span text) {
    static Pattern SENDER = {"[\\w.-]++ [\\w.@-]++\\[\\d++\\]:(?: |$)"};
    Match match;
    if (!span_find(text, "]:") || !pattern_match(&SENDER, text, &match))
        return text;
    return skip_filler(span_from(text, span_end(match.groups[0])));
}

static bool match_label(Span text, Match *match) {
    return pattern_match(&LABEL, text, match) ||
           (span_find(text, "|") && pattern_match(&DOCKER_COMPOSE_LABEL, text, match)) ||
           (span_find(text, "\t") && pattern_match(&GH_RUN_VIEW_LABEL, text, match));
}

void prefix_read(PrefixMemo *last_filler, Span line, Prefix *prefix) {
    prefix->labels_start = prefix->labels_end = 0;
    size_t used = 0;
    Span rest = skip_first_filler(last_filler, line);
    if (rest.at > span_trim_start(line).at)
        rest = skip_sender(rest);
    Match match;
    for (int i = 0; i < MAX_LABELS && match_label(rest, &match); i++) {
        rest = skip_filler(span_from(rest, span_end(match.groups[0])));
        Span label = match.groups[1];
        if (!prefix->labels_end)
            prefix->labels_start = label.at - line.at;
        prefix->labels_end = span_end(label) - line.at;
        if (used + label.size + 2 <= LABEL_MAX_SIZE) {
            *(char *)mempcpy(prefix->label + used, label.at, label.size) = '/';
            used += label.size + 1;
        }
    }
    prefix->label[used] = '\0';
    prefix->size = rest.at - line.at;
}

size_t prefix_possible_label(Span text) {
    Match match;
    return pattern_match(&POSSIBLE_LABEL, text, &match) ? match.groups[0].size : 0;
}

bool prefix_memo_set(PrefixMemo *memo, Span start) {
    enum { WORD = sizeof memo->words[0], DIGIT_BITS = 0x0f };
    unsigned char mask[sizeof memo->masks];
    if (start.size < WORD || start.size > sizeof mask)
        return false;
    for (size_t i = 0; i < start.size; i++)
        mask[i] = g_ascii_isdigit(start.at[i]) ? ~DIGIT_BITS : ~0;
    /* The last word overlaps the one before it, so that no byte past the start is read. */
    for (size_t i = 0; i * WORD < start.size; i++) {
        size_t offset = MIN(i * WORD, start.size - WORD);
        memcpy(&memo->words[i], start.at + offset, WORD);
        memcpy(&memo->masks[i], mask + offset, WORD);
    }
    memo->size = start.size;
    return true;
}

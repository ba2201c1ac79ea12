/* Sends each line to its stream and its dialect:
 *
 *   2031-05-06T07:08:09Z 7: ========= Invalid __global__ write of size 4 bytes
 *   a stamp              a label, which names the stream, and then the text
 *
 * A line with compute-sanitizer's marker goes straight to sanitizer.c, since a flood is made of those. Any other is
 * searched once for the keywords of all dialects, and is dropped unless it has one or a dialect is watching. While
 * none is, that search runs on across line ends. */
#include "report/parser.h"

#include "report/dialect/repeats.h"
#include "report/dialect/sanitizer.h"
#include "report/findings.h"
#include "report/outcome.h"
#include "report/parts.h"
#include "report/shortcuts.h"
#include "report/silence.h"
#include "report/streams.h"
#include "report/text/encoding.h"
#include "report/text/keywords.h"
#include "report/text/lead.h"

/* What the keyword search finds beside the dialects. */
enum { KEYWORD_MARKER = DIALECT_BIT(DIALECT_COUNT), KEYWORD_MISENCODED_MARKER = DIALECT_BIT(DIALECT_COUNT + 1) };
G_STATIC_ASSERT(DIALECT_COUNT + 2 < sizeof(Dialects) * CHAR_BIT);

#define DIALECT_ADDRESS(name) &name##_DIALECT,
static const Dialect *const DIALECTS[DIALECT_COUNT] = {FOR_EACH_DIALECT(DIALECT_ADDRESS)};

struct Parser {
    Transcoder transcoder;
    LineReader lines;
    Reading reading;
    const Keywords *keywords;
    Shortcuts *shortcuts; /* NULL until a marker has a prefix */
    PrefixMemo last_filler;
    Lead lead; /* what stood before the last banner that had a prefix, and so before the program's lines */
    Repeats *repeats;
    bool follows_full_line; /* the last line without a marker was as wide as a console */
};

static LineSink read_line, read_repeated_line;

static Keywords *build_keywords(void) {
    static const char UTF16_READ_AS_UTF8[] = "=\0=\0=\0=\0=\0=\0=\0=\0=\0 ";
    static const char UTF8_READ_AS_UTF16[] = "\u3d3d\u3d3d\u3d3d\u3d3d";
    Keywords *keywords = keywords_new();
    keywords_add(keywords, span_of(MARKER), KEYWORD_MARKER);
    keywords_add(keywords, (Span){UTF16_READ_AS_UTF8, sizeof UTF16_READ_AS_UTF8 - 1}, KEYWORD_MISENCODED_MARKER);
    keywords_add(keywords, span_of(UTF8_READ_AS_UTF16), KEYWORD_MISENCODED_MARKER);
    for (DialectId i = 0; i < DIALECT_COUNT; i++) {
        for (const char *const *word = DIALECTS[i]->keywords; word && *word; word++)
            keywords_add(keywords, span_of(*word), DIALECT_BIT(i));
    }
    const LineFormat *format;
    for (size_t i = 0; (format = format_at(i)); i++) {
        if (format->role >= ROLE_HEADER && format->start_size >= KEYWORD_MIN_SIZE)
            keywords_add(keywords, span_of(format->start), DIALECT_BIT(DIALECT_LOOSE_SANITIZER));
    }
    return keywords;
}

static const Keywords *shared_keywords(void) {
    static Keywords *keywords;
    if (g_once_init_enter(&keywords))
        g_once_init_leave(&keywords, build_keywords());
    return keywords;
}

static void offer(Reading *reading, Stream *stream, Span text, Dialects dialects) {
    for (Dialects left = dialects & (DIALECT_BIT(DIALECT_COUNT) - 1); left; left &= left - 1) {
        if (DIALECTS[__builtin_ctz(left)]->read(reading, stream, text))
            return;
    }
}

/* `rest` follows nine equals signs. False if they are only part of some program's ruler. */
__attribute__((always_inline)) static inline bool read_after_marker(Span rest, MarkedLine *marked) {
    marked->width = rest.size + MARKER_SIZE;
    bool is_exact = !rest.size || *rest.at == ' ';
    while (G_UNLIKELY(!is_exact) && span_skip(&rest, "="))
        continue;
    marked->text = span_trim(rest);
    marked->indent = marked->text.at - rest.at;
    marked->format = format_find(marked->text, &marked->severity_size);
    if (is_exact && marked->format)
        return true;
    return (is_exact || marked->format) && !span_ends(marked->text, "===");
}

/* Pasted outside a code block, a log may lose its line ends. */
static bool is_run_together(const MarkedLine *marked) {
    return marked->format && marked->format->role >= ROLE_HEADER && span_find(marked->text, MARKER);
}

static void read_run_together(Reading *reading, Stream *stream, Span rest) {
    for (const char *next = rest.at; next;) {
        next = span_find(rest, MARKER);
        MarkedLine marked;
        read_after_marker(next ? span_before(rest, next) : rest, &marked);
        sanitizer_read_marked(reading, stream, &marked);
        rest = next ? span_from(rest, next + MARKER_SIZE) : rest;
    }
}

/* Adds a `name: ` at the start of `text` to the label, and gives its size; 0 if there is none. */
static size_t add_name(char *label, Span text) {
    size_t size = prefix_possible_label(text), used = strlen(label);
    Span name = span_trim((Span){text.at, size});
    if (!size || used + name.size >= LABEL_MAX_SIZE)
        return 0;
    *(char *)mempcpy(label + used, name.at, name.size) = '\0';
    return size;
}

/* A `name: ` may as well be the program's unfinished line. It is a label only before a banner, or before a summary that
 * no other part waits for. */
static Stream *find_marked_stream(Reading *reading, const Prefix *prefix, Span lead, const LineFormat *format,
                                  bool *is_settled) {
    Stream *stream = stream_find(reading, prefix->label);
    LineRole role = format ? format->role : ROLE_DETAIL;
    *is_settled = stream;
    if (!stream)
        stream = role < ROLE_HEADER && reading->root.draft.read ? &reading->root : stream_get(reading, prefix->label);
    char label[LABEL_MAX_SIZE];
    g_strlcpy(label, prefix->label, sizeof label);
    if (!lead.size || add_name(label, lead) != lead.size)
        return stream;
    Stream *named = stream_find(reading, label);
    bool is_summary = role == ROLE_SUMMARY || role == ROLE_RACE_SUMMARY || role == ROLE_LEAK_SUMMARY;
    if (!named && (role == ROLE_BANNER || (is_summary && stream->last_part < 0 && !stream->draft.read))) {
        /* The output of a test that CTest has just called failed. Getting a stream may close the others. */
        int ctest = stream->ctest;
        named = stream_get(reading, label);
        named->ctest = ctest;
        reading->has_named_streams = true;
    }
    *is_settled = named;
    return named ? named : stream;
}

/* Real output may be indented as a commit's message is, so nothing from a banner to its summary is a quotation. */
static bool is_in_commit_message(Reading *reading, Stream *stream, const MarkedLine *marked, Span text) {
    return reading->watchers & DIALECT_BIT(DIALECT_GIT) && stream->part < 0 &&
           !(marked->format && marked->format->role == ROLE_BANNER) && GIT_DIALECT.read(reading, stream, text);
}

__attribute__((noinline)) static bool read_prefixed(Parser *parser, Span text) {
    Reading *reading = &parser->reading;
    const char *marker = text.at;
    MarkedLine marked;
    while ((marker = span_find(span_from(text, marker), MARKER)) &&
           !read_after_marker(span_from(text, marker + MARKER_SIZE), &marked)) {
        while (marker < span_end(text) && *marker == '=')
            marker++;
    }
    if (!marker)
        return false;
    Prefix prefix;
    prefix_read(&parser->last_filler, span_before(text, marker), &prefix);
    Span lead = span_between(text.at + prefix.size, marker);
    /* The ruler after a program's heading. */
    if (!marked.format && span_find(lead, "==="))
        return false;
    if (marked.format && marked.format->role == ROLE_BANNER)
        lead_learn(&parser->lead, lead, marker);
    bool is_settled;
    Stream *stream = find_marked_stream(reading, &prefix, lead, marked.format, &is_settled);
    if (is_in_commit_message(reading, stream, &marked, span_from(text, marker)))
        return true;
    reading->keywords = lead.size ? keywords_find(parser->keywords, lead) & DIALECT_BIT(DIALECT_TEST_RUNNER) : 0;
    if (reading->keywords) {
        offer(reading, stream, lead, DIALECT_BIT(DIALECT_TEST_RUNNER));
    } else if (is_settled && marker > text.at && !span_find(lead, "==")) {
        const char *labels = text.at + (prefix.labels_end ? prefix.labels_start : prefix.size);
        const char *end = prefix_possible_label(lead) ? marker : MAX(labels, text.at + prefix.labels_end);
        parser->shortcuts = parser->shortcuts ?: shortcuts_new();
        shortcuts_add(parser->shortcuts, reading, span_before(text, marker + MARKER_SIZE), span_between(labels, end),
                      stream);
    }
    if (is_run_together(&marked))
        read_run_together(reading, stream, marked.text);
    else
        sanitizer_read_marked(reading, stream, &marked);
    return true;
}

__attribute__((noinline)) static void read_unmarked(Parser *parser, Span text, unsigned keywords, Dialects watchers) {
    Reading *reading = &parser->reading;
    Prefix prefix = {0};
    /* Most lines of XML start with their tag. */
    if (keywords || !(reading->watchers & DIALECT_BIT(DIALECT_XML)) || reading->streams ||
        !span_starts(span_trim(text), "<"))
        prefix_read(&parser->last_filler, text, &prefix);
    text = span_from(text, text.at + prefix.size);
    Stream *stream = keywords ? stream_get(reading, prefix.label) : stream_find(reading, prefix.label);
    size_t name_size = reading->has_named_streams ? add_name(prefix.label, text) : 0;
    Stream *named = name_size ? stream_find(reading, prefix.label) : NULL;
    if (named)
        text = span_from(text, text.at + name_size);
    else if (parser->lead.size)
        text = lead_skip(&parser->lead, text);
    reading->keywords = keywords;
    offer(reading, named ? named : stream ? stream : &reading->root, text, keywords | watchers);
    if (G_UNLIKELY(reading->is_repeating))
        parser->lines.sink = read_repeated_line;
}

/* The watchers that may want the current line. Drops those whose watch has lapsed. */
static inline Dialects watchers_of_line(Reading *reading) {
    Dialects wanting = 0;
    for (Dialects left = reading->watchers; left; left &= left - 1) {
        DialectId id = __builtin_ctz(left);
        if (reading->line->number > reading->watch_until[id])
            reading->watchers &= ~DIALECT_BIT(id);
        else if (!DIALECTS[id]->may_want || DIALECTS[id]->may_want(reading, reading->line->text))
            wanting |= DIALECT_BIT(id);
    }
    return wanting;
}

/* The start of the line that `at` is in. The first byte of `ahead` counts as a line end. */
static const char *line_start(Span ahead, const char *at) {
    const char *feed = span_find_last(span_before(ahead, at), "\n") ?: ahead.at;
    return (span_find_last(span_between(feed, at), "\r") ?: feed) + 1;
}

/* Passes over the lines before the next keyword without cutting them apart, but for any that a console may have wrapped
 * into that keyword's line. */
static void skip_to_keyword(const Keywords *keywords, Line *line) {
    Span plain = span_before(line->ahead, line->plain_end);
    size_t skipped = keywords_skip(keywords, plain);
    const char *end = skipped ? line_start(plain, plain.at + skipped) - 1 : plain.at;
    while (end > plain.at) {
        /* One byte more than a console is wide tells a longer line. */
        Span last = span_from(plain, end - MIN(end - plain.at, WIDE_CONSOLE + 2));
        const char *start = line_start(last, end);
        if (start < end && !is_console_width(end - start))
            break;
        end = start - 1;
    }
    line_skip_to(line, end);
}

/* Stands in for read_line while Reading.is_repeating, so that no other line pays for asking. */
static void read_repeated_line(void *target, Line *line) {
    Parser *parser = target;
    Reading *reading = &parser->reading;
    reading->line = line;
    if (keywords_find(parser->keywords, line->text) & DIALECT_BIT(DIALECT_JUNIT))
        JUNIT_DIALECT.read(reading, &reading->root, line->text);
    if (!reading->is_repeating)
        parser->lines.sink = read_line;
}

static void read_line(void *target, Line *line) {
    Parser *parser = target;
    Reading *reading = &parser->reading;
    Span text = line->text;
    Stamps stamps = {0};
    reading->line = line;

    Stream *stream = span_skip(&text, MARKER) ? &reading->root : NULL;
    if (!stream && parser->shortcuts)
        stream = shortcuts_take(parser->shortcuts, reading, &text, &stamps);
    MarkedLine marked;
    if (stream && read_after_marker(text, &marked) && !is_run_together(&marked)) {
        sanitizer_read_marked(reading, stream, &marked);
        if (parser->repeats || !marked.text.size)
            repeats_read(&parser->repeats, reading, stream, &marked, &stamps);
        return;
    }
    repeats_interrupt(parser->repeats);

    unsigned keywords = keywords_find(parser->keywords, line->text);
    /* A recorded command may hold anything, the marker too. */
    if (G_UNLIKELY(keywords & DIALECT_BIT(DIALECT_CALLS)) && CALLS_DIALECT.read(reading, &reading->root, line->text))
        return;
    if (G_UNLIKELY(keywords & KEYWORD_MARKER) && read_prefixed(parser, line->text))
        return;
    if (G_UNLIKELY(keywords & KEYWORD_MISENCODED_MARKER) && !reading->misencoded_line)
        reading->misencoded_line = line->number;
    keywords &= ~KEYWORD_MARKER;
    reading->keywords = keywords;
    bool is_full = is_console_width(line->text.size);
    if ((is_full || parser->follows_full_line) && assertion_read_wrapped(reading))
        keywords &= ~DIALECT_BIT(DIALECT_ASSERTION);
    parser->follows_full_line = is_full;
    Dialects watchers = watchers_of_line(reading);
    if (keywords || watchers)
        read_unmarked(parser, line->text, keywords, watchers);
    else if (!reading->watchers && !is_full && line->ahead.at)
        skip_to_keyword(parser->keywords, line);
}

static void read_piece(void *target, const char *bytes, size_t size) {
    Parser *parser = target;
    repeats_interrupt(parser->repeats);
    lines_feed(&parser->lines, bytes, size);
}

Parser *parser_new(void) {
    Parser *parser = g_new0(Parser, 1);
    parser->transcoder = (Transcoder){.sink = read_piece, .target = parser};
    parser->lines = (LineReader){.sink = read_line, .target = parser};
    parser->keywords = shared_keywords();
    reading_init(&parser->reading);
    parts_init(&parser->reading);
    return parser;
}

void parser_feed(Parser *parser, const char *bytes, size_t size) {
    transcoder_feed(&parser->transcoder, bytes, size);
}

bool parser_sink(void *parser, const char *bytes, size_t size, GError **error G_GNUC_UNUSED) {
    parser_feed(parser, bytes, size);
    return true;
}

Report *parser_finish(Parser *parser, const RunFacts *facts) {
    static const RunFacts NO_FACTS;
    Reading *reading = &parser->reading;
    transcoder_finish(&parser->transcoder);
    Line end = {.text = span_of(""), .number = lines_finish(&parser->lines)};
    reading->line = &end;
    reading->report->lines = end.number;
    streams_close(reading, "");
    stream_end(reading, &reading->root);
    for (DialectId i = 0; i < DIALECT_COUNT; i++) {
        if (DIALECTS[i]->finish)
            DIALECTS[i]->finish(reading);
    }
    facts = facts ? facts : &NO_FACTS;
    silence_finish(reading, facts);
    findings_finish(reading);
    outcome_judge(reading, facts);
    reading->line = NULL;
    return g_steal_pointer(&reading->report);
}

void parser_free(Parser *parser) {
    if (!parser)
        return;
    transcoder_clear(&parser->transcoder);
    lines_clear(&parser->lines);
    reading_clear(&parser->reading);
    g_free(parser->shortcuts);
    repeats_free(parser->repeats);
    g_free(parser);
}

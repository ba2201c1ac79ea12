/* valgrind --xml=yes. An <error> holds the same lines as the text does, so it is cut out of the log and read by the
 * same HostReader. A cut-off file, a CI prefix or the program's output between the records does no harm.
 *
 * A forked child writes into its parent's document, and ends it as it exits. No element names its process:
 *
 *   <protocoltool>memcheck</protocoltool>
 *   <fatal_signal>…</fatal_signal>           a death test's child
 *   </valgrindoutput>
 *   <error>…</error>                         only this shows that the program goes on
 *   </valgrindoutput>
 *
 * So a document that has ended may resume, and a signal is judged only once it is known whether it does. */
#include "report/dialect/dialect.h"
#include "report/dialect/host/count.h"
#include "report/dialect/host/reader.h"
#include "report/dialect/host/valgrind_part.h"
#include "report/silence.h"

typedef enum { DOCUMENT_NONE, DOCUMENT_OPEN, DOCUMENT_ENDED } DocumentState;

typedef struct {
    DocumentState state;
    bool is_other_tool;
    bool has_counts; /* the <errorcounts> that a process prints as it exits */
    int part;
    int64_t end_line;
    Draft signal; /* that has yet to be judged */
    int64_t signal_end_line;
    Precedents precedents, before_signal;
} Document;

static void document_clear(void *data) {
    g_free(((Document *)data)->signal.text);
}

static Document *document_of(Stream *stream) {
    return slot_state(&stream->states[DIALECT_VALGRIND_XML], sizeof(Document), document_clear);
}

typedef struct {
    HostReader host;
    Record *record;
    bool has_begun;
    Span headline; /* in the record's memory */
    bool is_first_frame;
    Frame *frame; /* that is being read; NULL if none */
    const char *folder;
} XmlReader;

static void start_element(GMarkupParseContext *markup G_GNUC_UNUSED, const char *name,
                          const char **attributes G_GNUC_UNUSED, const char **values G_GNUC_UNUSED, void *data,
                          GError **error G_GNUC_UNUSED) {
    XmlReader *reader = data;
    if (g_str_equal(name, "frame") && reader->has_begun) {
        reader->frame = host_reader_add_frame(&reader->host, reader->is_first_frame);
        reader->folder = NULL;
    }
    reader->is_first_frame = g_str_equal(name, "stack");
}

static void end_element(GMarkupParseContext *markup G_GNUC_UNUSED, const char *name, void *data,
                        GError **error G_GNUC_UNUSED) {
    if (g_str_equal(name, "frame"))
        ((XmlReader *)data)->frame = NULL;
}

static void read_frame_field(XmlReader *reader, const char *name, Span text) {
    Frame *frame = reader->frame;
    const char *value = record_text(reader->record, text);
    if (g_str_equal(name, "ip")) {
        frame->offset = span_hex(text) & INT64_MAX;
    } else if (g_str_equal(name, "obj")) {
        frame->module = value;
    } else if (g_str_equal(name, "fn") && !span_is(text, "(below main)")) {
        frame->symbol = value;
    } else if (g_str_equal(name, "dir")) {
        reader->folder = value;
    } else if (g_str_equal(name, "file")) {
        g_autofree char *path = g_build_filename(reader->folder ?: "", value, NULL);
        frame->file = record_text(reader->record, span_of(path));
    } else if (g_str_equal(name, "line")) {
        frame->line = span_int(text);
        frame->offset = -1;
    }
}

static void begin(XmlReader *reader, Span headline) {
    reader->has_begun = true;
    host_reader_begin(&reader->host, reader->record, TOOL_VALGRIND, headline);
    reader->headline = span_of(record_text(reader->record, headline));
}

static void read_text(GMarkupParseContext *markup, const char *bytes, size_t size, void *data,
                      GError **error G_GNUC_UNUSED) {
    XmlReader *reader = data;
    const char *name = g_markup_parse_context_get_element(markup);
    Span text = span_trim((Span){bytes, size});
    if (!name || !text.size || *text.at == '\n')
        return;
    if (reader->frame) {
        read_frame_field(reader, name, text);
    } else if (!reader->has_begun && (g_str_equal(name, "what") || g_str_equal(name, "text"))) {
        begin(reader, text);
    } else if (!reader->has_begun && g_str_equal(name, "signame")) {
        g_autofree char *headline =
            g_strdup_printf("Process terminating with a signal (%.*s)", (int)text.size, text.at);
        begin(reader, span_of(headline));
    } else if (reader->has_begun && (g_str_equal(name, "auxwhat") || g_str_equal(name, "text"))) {
        host_reader_take_detail(&reader->host, text);
    }
}

static void count_record(Reading *reading, Document *document, const Draft *draft, int64_t end_line, bool is_of_child) {
    static const GMarkupParser CALLBACKS = {start_element, end_element, read_text};
    XmlReader reader = {.record = &reading->record};
    g_autofree char *valid = g_utf8_make_valid(draft->text ?: "", draft->size);
    g_autoptr(GMarkupParseContext) markup =
        g_markup_parse_context_new(&CALLBACKS, G_MARKUP_TREAT_CDATA_AS_TEXT, &reader, NULL);
    if (!g_markup_parse_context_parse(markup, valid, -1, NULL) || !reader.has_begun) {
        parts_add_unreadable(reading, &draft->start, span_of("<error>"));
        return;
    }
    if (!valgrind_part_take_record(reading, document->part, reader.headline, is_of_child))
        return;
    part_state(reading, document->part)->host_errors += draft != &document->signal;
    host_reader_finish(&reader.host);
    HostFault fault = host_fault_of_record(reading);
    host_count(reading, &document->precedents, &fault, &(HostPlace){draft->start, end_line, document->part});
}

static void judge_signal(Reading *reading, Document *document, bool is_of_child) {
    if (!document->signal.size)
        return;
    /* It may as well have been the program's, if a child outlived that. */
    parts_flag(reading, document->part, is_of_child ? PART_NEEDS_EXIT_CODE : 0);
    /* The leaks that its process listed as it died have come between it and the error that led to it. */
    document->precedents = document->before_signal;
    count_record(reading, document, &document->signal, document->signal_end_line, is_of_child);
    draft_clear(reading, &document->signal);
}

static void read_draft(Reading *reading, Stream *stream) {
    Document *document = document_of(stream);
    Span text = {stream->draft.text, stream->draft.size};
    if (!span_starts(text, "<fatal_signal>")) {
        count_record(reading, document, &stream->draft, reading->line->number, false);
        return;
    }
    judge_signal(reading, document, false);
    document->signal.start = stream->draft.start;
    document->signal_end_line = reading->line->number;
    document->before_signal = document->precedents;
    draft_add_line(reading, &document->signal, text);
    parts_flag(reading, document->part, document->signal.has_overflowed ? PART_HAS_DROPPED : 0);
}

/* Nothing more can come of the document. */
static void leave_document(Reading *reading, Stream *stream) {
    judge_signal(reading, document_of(stream), false);
    document_of(stream)->state = DOCUMENT_NONE;
}

static void open_document(Reading *reading, Stream *stream, int part) {
    Document *document = document_of(stream);
    document->state = DOCUMENT_OPEN;
    document->has_counts = false;
    document->part = stream->part = part;
    reading_watch(reading, DIALECT_VALGRIND_XML, WATCH_TO_THE_END);
}

static void begin_document(Reading *reading, Stream *stream, bool is_memcheck) {
    draft_close(reading, stream);
    leave_document(reading, stream);
    stream->states[DIALECT_VALGRIND_XML].end = leave_document;
    *document_of(stream) = (Document){.is_other_tool = !is_memcheck};
    open_document(reading, stream, valgrind_part_begin(reading, stream, is_memcheck));
    /* With XML, the leak check is full unless it is off. */
    part_at(reading, stream->part)->checked_leaks = true;
}

static void end_document(Reading *reading, Stream *stream, Document *document) {
    draft_close(reading, stream);
    const PartState *state = part_state(reading, document->part);
    /* All that shows --exit-on-first-error at work. */
    parts_flag(reading, document->part, state->host_errors && !document->has_counts ? PART_WAS_HALTED : 0);
    document->state = DOCUMENT_ENDED;
    document->end_line = reading->line->number;
    reading_unwatch(reading, DIALECT_VALGRIND_XML);
    if (stream->part != document->part)
        return;
    /* A test that has forked goes on. */
    int test = stream->test;
    valgrind_part_end(reading, stream, state->host_errors);
    stream->test = test;
    /* With --trace-children, a child's document lies inside its parent's. */
    if (stream->part >= 0 && part_state(reading, stream->part)->pid) {
        leave_document(reading, stream);
        open_document(reading, stream, stream->part);
    }
}

static void resume_document(Reading *reading, Stream *stream, Document *document) {
    judge_signal(reading, document, true);
    parts_unflag(reading, document->part, PART_HAS_ENDED);
    /* Among several processes, the tests since then may be another's. */
    if (!reading->streams || g_hash_table_size(reading->streams) <= 1)
        silence_adopt_tests(reading, document->part, document->end_line);
    open_document(reading, stream, document->part);
}

/* An open document with the same parent is not the parent's. Its process was killed, or has become this one by exec. */
static void read_parent(Reading *reading, int part, int parent_pid) {
    PartState *state = part_state(reading, part), *outer = state->outer >= 0 ? part_state(reading, state->outer) : NULL;
    state->parent_pid = parent_pid;
    if (!outer || !outer->pid || outer->parent_pid != parent_pid)
        return;
    outer->flags |= outer->pid == state->pid ? PART_HAS_ENDED : 0;
    state->outer = outer->outer;
}

/* The lines around the records say which tool ran, on what, and how. */
static void read_outside_records(Reading *reading, Document *document, Span line) {
    if (span_skip(&line, "<line>") && span_ends(line, "</line>")) {
        line.size -= strlen("</line>");
        valgrind_part_read_command(reading, document->part, line);
    } else if (span_is(line, "<arg>--leak-check=no</arg>")) {
        part_at(reading, document->part)->checked_leaks = false;
    } else if (span_starts(line, "<pid>")) {
        part_state(reading, document->part)->pid = span_int(line);
    } else if (span_starts(line, "<ppid>")) {
        read_parent(reading, document->part, span_int(line));
    }
    document->has_counts |= span_is(line, "<errorcounts>");
}

static bool starts_record(Span line) {
    return span_is(line, "<error>") || span_is(line, "<fatal_signal>");
}

/* valgrind writes each element of this depth on a line of its own. */
static void read_line(Reading *reading, Stream *stream, Document *document, Span line) {
    if (span_is(line, "</valgrindoutput>")) {
        end_document(reading, stream, document);
        return;
    }
    if (starts_record(line) && !document->is_other_tool)
        draft_open(reading, stream, read_draft);
    if (stream->draft.read != read_draft) {
        read_outside_records(reading, document, line);
        return;
    }
    draft_add_line(reading, &stream->draft, line);
    if (span_is(line, "</error>") || span_is(line, "</fatal_signal>"))
        draft_close(reading, stream);
}

/* A prefix or the program's own words may start the line. */
static Span from_first_tag(Span text) {
    static Pattern TAG = {".*?(?=</?[a-z_]++>)"};
    Match match;
    return span_from(text, pattern_match(&TAG, text, &match) ? span_end(match.groups[0]) : span_end(text));
}

static bool read_valgrind_xml(Reading *reading, Stream *stream, Span text) {
    static Pattern TOOL = {"<protocoltool>\\w++</protocoltool>"};
    Document *document = document_of(stream);
    text = span_trim(text);
    Span line = from_first_tag(text);
    if (pattern_match(&TOOL, line, NULL)) {
        begin_document(reading, stream, span_find(line, ">memcheck<"));
        return true;
    }
    if (document->state == DOCUMENT_ENDED && (starts_record(line) || span_is(line, "<state>FINISHED</state>")))
        resume_document(reading, stream, document);
    if (document->state != DOCUMENT_OPEN || !span_ends(line, ">"))
        return false;
    read_line(reading, stream, document, line);
    return true;
}

static bool may_have_tag(const Reading *reading G_GNUC_UNUSED, Span line) {
    return span_ends(span_trim(line), ">");
}

static const char *const KEYWORDS[] = {"<protocoltool>", "<error>", "<fatal_signal>", "<state>FINISHED", NULL};

const Dialect VALGRIND_XML_DIALECT = {KEYWORDS, read_valgrind_xml, .may_want = may_have_tag};

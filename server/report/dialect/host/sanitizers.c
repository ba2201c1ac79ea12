/* The reports of ASan, LSan, TSan, MSan and UBSan, which gcc and clang print alike. Only a record's first line names
 * its tool, so the lines after it are picked out of the program's own output by their form.
 *
 * Processes that fault at once, such as the ranks of an MPI job, all print their headlines before the first has
 * symbolized its stacks. So a stream keeps the headlines that still wait, and gives the stacks to the one that their
 * summary names. */
#include "base/hash.h"
#include "report/dialect/dialect.h"
#include "report/dialect/host/count.h"
#include "report/dialect/host/faults.h"
#include "report/dialect/host/frames.h"
#include "report/dialect/host/reader.h"
#include "report/findings.h"
#include "report/programs.h"
#include "report/silence.h"
#include "report/text/lead.h"

enum {
    WATCHED_LINES = 4096, /* other streams' lines may come between */
    MAX_IDLE_LINES = 200, /* of the program's own, which end a record */
    MAX_UBSAN_IDLE_LINES = 6,
    MAX_WAITING = 64,
};

#define UBSAN_WORDS ": runtime error: "
#define PID "==(?:[^=]{1,100}==)?\\d++== ?"
#define SANITIZER "(?<tool>\\w+Sanitizer)"

static Pattern HEADLINE = {"(?<lead>.{0,2000}?)(?|" PID "(?:ERROR|WARNING): " SANITIZER ": (?<headline>.++)"
                           "|WARNING: (?<tool>ThreadSanitizer): (?<headline>.+ \\(pid=\\d++\\)))"};
static Pattern LEAK = {"(?:Direct|Indirect) leak of \\d++ byte\\(s\\) in \\d++ object"};
static Pattern SUMMARY = {"SUMMARY: " SANITIZER ": (?:(?<leaked>\\d++ byte)|.*? (?<place>\\S+:\\d++)(?: in |$))?"};
static Pattern FAILURE = {
    "(?:.{0,2000}?(?:" PID "|(?=FATAL: )))?"
    "(?<failure>(?:(?:ERROR|FATAL): \\w+Sanitizer:? (?:failed to|unexpected memory|can ?not)"
    "|\\w+Sanitizer:? (?:CHECK failed|failed to(?! intercept)|has encountered a fatal|hard rss limit|nested bug|ERROR: Flag parsing)"
    "|ASan runtime does not come first|Your application is linked against incompatible ASan"
    "|Shadow memory range interleaves).*+)"};
/* What a tool says last: as it ends the program, or once the program has ended by itself. */
static Pattern HALT = {PID "ABORTING|Exiting$"};
static Pattern TSAN_END = {"ThreadSanitizer: reported \\d++ warning"};

/* A record's lines before its first frame. */
typedef struct {
    Draft lines;
    uint64_t hash; /* of those after the headline; see hash_line */
    Tool tool;
    int part;
    int program_part;  /* see programs.h; -1 if none */
    size_t place_size; /* of the "FILE:LINE:COLUMN: runtime error: " that starts UBSan's */
} Head;

typedef struct {
    GArray *heads; /* of Head, oldest first */
    Draft body;    /* from the first frame on */
    uint64_t body_hash;
    unsigned idle_lines;
    unsigned unsummarized; /* records that no summary has followed yet */
    int64_t last_line;
    int64_t pid;      /* of the latest headline; 0 if it showed none */
    bool awaits_leak; /* LeakSanitizer has announced some in `leak_part`, and none has come */
    int leak_part;
    Lead lead;
    Precedents precedents;
} Records;

static void records_clear(void *data) {
    Records *records = data;
    for (unsigned i = 0; i < records->heads->len; i++)
        g_free(g_array_index(records->heads, Head, i).lines.text);
    g_array_unref(records->heads);
    g_free(records->body.text);
}

static Head *head_at(const Records *records, unsigned index) {
    return &g_array_index(records->heads, Head, index);
}

static Span headline_of(const Head *head) {
    Span rest = {head->lines.text, head->lines.size}, line = {0};
    draft_next_line(&rest, &line);
    return span_from(line, line.at + head->place_size);
}

static void read_lines(HostReader *reader, Span lines) {
    for (Span line; draft_next_line(&lines, &line);) {
        NumberedFrame numbered;
        Frame *frame = NULL;
        if (!host_frame_is_numbered(line, &numbered))
            host_reader_take_detail(reader, line);
        else if ((frame = host_reader_add_frame(reader, numbered.is_first)))
            host_frame_read_numbered(reader->record, numbered.text, frame);
    }
}

static HostFault read_record(Reading *reading, HostReader *reader, const Head *head, const Draft *body, Span place) {
    if (place.size)
        host_frame_read_place(reader->record, place, &reader->place);
    read_lines(reader, span_between(span_end(headline_of(head)) + 1, head->lines.text + head->lines.size));
    read_lines(reader, (Span){body->text, body->size});
    host_reader_finish(reader);
    return host_fault_of_record(reading);
}

static void clear_known_faults(void *table) {
    g_hash_table_unref(*(GHashTable **)table);
}

/* Of HostFault, by the hash of a record's text. */
static GHashTable *known_faults(Reading *reading) {
    GHashTable **table = slot_state(&reading->states[DIALECT_HOST_SANITIZERS], sizeof(void *), clear_known_faults);
    if (!*table)
        *table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return *table;
}

/* Every process of a suite may print the same record, whose stacks are then read only once. */
static void read_or_recall(Reading *reading, Records *records, const Head *head, Span place) {
    HostReader reader;
    host_reader_begin(&reader, &reading->record, head->tool, headline_of(head));
    const Finding *facts = &reading->record.facts;
    uint64_t hash = hash_text(hash_number(hash_number(head->hash, records->body_hash), facts->tool), facts->error);
    void *key = GSIZE_TO_POINTER(hash_bytes(hash_number(hash, facts->kind), place.at, place.size));
    GHashTable *known = known_faults(reading);
    const HostFault *recalled = g_hash_table_lookup(known, key);
    HostPlace where = {head->lines.start, records->last_line, head->part};
    if (recalled && host_count_again(reading, &records->precedents, recalled, &where))
        return;
    HostFault fault = read_record(reading, &reader, head, &records->body, place);
    host_count(reading, &records->precedents, &fault, &where);
    if (!recalled && g_hash_table_size(known) < MAX_KNOWN_TEXTS)
        g_hash_table_insert(known, key, g_memdup2(&fault, sizeof fault));
}

/* Counts a head with the body, and forgets both. `place` is the summary's, for a record that has lost its stack. */
static void count_record(Reading *reading, Records *records, unsigned index, Span place) {
    Head *head = head_at(records, index);
    if (head->place_size)
        place = (Span){head->lines.text, head->place_size - strlen(UBSAN_WORDS)};
    read_or_recall(reading, records, head, place);
    if (head->program_part >= 0 && records->precedents.last->finding)
        findings_tie(reading, records->precedents.last->finding->parts, head->program_part);
    if (records->precedents.last->kind == KIND_CRASH)
        parts_flag(reading, head->part, PART_WAS_HALTED);
    draft_clear(reading, &head->lines);
    draft_clear(reading, &records->body);
    records->body_hash = 0;
    g_array_remove_index(records->heads, index);
}

static void count_all(Reading *reading, Records *records) {
    while (records->heads->len)
        count_record(reading, records, 0, (Span){0});
    leak_list_end(&records->precedents.leaks);
}

static void end_stream(Reading *reading, Stream *stream) {
    Records *records = stream->states[DIALECT_HOST_SANITIZERS].data;
    count_all(reading, records);
    if (records->awaits_leak)
        parts_flag(reading, records->leak_part, PART_HAS_MISSING);
    records->awaits_leak = false;
}

static Records *records_of(Stream *stream) {
    StateSlot *slot = &stream->states[DIALECT_HOST_SANITIZERS];
    Records *records = slot_state(slot, sizeof(Records), records_clear);
    if (!records->heads) {
        records->heads = g_array_new(false, false, sizeof(Head));
        slot->end = end_stream;
    }
    return records;
}

static void note_own_line(Reading *reading, Records *records) {
    records->idle_lines = 0;
    records->last_line = reading->line->number;
    reading_watch(reading, DIALECT_HOST_SANITIZERS, WATCHED_LINES);
}

/* A new headline ends the record before it, unless that one still waits for its stack. UBSan's may never get one. */
static void begin_record(Reading *reading, Stream *stream, Tool tool, Span line, size_t place_size) {
    Records *records = records_of(stream);
    unsigned count = records->heads->len;
    if (count && head_at(records, count - 1)->place_size)
        count_record(reading, records, count - 1, (Span){0});
    else if (records->body.size || count == MAX_WAITING)
        count_record(reading, records, 0, (Span){0});
    Head head = {.tool = tool, .part = silence_part_of(reading, stream), .place_size = place_size};
    /* The program that reached its exit was an earlier one. */
    parts_unflag(reading, head.part, PART_REACHED_EXIT);
    head.program_part = programs_part_of(reading, place_size ? reading->printing_pid : records->pid);
    head.lines.start = draft_start_here(reading, stream);
    draft_add_line(reading, &head.lines, line);
    if (head.lines.has_overflowed) {
        parts_flag(reading, head.part, PART_HAS_DROPPED);
        return;
    }
    g_array_append_val(records->heads, head);
    records->unsummarized++;
    note_own_line(reading, records);
}

static Tool tool_titled(Span title) {
    span_skip(&title, "HW");
    for (Tool tool = TOOL_UNKNOWN + 1; title.at && tool < TOOL_COUNT; tool++) {
        if (span_is(title, tool_info(tool)->title))
            return tool;
    }
    return TOOL_UNKNOWN;
}

/* The last word before `end`, less any dots of progress and what came before them. */
static const char *word_before(Span text, const char *end) {
    const char *start = end;
    while (start > text.at && start[-1] != ' ' && start[-1] != '\t')
        start--;
    Span word = span_between(start, end);
    const char *dots = span_find_last(word, "...");
    if (dots)
        return dots + strlen("...");
    return span_starts(word, "..") && word.size > 2 && g_ascii_isalnum(start[2]) ? start + strlen("..") : start;
}

/* Nothing parts a path from the program's words before it. A relative one is taken for the rest of a folder's name
 * with spaces, if an absolute path that names no file leads up to it: `/work/my job/a.c`. */
static const char *start_of_path(Span text, const char *last_word) {
    static Pattern RELATIVE = {"\\w[^\\s:/\\\\]*+[/\\\\]"};
    static Pattern FOLDER = {"(?:/|[A-Z]:\\\\)(?:[^\\t:,.]|\\.(?=\\S*[/\\\\]))++$"};
    enum { MAX_WORDS = 4 };
    if (last_word == text.at || !pattern_match(&RELATIVE, span_from(text, last_word), NULL))
        return last_word;
    const char *start = last_word;
    for (int i = 0; i < MAX_WORDS && start > text.at && start[-1] == ' '; i++) {
        start = word_before(text, start - 1);
        if (pattern_match(&FOLDER, span_between(start, last_word), NULL))
            return start;
    }
    return last_word;
}

/* Gives where in the line the record starts; NULL if none does. Go prints "runtime error" too, with no column. */
static const char *read_ubsan_line(Reading *reading, Stream *stream, Span text) {
    static Pattern LINE = {"(?:\\S+?(?::\\d++(?<column>:\\d++)?|\\(\\d++,\\d++\\))|<unknown>|\\(\\S+\\+0x[0-9a-f]++\\)"
                           "(?: \\(BuildId: \\w++\\))?): runtime error: (?<headline>.++)"};
    const char *words = span_find(text, UBSAN_WORDS);
    if (!words)
        return NULL;
    Span place = span_before(text, words);
    Span rest = span_from(text, word_before(text, span_find(place, " (BuildId") ?: words));
    /* As in an echoed `grep 'a.c:1:2: runtime error: ' log`. */
    bool is_quoted = strchr("'\"`", *rest.at);
    Match match;
    if (is_quoted || !pattern_match(&LINE, rest, &match))
        return NULL;
    Span line = span_from(text, start_of_path(text, rest.at)), headline = match_get(&match, "headline");
    if (!match_get(&match, "column").at && !fault_named_by(TOOL_UBSAN, headline))
        return NULL;
    begin_record(reading, stream, TOOL_UBSAN, line, headline.at - line.at);
    return line.at;
}

/* All that -fsanitize-minimal-runtime prints: "ubsan: add-overflow by 0x4011". */
static bool read_minimal_ubsan_line(Reading *reading, Stream *stream, Span text) {
    static Pattern CHECK = {MINIMAL_UBSAN_HEADLINE};
    if (!span_skip(&text, "ubsan: ") || !pattern_match(&CHECK, text, NULL))
        return false;
    begin_record(reading, stream, TOOL_UBSAN, text, 0);
    Records *records = records_of(stream);
    if (records->heads->len)
        count_record(reading, records, records->heads->len - 1, (Span){0});
    return true;
}

static void begin_leaks(Reading *reading, Stream *stream) {
    Records *records = records_of(stream);
    count_all(reading, records);
    records->awaits_leak = true;
    records->leak_part = silence_part_of(reading, stream);
}

static int64_t pid_in(Span line) {
    static Pattern NUMBER = {".{0,2000}?(?|==(?<pid>\\d++)==|\\(pid=(?<pid>\\d++)\\))"};
    Match match;
    return pattern_match(&NUMBER, line, &match) ? span_number(match_get(&match, "pid")) : 0;
}

/* Gives where in the line the record starts; NULL if none does. `text` is the line less its lead. */
static const char *read_headline(Reading *reading, Stream *stream, Span line, Span text) {
    Match match;
    if (pattern_match(&LEAK, text, NULL)) {
        begin_record(reading, stream, TOOL_LSAN, text, 0);
        records_of(stream)->awaits_leak = false;
        return text.at;
    }
    if (!pattern_match(&HEADLINE, line, &match))
        return read_minimal_ubsan_line(reading, stream, text) ? text.at : read_ubsan_line(reading, stream, line);
    Tool tool = tool_titled(match_get(&match, "tool"));
    Span headline = match_get(&match, "headline");
    records_of(stream)->pid = reading->programs ? pid_in(line) : 0;
    if (span_starts(headline, "detected memory leaks"))
        begin_leaks(reading, stream);
    else if (tool)
        begin_record(reading, stream, tool, headline, 0);
    return tool ? span_end(match_get(&match, "lead")) : NULL;
}

static unsigned find_summarized(const Records *records, Span summary) {
    for (unsigned i = 0; i < records->heads->len; i++) {
        const Head *head = head_at(records, i);
        const char *error = fault_named_by(head->tool, headline_of(head));
        if (error && span_find(summary, error))
            return i;
    }
    return 0;
}

static void read_summary(Reading *reading, Stream *stream, Span text, const Match *match) {
    Records *records = records_of(stream);
    records->last_line = reading->line->number;
    if (records->heads->len)
        count_record(reading, records, find_summarized(records, text), match_get(match, "place"));
    else if (!records->unsummarized)
        parts_flag(reading, silence_part_of(reading, stream), PART_HAS_MISSING);
    records->unsummarized -= records->unsummarized > 0;
    /* Only this line shows whether LeakSanitizer ran as a part of ASan. */
    silence_note_record(reading, tool_titled(match_get(match, "tool")), NULL);
    if (match_get(match, "leaked").at) {
        leak_list_end(&records->precedents.leaks);
        parts_flag(reading, silence_part_of(reading, stream), PART_REACHED_EXIT);
    }
    /* For the line that says whether the tool now ends the program. */
    reading_watch(reading, DIALECT_HOST_SANITIZERS, WATCHED_LINES);
}

/* A line that names a tool, but starts no record. */
static bool read_notice(Reading *reading, Stream *stream, Span text) {
    Match match;
    if (pattern_match(&SUMMARY, text, &match))
        read_summary(reading, stream, text, &match);
    else if (pattern_match(&FAILURE, text, &match))
        parts_fail(reading, silence_part_of(reading, stream), match_get(&match, "failure"));
    else if (pattern_match(&TSAN_END, text, NULL))
        parts_flag(reading, silence_part_of(reading, stream), PART_REACHED_EXIT);
    else
        return false;
    return true;
}

/* What a record's further line adds to its hash: a frame less its address, or only the form of a detail. 0 for a line
 * that is neither. */
static uint64_t hash_line(const Records *records, Span text) {
    NumberedFrame frame;
    if (host_frame_is_numbered(text, &frame) && (frame.is_first || records->body.size))
        return hash_bytes(frame.is_first, frame.text.at, frame.text.size);
    return host_detail_form(text);
}

static bool read_further_line(Reading *reading, Records *records, Span text) {
    static Pattern PROCESS = {PID};
    Match match;
    if (pattern_match(&PROCESS, text, &match))
        text = span_from(text, span_end(match.groups[0]));
    Head *newest = head_at(records, records->heads->len - 1);
    uint64_t hash = hash_line(records, text);
    if (!hash) {
        if (++records->idle_lines > (newest->place_size ? MAX_UBSAN_IDLE_LINES : MAX_IDLE_LINES))
            count_all(reading, records);
        return false;
    }
    bool is_of_body = records->body.size || span_starts(text, "#");
    draft_add_line(reading, is_of_body ? &records->body : &newest->lines, text);
    uint64_t *sum = is_of_body ? &records->body_hash : &newest->hash;
    *sum = hash_number(*sum, hash);
    note_own_line(reading, records);
    return true;
}

static bool read_keyword_line(Reading *reading, Stream *stream, Span line, Span text) {
    /* UBSan's lines are the ones that come in floods, and the patterns of the others are slow to fail. */
    const char *start = span_find(line, "Sanitizer") ? NULL : read_ubsan_line(reading, stream, line);
    if (!start && read_notice(reading, stream, text))
        return true;
    start = start ?: read_headline(reading, stream, line, text);
    if (start)
        lead_learn(&records_of(stream)->lead, line, start);
    return start;
}

static bool read_host_sanitizers(Reading *reading, Stream *stream, Span line) {
    line = span_trim(line);
    const Records *known = stream->states[DIALECT_HOST_SANITIZERS].data;
    Span text = known ? lead_skip(&known->lead, line) : line;
    if (reading_has_keyword(reading, DIALECT_HOST_SANITIZERS) && read_keyword_line(reading, stream, line, text))
        return true;
    Records *records = stream->states[DIALECT_HOST_SANITIZERS].data;
    if (!records)
        return false;
    if (pattern_match(&HALT, text, NULL) && (*text.at == '=' || records->last_line + 1 == reading->line->number)) {
        if (records->body.size)
            count_record(reading, records, 0, (Span){0});
        parts_flag(reading, silence_part_of(reading, stream), PART_WAS_HALTED);
        return true;
    }
    return records->heads->len && read_further_line(reading, records, text);
}

const Dialect HOST_SANITIZERS_DIALECT = {(const char *const[]){"Sanitizer", UBSAN_WORDS, "irect leak of ", "==ABORTING",
                                                               "ubsan: ", "ASan runtime", "Shadow memory range", NULL},
                                         read_host_sanitizers};

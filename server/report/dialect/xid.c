/* The driver's lines in the kernel log:
 *   NVRM: Xid (PCI:0000:41:00): 31, pid=7, name=app, Ch 00000008, intr 00000000. MMU Fault: … */
#include "report/xid.h"
#include "base/hash.h"
#include "report/dialect/dialect.h"
#include "report/findings.h"

enum { XID_SM_EXCEPTION = 13, XID_CHANNEL_STOPPED = 43, XID_CHANNEL_REMOVED = 45, XID_RECOVERY = 154 };

static Pattern XID = {
    "NVRM: Xid \\([^)]{0,40}\\): (?<number>\\d{1,4}),? ?(?:pid=[^,]*+, )?(?:name=(?<name>[^,]*+), )?(?<rest>.*)"};
static Pattern WARP_EXCEPTION = {".{0,80}?Warp Exception on \\([^)]*+\\): (?<what>.+)"};
static Pattern MMU_FAULT = {".{0,200}? faulted @ (?<address>0x[0-9a-f_]++)\\."
                            "(?: Fault is of type (?<what>\\w++) ACCESS_TYPE_(?<access>\\w++))?"};

/* What is left of the text without the channel before it and the registers after it, which differ from time to time. */
static Pattern WORDS = {"(?:\\w++ (?:0x)?[0-9a-f]{8}\\b[,. ]*+|errorString )*+"
                        "(?<what>.{0,120}?)[ .,:(]*+(?:\\b0x|\\b[0-9a-f]{8}\\b|\\bXC\\d|$)"};

/* The stream's latest record, if that was an Xid that stopped a program. */
static Finding *last_fatal_xid(const Stream *stream) {
    Finding *last = stream->last_counter && stream->last_counter->ends_context ? stream->last_counter->finding : NULL;
    return last && last->error && g_str_has_prefix(last->error, "Xid ") ? last : NULL;
}

/* The further lines of one error, and the clean-up after any. */
static bool follows_on(int number) {
    return number == XID_SM_EXCEPTION || number == XID_CHANNEL_STOPPED || number == XID_CHANNEL_REMOVED ||
           number == XID_RECOVERY;
}

static void add_further_line(Reading *reading, Finding *finding, Span line) {
    if (finding->count > 1 || strlen(finding->details) + line.size >= DETAILS_MAX_SIZE / 4)
        return;
    g_autofree char *details = g_strdup_printf("%s\n%.*s", finding->details, (int)line.size, line.at);
    finding->details = reading_keep_span(reading, span_of(details), DETAILS_MAX_SIZE);
}

static bool is_harmless(int number, Span rest) {
    const Xid *xid = xid_numbered(number);
    return span_find(rest, "Nonfatal") || (xid && xid->is_harmless && !span_find(rest, "caused by"));
}

static void set_message(Record *record, int number, Span what, Span name) {
    g_string_printf(record->scratch, "Xid %d", number);
    record->facts.error = record_text(record, span_of(record->scratch->str));
    if (what.size)
        g_string_append_len(g_string_append(record->scratch, ": "), what.at, what.size);
    if (name.size && !span_starts(name, "<"))
        g_string_append_len(g_string_append(record->scratch, " in "), name.at, name.size);
    record_set_message(record, (Span){record->scratch->str, record->scratch->len});
}

static bool count_xid(Reading *reading, const RecordStart *at, Span text) {
    const char *start = span_find(text, "NVRM: Xid");
    Match xid, detail;
    if (!start || !pattern_match(&XID, text = span_trim(span_from(text, start)), &xid))
        return false;
    int number = span_number(match_get(&xid, "number"));
    Span rest = match_get(&xid, "rest");
    bool has_detail = pattern_match(&WARP_EXCEPTION, rest, &detail) || pattern_match(&MMU_FAULT, rest, &detail);
    Finding *last = last_fatal_xid(at->stream);
    if (!has_detail && last && follows_on(number)) {
        add_further_line(reading, last, text);
        return true;
    }

    Record *record = &reading->record;
    record_reset(record);
    record->facts.kind = KIND_HARDWARE_EXCEPTION;
    record->printer = PRINTER_KERNEL_LOG;
    record->ends_context = !is_harmless(number, rest);
    record->facts.severity = record->ends_context ? "error" : "warning";
    if (has_detail)
        record_take(record, &detail);
    bool has_words = has_detail || pattern_match(&WORDS, rest, &detail);
    set_message(record, number, has_words ? match_get(&detail, "what") : (Span){0}, match_get(&xid, "name"));
    record_add_detail(record, text);
    /* One error may print many lines under its number. */
    record->variant = has_detail ? hash_text(hash_text(0, record->facts.message), record->facts.access)
                                 : hash_number(number, record->ends_context);
    Counter *counter = findings_learn(reading, at, record->facts.kind, record->variant);
    findings_count(reading, at, counter, findings_wants_sample(counter) ? &record->sample : NULL);
    return true;
}

static void read_draft(Reading *reading, Stream *stream) {
    count_xid(reading, &stream->draft.start, (Span){stream->draft.text, stream->draft.size});
}

/* A line that fills a console waits for its rest, which has no stamp of the kernel's. */
static bool read_xid(Reading *reading, Stream *stream, Span text) {
    Span line = reading->line->text;
    bool is_start = reading_has_keyword(reading, DIALECT_XID), is_full = is_console_width(line.size);
    bool is_open = stream->draft.read == read_draft;
    bool is_rest = is_open && !is_start && !span_find(line, "] ") && !span_find(line, " kernel: ");
    if (is_open && !is_rest)
        draft_close(reading, stream);
    if (!is_rest && !is_start)
        return false;
    if (is_start && !is_full) {
        RecordStart start = draft_start_here(reading, stream);
        return count_xid(reading, &start, text);
    }
    if (is_start)
        draft_open(reading, stream, read_draft);
    char *room = draft_extend(reading, &stream->draft, line.size);
    if (room)
        memcpy(room, line.at, line.size);
    if (is_full)
        reading_watch(reading, DIALECT_XID, 1);
    else
        draft_close(reading, stream);
    return true;
}

const Dialect XID_DIALECT = {(const char *const[]){"NVRM: Xid", NULL}, read_xid};

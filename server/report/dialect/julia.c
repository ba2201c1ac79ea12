/* CUDA.jl. A kernel that throws prints this, with its own stack only under `julia -g2`:
 *
 *   ERROR: a BoundsError was thrown during kernel execution on thread (33, 1, 1) in block (2, 1, 1).
 *   Out-of-bounds array access
 *   Stacktrace:
 *    [1] smooth! at /src/smooth.jl:12
 *
 * The host then throws a KernelException, or a CUDA error after a real fault, with the stack that noticed it:
 *
 *    [3] step(x::CuArray{Float32, 1})
 *      @ Main /src/smooth.jl:30
 *
 * "[3]" looks like the label of a rank, so frames are taken from the whole line, whichever stream it went to. */
#include "base/hash.h"
#include "report/dialect/dialect.h"
#include "report/dialect/error_line.h"
#include "report/dialect/frame_list.h"
#include "report/dialect/process.h"
#include "report/findings.h"

#define KERNEL_EXCEPTION "KernelException"

enum { MAX_IDLE_LINES = 4, MAX_TEXT_SIZE = 300 };

typedef struct {
    bool is_open, is_on_device;
    ErrorPlace place;
    const char *error;
    char message[MAX_TEXT_SIZE], function[MAX_TEXT_SIZE]; /* of a frame whose place is on the next line */
    Sample sample;
    FrameList frames;
    int64_t last_line, frame_number;
    uint64_t thrown; /* KernelExceptions so far. They don't stick, so each is a fault of its own. */
} Exception;

static void clear_exception(void *exception) {
    frame_list_clear(&((Exception *)exception)->frames);
}

static Exception *exception_of(Reading *reading) {
    return slot_state(&reading->states[DIALECT_JULIA], sizeof(Exception), clear_exception);
}

/* With its own stack, the kernel's exception is a failed assert. */
static void count_assert(Reading *reading, const Exception *exception) {
    Record *record = &reading->record;
    record->facts.kind = KIND_ASSERT;
    record->printer = PRINTER_ASSERTION;
    record->ends_context = true;
    frame_list_copy(&exception->frames, record, STACK_DEVICE);
    bare_faults_count(reading, &exception->place, &exception->sample);
}

static void close_exception(Reading *reading) {
    Exception *exception = reading->states[DIALECT_JULIA].data;
    if (!exception || !exception->is_open)
        return;
    Record *record = &reading->record;
    record_reset(record);
    record_set_message(record, span_of(exception->message));
    if (exception->is_on_device && !frame_list_is_empty(&exception->frames)) {
        count_assert(reading, exception);
    } else {
        record->facts.error = exception->error;
        frame_list_copy(&exception->frames, record, STACK_HOST);
        bare_faults_note(reading, &(ProgramError){exception->place});
    }
    exception->is_open = false;
    frame_list_clear(&exception->frames);
}

static Exception *open_exception(Reading *reading, Stream *stream, const char *error, Span message) {
    close_exception(reading);
    Exception *exception = exception_of(reading);
    *exception = (Exception){.is_open = true,
                             .place = process_place(reading, stream),
                             .error = error,
                             .last_line = reading->line->number,
                             .thrown = exception->thrown};
    span_copy(exception->message, sizeof exception->message, message);
    if (g_str_equal(error, KERNEL_EXCEPTION))
        exception->place.process = hash_number(exception->place.process, exception->thrown);
    reading_watch(reading, DIALECT_JULIA, MAX_IDLE_LINES);
    return exception;
}

static bool read_start(Reading *reading, Stream *stream, Span text) {
    static Pattern THROWN = {".{0,200}?ERROR: (?<what>an? [\\w -]{1,60}? was thrown) during kernel execution"
                             "(?: on thread \\((?<thread>[\\d, ]++)\\) in block \\((?<block>[\\d, ]++)\\))?\\.?$"};
    static Pattern ON_HOST = {"(?:[^`]{0,200}?: )?(?<what>" KERNEL_EXCEPTION
                              ": exception thrown during kernel execution)"};
    Match match;
    const StickyError *error = span_find(text, " (code ") ? error_line_read(text) : NULL;
    if (error) {
        open_exception(reading, stream, error->name, text);
    } else if (pattern_match(&THROWN, text, &match)) {
        Exception *exception = open_exception(reading, stream, KERNEL_EXCEPTION, match_get(&match, "what"));
        exception->is_on_device = true;
        record_reset(&reading->record);
        record_take(&reading->record, &match);
        exception->sample = reading->record.sample;
    } else if (pattern_match(&ON_HOST, text, &match)) {
        open_exception(reading, stream, KERNEL_EXCEPTION, match_get(&match, "what"))->thrown++;
    } else {
        return false;
    }
    return true;
}

static void add_frame(Exception *exception, Span function, const Match *match) {
    Span file = match_get(match, "file");
    /* Julia prints its own Base like this, and the user's files with their whole path. */
    Span module = span_of(span_starts(file, "./") && span_ends(file, ".jl") ? "julia" : "");
    /* The first word of a name with a space would be taken for a C++ return type. */
    function = span_is(function, "top-level scope") ? span_of("<top-level>") : function;
    frame_list_add_outer(&exception->frames, (FrameText){function, file, match_get(match, "line"), module});
}

/* False if the line is no frame. Older versions print each frame once for every thread. */
static bool read_frame(Exception *exception, Span line) {
    static Pattern NUMBERED = {"(?:.{0,200}?\\s)?\\[(?<number>\\d++)\\] (?<function>[^(].*?|\\(.*?\\))(?:\\(.*?)?"
                               "(?: at (?<file>\\S+):(?<line>\\d++).*)?$"};
    static Pattern PLACE = {"(?:.{0,200}?\\s)?@ (?:[\\w.]++ )?(?<file>\\S+):(?<line>\\d++)"};
    Match match;
    if (*exception->function && pattern_match(&PLACE, line, &match)) {
        add_frame(exception, span_of(exception->function), &match);
        *exception->function = '\0';
        return true;
    }
    if (!pattern_match(&NUMBERED, line, &match))
        return false;
    int64_t number = span_number(match_get(&match, "number"));
    if (number <= exception->frame_number)
        return true;
    exception->frame_number = number;
    if (match_get(&match, "file").at)
        add_frame(exception, match_get(&match, "function"), &match);
    else
        span_copy(exception->function, sizeof exception->function, match_get(&match, "function"));
    return true;
}

static bool read_julia(Reading *reading, Stream *stream, Span text) {
    text = span_trim(text);
    if (reading_has_keyword(reading, DIALECT_JULIA) && read_start(reading, stream, text))
        return true;
    Exception *exception = exception_of(reading);
    int64_t distance = reading->line->number - exception->last_line;
    if (!exception->is_open || distance > MAX_IDLE_LINES)
        return false;
    if (read_frame(exception, span_trim(reading->line->text))) {
        exception->last_line = reading->line->number;
        reading_watch(reading, DIALECT_JULIA, MAX_IDLE_LINES);
    } else if (exception->is_on_device && !exception->frame_number && distance == 1 && text.size &&
               !span_find(text, "tacktrace") && !span_find(text, "debug level")) {
        size_t used = strlen(exception->message);
        g_snprintf(exception->message + used, MAX_TEXT_SIZE - used, ": %.*s", (int)MIN(text.size, MAX_TEXT_SIZE),
                   text.at);
    }
    return false;
}

const Dialect JULIA_DIALECT = {(const char *const[]){"during kernel execution", " (code 7", " (code 2", NULL},
                               read_julia, close_exception};

#include "report/parts.h"

#include "report/silence.h"
#include "report/streams.h"
#include "report/tests.h"
#include "tools/command.h"

enum { COMMAND_MAX_SIZE = 2048, EXCERPT_MAX_SIZE = 200, FAILURE_MAX_SIZE = 300 };

bool parts_exit_is_kill(int status) {
    enum { TIMED_OUT = 124, FIRST_SIGNAL = 129, LAST_SIGNAL = 159, LAST_STATUS = 255 };
    return status < 0 || status > LAST_STATUS || status == TIMED_OUT ||
           (status >= FIRST_SIGNAL && status <= LAST_SIGNAL);
}

void parts_init(Reading *reading) {
    reading->part_states = g_array_new(false, true, sizeof(PartState));
}

bool parts_awaits_banner(const Stream *stream) {
    return stream->command.text && stream->command.used_line != stream->command.line;
}

bool parts_note_command(Reading *reading, Stream *stream, Span line, bool was_run) {
    line = span_trim(line);
    g_autofree char *text = g_utf8_make_valid(line.at, MIN(line.size, COMMAND_MAX_SIZE));
    Command command;
    /* Without a prompt, the sanitizer's name in the middle of a line is prose. */
    bool is_call = command_read(text, &command) && command.is_gpu_tool && (was_run || command.starts_line);
    g_free(command.name);
    if (!is_call)
        return false;
    /* CI systems print a step's whole script before they run any of it. */
    stream->command.is_doubtful = !was_run && parts_awaits_banner(stream) &&
                                  (stream->command.is_doubtful || !g_str_equal(stream->command.text, text));
    g_free(stream->command.text);
    stream->command.text = g_steal_pointer(&text);
    stream->command.line = reading->line->number;
    return true;
}

/* The stream of the launcher whose ranks this stream is one of. */
static Stream *outer_stream(Reading *reading, const Stream *stream) {
    char label[LABEL_MAX_SIZE];
    g_strlcpy(label, stream->label, strcspn(stream->label, "/") + 2);
    Stream *outer = stream_find(reading, label);
    return outer && outer != stream ? outer : &reading->root;
}

/* A command serves the next banner of its own stream, or else the next of each rank that it launched. */
static void take_command(Reading *reading, Stream *stream, PartState *state, Part *part) {
    Stream *holder = stream->command.text ? stream : outer_stream(reading, stream);
    if (!holder->command.text || stream->command.used_line == holder->command.line)
        return;
    stream->command.used_line = holder->command.used_line = holder->command.line;
    Command command;
    if (holder->command.is_doubtful || reading_is_full(reading) || !command_read(holder->command.text, &command))
        return;
    part->command = reading_keep(reading, holder->command.text);
    part->name = reading_keep(reading, command.name);
    part->tool = command.tool;
    state->flags |= command.skips_kernels ? PART_IS_FILTERED : 0;
    g_free(command.name);
}

static void append_part(Reading *reading, PartState state, Part part) {
    g_array_append_val(reading->part_states, state);
    g_array_append_val(reading->report->parts, part);
}

static int add_part(Reading *reading, Stream *stream, int64_t line) {
    if (reading->part_states->len == REPORT_MAX_PARTS) {
        reading->has_overflowed = true;
        return stream->part = stream->last_part = REPORT_MAX_PARTS - 1;
    }
    PartState state = {.outer = -1, .ctest = tests_ctest_of(reading, stream)};
    Part part = {.log_line = line, .errors = -1};
    const char *earlier_command = stream->command.text;
    take_command(reading, stream, &state, &part);
    part.is_ctest_test = state.ctest >= 0;
    tests_note_output(reading, state.ctest);
    if (part.is_ctest_test)
        part.name = test_at(reading, state.ctest)->name;
    /* Ranks without labels print their banners together, and later their summaries. */
    bool follows_command = earlier_command && part.command;
    if (stream->part >= 0 && part_state(reading, stream->part)->flags & PART_HAS_BANNER && !follows_command)
        state.outer = stream->part;
    append_part(reading, state, part);
    return stream->part = stream->last_part = reading->part_states->len - 1;
}

void parts_begin(Reading *reading, Stream *stream, unsigned flags) {
    if (stream != &reading->root)
        reading->last_labelled = stream;
    if (stream->part >= 0 && part_state(reading, stream->part)->flags & PART_IS_DOUBTFUL) {
        PartState *state = part_state(reading, stream->part);
        state->flags = (state->flags & PART_IS_FILTERED) | flags;
        state->failure = NULL;
        take_command(reading, stream, state, part_at(reading, stream->part));
        part_at(reading, stream->part)->log_line = reading->line->number;
        return;
    }
    int index = add_part(reading, stream, reading->line->number);
    part_state(reading, index)->flags |= flags;
    stream->test = -1;
}

int parts_add_unbound(Reading *reading, unsigned flags) {
    if (reading->part_states->len < REPORT_MAX_PARTS)
        append_part(reading, (PartState){.outer = -1, .ctest = -1}, (Part){.log_line = 1, .errors = -1});
    else
        reading->has_overflowed = true;
    int part = reading->part_states->len - 1;
    part_state(reading, part)->flags |= flags;
    return part;
}

void parts_name_by_program(Reading *reading, int part, Span program) {
    if (part_at(reading, part)->name || reading_is_full(reading))
        return;
    g_autofree char *text = g_utf8_make_valid(program.at, MIN(program.size, COMMAND_MAX_SIZE));
    g_autofree char *name = command_name(text);
    part_at(reading, part)->name = reading_keep(reading, name);
}

/* `fill: ` before a banner was the program's unfinished line, if no other line of the sanitizer has a label. Gives the
 * stream that it was taken for; NULL if there is none. */
static Stream *find_false_label(const Reading *reading) {
    Stream *last = reading->last_labelled;
    if (!last || last->marked_lines != 1 || last->part < 0 ||
        !(part_state(reading, last->part)->flags & PART_HAS_BANNER))
        return NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, reading->streams);
    for (void *stream; g_hash_table_iter_next(&iterator, NULL, &stream);)
        if (stream != last && ((Stream *)stream)->marked_lines)
            return NULL;
    return last;
}

int parts_open_around(const Reading *reading, const Stream *stream) {
    if (stream->part >= 0 || reading->root.part >= 0)
        return stream->part >= 0 ? stream->part : reading->root.part;
    const Stream *labelled = stream == &reading->root ? find_false_label(reading) : NULL;
    return labelled ? labelled->part : -1;
}

int parts_current(Reading *reading, Stream *stream, int64_t line) {
    Stream *labelled = stream->part < 0 && stream == &reading->root ? find_false_label(reading) : NULL;
    if (labelled) {
        stream->part = stream->last_part = labelled->part;
        labelled->part = labelled->last_part = -1;
        labelled->marked_lines = 0;
        silence_adopt_tests(reading, stream->part, part_at(reading, stream->part)->log_line);
    }
    if (stream->part < 0)
        add_part(reading, stream, line);
    part_state(reading, stream->part)->flags &= ~PART_IS_DOUBTFUL;
    return stream->part;
}

void parts_end(Reading *reading, Stream *stream, int64_t errors, int64_t printed) {
    int index = parts_current(reading, stream, reading->line->number);
    PartState *state = part_state(reading, index);
    part_at(reading, index)->errors = errors;
    state->flags |= PART_HAS_ENDED | (errors > printed ? PART_HIT_PRINT_LIMIT : 0);
    state->flags |= printed > 0 && (uint64_t)printed > state->records ? PART_HAS_MISSING : 0;
    stream->last_part = index;
    stream->part = state->outer;
    stream->test = -1;
    /* Records that this summary doesn't count are those of another rank. */
    if (state->outer >= 0 && printed >= 0 && state->records > (uint64_t)printed) {
        PartState *outer = part_state(reading, state->outer);
        outer->records += state->records - printed;
        outer->leaks += state->leaks;
        outer->flags |= state->flags & (PART_HAS_FAULTED | PART_HAS_FINDINGS);
    }
}

static unsigned *flags_of(Reading *reading, int part) {
    return part == PART_UNPLACED ? &reading->unplaced.flags : &part_state(reading, part)->flags;
}

void parts_flag(Reading *reading, int part, unsigned flags) {
    *flags_of(reading, part) |= flags;
}

void parts_unflag(Reading *reading, int part, unsigned flags) {
    *flags_of(reading, part) &= ~flags;
}

void parts_fail(Reading *reading, int part, Span words) {
    parts_flag(reading, part, PART_IS_UNCHECKED);
    const char **failure = part == PART_UNPLACED ? &reading->unplaced.failure : &part_state(reading, part)->failure;
    if (!*failure && !reading_is_full(reading))
        *failure = reading_keep_span(reading, words, FAILURE_MAX_SIZE);
}

void parts_add_unreadable(Reading *reading, const RecordStart *start, Span text) {
    int index = parts_current(reading, start->stream, start->line);
    part_state(reading, index)->flags |= PART_HAS_UNREADABLE;
    part_state(reading, index)->records++;
    Report *report = reading->report;
    if (report->unreadable_records++ >= MAX_EXCERPTS)
        return;
    if (!report->unreadable)
        report->unreadable = g_array_new(false, false, sizeof(Excerpt));
    Excerpt excerpt = {start->line, text.size ? reading_keep_span(reading, text, EXCERPT_MAX_SIZE) : ""};
    g_array_append_val(report->unreadable, excerpt);
}

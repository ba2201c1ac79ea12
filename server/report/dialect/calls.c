/*
 * The marked lines with which ci.sh, or anyone else, says what it knows of each call of a tool (docs/calls.md):
 *
 *     ##warpwatch 5f3a call
 *     ##warpwatch 5f3a command compute-sanitizer --tool racecheck build/solver
 *     ##warpwatch 5f3a exit 0
 *     ========= COMPUTE-SANITIZER
 *     ========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)
 *     ##warpwatch 5f3a end
 *
 * The other dialects read the lines between as ever, and at `end` the parts that they have opened get the call's facts.
 * Within a call only lines with its own key count, so a program's output can't pass for one.
 */
#include "report/dialect/dialect.h"
#include "report/parts.h"
#include "report/programs.h"
#include "report/silence.h"
#include "report/streams.h"
#include "report/tests.h"
#include "tools/command.h"

#define MARK "##warpwatch "

enum {
    DRIVER_MAX_SIZE = 64,
    KEY_MAX_SIZE = 64,
    COMMAND_MAX_SIZE = 16 << 10,
    VERSION_MAX_SIZE = 40,
    REASON_MAX_SIZE = 300,
    SUPPRESSIONS_MAX_SIZE = 1 << 20
};

typedef struct {
    char key[KEY_MAX_SIZE + 1]; /* "" outside a call */
    unsigned first_part;
    int test; /* -1 unless the call is a test of CTest */
    int64_t line;
    const char *command, *version;
    const char *why_unchecked; /* NULL unless some of its tools' output was out of reach */
    RunFacts facts;
    bool is_watched; /* its `seen` lines are all that is known of how the calls beneath it were made */
    bool is_wrapper, has_log_file, has_suppressions, lacks_runtime, was_skipped;
} OpenCall;

typedef struct {
    OpenCall call;
    GString *suppressions;         /* the latest, which a later call may name as its own too */
    const char *kept_suppressions; /* the report's copy of them; NULL until a call has ended with them */
    GPtrArray *seen;               /* the commands of those lines, kept in the report */
    unsigned first_unwatched;      /* the first part since the last watched call */
    bool has_trouble;              /* an earlier call of a tool found something, or failed */
} Calls;

static void clear_calls(void *data) {
    Calls *calls = data;
    if (calls->suppressions)
        g_string_free(calls->suppressions, true);
    g_clear_pointer(&calls->seen, g_ptr_array_unref);
}

/* No record, part, test or label reaches from one call into the next. */
static void reset_streams(Reading *reading) {
    Stream *root = &reading->root;
    streams_close(reading, "");
    stream_end(reading, root);
    g_clear_pointer(&root->command.text, g_free);
    root->part = root->last_part = root->test = root->ctest = -1;
    root->last_counter = NULL;
    reading->printing_pid = 0;
}

static void begin_call(Reading *reading, OpenCall *call, Span key) {
    reset_streams(reading);
    reading->has_calls = true;
    *call = (OpenCall){.first_part = reading->part_states->len, .test = -1, .line = reading->line->number};
    memcpy(call->key, key.at, key.size);
}

static bool is_quiet(const Call *of_tool) {
    return call_option(of_tool, "--quiet") || call_option(of_tool, "-q");
}

static void leave_unchecked(Reading *reading, int part, const char *why) {
    part_state(reading, part)->flags |= PART_IS_UNCHECKED;
    part_state(reading, part)->failure = why;
}

/* A tool that has printed nothing has either been told not to, or never got to check anything. */
static void add_wordless_part(Reading *reading, const OpenCall *call, const Call *of_tool) {
    int part = parts_current(reading, &reading->root, call->line);
    if (!is_quiet(of_tool))
        leave_unchecked(reading, part, "it printed no banner; see the log for why");
}

/* With --quiet, the exit code stands for the summary, and only the count of records shows a print limit. */
static void end_quiet_part(PartState *state, const OpenCall *call, const Call *of_tool) {
    if (state->flags & (PART_HAS_ENDED | PART_IS_SILENT) || !call->facts.has_exit_code ||
        parts_exit_is_kill(call->facts.exit_code))
        return;
    const char *given = call_option(of_tool, "--print-limit");
    uint64_t limit = given ? g_ascii_strtoull(given, NULL, 10) : DEFAULT_PRINT_LIMIT;
    state->flags |= PART_HAS_ENDED | (limit && state->records >= limit ? PART_HIT_PRINT_LIMIT : 0);
}

static bool is_other_descriptor(const char *number) {
    return number && !g_str_equal(number, "1") && !g_str_equal(number, "2");
}

/* Without its log file, a quiet tool's silence says nothing. */
static void check_log_file(Reading *reading, const OpenCall *call, const Call *of_tool) {
    bool has_log_elsewhere = call_option(of_tool, "--log-file") || call_option(of_tool, "--xml-file") ||
                             call_option(of_tool, "--log-socket") || call_option(of_tool, "--xml-socket") ||
                             is_other_descriptor(call_option(of_tool, "--log-fd")) ||
                             is_other_descriptor(call_option(of_tool, "--xml-fd"));
    if (has_log_elsewhere && !call->has_log_file &&
        !(part_state(reading, call->first_part)->flags & (PART_HAS_BANNER | PART_IS_XML)))
        leave_unchecked(reading, call->first_part, "its log file was not found where the CI script ran");
}

static void add_part_of_command(Reading *reading, const OpenCall *call) {
    int part = parts_current(reading, &reading->root, call->line);
    part_state(reading, part)->flags |= PART_HAS_ENDED;
    part_at(reading, part)->name = "the command itself";
}

/* The programs beneath a script have no output of their own, so they prove no more than it does. */
static void leave_call_unchecked(Reading *reading, const OpenCall *call) {
    if (reading->part_states->len == call->first_part)
        add_part_of_command(reading, call);
    for (unsigned i = 0; i < reading->part_states->len; i++)
        if (i >= call->first_part || part_at(reading, i)->is_beneath_script)
            leave_unchecked(reading, i, call->why_unchecked);
}

/* A script that fails although all its tools did well has probably not got to the rest of them. */
static void add_wrapper_part(Reading *reading, const Calls *calls) {
    const RunFacts *facts = &calls->call.facts;
    bool is_explained = facts->exit_code == 0 || (calls->has_trouble && !parts_exit_is_kill(facts->exit_code));
    if (!is_explained && calls->call.first_part > 0)
        add_part_of_command(reading, &calls->call);
}

static void describe_part(Reading *reading, const char *line, int index) {
    Command command;
    if (!command_read(line, &command))
        return;
    g_autofree char *name = command.name;
    Part *part = part_at(reading, index);
    part->command = line;
    part->program = reading_keep(reading, name);
    if (part_state(reading, index)->ctest < 0)
        part->name = part->program;
    part->tool = command.tool ?: command.is_gpu_tool ? TOOL_DEFAULT : part->tool;
    part_state(reading, index)->flags |= command.skips_kernels ? PART_IS_FILTERED : 0;
}

/* Suppressions that don't fit count as not recorded, which proves less than any file would. */
static const char *keep_suppressions(Reading *reading, Calls *calls) {
    if (!calls->call.has_suppressions || !calls->suppressions || calls->suppressions->len > SUPPRESSIONS_MAX_SIZE)
        return NULL;
    if (!calls->kept_suppressions && !reading_is_full(reading))
        calls->kept_suppressions =
            reading_keep_span(reading, (Span){calls->suppressions->str, calls->suppressions->len}, SIZE_MAX);
    return calls->kept_suppressions;
}

static void give_facts(Reading *reading, Calls *calls, int index) {
    const OpenCall *call = &calls->call;
    PartState *state = part_state(reading, index);
    state->call_line = call->line;
    state->facts = call->facts;
    part_at(reading, index)->version = call->version;
    part_at(reading, index)->suppressions = keep_suppressions(reading, calls);
    calls->has_trouble |= call->facts.exit_code != 0 || state->flags & PART_HAS_FINDINGS;
}

/* The part that the `tool` line opened has no summary to close it. */
static void end_silent_part(Reading *reading, const OpenCall *call) {
    PartState *state = part_state(reading, call->first_part);
    silence_adopt_tests(reading, call->first_part, call->line);
    if (call->lacks_runtime && !(state->flags & PART_HAS_FINDINGS))
        leave_unchecked(reading, call->first_part, "no program that ran has its runtime; build with -fsanitize");
    if (call->command)
        describe_part(reading, call->command, call->first_part);
}

static bool runs_gpu_tool(const char *line) {
    Command command;
    command_read(line, &command);
    g_free(command.name);
    return command.is_gpu_tool;
}

static bool is_undescribed(const Reading *reading, unsigned index) {
    const Part *part = part_at(reading, index);
    return part_state(reading, index)->flags & PART_HAS_BANNER && !part->command &&
           tool_family(part->tool) != FAMILY_HOST;
}

/* Calls that passed the shim by are those that were seen, in order, if none was missed. */
static void describe_seen_parts(Reading *reading, Calls *calls) {
    g_autoptr(GPtrArray) seen = g_steal_pointer(&calls->seen);
    unsigned first = calls->first_unwatched, count = 0, next = 0;
    calls->first_unwatched = reading->part_states->len;
    for (unsigned i = first; i < reading->part_states->len; i++)
        count += is_undescribed(reading, i);
    bool saw_all = seen && seen->len == count;
    bool command_shows_options = runs_gpu_tool(calls->call.command ?: "");
    for (unsigned i = first; i < reading->part_states->len; i++) {
        if (!is_undescribed(reading, i))
            continue;
        if (saw_all)
            describe_part(reading, seen->pdata[next++], i);
        else
            part_at(reading, i)->has_unknown_options = !command_shows_options;
    }
}

static TestResult test_result(const OpenCall *call) {
    if (call->was_skipped || !call->facts.has_exit_code)
        return TEST_SKIPPED;
    return call->facts.exit_code ? TEST_FAILED : TEST_PASSED;
}

static void end_call(Reading *reading, Calls *calls) {
    OpenCall *call = &calls->call;
    streams_close(reading, "");
    stream_end(reading, &reading->root);
    g_autoptr(GArray) in_command = command_calls(call->command ?: "");
    const Call *of_tool = in_command->len == 1 ? &g_array_index(in_command, Call, 0) : NULL;
    bool runs_tool = of_tool && of_tool->runner && of_tool->has_program && !call->is_wrapper;
    if (reading->part_states->len > call->first_part) {
        if (call->facts.tool)
            end_silent_part(reading, call);
    } else if (runs_tool) {
        add_wordless_part(reading, call, of_tool);
    } else if (call->is_wrapper) {
        add_wrapper_part(reading, calls);
    }
    if (runs_tool && reading->part_states->len > call->first_part)
        check_log_file(reading, call, of_tool);
    if (call->why_unchecked)
        leave_call_unchecked(reading, call);
    for (unsigned i = call->first_part; i < reading->part_states->len; i++) {
        give_facts(reading, calls, i);
        if (runs_tool)
            describe_part(reading, call->command, i);
        if (runs_tool && is_quiet(of_tool))
            end_quiet_part(part_state(reading, i), call, of_tool);
    }
    if (call->is_watched)
        describe_seen_parts(reading, calls);
    tests_end(reading, call->test, test_result(call));
    reset_streams(reading);
    *call->key = '\0';
}

static void read_suppressions(Calls *calls, Span line) {
    if (!calls->suppressions)
        calls->suppressions = g_string_new(NULL);
    if (!calls->call.has_suppressions) {
        g_string_truncate(calls->suppressions, 0);
        calls->kept_suppressions = NULL;
    }
    calls->call.has_suppressions = true;
    if (calls->suppressions->len <= SUPPRESSIONS_MAX_SIZE)
        g_string_append_c(g_string_append_len(calls->suppressions, line.at, line.size), '\n');
}

static void read_version(Reading *reading, OpenCall *call, Span line) {
    static Pattern VERSION = {".{0,80}?(?<version>\\d++(?:\\.\\d++){2,})"};
    Match match;
    if (!call->version && pattern_match(&VERSION, line, &match))
        call->version = reading_keep_span(reading, match_get(&match, "version"), VERSION_MAX_SIZE);
}

/* A tool that may print nothing at all gets its part at once. */
static void begin_silent_part(Reading *reading, OpenCall *call, Tool tool) {
    if (!tool || tool_info(tool)->proof != PROOF_EXIT_CODE || reading->part_states->len > call->first_part)
        return;
    parts_begin(reading, &reading->root, PART_IS_SILENT);
    call->facts.tool = part_at(reading, reading->root.part)->tool = tool;
}

static void read_tool(Reading *reading, OpenCall *call, Span name) {
    g_autofree char *text = g_strndup(name.at, name.size);
    begin_silent_part(reading, call, tool_named(text));
}

static void read_command(Reading *reading, OpenCall *call, Span line) {
    /* A part without its command would hide the options that it ran with. */
    if (reading_is_full(reading)) {
        reading->has_overflowed = true;
        return;
    }
    Command command;
    call->command = reading_keep_span(reading, line, COMMAND_MAX_SIZE);
    if (call->is_wrapper || !command_read(call->command, &command))
        return;
    g_free(command.name);
    if (command.tool == TOOL_VALGRIND)
        begin_silent_part(reading, call, command.tool);
}

static void read_seen(Reading *reading, Calls *calls, Span line) {
    const char *kept = reading_is_full(reading) ? NULL : reading_keep_span(reading, line, COMMAND_MAX_SIZE);
    calls->seen = calls->seen ?: g_ptr_array_new();
    if (kept && runs_gpu_tool(kept))
        g_ptr_array_add(calls->seen, (char *)kept);
}

static void read_test(Reading *reading, OpenCall *call, Span name) {
    call->test = reading->root.ctest = tests_add(reading, &reading->root, name);
    tests_set_runner(reading, call->test, "ctest");
}

static void read_exit_code(OpenCall *call, Span code) {
    g_autofree char *text = g_strndup(code.at, code.size);
    gint64 number = 0;
    call->facts.has_exit_code = g_ascii_string_to_signed(text, 10, G_MININT32, G_MAXUINT32, &number, NULL);
    call->facts.exit_code = (int)number;
}

/* What the program printed belongs to the part whose log file came before it, although that has had its summary. */
static void read_output(Reading *reading) {
    Stream *root = &reading->root;
    stream_end(reading, root);
    reading->printing_pid = 0;
    if (root->part < 0)
        root->part = root->last_part;
}

/* How the program ended is for the call of its script to say. */
static void read_process(Reading *reading, OpenCall *call, Span pid) {
    if (!call->facts.tool)
        return;
    programs_add_process(reading, pid, call->first_part);
    call->facts.has_exit_code = true;
}

static void read_fact(Reading *reading, Calls *calls, Span fact, Span value) {
    OpenCall *call = &calls->call;
    if (span_is(fact, "command"))
        read_command(reading, call, value);
    else if (span_is(fact, "seen"))
        read_seen(reading, calls, value);
    else if (span_is(fact, "exit"))
        read_exit_code(call, value);
    else if (span_is(fact, "version"))
        read_version(reading, call, value);
    else if (span_is(fact, "driver"))
        reading_keep_first(reading, &reading->report->driver_version, value, DRIVER_MAX_SIZE);
    else if (span_is(fact, "suppressions"))
        read_suppressions(calls, value);
    else if (span_is(fact, "tool"))
        read_tool(reading, call, value);
    else if (span_is(fact, "test"))
        read_test(reading, call, value);
    else if (span_is(fact, "process"))
        read_process(reading, call, value);
    else if (span_is(fact, "unchecked") && !call->why_unchecked)
        call->why_unchecked =
            reading_is_full(reading) ? "see the log" : reading_keep_span(reading, value, REASON_MAX_SIZE);
    else if (span_is(fact, "crashes") && call->facts.tool)
        part_at(reading, call->first_part)->crashes = MIN(span_number(value), UINT16_MAX);
    else if (span_is(fact, "from"))
        reading->printing_pid = span_number(value);
    else if (span_is(fact, "output"))
        read_output(reading);
    else if (span_is(fact, "end"))
        end_call(reading, calls);
    call->has_suppressions |= span_is(fact, "same-suppressions");
    call->lacks_runtime |= span_is(fact, "runtime") && span_is(value, "no");
    call->has_log_file |= span_is(fact, "file");
    call->is_watched |= span_is(fact, "watched");
    call->is_wrapper |= span_is(fact, "wrapper");
    if (span_is(fact, "skipped"))
        call->was_skipped = call->facts.has_exit_code = true;
}

static Span take_word(Span *rest) {
    const char *space = span_find(*rest, " ");
    Span word = space ? span_before(*rest, space) : *rest;
    *rest = span_from(*rest, space ? space + 1 : span_end(*rest));
    return word;
}

static bool read_calls(Reading *reading, G_GNUC_UNUSED Stream *stream, Span text) {
    if (!span_skip(&text, MARK))
        return false;
    Calls *calls = slot_state(&reading->states[DIALECT_CALLS], sizeof *calls, clear_calls);
    Span key = take_word(&text), fact = take_word(&text);
    bool is_open = *calls->call.key;
    if (is_open ? !span_is(key, calls->call.key) : !key.size || key.size > KEY_MAX_SIZE || !span_is(fact, "call"))
        return false;
    if (span_is(fact, "call")) {
        if (is_open)
            end_call(reading, calls);
        begin_call(reading, &calls->call, key);
    } else {
        read_fact(reading, calls, fact, text);
    }
    return true;
}

/* The rest of a call without its `end` is lost, and with it perhaps further calls. */
static void finish_calls(Reading *reading) {
    Calls *calls = reading->states[DIALECT_CALLS].data;
    if (!calls || !*calls->call.key)
        return;
    if (reading->part_states->len == calls->call.first_part)
        parts_current(reading, &reading->root, calls->call.line);
    part_state(reading, reading->part_states->len - 1)->flags |= PART_IS_CUT_OFF;
    end_call(reading, calls);
}

const Dialect CALLS_DIALECT = {(const char *const[]){MARK, NULL}, read_calls, finish_calls};

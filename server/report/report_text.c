#include "report/report_text.h"

#include "base/json.h"
#include "base/text.h"
#include "tools/kind.h"
#include "tools/tool.h"

#include <inttypes.h>

enum { MAX_RACE_ENDS = 3, MAX_TESTS = 3, MAX_UNKNOWN_FRAMES = 4 };

/* Appends the log's own text with its lead-in, or neither. */
static void put(GString *out, const char *lead, const char *text) {
    if (!text)
        return;
    g_autofree char *printable = text_printable(text);
    g_string_append(g_string_append(out, lead), printable);
}

static void put_field(GString *out, const char *lead, const json_t *object, const char *key) {
    put(out, lead, json_text_at(object, key));
}

static void put_count(GString *out, const char *lead, int64_t count, const char *noun) {
    g_string_append_printf(out, "%s%" PRId64 " %s%s", lead, count, noun, text_plural(count));
}

void nearest_text(GString *out, const char *side, int64_t distance, int64_t allocation_size) {
    if (!side)
        return;
    bool is_outside = !g_str_equal(side, "inside");
    if (is_outside)
        put_count(out, ", ", distance, "byte");
    put(out, is_outside ? " " : ", ", side);
    put_count(out, " an allocation of ", allocation_size, "byte");
}

void frame_code_text(GString *out, const json_t *frame) {
    const json_t *code = json_object_get(frame, "code"), *lines = json_object_get(code, "lines");
    int64_t first = json_int_at(code, "first_line");
    int width = snprintf(NULL, 0, "%" PRId64, first + (int64_t)json_array_size(lines) - 1);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        g_autoptr(GString) line = g_string_new(json_string_value(json_array_get(lines, i)));
        g_string_replace(line, "\t", "    ", 0);
        g_autofree char *printable = text_printable(line->str);
        int64_t number = first + i;
        g_string_append_printf(out, "    %c %*" PRId64 " |%s%s\n", number == json_int_at(frame, "line") ? '>' : ' ',
                               width, number, *printable ? " " : "", printable);
    }
}

static void put_place(GString *out, const char *lead, const json_t *frame) {
    const char *function = json_text_at(frame, "function");
    bool has_only_file = !function && json_text_at(frame, "file") && !json_text_at(frame, "offset");
    put(out, lead, has_only_file ? "" : function ?: "?");
    if (!json_text_at(frame, "module"))
        put_field(out, "+", frame, "offset");
    put_field(out, has_only_file ? "" : " in ", frame,
              json_text_at(frame, "path")   ? "path"
              : json_text_at(frame, "file") ? "file"
                                            : "module");
    if (json_int_at(frame, "line"))
        g_string_append_printf(out, ":%" PRId64, json_int_at(frame, "line"));
    else if (json_text_at(frame, "module") && !function)
        put_field(out, "+", frame, "offset");
    g_string_append_c(out, '\n');
    frame_code_text(out, frame);
}

/* Only the user's frames: `--json` has them all. */
static void put_callers(GString *out, const char *lead, const json_t *stack, size_t first) {
    for (size_t i = first; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        if (json_is_true(json_object_get(frame, "is_user")))
            put_place(out, lead, frame);
    }
}

static void put_noticed(GString *out, const json_t *stack) {
    for (size_t i = 0; i < json_array_size(stack); i++) {
        if (json_is_true(json_object_get(json_array_get(stack, i), "is_user"))) {
            put_place(out, "  noticed at ", json_array_get(stack, i));
            put_callers(out, "    called from ", stack, i + 1);
            return;
        }
    }
}

static void put_dim3(GString *out, const char *lead, const json_t *dim) {
    g_string_append(out, lead);
    for (size_t i = 0; i < json_array_size(dim); i++)
        g_string_append_printf(out, "%c%lld", i ? ',' : '(', json_integer_value(json_array_get(dim, i)));
    g_string_append_c(out, ')');
}

static void put_sample(GString *out, const json_t *sample) {
    g_string_append_printf(out, "  log line %" PRId64, json_int_at(sample, "log_line"));
    if (json_object_get(sample, "thread")) {
        put_dim3(out, ", thread ", json_object_get(sample, "thread"));
        put_dim3(out, " in block ", json_object_get(sample, "block"));
    }
    put_field(out, ", address ", sample, "address");
    nearest_text(out, json_text_at(sample, "nearest"), json_int_at(sample, "distance"),
                 json_int_at(sample, "allocation_size"));
    g_string_append_c(out, '\n');
}

static void put_details(GString *out, const char *details) {
    g_auto(GStrv) lines = g_strsplit(details ?: "", "\n", -1);
    for (char **line = lines; *line; line++)
        put(out, "\n  ", *line);
}

/* The user's frames of a host tool's stack, or its first frames where none is known to be the user's. */
static void put_host_stack(GString *out, const char *heading, const json_t *stack) {
    if (!json_array_size(stack))
        return;
    put(out, "  ", heading);
    g_string_append(out, ":\n");
    size_t length = out->len;
    put_callers(out, "    ", stack, 0);
    bool has_none = out->len == length;
    for (size_t i = 0; has_none && i < MIN(json_array_size(stack), MAX_UNKNOWN_FRAMES); i++)
        put_place(out, "    ", json_array_get(stack, i));
}

static void put_host_stacks(GString *out, const json_t *finding) {
    const json_t *entry;
    size_t i;
    put_host_stack(out, "at", json_object_get(finding, "host"));
    /* The reply to an upload has no stacks. */
    if (!json_object_get(finding, "host") && json_object_get(finding, "user_frame"))
        put_place(out, "  at ", json_object_get(finding, "user_frame"));
    json_array_foreach(json_object_get(finding, "race_ends"), i, entry) {
        const char *access = json_text_at(entry, "access");
        g_autofree char *heading =
            access ? g_strdup_printf("races with this %s", access) : g_strdup("and the next lock");
        put_host_stack(out, heading, json_object_get(entry, "host"));
    }
    put_host_stack(out, "allocated", json_object_get(finding, "allocated"));
    put_host_stack(out, "freed", json_object_get(finding, "freed"));
    json_array_foreach(json_object_get(finding, "related"), i, entry) {
        put_host_stack(out, json_text_at(entry, "heading") ?: "related", json_object_get(entry, "host"));
    }
}

static void put_stacks(GString *out, const json_t *finding) {
    if (!g_strcmp0(json_text_at(finding, "kind"), kind_name(KIND_DEVICE_FAULT)) && json_object_get(finding, "host")) {
        put_noticed(out, json_object_get(finding, "host"));
        return;
    }
    const json_t *top = json_array_get(json_object_get(finding, "device"), 0);
    if (json_text_at(finding, "function") || json_text_at(finding, "file") || json_text_at(finding, "offset"))
        put_place(out, "  at ", json_object_get(top, "path") ? top : finding);
    put_callers(out, "  called from ", json_object_get(finding, "device"), 1);
    const json_t *ends = json_object_get(finding, "race_ends");
    for (size_t i = 0; i < MIN(json_array_size(ends), MAX_RACE_ENDS); i++) {
        const json_t *end = json_array_get(ends, i);
        put(out, "  races with ", json_text_at(end, "access") ? json_text_at(end, "access") : "access");
        put_place(out, " at ", json_array_get(json_object_get(end, "device"), 0));
    }
    if (json_array_size(ends) > MAX_RACE_ENDS)
        g_string_append_printf(out, "  and with %zu more\n", json_array_size(ends) - MAX_RACE_ENDS);
    put_callers(out, "  host: ", json_object_get(finding, "host"), 0);
    put_callers(out, "  allocated: ", json_object_get(finding, "allocated"), 0);
    put_callers(out, "  freed: ", json_object_get(finding, "freed"), 0);
    put_noticed(out, json_object_get(finding, "noticed"));

    const json_t *user_frame = json_object_get(finding, "user_frame");
    bool has_stacks = json_object_get(finding, "device") || json_object_get(finding, "host");
    if (user_frame && !has_stacks &&
        g_strcmp0(json_text_at(user_frame, "function"), json_text_at(finding, "function")) != 0)
        put_place(out, "  from ", user_frame);
}

static void put_names(GString *out, const char *lead, const json_t *names) {
    for (size_t i = 0; i < MIN(json_array_size(names), MAX_TESTS); i++)
        put(out, i ? ", " : lead, json_string_value(json_array_get(names, i)));
    if (json_array_size(names))
        g_string_append(out, json_array_size(names) > MAX_TESTS ? " and others\n" : "\n");
}

static void put_finding(GString *out, const json_t *finding) {
    put_field(out, "\n", finding, "kind");
    put_field(out, " ", finding, "access");
    put_field(out, " ", finding, "error");
    put_field(out, " in ", finding, json_text_at(finding, "api") ? "api" : "kernel");
    put_count(out, ", ", json_int_at(finding, "count"), "record");
    if (json_int_at(finding, "issue"))
        g_string_append_printf(out, ", issue %" PRId64, json_int_at(finding, "issue"));
    if (json_is_true(json_object_get(finding, "follow_on"))) {
        g_string_append(out, ": only repeats an earlier error\n");
        return;
    }
    put_field(out, "\n  ", finding, "message");
    put_details(out, json_text_at(finding, "details"));
    g_string_append_c(out, '\n');
    if (tool_family(tool_named(json_text_at(finding, "tool"))) == FAMILY_HOST)
        put_host_stacks(out, finding);
    else
        put_stacks(out, finding);
    const json_t *sample = json_array_get(json_object_get(finding, "samples"), 0);
    if (sample)
        put_sample(out, sample);

    put_names(out, "  program ", json_object_get(finding, "programs"));
    put_names(out, "  during ", json_object_get(finding, "tests"));
    size_t i;
    const json_t *hint;
    json_array_foreach(json_object_get(finding, "hints"), i, hint) {
        put_field(out, "  hint: ", hint, "text");
        put_field(out, "\n  next: ", hint, "next_step");
        g_string_append_c(out, '\n');
    }
}

void report_text(GString *out, const json_t *report) {
    const json_t *findings = json_object_get(report, "findings"), *entry;
    size_t i;
    int64_t count = 0;
    json_array_foreach(findings, i, entry) {
        count += !json_is_true(json_object_get(entry, "follow_on"));
    }
    if (count)
        put_count(out, "", count, "finding");
    else
        put_field(out, "", report, "outcome");
    bool inconclusive = g_strcmp0(json_text_at(report, "outcome"), "inconclusive") == 0;
    if (!inconclusive && !json_is_true(json_object_get(report, "complete")))
        g_string_append(out, "; the log may not show everything");
    json_array_foreach(json_object_get(report, "reasons"), i, entry) {
        put(out, "\n  - ", json_string_value(entry));
    }
    json_array_foreach(json_object_get(report, "unreadable"), i, entry) {
        g_string_append_printf(out, "\n    line %" PRId64, json_int_at(entry, "log_line"));
        put_field(out, ": ", entry, "text");
    }
    g_string_append_c(out, '\n');
    json_array_foreach(findings, i, entry) {
        put_finding(out, entry);
    }
}

#include "report/report_json.h"

#include "base/hash.h"
#include "report/library.h"

#include <inttypes.h>

enum { MAX_LISTED_TESTS = 20 };

static void set(json_t *object, const char *key, json_t *value) {
    json_object_set_new_nocheck(object, key, value);
}

static void set_text(json_t *object, const char *key, const char *text) {
    if (text)
        set(object, key, json_string(text));
}

static void set_number(json_t *object, const char *key, uint64_t number) {
    set(object, key, json_integer(MIN(number, INT64_MAX)));
}

static void set_nonzero(json_t *object, const char *key, uint64_t number) {
    if (number)
        set_number(object, key, number);
}

static void set_hex(json_t *object, const char *key, uint64_t number) {
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, number);
    set(object, key, json_string_nocheck(text));
}

static json_t *add_array(json_t *object, const char *key) {
    json_t *array = json_array();
    set(object, key, array);
    return array;
}

static json_t *append_object(json_t *array) {
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static void set_dim3(json_t *object, const char *key, Dim3 dim) {
    json_t *array = add_array(object, key);
    json_array_append_new(array, json_integer(dim.x));
    json_array_append_new(array, json_integer(dim.y));
    json_array_append_new(array, json_integer(dim.z));
}

static void set_place(json_t *object, const Frame *frame) {
    set_text(object, "function", frame->function);
    set_text(object, "file", frame->file);
    set_nonzero(object, "line", frame->line);
    if (frame->offset >= 0)
        set_hex(object, "offset", frame->offset);
}

static json_t *frame_json(const Frame *frame) {
    json_t *object = json_object();
    set_text(object, "symbol", frame->symbol);
    set_place(object, frame);
    set_text(object, "module", frame->module);
    set(object, "is_user", json_boolean(frame->is_user));
    return object;
}

static void set_stack(json_t *object, const char *key, Stack stack) {
    json_t *frames = stack.count ? add_array(object, key) : NULL;
    for (unsigned i = 0; i < stack.count; i++)
        json_array_append_new(frames, frame_json(&stack.frames[i]));
}

static void fill_sample(json_t *object, const Sample *sample) {
    set_number(object, "log_line", sample->log_line);
    if (sample->has_thread) {
        set_dim3(object, "thread", sample->thread);
        set_dim3(object, "block", sample->block);
    }
    if (sample->has_address)
        set_hex(object, "address", sample->address);
    set_text(object, "nearest", nearest_name(sample->nearest));
    if (sample->nearest == NEAREST_BEFORE || sample->nearest == NEAREST_AFTER)
        set_number(object, "distance", sample->distance);
    if (sample->nearest != NEAREST_NONE || sample->allocation) {
        set_hex(object, "allocation", sample->allocation);
        set_number(object, "allocation_size", sample->allocation_size);
    }
}

static void fill_part(json_t *object, const Part *part) {
    set_text(object, "end", part_end_name(part->end));
    set_number(object, "log_line", part->log_line);
    set_text(object, "name", part->name);
    set_text(object, "command", part->command);
    set_text(object, "tool", tool_name(part->tool));
    set_text(object, "version", part->version);
    if (part->errors >= 0)
        set_number(object, "errors", part->errors);
    if (part->tests.are_totals) {
        set_number(object, "tests_run", part->tests.ran);
        set_number(object, "tests_passed", part->tests.passed);
        set_number(object, "tests_skipped", part->tests.skipped);
    }
    if (part->filtered)
        set(object, "filtered", json_true());
    if (part->checked_leaks)
        set(object, "checked_leaks", json_true());
}

json_t *report_summary_json(const Report *report) {
    json_t *object = json_object();
    set_text(object, "outcome", outcome_name(report->outcome));
    set(object, "complete", json_boolean(report->complete));
    json_t *reasons = add_array(object, "reasons");
    for (unsigned i = 0; i < report->reasons->len; i++)
        json_array_append_new(reasons, json_string(report->reasons->pdata[i]));
    json_t *parts = add_array(object, "parts");
    for (unsigned i = 0; i < report->parts->len; i++)
        fill_part(append_object(parts), &g_array_index(report->parts, Part, i));
    set_number(object, "lines", report->lines);

    unsigned whole_tests = 0;
    for (unsigned i = 0; i < report->tests->len; i++)
        whole_tests += g_array_index(report->tests, Test, i).whole;
    if (report->tests->len) {
        set_number(object, "tests", report->tests->len);
        set_number(object, "whole_tests", whole_tests);
    }
    set_text(object, "cuda_version", report->cuda_version);
    set_text(object, "driver_version", report->driver_version);
    set_text(object, "gpu_name", report->gpu);
    set_nonzero(object, "unreadable_records", report->unreadable_records);
    json_t *unreadable = report->unreadable ? add_array(object, "unreadable") : NULL;
    for (unsigned i = 0; unreadable && i < report->unreadable->len; i++) {
        const Excerpt *excerpt = &g_array_index(report->unreadable, Excerpt, i);
        json_t *entry = append_object(unreadable);
        set_number(entry, "log_line", excerpt->log_line);
        set_text(entry, "text", excerpt->text);
    }
    set_nonzero(object, "uncounted_records", report->uncounted_records);
    return object;
}

static const Part *part_of(const Report *report, const Finding *finding, unsigned n) {
    return &g_array_index(report->parts, Part, g_array_index(finding->parts, unsigned, n));
}

/* Where the program beneath a script is known, the script itself has not faulted. */
static void set_programs(json_t *object, const Report *report, const Finding *finding) {
    bool is_beneath_script = false;
    for (unsigned i = 0; i < finding->parts->len; i++)
        is_beneath_script |= part_of(report, finding, i)->is_beneath_script;
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    for (unsigned i = 0; i < finding->parts->len && programs->len < MAX_LISTED_TESTS; i++) {
        const Part *part = part_of(report, finding, i);
        const char *program = part->is_beneath_script == is_beneath_script ? part->program : NULL;
        if (program && !g_ptr_array_find_with_equal_func(programs, program, g_str_equal, NULL))
            g_ptr_array_add(programs, (char *)program);
    }
    json_t *names = programs->len ? add_array(object, "programs") : NULL;
    for (unsigned i = 0; i < programs->len; i++)
        json_array_append_new(names, json_string(programs->pdata[i]));
}

json_t *finding_json(const Report *report, const Finding *finding) {
    json_t *object = json_object();
    set_text(object, "kind", kind_name(finding->kind));
    set_text(object, "severity", finding->severity);
    set_text(object, "tool", tool_name(finding->tool));
    set_text(object, "message", finding->message);
    set_text(object, "details", finding->details);
    set_text(object, "kernel", finding->kernel);
    set_text(object, "symbol", finding->symbol);
    if (finding->device.count)
        set_place(object, &finding->device.frames[0]);
    else if ((finding->kind == KIND_DEVICE_FAULT || finding_is_host(finding)) && stack_user_frame(finding->host))
        set_place(object, stack_user_frame(finding->host));
    set_text(object, "access", finding->access);
    set_text(object, "space", finding->space);
    if (finding->size >= 0)
        set_number(object, "size", finding->size);
    set_text(object, "api", finding->api);
    set_text(object, "error", finding->error);
    const Library *library = library_of_kernel(finding);
    if (library) {
        set_text(object, "library", library->name);
        set_text(object, "library_call", library_call(finding));
    }
    if (finding->kind == KIND_API_ERROR || finding->follow_on)
        set(object, "follow_on", json_boolean(finding->follow_on));
    set_number(object, "count", finding->count);

    const Frame *user_frame =
        stack_user_frame(finding->device) ?: stack_user_frame(finding->host) ?: stack_user_frame(finding->noticed);
    if (user_frame)
        set(object, "user_frame", frame_json(user_frame));
    json_t *samples = add_array(object, "samples");
    for (unsigned i = 0; i < finding->sample_count; i++)
        fill_sample(append_object(samples), &finding->samples[i]);
    json_t *tests = finding->tests->len ? add_array(object, "tests") : NULL;
    for (unsigned i = 0; i < MIN(finding->tests->len, MAX_LISTED_TESTS); i++) {
        const Test *test = &g_array_index(report->tests, Test, g_array_index(finding->tests, unsigned, i));
        json_array_append_new(tests, json_string(test->name));
        if (i == 0)
            set_text(object, "test_runner", test->runner);
    }
    set_programs(object, report, finding);
    json_t *hints = add_array(object, "hints");
    for (unsigned i = 0; i < finding->hints->len; i++) {
        const Hint *hint = &g_array_index(finding->hints, Hint, i);
        json_t *entry = append_object(hints);
        set_text(entry, "id", hint->id);
        set_text(entry, "text", hint->text);
        set_text(entry, "next_step", hint->next_step);
    }
    return object;
}

json_t *finding_stacks_json(const Finding *finding) {
    json_t *object = json_object();
    set_stack(object, "device", finding->device);
    set_stack(object, "host", finding->host);
    set_stack(object, "allocated", finding->allocated);
    set_stack(object, "freed", finding->freed);
    set_stack(object, "noticed", finding->noticed);
    json_t *ends = finding->race_end_count ? add_array(object, "race_ends") : NULL;
    for (unsigned i = 0; i < finding->race_end_count; i++) {
        const RaceEnd *end = &finding->race_ends[i];
        json_t *entry = append_object(ends);
        set_text(entry, "access", end->access);
        set_stack(entry, "device", end->device);
        set_stack(entry, "host", end->host);
        set_nonzero(entry, "hazards", end->hazards);
    }
    json_t *related = finding->related_count ? add_array(object, "related") : NULL;
    for (unsigned i = 0; i < finding->related_count; i++) {
        json_t *entry = append_object(related);
        set_text(entry, "role", finding->related[i].role);
        set_text(entry, "heading", finding->related[i].heading);
        set_stack(entry, "host", finding->related[i].host);
    }
    return object;
}

json_t *report_json(const Report *report) {
    json_t *object = report_summary_json(report), *findings = add_array(object, "findings");
    for (unsigned i = 0; i < report->findings->len; i++) {
        json_t *finding = finding_json(report, report->findings->pdata[i]);
        json_object_update_new(finding, finding_stacks_json(report->findings->pdata[i]));
        json_array_append_new(findings, finding);
    }
    return object;
}

static uint64_t hash_stack(uint64_t hash, Stack stack) {
    for (unsigned i = 0; i < stack.count; i++) {
        const Frame *frame = &stack.frames[i];
        hash = hash_text(hash_text(hash_text(hash, frame->symbol), frame->file), frame->module);
        hash = hash_number(hash_number(hash_number(hash, frame->offset), frame->line), frame->is_user);
    }
    return hash_number(hash, stack.count);
}

uint64_t finding_stacks_hash(const Finding *finding) {
    uint64_t hash = hash_stack(hash_stack(0, finding->device), finding->host);
    hash = hash_stack(hash_stack(hash, finding->allocated), finding->freed);
    hash = hash_stack(hash, finding->noticed);
    for (unsigned i = 0; i < finding->race_end_count; i++) {
        const RaceEnd *end = &finding->race_ends[i];
        hash = hash_number(hash_text(hash_stack(hash_stack(hash, end->device), end->host), end->access), end->hazards);
    }
    for (unsigned i = 0; i < finding->related_count; i++)
        hash = hash_stack(hash_text(hash, finding->related[i].heading), finding->related[i].host);
    return hash;
}

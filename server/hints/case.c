#include "hints/case.h"

#include <string.h>

void hint(const Case *c, const char *id, const char *next_step, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GStringChunk *strings = c->report->strings;
    Hint added = {id, g_string_chunk_insert_const(strings, text), g_string_chunk_insert_const(strings, next_step)};
    g_array_append_val(c->finding->hints, added);
}

bool case_says(const Case *c, const char *words) {
    const Finding *finding = c->finding;
    return (finding->message && strstr(finding->message, words)) ||
           (finding->details && strstr(finding->details, words));
}

/* The toolkit has these for device code, but in a host tool's stack they are the C library's. */
static bool is_c_name(const Frame *frame) {
    static const char *const NAMES[] = {"malloc", "free", "memcpy", "memset", "vprintf", "vfprintf", NULL};
    return frame->function && g_strv_contains(NAMES, frame->function);
}

static bool stack_involves(Stack stack, const char *name) {
    for (unsigned i = 0; i < stack.count; i++) {
        const Library *library = stack.frames[i].is_user ? NULL : library_of_frame(&stack.frames[i]);
        if (library && g_str_equal(library->name, name) && !is_c_name(&stack.frames[i]))
            return true;
    }
    return false;
}

bool case_involves(const Case *c, const char *library) {
    return stack_involves(c->finding->device, library) || stack_involves(c->finding->host, library) ||
           stack_involves(c->finding->noticed, library);
}

const Sample *case_find_sample(const Case *c, SampleTest *test) {
    for (unsigned i = 0; i < c->finding->sample_count; i++)
        if (c->finding->samples[i].has_address && test(c, &c->finding->samples[i]))
            return &c->finding->samples[i];
    return NULL;
}

bool sample_straddles_end(const Case *c, const Sample *sample) {
    uint64_t offset = sample->address - sample->allocation;
    return sample->nearest == NEAREST_INSIDE && offset < sample->allocation_size &&
           sample->allocation_size - offset < c->size;
}

void hint_by_words(const Case *c, const Saying *sayings, size_t count) {
    for (const Saying *saying = sayings; saying < sayings + count; saying++) {
        if (case_says(c, saying->words)) {
            hint(c, saying->id, saying->next_step, "%s", saying->text);
            return;
        }
    }
}

#include "grouping/site_text.h"

#include "base/text.h"
#include "grouping/blame.h"
#include "report/report_text.h"

#include <inttypes.h>

enum { TITLE_NAME_CHARS = 100 };

static void append_clipped(GString *text, const char *name) {
    bool too_long = g_utf8_strlen(name, -1) > TITLE_NAME_CHARS;
    g_string_append_len(text, name, too_long ? g_utf8_offset_to_pointer(name, TITLE_NAME_CHARS) - name : -1);
    g_string_append(text, too_long ? "…" : "");
}

static void append_fault(GString *title, const Finding *finding) {
    static const char *const WORDS[KIND_COUNT] = {[KIND_OTHER] = "Invalid",
                                                  [KIND_OUT_OF_BOUNDS] = "Out-of-bounds",
                                                  [KIND_MISALIGNED] = "Misaligned",
                                                  [KIND_USE_AFTER_FREE] = "Use after free",
                                                  [KIND_UNINITIALIZED] = "Uninitialized",
                                                  [KIND_UNUSED_MEMORY] = "Unused memory",
                                                  [KIND_RACE] = "Race",
                                                  [KIND_BARRIER] = "Barrier error",
                                                  [KIND_LEAK] = "Leak",
                                                  [KIND_HEAP] = "Device heap error",
                                                  [KIND_HARDWARE_EXCEPTION] = "Hardware exception",
                                                  [KIND_ASSERT] = "Failed assertion",
                                                  [KIND_API_ERROR] = "API error",
                                                  [KIND_UNDEFINED_BEHAVIOR] = "Undefined behavior",
                                                  [KIND_DEADLOCK] = "Lock cycle",
                                                  [KIND_THREAD_MISUSE] = "Thread misuse",
                                                  [KIND_CRASH] = "Crash",
                                                  [KIND_DEVICE_FAULT] = "GPU fault"};
    Kind kind = finding->kind;
    bool is_access = kind == KIND_OUT_OF_BOUNDS || kind == KIND_MISALIGNED || kind == KIND_UNINITIALIZED ||
                     (kind == KIND_OTHER && (finding->access || !finding->message));
    if (finding_is_host(finding) && finding->error && kind != KIND_LEAK) {
        /* The tool's own name for it, such as heap-buffer-overflow, is what its users know. */
        append_clipped(title, finding->error);
        g_strdelimit(title->str, "-", ' ');
        title->str[0] = g_ascii_toupper(title->str[0]);
        if (finding->access && kind != KIND_RACE)
            g_string_append_printf(title, " (%s)", finding->access);
        return;
    }
    if ((kind == KIND_API_ERROR || kind == KIND_DEVICE_FAULT) && finding->error)
        append_clipped(title, finding->error);
    else if (!is_access && finding->message && (kind == KIND_HARDWARE_EXCEPTION || kind == KIND_OTHER))
        append_clipped(title, finding->message);
    else
        g_string_append(title, WORDS[kind]);
    g_string_truncate(title, title->len - g_str_has_suffix(title->str, "."));
    if (is_access && finding->space && !g_str_equal(finding->space, "global"))
        g_string_append_printf(title, " %s", finding->space);
    if (is_access)
        g_string_append_printf(title, " %s",
                               finding->access
                                   ?: kind == KIND_UNINITIALIZED && !finding->kernel ? "memory copied"
                                                                                     : "access");
    if (kind == KIND_ASSERT && finding->message && !g_str_equal(finding->message, "Warp assert")) {
        g_string_append(title, " `");
        append_clipped(title, finding->message);
        g_string_append_c(title, '`');
    }
}

/* The end of a long name says more than its namespaces. */
static void append_part(GString *title, const char *preposition, const char *name) {
    if (!name)
        return;
    g_autofree char *plain = kernel_name_plain(name);
    /* Nothing is left of a name that the compiler made up. */
    if (!*plain)
        return;
    glong excess = g_utf8_strlen(plain, -1) - TITLE_NAME_CHARS;
    g_string_append_printf(title, "%s%s%s", preposition, excess > 0 ? "…" : "",
                           g_utf8_offset_to_pointer(plain, MAX(excess, 0)));
}

static char *make_title(const Finding *finding, const Frame *const *callers, unsigned count) {
    const char *caller = count ? callers[0]->function : NULL;
    const Frame *place = blamed_frame(finding);
    GString *title = g_string_new(NULL);
    append_fault(title, finding);
    KernelName name;
    switch (blame_of(finding, &name)) {
    case BLAME_CALLERS:
        if (finding->kind == KIND_DEVICE_FAULT) {
            append_part(title, ", noticed in ", place ? place->function ?: text_base_name(place->file ?: "?") : NULL);
            break;
        }
        append_part(title, finding->kind == KIND_API_ERROR ? " from " : " by ", finding->api);
        append_part(title, " in ", caller);
        append_part(title, ", called from ", count > 1 ? callers[1]->function : NULL);
        break;
    case BLAME_HOST:
        append_part(title, " by ", finding->api);
        append_part(title, " in ", place ? place->function ?: text_base_name(place->file ?: place->module ?: "?") : NULL);
        break;
    case BLAME_KERNEL:
        append_part(title, " in ", finding->kernel);
        if (*name.functor)
            g_string_append_printf(title, "<%s>", name.functor);
        break;
    case BLAME_FUNCTOR:
        append_part(title, " in ", *name.functor ? name.functor : finding->kernel);
        break;
    default:
        if (finding->kind != KIND_ASSERT)
            append_part(title, " in ", finding->kernel);
        append_part(title, finding->host.count ? ", called from " : ", noticed in ", caller);
        /* Two callers of one wrapper are two issues. The outermost function, main, tells none apart. */
        if (count > 2)
            append_part(title, " in ", callers[1]->function);
        break;
    }
    return g_string_free(title, false);
}

static char *describe_shape(const Finding *finding) {
    const Sample *sample = first_sample(finding);
    GString *text = g_string_new(NULL);
    if (finding->size >= 0)
        g_string_append_printf(text, ", %" PRId64 " bytes", finding->size);
    if (sample)
        nearest_text(text, nearest_name(sample->nearest), (int64_t)sample->distance, (int64_t)sample->allocation_size);
    if (sample && sample->has_thread)
        g_string_append_printf(text, ", thread (%u,%u,%u) of block (%u,%u,%u)", sample->thread.x, sample->thread.y,
                               sample->thread.z, sample->block.x, sample->block.y, sample->block.z);
    return g_string_free(g_string_erase(text, 0, MIN(text->len, 2)), !text->len);
}

json_t *site_describe(const Finding *finding, SourceFiles *source) {
    const Frame *callers[MAX_CALLERS];
    unsigned count = blamed_callers(finding, callers);
    json_t *names = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(names, json_string(callers[i]->function));
    const Frame *place = blamed_frame(finding) ?: &(Frame){0};
    int64_t at = finding->device.count ? finding->device.frames[0].offset : -1;
    g_autofree char *offset = at >= 0 ? g_strdup_printf("0x%" PRIx64, at) : NULL;
    g_autofree char *title = make_title(finding, callers, count);
    g_autofree char *shape = describe_shape(finding);
    g_autofree char *path = source_files_path(source, place->file, place->function, place->line);
    return json_pack("{ss? ss ss ss? ss? ss? ss? ss? ss? ss? so so ss?}", "path", path, "kind",
                     kind_name(finding->kind), "title", title, "kernel", finding->kernel, "api", finding->api, "error",
                     finding->error, "symbol", finding->symbol, "offset", offset, "function", place->function, "file",
                     place->file, "line", place->line ? json_integer(place->line) : json_null(), "callers", names,
                     "shape", shape);
}

int site_clarity(const Finding *finding) {
    const Frame *place = blamed_frame(finding);
    bool has_full_name = !finding->symbol || strchr(finding->symbol, '(');
    int lines = place && place->line ? 1 + (place == stack_user_frame(finding->device)) : 0;
    /* Of one bug, a sanitizer tells more than a core dump, and that more than the program's own error. */
    int teller = finding->kind == KIND_DEVICE_FAULT ? 0 : 1 + (finding->tool != TOOL_UNKNOWN);
    bool has_names = has_full_name && (!place || place->function);
    return (lines * 3 + teller) * 2 + has_names; /* the lines count most, then the teller */
}

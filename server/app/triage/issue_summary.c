#include "app/triage/issue_summary.h"

#include "base/json.h"
#include "base/text.h"
#include "report/cuda_error.h"
#include "report/report.h"
#include "report/report_text.h"

#include <inttypes.h>

static const char *text_or(const json_t *object, const char *key, const char *fallback) {
    const char *text = json_text_at(object, key);
    return text ? text : fallback;
}

static void put_bytes(GString *out, int64_t count) {
    g_string_append_printf(out, "%" PRId64 " byte%s", count, text_plural(count));
}

static void put_place(GString *out, const json_t *place) {
    const char *file = json_text_at(place, "file");
    if (!file)
        return;
    g_string_append_printf(out, " at %s", text_base_name(file));
    if (json_int_at(place, "line"))
        g_string_append_printf(out, ":%" PRId64, json_int_at(place, "line"));
}

/* "wrote 4 bytes of freed global memory" */
static void put_access(GString *out, const json_t *finding, const char *adjective) {
    const char *access = text_or(finding, "access", "");
    g_string_append(out, g_str_equal(access, "read")     ? "read "
                         : g_str_equal(access, "write")  ? "wrote "
                         : g_str_equal(access, "atomic") ? "atomically updated "
                                                         : "accessed ");
    if (json_int_at(finding, "size")) {
        put_bytes(out, json_int_at(finding, "size"));
        g_string_append(out, " of ");
    }
    const char *space = json_text_at(finding, "space");
    g_string_append_printf(out, "%s%s%smemory", adjective, space ? space : "", space ? " " : "");
}

static void put_nearest(GString *out, const json_t *sample) {
    int64_t distance = json_int_at(sample, "distance");
    if (distance > NEAR_BYTES)
        g_string_append(out, ", far from any allocation");
    else
        nearest_text(out, json_text_at(sample, "nearest"), distance, json_int_at(sample, "allocation_size"));
}

static const json_t *user_frame_of(const json_t *stack) {
    for (size_t i = 0; i < json_array_size(stack); i++) {
        if (json_is_true(json_object_get(json_array_get(stack, i), "is_user")))
            return json_array_get(stack, i);
    }
    return NULL;
}

/* A host stack starts in the tool or in a library, so the user's frame stands for it. */
static const json_t *place_of_end(const json_t *end) {
    return user_frame_of(json_object_get(end, "host")) ?: json_array_get(json_object_get(end, "device"), 0);
}

static void put_race(GString *out, Kind kind, const json_t *finding, const json_t *stacks) {
    const json_t *other = json_array_get(json_object_get(stacks, "race_ends"), 0);
    if (kind == KIND_DEADLOCK)
        g_string_append(out, "takes locks in one order");
    else
        g_string_append_printf(out, "has a race between its %s", text_or(finding, "access", "access"));
    put_place(out, finding);
    if (kind == KIND_DEADLOCK)
        g_string_append(out, ", and they are taken in another");
    else
        g_string_append_printf(out, " and another thread's %s", text_or(other, "access", "access"));
    put_place(out, place_of_end(other));
}

/* A verb, then the access or the size if the row asks for it, then the rest, the place and the tool's own words. */
static const struct {
    const char *verb, *adjective, *rest;
    bool sized, quotes;
} deeds[KIND_COUNT] = {
    [KIND_OUT_OF_BOUNDS] = {.adjective = "", .rest = " out of bounds"},
    [KIND_MISALIGNED] = {.adjective = "", .rest = " through a misaligned address"},
    [KIND_USE_AFTER_FREE] = {.adjective = "freed "},
    [KIND_UNINITIALIZED] = {.adjective = "uninitialized "},
    [KIND_UNUSED_MEMORY] = {"allocated ", .sized = true, .rest = " that nothing used"},
    [KIND_LEAK] = {"allocated ", .sized = true, .rest = " that nothing freed"},
    [KIND_BARRIER] = {"misused a barrier", .quotes = true},
    [KIND_HEAP] = {"misused the heap", .quotes = true},
    [KIND_HARDWARE_EXCEPTION] = {"raised a hardware exception", .quotes = true},
    [KIND_ASSERT] = {"failed an assertion", .quotes = true},
    [KIND_UNDEFINED_BEHAVIOR] = {"has undefined behavior", .quotes = true},
    [KIND_THREAD_MISUSE] = {"misused a lock, a thread or a signal", .quotes = true},
    [KIND_CRASH] = {"crashed", .quotes = true},
    [KIND_API_ERROR] = {"got "},
    [KIND_OTHER] = {"was reported", .quotes = true},
};

static void put_deed(GString *out, Kind kind, const json_t *finding) {
    g_string_append(out, deeds[kind].verb ? deeds[kind].verb : "");
    if (deeds[kind].adjective)
        put_access(out, finding, deeds[kind].adjective);
    if (deeds[kind].sized && json_int_at(finding, "size"))
        put_bytes(out, json_int_at(finding, "size"));
    else if (deeds[kind].sized)
        g_string_append(out, "memory");
    if (kind == KIND_API_ERROR)
        g_string_append_printf(out, "%s from %s", text_or(finding, "error", "an error"),
                               text_or(finding, "api", "a CUDA call"));
    g_string_append(out, deeds[kind].rest ? deeds[kind].rest : "");
    if (deeds[kind].adjective && !json_text_at(finding, "kernel") && json_text_at(finding, "api"))
        g_string_append_printf(out, " through %s", json_text_at(finding, "api"));
}

/* The place is not the fault's, so it gets a sentence of its own. */
static char *bare_fault_summary(const json_t *finding) {
    const StickyError *error = sticky_error_named(json_text_at(finding, "error"));
    const json_t *frame = json_object_get(finding, "user_frame");
    const char *test = json_string_value(json_array_get(json_object_get(finding, "tests"), 0));
    GString *out = g_string_new("A kernel faulted");
    if (test)
        g_string_append_printf(out, " during %s", test);
    if (error)
        g_string_append_printf(out, ": %s", error->text);
    if (json_text_at(frame, "file")) {
        g_string_append(out, ". The program noticed it");
        put_place(out, frame);
    }
    return g_string_free(g_string_append(out, ". The log doesn't say which kernel it was."), false);
}

char *issue_summary(const json_t *issue) {
    const json_t *latest = json_object_get(issue, "latest"), *finding = json_object_get(latest, "finding");
    const json_t *stacks = json_object_get(latest, "stacks"), *user_frame = json_object_get(finding, "user_frame");
    /* Where a fault was noticed is not where it happened. */
    if (json_object_get(stacks, "noticed"))
        user_frame = user_frame_of(json_object_get(stacks, "device")) ?: user_frame_of(json_object_get(stacks, "host"));
    Kind kind = KIND_OTHER;
    if (!kind_from_name(text_or(finding, "kind", ""), &kind))
        return g_strdup(json_text_at(issue, "title"));
    if (kind == KIND_DEVICE_FAULT)
        return bare_fault_summary(finding);
    if (kind == KIND_HARDWARE_EXCEPTION && g_str_has_prefix(text_or(finding, "error", ""), "Xid "))
        return g_strdup_printf("The driver logged %s.", json_text_at(finding, "message"));

    GString *out = g_string_new(text_or(finding, "kernel", text_or(user_frame, "function", "The program")));
    g_string_append_c(out, ' ');
    bool has_ends = json_object_get(stacks, "race_ends");
    if (kind == KIND_RACE || kind == KIND_DEADLOCK) {
        put_race(out, kind, finding, stacks);
    } else {
        put_deed(out, kind, finding);
        put_place(out, user_frame ? user_frame : finding);
    }
    if (kind == KIND_OUT_OF_BOUNDS || kind == KIND_MISALIGNED)
        put_nearest(out, json_array_get(json_object_get(finding, "samples"), 0));
    /* UBSan and MSan give no access, and their own words say more. */
    bool lacks_access = deeds[kind].adjective &&
                        tool_family(tool_named(json_text_at(finding, "tool"))) == FAMILY_HOST &&
                        !json_text_at(finding, "access");
    if ((deeds[kind].quotes || lacks_access) && json_text_at(finding, "message"))
        g_string_append_printf(out, ": %s", json_text_at(finding, "message"));
    /* The line that says what was wrong with the access. */
    const char *details = json_text_at(finding, "details");
    if (details && json_text_at(finding, "access") && (kind == KIND_OTHER || (kind == KIND_RACE && !has_ends)))
        g_string_append_printf(out, ". %.*s", (int)strcspn(details, "\n"), details);
    if (!g_str_has_suffix(out->str, "."))
        g_string_append_c(out, '.');
    return g_string_free(out, FALSE);
}

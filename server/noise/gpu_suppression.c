#include "noise/gpu_suppression.h"

#include "noise/stack_pattern.h"
#include "noise/xml_tree.h"

#include <string.h>

static const struct {
    const char *name;
    Tool tool;
    Kind kind;
    bool is_without_kernel; /* it replaces the row above for a finding that has no device stack */
} KINDS[] = {
    {"Api", TOOL_MEMCHECK, KIND_API_ERROR},
    {"Initcheck", TOOL_INITCHECK, KIND_UNINITIALIZED},
    {"InitcheckApiError", TOOL_INITCHECK, KIND_UNINITIALIZED, .is_without_kernel = true},
    {"Analysis", TOOL_RACECHECK, KIND_RACE},
};

typedef struct {
    char *kind;
    UserRegex *api, *error;
    int64_t result, size; /* -1 if it doesn't ask */
    GArray *host;
    GPtrArray *places; /* of stack patterns: where it read, or each end of the race */
} GpuRecord;

const char *gpu_suppression_kind(const Finding *finding) {
    const char *name = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++)
        if (KINDS[i].kind == finding->kind && !(KINDS[i].is_without_kernel && finding->device.count))
            name = KINDS[i].name;
    return finding_is_host(finding) ? NULL : name;
}

char *gpu_suppressible_kinds(void) {
    GString *names = g_string_new(",");
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++)
        g_string_append_printf(names, "%s,", kind_name(KINDS[i].kind));
    return g_string_free(names, false);
}

int64_t gpu_suppression_result(const Finding *finding) {
    const char *number = finding->message ? strstr(finding->message, "(error ") : NULL;
    return number ? g_ascii_strtoll(number + strlen("(error "), NULL, 10) : -1;
}

static Certainty number_matches(int64_t wanted, int64_t number) {
    return wanted < 0 || wanted == number ? MATCH_YES : number < 0 ? MATCH_MAYBE : MATCH_NO;
}

static Certainty text_matches(UserRegex *pattern, const char *text) {
    return !pattern ? MATCH_YES : text ? user_regex_match(pattern, text) : MATCH_MAYBE;
}

/* Either end of a race may be printed first. */
static Certainty place_matches(const GArray *place, const Finding *finding) {
    Certainty match = stack_pattern_matches_device(place, finding->device);
    for (unsigned i = 0; i < finding->race_end_count && match != MATCH_YES; i++)
        match = certainty_or(match, stack_pattern_matches_device(place, finding->race_ends[i].device));
    return match;
}

static Certainty record_matches(const Suppression *suppression, const Finding *finding) {
    const GpuRecord *record = suppression->details;
    if (g_strcmp0(record->kind, gpu_suppression_kind(finding)) != 0 || !suppression->tool)
        return MATCH_NO;
    Certainty match = certainty_and(number_matches(record->result, gpu_suppression_result(finding)),
                                    number_matches(record->size, finding->size));
    if (match != MATCH_NO)
        match = certainty_and(match, text_matches(record->api, finding->api));
    /* The tool would hide another <error> too, but whoever wrote the record did not mean it to. */
    if (match == MATCH_YES && text_matches(record->error, finding->error) != MATCH_YES)
        match = MATCH_MAYBE;
    /* A record that tells calls apart only by CUDA's own frames asks for what no log shows. */
    if (!suppression->is_narrow && !record->api && record->host->len)
        match = certainty_and(match, MATCH_MAYBE);
    for (unsigned i = 0; i < record->places->len && match != MATCH_NO; i++)
        match = certainty_and(match, place_matches(record->places->pdata[i], finding));
    return match == MATCH_NO ? match : certainty_and(match, stack_pattern_matches_host(record->host, finding));
}

static void record_free(void *data) {
    GpuRecord *record = data;
    g_free(record->kind);
    user_regex_free(record->api);
    user_regex_free(record->error);
    g_array_unref(record->host);
    g_ptr_array_unref(record->places);
    g_free(record);
}

static const SuppressionFormat GPU_FORMAT = {record_matches, record_free};

static void add_frame(GArray *patterns, const XmlElement *frame) {
    stack_pattern_add(patterns, xml_child_text(frame, "func"), xml_child_text(frame, "path"),
                      xml_child_text(frame, "module"));
}

static GArray *add_frames(GArray *patterns, const XmlElement *stack) {
    for (unsigned i = 0; stack && i < stack->children->len; i++)
        if (g_str_equal(((const XmlElement *)stack->children->pdata[i])->name, "frame"))
            add_frame(patterns, stack->children->pdata[i]);
    return patterns;
}

static void add_place(GpuRecord *record, const XmlElement *holder) {
    const XmlElement *where = xml_child(holder, "where"), *callers = xml_child(holder, "deviceStack");
    if (!where && !callers)
        return;
    GArray *place = stack_pattern_new();
    add_frame(place, where);
    g_ptr_array_add(record->places, add_frames(place, callers));
}

static int64_t read_number(const XmlElement *parent, const char *name) {
    const char *text = xml_child_text(parent, name);
    return text && g_ascii_isdigit(*text) ? g_ascii_strtoll(text, NULL, 10) : -1;
}

static GpuRecord *record_new(const XmlElement *element) {
    const XmlElement *what = xml_child(element, "what");
    GpuRecord *record = g_new(GpuRecord, 1);
    *record = (GpuRecord){.kind = g_strdup(xml_child_text(element, "kind")),
                          .api = user_regex_new(xml_child_text(what, "api")),
                          .error = user_regex_new(xml_child_text(what, "error")),
                          .result = read_number(what, "result"),
                          .size = MAX(read_number(what, "size"), read_number(what, "accessSize")),
                          .host = add_frames(stack_pattern_new(), xml_child(element, "hostStack")),
                          .places = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    add_place(record, element);
    for (unsigned i = 0; what && i < what->children->len; i++)
        add_place(record, what->children->pdata[i]);
    return record;
}

static Suppression *suppression_new(const XmlElement *element) {
    GpuRecord *record = record_new(element);
    GString *text = g_string_new(NULL);
    xml_element_write(text, element, 1);
    Suppression one = {&GPU_FORMAT, g_string_free(text, false), g_strdup(element->comment), .details = record,
                       .is_narrow = stack_pattern_is_narrow(record->host)};
    for (unsigned i = 0; i < record->places->len; i++)
        one.is_narrow |= stack_pattern_is_narrow(record->places->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        if (g_strcmp0(record->kind, KINDS[i].name) == 0) {
            one.tool = KINDS[i].tool;
            one.kind = KINDS[i].kind;
        }
    }
    return g_memdup2(&one, sizeof one);
}

const char *gpu_suppressions_read(GPtrArray *all, const char *text, GError **error) {
    static const char CLOSING[] = "</" SUPPRESSIONS_ROOT ">";
    const char *end = strstr(text, CLOSING);
    end = end ? end + strlen(CLOSING) : text + strlen(text);
    /* A comment may follow the root. */
    for (const char *next; g_str_has_prefix(next = end + strspn(end, " \t\r\n"), "<!--") && strstr(next, "-->");)
        end = strstr(next, "-->") + strlen("-->");
    g_autoptr(XmlElement) root = xml_tree_read(text, end - text, error);
    if (!root)
        return NULL;
    if (g_str_equal(root->name, "record")) {
        g_ptr_array_add(all, suppression_new(root));
        return end;
    }
    if (!g_str_equal(root->name, SUPPRESSIONS_ROOT))
        return fail_null(error, ERROR_INVALID, "the XML holds <%s>, not compute-sanitizer's <" SUPPRESSIONS_ROOT ">",
                         root->name);
    for (unsigned i = 0; i < root->children->len; i++)
        if (g_str_equal(((const XmlElement *)root->children->pdata[i])->name, "record"))
            g_ptr_array_add(all, suppression_new(root->children->pdata[i]));
    return end;
}

#include "app/causes/rerun.h"

#include "base/text.h"
#include "causes/rerun.h"
#include "causes/words.h"
#include "store/causes/hit.h"
#include "store/history/branch.h"
#include "tools/tool.h"

/* The program is the module of the outermost frame that is the user's, unless that is a library. */
static const char *program_in_stack(const json_t *stack) {
    for (size_t i = json_array_size(stack); i-- > 0;) {
        const json_t *frame = json_array_get(stack, i);
        const char *module = json_text_at(frame, "module");
        if (module && json_is_true(json_object_get(frame, "is_user")))
            return text_is_shared_library(module) ? NULL : module;
    }
    return NULL;
}

/* For a log that doesn't show its command. */
static char *line_from_finding(const json_t *finding, const char *program, const char *tool) {
    if (!program)
        return NULL;
    GString *line = g_string_new(NULL);
    bool is_leak = g_strcmp0(json_text_at(finding, "kind"), "leak") == 0;
    if (g_str_equal(tool, "valgrind"))
        g_string_append(line, is_leak ? "valgrind --leak-check=full " : "valgrind ");
    else if (tool_family(tool_named(tool)) != FAMILY_HOST)
        g_string_append_printf(line, "compute-sanitizer --tool %s %s",
                               tool_named(tool) == TOOL_NONE ? "memcheck" : tool, is_leak ? "--leak-check full " : "");
    g_autofree char *word = shell_word(program);
    g_string_append_printf(line, "%s%s", text_base_name(program) == program ? "./" : "", word);
    return g_string_free(line, FALSE);
}

static char *checkout_command(const json_t *labels) {
    const char *commit = json_text_at(labels, "commit");
    if (!commit || !*commit || *commit == '-' ||
        g_str_has_suffix(json_text_at(labels, "branch") ?: "", UNCOMMITTED_SUFFIX))
        return NULL;
    g_autofree char *name = text_short_commit(commit), *word = shell_word(name);
    return g_strconcat("git checkout ", word, NULL);
}

static const char *text_or_null(const json_t *object, const char *key) {
    const char *text = json_text_at(object, key);
    return text && *text ? text : NULL;
}

json_t *rerun_json(Db *db, const json_t *latest, bool is_for_vendor) {
    const json_t *report = json_object_get(latest, "report"), *labels = json_object_get(report, "labels");
    const json_t *finding = json_object_get(latest, "finding");
    json_auto_t *part = hit_part_json(db, json_int_at(report, "id"), json_int_at(latest, "log_line"));
    const char *tool = json_text_at(finding, "tool") ?: json_text_at(part, "tool") ?: "memcheck";
    const char *program = program_in_stack(json_object_get(json_object_get(latest, "stacks"), "host"));
    g_autofree char *made_up = line_from_finding(finding, program, tool);
    const char *lines[] = {json_text_at(part, "command"), text_or_null(labels, "command"), made_up};
    RerunRequest request = {.test = json_string_value(json_array_get(json_object_get(finding, "tests"), 0)),
                            .runner = json_text_at(finding, "test_runner"),
                            .program = program,
                            .tool = tool_named(tool),
                            .is_for_vendor = is_for_vendor};
    g_autofree char *command = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lines) && !command; i++)
        command = (request.line = lines[i]) ? rerun_command(request) : NULL;
    if (!command)
        return NULL;
    g_autofree char *checkout = checkout_command(labels);
    return json_pack("{ss sb ss? ss? ss? ss? ss? ss?}", "command", command, "is_recorded", request.line != made_up,
                     "checkout", checkout, "commit", text_or_null(labels, "commit"), "test", request.test, "cuda",
                     text_or_null(labels, "cuda") ?: json_text_at(latest, "cuda_version"), "gpu",
                     text_or_null(labels, "gpu"), "config", text_or_null(labels, "config"));
}

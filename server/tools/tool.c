#include "tools/tool.h"

#include "tools/option_table.h"

#define MEMORY_KINDS                                                                                                   \
    (KIND_BIT(KIND_OUT_OF_BOUNDS) | KIND_BIT(KIND_USE_AFTER_FREE) | KIND_BIT(KIND_LEAK) | KIND_BIT(KIND_HEAP))

static const ToolInfo TOOLS[TOOL_COUNT] = {
    [TOOL_MEMCHECK] = {"memcheck", "memcheck", FAMILY_GPU,
                       MEMORY_KINDS | KIND_BIT(KIND_MISALIGNED) | KIND_BIT(KIND_HARDWARE_EXCEPTION) |
                           KIND_BIT(KIND_API_ERROR),
                       PROOF_SUMMARY, .canary = KIND_OUT_OF_BOUNDS, .options = &COMPUTE_SANITIZER_OPTIONS},
    [TOOL_RACECHECK] = {"racecheck", "racecheck", FAMILY_GPU, KIND_BIT(KIND_RACE), PROOF_SUMMARY, .canary = KIND_RACE,
                        .options = &COMPUTE_SANITIZER_OPTIONS},
    [TOOL_INITCHECK] = {"initcheck", "initcheck", FAMILY_GPU,
                        KIND_BIT(KIND_UNINITIALIZED) | KIND_BIT(KIND_UNUSED_MEMORY), PROOF_SUMMARY,
                        .canary = KIND_UNINITIALIZED, .options = &COMPUTE_SANITIZER_OPTIONS},
    [TOOL_SYNCCHECK] = {"synccheck", "synccheck", FAMILY_GPU, KIND_BIT(KIND_BARRIER), PROOF_SUMMARY,
                        .canary = KIND_BARRIER, .options = &COMPUTE_SANITIZER_OPTIONS},
    [TOOL_ASAN] = {"asan", "AddressSanitizer", FAMILY_HOST, MEMORY_KINDS, PROOF_EXIT_CODE, .canary = KIND_OUT_OF_BOUNDS,
                   .options = &RUNTIME_OPTIONS, .variables = {"ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"}},
    [TOOL_LSAN] = {"lsan", "LeakSanitizer", FAMILY_HOST, KIND_BIT(KIND_LEAK), PROOF_EXIT_CODE, .canary = KIND_LEAK,
                   .options = &RUNTIME_OPTIONS, .variables = {"ASAN_OPTIONS", "LSAN_OPTIONS"}},
    [TOOL_TSAN] = {"tsan", "ThreadSanitizer", FAMILY_HOST,
                   KIND_BIT(KIND_RACE) | KIND_BIT(KIND_DEADLOCK) | KIND_BIT(KIND_THREAD_MISUSE), PROOF_EXIT_CODE,
                   .canary = KIND_RACE, .options = &RUNTIME_OPTIONS, .variables = {"TSAN_OPTIONS", "UBSAN_OPTIONS"}},
    [TOOL_UBSAN] = {"ubsan", "UndefinedBehaviorSanitizer", FAMILY_HOST,
                    KIND_BIT(KIND_UNDEFINED_BEHAVIOR) | KIND_BIT(KIND_MISALIGNED) | KIND_BIT(KIND_OUT_OF_BOUNDS),
                    PROOF_EXIT_CODE, .canary = KIND_UNDEFINED_BEHAVIOR, .options = &RUNTIME_OPTIONS,
                    .variables = {"UBSAN_OPTIONS"}},
    [TOOL_MSAN] = {"msan", "MemorySanitizer", FAMILY_HOST, KIND_BIT(KIND_UNINITIALIZED), PROOF_EXIT_CODE,
                   .canary = KIND_UNINITIALIZED, .options = &RUNTIME_OPTIONS,
                   .variables = {"MSAN_OPTIONS", "UBSAN_OPTIONS"}},
    [TOOL_VALGRIND] = {"valgrind", "valgrind", FAMILY_HOST, MEMORY_KINDS | KIND_BIT(KIND_UNINITIALIZED),
                       PROOF_EXIT_CODE, .canary = KIND_OUT_OF_BOUNDS, .options = &VALGRIND_OPTIONS},
    [TOOL_NONE] = {"none", "no sanitizer", FAMILY_NONE, .proof = PROOF_EXIT_CODE},
};

const ToolInfo *tool_info(Tool tool) {
    return &TOOLS[tool];
}

const char *tool_name(Tool tool) {
    return TOOLS[tool].name;
}

ToolFamily tool_family(Tool tool) {
    return TOOLS[tool].family;
}

Tool tool_named(const char *name) {
    for (Tool tool = TOOL_UNKNOWN + 1; tool < TOOL_COUNT; tool++)
        if (g_strcmp0(TOOLS[tool].name, name) == 0)
            return tool;
    return TOOL_UNKNOWN;
}

bool tool_check_name_among(bool will_do(Tool), const char *field, const char *name, GError **error) {
    if (!name)
        return true;
    const char *names[TOOL_COUNT] = {0};
    unsigned count = 0;
    for (Tool tool = TOOL_UNKNOWN + 1; tool < TOOL_COUNT; tool++)
        if (!will_do || will_do(tool))
            names[count++] = TOOLS[tool].name;
    if (g_strv_contains(names, name))
        return true;
    g_autoptr(GString) list = g_string_new(names[0]);
    for (unsigned i = 1; i < count; i++)
        g_string_append_printf(list, "%s%s", i + 1 < count ? ", " : " or ", names[i]);
    return fail(error, ERROR_INVALID, "%s must be %s, not '%s'", field, list->str, name);
}

bool tool_check_name(const char *field, const char *name, GError **error) {
    return tool_check_name_among(NULL, field, name, error);
}

bool tool_is_gpu(Tool tool) {
    return tool_family(tool) == FAMILY_GPU;
}

Tool tool_for_kind(ToolFamily family, Kind kind) {
    for (Tool tool = TOOL_UNKNOWN + 1; tool < TOOL_COUNT; tool++)
        if (TOOLS[tool].family == family && TOOLS[tool].kinds & KIND_BIT(kind))
            return tool;
    return TOOL_UNKNOWN;
}

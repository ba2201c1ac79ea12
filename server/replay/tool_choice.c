#include "replay/tool_choice.h"

bool tool_replays(Tool tool) {
    return tool_is_gpu(tool) || tool == TOOL_ASAN || tool == TOOL_TSAN || tool == TOOL_UBSAN;
}

/* The tool itself if it sees this kind, or if any run would; else the one of its family that does. */
static Tool tool_that_sees(Tool tool, const char *kind_text) {
    Kind kind;
    if (!kind_from_name(kind_text, &kind) || tool_info(tool)->kinds & KIND_BIT(kind))
        return tool;
    return tool_for_kind(tool_family(tool), kind) ?: tool;
}

Tool tool_for_replay(Tool finder, const char *kind) {
    Tool tool = tool_that_sees(tool_family(finder) == FAMILY_NONE ? TOOL_DEFAULT : finder, kind);
    return tool_replays(tool) ? tool : TOOL_ASAN;
}

Tool tool_missing(Tool tool, const Goal *goal) {
    for (unsigned i = 0; i < goal->faults->len; i++) {
        const Fault *fault = goal_fault(goal, i);
        /* The other tools count a block as reachable if something points into it. */
        Tool needed = g_strcmp0(fault->error, "possibly-lost") == 0 ? TOOL_VALGRIND : tool_that_sees(tool, fault->kind);
        if (needed != tool)
            return needed;
    }
    return TOOL_UNKNOWN;
}

bool tool_depends_on_timing(Tool tool) {
    return tool_info(tool)->kinds & (KIND_BIT(KIND_RACE) | KIND_BIT(KIND_BARRIER));
}

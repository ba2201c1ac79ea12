#include "history/hiding.h"

#include "noise/gpu_suppression.h"
#include "noise/kernel_filter.h"

static bool hit_is_in_kernel(const Scope *scope, Kind kind) {
    return scope->has_finding ? scope->is_in_kernel : kind != KIND_API_ERROR;
}

bool filter_could_hide(const char *pattern, const Scope *scope, Kind kind) {
    return hit_is_in_kernel(scope, kind) && kernel_filter_matches(pattern, &scope->finding) != MATCH_NO;
}

bool suppression_could_hide(const Suppression *suppression, const Scope *scope, Kind kind) {
    return scope->has_finding ? suppression_matches(suppression, &scope->finding) != MATCH_NO
                              : tool_is_gpu(suppression->tool) && suppression->kind == kind;
}

bool setups_are_alike(const Setup *a, const Setup *b) {
    return a == b ||
           (g_str_equal(a->options.text, b->options.text) && g_strcmp0(a->suppressions, b->suppressions) == 0);
}

static Doubt doubt_of_loss(const OptionLoss *loss) {
    if (loss->effect == EFFECT_SUPPRESSIONS)
        return doubt_about(DOUBT_SUPPRESSIONS_UNKNOWN, loss->change);
    return doubt_about(loss->effect == EFFECT_UNKNOWN ? DOUBT_UNKNOWN_OPTION : DOUBT_OPTION, loss->change);
}

static bool loss_hides_hit(const OptionLoss *loss, const Scope *scope, Kind kind, const Setup *now) {
    switch (loss->effect) {
    case EFFECT_SUPPRESSIONS:
        /* A file that was sent is judged by its entries instead. */
        return !now->suppressions;
    case EFFECT_LAUNCHES:
        return hit_is_in_kernel(scope, kind);
    case EFFECT_EXCEPT_KERNELS:
        return filter_could_hide(loss->patterns, scope, kind);
    case EFFECT_ONLY_KERNELS:
        return hit_is_in_kernel(scope, kind) && kernel_filter_matches(loss->patterns, &scope->finding) != MATCH_YES;
    default:
        return true;
    }
}

/* A file that was sent before and isn't now, or that can't be read, may hold anything. */
static Doubt suppressions_are_known(Tool tool, const Setup *before, Setup *now) {
    if (now->suppressions)
        return setup_suppressions(now) ? NO_DOUBT : (Doubt){DOUBT_SUPPRESSIONS_UNREADABLE};
    bool was_sent = before->suppressions && options_suppress(tool, now->options.text);
    return was_sent ? doubt_about(DOUBT_SUPPRESSIONS_UNKNOWN, "with suppressions") : NO_DOUBT;
}

/* An entry that was there when it was hit did not hide it. */
static Doubt suppressions_hide_hit(Tool tool, const Scope *scope, Kind kind, Setup *before, Setup *now) {
    bool is_suppressible =
        !scope->has_finding || finding_is_host(&scope->finding) || gpu_suppression_kind(&scope->finding);
    if (!is_suppressible || g_strcmp0(before->suppressions, now->suppressions) == 0)
        return NO_DOUBT;
    const GPtrArray *entries = setup_suppressions(now);
    for (unsigned i = 0; entries && i < entries->len; i++)
        if (suppression_could_hide(entries->pdata[i], scope, kind) && !setup_has_suppression(before, entries->pdata[i]))
            return (Doubt){DOUBT_SUPPRESSED};
    return suppressions_are_known(tool, before, now);
}

Doubt hiding_of_hit(const Scope *scope, Kind kind, Setup *before, Setup *now) {
    if (setups_are_alike(before, now))
        return NO_DOUBT;
    /* A host tool's finding goes by that tool's options, also in a run of compute-sanitizer. */
    Tool tool = finding_is_host(&scope->finding) ? scope->finding.tool : scope->coverage->tool;
    g_autoptr(GArray) losses = options_losses(tool, before->options, now->options, KIND_BIT(kind));
    for (unsigned i = 0; i < losses->len; i++) {
        const OptionLoss *loss = &g_array_index(losses, OptionLoss, i);
        if (loss_hides_hit(loss, scope, kind, now))
            return loss->patterns ? doubt_about(DOUBT_KERNEL_FILTER, loss->change) : doubt_of_loss(loss);
    }
    return suppressions_hide_hit(tool, scope, kind, before, now);
}

static Doubt suppressions_hide_any(Tool tool, Setup *before, Setup *now, const Mutes *mutes) {
    const GPtrArray *entries = setup_suppressions(now);
    for (unsigned i = 0; entries && i < entries->len; i++) {
        const Suppression *entry = entries->pdata[i];
        /* One file often serves every tool of compute-sanitizer. */
        bool applies = entry->tool == tool || tool_family(entry->tool) == FAMILY_HOST;
        if (applies && !setup_has_suppression(before, entry) &&
            !(mutes->excuses_suppression && mutes->excuses_suppression(mutes->context, entry)))
            return (Doubt){DOUBT_NEW_SUPPRESSION};
    }
    return suppressions_are_known(tool, before, now);
}

Doubt hiding_of_any(Tool tool, Setup *before, Setup *now, const Mutes *mutes) {
    if (setups_are_alike(before, now))
        return NO_DOUBT;
    Kinds kinds =
        tool_info(tool)->kinds | KIND_BIT(KIND_OTHER) | (tool == TOOL_ASAN ? tool_info(TOOL_UBSAN)->kinds : 0);
    g_autoptr(GArray) losses = options_losses(tool, before->options, now->options, kinds);
    bool has_new_file = false;
    for (unsigned i = 0; i < losses->len; i++) {
        const OptionLoss *loss = &g_array_index(losses, OptionLoss, i);
        if (loss->effect == EFFECT_SUPPRESSIONS && now->suppressions)
            has_new_file = true;
        else if (loss->effect != EFFECT_EXCEPT_KERNELS)
            return doubt_of_loss(loss);
        else if (!(mutes->excuses_filter && mutes->excuses_filter(mutes->context, loss->patterns)))
            return doubt_about(DOUBT_NEW_FILTER, loss->change);
    }
    /* Where only this run has sent the text of a file, the same name is taken for the same file. */
    bool is_first_sent = !before->suppressions && !has_new_file && options_suppress(tool, before->options.text);
    if (is_first_sent || g_strcmp0(before->suppressions, now->suppressions) == 0)
        return NO_DOUBT;
    return suppressions_hide_any(tool, before, now, mutes);
}

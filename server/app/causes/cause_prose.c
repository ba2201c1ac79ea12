#include "app/causes/cause_prose.h"

#include "base/text.h"

#include <inttypes.h>

static void put_commit(Prose prose, const char *lead, const json_t *commit) {
    prose_commit(prose, lead, commit);
    const char *author = json_text_at(commit, "author");
    prose_text(prose, prose.is_markdown ? ", by " : "\n  By ", author && *author ? author : NULL);
}

static void put_range(Prose prose, const char *heading, const json_t *range) {
    if (!json_is_object(range))
        return;
    const json_t *suspects = json_object_get(range, "suspects");
    prose_heading(prose, heading);
    prose_text(prose, "\n", json_text_at(range, "summary"));
    for (size_t i = 0; i < json_array_size(suspects); i++) {
        const json_t *suspect = json_array_get(suspects, i);
        put_commit(prose, i ? "\n- " : "\n\n- ", suspect);
        prose_text(prose, ". ", json_text_at(suspect, "reason"));
    }
    int64_t left_out = json_int_at(range, "count") - (int64_t)json_array_size(suspects);
    if (left_out > 0)
        g_string_append_printf(prose.out, "\n- and %" PRId64 " more", left_out);
}

void suspects_prose(Prose prose, const json_t *suspects) {
    const json_t *culprit = json_object_get(suspects, "culprit");
    if (json_is_object(culprit)) {
        prose_heading(prose, "Culprit");
        put_commit(prose, "\nA bisect has shown that it came with ", culprit);
        g_string_append_c(prose.out, '.');
    } else {
        put_range(prose, "Suspects", json_object_get(suspects, "break"));
    }
    put_range(prose, "What may have fixed it", json_object_get(suspects, "fix"));
}

void rerun_prose(Prose prose, const json_t *rerun) {
    if (!json_is_object(rerun))
        return;
    const char *checkout = json_text_at(rerun, "checkout");
    prose_heading(prose, "Run it again");
    prose_code(prose, "\nAfter ", checkout);
    g_string_append(prose.out, checkout ? ", build it" : "\nBuild it");
    prose_code(prose, " in the configuration ", json_text_at(rerun, "config"));
    prose_code(prose, " with CUDA ", json_text_at(rerun, "cuda"));
    g_string_append(prose.out, " and run this");
    prose_code(prose, " on ", json_text_at(rerun, "gpu"));
    g_string_append(prose.out, json_is_true(json_object_get(rerun, "is_recorded"))
                                   ? ":"
                                   : ". The log doesn't show its command, so options and arguments may be missing:");
    prose_block(prose, json_text_at(rerun, "command"));
}

json_t *commits_named_in(const char *text, const json_t *commits) {
    json_t *named = json_array();
    for (size_t i = 0; i < json_array_size(commits); i++) {
        json_t *commit = json_array_get(commits, i);
        g_autofree char *name = text_short_commit(json_text_at(commit, "commit"));
        if (strstr(text, name))
            json_array_append(named, commit);
    }
    return named;
}

void commits_prose(Prose prose, const json_t *commits) {
    json_auto_t *named = commits_named_in(prose.out->str, commits);
    if (json_array_size(named))
        prose_heading(prose, "Commits");
    for (size_t i = 0; i < json_array_size(named); i++)
        prose_commit(prose, prose_item(prose), json_array_get(named, i));
}

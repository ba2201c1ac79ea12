#include "api/history/export/entry.h"

#include "app/causes/cause_prose.h"

#include <inttypes.h>

const json_t *comparison_entries(const json_t *comparison, Change change) {
    return json_object_get(comparison, change_name(change));
}

int64_t comparison_count(const json_t *comparison, Change change) {
    return json_int_at(json_object_get(comparison, "counts"), change_name(change));
}

char *comparison_sentence(const json_t *comparison, const char *sentence) {
    Prose prose = {g_string_new(sentence)};
    json_auto_t *commits = commits_named_in(sentence, json_object_get(comparison, "commits"));
    for (size_t i = 0; i < json_array_size(commits); i++)
        prose_commit(prose, " | ", json_array_get(commits, i));
    return g_string_free(prose.out, false);
}

bool entry_is_failure(const json_t *comparison, const json_t *entry, Change change) {
    if (json_object_get(comparison, "verdict"))
        return json_is_true(json_object_get(entry, "blocking"));
    return change <= CHANGE_REGRESSED && !json_is_true(json_object_get(entry, "muted"));
}

char *entry_name(const json_t *entry) {
    return g_strdup_printf("#%" PRId64 " %s", json_int_at(entry, "id"), json_text_at(entry, "title"));
}

const char *entry_path(const json_t *entry) {
    return json_text_at(entry, "path") ?: json_text_at(entry, "file");
}

char *entry_place(const json_t *entry) {
    const char *path = entry_path(entry);
    int64_t line = json_int_at(entry, "line");
    return path && line ? g_strdup_printf("%s:%" PRId64, path, line) : g_strdup(path);
}

const char *name_of_lane(const json_t *object) {
    return json_text_at(json_object_get(object, "lane"), "name");
}

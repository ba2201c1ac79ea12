#include "protocol/reduction.h"

static const char *const END_NAMES[] = {"running", "minimal", "out-of-time", "failed"};

const char *reduction_end_name(ReductionEnd end) {
    return END_NAMES[end];
}

bool reduction_check_language(Language language, const char *name, GError **error) {
    return language != LANGUAGE_PYTHON ||
           fail(error, ERROR_INVALID, "only C, C++ and CUDA can be reduced, and %s is Python", name);
}

static json_t *program_json(const ReductionProgress *progress) {
    g_autofree char *base64 = g_base64_encode(g_bytes_get_data(progress->file, NULL), g_bytes_get_size(progress->file));
    return json_pack("{ss ss so so*}", "file_name", progress->file_name, "base64", base64, "result",
                     result_json(&progress->result), "good_result",
                     progress->good_result.run_count ? result_json(&progress->good_result) : NULL);
}

json_t *progress_json(const ReductionProgress *progress) {
    return json_pack("{si ss so* si si si si si si si so*}", "protocol", PROTOCOL_VERSION, "end",
                     reduction_end_name(progress->end), "reason", progress->reason ? json_text(progress->reason) : NULL,
                     "seconds", progress->seconds, "builds", progress->builds, "runs", progress->runs, "original_lines",
                     progress->original.lines, "original_tokens", progress->original.tokens, "lines",
                     progress->best.lines, "tokens", progress->best.tokens, "program",
                     progress->file ? program_json(progress) : NULL);
}

static bool end_read(const char *name, ReductionEnd *end, GError **error) {
    for (*end = REDUCTION_RUNNING; *end <= REDUCTION_FAILED; (*end)++)
        if (g_str_equal(name, END_NAMES[*end]))
            return true;
    return fail(error, ERROR_INVALID, "\"%s\" is not how a reduction ends", name);
}

static bool program_read(json_t *json, ReductionProgress *progress, GError **error) {
    const char *base64;
    json_t *result, *good_result = NULL;
    if (!json_read(json, error, "{ss ss so s?o *}", "file_name", &progress->file_name, "base64", &base64, "result",
                   &result, "good_result", &good_result))
        return false;
    gsize size;
    guchar *bytes = g_base64_decode(base64, &size);
    progress->file = g_bytes_new_take(bytes, size);
    return result_read(result, &progress->result, error) &&
           (!good_result || result_read(good_result, &progress->good_result, error));
}

bool progress_read(json_t *json, ReductionProgress *progress, GError **error) {
    *progress = (ReductionProgress){0};
    const char *end;
    json_t *program = NULL;
    return protocol_check_version(json, error) &&
           json_read(json, error, "{ss s?s si si si si si si si s?o *}", "end", &end, "reason", &progress->reason,
                     "seconds", &progress->seconds, "builds", &progress->builds, "runs", &progress->runs,
                     "original_lines", &progress->original.lines, "original_tokens", &progress->original.tokens,
                     "lines", &progress->best.lines, "tokens", &progress->best.tokens, "program", &program) &&
           end_read(end, &progress->end, error) && (!program || program_read(program, progress, error));
}

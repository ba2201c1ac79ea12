#include "causes/rerun.h"

#include "base/text.h"
#include "causes/test_filter.h"
#include "source/path.h"
#include "tools/command.h"
#include "tools/shell.h"

/* They send the output away from the terminal. */
static const DroppedOption OF_TOOL[] = {{"--log-file", true},
                                        {"--save", true},
                                        {"--save-session-details"},
                                        {"--xml"},
                                        {"--xml-file", true},
                                        {"--error-exitcode", true},
                                        {0}};

/* A runtime with a `log_path` prints nothing. */
static void drop_log_paths(Words *command) {
    g_autoptr(GRegex) log_path = g_regex_new("[:, ]?\\blog_path=(\"[^\"]*\"|'[^']*'|[^:, ]*)", 0, 0, NULL);
    for (unsigned i = command->program; i-- > 0;) {
        if (!strstr(words_at(command, i), "SAN_OPTIONS="))
            continue;
        words_replace(command, i, g_regex_replace_literal(log_path, words_at(command, i), -1, 0, "", 0, NULL));
        if (g_str_has_suffix(words_at(command, i), "SAN_OPTIONS="))
            words_drop_before_program(command, i);
    }
}

/* The tool is taken from the PATH, since a toolkit lies elsewhere on each machine. */
static void shorten_tool(Words *command) {
    unsigned program_words = command->words->len - command->program;
    for (unsigned i = 0; i < command->program; i++) {
        if (!command_is_tool(words_at(command, i)))
            continue;
        words_replace(command, i, g_strdup(text_base_name(words_at(command, i))));
        words_drop_options(command, i + 1, program_words, OF_TOOL);
        command->program = command->words->len - MIN(program_words, command->words->len);
        return;
    }
}

/* A path in the CI job's checkout starts from the user's own. */
static void shorten_paths(Words *command) {
    for (unsigned i = 0; i < command->words->len; i++) {
        const char *word = words_at(command, i);
        g_autofree char *relative = *word == '/' ? path_in_checkout(word) : NULL;
        if (relative)
            words_replace(command, i, g_strconcat(strchr(relative, '/') ? "" : "./", relative, NULL));
    }
}

/* An address names a host or a person, and so does a home folder, even as a path's last part. */
static char *without_places(const char *word) {
    static const char *const REPLACEMENTS[][2] = {
        {"[^\\s=]*(://|@)\\S*", "ADDRESS"},
        {"((?<![^\\s=:,])~|/home/|/Users/)[^=:,/]*", "/HOME"},
        {"(?<![^\\s=:,])(/|[A-Za-z]:[/\\\\])[^=:,]*[/\\\\]", ""}, /* folders, whose names may have spaces */
    };
    char *text = g_strdup(word);
    for (size_t i = 0; i < G_N_ELEMENTS(REPLACEMENTS); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(REPLACEMENTS[i][0], 0, 0, NULL);
        g_autofree char *before = text;
        text = g_regex_replace_literal(pattern, before, -1, 0, REPLACEMENTS[i][1], 0, NULL) ?: g_strdup("");
    }
    return text;
}

/* A launcher's words name hosts and accounts, and a variable may hold a password. */
static void hide_private_words(Words *command) {
    unsigned start = 0;
    while (start < command->program && !command_is_tool(words_at(command, start)))
        start++;
    for (unsigned i = start; i-- > 0;)
        if (!g_regex_match_simple(
                "^([A-Z]+SAN_OPTIONS|(NV_COMPUTE_SANITIZER|CUDA|GTEST)_[A-Z_]+)=", words_at(command, i), 0, 0))
            words_drop_before_program(command, i);
    for (unsigned i = 0; i < command->words->len; i++)
        words_replace(command, i, without_places(words_at(command, i)));
}

/* Nothing shows where a launcher's own words end, or what a variable among the program's arguments holds. */
static bool program_may_be_private(const Words *command) {
    for (unsigned i = command->program; i < command->words->len; i++)
        if (g_regex_match_simple("(^|[=,])[A-Z][A-Z0-9_]{2,}=", words_at(command, i), 0, 0))
            return true;
    return command_is_launcher(words_at(command, command->program));
}

/* NULL if one has a variable. */
static GPtrArray *words_of(const GArray *simple_command) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (const ShellWord *word = (const ShellWord *)simple_command->data; word->text; word++) {
        if (word->has_variable)
            return NULL;
        g_ptr_array_add(words, g_strdup(word->text));
    }
    return g_steal_pointer(&words);
}

/* The first call in a line, without its `options` and `program`. */
static Call first_call(const char *line) {
    g_autoptr(GArray) calls = command_calls(line);
    Call call = calls->len ? g_array_index(calls, Call, 0) : (Call){0};
    call.options = NULL;
    call.program = NULL;
    return call;
}

/* The script of `sh -c '…'`, if the tool is called there; else NULL. */
static const char *nested_script(const Words *command) {
    const char *script = NULL;
    for (unsigned i = 0; i < command->words->len; i++) {
        if (command_is_tool(words_at(command, i)))
            return NULL;
        if (!script && strchr(words_at(command, i), ' ') && first_call(words_at(command, i)).runner)
            script = words_at(command, i);
    }
    return script;
}

static Call call_of(const GPtrArray *words) {
    g_autoptr(GString) line = g_string_new(NULL);
    words_append(line, words);
    return first_call(line->str);
}

static void shorten(Words *command, RerunRequest request) {
    command->program = command->words->len - MIN(call_of(command->words).program_words, command->words->len);
    shorten_tool(command);
    drop_log_paths(command);
    /* One shard may lack the test, and gtest refuses a shard's index without their number. */
    words_drop_variables(command, "GTEST_SHARD_");
    words_drop_variables(command, "GTEST_TOTAL_SHARDS=");
    test_filter_apply(command, request.runner, request.test);
}

/* How well a simple command fits the finding; 0 if it can't be what ran it. */
static int fit_of(GPtrArray *words, bool wants_tool, RerunRequest request) {
    Words command = {words};
    Call call = call_of(words);
    if (!call.has_program || (wants_tool && !call.runner))
        return 0;
    bool names_program = request.program && words_after(&command, text_base_name(request.program));
    return 1 + names_program + 2 * (call.runner && (call.tool ?: TOOL_DEFAULT) == request.tool);
}

/*
 * The index of the command that ran the finding, or -1. Without a tool's name to go by, one must stand out:
 * of `rm -rf build; make; build/unit`, the first would be a bad guess.
 */
static int choose_command(const GPtrArray *commands, RerunRequest request) {
    bool wants_tool = first_call(request.line).runner, is_tied = false;
    int best = -1, best_fit = 0;
    for (unsigned i = 0; i < commands->len; i++) {
        if (g_str_equal(g_array_index((GArray *)commands->pdata[i], ShellWord, 0).text, "tee"))
            continue;
        g_autoptr(GPtrArray) words = words_of(commands->pdata[i]);
        /* What a variable hides may be the command itself, or be needed by those after it. */
        if (!words) {
            is_tied |= best_fit == 1;
            break;
        }
        int fit = fit_of(words, wants_tool, request);
        is_tied = fit == best_fit || (is_tied && fit < best_fit);
        if (fit > best_fit) {
            best = (int)i;
            best_fit = fit;
        }
    }
    return is_tied && !wants_tool ? -1 : best;
}

/* Of the commands before `end`, those that the later ones depend on. */
static void append_setup(GString *line, const GPtrArray *commands, int end) {
    for (int i = 0; i < end; i++) {
        g_autoptr(GPtrArray) words = words_of(commands->pdata[i]);
        Words command = {words};
        if (!words || (!g_str_equal(words_at(&command, 0), "cd") && !g_str_equal(words_at(&command, 0), "export")))
            continue;
        shorten_paths(&command);
        words_append(line, words);
        g_string_append(line, " && ");
    }
}

char *rerun_command(RerunRequest request) {
    g_autoptr(GPtrArray) commands = shell_split(request.line);
    int chosen = choose_command(commands, request);
    if (chosen < 0)
        return NULL;
    g_autoptr(GPtrArray) words = words_of(commands->pdata[chosen]);
    Words command = {words};
    const char *script = nested_script(&command);
    if (script && request.is_for_vendor) {
        request.line = script;
        return rerun_command(request);
    }
    /* What a script needs of its surroundings is not known, so it stays as it is. */
    if (!script)
        shorten(&command, request);
    shorten_paths(&command);
    if (request.is_for_vendor && program_may_be_private(&command))
        return NULL;
    GString *line = g_string_new(NULL);
    if (request.is_for_vendor)
        hide_private_words(&command);
    else
        append_setup(line, commands, chosen);
    words_append(line, words);
    return g_string_free(line, FALSE);
}

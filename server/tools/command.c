#include "tools/command.h"

#include "base/text.h"
#include "tools/option_table.h"
#include "tools/shell.h"

#include <string.h>
#include <xxhash.h>

enum { MAX_SHELL_NESTING = 3 };

static const struct {
    const char *name;
    const OptionTable *options;
    Tool tool;
} RUNNERS[] = {
    {"compute-sanitizer", &COMPUTE_SANITIZER_OPTIONS},
    {"cuda-memcheck", &COMPUTE_SANITIZER_OPTIONS},
    {"valgrind", &VALGRIND_OPTIONS, TOOL_VALGRIND},
};

static const char *const LAUNCHERS[] = {"sudo",   "time", "timeout", "env",     "exec",    "nice",  "stdbuf",
                                        "mpirun", "srun", "mpiexec", "jsrun",   "aprun",   "ibrun", "torchrun",
                                        "sh",     "bash", "setarch", "numactl", "taskset", NULL};
/* These run a program elsewhere, and their own words may be anything. */
static const char *const REMOTE_LAUNCHERS[] = {"docker", "podman", "apptainer", "singularity", "kubectl", "ssh", NULL};
/* These take a tool's name without running it. */
static const char *const MENTIONERS[] = {"echo", "printf", "which", "whereis", "type",  "command", "test", "[",
                                         "[[",   "ls",     "ln",    "cp",      "chmod", "grep",    NULL};

/* A program's file without its folder and Windows' ending. */
static char *bare_name(const char *path) {
    char *name = g_ascii_strdown(text_base_name(path), -1);
    if (g_str_has_suffix(name, ".exe") || g_str_has_suffix(name, ".bat"))
        *strrchr(name, '.') = '\0';
    return name;
}

static bool is_one_of(const char *path, const char *const *programs) {
    g_autofree char *name = bare_name(path);
    return g_strv_contains(programs, name);
}

/* Its index in RUNNERS; -1 if it is none. */
static int runner_named(const char *word) {
    g_autofree char *name = bare_name(word);
    for (size_t i = 0; !strchr(word, '=') && i < G_N_ELEMENTS(RUNNERS); i++)
        if (g_str_equal(name, RUNNERS[i].name))
            return (int)i;
    return -1;
}

bool command_is_tool(const char *word) {
    return runner_named(word) >= 0;
}

bool command_is_launcher(const char *word) {
    return is_one_of(word, LAUNCHERS) || is_one_of(word, REMOTE_LAUNCHERS);
}

static bool has_drive(const char *path) {
    return g_ascii_isalpha(path[0]) && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
}

/* Build and scratch folders are named anew for each job, so an absolute path gives only its last part. */
static void append_stable(GString *name, const char *written) {
    g_autofree char *word = g_strdelimit(g_strdup(written), "\\", '/');
    const char *equals = *word == '-' ? strchr(word, '=') : NULL, *value = equals ? equals + 1 : word;
    g_string_append_len(name, word, value - word);
    if (*value == '/' || has_drive(value))
        value = text_base_name(value);
    g_string_append(name, g_str_has_prefix(value, "./") ? value + 2 : value);
}

/* gtest also takes its filter and its shard from the environment. */
static void append_test_variables(GString *name, GHashTable *variables) {
    const char *filter = g_hash_table_lookup(variables, "GTEST_FILTER"),
               *shard = g_hash_table_lookup(variables, "GTEST_SHARD_INDEX");
    if (filter)
        g_string_append_printf(name, " --gtest_filter=%s", filter);
    if (shard)
        g_string_append_printf(name, " GTEST_SHARD_INDEX=%s", shard);
}

static char *stable_name(const ShellWord *word, GHashTable *variables) {
    g_autoptr(GString) name = g_string_new(NULL);
    for (; word->text; word++) {
        if (word->has_variable)
            return NULL;
        if (name->len)
            g_string_append_c(name, ' ');
        append_stable(name, word->text);
    }
    if (!name->len)
        return NULL;
    append_test_variables(name, variables);
    return g_strdup(name->str);
}

static void add_option(GArray *options, const char *name, const char *value) {
    g_array_append_val(options, ((Option){g_strdup(name), g_strdup(value)}));
}

/* Of an option that no table knows, the next word is the value unless it could be the program. */
static bool is_value(const OptionRule *rule, const ShellWord *next) {
    if (!next->text || *next->text == '-')
        return false;
    if (rule->is_switch)
        return g_str_equal(next->text, "yes") || g_str_equal(next->text, "no");
    return rule->name || (next[1].text && !strpbrk(next->text, "/\\") && !g_str_has_suffix(next->text, ".exe"));
}

/* Reads the option that `typed` starts, which is in `word`. Gives the word after it and its value. */
static const ShellWord *read_option(GArray *options, const OptionTable *table, const char *typed,
                                    const ShellWord *word) {
    bool is_short = table->has_loose_syntax && typed[1] != '-';
    g_autofree char *name = g_strndup(typed, is_short ? 2 : strcspn(typed, "="));
    const char *attached = typed + strlen(name);
    OptionRule rule = option_rule(table, name);
    const char *value = *attached == '=' ? attached + 1 : attached;
    if (!*attached && table->has_loose_syntax && is_value(&rule, word + 1))
        value = (++word)->text;
    add_option(options, rule.name ? rule.name : name, value);
    return word + 1;
}

/* Gives the first word that is no option. */
static const ShellWord *read_options(GArray *options, const OptionTable *table, const ShellWord *word) {
    while (word->text && *word->text == '-') {
        if (g_str_equal(word->text, "--"))
            return word + 1;
        /* -qc1 is -q -c1, and -q is the only short switch that goes with a run. */
        bool follows_quiet = table->has_loose_syntax && g_str_has_prefix(word->text, "-q") && word->text[2];
        g_autofree char *typed = g_strconcat("-", word->text + (follows_quiet ? 2 : 1), NULL);
        word = read_option(options, table, typed, word);
    }
    return word;
}

/* As in ASAN_OPTIONS: name=value, with colons, commas or spaces between, and a value may be in quotes. */
static void read_runtime_flags(GArray *options, const char *variable, const char *flags) {
    static const char BETWEEN[] = ":, \t\r\n";
    while (*(flags += strspn(flags, BETWEEN))) {
        int name_size = (int)strcspn(flags, "=:, \t\r\n");
        g_autofree char *name = g_strdup_printf("%s=%.*s", variable, name_size, flags);
        flags += name_size + (flags[name_size] == '=');
        const char *quote = *flags == '"' ? "\"" : *flags == '\'' ? "'" : NULL;
        flags += quote != NULL;
        g_autofree char *value = g_strndup(flags, strcspn(flags, quote ? quote : BETWEEN));
        flags += strlen(value);
        flags += quote && *flags;
        add_option(options, name, value);
    }
}

static void read_variable(Call *call, const char *name, const char *value) {
    if (g_str_has_suffix(name, "SAN_OPTIONS")) {
        read_runtime_flags(call->options, name, value);
    } else if (call->runner == &COMPUTE_SANITIZER_OPTIONS && g_str_has_prefix(name, "NV_COMPUTE_SANITIZER_")) {
        add_option(call->options, name, value);
    } else if (call->runner == &VALGRIND_OPTIONS && g_str_equal(name, "VALGRIND_OPTS")) {
        g_autoptr(GPtrArray) commands = shell_split(value);
        if (commands->len)
            read_options(call->options, call->runner, (const ShellWord *)((GArray *)commands->pdata[0])->data);
    }
}

static void option_clear(void *data) {
    Option *option = data;
    g_free(option->name);
    g_free(option->value);
}

static void call_clear(void *data) {
    Call *call = data;
    g_array_unref(call->options);
    g_free(call->program);
}

const char *call_option(const Call *call, const char *name) {
    for (unsigned i = call->options->len; i-- > 0;) {
        const Option *option = &g_array_index(call->options, Option, i);
        if (g_str_equal(option->name, name))
            return option->value;
    }
    return NULL;
}

/* The reading of one line. */
typedef struct {
    GArray *calls;
    GHashTable *variables; /* what the line has set so far */
    bool is_prose;         /* some word before this place is no variable, launcher or launcher's argument */
} LineReader;

/* `runner` is an index in RUNNERS, or -1; `word` follows its name. */
static void add_call(LineReader *reader, int runner, const ShellWord *word) {
    Call call = {.options = g_array_new(false, false, sizeof(Option)), .starts_line = !reader->is_prose};
    g_array_set_clear_func(call.options, option_clear);
    if (runner >= 0) {
        call.runner = RUNNERS[runner].options;
        call.tool = RUNNERS[runner].tool;
    }
    GHashTableIter variables;
    g_hash_table_iter_init(&variables, reader->variables);
    for (void *name, *value; g_hash_table_iter_next(&variables, &name, &value);)
        read_variable(&call, name, value);
    if (call.runner)
        word = read_options(call.options, call.runner, word);
    if (call.runner == &COMPUTE_SANITIZER_OPTIONS)
        call.tool = tool_named(call_option(&call, "--tool"));
    call.has_program = word->text;
    call.program = stable_name(word, reader->variables);
    while (word[call.program_words].text)
        call.program_words++;
    g_array_append_val(reader->calls, call);
}

/* Gives the first word that sets no variable, and is not the `env` or `export` that goes with them. */
static const ShellWord *read_assignments(LineReader *reader, const ShellWord *word) {
    for (; word->text; word++) {
        size_t size = shell_variable_name_size(word->text);
        if (size)
            g_hash_table_insert(reader->variables, g_strndup(word->text, size), g_strdup(word->text + size + 1));
        else if (!g_str_equal(word->text, "env") && !g_str_equal(word->text, "export"))
            break;
    }
    return word;
}

/* Whether the word after this one is a command line, as after `sh -c`, `bash -lc` or `cmd /c`. */
static bool precedes_script(const ShellWord *word) {
    bool is_flag = g_ascii_strcasecmp(word->text, "/c") == 0 ||
                   (word->text[0] == '-' && word->text[1] != '-' && g_str_has_suffix(word->text, "c"));
    return is_flag && word[1].text && strchr(word[1].text, ' ');
}

static void read_line(LineReader *reader, const char *line, int nesting);

static void read_simple_command(LineReader *reader, const ShellWord *word, int nesting) {
    const ShellWord *first = read_assignments(reader, word);
    if (!first->text || is_one_of(first->text, MENTIONERS))
        return;
    /* A Windows path with spaces is often printed without quotes. */
    reader->is_prose |= runner_named(first->text) < 0 && !is_one_of(first->text, LAUNCHERS) && !has_drive(first->text);
    for (word = first; word->text; word = read_assignments(reader, word + 1)) {
        int runner = runner_named(word->text);
        if (runner >= 0) {
            add_call(reader, runner, word + 1);
            return;
        }
        if (nesting < MAX_SHELL_NESTING && precedes_script(word))
            read_line(reader, (++word)->text, nesting + 1);
    }
}

static void read_line(LineReader *reader, const char *line, int nesting) {
    g_autoptr(GPtrArray) commands = shell_split(line);
    for (unsigned i = 0; i < commands->len; i++)
        read_simple_command(reader, (const ShellWord *)((GArray *)commands->pdata[i])->data, nesting);
    for (unsigned i = 0; !nesting && !reader->calls->len && i < commands->len; i++) {
        const ShellWord *first = read_assignments(reader, (const ShellWord *)((GArray *)commands->pdata[i])->data);
        if (first->text && !g_str_equal(first->text, "cd"))
            add_call(reader, -1, first);
    }
}

GArray *command_calls(const char *line) {
    g_autoptr(GHashTable) variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    LineReader reader = {g_array_new(false, false, sizeof(Call)), variables};
    g_array_set_clear_func(reader.calls, call_clear);
    read_line(&reader, line, 0);
    return reader.calls;
}

static bool skips_kernels(const Call *call) {
    for (unsigned i = 0; call->runner && i < call->options->len; i++) {
        const Option *option = &g_array_index(call->options, Option, i);
        OptionEffect effect = option_rule(call->runner, option->name).effect;
        if (effect == EFFECT_ONLY_KERNELS || effect == EFFECT_EXCEPT_KERNELS ||
            (effect == EFFECT_LAUNCHES && !g_str_equal(option->value, "0")))
            return true;
    }
    return false;
}

bool command_read(const char *line, Command *command) {
    g_autoptr(GArray) calls = command_calls(line);
    *command = (Command){0};
    for (unsigned i = 0; i < calls->len; i++) {
        Call *call = &g_array_index(calls, Call, i);
        if (call->has_program) {
            *command = (Command){call->tool, skips_kernels(call), call->starts_line,
                                 call->runner == &COMPUTE_SANITIZER_OPTIONS, g_steal_pointer(&call->program)};
            return true;
        }
    }
    return false;
}

char *command_name(const char *line) {
    Command command;
    return command_read(line, &command) ? command.name : NULL;
}

int64_t shard_key(const char *line) {
    g_autofree char *name = *line ? command_name(line) : NULL;
    return name ? (int64_t)XXH3_64bits(name, strcspn(name, " ")) : 0;
}

#include "tools/shell.h"

#include <string.h>

#define SEPARATORS "|&;\n"
#define REDIRECTIONS "<>"

/* Before any other character, a backslash is taken for part of a Windows path. */
static bool is_escape(const char *at, char quote) {
    return *at == '\\' && at[1] && quote != '\'' && strchr(quote ? "\"$`" : " \n'\"$`|&;<>()[]{}*?,", at[1]);
}

static bool ends_word(char c, bool in_subshell) {
    return g_ascii_isspace(c) || strchr(SEPARATORS REDIRECTIONS, c) || (in_subshell && c == ')');
}

static ShellWord take_word(const char **rest, bool in_subshell) {
    GString *text = g_string_new(NULL);
    bool has_variable = false;
    char quote = 0;
    const char *at = *rest;
    for (; *at && (quote || !ends_word(*at, in_subshell)); at++) {
        if (is_escape(at, quote)) {
            g_string_append_c(text, *++at);
        } else if (*at == quote) {
            quote = 0;
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else {
            has_variable |= quote != '\'' && (*at == '$' || *at == '`');
            g_string_append_c(text, *at);
        }
    }
    *rest = at;
    return (ShellWord){g_string_free(text, false), has_variable};
}

/* Passes over such as `2>&1` or `> log`. False if there is none. */
static bool skip_redirection(const char **rest) {
    const char *at = *rest + (**rest == '&' ? 1 : strspn(*rest, "012"));
    if (!*at || !strchr(REDIRECTIONS, *at))
        return false;
    at += strspn(at, REDIRECTIONS "&");
    at += strspn(at, " \t");
    g_free(take_word(&at, false).text);
    *rest = at;
    return true;
}

static void word_clear(void *word) {
    g_free(((ShellWord *)word)->text);
}

static GArray *add_command(GPtrArray *commands) {
    GArray *command = g_array_new(true, false, sizeof(ShellWord));
    g_array_set_clear_func(command, word_clear);
    g_ptr_array_add(commands, command);
    return command;
}

GPtrArray *shell_split(const char *line) {
    GPtrArray *commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    GArray *command = NULL;
    int subshells = 0;
    while (*line) {
        if (skip_redirection(&line))
            continue;
        if (g_str_has_prefix(line, "\\\n")) {
            line += 2;
        } else if (*line == '#') {
            line += strcspn(line, "\n");
        } else if (*line == '(' && !command) {
            subshells++;
            line++;
        } else if (ends_word(*line, subshells > 0)) {
            subshells -= *line == ')';
            command = strchr(SEPARATORS, *line) ? NULL : command;
            line++;
        } else {
            ShellWord word = take_word(&line, subshells > 0);
            command = command ? command : add_command(commands);
            g_array_append_val(command, word);
        }
    }
    return commands;
}

size_t shell_variable_name_size(const char *word) {
    size_t size = strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    return word[size] == '=' ? size : 0;
}

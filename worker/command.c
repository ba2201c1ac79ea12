#include "worker/command.h"

#include <stdbool.h>
#include <string.h>

static void append_quoted(GString *command, const char *text) {
    bool plain = *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%")];
    g_autofree char *quoted = plain ? NULL : g_shell_quote(text);
    g_string_append(command, quoted ?: text);
}

void command_add_all(GString *command, char *const *words) {
    for (; *words; words++) {
        if (command->len)
            g_string_append_c(command, ' ');
        append_quoted(command, *words);
    }
}

void command_add_joined(GString *command, const char *start, const char *end) {
    g_autofree char *word = g_strconcat(start, end, NULL);
    command_add(command, word);
}

void command_add_variable(GString *command, const char *name, const char *value) {
    g_string_append_printf(command, "%s%s=", command->len ? " " : "", name);
    append_quoted(command, value);
}

void command_add_file(GString *command, const char *path) {
    command_add_joined(command, *path == '-' ? "./" : "", path);
}

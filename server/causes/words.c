#include "causes/words.h"

#include "base/text.h"
#include "tools/shell.h"

#define PLAIN_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_./:=,@%+-"

char *shell_word(const char *text) {
    g_autofree char *printable = text_printable(text);
    bool is_plain = *printable && *printable != '=' && !printable[strspn(printable, PLAIN_CHARACTERS)];
    return is_plain ? g_steal_pointer(&printable) : g_shell_quote(printable);
}

const char *words_at(const Words *command, unsigned index) {
    return index < command->words->len ? command->words->pdata[index] : "";
}

void words_replace(Words *command, unsigned index, char *word) {
    g_free(command->words->pdata[index]);
    command->words->pdata[index] = word;
}

void words_drop_before_program(Words *command, unsigned index) {
    g_ptr_array_remove_index(command->words, index);
    command->program--;
}

/* Gives how many words the option at `index` takes up; 0 if it is none of these. */
static unsigned dropped_size(const Words *command, unsigned index, const DroppedOption *options) {
    const char *word = words_at(command, index), *next = words_at(command, index + 1);
    size_t size = strcspn(word, "=");
    for (; options->name; options++)
        if (strlen(options->name) == size && strncmp(word, options->name, size) == 0)
            return 1 + (!word[size] && *next && *next != '-' && (options->has_value || g_str_equal(next, "yes")));
    return 0;
}

void words_drop_options(Words *command, unsigned index, unsigned kept, const DroppedOption *options) {
    while (index + kept < command->words->len) {
        unsigned size = dropped_size(command, index, options);
        g_ptr_array_remove_range(command->words, index, size);
        index += !size;
    }
}

unsigned words_after(const Words *command, const char *name) {
    for (unsigned i = command->program; i < command->words->len; i++)
        if (g_str_equal(text_base_name(words_at(command, i)), name))
            return i + 1;
    return 0;
}

void words_drop_variables(Words *command, const char *start) {
    for (unsigned i = command->program; i-- > 0;)
        if (g_str_has_prefix(words_at(command, i), start))
            words_drop_before_program(command, i);
}

void words_append(GString *line, const GPtrArray *words) {
    bool sets_variables = true;
    for (unsigned i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        size_t name_size = shell_variable_name_size(word);
        sets_variables &= name_size > 0;
        size_t bare_size = sets_variables ? name_size + 1 : 0;
        g_autofree char *quoted = shell_word(word + bare_size);
        g_string_append_printf(line, "%s%.*s%s", i ? " " : "", (int)bare_size, word, quoted);
    }
}

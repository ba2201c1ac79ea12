/* Appends to a shell command, quoting each word if the shell needs that. */
#pragma once

#include <glib.h>

/* The words end at the first NULL. */
void command_add_all(GString *command, char *const *words);
#define command_add(command, ...) command_add_all(command, (char *const *)(const char *[]){__VA_ARGS__, NULL})

/* One word in two parts. */
void command_add_joined(GString *command, const char *start, const char *end);
void command_add_variable(GString *command, const char *name, const char *value);
/* So that a file called -x.cu is not taken for an option. */
void command_add_file(GString *command, const char *path);

/*
 * The one parser of command lines. It finds the calls of a tool in a line, however they are wrapped, and spells their
 * options out. This line
 *
 *     sh -c 'NV_COMPUTE_SANITIZER_BINARY_PATCHING=0 mpirun -n 2 compute-sanitizer -qc1 --too racecheck ./a 3'
 *
 * has one call, of racecheck, which runs the program "a 3" with the options NV_COMPUTE_SANITIZER_BINARY_PATCHING=0,
 * -q, --launch-count 1 and --tool racecheck. tools/options.h says what options mean.
 */
#pragma once

#include "tools/tool.h"

#include <stdint.h>

typedef struct {
    char *name;  /* in full; "ASAN_OPTIONS=detect_leaks" for a flag of a sanitizer's runtime */
    char *value; /* "" for a switch */
} Option;

typedef struct {
    const struct OptionTable *runner; /* of the tool that runs the program; NULL if the program runs by itself */
    GArray *options;                  /* of Option, in order, with those from the environment first */
    Tool tool;                        /* TOOL_UNKNOWN unless the line names one */
    bool has_program;
    char *program;          /* with its arguments, less what changes from night to night; NULL if a variable hides it */
    unsigned program_words; /* how many words those are, at the end of its simple command */
    bool starts_line;       /* only variables and well-known launchers come before the tool, so this is no prose */
} Call;

/* An array of Call: those of tools, or if there is none, the line's first command. */
GArray *command_calls(const char *line);

/* The last value that the call gives an option, which is named in full; NULL if it gives none. */
const char *call_option(const Call *call, const char *name);

/* Whether a word names compute-sanitizer, cuda-memcheck or valgrind. */
bool command_is_tool(const char *word);
/* Whether a word names a well-known program that runs another, such as mpirun, env or docker. */
bool command_is_launcher(const char *word);

/* What a line says of a run, in short. */
typedef struct {
    Tool tool;
    bool skips_kernels; /* by a filter or a range of launches */
    bool starts_line;
    bool is_gpu_tool;
    char *name; /* as Call.program, for the caller to free */
} Command;

/* Reads the line's first call. False if it runs no program, as with --version. */
bool command_read(const char *line, Command *command);

/* The `name` alone, or NULL. */
char *command_name(const char *line);

/* What stands for the program that a line runs; 0 if that is unknown. Its arguments may hold a seed or a job's id. */
int64_t shard_key(const char *line);

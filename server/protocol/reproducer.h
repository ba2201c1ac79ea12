/* A reproducer as uploaded: one .cu, .py, .c or .cpp file, or an archive (.zip, .tar, .tar.gz, .tgz, .tar.xz or
 * .tar.zst). The server opens it to refuse a bad one at once, and the worker to build it. docs/replay.md describes the
 * manifest. */
#pragma once

#include "protocol/messages.h"

#define MANIFEST_NAME "reproducer.json"

enum {
    REPRODUCER_MAX_BYTES = 16 << 20,
    REPRODUCER_MAX_UNPACKED_BYTES = 128 << 20,
    REPRODUCER_MAX_FILES = 2000,
    MANIFEST_MAX_BYTES = 64 << 10,
    WORD_INDEX_BITS = 19,
};

/* Exactly one of `sources`, `build` and `script` is in use. Lists are never NULL; strings are optional. */
typedef struct {
    GStrv sources;          /* given to the compiler together */
    GStrv nvcc_options;     /* with `sources` */
    GStrv compiler_options; /* the same for a host compiler */
    GStrv libraries;        /* with `sources` */
    GStrv cuda_libraries;   /* for nvcc: those, and the ones that the files' includes imply */
    const char *build;      /* a shell command */
    const char *program;    /* what `build` makes */
    const char *script;     /* set for a Python reproducer, and only then */
    GStrv arguments;
    GStrv environment; /* NAME=VALUE */
    const char *tool;
    GStrv sanitizer_options;
    Expectation expect; /* each field that is set replaces the issue's */

    char *name;
    GBytes *bytes;
    char *root; /* the archive's one top folder with its slash, or "" */
    json_t *manifest;
    uint8_t words[(1 << WORD_INDEX_BITS) / 8]; /* a Bloom filter of the words in its code, comments aside */
    int lambdas;                               /* how many device lambdas its code has */
} Reproducer;

/* Checks all of it, in bounded memory. `name` is a file name without folders, whose ending tells the form. The error
 * is ERROR_INVALID or ERROR_TOO_LARGE. */
Reproducer *reproducer_open(const char *name, GBytes *bytes, GError **error);
void reproducer_free(Reproducer *reproducer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reproducer, reproducer_free)

/* Whether its code has this identifier, less any namespaces. Code of 10,000 different words also seems to have one
 * in 5,000 of those that it lacks. */
bool reproducer_mentions(const Reproducer *reproducer, const char *name);

/* The text of its C, C++ and CUDA files, each under its name if there are several; NULL if that is over `limit`. */
char *reproducer_listing(const Reproducer *reproducer, size_t limit);

/* By their endings: a file for the compiler, and one that is either that or a header. */
bool path_is_source(const char *path);
bool path_is_code(const char *path);

/* A path of the manifest's as the archive has it: without "./". */
const char *path_in_archive(const char *path);

/* Whether an issue that this tool found can take the reproducer: a host tool's takes no CUDA and no Python. */
bool reproducer_check_tool(const Reproducer *reproducer, Tool tool, GError **error);
/* What runs it under that tool. */
Language reproducer_language(const Reproducer *reproducer, Tool tool);

/* The worker's commands. Each gives its exit status, or sets `error`. */
#pragma once

#include "worker/config.h"

typedef struct {
    gboolean drain;   /* run */
    char *pool;       /* run */
    const char *file; /* replay and reduce */
    char *tool, *judge, *sanitizer;
    GStrv toolkits;
    int runs; /* or RUNS_OF_TOOL */
    gboolean leaks, unused, json;
    char *output; /* reduce */
    int seconds;
} Options;

enum { EXIT_TROUBLE = 2, RUNS_OF_TOOL = G_MININT };

int command_run(const Config *config, const Options *options, GError **error);
int command_doctor(const Config *config, const Options *options, GError **error);
int command_replay(const Config *config, const Options *options, GError **error);
int command_reduce(const Config *config, const Options *options, GError **error);
int command_dispatch(const Config *config, const Options *options, GError **error);

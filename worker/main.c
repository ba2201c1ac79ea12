#include "base/text.h"
#include "protocol/reduction.h"
#include "worker/cli.h"

#include <curl/curl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name, *operand, *summary;
    int (*run)(const Config *config, const Options *options, GError **error);
} Command;

static const Command commands[] = {
    {"run", "", "Take replays and reductions from a server, and run them on this host", command_run},
    {"doctor", "", "Check the driver, sandbox, toolkits and server, and say how to mend each", command_doctor},
    {"replay", "FILE", "Run one reproducer on every toolkit here, and print the grid", command_replay},
    {"reduce", "FILE", "Cut a failing program down to a small one with the same fault", command_reduce},
    {"dispatch", "", "Submit workers to Slurm while replays are waiting", command_dispatch},
};

static void print_usage(FILE *stream) {
    fputs("Usage: warpwatch-worker COMMAND [OPTION...]\n\n"
          "Replays and reduces reproducers under a sanitizer, in a sandbox.\n\nCommands:\n",
          stream);
    for (const Command *command = commands; command < commands + G_N_ELEMENTS(commands); command++)
        fprintf(stream, "  %s %-*s %s\n", command->name, 12 - (int)strlen(command->name), command->operand,
                command->summary);
    fputs("\n`warpwatch-worker COMMAND --help` lists a command's options, and --version gives the release.\n", stream);
}

typedef struct {
    char *config, *server, *token_file;
    Options options;
} Arguments;

static void arguments_clear(Arguments *arguments) {
    g_free(arguments->config);
    g_free(arguments->server);
    g_free(arguments->token_file);
    g_free(arguments->options.pool);
    g_free(arguments->options.tool);
    g_free(arguments->options.judge);
    g_free(arguments->options.output);
    g_free(arguments->options.sanitizer);
    g_strfreev(arguments->options.toolkits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static bool parse(const Command *command, int argc, char **argv, Arguments *arguments, GError **error) {
    Options *options = &arguments->options;
    const GOptionEntry common[] = {{"config", 'c', 0, G_OPTION_ARG_FILENAME, &arguments->config,
                                    "Settings (default: " CONFIG_DEFAULT_PATH ")", "FILE"},
                                   {0}};
    const GOptionEntry server[] = {
        {"server", 0, 0, G_OPTION_ARG_STRING, &arguments->server, "The server's address", "URL"},
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &arguments->token_file, "Holds a token with the worker scope",
         "FILE"},
        {0}};
    const GOptionEntry run[] = {{"drain", 0, 0, G_OPTION_ARG_NONE, &options->drain, "Exit once no work is left"},
                                {"pool", 0, 0, G_OPTION_ARG_STRING, &options->pool,
                                 "The dispatcher's pool that this worker is part of", "NAME"},
                                {0}};
    const GOptionEntry local[] = {
        {"tool", 0, 0, G_OPTION_ARG_STRING, &options->tool,
         "memcheck (the default), racecheck, initcheck or synccheck; for host code asan (the default), ubsan or tsan",
         "TOOL"},
        {"toolkit", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->toolkits,
         "Use only this toolkit or compiler (repeatable)", "NAME"},
        {"leaks", 0, 0, G_OPTION_ARG_NONE, &options->leaks, "Have memcheck or asan report leaks too"},
        {"unused", 0, 0, G_OPTION_ARG_NONE, &options->unused, "Have initcheck report unused memory too"},
        {0}};
    const GOptionEntry replay[] = {
        {"sanitizer", 0, 0, G_OPTION_ARG_STRING, &options->sanitizer, "Run every build under this toolkit's sanitizer",
         "NAME"},
        {"runs", 0, 0, G_OPTION_ARG_INT, &options->runs,
         "Runs in each cell (default: 1, or 5 with racecheck, synccheck and tsan)", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print the cells as JSON, with their commands and logs"},
        {"judge", 0, 0, G_OPTION_ARG_FILENAME, &options->judge,
         "Have this warpwatch program judge the logs, as its server would", "FILE"},
        {0}};
    const GOptionEntry reduce[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "The folder for the result, which is called reduced.cu or the like (default: the current one)", "DIR"},
        {"seconds", 0, 0, G_OPTION_ARG_INT, &options->seconds, "Stop after this long (default: 300)", "N"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(command->operand);
    g_option_context_set_summary(context, command->summary);
    g_option_context_add_main_entries(context, common, NULL);
    g_option_context_add_main_entries(context, *command->operand ? local : server, NULL);
    const GOptionEntry *own = command->run == command_run      ? run
                              : command->run == command_replay ? replay
                              : command->run == command_reduce ? reduce
                                                               : NULL;
    if (own)
        g_option_context_add_main_entries(context, own, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    options->file = argv[argc - 1];
    return argc == (*command->operand ? 2 : 1) ||
           fail(error, ERROR_INVALID, "usage: %s [OPTION...] %s", g_get_prgname(), command->operand);
}

static int execute(const Command *command, int argc, char **argv, GError **error) {
    g_autofree char *name = g_strconcat("warpwatch-worker ", command->name, NULL);
    g_set_prgname(name);
    g_auto(Arguments) arguments = {.options = {.runs = RUNS_OF_TOOL, .seconds = REDUCTION_DEFAULT_SECONDS}};
    g_autoptr(Config) config =
        parse(command, argc, argv, &arguments, error) ? config_load(arguments.config, error) : NULL;
    if (!config)
        return EXIT_TROUBLE;
    if (arguments.server) {
        g_free(config->server);
        config->server = g_steal_pointer(&arguments.server);
    }
    if (arguments.token_file) {
        g_free(config->token_file);
        config->token_file = g_canonicalize_filename(arguments.token_file, NULL);
    }
    return command->run(config, &arguments.options, error);
}

/* A message may end with a compiler's log. */
static void print_error(GError *error) {
    g_auto(GStrv) lines = g_strsplit(g_strchomp(error->message), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *printable = text_printable(*line);
        fprintf(stderr, "warpwatch-worker: %s\n", printable);
    }
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    const char *verb = argc > 1 ? argv[1] : "";
    if (strcmp(verb, "--version") == 0) {
        puts("warpwatch-worker " WARPWATCH_VERSION);
        return EXIT_SUCCESS;
    }
    for (const Command *command = commands; command < commands + G_N_ELEMENTS(commands); command++) {
        if (strcmp(verb, command->name) != 0)
            continue;
        g_autoptr(GError) error = NULL;
        int status = execute(command, argc - 1, argv + 1, &error);
        if (error)
            print_error(error);
        return status;
    }
    bool asked = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, verb);
    if (!asked && *verb)
        fprintf(stderr, "warpwatch-worker: there is no command \"%s\"\n\n", verb);
    print_usage(asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_TROUBLE;
}

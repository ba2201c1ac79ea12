#include "cli/commands.h"

#include "app/grouping/again.h"
#include "app/settings.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

/* store_open would make a data folder out of a mistyped path. */
static Store *open_existing(const char *folder, GError **error) {
    Store *existing = store_open_read_only(folder, error);
    if (!existing)
        return NULL;
    store_close(existing);
    return store_open(folder, error);
}

int command_regroup(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    gboolean dry_run = false;
    const GOptionEntry options[] = {
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Print what would change, and store nothing"}, {0}};
    g_auto(Settings) settings = {0};
    const char *summary =
        "Parses the kept logs again and derives the issues anew, keeping ids, triage, merges and splits.\n"
        "Stop the server first, unless it is a dry run.";
    if (!settings_parse(&settings, DATA_FLAG_ONLY, summary, options, argc, argv, &error))
        return command_fail(error);

    g_autoptr(Store) store =
        dry_run ? store_open_scratch_copy(settings.data, &error) : open_existing(settings.data, &error);
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    RegroupResult result = {.changes = changes};
    if (!store || !grouping_again(store, dry_run, clock_now(), &result, &error))
        return command_fail(error);
    for (unsigned i = 0; i < changes->len; i++) {
        g_autofree char *line = text_printable(changes->pdata[i]);
        puts(line);
    }
    printf("Parsed %" PRId64 " log%s again: %u change%s to issues%s\n", result.parsed, text_plural(result.parsed),
           changes->len, text_plural(changes->len), dry_run ? ". This was a dry run: nothing is stored." : ".");
    return 0;
}

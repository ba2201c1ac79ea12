/* What else a console shows: the sanitizer's command line, and versions. */
#include "report/dialect/dialect.h"
#include "report/parts.h"

enum { VALUE_MAX_SIZE = 80 };

/* What a shell, CTest or a CI system prints before a command. Only a prompt shows that the command was run. */
static Pattern LEAD = {"(?<prompt>\\+++ |(?:Test c|C)ommand: |MemCheck command: |.{0,200}?[$#%>] )|##\\[group\\]Run "};

static Pattern VERSIONS = {"(?|Cuda compilation tools, release (?<cuda>\\d++\\.\\d++)"
                           "|-- The CUDA compiler identification is NVIDIA (?<cuda>\\d++\\.\\d++))"
                           "|\\| NVIDIA-SMI .{0,60}?Driver Version: (?<driver>\\d[\\d.]*+)"
                           "|GPU \\d++: (?<gpu>.{1,80}?) \\(UUID: "};

static void read_command(Reading *reading, Stream *stream, Span text) {
    Match match;
    bool has_lead = pattern_match(&LEAD, text, &match);
    if (!has_lead || !parts_note_command(reading, stream, span_from(text, span_end(match.groups[0])),
                                         match_get(&match, "prompt").at))
        parts_note_command(reading, stream, text, false);
}

static bool read_console(Reading *reading, Stream *stream, Span text) {
    Report *report = reading->report;
    Match match;
    if (pattern_match(&VERSIONS, text, &match)) {
        reading_keep_first(reading, &report->cuda_version, match_get(&match, "cuda"), VALUE_MAX_SIZE);
        reading_keep_first(reading, &report->driver_version, match_get(&match, "driver"), VALUE_MAX_SIZE);
        reading_keep_first(reading, &report->gpu, match_get(&match, "gpu"), VALUE_MAX_SIZE);
    } else {
        read_command(reading, stream, text);
    }
    return false;
}

static const char *const KEYWORDS[] = {"compute-sanitizer",
                                       "cuda-memcheck",
                                       "Cuda compilation tools",
                                       "CUDA compiler identification",
                                       "NVIDIA-SMI ",
                                       "(UUID: ",
                                       NULL};

const Dialect CONSOLE_DIALECT = {KEYWORDS, read_console};

/* The table of tools: all that the server and the worker know of one, beside the form of its output. */
#pragma once

#include "base/error.h"
#include "tools/kind.h"

/* The numbers are stored: append only. */
typedef enum {
    TOOL_UNKNOWN, /* nothing says which tool ran */
    TOOL_MEMCHECK,
    TOOL_RACECHECK,
    TOOL_INITCHECK,
    TOOL_SYNCCHECK,
    TOOL_ASAN,
    TOOL_LSAN,
    TOOL_TSAN,
    TOOL_UBSAN,
    TOOL_MSAN,
    TOOL_VALGRIND,
    TOOL_NONE, /* the run is known to have had no sanitizer */
    TOOL_COUNT,
} Tool;

/* What compute-sanitizer runs when no tool is named. */
#define TOOL_DEFAULT TOOL_MEMCHECK

typedef enum {
    FAMILY_NONE, /* TOOL_UNKNOWN and TOOL_NONE */
    FAMILY_GPU,  /* the tools of compute-sanitizer */
    FAMILY_HOST, /* the compilers' sanitizers and valgrind, which check the code that runs on the CPU */
} ToolFamily;

/* What proves that a run without findings was checked to its end. */
typedef enum {
    PROOF_SUMMARY,   /* the tool's closing line */
    PROOF_EXIT_CODE, /* the tool may print nothing when all is well, so its label and an exit code of 0 are enough */
} CleanProof;

typedef struct {
    const char *name;  /* in labels and in JSON; NULL for TOOL_UNKNOWN */
    const char *title; /* as its makers write it, and as a sentence names it */
    ToolFamily family;
    Kinds kinds; /* what goes unseen without it */
    CleanProof proof;
    Kind canary; /* what it reports of the known bug that a worker runs to prove that the tool works there */
    const struct OptionTable *options; /* NULL if it has none */
    const char *variables[4];          /* those that hold its options, in the order in which it reads them, then NULL */
} ToolInfo;

const ToolInfo *tool_info(Tool tool);
const char *tool_name(Tool tool);
ToolFamily tool_family(Tool tool);
bool tool_is_gpu(Tool tool);
/* TOOL_UNKNOWN for NULL and for any other text. */
Tool tool_named(const char *name);
/* Refuses a name that is no tool's, and lists the right ones. `field` is what the user knows it as. NULL passes. */
bool tool_check_name(const char *field, const char *name, GError **error);
/* The same, where only some tools will do. */
bool tool_check_name_among(bool will_do(Tool), const char *field, const char *name, GError **error);

/* The first tool of a family that finds this kind; TOOL_UNKNOWN if any run would show it. */
Tool tool_for_kind(ToolFamily family, Kind kind);

/* A site as the rules see it: its identity (identity.h), read into the things that they compare. */
#pragma once

#include "grouping/identity.h"

/* What two sites can have in common. A set of these gives a hash, which is equal for sites that agree on them all. */
typedef enum {
    KEY_FAULT = 1 << 0,
    KEY_TOOLKIT = 1 << 1,
    KEY_KERNEL = 1 << 2, /* the kernel's bare name; one value for all that have no kernel */
    /*
     * Whose bug it is, in any instantiation: the user's kernel with its functor; the functor alone under a launcher,
     * which a library may rename; a library's kernel with the user's function that called it; all the callers of a
     * leak or an API error; the function of a host fault, or its file if none is named.
     */
    KEY_CODE = 1 << 3,
    KEY_INSTANCE = 1 << 4, /* one instantiation, whichever number its lambda has: one more lambda above renumbers it */
    KEY_OFFSET = 1 << 5,   /* of the faulting instruction, or of all ends of a race */
    /* The offset in one instantiation. A race has only its offsets, as it may be named after an inlined helper. */
    KEY_INSTRUCTION = 1 << 6,
    KEY_LINES = 1 << 7,
    KEY_INNERMOST = 1 << 8, /* of the lines */
    KEY_SHAPE = 1 << 9,
    KEY_SHAPE_IN_WARP = 1 << 10, /* the shape, with only the lane of the first thread that faulted */
    KEY_HOST_FILE = 1 << 11,     /* the file of a host fault */
    KEY_NOTICED = 1 << 12,
    KEY_CODE_IN_ANY_FILE = 1 << 13, /* KEY_CODE, which for a host fault also has its function's file */
} Key;
enum { KEY_COUNT = 14 };

typedef struct {
    int number; /* 0 if the frame has only a function */
    const char *file, *function;
    const char *path, *blob, *code;         /* with source: its version, and a hash of the line's text. Else "". */
    uint32_t fingerprint[FINGERPRINT_SIZE]; /* of that version */
    uint64_t version;                       /* version_hash; 0 without source */
    uint64_t hash;                          /* of the file and the number, or else of the function */
} SiteLine;

uint64_t version_hash(const char *path, const char *blob);

/* How closely a site can be followed. The numbers are stored. */
typedef enum { DETAIL_NONE, DETAIL_LINES, DETAIL_SOURCE } Detail;

typedef enum {
    PROOF_LINES,
    PROOF_INSTRUCTION, /* of one build, with an equal shape */
    PROOF_OFFSETS,     /* the same with any shape. Static kernels of two files may have one name and one offset. */
} ProofType;

/* Sites of one commit that share a proof are one bug. */
typedef struct {
    uint64_t hash;
    ProofType type;
} Proof;

typedef struct {
    const char *fields[FIELD_COUNT]; /* "" where it has none */
    Blame blame;
    SiteForm form;
    Detail detail;
    SiteLine *lines; /* innermost first; a race's in the order of the file */
    unsigned line_count;
    bool may_be_past_calls; /* its toolkit may print for each host frame the line after the call */
    GArray *proofs;
    uint64_t keys[KEY_COUNT]; /* 0 where the log doesn't show it */
    uint64_t build;           /* a hash of it. Uploads without a config label may mix those with and without lines. */
    uint64_t scope;           /* the kernel with its namespaces; 0 if the log may have left them out */
    uint64_t functor;         /* only where the lines don't tell which functor faulted */
    uint64_t look;            /* equal for the look-alikes of one file and build */
    uint64_t order;           /* grows with its place in the file */
    uint64_t digest;          /* of the whole identity */
    char *text;
} Site;

Site *site_parse(const char *identity);
void site_free(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

/* 0 if the site lacks one of `keys`. */
uint64_t site_key(const Site *site, Key keys);
/* Whether both have these keys, and equal ones. */
bool sites_share(const Site *a, const Site *b, Key keys);

/* Only for a site with lines. */
static inline const SiteLine *site_outermost(const Site *site) {
    return &site->lines[site->line_count - 1];
}

/* Whether its lines are host frames that a build may inline, and whose order in the stack may so differ by build. */
static inline bool site_goes_by_callers(const Site *site) {
    return site->blame == BLAME_CALLERS || site->blame == BLAME_LIBRARY;
}

/*
 * A site's place is a hash of its fault, its KEY_CODE, its lines and the versions of their files or else its scope, and
 * of its toolkit if it goes by callers. Equal for sites that are surely one bug if one commit shows both; 0 without
 * lines.
 */
uint64_t site_place(const Site *site);

/* Equal for sites that look the same at the same lines, or without lines at the same offsets, in any version. */
int64_t site_appearance(const Site *site);

/* Adds to `terms` (of int64_t) what the site can be looked up by. Rules join only sites that share a term. */
void site_add_terms(const Site *site, GArray *terms);

static inline int compare_hashes(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

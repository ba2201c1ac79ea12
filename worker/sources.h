/* A reproducer with its files unpacked in memory, once for all the tasks that share it. It never changes. */
#pragma once

#include "protocol/reproducer.h"

/* No build reads a file that is only for the run. */
typedef enum { FOR_BUILD, FOR_RUN } FileUse;

typedef struct {
    char *path; /* below the reproducer's folder; an empty folder's ends in a slash */
    GBytes *content;
    bool executable;
    FileUse use;
} SourceFile;

typedef struct {
    Reproducer *reproducer;
    GPtrArray *files;    /* of SourceFile, by path, without the manifest */
    char *digest;        /* of the files for the build */
    bool has_one_stream; /* nothing in it can give the GPU work in any but the default stream */
} Sources;

/* `name` and `bytes` are as for reproducer_open. */
Sources *sources_open(const char *name, GBytes *bytes, GError **error);
Sources *sources_open_file(const char *path, GError **error);

/* An empty array of SourceFile, and a file for it. */
GPtrArray *source_files_new(void);
void source_files_add(GPtrArray *files, const char *path, GBytes *content, bool executable);

/* The reproducer that these files and this manifest would make. It is a lone file if that says as much. */
Sources *sources_new(const GPtrArray *files, const json_t *manifest, GError **error);
/* What one would upload to have the same reproducer; its name is that of `reproducer`. */
GBytes *sources_pack(const Sources *sources);

Sources *sources_ref(Sources *sources);
void sources_unref(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_unref)

/* A file in memory with a plain tar of the files for that use; -1 after an error. */
int sources_tar(const Sources *sources, FileUse use, GError **error);

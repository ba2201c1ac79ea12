/* Walking the files of an uploaded reproducer, within its limits. Nothing is written to disk. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    const char *path; /* relative, without "." or ".." */
    int64_t size;
    bool executable;
} BundleFile;

typedef struct {
    bool (*begin)(void *context, const BundleFile *file, GError **error);
    bool (*data)(void *context, const char *data, size_t size, GError **error);
    void (*folder)(void *context, const char *path); /* optional */
} BundleVisitor;

bool bundle_is_archive(const char *name);

/* Visits each file and folder. What is not an archive is one file called `name`. Links and devices are refused. */
bool bundle_walk(const char *name, GBytes *bytes, const BundleVisitor *visitor, void *context, GError **error);

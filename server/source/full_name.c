#include "source/full_name.h"

#include "base/hash.h"

#include <glib.h>

FullName full_name_with(FullName name, uint32_t part) {
    if (name.count == MAX_NAME_PARTS)
        memmove(name.parts, name.parts + 1, --name.count * sizeof *name.parts);
    name.parts[name.count++] = part;
    name.hash = hash_number(name.hash, part);
    return name;
}

static unsigned count_shared(const FullName *a, const FullName *b) {
    bool is_taken[MAX_NAME_PARTS] = {0};
    unsigned shared = 0;
    for (unsigned i = 0; i < a->count; i++) {
        unsigned k = 0;
        while (k < b->count && (is_taken[k] || a->parts[i] != b->parts[k]))
            k++;
        if (k < b->count) {
            is_taken[k] = true;
            shared++;
        }
    }
    return shared;
}

double full_names_likeness(const FullName *a, const FullName *b) {
    return a->hash == b->hash ? 1 : (double)count_shared(a, b) / MAX(a->count, b->count);
}

bool full_names_nest(const FullName *a, const FullName *b) {
    return a->hash == b->hash || (a->count != b->count && count_shared(a, b) == MIN(a->count, b->count));
}

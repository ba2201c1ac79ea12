#include "grouping/site.h"

#include "base/hash.h"
#include "base/ids.h"

#include <stdlib.h>

enum { ORDER_BITS = 21, ORDER_PARTS = 3 };

static uint64_t *key_of(Site *site, Key key) {
    return &site->keys[g_bit_nth_lsf(key, -1)];
}

uint64_t site_key(const Site *site, Key keys) {
    uint64_t hash = 1;
    for (int bit = g_bit_nth_lsf(keys, -1); bit >= 0; bit = g_bit_nth_lsf(keys, bit)) {
        if (!site->keys[bit])
            return 0;
        hash = hash_number(hash, site->keys[bit]);
    }
    return hash;
}

bool sites_share(const Site *a, const Site *b, Key keys) {
    uint64_t hash = site_key(a, keys);
    return hash && hash == site_key(b, keys);
}

static uint64_t hash_field(const Site *site, Field field) {
    return hash_text(1, site->fields[field]);
}

/* Without its namespaces, which gcc leaves out of some. Every Python class has a forward, and every file a <module>. */
static uint64_t hash_function(const Site *site, const SiteLine *line) {
    bool is_host = site->blame == BLAME_HOST;
    uint64_t name = is_host ? kernel_name_stem(line->function) : hash_text(1, line->function);
    return is_host || !*line->function || g_str_has_suffix(line->file, ".py") ? hash_text(name, line->file) : name;
}

static const char *next_value(char **rest) {
    return strsep(rest, "\t") ?: "";
}

uint64_t version_hash(const char *path, const char *blob) {
    return hash_text(hash_text(1, path), blob);
}

static SiteLine parse_line(char *rest) {
    SiteLine line = {.number = (int)strtol(next_value(&rest), NULL, 10)};
    line.file = next_value(&rest);
    line.function = next_value(&rest);
    line.path = next_value(&rest);
    line.blob = next_value(&rest);
    line.code = next_value(&rest);
    for (unsigned i = 0; i < FINGERPRINT_SIZE; i++)
        line.fingerprint[i] = strtoul(next_value(&rest), NULL, 16);
    line.version = *line.blob ? version_hash(line.path, line.blob) : 0;
    line.hash = line.number ? hash_number(hash_text(1, line.file), line.number) : hash_text(1, line.function);
    return line;
}

static unsigned index_of(const char *name, const char *const *names, unsigned count) {
    unsigned index = 0;
    while (index < count && !g_str_equal(names[index], name))
        index++;
    return index;
}

static void parse_fields(Site *site) {
    GArray *lines = g_array_new(false, false, sizeof(SiteLine));
    for (Field field = 0; field < FIELD_COUNT; field++)
        site->fields[field] = "";
    for (char *rest = site->text, *row; (row = strsep(&rest, "\n"));) {
        Field field = index_of(next_value(&row), FIELD_NAMES, FIELD_COUNT);
        if (field == FIELD_LINE)
            g_array_append_vals(lines, (SiteLine[]){parse_line(row)}, 1);
        else if (field < FIELD_COUNT)
            site->fields[field] = row ?: "";
    }
    site->line_count = lines->len;
    site->lines = (SiteLine *)g_array_free(lines, false);
    site->blame = index_of(site->fields[FIELD_BLAME], BLAME_NAMES, BLAME_COUNT);
    site->form = index_of(site->fields[FIELD_FORM], FORM_NAMES, FORM_COUNT);
    if (site->line_count && site->lines[0].number)
        site->detail = *site->lines[0].blob ? DETAIL_SOURCE : DETAIL_LINES;
    site->build = hash_number(hash_text(hash_field(site, FIELD_TOOLKIT), site->fields[FIELD_BUILD]),
                              2 * site->form + (site->detail > DETAIL_NONE));
}

static uint64_t hash_code(const Site *site, const KernelName *name) {
    uint64_t callers = 1;
    switch (site->blame) {
    case BLAME_KERNEL:
        return hash_number(name->stem, name->user_types);
    case BLAME_FUNCTOR:
        return name->user_types ?: name->stem;
    case BLAME_LIBRARY:
        return hash_number(name->stem, site->line_count ? hash_function(site, site->lines) : name->all_types);
    default:
        for (unsigned i = 0; i < site->line_count; i++)
            callers += hash_number(site->form == FORM_RACE ? 0 : i, hash_function(site, &site->lines[i]));
        return hash_number(callers, name->stem);
    }
}

/* The first of `parts` counts most. */
static uint64_t order_of(const uint64_t parts[ORDER_PARTS]) {
    uint64_t order = 0;
    for (unsigned i = 0; i < ORDER_PARTS; i++)
        order = order << ORDER_BITS | MIN(parts[i], (1U << ORDER_BITS) - 1);
    return order;
}

static void add_proof(Site *site, uint64_t hash, ProofType type) {
    g_array_append_val(site->proofs, ((Proof){hash_number(hash, site_key(site, KEY_FAULT)), type}));
}

static int compare_lines(const void *a, const void *b) {
    const SiteLine *one = a, *other = b;
    return strcmp(one->file, other->file) ?: compare_hashes(one->number, other->number);
}

/* CUDA 12.2 does so, and 12.4 doesn't. */
static bool may_print_line_after_call(const char *toolkit) {
    const char *version = strpbrk(toolkit, G_CSET_DIGITS);
    return version && strverscmp(version, "12.4") < 0;
}

static void read_lines(Site *site, const KernelName *name) {
    /* Sums make a pair the same from whichever end it is printed. */
    for (unsigned i = 1; site->form == FORM_RACE && i < site->line_count; i++)
        add_proof(site, site->lines[0].hash + site->lines[i].hash, PROOF_LINES);
    if (site->form == FORM_RACE)
        qsort(site->lines, site->line_count, sizeof *site->lines, compare_lines);
    /* The optimizer can credit a functor's access to the kernel's line that calls it, which all functors share. */
    else if (site->blame == BLAME_KERNEL && site->line_count == 1 && !name->takes_pointer &&
             kernel_name_stem(site->lines[0].function) == name->stem)
        site->functor = name->user_types;

    uint64_t lines = hash_number(1, site->functor), parts[ORDER_PARTS] = {0};
    bool from_outside = !site_goes_by_callers(site) && site->form != FORM_RACE;
    for (unsigned i = 0; i < site->line_count; i++) {
        lines = hash_number(lines, site->lines[i].hash);
        if (i < ORDER_PARTS)
            parts[i] = site->lines[from_outside ? site->line_count - 1 - i : i].number;
    }
    site->order = order_of(parts);
    *key_of(site, KEY_LINES) = lines;
    *key_of(site, KEY_INNERMOST) = site->lines[0].hash;
    /* A macro can define several kernels on one line. Builds differ in the host lines that they print. */
    uint64_t kernel = site->blame == BLAME_KERNEL && site->form != FORM_RACE ? name->stem : 0;
    add_proof(site, hash_number(lines, site_goes_by_callers(site) ? site->build : kernel), PROOF_LINES);
}

static void read_offsets(Site *site, const KernelName *name) {
    uint64_t instance = hash_number(site_key(site, KEY_CODE), name->instance), in_build = instance ^ site->build;
    char *rest = NULL;
    uint64_t first = g_ascii_strtoull(site->fields[FIELD_OFFSETS], &rest, 16), low = first, high = first;
    uint64_t offsets = hash_number(1, first);
    while (site->form == FORM_RACE && *rest == ' ') {
        uint64_t other = g_ascii_strtoull(rest + 1, &rest, 16);
        offsets += hash_number(1, other);
        low = MIN(low, other);
        high = MAX(high, other);
        if (!site->detail)
            add_proof(site, in_build + hash_number(1, first) + hash_number(1, other), PROOF_INSTRUCTION);
    }
    *key_of(site, KEY_OFFSET) = offsets;
    *key_of(site, KEY_INSTRUCTION) = hash_number(offsets, site->form == FORM_RACE ? 0 : instance);
    if (site->detail)
        return;
    /* Compilers rarely reorder accesses that may alias, so offsets can stand in for lines. */
    site->order = order_of((uint64_t[]){name->lambda_number, low, high});
    if (site_goes_by_callers(site))
        return;
    uint64_t all_offsets = hash_text(in_build, site->fields[FIELD_OFFSETS]);
    add_proof(site, hash_number(all_offsets, site_key(site, KEY_SHAPE)), PROOF_INSTRUCTION);
    add_proof(site, all_offsets, PROOF_OFFSETS);
}

static void read_shape(Site *site) {
    /* What a host fault looks like varies with the compiler, so all reads of one function are look-alikes. */
    bool by_rank = site->blame == BLAME_HOST && site->detail;
    uint64_t shape = hash_text(hash_field(site, FIELD_SIDE), by_rank ? NULL : site->fields[FIELD_SHAPE]);
    *key_of(site, KEY_SHAPE) = hash_text(shape, site->fields[FIELD_THREAD]);
    *key_of(site, KEY_SHAPE_IN_WARP) = *site->fields[FIELD_THREAD] ? shape : 0;
    *key_of(site, KEY_HOST_FILE) = by_rank ? hash_text(1, site->lines[0].file) : 0;
    /* Each caller of a wrapper may pass a bad argument of its own. Only an equal shape shows that they share a bug. */
    if (site->blame == BLAME_LIBRARY && site->line_count)
        add_proof(site, hash_number(site_key(site, KEY_CODE | KEY_SHAPE), site->lines[0].hash ^ site->build),
                  PROOF_LINES);
}

Site *site_parse(const char *identity) {
    Site *site = g_new0(Site, 1);
    site->text = g_strdup(identity);
    site->digest = hash_text(1, identity);
    site->proofs = g_array_new(false, false, sizeof(Proof));
    parse_fields(site);
    KernelName name;
    kernel_name_read(site->fields[FIELD_SYMBOL], site->fields[FIELD_KERNEL], &name);
    /* With lines, a race may be named after an inlined helper. */
    site->scope = site->blame == BLAME_KERNEL && !(site->form == FORM_RACE && site->detail) ? name.qualified : 0;
    site->may_be_past_calls = site_goes_by_callers(site) && may_print_line_after_call(site->fields[FIELD_TOOLKIT]);
    site->order = order_of((uint64_t[ORDER_PARTS]){name.lambda_number});
    *key_of(site, KEY_FAULT) = hash_text(hash_field(site, FIELD_BUCKET), site->fields[FIELD_FAULT]);
    *key_of(site, KEY_TOOLKIT) = hash_field(site, FIELD_TOOLKIT);
    *key_of(site, KEY_KERNEL) = name.stem;
    *key_of(site, KEY_CODE) = hash_code(site, &name);
    bool is_in_host_function = site->blame == BLAME_HOST && site->line_count && *site->lines[0].function;
    *key_of(site, KEY_CODE_IN_ANY_FILE) =
        is_in_host_function ? kernel_name_stem(site->lines[0].function) : site_key(site, KEY_CODE);
    *key_of(site, KEY_INSTANCE) = site_goes_by_callers(site) || site->blame == BLAME_HOST ? 0 : name.instance;
    *key_of(site, KEY_NOTICED) = *site->fields[FIELD_NOTICED] ? hash_field(site, FIELD_NOTICED) : 0;
    if (site->detail)
        read_lines(site, &name);
    read_shape(site);
    if (*site->fields[FIELD_OFFSETS])
        read_offsets(site, &name);
    const char *file = site->detail ? site_outermost(site)->file : NULL;
    site->look = hash_text(site_key(site, KEY_FAULT | KEY_CODE | KEY_SHAPE) ^ site->build, file);
    return site;
}

void site_free(Site *site) {
    if (!site)
        return;
    g_array_unref(site->proofs);
    g_free(site->lines);
    g_free(site->text);
    g_free(site);
}

uint64_t site_place(const Site *site) {
    uint64_t place = site_key(site, KEY_FAULT | KEY_CODE | KEY_LINES | (site_goes_by_callers(site) ? KEY_TOOLKIT : 0));
    if (!place)
        return 0;
    for (unsigned i = 0; i < site->line_count; i++)
        place = hash_number(place, site->lines[i].version);
    g_autofree char *function =
        site_outermost(site)->version ? NULL : kernel_name_plain(site_outermost(site)->function);
    return hash_text(place, function);
}

int64_t site_appearance(const Site *site) {
    Key place = site->detail ? KEY_LINES : *site->fields[FIELD_OFFSETS] ? KEY_OFFSET : 0;
    return (int64_t)site_key(site, KEY_FAULT | KEY_CODE | KEY_SHAPE | place);
}

void site_add_terms(const Site *site, GArray *terms) {
    uint64_t bucket = hash_field(site, FIELD_BUCKET);
    const Key keys[] = {KEY_CODE,
                        KEY_HOST_FILE,
                        KEY_NOTICED,
                        *site->fields[FIELD_KERNEL] ? KEY_KERNEL : KEY_CODE,
                        site->blame == BLAME_CALLERS ? KEY_FAULT | KEY_SHAPE : KEY_CODE,
                        site->blame == BLAME_LIBRARY ? KEY_LINES : KEY_CODE};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (site_key(site, keys[i]))
            ids_add(terms, (int64_t)hash_number(bucket, site_key(site, keys[i])));
    if (site->detail < DETAIL_SOURCE)
        return;
    /* For a function that moves to another file: the diff asks that its name or the line be unchanged. */
    ids_add(terms, (int64_t)hash_text(bucket, site->lines[0].code));
    ids_add(terms, (int64_t)hash_number(bucket, kernel_name_stem(site->lines[0].function)));
    /* For a file that is renamed. */
    for (unsigned i = 0; i < FINGERPRINT_SIZE; i++)
        if (site->lines[0].fingerprint[i])
            ids_add(terms, (int64_t)hash_number(bucket, site->lines[0].fingerprint[i]));
    for (unsigned i = 0; i < site->line_count; i++)
        if (*site->lines[i].path)
            ids_add(terms, (int64_t)hash_text(bucket, site->lines[i].path));
}

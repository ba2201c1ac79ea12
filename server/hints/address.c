/* What the address of a bad access suggests. */
#include "base/text.h"
#include "hints/case.h"

#include <inttypes.h>

enum {
    NEAR_ELEMENTS = 32,   /* what one warp of an overrun covers */
    WRAP_BYTES = 1 << 20, /* how far from an integer's limit a wrapped index may land */
};

#define TOP_OF_USER_SPACE UINT64_C(0x7fff00000000) /* its last 4 GiB */

static const char *access_word(const Case *c) {
    return c->finding->access ?: "access";
}

/* The first sample, if all pass. */
static const Sample *every_sample(const Case *c, SampleTest *test) {
    for (unsigned i = 0; i < c->finding->sample_count; i++)
        if (!c->finding->samples[i].has_address || !test(c, &c->finding->samples[i]))
            return NULL;
    return c->finding->sample_count ? c->finding->samples : NULL;
}

/* The sample that lies nearest to its allocation on one side, and the bytes between them. */
static const Sample *nearest_sample(const Case *c, Nearest side, uint64_t *gap) {
    const Sample *nearest = NULL;
    *gap = UINT64_MAX;
    for (unsigned i = 0; i < c->finding->sample_count; i++) {
        const Sample *sample = &c->finding->samples[i];
        uint64_t bytes = side == NEAREST_AFTER ? sample->address - sample->allocation - sample->allocation_size
                                               : sample->allocation - sample->address;
        if (sample->has_address && sample->nearest == side && bytes < *gap) {
            nearest = sample;
            *gap = bytes;
        }
    }
    return nearest;
}

/* The same, unless the accesses are better explained from a neighbouring allocation: a long overrun of one buffer
 * ends just before the next. */
static const Sample *edge_sample(const Case *c, Nearest side, uint64_t *gap) {
    uint64_t other_gap;
    const Sample *sample = nearest_sample(c, side, gap);
    const Sample *other = nearest_sample(c, side == NEAREST_AFTER ? NEAREST_BEFORE : NEAREST_AFTER, &other_gap);
    bool is_outdone =
        sample && other && other->allocation != sample->allocation && other_gap < *gap + (side == NEAREST_BEFORE);
    return c->is_overrun && !is_outdone ? sample : NULL;
}

static void just_past_end(const Case *c) {
    static const char NEXT_STEP[] =
        "Look for <= in place of <, a last block without a bounds check, or a buffer that was allocated too short.";
    const Sample *sample = c->is_overrun ? case_find_sample(c, sample_straddles_end) : NULL;
    if (sample) {
        hint(c, "just-past-end", NEXT_STEP,
             "The %" PRIu64 "-byte %s begins inside an allocation of %" PRIu64 " bytes and runs over its end.", c->size,
             access_word(c), sample->allocation_size);
        return;
    }
    uint64_t gap;
    if (!(sample = edge_sample(c, NEAREST_AFTER, &gap)) || gap / c->size >= NEAR_ELEMENTS)
        return;
    uint64_t past = gap / c->size + 1, length = sample->allocation_size / c->size;
    hint(c, "just-past-end", NEXT_STEP,
         "The %s is %" PRIu64 " element%s past the end: index %" PRIu64 " of an allocation that holds %" PRIu64
         " element%s of %" PRIu64 " byte%s.",
         access_word(c), past, text_plural(past), (sample->address - sample->allocation) / c->size, length,
         text_plural(length), c->size, text_plural(c->size));
}

static void just_before_start(const Case *c) {
    uint64_t gap;
    if (!edge_sample(c, NEAREST_BEFORE, &gap) || !gap || (gap - 1) / c->size >= NEAR_ELEMENTS)
        return;
    uint64_t before = (gap - 1) / c->size + 1;
    hint(c, "just-before-start", "Look for i - 1 at the first element, or for -1 used as a marker.",
         "The %s is %" PRIu64 " element%s before the start of an allocation: index -%" PRIu64 ".", access_word(c),
         before, text_plural(before), before);
}

static bool is_near_null(const Case *c G_GNUC_UNUSED, const Sample *sample) {
    return sample->address < NULL_BYTES;
}

static void null_pointer(const Case *c) {
    static const char NEXT_STEP[] =
        "Check that the allocation succeeded, and that the pointer is set before the launch.";
    const Sample *sample = c->is_global_overrun ? case_find_sample(c, is_near_null) : NULL;
    if (sample && !sample->address)
        hint(c, "null-pointer", NEXT_STEP, "The address is 0: the pointer is null.");
    else if (sample)
        hint(c, "null-pointer", NEXT_STEP,
             "The address is only %" PRIu64 " bytes above 0: probably a null pointer plus an index or a field.",
             sample->address);
}

static bool is_just_below(uint64_t value, uint64_t limit) {
    return value != limit && limit - value <= WRAP_BYTES;
}

/* Shared and local addresses are offsets, which wrap. */
static bool is_below_window(const Case *c G_GNUC_UNUSED, const Sample *sample) {
    return is_just_below(sample->address, UINT64_C(1) << 32) || is_just_below(sample->address, 0);
}

/* A negative int that was taken as unsigned, or an int that overflowed. */
static bool has_wrapped_index(const Case *c, const Sample *sample) {
    uint64_t offset = sample->address - sample->allocation;
    return sample->nearest != NEAREST_NONE && sample->nearest != NEAREST_INSIDE &&
           (is_just_below(offset, c->size << 32) || is_just_below(-offset - 1, c->size << 31));
}

static void negative_index(const Case *c) {
    static const char NEXT_STEP[] =
        "Find the subtraction or product that makes the index, and compute it in a signed 64-bit type.";
    const char *space = c->finding->space;
    const Sample *sample =
        c->is_overrun && space ? case_find_sample(c, c->is_global_overrun ? has_wrapped_index : is_below_window) : NULL;
    if (!sample)
        return;
    if (!c->is_global_overrun)
        hint(c, "negative-index", NEXT_STEP,
             "The address 0x%" PRIx64 " is %" PRId32
             " as a signed offset into %s memory: the index is probably negative.",
             sample->address, (int32_t)sample->address, space);
    else if (sample->nearest == NEAREST_AFTER)
        hint(c, "negative-index", NEXT_STEP,
             "The address is almost exactly 2^32 elements after an allocation: probably a negative index was used as "
             "an unsigned one.");
    else
        hint(c, "negative-index", NEXT_STEP,
             "The address is almost exactly 2^31 elements before an allocation: probably an int index overflowed and "
             "became negative.");
}

/* Where Linux on x86-64 keeps host memory, and the driver puts no device memory. */
static const char *host_region(uint64_t address) {
    static const struct {
        uint64_t start, end;
        const char *name;
    } REGIONS[] = {
        {0x400000, 0x40000000, "the heap and globals of a host program that is not position-independent"},
        {0x550000000000, 0x660000000000, "a host program's heap and globals"},
        {0x7ffc00000000, 0x800000000000, "a host thread's stack"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(REGIONS); i++)
        if (address >= REGIONS[i].start && address < REGIONS[i].end)
            return REGIONS[i].name;
    return NULL;
}

static bool is_host_address(const Case *c, const Sample *sample) {
    const char *region = host_region(sample->address);
    bool is_beside_device_memory = sample->nearest != NEAREST_NONE &&
                                   (sample->nearest == NEAREST_INSIDE || host_region(sample->allocation) == region);
    /* Without address randomization, as under a debugger, device memory lies just below the stack. */
    bool may_be_mapped = sample->nearest == NEAREST_NONE && sample->address >= TOP_OF_USER_SPACE;
    return region && !is_beside_device_memory && !may_be_mapped && !has_wrapped_index(c, sample);
}

static void host_pointer(const Case *c) {
    const Sample *sample = c->is_global_overrun ? every_sample(c, is_host_address) : NULL;
    if (sample && !c->finding->printed_address)
        hint(c, "host-pointer",
             "Pass memory from cudaMalloc or cudaMallocManaged. Look for host pointers inside structs that are copied "
             "to the device, too.",
             "The address 0x%" PRIx64 " lies where Linux keeps %s, so it is probably a host pointer.", sample->address,
             host_region(sample->address));
}

static bool is_inside(const Case *c, const Sample *sample) {
    return sample->nearest == NEAREST_INSIDE && !sample_straddles_end(c, sample);
}

/* An index that ran out of its buffer would hardly land on the first byte of another. */
static bool is_at_start(const Case *c, const Sample *sample) {
    return is_inside(c, sample) && sample->address == sample->allocation;
}

static void inside_other_allocation(const Case *c) {
    const Sample *sample = c->is_overrun ? case_find_sample(c, is_inside) : NULL;
    if (sample && case_find_sample(c, is_at_start))
        hint(c, "inside-other-allocation",
             "Check which GPU and context were current at the allocation and at the launch, that peer access is on, "
             "and that the memory is still mapped.",
             "The address is the first byte of an allocation of %" PRIu64 " bytes, so the index is probably right. The "
             "memory may belong to another GPU or context, or may not be mapped for this one.",
             sample->allocation_size);
    else if (sample)
        hint(c, "inside-other-allocation",
             "Compare the sizes and strides passed to the kernel with those allocated. --padding 1024 puts a gap after "
             "each allocation.",
             "The address is inside an allocation of %" PRIu64
             " bytes that this access may not use. The index may have "
             "left its own buffer for another, or the memory may belong to another GPU or context.",
             sample->allocation_size);
}

static bool is_misaligned(const Case *c, const Sample *sample) {
    return sample->address % c->size != 0;
}

static void misalignment(const Case *c) {
    const Sample *sample = c->finding->kind == KIND_MISALIGNED ? case_find_sample(c, is_misaligned) : NULL;
    if (sample)
        hint(c, "misalignment",
             "Look for a cast to a wider type, or for a buffer carved from another at an odd offset.",
             "This %s needs an address that is a multiple of %" PRIu64 ", and 0x%" PRIx64 " is %" PRIu64
             " more than one.",
             access_word(c), c->size, sample->address, sample->address % c->size);
}

static void made_before_allocation(const Case *c) {
    if (case_says(c, "before memory is allocated") || case_says(c, "before it is allocated"))
        hint(c, "stream-order", "Make the kernel's stream wait for an event recorded after the allocation.",
             "The memory comes from cudaMallocAsync, and the sanitizer saw nothing that orders this kernel after the "
             "allocation. They are probably in different streams, or the kernel is in a graph.");
}

void hint_at_address(const Case *c) {
    if (crosses_expandable_segments(c))
        return;
    null_pointer(c);
    host_pointer(c);
    just_past_end(c);
    just_before_start(c);
    negative_index(c);
    inside_other_allocation(c);
    misalignment(c);
    made_before_allocation(c);
}

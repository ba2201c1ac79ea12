/* PyTorch's memory pool, and the asserts with which its kernels refuse bad input. */
#include "hints/case.h"

#include <inttypes.h>
#include <string.h>

enum { POOL_SEGMENT = 2 << 20, LARGE_EXPANDABLE_SEGMENT = 20 << 20 };

bool uses_pytorch(const Case *c) {
    return case_involves(c, "PyTorch") || case_involves(c, "Triton");
}

/* The sanitizer takes each mapped piece for an allocation, though one tensor may lie across several. */
static bool straddles_expandable_segment(const Case *c, const Sample *sample) {
    return sample_straddles_end(c, sample) && (sample->allocation_size == LARGE_EXPANDABLE_SEGMENT ||
                                               (sample->allocation_size == POOL_SEGMENT && uses_pytorch(c)));
}

bool crosses_expandable_segments(const Case *c) {
    return c->is_global_overrun && case_find_sample(c, straddles_expandable_segment);
}

static bool is_at_pool_segment(const Case *c G_GNUC_UNUSED, const Sample *sample) {
    return sample->nearest != NEAREST_NONE && sample->distance < POOL_SEGMENT && sample->allocation_size &&
           sample->allocation_size % POOL_SEGMENT == 0;
}

static void memory_pool(const Case *c) {
    const Sample *sample = c->is_global_overrun ? case_find_sample(c, is_at_pool_segment) : NULL;
    if (crosses_expandable_segments(c))
        hint(c, "expandable-segments",
             "Run again with PYTORCH_CUDA_ALLOC_CONF=expandable_segments:False and PYTORCH_NO_CUDA_MEMORY_CACHING=1. "
             "If the record stays, the overrun is real.",
             "The access runs over the end of an allocation that is as large as one of PyTorch's expandable segments. "
             "If those are on, it may only cross into the next piece of the same tensor, which is harmless.");
    else if (sample && uses_pytorch(c))
        hint(c, "pool-allocator",
             "Run with PYTORCH_NO_CUDA_MEMORY_CACHING=1, so that each tensor is an allocation of its own.",
             "The allocation of %" PRIu64 " MiB looks like a segment of PyTorch's memory pool. An overrun shows only "
             "once it leaves the segment, so others may be hidden.",
             sample->allocation_size >> 20);
}

#define LABEL                                                                                                          \
    "A class label is negative or not below the number of classes. Check the labels against the width of the last layer, and ignore_index."
#define ROW                                                                                                            \
    "An index is outside the table of an embedding or index_select. Often a token or position is beyond the vocabulary or the maximum length."
#define INDEX "An index tensor holds a value outside the dimension that it indexes."
#define PROBABILITY "A probability is outside 0 to 1, or is NaN. Often a sigmoid is missing, or training has diverged."
#define DISTRIBUTION                                                                                                   \
    "The weights to sample from hold NaN, infinity or a negative value, or are all 0. Often the logits have overflowed."

/* Each is a piece of the assert's expression. */
static const struct {
    const char *words, *meaning;
} ASSERTS[] = {
    {"t < n_classes", LABEL},
    {"srcIndex < srcSelectDimSize", ROW},
    {"ind < ind_dim_size", ROW},
    {"idx < numRows", ROW},
    {"idx_dim < index_size", "An index of gather, scatter or one_hot is outside the dimension that it indexes."},
    {"dstIndex < dst", INDEX},
    {"index < sizes[i]", INDEX},
    {"index out of bounds: ",
     "An index is out of range in a kernel that torch.compile generated. The assert gives the size of the dimension."},
    {"input_val <= ", PROBABILITY},
    {"target_val <= ", PROBABILITY},
    {"0 <= p4", PROBABILITY},
    {"probability tensor contains", DISTRIBUTION},
    {"cumdist[size - 1] > ", DISTRIBUTION},
    {"totalElements <= srcSize", "The mask of masked_scatter selects more elements than the source has."},
};

static const char *assert_meaning(const char *expression) {
    for (size_t i = 0; expression && i < G_N_ELEMENTS(ASSERTS); i++)
        if (strstr(expression, ASSERTS[i].words))
            return ASSERTS[i].meaning;
    return NULL;
}

/* The user's own kernel may assert the same thing. One that torch.compile generated looks like the user's. */
static void failed_assert(const Case *c) {
    const Finding *finding = c->finding;
    if (finding->kind != KIND_ASSERT || (stack_user_frame(finding->device) && !case_says(c, "index out of bounds: ")))
        return;
    const char *meaning = assert_meaning(finding->message);
    if (meaning)
        hint(c, "pytorch-assert",
             "Run with CUDA_LAUNCH_BLOCKING=1, so that the traceback ends at the failing call, or run it on the CPU, "
             "where the error names the bad value.",
             "%s", meaning);
    else if (c->library && g_str_equal(c->library->name, "PyTorch"))
        hint(c, "pytorch-assert", "Run with CUDA_LAUNCH_BLOCKING=1, so that the traceback ends at the failing call.",
             "PyTorch's kernels assert on their input, so the cause is probably a value in a tensor.");
}

void hint_at_pytorch(const Case *c) {
    memory_pool(c);
    failed_assert(c);
}

/* Hints for the findings of the host sanitizers and valgrind. */
#include "base/text.h"
#include "hints/case.h"

#include <inttypes.h>

enum { NEAR_ELEMENTS = 8 };

/* What a fault's name is enough to say. The words are the whole of Finding.error. */
static const Saying BY_ERROR[] = {
    {"stack-use-after-return", "dangling-local", "A pointer to a local variable outlived its function.",
     "Look for a returned reference, or a lambda or asynchronous copy that still uses the variable."},
    {"stack-use-after-scope", "dangling-local", "A pointer to a local variable or a temporary outlived its block.",
     "Look for a reference or a string_view that was bound to a temporary."},
    {"container-overflow", "container-overflow",
     "The access is within a container's capacity but past its size. If only some of the code that uses the container "
     "was built with ASan, this may be a false alarm.",
     "Look for reserve() in place of resize(). For a mixed build, set ASAN_OPTIONS=detect_container_overflow=0."},
    {"alloc-dealloc-mismatch", "mismatched-free", "The memory is released in another way than it was allocated.",
     "Pair malloc with free, new with delete and new[] with delete[]; std::unique_ptr<T[]> does the last."},
    {"new-delete-type-mismatch", "mismatched-free",
     "The object is deleted as another type than it was made, probably through a pointer to its base class.",
     "Give the base class a virtual destructor."},
    {"double-free", "double-free", "The block had been freed already, at the place that its `freed` stack shows.",
     "Look for two owners, such as a copied object with a raw pointer and a destructor."},
    {"param-overlap", "overlapping-copy", "The source and the destination of the copy overlap.", "Use memmove."},
    {"negative-size-param", "negative-size", "The size is negative, and so is huge as a size_t.",
     "Find the subtraction that makes it."},
    {"stack-overflow", "stack-overflow",
     "The thread ran out of stack, probably in a recursion that doesn't end or for a very large local array.",
     "Check the recursion's end. A sanitizer makes frames larger, so a deep but sound one may need `ulimit -s`."},
    {"signed-integer-overflow", "integer-overflow",
     "The result doesn't fit its signed type, and an optimizer may assume that this never happens.",
     "Convert an operand to a 64-bit type before the operation, not the result after it."},
    {"misaligned-pointer-use", "misalignment", "The pointer is not a multiple of its type's alignment.",
     "Copy the bytes with memcpy in place of casting a pointer into a buffer."},
    {"lock-order-inversion", "lock-order",
     "These locks are taken in different orders. Two threads that do so at once will deadlock, even if none did here.",
     "Take them in one order everywhere, or together with std::scoped_lock."},
    {"thread-leak", "thread-leak", "The thread had ended, but was never joined or detached.",
     "Join it before the program exits."},
    {FAULT_INDIRECT_LEAK, "leaked-cycle",
     "Only other leaked blocks point at this one, and no direct leak seems to hold them, so they probably point at each other.",
     "Look for a ring of shared_ptr, or a list or tree whose root was lost."},
    {"possibly-lost", "possibly-lost",
     "Only a pointer into the middle of the block is left. That may be on purpose, as with an aligned buffer.",
     "If the block is still owned, mute this issue or run with --show-leak-kinds=definite "
     "--errors-for-leak-kinds=definite."},
};

static void by_error(const Case *c) {
    for (size_t i = 0; i < G_N_ELEMENTS(BY_ERROR); i++) {
        if (g_strcmp0(c->finding->error, BY_ERROR[i].words) == 0)
            hint(c, BY_ERROR[i].id, BY_ERROR[i].next_step, "%s", BY_ERROR[i].text);
    }
}

/* For a call such as memcpy, the tools give the first bad byte and the size of the whole range. */
static void near_an_edge(const Case *c) {
    const Finding *finding = c->finding;
    const Sample *sample = finding->samples;
    if (finding->kind != KIND_OUT_OF_BOUNDS || !sample->distance)
        return;
    uint64_t elements = (sample->distance - 1) / c->size + 1;
    if (finding->api && sample->nearest == NEAREST_AFTER && sample->distance == 1)
        hint(c, "just-past-end",
             "Compare the length that is passed with the buffer's size, and count a string's final 0.",
             "%s runs over the end of a buffer of %" PRIu64 " byte%s.", finding->api, sample->allocation_size,
             text_plural(sample->allocation_size));
    else if (finding->api || elements > NEAR_ELEMENTS)
        return;
    else if (sample->nearest == NEAREST_AFTER)
        hint(c, "just-past-end", "Look for <= in place of <, or a buffer that was allocated too short.",
             "If the buffer is an array of %" PRIu64 "-byte elements, this is index %" PRIu64
             ", and its length is %" PRIu64 ".",
             c->size, (sample->address - sample->allocation) / c->size, sample->allocation_size / c->size);
    else
        hint(c, "just-before-start", "Look for i - 1 at the first element, or for -1 used as a marker.",
             "If the buffer is an array of %" PRIu64 "-byte elements, this is index -%" PRIu64 ".", c->size, elements);
}

static void near_null(const Case *c) {
    const Sample *sample = c->finding->samples;
    bool is_access = c->finding->kind == KIND_CRASH || c->finding->kind == KIND_OUT_OF_BOUNDS;
    /* The kernel gives no address for some faults, and ASan then prints 0 with a hint. */
    if (is_access && sample->has_address && sample->address < NULL_BYTES && !case_says(c, "high value address"))
        hint(c, "null-pointer", "Check where the pointer is set, and the result of the call that should have set it.",
             "The address is 0x%" PRIx64 ": probably a null pointer%s.", sample->address,
             sample->address ? " plus an index or a field" : "");
}

static bool has_frame(Stack stack, const char *words) {
    for (unsigned i = 0; i < stack.count; i++) {
        if (stack.frames[i].function && strstr(stack.frames[i].function, words))
            return true;
    }
    return false;
}

static void moved_by_container(const Case *c) {
    Stack freed = c->finding->freed;
    if (c->finding->kind == KIND_USE_AFTER_FREE &&
        (has_frame(freed, "_M_realloc_") || has_frame(freed, "_slow_path") || has_frame(freed, "vector::reserve") ||
         has_frame(freed, "_M_default_append")))
        hint(c, "moved-by-container", "Keep an index, or take the pointer again after the vector has grown.",
             "A vector freed the memory as it grew, which ends every pointer and iterator into it.");
}

static void in_driver(const Case *c) {
    const Finding *finding = c->finding;
    bool is_blind = finding->kind == KIND_LEAK || finding->kind == KIND_UNINITIALIZED || finding->kind == KIND_RACE;
    if (is_blind && case_involves(c, "CUDA"))
        hint(c, "inside-cuda", "If your code releases and synchronizes all that it should, mute this issue.",
             "This is inside the CUDA driver or runtime, which %s can't see into, so it may be no fault of yours.",
             tool_info(finding->tool)->title);
}

static bool has_role(const Finding *finding, const char *role) {
    for (unsigned i = 0; i < finding->related_count; i++) {
        if (g_str_equal(finding->related[i].role, role))
            return true;
    }
    return false;
}

static bool has_name(Stack stack) {
    return has_frame(stack, "");
}

/* The option that would have shown more. */
static void lacks_evidence(const Case *c) {
    const Finding *finding = c->finding;
    const Frame *own = stack_user_frame(finding->host);
    bool is_valgrind = finding->tool == TOOL_VALGRIND;
    if (!finding->host.count)
        return;
    if (finding->tool == TOOL_UBSAN && finding->host.count == 1 && finding->host.frames->line &&
        !has_name(finding->host))
        hint(c, "no-stack", "Run with UBSAN_OPTIONS=print_stacktrace=1.",
             "UBSan printed the line, but not its callers.");
    else if (!own && finding->kind == KIND_LEAK && !is_valgrind && has_name(finding->host))
        hint(c, "no-stack", "Run with fast_unwind_on_malloc=0 in ASAN_OPTIONS or LSAN_OPTIONS, on a build with -g.",
             "The stack ends before it reaches your code, probably in a library built without frame pointers.");
    else if (!own && is_valgrind)
        hint(c, "no-symbols", "Build with -g, don't strip the program, and run with --num-callers=50.",
             "No frame shows your code, so this issue may not be recognized in the next build.");
    else if (!own && !has_name(finding->host))
        hint(c, "no-symbols",
             "Build with -g, don't strip the program, and leave out symbolize=0. Clang needs llvm-symbolizer on the "
             "PATH. For this log, `addr2line -f -C -i -e MODULE OFFSET` names each frame.",
             "The stack has no symbols, so this issue may not be recognized in the next build.");
    else if (!own || !own->line)
        hint(c, "no-symbols", "Build with -g, and don't strip the program.",
             "No frame has a line of your code, so this issue may not be recognized in the next build.");
    if (finding->kind == KIND_UNINITIALIZED && !has_role(finding, "origin"))
        hint(c, "no-origin",
             is_valgrind ? "Run with --track-origins=yes." : "Build with -fsanitize-memory-track-origins.",
             "This is where the value was used. The log doesn't show where it came from.");
}

void hint_at_host_fault(const Case *c) {
    near_null(c);
    near_an_edge(c);
    moved_by_container(c);
    by_error(c);
    in_driver(c);
    lacks_evidence(c);
}

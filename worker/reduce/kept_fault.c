#include "worker/reduce/kept_fault.h"

#include "replay/run_findings.h"
#include "report/kernel_name.h"

enum {
    WARP_THREADS = 32,
    /* Where compute-sanitizer stops printing, a count says nothing. */
    PRINT_LIMIT = 100,
};

/* The statements that a finding names. */
typedef enum { AT_FAULT, AT_OTHER_END, AT_ALLOCATION, AT_FREE, ROLE_COUNT } Role;

struct KeptFault {
    Tool tool;
    Goal *goal;
    RunFindings run; /* the original's */
    const Finding *finding;
    Fault fault;
    GHashTable *statements[ROLE_COUNT]; /* the ids of each one's tokens */
    GHashTable *fault_tokens, *stack_tokens;
    GHashTable *racing; /* the ids of every statement that is in any race */
};

/* The innermost frame that is the program's own. */
static TokenRange own_statement(BuiltProgram program, Stack stack) {
    for (unsigned i = 0; i < stack.count; i++) {
        TokenRange range = printed_statement(program.printed, stack.frames[i].file, stack.frames[i].line);
        if (range.end)
            return range;
    }
    return (TokenRange){0};
}

/* A library's kernel has no frame of the program's, so there the call stands for it. */
static TokenRange access_statement(BuiltProgram program, Stack device, Stack host) {
    TokenRange range = own_statement(program, device);
    return range.end ? range : own_statement(program, host);
}

/* In optimised GPU code an access is now and then put down to a line nearby, such as a barrier's, and to another once
 * the code has changed. Such a line says nothing. */
static TokenRange if_it_accesses(BuiltProgram program, const Finding *finding, TokenRange range) {
    bool accesses = !finding->kernel || !finding->access;
    for (int at = range.first; at < range.end; at++)
        accesses |=
            token_is(program.outline, at, ASSIGNMENTS " [ * -> ++ --") ||
            (token_call(program.outline, at) != NONE && !g_str_has_prefix(program.outline->tokens[at].text, "__sync"));
    return accesses ? range : (TokenRange){0};
}

static void add_stack(KeptFault *kept, BuiltProgram program, Stack stack) {
    const Outline *outline = program.outline;
    for (const Frame *frame = stack.frames; frame < stack.frames + stack.count; frame++) {
        TokenRange range = printed_statement(program.printed, frame->file, frame->line);
        id_set_add(kept->stack_tokens, outline, range.first, range.end);
        /* A build without line information still names its functions. */
        for (int node = 0; !frame->line && frame->function && node < outline->node_count; node++) {
            int name = outline->nodes[node].name;
            if (outline->nodes[node].kind == NODE_FUNCTION && name != NONE &&
                kernel_name_stem(outline->tokens[name].text) == kernel_name_stem(frame->function))
                id_set_add(kept->stack_tokens, outline, name, name + 1);
        }
    }
}

static void note_stacks(KeptFault *kept, BuiltProgram program, const Finding *finding) {
    const RaceEnd *end = finding->race_end_count ? &finding->race_ends[0] : &(RaceEnd){0};
    g_hash_table_remove_all(kept->stack_tokens);
    const Stack stacks[] = {finding->device, finding->host, finding->allocated, finding->freed, end->device, end->host};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++)
        add_stack(kept, program, stacks[i]);
    for (unsigned i = 0; i < finding->related_count; i++)
        add_stack(kept, program, finding->related[i].host);
}

static void note_statements(KeptFault *kept, BuiltProgram program) {
    const Finding *finding = kept->finding;
    const RaceEnd *end = finding->race_end_count ? &finding->race_ends[0] : &(RaceEnd){0};
    TokenRange ranges[ROLE_COUNT] = {
        if_it_accesses(program, finding, access_statement(program, finding->device, finding->host)),
        if_it_accesses(program, finding, access_statement(program, end->device, end->host)),
        own_statement(program, finding->allocated), own_statement(program, finding->freed)};
    for (Role role = AT_FAULT; role < ROLE_COUNT; role++) {
        kept->statements[role] = g_hash_table_new(NULL, NULL);
        id_set_add(kept->statements[role], program.outline, ranges[role].first, ranges[role].end);
        if (role <= AT_OTHER_END)
            id_set_add(kept->fault_tokens, program.outline, ranges[role].first, ranges[role].end);
    }
    note_stacks(kept, program, finding);
}

/* Of a race's ends, the first is the finding's own. */
static RaceEnd race_end(const Finding *finding, unsigned index) {
    return index ? finding->race_ends[index - 1]
                 : (RaceEnd){.access = finding->access, .device = finding->device, .host = finding->host};
}

static void note_races(KeptFault *kept, BuiltProgram program) {
    for (unsigned i = 0; i < kept->run.findings->len; i++) {
        const Finding *finding = kept->run.findings->pdata[i];
        for (unsigned j = 0; finding->kind == KIND_RACE && j <= finding->race_end_count; j++) {
            TokenRange range = access_statement(program, race_end(finding, j).device, race_end(finding, j).host);
            id_set_add(kept->racing, program.outline, range.first, range.end);
        }
    }
}

/* The first that is an issue's to the byte, or else the first that is the goal's at all. */
static const Finding *choose_finding(const RunFindings *run, Goal *goal) {
    const Finding *chosen = NULL;
    for (unsigned i = 0; i < run->findings->len; i++) {
        const Finding *finding = run->findings->pdata[i];
        Fault fault = fault_of_finding(finding, goal->texts);
        if (finding_is_probe(finding) && !goal_has_kind(goal, KIND_API_ERROR))
            continue;
        if (goal->names_in_code && goal_has_exactly(goal, &fault))
            return finding;
        if (!chosen && !goal_difference(goal, &fault))
            chosen = finding;
    }
    return chosen;
}

KeptFault *kept_fault_new(BuiltProgram original, const ProgramRun *run, Tool tool, const Goal *goal) {
    json_auto_t *copy = goal_json(goal);
    g_autoptr(KeptFault) kept = g_new0(KeptFault, 1);
    *kept = (KeptFault){tool,
                        goal_read(copy),
                        run_findings_read(run, tool),
                        .fault_tokens = g_hash_table_new(NULL, NULL),
                        .stack_tokens = g_hash_table_new(NULL, NULL),
                        .racing = g_hash_table_new(NULL, NULL)};
    if (!(kept->finding = choose_finding(&kept->run, kept->goal)))
        return NULL;
    kept->fault = fault_of_finding(kept->finding, kept->goal->texts);
    note_statements(kept, original);
    note_races(kept, original);
    return g_steal_pointer(&kept);
}

void kept_fault_free(KeptFault *kept) {
    if (!kept)
        return;
    for (Role role = AT_FAULT; role < ROLE_COUNT; role++)
        g_clear_pointer(&kept->statements[role], g_hash_table_unref);
    g_hash_table_unref(kept->fault_tokens);
    g_hash_table_unref(kept->stack_tokens);
    g_hash_table_unref(kept->racing);
    run_findings_clear(&kept->run);
    goal_free(kept->goal);
    g_free(kept);
}

const Fault *kept_fault_get(const KeptFault *kept) {
    return &kept->fault;
}

GHashTable *kept_fault_tokens(const KeptFault *kept) {
    return kept->fault_tokens;
}

GHashTable *kept_fault_stack_tokens(const KeptFault *kept) {
    return kept->stack_tokens;
}

static bool has_any(GHashTable *ids, BuiltProgram program, TokenRange range) {
    for (int at = range.first; at < range.end; at++)
        if (id_set_has(ids, &program.outline->tokens[at]))
            return true;
    return false;
}

/* Anything will do where the original named none. */
static bool is_statement(const KeptFault *kept, Role role, BuiltProgram program, TokenRange range) {
    return g_hash_table_size(kept->statements[role]) == 0 || has_any(kept->statements[role], program, range);
}

/* At any depth: gcc's runtime can lose the lines of a header, which then come back when the files are joined. */
static bool passes_statement(const KeptFault *kept, Role role, BuiltProgram program, Stack stack) {
    bool passes = is_statement(kept, role, program, (TokenRange){0});
    for (const Frame *frame = stack.frames; !passes && frame < stack.frames + stack.count; frame++)
        passes = is_statement(kept, role, program, printed_statement(program.printed, frame->file, frame->line));
    return passes;
}

/* The ends of a race come in either order. */
static bool same_accesses(const KeptFault *kept, BuiltProgram program, const Finding *found) {
    TokenRange first = access_statement(program, found->device, found->host);
    if (!kept->finding->race_end_count)
        return is_statement(kept, AT_FAULT, program, first) || g_strcmp0(found->error, "stack-overflow") == 0;
    for (const RaceEnd *end = found->race_ends; end < found->race_ends + found->race_end_count; end++) {
        TokenRange second = access_statement(program, end->device, end->host);
        if ((is_statement(kept, AT_FAULT, program, first) && is_statement(kept, AT_OTHER_END, program, second)) ||
            (is_statement(kept, AT_FAULT, program, second) && is_statement(kept, AT_OTHER_END, program, first)))
            return true;
    }
    return false;
}

static bool same_text(const char *a, const char *b) {
    return g_strcmp0(a, b) == 0;
}

static bool same_nature(const Fault *original, const Fault *found) {
    bool same_kernel = original->kernel && found->kernel
                           ? kernel_name_stem(original->kernel) == kernel_name_stem(found->kernel)
                           : original->kernel == found->kernel;
    return same_kernel && same_text(original->kind, found->kind) && same_text(original->access, found->access) &&
           same_text(original->space, found->space) && same_text(original->error, found->error) &&
           same_text(original->api, found->api);
}

static uint64_t farthest(const Finding *finding) {
    uint64_t distance = 0;
    for (unsigned i = 0; i < finding->sample_count; i++)
        distance = MAX(distance, finding->samples[i].distance);
    return distance;
}

/* Whether every record lies far from any allocation, so that what is nearest to it is chance. */
static bool is_wild(const Finding *finding) {
    for (unsigned i = 0; i < finding->sample_count; i++)
        if (sample_sides(&finding->samples[i]) != BOTH_SIDES)
            return false;
    return true;
}

static bool touches_allocation(const Finding *finding, int64_t size) {
    for (unsigned i = 0; i < finding->sample_count; i++)
        if (finding->samples[i].allocation_size == (uint64_t)size)
            return true;
    return false;
}

static bool same_warp(const Sample *a, const Sample *b) {
    return memcmp(&a->block, &b->block, sizeof a->block) == 0 && a->thread.y == b->thread.y &&
           a->thread.z == b->thread.z && a->thread.x / WARP_THREADS == b->thread.x / WARP_THREADS;
}

/* memcheck ends a kernel at its first fault, so which warps get to report is chance: where threads 11 to 35 overrun, a
 * log may have 11 to 31, 32 to 35, or all. One whose threads start and end inside a warp is taken to have them all, as
 * is that of an overrun by one element. */
static bool may_lack_warps(const KeptFault *kept) {
    const Finding *finding = kept->finding;
    const Sample *first = &finding->samples[0];
    if (kept->tool != TOOL_MEMCHECK || !finding->sample_count || !first->has_thread)
        return false;
    for (unsigned i = 1; i < finding->sample_count; i++)
        if (!same_warp(first, &finding->samples[i]))
            return true;
    bool starts_at_allocation = kept->fault.sides == SIDE_AFTER && kept->fault.distance <= kept->fault.size;
    if (starts_at_allocation && finding->count == 1)
        return false;
    unsigned lane = first->thread.x % WARP_THREADS;
    bool may_start_earlier =
        lane == 0 && finding->count > 1 && !starts_at_allocation && !same_warp(first, &(Sample){0});
    return may_start_earlier || lane + finding->count >= WARP_THREADS;
}

/* A warp that does report shows all of its faults, so the original's log may rule a record out. */
static bool rules_out(const Finding *original, const Sample *sample) {
    bool is_covered = false;
    for (const Sample *known = original->samples; known < original->samples + original->sample_count; known++) {
        if (!same_warp(known, sample))
            continue;
        bool same_thread = known->thread.x == sample->thread.x;
        if (same_thread && known->distance == sample->distance)
            return false;
        is_covered |= same_thread || original->count == original->sample_count;
    }
    return is_covered;
}

static bool warps_agree(const Finding *original, const Finding *finding) {
    for (unsigned i = 0; i < finding->sample_count; i++)
        if (rules_out(original, &finding->samples[i]))
            return false;
    return true;
}

/* A fault that more threads make, or that reaches further, has lost a check that the original had. */
static bool same_relation(const KeptFault *kept, const Finding *finding, const Fault *found) {
    const Fault *original = &kept->fault;
    if (fault_is(original, KIND_RACE))
        return true;
    bool is_partial = may_lack_warps(kept), is_counted = !is_partial && kept->finding->count < PRINT_LIMIT;
    if (original->size != found->size || (is_counted && finding->count > kept->finding->count))
        return false;
    /* An overrun that nears the next allocation has records before that one too, which may go with it. */
    if (original->sides == BOTH_SIDES)
        return found->sides && !(found->sides & ~BOTH_SIDES) &&
               (is_wild(kept->finding) || touches_allocation(finding, original->allocation_size));
    if (original->sides != found->sides || original->allocation_size != found->allocation_size)
        return false;
    if (is_partial)
        return warps_agree(kept->finding, finding);
    /* With more records than one warp makes, which of them come first is chance. */
    return kept->finding->count > WARP_THREADS ||
           (original->distance == found->distance && farthest(finding) <= farthest(kept->finding));
}

static bool is_kept_fault(const KeptFault *kept, BuiltProgram program, const Finding *finding, GStringChunk *texts) {
    Fault found = fault_of_finding(finding, texts);
    return same_nature(&kept->fault, &found) && same_relation(kept, finding, &found) &&
           same_accesses(kept, program, finding) &&
           passes_statement(kept, AT_ALLOCATION, program, finding->allocated) &&
           passes_statement(kept, AT_FREE, program, finding->freed) && !goal_difference(kept->goal, &found);
}

/* How a compiler lays out one faulting statement decides how many findings it makes, so only their sorts count. */
static bool was_in_original(const KeptFault *kept, const Finding *finding, GStringChunk *texts) {
    Fault found = fault_of_finding(finding, texts);
    for (unsigned i = 0; i < kept->run.findings->len; i++) {
        Fault known = fault_of_finding(kept->run.findings->pdata[i], texts);
        if (same_nature(&known, &found) && (finding->kind != KIND_LEAK || known.size == found.size))
            return true;
    }
    return false;
}

/* Whether a write races that did not in the original, as when a barrier has been cut. */
static bool is_new_race(const KeptFault *kept, BuiltProgram program, const Finding *finding) {
    for (unsigned i = 0; finding->kind == KIND_RACE && i <= finding->race_end_count; i++) {
        RaceEnd end = race_end(finding, i);
        TokenRange range = access_statement(program, end.device, end.host);
        if (same_text(end.access, "write") && range.end && !has_any(kept->racing, program, range))
            return true;
    }
    return false;
}

bool kept_fault_holds(const KeptFault *kept, BuiltProgram candidate, const ProgramRun *run) {
    if (run->timed_out || run->stopped)
        return false;
    g_auto(RunFindings) read = run_findings_read(run, kept->tool);
    GStringChunk *texts = read.report->strings;
    goal_read_code(kept->goal, candidate.reproducer);
    bool has_fault = false;
    for (unsigned i = 0; i < read.findings->len; i++) {
        if (!was_in_original(kept, read.findings->pdata[i], texts) ||
            is_new_race(kept, candidate, read.findings->pdata[i]))
            return false;
        has_fault = has_fault || is_kept_fault(kept, candidate, read.findings->pdata[i], texts);
    }
    return has_fault;
}

void kept_fault_follow(KeptFault *kept, BuiltProgram candidate, const ProgramRun *run) {
    g_auto(RunFindings) read = run_findings_read(run, kept->tool);
    goal_read_code(kept->goal, candidate.reproducer);
    for (unsigned i = read.findings->len; i-- > 0;)
        if (is_kept_fault(kept, candidate, read.findings->pdata[i], read.report->strings))
            note_stacks(kept, candidate, read.findings->pdata[i]);
}

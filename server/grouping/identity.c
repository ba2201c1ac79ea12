#include "grouping/identity.h"

#include "base/hash.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    WARP_SIZE = 32,
    HOST_CALLERS = 3,
    USUAL_BYTES = 400,
};

const char *const FIELD_NAMES[FIELD_COUNT] = {"bucket", "fault",  "blame",   "form", "toolkit", "build",
                                              "kernel", "symbol", "offsets", "line", "callers", "noticed",
                                              "side",   "shape",  "thread",  "path"};
const char *const FORM_NAMES[FORM_COUNT] = {"", "race", "dump", "bare"};
const char *const BLAME_NAMES[BLAME_COUNT] = {"callers", "kernel", "functor", "library", "host"};

typedef struct {
    GString *text;
    const Finding *finding;
    const ReportContext *context;
    const char *test;
    Blame blame;
} Writer;

static void begin(const Writer *writer, Field field) {
    g_string_append(writer->text, writer->text->len ? "\n" : "");
    g_string_append_c(g_string_append(writer->text, FIELD_NAMES[field]), '\t');
}

/* Adds to the value that is being written, after a space unless it is empty so far. `word` may be NULL. */
static void add(const Writer *writer, const char *word) {
    GString *text = writer->text;
    if (!word || !*word)
        return;
    size_t start = text->len;
    g_string_append(text, text->str[start - 1] == '\t' ? "" : " ");
    for (char *rest = g_string_append(text, word)->str + start; (rest = strpbrk(rest, "\t\n"));)
        *rest = ' ';
}

/* As printf would, which would take most of the time that a known site costs an upload. */
static void append_number(const Writer *writer, const char *before, uint64_t number, unsigned base) {
    char digits[sizeof "18446744073709551615"], *first = digits + sizeof digits - 1;
    *first = '\0';
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    g_string_append(g_string_append(writer->text, before), first);
}

static void append_dim3(const Writer *writer, const char *before, Dim3 index) {
    append_number(writer, before, index.x, 10);
    append_number(writer, ",", index.y, 10);
    append_number(writer, ",", index.z, 10);
}

static void put(const Writer *writer, Field field, const char *value) {
    if (value && *value) {
        begin(writer, field);
        add(writer, value);
    }
}

/* A message without its addresses and counts. */
static void add_wording(const Writer *writer, const char *message) {
    g_auto(GStrv) words = g_strsplit_set(message ?: "", " ,.:", -1);
    for (char **word = words; *word; word++)
        if (!strpbrk(*word, "0123456789"))
            add(writer, *word);
}

static bool is_race(const Finding *finding) {
    return finding->kind == KIND_RACE || finding->kind == KIND_DEADLOCK;
}

static bool is_dump(const Finding *finding) {
    return finding->kind == KIND_HARDWARE_EXCEPTION && finding->tool == TOOL_UNKNOWN && finding->device.count;
}

static void write_host_fault(const Writer *writer) {
    const Finding *finding = writer->finding;
    begin(writer, FIELD_BUCKET);
    add(writer, tool_name(finding->tool));
    add(writer, kind_name(finding->kind));
    /* Which error a stray access gets depends on what lies there, but these kinds hold unlike faults. */
    bool named_by_error =
        finding->kind == KIND_UNDEFINED_BEHAVIOR || finding->kind == KIND_THREAD_MISUSE || finding->kind == KIND_OTHER;
    put(writer, FIELD_FAULT, named_by_error ? finding->error : NULL);
}

static void write_gpu_fault(const Writer *writer) {
    /* A core dump or the program's own error line may stand for any of these. */
    static const Kinds DEVICE_FAULTS = KIND_BIT(KIND_OUT_OF_BOUNDS) | KIND_BIT(KIND_MISALIGNED) |
                                       KIND_BIT(KIND_USE_AFTER_FREE) | KIND_BIT(KIND_HARDWARE_EXCEPTION) |
                                       KIND_BIT(KIND_DEVICE_FAULT);
    const Finding *finding = writer->finding;
    Kind kind = finding->kind;
    put(writer, FIELD_BUCKET, DEVICE_FAULTS & KIND_BIT(kind) ? "device fault" : kind_name(kind));
    put(writer, FIELD_FAULT, kind_name(kind));
    if (kind == KIND_DEVICE_FAULT) {
        add(writer, finding->error);
        add(writer, writer->test);
    } else if (kind == KIND_ASSERT) {
        add(writer, finding->message);
        /* A library's lines differ between its releases and say nothing here, but its files do. */
        const char *file =
            writer->blame == BLAME_LIBRARY && finding->device.count ? finding->device.frames[0].file : NULL;
        add(writer, file ? text_base_name(file) : NULL);
    } else if (kind != KIND_RACE && !is_dump(finding)) {
        add(writer, finding->access);
        add(writer, finding->api);
        /* From CUDA 13, a launch with too many threads or blocks gives cudaErrorInvalidValue. */
        add(writer,
            g_strcmp0(finding->error, "cudaErrorInvalidConfiguration") ? finding->error : "cudaErrorInvalidValue");
        if (kind == KIND_OTHER ? !finding->access : kind == KIND_HARDWARE_EXCEPTION && writer->blame == BLAME_CALLERS)
            add_wording(writer, finding->message);
    }
}

static bool has_line(const Frame *frame) {
    return frame && frame->file && frame->line > 0;
}

static uint64_t hash_without_spaces(const char *code) {
    uint64_t hash = 1;
    for (; code && *code; code++)
        hash = g_ascii_isspace(*code) ? hash : hash_number(hash, (unsigned char)*code);
    return hash;
}

static const SourceFile *source_of(const Writer *writer, const Frame *frame) {
    SourceFiles *source = writer->context->source;
    return has_line(frame) ? source_files_resolve(source, frame->file, frame->function, frame->line) : NULL;
}

static void write_line(const Writer *writer, const Frame *frame) {
    GString *text = writer->text;
    begin(writer, FIELD_LINE);
    append_number(writer, "", has_line(frame) ? frame->line : 0, 10);
    g_string_append_c(text, '\t');
    add(writer, frame->file ? text_base_name(frame->file) : NULL);
    g_string_append_c(text, '\t');
    add(writer, frame->function);
    const SourceFile *file = source_of(writer, frame);
    SourceText *version = file ? source_files_text(writer->context->source, file) : NULL;
    g_autofree char *code = version ? source_text_line(version, frame->line) : NULL;
    if (code) {
        g_string_append_c(text, '\t');
        add(writer, file->path);
        g_string_append_printf(text, "\t%s\t%" PRIx64, file->blob, hash_without_spaces(code));
        for (unsigned i = 0; i < FINGERPRINT_SIZE; i++)
            append_number(writer, "\t", source_text_fingerprint(version)[i], 16);
    }
}

static void write_device_lines(const Writer *writer) {
    const Frame *inner = NULL;
    for (unsigned i = 0; i < writer->finding->device.count; i++) {
        const Frame *frame = &writer->finding->device.frames[i];
        /* Some versions print the innermost frame twice. */
        if (frame->is_user && has_line(frame) &&
            !(inner && inner->line == frame->line && g_str_equal(inner->file, frame->file)))
            write_line(writer, inner = frame);
    }
}

/* The record's own access is end 0. */
static Stack race_end(const Finding *finding, unsigned index) {
    if (finding_is_host(finding))
        return index ? finding->race_ends[index - 1].host : finding->host;
    return index ? finding->race_ends[index - 1].device : finding->device;
}

static void write_race_lines(const Writer *writer) {
    const Finding *finding = writer->finding;
    unsigned with_line = 0;
    for (unsigned i = 0; i <= finding->race_end_count; i++)
        with_line += has_line(stack_user_frame(race_end(finding, i)));
    /* A host tool often can't restore the other thread's stack. On the GPU, offsets are better than some lines. */
    if (with_line <= finding->race_end_count && !finding_is_host(finding))
        return;
    for (unsigned i = 0; i <= finding->race_end_count; i++)
        if (has_line(stack_user_frame(race_end(finding, i))))
            write_line(writer, stack_user_frame(race_end(finding, i)));
}

static void add_offset(const Writer *writer, int64_t offset) {
    if (offset < 0)
        return;
    add(writer, "0x");
    append_number(writer, "", offset, 16);
}

static void write_lines(const Writer *writer) {
    const Finding *finding = writer->finding;
    const Frame *callers[MAX_CALLERS];
    unsigned count = blamed_callers(finding, callers), shown = 0;
    if (is_race(finding)) {
        write_race_lines(writer);
    } else if (writer->blame == BLAME_KERNEL || writer->blame == BLAME_FUNCTOR) {
        write_device_lines(writer);
        shown = 1;
    } else if (writer->blame == BLAME_HOST || finding->kind == KIND_DEVICE_FAULT || !count) {
        if (stack_user_frame(finding->host))
            write_line(writer, stack_user_frame(finding->host));
        shown = writer->blame == BLAME_HOST ? HOST_CALLERS : 0;
    } else {
        for (unsigned i = 0; i < count; i++)
            write_line(writer, callers[i]);
    }
    begin(writer, FIELD_CALLERS);
    for (unsigned i = 0; i < MIN(shown, count); i++) {
        add(writer, callers[i]->function);
        if (writer->blame == BLAME_HOST)
            g_string_append_printf(writer->text, ":%d", callers[i]->line);
    }
    /* UBSan may print no stack at all, but its message has the values, which seldom are those of another bug. */
    if (finding->kind == KIND_UNDEFINED_BEHAVIOR && finding->message && !strstr(finding->message, "0x"))
        add(writer, finding->message);
    /* Without symbols, a host tool's frames are only offsets, and nothing says which of them are the user's. */
    for (unsigned i = 0;
         finding_is_host(finding) && !blamed_frame(finding) && i < MIN(finding->host.count, MAX_CALLERS); i++)
        add_offset(writer, finding->host.frames[i].offset);
}

static void write_offsets(const Writer *writer) {
    const Finding *finding = writer->finding;
    Stack device = finding->device;
    /* An assertion's offset is that of the runtime's handler. */
    if (!device.count || device.frames[0].offset < 0 || finding->kind == KIND_ASSERT)
        return;
    begin(writer, FIELD_OFFSETS);
    for (unsigned i = 0; i < (is_race(finding) ? 1 : device.count); i++)
        add_offset(writer, device.frames[i].offset);
    for (unsigned i = 0; i < finding->race_end_count; i++)
        if (finding->race_ends[i].device.count)
            add_offset(writer, finding->race_ends[i].device.frames[0].offset);
}

static void write_noticed(const Writer *writer) {
    const Finding *finding = writer->finding;
    const Frame *frame = stack_user_frame(is_dump(finding) ? finding->noticed : finding->host);
    if (!finding->error || (!is_dump(finding) && finding->kind != KIND_DEVICE_FAULT))
        return;
    put(writer, FIELD_NOTICED, finding->error);
    add(writer, writer->test);
    if (has_line(frame)) {
        add(writer, text_base_name(frame->file));
        g_string_append_printf(writer->text, ":%d", frame->line);
    }
}

/* When several warps fault, which of them are printed first is chance. */
static bool shows_first_thread(const Finding *finding, const Sample *first) {
    if (!first->has_thread || finding->count > WARP_SIZE)
        return false;
    for (unsigned i = 0; finding->count > finding->sample_count && i < finding->sample_count; i++)
        if (memcmp(&finding->samples[i].block, &first->block, sizeof(Dim3)) != 0 ||
            finding->samples[i].thread.x / WARP_SIZE != first->thread.x / WARP_SIZE)
            return false;
    return true;
}

/* Where an access went, in the terms that stay the same from run to run. */
typedef struct {
    const char *side; /* NULL if the log doesn't say */
    uint64_t allocation_size, distance;
} Target;

static Target target_of(const Finding *finding, const Sample *sample) {
    uint64_t in_shared = g_strcmp0(finding->space, "shared") ? 0 : sample->address;
    if (sample->has_address && sample->address < NULL_BYTES && !g_strcmp0(finding->space, "global"))
        return (Target){"null", .distance = sample->address};
    if (sample->nearest == NEAREST_NONE)
        return (Target){.distance = in_shared};
    if (sample->nearest == NEAREST_INSIDE)
        return (Target){"inside", sample->allocation_size, sample->address - sample->allocation};
    if (sample->distance > NEAR_BYTES)
        return (Target){"far"};
    return (Target){nearest_name(sample->nearest), sample->allocation_size, sample->distance};
}

static void write_shape(const Writer *writer) {
    const Finding *finding = writer->finding;
    const Sample *sample = first_sample(finding) ?: &(Sample){0};
    Target target = target_of(finding, sample);
    /* XML and old versions leave out the nearest allocation: that is no side to agree or disagree with. */
    if (writer->blame == BLAME_HOST) {
        put(writer, FIELD_SIDE, finding->access);
    } else if (target.side || finding->kind != KIND_OUT_OF_BOUNDS || g_strcmp0(finding->space, "global") != 0) {
        begin(writer, FIELD_SIDE);
        add(writer, finding->space);
        add(writer, target.side);
        if (finding->kind == KIND_HARDWARE_EXCEPTION || finding->kind == KIND_BARRIER || finding->kind == KIND_OTHER)
            add_wording(writer, finding->message);
    }
    begin(writer, FIELD_SHAPE);
    append_number(writer, "", MAX(finding->size, 0), 10);
    append_number(writer, " bytes, allocation of ", target.allocation_size, 10);
    if (writer->blame == BLAME_HOST && target.side)
        g_string_append_printf(writer->text, ", %" PRIu64 " %s", target.distance, target.side);
    /* A dump shows whichever warp the exception stopped at. */
    if (!shows_first_thread(finding, sample) || is_dump(finding))
        return;
    append_number(writer, ", distance ", target.distance, 10);
    append_number(writer, ", lane ", sample->thread.x % WARP_SIZE, 10);
    begin(writer, FIELD_THREAD);
    append_dim3(writer, "", sample->thread);
    append_dim3(writer, " of block ", sample->block);
}

/* The same from whichever end it is printed. */
static void write_race_shape(const Writer *writer) {
    const Finding *finding = writer->finding;
    bool reads = !g_strcmp0(finding->access, "read");
    uint64_t hazards = 0;
    for (unsigned i = 0; i < finding->race_end_count; i++) {
        reads |= !g_strcmp0(finding->race_ends[i].access, "read");
        hazards += finding->race_ends[i].hazards;
    }
    put(writer, FIELD_SIDE, reads ? "read and write" : "writes");
    begin(writer, FIELD_SHAPE);
    g_string_append_printf(writer->text, "%" PRIu64 " hazards", hazards);
}

static SiteForm form_of(const Finding *finding) {
    if (is_race(finding))
        return FORM_RACE;
    return is_dump(finding) ? FORM_DUMP : finding->kind == KIND_DEVICE_FAULT ? FORM_BARE : FORM_PLAIN;
}

static GString *identity_new(const Report *report, const Finding *finding, const ReportContext *context) {
    KernelName name;
    Writer writer = {g_string_sized_new(USUAL_BYTES), finding, context, context->test, blame_of(finding, &name)};
    if (finding->tests && finding->tests->len)
        writer.test = g_array_index(report->tests, Test, g_array_index(finding->tests, unsigned, 0)).name;
    if (finding_is_host(finding))
        write_host_fault(&writer);
    else
        write_gpu_fault(&writer);
    put(&writer, FIELD_BLAME, BLAME_NAMES[writer.blame]);
    put(&writer, FIELD_FORM, FORM_NAMES[form_of(finding)]);
    put(&writer, FIELD_TOOLKIT, context->cuda);
    begin(&writer, FIELD_BUILD);
    add(&writer, context->config);
    g_string_append_c(writer.text, ',');
    add(&writer, context->gpu);
    if (name.stem) {
        g_autofree char *symbol = blamed_symbol(finding);
        put(&writer, FIELD_KERNEL, finding->kernel);
        put(&writer, FIELD_SYMBOL, symbol);
    }
    write_offsets(&writer);
    write_lines(&writer);
    write_noticed(&writer);
    if (!is_race(finding))
        write_shape(&writer);
    else if (!finding_is_host(finding))
        write_race_shape(&writer);
    const SourceFile *file = source_of(&writer, blamed_frame(finding));
    put(&writer, FIELD_PATH, file ? file->path : NULL);
    return writer.text;
}

static void identity_free(void *identity) {
    if (identity)
        g_string_free(identity, true);
}

GPtrArray *identities_new(const Report *report, const ReportContext *context) {
    GPtrArray *identities = g_ptr_array_new_full(report->findings->len, identity_free);
    for (unsigned i = 0; i < report->findings->len; i++) {
        const Finding *finding = report->findings->pdata[i];
        g_ptr_array_add(identities, finding->follow_on ? NULL : identity_new(report, finding, context));
    }
    return identities;
}

#include "report/dialect/host/frames.h"

#include "base/text.h"

bool host_frame_is_numbered(Span line, NumberedFrame *frame) {
    Span number = span_skip(&line, "#") ? span_take_digits(&line) : (Span){0};
    Span text = span_trim_start(line);
    if (!number.size || text.at == line.at || !text.size)
        return false;
    if (span_starts(text, "0x")) {
        span_take_hex(&text);
        text = span_trim_start(text);
        span_skip(&text, "in ");
    }
    *frame = (NumberedFrame){text, span_number(number) == 0};
    return true;
}

/* Takes the last "(…)" from the end, if `inside` matches from just after its opening, and gives the match. */
static bool take_brackets(Span *text, Pattern *inside, Match *match) {
    const char *opening = span_ends(*text, ")") ? span_find_last(*text, "(") : NULL;
    if (!opening || !pattern_match(inside, span_from(*text, opening + 1), match))
        return false;
    *text = span_trim(span_before(*text, opening));
    return true;
}

static void take_module(Record *record, Span *text, Frame *frame) {
    static Pattern BUILD_ID = {"BuildId: \\w++\\)$"};
    static Pattern MODULE = {"(?:(?<module>.+)\\+(?<offset>0x[0-9a-f]++)|<unknown module>)\\)$"};
    Match match;
    take_brackets(text, &BUILD_ID, &match);
    if (take_brackets(text, &MODULE, &match) && match_get(&match, "module").at) {
        frame->module = record_text(record, match_get(&match, "module"));
        frame->offset = span_hex(match_get(&match, "offset")) & INT64_MAX;
    }
}

/* Takes ":12:5", ":12", or Visual Studio's "(12,5)" from the end. 0 if there is none. */
static int take_line(Span *text) {
    enum { LONGEST = 24 };
    static Pattern ENDING = {".*?(?<ending>:(?<line>\\d++)(?::\\d++)?|\\((?<vs_line>\\d++)(?:,\\d++)?\\))$"};
    Match match;
    if (!pattern_match(&ENDING, span_from(*text, span_end(*text) - MIN(text->size, LONGEST)), &match))
        return 0;
    *text = span_before(*text, match_get(&match, "ending").at);
    return span_int(match_get(&match, "line").at ? match_get(&match, "line") : match_get(&match, "vs_line"));
}

/* Only a space parts a function from its file, and both may hold spaces. An absolute path shows where it starts. */
static const char *find_file(Span text) {
    const char *root = span_find(text, " /") ?: span_find(text, " ../"), *drive = span_find(text, ":\\");
    if (root)
        return root + 1;
    if (drive && drive > text.at)
        return drive - 1;
    const char *space = span_starts(text, "/") ? NULL : span_find_last(text, " ");
    return space ? space + 1 : text.at;
}

static bool is_file_name(Span word) {
    static Pattern FILE_NAME = {"[^()<>]*\\.(?:c|cc|cpp|cxx|cu|h|hpp|inc|o|S)$"};
    return pattern_match(&FILE_NAME, word, NULL);
}

/* ASan: "#1 0x4011 in FUNCTION FILE:LINE:COLUMN", or "(MODULE+0x11)" in place of the file. TSan: "#1 FUNCTION FILE:LINE
 * (MODULE+0x11)", with "<null>" for what it doesn't know. */
void host_frame_read_numbered(Record *record, Span text, Frame *frame) {
    take_module(record, &text, frame);
    frame->line = take_line(&text);
    const char *start = find_file(text);
    Span file = span_from(text, start);
    if (frame->line || is_file_name(file) || span_is(file, "<null>") || !file.size) {
        text = span_trim(span_before(text, start));
        frame->file = span_is(file, "<null>") || span_is(file, "??") ? NULL : record_text(record, file);
    }
    frame->symbol = span_is(text, "<null>") || span_is(text, "??") ? NULL : record_text(record, text);
    frame->offset = frame->line ? -1 : frame->offset;
}

bool host_frame_is_valgrinds(Span line) {
    return span_starts(line, "at 0x") || span_starts(line, "by 0x");
}

/* "at 0x10A4D3: FUNCTION (FILE:LINE)", or "(in MODULE)" in place of the file, with "???" for an unknown function. */
void host_frame_read_valgrinds(Record *record, Span line, Frame *frame) {
    static Pattern PLACE = {"(?:in (?<module>.+)|(?<file>.+):(?<line>\\d++))\\)$"};
    Span text = span_from(line, line.at + strlen("at "));
    frame->offset = span_take_hex(&text) & INT64_MAX;
    span_skip(&text, ": ");
    Match match;
    if (take_brackets(&text, &PLACE, &match)) {
        frame->module = record_text(record, match_get(&match, "module"));
        frame->file = record_text(record, match_get(&match, "file"));
        frame->line = span_int(match_get(&match, "line"));
    }
    frame->symbol = span_is(text, "???") || span_is(text, "(below main)") ? NULL : record_text(record, text);
    frame->offset = frame->line ? -1 : frame->offset;
}

void host_frame_read_place(Record *record, Span place, Frame *frame) {
    take_module(record, &place, frame);
    frame->line = take_line(&place);
    frame->file = frame->line ? record_text(record, place) : NULL;
}

/* Functions of the C library that call none of the user's, and that the tools replace or check. */
#define C_FUNCTIONS                                                                                                    \
    "(?:[mcv]|re|pv|aligned_)alloc|reallocarray|(?:posix_)?memalign|free|operator (?:new|delete).*"                    \
    "|w?mem(?:cpy|pcpy|move|set|cmp|r?chr|mem)|b(?:cmp|copy|zero)|index"                                               \
    "|(?:str|stp|wcs)n?(?:cpy|cat|len|dup|cmp|casecmp|r?chr|str|c?spn|pbrk|tok|tou?l?l|to[df])|ato(?:i|f|ll?)"         \
    "|v?(?:f|s|sn|as|d)?(?:printf|scanf)|f?put[sc]|f?get[sc]|getline|getdelim|f(?:open|close|read|write|flush)"        \
    "|p?(?:read|write)v?|open|close|(?:send|recv)(?:to|from|msg)?|ioctl|syscall|raise|abort|(?:u|nano)?sleep"          \
    "|pthread_(?:mutex|rwlock|cond|spin|barrier)_\\w++|pthread_(?:create|join|kill).*"

static bool matches(Pattern *pattern, const char *text) {
    return text && pattern_match(pattern, span_of(text), NULL);
}

static bool is_tools_own(const Frame *frame) {
    static Pattern FUNCTION = {"_{2,3}(?:interceptor_|[almt]san\\b|[almt]san_|ubsan|sanitizer)|_vg[rw]\\d|wrap_(?:"
                               "malloc|free|mem|str)|operator (?:new|delete)|asan_thread_start"};
    static Pattern FILE_NAME = {"(?:.*/)?(?:libsanitizer/|compiler-rt/|vg_replace_|[^/]*san_\\w++\\.cpp\\.o$)"};
    static Pattern MODULE = {"lib(?:[almt]|ub|hwa)san\\.|(?:lib)?clang_rt\\.|vgpreload_"};
    return matches(&FUNCTION, frame->function) || matches(&FILE_NAME, frame->file) ||
           (frame->module && matches(&MODULE, text_base_name(frame->module)));
}

/* With its debug information installed, glibc's frames have paths that are relative to its own tree. A toolchain's
 * C++ headers may lie anywhere. */
static bool has_system_path(const Frame *frame) {
    static Pattern PATH = {
        "(?:\\.\\.?/)?(?<folder>assert|csu|debug|elf|libio|malloc|misc|nptl|posix|signal|stdio-common|"
        "stdlib|string)/(?:\\./\\k<folder>/|\\.\\./)|(?:\\.\\.?/)?(?:csu|libio|nptl|stdio-common)/"};
    static Pattern CXX_HEADER = {".*/c\\+\\+/v?\\d"};
    return matches(&PATH, frame->file) || matches(&CXX_HEADER, frame->file);
}

/* valgrind prints no folders, and no namespace for an inlined function. */
static bool has_bare_system_file(const Frame *frame) {
    static Pattern FILE_NAME = {
        "(?:(?:stl|std|shared_ptr|hashtable|unordered|atomic|uses|ranges|gthr)[_-]\\w++|new_allocator|allocator|"
        "alloc_traits|basic_string|char_traits|unique_ptr|shared_ptr|hashtable|invoke|move|predefined_ops|"
        "strings?_fortified|stdio2|libc_start_call_main)\\.h$|\\w++\\.(?:tcc|S)$|pthread_\\w++\\.c$|dl-[\\w-]++\\.[ch]$|"
        "(?:array|vector|tuple|optional|variant|functional|mutex|thread|future|ostream|string_view|span|new)$"};
    return matches(&FILE_NAME, frame->file) && !strstr(frame->function ?: "", "::");
}

/* The user's own function may have such a name, but is then seldom in a file of that name. */
static bool is_c_function(const Frame *frame) {
    static Pattern PUBLIC = {"(?:" C_FUNCTIONS ")$"};
    static Pattern INTERNAL = {
        "__(?:GI_|libc_|pthread_|assert_|run_exit_|stack_chk_|fortify_|chk_|\\w+_(?:chk|internal)$)|"
        "_(?:IO|dl|int|itoa|nl)_|(?:start_thread|malloc_printerr)$"};
    if (matches(&INTERNAL, frame->function) || (!frame->file && g_str_has_prefix(frame->function ?: "", "__")))
        return true;
    if (!matches(&PUBLIC, frame->function))
        return false;
    return !frame->file || (strstr(text_base_name(frame->file), frame->function) && !g_path_is_absolute(frame->file) &&
                            g_str_has_suffix(frame->file, ".c"));
}

/* Clang links its runtime into the program, where it shows only by having no lines while its callers do. */
static bool lacks_lines_in_program(const Frame *frame) {
    return !frame->file && frame->module && !text_is_shared_library(frame->module) && frame->symbol &&
           !strpbrk(frame->symbol, "(:");
}

void host_frames_unmark_runtime(Stack stack) {
    Frame *frames = (Frame *)stack.frames;
    bool is_called_by_user = false, is_in_c_library = false;
    for (unsigned i = stack.count; i-- > 0;) {
        Frame *frame = &frames[i];
        bool is_c = is_c_function(frame);
        bool is_inner = is_in_c_library && (!frame->file || g_str_has_suffix(frame->file, ".c")) &&
                        !g_path_is_absolute(frame->file ?: "");
        if (is_c || is_inner || is_tools_own(frame) || has_system_path(frame) || has_bare_system_file(frame) ||
            (is_called_by_user && lacks_lines_in_program(frame)))
            frame->is_user = false;
        is_in_c_library |= is_c && is_called_by_user && strstr(frame->function, "printf");
        is_called_by_user |= frame->is_user && frame->line;
    }
}

const char *host_frames_intercepted(Stack stack) {
    static Pattern CALL = {"(?:_{2,3}(?:interceptor_(?:trampoline_)?|[amt]san_|GI_))?(?<name>" C_FUNCTIONS ")$"};
    const char *call = NULL;
    Match match;
    for (const Frame *frame = stack.frames; stack.count-- && !frame->is_user; frame++) {
        if (frame->function && pattern_match(&CALL, span_of(frame->function), &match))
            call = match_get(&match, "name").at;
    }
    return call;
}

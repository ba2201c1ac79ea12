/*
 * With braces, the lexemes since the last `;`, `{` or `}` are a head. A head in which a name is followed by `(` opens a
 * function. Any other opens a namespace, a class or the like, whose inside is searched in turn:
 *
 *     namespace solver {                                     no `(`: look inside
 *     template <int N> __global__ void __launch_bounds__(N)  an attribute, not a name
 *     fill(float *out) { ... }                               the function `fill`, from `template` to this `}`
 *
 * With indentation, a function runs from its `def` to the last line that is indented further.
 */
#include "source/functions.h"

#include "base/hash.h"

enum { NO_NAME = -1 };

typedef struct {
    int first, name;        /* indexes of lexemes */
    int scope_name;         /* of the namespace or class that it opens */
    int last_word;          /* outside brackets: what a `(` would make the name */
    int parentheses;        /* that are open */
    int angles;             /* the same for < */
    bool name_is_final;     /* after `operator`, or the `:` of a constructor */
    bool awaits_scope_name; /* from `namespace` or `class` to the `:` before a base class */
} Head;

static const Head NEW_HEAD = {.first = NO_NAME, .name = NO_NAME, .scope_name = NO_NAME, .last_word = NO_NAME};

static SourceFunction function_named(Lexemes lexemes, unsigned name, FullName scope) {
    return (SourceFunction){lexeme_text(lexemes, name), full_name_with(scope, lexeme_at(lexemes, name)->hash), scope,
                            name + 1};
}

/* Words that take parentheses in a head, such as __launch_bounds__. */
static bool is_attribute(Lexemes lexemes, unsigned index) {
    static const char *const WORDS[] = {"alignas", "decltype", "noexcept", "requires", "throw", "__declspec", NULL};
    g_autofree char *word = lexeme_text(lexemes, index);
    return g_strv_contains(WORDS, word) || (g_str_has_prefix(word, "__") && g_str_has_suffix(word, "__"));
}

static bool is_lone_colon(Lexemes lexemes, unsigned index) {
    return lexeme_is(lexemes, index, ":") && !lexeme_is(lexemes, index - 1, ":") && !lexeme_is(lexemes, index + 1, ":");
}

static void read_outside_parentheses(Head *head, Lexemes lexemes, unsigned index) {
    char mark = lexeme_at(lexemes, index)->mark;
    if (mark == '<' || mark == '>')
        head->angles = MAX(head->angles + (mark == '<' ? 1 : -1), 0);
    if (head->angles || head->name_is_final)
        return;
    if (lexeme_is(lexemes, index, "operator")) {
        head->name = index;
        head->name_is_final = true;
    } else if (lexeme_is(lexemes, index, "namespace") || lexeme_is(lexemes, index, "class") ||
               lexeme_is(lexemes, index, "struct") || lexeme_is(lexemes, index, "union")) {
        head->name = NO_NAME; /* what came before was a macro without a semicolon */
        head->awaits_scope_name = true;
    } else if (!mark) {
        head->last_word = index;
        if (head->awaits_scope_name && !lexeme_is(lexemes, index, "final"))
            head->scope_name = index;
    } else if (mark == '(' && head->last_word != NO_NAME && !is_attribute(lexemes, head->last_word)) {
        head->name = head->last_word;
    } else if (is_lone_colon(lexemes, index)) {
        head->name_is_final = head->name != NO_NAME;
        head->awaits_scope_name = false;
    }
}

static void read_head(Head *head, Lexemes lexemes, unsigned index) {
    const Lexeme *lexeme = lexeme_at(lexemes, index);
    head->first = head->first == NO_NAME ? (int)index : head->first;
    if (!head->parentheses)
        read_outside_parentheses(head, lexemes, index);
    head->parentheses = MAX(head->parentheses + (lexeme->mark == '(') - (lexeme->mark == ')'), 0);
}

/* The next lexeme that counts. Both arms of an #if may open the same brace, so #else takes back what the first did. */
static unsigned skip_directives(Lexemes lexemes, unsigned index, int *depth, GArray *depths_at_if) {
    for (; index < lexemes.array->len && lexeme_at(lexemes, index)->in_directive; index++) {
        if (lexeme_at(lexemes, index)->mark != '#')
            continue;
        unsigned word = index + 1, open = depths_at_if->len;
        if (lexeme_is(lexemes, word, "if") || lexeme_is(lexemes, word, "ifdef") || lexeme_is(lexemes, word, "ifndef"))
            g_array_append_val(depths_at_if, *depth);
        else if (lexeme_is(lexemes, word, "else") || lexeme_is(lexemes, word, "elif"))
            *depth = open ? g_array_index(depths_at_if, int, open - 1) : 0;
        else if (open && lexeme_is(lexemes, word, "endif"))
            g_array_set_size(depths_at_if, open - 1);
    }
    return index;
}

/* The last lexeme, if the brace is never closed. */
static unsigned closing_brace(Lexemes lexemes, unsigned opening) {
    g_autoptr(GArray) depths_at_if = g_array_new(false, false, sizeof(int));
    int depth = 1;
    for (unsigned i = opening; (i = skip_directives(lexemes, i + 1, &depth, depths_at_if)) < lexemes.array->len;) {
        char mark = lexeme_at(lexemes, i)->mark;
        depth += (mark == '{') - (mark == '}');
        if (mark == '}' && depth <= 0)
            return i;
    }
    return lexemes.array->len - 1;
}

/* As in `void f(Options o = {})` and `Solver() : size{4}, steps{2} {`. */
static bool is_initializer(const Head *head, Lexemes lexemes, unsigned opening, unsigned closing) {
    return head->parentheses || (head->name_is_final && !lexeme_at(lexemes, opening - 1)->mark &&
                                 (lexeme_is(lexemes, closing + 1, ",") || lexeme_is(lexemes, closing + 1, "{")));
}

/* The word before the `::` that precedes this one, as `Grid` in `Grid<T>::init`; NO_NAME if there is none. */
static int qualifier_of(Lexemes lexemes, int first, int word) {
    int at = word - 1 - (word > first && lexeme_at(lexemes, word - 1)->mark == '~');
    if (at - 2 < first || !lexeme_is(lexemes, at, ":") || !lexeme_is(lexemes, at - 1, ":"))
        return NO_NAME;
    at -= 2;
    for (int angles = 0; at > first && (angles || lexeme_at(lexemes, at)->mark == '>'); at--)
        angles += (lexeme_at(lexemes, at)->mark == '>') - (lexeme_at(lexemes, at)->mark == '<');
    return lexeme_at(lexemes, at)->mark ? NO_NAME : at;
}

static FullName with_qualifiers(FullName scope, Lexemes lexemes, const Head *head, int word) {
    uint32_t qualifiers[MAX_NAME_PARTS];
    unsigned count = 0;
    while (count < MAX_NAME_PARTS && (word = qualifier_of(lexemes, head->first, word)) != NO_NAME)
        qualifiers[count++] = lexeme_at(lexemes, word)->hash;
    while (count)
        scope = full_name_with(scope, qualifiers[--count]);
    return scope;
}

/* A specialization, such as `struct Add<float>`, is a class of its own. */
static FullName scope_opened(FullName outer, Lexemes lexemes, const Head *head, unsigned opening) {
    if (head->scope_name == NO_NAME)
        return outer;
    uint32_t part = lexeme_at(lexemes, head->scope_name)->hash;
    bool is_specialization = lexeme_is(lexemes, head->scope_name + 1, "<");
    for (unsigned i = head->scope_name + 1; is_specialization && i < opening && !is_lone_colon(lexemes, i); i++)
        part = hash_number(part, lexeme_at(lexemes, i)->hash);
    return full_name_with(with_qualifiers(outer, lexemes, head, head->scope_name), part);
}

static bool is_in_capitals(Lexemes lexemes, unsigned index) {
    g_autofree char *word = lexeme_text(lexemes, index);
    return !lexeme_at(lexemes, index)->mark && !strpbrk(word, G_CSET_a_2_z);
}

/* TEST(Solver, Fill) has no type before it, though it may have another macro. A constructor has its class's name. */
static bool is_macro(Lexemes lexemes, const Head *head, FullName scope) {
    bool has_type = head->name > head->first && !lexeme_is(lexemes, head->name - 1, ")") &&
                    !is_in_capitals(lexemes, head->name - 1);
    bool is_constructor = scope.count && scope.parts[scope.count - 1] == lexeme_at(lexemes, head->name)->hash;
    return is_in_capitals(lexemes, head->name) && !has_type && !is_constructor;
}

/* An operator's name goes on with its signs, and a macro's with its arguments. */
static SourceFunction function_opened(FullName outer, Lexemes lexemes, const Head *head, unsigned opening) {
    SourceFunction function = function_named(lexemes, head->name, with_qualifiers(outer, lexemes, head, head->name));
    if (lexeme_is(lexemes, head->name, "operator")) {
        uint32_t signs = 0;
        for (unsigned i = function.after_name; i < opening && !(signs && lexeme_is(lexemes, i, "(")); i++)
            signs = hash_number(signs, lexeme_at(lexemes, i)->hash);
        function.full_name = full_name_with(function.full_name, signs);
    } else if (is_macro(lexemes, head, function.scope)) {
        for (unsigned i = function.after_name; i < opening && !lexeme_is(lexemes, i, ")"); i++)
            if (!lexeme_at(lexemes, i)->mark)
                function.full_name = full_name_with(function.full_name, lexeme_at(lexemes, i)->hash);
    }
    function.first_line = lexeme_at(lexemes, head->first)->line;
    return function;
}

static void find_by_braces(Lexemes lexemes, GArray *functions) {
    g_autoptr(GArray) scopes = g_array_new(false, true, sizeof(FullName)); /* by depth */
    g_autoptr(GArray) depths_at_if = g_array_new(false, false, sizeof(int));
    Head head = NEW_HEAD;
    int depth = 0;
    for (unsigned i = 0; (i = skip_directives(lexemes, i, &depth, depths_at_if)) < lexemes.array->len; i++) {
        g_array_set_size(scopes, MAX(scopes->len, (unsigned)depth + 2));
        FullName *scope = &g_array_index(scopes, FullName, depth);
        char mark = lexeme_at(lexemes, i)->mark;
        if (mark == '{' && head.name != NO_NAME) {
            unsigned opening = i;
            i = closing_brace(lexemes, opening);
            if (is_initializer(&head, lexemes, opening, i))
                continue;
            SourceFunction function = function_opened(*scope, lexemes, &head, opening);
            function.last_line = lexeme_at(lexemes, i)->line;
            g_array_append_val(functions, function);
        } else if (mark == '{') {
            scope[1] = scope_opened(*scope, lexemes, &head, i);
            depth++;
        } else if (mark == '}') {
            depth = MAX(depth - 1, 0);
        } else if (mark != ';') {
            read_head(&head, lexemes, i);
            continue;
        }
        head = NEW_HEAD;
    }
}

static bool starts_line(Lexemes lexemes, unsigned index) {
    return !index || lexeme_at(lexemes, index - 1)->line < lexeme_at(lexemes, index)->line;
}

static unsigned column_of(Lexemes lexemes, unsigned index) {
    const char *at = lexemes.text + lexeme_at(lexemes, index)->offset;
    const char *line_end = memrchr(lexemes.text, '\n', at - lexemes.text);
    return at - (line_end ? line_end + 1 : lexemes.text);
}

/* The `)` of a long list of parameters may stand under the `def`. */
static bool ends_block(Lexemes lexemes, unsigned index, unsigned column) {
    return starts_line(lexemes, index) && column_of(lexemes, index) <= column && !lexeme_is(lexemes, index, ")");
}

typedef struct {
    unsigned column;
    FullName name;
} OpenClass;

static void find_by_indentation(Lexemes lexemes, GArray *functions) {
    g_autoptr(GArray) classes = g_array_new(false, false, sizeof(OpenClass));
    for (unsigned i = 0; i + 1 < lexemes.array->len; i++) {
        bool is_class = lexeme_is(lexemes, i, "class");
        if (!starts_line(lexemes, i) ||
            !(is_class || lexeme_is(lexemes, i, "def") || lexeme_is(lexemes, i, "function")))
            continue;
        unsigned first = i, column = column_of(lexemes, first);
        while (classes->len && g_array_index(classes, OpenClass, classes->len - 1).column >= column)
            g_array_set_size(classes, classes->len - 1);
        FullName scope = classes->len ? g_array_index(classes, OpenClass, classes->len - 1).name : (FullName){0};
        if (is_class) {
            g_array_append_val(classes, ((OpenClass){column, full_name_with(scope, lexeme_at(lexemes, i + 1)->hash)}));
            continue;
        }
        while (i + 1 < lexemes.array->len && !ends_block(lexemes, i + 1, column))
            i++;
        SourceFunction function = function_named(lexemes, first + 1, scope);
        function.first_line = lexeme_at(lexemes, first)->line;
        function.last_line = lexeme_at(lexemes, i)->line;
        g_array_append_val(functions, function);
    }
}

static void clear_function(void *function) {
    g_free(((SourceFunction *)function)->name);
}

GArray *functions_find(Lexemes lexemes, Syntax syntax) {
    GArray *functions = g_array_new(false, false, sizeof(SourceFunction));
    g_array_set_clear_func(functions, clear_function);
    if (syntax == SYNTAX_BRACES)
        find_by_braces(lexemes, functions);
    else
        find_by_indentation(lexemes, functions);
    return functions;
}

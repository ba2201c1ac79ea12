#include "worker/reduce/tokens.h"

#include <stdio.h>

typedef struct {
    const char *at, *end;
    bool in_launch; /* between <<< and >>> */
} Scanner;

TokenPool *token_pool_new(void) {
    TokenPool *pool = g_new0(TokenPool, 1);
    pool->texts = g_string_chunk_new(16 << 10);
    return pool;
}

void token_pool_free(TokenPool *pool) {
    if (!pool)
        return;
    g_string_chunk_free(pool->texts);
    g_free(pool);
}

static bool comes(const Scanner *scanner, const char *text) {
    size_t length = strlen(text);
    return (size_t)(scanner->end - scanner->at) >= length && memcmp(scanner->at, text, length) == 0;
}

static bool take(Scanner *scanner, const char *text) {
    bool found = comes(scanner, text);
    scanner->at += found ? strlen(text) : 0;
    return found;
}

static bool take_continuation(Scanner *scanner) {
    return take(scanner, "\\\n") || take(scanner, "\\\r\n");
}

static void skip_past(Scanner *scanner, const char *text) {
    while (scanner->at < scanner->end && !take(scanner, text))
        scanner->at++;
}

/* Skips one comment, or one blank that is no line's end. */
static bool skip_blank(Scanner *scanner) {
    if (take(scanner, "/*")) {
        skip_past(scanner, "*/");
    } else if (take(scanner, "//")) {
        while (scanner->at < scanner->end && *scanner->at != '\n')
            if (!take_continuation(scanner))
                scanner->at++;
    } else if (scanner->at < scanner->end && *scanner->at != '\n' && (guchar)*scanner->at <= ' ') {
        scanner->at++;
    } else {
        return take(scanner, "\xef\xbb\xbf");
    }
    return true;
}

static bool is_word_character(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

/* One that is left open, as in the prose of an #if 0, ends with its line. */
static void skip_quoted(Scanner *scanner) {
    char quote = *scanner->at++;
    while (scanner->at < scanner->end && *scanner->at != '\n') {
        if (take_continuation(scanner))
            continue;
        char next = *scanner->at++;
        if (next == quote)
            return;
        if (next == '\\' && scanner->at < scanner->end)
            scanner->at++;
    }
}

static void skip_raw_string(Scanner *scanner) {
    const char *label = ++scanner->at;
    skip_past(scanner, "(");
    g_autofree char *closing = g_strdup_printf(")%.*s\"", (int)MAX(scanner->at - label - 1, 0), label);
    skip_past(scanner, closing);
}

static void skip_number(Scanner *scanner) {
    for (scanner->at++; scanner->at < scanner->end; scanner->at++) {
        char c = *scanner->at;
        bool is_exponent_sign = (c == '+' || c == '-') && strchr("eEpP", scanner->at[-1]);
        if (!is_word_character(c) && c != '.' && c != '\'' && !is_exponent_sign)
            return;
    }
}

static void skip_mark(Scanner *scanner) {
    static const char *const LONG_MARKS[] = {"<<=", ">>=", "<=>", "->*", "...", "::", "->", "++", "--",
                                             "<<",  "<=",  ">=",  "==",  "!=",  "&&", "||", "+=", "-=",
                                             "*=",  "/=",  "%=",  "&=",  "|=",  "^=", "##"};
    if (take(scanner, scanner->in_launch ? ">>>" : "<<<")) {
        scanner->in_launch = !scanner->in_launch;
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(LONG_MARKS); i++)
        if (*scanner->at == *LONG_MARKS[i] && take(scanner, LONG_MARKS[i]))
            return;
    scanner->in_launch &= *scanner->at != ';';
    scanner->at++;
}

static TokenKind skip_token(Scanner *scanner) {
    const char *start = scanner->at;
    if (g_ascii_isdigit(*start) || (*start == '.' && start + 1 < scanner->end && g_ascii_isdigit(start[1]))) {
        skip_number(scanner);
        return TOKEN_LITERAL;
    }
    while (scanner->at < scanner->end && is_word_character(*scanner->at))
        scanner->at++;
    size_t length = scanner->at - start;
    bool may_be_prefix = length == 0 || (length <= 3 && strchr("LuUR", *start) && strchr("LuUR8", scanner->at[-1]));
    if (may_be_prefix && (comes(scanner, "\"") || comes(scanner, "'"))) {
        if (length && scanner->at[-1] == 'R')
            skip_raw_string(scanner);
        else
            skip_quoted(scanner);
        while (scanner->at < scanner->end && is_word_character(*scanner->at))
            scanner->at++;
        return TOKEN_LITERAL;
    }
    if (length == 0)
        skip_mark(scanner);
    return length ? TOKEN_WORD : TOKEN_MARK;
}

/* Keeps its line breaks and the indentation after them. Gives the number of its tokens. */
static unsigned read_directive(Scanner *scanner, GString *text) {
    unsigned size = 0;
    g_autoptr(GString) gap = g_string_new(NULL);
    while (scanner->at < scanner->end && *scanner->at != '\n') {
        if (take_continuation(scanner)) {
            g_string_assign(gap, " \\\n");
        } else if (skip_blank(scanner)) {
            g_string_append(gap, gap->len == 0 || strchr(gap->str, '\n') ? " " : "");
        } else {
            const char *start = scanner->at;
            skip_token(scanner);
            g_string_append_len(g_string_append(text, size++ == 1 ? "" : gap->str), start, scanner->at - start);
            g_string_truncate(gap, 0);
        }
    }
    return size;
}

static void add_token(GArray *tokens, TokenPool *pool, Token token) {
    token.text = g_string_chunk_insert_const(pool->texts, token.text);
    token.id = pool->next_id++;
    g_array_append_val(tokens, token);
}

/* As `#line 7 "a.y"`, or the preprocessor's `# 7 "a.c"`. */
static bool is_line_marker(const Token *token) {
    return is_directive(token, "line") || (token->kind == TOKEN_DIRECTIVE && g_ascii_isdigit(token->text[1]));
}

static void read_tokens(GArray *tokens, TokenPool *pool, Scanner scanner, bool starts_line) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (Token token = {.spaced = true}; scanner.at < scanner.end;) {
        bool ends_line = take(&scanner, "\n");
        starts_line |= ends_line;
        if (ends_line || skip_blank(&scanner) || take_continuation(&scanner)) {
            token.spaced = true;
            continue;
        }
        const char *start = scanner.at;
        g_string_truncate(text, 0);
        if (starts_line && *start == '#') {
            token.kind = TOKEN_DIRECTIVE;
            token.size = read_directive(&scanner, text);
        } else {
            token.kind = skip_token(&scanner);
            token.size = 1;
            g_string_append_len(text, start, scanner.at - start);
        }
        token.text = text->str;
        if (!is_line_marker(&token))
            add_token(tokens, pool, token);
        token.spaced = starts_line = false;
    }
}

void tokens_read(GArray *tokens, TokenPool *pool, const char *text, size_t size) {
    read_tokens(tokens, pool, (Scanner){text, text + size}, true);
}

void tokens_start_file(GArray *tokens, TokenPool *pool, const char *path) {
    add_token(tokens, pool, (Token){path, .kind = TOKEN_FILE});
}

GArray *tokens_of_directive(TokenPool *pool, const Token *directive) {
    /* They are only looked at, so they use up no ids. */
    TokenPool scratch = {pool->texts};
    GArray *tokens = tokens_new();
    read_tokens(tokens, &scratch, (Scanner){directive->text + 1, directive->text + strlen(directive->text)}, false);
    return tokens;
}

const char *macro_name(TokenPool *pool, const Token *directive) {
    g_autoptr(GArray) words = tokens_of_directive(pool, directive);
    return g_array_index(words, Token, words->len > 1).text;
}

unsigned tokens_count(const GArray *tokens) {
    unsigned count = 0;
    for (unsigned i = 0; i < tokens->len; i++)
        count += g_array_index(tokens, Token, i).size;
    return count;
}

static bool has_word(const char *words, const char *text, size_t length) {
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t word_length = strcspn(word, " ");
        if (word_length == length && memcmp(word, text, length) == 0)
            return true;
        word += word_length;
    }
    return false;
}

bool is_one_of(const char *text, const char *words) {
    return *text && strchr(words, *text) && has_word(words, text, strlen(text));
}

bool is_directive(const Token *token, const char *names) {
    return token->kind == TOKEN_DIRECTIVE && has_word(names, token->text + 1, strspn(token->text + 1, G_CSET_a_2_z));
}

int conditional_step(const Token *token) {
    return is_directive(token, "if ifdef ifndef") - is_directive(token, "endif");
}

char *included_path(const Token *token) {
    char path[1024];
    bool is_include = is_directive(token, "include") && sscanf(token->text, "#include %*1[<\"]%1023[^>\"]", path) == 1;
    return is_include ? g_strdup(path) : NULL;
}

#include "protocol/comments.h"

#include <glib.h>

static void append(char *text, size_t size, char character) {
    g_strlcat(text, (char[]){character, 0}, size);
}

static void open_literal(CommentScanner *scanner, char quote) {
    bool is_raw = quote == '"' && g_strv_contains((const char *[]){"R", "LR", "uR", "UR", "u8R", NULL}, scanner->word);
    scanner->state = is_raw ? IN_RAW_LABEL : IN_QUOTES;
    scanner->closing[0] = is_raw ? ')' : quote;
    scanner->closing[1] = 0;
    scanner->matched = 0;
}

static void read_code(CommentScanner *scanner, char previous, char character) {
    bool separates_digits = character == '\'' && g_ascii_isdigit(scanner->word[0]);
    if (g_ascii_isalnum(character) || character == '_' || separates_digits) {
        append(scanner->word, sizeof scanner->word, character);
        return;
    }
    if (character == '"' || character == '\'') {
        open_literal(scanner, character);
    } else if (previous == '/' && (character == '/' || character == '*')) {
        scanner->state = character == '/' ? IN_LINE_COMMENT : IN_BLOCK_COMMENT;
        scanner->previous = 0;
    }
    scanner->word[0] = 0;
}

/* Whether the character ends the comment or literal. An open quote, as in the prose of an #if 0, ends with its line. */
static bool closes(CommentScanner *scanner, char previous, char character) {
    switch (scanner->state) {
    case IN_LINE_COMMENT:
        return character == '\n' && previous != '\\';
    case IN_BLOCK_COMMENT:
        return previous == '*' && character == '/';
    case IN_QUOTES:
        if (previous == '\\')
            scanner->previous = 0;
        return previous != '\\' && (character == scanner->closing[0] || character == '\n');
    case IN_RAW_LABEL:
        append(scanner->closing, sizeof scanner->closing, character == '(' ? '"' : character);
        scanner->state = character == '(' ? IN_RAW_STRING : IN_RAW_LABEL;
        return character == '\n';
    default:
        scanner->matched = character == scanner->closing[scanner->matched] ? scanner->matched + 1 : character == ')';
        return !scanner->closing[scanner->matched];
    }
}

bool comment_scanner_feed(CommentScanner *scanner, char character) {
    bool is_comment = scanner->state == IN_LINE_COMMENT || scanner->state == IN_BLOCK_COMMENT;
    /* A backslash continues its line across "\r\n" too. */
    if (character == '\r')
        return is_comment;
    char previous = scanner->previous;
    scanner->previous = character;
    if (scanner->state == IN_CODE)
        read_code(scanner, previous, character);
    else if (closes(scanner, previous, character))
        *scanner = (CommentScanner){0};
    return is_comment && character != '\n';
}

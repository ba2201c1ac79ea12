/* Finds the comments in C or C++ text that comes a character at a time. What looks like one in a literal is none. */
#pragma once

#include <stdbool.h>

enum { RAW_LABEL_MAX_BYTES = 16 };

/* Starts each file as {0}. */
typedef struct {
    enum { IN_CODE, IN_LINE_COMMENT, IN_BLOCK_COMMENT, IN_QUOTES, IN_RAW_LABEL, IN_RAW_STRING } state;
    char previous;
    char word[5];                          /* the start of the current word or number */
    char closing[RAW_LABEL_MAX_BYTES + 3]; /* what ends the current literal */
    int matched;                           /* how much of that has come */
} CommentScanner;

/* Whether the next character is inside a comment. The two that open one are not, nor is the end of a line. */
bool comment_scanner_feed(CommentScanner *scanner, char character);

// The tokens of a command line, by the rules of a POSIX shell or of Windows.
#ifndef LW_TOOLCHAIN_WORDS_H
#define LW_TOOLCHAIN_WORDS_H

#include "toolchain/shell.h"

typedef enum lw_word_kind {
    LW_WORD_END,
    LW_WORD_PLAIN,
    LW_WORD_SEPARATOR,   // &&, ||, |, &, ; or a line break
    LW_WORD_REDIRECTION, // such as > or 2>&, which the next word belongs to
    LW_WORD_OPEN,        // the parentheses of a group of commands
    LW_WORD_CLOSE,
} lw_word_kind;

typedef struct lw_word {
    lw_word_kind kind;
    const char *text;
    bool expands; // a shell would replace part of it
} lw_word;

typedef struct lw_word_reader {
    lw_arena *arena;
    const char *at;
    lw_platform platform;
    bool operators; // the text goes through a shell, so characters such as | and > are operators
    uint32_t depth; // the number of open parentheses
    bool unclosed;  // a quote ran to the end of the text
} lw_word_reader;

lw_word lw_next_word(lw_word_reader *reader);

#endif

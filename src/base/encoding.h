// Turns bytes into UTF-8, with iconv.
#ifndef LW_BASE_ENCODING_H
#define LW_BASE_ENCODING_H

#include "base/problem.h"

typedef struct lw_encoding {
    const char *name;
    size_t unit;   // bytes in a code unit
    lw_bytes mark; // the byte order mark that names it
} lw_encoding;

/// The encoding that the text's byte order mark names. With none, it is UTF-8.
const lw_encoding *lw_encoding_of(lw_bytes bytes);
/// Each code unit that is not valid becomes U+FFFD, and sets `*replaced`.
lw_bytes lw_to_utf8(lw_arena *arena, lw_bytes bytes, const lw_encoding *from, bool *replaced);
bool lw_is_ascii(lw_bytes bytes);

// decode.c
/// Converts a saved text file to UTF-8 with \n line ends. A byte order mark names the encoding, and
/// is dropped. A file with no mark is UTF-8, in which each invalid byte becomes U+FFFD.
bool lw_decode_text(lw_arena *arena, lw_bytes bytes, lw_bytes *text, lw_problem *problem);

#endif

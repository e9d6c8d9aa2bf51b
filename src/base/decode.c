// Turns a file as an editor saved it into UTF-8 with \n line ends.

#include "base/encoding.h"

#include <string.h>

enum {
    LARGEST_SOURCE = 256 << 20
};

// Each CR ends a line, unless LF follows the run of them. Returns the length of the run.
static size_t end_lines(const char *returns, char **to)
{
    size_t count = strspn(returns, "\r");
    if (returns[count] != '\n') {
        memset(*to, '\n', count);
        *to += count;
    }
    return count;
}

// In Shift-JIS and its like, a character can end in the byte of a backslash. At the end of a
// comment that would swallow the next line, so in a file that is not valid UTF-8 it continues no
// line.
static lw_bytes settle_line_ends(lw_arena *arena, lw_bytes text, bool is_valid)
{
    char *start = lw_alloc(arena, text.size + 1, 1), *to = start;
    for (const char *from = text.data; from < text.data + text.size;) {
        bool ends_character = !is_valid && *from == '\\' && to > start && (uint8_t)to[-1] >= 0x80 &&
                              strchr("\r\n", from[1]);
        if (*from == '\r') {
            from += end_lines(from, &to);
        } else {
            *to++ = (char)(ends_character ? '?' : *from);
            from++;
        }
    }
    return (lw_bytes){start, (size_t)(to - start)};
}

bool lw_decode_text(lw_arena *arena, lw_bytes bytes, lw_bytes *text, lw_problem *problem)
{
    if (bytes.size > LARGEST_SOURCE)
        return LW_FAIL(problem, LW_UNSUPPORTED, "the file is over the limit of %d MiB for text",
                       LARGEST_SOURCE >> 20);
    const lw_encoding *encoding = lw_encoding_of(bytes);
    if (bytes.size % encoding->unit)
        return LW_FAIL(problem, LW_BAD_INPUT,
                       "the file starts as %s but ends in the middle of a character",
                       encoding->name);
    bool replaced = false;
    bytes = (lw_bytes){bytes.data + encoding->mark.size, bytes.size - encoding->mark.size};
    if (encoding->unit > 1 || !lw_is_ascii(bytes))
        bytes = lw_to_utf8(arena, bytes, encoding, &replaced);
    // A C string ends with a zero, and a file of MS-DOS's with Ctrl-Z.
    while (bytes.size && strchr("\x1a", bytes.data[bytes.size - 1]))
        bytes.size--;
    const char *zero = memchr(bytes.data, 0, bytes.size);
    if (zero && zero < bytes.data + 2)
        return LW_FAIL(
            problem, LW_BAD_INPUT,
            "the file has zero bytes, as UTF-16 does, but no byte order mark; save it as "
            "UTF-8, or as UTF-16 with a mark");
    if (zero)
        return LW_FAIL(problem, LW_BAD_INPUT, "the file is not text: it has a zero at byte %zu",
                       (size_t)(zero - bytes.data) * encoding->unit);
    *text = settle_line_ends(arena, bytes, !replaced);
    return true;
}

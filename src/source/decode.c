// Turns a file as an editor saved it into plain UTF-8.

#include "source/source.h"

#include <string.h>

enum {
    LARGEST_SOURCE = 256 << 20
};

typedef struct encoding {
    size_t unit; // bytes
    bool big_endian;
} encoding;

// Without a mark, wide text shows in the zeros around its first character, which is ASCII in any
// shader.
static encoding detect(const uint8_t *b, size_t size)
{
    if (size >= 4 && !b[2] && !b[3] && ((b[0] == 0xff && b[1] == 0xfe) || (b[0] && !b[1])))
        return (encoding){4, false};
    if (size >= 4 && !b[0] && !b[1] && b[3])
        return (encoding){4, true};
    if (size >= 2 && ((b[0] == 0xff && b[1] == 0xfe) || (b[0] && !b[1])))
        return (encoding){2, false};
    if (size >= 2 && ((b[0] == 0xfe && b[1] == 0xff) || (!b[0] && b[1])))
        return (encoding){2, true};
    return (encoding){1, false};
}

static uint32_t unit_at(const uint8_t *bytes, encoding e)
{
    uint32_t value = 0;
    for (size_t i = 0; i < e.unit; i++)
        value = value << 8 | bytes[e.big_endian ? i : e.unit - 1 - i];
    return value;
}

static lw_bytes narrow(lw_arena *arena, lw_bytes bytes, encoding e)
{
    const uint8_t *data = (const uint8_t *)bytes.data;
    lw_text text = {.arena = arena};
    for (size_t at = 0; at + e.unit <= bytes.size; at += e.unit) {
        uint32_t c = unit_at(data + at, e),
                 low = at + 2 * e.unit <= bytes.size ? unit_at(data + at + e.unit, e) : 0;
        if (c >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
            c = 0x10000 + ((c & 0x3ff) << 10 | (low & 0x3ff));
            at += e.unit;
        }
        lw_text_code_point(&text, c > 0x10ffff || c >> 11 == 0xd800 >> 11 ? 0xfffd : c);
    }
    return lw_text_bytes(&text);
}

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

bool lw_decode_text(lw_arena *arena, lw_bytes bytes, lw_bytes *text, lw_problem *problem)
{
    if (bytes.size > LARGEST_SOURCE)
        return LW_FAIL(problem, LW_UNSUPPORTED, "the file is over the limit of %d MiB for text",
                       LARGEST_SOURCE >> 20);
    encoding e = detect((const uint8_t *)bytes.data, bytes.size);
    if (bytes.size % e.unit)
        return LW_FAIL(problem, LW_BAD_INPUT,
                       "the file starts as UTF-%zu but ends in the middle of a character",
                       e.unit * 8);
    if (e.unit > 1)
        bytes = narrow(arena, bytes, e);
    // Some tools pad a file with zeros, or end it with the Ctrl-Z of MS-DOS.
    while (bytes.size &&
           (bytes.data[bytes.size - 1] == '\0' || bytes.data[bytes.size - 1] == '\x1a'))
        bytes.size--;
    const char *zero = memchr(bytes.data, 0, bytes.size);
    if (zero)
        return LW_FAIL(problem, LW_BAD_INPUT, "the file is not text: it has a zero at byte %zu",
                       (size_t)(zero - bytes.data) * e.unit);

    const char *from = lw_utf8_repair(arena, bytes.data, bytes.size);
    bool repaired = strlen(from) != bytes.size;
    char *start = lw_alloc(arena, strlen(from) + 1, 1), *to = start;
    while (lw_starts_with(from, "\xef\xbb\xbf"))
        from += 3;
    for (; *from; from++) {
        // In Shift-JIS and its like, a character can end in the byte of a backslash. At the end of
        // a comment that would swallow the next line.
        if (repaired && *from == '\\' && to > start && (uint8_t)to[-1] >= 0x80 &&
            strchr("\r\n", from[1]))
            *to++ = '?';
        else if (*from != '\r')
            *to++ = *from;
        else
            from += end_lines(from, &to) - 1;
    }
    *text = (lw_bytes){start, (size_t)(to - start)};
    return true;
}

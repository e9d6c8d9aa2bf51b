// Finds a text's encoding from its byte order mark, and converts it to UTF-8 with iconv.

#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

// The marks of UTF-32 start with those of UTF-16, so they come first.
static const lw_encoding encodings[] = {
    {"UTF-32LE", 4, {"\xff\xfe\0\0", 4}}, {"UTF-32BE", 4, {"\0\0\xfe\xff", 4}},
    {"UTF-16LE", 2, {"\xff\xfe", 2}},     {"UTF-16BE", 2, {"\xfe\xff", 2}},
    {"UTF-8", 1, {"\xef\xbb\xbf", 3}},    {"UTF-8", 1, {"", 0}},
};

const lw_encoding *lw_encoding_of(lw_bytes bytes)
{
    const lw_encoding *e = encodings;
    while (e->mark.size &&
           (bytes.size < e->mark.size || memcmp(bytes.data, e->mark.data, e->mark.size) != 0))
        e++;
    return e;
}

static iconv_t open_converter(const char *to, const char *from)
{
    iconv_t converter = iconv_open(to, from);
    return lw_must(converter == (iconv_t)-1 ? NULL : converter);
}

// The text goes by way of UTF-32, since iconv lets numbers past Unicode's last through from UTF-8
// to UTF-8.
lw_bytes lw_to_utf8(lw_arena *arena, lw_bytes bytes, const lw_encoding *from, bool *replaced)
{
    enum {
        PIECE = 4096 // bytes; no character is longer in UTF-8 than in UTF-32
    };
    iconv_t widen = open_converter("UTF-32LE", from->name),
            narrow = open_converter("UTF-8", "UTF-32LE");
    lw_text text = {.arena = arena};
    char *in = (char *)bytes.data;
    *replaced = false;
    for (size_t left = bytes.size; left;) {
        char wide[PIECE], utf8[PIECE], *wide_end = wide, *wide_at = wide, *utf8_end = utf8;
        bool invalid =
            iconv(widen, &in, &left, &wide_end, &(size_t){PIECE}) == (size_t)-1 && errno != E2BIG;
        iconv(narrow, &wide_at, &(size_t){(size_t)(wide_end - wide)}, &utf8_end, &(size_t){PIECE});
        lw_text_add(&text, utf8, (size_t)(utf8_end - utf8));
        if (invalid) {
            size_t skipped = LW_MIN(from->unit, left);
            lw_text_put(&text, LW_REPLACEMENT_CHARACTER);
            in += skipped;
            left -= skipped;
            *replaced = true;
        }
    }
    iconv_close(widen);
    iconv_close(narrow);
    return lw_text_bytes(&text);
}

bool lw_is_ascii(lw_bytes bytes)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < bytes.size; i++)
        bits |= (uint8_t)bytes.data[i];
    return bits < 0x80;
}

const char *lw_valid_utf8(lw_arena *arena, const char *data, size_t size)
{
    lw_bytes bytes = {data, size};
    return lw_is_ascii(bytes)
               ? lw_strndup(arena, data, size)
               : lw_to_utf8(arena, bytes, lw_encoding_of((lw_bytes){"", 0}), &(bool){false}).data;
}

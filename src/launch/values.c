// Parses the values of `--arg` and `--symbol`, which are numbers or buffers.

#include "launch/binder.h"

#include "base/integer.h"
#include "base/real.h"
#include "os/file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool lw_parse_number(lw_binder *b, const char *name, const char *text, lw_element element,
                     uint64_t *bits)
{
    char *end = NULL;
    const char *number = lw_is_one_of(text, "true false") ? (*text == 't' ? "1" : "0") : text;
    double real = strtod(number, &end);
    if (end == number || (*end && !lw_equal_any_case(end, "f")))
        return LW_FAIL(b->problem, LW_BAD_USAGE, "%s needs a number, and `%s` is not one", name,
                       text);
    *bits = lw_element_bits(element, real);
    if (lw_element_is_real(element))
        return true;
    errno = 0;
    uint64_t whole = strtoull(number, &end, strpbrk(number, "xX") ? 16 : 10),
             width = element.bytes * UINT64_C(8);
    whole = *end ? lw_saturate_signed(real, 64) : whole;
    *bits = whole & lw_low_bits((uint32_t)width);
    if (errno || real != floor(real) || real < -ldexp(1, (int)width - 1) ||
        (width < 64 ? real >= ldexp(1, (int)width) : *end && real >= 0x1p63))
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s is an integer of %" PRIu64 " bits, which cannot be %s", name, width,
                       text);
    return true;
}

// A number, or several with commas between them, as elements.
static bool parse_numbers(lw_binder *b, const char *name, const char *text, lw_fill_pattern *fill)
{
    fill->kind = LW_FILL_LIST;
    for (const char *at = text;; at++) {
        uint64_t bits = 0;
        size_t size = strcspn(at, ",");
        if (!lw_parse_number(b, name, lw_strndup(b->arena, at, size), fill->element, &bits))
            return false;
        LW_PUSH(b->arena, fill->list, bits);
        if (!*(at += size))
            return true;
    }
}

static bool parse_fill(lw_binder *b, const char *name, const char *text, lw_fill_pattern *fill)
{
    fill->kind = lw_equal_any_case(text, "iota") ? LW_FILL_IOTA : LW_FILL_RANDOM;
    if (fill->kind == LW_FILL_IOTA || lw_equal_any_case(text, "random"))
        return true;
    if (!lw_starts_with_any_case(text, "random"))
        return strchr("+-.0123456789ntfi", *text) && *text
                   ? parse_numbers(b, name, text, fill)
                   : LW_FAIL(b->problem, LW_BAD_USAGE,
                             "the fill of %s should be a number, a list, `iota`, `random` or "
                             "`random:LOW..HIGH`, not `%s`",
                             name, text);
    const char *low = text + strlen("random"), *dots = strstr(low, "..");
    char *ends[2] = {0};
    if (*low++ == ':' && dots && dots > low) {
        fill->low = strtod(lw_strndup(b->arena, low, (size_t)(dots - low)), &ends[0]);
        fill->high = strtod(dots + 2, &ends[1]);
    }
    return (ends[0] && !*ends[0] && !*ends[1] && fill->low < fill->high &&
            isfinite(fill->high - fill->low)) ||
           LW_FAIL(b->problem, LW_BAD_USAGE,
                   "the fill of %s should read `random:LOW..HIGH` with LOW below HIGH, not `%s`",
                   name, text);
}

static bool read_file(lw_binder *b, const char *name, const char *path,
                      lw_buffer_contents *contents)
{
    lw_bytes bytes;
    lw_problem failure = {.arena = b->arena};
    if (!lw_file_read(b->arena, path, &bytes, &failure) ||
        !lw_npy_read(b->arena, bytes, &contents->fill.element, &contents->shape, &contents->data,
                     &failure))
        return LW_FAIL(b->problem, failure.status, "%s cannot be read from %s: %s", name, path,
                       failure.message);
    contents->path = path;
    LW_PUSH(b->arena, b->files_read, path);
    if (!contents->shape.rank)
        contents->shape = (lw_shape){1, {1}};
    return true;
}

bool lw_parse_buffer(lw_binder *b, const char *name, const char *text, lw_buffer_contents *contents)
{
    if (lw_equal(text, "auto"))
        return true;
    *contents = (lw_buffer_contents){.fill.seed = contents->fill.seed,
                                     .as_bytes = lw_starts_with(text, LW_BYTES_PREFIX),
                                     .limit = contents->limit};
    text += contents->as_bytes ? strlen(LW_BYTES_PREFIX) : 0;
    if (*text == '@')
        return read_file(b, name, text + 1, contents);
    const char *at = text + strcspn(text, "[");
    bool good = *at && lw_element_parse(lw_strndup(b->arena, text, (size_t)(at - text)),
                                        &contents->fill.element);
    for (char *end = NULL; good && at[1] != ']' && *at != ']'; at = end) {
        good = contents->shape.rank < LW_MOST_AXES && at[1] >= '0' && at[1] <= '9';
        contents->shape.extents[good ? contents->shape.rank++ : 0] = strtoull(at + 1, &end, 10);
        good &= *end == ']' || (*end == ',' && end[1] != ']');
    }
    at += good ? 1 + (*at == '[') : 0;
    if (!good || (*at && *at != '='))
        return LW_FAIL(
            b->problem, LW_BAD_USAGE,
            "%s is a buffer, so `%s` should read TYPE[COUNT]=FILL, @FILE.npy or auto\nthe types "
            "are f16, bf16, f32, f64, i8 to i64 and u8 to u64, as in f32[1024]=iota",
            name, text);
    contents->made_up = !*at;
    return !*at || parse_fill(b, name, at + 1, &contents->fill);
}

bool lw_write_value(lw_binder *b, const char *name, const char *text, lw_element element,
                    lw_buffer_type type, uint8_t *to, uint64_t size)
{
    lw_buffer_contents contents = lw_made_up_contents(b, name, element);
    bool listed = !lw_is_buffer_text(text);
    if (listed ? !parse_numbers(b, name, text, &contents.fill)
               : !lw_parse_buffer(b, name, text, &contents) ||
                     !lw_fit_buffer(b, name, type, &contents))
        return false;
    uint64_t each = contents.fill.element.bytes, count = size / each;
    if (listed && contents.fill.list.count > 1)
        count = contents.fill.list.count;
    else if (contents.shape.rank)
        count = lw_shape_count(&contents.shape);
    uint64_t bytes = count * each;
    if (bytes > size)
        return LW_FAIL(b->problem, LW_BAD_USAGE, "%s has %" PRIu64 " bytes, and `%s` is %" PRIu64,
                       name, size, text, bytes);
    if (contents.data)
        memcpy(to, contents.data, bytes);
    else
        lw_fill(&contents.fill, to, 0, bytes);
    return true;
}

lw_buffer_contents lw_made_up_contents(const lw_binder *b, const char *name, lw_element element)
{
    uint64_t seed = b->launch->seed;
    for (const char *at = name; *at; at++)
        seed = lw_scramble(seed + (uint8_t)*at);
    return (lw_buffer_contents){.fill = {.element = element, .seed = seed}, .made_up = true};
}

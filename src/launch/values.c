// Parses the values of `--arg` and `--symbol`, which are numbers or buffers, and generates the
// elements of a buffer.

#include "launch/binder.h"

#include "base/integer.h"
#include "base/real.h"
#include "os/file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// Made-up integers are below this, which is small enough for an index into most tables, and for a
// count of iterations.
static const double USUAL_INTEGERS = 128;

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

// The bits of random element number `index`. Only as many random bits are drawn as the element can
// hold, so that rounding never reaches the top of the default range.
static inline uint64_t random_bits(const lw_fill_pattern *f, lw_element element, uint64_t index)
{
    static const uint32_t precisions[] = {[1] = 53, [2] = 8, [4] = 24, [8] = 53};
    bool real = lw_element_is_real(element);
    uint32_t precision = real ? precisions[element.bytes] : 53;
    double default_high = real ? 1 : USUAL_INTEGERS,
           high = f->high > f->low ? f->high : default_high;
    uint64_t drawn =
        lw_scramble(f->seed + index * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - precision);
    double value =
        f->low + (high - f->low) * ((double)(int64_t)drawn / (double)(INT64_C(1) << precision));
    return real && element.bytes == 4 ? lw_single_bits((float)value)
                                      : lw_element_bits(element, real ? value : floor(value));
}

static inline uint64_t element_bits(const lw_fill_pattern *f, lw_element element, uint64_t index)
{
    if (f->kind == LW_FILL_RANDOM)
        return random_bits(f, element, index);
    if (f->kind == LW_FILL_LIST)
        return f->list.items[f->list.count > 1 ? index % f->list.count : 0];
    return lw_element_is_real(element) ? lw_element_bits(element, (double)index) : index;
}

void lw_fill(const void *fill, uint8_t *bytes, uint64_t from, uint64_t to)
{
    const lw_fill_pattern *f = fill;
    lw_element element = f->element, own = f->written.bytes ? f->written : element;
    // Random f32 is by far the commonest fill, so it has a loop with no tests in it.
    if (f->kind == LW_FILL_RANDOM && !f->stride && !f->written.bytes && element.kind == 'f' &&
        element.bytes == 4) {
        const lw_fill_pattern copy = *f;
        for (uint64_t i = from / 4; i < to / 4; i++)
            memcpy(bytes + 4 * i,
                   &(uint32_t){(uint32_t)random_bits(&copy, (lw_element){'f', 4}, i)}, 4);
        return;
    }
    for (uint64_t at = from, i = from / element.bytes; at + element.bytes <= to;
         at += element.bytes, i++) {
        if (f->stride)
            own.kind =
                at >= f->start && f->reals >> (at - f->start) % f->stride / 4 % 32 & 1 ? 'f' : 'u';
        uint64_t bits = element_bits(f, own, i);
        if (f->written.bytes)
            lw_element_convert(own, element, bits, &bits);
        if (element.bytes == 4)
            memcpy(bytes + at, &bits, 4);
        else
            memcpy(bytes + at, &bits, element.bytes);
    }
}

const char *lw_describe_fill(lw_arena *arena, const lw_fill_pattern *fill)
{
    const char *integers = lw_format(arena, "integers below %g", USUAL_INTEGERS);
    if (fill->stride)
        return lw_format(arena, "random floats from 0 to 1 and %s", integers);
    return lw_format(arena, "random %s %s", lw_element_name(arena, fill->element),
                     lw_element_is_real(fill->element) ? "values from 0 to 1" : integers);
}

// Generates the elements of a buffer. Each depends only on its index, so any part of a buffer can
// be made at any time.

#include "launch/binder.h"

#include "base/integer.h"
#include "base/real.h"

#include <math.h>

enum {
    BATCH = 64 // elements that are drawn together, in loops that the compiler vectorises
};

// Made-up integers are below this, which is small enough for an index into most tables, and for a
// count of iterations.
static const double USUAL_INTEGERS = 128;

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/// Random element i is low + width * (the top `precision` bits of a hash of i, as a fraction).
typedef struct random_range {
    uint64_t seed;
    uint32_t precision;
    double low, width;
} random_range;

// Only as many random bits are drawn as the element can hold, so that rounding never reaches the
// top of the default range.
static random_range range_of(const lw_fill_pattern *f, lw_element element)
{
    static const uint32_t precisions[] = {[1] = 53, [2] = 8, [4] = 24, [8] = 53};
    bool real = lw_element_is_real(element);
    double default_high = real ? 1 : USUAL_INTEGERS,
           high = f->high > f->low ? f->high : default_high;
    return (random_range){f->seed, real ? precisions[element.bytes] : 53, f->low, high - f->low};
}

ALWAYS_INLINE double random_value(random_range r, uint64_t index)
{
    uint64_t drawn =
        lw_scramble(r.seed + index * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - r.precision);
    return r.low + r.width * ((double)(int64_t)drawn * (1 / (double)(INT64_C(1) << r.precision)));
}

static uint64_t element_bits(const lw_fill_pattern *f, lw_element element, uint64_t index)
{
    bool real = lw_element_is_real(element);
    if (f->kind == LW_FILL_LIST)
        return f->list.items[f->list.count > 1 ? index % f->list.count : 0];
    if (f->kind == LW_FILL_IOTA)
        return real ? lw_element_bits(element, (double)index) : index;
    double value = random_value(range_of(f, element), index);
    return lw_element_bits(element, real ? value : floor(value));
}

static void fill_elements(const lw_fill_pattern *f, uint8_t *bytes, uint64_t from, uint64_t to)
{
    lw_element element = f->element, own = f->written.bytes ? f->written : element;
    for (uint64_t at = from, i = from / element.bytes; at + element.bytes <= to;
         at += element.bytes, i++) {
        if (f->stride)
            own.kind =
                at >= f->start && f->reals >> (at - f->start) % f->stride / 4 % 32 & 1 ? 'f' : 'u';
        uint64_t bits = element_bits(f, own, i);
        if (f->written.bytes)
            lw_element_convert(own, element, bits, &bits);
        memcpy(bytes + at, &bits, element.bytes);
    }
}

// Draws the random elements from `first` up to `end`, which are whole batches. An integer's range
// must be within both its type and an int32_t.
ALWAYS_INLINE void draw_elements(random_range r, char kind, size_t size, uint8_t *restrict bytes,
                                 uint64_t first, uint64_t end)
{
    for (; first < end; first += BATCH) {
        for (uint64_t i = 0; i < BATCH; i++) {
            double value = random_value(r, first + i);
            uint32_t word = (uint32_t)(int32_t)(kind == 'i' ? floor(value) : 0);
            if (kind == 'f')
                word = size == 4 ? lw_single_bits((float)value) : lw_nearest_half(value);
            if (size == 1)
                bytes[first + i] = (uint8_t)word;
            else if (size == 2)
                memcpy(bytes + (first + i) * 2, &(uint16_t){(uint16_t)word}, 2);
            else
                memcpy(bytes + (first + i) * 4, &word, 4);
        }
    }
}

// Each case is compiled for its own type.
ALWAYS_INLINE void draw_batches(const lw_fill_pattern *f, uint8_t *bytes, uint64_t first,
                                uint64_t end)
{
    random_range r = range_of(f, f->element);
    if (f->element.kind == 'f' && f->element.bytes == 4)
        draw_elements(r, 'f', 4, bytes, first, end);
    else if (f->element.kind == 'f')
        draw_elements(r, 'f', 2, bytes, first, end);
    else if (f->element.bytes == 4)
        draw_elements(r, 'i', 4, bytes, first, end);
    else if (f->element.bytes == 2)
        draw_elements(r, 'i', 2, bytes, first, end);
    else
        draw_elements(r, 'i', 1, bytes, first, end);
}

#ifdef LW_HAS_AVX2
// Only AVX-512 multiplies 64-bit integers in vectors.
__attribute__((target("avx512dq,avx512bw,avx512vl"))) static void
draw_with_avx512(const lw_fill_pattern *f, uint8_t *bytes, uint64_t first, uint64_t end)
{
    draw_batches(f, bytes, first, end);
}
#endif

static void draw(const lw_fill_pattern *f, uint8_t *bytes, uint64_t first, uint64_t end)
{
#ifdef LW_HAS_AVX2
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl")) {
        draw_with_avx512(f, bytes, first, end);
        return;
    }
#endif
    draw_batches(f, bytes, first, end);
}

// The top of an integer's range is never drawn, unless rounding reaches it, which a range from 0
// rules out.
static bool can_draw_batches(const lw_fill_pattern *f)
{
    lw_element element = f->element;
    random_range r = range_of(f, element);
    if (f->kind != LW_FILL_RANDOM || f->stride || f->written.bytes || element.bytes > 4)
        return false;
    if (lw_element_is_real(element))
        return element.kind == 'f';
    double most = ldexp(1, LW_MIN(8 * element.bytes - (element.kind == 'i'), 31));
    return r.low >= (element.kind == 'i' ? -most : 0) &&
           (r.low == 0 ? r.width <= most : r.low + r.width < most);
}

// One value is written once, and then doubled.
static void repeat_value(const lw_fill_pattern *f, uint8_t *bytes, uint64_t from, uint64_t to)
{
    uint64_t size = f->element.bytes, whole = (to - from) / size * size;
    fill_elements(f, bytes, from, from + LW_MIN(size, whole));
    for (uint64_t done = size; done < whole; done *= 2)
        memcpy(bytes + from + done, bytes + from, LW_MIN(done, whole - done));
}

void lw_fill(const void *fill, uint8_t *bytes, uint64_t from, uint64_t to)
{
    const lw_fill_pattern *f = fill;
    uint64_t size = f->element.bytes, first = from / size,
             drawn = can_draw_batches(f) ? (to - from) / size / BATCH * BATCH : 0;
    if (f->kind == LW_FILL_LIST && f->list.count == 1 && !f->stride) {
        repeat_value(f, bytes, from, to);
        return;
    }
    draw(f, bytes, first, first + drawn);
    fill_elements(f, bytes, from + drawn * size, to);
}

const char *lw_describe_fill(lw_arena *arena, const lw_fill_pattern *fill)
{
    const char *integers = lw_format(arena, "integers below %g", USUAL_INTEGERS);
    if (fill->stride)
        return lw_format(arena, "random floats from 0 to 1 and %s", integers);
    return lw_format(arena, "random %s %s", lw_element_name(arena, fill->element),
                     lw_element_is_real(fill->element) ? "values from 0 to 1" : integers);
}

// The arithmetic on the lines of a matrix product: widening their elements to floats, expanding a
// sparse strip, block scaling, and the product itself.

#include "exec/products.h"

#include "base/real.h"

#include <math.h>

enum {
    CHUNK = 16
};

static float narrow_value(lw_number_type type, uint32_t bits)
{
    switch (type) {
    case LW_NUMBER_E4M3:
        return (float)lw_small_value(bits, LW_E4M3);
    case LW_NUMBER_E5M2:
        return (float)lw_small_value(bits, LW_E5M2);
    case LW_NUMBER_E2M3:
        return (float)lw_small_value(bits & 63, LW_E2M3);
    case LW_NUMBER_E3M2:
        return (float)lw_small_value(bits & 63, LW_E3M2);
    case LW_NUMBER_E2M1:
        return (float)lw_small_value(bits & 15, LW_E2M1);
    case LW_NUMBER_S8:
        return (float)lw_signed(bits, 8);
    case LW_NUMBER_S4:
        return (float)lw_signed(bits, 4);
    case LW_NUMBER_U4:
        return (float)(bits & 15);
    default:
        return (float)bits;
    }
}

const float *lw_narrow_values(lw_arena *arena)
{
    float *values = LW_NEW(arena, float, (size_t)LW_NUMBER_TYPES * 256);
    for (uint32_t i = 0; i < LW_NUMBER_TYPES * 256; i++)
        values[i] = narrow_value((lw_number_type)(i / 256), i % 256);
    return values;
}

static const float *values_of(const lw_worker *worker, lw_number_type type)
{
    return worker->program->narrow_values + (size_t)type * 256;
}

void lw_widen_lines(const lw_worker *worker, lw_number_type type, lw_packing packing,
                    const uint8_t *from, const lw_matrix_lines *lines)
{
    uint32_t bits = lw_number_bits(type);
    size_t count = (size_t)lines->count * lines->depth;
    const float *values = values_of(worker, type);
    float *to = lines->values;
    if (bits > 8) {
        worker->program->hot->widen(type, from, count * bits / 8, to);
    } else if (bits == 8 || packing == LW_ONE_PER_BYTE) {
        for (size_t i = 0; i < count; i++)
            to[i] = values[from[i] >> (bits == 4 ? 2 : 0)];
    } else if (bits == 4 && packing == LW_PACKED) {
        for (size_t i = 0; i < count / 2; i++) {
            to[2 * i] = values[from[i]];
            to[2 * i + 1] = values[from[i] >> 4];
        }
    } else {
        for (size_t i = 0; i < count; i++)
            to[i] = values[lw_packed_element(from + i / CHUNK * CHUNK, i % CHUNK, bits)];
    }
}

// Of each group of four units two are stored, and each has two bits for its place. A unit is a pair
// of 4-bit elements, or half of a TF32. The zeros are multiplied like any element, so an infinity
// in B spreads further than on a card.
void lw_expand_sparse(lw_matrix_lines *a, uint32_t bits, const lw_sparsity *sparsity)
{
    float full[LW_STRIP_ROWS * LW_DEEPEST_PRODUCT];
    uint32_t depth = 2 * a->depth, unit_bits = bits == 32 ? 16 : LW_MAX(bits, 8);
    size_t size = sizeof(float) * LW_STRIP_ROWS * depth;
    memset(full, 0, size);
    for (uint32_t k = 0; k < a->depth; k++) {
        uint32_t unit = k * bits / unit_bits, within = k * bits % unit_bits / bits;
        for (uint32_t row = 0; row < LW_STRIP_ROWS; row++) {
            uint32_t place = unit / 2 * 4 + (uint32_t)(sparsity->rows[row] >> 2 * unit & 3);
            full[row * depth + place * unit_bits / bits + within] +=
                a->values[row * a->line_stride + k * a->depth_stride];
        }
    }
    memcpy(a->values, full, size);
    *a = (lw_matrix_lines){a->values, LW_STRIP_ROWS, depth, depth, 1};
}

// A UE8M0 is the exponent of a float.
static float power_of(uint32_t bits)
{
    if (bits == 0xff)
        return NAN;
    return bits ? lw_single(bits << 23) : 0x1p-127F;
}

void lw_scale_line(const lw_worker *worker, const lw_matrix_lines *lines, uint32_t line,
                   uint32_t factors, uint32_t count, bool are_e4m3)
{
    float *value = lines->values + line * lines->line_stride;
    for (uint32_t part = 0; part < count; part++, factors >>= 8) {
        float factor =
            are_e4m3 ? values_of(worker, LW_NUMBER_E4M3)[factors & 0x7f] : power_of(factors & 0xff);
        for (uint32_t k = lines->depth / count; k--; value += lines->depth_stride)
            *value *= factor;
    }
}

void lw_multiply_lines(const lw_worker *worker, const lw_matrix_lines *a, const lw_matrix_lines *b,
                       bool negates, float *products)
{
    _Alignas(64) float strip[LW_STRIP_ROWS * LW_DEEPEST_PRODUCT];
    float sign = negates ? -1 : 1;
    for (size_t k = 0; k < a->depth; k++)
        for (size_t row = 0; row < LW_STRIP_ROWS; row++)
            strip[k * LW_STRIP_ROWS + row] =
                sign * a->values[row * a->line_stride + k * a->depth_stride];
    worker->program->hot->multiply_strip(&(lw_strip_product){
        strip, b->values, products, b->count, a->depth, b->line_stride, b->depth_stride});
}

// A float holds any sum of 32 products of bytes exactly.
uint32_t lw_add_to_sum(uint32_t sum, float factor, float product, lw_number_type type,
                       bool saturates)
{
    if (type == LW_NUMBER_F32)
        return lw_single_bits(lw_single(sum) * factor + product);
    if (type == LW_NUMBER_F16)
        return lw_small_bits(lw_small_value(sum & 0xffff, LW_HALF) * factor + product, LW_HALF);
    double whole = (double)(int32_t)sum + product;
    return (uint32_t)lw_saturate_signed(whole, saturates ? 32 : 64);
}

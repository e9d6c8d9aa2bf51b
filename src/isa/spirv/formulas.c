// Core instructions that take several operations.

#include "isa/spirv/reader.h"

#include "base/integer.h"

#include <math.h>

// `count` may be the whole width.
static lw_operand low_ones(spv_reader *r, lw_operand count, uint32_t width)
{
    return COMPUTE(r, UBFE, width, lw_build_constant(r->builder, UINT64_MAX, width),
                   lw_build_constant(r->builder, 0, 32), count);
}

static lw_operand shift(spv_reader *r, lw_opcode opcode, lw_operand x, uint32_t distance)
{
    return spv_binary(r, opcode, x, lw_build_constant(r->builder, distance, 32));
}

static lw_operand reverse_bits(spv_reader *r, lw_operand x, uint32_t width)
{
    if (width == 32)
        return COMPUTE(r, REVERSE, 32, x);
    lw_operand low = COMPUTE(r, REVERSE, 32, COMPUTE(r, ZEXT, 32, x));
    if (width < 32)
        return COMPUTE(r, ZEXT, width, shift(r, LW_OP_SHR, low, 32 - width));
    lw_operand high = COMPUTE(r, REVERSE, 32, COMPUTE(r, HIGH, 32, x));
    return COMPUTE(r, PACK, 64, high, low);
}

static lw_operand formula(spv_reader *r, const lw_operand *x, uint32_t width)
{
    uint32_t from = spv_width(r, x[0]);
    switch (r->opcode) {
    case SpvOpQuantizeToF16: {
        // What is too large becomes infinite, whatever the shader's rounding mode.
        r->rounding = SpvFPRoundingModeRTE;
        lw_operand narrow = COMPUTE(r, FTOF, 16, x[0]);
        r->rounding = LW_NONE;
        lw_operand half = COMPUTE(r, FTOF, width, narrow),
                   tiny = COMPUTE(r, FLT, 1, COMPUTE(r, FABS, width, half),
                                  spv_real(r, 0x1p-14, width));
        return COMPUTE(r, SELECT, width, tiny, COMPUTE(r, FMUL, width, half, spv_real(r, 0, width)),
                       half);
    }
    case SpvOpFMod: {
        lw_operand whole = COMPUTE(r, FLOOR, width, COMPUTE(r, FDIV, width, x[0], x[1]));
        return COMPUTE(r, FSUB, width, x[0], COMPUTE(r, FMUL, width, x[1], whole));
    }
    case SpvOpIsNan:
        return COMPUTE(r, FNEU, 1, x[0], x[0]);
    case SpvOpIsInf:
        return COMPUTE(r, FEQ, 1, COMPUTE(r, FABS, from, x[0]), spv_real(r, INFINITY, from));
    case SpvOpBitFieldInsert: {
        lw_operand mask = COMPUTE(r, SHL, width, low_ones(r, x[3], width), x[2]),
                   changes = COMPUTE(r, XOR, width, x[0], COMPUTE(r, SHL, width, x[1], x[2]));
        return COMPUTE(r, XOR, width, x[0], COMPUTE(r, AND, width, changes, mask));
    }
    case SpvOpBitFieldSExtract: {
        lw_operand field = COMPUTE(r, UBFE, width, x[0], x[1], x[2]),
                   spare = COMPUTE(r, ISUB, spv_width(r, x[2]),
                                   lw_build_constant(r->builder, width, spv_width(r, x[2])), x[2]);
        return COMPUTE(r, SAR, width, COMPUTE(r, SHL, width, field, spare), spare);
    }
    default:
        return reverse_bits(r, x[0], width);
    }
}

void spv_lower_formula(spv_reader *r)
{
    r->row.formula = formula;
    spv_lower_each(r);
}

// One scalar stands for four bytes.
static lw_operand term_of(spv_reader *r, const spv_value *side, uint32_t i, bool is_signed,
                          uint32_t width)
{
    lw_operand part = side->count > 1 ? side->scalars[i]
                                      : COMPUTE(r, SHR, 32, side->scalars[0],
                                                lw_build_constant(r->builder, (uint64_t)i * 8, 32));
    if (side->count == 1)
        part = COMPUTE(r, ZEXT, 8, part);
    return spv_convert(r, is_signed ? LW_OP_SEXT : LW_OP_ZEXT, part, width);
}

// A sum of 64 bits, which has no wider type to be clamped in.
static lw_operand saturating_sum(spv_reader *r, lw_operand a, lw_operand b, bool is_signed)
{
    lw_operand sum = COMPUTE(r, IADD, 64, a, b), wrapped = COMPUTE(r, ULT, 1, sum, a),
               limit = lw_build_constant(r->builder, UINT64_MAX, 64);
    if (is_signed) {
        lw_operand lowers = COMPUTE(r, SLT, 1, b, lw_build_constant(r->builder, 0, 64));
        wrapped = COMPUTE(r, INE, 1, COMPUTE(r, SLT, 1, sum, a), lowers);
        limit =
            COMPUTE(r, SELECT, 64, lowers, lw_build_constant(r->builder, (uint64_t)INT64_MIN, 64),
                    lw_build_constant(r->builder, INT64_MAX, 64));
    }
    return COMPUTE(r, SELECT, 64, wrapped, limit, sum);
}

// Shape: `a` if it adds a third operand, with saturation.
void spv_lower_integer_dot(spv_reader *r)
{
    const spv_value *a = spv_next_value(r), *b = spv_next_value(r);
    bool saturates = *r->row.shape,
         first_signed = r->opcode != SpvOpUDot && r->opcode != SpvOpUDotAccSat,
         second_signed = r->opcode == SpvOpSDot || r->opcode == SpvOpSDotAccSat;
    uint32_t width = r->type->width, wide = saturates ? 64 : width;
    if (a->count != b->count || !a->count || !width)
        spv_fail(r, "has operands that do not fit its result type");
    lw_operand *sum = spv_new_scalars(r, 1);
    if (!sum)
        return;
    lw_operand addend = saturates ? spv_next_scalar(r) : (lw_operand){0};
    uint32_t packing = spv_more(r) ? spv_word(r) : SpvPackedVectorFormatPackedVectorFormat4x8Bit;
    if (packing != SpvPackedVectorFormatPackedVectorFormat4x8Bit)
        spv_reject(r, "packed format %u", packing);
    *sum = lw_build_constant(r->builder, 0, wide);
    for (uint32_t i = 0; i < (a->count > 1 ? a->count : 4); i++) {
        lw_operand left = term_of(r, a, i, first_signed, wide);
        *sum = COMPUTE(r, IADD, wide,
                       COMPUTE(r, IMUL, wide, left, term_of(r, b, i, second_signed, wide)), *sum);
    }
    if (saturates && width == 64) {
        *sum = saturating_sum(r, *sum, addend, first_signed);
    } else if (saturates) {
        uint64_t most = lw_low_bits(width - first_signed);
        *sum = COMPUTE(r, IADD, wide, *sum,
                       spv_convert(r, first_signed ? LW_OP_SEXT : LW_OP_ZEXT, addend, wide));
        *sum = COMPUTE(r, SMAX, wide, *sum,
                       lw_build_constant(r->builder, first_signed ? ~most : 0, wide));
        *sum = COMPUTE(r, ZEXT, width,
                       COMPUTE(r, SMIN, wide, *sum, lw_build_constant(r->builder, most, wide)));
    }
    spv_define(r, sum, 1);
}

// The high half of a product of 64 bits, from the products of its factors' words.
static lw_operand high_of_long_product(spv_reader *r, lw_operand x, lw_operand y, bool is_signed)
{
    lw_operand word = lw_build_constant(r->builder, UINT32_MAX, 64),
               x_low = COMPUTE(r, AND, 64, x, word), y_low = COMPUTE(r, AND, 64, y, word),
               x_high = shift(r, LW_OP_SHR, x, 32), y_high = shift(r, LW_OP_SHR, y, 32),
               carry = shift(r, LW_OP_SHR, COMPUTE(r, IMUL, 64, x_low, y_low), 32),
               first = COMPUTE(r, IADD, 64, COMPUTE(r, IMUL, 64, x_high, y_low), carry),
               kept = COMPUTE(r, AND, 64, first, word),
               second = COMPUTE(r, IADD, 64, COMPUTE(r, IMUL, 64, x_low, y_high), kept),
               high = COMPUTE(r, IMUL, 64, x_high, y_high);
    high = COMPUTE(r, IADD, 64, high, shift(r, LW_OP_SHR, first, 32));
    high = COMPUTE(r, IADD, 64, high, shift(r, LW_OP_SHR, second, 32));
    if (!is_signed)
        return high;
    // A negative factor was taken as 2^64 too large.
    high = COMPUTE(r, ISUB, 64, high, COMPUTE(r, AND, 64, shift(r, LW_OP_SAR, x, 63), y));
    return COMPUTE(r, ISUB, 64, high, COMPUTE(r, AND, 64, shift(r, LW_OP_SAR, y, 63), x));
}

static lw_operand high_of_product(spv_reader *r, lw_operand x, lw_operand y, bool is_signed)
{
    uint32_t width = spv_width(r, x);
    if (width == 32)
        return spv_binary(r, is_signed ? LW_OP_SMULH : LW_OP_UMULH, x, y);
    if (width > 32)
        return high_of_long_product(r, x, y, is_signed);
    x = spv_convert(r, is_signed ? LW_OP_SEXT : LW_OP_ZEXT, x, 32);
    y = spv_convert(r, is_signed ? LW_OP_SEXT : LW_OP_ZEXT, y, 32);
    return COMPUTE(r, ZEXT, width, shift(r, LW_OP_SHR, COMPUTE(r, IMUL, 32, x, y), width));
}

// The result has all the low parts, and then all the high ones.
void spv_lower_extended_integer(spv_reader *r)
{
    const spv_value *a = spv_next_value(r), *b = spv_next_value(r);
    if (a->count != b->count)
        spv_fail(r, "has operands that do not fit its result type");
    lw_operand *results = spv_new_scalars(r, 2 * (uint64_t)a->count);
    for (uint32_t i = 0; results && i < a->count; i++) {
        lw_operand x = a->scalars[i], y = b->scalars[i], *high = &results[a->count + i];
        uint32_t width = spv_width(r, x);
        if (r->opcode == SpvOpIAddCarry) {
            results[i] = COMPUTE(r, IADD, width, x, y);
            *high = COMPUTE(r, ZEXT, width, COMPUTE(r, ULT, 1, results[i], x));
        } else if (r->opcode == SpvOpISubBorrow) {
            results[i] = COMPUTE(r, ISUB, width, x, y);
            *high = COMPUTE(r, ZEXT, width, COMPUTE(r, ULT, 1, x, y));
        } else {
            results[i] = COMPUTE(r, IMUL, width, x, y);
            *high = high_of_product(r, x, y, r->opcode == SpvOpSMulExtended);
        }
    }
    spv_define(r, results, 2 * (uint64_t)a->count);
}

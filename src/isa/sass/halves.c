// Pairs of small floats in one register. Halves are computed as values of 16 bits, and bfloat16s as
// the floats whose top halves they are.

#include "isa/sass/reader.h"

#include "base/real.h"

#include <math.h>
#include <stdlib.h>

static bool has_bfloats(const sass_instruction *in)
{
    return sass_has(in, "BF16_V2");
}

static lw_operand constant(sass_reader *r, double value, bool bfloat)
{
    return lw_build_constant(r->builder, lw_real_bits(value, bfloat ? 32 : 16), bfloat ? 32 : 16);
}

lw_operand sass_half(sass_reader *r, const sass_operand *operand, uint32_t which, bool bfloat)
{
    uint32_t width = bfloat ? 32 : 16;
    if (operand->kind == SASS_NUMBER) {
        r->malformed |= operand->hexadecimal;
        bool is_nan = *operand->text.data == 'Q' || *operand->text.data == 'S';
        lw_operand size = constant(r, is_nan ? NAN : strtod(operand->text.data, NULL), bfloat);
        return operand->negated ? COMPUTE(r, FNEG, width, size) : size;
    }
    lw_operand value = sass_word(r, operand, 0);
    // Turing can take a float, which it cuts short: ptxas makes cvt.rz.f16.f32 of this.
    if (operand->traits & SASS_SINGLE)
        value = sass_in_mode(r, LW_OP_FTOF, LW_ROUNDS_TO_ZERO, 16, (lw_operand[3]){value});
    else if (bfloat)
        value = which ? COMPUTE(r, AND, 32, value, WORD(r, 0xffff0000))
                      : COMPUTE(r, SHL, 32, value, WORD(r, 16));
    else
        value = COMPUTE(r, ZEXT, 16, COMPUTE(r, SHR, 32, value, WORD(r, (uint64_t)which * 16)));
    if (operand->absolute)
        value = COMPUTE(r, FABS, width, value);
    return operand->negated ? COMPUTE(r, FNEG, width, value) : value;
}

// With .FTZ, a denormal half becomes a zero of the same sign.
static lw_operand flush(sass_reader *r, lw_operand half)
{
    if (!sass_has(&r->in, "FTZ"))
        return half;
    lw_operand exponent = COMPUTE(r, AND, 16, half, lw_build_constant(r->builder, 0x7c00, 16));
    return COMPUTE(r, SELECT, 16,
                   COMPUTE(r, IEQ, 1, exponent, lw_build_constant(r->builder, 0, 16)),
                   COMPUTE(r, AND, 16, half, lw_build_constant(r->builder, 0x8000, 16)), half);
}

// A pair of numbers is two operands, the high one first. `keeps_signs` leaves out the absolute
// value.
static void take_signed_halves(sass_reader *r, bool keeps_signs, lw_operand halves[2])
{
    sass_operand high = *sass_take(r), low = high.kind == SASS_NUMBER ? *sass_take(r) : high;
    low.negated ^= low.low_negated;
    low.absolute = high.absolute = high.absolute && !keeps_signs;
    halves[0] = flush(r, sass_half(r, &low, low.low_is_high, has_bfloats(&r->in)));
    halves[1] = flush(r, sass_half(r, &high, !high.high_is_low, has_bfloats(&r->in)));
}

static void take_halves(sass_reader *r, lw_operand halves[2])
{
    take_signed_halves(r, false, halves);
}

void sass_put_halves(sass_reader *r, const sass_operand *to, const lw_operand halves[2])
{
    lw_operand words[2];
    for (uint32_t i = 0; i < 2; i++)
        words[i] = lw_built_width(r->builder, halves[i]) == 16
                       ? COMPUTE(r, ZEXT, 32, halves[i])
                       : COMPUTE(r, SHR, 32, halves[i], WORD(r, 16));
    sass_put(r, to, 0, COMPUTE(r, OR, 32, words[0], COMPUTE(r, SHL, 32, words[1], WORD(r, 16))));
}

// The sign of a NaN result is clear, so .RELU keeps it.
lw_operand sass_rectify(sass_reader *r, lw_operand half)
{
    return sass_has(&r->in, "RELU")
               ? COMPUTE(r, SMAX, 16, half, lw_build_constant(r->builder, 0, 16))
               : half;
}

static lw_operand compute_bfloat(sass_reader *r, lw_opcode opcode, const lw_operand s[3])
{
    if (opcode == LW_OP_FADD)
        return COMPUTE(r, BFMA, 16, s[0], constant(r, 1, true), s[1]);
    return COMPUTE(r, BFMA, 16, s[0], s[1], opcode == LW_OP_FMUL ? constant(r, -0.0, true) : s[2]);
}

// The row gives the operation. Compilers also use HFMA2 to make integer constants.
void sass_lower_halves(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    lw_opcode opcode = in->row->argument;
    const sass_operand *to = sass_take(r);
    lw_operand pairs[3][2] = {0}, results[2];
    for (int i = 0; i < lw_opcodes[opcode].sources && i < 3; i++)
        take_halves(r, pairs[i]);
    for (uint32_t i = 0; i < 2; i++) {
        lw_operand sources[3] = {pairs[0][i], pairs[1][i], pairs[2][i]};
        results[i] = sass_rectify(
            r, has_bfloats(in) ? compute_bfloat(r, opcode, sources)
                               : flush(r, lw_build_folded(r->builder, opcode, 16, sources)));
        if (sass_has(in, "SAT"))
            results[i] = COMPUTE(r, SATURATE, 16, results[i]);
    }
    sass_put_halves(r, to, results);
}

static bool is_negative_zero(sass_reader *r, lw_operand half)
{
    uint64_t bits = 0;
    return sass_is_number(r, half, &bits) && bits == 0x8000;
}

// With .F32, the row's operation on the low halves is rounded to a half and then made a float, as
// ptxas expects when it compiles `float(__hadd(a, b))`. Compilers add -0 just to widen a half.
void sass_lower_widen(sass_reader *r)
{
    lw_opcode opcode = r->in.row->argument;
    const sass_operand *to = sass_take(r);
    lw_operand sources[3] = {0}, half;
    for (int i = 0; i < lw_opcodes[opcode].sources && i < 3; i++) {
        lw_operand halves[2];
        take_halves(r, halves);
        sources[i] = halves[0];
    }
    if (opcode == LW_OP_FADD && is_negative_zero(r, sources[0]))
        half = sources[1];
    else if (opcode == LW_OP_FADD && is_negative_zero(r, sources[1]))
        half = sources[0];
    else
        half = flush(r, lw_build_folded(r->builder, opcode, 16, sources));
    lw_operand wide = COMPUTE(r, FTOF, 32, half);
    sass_put(r, to, 0, sass_has(&r->in, "SAT") ? COMPUTE(r, SATURATE, 32, wide) : wide);
}

// The row gives the number of terms. The last operand is true for the minimum.
void sass_lower_half_extreme(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    lw_operand pairs[3][2] = {0}, signs[2][2] = {0};
    uint32_t count = LW_MIN(r->in.row->argument, 3), first = r->next;
    for (uint32_t i = 0; i < 2 && sass_has(&r->in, "XORSIGN"); i++)
        take_signed_halves(r, true, signs[i]);
    r->next = first;
    for (uint32_t i = 0; i < count; i++)
        take_halves(r, pairs[i]);
    lw_operand least = sass_truth(r, sass_take(r), true);
    for (uint32_t i = 2; i < 2 * count; i++)
        pairs[0][i % 2] = sass_float_extreme(r, pairs[0][i % 2], pairs[i / 2][i % 2], least);
    for (uint32_t i = 0; i < 2; i++)
        pairs[0][i] = sass_product_sign(r, pairs[0][i], signs[0][i], signs[1][i]);
    sass_put_halves(r, to, pairs[0]);
}

// HSETP2 has a predicate for each half, or with .H_AND one for both. HSET2
// gives 1.0, or all ones.
void sass_lower_half_compare(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    const sass_operand *to[2] = {sass_take(r), NULL};
    to[1] = sass_take_predicate(r);
    lw_operand a[2], b[2], tests[2];
    take_halves(r, a);
    take_halves(r, b);
    lw_operand with = sass_truth(r, sass_take_predicate(r), true);
    for (uint32_t i = 0; i < 2; i++)
        tests[i] = sass_float_test(r, a[i], b[i]);
    if (sass_has(in, "H_AND"))
        tests[0] = COMPUTE(r, AND, 1, tests[0], tests[1]);
    uint64_t truth = !sass_has(in, "BF") ? 0xffff : has_bfloats(in) ? 0x3f80 : 0x3c00;
    for (uint32_t i = 0; i < 2; i++) {
        tests[i] = sass_combine(r, tests[i], with);
        if (!sass_is_predicate(to[0]))
            tests[i] = COMPUTE(r, SELECT, 16, tests[i], lw_build_constant(r->builder, truth, 16),
                               lw_build_constant(r->builder, 0, 16));
    }
    for (uint32_t i = 0; i < 2 && sass_is_predicate(to[0]); i++)
        sass_put(r, to[i], 0, tests[i]);
    if (!sass_is_predicate(to[0]))
        sass_put_halves(r, to[0], tests);
}

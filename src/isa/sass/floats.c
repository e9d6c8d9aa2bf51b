// Floating-point arithmetic of 32 and 64 bits.

#include "isa/sass/reader.h"

#include "base/real.h"

uint32_t sass_rounding(const sass_instruction *in)
{
    uint32_t which = sass_which(in, (const char *[]){"RM", "RP", "RZ", NULL});
    static const uint32_t flags[] = {LW_ROUNDS_DOWN, LW_ROUNDS_UP, LW_ROUNDS_TO_ZERO};
    return which == LW_NONE ? 0 : flags[which];
}

lw_operand sass_in_mode(sass_reader *r, lw_opcode opcode, uint32_t flags, uint32_t width,
                        const lw_operand sources[3])
{
    lw_op op = {
        .opcode = opcode, .flags = flags, .source_count = (uint32_t)lw_opcodes[opcode].sources};
    if (flags & ~(uint32_t)LW_FLUSHES) {
        op.opcode = LW_OP_PURE;
        op.method = LW_METHOD_APPLY;
        op.combiner = opcode;
    }
    return flags ? lw_build_value(r->builder, op, width, sources)
                 : lw_build_folded(r->builder, opcode, width, sources);
}

lw_operand sass_arithmetic(sass_reader *r, lw_opcode opcode, uint32_t width,
                           const lw_operand sources[3])
{
    // A half's .FTZ is applied as it is read and written.
    bool flushes = sass_has(&r->in, "FTZ") && lw_built_width(r->builder, sources[0]) != 16;
    return sass_in_mode(r, opcode, sass_rounding(&r->in) | (flushes ? LW_FLUSHES : 0), width,
                        sources);
}

static void put_saturated(sass_reader *r, const sass_operand *to, lw_operand value)
{
    sass_put(r, to, 0, sass_has(&r->in, "SAT") ? COMPUTE(r, SATURATE, 32, value) : value);
}

// FMUL can also scale by a power of two, with one rounding. In doubles the product is exact.
static lw_operand scaled_product(sass_reader *r, const lw_operand factors[3], double scale)
{
    uint32_t flags = sass_has(&r->in, "FTZ") ? LW_FLUSHES : 0;
    lw_operand product = lw_build_constant(r->builder, lw_double_bits(scale), 64);
    for (uint32_t i = 0; i < 2; i++)
        product = COMPUTE(r, FMUL, 64, product,
                          sass_in_mode(r, LW_OP_FTOF, flags, 64, (lw_operand[3]){factors[i]}));
    return sass_arithmetic(r, LW_OP_FTOF, 32, (lw_operand[3]){product});
}

// The row gives the operation, and the mnemonic's first letter the width.
void sass_lower_float(sass_reader *r)
{
    static const double scales[] = {0.125, 0.25, 0.5, 2, 4, 8};
    const sass_instruction *in = &r->in;
    lw_opcode opcode = in->row->argument;
    uint32_t width = *in->row->mnemonic == 'D' ? 64 : 32, count = opcode == LW_OP_FMA ? 3 : 2;
    const sass_operand *to = sass_take(r);
    lw_operand sources[3] = {0};
    for (uint32_t i = 0; i < count; i++)
        sources[i] = sass_float(r, sass_take(r), width);
    uint32_t scale = sass_which(in, (const char *[]){"D8", "D4", "D2", "M2", "M4", "M8", NULL});
    put_saturated(r, to,
                  scale < LW_COUNT(scales) ? scaled_product(r, sources, scales[scale])
                                           : sass_arithmetic(r, opcode, width, sources));
}

// The low or high float of a pair of registers. A number stands for both.
static lw_operand float_of_pair(sass_reader *r, const sass_operand *operand, bool high)
{
    if (operand->kind == SASS_NUMBER)
        return sass_float(r, operand, 32);
    lw_operand value = sass_word(r, operand, high ? !operand->high_is_low : operand->low_is_high);
    if (operand->absolute)
        value = COMPUTE(r, FABS, 32, value);
    return operand->negated != (high && operand->high_negated) ? COMPUTE(r, FNEG, 32, value)
                                                               : value;
}

// FADD2, FMUL2 and FFMA2. The row gives the operation.
void sass_lower_float_pairs(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    lw_operand results[2];
    for (uint32_t high = 0; high < 2; high++) {
        lw_operand sources[3] = {0};
        for (uint32_t i = 1; i < in->count && i <= 3; i++)
            sources[i - 1] = float_of_pair(r, &in->operands[i], high);
        results[high] = sass_arithmetic(r, in->row->argument, 32, sources);
    }
    sass_put(r, &in->operands[0], 1, results[1]);
    sass_put(r, &in->operands[0], 0, results[0]);
}

// FHADD and FHFMA: the last source and the result are floats, and the other sources are halves or
// bfloat16s. The row gives the operation.
void sass_lower_mixed(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    uint32_t count = r->in.row->argument == LW_OP_FMA ? 3 : 2;
    sass_format narrow = sass_has(&r->in, "BF16") ? SASS_BF16 : SASS_F16;
    lw_operand sources[3] = {0};
    for (uint32_t i = 0; i < count; i++)
        sources[i] = sass_real(r, sass_take(r), i + 1 < count ? narrow : SASS_F32);
    put_saturated(r, to, sass_arithmetic(r, r->in.row->argument, 32, sources));
}

lw_operand sass_float_extreme(sass_reader *r, lw_operand a, lw_operand b, lw_operand least)
{
    uint32_t width = lw_built_width(r->builder, a);
    uint64_t bits = 0;
    lw_operand sides[3] = {a, b}, result;
    if (sass_is_number(r, least, &bits)) {
        result = sass_arithmetic(r, bits ? LW_OP_FMIN : LW_OP_FMAX, width, sides);
    } else {
        result = sass_arithmetic(r, LW_OP_FMIN, width, sides);
        result =
            COMPUTE(r, SELECT, width, least, result, sass_arithmetic(r, LW_OP_FMAX, width, sides));
    }
    LW_LAST(r->module->insns).role = LW_ROLE_MINMAX;
    for (uint32_t i = 0; i < 2 && sass_has(&r->in, "NAN"); i++)
        result = COMPUTE(r, SELECT, width, COMPUTE(r, FEQ, 1, sides[i], sides[i]), result,
                         lw_build_constant(r->builder, UINT64_MAX >> (65 - width), width));
    return result;
}

lw_operand sass_product_sign(sass_reader *r, lw_operand value, lw_operand a, lw_operand b)
{
    if (!sass_has(&r->in, "XORSIGN"))
        return value;
    uint32_t width = lw_built_width(r->builder, value);
    lw_operand sign = COMPUTE(r, AND, width, COMPUTE(r, XOR, width, a, b),
                              lw_build_constant(r->builder, UINT64_C(1) << (width - 1), width)),
               number = COMPUTE(r, OR, width, COMPUTE(r, FABS, width, value), sign);
    return COMPUTE(r, SELECT, width, COMPUTE(r, FEQ, 1, value, value), number, value);
}

// The row gives the number of terms. The last operand is true for the minimum.
void sass_lower_float_extreme(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    lw_operand terms[3] = {0}, signs[2] = {0};
    uint32_t count = LW_MIN(r->in.row->argument, 3);
    for (uint32_t i = 0; i < count; i++)
        terms[i] = sass_float(r, sass_take(r), 32);
    lw_operand least = sass_truth(r, sass_take(r), true), result = terms[0];
    for (uint32_t i = 1; i < count; i++)
        result = sass_float_extreme(r, result, terms[i], least);
    for (uint32_t i = 0; i < 2 && sass_has(&r->in, "XORSIGN"); i++) {
        sass_operand with_sign = r->in.operands[1 + i];
        with_sign.absolute = false;
        signs[i] = sass_float(r, &with_sign, 32);
    }
    sass_put(r, to, 0, sass_product_sign(r, result, signs[0], signs[1]));
}

// Of a double, whose denormals become zeros.
static lw_operand flush_high_word(sass_reader *r, lw_operand word)
{
    lw_operand tiny =
        COMPUTE(r, IEQ, 1, COMPUTE(r, AND, 32, word, WORD(r, 0x7ff00000)), WORD(r, 0));
    return COMPUTE(r, SELECT, 32, tiny, COMPUTE(r, AND, 32, word, WORD(r, 0x80000000)), word);
}

static lw_operand double_of_high_word(sass_reader *r, const sass_operand *operand)
{
    lw_operand word = operand->kind == SASS_NUMBER
                          ? COMPUTE(r, HIGH, 32, sass_float(r, operand, 64))
                          : sass_float(r, operand, 32);
    return COMPUTE(r, PACK, 64, WORD(r, 0), flush_high_word(r, word));
}

// A division stands for a reciprocal. Only the hyperbolic tangent keeps denormal floats.
static lw_operand approximate(sass_reader *r, lw_opcode opcode, uint32_t width, lw_operand value)
{
    lw_operand sources[3] = {value, value};
    if (opcode == LW_OP_FDIV)
        sources[0] = lw_build_constant(r->builder, lw_real_bits(1, width), width);
    return sass_in_mode(r, opcode, opcode == LW_OP_TANH || width == 64 ? 0 : LW_FLUSHES, width,
                        sources);
}

// MUFU gives approximations, whose errors division and square root then correct, so exact values
// lead to the same results. Sines and cosines are of turns. The last two are for the high words of
// doubles.
void sass_lower_transcendental(sass_reader *r)
{
    static const char *const names[] = {"RCP", "RSQ",  "SQRT",   "EX2",    "LG2", "SIN",
                                        "COS", "TANH", "RCP64H", "RSQ64H", NULL};
    static const lw_opcode opcodes[] = {LW_OP_FDIV, LW_OP_RSQRT,     LW_OP_SQRT,      LW_OP_EXP2,
                                        LW_OP_LOG2, LW_OP_SIN_TURNS, LW_OP_COS_TURNS, LW_OP_TANH};
    uint32_t which = sass_which(&r->in, names), width = which >= LW_COUNT(opcodes) ? 64 : 32;
    sass_format format = sass_format_of(&r->in, 0);
    lw_opcode opcode = opcodes[which % LW_COUNT(opcodes)];
    const sass_operand *to = sass_take(r), *from = sass_take(r);
    if (sass_has(&r->in, "F16x2") || sass_has(&r->in, "BF16x2")) {
        lw_operand halves[2];
        for (uint8_t i = 0; i < 2; i++) {
            sass_operand half = *from;
            half.byte = (uint8_t)(2 * i);
            halves[i] = lw_build_folded(
                r->builder, format == SASS_BF16 ? LW_OP_FTOBF : LW_OP_FTOF, 16,
                (lw_operand[3]){approximate(r, opcode, 32, sass_real(r, &half, format))});
        }
        sass_put_halves(r, to, halves);
        return;
    }
    lw_operand value = approximate(
        r, opcode, width, width == 64 ? double_of_high_word(r, from) : sass_real(r, from, format));
    if (format != SASS_F32)
        sass_put_real(r, to, LW_OP_FTOF, value, format);
    else
        sass_put(r, to, 0, width == 64 ? flush_high_word(r, COMPUTE(r, HIGH, 32, value)) : value);
}

// FCHK: whether a division needs its slow path.
void sass_lower_range_check(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    lw_operand sides[2];
    for (uint32_t i = 0; i < 2; i++)
        sides[i] = sass_float(r, sass_take(r), 32);
    sass_put(
        r, to, 0,
        lw_build_value(r->builder,
                       (lw_op){.opcode = LW_OP_FCHK, .flags = LW_SLOW_PATH_TEST, .source_count = 2},
                       1, sides));
}

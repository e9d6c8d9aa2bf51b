// Conversions between integers and floats, and between the formats of floats.

#include "isa/sass/reader.h"

#include "base/real.h"

static const uint32_t SIGN = 0x80000000, INFINITE = 0x7f800000, LARGEST_BFLOAT = 0x7f7f0000;

sass_format sass_format_of(const sass_instruction *in, uint32_t skipped)
{
    static const char *const names[] = {".F32", ".F16", ".BF16", ".F64"};
    for (size_t at = 0; at < in->modifiers.size; at++)
        for (sass_format format = SASS_F32; format <= SASS_F64; format++)
            if (lw_starts_with(in->modifiers.data + at, names[format]) && !skipped--)
                return format;
    return SASS_F32;
}

lw_operand sass_real(sass_reader *r, const sass_operand *operand, sass_format format)
{
    if (format == SASS_F32 || format == SASS_F64) {
        r->malformed |= operand->byte != 0;
        return sass_float(r, operand, format == SASS_F64 ? 64 : 32);
    }
    lw_operand half = sass_half(r, operand, operand->byte / 2U, format == SASS_BF16);
    return format == SASS_BF16 ? half : COMPUTE(r, FTOF, 32, half);
}

// An integer of more than 53 bits is rounded to odd, so that rounding the double again is as good
// as rounding once.
static lw_operand double_of_integer(sass_reader *r, lw_opcode opcode, lw_operand value)
{
    lw_operand near = lw_build_folded(r->builder, opcode, 64, (lw_operand[3]){value});
    if (lw_built_width(r->builder, value) < 64)
        return near;
    lw_operand spare = lw_build_constant(r->builder, 0x7ff, 64),
               sticky = COMPUTE(r, IADD, 64, COMPUTE(r, AND, 64, value, spare), spare),
               odd = COMPUTE(r, AND, 64, COMPUTE(r, OR, 64, value, sticky),
                             COMPUTE(r, NOT, 64, spare)),
               exact = COMPUTE(r, FLT, 1, COMPUTE(r, FABS, 64, near),
                               lw_build_constant(r->builder, lw_double_bits(0x1p53), 64));
    return COMPUTE(r, SELECT, 64, exact, near,
                   lw_build_folded(r->builder, opcode, 64, (lw_operand[3]){odd}));
}

void sass_put_real(sass_reader *r, const sass_operand *to, lw_opcode opcode, lw_operand value,
                   sass_format format)
{
    static const uint32_t widths[] = {
        [SASS_F32] = 32, [SASS_F16] = 16, [SASS_BF16] = 16, [SASS_F64] = 64};
    if (format == SASS_BF16) {
        value = opcode == LW_OP_FTOF ? value : double_of_integer(r, opcode, value);
        opcode = LW_OP_FTOBF;
    }
    value = sass_arithmetic(r, opcode, widths[format], (lw_operand[3]){value});
    sass_put(r, to, 0, widths[format] == 16 ? COMPUTE(r, ZEXT, 32, value) : value);
}

uint32_t sass_integer_width(const sass_instruction *in, bool *is_signed)
{
    uint32_t type = sass_which(in, (const char *[]){"U2", "S2", "U4", "S4", "U8", "S8", "U16",
                                                    "S16", "U32", "S32", "U64", "S64", NULL});
    *is_signed = type % 2;
    return type == LW_NONE ? 32 : 2U << type / 2;
}

void sass_lower_to_float(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *from = sass_take(r);
    bool is_signed = false;
    uint32_t width = sass_integer_width(&r->in, &is_signed);
    lw_operand value = width == 64 ? sass_pair(r, from) : sass_integer(r, from);
    r->malformed |= from->byte * 8U % width != 0;
    if (width < 32 && !r->malformed)
        value = sass_field(r, value, from->byte * 8U, width, is_signed);
    sass_format format = sass_format_of(&r->in, 0);
    // Integer division starts with this one, so the analysis has to be able to evaluate it.
    if (sass_rounding(&r->in) == LW_ROUNDS_UP && width <= 32 && format == SASS_F32)
        sass_put(r, to, 0,
                 lw_build_folded(r->builder, is_signed ? LW_OP_STOF_UP : LW_OP_UTOF_UP, 32,
                                 (lw_operand[3]){value}));
    else
        sass_put_real(r, to, is_signed ? LW_OP_STOF : LW_OP_UTOF, value, format);
}

lw_operand sass_whole_number(sass_reader *r, lw_operand value)
{
    static const lw_opcode opcodes[] = {LW_OP_FLOOR, LW_OP_CEIL, LW_OP_TRUNC};
    uint32_t which = sass_which(&r->in, (const char *[]){"FLOOR", "CEIL", "TRUNC", NULL});
    return sass_arithmetic(r, which == LW_NONE ? LW_OP_RINT : opcodes[which],
                           lw_built_width(r->builder, value), (lw_operand[3]){value});
}

// NaN gives the top bit, unless .NTZ makes it zero.
void sass_lower_to_integer(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    bool is_signed = false;
    uint32_t width = sass_integer_width(&r->in, &is_signed);
    lw_operand value = sass_real(r, sass_take(r), sass_format_of(&r->in, 0)),
               result = lw_build_folded(r->builder, is_signed ? LW_OP_FTOS : LW_OP_FTOU, width,
                                        (lw_operand[3]){sass_whole_number(r, value)});
    if (!sass_has(&r->in, "NTZ"))
        result = COMPUTE(r, SELECT, width, COMPUTE(r, FEQ, 1, value, value), result,
                         lw_build_constant(r->builder, UINT64_C(1) << (width - 1), width));
    sass_put(r, to, 0,
             width < 32 ? lw_build_folded(r->builder, is_signed ? LW_OP_SEXT : LW_OP_ZEXT, 32,
                                          (lw_operand[3]){result})
                        : result);
}

void sass_lower_round(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    sass_format format = sass_format_of(&r->in, 0);
    lw_operand value = sass_whole_number(r, sass_real(r, sass_take(r), format));
    if (format == SASS_F16 || format == SASS_BF16)
        sass_put_real(r, to, LW_OP_FTOF, value, format);
    else
        sass_put(r, to, 0, value);
}

// F2F names the result's format and then the source's.
void sass_lower_resize(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    sass_put_real(r, to, LW_OP_FTOF, sass_real(r, sass_take(r), sass_format_of(&r->in, 1)),
                  sass_format_of(&r->in, 0));
}

// The source of an F2FP, after .RELU. With .SATFINITE it is brought down to `largest`. NaN stays.
static lw_operand limit_source(sass_reader *r, lw_operand value, uint32_t largest)
{
    if (sass_has(&r->in, "RELU"))
        value = COMPUTE(r, SELECT, 32, COMPUTE(r, FLE, 1, value, WORD(r, 0)), WORD(r, 0), value);
    if (!sass_has(&r->in, "SATFINITE") || largest == INFINITE)
        return value;
    lw_operand over = COMPUTE(r, FLT, 1, WORD(r, largest), COMPUTE(r, FABS, 32, value));
    return COMPUTE(r, SELECT, 32, over,
                   COMPUTE(r, OR, 32, COMPUTE(r, AND, 32, value, WORD(r, SIGN)), WORD(r, largest)),
                   value);
}

// F2FP rounds two floats to halves or bfloat16s, and puts the first above the second. With
// .MERGE_C there is only one, which goes below zeros.
void sass_lower_pack_floats(sass_reader *r)
{
    bool bfloat = sass_has(&r->in, "BF16");
    uint32_t largest = bfloat ? LARGEST_BFLOAT : lw_single_bits(65504);
    const sass_operand *to = sass_take(r);
    lw_operand halves[2] = {[1] = lw_build_constant(r->builder, 0, 16)};
    for (uint32_t i = sass_has(&r->in, "MERGE_C") ? 1 : 2; i--;)
        halves[i] = sass_arithmetic(
            r, bfloat ? LW_OP_FTOBF : LW_OP_FTOF, 16,
            (lw_operand[3]){limit_source(r, sass_float(r, sass_take(r), 32), largest)});
    sass_put_halves(r, to, halves);
}

// A tf32 is a float whose low 13 bits are zeros.
void sass_lower_tensor_float(sass_reader *r)
{
    const uint32_t kept = 0xffffe000;
    const sass_operand *to = sass_take(r);
    lw_operand value = limit_source(r, sass_float(r, sass_take(r), 32), (INFINITE - 1) & kept),
               bits = value;
    if (!sass_has(&r->in, "RZ"))
        bits = COMPUTE(r, IADD, 32, COMPUTE(r, IADD, 32, value, WORD(r, 0xfff)),
                       sass_field(r, value, 13, 1, false));
    bits = COMPUTE(r, SELECT, 32, COMPUTE(r, FEQ, 1, value, value), bits, WORD(r, ~SIGN));
    sass_put(r, to, 0, COMPUTE(r, AND, 32, bits, WORD(r, kept)));
}

// The floats of at most 8 bits, apart from E8.
typedef struct tiny_format {
    const char *name;
    lw_opcode from_float, to_float;
    uint32_t bits; // that each takes in a register
} tiny_format;

// NULL for E8.
static const tiny_format *tiny_format_of(const sass_instruction *in)
{
    static const tiny_format formats[] = {{"E4M3", LW_OP_FTOE4M3, LW_OP_E4M3TOF, 8},
                                          {"E5M2", LW_OP_FTOE5M2, LW_OP_E5M2TOF, 8},
                                          {"E2M3", LW_OP_FTOE2M3, LW_OP_E2M3TOF, 8},
                                          {"E3M2", LW_OP_FTOE3M2, LW_OP_E3M2TOF, 8},
                                          {"E2M1", LW_OP_FTOE2M1, LW_OP_E2M1TOF, 4}};
    for (size_t i = 0; i < LW_COUNT(formats); i++)
        if (sass_has(in, formats[i].name))
            return &formats[i];
    return NULL;
}

// An E8 is only an exponent. It stands for 2 to the power of itself less 127, and 255 is NaN.
static lw_operand exponent_of_float(sass_reader *r, lw_operand value)
{
    lw_operand size = COMPUTE(r, FABS, 32, value), bits = size;
    if (sass_has(&r->in, "RP")) {
        lw_operand above_least = COMPUTE(r, ULT, 1, WORD(r, lw_single_bits(0x1p-127F)), size);
        bits = COMPUTE(r, SELECT, 32, above_least, COMPUTE(r, IADD, 32, size, WORD(r, 0x7fffff)),
                       WORD(r, 0));
    }
    lw_operand exponent = COMPUTE(r, UMIN, 32, COMPUTE(r, SHR, 32, bits, WORD(r, 23)),
                                  WORD(r, sass_has(&r->in, "SATFINITE") ? 254 : 255));
    return COMPUTE(r, SELECT, 32, COMPUTE(r, FEQ, 1, value, value), exponent, WORD(r, 255));
}

static lw_operand float_of_exponent(sass_reader *r, lw_operand exponent)
{
    lw_operand bits = COMPUTE(r, UMAX, 32, COMPUTE(r, SHL, 32, exponent, WORD(r, 23)),
                              WORD(r, lw_single_bits(0x1p-127F)));
    return COMPUTE(r, SELECT, 32, COMPUTE(r, IEQ, 1, exponent, WORD(r, 255)), WORD(r, ~SIGN), bits);
}

// Two floats, or the halves of one register, are rounded and shifted into the last operand from
// below.
void sass_lower_pack_tiny(sass_reader *r)
{
    const tiny_format *tiny = tiny_format_of(&r->in);
    sass_format format = sass_format_of(&r->in, 0);
    uint32_t bits = tiny ? tiny->bits : 8;
    const sass_operand *to = sass_take(r);
    sass_operand sources[2];
    sources[1] = *sass_take(r);
    sources[0] = format == SASS_F32 ? *sass_take(r) : sources[1];
    sources[1].byte = format == SASS_F32 ? 0 : 2;
    lw_operand result = sass_merged(r, sass_take(r), 2 * bits);
    for (uint32_t i = 0; i < 2; i++) {
        lw_operand value = sass_real(r, &sources[i], format);
        value = tiny ? lw_build_folded(r->builder, tiny->from_float, 32,
                                       (lw_operand[3]){limit_source(r, value, INFINITE)})
                     : exponent_of_float(r, value);
        result = sass_insert(r, result, value, i * bits, bits);
    }
    sass_put(r, to, 0, result);
}

// One of two values that lie side by side in an operand.
static lw_operand of_pair(sass_reader *r, const sass_operand *pair, uint32_t which, uint32_t bits)
{
    return sass_field(r, sass_merged(r, pair, 0), which * bits, bits, false);
}

static lw_operand half_of_tiny(sass_reader *r, const sass_operand *pair, uint32_t which)
{
    const tiny_format *tiny = tiny_format_of(&r->in);
    return lw_build_folded(r->builder, tiny->to_float, 16,
                           (lw_operand[3]){of_pair(r, pair, which, tiny->bits)});
}

void sass_lower_unpack_tiny(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *from = sass_take(r);
    lw_operand halves[2];
    for (uint32_t i = 0; i < 2; i++)
        halves[i] = sass_has(&r->in, "E8") ? float_of_exponent(r, of_pair(r, from, i, 8))
                                           : sass_rectify(r, half_of_tiny(r, from, i));
    sass_put_halves(r, to, halves);
}

// Each of two tiny floats is multiplied by its own E8, and becomes a bfloat16.
void sass_lower_unpack_scaled(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *from = sass_take(r), *scales = sass_take(r);
    lw_operand halves[2];
    for (uint32_t i = 0; i < 2; i++) {
        lw_operand value = COMPUTE(r, FMUL, 32, COMPUTE(r, FTOF, 32, half_of_tiny(r, from, i)),
                                   float_of_exponent(r, of_pair(r, scales, i, 8)));
        halves[i] = COMPUTE(r, FTOBF, 16, limit_source(r, value, LARGEST_BFLOAT));
    }
    sass_put_halves(r, to, halves);
}

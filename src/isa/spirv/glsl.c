// GLSL.std.450, by the formulas of its specification.

#include "isa/spirv/reader.h"

#include "base/integer.h"
#include "base/real.h"

#include <spirv/unified1/GLSL.std.450.h>

#define REAL(value) spv_real(r, value, width)
#define DO(opcode, ...) COMPUTE(r, opcode, width, __VA_ARGS__)

typedef struct glsl_row {
    lw_opcode op; // PURE if it has a formula
    const char *shape;
} glsl_row;

// Those that work component by component.
// clang-format off
#define ROW(name, op, shape) [GLSLstd450##name] = {LW_OP_##op, shape}
static const glsl_row rows[GLSLstd450Count] = {
    ROW(Round, RINT, "v"),      ROW(RoundEven, RINT, "v"),  ROW(Trunc, TRUNC, "v"),
    ROW(FAbs, FABS, "v"),       ROW(SAbs, IABS, "v"),       ROW(FSign, PURE, "v"),
    ROW(SSign, PURE, "v"),      ROW(Floor, FLOOR, "v"),     ROW(Ceil, CEIL, "v"),
    ROW(Fract, FRACT, "v"),     ROW(Radians, PURE, "v"),    ROW(Degrees, PURE, "v"),
    ROW(Sin, SIN, "v"),         ROW(Cos, COS, "v"),         ROW(Tan, TAN, "v"),
    ROW(Asin, ASIN, "v"),       ROW(Acos, ACOS, "v"),       ROW(Atan, ATAN, "v"),
    ROW(Sinh, SINH, "v"),       ROW(Cosh, COSH, "v"),       ROW(Tanh, TANH, "v"),
    ROW(Asinh, ASINH, "v"),     ROW(Acosh, ACOSH, "v"),     ROW(Atanh, ATANH, "v"),
    ROW(Atan2, ATAN2, "vv"),    ROW(Pow, POW, "vv"),        ROW(Exp, EXP, "v"),
    ROW(Log, LOG, "v"),         ROW(Exp2, EXP2, "v"),       ROW(Log2, LOG2, "v"),
    ROW(Sqrt, SQRT, "v"),       ROW(InverseSqrt, RSQRT, "v"),
    ROW(FMin, FMIN, "vv"),      ROW(FMax, FMAX, "vv"),      ROW(FClamp, PURE, "vvv"),
    ROW(NMin, FMIN, "vv"),      ROW(NMax, FMAX, "vv"),      ROW(NClamp, PURE, "vvv"),
    ROW(UMin, UMIN, "vv"),      ROW(UMax, UMAX, "vv"),      ROW(UClamp, PURE, "vvv"),
    ROW(SMin, SMIN, "vv"),      ROW(SMax, SMAX, "vv"),      ROW(SClamp, PURE, "vvv"),
    ROW(FMix, PURE, "vvv"),     ROW(Step, PURE, "vv"),      ROW(SmoothStep, PURE, "vvv"),
    ROW(Fma, FMA, "vvv"),       ROW(Ldexp, PURE, "vv"),     ROW(FindILsb, PURE, "v"),
    ROW(FindSMsb, PURE, "v"),   ROW(FindUMsb, MSB, "v"),
};
// clang-format on

// LDEXP takes an exponent of 32 bits.
static lw_operand exponent_word(spv_reader *r, lw_operand exponent)
{
    uint32_t width = spv_width(r, exponent);
    if (width > 32)
        exponent =
            DO(SMIN, DO(SMAX, exponent, lw_build_constant(r->builder, (uint64_t)INT32_MIN, width)),
               lw_build_constant(r->builder, INT32_MAX, width));
    return width == 32 ? exponent : COMPUTE(r, SEXT, 32, exponent);
}

static lw_operand formula(spv_reader *r, const lw_operand *x, uint32_t width)
{
    uint32_t from = spv_width(r, x[0]);
    switch (r->row.number) {
    case GLSLstd450FSign: {
        lw_operand above = DO(UTOF, COMPUTE(r, FLT, 1, REAL(0), x[0]));
        return DO(FSUB, above, DO(UTOF, COMPUTE(r, FLT, 1, x[0], REAL(0))));
    }
    case GLSLstd450SSign:
        return DO(SMIN, DO(SMAX, x[0], lw_build_constant(r->builder, UINT64_MAX, width)),
                  lw_build_constant(r->builder, 1, width));
    case GLSLstd450Ldexp:
        return DO(LDEXP, x[0], exponent_word(r, x[1]));
    case GLSLstd450Radians:
        return DO(FMUL, x[0], REAL(LW_TURN / 360));
    case GLSLstd450Degrees:
        return DO(FMUL, x[0], REAL(360 / LW_TURN));
    case GLSLstd450UClamp:
        return DO(UMIN, DO(UMAX, x[0], x[1]), x[2]);
    case GLSLstd450SClamp:
        return DO(SMIN, DO(SMAX, x[0], x[1]), x[2]);
    case GLSLstd450FMix:
        return DO(FMA, x[1], x[2], DO(FMUL, x[0], DO(FSUB, REAL(1), x[2])));
    case GLSLstd450Step:
        return DO(UTOF, COMPUTE(r, FLEU, 1, x[0], x[1]));
    case GLSLstd450SmoothStep: {
        lw_operand range = DO(FSUB, x[1], x[0]),
                   t = DO(SATURATE, DO(FDIV, DO(FSUB, x[2], x[0]), range)), square = DO(FMUL, t, t);
        return DO(FMUL, square, DO(FMA, t, REAL(-2), REAL(3)));
    }
    case GLSLstd450FindILsb:
        return DO(MSB, COMPUTE(r, AND, from, x[0], COMPUTE(r, INEG, from, x[0])));
    case GLSLstd450FindSMsb:
        return DO(
            MSB, COMPUTE(r, XOR, from, x[0],
                         COMPUTE(r, SAR, from, x[0], lw_build_constant(r->builder, from - 1, 32))));
    default:
        return DO(FMIN, DO(FMAX, x[0], x[1]), x[2]);
    }
}

// It has the sign of `x` even when it is zero, as it is for an infinity.
static lw_operand fraction_of(spv_reader *r, lw_operand x, lw_operand whole)
{
    uint32_t width = spv_width(r, x);
    lw_operand sign = DO(AND, x, lw_build_constant(r->builder, UINT64_C(1) << (width - 1), width)),
               is_whole = COMPUTE(r, FEQ, 1, x, whole);
    return DO(SELECT, is_whole, sign, DO(FSUB, x, whole));
}

// Modf and Frexp give their second part through a pointer, or after the first.
static void lower_split(spv_reader *r, bool is_modf)
{
    const spv_value *value = spv_next_value(r), *pointer = spv_more(r) ? spv_next_pointer(r) : NULL;
    uint32_t count = value->count, width = value->type->width;
    if (!width || (pointer && pointer->pointee->scalars != count))
        spv_fail(r, "has operands that do not fit its result type");
    const spv_type *second = pointer ? pointer->pointee : r->type;
    if (!pointer && second->kind == SPV_STRUCT && second->length == 2)
        second = second->members[1].type;
    lw_operand *parts = spv_new_scalars(r, 2 * (uint64_t)count);
    for (uint32_t i = 0; parts && i < count; i++) {
        lw_operand x = value->scalars[i];
        parts[count + i] =
            is_modf ? DO(TRUNC, x) : COMPUTE(r, EXPONENT, second->width ? second->width : 32, x);
        parts[i] = is_modf ? fraction_of(r, x, parts[count + i]) : DO(SIGNIFICAND, x);
    }
    if (parts && pointer)
        spv_store(r, pointer, pointer->pointee, parts + count);
    spv_define(r, parts, pointer ? count : 2 * count);
}

typedef struct packing {
    uint32_t count;
    bool is_signed;
    double scale; // 0 for halves
} packing;

static packing packing_of(uint32_t instruction)
{
    switch (instruction) {
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450UnpackSnorm4x8:
        return (packing){4, true, 127};
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450UnpackUnorm4x8:
        return (packing){4, false, 255};
    case GLSLstd450PackSnorm2x16:
    case GLSLstd450UnpackSnorm2x16:
        return (packing){2, true, 32767};
    case GLSLstd450PackUnorm2x16:
    case GLSLstd450UnpackUnorm2x16:
        return (packing){2, false, 65535};
    default:
        return (packing){2, false, 0};
    }
}

static void lower_packing(spv_reader *r, uint32_t instruction)
{
    const spv_value *from = spv_next_value(r);
    packing p = packing_of(instruction);
    bool packs = instruction <= GLSLstd450PackHalf2x16;
    uint32_t width = 32, bits = width / p.count;
    if (from->count != (packs ? p.count : 1))
        spv_fail(r, "has operands that do not fit its result type");
    lw_operand *results = spv_new_scalars(r, p.count);
    for (uint32_t i = 0; results && i < p.count; i++) {
        lw_operand start = lw_build_constant(r->builder, (uint64_t)i * bits, 32), x;
        if (packs) {
            x = from->scalars[i];
            if (p.scale != 0)
                x = DO(FTOS, DO(RINT, DO(FMUL, DO(FMIN, DO(FMAX, x, REAL(-p.is_signed)), REAL(1)),
                                         REAL(p.scale))));
            x = DO(ZEXT, spv_convert(r, p.scale != 0 ? LW_OP_ZEXT : LW_OP_FTOF, x, bits));
            results[0] = i ? DO(OR, results[0], DO(SHL, x, start)) : x;
            continue;
        }
        x = COMPUTE(r, ZEXT, bits, DO(SHR, from->scalars[0], start));
        if (p.scale == 0)
            results[i] = DO(FTOF, x);
        else
            results[i] = p.is_signed ? DO(FMAX, DO(FDIV, DO(STOF, x), REAL(p.scale)), REAL(-1))
                                     : DO(FDIV, DO(UTOF, x), REAL(p.scale));
    }
    spv_define(r, results, packs ? 1 : p.count);
}

static lw_operand dot(spv_reader *r, const lw_operand *a, const lw_operand *b, uint32_t count)
{
    uint32_t width = spv_width(r, a[0]);
    lw_operand sum = DO(FMUL, a[0], b[0]);
    for (uint32_t i = 1; i < count; i++)
        sum = DO(FMA, a[i], b[i], sum);
    return sum;
}

// eta * I - (eta * dot(N, I) + sqrt(k)) * N, or zero past the critical angle.
static void refract(spv_reader *r, const lw_operand *const v[3], uint32_t count, lw_operand *out)
{
    uint32_t width = spv_width(r, v[0][0]);
    lw_operand eta = DO(FTOF, v[2][0]), along = dot(r, v[1], v[0], count),
               sine = DO(FSUB, REAL(1), DO(FMUL, along, along)),
               k = DO(FSUB, REAL(1), DO(FMUL, DO(FMUL, eta, eta), sine)),
               scale = DO(FNEG, DO(FMA, eta, along, DO(SQRT, k))),
               reflects = COMPUTE(r, FLT, 1, k, REAL(0));
    for (uint32_t i = 0; i < count; i++)
        out[i] = DO(SELECT, reflects, REAL(0), DO(FMA, scale, v[1][i], DO(FMUL, eta, v[0][i])));
}

static void lower_geometry(spv_reader *r, uint32_t instruction)
{
    static const uint32_t operands[] = {1, 2, 2, 1, 3, 2, 3}; // from Length to Refract
    const spv_value *first = spv_next_value(r);
    const lw_operand *v[3] = {first->scalars, first->scalars, first->scalars};
    uint32_t count = first->count, width = first->type->width;
    bool fits = count && width && (instruction != GLSLstd450Cross || count == 3);
    for (uint32_t i = 1; i < operands[instruction - GLSLstd450Length]; i++) {
        const spv_value *next = spv_next_value(r);
        fits &= next->count == (instruction == GLSLstd450Refract && i == 2 ? 1 : count);
        v[i] = next->scalars;
    }
    if (!fits)
        spv_fail(r, "has operands that do not fit its result type");
    lw_operand *out = spv_new_scalars(r, count), shared = {0};
    if (!out)
        return;
    if (instruction == GLSLstd450Normalize)
        shared = DO(RSQRT, dot(r, v[0], v[0], count));
    else if (instruction == GLSLstd450FaceForward)
        shared = COMPUTE(r, FLT, 1, dot(r, v[2], v[1], count), REAL(0));
    else if (instruction == GLSLstd450Reflect)
        shared = DO(FMUL, dot(r, v[1], v[0], count), REAL(-2));
    for (uint32_t i = 0; i < count; i++) {
        out[i] = v[0][i];
        if (instruction == GLSLstd450Distance)
            out[i] = DO(FSUB, v[0][i], v[1][i]);
        else if (instruction == GLSLstd450Cross)
            out[i] = DO(FMA, v[0][(i + 1) % 3], v[1][(i + 2) % 3],
                        DO(FNEG, DO(FMUL, v[1][(i + 1) % 3], v[0][(i + 2) % 3])));
        else if (instruction == GLSLstd450Normalize)
            out[i] = DO(FMUL, v[0][i], shared);
        else if (instruction == GLSLstd450FaceForward)
            out[i] = DO(SELECT, shared, v[0][i], DO(FNEG, v[0][i]));
        else if (instruction == GLSLstd450Reflect)
            out[i] = DO(FMA, shared, v[1][i], v[0][i]);
    }
    if (instruction == GLSLstd450Refract)
        refract(r, v, count, out);
    if (instruction <= GLSLstd450Distance)
        out[0] = DO(SQRT, dot(r, out, out, count));
    spv_define(r, out, instruction <= GLSLstd450Distance ? 1 : count);
}

// The determinant of the columns and rows in two masks, by Laplace's expansion.
static lw_operand minor_of(spv_reader *r, const spv_value *matrix, uint32_t columns, uint32_t kept)
{
    uint32_t width = matrix->type->width, term = 0;
    const lw_operand *column =
        matrix->scalars + (size_t)__builtin_ctz(columns) * matrix->type->length;
    lw_operand sum = column[__builtin_ctz(kept)];
    for (uint32_t rest = kept; rest && kept & (kept - 1); rest &= rest - 1, term++) {
        uint32_t row = (uint32_t)__builtin_ctz(rest);
        lw_operand below = minor_of(r, matrix, columns & (columns - 1), kept & ~(1U << row));
        sum = term ? DO(FMA, term % 2 ? DO(FNEG, column[row]) : column[row], below, sum)
                   : DO(FMUL, column[row], below);
    }
    return sum;
}

static void lower_square(spv_reader *r, bool inverts)
{
    const spv_value *matrix = spv_next_value(r);
    uint32_t size = matrix->type->length, width = matrix->type->width,
             all = (uint32_t)lw_low_bits(size);
    if (matrix->type->kind != SPV_MATRIX || size < 2 || size > 4 || matrix->count != size * size)
        spv_fail(r, "has an operand that is not a square matrix");
    lw_operand *out = spv_new_scalars(r, matrix->count);
    if (!out)
        return;
    out[0] = minor_of(r, matrix, all, all);
    lw_operand scale = inverts ? DO(FDIV, REAL(1), out[0]) : out[0];
    for (uint32_t i = 0; inverts && i < matrix->count; i++) {
        lw_operand cofactor = minor_of(r, matrix, all & ~(1U << i % size), all & ~(1U << i / size));
        out[i] = DO(FMUL, (i % size + i / size) % 2 ? DO(FNEG, cofactor) : cofactor, scale);
    }
    spv_define(r, out, inverts ? matrix->count : 1);
}

void spv_lower_glsl(spv_reader *r, uint32_t instruction)
{
    r->row.number = instruction;
    if (instruction < GLSLstd450Count && rows[instruction].shape) {
        r->row.formula = rows[instruction].op == LW_OP_PURE ? formula : NULL;
        spv_lower_as(r, spv_lower_each, rows[instruction].op, rows[instruction].shape);
    } else if (instruction == GLSLstd450Modf || instruction == GLSLstd450ModfStruct ||
               instruction == GLSLstd450Frexp || instruction == GLSLstd450FrexpStruct) {
        lower_split(r, instruction <= GLSLstd450ModfStruct);
    } else if (instruction == GLSLstd450PackDouble2x32 ||
               instruction == GLSLstd450UnpackDouble2x32) {
        spv_lower_bitcast(r);
    } else if (instruction >= GLSLstd450PackSnorm4x8 && instruction <= GLSLstd450UnpackUnorm4x8) {
        lower_packing(r, instruction);
    } else if (instruction >= GLSLstd450Length && instruction <= GLSLstd450Refract) {
        lower_geometry(r, instruction);
    } else if (instruction == GLSLstd450Determinant || instruction == GLSLstd450MatrixInverse) {
        lower_square(r, instruction == GLSLstd450MatrixInverse);
    } else if (instruction >= GLSLstd450InterpolateAtCentroid &&
               instruction <= GLSLstd450InterpolateAtOffset) {
        spv_lower_as(r, spv_lower_load, LW_OP_LOAD, ".");
    } else {
        spv_lower_unknown(r);
    }
}

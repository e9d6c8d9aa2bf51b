// Arithmetic in a shader's rounding and flush modes, as SPV_KHR_float_controls defines them.

#include "ir/ir.h"

#include "base/real.h"

#include <fenv.h>

uint32_t lw_float_modes_of_width(uint32_t width)
{
    switch (width) {
    case 16:
        return LW_FLUSH_16 | LW_TOWARD_ZERO_16;
    case 32:
        return LW_FLUSH_32 | LW_TOWARD_ZERO_32;
    case 64:
        return LW_FLUSH_64 | LW_TOWARD_ZERO_64;
    default:
        return 0;
    }
}

static uint64_t flushed(uint64_t bits, uint32_t width, uint32_t float_modes)
{
    if (!(float_modes & lw_float_modes_of_width(width) & (LW_FLUSH_16 | LW_FLUSH_32 | LW_FLUSH_64)))
        return bits;
    uint64_t sign = UINT64_C(1) << (width - 1), infinity = lw_real_bits(__builtin_inf(), width);
    return bits & infinity ? bits : bits & sign;
}

static bool is_real_source(uint32_t opcode, uint32_t index)
{
    return opcode != LW_OP_UTOF && opcode != LW_OP_STOF && (opcode != LW_OP_LDEXP || index == 0);
}

static bool has_real_result(uint32_t opcode)
{
    return opcode != LW_OP_FTOU && opcode != LW_OP_FTOS && opcode != LW_OP_EXPONENT;
}

// The other operations are exact, or are only promised to within some units in the last place.
static bool is_correctly_rounded(uint32_t opcode)
{
    switch (opcode) {
    case LW_OP_FADD:
    case LW_OP_FSUB:
    case LW_OP_FMUL:
    case LW_OP_FMA:
    case LW_OP_FDIV:
    case LW_OP_FRACT:
    case LW_OP_FTOF:
    case LW_OP_UTOF:
    case LW_OP_STOF:
    case LW_OP_LDEXP:
    case LW_OP_SQRT:
        return true;
    default:
        return false;
    }
}

static int direction_of(const lw_op *op, uint32_t float_modes, uint32_t width)
{
    if (op->method == LW_METHOD_APPLY) {
        if (op->flags & (LW_ROUNDS_DOWN | LW_ROUNDS_UP))
            return op->flags & LW_ROUNDS_DOWN ? FE_DOWNWARD : FE_UPWARD;
        return op->flags & LW_ROUNDS_TO_ZERO ? FE_TOWARDZERO : FE_TONEAREST;
    }
    uint32_t toward_zero = LW_TOWARD_ZERO_16 | LW_TOWARD_ZERO_32 | LW_TOWARD_ZERO_64;
    return is_correctly_rounded(op->opcode) &&
                   float_modes & toward_zero & lw_float_modes_of_width(width)
               ? FE_TOWARDZERO
               : FE_TONEAREST;
}

// Two roundings in one direction are as good as one, so the work is done in doubles.
static uint64_t round_in_direction(int direction, uint32_t opcode, uint32_t width,
                                   uint32_t source_width, uint64_t sources[3])
{
    uint64_t result = 0;
    for (uint32_t i = 0; i < 3; i++)
        if (is_real_source(opcode, i))
            sources[i] = lw_double_bits(lw_real_value(sources[i], source_width));
    fesetround(direction);
    lw_evaluate(opcode, 64, is_real_source(opcode, 0) ? 64 : source_width, sources, &result);
    result = lw_real_bits(lw_double(result), width);
    fesetround(FE_TONEAREST);
    return result;
}

bool lw_evaluate_in_modes(const lw_op *op, uint32_t float_modes, uint32_t width,
                          uint32_t source_width, const uint64_t sources[3], uint64_t *result)
{
    uint32_t opcode = op->method == LW_METHOD_APPLY ? op->combiner : op->opcode;
    if (!lw_opcodes[opcode].real || !width || !source_width)
        return lw_evaluate(opcode, width, source_width, sources, result);
    uint64_t own[3];
    for (uint32_t i = 0; i < 3; i++)
        own[i] =
            is_real_source(opcode, i) ? flushed(sources[i], source_width, float_modes) : sources[i];
    int direction = direction_of(op, float_modes, width);
    if (direction == FE_TONEAREST)
        lw_evaluate(opcode, width, source_width, own, result);
    else
        *result = round_in_direction(direction, opcode, width, source_width, own);
    if (has_real_result(opcode))
        *result = flushed(*result, width, float_modes);
    return true;
}

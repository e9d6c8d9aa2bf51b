// Converts between doubles and the floating-point formats of 16 bits or fewer.

#include "base/real.h"

#include <math.h>
#include <stdlib.h>

typedef struct layout {
    int fraction, exponent; // bits
    uint32_t largest;
} layout;

static const layout layouts[] = {
    [LW_HALF] = {10, 5, 0x7bff}, [LW_BFLOAT16] = {7, 8, 0x7f7f}, [LW_E4M3] = {3, 4, 0x7e},
    [LW_E5M2] = {2, 5, 0x7b},    [LW_E2M3] = {3, 2, 0x1f},       [LW_E3M2] = {2, 3, 0x1f},
    [LW_E2M1] = {1, 2, 0x7},
};

static double power_of_two(int exponent)
{
    return lw_double((uint64_t)(exponent + 1023) << 52);
}

double lw_small_value(uint32_t bits, lw_small_format format)
{
    const layout *l = &layouts[format];
    uint32_t sign = 1U << (l->fraction + l->exponent), size = bits & (sign - 1),
             one = 1U << l->fraction;
    int field = (int)(size >> l->fraction), least = 2 - (1 << (l->exponent - 1));
    double value = (field ? size % one + one : size) *
                   power_of_two(least + (field ? field - 1 : 0) - l->fraction);
    if (size > l->largest)
        value = size == l->largest + 1 && format != LW_E4M3 ? INFINITY : NAN;
    return bits & sign ? -value : value;
}

// llrint follows the rounding mode. The code that compilers put in place of rint does not.
uint32_t lw_small_bits(double value, lw_small_format format)
{
    const layout *l = &layouts[format];
    uint32_t sign = 1U << (l->fraction + l->exponent);
    if (isnan(value))
        return sign - 1;
    sign = signbit(value) ? sign : 0;
    int least = 2 - (1 << (l->exponent - 1)),
        exponent = (int)(lw_double_bits(value) >> 52 & 0x7ff) - 1023;
    exponent = exponent < least ? least : exponent;
    if (exponent <= 1 << (l->exponent - 1)) {
        uint32_t size = (uint32_t)((exponent - least) << l->fraction) +
                        (uint32_t)llabs(llrint(value * power_of_two(l->fraction - exponent)));
        if (size <= l->largest)
            return sign | size;
    }
    // A mode that rounds toward zero stops at the largest number.
    bool infinite = (format == LW_HALF || format == LW_BFLOAT16) &&
                    (isinf(value) || llrint(copysign(0.75, value)));
    return sign | (l->largest + infinite);
}

double lw_real_value(uint64_t bits, uint32_t width)
{
    return width == 64   ? lw_double(bits)
           : width == 32 ? lw_single((uint32_t)bits)
                         : lw_small_value((uint32_t)bits, LW_HALF);
}

uint64_t lw_real_bits(double value, uint32_t width)
{
    return width == 64   ? lw_double_bits(value)
           : width == 32 ? lw_single_bits((float)value)
                         : lw_small_bits(value, LW_HALF);
}

int lw_exponent(double value)
{
    int exponent = 0;
    return isfinite(frexp(value, &exponent)) ? exponent : 0;
}

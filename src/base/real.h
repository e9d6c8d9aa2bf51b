// Floating-point numbers as bits, and the narrow formats that C lacks.
#ifndef LW_BASE_REAL_H
#define LW_BASE_REAL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/// A full turn in radians, which is 2 pi.
#define LW_TURN 6.283185307179586476925

typedef enum lw_small_format {
    LW_HALF,
    LW_BFLOAT16,
    LW_E4M3,
    LW_E5M2,
    LW_E2M3, // this and the next two have no infinity and no NaN
    LW_E3M2,
    LW_E2M1,
} lw_small_format;

static inline float lw_single(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double lw_double(uint64_t bits)
{
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/// The bits of a float. Every NaN becomes NVIDIA's canonical NaN, so that results do not depend on
/// how the host's CPU propagates NaNs.
static inline uint32_t lw_single_bits(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return value == value ? bits : 0x7fffffff;
}

static inline uint64_t lw_double_bits(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return value == value ? bits : UINT64_C(0xfff8000000000000);
}

/// The least float that is no less than `value`, which is a whole number.
static inline float lw_float_above(double value)
{
    float near = (float)value;
    return near < value ? lw_single(lw_single_bits(near) + (near < 0 ? UINT32_MAX : 1)) : near;
}

static inline uint64_t lw_saturate_unsigned(double value, uint32_t width)
{
    double limit = 2 * (double)(UINT64_C(1) << (width - 1));
    return value >= limit ? UINT64_MAX : value > 0 ? (uint64_t)value : 0;
}

static inline uint64_t lw_saturate_signed(double value, uint32_t width)
{
    uint64_t limit = UINT64_C(1) << (width - 1);
    if (value >= (double)limit)
        return limit - 1;
    return value > -(double)limit ? (uint64_t)(int64_t)value : value < 0 ? 0 - limit : 0;
}

/// Models NVIDIA's FCHK: whether a quotient, or a step toward it, might leave the normal range.
/// NVIDIA does not publish FCHK's exact limits.
static inline bool lw_division_is_unusual(uint32_t dividend, uint32_t divisor)
{
    int a = (int)(dividend >> 23 & 0xff) - 127, b = (int)(divisor >> 23 & 0xff) - 127;
    return a <= -103 || a >= 128 || b <= -126 || b >= 125 || a - b <= -125 || a - b >= 127;
}

/// lw_small_bits for a format of 16 bits, rounding to nearest, in a form that vectorises. Adding a
/// far larger power of two rounds the number to the format's precision, and leaves its significand
/// in the low bits.
static inline uint32_t lw_nearest_in_16_bits(double value, uint64_t fraction_bits,
                                             double least_normal, double too_large)
{
    double magnitude = __builtin_fabs(value), size = magnitude < too_large ? magnitude : too_large;
    uint64_t exponent = lw_double_bits(size > least_normal ? size : least_normal) >> 52,
             significand =
                 lw_double_bits(size + lw_double((exponent + 52 - fraction_bits) << 52)) & 0xfff,
             field = exponent - (lw_double_bits(least_normal) >> 52),
             sign = lw_double_bits(value) >> 63 << 15;
    return value == value ? (uint32_t)(sign | ((field << fraction_bits) + significand)) : 0x7fff;
}

static inline uint32_t lw_nearest_half(double value)
{
    return lw_nearest_in_16_bits(value, 10, 0x1p-14, 0x1p16);
}

static inline uint32_t lw_nearest_bfloat16(double value)
{
    return lw_nearest_in_16_bits(value, 7, 0x1p-126, 0x1p128);
}

/// Computes a * b + c for floats of at most 32 bits, rounded to odd, so that rounding it again
/// gives the correctly rounded result.
///
/// The product is exact, and Knuth's two-sum gives the error of the sum. An inexact sum is moved to
/// its odd neighbour (Boldo and Melquiond, "Emulation of a FMA and correctly rounded sums").
static inline double lw_fma_odd(double a, double b, double c)
{
    double product = a * b, sum = product + c, part = sum - product,
           error = (product - (sum - part)) + (c - part);
    uint64_t is_inexact = (uint64_t)(__builtin_fabs(error) > 0),
             is_too_large = is_inexact & (uint64_t)((error > 0) != (sum > 0));
    return lw_double((lw_double_bits(sum) - is_too_large) | is_inexact);
}

double lw_small_value(uint32_t bits, lw_small_format format);
/// Rounds in the current rounding mode. Formats of 8 bits or fewer saturate, and a format with no
/// NaN turns a NaN into its largest number.
uint32_t lw_small_bits(double value, lw_small_format format);
/// For 16, 32 or 64 bits.
double lw_real_value(uint64_t bits, uint32_t width);
uint64_t lw_real_bits(double value, uint32_t width);
/// The exponent that frexp gives.
int lw_exponent(double value);

#endif

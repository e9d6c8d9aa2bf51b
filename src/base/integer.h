// Integer arithmetic that C lacks.
#ifndef LW_BASE_INTEGER_H
#define LW_BASE_INTEGER_H

#include <stdint.h>

/// Everything divides 0, so lw_gcd(0, n) is n.
static inline uint64_t lw_gcd(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline uint64_t lw_magnitude(int64_t a)
{
    return a < 0 ? 0 - (uint64_t)a : (uint64_t)a;
}

/// Rounds down. `divisor` is positive.
static inline int64_t lw_floor_divide(int64_t a, int64_t divisor)
{
    return a / divisor - (a % divisor < 0);
}

/// The largest power of two that divides `a`; 0 for 0.
static inline uint64_t lw_lowest_bit(uint64_t a)
{
    return a & (0 - a);
}

#endif

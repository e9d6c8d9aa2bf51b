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

/// Division that never traps: dividing by 0 gives all ones, and overflow wraps.
static inline uint64_t lw_signed_quotient(int64_t a, int64_t b)
{
    if (b == 0)
        return UINT64_MAX;
    return b == -1 ? 0 - (uint64_t)a : (uint64_t)(a / b);
}

/// The remainder with the sign of `b`, or 0 if `b` is 0.
static inline uint64_t lw_signed_modulo(int64_t a, int64_t b)
{
    if (b == 0 || b == -1)
        return 0;
    int64_t rest = a % b;
    return (uint64_t)(rest && (rest < 0) != (b < 0) ? rest + b : rest);
}

/// A mask of the low `count` bits, up to 64.
static inline uint64_t lw_low_bits(uint32_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/// Hashes an integer, with the finaliser of Steele, Lea and Flood's SplitMix.
static inline uint64_t lw_scramble(uint64_t a)
{
    a = (a ^ a >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    a = (a ^ a >> 27) * UINT64_C(0x94d049bb133111eb);
    return a ^ a >> 31;
}

/// The high word of a + b + c, in a form that vectorises well.
static inline uint32_t lw_carry(uint32_t a, uint32_t b, uint32_t c)
{
    return (uint32_t)(a + b < a) + (a + b + c < c);
}

/// The largest power of two that divides `a`; 0 for 0.
static inline uint64_t lw_lowest_bit(uint64_t a)
{
    return a & (0 - a);
}

static inline uint32_t lw_reverse_word(uint32_t a)
{
    a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
    a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
    return __builtin_bswap32((a & 0x0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f));
}

/// NVIDIA's PRMT: each of the selector's four nibbles picks a byte, or if its top bit is set, that
/// byte's sign.
static inline uint32_t lw_permute_bytes(uint64_t bytes, uint32_t selector)
{
    uint32_t result = 0;
    for (uint32_t i = 0; i < 4; i++, selector >>= 4) {
        uint32_t byte = bytes >> (selector & 7) * 8 & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
    }
    return result;
}

#endif

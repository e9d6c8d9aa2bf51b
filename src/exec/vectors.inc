// Operations on a slot's 32 lanes that compilers do not vectorise well by themselves, each for
// AVX-512, for AVX2 and for any processor. This file is part of steps.inc.

#if defined __AVX512F__
#include <immintrin.h>
#define VECTOR_LANES 16
#define SIMD(name) _mm512_##name
typedef __m512i simd;
#elif defined __AVX2__
#include <immintrin.h>
#define VECTOR_LANES 8
#define SIMD(name) _mm256_##name
typedef __m256i simd;
#else
#define VECTOR_LANES 4
#endif

#define VECTORS (LW_CHUNK_LANES / VECTOR_LANES)
#define UNROLLED _Pragma("GCC unroll 16")
#define EACH(lane) for (int lane = 0; lane < LW_CHUNK_LANES; lane++)
#define EACH_VECTOR(i) UNROLLED for (size_t i = 0; i < VECTORS; i++)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE static __attribute__((noinline))

// Values that are moved as these stay in registers, where a loop over lanes becomes a copy through
// the stack.
typedef uint32_t vector __attribute__((vector_size(4 * VECTOR_LANES), aligned(1), may_alias));

ALWAYS_INLINE vector vector_at(const void *words, size_t i)
{
    return ((const vector *)words)[i];
}

// A bit for each lane whose word is odd, as a true boolean or a mask is.
ALWAYS_INLINE uint32_t lane_bits(const uint32_t *truths)
{
    uint32_t bits = 0;
#if defined __AVX512F__
    bits = _mm512_kunpackw(_mm512_test_epi32_mask((simd)vector_at(truths, 1), SIMD(set1_epi32)(1)),
                           _mm512_test_epi32_mask((simd)vector_at(truths, 0), SIMD(set1_epi32)(1)));
#elif defined __AVX2__
    EACH_VECTOR (i)
        bits |= (uint32_t)_mm256_movemask_ps((__m256)(vector_at(truths, i) << 31)) << 8 * i;
#else
    EACH (lane)
        bits |= (truths[lane] & 1) << lane;
#endif
    return bits;
}

// Turns a bit for each lane into a word of all ones or all zeros for each lane.
ALWAYS_INLINE void expand_mask(uint32_t *restrict mask, uint32_t bits)
{
#ifdef __AVX512F__
    EACH_VECTOR (i)
        ((vector *)mask)[i] = (vector)_mm512_movm_epi32((__mmask16)(bits >> 16 * i));
#else
#define FOUR(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
    static const uint32_t each[] = {FOUR(0),  FOUR(4),  FOUR(8),  FOUR(12),
                                    FOUR(16), FOUR(20), FOUR(24), FOUR(28)};
    EACH (lane)
        mask[lane] = (bits & each[lane]) == each[lane] ? UINT32_MAX : 0;
#endif
}

ALWAYS_INLINE bool any_set(const uint32_t *words)
{
    vector all = {0};
    EACH_VECTOR (i)
        all |= vector_at(words, i);
#if defined __AVX512F__
    return _mm512_test_epi32_mask((simd)all, (simd)all);
#elif defined __AVX2__
    return !_mm256_testz_si256((simd)all, (simd)all);
#else
    return all[0] | all[1] | all[2] | all[3];
#endif
}

ALWAYS_INLINE bool any_set_in(const uint32_t *words, uint32_t lanes)
{
#ifdef __AVX512F__
    simd low = (simd)vector_at(words, 0), high = (simd)vector_at(words, 1);
    return _mm512_kunpackw(_mm512_test_epi32_mask(high, high), _mm512_test_epi32_mask(low, low)) &
           lanes;
#else
    uint32_t kept[LW_CHUNK_LANES];
    expand_mask(kept, lanes);
    EACH (lane)
        kept[lane] &= words[lane];
    return any_set(kept);
#endif
}

// Writes a result to the lanes of a mask. Guards and divergence take effect only here.
ALWAYS_INLINE void write_masked(lw_warp *w, uint32_t slot, const void *values, uint32_t mask_slot)
{
    vector *to = (vector *)lw_slot(w, slot);
    const vector *from = values, *mask = (const vector *)lw_slot(w, mask_slot);
    if (__builtin_expect(w->full, true))
        EACH_VECTOR (i)
            to[i] = from[i];
    else
        EACH_VECTOR (i)
            to[i] = (from[i] & mask[i]) | (to[i] & ~mask[i]);
}

// Gives each lane the word of the lane that `from` names, modulo 32.
ALWAYS_INLINE void permute_lanes(uint32_t *restrict out, const uint32_t *words,
                                 const uint32_t *from)
{
#ifdef __AVX512F__
    EACH_VECTOR (i)
        ((vector *)out)[i] = (vector)_mm512_permutex2var_epi32(
            (simd)vector_at(words, 0), (simd)vector_at(from, i), (simd)vector_at(words, 1));
#else
    EACH (lane)
        out[lane] = words[from[lane] % LW_CHUNK_LANES];
#endif
}

// One lane for each different key. The lanes outside `lanes` must have the key of its first lane.
ALWAYS_INLINE uint32_t distinct_lanes(const uint32_t *keys, uint32_t lanes)
{
#ifdef __AVX512F__
    (void)lanes;
    // A lane's word is 0 here unless an earlier lane of its half has its key.
    simd in_low = _mm512_conflict_epi32((simd)vector_at(keys, 0)),
         in_high = _mm512_conflict_epi32((simd)vector_at(keys, 1)), nearest = SIMD(set1_epi32)(1);
    UNROLLED for (int lane = 0; lane < VECTOR_LANES; lane++) nearest =
        _mm512_min_epu32(nearest, (simd)(vector_at(keys, 1) ^ keys[lane]));
    return _mm512_kunpackw(
        _mm512_mask_testn_epi32_mask(_mm512_test_epi32_mask(nearest, nearest), in_high, in_high),
        _mm512_testn_epi32_mask(in_low, in_low));
#else
    uint32_t firsts = 0;
    LW_EACH_LANE (own, lanes) {
        uint32_t same[LW_CHUNK_LANES];
        EACH (lane)
            same[lane] = keys[lane] == keys[own] ? UINT32_MAX : 0;
        firsts |= UINT32_C(1) << lw_first_lane(lane_bits(same) & lanes);
    }
    return firsts;
#endif
}

// The two words of 64-bit values, joined and split again. In between, the values are in whatever
// order is quickest, so only arithmetic on single lanes may use them.
ALWAYS_INLINE void join_words(uint64_t *restrict out, const uint32_t *low, const uint32_t *high)
{
#ifdef SIMD
    EACH_VECTOR (i) {
        simd a = (simd)vector_at(low, i), b = (simd)vector_at(high, i);
        ((vector *)out)[2 * i] = (vector)SIMD(unpacklo_epi32)(a, b);
        ((vector *)out)[2 * i + 1] = (vector)SIMD(unpackhi_epi32)(a, b);
    }
#else
    EACH (lane)
        out[lane] = low[lane] | (uint64_t)high[lane] << 32;
#endif
}

ALWAYS_INLINE void split_words(uint32_t *restrict low, uint32_t *restrict high, const uint64_t *in)
{
#ifdef SIMD
    typedef float floats __attribute__((vector_size(sizeof(simd))));
    EACH_VECTOR (i) {
        floats a = (floats)vector_at(in, 2 * i), b = (floats)vector_at(in, 2 * i + 1);
        ((vector *)low)[i] = (vector)SIMD(shuffle_ps)(a, b, 0x88);
        ((vector *)high)[i] = (vector)SIMD(shuffle_ps)(a, b, 0xdd);
    }
#else
    EACH (lane) {
        low[lane] = (uint32_t)in[lane];
        high[lane] = (uint32_t)(in[lane] >> 32);
    }
#endif
}

// A quad is four lanes. This reads the 16 bytes for each quad of a vector from its own place:
// quad q's are `distances[4 * q]` bytes from `place`.
ALWAYS_INLINE vector load_quads(const uint8_t *place, const int32_t *distances)
{
#define QUAD(q) _mm_loadu_si128((const __m128i *)(place + distances[4 * (size_t)(q)]))
#if defined __AVX512F__
    return (vector)_mm512_inserti32x4(
        _mm512_inserti32x4(_mm512_castsi256_si512(_mm256_set_m128i(QUAD(1), QUAD(0))), QUAD(2), 2),
        QUAD(3), 3);
#elif defined __AVX2__
    return (vector)_mm256_set_m128i(QUAD(1), QUAD(0));
#else
    return vector_at(place + *distances, 0);
#endif
#undef QUAD
}

// Within each quad, swaps lane i of rows[k] with lane k of rows[i].
ALWAYS_INLINE void transpose_quads(vector rows[4])
{
#ifdef SIMD
    simd a = SIMD(unpacklo_epi32)((simd)rows[0], (simd)rows[1]),
         b = SIMD(unpacklo_epi32)((simd)rows[2], (simd)rows[3]),
         c = SIMD(unpackhi_epi32)((simd)rows[0], (simd)rows[1]),
         d = SIMD(unpackhi_epi32)((simd)rows[2], (simd)rows[3]);
    rows[0] = (vector)SIMD(unpacklo_epi64)(a, b);
    rows[1] = (vector)SIMD(unpackhi_epi64)(a, b);
    rows[2] = (vector)SIMD(unpacklo_epi64)(c, d);
    rows[3] = (vector)SIMD(unpackhi_epi64)(c, d);
#else
    vector old[] = {rows[0], rows[1], rows[2], rows[3]};
    UNROLLED for (int k = 0; k < 4; k++) rows[k] =
        (vector){old[0][k], old[1][k], old[2][k], old[3][k]};
#endif
}

// Turns the half in each lane into a float.
ALWAYS_INLINE void widen_halves(uint32_t *words)
{
#ifdef __AVX512F__
    EACH_VECTOR (i)
        ((vector *)words)[i] =
            (vector)_mm512_cvtph_ps(_mm512_cvtepi32_epi16((simd)vector_at(words, i)));
#else
    EACH (lane) {
        uint32_t size = words[lane] & 0x7fff,
                 normal = (size << 13) + (size < 0x7c00 ? (127 - 15) << 23 : (255 - 31) << 23),
                 denormal = lw_single_bits((float)(int32_t)size * 0x1p-24F);
        words[lane] = (size < 0x400 ? denormal : normal) | (words[lane] & 0x8000) << 16;
    }
#endif
}

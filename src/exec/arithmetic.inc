// Each row of ops.def as a step for sources of 32 bits, and as one for 64. Part of steps.inc.

#define fused fma
#define UNUSED                                                                                     \
    (void)b, (void)c, (void)sa, (void)sb, (void)fa, (void)fb, (void)fc, (void)width,               \
        (void)result_width

#define real(value) lw_single_bits((float)(value))
#define LW_ALU(name, text, sources, cost, value)                                                   \
    static const lw_exec_step *narrow_##name(const lw_exec_step *s, lw_warp *w)                    \
    {                                                                                              \
        const uint32_t *x = lw_slot(w, s->a.low), *y = lw_slot(w, s->b.low),                       \
                       *z = lw_slot(w, s->c.low);                                                  \
        const uint32_t width = 32, result_width = 32,                                              \
                       result_mask = LW_OP_##name == LW_OP_NOT || LW_OP_##name == LW_OP_ZEXT       \
                                         ? s->result_mask                                          \
                                         : UINT32_MAX;                                             \
        uint32_t out[LW_CHUNK_LANES];                                                              \
        EACH (lane) {                                                                              \
            uint32_t a = x[lane], b = y[lane], c = z[lane];                                        \
            int32_t sa = (int32_t)a, sb = (int32_t)b;                                              \
            float fa = lw_single(a), fb = lw_single(b), fc = lw_single(c);                         \
            UNUSED;                                                                                \
            out[lane] = (uint32_t)(value)&result_mask;                                             \
        }                                                                                          \
        write_masked(w, s->to.low, LW_OP_##name == LW_OP_MOV ? x : out, s->mask);                  \
        return s + 1;                                                                              \
    }
#define LW_FPU LW_ALU
#define LW_OP(...)
#include "ir/ops.def"
#undef real

#define JOIN(to, value) join_words(to, lw_slot(w, (value).low), lw_slot(w, (value).high))
#define real(value) lw_double_bits((double)(value))
#define LW_ALU(name, text, sources, cost, value)                                                   \
    static const lw_exec_step *wide_##name(const lw_exec_step *s, lw_warp *w)                      \
    {                                                                                              \
        const uint32_t width = 64, result_width = 64;                                              \
        uint64_t x[LW_CHUNK_LANES], y[LW_CHUNK_LANES], z[LW_CHUNK_LANES], out[LW_CHUNK_LANES];     \
        uint32_t low[LW_CHUNK_LANES], high[LW_CHUNK_LANES];                                        \
        JOIN(x, s->a), JOIN(y, s->b), JOIN(z, s->c);                                               \
        EACH (lane) {                                                                              \
            uint64_t a = x[lane], b = y[lane], c = z[lane];                                        \
            int64_t sa = (int64_t)a, sb = (int64_t)b;                                              \
            double fa = lw_double(a), fb = lw_double(b), fc = lw_double(c);                        \
            UNUSED;                                                                                \
            out[lane] = (uint64_t)(value);                                                         \
        }                                                                                          \
        split_words(low, high, out);                                                               \
        write_masked(w, s->to.low, low, s->mask);                                                  \
        write_masked(w, s->to.high, high, s->mask);                                                \
        return s + 1;                                                                              \
    }
#define LW_FPU LW_ALU
#define LW_OP(...)
#include "ir/ops.def"
#undef real

// Steps that the decoder fuses from several operations.

static const lw_exec_step *run_multiply_add(const lw_exec_step *s, lw_warp *w)
{
    const uint32_t *a = lw_slot(w, s->a.low), *b = lw_slot(w, s->b.low), *c = lw_slot(w, s->c.low);
    uint32_t out[LW_CHUNK_LANES];
    EACH (lane)
        out[lane] = a[lane] * b[lane] + c[lane];
    write_masked(w, s->to.low, out, s->mask);
    return s + 1;
}

static const lw_exec_step *run_add_three(const lw_exec_step *s, lw_warp *w)
{
    const uint32_t *a = lw_slot(w, s->a.low), *b = lw_slot(w, s->b.low), *c = lw_slot(w, s->c.low);
    uint32_t out[LW_CHUNK_LANES];
    EACH (lane)
        out[lane] = a[lane] + b[lane] + c[lane];
    write_masked(w, s->to.low, out, s->mask);
    return s + 1;
}

// a * b + c, from two words and a pair.
ALWAYS_INLINE const lw_exec_step *wide_product(const lw_exec_step *s, lw_warp *w, bool is_signed)
{
    const uint32_t *a = lw_slot(w, s->a.low), *b = lw_slot(w, s->b.low), *c = lw_slot(w, s->c.low),
                   *d = lw_slot(w, s->c.high);
    uint32_t low[LW_CHUNK_LANES], high[LW_CHUNK_LANES];
#ifdef SIMD
    // The compiler's own code spends most of its time on shuffles.
    typedef uint64_t pairs __attribute__((vector_size(sizeof(simd))));
    EACH_VECTOR (i) {
        simd x = (simd)vector_at(a, i), y = (simd)vector_at(b, i), odd_x = (simd)((pairs)x >> 32),
             odd_y = (simd)((pairs)y >> 32);
        pairs even = (pairs)(is_signed ? SIMD(mul_epi32)(x, y) : SIMD(mul_epu32)(x, y)),
              odd = (pairs)(is_signed ? SIMD(mul_epi32)(odd_x, odd_y)
                                      : SIMD(mul_epu32)(odd_x, odd_y));
        vector addend = vector_at(c, i), sum = (vector)((even & UINT32_MAX) | odd << 32) + addend;
        ((vector *)low)[i] = sum;
        ((vector *)high)[i] = (vector)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX)) +
                              vector_at(d, i) - (vector)(sum < addend);
    }
#else
    EACH (lane) {
        uint64_t product = is_signed ? (uint64_t)((int64_t)(int32_t)a[lane] * (int32_t)b[lane])
                                     : (uint64_t)a[lane] * b[lane];
        low[lane] = a[lane] * b[lane] + c[lane];
        high[lane] = (uint32_t)(product >> 32) + d[lane] + (low[lane] < c[lane]);
    }
#endif
    write_masked(w, s->to.low, low, s->mask);
    write_masked(w, s->to.high, high, s->mask);
    return s + 1;
}

static const lw_exec_step *run_signed_wide_product(const lw_exec_step *s, lw_warp *w)
{
    return wide_product(s, w, true);
}

static const lw_exec_step *run_unsigned_wide_product(const lw_exec_step *s, lw_warp *w)
{
    return wide_product(s, w, false);
}

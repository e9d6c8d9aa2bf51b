// Steps for the common operations whose values are not all of 32 bits or all of 64: conversions,
// and arithmetic on halves and bfloat16s. They round to nearest. Any other such operation goes lane
// by lane through lw_evaluate, which gives the same bits. This file is part of steps.inc.

// The names in the last column are those of ops.def. A double holds a * b + c of three halves
// closely enough that rounding it again gives the right half.
// clang-format off
#define MIXED_STEPS(STEP)                                                                          \
    /*   opcode result source bits */                                                              \
    STEP(FTOF,  64, 32, lw_double_bits(fa))                                                        \
    STEP(FTOF,  32, 64, lw_single_bits((float)fa))                                                 \
    STEP(FTOF,  32, 16, lw_single_bits((float)fa))                                                 \
    STEP(FTOF,  16, 32, lw_nearest_half(fa))                                                       \
    STEP(FTOBF, 16, 32, lw_nearest_bfloat16(fa))                                                   \
    STEP(STOF,  64, 32, lw_double_bits((int32_t)a))                                                \
    STEP(UTOF,  64, 32, lw_double_bits((uint32_t)a))                                               \
    STEP(FTOS,  32, 64, (uint32_t)lw_saturate_signed(fa, 32))                                      \
    STEP(FTOU,  32, 64, (uint32_t)lw_saturate_unsigned(fa, 32))                                    \
    STEP(SEXT,  32, 16, (a ^ 0x8000) - 0x8000)                                                     \
    STEP(SEXT,  32,  8, (a ^ 0x80) - 0x80)                                                         \
    STEP(FNEG,  16, 16, a ^ 0x8000)                                                                \
    STEP(FABS,  16, 16, a & 0x7fff)                                                                \
    STEP(FADD,  16, 16, lw_nearest_half(fa + fb))                                                  \
    STEP(FMUL,  16, 16, lw_nearest_half(fa * fb))                                                  \
    STEP(FMA,   16, 16, lw_nearest_half(fa * fb + fc))                                             \
    STEP(BFMA,  16, 32, lw_nearest_bfloat16(lw_fma_odd(fa, fb, fc)))
// clang-format on

ALWAYS_INLINE void read_reals(double *restrict out, lw_warp *w, lw_value value, uint32_t width)
{
    const uint32_t *high = lw_slot(w, value.high);
    uint32_t words[LW_CHUNK_LANES];
    EACH_VECTOR (i)
        ((vector *)words)[i] = vector_at(lw_slot(w, value.low), i);
    if (width == 16)
        widen_halves(words);
    EACH (lane)
        out[lane] = width == 64 ? lw_double(words[lane] | (uint64_t)high[lane] << 32)
                                : lw_single(words[lane]);
}

#define DEFINE_STEP(name, width, source_width, value)                                              \
    static const lw_exec_step *name##_##width##_##source_width(const lw_exec_step *s, lw_warp *w)  \
    {                                                                                              \
        const uint32_t *words = lw_slot(w, s->a.low);                                              \
        double x[LW_CHUNK_LANES], y[LW_CHUNK_LANES], z[LW_CHUNK_LANES];                            \
        uint32_t low[LW_CHUNK_LANES], high[LW_CHUNK_LANES];                                        \
        read_reals(x, w, s->a, source_width);                                                      \
        read_reals(y, w, s->b, source_width);                                                      \
        read_reals(z, w, s->c, source_width);                                                      \
        EACH (lane) {                                                                              \
            uint32_t a = words[lane];                                                              \
            double fa = x[lane], fb = y[lane], fc = z[lane];                                       \
            (void)a, (void)fa, (void)fb, (void)fc;                                                 \
            uint64_t result = value;                                                               \
            low[lane] = (uint32_t)result;                                                          \
            high[lane] = (uint32_t)(result >> 32);                                                 \
        }                                                                                          \
        write_masked(w, s->to.low, low, s->mask);                                                  \
        if ((width) == 64)                                                                         \
            write_masked(w, s->to.high, high, s->mask);                                            \
        return s + 1;                                                                              \
    }
MIXED_STEPS(DEFINE_STEP)

#define LIST_STEP(name, width, source_width, value)                                                \
    {LW_OP_##name, width, source_width, name##_##width##_##source_width},
static const lw_mixed_step mixed_steps[] = {MIXED_STEPS(LIST_STEP){0}};

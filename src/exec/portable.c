// The hot steps, for any processor. They give the same bits as avx2.c.

#define LW_STEPS lw_portable_steps
#include "exec/steps.inc"

const lw_steps *lw_best_steps(bool portable)
{
#ifdef LW_HAS_AVX2
    extern const lw_steps lw_avx2_steps;
    if (!portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi"))
        return &lw_avx2_steps;
#endif
    (void)portable;
    return &lw_portable_steps;
}

// The hot steps, for any processor. They give the same bits as avx2.c and avx512.c.

#define LW_STEPS lw_portable_steps
#include "exec/steps.inc"

const lw_steps *lw_best_steps(lw_vector_limit limit)
{
#ifdef LW_HAS_AVX2
    if (limit == LW_ANY_VECTORS && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return &lw_avx512_steps;
    // Every processor that has these has F16C too.
    if (limit != LW_BASELINE_VECTORS && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi"))
        return &lw_avx2_steps;
#endif
    (void)limit;
    return &lw_portable_steps;
}

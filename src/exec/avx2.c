// The hot steps, compiled for AVX2 and FMA where the build is for x86. Nothing here runs until
// lw_best_steps has asked the processor.

#define LW_STEPS lw_avx2_steps
#include "exec/steps.inc"

// The hot steps, compiled for AVX-512 where the build is for x86. Nothing here runs until
// lw_best_steps has asked the processor.

#define LW_STEPS lw_avx512_steps
#include "exec/steps.inc"

// The architecture that CUDA code is compiled and judged for.
#ifndef LW_INPUT_CUDA_TARGET_H
#define LW_INPUT_CUDA_TARGET_H

#include "input/input.h"

typedef struct lw_cuda_target {
    uint32_t number;  // 86 for sm_86; 0 if nothing names one
    const char *name; // to compile for, such as "sm_90a"; the default if nothing names one
} lw_cuda_target;

/// From the input's target, or else from its options for nvcc.
bool lw_find_cuda_target(lw_arena *arena, const lw_input *input, lw_cuda_target *target,
                         lw_problem *problem);
/// What to compile for instead, if the trouble is that the compiler does not know the architecture;
/// otherwise NULL. The change is noted.
const char *lw_nearest_architecture(const char *architecture, const lw_problem *trouble,
                                    lw_notes *notes);

#endif

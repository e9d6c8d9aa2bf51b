// What Triton's cache says of a kernel, in the files beside its code.
#ifndef LW_INPUT_TRITON_H
#define LW_INPUT_TRITON_H

#include "input/loader.h"

typedef struct lw_triton_kernel {
    uint32_t warps, stages;   // num_warps and num_stages
    uint32_t shared;          // bytes of dynamic shared memory or LDS
    const char *ptx;          // or NULL
    lw_parameters parameters; // only their names and C types; none if they are not known
} lw_triton_kernel;

/// NULL if the input is not in Triton's cache.
const lw_triton_kernel *lw_read_triton_kernel(const lw_loader *l);

/// The parameters of the kernel in a module of Triton's IR. There are none if it has no kernel.
lw_parameters lw_parse_triton_parameters(lw_arena *arena, const char *ir);

/// Marks the kernel as Triton's, and gives it that dynamic shared memory unless it has some.
/// `triton` may be NULL.
void lw_apply_triton_options(const lw_triton_kernel *triton, lw_kernel *kernel);
/// Gives names and types to a cubin's parameters, if their number fits those in the source.
void lw_name_triton_parameters(const lw_triton_kernel *triton, lw_parameters *parameters);

#endif

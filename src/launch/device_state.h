// The shape, parameters and memory that a CUDA program has set up for one launch. They come from a
// running program or from a capture.
#ifndef LW_LAUNCH_DEVICE_STATE_H
#define LW_LAUNCH_DEVICE_STATE_H

#include "exec/exec.h"

/// A __device__ or __constant__ variable, and the allocation that the program has for it.
typedef struct lw_placed_variable {
    const char *name, *symbol;
    uint32_t allocation;
    bool untouched; // it still had its initial value, so an edited kernel's initial value is used
} lw_placed_variable;

typedef struct lw_device_state {
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; // zeros for a launch with no clusters
    uint32_t shared;     // bytes of dynamic shared memory
    bool cooperative;
    uint32_t stack_limit; // bytes for each thread, from cudaDeviceSetLimit; 0 if not known
    LW_VEC(lw_bytes) parameters;
    LW_VEC(lw_allocation) memory; // sorted by address
    LW_VEC(lw_placed_variable) variables;
    lw_textures textures;
} lw_device_state;

/// The allocation that an address is in, or within `slack` bytes of; or LW_NONE.
uint32_t lw_find_allocation(const lw_device_state *state, uint64_t address, uint64_t slack);

#endif

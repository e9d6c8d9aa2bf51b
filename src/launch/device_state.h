// What a program has made ready for one launch: live, or from a capture.
#ifndef LW_LAUNCH_DEVICE_STATE_H
#define LW_LAUNCH_DEVICE_STATE_H

#include "exec/exec.h"

/// One of the module's variables.
typedef struct lw_placed_variable {
    const char *name, *symbol;
    uint32_t allocation;
    bool untouched; // it had its initial value, so an edited kernel's own takes its place
} lw_placed_variable;

typedef struct lw_device_state {
    uint32_t grid[3], block[3], shared;
    bool cooperative;
    uint32_t stack_limit; // for each thread, from cudaDeviceSetLimit; 0 if it is not known
    LW_VEC(lw_bytes) parameters;
    LW_VEC(lw_allocation) memory; // in the order of its addresses
    LW_VEC(lw_placed_variable) variables;
    lw_textures textures;
} lw_device_state;

/// The allocation that an address is in, or within `slack` bytes of; or LW_NONE.
uint32_t lw_find_allocation(const lw_device_state *state, uint64_t address, uint64_t slack);

#endif

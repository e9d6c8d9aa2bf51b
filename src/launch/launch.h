// One launch of a kernel or a compute shader, as a value. It belongs to no kernel: binding it to
// one gives the memory that a run needs, and leaves the launch as it was.
#ifndef LW_LAUNCH_LAUNCH_H
#define LW_LAUNCH_LAUNCH_H

#include "input/input.h"
#include "launch/device_state.h"

typedef struct lw_launch {
    // Its shape. Zeros leave it to the code, or else to a default that is noted as assumed.
    uint32_t grid[3], block[3], cluster[3];
    uint32_t dynamic_shared; // bytes
    uint32_t wave;           // for a shader
    bool wave_is_given; // the user asked for that size, so a shader that needs another is refused

    // Its parameters and memory, as the user wrote them. Buffers that are left out are made up.
    const lw_arguments *arguments; // never NULL
    uint32_t optional_arguments;   // this many leading arguments may match nothing in the code
    lw_strings symbols, samplers, tensor_maps; // each "NAME=VALUE"
    uint32_t seed;                             // for the values that are made up

    /// The parameters and memory that a program set up. The user's values above override them.
    const lw_device_state *state; // or NULL
    bool runs_in_place;           // a run writes to the program's memory, rather than to a copy

    lw_strings saves; // each "NAME=FILE": a buffer to write out after a run
} lw_launch;

/// How to lower code that is to be run with this launch.
lw_lowering lw_lowering_for(const lw_launch *launch);

#endif

// How many blocks of a kernel fit on one SM, and what would let in more.
#ifndef LW_GPU_OCCUPANCY_H
#define LW_GPU_OCCUPANCY_H

#include "base/arena.h"

enum {
    LW_DEFAULT_ARCHITECTURE = 86,
    LW_LARGEST_BLOCK = 1024, // threads
};

typedef struct lw_architecture {
    uint32_t number;        // 86 for sm_86
    uint32_t warps, blocks; // that an SM holds
    uint32_t shared_kib;    // the largest carve-out
    uint32_t barriers;      // 0 where they set no limit
} lw_architecture;

/// NULL if lanewise does not know it.
const lw_architecture *lw_architecture_of(uint32_t number);

/// The shared memory that the driver keeps in each block.
uint32_t lw_reserved_shared(const lw_architecture *architecture);

/// What one block asks for.
typedef struct lw_demand {
    uint32_t threads, registers; // for each thread
    uint32_t shared;             // static and dynamic bytes, without what the driver reserves
    uint32_t barriers;
} lw_demand;

typedef enum lw_limiter {
    LW_LIMIT_WARPS,
    LW_LIMIT_BLOCKS,
    LW_LIMIT_REGISTERS,
    LW_LIMIT_SHARED,
    LW_LIMIT_BARRIERS,
    LW_LIMIT_COUNT
} lw_limiter;

typedef struct lw_occupancy {
    uint32_t blocks, warps;          // resident on an SM; 0 if the kernel cannot be launched
    uint32_t limits[LW_LIMIT_COUNT]; // the blocks that each resource alone would allow
    lw_limiter limiter;              // the first of the tightest
} lw_occupancy;

/// With the largest carve-out of shared memory, as cuda_occupancy.h assumes by default.
lw_occupancy lw_occupancy_of(const lw_architecture *architecture, lw_demand demand);

/// A demand at which occupancy steps, and the warps that are then resident.
typedef struct lw_cliff {
    bool exists;
    lw_demand demand;
    uint32_t warps;
} lw_cliff;

/// The least cut in registers and shared memory that lets in another block.
lw_cliff lw_cliff_above(const lw_architecture *architecture, lw_demand demand);
/// The least growth in registers, or else in shared memory, that puts a block out.
lw_cliff lw_cliff_below(const lw_architecture *architecture, lw_demand demand);

#endif

// Works out how many blocks of a kernel fit on one SM, and what would let more fit.
#ifndef LW_GPU_OCCUPANCY_H
#define LW_GPU_OCCUPANCY_H

#include "base/arena.h"

enum {
    LW_DEFAULT_ARCHITECTURE = 86,
    LW_LARGEST_BLOCK = 1024, // threads
};

typedef struct lw_architecture {
    uint32_t number;        // 86 for sm_86
    uint32_t warps, blocks; // the most that can be resident on an SM
    uint32_t shared_kib;    // the largest carve-out
    uint32_t barriers;      // the barriers of an SM; 0 if they do not limit occupancy
} lw_architecture;

/// NULL if lanewise does not know it.
const lw_architecture *lw_architecture_of(uint32_t number);

/// The shared memory that the driver keeps in each block.
uint32_t lw_reserved_shared(const lw_architecture *architecture);

/// The resources that one block needs.
typedef struct lw_demand {
    uint32_t threads;
    uint32_t registers; // for each thread
    uint32_t shared;    // static and dynamic bytes, without what the driver reserves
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
    lw_limiter limiter; // the resource with the lowest limit; the first, if several tie
} lw_occupancy;

/// With the largest carve-out of shared memory, as cuda_occupancy.h assumes by default.
lw_occupancy lw_occupancy_of(const lw_architecture *architecture, lw_demand demand);

/// An occupancy cliff: the resources at which occupancy changes, and the warps that are then
/// resident.
typedef struct lw_cliff {
    bool exists;
    lw_demand demand;
    uint32_t warps;
} lw_cliff;

/// The smallest reduction in registers and shared memory that lets another block fit.
lw_cliff lw_cliff_above(const lw_architecture *architecture, lw_demand demand);
/// The smallest growth in registers, or else in shared memory, that makes one block fewer fit.
lw_cliff lw_cliff_below(const lw_architecture *architecture, lw_demand demand);

#endif

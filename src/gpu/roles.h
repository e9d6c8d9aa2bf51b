// What the cycle model says of a warp-specialised kernel, in which producers fill the stages of a
// pipeline in shared memory and consumers empty them.
#ifndef LW_GPU_ROLES_H
#define LW_GPU_ROLES_H

#include "base/arena.h"

typedef enum lw_warp_role {
    LW_PRODUCER, // it copies data in, and multiplies no matrices
    LW_CONSUMER,
    LW_HELPER, // it waits at mbarriers while other warps multiply, as an epilogue does
    LW_WARP_ROLES
} lw_warp_role;

typedef enum lw_warp_activity {
    LW_WORKING,
    LW_AT_MBARRIER,
    LW_AT_PRODUCTS, // it waits for its own `wgmma`
    LW_AT_BARRIER,
    LW_HAS_EXITED,
    LW_WARP_ACTIVITIES
} lw_warp_activity;

enum {
    LW_TIMELINE_STEPS = 64
};

/// Adjacent warps of one warpgroup that do the same work.
typedef struct lw_role_timeline {
    lw_warp_role role;
    uint32_t first_warp, last_warp;
    double shares[LW_WARP_ACTIVITIES]; // of the first warp's time, up to its block's end
    uint8_t steps[LW_TIMELINE_STEPS];  // the lw_warp_activity that takes most of each step
} lw_role_timeline;

typedef struct lw_pipeline {
    LW_VEC(lw_role_timeline) roles;
    double first_cycle, cycles; // what the timelines cover, from the start of a block
    double producer_waits;      // the share of its time that the main producer is at an mbarrier
    double consumers_wait;      // the same for the consumers
    double tensor_busy;         // the share of the time that the tensor cores work
    uint32_t stage_bytes;       // the shared memory of one stage; 0 if no stages were found
    bool stage_fits;            // an SM has room for a block with one more
    double stage_gain;          // the share of the time that one more would save
} lw_pipeline;

#endif

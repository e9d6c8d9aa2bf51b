// Estimates a launch's time and stalls, by replaying some of its blocks on a model of one SM that
// has its share of L2 and DRAM. See docs/profile/timing.md.
#ifndef LW_TIMING_TIMING_H
#define LW_TIMING_TIMING_H

#include "exec/trace.h"
#include "gpu/card.h"
#include "gpu/occupancy.h"
#include "gpu/stalls.h"

enum {
    LW_SCHEDULERS = 4,
};

/// What the launch's other blocks do to the sectors that one instruction is the first in its block
/// to touch.
typedef struct lw_sharing {
    float own; // the share that no other block has brought into L2, or for a store, made dirty
    float hot; // for an atomic, the share of all of them that go to the busiest line
} lw_sharing;

/// The blocks that stand for those of the busiest SM.
typedef struct lw_sample {
    const lw_module *module;
    const lw_card *card;
    lw_demand demand;
    uint32_t resident; // blocks that an SM can hold
    uint64_t blocks;   // in the launch
    uint64_t per_sm;
    LW_VEC(lw_block_trace) traces;
    bool thinned; // they keep only some of their instructions
    double kept;  // instructions in each, on average
    double whole; // the same in the launch's blocks; for the caller to set once they are counted

    double head_start; // cycles before the first of them starts

    lw_sharing *sharing;              // by instruction
    double bytes_read, bytes_written; // that are new to L2, in the whole launch
    const struct lw_issue *issues;    // by instruction
} lw_sample;

/// Traces blocks of a launch that has not run yet. Set the card and the demand first. A block that
/// faults becomes the dispatch's suspect, so that the counted run holds it too.
bool lw_take_sample(lw_arena *arena, lw_dispatch *dispatch, lw_sample *sample, lw_problem *problem);

/// Makes a sample hold just one block, which has an SM to itself. As many SMs share the
/// bandwidth as the launch has work for at that length.
bool lw_sample_block(lw_arena *arena, lw_dispatch *dispatch, uint64_t block, lw_sample *sample,
                     lw_problem *problem);

/// One issue of the first scheduler, and what it had waited for if it had been idle.
typedef struct lw_issued {
    uint64_t cycle;
    uint32_t insn, culprit; // the second may be LW_NONE
    uint8_t warp, unit;
    uint8_t reason; // LW_STALLS if no warp was there
} lw_issued;

/// What an instruction waits for most.
typedef struct lw_cause {
    uint32_t insn;
    double lead; // in cycles, over all other causes; 0 if it never waits
} lw_cause;

typedef struct lw_timing {
    double cycles;         // of the launch
    double issued, active; // by the SM's schedulers, and the cycles in which they held warps
    double busy[LW_UNITS]; // cycles
    lw_stalls *stalls;     // by instruction, in cycles of the SM's warps
    lw_cause *causes;      // by instruction
    uint32_t blocks_replayed;
    uint64_t instructions_replayed;
    LW_VEC(lw_issued) tape;
} lw_timing;

lw_timing lw_estimate(lw_arena *arena, const lw_sample *sample);

typedef struct lw_sweep_point {
    uint32_t warps;
    double utilisation;
    uint64_t instructions_replayed;
} lw_sweep_point;

typedef LW_VEC(lw_sweep_point) lw_sweep;

/// The share of cycles that issue, for each number of resident warps up to all that an SM holds.
lw_sweep lw_sweep_warps(lw_arena *arena, const lw_sample *sample);

#endif

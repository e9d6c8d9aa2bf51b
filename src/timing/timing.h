// Estimates a launch's time and stalls, by replaying some of its blocks on a model of one SM that
// has its share of L2 and DRAM. See docs/profile/timing.md.
#ifndef LW_TIMING_TIMING_H
#define LW_TIMING_TIMING_H

#include "exec/trace.h"
#include "gpu/card.h"
#include "gpu/levels.h"
#include "gpu/occupancy.h"
#include "gpu/roles.h"
#include "gpu/stalls.h"

enum {
    LW_SCHEDULERS = 4,
};

/// How the launch's blocks share the sectors that one instruction is the first in its block to
/// touch.
typedef struct lw_block_sharing {
    float unshared; // the fraction that no other block has brought into L2 or, for a store, dirtied
} lw_block_sharing;

/// What earlier launches have left for this one.
typedef struct lw_warmth {
    bool follows;    // it is queued behind another launch, so L2 holds its constants and is dirty
    double resident; // the fraction of its data that starts in L2
} lw_warmth;

/// The fraction of some data that is still in L2 when it is next used, if `bytes` of distinct data,
/// its own included, have been used meanwhile.
double lw_share_left_in_l2(const lw_card *card, double bytes);

/// Traces of some blocks, which represent those that the busiest SM runs.
typedef struct lw_sample {
    const lw_module *module;
    const lw_card *card;
    lw_demand demand;       // the threads, registers and shared memory of one block
    uint32_t resident;      // blocks that an SM can hold at once
    uint64_t blocks;        // blocks in the launch
    uint64_t blocks_per_sm; // blocks that the busiest SM runs
    LW_VEC(lw_block_trace) traces;
    bool is_partial;            // the traces hold only some of their blocks' instructions
    double traced_instructions; // the mean number of warp instructions in a trace
    /// The mean number of warp instructions in a block of the launch. The caller sets this once the
    /// launch has been counted.
    double launch_instructions;
    double start_cycle; // when the first of the traced blocks starts

    lw_block_sharing *sharing;        // indexed by instruction
    double bytes_read, bytes_written; // the whole launch's traffic that is new to L2
    double footprint;                 // the distinct bytes of global memory that the launch touches
    double hottest_line;  // the fraction of the launch's atomics that go to the busiest line
    double hottest_slice; // the fraction of their flits that go to the busiest slice of L2
    lw_warmth warmth;     // the caller sets this
    const struct lw_issue *issues; // indexed by instruction
} lw_sample;

/// The SMs that share the card, each counted by its blocks as a fraction of the busiest one's.
static inline double lw_busy_sms(const lw_sample *sample)
{
    return (double)sample->blocks / (double)sample->blocks_per_sm;
}

/// The fraction of the launch's dirty sectors that reach DRAM before it ends.
double lw_share_written_back(const lw_sample *sample);

/// The fixed overhead of the launch.
static inline double lw_launch_cycles(const lw_sample *sample)
{
    return sample->warmth.follows ? sample->card->relaunch_cycles : sample->card->launch_cycles;
}

/// Traces blocks of a launch that has not run yet. A block that faults becomes the dispatch's
/// suspect, so that the counted run includes it.
bool lw_take_sample(lw_arena *arena, lw_dispatch *dispatch, const lw_card *card, lw_demand demand,
                    lw_sample *sample, lw_problem *problem);

/// Replaces a sample's traces by that of one block, which has an SM to itself. The bandwidth is
/// shared among as many SMs as the launch's work could keep busy for as long as that block runs.
bool lw_sample_block(lw_arena *arena, lw_dispatch *dispatch, uint64_t block, lw_sample *sample,
                     lw_problem *problem);

/// One instruction that the first scheduler issued, and what its warp had been waiting for.
typedef struct lw_issue_record {
    uint64_t cycle;
    uint32_t insn;
    uint32_t awaited; // the instruction whose scoreboard the warp waited on, or LW_NONE
    uint8_t warp;     // the warp's position among those of the scheduler
    uint8_t unit;     // lw_unit_kind
    uint8_t reason;   // the warp's last lw_stall; LW_STALLS if it has only just started
} lw_issue_record;

/// The instruction that another waits for most, or that keeps a resource busiest.
typedef struct lw_wait_cause {
    uint32_t insn;
    double lead; // cycles by which it outweighs all other causes; 0 if there is no wait
} lw_wait_cause;

/// Cycles in which a warp was not working, counted from the start of its block.
typedef struct lw_wait_span {
    double start, end;
    uint32_t warp;
    lw_warp_activity activity;
} lw_wait_span;

typedef struct lw_timing {
    double cycles;         // the duration of the launch
    double issued;         // instructions that the SM's schedulers issued
    double active;         // cycles in which a scheduler held warps, summed over the schedulers
    double busy[LW_UNITS]; // cycles for which each unit was in use
    lw_traffic traffic[LW_LEVELS]; // what the SM moved
    lw_stalls *stalls;             // cycles that the SM's warps spent at each instruction
    lw_wait_cause *causes;         // indexed by instruction
    LW_VEC(lw_wait_span) waits;    // of the first block, if it uses mbarriers
    uint32_t blocks_replayed;
    uint64_t instructions_replayed;
    LW_VEC(lw_issue_record) tape; // a few thousand consecutive issues, for display
} lw_timing;

/// Gives the chosen instructions the cost of FP32 arithmetic, in a copy of the sample's `issues`.
void lw_make_issues_cheap(lw_arena *arena, lw_sample *sample, const bool *chosen);
bool lw_waits_for_scoreboard(const lw_sample *sample, uint32_t insn);

/// The multiply-adds that an SM's tensor cores do in a cycle, for one class of matrix product.
double lw_tensor_rate(const lw_card *card, lw_timing_class kind);

/// The same for an asynchronous product.
double lw_async_tensor_rate(const lw_card *card, const lw_engine_work *product);
/// Such a product takes as long as its arithmetic, or as reading its matrices from shared memory.
double lw_product_cycles(const lw_card *card, const lw_engine_work *work);

/// Times the whole launch from its sample.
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

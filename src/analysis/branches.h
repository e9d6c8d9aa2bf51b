// What a branch does to a wave: the paths it has, the work on each, and how lanes spread over them.
#ifndef LW_ANALYSIS_BRANCHES_H
#define LW_ANALYSIS_BRANCHES_H

#include "analysis/facts.h"

/// Work is in units of one simple ALU instruction, by the costs in ir/ops.def.
typedef struct lw_work {
    double *own;          // by block, for one run of it
    double *dominated;    // by block: it and all that it dominates, over all the runs of each
    double *runs;         // by loop: how often its body runs, with a guess for each unknown count
    bool *predicable;     // by block: it and all that it dominates could be predicated
    bool *reaches_header; // by block: it can reach the header of its loop
    double *iteration;    // by loop: one iteration of it
} lw_work;

lw_work lw_find_work(lw_arena *arena, lw_facts *facts);

/// A branch, with the branches that do no more than go on choosing: `else if`, or a switch that
/// was compiled to a tree.
typedef struct lw_multiway {
    lw_ids blocks;   // that end in those branches; the first is the root
    lw_ids paths;    // the first block of each
    double *work;    // by path
    bool predicable; // every path could be predicated
} lw_multiway;

lw_multiway lw_multiway_at(lw_arena *arena, lw_facts *facts, const lw_work *work, uint32_t block);

/// Whether it is predication, or in a shader, whether a compiler would make it so.
bool lw_multiway_is_flattened(const lw_ssa *ssa, const lw_multiway *fork);

typedef struct lw_wave_split {
    uint32_t ways;      // the fewest paths that any wave takes
    uint32_t busy_ways; // the fewest with at least `busy` work
} lw_wave_split;

/// False unless thread-id arithmetic alone says where each lane goes.
bool lw_find_wave_split(lw_facts *facts, const lw_multiway *fork, double busy,
                        lw_wave_split *split);

/// Whether some lanes leave the block's loop here while others go round.
bool lw_is_loop_exit(const lw_ssa *ssa, const lw_work *work, uint32_t block);
/// Whether the block's condition compares a lane's position with a bound that lanes share, so that
/// only the wave on the edge can split.
bool lw_is_bounds_test(lw_facts *facts, uint32_t block);

/// Whether a bounds test is of a position that moves one way along the lanes, against a bound that
/// is not known.
bool lw_splits_only_at_edge(lw_facts *facts, uint32_t block);

/// Whether it compares a value with one lane's copy of it, as a loop that scalarises an index does.
bool lw_is_waterfall_test(const lw_facts *facts, uint32_t block);

#endif

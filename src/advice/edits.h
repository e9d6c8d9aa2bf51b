// Edits a sample's traces into what they would be with one hazard removed.
#ifndef LW_ADVICE_EDITS_H
#define LW_ADVICE_EDITS_H

#include "timing/timing.h"

typedef struct lw_edit {
    const bool *chosen;             // whether the edit applies to each instruction
    uint32_t loop_first, loop_last; // lw_batch_loads: the loop's first and last instructions
    uint32_t factor;       // how many iterations, threads or blocks become one, or the reverse
    uint32_t lane_factor;  // lw_merge_blocks: how many warps' threads fit in one warp
    const bool *divisions; // lw_make_branch_uniform: those that only its condition needs; or NULL

    // For the edit in rows.c
    uint32_t loops;
    const uint32_t *loop_of, *access_bytes; // by instruction
} lw_edit;

/// Changes a copy of a sample. The copy has its own array of traces, but an editor must copy what a
/// trace points to before changing it. False if the change would alter what the kernel computes.
typedef bool lw_trace_editor(lw_arena *arena, lw_sample *sample, const lw_edit *edit);

lw_trace_editor lw_remove_replays;        // removes bank conflicts and replays of constant loads
lw_trace_editor lw_coalesce_accesses;     // makes the lanes access neighbouring elements
lw_trace_editor lw_make_branch_uniform;   // sends all the lanes of a warp the same way
lw_trace_editor lw_batch_loads;           // issues the loads of several iterations together
lw_trace_editor lw_reuse_loads;           // keeps loaded values in registers for several uses
lw_trace_editor lw_drop_instructions;     // removes the chosen instructions
lw_trace_editor lw_compute_in_floats;     // gives the chosen instructions the cost of FP32
lw_trace_editor lw_divide_by_multiplying; // shortens the chosen divisions
lw_trace_editor lw_sum_across_warp; // makes one atomic of those that a warp sends to one address
lw_trace_editor
    lw_sum_in_shared_memory;     // makes one atomic of those that a block sends to one address
lw_trace_editor lw_keep_on_chip; // finds the data of the chosen loads in registers

// regroup.c
lw_trace_editor lw_split_loop;   // gives the chosen loop's iterations to `factor` times the blocks
lw_trace_editor lw_split_blocks; // gives each block's warps to `factor` blocks
lw_trace_editor lw_merge_blocks; // makes one block of `factor`
/// Makes one thread of `factor`, with wider accesses. The chosen instructions work on data, so each
/// is still needed `factor` times.
lw_trace_editor lw_merge_threads;
/// The same where only the loads get wider, since the threads' values are summed.
lw_trace_editor lw_merge_summing_threads;
/// Makes one iteration of `factor`, with wider accesses. The chosen instructions are needed once.
lw_trace_editor lw_merge_iterations;

#endif

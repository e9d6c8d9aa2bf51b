// Edits a sample's traces into what they would be with one hazard removed.
#ifndef LW_ADVICE_EDITS_H
#define LW_ADVICE_EDITS_H

#include "timing/timing.h"

typedef struct lw_edit {
    const bool *chosen;             // whether the edit applies to each instruction
    uint32_t loop_first, loop_last; // lw_batch_loads: the loop's first and last instructions
    uint32_t batch_iterations;      // lw_batch_loads: iterations whose loads go out together
    uint32_t uses_per_load;         // lw_reuse_loads: uses that one load serves
} lw_edit;

/// Changes a copy of a sample. The copy has its own array of traces, but an editor must copy what a
/// trace points to before changing it. False if the change would alter what the kernel computes.
typedef bool lw_trace_editor(lw_arena *arena, lw_sample *sample, const lw_edit *edit);

lw_trace_editor lw_remove_replays;      // removes bank conflicts and replays of constant loads
lw_trace_editor lw_coalesce_accesses;   // makes the lanes access neighbouring elements
lw_trace_editor lw_make_branch_uniform; // sends all the lanes of a warp the same way
lw_trace_editor lw_batch_loads;         // issues the loads of several iterations together
lw_trace_editor lw_reuse_loads;         // keeps loaded values in registers for several uses
lw_trace_editor lw_drop_instructions;   // removes the chosen instructions

#endif

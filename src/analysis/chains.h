// Finds the loads in a loop that could be issued before those of the previous iteration return.
#ifndef LW_ANALYSIS_CHAINS_H
#define LW_ANALYSIS_CHAINS_H

#include "analysis/facts.h"

bool lw_is_global_load(const lw_ssa *ssa, uint32_t node);
/// The loop's global loads, provided that no address and no exit depends on any of them, and that
/// some address changes between iterations. The list is empty if the loop has an inner loop, or
/// something that loads cannot be moved past, such as a barrier.
lw_ids lw_independent_loads(lw_arena *arena, lw_facts *facts, uint32_t loop);

#endif

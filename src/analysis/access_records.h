// Counts the footprints of accesses for one group shape and one block of the grid.
#ifndef LW_ANALYSIS_ACCESS_RECORDS_H
#define LW_ANALYSIS_ACCESS_RECORDS_H

#include "analysis/footprint.h"

/// Returns a copy of `accesses` with their figures. `group` is the block's id, or LW_NONE for any.
lw_footprints lw_count_footprints(lw_arena *arena, lw_facts *facts, lw_scenario *scenario,
                                  uint32_t group, lw_space space, lw_footprints accesses);
/// Whether `a` wastes more than `b`, or `b` is not proven.
bool lw_is_worse_footprint(const lw_footprint *a, const lw_footprint *b);

#endif

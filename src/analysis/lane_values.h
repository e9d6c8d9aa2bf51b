// Evaluates an entry point over the lanes of one group.
#ifndef LW_ANALYSIS_LANE_VALUES_H
#define LW_ANALYSIS_LANE_VALUES_H

#include "analysis/lanes.h"

/// Finds every form and every block's mask. The shape has at most LW_MOST_LANES threads.
void lw_lanes_evaluate(lw_lanes *lanes, const lw_ssa *ssa, uint32_t wave, const uint32_t shape[3]);

#endif

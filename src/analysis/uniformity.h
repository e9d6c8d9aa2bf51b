// Which values are the same in all active lanes, per scope, for one wave size and group shape.
#ifndef LW_ANALYSIS_UNIFORMITY_H
#define LW_ANALYSIS_UNIFORMITY_H

#include "analysis/scenario.h"

/// Fills in a scenario whose lanes and conditions are set.
void lw_find_uniformity(lw_scenario *scenario);
/// The verdicts of a value among the lanes that are active in `block`.
lw_verdicts lw_verdicts_at(lw_scenario *scenario, uint32_t node, uint32_t block);
/// The verdicts that a node has whatever its sources are.
lw_verdicts lw_own_verdicts(lw_scenario *scenario, uint32_t node);

#endif

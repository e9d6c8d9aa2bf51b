// Uniformity analysis: finds the values that are the same in all active lanes of each scope.
#ifndef LW_ANALYSIS_UNIFORMITY_H
#define LW_ANALYSIS_UNIFORMITY_H

#include "analysis/scenario.h"

/// Fills in the verdicts of a scenario whose lanes and conditions are known.
void lw_find_uniformity(lw_scenario *scenario);
/// The verdicts of a value among the lanes that are active in `block`.
lw_verdicts lw_verdicts_at(lw_scenario *scenario, uint32_t node, uint32_t block);
/// The verdicts that a node has even if its sources are uniform. A node for which these are not
/// uniform is a source of divergence.
lw_verdicts lw_own_verdicts(lw_scenario *scenario, uint32_t node);

#endif

// Finds the lanes that can be active in each block.
#ifndef LW_ANALYSIS_MASKS_H
#define LW_ANALYSIS_MASKS_H

#include "analysis/lanes.h"

/// Fills in `masks` and `block_masks`. Every node must have its form.
void lw_find_masks(lw_lanes *lanes);

#endif

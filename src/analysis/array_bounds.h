// Uses the size of a shared array to rule lanes out of an access. The code is assumed to stay in
// bounds, so a lane whose index is outside the array must be inactive, even if the analysis cannot
// see why.
#ifndef LW_ANALYSIS_ARRAY_BOUNDS_H
#define LW_ANALYSIS_ARRAY_BOUNDS_H

#include "analysis/iteration_point.h"

/// Removes from `mask` the lanes that would be out of bounds. `offset` is the form of the access's
/// byte offset.
void lw_keep_lanes_in_bounds(const lw_iteration_point *point, uint32_t access,
                             const lw_form *offset, lw_mask *mask);
/// Whether an array's length may come from a specialisation constant, whose default has that value.
bool lw_may_be_specialised(const lw_module *module, uint32_t length);

#endif

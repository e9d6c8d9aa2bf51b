// A lane whose index is outside its array cannot be making the access, whatever keeps it from that.
#ifndef LW_ANALYSIS_ARRAY_BOUNDS_H
#define LW_ANALYSIS_ARRAY_BOUNDS_H

#include "analysis/iteration_point.h"

/// Removes from `mask` the lanes that would be out of bounds in an access to a shared array, whose
/// byte offset has the form `offset`.
void lw_keep_lanes_in_bounds(const lw_iteration_point *point, uint32_t access,
                             const lw_form *offset, lw_mask *mask);

#endif

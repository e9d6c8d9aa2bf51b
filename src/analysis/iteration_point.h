// Forms at one point: in chosen iterations of counted loops, and perhaps in a chosen group.
// `2 * s * id` has no stride in general, but it has one in each iteration of the loop over `s`.
#ifndef LW_ANALYSIS_ITERATION_POINT_H
#define LW_ANALYSIS_ITERATION_POINT_H

#include "analysis/facts.h"

enum {
    LW_MOST_FIXED_LOOPS = 4
};

typedef struct lw_iteration_point {
    lw_facts *facts;
    lw_scenario *scenario;
    uint32_t block;
    uint32_t group; // its id along every axis, or LW_NONE
    uint32_t loops[LW_MOST_FIXED_LOOPS], iterations[LW_MOST_FIXED_LOOPS],
        loop_count; // innermost first
} lw_iteration_point;

/// True if the value's rest is the same across each wave, so that its table tells how lanes differ.
/// `form->scaled_by` is set either way.
bool lw_form_at_point(const lw_iteration_point *point, uint32_t node, lw_form *form);
/// The lanes that can be in the block at this point.
lw_mask lw_lanes_at_point(const lw_iteration_point *point);

#endif

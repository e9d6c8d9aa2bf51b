// Evaluates forms at one point of the iteration space: in chosen iterations of the loops whose trip
// counts are known, and perhaps in a chosen group. `2 * s * id` has no stride in general, but it
// has one in each iteration of the loop over `s`.
#ifndef LW_ANALYSIS_ITERATION_POINT_H
#define LW_ANALYSIS_ITERATION_POINT_H

#include "analysis/facts.h"

enum {
    LW_MOST_FIXED_LOOPS = 4
};

typedef struct lw_iteration_point {
    lw_facts *facts;
    lw_scenario *scenario;
    uint32_t block; // the block in which values are used
    uint32_t group; // the group's id along every axis, or LW_NONE for any group
    uint32_t loops[LW_MOST_FIXED_LOOPS];      // the loops whose iteration is fixed, innermost first
    uint32_t iterations[LW_MOST_FIXED_LOOPS]; // the iteration of each, from 0
    uint32_t loop_count;
} lw_iteration_point;

/// Evaluates a node. Returns whether its residual is uniform across each wave, in which case its
/// table gives the exact distances between lanes. `form->scaled_by` is set either way.
bool lw_form_at_point(const lw_iteration_point *point, uint32_t node, lw_form *form);
/// The lanes that can be active in the point's block.
lw_mask lw_lanes_at_point(const lw_iteration_point *point);

#endif

// Forms at one moment: in chosen iterations of counted loops, and perhaps in a chosen group.
// `2 * s * id` has no stride in general, but it has one in each iteration of the loop over `s`.
#ifndef LW_ANALYSIS_MOMENT_H
#define LW_ANALYSIS_MOMENT_H

#include "analysis/facts.h"

enum {
    LW_MOST_PINNED_LOOPS = 4
};

typedef struct lw_moment {
    lw_facts *facts;
    lw_view *view;
    uint32_t block;
    uint32_t group; // its id along every axis, or LW_NONE
    uint32_t loops[LW_MOST_PINNED_LOOPS], iterations[LW_MOST_PINNED_LOOPS],
        loop_count; // innermost first
} lw_moment;

/// True if the value's rest is the same across each wave, so that its table tells how lanes differ.
/// `form->scaled_by` is set either way.
bool lw_moment_form(const lw_moment *moment, uint32_t node, lw_form *form);
/// The lanes that can be in the block at this moment.
lw_mask lw_moment_lanes(const lw_moment *moment);

#endif

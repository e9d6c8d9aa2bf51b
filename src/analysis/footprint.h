// Where the lanes of a warp land in global or shared memory, for accesses with a proven pattern.
#ifndef LW_ANALYSIS_FOOTPRINT_H
#define LW_ANALYSIS_FOOTPRINT_H

#include "analysis/facts.h"
#include "gpu/memory.h"

typedef struct lw_footprint {
    uint32_t access;
    uint32_t buffer;        // the same for accesses to one buffer, where that is known
    bool is_unrolled_step;  // it is one step of a loop that the compiler has unrolled
    bool proven;            // the fields below are for the worst warp and iteration
    uint32_t scaled_by;     // if not proven: a uniform value that multiplies the stride, or LW_NONE
    int64_t stride;         // bytes between neighbouring lanes; 0 if that is not the same for all
    uint32_t bytes;         // that each lane uses of its record, or the width of a shared access
    bool uses_assumed_size; // it residuals on a group size that was assumed
    bool varies;            // with the iteration of a loop
    bool depends_on_shape;  // it differs between the shapes that were assumed, and this is the best
    lw_sectors sectors;
    lw_wavefronts wavefronts;
} lw_footprint;

typedef LW_VEC(lw_footprint) lw_footprints;

/// One footprint for each load, store and atomic in `space` whose lanes do not all share an
/// address.
lw_footprints lw_find_footprints(lw_arena *arena, lw_facts *facts, lw_space space);

#endif

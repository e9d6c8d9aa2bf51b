// Finds the roles of a warp-specialised kernel's warps, and what each waits for.
#ifndef LW_TIMING_ROLES_H
#define LW_TIMING_ROLES_H

#include "gpu/roles.h"
#include "timing/timing.h"

/// Has no roles unless some warps only copy data in, and others wait for it at mbarriers. The
/// result is in `arena`.
lw_pipeline lw_describe_pipeline(lw_arena *arena, const lw_sample *sample, const lw_timing *timing);

#endif

// The findings that a team has accepted for now. See docs/ci.md.
#ifndef LW_DRIVER_BASELINE_H
#define LW_DRIVER_BASELINE_H

#include "base/map.h"
#include "result/result.h"

/// Marks the findings that the baseline has, and counts those of its own that are gone. `covered`
/// has the identities of the files that were analysed.
bool lw_apply_baseline(lw_arena *arena, const char *path, lw_findings *findings,
                       const lw_map *covered, uint32_t *gone, lw_problem *problem);
/// Records those of at least `level`. What the file says of other files that exist stays in it.
bool lw_write_baseline(lw_arena *arena, const char *path, const lw_findings *findings,
                       lw_severity level, const lw_map *covered, lw_problem *problem);

#endif

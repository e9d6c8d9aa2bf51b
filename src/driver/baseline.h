// The findings that a team has accepted for now. See docs/ci.md.
#ifndef LW_DRIVER_BASELINE_H
#define LW_DRIVER_BASELINE_H

#include "base/map.h"
#include "result/result.h"

/// What a run can say is gone.
typedef struct lw_coverage {
    lw_map inputs;       // the identities of those that were analysed whole
    lw_severity unknown; // findings up to this one were only counted
} lw_coverage;

/// Marks the findings that the baseline has, and counts those of its own that are gone.
bool lw_apply_baseline(lw_arena *arena, const char *path, lw_findings *findings,
                       const lw_coverage *coverage, uint32_t *gone, lw_problem *problem);
/// Records and marks those of at least `level`. Of what the file had, only what is gone is dropped.
bool lw_write_baseline(lw_arena *arena, const char *path, lw_findings *findings, lw_severity level,
                       const lw_coverage *coverage, uint32_t *gone, lw_problem *problem);

#endif

// The findings that a team has accepted for now. See docs/team/ci.md.
#ifndef LW_RESULT_BASELINE_H
#define LW_RESULT_BASELINE_H

#include "result/coverage.h"

/// What became of the entries that match no finding.
typedef struct lw_baseline_counts {
    uint32_t gone; // every search that had them has been made again
    uint32_t kept; // in an input that was analysed, but other options or inputs had them
} lw_baseline_counts;

/// Marks the findings that the baseline has.
bool lw_apply_baseline(lw_arena *arena, const char *path, lw_findings *findings,
                       const lw_coverage *coverage, lw_baseline_counts *counts,
                       lw_problem *problem);
/// Records and marks those of at least `level`. Of what the file had, only what is gone is dropped.
bool lw_write_baseline(lw_arena *arena, const char *path, lw_findings *findings, lw_severity level,
                       const lw_coverage *coverage, lw_baseline_counts *counts,
                       lw_problem *problem);

#endif

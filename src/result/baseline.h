// A baseline lists the findings that a team has accepted for now. See docs/team/ci.md.
#ifndef LW_RESULT_BASELINE_H
#define LW_RESULT_BASELINE_H

#include "result/coverage.h"

/// What became of the entries that match no finding.
typedef struct lw_baseline_counts {
    uint32_t gone; // entries whose searches have all been repeated
    uint32_t kept; // entries in an input that was analysed, which other options or inputs had
} lw_baseline_counts;

/// Marks the findings that the baseline has as accepted.
bool lw_apply_baseline(lw_arena *arena, const char *path, lw_findings *findings,
                       const lw_coverage *coverage, lw_baseline_counts *counts,
                       lw_problem *problem);
/// Accepts the findings of at least `level`, and writes them to the file. Of the entries that the
/// file had, it drops only those that are gone.
bool lw_write_baseline(lw_arena *arena, const char *path, lw_findings *findings, lw_severity level,
                       const lw_coverage *coverage, lw_baseline_counts *counts,
                       lw_problem *problem);

#endif

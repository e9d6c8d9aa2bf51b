// Runs the experiments of `lanewise lab`, by profiling the kernels that are embedded in the
// program.
#ifndef LW_LAB_LAB_H
#define LW_LAB_LAB_H

#include "base/problem.h"

#include <jansson.h>

/// What docs/reference/html.md describes. The caller owns it. NULL on failure.
json_t *lw_run_lab(lw_arena *arena, lw_problem *problem);

#endif

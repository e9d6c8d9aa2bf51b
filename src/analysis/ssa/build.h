// Builds the SSA view of an entry point.
#ifndef LW_ANALYSIS_SSA_BUILD_H
#define LW_ANALYSIS_SSA_BUILD_H

#include "analysis/ssa/ssa.h"

/// Returns NULL if the entry point is recursive or too large. `arguments` gives the values of named
/// constants.
lw_ssa *lw_ssa_build(lw_arena *arena, const lw_module *module, const lw_entry *entry,
                     const lw_arguments *arguments, lw_problem *problem);

#endif

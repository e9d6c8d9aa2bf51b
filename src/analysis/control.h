// Finds the blocks that are control dependent on divergent branches.
#ifndef LW_ANALYSIS_CONTROL_H
#define LW_ANALYSIS_CONTROL_H

#include "analysis/facts.h"

/// Fills in `post` and `control`. The scenarios must be complete.
void lw_find_control(lw_facts *facts);

#endif

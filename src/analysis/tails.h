// Finds the code that at most one lane of a wave can reach, though no test names that lane.
#ifndef LW_ANALYSIS_TAILS_H
#define LW_ANALYSIS_TAILS_H

#include "analysis/facts.h"

/// Fills in `in_tail`.
void lw_find_tails(lw_facts *facts);

#endif

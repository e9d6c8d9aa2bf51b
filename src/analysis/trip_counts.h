// Finds how many times each loop runs.
#ifndef LW_ANALYSIS_TRIP_COUNTS_H
#define LW_ANALYSIS_TRIP_COUNTS_H

#include "analysis/facts.h"

void lw_count_loops(lw_facts *facts);
/// Whether a compiler that unrolls the loops it can count would know this value.
bool lw_known_after_unrolling(lw_facts *facts, uint32_t node);

#endif

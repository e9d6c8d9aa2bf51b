// Puts a run's counts and stalls on the lines of the source.
#ifndef LW_PROFILE_LINES_H
#define LW_PROFILE_LINES_H

#include "profile/estimates.h"

/// Fills in the profile's lines and totals. Code from the toolkit's headers counts for the line
/// that calls it. `examples` has one for each instruction, or is NULL.
void lw_place_counts(lw_arena *scratch, lw_estimator *estimator, const lw_executed *outcome,
                     const lw_example *examples, lw_profile *profile);

#endif

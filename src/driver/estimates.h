// The timing of a profile, which begins before the launch runs and ends after it.
#ifndef LW_DRIVER_ESTIMATES_H
#define LW_DRIVER_ESTIMATES_H

#include "driver/binder.h"
#include "timing/timing.h"

/// Start with a zeroed one.
typedef struct lw_estimator {
    lw_card card;
    lw_sample sample;
    lw_timing timing;
    bool sampled;
    const char *failure;
    const lw_spot **spots; // by instruction
} lw_estimator;

/// False only if the run was cancelled. A launch that gets no timing has an assumption that says
/// why.
bool lw_begin_estimates(lw_binder *b, const lw_run *run, lw_estimator *estimator);
void lw_finish_estimates(lw_binder *b, const lw_unit_files *files, lw_estimator *estimator,
                         const lw_executed *outcome, lw_profile *profile);
/// It lives as long as the job. NULL for LW_NONE.
const lw_spot *lw_spot_of(lw_estimator *estimator, const lw_unit_files *files, uint32_t insn);

#endif

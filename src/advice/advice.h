// Finds what to change in a kernel, and ranks it by running the cycle model again with each hazard
// removed.
#ifndef LW_ADVICE_ADVICE_H
#define LW_ADVICE_ADVICE_H

#include "analysis/facts.h"
#include "result/estimates.h"
#include "result/kernel.h"
#include "source/source.h"
#include "timing/timing.h"

typedef struct lw_advice_inputs {
    const lw_sample *sample;
    const lw_timing *timing;
    const lw_counts *counts;    // indexed by instruction
    lw_facts *facts;            // if this is NULL, there is no advice about loops
    uint32_t threads;           // host threads that may run trials
    const lw_known_file *files; // indexed as the module's files
    bool is_one_block;          // the sample is only the launch's longest block
    const lw_kernel *kernel;
} lw_advice_inputs;

/// The advice is sorted by gain, largest first. Each item has its instruction, but no file or line.
/// `together` receives the gain from removing every hazard that the counts show, and `untried` the
/// number of hazards that had no trial of their own.
lw_advice_list lw_advise(lw_arena *arena, const lw_advice_inputs *inputs, double *together,
                         uint32_t *untried);

#endif

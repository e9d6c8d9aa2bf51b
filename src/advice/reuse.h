// Finds loops that accumulate values which many threads of a block load, as a matrix product does.
#ifndef LW_ADVICE_REUSE_H
#define LW_ADVICE_REUSE_H

#include "advice/advice.h"

typedef struct lw_reuse {
    /// Whether reuse would run each instruction less often: the loads, their address arithmetic and
    /// the loop's control.
    bool *reduced;
    uint32_t first_load;    // an instruction
    uint32_t accumulators;  // sums that a thread carries through the loop
    double loads_per_value; // how often a block loads each value; 0 if the loop is not of this kind
} lw_reuse;

/// `space` is global or shared memory.
lw_reuse lw_find_reuse(lw_arena *arena, const lw_advice_inputs *advisor, uint32_t loop,
                       lw_space space);

#endif

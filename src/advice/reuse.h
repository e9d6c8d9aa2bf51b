// Loops that sum over values which many threads of a block load alike, as a matrix product does.
#ifndef LW_ADVICE_REUSE_H
#define LW_ADVICE_REUSE_H

#include "advice/advice.h"

typedef struct lw_reuse {
    bool *spared;   // by instruction: the loads, and what finds their addresses and steps the loop
    uint32_t worst; // of the loads
    uint32_t sums;  // that a thread keeps through the loop
    double times;   // that a block loads each value; 0 if it is no such loop
} lw_reuse;

/// `space` is global or shared memory.
lw_reuse lw_find_reuse(lw_arena *arena, const lw_advisor *advisor, uint32_t loop, lw_space space);

#endif

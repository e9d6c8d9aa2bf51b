// The observer that counts instructions, branches and memory requests, as a profiler does.
#ifndef LW_EXEC_COUNTING_H
#define LW_EXEC_COUNTING_H

#include "exec/exec.h"

/// It adds to `counts` and `touched`, which are as in lw_executed.
lw_observer lw_counting_observer(lw_arena *arena, const lw_dispatch *dispatch, lw_counts *counts,
                                 uint64_t *touched);

#endif

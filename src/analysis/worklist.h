// The nodes that a fixed-point analysis has to look at again. They come out in sweeps over the
// nodes' order, but a sweep costs only what it holds, so a change that needs one sweep for each of
// a loop's variables still takes linear time.
#ifndef LW_ANALYSIS_WORKLIST_H
#define LW_ANALYSIS_WORKLIST_H

#include "analysis/ssa/ssa.h"

typedef struct lw_worklist {
    lw_arena *arena;
    lw_ids *dependents;    // by node
    bool *waiting;         // by node
    LW_VEC(uint64_t) heap; // each entry is a sweep's number and a node
    uint64_t last;         // the entry that was taken last
} lw_worklist;

/// An empty list, in which each node depends on its sources.
lw_worklist lw_worklist_new(lw_arena *arena, const lw_ssa *ssa);
void lw_worklist_depend(lw_worklist *list, uint32_t node, uint32_t on);
void lw_worklist_add(lw_worklist *list, uint32_t node);
/// Adds all that depends on a node which has changed.
void lw_worklist_add_dependents(lw_worklist *list, uint32_t node);
/// LW_NONE when the list is empty.
uint32_t lw_worklist_take(lw_worklist *list);

#endif

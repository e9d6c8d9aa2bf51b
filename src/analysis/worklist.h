// The nodes that a fixed-point analysis has to visit again. They come out in sweeps, each in the
// nodes' order. A sweep visits only the nodes that were added, so a change that needs one sweep for
// each of a loop's variables still takes linear time.
#ifndef LW_ANALYSIS_WORKLIST_H
#define LW_ANALYSIS_WORKLIST_H

#include "analysis/ssa/ssa.h"

typedef struct lw_worklist {
    lw_arena *arena;
    lw_ids *dependents;    // by node: the nodes to visit again when it changes
    bool *waiting;         // by node: it is in the heap
    LW_VEC(uint64_t) heap; // a min-heap; each entry is a sweep's number above a node's
    uint64_t last;         // the entry that was taken last
} lw_worklist;

/// An empty list, in which each node depends on its sources.
lw_worklist lw_worklist_new(lw_arena *arena, const lw_ssa *ssa);
/// Records that `node` also depends on the node `on`.
void lw_worklist_depend(lw_worklist *list, uint32_t node, uint32_t on);
void lw_worklist_add(lw_worklist *list, uint32_t node);
/// Adds every node that depends on this one.
void lw_worklist_add_dependents(lw_worklist *list, uint32_t node);
/// Removes and returns the next node, or LW_NONE when the list is empty.
uint32_t lw_worklist_take(lw_worklist *list);

#endif

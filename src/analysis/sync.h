// Sync dependence: finds the phis and loop exits that a divergent branch makes divergent.
#ifndef LW_ANALYSIS_SYNC_H
#define LW_ANALYSIS_SYNC_H

#include "analysis/scenario.h"

typedef struct lw_sync lw_sync;

/// The phis and loops whose verdicts became worse.
typedef struct lw_sync_changes {
    lw_ids phis, loops;
} lw_sync_changes;

lw_sync *lw_sync_new(lw_arena *arena, lw_scenario *scenario);
/// Passes the verdicts of the branch that ends `block` on to the phis and loop exits that depend on
/// it. The lists that it returns are valid until the next call.
lw_sync_changes lw_sync_spread(lw_sync *sync, uint32_t block, lw_verdicts verdicts);
/// Adds verdicts to `blame`, and records the branch if it is the first or proves more divergence.
void lw_blame_add(lw_blame *blame, lw_verdicts verdicts, uint32_t branch);

#endif

// Sync dependence: the phis and loop exits that a divergent branch makes divergent.
#ifndef LW_ANALYSIS_SYNC_H
#define LW_ANALYSIS_SYNC_H

#include "analysis/scenario.h"

typedef struct lw_sync lw_sync;
lw_sync *lw_sync_new(lw_arena *arena, lw_scenario *scenario);
/// The phis and loops that a branch was blamed for. The lists are good until the next spread.
typedef struct lw_sync_changes {
    lw_ids phis, loops;
} lw_sync_changes;

/// Blames the branch that ends `block` for the phis and loop exits that it makes divergent.
lw_sync_changes lw_sync_spread(lw_sync *sync, uint32_t block, lw_verdicts verdicts);
void lw_blame_add(lw_blame *blame, lw_verdicts verdicts, uint32_t branch);

#endif

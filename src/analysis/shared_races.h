// Proves races in shared memory: two lanes are certain to reach one address, at least one of them
// writes, and nothing that could order them comes between.
#ifndef LW_ANALYSIS_SHARED_RACES_H
#define LW_ANALYSIS_SHARED_RACES_H

#include "analysis/facts.h"

typedef struct lw_proven_race {
    uint32_t earlier, later;           // the nodes of the accesses
    uint32_t earlier_lane, later_lane; // in the group
    uint32_t fence;                    // a fence between them, or LW_NONE
    bool crosses_waves;
} lw_proven_race;

typedef LW_VEC(lw_proven_race) lw_proven_races;

/// One for each pair of nodes that race in a scenario, between waves if they can.
lw_proven_races lw_prove_shared_races(lw_arena *arena, lw_facts *facts, uint32_t scenario);

#endif

// What one memory request costs, from its lanes' addresses. Observers share these.
#ifndef LW_EXEC_COSTS_H
#define LW_EXEC_COSTS_H

#include "exec/observer.h"

/// The unit is sectors for global and local memory, wavefronts for shared memory, and replays for
/// constant memory.
typedef struct lw_cost {
    uint32_t needed;
    uint32_t ideal; // the least that the same bytes could cost
} lw_cost;

/// False for a shader's private memory, since only its driver knows what stays in registers.
static inline bool lw_space_has_cost(const lw_module *module, lw_space space)
{
    return space != LW_SPACE_PRIVATE || module->flags & LW_MACHINE_CODE;
}

lw_cost lw_access_cost(const lw_warp_access *access);
/// The wavefronts that the access's addresses would take through the banks of shared memory.
lw_cost lw_bank_cost(const lw_warp_access *access);
/// One run of a pattern whose first lane is at `address`, with what the costs need. It points to
/// `addresses`, which this fills.
lw_warp_access lw_access_of_pattern(const lw_access_pattern *pattern, uint64_t address,
                                    uint64_t addresses[LW_WARP_LANES]);
/// The cost of one run whose first lane is `phase` bytes into a sector.
lw_cost lw_pattern_cost(const lw_access_pattern *pattern, uint32_t phase);

#endif

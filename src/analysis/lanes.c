// Finds the scopes in which the values of lanes differ.

#include "analysis/lanes.h"

lw_scopes lw_scopes_that_differ(const lw_lanes *lanes, const int64_t *values, const lw_mask *mask)
{
    uint32_t previous = LW_NONE, scopes = 0;
    for (uint32_t lane = 0; lane < lanes->count && scopes != LW_ALL_SCOPES; lane++) {
        if (mask && !lw_mask_has(mask, lane))
            continue;
        if (previous != LW_NONE && (!values || values[lane] != values[previous])) {
            scopes |= 1U << LW_GROUP | 1U << LW_DRAW;
            scopes |= (uint32_t)((lane ^ previous) < lanes->wave) << LW_WAVE;
            scopes |= (uint32_t)((lane ^ previous) < 4) << LW_QUAD;
        }
        previous = lane;
    }
    return (lw_scopes)scopes;
}

lw_scopes lw_table_differs_in(lw_lanes *lanes, uint32_t table, uint32_t block)
{
    lw_table *t = &lanes->tables.items[table];
    uint32_t mask = lanes->block_masks[block];
    if (!mask || !t->differs_in)
        return t->differs_in;
    if (t->cached_mask != mask) {
        t->cached_mask = mask;
        t->cached_differs_in =
            lw_scopes_that_differ(lanes, t->values, &lanes->masks.items[mask].lanes);
    }
    return t->cached_differs_in;
}

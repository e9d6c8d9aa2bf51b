// Combines the verdicts of an entry point's scenarios, and marks the nodes that a walk has visited.

#include "analysis/facts.h"

lw_verdict lw_verdict_at(lw_facts *facts, uint32_t node, uint32_t block, lw_scope scope)
{
    if (scope <= LW_WAVE && facts->in_tail[block])
        return LW_UNIFORM;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < facts->scenario_count; i++)
        if (!lw_active_lanes(&facts->scenarios[i].lanes, block)->empty)
            seen |= 1U << lw_verdict_of(lw_verdicts_at(&facts->scenarios[i], node, block), scope);
    if (seen == 1U << LW_DIVERGENT)
        return LW_DIVERGENT;
    return seen <= 1U << LW_UNIFORM ? LW_UNIFORM : LW_POSSIBLY_DIVERGENT;
}

bool lw_block_runs(const lw_facts *facts, uint32_t block)
{
    for (uint32_t i = 0; i < facts->scenario_count; i++)
        if (!lw_active_lanes(&facts->scenarios[i].lanes, block)->empty)
            return true;
    return false;
}

void lw_facts_begin_walk(lw_facts *facts)
{
    facts->walk++;
}

bool lw_facts_visit(lw_facts *facts, uint32_t node)
{
    bool fresh = facts->visits[node] != facts->walk;
    facts->visits[node] = facts->walk;
    return fresh;
}

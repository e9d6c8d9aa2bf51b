// Builds the SSA view by running the passes in order.

#include "analysis/ssa/build.h"

#include "analysis/ssa/passes.h"

lw_ssa *lw_ssa_build(lw_arena *arena, const lw_module *module, const lw_entry *entry,
                     const lw_arguments *arguments, lw_problem *problem)
{
    lw_ssa *ssa = LW_NEW(arena, lw_ssa, 1);
    *ssa = (lw_ssa){
        .arena = arena, .module = module, .entry = entry, .sources.items = lw_alloc(arena, 0, 1)};
    lw_builder builder = {
        .ssa = ssa, .arguments = arguments, .problem = problem, .constants = {.arena = arena}};
    if (!lw_expand(&builder))
        return NULL;
    lw_refresh_graph(ssa);
    // Registers go first, since the addresses of private variables may be held in them.
    if (!lw_promote(&builder))
        return NULL;
    if (lw_is_machine_code(ssa))
        lw_lower_wide_addresses(&builder);
    lw_fold(&builder);
    if (!lw_split_private(&builder) || !lw_promote(&builder))
        return NULL;
    lw_fold(&builder);
    if (!lw_find_loops(&builder))
        return NULL;
    if (!lw_is_machine_code(ssa) && lw_remove_empty_loops(&builder) && !lw_find_loops(&builder))
        return NULL;
    if (!lw_is_machine_code(ssa) && lw_remove_dead_branches(ssa) && !lw_find_loops(&builder))
        return NULL;
    lw_recover_short_circuits(&builder);
    lw_close_loops(&builder);
    lw_compact(ssa);
    lw_number_values(ssa);
    return ssa;
}

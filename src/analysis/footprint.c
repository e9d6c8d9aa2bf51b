// Finds the accesses whose lanes differ, and gives each the footprint that holds for every block
// and group shape that was tried. access_records.c does the counting for each of those.

#include "analysis/footprint.h"

#include "analysis/access_records.h"
#include "analysis/pointers.h"
#include "analysis/run_time_sizes.h"
#include "base/integer.h"

uint32_t lw_access_bytes(const lw_ssa *ssa, uint32_t access)
{
    const lw_node *n = lw_node_at(ssa, access);
    if (n->opcode == LW_OP_STORE)
        return (n->source_count - 2) * LW_MAX(lw_node_op(ssa, access)->access.value_bytes, 1);
    return n->width ? lw_width_bytes(n->width)
                    : LW_MAX(lw_node_op(ssa, access)->result_count, 1) * 4;
}

// A load moves only the parts that are used: compilers drop the rest.
// DXC writes `v.xyz = ...` as a load of all of `v` and a store that puts the rest back.
static bool is_written_back(const lw_ssa *ssa, uint32_t load)
{
    enum {
        REACH = 64
    };
    const lw_node *n = lw_node_at(ssa, load);
    uint32_t parts = 0;
    while (load + 1 + parts < ssa->nodes.count &&
           lw_node_at(ssa, load + 1 + parts)->opcode == LW_OP_PART)
        parts++;
    for (uint32_t store = load + 1 + parts;
         parts && store < LW_MIN(load + REACH, lw_block_at(ssa, n->block)->end); store++) {
        const uint32_t *sources = lw_sources(ssa, store);
        if (lw_node_at(ssa, store)->opcode != LW_OP_STORE ||
            lw_node_at(ssa, sources[1])->number !=
                lw_node_at(ssa, lw_sources(ssa, load)[1])->number)
            continue;
        uint32_t returned = 0;
        for (uint32_t i = 2; i < lw_node_at(ssa, store)->source_count; i++)
            returned += sources[i] - load - 1 < parts && lw_node_at(ssa, sources[i])->bits == i - 2;
        return returned == parts;
    }
    return false;
}

static uint32_t buffer_of(const lw_ssa *ssa, uint32_t access)
{
    if (!lw_is_machine_code(ssa))
        return lw_node_at(ssa, lw_sources(ssa, access)[0])->number;
    const lw_field *base =
        lw_node_space(ssa, access) != LW_SPACE_SHARED ? lw_base_parameter(ssa, access) : NULL;
    return base ? base->offset : LW_NONE;
}

static lw_footprints find_accesses(lw_arena *arena, lw_facts *facts, lw_space space)
{
    const lw_ssa *ssa = facts->ssa;
    lw_footprints found = {0};
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (lw_is_memory_access(n->opcode) &&
            (space == LW_SPACE_GLOBAL ? lw_reaches_global_memory(ssa, node)
                                      : lw_node_space(ssa, node) == space) &&
            lw_verdict_at(facts, lw_sources(ssa, node)[1], n->block, LW_WAVE) != LW_UNIFORM &&
            (lw_is_machine_code(ssa) || !is_written_back(ssa, node)))
            LW_PUSH(arena, found,
                    (lw_footprint){
                        .access = node, .buffer = buffer_of(ssa, node), .scaled_by = LW_NONE});
    }
    return found;
}

// A linear id that is split with `/` and `%` has a different pattern in each block of the grid.
// Several are tried, and the best of them counts.
static lw_footprints in_scenario(lw_arena *arena, lw_facts *facts, lw_scenario *scenario,
                                 lw_space space, lw_footprints accesses)
{
    static const uint32_t groups[] = {0, 1, 7};
    lw_footprints all = lw_count_footprints(arena, facts, scenario, LW_NONE, space, accesses),
                  rest = {0}, tried[LW_COUNT(groups)];
    if (!lw_is_machine_code(facts->ssa) || space != LW_SPACE_GLOBAL)
        return all;
    assert(all.count == accesses.count);
    lw_ids places = {0};
    for (uint32_t i = 0; i < accesses.count; i++) {
        if (all.items[i].proven || all.items[i].scaled_by != LW_NONE)
            continue;
        LW_PUSH(arena, rest, accesses.items[i]);
        LW_PUSH(arena, places, i);
    }
    for (size_t k = 0; k < LW_COUNT(groups); k++)
        tried[k] = lw_count_footprints(arena, facts, scenario, groups[k], space, rest);
    for (uint32_t i = 0; i < rest.count; i++) {
        const lw_footprint *best = &tried[0].items[i];
        for (size_t k = 1; k < LW_COUNT(groups) && best->proven; k++)
            if (lw_is_worse_footprint(best, &tried[k].items[i]))
                best = &tried[k].items[i];
        if (best->proven)
            all.items[places.items[i]] = *best;
    }
    return all;
}

static bool runs_in(const lw_scenario *scenario, const lw_footprint *footprint)
{
    return !lw_active_lanes(&scenario->lanes,
                            lw_node_at(scenario->lanes.ssa, footprint->access)->block)
                ->empty;
}

static lw_footprints in_every_shape(lw_arena *arena, lw_facts *facts, lw_space space,
                                    lw_footprints accesses)
{
    lw_footprints result = in_scenario(arena, facts, &facts->scenarios[0], space, accesses);
    // What is proven has to hold for each of the shapes that were assumed.
    for (uint32_t v = 1; facts->shape_assumed && v < facts->scenario_count &&
                         facts->scenarios[v].lanes.wave == facts->scenarios[0].lanes.wave;
         v++) {
        lw_footprints other = in_scenario(arena, facts, &facts->scenarios[v], space, accesses);
        for (uint32_t i = 0; i < result.count; i++) {
            bool judged = false;
            for (uint32_t k = 0; k < v; k++)
                judged |= runs_in(&facts->scenarios[k], &result.items[i]);
            if (!runs_in(&facts->scenarios[v], &other.items[i]))
                continue;
            bool depends_on_shape = result.items[i].depends_on_shape ||
                                    (judged && (result.items[i].proven != other.items[i].proven ||
                                                result.items[i].stride != other.items[i].stride));
            bool uncoalesced = result.items[i].uncoalesced_in_a_shape ||
                               lw_is_uncoalesced(result.items[i].sectors) ||
                               lw_is_uncoalesced(other.items[i].sectors);
            if (!judged || (result.items[i].proven &&
                            lw_is_worse_footprint(&result.items[i], &other.items[i])))
                result.items[i] = other.items[i];
            result.items[i].depends_on_shape = depends_on_shape;
            result.items[i].uncoalesced_in_a_shape = uncoalesced;
        }
    }
    return result;
}

bool lw_is_wasteful(const lw_footprint *footprint)
{
    lw_sectors best = footprint->sectors;
    return lw_is_uncoalesced(best) ||
           (footprint->uncoalesced_in_a_shape && best.ideal && best.touched >= 2 * best.ideal);
}

// Judges again the accesses that are not proven, with each run-time size taken to be large.
static void assume_large_sizes(lw_arena *arena, lw_facts *facts, lw_footprints accesses,
                               lw_footprints result)
{
    lw_ids addresses = {0};
    for (uint32_t i = 0; i < result.count; i++)
        if (!result.items[i].proven)
            LW_PUSH(arena, addresses, lw_sources(facts->ssa, result.items[i].access)[1]);
    lw_facts *large = lw_facts_with_large_sizes(facts, addresses);
    if (!large)
        return;
    lw_footprints assumed = in_every_shape(arena, large, LW_SPACE_GLOBAL, accesses);
    for (uint32_t i = 0; i < result.count; i++) {
        lw_footprint footprint = assumed.items[i];
        if (result.items[i].proven || !footprint.proven || !lw_is_wasteful(&footprint))
            continue;
        footprint.proven = false;
        footprint.assumes_large_size = true;
        if (footprint.scaled_by != LW_NONE)
            footprint.stride = 0;
        result.items[i] = footprint;
    }
}

lw_footprints lw_find_footprints(lw_arena *arena, lw_facts *facts, lw_space space)
{
    lw_footprints accesses = find_accesses(arena, facts, space),
                  result = in_every_shape(arena, facts, space, accesses);
    if (space == LW_SPACE_GLOBAL)
        assume_large_sizes(arena, facts, accesses, result);
    return result;
}

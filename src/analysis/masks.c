// Finds the lanes that can be active in each block, from the conditions whose value is known in
// each lane. Only lane 0 enters `if (id == 0)`, so nothing in there can differ between lanes.

#include "analysis/masks.h"

enum {
    DEEPEST_CONDITION = 6
};

static uint32_t intern(lw_lanes *lanes, const lw_mask *mask)
{
    uint32_t id = lw_map_intern(&lanes->mask_ids, mask, (size_t)(lanes->count + 63) / 64 * 8,
                                lanes->masks.count);
    if (id < lanes->masks.count)
        return id;
    lw_mask_info info = {.lanes = *mask, .empty = true};
    for (size_t i = 0; i < LW_COUNT(mask->words); i++)
        info.empty &= !mask->words[i];
    // Without groups, the lanes here are one wave of many.
    uint32_t seen = lw_stage_has_groups(lanes->ssa->entry->stage) ? 1U << LW_DRAW
                                                                  : 1U << LW_GROUP | 1U << LW_DRAW;
    info.single_lane =
        (lw_scopes)(LW_ALL_SCOPES & ~(lw_scopes_that_differ(lanes, NULL, mask) | seen));
    LW_PUSH(lanes->ssa->arena, lanes->masks, info);
    return id;
}

// Whether a condition's form says which way each lane goes. A specialisation constant may be given
// another value, so its default does not make a block unreachable.
static bool decides(const lw_form *form)
{
    return !form->modulus && !(form->uses_spec_default && form->table == LW_ZERO_TABLE);
}

static void unite(lw_mask *mask, const lw_mask *other)
{
    for (size_t i = 0; i < LW_COUNT(mask->words); i++)
        mask->words[i] |= other->words[i];
}

// Removes the lanes in which a boolean cannot be `truth`.
static void narrow(const lw_lanes *lanes, lw_mask *mask, uint32_t node, bool truth, int depth)
{
    const lw_ssa *ssa = lanes->ssa;
    node = lw_node_root(ssa, node);
    const lw_form *form = &lanes->forms[node];
    uint32_t opcode = lw_node_at(ssa, node)->opcode;
    const uint32_t *sources = lw_sources(ssa, node);
    if (decides(form)) {
        for (uint32_t lane = 0; lane < lanes->count; lane++)
            if ((lw_form_at(lanes, form, lane) & 1) != truth)
                lw_mask_remove(mask, lane);
    } else if (depth && opcode == LW_OP_NOT) {
        narrow(lanes, mask, sources[0], !truth, depth - 1);
    } else if (depth && opcode == (truth ? LW_OP_AND : LW_OP_OR)) {
        narrow(lanes, mask, sources[0], truth, depth - 1);
        narrow(lanes, mask, sources[1], truth, depth - 1);
    } else if (depth && opcode == (truth ? LW_OP_OR : LW_OP_AND)) {
        lw_mask other = *mask;
        narrow(lanes, mask, sources[0], truth, depth - 1);
        narrow(lanes, &other, sources[1], truth, depth - 1);
        unite(mask, &other);
    }
}

static lw_mask edge_mask(const lw_lanes *lanes, uint32_t from, uint32_t to)
{
    const lw_ssa *ssa = lanes->ssa;
    lw_mask mask = lw_active_lanes(lanes, from)->lanes;
    uint32_t condition = lw_block_condition(ssa, from);
    if (condition == LW_NONE)
        return mask;
    if (lw_node_at(ssa, condition)->width == 1 && !lw_block_at(ssa, from)->cases.count)
        narrow(lanes, &mask, condition, lw_block_at(ssa, from)->successors.items[0] == to,
               DEEPEST_CONDITION);
    else if (decides(&lanes->forms[condition]))
        for (uint32_t lane = 0; lane < lanes->count; lane++)
            if (lw_block_target(ssa, from,
                                (uint64_t)lw_form_at(lanes, &lanes->forms[condition], lane)) != to)
                lw_mask_remove(&mask, lane);
    return mask;
}

void lw_find_masks(lw_lanes *lanes)
{
    const lw_ssa *ssa = lanes->ssa;
    lw_mask all = {0};
    for (uint32_t lane = 0; lane < lanes->count; lane++)
        all.words[lane / 64] |= UINT64_C(1) << lane % 64;
    intern(lanes, &all);
    lanes->block_masks = LW_NEW(ssa->arena, uint32_t, ssa->blocks.count);

    for (uint32_t block = 1; block < ssa->blocks.count; block++) {
        const lw_ids *predecessors = &lw_block_at(ssa, block)->predecessors;
        if (lw_loop_of(ssa, block)->irreducible) {
            lanes->block_masks[block] = lanes->block_masks[ssa->tree.parent[block]];
            continue;
        }
        // A lane on a back edge came in by one of the others.
        lw_mask mask = {0};
        for (uint32_t i = 0; i < predecessors->count; i++) {
            if (predecessors->items[i] >= block)
                continue;
            lw_mask arriving = edge_mask(lanes, predecessors->items[i], block);
            unite(&mask, &arriving);
        }
        lanes->block_masks[block] = intern(lanes, &mask);
    }
}

// Which blocks only part of a quad, wave or group reaches. A block depends on a branch if one side
// must lead to it and the other need not (Ferrante, Ottenstein and Warren), and on all that the
// branch depends on in turn. A lane that is killed or returns counts as going elsewhere.

#include "analysis/facts.h"

static lw_tree post_dominators(const lw_ssa *ssa)
{
    uint32_t exit = ssa->blocks.count;
    // A discarded pixel that stays as a helper has not gone elsewhere.
    bool helpers_stay =
        ssa->module->flags & LW_DISCARD_DEMOTES && ssa->entry->stage == LW_STAGE_PIXEL;
    lw_ids *backward = LW_NEW(ssa->arena, lw_ids, exit + 1);
    for (uint32_t b = 0; b < exit; b++) {
        uint32_t opcode = lw_node_at(ssa, lw_block_at(ssa, b)->terminator)->opcode;
        backward[b] = lw_block_at(ssa, b)->predecessors;
        if (opcode == LW_OP_RETURN || (opcode == LW_OP_EXIT && !helpers_stay))
            LW_PUSH(ssa->arena, backward[exit], b);
    }
    return lw_dominator_tree(ssa->arena, backward, exit + 1, exit);
}

// Returns whether a block that comes earlier changed, so that another sweep is needed.
static bool spread(const lw_facts *facts, lw_control *control, uint32_t branch, lw_control cause)
{
    const lw_tree *post = &facts->post;
    const lw_ids *successors = &lw_block_at(facts->ssa, branch)->successors;
    bool earlier = false;
    for (uint32_t i = 0; i < successors->count; i++) {
        for (uint32_t b = successors->items[i];
             post->rank[b] != LW_NONE && b != post->parent[branch]; b = post->parent[b]) {
            if (control[b].verdict >= cause.verdict)
                continue;
            control[b] = cause;
            earlier |= b < branch;
        }
    }
    return earlier;
}

void lw_find_control(lw_facts *facts)
{
    const lw_ssa *ssa = facts->ssa;
    facts->post = post_dominators(ssa);
    for (lw_scope scope = LW_QUAD; scope < LW_SCOPE_COUNT; scope++) {
        lw_control *control = facts->control[scope] =
            LW_NEW(ssa->arena, lw_control, ssa->blocks.count);
        for (bool again = true; again;) {
            again = false;
            for (uint32_t b = 0; b < ssa->blocks.count; b++) {
                uint32_t condition = lw_block_condition(ssa, b);
                if (condition == LW_NONE)
                    continue;
                lw_control own = {lw_verdict_at(facts, condition, b, scope), b};
                // The whole quad runs both sides of a flattened branch.
                if (scope == LW_QUAD && lw_block_at(ssa, b)->flags & LW_FLATTEN)
                    own.verdict = LW_UNIFORM;
                lw_control cause = own.verdict >= control[b].verdict ? own : control[b];
                if (cause.verdict != LW_UNIFORM)
                    again |= spread(facts, control, b, cause);
            }
        }
    }
}

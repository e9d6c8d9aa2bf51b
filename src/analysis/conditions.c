// If a block can be entered by only one edge, that edge's condition holds in the block and in all
// that it dominates. A condition from inside a loop is dropped outside it, since lanes that passed
// the test in different iterations meet there.

#include "analysis/conditions.h"

enum {
    MOST_PARTS = 32 // the terms of one compound condition that are recorded
};

static const lw_condition *add_condition(const lw_ssa *ssa, const lw_condition *known,
                                         uint32_t block, uint32_t node, uint64_t bits, int *left)
{
    if (--*left < 0)
        return known;
    node = lw_node_root(ssa, node);
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    if (n->width == 1 && n->opcode == LW_OP_NOT)
        return add_condition(ssa, known, block, sources[0], !bits, left);
    known = lw_copy(ssa->arena, &(lw_condition){node, bits, block, known}, 1, sizeof *known);

    bool all_hold = bits ? n->opcode == LW_OP_AND || n->opcode == LW_OP_VOTE_ALL
                         : n->opcode == LW_OP_OR || n->opcode == LW_OP_VOTE_ANY;
    for (uint32_t i = 0; n->width == 1 && all_hold && i < n->source_count; i++)
        known = add_condition(ssa, known, block, sources[i], bits, left);
    return known;
}

// The value that the condition ending `from` must have for lanes to go to `to`.
static bool value_on_edge(const lw_ssa *ssa, uint32_t from, uint32_t to, uint64_t *bits)
{
    const lw_ssa_block *fork = lw_block_at(ssa, from);
    if (lw_node_at(ssa, fork->terminator)->opcode == LW_OP_BRANCH) {
        *bits = fork->successors.items[0] == to;
        return true;
    }
    uint32_t matches = 0;
    for (uint32_t i = 0; i < fork->cases.count; i++) {
        if (fork->cases.items[i].target == to) {
            *bits = fork->cases.items[i].value;
            matches++;
        }
    }
    return matches == 1 && fork->successors.items[0] != to;
}

const lw_condition **lw_find_conditions(const lw_ssa *ssa)
{
    const lw_condition **lists = LW_NEW(ssa->arena, const lw_condition *, ssa->blocks.count);
    for (uint32_t i = 1; i < ssa->tree.order.count; i++) {
        uint32_t block = ssa->tree.order.items[i], above = ssa->tree.parent[block];
        const lw_condition *known = lists[above];
        while (known && !lw_loop_contains(lw_loop_of(ssa, known->block), block))
            known = known->previous;
        uint64_t bits = 0;
        int left = MOST_PARTS;
        if (lw_block_at(ssa, block)->predecessors.count == 1 &&
            lw_loop_contains(lw_loop_of(ssa, above), block) &&
            value_on_edge(ssa, above, block, &bits))
            known = add_condition(ssa, known, block, lw_block_condition(ssa, above), bits, &left);
        lists[block] = known;
    }
    return lists;
}

bool lw_condition_equates(const lw_ssa *ssa, const lw_condition *condition, uint32_t *left,
                          uint32_t *right)
{
    uint32_t opcode = lw_node_at(ssa, condition->node)->opcode;
    bool equal = opcode == LW_OP_IEQ || opcode == LW_OP_FEQ,
         unequal = opcode == LW_OP_INE || opcode == LW_OP_FNEU;
    if (!(condition->bits ? equal : unequal))
        return false;
    *left = lw_sources(ssa, condition->node)[0];
    *right = lw_sources(ssa, condition->node)[1];
    return true;
}

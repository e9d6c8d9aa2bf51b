// Removes the loops whose first test fails, such as `for (i = 0; i < COUNT; i++)` with a count of
// 0. Constant folding alone keeps them, since `i` is a phi as long as the back edge is there.

#include "analysis/ssa/passes.h"

enum {
    MOST_STEPS = 64 // nodes looked at to evaluate one test
};

typedef struct first_trip {
    const lw_ssa *ssa;
    uint32_t header;
    uint32_t entry; // the position of the edge into the loop among the header's predecessors
    int left;
} first_trip;

static bool evaluate(first_trip *t, uint32_t node, uint64_t *result)
{
    const lw_node *n = lw_node_at(t->ssa, node = lw_node_root(t->ssa, node));
    const uint32_t *sources = lw_sources(t->ssa, node);
    if (n->opcode == LW_OP_PHI && n->block == t->header)
        return lw_node_constant(t->ssa, sources[t->entry], result);
    if (!lw_opcodes[n->opcode].alu || --t->left < 0)
        return lw_node_constant(t->ssa, node, result);
    uint64_t bits[3] = {0};
    for (uint32_t i = 0; i < n->source_count; i++)
        if (!evaluate(t, sources[i], &bits[i]))
            return false;
    return lw_evaluate(n->opcode, n->width, lw_node_at(t->ssa, sources[0])->width, bits, result);
}

// The block that a lane reaches from `block` before it has a choice, or leaves the loop.
static uint32_t follow_jumps(const lw_ssa *ssa, const lw_loop *loop, uint32_t block)
{
    while (lw_loop_contains(loop, block) && lw_block_at(ssa, block)->successors.count == 1 &&
           lw_block_at(ssa, block)->successors.items[0] > block)
        block = lw_block_at(ssa, block)->successors.items[0];
    return block;
}

// If the loop's first test leaves it, makes that test's condition a constant.
static bool settle_first_test(lw_builder *builder, uint32_t id)
{
    lw_ssa *ssa = builder->ssa;
    const lw_loop *loop = &ssa->loops.items[id];
    const lw_ids *edges = &lw_block_at(ssa, loop->header)->predecessors;
    uint32_t test = follow_jumps(ssa, loop, loop->header);
    if (loop->irreducible || edges->count != 2 || lw_block_at(ssa, test)->loop != id ||
        lw_block_condition(ssa, test) == LW_NONE)
        return false;
    first_trip t = {ssa, loop->header, lw_loop_contains(loop, edges->items[0]), MOST_STEPS};
    uint32_t condition = lw_block_condition(ssa, test);
    uint64_t bits = 0;
    if (!evaluate(&t, condition, &bits) ||
        lw_loop_contains(loop, follow_jumps(ssa, loop, lw_block_target(ssa, test, bits))))
        return false;
    uint32_t constant = lw_builder_constant(builder, bits, lw_node_at(ssa, condition)->width);
    lw_sources(ssa, lw_block_at(ssa, test)->terminator)[0] = constant;
    return true;
}

bool lw_remove_empty_loops(lw_builder *builder)
{
    bool found = false;
    for (uint32_t id = 1; id < builder->ssa->loops.count; id++)
        found |= settle_first_test(builder, id);
    if (found)
        lw_fold(builder);
    return found;
}

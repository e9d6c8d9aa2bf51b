// Removes the branches and loops that decide nothing, as a shader compiler does, so that the values
// which only they use die too. This is the dead code elimination of Cytron et al., "Efficiently
// Computing Static Single Assignment Form and the Control Dependence Graph": a branch is live only
// if something live depends on it.

#include "analysis/ssa/passes.h"

typedef struct sweeper {
    lw_ssa *ssa;
    lw_arena *scratch;
    lw_tree post;
    lw_ids *deciders; // by block: the blocks whose branches decide whether it runs
    bool *live_nodes, *live_blocks, *live_loops;
    lw_ids work; // live nodes whose sources have yet to be marked
} sweeper;

static lw_tree post_dominators(const lw_ssa *ssa, lw_arena *scratch)
{
    uint32_t exit = ssa->blocks.count;
    lw_ids *backward = LW_NEW(scratch, lw_ids, exit + 1);
    for (uint32_t i = 0; i < ssa->tree.order.count; i++) {
        uint32_t block = ssa->tree.order.items[i];
        backward[block] = lw_block_at(ssa, block)->predecessors;
        if (!lw_block_at(ssa, block)->successors.count)
            LW_PUSH(scratch, backward[exit], block);
    }
    return lw_dominator_tree(scratch, backward, exit + 1, exit);
}

static void mark_node(sweeper *s, uint32_t node)
{
    if (s->live_nodes[node] || lw_node_at(s->ssa, node)->block == LW_NONE)
        return;
    s->live_nodes[node] = true;
    LW_PUSH(s->scratch, s->work, node);
}

static void mark_block(sweeper *s, uint32_t block)
{
    for (uint32_t i = 0; !s->live_blocks[block] && i < s->deciders[block].count; i++)
        mark_node(s, lw_block_at(s->ssa, s->deciders[block].items[i])->terminator);
    s->live_blocks[block] = true;
}

// A branch that can lead into an endless loop is kept.
static void find_deciders(sweeper *s, uint32_t branch)
{
    const lw_ssa_block *block = lw_block_at(s->ssa, branch);
    for (uint32_t i = 0; i < block->successors.count; i++) {
        uint32_t b = block->successors.items[i];
        if (s->post.rank[b] == LW_NONE) {
            mark_node(s, block->terminator);
            continue;
        }
        for (; b != s->post.parent[branch]; b = s->post.parent[b]) {
            if (s->deciders[b].count && LW_LAST(s->deciders[b]) == branch)
                break;
            LW_PUSH(s->scratch, s->deciders[b], branch);
        }
    }
}

// A return with no value has no side effect, but discarding a pixel has one.
static bool has_effect(const lw_ssa *ssa, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    if (lw_is_terminator(n->opcode))
        return n->opcode == LW_OP_EXIT || n->opcode == LW_OP_UNREACHABLE;
    return lw_opcodes[n->opcode].effect &&
           (n->source_count || lw_node_op(ssa, node)->opcode != LW_OP_RETURN);
}

// Code on the way out of a structured loop runs in the iteration in which each lane leaves. So a
// waterfall loop stays live, although each lane runs its body only once.
static void mark_loops(sweeper *s, uint32_t block)
{
    for (uint32_t id = lw_block_at(s->ssa, block)->loop; id && !s->live_loops[id];
         id = s->ssa->loops.items[id].parent) {
        s->live_loops[id] = true;
        mark_block(s, s->ssa->loops.items[id].header);
    }
}

static void mark_needs(sweeper *s, uint32_t node)
{
    const lw_node *n = lw_node_at(s->ssa, node);
    if (n->opcode != LW_OP_CONST) {
        mark_block(s, n->block);
        mark_loops(s, n->block);
    }
    for (uint32_t i = 0; i < n->source_count; i++)
        mark_node(s, lw_sources(s->ssa, node)[i]);
    // A phi needs to know which edge lanes came by.
    const lw_ids *predecessors = &lw_block_at(s->ssa, n->block)->predecessors;
    for (uint32_t i = 0; n->opcode == LW_OP_PHI && i < predecessors->count; i++)
        mark_node(s, lw_block_at(s->ssa, predecessors->items[i])->terminator);
}

// A dead branch may jump to any successor that leads to the exit. The one with the lowest rank in
// the post-dominator tree is nearer to the exit than the branch is.
static void become_jump(const sweeper *s, lw_ssa_block *block)
{
    uint32_t *successors = block->successors.items;
    for (uint32_t i = 1; i < block->successors.count; i++)
        if (s->post.rank[successors[i]] < s->post.rank[successors[0]])
            successors[0] = successors[i];
    block->successors.count = 1;
    block->cases.count = 0;
    lw_node_become(s->ssa, block->terminator, LW_OP_JUMP, NULL, 0);
}

bool lw_remove_dead_branches(lw_ssa *ssa)
{
    lw_arena scratch = {0};
    sweeper s = {.ssa = ssa,
                 .scratch = &scratch,
                 .post = post_dominators(ssa, &scratch),
                 .deciders = LW_NEW(&scratch, lw_ids, ssa->blocks.count),
                 .live_nodes = LW_NEW(&scratch, bool, ssa->nodes.count),
                 .live_blocks = LW_NEW(&scratch, bool, ssa->blocks.count),
                 .live_loops = LW_NEW(&scratch, bool, ssa->loops.count)};
    const lw_ids *order = &ssa->tree.order;
    for (uint32_t i = 0; i < order->count; i++) {
        find_deciders(&s, order->items[i]);
        LW_EACH_LISTED (ssa, order->items[i], id)
            if (has_effect(ssa, id))
                mark_node(&s, id);
    }
    while (s.work.count)
        mark_needs(&s, LW_POP(s.work));

    bool removed = false;
    for (uint32_t i = 0; i < order->count; i++) {
        lw_ssa_block *block = lw_block_at(ssa, order->items[i]);
        if (block->successors.count > 1 && !s.live_nodes[block->terminator]) {
            become_jump(&s, block);
            removed = true;
        }
    }
    if (removed)
        lw_refresh_graph(ssa);
    lw_arena_free(&scratch);
    return removed;
}

// The edits to nodes, blocks and edges that the passes share.

#include "analysis/ssa/builder.h"

#include <string.h>

enum {
    MOST_NODES = 8000000
};

lw_node lw_node_like(const lw_ssa *ssa, uint32_t like, lw_opcode opcode, uint32_t width)
{
    lw_node node = {.opcode = (uint16_t)opcode,
                    .width = (uint8_t)width,
                    .insn = LW_NONE,
                    .op = LW_NONE,
                    .object = LW_NONE};
    if (like != LW_NONE) {
        node.insn = lw_node_at(ssa, like)->insn;
        node.op = lw_node_at(ssa, like)->op;
        node.context = lw_node_at(ssa, like)->context;
    }
    return node;
}

static uint32_t add_sources(lw_ssa *ssa, const uint32_t *sources, uint32_t count)
{
    // `sources` may point into the old array, which the arena keeps.
    for (uint32_t i = 0; i < count; i++)
        LW_PUSH(ssa->arena, ssa->sources, sources ? sources[i] : LW_NONE);
    return ssa->sources.count - count;
}

uint32_t lw_node_add(lw_ssa *ssa, lw_node node, const uint32_t *sources, uint32_t count)
{
    node.first_source = add_sources(ssa, sources, count);
    node.source_count = count;
    LW_PUSH(ssa->arena, ssa->nodes, node);
    return ssa->nodes.count - 1;
}

void lw_node_append(lw_ssa *ssa, uint32_t block, uint32_t node)
{
    lw_ssa_block *b = lw_block_at(ssa, block);
    lw_node_at(ssa, node)->block = block;
    lw_node_at(ssa, node)->next = LW_NONE;
    if (b->first == LW_NONE)
        b->first = node;
    else
        lw_node_at(ssa, b->end)->next = node;
    b->end = node;
}

void lw_node_insert_after(lw_ssa *ssa, uint32_t before, uint32_t node)
{
    lw_node *b = lw_node_at(ssa, before);
    lw_node_at(ssa, node)->block = b->block;
    lw_node_at(ssa, node)->next = b->next;
    if (b->next == LW_NONE)
        lw_block_at(ssa, b->block)->end = node;
    b->next = node;
}

uint32_t lw_node_emit(lw_ssa *ssa, uint32_t block, lw_node node, const uint32_t *sources,
                      uint32_t count)
{
    uint32_t id = lw_node_add(ssa, node, sources, count);
    lw_node_append(ssa, block, id);
    return id;
}

void lw_node_become(lw_ssa *ssa, uint32_t node, lw_opcode opcode, const uint32_t *sources,
                    uint32_t count)
{
    lw_node *n = lw_node_at(ssa, node);
    if (count > n->source_count)
        n->first_source = add_sources(ssa, sources, count);
    else if (count)
        memmove(lw_sources(ssa, node), sources, count * sizeof *sources);
    n->opcode = (uint16_t)opcode;
    n->source_count = count;
}

uint32_t lw_block_take_nodes(lw_ssa *ssa, uint32_t block)
{
    uint32_t first = lw_block_at(ssa, block)->first;
    lw_block_at(ssa, block)->first = LW_NONE;
    return first;
}

uint32_t lw_builder_constant(lw_builder *builder, uint64_t bits, uint32_t width)
{
    lw_ssa *ssa = builder->ssa;
    uint64_t key[] = {lw_truncate(bits, width), width};
    uint32_t id = lw_map_intern(&builder->constants, key, sizeof key, ssa->nodes.count);
    if (id == ssa->nodes.count)
        lw_node_at(ssa,
                   lw_node_emit(ssa, 0, lw_node_like(ssa, LW_NONE, LW_OP_CONST, width), NULL, 0))
            ->bits = key[0];
    return id;
}

uint32_t lw_builder_variable(lw_builder *builder, const char *name)
{
    LW_PUSH(builder->ssa->arena, builder->variable_names, name);
    return builder->variable_names.count - 1;
}

bool lw_builder_within_limit(lw_builder *builder)
{
    if (LW_MAX(builder->ssa->nodes.count, builder->predicted_nodes) <= MOST_NODES &&
        builder->ssa->sources.count <= 8 * MOST_NODES)
        return builder->problem->status == LW_OK;
    return LW_FAIL(builder->problem, LW_UNSUPPORTED,
                   "entry point `%s` passes the limit of %d operations once its calls are inlined",
                   builder->ssa->entry->name, MOST_NODES);
}

static bool has_edge(const lw_ssa *ssa, uint32_t from, uint32_t to)
{
    const lw_ids *successors = &lw_block_at(ssa, from)->successors;
    for (uint32_t i = 0; i < successors->count; i++)
        if (successors->items[i] == to)
            return ssa->tree.rank[from] != LW_NONE;
    return false;
}

// `list` has one entry for each of the block's predecessors, or is NULL. Removes the entries whose
// edges are gone, and returns how many remain.
static uint32_t keep_live(const lw_ssa *ssa, uint32_t block, uint32_t *list)
{
    const lw_ids *predecessors = &lw_block_at(ssa, block)->predecessors;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < predecessors->count; i++) {
        if (!has_edge(ssa, predecessors->items[i], block))
            continue;
        if (list)
            list[kept] = list[i];
        kept++;
    }
    return kept;
}

void lw_refresh_graph(lw_ssa *ssa)
{
    lw_ids *successors = LW_NEW(ssa->arena, lw_ids, ssa->blocks.count);
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        successors[b] = lw_block_at(ssa, b)->successors;
    ssa->tree = lw_dominator_tree(ssa->arena, successors, ssa->blocks.count, 0);

    for (uint32_t i = 0; i < ssa->tree.order.count; i++) {
        uint32_t b = ssa->tree.order.items[i];
        lw_ids *predecessors = &lw_block_at(ssa, b)->predecessors;
        if (keep_live(ssa, b, NULL) == predecessors->count)
            continue;
        LW_EACH_LISTED (ssa, b, id)
            if (lw_node_at(ssa, id)->opcode == LW_OP_PHI)
                lw_node_at(ssa, id)->source_count = keep_live(ssa, b, lw_sources(ssa, id));
        predecessors->count = keep_live(ssa, b, predecessors->items);
    }
}

// Finds the nest of loops in a general graph, and numbers the blocks so that each loop is a range.
//
// A loop is a strongly connected component, and its inner loops are those that remain without the
// edges to its header (Steensgaard; Havlak), so irreducible cycles are loops too.
//
// A declared loop also holds the blocks on the way to its merge block. Lanes run `found` in the
// iteration in which they chose to leave, before they meet the others:
//
//     header <--+
//       |       |
//      test ----+
//       |
//     found        in the loop, though it is on no cycle
//       |
//     merge

#include "analysis/ssa/passes.h"

enum {
    DEEPEST_LOOP = 1024
};

typedef struct finder {
    lw_builder *builder;
    lw_ssa *ssa;
    lw_arena *scratch;
    uint32_t *position; // the new number of each block
    uint32_t placed;
} finder;

static int compare_ids(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static bool unclaimed(const finder *f, uint32_t block, uint32_t parent)
{
    return lw_block_at(f->ssa, block)->loop == parent && f->position[block] == LW_NONE;
}

// Kosaraju's second pass: blocks come in reverse postorder, so an unclaimed block that reaches the
// header is on a cycle with it. The header is claimed only if it is found that way too.
static lw_ids claim_cycle(finder *f, uint32_t header, uint32_t parent, uint32_t loop)
{
    lw_ids members = {0};
    for (uint32_t done = 0, block = header;; block = members.items[done++]) {
        const lw_ids *predecessors = &lw_block_at(f->ssa, block)->predecessors;
        for (uint32_t i = 0; i < predecessors->count; i++) {
            if (!unclaimed(f, predecessors->items[i], parent))
                continue;
            lw_block_at(f->ssa, predecessors->items[i])->loop = loop;
            LW_PUSH(f->scratch, members, predecessors->items[i]);
        }
        if (done == members.count)
            return members;
    }
}

static bool entered_only_from(const lw_ssa *ssa, uint32_t block, uint32_t loop)
{
    const lw_ids *predecessors = &lw_block_at(ssa, block)->predecessors;
    for (uint32_t i = 0; i < predecessors->count; i++)
        if (lw_block_at(ssa, predecessors->items[i])->loop != loop &&
            !lw_dominates(&ssa->tree, block, predecessors->items[i]))
            return false;
    return true;
}

static void claim_ways_out(finder *f, lw_ids *members, const lw_ssa_block *header, uint32_t parent,
                           uint32_t loop)
{
    for (uint32_t m = 0; m < members->count; m++) {
        const lw_ids *successors = &lw_block_at(f->ssa, members->items[m])->successors;
        for (uint32_t i = 0; i < successors->count; i++) {
            uint32_t next = successors->items[i];
            if (next == header->merge || next == header->resume || !unclaimed(f, next, parent) ||
                !entered_only_from(f->ssa, next, loop))
                continue;
            lw_block_at(f->ssa, next)->loop = loop;
            LW_PUSH(f->scratch, *members, next);
        }
    }
}

// `members` is in reverse postorder, and starts with the header.
static bool place_loop(finder *f, uint32_t id, const lw_ids *members)
{
    lw_ssa *ssa = f->ssa;
    uint32_t depth = ssa->loops.items[id].depth;
    if (depth > DEEPEST_LOOP)
        return LW_FAIL(f->builder->problem, LW_UNSUPPORTED, "loops nest more than %d deep",
                       DEEPEST_LOOP);
    ssa->loops.items[id].header = f->placed;
    f->position[members->items[0]] = f->placed++;

    for (uint32_t m = 1; m < members->count; m++) {
        uint32_t header = members->items[m], inner = ssa->loops.count;
        if (!unclaimed(f, header, id))
            continue;
        lw_ids cycle = claim_cycle(f, header, id, inner);
        if (!cycle.count) {
            f->position[header] = f->placed++;
            continue;
        }
        if (lw_block_at(ssa, header)->flags & LW_LOOP_HEADER)
            claim_ways_out(f, &cycle, lw_block_at(ssa, header), id, inner);
        lw_loop loop = {.parent = id, .depth = depth + 1};
        for (uint32_t i = 0; i < cycle.count; i++) {
            loop.irreducible |= !lw_dominates(&ssa->tree, header, cycle.items[i]);
            cycle.items[i] = ssa->tree.rank[cycle.items[i]];
        }
        lw_sort(cycle.items, cycle.count, sizeof *cycle.items, compare_ids);
        for (uint32_t i = 0; i < cycle.count; i++)
            cycle.items[i] = ssa->tree.order.items[cycle.items[i]];
        LW_PUSH(ssa->arena, ssa->loops, loop);
        if (!place_loop(f, inner, &cycle))
            return false;
    }
    ssa->loops.items[id].end = f->placed;
    return true;
}

static void renumber(const finder *f, uint32_t *ids, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (ids[i] != LW_NONE)
            ids[i] = f->position[ids[i]];
}

static void reorder_blocks(const finder *f)
{
    lw_ssa *ssa = f->ssa;
    lw_ssa_block *blocks = LW_NEW(ssa->arena, lw_ssa_block, f->placed);
    for (uint32_t i = 0; i < ssa->tree.order.count; i++) {
        uint32_t old = ssa->tree.order.items[i];
        lw_ssa_block *b = &blocks[f->position[old]];
        *b = *lw_block_at(ssa, old);
        renumber(f, b->predecessors.items, b->predecessors.count);
        renumber(f, b->successors.items, b->successors.count);
        renumber(f, &b->merge, 1);
        renumber(f, &b->resume, 1);
        for (uint32_t k = 0; k < b->cases.count; k++)
            renumber(f, &b->cases.items[k].target, 1);
    }
    for (uint32_t i = 0; i < ssa->nodes.count; i++)
        renumber(f, &lw_node_at(ssa, i)->block, 1);
    ssa->blocks.items = blocks;
    ssa->blocks.count = ssa->blocks.capacity = f->placed;
    lw_refresh_graph(ssa);
}

bool lw_find_loops(lw_builder *builder)
{
    lw_ssa *ssa = builder->ssa;
    lw_arena scratch = {0};
    finder f = {builder, ssa, &scratch, lw_new_ids(&scratch, ssa->blocks.count), 0};
    ssa->loops.count = 0;
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        lw_block_at(ssa, b)->loop = 0;
    LW_PUSH(ssa->arena, ssa->loops, (lw_loop){.parent = LW_NONE});
    bool found = place_loop(&f, 0, &ssa->tree.order);
    if (found)
        reorder_blocks(&f);
    lw_arena_free(&scratch);
    return found;
}

// Keeps the state of the blocks that have started and not ended, and which block ran when.

#include "races/checker.h"

#include <string.h>

lw_block_order *lw_resident_block(const lw_checker *c, uint64_t number)
{
    const lw_pass *p = &c->pass;
    if (p->block && p->block->number == number)
        return p->block;
    for (uint32_t i = 0; i < p->resident.count; i++)
        if (p->resident.items[i]->number == number)
            return p->resident.items[i];
    return NULL;
}

uint32_t lw_serial_at(const lw_checker *c, uint32_t time)
{
    const lw_turn *turns = c->pass.turns.items;
    uint32_t low = 0, high = c->pass.turns.count - 1;
    if (time >= turns[high].time)
        return turns[high].serial;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(turns[middle].time <= time ? &low : &high) = middle;
    }
    return turns[low].serial;
}

static lw_block_order *allocate_block(lw_checker *c)
{
    lw_arena *arena = &c->pass.arena;
    lw_block_order *block = LW_NEW(arena, lw_block_order, 1);
    block->warps = LW_NEW(arena, lw_warp_order, c->warps);
    block->threads = LW_NEW(arena, lw_thread_order, (size_t)c->warps * c->wave);
    return block;
}

// The bounds that an earlier block left are all before this one's start, so they can stay.
static lw_block_order *start_block(lw_checker *c, uint64_t number)
{
    lw_pass *p = &c->pass;
    lw_block_order *block = p->spare.count ? LW_POP(p->spare) : allocate_block(c);
    block->number = number;
    block->serial = p->block_numbers.count;
    block->started = p->now;
    block->fenced[0] = block->fenced[1] = false;
    if (block->uses_clocks)
        memset(block->threads, 0, (size_t)c->warps * c->wave * sizeof *block->threads);
    block->uses_clocks = false;
    memset(block->barriers, 0, sizeof block->barriers);
    block->mbarriers.count = block->copy_agents.count = 0;
    if (block->written.count)
        memset(block->written.items, 0, block->written.count);
    for (lw_warp_order *warp = block->warps; warp < block->warps + c->warps; warp++)
        for (lw_async_queue queue = 0; queue < LW_ASYNC_QUEUES; queue++)
            warp->queues[queue].accesses.count = 0;
    LW_PUSH(&p->arena, p->block_numbers, number);
    LW_PUSH(&p->arena, p->resident, block);
    return block;
}

void lw_enter_block(void *state, uint64_t number, bool resumes)
{
    lw_checker *c = state;
    lw_pass *p = &c->pass;
    lw_block_order *block = resumes ? lw_resident_block(c, number) : NULL;
    if (block && block == p->block)
        return;
    lw_tick(c);
    p->block = block ? block : start_block(c, number);
    LW_PUSH(&p->arena, p->turns, (lw_turn){p->now, p->block->serial});
}

void lw_end_block(void *state, uint64_t number)
{
    lw_checker *c = state;
    lw_pass *p = &c->pass;
    lw_block_order *block = lw_resident_block(c, number);
    if (!block)
        return;
    if (block == p->block) {
        lw_end_interval(c);
        p->block = NULL;
    }
    for (uint32_t i = 0; i < p->resident.count; i++) {
        if (p->resident.items[i] == block) {
            p->resident.items[i] = LW_LAST(p->resident);
            p->resident.count--;
        }
    }
    LW_PUSH(&p->arena, p->spare, block);
    if (p->resident.count || p->clocks_outlive_blocks)
        return;
    lw_arena_free(&p->clocks.arena);
    p->flag_ids = (lw_map){.arena = &p->clocks.arena};
    memset(&p->flags, 0, sizeof p->flags);
}

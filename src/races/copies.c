// Asynchronous accesses that complete in groups. While one is in flight, its cells conflict with
// every thread, even across barriers. The wait makes them ordinary accesses of the waiting lanes.

#include "races/checker.h"

#include <string.h>

void lw_start_async(lw_checker *c, const lw_site *site, const lw_coming_access *access,
                    const lw_memory *memory, lw_async_queue queue)
{
    lw_async_groups *groups = &c->pass.block->warps[access->warp].queues[queue];
    lw_in_flight flight = {.memory = *memory,
                           .site = site,
                           .group = groups->committed,
                           .bytes = access->bytes,
                           .lanes = (uint32_t)access->lanes,
                           .start = memory->base + access->start,
                           .end = memory->base + access->end};
    LW_EACH_LANE (lane, flight.lanes)
        flight.distances[lane] = access->distances[lane];
    LW_PUSH(&c->pass.arena, groups->accesses, flight);
}

void lw_commit_async(void *state, uint32_t warp, lw_async_queue queue)
{
    lw_checker *c = state;
    c->pass.block->warps[warp].queues[queue].committed++;
}

// Gives the cells that one lane still has in flight a time and an agent. A time of 0 erases them.
static void land(lw_checker *c, const lw_in_flight *flight, uint32_t lane, uint32_t thread,
                 lw_cell landed)
{
    uint64_t first = flight->start + flight->distances[lane];
    for (uint64_t at = first; at < first + flight->bytes;) {
        lw_shadow_page *page = lw_shadow_page_at(&c->pass.shadows, flight->memory.shadow, at, 0);
        uint32_t bits = lw_granule_bits(page);
        uint64_t end = LW_MIN(first + flight->bytes, (at | (LW_PAGE_BYTES - 1)) + 1);
        for (lw_plane plane = 0; plane < LW_PLANES; plane++) {
            for (uint64_t place = at; page->planes[plane] && place < end; place += 1U << bits) {
                lw_cell *cell = &page->planes[plane][place % LW_PAGE_BYTES >> bits];
                if (!cell->in_flight || cell->site != flight->site->id || cell->agent != thread)
                    continue;
                cell->time = landed.time;
                cell->agent = landed.agent;
                cell->in_flight = false;
            }
        }
        at = end;
    }
}

static lw_cell landed_as(uint32_t agent, uint32_t time)
{
    return (lw_cell){.time = time, .agent = agent & ((1U << LW_AGENT_BITS) - 1)};
}

// A warpgroup's product ends for all its warps together, and any of its threads may then say so.
// So its reads are forgotten, rather than given to one lane.
void lw_wait_for_async(void *state, uint32_t warp, lw_async_queue queue, uint32_t pending)
{
    lw_checker *c = state;
    lw_async_groups *groups = &c->pass.block->warps[warp].queues[queue];
    lw_in_flight *flights = groups->accesses.items;
    uint32_t done = 0, time = queue == LW_QUEUE_PRODUCTS ? 0 : c->pass.now;
    for (; done < groups->accesses.count && groups->committed - flights[done].group > pending;
         done++) {
        LW_EACH_LANE (lane, flights[done].lanes) {
            uint32_t thread = warp * c->wave + (uint32_t)lane;
            land(c, &flights[done], (uint32_t)lane, thread, landed_as(thread, time));
        }
        lw_note_landing(c, &flights[done]);
    }
    groups->accesses.count -= done;
    if (done)
        memmove(flights, flights + done, groups->accesses.count * sizeof *flights);
}

void lw_hand_over_copies(lw_checker *c, uint32_t warp, uint64_t lanes, uint32_t agent)
{
    lw_async_groups *groups = &c->pass.block->warps[warp].queues[LW_QUEUE_COPIES];
    uint32_t kept = 0;
    for (uint32_t i = 0; i < groups->accesses.count; i++) {
        lw_in_flight *flight = &groups->accesses.items[i];
        uint64_t handed =
            flight->site->opcode == LW_OP_STORE && flight->memory.owner ? flight->lanes & lanes : 0;
        LW_EACH_LANE (lane, handed)
            land(c, flight, (uint32_t)lane, warp * c->wave + (uint32_t)lane,
                 landed_as(agent, c->pass.now));
        flight->lanes &= ~handed;
        if (flight->lanes)
            groups->accesses.items[kept++] = *flight;
    }
    groups->accesses.count = kept;
}

void lw_hand_over_products(lw_checker *c, uint32_t warp, uint32_t agent)
{
    lw_async_groups *groups = &c->pass.block->warps[warp].queues[LW_QUEUE_PRODUCTS];
    for (uint32_t i = 0; i < groups->accesses.count; i++) {
        const lw_in_flight *flight = &groups->accesses.items[i];
        LW_EACH_LANE (lane, flight->lanes)
            land(c, flight, (uint32_t)lane, warp * c->wave + (uint32_t)lane,
                 landed_as(agent, c->pass.now));
    }
    groups->accesses.count = 0;
}

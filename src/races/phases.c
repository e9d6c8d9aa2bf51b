// Barriers whose arrival and wait are apart: mbarriers, and the barrier of a cluster. A wait
// acquires what was released into the phases that have completed, and nothing of the current one.

#include "races/checker.h"

enum {
    MBARRIER_BYTES = 8
};

static const uint64_t CLUSTER_BARRIER = 0; // as a flag's location, with the cluster as its scope

void lw_set_phase(lw_checker *c, lw_phases *phases, uint32_t phase)
{
    if (phases->phase == phase)
        return;
    phases->completed = lw_clock_join(&c->pass.clocks, phases->completed, phases->arriving);
    phases->arriving = NULL;
    phases->phase = phase;
}

// Every change to an mbarrier follows an event, so looking at each event sees every phase.
static lw_phases *find_mbarrier(lw_checker *c, const lw_region *region, uint32_t offset,
                                bool creates)
{
    lw_block_order *owner = lw_resident_block(c, region->block);
    offset -= offset % MBARRIER_BYTES;
    if (!owner || (uint64_t)offset + MBARRIER_BYTES > region->size)
        return NULL;
    uint32_t i = 0;
    while (i < owner->mbarriers.count && owner->mbarriers.items[i].offset != offset)
        i++;
    if (i == owner->mbarriers.count) {
        if (!creates)
            return NULL;
        LW_PUSH(&c->pass.arena, owner->mbarriers, (lw_phases){.offset = offset});
    }
    lw_set_phase(c, &owner->mbarriers.items[i], region->bytes[offset + MBARRIER_BYTES - 1] >> 7);
    return &owner->mbarriers.items[i];
}

// Makes the current phase wait for the unit that `key` stands for, and returns that unit's agent.
static uint32_t attach(lw_checker *c, const lw_region *region, uint32_t offset, const uint8_t *key)
{
    lw_block_order *block = c->pass.block;
    lw_phases *phases = find_mbarrier(c, region, offset, true);
    uint32_t i = 0;
    while (i < block->copy_agents.count && block->copy_agents.items[i] != key)
        i++;
    if (!phases || i == LW_FIRST_COPY_AGENT)
        return LW_NONE;
    if (i == block->copy_agents.count)
        LW_PUSH(&c->pass.arena, block->copy_agents, key);
    // The rows of one copy share a time. A copy for a later phase must have a later one.
    if (!phases->arriving)
        lw_tick(c);
    phases->arriving =
        lw_clock_raise(&c->pass.clocks, phases->arriving,
                       lw_clock_key(block->serial, LW_FIRST_COPY_AGENT + i), 1, c->pass.now + 1);
    return LW_FIRST_COPY_AGENT + i;
}

uint32_t lw_attach_copies(lw_checker *c, const lw_region *region, uint32_t offset)
{
    return attach(c, region, offset, region->bytes + offset);
}

void lw_use_mbarrier(void *state, uint32_t warp, uint64_t lanes, const lw_region *region,
                     uint32_t offset, lw_mbarrier_action action)
{
    lw_checker *c = state;
    lw_phases *phases = c->pass.is_full ? NULL : find_mbarrier(c, region, offset, true);
    if (!phases)
        return;
    if (action == LW_MBARRIER_WAIT) {
        lw_acquire_in_lanes(c, phases->completed, warp, lanes);
    } else if (action == LW_MBARRIER_ARRIVE) {
        phases->arriving = lw_release_lanes(c, phases->arriving, warp, lanes);
    } else if (action == LW_MBARRIER_AFTER_PRODUCTS) {
        // The tensor cores work in order, so they are one agent for all of a block's mbarriers.
        phases->arriving = lw_release_lanes(c, phases->arriving, warp, lanes);
        lw_tick(c);
        uint32_t agent = attach(c, region, offset, NULL);
        if (agent != LW_NONE)
            lw_hand_over_products(c, warp, agent);
    } else {
        uint32_t agent = lw_attach_copies(c, region, offset);
        if (agent != LW_NONE)
            lw_hand_over_copies(c, warp, lanes, agent);
    }
}

// Before sm_90, a test of the phase is a plain load and some arrivals are plain atomics. Without
// the PTX, only their address tells them from others.
bool lw_access_mbarrier(lw_checker *c, const lw_site *site, const lw_coming_access *access)
{
    uint32_t first = (uint32_t)access->start + access->distances[__builtin_ctzll(access->lanes)];
    if (!site->is_mbarrier_part &&
        (!(c->module->flags & LW_LACKS_PTX) || site->opcode == LW_OP_STORE ||
         access->bytes > MBARRIER_BYTES || !find_mbarrier(c, access->region, first, false)))
        return false;
    lw_mbarrier_action action = site->opcode == LW_OP_LOAD ? LW_MBARRIER_WAIT : LW_MBARRIER_ARRIVE;
    if (c->module->insns.items[site->insn].properties & LW_INSN_AFTER_COPIES)
        action = LW_MBARRIER_AFTER_COPIES;
    for (uint64_t rest = site->opcode == LW_OP_STORE ? 0 : access->lanes, same = 0; rest;
         rest &= ~same) {
        uint32_t distance = access->distances[__builtin_ctzll(rest)];
        same = 0;
        LW_EACH_LANE (lane, rest)
            same |= (uint64_t)(access->distances[lane] == distance) << lane;
        lw_use_mbarrier(c, access->warp, same, access->region, (uint32_t)access->start + distance,
                        action);
    }
    return true;
}

void lw_arrive_in_cluster(void *state, uint64_t cluster, uint32_t warp, uint64_t lanes)
{
    lw_checker *c = state;
    if (c->pass.is_full)
        return;
    lw_phases *phases = &lw_find_flag(c, CLUSTER_BARRIER, cluster, true)->phases;
    phases->arriving = lw_release_lanes(c, phases->arriving, warp, lanes);
    c->pass.block->warps[warp].cluster_phase = phases->phase;
}

// The first warp to get past the wait ends the phase that it arrived in.
void lw_wait_in_cluster(void *state, uint64_t cluster, uint32_t warp, uint64_t lanes)
{
    lw_checker *c = state;
    if (c->pass.is_full)
        return;
    lw_phases *phases = &lw_find_flag(c, CLUSTER_BARRIER, cluster, true)->phases;
    if (c->pass.block->warps[warp].cluster_phase == phases->phase)
        lw_set_phase(c, phases, phases->phase + 1);
    lw_acquire_in_lanes(c, phases->completed, warp, lanes);
}

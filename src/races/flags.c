// Synchronisation through memory. A strong write passes on what its thread was ordered after at its
// last fence, to the threads that later read that word with a strong access. Both fences and both
// accesses must have scopes that include the other thread.
//
// The models also ask for a fence after the read. That is required here only of a lock, whose
// holders reuse the same data and so do find stale copies in L1. A flag or a counter that hands
// data over once, as in the CUDA programming guide's last-block reduction, needs none.

#include "races/checker.h"

static const uint64_t WHOLE_DEVICE = UINT64_MAX; // a scope; any other is a block's serial number

lw_flag *lw_find_flag(lw_checker *c, uint64_t location, uint64_t scope, bool creates)
{
    lw_pass *p = &c->pass;
    uint64_t key[] = {location, scope};
    uint32_t id = creates ? lw_map_intern(&p->flag_ids, key, sizeof key, p->flags.count)
                          : lw_map_get(&p->flag_ids, key, sizeof key);
    if (id == p->flags.count)
        LW_PUSH(&p->clocks.arena, p->flags, (lw_flag){0});
    return id == LW_NONE ? NULL : &p->flags.items[id];
}

uint64_t lw_location_key(const lw_coming_access *access, uint32_t lane)
{
    const lw_region *region = access->region;
    uint64_t offset = access->start + access->distances[lane];
    if (region->space == LW_SPACE_SHARED)
        return UINT64_C(1) << 63 | region->block << 27 | (region->start + offset);
    return (uint64_t)(region->allocation + 1) << 40 | offset;
}

static lw_order_scope widest_scope(const lw_site *site, const lw_coming_access *access)
{
    return site->reaches_device || access->region->space == LW_SPACE_SHARED ? LW_IN_DEVICE
                                                                            : LW_IN_BLOCK;
}

static bool is_grid_barrier(const lw_coming_access *access)
{
    return access->region->address >> 32 == LW_GRID_WINDOW;
}

// The grid's barrier flips its top bit as it opens. Without phases, a block that is slow to see
// that would acquire what faster blocks have done since.
static lw_flag *flag_for(lw_checker *c, const lw_coming_access *access, uint32_t lane,
                         lw_order_scope scope, bool creates)
{
    lw_flag *flag =
        lw_find_flag(c, lw_location_key(access, lane),
                     scope == LW_IN_DEVICE ? WHOLE_DEVICE : c->pass.block->serial, creates);
    if (flag && is_grid_barrier(access) && access->bytes == 4)
        lw_set_phase(c, &flag->phases,
                     access->region->bytes[access->start + access->distances[lane] + 3] >> 7);
    return flag;
}

// ptxas turns the atomics of a warp's lanes on one address into a vote and one lane's atomic. If
// this looks like one of those, it becomes the access of all the lanes that voted.
static lw_coming_access for_voters(const lw_checker *c, const lw_coming_access *access)
{
    enum {
        MOST_BETWEEN = 24 // instructions from the vote to the atomic
    };
    static const uint32_t zeros[LW_WIDEST_WAVE];
    const lw_warp_order *warp = &c->pass.block->warps[access->warp];
    lw_coming_access widened = *access;
    if (access->opcode == LW_OP_ATOMIC && c->module->flags & LW_MACHINE_CODE &&
        !(access->lanes & (access->lanes - 1)) && warp->collective_lanes & access->lanes &&
        access->insn - warp->last_collective <= MOST_BETWEEN) {
        widened.lanes = warp->collective_lanes;
        widened.distances = zeros;
    }
    return widened;
}

void lw_acquire_through(lw_checker *c, const lw_site *site, const lw_coming_access *made)
{
    const lw_coming_access widened = for_voters(c, made), *access = &widened;
    lw_block_order *block = c->pass.block;
    // With no PTX, an acquire for the block leaves no trace in the code.
    bool hides_acquires = c->module->flags & LW_LACKS_PTX;
    LW_EACH_LANE (lane, site->is_read && c->pass.flags.count ? access->lanes : 0) {
        lw_thread_order *t = &block->threads[(uint64_t)access->warp * c->wave + lane];
        for (lw_order_scope s = 0; s <= widest_scope(site, access); s++) {
            const lw_flag *flag = flag_for(c, access, (uint32_t)lane, s, false);
            if (!flag)
                continue;
            bool needs_fence =
                flag->is_lock && !site->acquires && !(hides_acquires && s == LW_IN_BLOCK);
            const lw_clock **into = needs_fence ? &t->awaiting_fence[s] : &t->acquired;
            *into = lw_clock_join(&c->pass.clocks, *into, flag->phases.completed);
            block->uses_clocks = true;
        }
    }
}

static const lw_clock *clock_of(lw_checker *c, lw_release *release, uint32_t warp, uint32_t lane)
{
    if (!release->is_whole)
        release->clock =
            lw_add_history(c, release->clock, warp, UINT64_C(1) << lane, release->time);
    release->is_whole = true;
    return release->clock;
}

// A thread that writes back to the word that it last exchanged is unlocking it, unless it tests the
// result, as it does when it tries again.
static void release_lane(lw_checker *c, const lw_site *site, const lw_coming_access *access,
                         uint32_t lane)
{
    lw_thread_order *t = &c->pass.block->threads[access->warp * c->wave + lane];
    bool unlocks = t->swapped == lw_location_key(access, lane) && !site->is_tested;
    for (lw_order_scope s = 0; s <= widest_scope(site, access); s++) {
        if (site->releases)
            t->releases[s] = (lw_release){.time = c->pass.now, .clock = t->acquired};
        if (!t->releases[s].time)
            continue;
        const lw_clock *released = clock_of(c, &t->releases[s], access->warp, lane);
        lw_flag *flag = flag_for(c, access, lane, s, true);
        const lw_clock **into =
            is_grid_barrier(access) ? &flag->phases.arriving : &flag->phases.completed;
        *into = lw_clock_join(&c->pass.clocks, released, *into);
        flag->is_lock |= unlocks;
        c->has_locks |= unlocks;
        c->pass.clocks_outlive_blocks |=
            s == LW_IN_DEVICE && access->region->space != LW_SPACE_SHARED;
    }
}

void lw_release_through(lw_checker *c, const lw_site *site, const lw_coming_access *made)
{
    const lw_coming_access widened = for_voters(c, made), *access = &widened;
    lw_block_order *block = c->pass.block;
    bool takes = site->swaps && site->is_tested;
    if (site->opcode == LW_OP_LOAD || !(block->uses_clocks || site->releases || takes))
        return;
    block->uses_clocks = true;
    if (site->releases)
        lw_tick(c);
    LW_EACH_LANE (lane, access->lanes) {
        release_lane(c, site, access, (uint32_t)lane);
        if (takes)
            block->threads[(uint64_t)access->warp * c->wave + lane].swapped =
                lw_location_key(access, (uint32_t)lane);
    }
}

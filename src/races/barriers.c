// What barriers, warp synchronisation and fences order.
//
// Threads that meet also pool what they have acquired, and share their fences. The models ask for
// the fence in the very thread that then sets a flag, but code that fences in every thread, meets,
// and lets one thread set the flag is both common and safe.

#include "races/checker.h"

const lw_clock *lw_add_history(lw_checker *c, const lw_clock *clock, uint32_t warp, uint64_t lanes,
                               uint32_t time)
{
    lw_clock_store *store = &c->pass.clocks;
    const lw_block_order *block = c->pass.block;
    const lw_warp_order *order = &block->warps[warp];
    uint64_t first = lw_clock_key(block->serial, warp * c->wave);
    if (block->met > block->started)
        clock = lw_clock_raise(store, clock, lw_clock_key(block->serial, 0), LW_FIRST_COPY_AGENT,
                               LW_MIN(block->met, time));
    if (lanes == lw_lanes_of_warp(c, warp))
        return lw_clock_raise(store, clock, first, c->wave, time);
    uint32_t known = LW_MAX(block->met, block->started);
    if (order->synced > known)
        clock = lw_clock_raise(store, clock, first, c->wave, LW_MIN(order->synced, time));
    LW_EACH_LANE (lane, lanes) {
        clock = lw_clock_raise(store, clock, first + lane, 1, time);
        for (uint32_t other = 0; order->has_partial_syncs && other < c->wave; other++) {
            uint32_t bound = lw_lane_bound(c, order, (uint32_t)lane, other);
            if (bound > LW_MAX(known, order->synced))
                clock = lw_clock_raise(store, clock, first + other, 1, LW_MIN(bound, time));
        }
    }
    return clock;
}

const lw_clock *lw_release_lanes(lw_checker *c, const lw_clock *clock, uint32_t warp,
                                 uint64_t lanes)
{
    const lw_thread_order *threads = &c->pass.block->threads[(size_t)warp * c->wave];
    const lw_clock *last = NULL;
    LW_EACH_LANE (lane, c->pass.block->uses_clocks ? lanes : 0) {
        if (threads[lane].acquired != last)
            clock = lw_clock_join(&c->pass.clocks, threads[lane].acquired, clock);
        last = threads[lane].acquired;
    }
    return lw_add_history(c, clock, warp, lanes, lw_tick(c));
}

void lw_acquire_in_lanes(lw_checker *c, const lw_clock *clock, uint32_t warp, uint64_t lanes)
{
    lw_thread_order *threads = &c->pass.block->threads[(size_t)warp * c->wave];
    const lw_clock *before = NULL, *after = clock;
    c->pass.block->uses_clocks |= clock != NULL;
    LW_EACH_LANE (lane, clock ? lanes : 0) {
        if (threads[lane].acquired != before) {
            before = threads[lane].acquired;
            after = lw_clock_join(&c->pass.clocks, before, clock);
        }
        threads[lane].acquired = after;
    }
}

// What several threads have between them.
typedef struct pool {
    lw_thread_order order;
    const lw_thread_order *last; // the thread that was added last
    bool fenced[LW_ORDER_SCOPES];
} pool;

// A fence counts if it came after `since`, when these threads last met.
static void add_to_pool(lw_checker *c, pool *p, uint32_t warp, uint64_t lanes, uint32_t since)
{
    lw_clock_store *store = &c->pass.clocks;
    LW_EACH_LANE (lane, lanes) {
        const lw_thread_order *t = &c->pass.block->threads[(uint64_t)warp * c->wave + lane];
        if (!p->last || t->acquired != p->last->acquired)
            p->order.acquired = lw_clock_join(store, t->acquired, p->order.acquired);
        for (lw_order_scope s = 0; s < LW_ORDER_SCOPES; s++) {
            if (!p->last || t->awaiting_fence[s] != p->last->awaiting_fence[s])
                p->order.awaiting_fence[s] =
                    lw_clock_join(store, t->awaiting_fence[s], p->order.awaiting_fence[s]);
            p->fenced[s] |= t->releases[s].time > since;
        }
        p->last = t;
    }
}

static void share_pool(lw_checker *c, const pool *p, uint32_t warp, uint64_t lanes)
{
    LW_EACH_LANE (lane, lanes) {
        lw_thread_order *t = &c->pass.block->threads[(uint64_t)warp * c->wave + lane];
        t->acquired = p->order.acquired;
        for (lw_order_scope s = 0; s < LW_ORDER_SCOPES; s++) {
            t->awaiting_fence[s] = p->order.awaiting_fence[s];
            if (p->fenced[s])
                t->releases[s] = (lw_release){.time = c->pass.now, .clock = t->acquired};
        }
    }
}

static bool may_be_partial(const lw_checker *c, uint32_t barrier)
{
    return c->has_named_barriers || barrier >= LW_NAMED_BARRIERS;
}

void lw_arrive_at_barrier(void *state, uint32_t warp, uint32_t barrier, bool waits)
{
    lw_checker *c = state;
    lw_named_barrier *named = &c->pass.block->barriers[barrier];
    if (!may_be_partial(c, barrier) || c->pass.is_full)
        return;
    named->released = lw_release_lanes(c, named->released, warp, lw_lanes_of_warp(c, warp));
    named->waiting |= (uint32_t)waits << warp % 32;
}

// A thread that has exited counts as having arrived.
static void meet_in_block(lw_checker *c)
{
    lw_block_order *block = c->pass.block;
    uint32_t before = block->met;
    lw_end_interval(c);
    block->met = lw_tick(c);
    for (uint32_t i = 0; i < LW_COUNT(block->ordered); i++) {
        if (block->fenced[i] || c->module->flags & LW_MACHINE_CODE)
            block->ordered[i] = block->met;
        block->fenced[i] = false;
    }
    if (!block->uses_clocks)
        return;
    pool p = {0};
    for (uint32_t warp = 0; warp < c->warps; warp++)
        add_to_pool(c, &p, warp, lw_lanes_of_warp(c, warp), before);
    for (uint32_t warp = 0; warp < c->warps; warp++)
        share_pool(c, &p, warp, lw_lanes_of_warp(c, warp));
}

static void meet_in_warps(lw_checker *c, const lw_named_barrier *named)
{
    pool p = {.order.acquired = named->released};
    LW_EACH_LANE (warp, named->waiting)
        add_to_pool(c, &p, (uint32_t)warp, lw_lanes_of_warp(c, (uint32_t)warp), c->pass.block->met);
    lw_tick(c);
    LW_EACH_LANE (warp, named->waiting)
        share_pool(c, &p, (uint32_t)warp, lw_lanes_of_warp(c, (uint32_t)warp));
    c->pass.block->uses_clocks = true;
}

void lw_open_barrier(void *state, uint32_t barrier)
{
    lw_checker *c = state;
    lw_named_barrier *named = &c->pass.block->barriers[barrier];
    if (c->pass.is_full)
        return;
    if (!may_be_partial(c, barrier) || named->waiting == lw_low_bits(c->warps))
        meet_in_block(c);
    else
        meet_in_warps(c, named);
    *named = (lw_named_barrier){0};
}

static void sync_some_lanes(lw_checker *c, lw_warp_order *order, uint64_t lanes, uint32_t now)
{
    uint32_t wave = c->wave, pooled[LW_WIDEST_WAVE] = {0};
    if (!order->lane_times)
        order->lane_times = LW_NEW(&c->pass.arena, uint32_t, (size_t)wave * wave);
    for (uint32_t i = 0; !order->has_partial_syncs && i < wave * wave; i++)
        order->lane_times[i] = order->synced;
    order->has_partial_syncs = true;
    LW_EACH_LANE (lane, lanes) {
        for (uint32_t other = 0; other < wave; other++)
            pooled[other] = LW_MAX(pooled[other], order->lane_times[lane * wave + other]);
        pooled[lane] = now;
    }
    LW_EACH_LANE (lane, lanes)
        for (uint32_t other = 0; other < wave; other++)
            order->lane_times[lane * wave + other] = pooled[other];
}

void lw_sync_lanes(void *state, uint32_t warp, uint64_t lanes)
{
    lw_checker *c = state;
    lw_block_order *block = c->pass.block;
    lw_warp_order *order = &block->warps[warp];
    uint32_t before = LW_MAX(order->synced, block->met), now = lw_tick(c);
    if (c->pass.is_full)
        return;
    if (lanes == lw_lanes_of_warp(c, warp)) {
        order->synced = now;
        order->has_partial_syncs = false;
    } else {
        sync_some_lanes(c, order, lanes, now);
    }
    if (!block->uses_clocks)
        return;
    pool p = {0};
    add_to_pool(c, &p, warp, lanes, before);
    share_pool(c, &p, warp, lanes);
}

void lw_converge_lanes(lw_checker *c, uint32_t warp, uint32_t insn, uint64_t lanes)
{
    lw_warp_order *order = &c->pass.block->warps[warp];
    uint32_t now = lw_tick(c);
    order->last_collective = insn;
    order->collective_lanes = lanes;
    if (lanes == lw_lanes_of_warp(c, warp))
        order->converged = now;
    else
        LW_EACH_LANE (lane, lanes)
            order->lanes_converged[lane] = now;
}

// A shader's barrier orders only the memory that it, or a fence beside it, names. The barrier's own
// event comes just after it has opened.
static void order_memory_at_barriers(lw_block_order *block, const lw_op *op)
{
    const uint8_t kinds[] = {LW_ORDERS_GLOBAL | LW_ORDERS_IMAGES, LW_ORDERS_SHARED};
    for (uint32_t i = 0; i < LW_COUNT(kinds); i++) {
        if (!(op->order.ordered_memory & kinds[i]))
            continue;
        block->ordered[i] = block->met;
        block->fenced[i] |= op->order.execution_scope != LW_SYNC_WORKGROUP;
    }
}

static void fence_lanes(lw_checker *c, uint32_t warp, uint64_t lanes, lw_memory_order order)
{
    lw_order_scope widest = order.memory_scope > LW_SYNC_WORKGROUP ? LW_IN_DEVICE : LW_IN_BLOCK;
    uint32_t now = lw_tick(c);
    c->pass.block->uses_clocks = true;
    LW_EACH_LANE (lane, lanes) {
        lw_thread_order *t = &c->pass.block->threads[(uint64_t)warp * c->wave + lane];
        for (lw_order_scope s = 0; s <= widest && order.ordering != LW_ORDERING_RELEASE; s++) {
            t->acquired = lw_clock_join(&c->pass.clocks, t->acquired, t->awaiting_fence[s]);
            t->awaiting_fence[s] = NULL;
        }
        for (lw_order_scope s = 0; s <= widest && order.ordering != LW_ORDERING_ACQUIRE; s++)
            t->releases[s] = (lw_release){.time = now, .clock = t->acquired};
    }
}

void lw_pass_fence(void *state, uint32_t warp, uint32_t insn, const lw_op *op, uint64_t lanes)
{
    (void)insn;
    lw_checker *c = state;
    lw_memory_order order = op->order;
    bool is_shader = !(c->module->flags & LW_MACHINE_CODE);
    if (c->pass.is_full)
        return;
    // A wave's lanes run together here, so a fence of that scope is as good as its barrier.
    if (is_shader && (order.execution_scope == LW_SYNC_WAVE || order.memory_scope == LW_SYNC_WAVE))
        lw_sync_lanes(c, warp, lanes);
    if (!order.ordering || order.memory_scope < LW_SYNC_WORKGROUP)
        return;
    if (is_shader)
        order_memory_at_barriers(c->pass.block, op);
    bool only_meets = order.execution_scope && order.memory_scope == LW_SYNC_WORKGROUP;
    if (c->has_releases && (!only_meets || c->pass.block->uses_clocks))
        fence_lanes(c, warp, lanes, order);
}

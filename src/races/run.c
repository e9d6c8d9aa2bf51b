// Chooses the blocks to check, and runs them under the checker.
//
// Unless every block is asked for, the checks get a small share of the launch's instructions. The
// share is counted, not timed, so the choice is the same on every machine. Blocks are taken in
// neighbouring pairs, since a race between blocks is most often one between neighbours.

#include "races/checker.h"

enum {
    LEAST_INSTRUCTIONS = 1 << 19, // warp instructions that are checked in any launch that has them
    MOST_INSTRUCTIONS = 1 << 23,  // in a sample, and in any one of its blocks
    SHARE = 32,                   // between those, one instruction in this many is checked
    LEAST_BLOCKS = 2,
    MOST_RESTARTS = 3, // after which every load is recorded
};

static uint64_t count_blocks(const lw_dispatch *d)
{
    return (uint64_t)d->grid[0] * d->grid[1] * d->grid[2];
}

void lw_begin_pass(lw_checker *c)
{
    lw_pass *p = &c->pass;
    const lw_dispatch *d = c->dispatch;
    *p = (lw_pass){.clocks.key_bits = LW_AGENT_BITS + 1};
    while (p->clocks.key_bits < LW_AGENT_BITS + 32 &&
           (count_blocks(d) - 1) >> (p->clocks.key_bits - LW_AGENT_BITS))
        p->clocks.key_bits += 2;
    p->flag_ids.arena = &p->clocks.arena;
    p->buffers = LW_NEW(&p->arena, lw_buffer_use, d->allocations.count);
    // One made-up buffer stands for all the other elements of an array of resources.
    for (uint32_t i = 0; i < d->arrays.count; i++)
        if (d->arrays.items[i].rest != LW_NONE)
            p->buffers[d->arrays.items[i].rest].is_ignored = true;
    for (uint32_t i = 0; i < c->sites.count; i++) {
        c->sites.items[i]->ran_in = LW_NONE;
        c->sites.items[i]->end = 0;
    }
}

void lw_end_pass(lw_checker *c)
{
    lw_arena_free(&c->pass.clocks.arena);
    lw_arena_free(&c->pass.shadows);
    lw_arena_free(&c->pass.arena);
}

bool lw_run_checked_block(lw_checker *c, lw_dry_run *run, uint64_t block, lw_block_length *length)
{
    const lw_dispatch *d = c->dispatch;
    lw_problem ignored = {.arena = &c->scratch};
    uint64_t limit = c->limits.every_block ? UINT64_MAX : MOST_INSTRUCTIONS;
    // Garbage can make a loop endless, and so can a wait for a block that has not run.
    if (c->trial || c->is_reversed)
        limit = LW_MIN(limit, 2 * c->longest + LEAST_INSTRUCTIONS);
    bool good = d->cooperative ? lw_dry_run_grid(run, limit, length, &ignored)
                               : lw_dry_run_block(run, block, limit, length, &ignored);
    while (c->pass.resident.count)
        lw_end_block(c, LW_LAST(c->pass.resident)->number);
    return good;
}

// The first block with its neighbour on each axis, the last two, and then pairs from all over the
// grid. Steps of the golden ratio cover it evenly, however soon they stop.
static uint64_t sampled_block(const lw_dispatch *d, uint64_t position)
{
    uint64_t blocks = count_blocks(d), pairs = (blocks + 1) / 2,
             early[] = {0,         blocks - 1, 1, d->grid[0], (uint64_t)d->grid[0] * d->grid[1],
                        blocks - 2},
             stride = (uint64_t)((double)pairs * 0.6180339887) + 1;
    if (position < LW_COUNT(early))
        return early[position];
    position -= LW_COUNT(early);
    while (lw_gcd(stride, pairs) != 1)
        stride++;
    __extension__ typedef unsigned __int128 product;
    return 2 * (uint64_t)((product)(position / 2) * stride % pairs) + position % 2;
}

static bool has_had_its_share(const lw_checker *c)
{
    const lw_checked_run *r = &c->result;
    if (c->limits.every_block || r->blocks < LEAST_BLOCKS)
        return false;
    double launch = (double)r->instructions / (double)r->blocks * (double)count_blocks(c->dispatch);
    return (double)r->instructions >=
           LW_MIN(LW_MAX(launch / SHARE, LEAST_INSTRUCTIONS), MOST_INSTRUCTIONS);
}

static void check_blocks(lw_checker *c, lw_dry_run *run)
{
    const lw_pass *p = &c->pass;
    lw_checked_run *r = &c->result;
    uint64_t blocks = count_blocks(c->dispatch);
    bool in_order = c->limits.every_block || lw_dry_run_needs_order(run);
    lw_map done = {.arena = &c->pass.arena};
    r->blocks = r->partial = r->instructions = c->roots.count = 0;
    for (uint64_t position = 0; r->blocks < blocks && !has_had_its_share(c); position++) {
        uint64_t block = in_order ? position : sampled_block(c->dispatch, position);
        if (block >= blocks || lw_map_get(&done, &block, sizeof block) != LW_NONE)
            continue;
        lw_block_length length;
        bool good = lw_run_checked_block(c, run, block, &length),
             is_whole = good && !length.truncated && !p->is_full;
        uint64_t before = r->blocks;
        if (c->has_releases)
            LW_PUSH(&c->scratch, c->roots, block);
        for (; r->blocks < p->block_numbers.count; r->blocks++)
            if (!in_order || !c->blocks_run_alone)
                lw_map_intern(&done, &p->block_numbers.items[r->blocks], sizeof block, 0);
        r->partial += is_whole ? 0 : r->blocks - before;
        r->instructions += length.instructions;
        c->longest = LW_MAX(c->longest, length.instructions);
        // The blocks after one that was stopped might wait for it for ever.
        if (!good || p->is_full || p->must_restart || (in_order && !is_whole))
            break;
    }
}

// Which thread gets a lock first decides what it orders, so the same blocks are checked again with
// them and their warps in the opposite order. That stops if one waits for an earlier one.
static void check_blocks_reversed(lw_checker *c, lw_dry_run *run)
{
    lw_block_length length = {0};
    bool good = true;
    lw_dry_run_reverse_warps(run);
    for (uint32_t i = c->roots.count; i-- && good && !length.truncated && !c->pass.is_full;)
        good = lw_run_checked_block(c, run, c->roots.items[i], &length);
}

static bool run_pass(lw_checker *c)
{
    lw_observer observer = {.state = c,
                            .block = lw_enter_block,
                            .block_end = lw_end_block,
                            .before_access = lw_watch_access,
                            .barrier_arrival = lw_arrive_at_barrier,
                            .barrier_release = lw_open_barrier,
                            .fence = lw_pass_fence,
                            .warp_sync = lw_sync_lanes,
                            .collective = lw_watch_collective,
                            .absent_lane = lw_read_absent_lane,
                            .async_access = lw_watch_async_access,
                            .async_commit = lw_commit_async,
                            .async_wait = lw_wait_for_async,
                            .mbarrier = lw_use_mbarrier,
                            .cluster_arrival = lw_arrive_in_cluster,
                            .cluster_wait = lw_wait_in_cluster};
    lw_begin_pass(c);
    lw_dry_run *run = lw_dry_run_open(c->dispatch, &observer, &(lw_problem){.arena = &c->scratch});
    if (run) {
        (c->is_reversed ? check_blocks_reversed : check_blocks)(c, run);
        lw_dry_run_close(run);
    }
    bool must_restart = c->pass.must_restart;
    c->result.ran_out_of_memory |= c->pass.is_full;
    c->result.shadow_bytes = c->pass.shadows.total;
    lw_end_pass(c);
    return must_restart;
}

static void run_passes(lw_checker *c)
{
    for (uint32_t restarts = 1; run_pass(c); restarts++)
        c->records_all_loads |= restarts >= MOST_RESTARTS;
}

lw_checked_run lw_check_launch(lw_arena *arena, lw_dispatch *dispatch, lw_check_limits limits,
                               bool is_triton)
{
    const lw_module *module = dispatch->module;
    lw_checker c = {.arena = arena,
                    .dispatch = dispatch,
                    .module = module,
                    .limits = limits,
                    .wave = dispatch->wave,
                    .warps = lw_warps_per_block(dispatch),
                    .threads = dispatch->block[0] * dispatch->block[1] * dispatch->block[2],
                    .is_triton = is_triton,
                    .blocks_run_alone =
                        !dispatch->cooperative && lw_cluster_size(dispatch->cluster) == 1};
    if (c.threads > LW_FIRST_COPY_AGENT)
        return c.result;
    c.race_ids.arena = &c.scratch;
    c.must_record_buffers = LW_NEW(&c.scratch, bool, dispatch->allocations.count);
    c.suspect_shuffles = LW_NEW(&c.scratch, bool, module->insns.count);
    c.mismatched = LW_NEW(&c.scratch, bool, module->insns.count);
    lw_survey_code(&c);
    run_passes(&c);
    if (is_triton && lw_find_unused_replicas(&c)) {
        lw_forget_races(&c);
        run_passes(&c);
    }
    if (c.has_locks) {
        c.is_reversed = c.records_all_loads = true;
        run_pass(&c);
        c.is_reversed = false;
    }
    lw_try_suspects(&c);
    lw_arena_free(&c.scratch);
    return c.result;
}

// Runs one block: its warps take turns, and meet at its barriers. A warp holds a frame only from
// its start to its end, so a kernel with no barriers needs just one frame.

#include "exec/async.h"

#include <inttypes.h>

enum {
    QUANTUM = 1 << 16,      // instructions in one turn of a warp
    REPORT_EVERY = 1 << 18, // instructions between calls of `progress`
};

static void *allocate_aligned(lw_arena *arena, size_t size)
{
    char *start = lw_alloc(arena, size + 63, 1);
    return start + (0 - (uintptr_t)start) % 64;
}

lw_block_state lw_allocate_block(lw_worker *worker)
{
    const lw_program *program = worker->program;
    lw_arena *arena = &worker->arena;
    return (lw_block_state){
        .shared = allocate_aligned(arena, program->shared_bytes),
        .announced_bytes =
            program->has_mbarriers ? LW_NEW(arena, uint32_t, program->shared_bytes / 8) : NULL,
        .tensor_memory = program->has_tensor_memory
                             ? LW_NEW(arena, uint32_t, (size_t)LW_TENSOR_LANES * LW_TENSOR_COLUMNS)
                             : NULL,
        .warps = LW_NEW(arena, lw_warp *, program->warps)};
}

// The regions of the current block come after the allocations, and before those of its cluster.
static uint32_t end_of_own_regions(const lw_program *program)
{
    return program->first_rank_region ? program->first_rank_region : program->regions.count;
}

void lw_switch_to_block(lw_worker *worker, const lw_block_state *block)
{
    worker->block = *block;

    for (uint32_t i = worker->program->dispatch->allocations.count;
         i < end_of_own_regions(worker->program); i++)
        if (worker->regions[i].space == LW_SPACE_SHARED)
            worker->regions[i].bytes = block->shared + worker->regions[i].start;
}

void lw_announce_block(lw_worker *worker)
{
    const lw_block_state *block = &worker->block;
    for (uint32_t i = worker->program->dispatch->allocations.count;
         i < end_of_own_regions(worker->program); i++)
        worker->regions[i].block = block->number;
    LW_NOTIFY(worker, block, block->number, block->started);
}

void lw_worker_open(lw_worker *worker, const lw_program *program, lw_worker_pool *pool)
{
    lw_arena *arena = &worker->arena;
    worker->program = program;
    worker->pool = pool;
    worker->quantum = QUANTUM;
    worker->touched_state = LW_PAGE_COUNTED;
    worker->instruction_limit = UINT64_MAX;
    worker->problem.arena = arena;
    worker->regions =
        lw_copy(arena, program->regions.items, program->regions.count, sizeof(lw_region));
    worker->caches = allocate_aligned(arena, program->sites.count * sizeof(lw_site_cache));
    worker->tallies = LW_NEW(arena, lw_segment_tally, program->segments.count);
    worker->observers =
        lw_copy(arena, program->observers.items, program->observers.count, sizeof(lw_observer));
    worker->observers_end = worker->observers + program->observers.count;
    for (lw_observer *o = worker->observers; o < worker->observers_end; o++)
        if (o->fork)
            o->state = o->fork(o->state, arena);
    lw_switch_to_block(worker, (lw_block_state[]){lw_allocate_block(worker)});
}

static void fill(lw_warp *warp, uint32_t slot, uint32_t lanes, uint32_t bits)
{
    for (uint32_t lane = 0; lane < lanes; lane++)
        lw_slot(warp, slot)[lane] = bits;
}

static lw_warp *new_frame(lw_worker *worker)
{
    const lw_program *program = worker->program;
    lw_warp *warp = allocate_aligned(&worker->arena, program->frame_bytes);
    warp->worker = worker;
    warp->tallies = worker->tallies;
    warp->caches = worker->caches;
    warp->returns = program->has_calls ? LW_NEW(&worker->arena, uint32_t,
                                                (size_t)program->max_call_depth * LW_WIDEST_WAVE)
                                       : NULL;
    fill(warp, LW_SLOT_ONES, LW_WIDEST_WAVE, UINT32_MAX);
    for (uint32_t i = 0; i < program->constants.count; i++)
        fill(warp, program->constants.items[i].slot, program->slot_lanes,
             program->constants.items[i].bits);
    return warp;
}

// What a kernel reads before it writes is zero, so that no run depends on the one before.
static lw_warp *start_warp(lw_worker *worker, uint32_t index)
{
    const lw_program *program = worker->program;
    lw_warp *warp = worker->free_frames.count ? LW_POP(worker->free_frames) : new_frame(worker);
    uint32_t wave = program->dispatch->wave, first = index * wave;
    memset(lw_slot(warp, LW_FIRST_SLOT), 0, program->cleared_end - LW_FIRST_SLOT);
    if (program->has_calls)
        memset(warp->depths, 0, sizeof warp->depths);
    program->hot->set_system_values(warp, first);
    warp->index = index;
    warp->active = warp->alive = lw_low_bits(LW_MIN(wave, program->threads - first));
    warp->yielded = warp->spins = warp->barrier_votes = warp->path_count = 0;
    warp->timed_out = warp->ended_phases = warp->cluster_arrivals = 0;
    warp->arrived = false;
    warp->resume = program->steps.items;
    program->hot->set_lanes(warp, warp->active);
    return warp;
}

void lw_start_warps(lw_worker *worker)
{
    for (uint32_t i = 0; i < worker->program->warps; i++)
        worker->block.warps[i] = start_warp(worker, i);
    worker->block.started = true;
}

void lw_thread_of(const lw_warp *warp, uint32_t lane, uint32_t thread[3])
{
    const lw_dispatch *dispatch = warp->worker->program->dispatch;
    lw_local_id(dispatch, warp->index * dispatch->wave + lane, thread);
}

// A shader's threads must all be at the same barrier.
static bool check_same_barrier(lw_warp *warp, const lw_exec_step **first)
{
    for (const lw_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        *first = *first ? *first : path->at;
        if (path->at != *first)
            return lw_stop(warp, path->at[-1].insn, lw_first_lane(path->lanes), LW_BAD_INPUT,
                           "barrier deadlock: this thread waits here while others of its group "
                           "wait at another barrier");
    }
    return true;
}

static void open_if_complete(lw_worker *worker, uint32_t number)
{
    lw_barrier *barrier = &worker->block.barriers[number];
    if (!barrier->warps ||
        barrier->warps < (barrier->threads ? (barrier->threads + LW_WARP_LANES - 1) / LW_WARP_LANES
                                           : worker->block.live_warps))
        return;
    const lw_exec_step *place = NULL;
    for (uint32_t i = 0; i < worker->program->warps; i++) {
        lw_warp *warp = worker->block.warps[i];
        if (!warp || !warp->arrived || warp->paths[0].waits_for != number)
            continue;
        if (!worker->program->is_machine_code && !check_same_barrier(warp, &place))
            return;
        warp->arrived = false;
        warp->barrier_votes = barrier->votes;
        if (warp->path_count == 1)
            warp->paths[0].state = LW_PATH_READY;
        else
            lw_release_paths(warp, LW_PATH_AT_BARRIER, number, UINT64_MAX);
    }
    *barrier = (lw_barrier){0};
    LW_NOTIFY(worker, barrier_release, number);
}

void lw_check_arrival(lw_warp *warp)
{
    uint64_t at_barrier = 0;
    for (const lw_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        at_barrier |=
            path->state == LW_PATH_AT_BARRIER && path->waits_for == warp->paths[0].waits_for
                ? path->lanes
                : 0;
    if (!at_barrier || at_barrier != warp->alive || warp->arrived)
        return;
    lw_barrier *barrier = &warp->worker->block.barriers[warp->paths[0].waits_for];
    warp->arrived = true;
    LW_NOTIFY(warp->worker, barrier_arrival, warp->index, warp->paths[0].waits_for, true);
    barrier->warps++;
    barrier->threads = warp->barrier_threads;
    open_if_complete(warp->worker, warp->paths[0].waits_for);
}

// In a barrier's step, `a` is the barrier's number, `b` is how many threads it waits for, and `c`
// is the predicate that it counts.
static uint32_t number_of(const lw_exec_step *step, lw_warp *warp)
{
    return lw_slot(warp, step->a.low)[lw_first_lane(warp->active)] % LW_NAMED_BARRIERS;
}

const lw_exec_step *lw_run_barrier(const lw_exec_step *step, lw_warp *warp)
{
    uint32_t number = number_of(step, warp);
    LW_EACH_LANE (lane, step->c.low == LW_SLOT_ZEROS ? 0 : warp->active)
        warp->worker->block.barriers[number].votes += lw_slot(warp, step->c.low)[lane];
    return lw_wait_at_barrier(step, warp, number,
                              lw_slot(warp, step->b.low)[lw_first_lane(warp->active)]);
}

const lw_exec_step *lw_wait_at_barrier(const lw_exec_step *step, lw_warp *warp, uint32_t number,
                                       uint32_t threads)
{
    warp->barrier_threads = threads;
    lw_park(warp, warp->active, step + 1, LW_PATH_AT_BARRIER, number);
    lw_check_arrival(warp);
    if (warp->arrived) {
        warp->active = 0;
        return NULL;
    }
    return lw_next_path(warp);
}

// A warp arrives once, with its first lane.
const lw_exec_step *lw_run_arrive(const lw_exec_step *step, lw_warp *warp)
{
    uint32_t number = number_of(step, warp);
    if (lw_first_lane(warp->active) != lw_first_lane(warp->alive))
        return step + 1;
    LW_NOTIFY(warp->worker, barrier_arrival, warp->index, number, false);
    warp->worker->block.barriers[number].warps++;
    warp->worker->block.barriers[number].threads =
        lw_slot(warp, step->b.low)[lw_first_lane(warp->active)];
    open_if_complete(warp->worker, number);
    return step + 1;
}

const lw_exec_step *lw_run_group_count(const lw_exec_step *step, lw_warp *warp)
{
    LW_EACH_LANE (lane, warp->lanes)
        lw_slot(warp, step->to.low)[lane] = warp->barrier_votes;
    return step + 1;
}

// The clock counts the block's instructions.
const lw_exec_step *lw_run_clock(const lw_exec_step *step, lw_warp *warp)
{
    uint64_t now =
        warp->worker->block.instructions + (uint64_t)(warp->worker->quantum - warp->quantum);
    LW_EACH_LANE (lane, lw_written_lanes(step, warp))
        lw_slot(warp, step->to.low)[lane] = (uint32_t)(now >> step->clock_word * 32);
    return step + 1;
}

static bool can_run(const lw_warp *warp)
{
    for (uint32_t i = 0; !warp->resume && i < warp->path_count; i++)
        if (warp->paths[i].state == LW_PATH_READY)
            return true;
    return warp->resume;
}

bool lw_block_can_run(const lw_worker *worker, const lw_block_state *block)
{
    for (uint32_t i = 0; i < worker->program->warps; i++)
        if (block->warps[i] && can_run(block->warps[i]))
            return true;
    return false;
}

static void take_turn(lw_worker *worker, lw_warp *warp)
{
    const lw_exec_step *step = warp->resume ? warp->resume : lw_next_path(warp);
    warp->resume = NULL;
    warp->quantum = worker->quantum;
    while (step)
        step = step->run(step, warp);
    worker->block.instructions += (uint64_t)(worker->quantum - warp->quantum);
    worker->unreported += (uint64_t)(worker->quantum - warp->quantum);
    uint64_t budget = worker->program->dispatch->budget;
    if (worker->block.instructions > budget && warp->alive) {
        const lw_exec_step *at = warp->resume ? warp->resume : warp->paths[0].at;
        lw_stop(warp, at->insn, lw_first_lane(warp->resume ? warp->active : warp->alive),
                LW_BAD_INPUT,
                "the block passed its budget of %" PRIu64
                " warp instructions, so this loop may never end; --budget raises it",
                budget);
    }
    if (warp->alive)
        return;
    worker->block.warps[warp->index] = NULL;
    LW_PUSH(&worker->arena, worker->free_frames, warp);
    worker->block.live_warps--;
    for (uint32_t number = 0; worker->program->has_barriers && number < LW_BARRIERS; number++)
        if (worker->block.barriers[number].warps)
            open_if_complete(worker, number);
    if (!worker->block.live_warps)
        LW_NOTIFY(worker, block_end, worker->block.number);
}

// Blames a lane that waits for others, rather than one that only waits to reconverge with it.
void lw_report_deadlock(lw_worker *worker)
{
    lw_warp *blamed = NULL;
    const lw_path *worst = NULL;
    uint32_t waiting = 0, alive = 0;
    if (lw_report_mbarrier_deadlock(worker))
        return;
    for (uint32_t i = 0; i < worker->program->warps; i++) {
        lw_warp *warp = worker->block.warps[i];
        for (uint32_t k = 0; warp && k < warp->path_count; k++) {
            if (!worst ||
                (worst->state == LW_PATH_AT_BSYNC && warp->paths[k].state != LW_PATH_AT_BSYNC) ||
                (blamed->arrived && !warp->arrived && warp->paths[k].state != LW_PATH_AT_BSYNC)) {
                worst = &warp->paths[k];
                blamed = warp;
            }
        }
    }
    for (uint32_t i = 0; worst && i < worker->program->warps; i++) {
        const lw_warp *warp = worker->block.warps[i];
        for (uint32_t k = 0; warp && k < warp->path_count; k++) {
            alive += (uint32_t)__builtin_popcountll(warp->paths[k].lanes);
            waiting += warp->paths[k].at == worst->at
                           ? (uint32_t)__builtin_popcountll(warp->paths[k].lanes)
                           : 0;
        }
    }
    if (worst && worst->state == LW_PATH_AT_CLUSTER)
        lw_stop(blamed, worst->at->insn, lw_first_lane(worst->lanes), LW_BAD_INPUT,
                "barrier deadlock: this thread waits at its cluster's barrier, for threads that "
                "will never come");
    else if (worst)
        lw_stop(blamed, worst->at[-1].insn, lw_first_lane(worst->lanes), LW_BAD_INPUT,
                "barrier deadlock: %u of the block's %u live threads wait here, for threads that "
                "will never come",
                waiting, alive);
}

static bool report_and_continue(lw_worker *worker)
{
    lw_worker_pool *pool = worker->pool;
    const lw_dispatch *dispatch = pool->dispatch;
    if (worker->unreported >= REPORT_EVERY && dispatch->progress) {
        worker->unreported = 0;
        lw_lock_acquire(pool->lock);
        if (!pool->cancelled && dispatch->progress(dispatch->data, pool->done, pool->total))
            pool->cancelled = true;
        lw_lock_release(pool->lock);
    }
    return worker->problem.status == LW_OK &&
           !atomic_load_explicit(&pool->cancelled, memory_order_relaxed) &&
           worker->position <= atomic_load_explicit(&pool->stop_after, memory_order_relaxed);
}

void lw_begin_block(const lw_program *program, lw_block_state *block, uint64_t number)
{
    const uint32_t *grid = program->dispatch->grid;
    *block = (lw_block_state){.number = number,
                              .id = {(uint32_t)(number % grid[0]),
                                     (uint32_t)(number / grid[0] % grid[1]),
                                     (uint32_t)(number / grid[0] / grid[1])},
                              .shared = block->shared,
                              .announced_bytes = block->announced_bytes,
                              .tensor_memory = block->tensor_memory,
                              .warps = block->warps,
                              .live_warps = program->warps};
    memset(block->shared, 0, program->shared_bytes);
    if (block->announced_bytes)
        memset(block->announced_bytes, 0,
               program->shared_bytes / 8 * sizeof *block->announced_bytes);
    if (block->tensor_memory)
        memset(block->tensor_memory, 0,
               sizeof *block->tensor_memory * LW_TENSOR_LANES * LW_TENSOR_COLUMNS);
}

bool lw_run_round(lw_worker *worker, bool *moved)
{
    lw_block_state *block = &worker->block;
    for (uint32_t turn = 0; turn < worker->program->warps; turn++) {
        uint32_t i = worker->reverses_warps ? worker->program->warps - 1 - turn : turn;
        if (!block->started)
            block->warps[i] = start_warp(worker, i);
        if (!block->warps[i] || !can_run(block->warps[i]))
            continue;
        take_turn(worker, block->warps[i]);
        if (!report_and_continue(worker))
            return false;
        *moved = true;
    }
    block->started = true;
    return true;
}

// A round of a block that has no cluster to wait for. Returns false if the run has to stop.
static bool run_alone(lw_worker *worker)
{
    bool moved = false;
    if (!lw_run_round(worker, &moved))
        return false;
    if ((worker->program->has_mbarriers && lw_time_out_waits(worker, moved)) || moved)
        return true;
    lw_report_deadlock(worker);
    return false;
}

void lw_free_frames(lw_worker *worker, const lw_block_state *block)
{
    for (uint32_t i = 0; block->live_warps && i < worker->program->warps; i++) {
        if (block->warps[i])
            LW_PUSH(&worker->arena, worker->free_frames, block->warps[i]);
        block->warps[i] = NULL;
    }
}

static bool has_yielded(const lw_worker *worker)
{
    for (uint32_t i = 0; i < worker->program->warps; i++)
        if (worker->block.warps[i] && worker->block.warps[i]->resume)
            return true;
    return false;
}

// A block goes on until it may be waiting for another, so that waits add few instructions.
bool lw_run_cooperative(lw_worker *worker, uint64_t blocks)
{
    assert(blocks);
    lw_block_state *all = LW_NEW(&worker->arena, lw_block_state, blocks);
    for (uint64_t i = 0; i < blocks; i++) {
        all[i] = lw_allocate_block(worker);
        lw_begin_block(worker->program, &all[i], i);
    }
    for (uint64_t i = 0; worker->pool->done < blocks; i = (i + 1) % blocks) {
        if (!all[i].live_warps)
            continue;
        lw_switch_to_block(worker, &all[i]);
        lw_announce_block(worker);
        do {
            uint64_t before = worker->block.instructions;
            if (!run_alone(worker))
                return false;
            worker->grid_instructions += worker->block.instructions - before;
            if (worker->grid_instructions >= worker->instruction_limit)
                return true;
        } while (worker->block.live_warps && !has_yielded(worker));
        all[i] = worker->block;
        worker->pool->done += !all[i].live_warps;
    }
    return true;
}

bool lw_run_block(lw_worker *worker, uint64_t block)
{
    const lw_program *program = worker->program;
    worker->quiet_rounds = worker->time_outs = 0;
    if (program->runs_clusters)
        return lw_run_cluster(worker, block);
    lw_begin_block(program, &worker->block, block);
    lw_announce_block(worker);
    while (worker->block.live_warps && worker->block.instructions < worker->instruction_limit)
        if (!run_alone(worker))
            return false;
    lw_free_frames(worker, &worker->block);
    return true;
}

// Runs a whole launch: chooses the blocks that run, shares them among host threads, and gathers
// their counts.
//
// The grid's corners and a few blocks from all over it run first. If their cost says that the rest
// would take too long, only some more of them run. Cost is counted, not timed, so the choice is the
// same on every machine. The sample is stratified: the corners are in it for certain, since bounds
// checks fail there, and so they are counted apart and stand only for themselves. So do the
// blocks whose data makes them look far longer than the rest.
//
// With clusters, all of this is done with whole clusters in place of blocks.
//
// Blocks that can see each other's progress run on one thread, and from the start of the grid. They
// are sampled only if the corners can finish without the blocks before them.

#include "exec/counting.h"
#include "exec/dry_run.h"
#include "exec/long_blocks.h"
#include "exec/machine.h"

enum {
    PILOTS = 8, // blocks that run first, to show what a block costs
    TILED_PILOTS =
        2, // where tiles are copied, since one block of a persistent kernel can take seconds
    TILED_SAMPLE = 16, // the most blocks of such a kernel in a sample, since each is long and much
                       // like the rest
    CORNERS = 8,
    MOST_CERTAIN =
        PILOTS + CORNERS + LW_MOST_LONG_BLOCKS + 1, // the 1 is the dispatch's `required_block`
    // A block that runs this many times as long as any other, and this many instructions more, is
    // taken to be waiting for another block.
    WAITING_FACTOR = 4,
    WAITING_INSTRUCTIONS = 1 << 22,
    CHUNK_COST = 1 << 16, // steps' worth of blocks that a thread takes at once
};

static const uint64_t SAMPLE_STEPS = 1000000000; // steps in a sample, which take a few seconds
// Where the paged allocations are larger than this in all, a sample touches only so many pages.
static const uint64_t LARGE_BUFFERS = UINT64_C(2) << 30,
                      SAMPLE_PAGES = (128 << 20) / LW_BUFFER_PAGE;
static const uint64_t FRAME_ALLOWANCE = 150 << 20;        // bytes of frames that limit the threads
static const uint64_t LARGEST_FRAMES = UINT64_C(2) << 30; // bytes of frames for one block

/// How a position in the run's order maps to a block.
typedef enum block_order {
    IN_ORDER,  // it is the block's number
    SCATTERED, // it is multiplied by `stride`
    LISTED,    // it is an index in `early`
} block_order;

typedef struct launch {
    lw_worker_pool pool;
    const lw_program *program;
    const lw_counts *counts; // indexed by instruction, and up to date after `flush_workers`
    lw_worker *workers;
    _Atomic uint32_t next_worker;
    uint64_t blocks, stride;
    uint64_t early[MOST_CERTAIN + PILOTS]; // blocks that run before the rest
    uint32_t early_count;
    block_order order;
    _Atomic uint64_t next; // the first position that no thread has taken
    uint64_t end;          // the position to stop at
    uint64_t chunk;        // positions that a thread takes at once
} launch;

// Steps of the golden ratio cover a grid evenly, however soon they stop.
static uint64_t golden_stride(uint64_t blocks)
{
    uint64_t stride = (uint64_t)((double)blocks * 0.6180339887) + 1;
    while (lw_gcd(stride, blocks) != 1)
        stride++;
    return stride;
}

static bool is_early(const launch *l, uint64_t block)
{
    for (uint32_t i = 0; i < l->early_count; i++)
        if (l->early[i] == block)
            return true;
    return false;
}

static void add_early(launch *l, uint64_t block)
{
    if (block < l->blocks && !is_early(l, block))
        l->early[l->early_count++] = block;
}

static uint64_t first_block_of(const launch *l, uint64_t cluster)
{
    return lw_block_in_cluster(l->pool.dispatch->grid, l->pool.dispatch->cluster, cluster, 0);
}

static void add_corners(launch *l)
{
    const lw_dispatch *d = l->pool.dispatch;
    for (uint32_t corner = 0; corner < CORNERS; corner++) {
        uint64_t block = 0;
        for (int axis = 2; axis >= 0; axis--) {
            uint32_t side = lw_clusters_along(d->grid, d->cluster, axis);
            block = block * side + (corner >> axis & 1 ? side - 1 : 0);
        }
        add_early(l, block);
    }
    add_early(l, lw_cluster_of_block(d->grid, d->cluster, d->required_block));
}

static uint64_t scattered_block(const launch *l, uint64_t position)
{
    __extension__ typedef unsigned __int128 product;
    return (uint64_t)((product)position * l->stride % l->blocks);
}

// False for a block that has run already.
static bool block_at(const launch *l, uint64_t position, uint64_t *block)
{
    if (l->order == LISTED) {
        *block = l->early[position];
        return true;
    }
    *block = l->order == SCATTERED ? scattered_block(l, position) : position;
    return !is_early(l, *block);
}

static void keep_longer(uint64_t *longest, uint64_t *which, uint64_t length, uint64_t block)
{
    if (length > *longest || (length == *longest && block < *which)) {
        *longest = length;
        *which = block;
    }
}

static void run_worker(void *data)
{
    launch *l = data;
    lw_worker *worker = &l->workers[l->next_worker++];
    if (!worker->program)
        lw_worker_open(worker, l->program, &l->pool);
    worker->deals_work = !l->pool.dispatch->exact;
    for (uint64_t first = 0; (first = atomic_fetch_add(&l->next, l->chunk)) < l->end;) {
        uint64_t done = 0, block = 0;
        for (worker->position = first; worker->position < LW_MIN(first + l->chunk, l->end);
             worker->position++) {
            if (!block_at(l, worker->position, &block))
                continue;
            block = first_block_of(l, block);
            if (lw_run_block(worker, block)) {
                keep_longer(&worker->longest, &worker->longest_block, worker->block.instructions,
                            block);
                done++;
                continue;
            }
            // Earlier blocks still finish, so that the fault reported is always the first.
            for (uint64_t limit = l->pool.stop_after;
                 worker->position < limit &&
                 !atomic_compare_exchange_weak(&l->pool.stop_after, &limit, worker->position);)
                continue;
            return;
        }
        l->pool.done += done;
    }
}

static bool run_positions(launch *l, uint32_t threads, block_order order, uint64_t first,
                          uint64_t end)
{
    l->order = order;
    l->next = first;
    l->end = end;
    l->next_worker = 0;
    if (first < end)
        lw_run_threads((uint32_t)LW_MIN(threads, (end - first + l->chunk - 1) / l->chunk),
                       run_worker, l);
    return l->pool.stop_after == UINT64_MAX && !l->pool.cancelled;
}

static void flush_workers(const launch *l, uint32_t threads)
{
    for (lw_worker *worker = l->workers; worker < l->workers + threads; worker++)
        if (worker->program)
            lw_flush_observers(worker);
}

// The work of the blocks that have run, in steps: their own, one for each sector of global memory
// that they moved, and those that cleared their frames.
static uint64_t cost_so_far(const launch *l, uint32_t threads)
{
    uint64_t cost = 0;
    flush_workers(l, threads);
    for (const lw_worker *worker = l->workers; worker < l->workers + threads; worker++)
        cost += worker->step_cost;
    for (uint32_t i = 0; i < l->program->dispatch->module->insns.count; i++)
        cost += l->counts[i].of[LW_COUNT_GLOBAL_LOAD_SECTORS] +
                l->counts[i].of[LW_COUNT_GLOBAL_STORE_SECTORS];
    return cost + l->pool.done * l->program->warps * (l->program->cleared_end / LW_CHUNK_BYTES);
}

static void run_cooperative_worker(void *data)
{
    launch *l = data;
    lw_worker_open(l->workers, l->program, &l->pool);
    lw_run_cooperative(l->workers, l->blocks);
}

static void gather_worker(const lw_worker *worker, lw_dispatch *dispatch, lw_executed *outcome)
{
    for (uint32_t i = 0; i < dispatch->allocations.count; i++)
        dispatch->allocations.items[i].used =
            LW_MAX(dispatch->allocations.items[i].used, worker->regions[i].used);
    outcome->output_truncated |= worker->output_truncated;
    outcome->dealt_work |= worker->has_dealt_work;
    keep_longer(&outcome->longest, &outcome->longest_block, worker->longest, worker->longest_block);
}

// Tries the early blocks from `first` on, and undoes what they wrote. A fault is left for the real
// run to report.
static bool waits_for_others(const launch *l, uint32_t first)
{
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    uint64_t limit = l->workers->longest * WAITING_FACTOR + WAITING_INSTRUCTIONS;
    lw_block_length length = {0};
    lw_dry_run *run = lw_dry_run_open(l->pool.dispatch, NULL, &problem);
    if (run)
        lw_dry_run_deal_work(run);
    for (uint32_t i = first; run && i < l->early_count && !length.truncated; i++)
        if (!lw_dry_run_block(run, first_block_of(l, l->early[i]), limit, &length, &problem))
            break;
    if (run)
        lw_dry_run_close(run);
    lw_arena_free(&arena);
    return length.truncated;
}

// Adds the counts so far to those of the blocks that the sample holds for certain, `times` times.
// With -1 before some blocks run and 1 after, that adds only those blocks.
static void add_to_certain(const launch *l, uint32_t threads, int times, lw_executed *outcome)
{
    flush_workers(l, threads);
    outcome->certain_blocks += (uint64_t)times * l->pool.done * l->program->cluster_size;
    for (uint32_t i = 0; i < l->program->dispatch->module->insns.count; i++)
        for (lw_counter k = 0; k < LW_COUNTERS; k++)
            outcome->certain_counts[i].of[k] += (uint64_t)times * l->counts[i].of[k];
}

static bool run_long_blocks(launch *l, uint32_t threads, lw_executed *outcome)
{
    uint64_t blocks[LW_MOST_LONG_BLOCKS], chunk = l->chunk;
    uint32_t first = l->early_count,
             found = lw_find_long_blocks(l->pool.dispatch, SAMPLE_STEPS / 4, blocks);
    for (uint32_t i = 0; i < found; i++)
        add_early(
            l, lw_cluster_of_block(l->pool.dispatch->grid, l->pool.dispatch->cluster, blocks[i]));
    l->pool.total += l->early_count - first;
    add_to_certain(l, threads, -1, outcome);
    l->chunk = 1;
    bool good = run_positions(l, threads, LISTED, first, l->early_count);
    l->chunk = chunk;
    add_to_certain(l, threads, 1, outcome);
    return good;
}

static uint32_t count_pilots(const launch *l)
{
    return l->pool.dispatch->module->flags & LW_HAS_TENSOR_COPIES ? TILED_PILOTS : PILOTS;
}

// Adds blocks from all over the grid to the early ones, and returns the position after them.
static uint64_t add_pilots(launch *l)
{
    uint64_t position = 0;
    for (uint32_t end = l->early_count + count_pilots(l);
         l->early_count < end && position < l->blocks;)
        add_early(l, scattered_block(l, position++));
    return position;
}

static bool has_large_buffers(const lw_dispatch *dispatch)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < dispatch->allocations.count; i++)
        bytes += dispatch->allocations.items[i].pages ? dispatch->allocations.items[i].size : 0;
    return bytes > LARGE_BUFFERS;
}

// Given what some blocks took, sets the size of a chunk, and returns how many blocks a sample can
// afford.
static uint64_t plan_chunks(launch *l, uint32_t threads, uint64_t steps, uint64_t pages,
                            uint64_t blocks)
{
    uint64_t each = steps / LW_MAX(blocks, 1) + 1;
    l->chunk = LW_MAX(LW_MIN(CHUNK_COST / each, l->blocks / threads / 16), 1);
    return pages && has_large_buffers(l->pool.dispatch)
               ? LW_MIN(SAMPLE_STEPS / each, SAMPLE_PAGES * blocks / pages)
               : SAMPLE_STEPS / each;
}

// Runs a sample, or every block if that proves affordable. The early blocks before `done` have run,
// and the others are the corners.
static bool run_sample(launch *l, uint32_t threads, uint32_t done, lw_executed *outcome)
{
    uint32_t certain = l->early_count;
    l->chunk = 1;
    if (!run_positions(l, threads, LISTED, done, certain))
        return false;
    add_to_certain(l, threads, 1, outcome);
    uint64_t before = cost_so_far(l, threads), pages = l->pool.pages_touched, next = add_pilots(l);
    if (!run_positions(l, threads, LISTED, certain, l->early_count))
        return false;
    uint64_t affordable = plan_chunks(l, threads, cost_so_far(l, threads) - before,
                                      l->pool.pages_touched - pages, l->early_count - certain);
    if (affordable >= l->blocks)
        return run_positions(l, threads, IN_ORDER, 0, l->blocks);
    if (l->pool.dispatch->module->flags & LW_HAS_TENSOR_COPIES)
        affordable = LW_MIN(affordable, TILED_SAMPLE);
    l->pool.total = LW_MAX(affordable, next) + certain;
    return run_long_blocks(l, threads, outcome) &&
           run_positions(l, threads, SCATTERED, next, affordable);
}

static bool run_blocks(launch *l, uint32_t threads, lw_executed *outcome)
{
    if (l->pool.dispatch->cooperative) {
        lw_run_threads(1, run_cooperative_worker, l);
        return l->pool.done == l->blocks;
    }
    bool may_sample = !l->pool.dispatch->exact && l->blocks > PILOTS;
    if (may_sample && !l->program->communicates) {
        add_corners(l);
        return run_sample(l, threads, 0, outcome);
    }
    uint32_t pilots = (uint32_t)LW_MIN(l->blocks, count_pilots(l));
    l->chunk = 1;
    if (!run_positions(l, threads, IN_ORDER, 0, pilots))
        return false;
    if (plan_chunks(l, threads, cost_so_far(l, threads), l->pool.pages_touched, pilots) <
            l->blocks &&
        may_sample) {
        for (uint32_t i = 0; i < pilots; i++)
            add_early(l, i);
        add_corners(l);
        if (!waits_for_others(l, pilots))
            return run_sample(l, threads, pilots, outcome);
        l->early_count = 0;
    }
    return run_positions(l, threads, IN_ORDER, pilots, l->blocks);
}

static int compare_printed(const void *left, const void *right)
{
    const lw_printed *a = left, *b = right;
    return (a->block > b->block) - (a->block < b->block);
}

static lw_bytes join_printed(lw_arena *arena, const launch *l, uint32_t threads)
{
    LW_VEC(lw_printed) parts = {0};
    lw_text all = {.arena = arena};
    for (const lw_worker *worker = l->workers; worker < l->workers + threads; worker++)
        for (uint32_t i = 0; i < worker->printed.count; i++)
            LW_PUSH(arena, parts, worker->printed.items[i]);
    lw_sort(parts.items, parts.count, sizeof *parts.items, compare_printed);
    for (uint32_t i = 0; i < parts.count; i++)
        lw_text_add(&all, parts.items[i].text.data, parts.items[i].text.size);
    return lw_text_bytes(&all);
}

static void report_failure(lw_arena *arena, const launch *l, uint32_t threads, lw_executed *outcome,
                           lw_problem *problem)
{
    const lw_worker *first = NULL;
    for (const lw_worker *worker = l->workers; worker < l->workers + threads; worker++)
        if (worker->problem.status != LW_OK && (!first || worker->position < first->position))
            first = worker;
    if (!first || l->pool.cancelled) {
        lw_problem_set(problem, LW_CANCELLED, "stopped after %llu of %llu blocks",
                       (unsigned long long)l->pool.done, (unsigned long long)l->pool.total);
        return;
    }
    lw_problem_set(problem, first->problem.status, "%s", first->problem.message);
    outcome->fault = first->fault;
    outcome->fault.assertion_text = lw_strdup(arena, first->fault.assertion_text);
}

// Each host thread needs a block's frames and shared memory, and its own counts.
static uint32_t choose_threads(const lw_program *program)
{
    const lw_dispatch *dispatch = program->dispatch;
    if (program->communicates)
        return 1;
    for (uint32_t i = 0; i < program->observers.count; i++)
        if (!program->observers.items[i].fork)
            return 1;
    uint64_t each = (uint64_t)program->frame_bytes * program->warps + program->shared_bytes +
                    dispatch->module->insns.count * sizeof(lw_counts);
    return (uint32_t)LW_MAX(LW_MIN(dispatch->threads, FRAME_ALLOWANCE / each), 1);
}

bool lw_execute(lw_arena *arena, lw_dispatch *dispatch, lw_executed *outcome, lw_problem *problem)
{
    lw_arena scratch = {0};
    lw_program program = {0};
    *outcome =
        (lw_executed){.counts = LW_NEW(arena, lw_counts, dispatch->module->insns.count),
                      .touched = LW_NEW(arena, uint64_t, dispatch->module->insns.count),
                      .certain_counts = LW_NEW(arena, lw_counts, dispatch->module->insns.count),
                      .fault.insn = LW_NONE};
    lw_observers observers = {0};
    LW_PUSH(&scratch, observers,
            lw_counting_observer(&scratch, dispatch, outcome->counts, outcome->touched));
    for (uint32_t i = 0; i < dispatch->observers.count; i++)
        LW_PUSH(&scratch, observers, dispatch->observers.items[i]);
    bool good = lw_decode(&scratch, dispatch, observers, dispatch->exact || dispatch->keeps_results,
                          &program, problem);
    uint64_t frames = (uint64_t)program.frame_bytes * program.warps;
    if (!good || frames > LARGEST_FRAMES) {
        lw_arena_free(&scratch);
        return LW_FAIL(
            problem, LW_UNSUPPORTED,
            "one block's registers and private memory would take %llu MiB, and the limit is %llu",
            (unsigned long long)(frames >> 20), (unsigned long long)(LARGEST_FRAMES >> 20));
    }
    uint32_t threads = choose_threads(&program);
    launch l = {.pool = {.dispatch = dispatch, .lock = lw_lock_new(), .stop_after = UINT64_MAX},
                .program = &program,
                .counts = outcome->counts,
                .workers = LW_NEW(&scratch, lw_worker, threads),
                .blocks = (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2] /
                          program.cluster_size};
    l.pool.total = l.blocks;
    l.stride = golden_stride(l.blocks);
    good = run_blocks(&l, threads, outcome);
    flush_workers(&l, threads);
    if (!good)
        report_failure(arena, &l, threads, outcome, problem);
    outcome->printed = join_printed(arena, &l, threads);
    outcome->blocks_run = l.pool.done * program.cluster_size;
    outcome->in_order = program.communicates;
    for (lw_worker *worker = l.workers; worker < l.workers + threads; worker++) {
        if (worker->program)
            gather_worker(worker, dispatch, outcome);
        lw_arena_free(&worker->arena);
    }
    for (uint32_t i = 0; i < dispatch->allocations.count; i++) {
        const lw_allocation *a = &dispatch->allocations.items[i];
        if (a->used && a->space == LW_SPACE_GLOBAL)
            LW_PUSH(arena, outcome->reached, (lw_reach){a->address, a->used});
    }
    lw_lock_free(l.pool.lock);
    lw_arena_free(&scratch);
    return good;
}

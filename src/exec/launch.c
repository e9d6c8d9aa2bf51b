// A whole launch: which blocks run, on which threads, and their counts together.
//
// A few blocks from all over the grid run first. If their cost says that the rest would take too
// long, only some more of them run. Cost is counted, not timed, so the choice is the same on every
// machine. Blocks that can see each other's progress run in order on one thread instead, and their
// sample is the start of the grid.

#include "exec/machine.h"

enum {
    PILOTS = 8,
    CHUNK_COST = 1 << 16, // that a thread takes at once
};

static const uint64_t AFFORDABLE = 1000000000; // steps: a few seconds
static const uint64_t FRAME_ALLOWANCE = 150 << 20, LARGEST_FRAMES = UINT64_C(2) << 30;

typedef struct launch {
    lw_team team;
    const lw_program *program;
    lw_worker *workers;
    _Atomic uint32_t next_worker;
    uint64_t blocks, stride;
    uint64_t pilots[PILOTS]; // that have run, when the rest go in order
    uint32_t pilot_count;
    bool scattered;
    _Atomic uint64_t next;
    uint64_t end, chunk;
} launch;

const lw_steps *lw_best_steps(void)
{
#ifdef LW_HAS_AVX2
    extern const lw_steps lw_avx2_steps;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi"))
        return &lw_avx2_steps;
#endif
    return &lw_portable_steps;
}

// Steps of the golden ratio cover a grid evenly, however soon they stop.
static uint64_t golden_stride(uint64_t blocks)
{
    uint64_t stride = (uint64_t)((double)blocks * 0.6180339887) + 1;
    while (lw_gcd(stride, blocks) != 1)
        stride++;
    return stride;
}

// False for a block that has run already.
static bool block_at(const launch *l, uint64_t position, uint64_t *block)
{
    __extension__ typedef unsigned __int128 product;
    *block = l->scattered ? (uint64_t)((product)position * l->stride % l->blocks) : position;
    for (uint32_t i = 0; i < l->pilot_count; i++)
        if (l->pilots[i] == *block)
            return false;
    return true;
}

static void keep_longer(uint64_t *longest, uint64_t *which, uint64_t length, uint64_t block)
{
    *which = length > *longest || (length == *longest && block < *which) ? block : *which;
    *longest = LW_MAX(*longest, length);
}

static void work(void *data)
{
    launch *l = data;
    lw_worker *worker = &l->workers[l->next_worker++];
    if (!worker->program)
        lw_worker_open(worker, l->program, &l->team);
    for (uint64_t first = 0; (first = atomic_fetch_add(&l->next, l->chunk)) < l->end;) {
        uint64_t done = 0, block = 0;
        for (worker->position = first; worker->position < LW_MIN(first + l->chunk, l->end);
             worker->position++) {
            if (!block_at(l, worker->position, &block))
                continue;
            if (lw_run_block(worker, block)) {
                keep_longer(&worker->longest, &worker->longest_block, worker->block.spent, block);
                done++;
                continue;
            }
            // Earlier blocks still finish, so that the fault reported is always the first.
            for (uint64_t limit = l->team.stop_after;
                 worker->position < limit &&
                 !atomic_compare_exchange_weak(&l->team.stop_after, &limit, worker->position);)
                continue;
            return;
        }
        l->team.done += done;
    }
}

static bool run_positions(launch *l, uint32_t threads, uint64_t first, uint64_t end)
{
    l->next = first;
    l->end = end;
    l->next_worker = 0;
    if (first < end)
        lw_run_threads((uint32_t)LW_MIN(threads, (end - first + l->chunk - 1) / l->chunk), work, l);
    return l->team.stop_after == UINT64_MAX && !l->team.cancelled;
}

static uint64_t cost_so_far(const launch *l, uint32_t threads)
{
    uint64_t cost = 0;
    for (const lw_worker *worker = l->workers; worker < l->workers + threads; worker++) {
        for (uint32_t i = 0; worker->program && i < l->program->segments.count; i++)
            cost += worker->tallies[i].runs * l->program->segments.items[i].cost;
        for (uint32_t i = 0; worker->program && i < l->program->dispatch->module->insns.count; i++)
            cost += worker->counts[i].of[LW_COUNT_GLOBAL_LOAD_SECTORS] +
                    worker->counts[i].of[LW_COUNT_GLOBAL_STORE_SECTORS];
    }
    return cost + l->team.done * l->program->warps * (l->program->cleared_end / LW_CHUNK_BYTES);
}

static void work_together(void *data)
{
    launch *l = data;
    lw_worker_open(l->workers, l->program, &l->team);
    lw_run_together(l->workers, l->blocks);
}

static bool run_blocks(launch *l, uint32_t threads)
{
    if (l->team.dispatch->together) {
        lw_run_threads(1, work_together, l);
        return l->team.done == l->blocks;
    }
    bool in_order = l->program->communicates;
    uint64_t pilots = LW_MIN(l->blocks, PILOTS);
    l->scattered = !in_order && !l->team.dispatch->exact && l->blocks > PILOTS;
    l->chunk = 1;
    if (!run_positions(l, threads, 0, pilots))
        return false;
    uint64_t each = cost_so_far(l, threads) / pilots + 1;
    l->chunk = LW_MAX(LW_MIN(CHUNK_COST / each, l->blocks / threads / 16), 1);
    if (!l->team.dispatch->exact && AFFORDABLE / each < l->blocks) {
        l->team.total = LW_MAX(AFFORDABLE / each, pilots);
        return run_positions(l, threads, pilots, l->team.total);
    }
    for (uint32_t i = 0; i < pilots; i++)
        block_at(l, i, &l->pilots[i]);
    l->pilot_count = (uint32_t)pilots;
    l->scattered = false;
    return l->blocks == pilots || run_positions(l, threads, 0, l->blocks);
}

static bool is_branch(const lw_module *module, const lw_insn *insn)
{
    uint32_t opcode =
        insn->op_count ? module->ops.items[insn->first_op + insn->op_count - 1].opcode : LW_OP_MOV;
    if (!(module->flags & LW_MACHINE_CODE))
        return opcode == LW_OP_BRANCH || opcode == LW_OP_SWITCH;
    return opcode >= LW_OP_CALL && opcode <= LW_OP_SWITCH && insn->role != LW_ROLE_EXIT;
}

static void gather(const lw_worker *worker, lw_dispatch *dispatch, lw_executed *outcome)
{
    const lw_module *module = dispatch->module;
    for (uint32_t i = 0; i < module->insns.count; i++) {
        lw_counts_add(&outcome->counts[i], &worker->counts[i]);
        outcome->touched[i] |= worker->touched[i];
    }
    for (uint32_t s = 0; s < worker->program->segments.count; s++) {
        const lw_segment *segment = &worker->program->segments.items[s];
        for (uint32_t i = segment->first_insn; i < segment->end; i++) {
            if (!lw_is_counted(module, &module->insns.items[i]))
                continue;
            uint64_t *counts = outcome->counts[i].of;
            counts[LW_COUNT_WARP_INSTRUCTIONS] += worker->tallies[s].runs;
            counts[LW_COUNT_THREAD_INSTRUCTIONS] += worker->tallies[s].lanes;
            counts[LW_COUNT_BRANCHES] +=
                is_branch(module, &module->insns.items[i]) ? worker->tallies[s].runs : 0;
        }
    }
    for (uint32_t i = 0; i < dispatch->allocations.count; i++)
        dispatch->allocations.items[i].used =
            LW_MAX(dispatch->allocations.items[i].used, worker->regions[i].top);
    outcome->passed_over |= worker->passed_over;
    keep_longer(&outcome->longest, &outcome->longest_block, worker->longest, worker->longest_block);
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
    if (!first || l->team.cancelled) {
        lw_problem_set(problem, LW_CANCELLED, "stopped after %llu of %llu blocks",
                       (unsigned long long)l->team.done, (unsigned long long)l->team.total);
        return;
    }
    lw_problem_set(problem, first->problem.status, "%s", first->problem.message);
    outcome->fault = first->fault;
    outcome->fault.complaint = lw_strdup(arena, first->fault.complaint);
}

bool lw_execute(lw_arena *arena, lw_dispatch *dispatch, lw_executed *outcome, lw_problem *problem)
{
    lw_arena scratch = {0};
    lw_program program = {0};
    *outcome = (lw_executed){.counts = LW_NEW(arena, lw_counts, dispatch->module->insns.count),
                             .touched = LW_NEW(arena, uint64_t, dispatch->module->insns.count),
                             .fault.insn = LW_NONE};
    bool good = lw_decode(&scratch, dispatch, &program, problem);
    uint64_t frames = (uint64_t)program.frame_bytes * program.warps;
    if (!good || frames > LARGEST_FRAMES) {
        lw_arena_free(&scratch);
        return LW_FAIL(
            problem, LW_UNSUPPORTED,
            "one block's registers and private memory would take %llu MiB, and the limit is %llu",
            (unsigned long long)(frames >> 20), (unsigned long long)(LARGEST_FRAMES >> 20));
    }
    uint64_t each =
        frames + program.shared_bytes + dispatch->module->insns.count * sizeof(lw_counts);
    uint32_t threads = program.communicates || dispatch->observe
                           ? 1
                           : (uint32_t)LW_MAX(LW_MIN(dispatch->threads, FRAME_ALLOWANCE / each), 1);
    launch l = {.team = {.dispatch = dispatch, .lock = lw_lock_new(), .stop_after = UINT64_MAX},
                .program = &program,
                .workers = LW_NEW(&scratch, lw_worker, threads),
                .blocks = (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2]};
    l.team.total = l.blocks;
    l.stride = golden_stride(l.blocks);
    good = run_blocks(&l, threads);
    if (!good)
        report_failure(arena, &l, threads, outcome, problem);
    outcome->printed = join_printed(arena, &l, threads);
    outcome->blocks_run = l.team.done;
    outcome->in_order = program.communicates;
    for (lw_worker *worker = l.workers; worker < l.workers + threads; worker++) {
        if (worker->program)
            gather(worker, dispatch, outcome);
        lw_arena_free(&worker->arena);
    }
    lw_lock_free(l.team.lock);
    lw_arena_free(&scratch);
    return good;
}

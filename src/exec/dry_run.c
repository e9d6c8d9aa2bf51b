// Runs single blocks on one worker, with an undo log beside the caller's observer.

#include "exec/dry_run.h"

#include "exec/machine.h"
#include "exec/undo_log.h"

#include <stdlib.h>

enum {
    SHORT_QUANTUM = 512, // so that the warps of a truncated block have all come about as far
};

struct lw_dry_run {
    lw_arena arena;
    lw_program program;
    lw_worker_pool pool;
    lw_worker worker;
    lw_undo_log *undo_log;
};

lw_dry_run *lw_dry_run_open(lw_dispatch *dispatch, const lw_observer *observer, lw_problem *problem)
{
    lw_dry_run *run = lw_must(calloc(1, sizeof *run));
    run->pool =
        (lw_worker_pool){.dispatch = dispatch, .lock = lw_lock_new(), .stop_after = UINT64_MAX};
    run->undo_log = lw_undo_log_new(&run->arena);
    lw_observers observers = {0};
    if (observer)
        LW_PUSH(&run->arena, observers, *observer);
    LW_PUSH(&run->arena, observers, lw_undo_log_observer(run->undo_log));
    if (!lw_decode(&run->arena, dispatch, observers, false, &run->program, problem)) {
        lw_dry_run_close(run);
        return NULL;
    }
    lw_worker_open(&run->worker, &run->program, &run->pool);
    run->worker.is_dry_run = true;
    run->worker.touched_state = LW_PAGE_FILLED;
    run->worker.quantum = SHORT_QUANTUM;
    return run;
}

void lw_dry_run_set_turn(lw_dry_run *run, uint32_t instructions)
{
    run->worker.quantum = instructions;
}

void lw_dry_run_reverse_warps(lw_dry_run *run)
{
    run->worker.reverses_warps = true;
}

void lw_dry_run_deal_work(lw_dry_run *run)
{
    run->worker.deals_work = true;
}

void lw_dry_run_skip_products(lw_dry_run *run)
{
    run->worker.skips_products = true;
}

bool lw_dry_run_needs_order(const lw_dry_run *run)
{
    return run->program.communicates;
}

bool lw_dry_run_block(lw_dry_run *run, uint64_t block, uint64_t limit, lw_block_length *length,
                      lw_problem *problem)
{
    lw_worker *worker = &run->worker;
    *length = (lw_block_length){0};
    worker->instruction_limit = limit;
    if (lw_run_block(worker, block)) {
        *length = (lw_block_length){.instructions = worker->block.instructions,
                                    .truncated = worker->block.live_warps > 0};
        for (uint32_t rank = 0; worker->cluster && rank < run->program.cluster_size; rank++) {
            length->peers_instructions +=
                rank == worker->block.rank ? 0 : worker->cluster[rank].instructions;
            length->truncated |= worker->cluster[rank].live_warps > 0;
        }
        return true;
    }
    run->pool.dispatch->required_block = block;
    if (run->pool.cancelled)
        return LW_FAIL(problem, LW_CANCELLED, "stopped before any block was counted");
    return LW_FAIL(problem, worker->problem.status, "%s", worker->problem.message);
}

bool lw_dry_run_grid(lw_dry_run *run, uint64_t limit, lw_block_length *length, lw_problem *problem)
{
    lw_worker *worker = &run->worker;
    const uint32_t *grid = run->pool.dispatch->grid;
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    worker->instruction_limit = limit;
    worker->has_whole_grid = true;
    bool good = lw_run_cooperative(worker, blocks);
    *length = (lw_block_length){.instructions = worker->grid_instructions,
                                .truncated = run->pool.done < blocks};
    return good || LW_FAIL(problem, run->pool.cancelled ? LW_CANCELLED : worker->problem.status,
                           "the launch was stopped");
}

void lw_dry_run_close(lw_dry_run *run)
{
    if (run->worker.program)
        lw_flush_observers(&run->worker);
    lw_undo_writes(run->undo_log);
    lw_lock_free(run->pool.lock);
    lw_arena_free(&run->worker.arena);
    lw_arena_free(&run->arena);
    free(run);
}

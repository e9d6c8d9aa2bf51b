// Runs one cluster: its blocks take turns, reach each other's shared memory, and meet at the
// cluster's barrier.

#include "exec/async.h"

bool lw_find_shared(const lw_issuer *by, uint32_t address, lw_access_span span,
                    lw_memory_place *place)
{
    lw_worker *worker = by->warp->worker;
    const lw_program *program = worker->program;
    uint32_t rank = address >> LW_RANK_SHIFT;
    if (rank >= program->cluster_size) {
        lw_raise_in(
            by->warp, by->step->insn, by->lane, LW_BAD_ADDRESS, LW_SPACE_GENERIC,
            "out of bounds: shared address 0x%x is in the block of rank %u, and the cluster "
            "has %u block%s",
            address, rank, program->cluster_size, lw_plural(program->cluster_size));
        return false;
    }
    *place = (lw_memory_place){
        &worker->regions[rank == worker->block.rank ? program->shared_region
                                                    : program->first_rank_region + rank],
        address & LW_SHARED_OFFSET_MASK};
    return lw_check_place(by, *place, span);
}

bool lw_has_partner(const lw_issuer *by)
{
    const lw_worker *worker = by->warp->worker;
    return (worker->block.rank ^ 1) < worker->program->cluster_size ||
           LW_MISUSE(by, "this instruction is for a pair of blocks, and the block has no partner "
                         "in its cluster");
}

// The barrier opens once every thread of the cluster that has not exited has arrived.
static void open_if_complete(lw_worker *worker)
{
    uint32_t size = worker->program->cluster_size, warps = worker->program->warps;
    for (uint32_t i = 0; i < size * warps; i++) {
        const lw_warp *warp = lw_block_of_rank(worker, i / warps)->warps[i % warps];
        if (warp && warp->alive & ~warp->cluster_arrivals)
            return;
    }
    for (uint32_t i = 0; i < size * warps; i++) {
        lw_warp *warp = lw_block_of_rank(worker, i / warps)->warps[i % warps];
        if (warp) {
            warp->cluster_arrivals = 0;
            lw_release_paths(warp, LW_PATH_AT_CLUSTER, 0, UINT64_MAX);
        }
    }
}

static uint64_t current_cluster(const lw_worker *worker)
{
    const lw_dispatch *dispatch = worker->program->dispatch;
    return lw_cluster_of_block(dispatch->grid, dispatch->cluster, worker->block.number);
}

const lw_exec_step *lw_run_cluster_arrival(const lw_exec_step *step, lw_warp *warp)
{
    LW_NOTIFY(warp->worker, cluster_arrival, current_cluster(warp->worker), warp->index,
              warp->lanes);
    warp->cluster_arrivals |= warp->lanes;
    open_if_complete(warp->worker);
    return step + 1;
}

// Lanes that wait run this step again when the barrier opens.
const lw_exec_step *lw_run_cluster_wait(const lw_exec_step *step, lw_warp *warp)
{
    if (warp->cluster_arrivals & warp->active) {
        lw_park(warp, warp->active, step, LW_PATH_AT_CLUSTER, 0);
        return lw_next_path(warp);
    }
    LW_NOTIFY(warp->worker, cluster_wait, current_cluster(warp->worker), warp->index, warp->active);
    return step + 1;
}

static void enter(lw_worker *worker, uint32_t rank)
{
    worker->cluster[worker->block.rank] = worker->block;
    lw_switch_to_block(worker, &worker->cluster[rank]);
    lw_announce_block(worker);
}

// Every warp starts now, so that one which is absent later has exited.
static void begin_cluster(lw_worker *worker, uint64_t cluster)
{
    const lw_program *program = worker->program;
    const lw_dispatch *dispatch = program->dispatch;
    if (!worker->cluster) {
        worker->cluster = LW_NEW(&worker->arena, lw_block_state, program->cluster_size);
        for (uint32_t rank = 0; rank < program->cluster_size; rank++)
            worker->cluster[rank] = rank ? lw_allocate_block(worker) : worker->block;
    }
    for (uint32_t rank = 0; rank < program->cluster_size; rank++) {
        lw_block_state *block = &worker->cluster[rank];
        lw_begin_block(program, block,
                       lw_block_in_cluster(dispatch->grid, dispatch->cluster, cluster, rank));
        block->rank = rank;
        if (program->allocates_in_pairs)
            lw_prepare_pair(block);
        if (program->cluster_size > 1) {
            worker->regions[program->first_rank_region + rank].bytes = block->shared;
            worker->regions[program->first_rank_region + rank].block = block->number;
        }
        lw_switch_to_block(worker, block);
        lw_announce_block(worker);
        lw_start_warps(worker);
        *block = worker->block;
    }
}

// Gives each block a round. Returns false if the run has to stop.
static bool run_cluster_round(lw_worker *worker, bool *moved)
{
    for (uint32_t rank = 0; rank < worker->program->cluster_size; rank++) {
        if (!lw_block_can_run(worker, lw_block_of_rank(worker, rank)))
            continue;
        if (rank != worker->block.rank)
            enter(worker, rank);
        if (!lw_run_round(worker, moved))
            return false;
    }
    // A thread that exits no longer holds the barrier up.
    open_if_complete(worker);
    return true;
}

// A block that waits at an mbarrier is the likeliest cause, and one at the cluster's barrier the
// least likely.
static void report_deadlock(lw_worker *worker)
{
    uint32_t blamed = 0, worst = 0;
    for (uint32_t rank = 0; rank < worker->program->cluster_size; rank++) {
        const lw_block_state *block = lw_block_of_rank(worker, rank);
        uint32_t blame = block->live_warps ? 1 + lw_mbarrier_blame(worker, block) : 0;
        blamed = blame > worst ? rank : blamed;
        worst = LW_MAX(worst, blame);
    }
    enter(worker, blamed);
    lw_report_deadlock(worker);
}

static bool goes_on(lw_worker *worker)
{
    bool is_live = false;
    for (uint32_t rank = 0; rank < worker->program->cluster_size; rank++) {
        const lw_block_state *block = lw_block_of_rank(worker, rank);
        if (block->instructions >= worker->instruction_limit)
            return false;
        is_live |= block->live_warps > 0;
    }
    return is_live;
}

bool lw_run_cluster(lw_worker *worker, uint64_t block)
{
    const lw_dispatch *dispatch = worker->program->dispatch;
    uint32_t size = worker->program->cluster_size, wanted = 0;
    begin_cluster(worker, lw_cluster_of_block(dispatch->grid, dispatch->cluster, block));
    while (goes_on(worker)) {
        bool moved = false;
        if (!run_cluster_round(worker, &moved))
            return false;
        for (uint32_t rank = 0; rank < size; rank++)
            moved |= lw_block_can_run(worker, lw_block_of_rank(worker, rank));
        if (!lw_time_out_waits(worker, moved) && !moved) {
            report_deadlock(worker);
            return false;
        }
    }
    worker->cluster[worker->block.rank] = worker->block;
    for (uint32_t rank = 0; rank < size; rank++) {
        lw_free_frames(worker, &worker->cluster[rank]);
        wanted = worker->cluster[rank].number == block ? rank : wanted;
    }
    lw_switch_to_block(worker, &worker->cluster[wanted]);
    return true;
}

// Reconverges the divergent paths of machine code.
//
// BSSY tells each active lane which lanes to expect at a convergence barrier, and BSYNC waits for
// those that have not exited or left with BREAK. WARPSYNC waits for the lanes of a mask. Lanes that
// spin with YIELD stop being waited for, which is what lets the holder of a lock go on to release
// it. See Shoushtary, Murgadas and González, "Control Flow Management in Modern GPUs".

#include "exec/machine.h"

enum {
    SPIN_LIMIT = 32 // yields after which a spinning lane is no longer waited for
};

// For each lane, the mask of the lanes that it expects at a convergence barrier.
static uint32_t *participants(lw_warp *warp, uint32_t barrier)
{
    return lw_slot(warp, warp->worker->program->convergence_slot + barrier * LW_CHUNK_BYTES);
}

static uint64_t awaited_by(lw_warp *warp, const lw_path *path)
{
    uint64_t lanes = path->state == LW_PATH_AT_BSYNC
                         ? participants(warp, path->waits_for)[lw_first_lane(path->lanes)]
                         : path->waits_for;
    return (lanes & warp->alive) | path->lanes;
}

static bool waits_for_lanes(const lw_path *path)
{
    return path->state == LW_PATH_AT_BSYNC || path->state == LW_PATH_AT_WARPSYNC ||
           path->state == LW_PATH_AT_COLLECTIVE;
}

// The lanes that wait for the same thing as `path`: at its step, or with `anywhere` at any step.
static uint64_t waiting_like(const lw_warp *warp, const lw_path *path, bool anywhere)
{
    uint64_t lanes = 0;
    for (const lw_path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        if (other->state == path->state && other->waits_for == path->waits_for &&
            (anywhere || other->at == path->at))
            lanes |= other->lanes;
    return lanes;
}

void lw_release_converged(lw_warp *warp)
{
    for (uint32_t i = 0; i < warp->path_count; i++) {
        const lw_path *path = &warp->paths[i];
        uint64_t awaited = waits_for_lanes(path) ? awaited_by(warp, path) : 0;
        if (!awaited || awaited & ~waiting_like(warp, path, true))
            continue;
        if (path->state == LW_PATH_AT_COLLECTIVE && awaited & ~waiting_like(warp, path, false))
            lw_stop(warp, path->at[-1].insn, lw_first_lane(path->lanes), LW_UNSUPPORTED,
                    "`profile` does not cover a shuffle or vote whose lanes meet from different "
                    "branches");
        if (path->state == LW_PATH_AT_WARPSYNC)
            LW_NOTIFY(warp->worker, warp_sync, warp->index, awaited);
        lw_release_paths(warp, path->state, path->waits_for, awaited);
    }
}

static void remove_participants(lw_warp *warp, uint32_t barrier, uint64_t lanes)
{
    uint32_t *expected = participants(warp, barrier);
    for (uint32_t lane = 0; lane < LW_CHUNK_LANES; lane++)
        expected[lane] &= ~(uint32_t)lanes;
}

// Releases the paths at convergence barriers that lack only lanes among `excused`.
static void stop_waiting(lw_warp *warp, uint64_t excused)
{
    for (uint32_t i = 0; i < warp->path_count; i++) {
        lw_path path = warp->paths[i];
        uint64_t awaited = path.state == LW_PATH_AT_BSYNC ? awaited_by(warp, &path) : 0,
                 present = awaited ? awaited & waiting_like(warp, &path, true) : 0;
        if (!awaited || awaited & ~present & ~excused)
            continue;
        remove_participants(warp, path.waits_for, present);
        lw_release_paths(warp, LW_PATH_AT_BSYNC, path.waits_for, present);
        return;
    }
}

// Convergence barriers alone never deadlock: what a callee has saved may be out of date. Nor do
// they wait for lanes at a WARPSYNC, since ptxas lets lanes leave a region for one with no BREAK.
void lw_release_stuck(lw_warp *warp)
{
    uint64_t at_barrier = 0;
    for (uint32_t i = 0; i < warp->path_count; i++)
        at_barrier |= warp->paths[i].state != LW_PATH_READY && !waits_for_lanes(&warp->paths[i])
                          ? warp->paths[i].lanes
                          : 0;
    stop_waiting(warp, ~at_barrier | warp->yielded);
}

const lw_exec_step *lw_run_bsync(const lw_exec_step *step, lw_warp *warp)
{
    lw_path path = {.lanes = warp->active,
                    .at = step + 1,
                    .state = LW_PATH_AT_BSYNC,
                    .waits_for = step->convergence_barrier};
    uint64_t awaited = warp->path_count ? awaited_by(warp, &path) : warp->active;
    if (awaited == warp->active)
        return step + 1;
    // Usually the others come to this very place, and expect the same lanes.
    uint64_t elsewhere = 0;
    lw_path *here = NULL;
    for (lw_path *other = warp->paths; other < warp->paths + warp->path_count; other++) {
        if (other->state != LW_PATH_AT_BSYNC || other->waits_for != path.waits_for)
            continue;
        if (other->at == path.at && awaited_by(warp, other) == awaited)
            here = other;
        else
            elsewhere |= other->lanes;
    }
    if (here && (here->lanes | path.lanes) == awaited)
        return lw_join_path(warp, here);
    if (here)
        here->lanes |= path.lanes;
    else
        lw_park(warp, path.lanes, path.at, LW_PATH_AT_BSYNC, path.waits_for);
    if (elsewhere)
        lw_release_converged(warp);
    return lw_next_path(warp);
}

const lw_exec_step *lw_run_break(const lw_exec_step *step, lw_warp *warp)
{
    uint64_t leaving = 0;
    LW_EACH_LANE (lane, warp->lanes)
        leaving |= (uint64_t)lw_slot(warp, step->a.low)[lane] << lane;
    remove_participants(warp, step->convergence_barrier, leaving);
    lw_release_converged(warp);
    return step + 1;
}

// WARPSYNC, or the wait before a shuffle or a vote. Each lane has its own mask.
const lw_exec_step *lw_run_warpsync(const lw_exec_step *step, lw_warp *warp)
{
    const uint32_t *masks = lw_slot(warp, step->a.low), *active = lw_slot(warp, LW_SLOT_LANES);
    uint32_t first = masks[lw_first_lane(warp->active)], all = 0, differ = 0;
    for (uint32_t lane = 0; lane < LW_CHUNK_LANES; lane++) {
        all |= masks[lane] & active[lane];
        differ |= (masks[lane] ^ first) & active[lane];
    }
    if (!(all & warp->alive & ~warp->active) &&
        (!differ || step->wait_state == LW_PATH_AT_WARPSYNC)) {
        if (step->wait_state == LW_PATH_AT_WARPSYNC)
            LW_NOTIFY(warp->worker, warp_sync, warp->index, warp->active);
        return step + 1;
    }
    for (uint64_t rest = warp->active, same = 0; rest; rest &= ~same) {
        uint32_t mask = masks[lw_first_lane(rest)];
        same = 0;
        LW_EACH_LANE (lane, rest)
            same |= (uint64_t)(masks[lane] == mask) << lane;
        lw_park(warp, same, step + 1, step->wait_state, mask);
    }
    lw_release_converged(warp);
    return lw_next_path(warp);
}

const lw_exec_step *lw_run_yield(const lw_exec_step *step, lw_warp *warp)
{
    warp->yielded |= warp->active;
    if (warp->path_count && ++warp->spins > SPIN_LIMIT)
        stop_waiting(warp, warp->yielded);
    return lw_end_turn(warp, step + 1);
}

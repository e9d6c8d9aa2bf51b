// Keeps a warp's divergent paths, and chooses which runs next.
//
// In machine code, paths are independent until a convergence barrier joins them (convergence.c).
// Structured code is laid out so that every construct comes before its merge block, and a loop's
// latch after its body. Running the deepest call and then the earliest step, and joining paths that
// are at one step, then reconverges wherever the structure allows.

#include "exec/machine.h"

#include <inttypes.h>

static bool is_structured(const lw_warp *warp)
{
    return !warp->worker->program->is_machine_code;
}

void lw_park(lw_warp *warp, uint64_t lanes, const lw_exec_step *at, lw_path_state state,
             uint32_t waits_for)
{
    for (uint32_t i = 0; is_structured(warp) && i < warp->path_count; i++) {
        if (warp->paths[i].at == at && warp->paths[i].state == state) {
            warp->paths[i].lanes |= lanes;
            return;
        }
    }
    warp->paths[warp->path_count++] =
        (lw_path){lanes, at, state, waits_for, warp->depths[lw_first_lane(lanes)]};
}

static void park_ready(lw_warp *warp, uint64_t lanes, const lw_exec_step *at)
{
    lw_park(warp, lanes, at, LW_PATH_READY, 0);
}

static bool is_before(const lw_path *a, const lw_path *b)
{
    return a->depth != b->depth ? a->depth > b->depth : a->at < b->at;
}

// Machine code takes the path that was parked last.
static lw_path *choose(lw_warp *warp)
{
    lw_path *best = NULL;
    for (lw_path *path = warp->paths + warp->path_count; path-- > warp->paths;) {
        if (path->state == LW_PATH_READY && !is_structured(warp))
            return path;
        if (path->state == LW_PATH_READY && (!best || !is_before(best, path)))
            best = path;
    }
    return best;
}

static void remove_path(lw_warp *warp, lw_path *path)
{
    lw_path *last = warp->paths + --warp->path_count;
    if (path + 1 == last)
        *path = *last;
    else if (path < last)
        memmove(path, path + 1, (size_t)(last - path) * sizeof *path);
}

static const lw_exec_step *activate(lw_warp *warp, uint64_t lanes, const lw_exec_step *at)
{
    warp->active = lanes;
    if (lanes == warp->lanes)
        warp->full = lanes == warp->alive;
    else
        warp->worker->program->hot->set_lanes(warp, lanes);
    return at;
}

const lw_exec_step *lw_join_path(lw_warp *warp, lw_path *path)
{
    uint64_t lanes = warp->active | path->lanes;
    const lw_exec_step *at = path->at;
    remove_path(warp, path);
    return activate(warp, lanes, at);
}

const lw_exec_step *lw_next_path(lw_warp *warp)
{
    warp->active = 0;
    // This is where a whole warp goes on from a barrier, and most paths of machine code do.
    if (warp->path_count && !warp->faulted && (warp->path_count == 1 || !is_structured(warp))) {
        const lw_path *last = &warp->paths[warp->path_count - 1];
        if (last->state == LW_PATH_READY) {
            warp->path_count--;
            return activate(warp, last->lanes, last->at);
        }
    }
    lw_path *chosen = warp->faulted ? NULL : choose(warp);
    if (!chosen && !warp->faulted) {
        lw_release_stuck(warp);
        chosen = choose(warp);
    }
    return chosen ? lw_join_path(warp, chosen) : NULL;
}

const lw_exec_step *lw_jump_in_order(lw_warp *warp, const lw_exec_step *to)
{
    lw_path own = {.at = to, .depth = warp->depths[lw_first_lane(warp->active)]},
            *other = choose(warp);
    if (!other || !is_structured(warp) || is_before(&own, other))
        return to;
    park_ready(warp, warp->active, to);
    return lw_next_path(warp);
}

static void report_ways(const lw_exec_step *step, lw_warp *warp, uint32_t ways)
{
    if (step->insn != LW_NONE && ways > 1)
        LW_NOTIFY(warp->worker, divergence, warp->index, step->insn, ways);
}

void lw_diverge(const lw_exec_step *step, lw_warp *warp, uint64_t taken)
{
    park_ready(warp, taken, step->target);
    warp->active &= ~taken;
    report_ways(step, warp, 2);
}

// Sends each active lane to its own step, and returns how many ways that is.
static uint32_t scatter(lw_warp *warp, const lw_exec_step *const *targets, uint64_t lanes)
{
    uint32_t ways = 0;
    for (uint64_t same = 0; lanes; lanes &= ~same, ways++) {
        const lw_exec_step *target = targets[lw_first_lane(lanes)];
        same = 0;
        LW_EACH_LANE (lane, lanes)
            same |= (uint64_t)(targets[lane] == target) << lane;
        park_ready(warp, same, target);
    }
    return ways;
}

// A case's value is a constant, so any lane has it.
const lw_exec_step *lw_run_switch(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    const lw_exec_step *targets[LW_WIDEST_WAVE], *target = NULL;
    uint64_t last = 0;
    LW_EACH_LANE (lane, warp->active) {
        uint64_t selector = lw_get(warp, decoded->sources[0], lane);
        if (!target || selector != last) {
            uint32_t i = 2;
            while (i < decoded->op->source_count &&
                   lw_get(warp, decoded->sources[i], 0) != selector)
                i += 2;
            target = decoded->targets[i < decoded->op->source_count ? i + 1 : 1];
            last = selector;
        }
        targets[lane] = target;
    }
    report_ways(step, warp, scatter(warp, targets, warp->active));
    return lw_next_path(warp);
}

static void end_lanes(lw_warp *warp, uint64_t lanes)
{
    warp->alive &= ~lanes;
    if (!warp->path_count)
        return;
    lw_release_converged(warp);
    lw_check_arrival(warp);
}

const lw_exec_step *lw_run_exit(const lw_exec_step *step, lw_warp *warp)
{
    (void)step;
    end_lanes(warp, warp->active);
    return lw_next_path(warp);
}

// Each lane has its own stack of returns, since lanes from different calls can meet in one
// function.
static bool push_return(const lw_exec_step *step, lw_warp *warp, uint64_t lanes)
{
    uint32_t next = (uint32_t)(step + 1 - warp->worker->program->steps.items);
    LW_EACH_LANE (lane, lanes) {
        if (warp->depths[lane] == warp->worker->program->max_call_depth)
            return lw_stop(warp, step->insn, (uint32_t)lane, LW_BAD_INPUT,
                           "calls nest more than %u deep", warp->worker->program->max_call_depth);
        warp->returns[(size_t)warp->depths[lane]++ * LW_WIDEST_WAVE + lane] = next;
    }
    return true;
}

const lw_exec_step *lw_run_call(const lw_exec_step *step, lw_warp *warp)
{
    return push_return(step, warp, warp->active) ? step->target : NULL;
}

// NULL after a fault.
static const lw_exec_step *callee_at(const lw_exec_step *step, lw_warp *warp, uint32_t lane)
{
    const lw_program *program = warp->worker->program;
    uint64_t address = lw_get(warp, step->a, lane);
    for (uint32_t i = 0; i < program->callees.count; i++)
        if (program->callees.items[i].address == address)
            return push_return(step, warp, UINT64_C(1) << lane) ? program->callees.items[i].first
                                                                : NULL;
    for (uint32_t i = 0; i < program->dispatch->externals.count; i++) {
        const lw_external *external = &program->dispatch->externals.items[i];
        if (external->address != address)
            continue;
        // The first argument and the result are in the first two of the call's registers.
        const lw_value *registers = step->arguments, pair = {registers[0].low, registers[1].low};
        if (lw_equal(external->name, "vprintf"))
            lw_print(step, warp, lane);
        else if (lw_equal(external->name, "malloc"))
            lw_set(warp, pair, lane, lw_heap_allocate(warp->worker, lw_get(warp, pair, lane)));
        else if (lw_equal(external->name, "free"))
            lw_heap_free(step, warp, lane, lw_get(warp, pair, lane));
        else if (lw_equal(external->name, "__assertfail"))
            lw_fail_assertion(step, warp);
        else
            lw_stop(warp, step->insn, lane, LW_UNSUPPORTED,
                    "`profile` does not cover the call to `%s`, which is the driver's",
                    external->name);
        return warp->faulted ? NULL : step + 1;
    }
    return lw_raise(warp, step->insn, lane, LW_TRAP,
                    "a call to address 0x%" PRIx64 ", where there is no function", address);
}

const lw_exec_step *lw_run_indirect_call(const lw_exec_step *step, lw_warp *warp)
{
    const lw_exec_step *targets[LW_WIDEST_WAVE];
    LW_EACH_LANE (lane, warp->active)
        if (!(targets[lane] = callee_at(step, warp, (uint32_t)lane)))
            return NULL;
    report_ways(step, warp, scatter(warp, targets, warp->active));
    return lw_next_path(warp);
}

const lw_exec_step *lw_run_return(const lw_exec_step *step, lw_warp *warp)
{
    (void)step;
    const lw_exec_step *targets[LW_WIDEST_WAVE] = {0}, *steps = warp->worker->program->steps.items;
    uint64_t ending = 0;
    LW_EACH_LANE (lane, warp->active) {
        if (warp->depths[lane])
            targets[lane] =
                steps + warp->returns[(size_t)--warp->depths[lane] * LW_WIDEST_WAVE + lane];
        else
            ending |= UINT64_C(1) << lane;
    }
    scatter(warp, targets, warp->active & ~ending);
    if (ending)
        end_lanes(warp, ending);
    return lw_next_path(warp);
}

void lw_release_paths(lw_warp *warp, lw_path_state state, uint32_t waits_for, uint64_t lanes)
{
    uint32_t kept = 0;
    uint64_t released = 0;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        lw_path path = warp->paths[i];
        bool goes = path.state == state && path.waits_for == waits_for && path.lanes & lanes;
        uint32_t place = kept;
        LW_EACH_LANE (other, goes ? released : 0)
            place = warp->paths[other].at == path.at ? (uint32_t)other : place;
        path.state = goes ? LW_PATH_READY : path.state;
        path.lanes |= place < kept ? warp->paths[place].lanes : 0;
        warp->paths[place] = path;
        released |= goes ? UINT64_C(1) << place : 0;
        kept += place == kept;
    }
    warp->path_count = kept;
    warp->spins = 0;
}

const lw_exec_step *lw_end_turn(lw_warp *warp, const lw_exec_step *resume)
{
    if (!is_structured(warp) && choose(warp)) {
        memmove(warp->paths + 1, warp->paths, warp->path_count++ * sizeof *warp->paths);
        warp->paths[0] = (lw_path){.lanes = warp->active, .at = resume};
        resume = lw_next_path(warp);
    }
    warp->resume = resume;
    return NULL;
}

// Counts instructions, branches and memory requests. Nearly all of them arrive as summaries, so the
// cost of an access is worked out once for all the runs that share its pattern.

#include "exec/counting.h"

#include "exec/costs.h"

typedef struct counter {
    const lw_dispatch *dispatch;
    lw_counts *counts; // indexed by instruction
    uint64_t *touched; // likewise
} counter;

/// The counters for one kind of access.
typedef struct request_counters {
    lw_counter requests, cost, ideal;
} request_counters;

// lw_counts has a spare word at LW_COUNTERS, for a figure that a kind of access does not have.
static inline request_counters counters_for(lw_opcode opcode, lw_space space)
{
#define COUNTERS(requests, cost, ideal)                                                            \
    (request_counters)                                                                             \
    {                                                                                              \
        LW_COUNT_##requests, LW_COUNT_##cost, LW_COUNT_##ideal                                     \
    }
    switch (space) {
    case LW_SPACE_GLOBAL:
        if (opcode == LW_OP_LOAD)
            return COUNTERS(GLOBAL_LOADS, GLOBAL_LOAD_SECTORS, GLOBAL_LOAD_IDEAL);
        if (opcode == LW_OP_STORE)
            return COUNTERS(GLOBAL_STORES, GLOBAL_STORE_SECTORS, GLOBAL_STORE_IDEAL);
        return COUNTERS(GLOBAL_ATOMICS, GLOBAL_ATOMIC_SECTORS, GLOBAL_ATOMIC_IDEAL);
    case LW_SPACE_SHARED:
        if (opcode == LW_OP_ATOMIC)
            return COUNTERS(SHARED_ATOMICS, SHARED_ATOMIC_PASSES, SHARED_ATOMIC_IDEAL);
        return COUNTERS(SHARED_REQUESTS, SHARED_WAVEFRONTS, SHARED_IDEAL);
    case LW_SPACE_CONSTANT:
        return (request_counters){LW_COUNT_CONSTANT_LOADS, LW_COUNT_CONSTANT_REPLAYS, LW_COUNTERS};
    case LW_SPACE_DESCRIPTOR:
        return (request_counters){LW_COUNT_IMAGE_REQUESTS, LW_COUNTERS, LW_COUNTERS};
    default:
        if (opcode == LW_OP_LOAD)
            return COUNTERS(LOCAL_LOADS, LOCAL_LOAD_SECTORS, LOCAL_LOAD_IDEAL);
        return COUNTERS(LOCAL_STORES, LOCAL_STORE_SECTORS, LOCAL_STORE_IDEAL);
    }
#undef COUNTERS
}

static void add_requests(lw_counts *counts, request_counters which, lw_cost cost, uint64_t runs)
{
    counts->of[which.requests] += runs;
    counts->of[which.cost] += runs * cost.needed;
    counts->of[which.ideal] += runs * cost.ideal;
}

static void count_access(void *state, const lw_warp_access *access)
{
    counter *c = state;
    lw_counts *counts = &c->counts[access->insn];
    c->touched[access->insn] |= access->allocations;
    if (access->kind == LW_ACCESS_TEXTURE || access->kind == LW_ACCESS_IMAGE)
        counts->of[LW_COUNT_IMAGE_REQUESTS]++;
    // A bulk copy bypasses the L1 cache, which is where requests are counted.
    if (access->kind == LW_ACCESS_MEMORY && lw_space_has_cost(c->dispatch->module, access->space))
        add_requests(counts, counters_for(access->opcode, access->space), lw_access_cost(access),
                     1);
}

static void count_pattern(void *state, const lw_access_pattern *pattern)
{
    counter *c = state;
    if (!lw_space_has_cost(c->dispatch->module, pattern->space))
        return;
    request_counters which = counters_for(pattern->opcode, pattern->space);
    LW_EACH_LANE (phase, pattern->phases)
        add_requests(&c->counts[pattern->insn], which, lw_pattern_cost(pattern, (uint32_t)phase),
                     pattern->runs[phase]);
}

static void count_divergence(void *state, uint32_t warp, uint32_t insn, uint32_t ways)
{
    (void)warp;
    lw_counts *counts = &((counter *)state)->counts[insn];
    counts->of[LW_COUNT_DIVERGENT_BRANCHES]++;
    counts->of[LW_COUNT_DIVERGENT_WAYS] += ways;
    counts->most_ways = LW_MAX(counts->most_ways, ways);
}

// In machine code, as in Nsight Compute, jumps and calls count too.
static bool is_branch(const lw_module *module, const lw_insn *insn)
{
    if (!insn->op_count)
        return false;
    uint32_t opcode = module->ops.items[insn->first_op + insn->op_count - 1].opcode;
    bool chooses = opcode == LW_OP_BRANCH || opcode == LW_OP_SWITCH;
    if (!(module->flags & LW_MACHINE_CODE))
        return chooses;
    return (chooses || opcode == LW_OP_JUMP || opcode == LW_OP_CALL) && insn->role != LW_ROLE_EXIT;
}

static void count_segment(void *state, uint32_t first, uint32_t end, uint64_t runs, uint64_t lanes)
{
    counter *c = state;
    const lw_module *module = c->dispatch->module;
    for (uint32_t i = first; i < end; i++) {
        if (!lw_is_counted(module, &module->insns.items[i]))
            continue;
        uint64_t *counts = c->counts[i].of;
        counts[LW_COUNT_WARP_INSTRUCTIONS] += runs;
        counts[LW_COUNT_THREAD_INSTRUCTIONS] += lanes;
        if (is_branch(module, &module->insns.items[i]))
            counts[LW_COUNT_BRANCHES] += runs;
    }
}

static void *fork_counter(void *state, lw_arena *arena)
{
    const lw_dispatch *dispatch = ((counter *)state)->dispatch;
    uint32_t insns = dispatch->module->insns.count;
    counter own = {dispatch, LW_NEW(arena, lw_counts, insns), LW_NEW(arena, uint64_t, insns)};
    return lw_copy(arena, &own, 1, sizeof own);
}

static void merge_counter(void *state, void *forked)
{
    counter *total = state, *own = forked;
    for (uint32_t i = 0; i < total->dispatch->module->insns.count; i++) {
        lw_counts_add(&total->counts[i], &own->counts[i]);
        own->counts[i] = (lw_counts){0};
        total->touched[i] |= own->touched[i];
    }
}

lw_observer lw_counting_observer(lw_arena *arena, const lw_dispatch *dispatch, lw_counts *counts,
                                 uint64_t *touched)
{
    counter *total = LW_NEW(arena, counter, 1);
    total->dispatch = dispatch;
    total->counts = counts;
    total->touched = touched;
    return (lw_observer){.state = total,
                         .fork = fork_counter,
                         .merge = merge_counter,
                         .divergence = count_divergence,
                         .access = count_access,
                         .segment_runs = count_segment,
                         .access_pattern = count_pattern};
}

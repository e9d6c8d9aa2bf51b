// The atomics on one address are served one at a time, so lanes and waves that share an address
// queue for it. See docs/rules/atomic-contention.md.

#include "rules/rule.h"

#include "analysis/contention.h"
#include "analysis/guards.h"
#include "gpu/memory.h"

enum {
    NOTED_LANES = 4, // on one address
    WARNED_LANES = 8,
    SMALL_TABLE = 256, // addresses
    LARGE_TABLE = 4096,
    MERGES_INCREMENTS =
        80, // from this architecture, shared memory counts a warp's increments at once
};

static const char ATOMIC_FUNCTIONS[] =
    "atomicAdd atomicSub atomicMin atomicMax atomicAnd atomicOr atomicXor atomicInc atomicDec "
    "atomicExch atomicExchange atomicCAS atomicCompSwap imageAtomicAdd imageAtomicMin "
    "imageAtomicMax "
    "InterlockedAdd InterlockedMin InterlockedMax InterlockedAnd InterlockedOr InterlockedXor "
    "InterlockedExchange InterlockedCompareExchange atomic_add atomic_inc atomic_min atomic_max "
    "atomic_cmpxchg atomic_fetch_add fetch_add";

typedef enum queue {
    NO_QUEUE,
    OF_LANES,      // lanes of one wave have the same address
    OF_NEIGHBOURS, // the same, where a run-time divisor decides how many
    OF_WAVES,      // each wave combines its lanes, and all waves have the same address
    ON_TABLE,      // data chooses among addresses that the whole dispatch shares
} queue;

typedef struct atomic {
    uint32_t node;
    lw_contention contention;
    lw_guards guards;
    bool in_shared;
    bool result_used;
    bool counts; // its operand is a constant
    queue queue;
    lw_severity severity;
} atomic;

// Drivers and NVIDIA's hardware combine some of a wave's atomics where no instruction shows it.
static bool is_combined(const lw_lint *lint, const atomic *a)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_op *op = lw_node_op(ssa, a->node);
    const uint32_t *sources = lw_sources(ssa, a->node);
    uint64_t amount = 0;
    if (a->guards.by_election)
        return true;
    if (op->method != LW_METHOD_COMBINE || lw_opcodes[op->combiner].real)
        return false;
    if (lw_is_machine_code(ssa))
        return a->in_shared && !a->result_used && lint->kernel &&
               lint->kernel->architecture >= MERGES_INCREMENTS &&
               lw_node_constant(ssa, sources[2], &amount) && amount == 1;
    return lw_node_at(ssa, sources[2])->width <= 32 &&
           lw_verdict_at(lint->facts, sources[1], lw_node_at(ssa, a->node)->block, LW_GROUP) !=
               LW_DIVERGENT &&
           a->contention.whole_wave;
}

static void set_queue(atomic *a, queue kind, bool warns, bool notes)
{
    a->queue = kind;
    a->severity = warns && !a->guards.by_data ? LW_SEVERITY_WARNING
                  : notes                     ? LW_SEVERITY_NOTE
                                              : LW_SEVERITY_HINT;
}

static void judge(const lw_lint *lint, atomic *a)
{
    const lw_contention *c = &a->contention;
    bool always = !a->guards.by_data, sums = !a->in_shared && !a->result_used;
    if (is_combined(lint, a)) {
        // In a shader, it is the author who has elected a lane.
        bool by_author = a->guards.picks_lanes || c->lanes == 1 ||
                         (a->guards.by_election && !lw_is_machine_code(lint->facts->ssa));
        if (sums && c->addresses == 1 && !by_author)
            set_queue(a, OF_WAVES, c->repeats, always && !a->counts);
    } else if (a->guards.picks_lanes) {
        return;
    } else if (c->lanes >= NOTED_LANES) {
        set_queue(a, OF_LANES, c->lanes >= WARNED_LANES, always || !a->counts || !a->in_shared);
    } else if (c->by_quotient) {
        set_queue(a, OF_NEIGHBOURS, false, always);
    } else if (c->by_data && sums && !c->retries) {
        set_queue(a, ON_TABLE, c->addresses && c->addresses <= SMALL_TABLE,
                  c->addresses ? c->addresses <= LARGE_TABLE : always && a->counts);
    }
}

static const char *describe(lw_lint *lint, const atomic *a, const char *target)
{
    const lw_contention *c = &a->contention;
    const char *wave = lw_lint_wave(lint);
    switch (a->queue) {
    case OF_LANES:
        return lw_format(lint->arena, "%s%u lanes of a %s %s one address in %s",
                         a->guards.by_data ? "up to " : "", c->lanes, wave,
                         c->retries ? "take turns to retry a compare-and-swap on" : "queue for",
                         target);
    case OF_NEIGHBOURS:
        return lw_format(lint->arena,
                         "neighbouring lanes queue for one address in %s, because the index is "
                         "their id divided by a size",
                         target);
    case OF_WAVES:
        return lw_format(lint->arena,
                         "each %s combines its lanes, but all %ss queue for one address in %s%s",
                         wave, wave, target, c->repeats ? ", in every iteration" : "");
    default:
        if (c->addresses)
            return lw_format(lint->arena, "all threads queue for at most %u addresses in %s",
                             c->addresses, target);
        return lw_format(lint->arena,
                         "threads queue in %s wherever their data gives them the same index",
                         target);
    }
}

static const char *reduction_of(const lw_lint *lint)
{
    if (lw_is_amd_code(lint->facts->ssa))
        return "`__shfl_down` or `sub_group_reduce_add`";
    return lw_in_language(lint, "`WaveActiveSum`, `WaveActiveMax` or the like",
                          "`subgroupAdd`, `subgroupMax` or the like",
                          "`__shfl_down_sync` or `cg::reduce`");
}

static void add_help(lw_lint *lint, lw_finding *finding, const atomic *a)
{
    const char *wave = lw_lint_wave(lint), *group = lw_lint_group(lint),
               *shared = lw_in_language(lint, "groupshared", "shared", "shared"),
               *leader = lw_in_language(lint, "`WaveIsFirstLane()`", "`subgroupElect()`", "lane 0");
    bool has_groups = lw_stage_has_groups(lint->facts->ssa->entry->stage);
    if (a->contention.repeats && !a->result_used)
        lw_lint_help(lint, finding,
                     "accumulate in a local variable, and do the atomic once after the loop");
    if (a->queue == ON_TABLE && has_groups)
        lw_lint_help(lint, finding,
                     "if the table is small, update a copy in %s memory, and add that to the table "
                     "once for each %s",
                     shared, group);
    else if (a->queue == ON_TABLE)
        lw_lint_help(lint, finding, "spread the updates over several copies of the table");
    else if (a->result_used && !a->contention.retries)
        lw_lint_help(
            lint, finding,
            "let %s reserve the whole %s's amount, and give each lane its part with %s", leader,
            wave,
            lw_in_language(lint, "`WavePrefixSum`", "`subgroupExclusiveAdd`", "a prefix sum"));
    else if (a->queue != OF_WAVES && a->contention.whole_wave)
        lw_lint_help(lint, finding, "combine the %s's values with %s, and let %s do the atomic",
                     wave, reduction_of(lint), leader);
    else if (a->queue != OF_WAVES)
        lw_lint_help(
            lint, finding,
            "combine the values of the lanes that share an address with %s, and let one of "
            "them do the atomic",
            lw_in_language(lint, "`WaveMatch`", "`subgroupClusteredAdd`", "shuffles"));
    if (a->queue == OF_WAVES || (a->queue == OF_LANES && !a->in_shared && has_groups))
        lw_lint_help(lint, finding,
                     has_groups
                         ? "combine the %ss' results in %s memory, so that each %s does one atomic"
                         : "spread the %ss over several addresses, or use %s memory and %ss in a "
                           "compute shader",
                     wave, shared, group);
}

static void add_cost(lw_lint *lint, lw_finding *finding, const atomic *a)
{
    if (a->contention.retries)
        lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                     "one lane succeeds in each round, and the others go round again; compilers "
                     "make such a loop for an atomic that the memory lacks, as NVIDIA's does for "
                     "floats in shared memory");
    else if (a->in_shared)
        lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                     "shared memory takes one pass for each lane that has the same address");
    else
        lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                     "L2 serves about one atomic in a cycle on an address, for the whole GPU");
    if (a->queue == OF_LANES)
        lw_lint_cost(lint, finding, LW_NVIDIA,
                     "NVIDIA's compiler combines a warp's atomics only for 32-bit integers, at an "
                     "address that it can see is uniform");
}

static void report(lw_lint *lint, const atomic *a)
{
    if (!lw_lint_wants(lint, a->node, a->severity, LW_DIVERGENT))
        return;
    lw_source_site site = lw_site_of_call(lint, a->node, ATOMIC_FUNCTIONS);
    lw_finding *finding = lw_lint_report(lint, &site, a->severity, LW_DIVERGENT, "%s", "");
    finding->message = describe(lint, a, lw_name_resource(lint, a->node, NULL, finding));
    finding->label = "atomics on one address run one at a time";
    if (a->queue == OF_WAVES)
        lw_lint_excess(lint, finding, LW_EXCESS_PASSES, 1, 1.0 / 8); // groups of 8 waves
    else
        lw_lint_excess(lint, finding, LW_EXCESS_PASSES,
                       a->queue == OF_LANES ? a->contention.lanes : NOTED_LANES,
                       a->queue != ON_TABLE);
    lw_lint_cause_named(lint, finding, finding->resource);
    if (a->queue == ON_TABLE || a->queue == OF_NEIGHBOURS)
        lw_lint_trace(lint, finding, lw_sources(lint->facts->ssa, a->node)[1], LW_WAVE);
    lw_lint_step(lint, finding, a->node,
                 a->guards.by_data      ? "the lanes that the data lets through do the atomic"
                 : a->queue == OF_WAVES ? "one lane does the atomic for the others"
                                        : "each lane does its own atomic");
    add_cost(lint, finding, a);
    add_help(lint, finding, a);
}

static bool *find_used(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    bool *used = LW_NEW(lint->arena, bool, ssa->nodes.count);
    for (uint32_t node = 0; node < ssa->nodes.count; node++)
        for (uint32_t i = 0; i < lw_node_at(ssa, node)->source_count; i++)
            used[lw_sources(ssa, node)[i]] = true;
    return used;
}

// An mbarrier's arrivals and an atomic store are not updates.
static bool is_update(const lw_ssa *ssa, uint32_t node)
{
    uint32_t method = lw_node_op(ssa, node)->method;
    return lw_node_at(ssa, node)->opcode == LW_OP_ATOMIC && method != LW_METHOD_PHASE_80 &&

           (method != LW_METHOD_EXCHANGE || lw_is_machine_code(ssa) ||
            lw_node_at(ssa, node)->width);
}

static void check(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const bool *used = NULL;
    // A function's caller decides which lanes run it.
    if (lint->kernel && !lint->kernel->is_kernel)
        return;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        uint32_t block = lw_node_at(ssa, node)->block;
        if (!is_update(ssa, node) || !lw_block_runs(lint->facts, block))
            continue;
        used = used ? used : find_used(lint);
        uint32_t operand = lw_node_root(ssa, lw_sources(ssa, node)[2]);
        atomic a = {.node = node,
                    .contention = lw_find_contention(lint->facts, node),
                    .guards = lw_guards_of(lint->facts, block),
                    .in_shared = lw_node_space(ssa, node) == LW_SPACE_SHARED,
                    .result_used = used[node],
                    .counts = lw_node_at(ssa, operand)->opcode == LW_OP_CONST ||
                              lw_node_at(ssa, operand)->opcode == LW_OP_POPC};
        judge(lint, &a);
        if (a.queue != NO_QUEUE)
            report(lint, &a);
    }
}

const lw_rule lw_rule_atomic_contention = {
    .name = "atomic-contention",
    .severity = LW_SEVERITY_WARNING,
    .check_entry = check,
    .reads_amd_code = true,
};

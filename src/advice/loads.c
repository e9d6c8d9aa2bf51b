// Proposes trials that load the same data in another way: earlier, or only once.

#include "advice/trials.h"

#include "advice/reuse.h"
#include "advice/traces.h"
#include "analysis/chains.h"
#include "gpu/memory.h"

enum {
    MOST_IN_FLIGHT = 16,    // loads in one batch
    MOST_ACCUMULATORS = 64, // sums that the advice may ask one thread to keep
    MOST_KEPT_WORDS = 96,   // that the advice may ask one thread to keep in registers
    FULL_SM = 512,          // threads with large tiles that keep an SM busy
};

// A load re-reads if earlier ones have brought in this share of its sectors.
static const double NEARLY_ALL = 0.9;

static void add_batching_trials(lw_trials *set, uint32_t id)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    const lw_loop *loop = &ssa->loops.items[id];
    const lw_stalls *stalls = set->inputs->timing->stalls;
    lw_ids loads = lw_independent_loads(set->arena, set->inputs->facts, id);
    if (!loads.count)
        return;
    bool *chosen = LW_NEW(set->arena, bool, set->module->insns.count), stores = false;
    uint32_t words = 0, worst = lw_node_at(ssa, loads.items[0])->insn, first = LW_NONE, last = 0;
    double caused = 0;
    for (uint32_t i = 0; i < loads.count; i++) {
        uint32_t insn = lw_node_at(ssa, loads.items[i])->insn;
        chosen[insn] = true;
        words += lw_node_op(ssa, loads.items[i])->result_count;
        caused += stalls[insn].caused;
        worst = stalls[insn].caused > stalls[worst].caused ? insn : worst;
    }
    uint32_t context = lw_node_at(ssa, loads.items[0])->context;
    for (uint32_t node = lw_block_at(ssa, loop->header)->first;
         node < lw_block_at(ssa, loop->end - 1)->end; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->insn == LW_NONE || n->context != context)
            continue;
        first = LW_MIN(first, n->insn);
        last = LW_MAX(last, n->insn);
        stores |= n->opcode == LW_OP_STORE && lw_node_space(ssa, node) == LW_SPACE_GLOBAL;
    }
    // An instruction that computes nothing has no node, so move `first` back to the start of its
    // block.
    const lw_function *f = &set->module->functions.items[ssa->contexts.items[context].function];
    for (const lw_block *block = f->blocks.items; block < f->blocks.items + f->blocks.count;
         block++)
        first = first - block->first_insn < block->insn_count ? block->first_insn : first;
    if (caused < LW_LEAST_EXTRA_GAIN * set->inputs->timing->active)
        return;
    for (uint32_t factor = 2; factor * loads.count <= MOST_IN_FLIGHT && factor <= 8; factor *= 2) {
        lw_demand demand = set->inputs->sample->demand;
        demand.registers += (factor - 1) * words;
        lw_occupancy after = lw_occupancy_of(set->architecture, demand);
        if (!after.blocks || demand.registers > LW_MOST_REGISTERS)
            return;
        const char *message =
            lw_format(set->arena,
                      "have %u times as many loads in flight, by loading several iterations' "
                      "values before using any%s; "
                      "that takes %u more register%s%s. A larger `#pragma unroll` does it only if "
                      "no bounds test is left between the loads",
                      factor, stores ? " or storing" : "", (factor - 1) * words,
                      lw_plural((uint64_t)(factor - 1) * words),
                      after.blocks < set->inputs->sample->resident
                          ? lw_format(set->arena, ", which leaves room for %u warps", after.warps)
                          : "");
        LW_PUSH(set->arena, set->trials,
                (lw_trial){.advice = {.kind = "batch-loads", .insn = worst, .message = message},
                           .editor = lw_batch_loads,
                           .edit = {.chosen = chosen,
                                    .loop_first = first,
                                    .loop_last = last,
                                    .factor = factor},
                           .resident = after.blocks,
                           .is_alternative = factor > 2});
    }
}

// A square tile of outputs with n on a side needs 1/n of the loads for each.
static void add_reuse_trial(lw_trials *set, uint32_t loop, lw_space space)
{
    lw_reuse reuse = lw_find_reuse(set->arena, set->inputs, loop, space);
    const lw_sample *sample = set->inputs->sample;
    double threads = (double)sample->blocks * sample->demand.threads;
    uint32_t side = threads / MOST_ACCUMULATORS >= sample->card->sms * FULL_SM ? 8 : 4;
    while (side > 1 && (side * side * reuse.accumulators > MOST_ACCUMULATORS ||
                        2 * side > reuse.loads_per_value))
        side /= 2;
    if (side == 1)
        return;
    const char *message =
        lw_format(set->arena,
                  "use each loaded value %u times from a register, since a block loads each about "
                  "%.0f times: let a thread compute a tile of "
                  "outputs, in a matrix product %u times as many each way. Its sums then take %u "
                  "registers, so the block may need fewer threads",
                  side, reuse.loads_per_value, side, side * side * reuse.accumulators);
    LW_PUSH(set->arena, set->trials,
            (lw_trial){.advice = {.kind = "reuse", .insn = reuse.first_load, .message = message},
                       .editor = lw_reuse_loads,
                       .edit = {.chosen = reuse.reduced, .factor = side},
                       .offer = LW_OFFER_IF_BEST});
}

static void add_chain_trials(lw_trials *set)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    lw_chains chains = lw_find_unrolled_chains(set->arena, set->inputs->facts);
    for (const lw_ids *loads = chains.items; loads < chains.items + chains.count; loads++) {
        lw_edit edit = {
            .chosen = lw_instructions_of(set, loads), .loop_first = LW_NONE, .factor = 1};
        double caused = 0;
        for (uint32_t i = 0; i < loads->count; i++) {
            uint32_t insn = lw_node_at(ssa, loads->items[i])->insn;
            edit.loop_first = LW_MIN(edit.loop_first, insn);
            edit.loop_last = LW_MAX(edit.loop_last, insn);
            caused += set->inputs->timing->stalls[insn].caused;
        }
        if (caused < LW_LEAST_EXTRA_GAIN * set->inputs->timing->active)
            continue;
        const char *message =
            lw_format(set->arena,
                      "these %u loads go out one at a time: load all the values into a small local "
                      "array first, and use or store them afterwards",
                      loads->count);
        LW_PUSH(set->arena, set->trials,
                (lw_trial){
                    .advice = {.kind = "batch-loads", .insn = edit.loop_first, .message = message},
                    .editor = lw_batch_loads,
                    .edit = edit,
                    .offer = LW_OFFER_IF_GAINS});
    }
}

typedef struct rereading {
    bool *loads;    // by instruction
    uint32_t words; // that each thread would have to keep
} rereading;

// Finds the loads of a later pass over data that the same warp has loaded in an earlier one.
static rereading find_rereading(lw_trials *set)
{
    const lw_block_trace *trace = set->inputs->sample->traces.items;
    uint32_t insns = set->module->insns.count, *sectors = LW_NEW(set->arena, uint32_t, insns),
             *repeated = LW_NEW(set->arena, uint32_t, insns);
    lw_sector_set seen = {.ids.arena = set->arena}, kept = seen;
    const lw_event *first = trace->warps[0].items, *end = first + trace->warps[0].count;
    for (const lw_event *e = first; e < end; e++) {
        const lw_request *r = lw_global_request(trace, e);
        if (!r || r->opcode != LW_OP_LOAD || lw_sectors_of(trace, r) > r->ideal_sectors)
            continue;
        sectors[e->insn] += r->ideal_sectors;
        // A value that all lanes share is read in pieces of one sector, which is no second pass.
        repeated[e->insn] +=
            r->ideal_sectors > 1 ? r->ideal_sectors - lw_add_sectors(&seen, trace, r) : 0;
    }
    rereading found = {LW_NEW(set->arena, bool, insns), 0};
    for (const lw_event *e = first; e < end; e++) {
        found.loads[e->insn] = repeated[e->insn] > NEARLY_ALL * sectors[e->insn];
        if (found.loads[e->insn] && lw_global_request(trace, e))
            found.words += lw_add_sectors(&kept, trace, lw_global_request(trace, e));
    }
    found.words = found.words * (LW_SECTOR_BYTES / LW_BANK_BYTES) / LW_WARP_LANES;
    return found;
}

static void add_on_chip_trial(lw_trials *set)
{
    rereading found = find_rereading(set);
    lw_demand demand = set->inputs->sample->demand;
    bool in_registers =
        found.words <= MOST_KEPT_WORDS && demand.registers + found.words <= LW_MOST_REGISTERS;
    if (in_registers)
        demand.registers += found.words;
    else
        demand.shared += found.words * LW_BANK_BYTES * demand.threads;
    lw_occupancy after = lw_occupancy_of(set->architecture, demand);
    if (!found.words || !after.blocks || set->inputs->sample->is_partial)
        return;
    const char *message = lw_format(
        set->arena,
        "this pass loads again what the same warp has loaded before: keep the values from the "
        "first pass in %s",
        in_registers
            ? lw_format(set->arena, "an array of %u registers in each thread, with unrolled loops",
                        found.words)
            : lw_format(set->arena, "%u bytes of shared memory in each block",
                        demand.shared - set->inputs->sample->demand.shared));
    LW_PUSH(set->arena, set->trials,
            (lw_trial){.advice = {.kind = "keep-on-chip",
                                  .insn = lw_hottest_of(set, found.loads),
                                  .message = message},
                       .editor = lw_keep_on_chip,
                       .edit.chosen = found.loads,
                       .resident = after.blocks,
                       .offer = LW_OFFER_IF_GAINS});
}

void lw_try_other_loads(lw_trials *set)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    for (uint32_t loop = 1; loop < ssa->loops.count; loop++) {
        add_batching_trials(set, loop);
        add_reuse_trial(set, loop, LW_SPACE_GLOBAL);
        add_reuse_trial(set, loop, LW_SPACE_SHARED);
    }
    add_chain_trials(set);
    add_on_chip_trial(set);
}

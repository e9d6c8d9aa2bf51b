// Proposes trials that change the launch: the blocks that an SM holds, their size and their number.

#include "advice/trials.h"

#include "advice/traces.h"

enum {
    USUAL_BLOCK = 256,      // threads
    FEW_WARPS = 8,          // on an SM, which are too few to hide its waits
    WORKING_REGISTERS = 16, // beside those that a loop carries
};

// Advice about the whole kernel is shown at its first line.
static uint32_t first_line(const lw_trials *set)
{
    const lw_events *events = set->inputs->sample->traces.items[0].warps;
    for (uint32_t i = 0; i < events->count; i++)
        if (set->module->insns.items[events->items[i].insn].location.line)
            return events->items[i].insn;
    return LW_NONE;
}

static const char *describe_cuts(lw_arena *arena, lw_demand from, lw_demand to)
{
    const char *registers = to.registers < from.registers
                                ? lw_format(arena, "registers from %u to %u a thread",
                                            from.registers, to.registers)
                                : NULL,
               *shared = to.shared < from.shared
                             ? lw_format(arena, "shared memory from %u to %u bytes a block",
                                         from.shared, to.shared)
                             : NULL;
    return lw_format(arena, "%s%s%s", registers ? registers : "",
                     registers && shared ? " and " : "", shared ? shared : "");
}

// The words that the busiest loop carries from one iteration to the next cannot be cut, and it
// needs a few more to work with.
static uint32_t fewest_registers(const lw_trials *set)
{
    const lw_ssa *ssa = set->inputs->facts ? set->inputs->facts->ssa : NULL;
    uint32_t most = 0;
    for (uint32_t loop = 1; ssa && loop < ssa->loops.count; loop++) {
        const lw_ssa_block *header = lw_block_at(ssa, ssa->loops.items[loop].header);
        uint32_t carried = 0;
        for (const lw_node *n = lw_node_at(ssa, header->first); n < ssa->nodes.items + header->end;
             n++)
            carried += n->opcode == LW_OP_PHI ? n->width / 32U : 0;
        most = LW_MAX(most, carried);
    }
    return LW_MAX(most + most / 4 + WORKING_REGISTERS, set->inputs->sample->demand.registers / 2);
}

static void add_occupancy_trials(lw_trials *set)
{
    const lw_sample *sample = set->inputs->sample;
    lw_occupancy now = lw_occupancy_of(set->architecture, sample->demand);
    uint32_t most = (uint32_t)LW_MIN(now.limits[LW_LIMIT_WARPS], sample->blocks_per_sm),
             block_warps = now.warps / LW_MAX(now.blocks, 1), tried = now.blocks;
    lw_cliff cliff = lw_cliff_above(set->architecture, sample->demand);
    uint32_t fewest = fewest_registers(set);
    for (; cliff.exists && cliff.demand.registers >= LW_MIN(fewest, sample->demand.registers) &&
           tried < most;
         cliff = lw_cliff_above(set->architecture, cliff.demand)) {
        uint32_t blocks = cliff.warps / block_warps;
        // Where blocks are small, try only steps that add at least a third more.
        if (3 * blocks < 4 * tried && blocks < most && tried > now.blocks)
            continue;
        LW_PUSH(set->arena, set->trials,
                (lw_trial){
                    .advice = {.kind = "occupancy",
                               .insn = first_line(set),
                               .message = lw_format(
                                   set->arena, "raise occupancy from %u to %u warps, by cutting %s",
                                   now.warps, cliff.warps,
                                   describe_cuts(set->arena, sample->demand, cliff.demand))},
                    .resident = blocks,
                    .is_alternative = tried > now.blocks});
        tried = blocks;
    }
}

static void add_larger_block_trial(lw_trials *set)
{
    const lw_sample *sample = set->inputs->sample;
    lw_demand demand = sample->demand;
    uint32_t threads = demand.threads, lane_factor = LW_MAX(LW_WARP_LANES / threads, 1),
             factor = USUAL_BLOCK / threads;
    // The larger blocks should still reach every SM.
    while (factor > lane_factor && (double)sample->blocks < factor * sample->card->sms)
        factor /= 2;
    demand.threads *= factor;
    demand.shared *= factor;
    if (factor < 2 || threads > 2 * LW_WARP_LANES || sample->blocks < factor)
        return;
    lw_occupancy after = lw_occupancy_of(set->architecture, demand);
    const char *reason = lane_factor > 1
                             ? lw_format(set->arena, "%u of each warp's %u lanes have no thread",
                                         LW_WARP_LANES - threads, LW_WARP_LANES)
                             : "the card starts, and an SM holds, only so many blocks";
    if (after.blocks)
        LW_PUSH(
            set->arena, set->trials,
            (lw_trial){.advice = {.kind = "block-shape",
                                  .insn = first_line(set),
                                  .message = lw_format(set->arena,
                                                       "use blocks of %u threads instead of %u, "
                                                       "each doing the work of %u, since %s",
                                                       demand.threads, threads, factor, reason)},
                       .editor = lw_merge_blocks,
                       .edit = {.factor = factor, .lane_factor = lane_factor},
                       .resident = LW_MAX(after.blocks * factor / lane_factor, 1),
                       .offer = LW_OFFER_IF_GAINS});
}

static const char *describe_grid(const lw_trials *set)
{
    const lw_sample *sample = set->inputs->sample;
    if ((double)sample->blocks < sample->card->sms)
        return lw_format(set->arena, "the grid reaches only %u of the card's %.0f SMs",
                         (uint32_t)sample->blocks, sample->card->sms);
    uint32_t warps = (uint32_t)sample->blocks_per_sm * sample->traces.items[0].warp_count;
    return lw_format(set->arena, "the grid gives an SM only %u warp%s", warps, lw_plural(warps));
}

// Warps that share no memory and meet at no barrier can go to different SMs.
static void add_smaller_block_trial(lw_trials *set)
{
    const lw_sample *sample = set->inputs->sample;
    uint32_t warps = sample->traces.items[0].warp_count, factor = 1;
    while (warps % (2 * factor) == 0 && (double)sample->blocks * factor < sample->card->sms)
        factor *= 2;
    if (factor == 1 || sample->demand.shared || sample->traces.items[0].barrier_instances)
        return;
    LW_PUSH(
        set->arena, set->trials,
        (lw_trial){.advice = {.kind = "more-blocks",
                              .insn = first_line(set),
                              .message = lw_format(
                                  set->arena, "%s: launch %u times as many blocks, of %u threads",
                                  describe_grid(set), factor, warps / factor * LW_WARP_LANES)},
                   .editor = lw_split_blocks,
                   .edit.factor = factor,
                   .offer = LW_OFFER_IF_GAINS});
}

// The first instruction of a loop's header, which runs once in each iteration; or LW_NONE.
static uint32_t head_of(const lw_ssa *ssa, uint32_t loop)
{
    const lw_ssa_block *header = lw_block_at(ssa, ssa->loops.items[loop].header);
    for (const lw_node *n = lw_node_at(ssa, header->first); n < ssa->nodes.items + header->end; n++)
        if (n->insn != LW_NONE && n->opcode != LW_OP_PHI)
            return n->insn;
    return LW_NONE;
}

// The most iterations that one of a block's warps runs.
static uint32_t iterations_of(const lw_sample *sample, uint32_t head)
{
    const lw_block_trace *trace = sample->traces.items;
    uint32_t most = 0;
    for (const lw_events *events = trace->warps; events < trace->warps + trace->warp_count;
         events++) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < events->count; i++)
            count += events->items[i].insn == head;
        most = LW_MAX(most, count);
    }
    return (uint32_t)(most * lw_real_length_ratio(sample));
}

static void add_loop_splitting_trial(lw_trials *set, uint32_t loop)
{
    const lw_sample *sample = set->inputs->sample;
    const bool *inside = lw_instructions_in(set, loop);
    uint32_t head = head_of(set->inputs->facts->ssa, loop),
             room = (uint32_t)(sample->card->sms * sample->resident / (double)sample->blocks);
    if (head == LW_NONE || lw_share_of(set, inside) < 0.5 || !lw_carries_only_totals(set, loop))
        return;
    uint32_t factor = LW_MIN(iterations_of(sample, head), room);
    if (factor < 2)
        return;
    const char *message = lw_format(set->arena,
                                    "%s: divide this loop's iterations among %u times as many "
                                    "blocks, and combine any totals afterwards",
                                    describe_grid(set), factor);
    LW_PUSH(set->arena, set->trials,
            (lw_trial){.advice = {.kind = "more-blocks", .insn = head, .message = message},
                       .editor = lw_split_loop,
                       .edit = {.chosen = inside, .factor = factor},
                       .offer = LW_OFFER_IF_GAINS});
}

void lw_try_shapes(lw_trials *set)
{
    const lw_sample *sample = set->inputs->sample;
    add_occupancy_trials(set);
    if (set->inputs->is_one_block)
        return;
    add_larger_block_trial(set);
    add_smaller_block_trial(set);
    bool is_small = (double)sample->blocks < sample->card->sms ||
                    sample->blocks_per_sm * sample->traces.items[0].warp_count <= FEW_WARPS;
    const lw_ssa *ssa = is_small && set->inputs->facts ? set->inputs->facts->ssa : NULL;
    for (uint32_t loop = 1; ssa && loop < ssa->loops.count; loop++)
        if (ssa->loops.items[loop].depth == 1)
            add_loop_splitting_trial(set, loop);
}

// Chooses the blocks that represent those of the busiest SM, and traces them.
//
// A wave is the blocks that an SM holds at once. The sample is some whole waves and the last
// partial one, taken from all over the grid. Where even one wave is too long to keep, each warp
// keeps a few evenly spaced windows of its instructions. Windows would break the waits of a
// pipeline, so a block with asynchronous work keeps its start instead.

#include "timing/model.h"

#include "base/integer.h"

#include <math.h>

enum {
    EVENT_BUDGET = 2400000,         // events that the traces may hold; a cache line counts as one
    INSTRUCTION_BUDGET = 100000000, // instructions that all the blocks together may run
    MOST_WAVES = 12,
    WINDOWS = 4,
    PILOT_BLOCKS = 3,
};

// The first block of a cluster stands for it, since in a pair only that one issues the products.
static uint64_t leader_of(const lw_dispatch *d, uint64_t block)
{
    return lw_block_in_cluster(d->grid, d->cluster, lw_cluster_of_block(d->grid, d->cluster, block),
                               0);
}

// Block `k` of those that run in order.
static uint64_t in_order(const lw_dispatch *d, uint64_t blocks, uint64_t k)
{
    return lw_block_in_cluster(d->grid, d->cluster,
                               k % LW_MAX(blocks / lw_cluster_size(d->cluster), 1), 0);
}

// Measures the length of a few blocks, and keeps the longest as the pilot.
static bool run_pilot(lw_arena *arena, lw_dispatch *dispatch, const lw_sample *sample,
                      lw_block_trace *pilot, lw_problem *problem)
{
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_LENGTH, problem);
    bool good = tracer;
    uint64_t count = LW_MIN(sample->blocks, PILOT_BLOCKS),
             longest =
                 INSTRUCTION_BUDGET / LW_MIN(sample->blocks_per_sm, 2 * (uint64_t)sample->resident);
    for (uint64_t i = 0; good && i < count && pilot->instructions < EVENT_BUDGET; i++) {
        lw_block_trace trace;
        uint64_t block = lw_tracer_needs_order(tracer) || count == 1
                             ? in_order(dispatch, sample->blocks, i)
                             : leader_of(dispatch, (sample->blocks - 1) * i / (count - 1));
        good =
            lw_trace_block(tracer, arena, block, (lw_trace_limits){longest, 0, 1}, &trace, problem);
        *pilot = trace.instructions > pilot->instructions ? trace : *pilot;
    }
    if (tracer)
        lw_tracer_close(tracer);
    return good;
}

// Chooses block `k` of a sample of `count`. Any prefix of the sample is spread over the grid.
static uint64_t sampled_block(uint64_t blocks, uint64_t count, uint64_t k)
{
    uint64_t stride = (uint64_t)((double)count * 0.6180339887) + 1, width = blocks / count;
    while (lw_gcd(stride, count) != 1)
        stride++;
    return (uint64_t)((double)(k * stride % count) * (double)blocks / (double)count) +
           (k ? lw_scramble(k) % width : 0);
}

// `only` is the one block to trace, or UINT64_MAX.
static bool trace_blocks(lw_arena *arena, lw_dispatch *dispatch, const lw_block_trace *pilot,
                         uint64_t only, lw_sample *sample, lw_problem *problem)
{
    uint64_t cost = pilot->instructions + 2 * pilot->accesses + pilot->copied_lines + 1,
             last_wave = sample->blocks_per_sm % sample->resident,
             affordable_waves = EVENT_BUDGET / cost > last_wave
                                    ? (EVENT_BUDGET / cost - last_wave) / sample->resident
                                    : 0,
             count = LW_MIN(sample->blocks_per_sm,
                            LW_MIN(LW_MAX(affordable_waves, 1), MOST_WAVES) * sample->resident +
                                last_wave),
             reduction = (count * cost + EVENT_BUDGET - 1) / EVENT_BUDGET,
             length = pilot->instructions / pilot->warp_count + 1;
    lw_trace_limits limits = {INSTRUCTION_BUDGET / count, 1, 1};
    bool has_pipelines = dispatch->module->flags & LW_HAS_ASYNC_WORK;
    if (reduction > 1 && has_pipelines) {
        limits.instructions =
            (uint64_t)((double)pilot->instructions * EVENT_BUDGET / (double)(count * cost));
    } else if (reduction > 1) {
        limits.period = length / WINDOWS + 1;
        limits.window = limits.period / reduction + 1;
    }
    // A block that is far longer than the pilot would not fit.
    limits.instructions =
        LW_MIN(limits.instructions, LW_MAX(pilot->instructions, EVENT_BUDGET / count) * 4);
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_ALL, problem);
    bool good = tracer;
    for (uint64_t k = 0; good && k < count; k++) {
        lw_block_trace trace;
        uint64_t block = only;
        if (only == UINT64_MAX)
            block = lw_tracer_needs_order(tracer)
                        ? in_order(dispatch, sample->blocks, k)
                        : leader_of(dispatch, sampled_block(sample->blocks, count, k));
        good = lw_trace_block(tracer, arena, block, limits, &trace, problem);
        LW_PUSH(arena, sample->traces, trace);
        sample->is_partial |= trace.truncated || (reduction > 1 && !has_pipelines);
        if (has_pipelines)
            sample->traced_instructions += (double)trace.instructions / (double)count;
        for (uint32_t i = 0; !has_pipelines && i < trace.warp_count; i++)
            sample->traced_instructions += trace.warps[i].count / (double)count;
    }
    if (tracer)
        lw_tracer_close(tracer);
    return good;
}

bool lw_sample_block(lw_arena *arena, lw_dispatch *dispatch, uint64_t block, lw_sample *sample,
                     lw_problem *problem)
{
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_LENGTH, problem);
    lw_block_trace pilot = {0};
    bool good =
        tracer && lw_trace_block(tracer, arena, block, (lw_trace_limits){INSTRUCTION_BUDGET, 0, 1},
                                 &pilot, problem);
    if (tracer)
        lw_tracer_close(tracer);
    sample->blocks = LW_MAX(
        (uint64_t)LW_MIN(sample->card->sms, (double)sample->blocks * sample->launch_instructions /
                                                (double)(pilot.instructions + 1)),
        1);
    sample->blocks_per_sm = 1;
    sample->traces.count = sample->traces.capacity = 0;
    sample->traced_instructions = 0;
    sample->is_partial = true;
    return good && trace_blocks(arena, dispatch, &pilot, block, sample, problem);
}

bool lw_take_sample(lw_arena *arena, lw_dispatch *dispatch, const lw_card *card, lw_demand demand,
                    lw_sample *sample, lw_problem *problem)
{
    *sample = (lw_sample){.module = dispatch->module, .card = card, .demand = demand};
    sample->resident = LW_MAX(
        lw_occupancy_of(lw_architecture_of((uint32_t)card->architecture), sample->demand).blocks,
        1);
    sample->blocks = (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2];
    sample->blocks_per_sm = (sample->blocks + (uint64_t)card->sms - 1) / (uint64_t)card->sms;
    sample->issues = lw_describe_issues(arena, sample->module, card);
    lw_block_trace pilot = {0};
    return run_pilot(arena, dispatch, sample, &pilot, problem) &&
           lw_find_sharing(arena, dispatch, &pilot, sample, problem) &&
           trace_blocks(arena, dispatch, &pilot, UINT64_MAX, sample, problem);
}

// Chooses the blocks that stand for those of the busiest SM, and traces them.
//
// They are some whole waves and the last partial one, from all over the grid. Where even one wave
// is too long to keep, each warp keeps a few evenly spaced windows of its instructions.

#include "timing/model.h"

#include "base/integer.h"

#include <math.h>

enum {
    BUDGET = 2400000,        // events, with a line counting as one
    LONGEST_RUN = 100000000, // instructions, for all the blocks together
    MOST_WAVES = 12,
    WINDOWS = 4,
    PILOTS = 3,
};

// The longest of a few blocks.
static bool run_pilot(lw_arena *arena, lw_dispatch *dispatch, const lw_sample *sample,
                      lw_block_trace *pilot, lw_problem *problem)
{
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_LENGTH, problem);
    bool good = tracer;
    uint64_t count = LW_MIN(sample->blocks, PILOTS),
             longest = LONGEST_RUN / LW_MIN(sample->per_sm, 2 * (uint64_t)sample->resident);
    for (uint64_t i = 0; good && i < count && pilot->instructions < BUDGET; i++) {
        lw_block_trace trace;
        uint64_t block = lw_tracer_needs_order(tracer) || count == 1
                             ? i
                             : (sample->blocks - 1) * i / (count - 1);
        good =
            lw_trace_block(tracer, arena, block, (lw_trace_limits){longest, 0, 1}, &trace, problem);
        *pilot = trace.instructions > pilot->instructions ? trace : *pilot;
    }
    if (tracer)
        lw_tracer_close(tracer);
    return good;
}

// The k-th of `count`, such that any first few are spread over the grid.
static uint64_t block_at(uint64_t blocks, uint64_t count, uint64_t k)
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
    uint64_t cost = pilot->instructions + 2 * pilot->accesses + 1,
             rest = sample->per_sm % sample->resident,
             affordable = BUDGET / cost > rest ? (BUDGET / cost - rest) / sample->resident : 0,
             count = LW_MIN(sample->per_sm,
                            LW_MIN(LW_MAX(affordable, 1), MOST_WAVES) * sample->resident + rest),
             thinning = (count * cost + BUDGET - 1) / BUDGET,
             length = pilot->instructions / pilot->warp_count + 1;
    lw_trace_limits limits = {LONGEST_RUN / count, 1, 1};
    if (thinning > 1) {
        limits.period = length / WINDOWS + 1;
        limits.window = limits.period / thinning + 1;
    }
    // A block that is far longer than the pilot would not fit.
    limits.instructions =
        LW_MIN(limits.instructions, LW_MAX(pilot->instructions, BUDGET / count) * 4);
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_ALL, problem);
    bool good = tracer;
    for (uint64_t k = 0; good && k < count; k++) {
        lw_block_trace trace;
        uint64_t block = only != UINT64_MAX              ? only
                         : lw_tracer_needs_order(tracer) ? k
                                                         : block_at(sample->blocks, count, k);
        good = lw_trace_block(tracer, arena, block, limits, &trace, problem);
        LW_PUSH(arena, sample->traces, trace);
        sample->thinned |= trace.truncated || thinning > 1;
        for (uint32_t i = 0; i < trace.warp_count; i++)
            sample->kept += trace.warps[i].count / (double)count;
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
    bool good = tracer && lw_trace_block(tracer, arena, block, (lw_trace_limits){LONGEST_RUN, 0, 1},
                                         &pilot, problem);
    if (tracer)
        lw_tracer_close(tracer);
    sample->blocks =
        LW_MAX((uint64_t)LW_MIN(sample->card->sms, (double)sample->blocks * sample->whole /
                                                       (double)(pilot.instructions + 1)),
               1);
    sample->per_sm = 1;
    sample->traces.count = sample->traces.capacity = 0;
    sample->kept = 0;
    sample->thinned = true;
    return good && trace_blocks(arena, dispatch, &pilot, block, sample, problem);
}

bool lw_take_sample(lw_arena *arena, lw_dispatch *dispatch, lw_sample *sample, lw_problem *problem)
{
    const lw_card *card = sample->card;
    sample->module = dispatch->module;
    sample->resident = LW_MAX(
        lw_occupancy_of(lw_architecture_of((uint32_t)card->architecture), sample->demand).blocks,
        1);
    sample->blocks = (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2];
    sample->per_sm = (sample->blocks + (uint64_t)card->sms - 1) / (uint64_t)card->sms;
    sample->issues = lw_describe_issues(arena, sample->module, card);
    lw_block_trace pilot = {0};
    return run_pilot(arena, dispatch, sample, &pilot, problem) &&
           lw_find_sharing(arena, dispatch, &pilot, sample, problem) &&
           trace_blocks(arena, dispatch, &pilot, UINT64_MAX, sample, problem);
}

// Operations across the lanes of a wave, and arithmetic that has no vector step.

#include "exec/machine.h"

#include "base/real.h"

#include <fenv.h>
#include <math.h>

// `number` is the opcode, and `keep` holds the widths of the result and of the first source.
const lw_exec_step *lw_run_scalar(const lw_exec_step *step, lw_warp *warp)
{
    LW_EACH_LANE (lane, lw_written(step, warp)) {
        uint64_t sources[3] = {lw_get(warp, step->a, lane), lw_get(warp, step->b, lane),
                               lw_get(warp, step->c, lane)},
                 result = 0;
        lw_evaluate(step->number, step->keep >> 8, step->keep & 0xff, sources, &result);
        lw_set(warp, step->to, lane, result);
    }
    return step + 1;
}

// Runs the next `number` steps in the rounding mode of the flags in `keep`.
const lw_exec_step *lw_run_rounded(const lw_exec_step *step, lw_warp *warp)
{
    const lw_exec_step *next = step + 1;
    fesetround(step->keep & LW_ROUNDS_DOWN ? FE_DOWNWARD
               : step->keep & LW_ROUNDS_UP ? FE_UPWARD
                                           : FE_TOWARDZERO);
    while (next <= step + step->number)
        next = next->run(next, warp);
    fesetround(FE_TONEAREST);
    return next;
}

// A machine's lanes can read registers of those that are not active. Other reads are undefined, and
// give zero.
static uint64_t readable_lanes(const lw_warp *warp)
{
    return warp->worker->program->machine ? warp->alive : warp->lanes;
}

static uint64_t source_lane(const lw_task *task, uint64_t own, uint64_t given)
{
    switch (task->op->method) {
    case LW_METHOD_RELATIVE:
        if (task->op->wave.cluster_size) // it rotates within clusters of that many
            return own - own % task->op->wave.cluster_size +
                   (own + given) % task->op->wave.cluster_size;
        return task->op->combiner == LW_OP_XOR    ? own ^ given
               : task->op->combiner == LW_OP_IADD ? own + given
                                                  : own - given;
    case LW_METHOD_QUAD_SWAP:
        return own ^ (given + 1);
    case LW_METHOD_QUAD_LANE:
        return own / 4 * 4 + given % 4;
    default:
        return given;
    }
}

const lw_exec_step *lw_run_shuffle(const lw_exec_step *step, lw_warp *warp)
{
    const lw_task *task = step->more;
    const uint32_t *given = lw_slot(warp, task->sources[1].low);
    uint64_t values[LW_WIDEST_WAVE], readable = readable_lanes(warp),
                                     last = warp->worker->program->dispatch->wave - 1;
    LW_EACH_LANE (lane, warp->lanes) {
        uint64_t from = source_lane(task, lane, given[lane]) & last;
        values[lane] = readable >> from & 1 ? lw_get(warp, task->sources[0], from) : 0;
    }
    LW_EACH_LANE (lane, warp->lanes)
        lw_set(warp, task->results[0], lane, values[lane]);
    return step + 1;
}

static uint64_t identity_of(uint32_t opcode, uint32_t width)
{
    switch (opcode) {
    case LW_OP_IMUL:
        return 1;
    case LW_OP_AND:
    case LW_OP_UMIN:
        return lw_low_bits(width);
    case LW_OP_SMIN:
    case LW_OP_SMAX:
        return lw_low_bits(width - 1) + (opcode == LW_OP_SMAX);
    case LW_OP_FMUL:
    case LW_OP_FMIN:
    case LW_OP_FMAX:
        return lw_real_bits(opcode == LW_OP_FMUL   ? 1
                            : opcode == LW_OP_FMIN ? INFINITY
                                                   : -INFINITY,
                            width);
    default:
        return 0;
    }
}

static void scan(const lw_task *task, lw_warp *warp, uint64_t *values)
{
    const lw_op *op = task->op;
    uint32_t size = op->wave.cluster_size && op->wave.cluster_size < LW_WIDEST_WAVE
                        ? op->wave.cluster_size
                        : LW_WIDEST_WAVE;
    for (uint32_t first = 0; first < LW_WIDEST_WAVE; first += size) {
        uint64_t total = identity_of(op->combiner, task->width);
        LW_EACH_LANE (lane, warp->lanes & lw_low_bits(size) << first) {
            uint64_t sources[3] = {total, lw_get(warp, task->sources[0], lane)};
            lw_evaluate_in_modes(&(lw_op){.opcode = op->combiner}, task->float_modes, task->width,
                                 task->width, sources, &total);
            values[lane] = op->method == LW_METHOD_EXCLUSIVE ? sources[0] : total;
        }
        for (uint32_t lane = first;
             op->method == LW_METHOD_REDUCE && lane < LW_MIN(first + size, LW_WIDEST_WAVE); lane++)
            values[lane] = total;
    }
}

static uint64_t of_mask(const lw_task *task, lw_warp *warp, uint64_t lane)
{
    uint64_t mask =
        (lw_get(warp, task->sources[0], lane) | lw_get(warp, task->sources[1], lane) << 32) &
        lw_low_bits(warp->worker->program->dispatch->wave);
    switch (task->op->method) {
    case LW_METHOD_MASK_BIT:
        return mask >> lw_get(warp, task->sources[4], lane) % 64 & 1;
    case LW_METHOD_MASK_OWN:
        return mask >> lane & 1;
    case LW_METHOD_MASK_LOWEST:
        return mask ? lw_first_lane(mask) : UINT32_MAX;
    case LW_METHOD_MASK_HIGHEST:
        return mask ? 63 - (uint64_t)__builtin_clzll(mask) : UINT32_MAX;
    case LW_METHOD_MASK_COUNT:
        return (uint64_t)__builtin_popcountll(mask);
    default:
        return (uint64_t)__builtin_popcountll(
            mask & lw_low_bits((uint32_t)lane + (task->op->method == LW_METHOD_MASK_INCLUSIVE)));
    }
}

static uint64_t lanes_holding(lw_warp *warp, lw_value value, uint64_t bits)
{
    uint64_t lanes = 0;
    LW_EACH_LANE (lane, warp->lanes)
        lanes |= (uint64_t)(lw_get(warp, value, lane) == bits) << lane;
    return lanes;
}

// With a `width` they are floats, so the two zeros are equal and a NaN equals nothing.
static bool are_all_equal(lw_warp *warp, lw_value value, uint32_t width)
{
    uint64_t first = lw_get(warp, value, lw_first_lane(warp->lanes));
    if (!width)
        return lanes_holding(warp, value, first) == warp->lanes;
    LW_EACH_LANE (lane, warp->lanes)
        if (lw_real_value(lw_get(warp, value, lane), width) != lw_real_value(first, width))
            return false;
    return true;
}

// For the operations that have one result for the whole wave.
static uint64_t of_wave(const lw_task *task, lw_warp *warp)
{
    const lw_op *op = task->op;
    uint64_t first = lw_get(warp, task->sources[0], lw_first_lane(warp->lanes));
    bool equal = true;
    switch (op->opcode) {
    case LW_OP_VOTE_ALL:
        return !lanes_holding(warp, task->sources[0], 0);
    case LW_OP_VOTE_ANY:
        return lanes_holding(warp, task->sources[0], 1) != 0;
    case LW_OP_VOTE_EQUAL:
        for (uint32_t i = 0; i < op->source_count; i++)
            equal &= are_all_equal(warp, task->sources[i], op->wave.float_width);
        return equal;
    case LW_OP_DIVERGED:
        return (first & warp->alive) != warp->active;
    default:
        if (op->method == LW_METHOD_FIRST)
            return first;
        return op->wave.mask_word > 1
                   ? 0
                   : lanes_holding(warp, task->sources[0], 1) >> op->wave.mask_word * 32;
    }
}

const lw_exec_step *lw_run_lanes(const lw_exec_step *step, lw_warp *warp)
{
    const lw_task *task = step->more;
    uint32_t method = task->op->method;
    uint64_t values[LW_WIDEST_WAVE], lanes = warp->lanes;
    if (method >= LW_METHOD_REDUCE && method <= LW_METHOD_EXCLUSIVE) {
        scan(task, warp, values);
        lanes = method == LW_METHOD_REDUCE ? lw_written(step, warp) : lanes;
    } else if (method >= LW_METHOD_MASK_BIT && method <= LW_METHOD_MASK_HIGHEST) {
        LW_EACH_LANE (lane, lanes)
            values[lane] = of_mask(task, warp, lane);
    } else if (method == LW_METHOD_MATCH) {
        LW_EACH_LANE (lane, lanes)
            values[lane] =
                lanes_holding(warp, task->sources[0], lw_get(warp, task->sources[0], lane));
    } else if (task->op->opcode == LW_OP_ELECT) {
        LW_EACH_LANE (lane, lanes)
            values[lane] = lane == lw_first_lane(lanes);
    } else {
        uint64_t value = of_wave(task, warp);
        lanes = lw_written(step, warp);
        LW_EACH_LANE (lane, lanes)
            values[lane] = value;
    }
    LW_EACH_LANE (lane, lanes)
        lw_set(warp, task->results[0], lane, lw_truncate(values[lane], task->width));
    return step + 1;
}

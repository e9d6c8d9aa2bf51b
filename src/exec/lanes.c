// Operations across the lanes of a wave, and arithmetic that has no vector step.

#include "exec/machine.h"

#include "base/real.h"

#include <fenv.h>
#include <math.h>

// Any ALU operation, one lane at a time.
const lw_exec_step *lw_run_scalar(const lw_exec_step *step, lw_warp *warp)
{
    LW_EACH_LANE (lane, lw_written_lanes(step, warp)) {
        uint64_t sources[3] = {lw_get(warp, step->a, lane), lw_get(warp, step->b, lane),
                               lw_get(warp, step->c, lane)},
                 result = 0;
        lw_evaluate(step->opcode, step->widths.result, step->widths.source, sources, &result);
        lw_set(warp, step->to, lane, result);
    }
    return step + 1;
}

static int host_rounding(uint32_t flags)
{
    if (flags & LW_ROUNDS_DOWN)
        return FE_DOWNWARD;
    return flags & LW_ROUNDS_UP ? FE_UPWARD : FE_TOWARDZERO;
}

// Runs the next `step_count` steps in another rounding mode.
const lw_exec_step *lw_run_rounded(const lw_exec_step *step, lw_warp *warp)
{
    const lw_exec_step *next = step + 1;
    fesetround(host_rounding(step->rounding));
    while (next <= step + step->step_count)
        next = next->run(next, warp);
    fesetround(FE_TONEAREST);
    return next;
}

// In machine code, a shuffle can read a lane that is alive but not active. Any other read of an
// inactive lane is undefined, and gives zero.
static uint64_t readable_lanes(const lw_warp *warp)
{
    return warp->worker->program->is_machine_code ? warp->alive : warp->lanes;
}

uint64_t lw_shuffle_source(const lw_decoded_op *decoded, uint64_t own, uint64_t operand)
{
    switch (decoded->op->method) {
    case LW_METHOD_RELATIVE:
        if (decoded->op->wave.cluster_size) // it rotates within clusters of that many
            return own - own % decoded->op->wave.cluster_size +
                   (own + operand) % decoded->op->wave.cluster_size;
        if (decoded->op->combiner == LW_OP_XOR)
            return own ^ operand;
        return decoded->op->combiner == LW_OP_IADD ? own + operand : own - operand;
    case LW_METHOD_QUAD_SWAP:
        return own ^ (operand + 1);
    case LW_METHOD_QUAD_LANE:
        return own / 4 * 4 + operand % 4;
    default:
        return operand;
    }
}

const lw_exec_step *lw_run_shuffle(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    const uint32_t *operand = lw_slot(warp, decoded->sources[1].low);
    uint64_t values[LW_WIDEST_WAVE], readable = readable_lanes(warp),
                                     last = warp->worker->program->dispatch->wave - 1;
    LW_EACH_LANE (lane, warp->lanes) {
        uint64_t from = lw_shuffle_source(decoded, lane, operand[lane]) & last;
        values[lane] = readable >> from & 1 ? lw_get(warp, decoded->sources[0], from) : 0;
    }
    LW_EACH_LANE (lane, warp->lanes)
        lw_set(warp, decoded->results[0], lane, values[lane]);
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
        return lw_real_bits(1, width);
    case LW_OP_FMIN:
        return lw_real_bits(INFINITY, width);
    case LW_OP_FMAX:
        return lw_real_bits(-INFINITY, width);
    default:
        return 0;
    }
}

static void scan(const lw_decoded_op *decoded, lw_warp *warp, uint64_t *values)
{
    const lw_op *op = decoded->op;
    uint32_t size = op->wave.cluster_size && op->wave.cluster_size < LW_WIDEST_WAVE
                        ? op->wave.cluster_size
                        : LW_WIDEST_WAVE;
    for (uint32_t first = 0; first < LW_WIDEST_WAVE; first += size) {
        uint64_t total = identity_of(op->combiner, decoded->width);
        LW_EACH_LANE (lane, warp->lanes & lw_low_bits(size) << first) {
            uint64_t sources[3] = {total, lw_get(warp, decoded->sources[0], lane)};
            lw_evaluate_in_modes(&(lw_op){.opcode = op->combiner}, decoded->float_modes,
                                 decoded->width, decoded->width, sources, &total);
            values[lane] = op->method == LW_METHOD_EXCLUSIVE ? sources[0] : total;
        }
        for (uint32_t lane = first;
             op->method == LW_METHOD_REDUCE && lane < LW_MIN(first + size, LW_WIDEST_WAVE); lane++)
            values[lane] = total;
    }
}

static uint64_t mask_result(const lw_decoded_op *decoded, lw_warp *warp, uint64_t lane)
{
    uint64_t mask =
        (lw_get(warp, decoded->sources[0], lane) | lw_get(warp, decoded->sources[1], lane) << 32) &
        lw_low_bits(warp->worker->program->dispatch->wave);
    switch (decoded->op->method) {
    case LW_METHOD_MASK_BIT:
        return mask >> lw_get(warp, decoded->sources[4], lane) % 64 & 1;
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
            mask & lw_low_bits((uint32_t)lane + (decoded->op->method == LW_METHOD_MASK_INCLUSIVE)));
    }
}

static uint64_t lanes_holding(lw_warp *warp, lw_value value, uint64_t bits)
{
    uint64_t lanes = 0;
    LW_EACH_LANE (lane, warp->lanes)
        lanes |= (uint64_t)(lw_get(warp, value, lane) == bits) << lane;
    return lanes;
}

// If `width` is not 0 the values are floats, so the two zeros are equal and a NaN equals nothing.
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

// The result of an operation that gives the whole wave one value.
static uint64_t wave_result(const lw_decoded_op *decoded, lw_warp *warp)
{
    const lw_op *op = decoded->op;
    uint64_t first = lw_get(warp, decoded->sources[0], lw_first_lane(warp->lanes));
    bool equal = true;
    switch (op->opcode) {
    case LW_OP_VOTE_ALL:
        return !lanes_holding(warp, decoded->sources[0], 0);
    case LW_OP_VOTE_ANY:
        return lanes_holding(warp, decoded->sources[0], 1) != 0;
    case LW_OP_VOTE_EQUAL:
        for (uint32_t i = 0; i < op->source_count; i++)
            equal &= are_all_equal(warp, decoded->sources[i], op->wave.float_width);
        return equal;
    case LW_OP_DIVERGED:
        return (first & warp->alive) != warp->active;
    default:
        if (op->method == LW_METHOD_FIRST)
            return first;
        return op->wave.mask_word > 1
                   ? 0
                   : lanes_holding(warp, decoded->sources[0], 1) >> op->wave.mask_word * 32;
    }
}

const lw_exec_step *lw_run_cross_lane(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    uint32_t method = decoded->op->method;
    uint64_t values[LW_WIDEST_WAVE], lanes = warp->lanes;
    if (lw_method_is_scan(method)) {
        scan(decoded, warp, values);
        lanes = method == LW_METHOD_REDUCE ? lw_written_lanes(step, warp) : lanes;
    } else if (lw_method_reads_mask(method)) {
        LW_EACH_LANE (lane, lanes)
            values[lane] = mask_result(decoded, warp, lane);
    } else if (method == LW_METHOD_MATCH) {
        LW_EACH_LANE (lane, lanes)
            values[lane] =
                lanes_holding(warp, decoded->sources[0], lw_get(warp, decoded->sources[0], lane));
    } else if (decoded->op->opcode == LW_OP_ELECT) {
        LW_EACH_LANE (lane, lanes)
            values[lane] = lane == lw_first_lane(lanes);
    } else {
        uint64_t value = wave_result(decoded, warp);
        lanes = lw_written_lanes(step, warp);
        LW_EACH_LANE (lane, lanes)
            values[lane] = value;
    }
    LW_EACH_LANE (lane, lanes)
        lw_set(warp, decoded->results[0], lane, lw_truncate(values[lane], decoded->width));
    return step + 1;
}

// The arithmetic in which a shader differs from machine code: offsets that never wrap, the elements
// of arrays of resources, and float modes.

#include "exec/decoder.h"

enum {
    LARGEST_DISPLACEMENT = 1 << 30, // that an access can add to an offset without wrapping
};

static const lw_exec_step *run_in_float_modes(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    LW_EACH_LANE (lane, warp->lanes) {
        uint64_t in[3] = {lw_get(warp, decoded->sources[0], lane),
                          lw_get(warp, decoded->sources[1], lane),
                          lw_get(warp, decoded->sources[2], lane)},
                 result = 0;
        lw_evaluate_in_modes(decoded->op, decoded->float_modes, decoded->width,
                             decoded->source_width, in, &result);
        lw_set(warp, decoded->results[0], lane, result);
    }
    return step + 1;
}

// An element whose index may be negative. An address that overflows becomes null.
static const lw_exec_step *run_signed_element(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    LW_EACH_LANE (lane, warp->lanes) {
        int64_t base = (int64_t)lw_get(warp, decoded->sources[0], lane), sum = 0,
                index = lw_signed(lw_get(warp, decoded->sources[1], lane), step->index_width);
        bool wraps = __builtin_mul_overflow(index, (int64_t)decoded->op->array.stride, &sum) ||
                     __builtin_add_overflow(base, sum, &sum);
        if (decoded->width == 64)
            sum = wraps ? 0 : sum;
        else if (wraps || base >= LW_OUT_OF_BOUNDS || sum < 0 || sum > LW_OUT_OF_BOUNDS)
            sum = LW_OUT_OF_BOUNDS;
        lw_set(warp, decoded->results[0], lane, (uint64_t)sum);
    }
    return step + 1;
}

static void emit_scalar_step(lw_decoder *d, const lw_op *op, lw_handler *run)
{
    uint32_t second_width =
        op->source_count > 1 ? lw_width_of(d, lw_op_sources(d->module, op)[1]) : 0;
    lw_emit(d, (lw_exec_step){
                   .run = run, .decoded = lw_decode_operands(d, op), .index_width = second_width});
    LW_LAST(d->program->segments).cost += LW_SCALAR_COST;
}

// base + index * stride, for an index below `count`, or any index if that is 0.
static void decode_offset(lw_decoder *d, const lw_op *op, uint32_t stride, uint32_t count)
{
    const lw_operand *sources = lw_op_sources(d->module, op),
                     result = *lw_op_results(d->module, op);
    lw_value base = lw_read(d, sources[0]), index = lw_read(d, sources[1]);
    // An index is signed. Below this limit it is not negative, and its product is below 2^31.
    uint64_t limit = LW_MIN(lw_low_bits(lw_width_of(d, sources[1]) - 1),
                            (LW_OUT_OF_BOUNDS - 1) / LW_MAX(stride, 1)) +
                     1,
             start = 0, place = 0;
    limit = count ? LW_MIN(limit, count) : limit;
    if (lw_is_constant(d, base, &start) && lw_is_constant(d, index, &place)) {
        uint64_t offset = place < limit ? start + place * stride : LW_OUT_OF_BOUNDS;
        lw_assign(d, result, lw_constant_value(d, LW_MIN(offset, LW_OUT_OF_BOUNDS)));
        return;
    }
    lw_value factor = lw_constant_value(d, stride);
    lw_emit(d, (lw_exec_step){.run = d->program->hot->element,
                              .to = lw_destination(d, result),
                              .a = index,
                              .b = factor,
                              .c = base,
                              .index_limit = (uint32_t)limit,
                              .slot_bytes = d->slot_bytes});
}

static bool decode_element(lw_decoder *d, const lw_op *op)
{
    bool is_address = lw_width_of(d, *lw_op_results(d->module, op)) == 64;
    // An index of 32 bits cannot make an address wrap.
    if (is_address && lw_width_of(d, lw_op_sources(d->module, op)[1]) <= 32)
        return false;
    if (is_address || op->flags & LW_SIGNED_INDEX)
        emit_scalar_step(d, op, run_signed_element);
    else
        decode_offset(d, op, op->array.stride, op->flags & LW_BOUNDED ? op->array.length : 0);
    return true;
}

// A small constant that only an access adds is left for that access.
static bool decode_saturating_sum(lw_decoder *d, const lw_op *op)
{
    lw_operand result = *lw_op_results(d->module, op);
    uint64_t bytes = 0;
    if (result.kind == LW_TEMPORARY && d->ranges[result.id].only_address &&
        lw_is_constant(d, lw_read(d, lw_op_sources(d->module, op)[1]), &bytes) &&
        bytes < LARGEST_DISPLACEMENT)
        return false;
    decode_offset(d, op, 1, 0);
    return true;
}

static void decode_descriptor(lw_decoder *d, const lw_op *op)
{
    const lw_operand *sources = lw_op_sources(d->module, op);
    uint64_t array = 0, index = 0;
    uint32_t handle = lw_is_constant(d, lw_read(d, sources[0]), &array) &&
                              lw_is_constant(d, lw_read(d, sources[1]), &index)
                          ? lw_element_handle(d->dispatch, op, (uint32_t)array, index)
                          : LW_NONE;
    if (handle == LW_NONE)
        emit_scalar_step(d, op, lw_run_descriptor);
    else
        lw_assign(d, *lw_op_results(d->module, op), lw_constant_value(d, handle));
}

static bool has_float_modes(const lw_decoder *d, const lw_op *op)
{
    if (!lw_opcodes[op->opcode].real)
        return op->method == LW_METHOD_APPLY;
    return d->dispatch->entry->float_modes &
           (lw_float_modes_of_width(lw_width_of(d, *lw_op_results(d->module, op))) |
            lw_float_modes_of_width(lw_width_of(d, *lw_op_sources(d->module, op))));
}

bool lw_decode_shader_op(lw_decoder *d, const lw_op *op)
{
    if (op->opcode == LW_OP_ELEMENT)
        return decode_element(d, op);
    if (op->opcode == LW_OP_IADD && op->flags & LW_ADDS_OFFSETS)
        return decode_saturating_sum(d, op);
    if (op->opcode == LW_OP_DESCRIPTOR)
        decode_descriptor(d, op);
    else if (has_float_modes(d, op))
        emit_scalar_step(d, op, run_in_float_modes);
    else
        return false;
    return true;
}

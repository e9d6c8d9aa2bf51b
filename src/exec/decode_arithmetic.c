// Chooses the step for an arithmetic operation, and fuses operations that hardware does in one
// instruction, such as a multiplication and an addition.

#include "exec/decoder.h"

// A step for 32 lanes, repeated for a wider wave.
static void emit_lanes(lw_decoder *d, lw_exec_step step)
{
    step.to.high = step.to.high == LW_SLOT_ZEROS ? LW_SLOT_SINK : step.to.high;
    lw_emit(d, step);
    if (d->program->slot_lanes == LW_CHUNK_LANES)
        return;
    uint32_t *slots[] = {&step.to.low, &step.to.high, &step.a.low,  &step.a.high, &step.b.low,
                         &step.b.high, &step.c.low,   &step.c.high, &step.mask};
    for (size_t i = 0; i < LW_COUNT(slots); i++)
        *slots[i] += LW_CHUNK_BYTES;
    lw_emit(d, step);
}

static lw_value low_of(lw_value value)
{
    return (lw_value){value.low, LW_SLOT_ZEROS};
}

static lw_value high_of(lw_value value)
{
    return (lw_value){value.high, LW_SLOT_ZEROS};
}

static lw_exec_step step_of(lw_handler *run, lw_value to, const lw_value in[3], uint32_t mask)
{
    return (lw_exec_step){.run = run,
                          .to = to,
                          .a = in[0],
                          .b = in[1],
                          .c = in[2],
                          .mask = mask,
                          .result_mask = UINT32_MAX};
}

void lw_emit_move(lw_decoder *d, lw_value to, lw_value from, uint32_t mask)
{
    lw_handler *move = d->program->hot->narrow[LW_OP_MOV];
    if (to.low != from.low)
        emit_lanes(d, step_of(move, low_of(to), (lw_value[3]){from, LW_ZERO, LW_ZERO}, mask));
    if (to.high != LW_SLOT_ZEROS && to.high != from.high)
        emit_lanes(
            d, step_of(move, high_of(to), (lw_value[3]){high_of(from), LW_ZERO, LW_ZERO}, mask));
}

// Whether the step for 32 bits is right, given that narrower values have zeros above them.
static bool fits_narrow(uint32_t opcode, uint32_t width, uint32_t source_width)
{
    switch (opcode) {
    case LW_OP_SELECT:
    case LW_OP_AND:
    case LW_OP_OR:
    case LW_OP_XOR:
    case LW_OP_NOT:
    case LW_OP_ZEXT:
    case LW_OP_IEQ:
    case LW_OP_INE:
    case LW_OP_ULT:
    case LW_OP_ULE:
        return width <= 32 && source_width <= 32;
    default:
        return source_width == 32 && (width == 32 || width == 1);
    }
}

static void emit_alu(lw_decoder *d, uint32_t opcode, uint32_t width, uint32_t source_width,
                     lw_value to, const lw_value in[3], uint32_t mask)
{
    const lw_steps *hot = d->program->hot;
    lw_exec_step step = step_of(hot->narrow[opcode], to, in, mask);
    if (fits_narrow(opcode, width, source_width)) {
        step.result_mask = (uint32_t)lw_low_bits(width);
        emit_lanes(d, step);
    } else if (opcode == LW_OP_SELECT) {
        emit_alu(d, opcode, 32, 1, low_of(to), in, mask);
        emit_alu(d, opcode, 32, 1, high_of(to),
                 (lw_value[3]){in[0], high_of(in[1]), high_of(in[2])}, mask);
    } else if (opcode == LW_OP_SEXT && source_width == 32 && width == 64) {
        emit_alu(d, LW_OP_SAR, 32, 32, high_of(to),
                 (lw_value[3]){in[0], lw_constant_value(d, 31), LW_ZERO}, mask);
        lw_emit_move(d, low_of(to), in[0], mask);
    } else if (source_width == 64 && (width == 64 || width == 1)) {
        step.run = hot->wide[opcode];
        emit_lanes(d, step);
    } else {
        step.run = lw_run_scalar;
        step.opcode = opcode;
        step.widths.result = (uint16_t)width;
        step.widths.source = (uint16_t)source_width;
        lw_emit(d, step);
        LW_LAST(d->program->segments).cost += LW_SCALAR_COST;
    }
}

// Returns false if there is no such step. It counts as one that goes lane by lane, so that the size
// of a sample does not depend on which operations have steps.
static bool emit_mixed(lw_decoder *d, uint32_t opcode, uint32_t width, uint32_t source_width,
                       lw_value to, const lw_value in[3], uint32_t mask)
{
    for (const lw_mixed_step *step = d->program->hot->mixed; step->run; step++) {
        if (step->opcode == opcode && step->width == width && step->source_width == source_width) {
            emit_lanes(d, step_of(step->run, to, in, mask));
            LW_LAST(d->program->segments).cost += LW_SCALAR_COST;
            return true;
        }
    }
    return false;
}

// Fuses an addition with the last step, if it is the only user of that step's result.
static bool fuse_sum(lw_decoder *d, const lw_operand sources[2], lw_value to, const lw_value in[3],
                     uint32_t mask)
{
    uint32_t which = sources[1].kind == LW_TEMPORARY && sources[1].id == d->fusable_result.id;
    if (d->fusable_step + 1 != d->program->steps.count || sources[which].kind != LW_TEMPORARY ||
        sources[which].id != d->fusable_result.id)
        return false;
    lw_exec_step *last = &LW_LAST(d->program->steps);
    uint64_t distance = 0;
    if (d->fusable_opcode == LW_OP_SHL && !lw_is_constant(d, last->b, &distance))
        return false;
    lw_value factor = d->fusable_opcode == LW_OP_SHL
                          ? lw_constant_value(d, UINT32_C(1) << distance % 32)
                          : last->b;
    *last = step_of(d->fusable_opcode == LW_OP_IADD ? d->program->hot->add_three
                                                    : d->program->hot->multiply_add,
                    to, (lw_value[3]){last->a, factor, in[!which]}, mask);
    last->insn = d->insn;
    d->fusable_step = LW_NONE - 1;
    return true;
}

// Lets fuse_sum take over the step that has just been emitted.
static void mark_fusable(lw_decoder *d, lw_operand result, uint32_t opcode)
{
    if (result.kind != LW_TEMPORARY || d->ranges[result.id].uses != 1 ||
        d->ranges[result.id].escapes || d->program->observed.operands ||
        d->program->slot_lanes != LW_CHUNK_LANES ||
        (opcode != LW_OP_IADD && opcode != LW_OP_IMUL && opcode != LW_OP_SHL))
        return;
    d->fusable_step = d->program->steps.count - 1;
    d->fusable_opcode = opcode;
    d->fusable_result = result;
}

// Handles an operation that needs no step: its result is in existing slots, or it adds a constant
// that becomes the displacement of an access. Returns whether `op` is one.
static bool alias_result(lw_decoder *d, const lw_op *op, lw_operand result, uint32_t width,
                         uint32_t source_width, const lw_value in[3])
{
    lw_live_range *range = result.kind == LW_TEMPORARY ? &d->ranges[result.id] : NULL;
    uint64_t bits = 0;
    bool displaces = range && range->only_address && !d->program->observed.operands;
    if (op->opcode == LW_OP_ADDRESS && displaces && lw_is_constant(d, in[2], &bits)) {
        range->displacement = (int32_t)bits;
        lw_assign(d, result, (lw_value){in[0].low, in[1].low});
    } else if (op->opcode == LW_OP_IADD && width == 32 && displaces &&
               lw_is_constant(d, in[1], &bits)) {
        range->displacement = (int32_t)bits;
        lw_assign(d, result, in[0]);
    } else if (op->opcode == LW_OP_MOV || op->opcode == LW_OP_MARK ||
               op->opcode == LW_OP_DESCRIPTOR ||
               (op->opcode == LW_OP_ZEXT && width >= source_width)) {
        lw_assign(d, result, in[0]);
    } else if (op->opcode == LW_OP_HIGH || (op->opcode == LW_OP_ZEXT && width == 32)) {
        lw_assign(d, result, op->opcode == LW_OP_HIGH ? high_of(in[0]) : low_of(in[0]));
    } else if (op->opcode == LW_OP_PACK) {
        lw_assign(d, result, (lw_value){in[0].low, in[1].low});
    } else {
        return false;
    }
    return true;
}

static void decode_element(lw_decoder *d, const lw_op *op, lw_operand result, const lw_value in[3])
{
    uint32_t width = lw_width_of(d, result),
             index_width = lw_width_of(d, lw_op_sources(d->module, op)[1]),
             mask = lw_mask_for(d, result);
    lw_value index = in[1], stride = lw_constant_value(d, op->array.stride);
    if (index_width < width)
        emit_alu(d, LW_OP_SEXT, width, index_width, index = lw_scratch(d, width),
                 (lw_value[3]){in[1], LW_ZERO, LW_ZERO}, mask);
    if (width <= 32) {
        emit_lanes(d, step_of(d->program->hot->multiply_add, lw_destination(d, result),
                              (lw_value[3]){index, stride, in[0]}, mask));
        return;
    }
    lw_value distance = lw_scratch(d, width);
    emit_alu(d, LW_OP_IMUL, width, width, distance, (lw_value[3]){index, stride, LW_ZERO}, mask);
    emit_alu(d, LW_OP_IADD, width, width, lw_destination(d, result),
             (lw_value[3]){in[0], distance, LW_ZERO}, mask);
}

// A 64-bit result whose only use is to be split into two registers is computed straight into them.
static bool goes_to_registers(lw_decoder *d, const lw_op *op, lw_operand result, lw_value *to)
{
    const lw_insn *insn = &d->module->insns.items[d->insn];
    if (result.kind != LW_TEMPORARY || d->ranges[result.id].uses != 2 ||
        d->op + 2 >= insn->first_op + insn->op_count || op[1].opcode != LW_OP_ZEXT ||
        op[2].opcode != LW_OP_HIGH || op->opcode == LW_OP_SELECT || op->opcode == LW_OP_SEXT)
        return false;
    for (uint32_t i = 1; i < 3; i++)
        if (lw_op_results(d->module, op + i)->kind != LW_REGISTER ||
            lw_op_sources(d->module, op + i)->kind != LW_TEMPORARY ||
            lw_op_sources(d->module, op + i)->id != result.id ||
            lw_mask_for(d, *lw_op_results(d->module, op + i)) != lw_mask_for(d, result))
            return false;
    to->low = lw_destination(d, *lw_op_results(d->module, op + 1)).low;
    to->high = lw_destination(d, *lw_op_results(d->module, op + 2)).low;
    d->ranges[result.id].value = *to;
    return true;
}

static void decode_alu(lw_decoder *d, const lw_op *op, uint32_t opcode, lw_operand result,
                       lw_value in[3])
{
    const lw_operand *sources = lw_op_sources(d->module, op);
    uint32_t width = lw_width_of(d, result), source_width = lw_width_of(d, sources[0]),
             mask = lw_mask_for(d, result),
             rounding = op->flags & (LW_ROUNDS_DOWN | LW_ROUNDS_UP | LW_ROUNDS_TO_ZERO);
    bool flushes = op->flags & LW_FLUSHES && !lw_is_integer_to_float(opcode);
    for (uint32_t i = 0; flushes && source_width == 32 && i < LW_MIN(op->source_count, 3); i++) {
        lw_value own[3] = {in[i], LW_ZERO, LW_ZERO};
        emit_alu(d, LW_OP_FLUSH, 32, 32, in[i] = lw_scratch(d, 32), own, mask);
    }
    lw_value to;
    if (!goes_to_registers(d, op, result, &to))
        to = lw_destination(d, result);
    if (opcode == LW_OP_IADD && width == 32 && fuse_sum(d, sources, to, in, mask))
        return;
    uint32_t first = d->program->steps.count;
    if (rounding)
        lw_emit(d, (lw_exec_step){.run = lw_run_rounded, .rounding = rounding});
    if (rounding || !emit_mixed(d, opcode, width, source_width, to, in, mask))
        emit_alu(d, opcode, width, source_width, to, in, mask);
    if (rounding)
        d->program->steps.items[first].step_count = d->program->steps.count - first - 1;
    if (flushes && width == 32)
        emit_alu(d, LW_OP_FLUSH, 32, 32, to, (lw_value[3]){to, LW_ZERO, LW_ZERO}, mask);
    if (width == 32 && source_width == 32)
        mark_fusable(d, result, opcode);
    if (lw_is_transcendental(opcode))
        LW_LAST(d->program->segments).cost += LW_SCALAR_COST;
}

// Returns whether the operation computes the base of an address. One that is reused keeps its cost,
// so that this does not change the size of a sample.
static bool decode_base(lw_decoder *d, const lw_op *op, lw_operand result, const lw_value in[3])
{
    lw_address_base *base = lw_find_base(d, op, in);
    if (!base)
        return false;
    lw_value value = {base->slot, LW_SLOT_ZEROS};
    if (base->is_current)
        LW_LAST(d->program->segments).cost++;
    else
        emit_alu(d, op->opcode, 32, 32, value, in, LW_SLOT_LANES);
    base->is_current = true;
    lw_assign(d, result, value);
    return true;
}

void lw_decode_arithmetic(lw_decoder *d, const lw_op *op)
{
    const lw_operand *sources = lw_op_sources(d->module, op),
                     result = *lw_op_results(d->module, op);
    uint32_t width = lw_width_of(d, result), source_width = lw_width_of(d, sources[0]);
    lw_value in[3] = {LW_ZERO, LW_ZERO, LW_ZERO};
    uint64_t bits[3] = {0}, folded = 0;
    bool constant = !(op->flags & LW_FLUSHES);
    if (result.kind == LW_TEMPORARY && !d->ranges[result.id].uses && !d->program->observed.operands)
        return;
    for (uint32_t i = 0; i < LW_MIN(op->source_count, 3); i++)
        constant &= lw_is_constant(d, in[i] = lw_read(d, sources[i]), &bits[i]);
    if (constant && op->opcode == LW_OP_ELEMENT)
        lw_assign(
            d, result,
            lw_constant_value(
                d, lw_truncate(bits[0] + (uint64_t)lw_signed(bits[1], lw_width_of(d, sources[1])) *
                                             op->array.stride,
                               width)));
    else if (constant && lw_evaluate(op->opcode, width, source_width, bits, &folded))
        lw_assign(d, result, lw_constant_value(d, folded));
    else if (op->opcode == LW_OP_ELEMENT)
        decode_element(d, op, result, in);
    else if (!alias_result(d, op, result, width, source_width, in) &&
             !decode_base(d, op, result, in))
        decode_alu(d, op, op->method == LW_METHOD_APPLY ? op->combiner : op->opcode, result, in);
}

// The sources of the operation that defines `value`, if it has this opcode; otherwise NULL.
static const lw_operand *sources_of(const lw_decoder *d, lw_operand value, lw_opcode opcode)
{
    const lw_op *op = value.kind == LW_TEMPORARY && d->ranges[value.id].op != LW_NONE
                          ? &d->module->ops.items[d->ranges[value.id].op]
                          : NULL;
    return op && op->opcode == opcode ? lw_op_sources(d->module, op) : NULL;
}

static bool same(lw_operand a, lw_operand b)
{
    return a.kind == b.kind && a.id == b.id;
}

// Whether `high` is the high word of a * b, which for a power of two is a shift.
static bool is_high_product(const lw_decoder *d, lw_operand high, const lw_operand factors[2],
                            bool is_signed)
{
    const lw_operand *product = sources_of(d, high, is_signed ? LW_OP_SMULH : LW_OP_UMULH),
                     *shift = sources_of(d, high, is_signed ? LW_OP_SAR : LW_OP_SHR);
    const lw_scalar *constants = d->module->constants.items;
    if (product)
        return same(product[0], factors[0]) && same(product[1], factors[1]);
    return shift && same(shift[0], factors[0]) && shift[1].kind == LW_CONSTANT &&
           factors[1].kind == LW_CONSTANT && constants[shift[1].id].bits > 1 &&
           constants[factors[1].id].bits << constants[shift[1].id].bits % 32 == UINT64_C(1) << 32;
}

// IMAD.WIDE comes as: low = p + c, high = (h + d) + carry(p, c), where p and h are the two words of
// a product. It is how every index becomes an address.
bool lw_decode_wide_product(lw_decoder *d, const lw_insn *insn)
{
    if (insn->op_count < 8 || d->program->observed.operands ||
        (d->relevant && !d->relevant[insn->first_op + insn->op_count - 1]))
        return false;
    const lw_op *first = &d->module->ops.items[insn->first_op], *last = first + insn->op_count - 1;
    const lw_operand *low = lw_op_sources(d->module, last - 1),
                     *high = last->opcode == LW_OP_MOV && last[-1].opcode == LW_OP_IADD
                                 ? sources_of(d, *lw_op_sources(d->module, last), LW_OP_IADD)
                                 : NULL,
                     *sum = high ? sources_of(d, high[0], LW_OP_IADD) : NULL,
                     *bit = sum ? sources_of(d, high[1], LW_OP_ZEXT) : NULL,
                     *carry = bit ? sources_of(d, *bit, LW_OP_CARRY) : NULL,
                     *factors = carry ? sources_of(d, low[0], LW_OP_IMUL) : NULL;
    if (!factors || !same(carry[0], low[0]) || !same(carry[1], low[1]) ||
        carry[2].kind != LW_CONSTANT || d->module->constants.items[carry[2].id].bits ||
        (!is_high_product(d, sum[0], factors, true) && !is_high_product(d, sum[0], factors, false)))
        return false;
    // The other operations must be the loads of its constants, and nothing more.
    uint32_t loads = 0;
    for (const lw_op *op = first; op < last; op++)
        loads += op->opcode == LW_OP_LOAD;
    lw_operand results[] = {*lw_op_results(d->module, last - 1), *lw_op_results(d->module, last)};
    if (insn->op_count != 8 + loads || results[0].kind != LW_REGISTER ||
        results[1].kind != LW_REGISTER)
        return false;
    for (d->op = insn->first_op; d->op < insn->first_op + insn->op_count; d->op++)
        if (d->module->ops.items[d->op].opcode == LW_OP_LOAD)
            lw_decode_access(d, &d->module->ops.items[d->op]);
    lw_value in[3] = {lw_read(d, factors[0]),
                      lw_read(d, factors[1]),
                      {lw_read(d, low[1]).low, lw_read(d, sum[1]).low}},
             to = lw_destination(d, results[0]);
    to.high = lw_destination(d, results[1]).low;
    const lw_steps *hot = d->program->hot;
    emit_lanes(d, step_of(is_high_product(d, sum[0], factors, true) ? hot->signed_wide_product
                                                                    : hot->unsigned_wide_product,
                          to, in, lw_mask_for(d, results[0])));
    return true;
}

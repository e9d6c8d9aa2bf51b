// Gives values their slots. A temporary that stays in its block takes a slot only while it lives,
// and one that is a copy takes none until what it copies is overwritten.

#include "exec/decoder.h"

static const uint64_t LARGEST_FRAME = UINT64_C(1) << 30;

static lw_slot_info *info_of(const lw_decoder *d, uint32_t slot)
{
    return slot < LW_FIRST_SLOT ? NULL : &d->slots.items[(slot - LW_FIRST_SLOT) / d->slot_bytes];
}

uint32_t lw_new_slots(lw_decoder *d, uint64_t count)
{
    uint32_t first = d->program->frame_bytes;
    d->too_large |= first + count * d->slot_bytes > LARGEST_FRAME;
    if (d->too_large)
        return LW_SLOT_SINK;
    d->program->frame_bytes += (uint32_t)count * d->slot_bytes;
    while (count--)
        LW_PUSH(d->arena, d->slots, (lw_slot_info){0});
    return first;
}

lw_value lw_new_value(lw_decoder *d, uint32_t width)
{
    lw_value value = {lw_new_slots(d, 1), LW_SLOT_ZEROS};
    value.high = width > 32 ? lw_new_slots(d, 1) : value.high;
    return value;
}

static uint32_t constant_slot(lw_decoder *d, uint32_t bits)
{
    uint32_t slot = bits ? lw_map_get(&d->constant_slots, &bits, sizeof bits) : LW_SLOT_ZEROS;
    if (slot != LW_NONE)
        return slot;
    slot = lw_map_intern(&d->constant_slots, &bits, sizeof bits, lw_new_slots(d, 1));
    LW_PUSH(d->arena, d->program->constants, (lw_constant){slot, bits});
    if (info_of(d, slot))
        *info_of(d, slot) = (lw_slot_info){.constant = true, .bits = bits};
    return slot;
}

lw_value lw_constant_value(lw_decoder *d, uint64_t bits)
{
    uint32_t low = constant_slot(d, (uint32_t)bits);
    return (lw_value){low, constant_slot(d, (uint32_t)(bits >> 32))};
}

bool lw_is_constant(const lw_decoder *d, lw_value value, uint64_t *bits)
{
    uint32_t slots[] = {value.low, value.high};
    *bits = 0;
    for (uint32_t i = 0; i < 2; i++) {
        const lw_slot_info *info = info_of(d, slots[i]);
        if (info ? !info->constant : slots[i] != LW_SLOT_ZEROS)
            return false;
        *bits |= info ? (uint64_t)info->bits << i * 32 : 0;
    }
    return true;
}

static void note_op(lw_decoder *d, uint32_t block, uint32_t id, bool definitions)
{
    const lw_op *op = &d->module->ops.items[id];
    const lw_operand *operands =
        definitions ? lw_op_results(d->module, op) : lw_op_sources(d->module, op);
    for (uint32_t i = 0; i < (definitions ? op->result_count : op->source_count); i++) {
        lw_live_range *range = operands[i].kind == LW_TEMPORARY ? &d->ranges[operands[i].id] : NULL;
        if (range && definitions) {
            *range = (lw_live_range){
                .value = LW_ZERO, .block = block, .op = id, .last_use = id, .only_address = true};
        } else if (range) {
            range->uses++;
            // The source of a STEER is read by the load or barrier that follows it.
            range->last_use = LW_MAX(range->last_use, id + (op->opcode == LW_OP_STEER));
            range->escapes |= range->block != block || op->opcode == LW_OP_STEER;
            range->only_address &= i == 1 && lw_is_memory_access(op->opcode);
        }
    }
}

void lw_begin_function(lw_decoder *d, const lw_value *parameters)
{
    const lw_function *function = d->function;
    d->ranges = LW_NEW(d->arena, lw_live_range, function->temporaries.count);
    d->free_slots.count = d->aliases.count = 0;
    for (uint32_t i = 0; i < function->temporaries.count; i++)
        d->ranges[i] =
            (lw_live_range){.value = i < function->parameter_count ? parameters[i] : LW_ZERO,
                            .block = LW_NONE,
                            .op = LW_NONE};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t b = 0; b < function->blocks.count; b++) {
            const lw_insn *first = &d->module->insns.items[function->blocks.items[b].first_insn],
                          *last = first + function->blocks.items[b].insn_count - 1;
            for (uint32_t op = first->first_op; op < last->first_op + last->op_count; op++)
                note_op(d, b, op, !pass);
        }
    }
}

uint32_t lw_width_of(const lw_decoder *d, lw_operand operand)
{
    uint32_t width = lw_operand_width(d->module, d->function, operand);
    return width ? width : 32;
}

lw_value lw_read(lw_decoder *d, lw_operand operand)
{
    switch (operand.kind) {
    case LW_CONSTANT:
        return lw_constant_value(d, d->module->constants.items[operand.id].bits);
    case LW_SPECIALISED:
        return lw_constant_value(d, d->module->specialised.items[operand.id].bits);
    case LW_OBJECT:
        return lw_constant_value(d, operand.id);
    case LW_REGISTER:
        return d->registers[operand.id];
    case LW_TEMPORARY:
        return d->ranges[operand.id].value;
    default:
        return LW_ZERO;
    }
}

static uint32_t take_reusable_slot(lw_decoder *d)
{
    uint32_t slot = d->free_slots.count ? LW_POP(d->free_slots) : lw_new_slots(d, 1);
    if (info_of(d, slot))
        info_of(d, slot)->references = 1;
    return slot;
}

static lw_value take_reusable_value(lw_decoder *d, uint32_t width)
{
    lw_value value = {take_reusable_slot(d), LW_SLOT_ZEROS};
    value.high = width > 32 ? take_reusable_slot(d) : value.high;
    return value;
}

// Adds or drops a reference to a value's slots. A slot with none left can be used again.
static void count_reference(lw_decoder *d, lw_value value, bool adds)
{
    uint32_t slots[] = {value.low, value.high};
    for (uint32_t i = 0; i < 2; i++) {
        lw_slot_info *info = info_of(d, slots[i]);
        if (info && info->references && !(adds ? ++info->references : --info->references))
            LW_PUSH(d->arena, d->free_slots, slots[i]);
    }
}

lw_value lw_scratch(lw_decoder *d, uint32_t width)
{
    LW_PUSH(d->arena, d->scratches, take_reusable_value(d, width));
    return LW_LAST(d->scratches);
}

bool lw_is_variable(const lw_decoder *d, uint32_t slot)
{
    return slot >= LW_FIRST_SLOT && slot < d->program->cleared_end;
}

void lw_before_writing(lw_decoder *d, uint32_t slot)
{
    lw_forget_addresses(d, slot);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < d->aliases.count; i++) {
        lw_live_range *range = &d->ranges[d->aliases.items[i]];
        uint32_t *slots[] = {&range->value.low, &range->value.high};
        if (range->last_use < d->op)
            continue;
        d->aliases.items[kept++] = d->aliases.items[i];
        for (uint32_t k = 0; k < 2 && (range->last_use > d->op || !slot); k++) {
            if (slot ? *slots[k] != slot : !lw_is_variable(d, *slots[k]))
                continue;
            lw_value copy = take_reusable_value(d, 32);
            lw_emit_move(d, copy, (lw_value){*slots[k], LW_SLOT_ZEROS},
                         d->writes_all_lanes ? LW_SLOT_ONES : LW_SLOT_LANES);
            *slots[k] = copy.low;
        }
    }
    d->aliases.count = kept;
}

lw_value lw_destination(lw_decoder *d, lw_operand result)
{
    if (result.kind == LW_TEMPORARY) {
        lw_live_range *range = &d->ranges[result.id];
        return range->value = range->escapes ? lw_new_value(d, lw_width_of(d, result))
                                             : take_reusable_value(d, lw_width_of(d, result));
    }
    lw_value value = d->registers[result.id];
    lw_before_writing(d, value.low);
    if (value.high != LW_SLOT_ZEROS)
        lw_before_writing(d, value.high);
    return value;
}

uint32_t lw_mask_for(const lw_decoder *d, lw_operand result)
{
    bool writes_all_lanes = d->writes_all_lanes && (result.kind != LW_REGISTER ||
                                                    d->module->registers.items[result.id].uniform);
    return writes_all_lanes ? LW_SLOT_ONES : LW_SLOT_LANES;
}

void lw_assign(lw_decoder *d, lw_operand result, lw_value value)
{
    uint64_t bits = 0;
    if (result.kind != LW_TEMPORARY ||
        (d->ranges[result.id].escapes && !lw_is_constant(d, value, &bits))) {
        lw_emit_move(d, lw_destination(d, result), value, lw_mask_for(d, result));
        return;
    }
    d->ranges[result.id].value = value;
    count_reference(d, value, true);
    if (lw_is_variable(d, value.low) || lw_is_variable(d, value.high))
        LW_PUSH(d->arena, d->aliases, result.id);
}

void lw_end_op(lw_decoder *d, const lw_op *op)
{
    const lw_operand *operands = lw_op_results(d->module, op);
    for (uint32_t i = 0; i < op->result_count + op->source_count; i++) {
        lw_live_range *range = operands[i].kind == LW_TEMPORARY ? &d->ranges[operands[i].id] : NULL;
        if (!range || range->escapes || range->last_use != d->op)
            continue;
        count_reference(d, range->value, false);
        range->value = LW_ZERO;
    }
    while (d->scratches.count)
        count_reference(d, LW_POP(d->scratches), false);
}

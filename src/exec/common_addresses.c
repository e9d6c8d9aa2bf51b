// Saves work among accesses whose addresses differ only by a constant, as in an unrolled loop over
// a tile. Their common base is computed once. Where their values are skipped, the first of them,
// the leader, is checked and counted for all.
//
// Either holds only until a register in the address is written, or other lanes run.

#include "exec/decoder.h"

void lw_forget_addresses(lw_decoder *d, uint32_t slot)
{
    for (uint32_t i = 0; i < d->bases.count; i++) {
        lw_address_base *base = &d->bases.items[i];
        base->is_current &= slot && slot != base->sources[0] && slot != base->sources[1];
    }
    for (uint32_t i = d->leaders.count; i--;) {
        lw_value address = d->leaders.items[i]->address;
        if (!slot || slot == address.low || slot == address.high)
            d->leaders.items[i] = d->leaders.items[--d->leaders.count];
    }
}

// Whether the result is only an address, with or without a displacement that the next operation
// adds.
static bool makes_base(const lw_decoder *d, const lw_op *op, lw_operand result)
{
    if (result.kind != LW_TEMPORARY || d->ranges[result.id].escapes)
        return false;
    if (d->ranges[result.id].only_address)
        return true;
    if (d->ranges[result.id].uses != 1 || op[1].opcode != LW_OP_IADD)
        return false;
    const lw_operand *terms = lw_op_sources(d->module, op + 1),
                     sum = *lw_op_results(d->module, op + 1);
    return terms[0].kind == LW_TEMPORARY && terms[0].id == result.id &&
           terms[1].kind == LW_CONSTANT && sum.kind == LW_TEMPORARY &&
           d->ranges[sum.id].only_address;
}

static bool is_register_or_constant(const lw_decoder *d, lw_value value)
{
    return lw_is_variable(d, value.low) || lw_is_constant(d, value, &(uint64_t){0});
}

lw_address_base *lw_find_base(lw_decoder *d, const lw_op *op, const lw_value in[2])
{
    lw_operand result = *lw_op_results(d->module, op);
    if (!d->program->is_machine_code || d->program->observed.operands || d->writes_all_lanes ||
        (op->opcode != LW_OP_IMUL && op->opcode != LW_OP_IADD) || lw_width_of(d, result) != 32 ||
        !is_register_or_constant(d, in[0]) || !is_register_or_constant(d, in[1]) ||
        !makes_base(d, op, result))
        return NULL;
    lw_address_base *spare = NULL;
    for (uint32_t i = 0; i < d->bases.count; i++) {
        lw_address_base *base = &d->bases.items[i];
        if (!base->is_current)
            spare = base;
        else if (base->opcode == op->opcode && base->sources[0] == in[0].low &&
                 base->sources[1] == in[1].low)
            return base;
    }
    if (!spare) {
        LW_PUSH(d->arena, d->bases, (lw_address_base){.slot = lw_new_slots(d, 1)});
        spare = &LW_LAST(d->bases);
    }
    lw_forget_addresses(d, spare->slot);
    *spare = (lw_address_base){spare->slot, op->opcode, {in[0].low, in[1].low}, false};
    return spare;
}

// Whether lw_forget_addresses hears of each write to the slot.
static bool is_followed(const lw_decoder *d, uint32_t slot)
{
    for (uint32_t i = 0; i < d->bases.count; i++)
        if (d->bases.items[i].slot == slot)
            return true;
    return slot == LW_SLOT_ZEROS || lw_is_variable(d, slot);
}

static bool differ_only_in_displacement(const lw_access_site *a, const lw_access_site *b)
{
    int64_t move = (int64_t)b->displacement - a->displacement;
    return a->address.low == b->address.low && a->address.high == b->address.high &&
           a->region == b->region && a->generic == b->generic && a->opcode == b->opcode &&
           a->bytes == b->bytes && a->lanes == b->lanes && move % a->alignment == 0 &&
           move == (int32_t)move;
}

bool lw_follow_leader(lw_decoder *d, lw_access_site *site, lw_exec_step step)
{
    if (step.run != d->program->hot->count_access || site->fill ||
        !is_followed(d, site->address.low) || !is_followed(d, site->address.high))
        return false;
    for (uint32_t i = 0; i < d->leaders.count; i++) {
        lw_access_site *leader = d->leaders.items[i];
        if (!differ_only_in_displacement(leader, site))
            continue;
        int32_t move = site->displacement - leader->displacement;
        leader->least_move = LW_MIN(leader->least_move, move);
        leader->most_move = LW_MAX(leader->most_move, move);
        step.insn = d->insn;
        LW_PUSH(d->arena, leader->followers, step);
        return true;
    }
    LW_PUSH(d->arena, d->leaders, site);
    return false;
}

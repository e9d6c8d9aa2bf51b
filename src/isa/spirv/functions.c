// Functions, blocks, calls and branches.
//
// The IR has no phi. Each predecessor writes the incoming value to a register as it ends, and the
// phi copies that register to a temporary, so phis that swap values need no special care.

#include "isa/spirv/reader.h"

#include <string.h>

// Moves the cursor to the function's next instruction; false at its end.
static bool next_in_function(spv_reader *r)
{
    if (r->end >= r->word_count || spv_failed(r))
        return false;
    r->start = r->end;
    r->next = r->start + 1;
    r->end = r->start + (r->words[r->start] >> 16);
    r->opcode = r->words[r->start] & 0xffff;
    r->row.text = NULL;
    return r->opcode != SpvOpFunctionEnd;
}

static uint32_t next_block(spv_reader *r)
{
    const spv_id *label = spv_next_id(r);
    if (label->kind == SPV_LABEL && label->function == r->builder->function_id)
        return label->index;
    spv_fail(r, "names an id that is not a block of this function");
    return 0;
}

static void plan_phi(spv_reader *r)
{
    const spv_type *type = spv_next_type(r);
    uint32_t phi = spv_word(r);
    const spv_slot *slots = spv_slots(r, type, (spv_layout){0});
    lw_map_intern(&r->phi_registers, &phi, sizeof phi, r->module->registers.count);
    for (uint32_t i = 0; slots && i < type->scalars; i++)
        lw_build_register(r->builder, (lw_scalar){.width = slots[i].width});
    spv_id_at(r, phi)->index = (uint32_t)type->scalars;
    while (spv_more(r)) {
        uint32_t value = spv_word(r), from = next_block(r);
        if (!spv_failed(r))
            LW_PUSH(r->scratch, r->moves[from], (spv_move){phi, value});
    }
}

// Branches and phis refer forward, so blocks and phis are numbered before anything is lowered.
static void look_ahead(spv_reader *r)
{
    uint32_t end = r->end;
    while (next_in_function(r)) {
        if (r->opcode != SpvOpLabel)
            continue;
        spv_id *label = spv_claim(r, spv_word(r), SPV_LABEL);
        label->index = r->function->blocks.count;
        label->function = r->builder->function_id;
        lw_build_blocks(r->builder, 1);
    }
    r->moves = LW_NEW(r->scratch, spv_moves, r->function->blocks.count);
    for (r->end = end; next_in_function(r);)
        if (r->opcode == SpvOpPhi)
            plan_phi(r);
    r->end = end;
}

// DXC prefixes the entry point's body, and glslang appends the parameter types.
static const char *source_name(spv_reader *r, const char *name)
{
    if (!name)
        return NULL;
    if (lw_starts_with(name, "src."))
        name += 4;
    return lw_strndup(r->module->arena, name, strcspn(name, "("));
}

void spv_begin_function(spv_reader *r)
{
    spv_next_type(r);
    const spv_id *id = spv_next_id(r);
    if (r->function)
        spv_fail(r, "starts inside another function");
    if (spv_failed(r))
        return;
    lw_build_function_begin(r->builder, id->index);
    r->function = &r->builder->function;
    r->function->name = source_name(r, id->notes.name);
    r->block_index = LW_NONE;
    look_ahead(r);
}

void spv_declare_parameter(spv_reader *r)
{
    r->type = spv_next_type(r);
    r->result = spv_word(r);
    if (!r->function || r->block_index != LW_NONE) {
        spv_fail(r, "is not at the start of a function");
        return;
    }
    const spv_slot *slots = spv_slots(r, r->type, (spv_layout){0});
    lw_operand *scalars = spv_new_scalars(r, r->type->scalars);
    bool is_named = r->type->kind == SPV_SCALAR || r->type->kind == SPV_VECTOR;
    for (uint32_t i = 0; slots && scalars && i < r->type->scalars; i++)
        scalars[i] = lw_build_parameter(r->builder, slots[i].width,
                                        is_named ? spv_id_at(r, r->result)->notes.name : NULL);
    spv_define(r, scalars, r->type->scalars);
}

static void close_block(spv_reader *r)
{
    if (!r->block)
        return;
    // An instruction that we do not know may be one that ends the invocation.
    if (r->block->insn_count && LW_LAST(r->module->insns).op_count &&
        LW_LAST(r->module->ops).opcode == LW_OP_UNKNOWN)
        lw_build_op(r->builder, (lw_op){.opcode = LW_OP_EXIT}, NULL, NULL);
    else
        spv_fail(r, "follows a block that has no terminator");
    r->block = NULL;
}

void spv_end_function(spv_reader *r)
{
    close_block(r);
    if (!r->function)
        spv_fail(r, "ends no function");
    lw_build_function_end(r->builder);
    r->function = NULL;
    r->location = (lw_location){0};
}

// Only the copies of the source that Slang compiles have stand-ins. A method's name follows its
// type's.
static bool is_stand_in(const spv_reader *r, const char *name, const char *stand_in)
{
    return r->options->direct3d && r->from_slang && name && strstr(name, stand_in);
}

void lw_spirv_describe_text(lw_insn *insn)
{
    if (lw_starts_with(insn->display_text, "OpAtomic"))
        insn->properties |= LW_INSN_SPIRV_ATOMIC;
}

void spv_begin_insn(spv_reader *r)
{
    lw_insn insn = {.display_text = r->row.text, .address = r->start * 4, .location = r->location};
    if (insn.display_text)
        lw_spirv_describe_text(&insn);
    if (is_stand_in(r, r->function->name, LW_SPIRV_COUNTER_FUNCTION))
        insn.location = (lw_location){0};
    if (r->result)
        insn.name = spv_id_at(r, r->result)->notes.name;
    if (insn.name && lw_starts_with(insn.name, "__"))
        insn.name = NULL;
    lw_build_insn(r->builder, r->block, insn);
}

static void initialise_globals(spv_reader *r)
{
    bool is_entry = false;
    for (uint32_t i = 0; i < r->module->entries.count; i++)
        is_entry |= r->module->entries.items[i].function == r->builder->function_id;
    if (!is_entry || !r->initialisers.count)
        return;
    r->result = 0;
    spv_begin_insn(r);
    for (uint32_t i = 0; i < r->initialisers.count; i++) {
        const spv_value *initial = spv_value_at(r, r->initialisers.items[i].value);
        spv_store(r, spv_value_at(r, r->initialisers.items[i].target), initial->type,
                  initial->scalars);
    }
}

void spv_begin_block(spv_reader *r)
{
    close_block(r);
    if (!r->function) {
        spv_fail(r, "is outside any function");
        return;
    }
    r->block_index = next_block(r);
    if (spv_failed(r))
        return;
    r->block = &r->function->blocks.items[r->block_index];
    if (r->block_index == 0)
        initialise_globals(r);
}

void spv_lower_merge(spv_reader *r)
{
    r->block->merge = next_block(r);
    bool loop = r->opcode == SpvOpLoopMerge;
    if (loop)
        next_block(r);
    uint32_t control = spv_word(r);
    spv_skip_rest(r); // the parameters of the hints
    if (loop) {
        r->block->flags |= LW_LOOP_HEADER;
        r->block->flags |= control & SpvLoopControlUnrollMask ? LW_UNROLL : 0;
        r->block->flags |= control & SpvLoopControlDontUnrollMask ? LW_DONT_UNROLL : 0;
    } else {
        r->block->flags |= control & SpvSelectionControlFlattenMask ? LW_FLATTEN : 0;
        r->block->flags |= control & SpvSelectionControlDontFlattenMask ? LW_DONT_FLATTEN : 0;
    }
}

static lw_operand phi_register(const spv_reader *r, uint32_t phi, uint32_t scalar)
{
    return lw_operand_of(LW_REGISTER, lw_map_get(&r->phi_registers, &phi, sizeof phi) + scalar);
}

void spv_lower_phi(spv_reader *r)
{
    lw_operand *scalars = spv_new_scalars(r, r->type->scalars);
    if (spv_id_at(r, r->result)->index != r->type->scalars)
        spv_fail(r, "defines id %u a second time", r->result);
    for (uint32_t i = 0; !spv_failed(r) && i < r->type->scalars; i++) {
        lw_operand incoming = phi_register(r, r->result, i);
        scalars[i] = spv_convert(r, LW_OP_MOV, incoming, spv_width(r, incoming));
    }
    spv_define(r, scalars, r->type->scalars);
    spv_skip_rest(r); // plan_phi has read them
}

static void feed_phis(spv_reader *r)
{
    const spv_moves *moves = &r->moves[r->block_index];
    for (uint32_t m = 0; m < moves->count; m++) {
        const spv_value *value = spv_value_at(r, moves->items[m].value);
        if (value->count != spv_id_at(r, moves->items[m].target)->index)
            spv_fail(r, "hands a phi a value of the wrong type");
        for (uint32_t i = 0; spv_new_scalars(r, 1) && i < value->count; i++)
            lw_build_move(r->builder, phi_register(r, moves->items[m].target, i),
                          value->scalars[i]);
    }
}

void spv_lower_call(spv_reader *r)
{
    const spv_id *callee = spv_next_id(r);
    if (callee->kind != SPV_FUNCTION)
        spv_fail(r, "calls an id that is not a function");
    if (callee->notes.name && lw_starts_with(callee->notes.name, LW_SPIRV_MARK_FUNCTION)) {
        r->row.op = LW_OP_MARK;
        r->row.shape = "v";
        spv_lower_each(r);
        return;
    }
    lw_operands sources = {0};
    LW_PUSH(r->scratch, sources, lw_operand_of(LW_FUNCTION, callee->index));
    while (spv_more(r))
        spv_gather(r, &sources, spv_next_value(r));
    spv_emit_result(r, (lw_op){.opcode = LW_OP_CALL}, &sources);
}

static void add_target(spv_reader *r, lw_operands *sources)
{
    LW_PUSH(r->scratch, *sources, lw_operand_of(LW_BLOCK, next_block(r)));
}

static void add_cases(spv_reader *r, lw_operands *sources)
{
    uint32_t width = spv_value_at(r, r->words[r->start + 1])->type->width;
    while (spv_more(r)) {
        uint64_t value = spv_word(r);
        if (width > 32)
            value |= (uint64_t)spv_word(r) << 32;
        LW_PUSH(r->scratch, *sources, lw_build_constant(r->builder, value, LW_MAX(width, 1)));
        add_target(r, sources);
    }
}

// Shape: the values that are returned, or that the invocation's end consumes.
void spv_lower_terminator(spv_reader *r)
{
    lw_opcode opcode = r->row.op;
    lw_operands sources = {0};
    for (const char *c = r->row.shape; *c; c++)
        spv_gather(r, &sources, spv_next_value(r));
    if (opcode == LW_OP_EXIT && sources.count) {
        spv_emit_result(r, (lw_op){.opcode = LW_OP_EFFECT}, &sources);
        sources.count = 0;
    }
    if (opcode == LW_OP_BRANCH || opcode == LW_OP_SWITCH)
        LW_PUSH(r->scratch, sources, spv_next_scalar(r));
    if (opcode == LW_OP_BRANCH || opcode == LW_OP_SWITCH || opcode == LW_OP_JUMP)
        add_target(r, &sources);
    if (opcode == LW_OP_BRANCH) {
        add_target(r, &sources);
        spv_skip_rest(r); // the weights
    }
    if (opcode == LW_OP_SWITCH && spv_more(r))
        add_cases(r, &sources);
    feed_phis(r);
    spv_emit_result(r, (lw_op){.opcode = opcode}, &sources);
    r->block = NULL;
}

// Builds a module's declarations and code for the readers.

#include "ir/builder.h"

lw_ir_builder *lw_ir_builder_new(lw_arena *arena, lw_arena *scratch)
{
    lw_ir_builder *b = LW_NEW(scratch, lw_ir_builder, 1);
    b->module = LW_NEW(arena, lw_module, 1);
    b->module->arena = arena;
    // The list is never NULL, so that an operation with no operands still has a place in it.
    b->module->operands.items = lw_alloc(arena, 0, 1);
    b->function_id = LW_NONE;
    b->constant_ids.arena = b->file_ids.arena = b->call_site_ids.arena = scratch;
    return b;
}

static lw_operand intern_constant(lw_ir_builder *b, uint64_t bits, uint32_t width)
{
    lw_module *module = b->module;
    uint64_t key[] = {lw_truncate(bits, width), width};
    uint32_t id = lw_map_intern(&b->constant_ids, key, sizeof key, module->constants.count);
    if (id == module->constants.count)
        LW_PUSH(module->arena, module->constants, (lw_scalar){.bits = key[0], .width = width});
    return lw_operand_of(LW_CONSTANT, id);
}

lw_operand lw_build_constant(lw_ir_builder *b, uint64_t bits, uint32_t width)
{
    if (bits >= LW_SMALL_CONSTANTS || (width != 1 && width != 32))
        return intern_constant(b, bits, width);
    lw_operand *cached = &b->small_constants[width == 32][bits];
    if (cached->kind == LW_UNDEFINED)
        *cached = intern_constant(b, bits, width);
    return *cached;
}

lw_operand lw_build_specialised(lw_ir_builder *b, lw_scalar default_value)
{
    LW_PUSH(b->module->arena, b->module->specialised, default_value);
    return lw_operand_of(LW_SPECIALISED, b->module->specialised.count - 1);
}

lw_operand lw_build_register(lw_ir_builder *b, lw_scalar declaration)
{
    LW_PUSH(b->module->arena, b->module->registers, declaration);
    return lw_operand_of(LW_REGISTER, b->module->registers.count - 1);
}

lw_operand lw_build_object(lw_ir_builder *b, lw_object object)
{
    LW_PUSH(b->module->arena, b->module->objects, object);
    return lw_operand_of(LW_OBJECT, b->module->objects.count - 1);
}

lw_object lw_unbound_object(const char *name, lw_space space, lw_origin origin, uint32_t flags)
{
    return (lw_object){.name = name,
                       .space = space,
                       .origin = origin,
                       .flags = flags,
                       .set = LW_NONE,
                       .binding = LW_NONE,
                       .function = LW_NONE};
}

uint32_t lw_find_built_file(const lw_ir_builder *b, lw_bytes key)
{
    return lw_map_get(&b->file_ids, key.data, key.size);
}

uint32_t lw_build_file(lw_ir_builder *b, lw_bytes key, lw_file file)
{
    lw_map_intern(&b->file_ids, key.data, key.size, b->module->files.count);
    LW_PUSH(b->module->arena, b->module->files, file);
    return b->module->files.count - 1;
}

uint32_t lw_build_call_site(lw_ir_builder *b, lw_location call)
{
    lw_module *module = b->module;
    uint32_t number =
        lw_map_intern(&b->call_site_ids, &call, sizeof call, module->call_sites.count + 1);
    if (number > module->call_sites.count)
        LW_PUSH(module->arena, module->call_sites, call);
    return number;
}

void lw_build_entry(lw_ir_builder *b, lw_entry entry)
{
    LW_PUSH(b->module->arena, b->module->entries, entry);
}

uint32_t lw_declare_function(lw_ir_builder *b, uint32_t parameters)
{
    lw_function function = {.parameter_count = parameters};
    for (uint32_t i = 0; i < parameters; i++)
        LW_PUSH(b->module->arena, function.temporaries, (lw_temporary){.width = 32});
    LW_PUSH(b->module->arena, b->module->functions, function);
    return b->module->functions.count - 1;
}

void lw_build_function_begin(lw_ir_builder *b, uint32_t id)
{
    b->function = b->module->functions.items[id];
    b->function_id = id;
}

void lw_build_function_end(lw_ir_builder *b)
{
    if (b->function_id != LW_NONE)
        b->module->functions.items[b->function_id] = b->function;
    b->function_id = LW_NONE;
}

lw_operand lw_build_parameter(lw_ir_builder *b, uint32_t width, const char *name)
{
    lw_operand parameter = lw_build_temporary(b, width);
    LW_LAST(b->function.temporaries).name = name;
    b->function.parameter_count++;
    return parameter;
}

lw_operand lw_build_temporary(lw_ir_builder *b, uint32_t width)
{
    LW_PUSH(b->module->arena, b->function.temporaries, (lw_temporary){.width = width});
    return lw_operand_of(LW_TEMPORARY, b->function.temporaries.count - 1);
}

lw_block *lw_build_blocks(lw_ir_builder *b, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        LW_PUSH(b->module->arena, b->function.blocks, (lw_block){.merge = LW_NONE});
    return b->function.blocks.items + b->function.blocks.count - count;
}

void lw_build_insn(lw_ir_builder *b, lw_block *block, lw_insn insn)
{
    lw_module *module = b->module;
    if (!block->insn_count++)
        block->first_insn = module->insns.count;
    insn.first_op = module->ops.count;
    insn.op_count = 0;
    LW_PUSH(module->arena, module->insns, insn);
}

void lw_build_op(lw_ir_builder *b, lw_op op, const lw_operand *results, const lw_operand *sources)
{
    lw_module *module = b->module;
    op.first_operand = module->operands.count;
    for (uint32_t i = 0; i < op.result_count; i++)
        LW_PUSH(module->arena, module->operands, results[i]);
    for (uint32_t i = 0; i < op.source_count; i++)
        LW_PUSH(module->arena, module->operands, sources[i]);
    LW_PUSH(module->arena, module->ops, op);
    LW_LAST(module->insns).op_count++;
}

lw_operand lw_build_value(lw_ir_builder *b, lw_op op, uint32_t width, const lw_operand *sources)
{
    lw_operand result = lw_build_temporary(b, width);
    op.result_count = 1;
    lw_build_op(b, op, &result, sources);
    return result;
}

// The source that `opcode` gives back when source `i` is the constant `bits`, or LW_NONE.
static uint32_t identity_of(lw_opcode opcode, uint32_t width, uint32_t i, uint64_t bits)
{
    uint64_t ones = lw_truncate(UINT64_MAX, width);
    uint32_t other = !i;
    switch (opcode) {
    case LW_OP_IADD:
    case LW_OP_XOR:
        return bits == 0 ? other : LW_NONE;
    case LW_OP_OR:
        if (bits == 0)
            return other;
        return bits == ones ? i : LW_NONE;
    case LW_OP_AND:
        if (bits == 0)
            return i;
        return bits == ones ? other : LW_NONE;
    case LW_OP_IMUL:
        if (bits == 0)
            return i;
        return bits == 1 ? other : LW_NONE;
    case LW_OP_UMULH:
    case LW_OP_SMULH:
        return bits == 0 ? i : LW_NONE;
    case LW_OP_ISUB:
        return i == 1 && bits == 0 ? 0 : LW_NONE;
    case LW_OP_SHL:
    case LW_OP_SHR:
    case LW_OP_SAR:
        return bits == 0 ? 0 : LW_NONE;
    case LW_OP_SELECT:
        if (i != 0)
            return LW_NONE;
        return bits ? 1 : 2;
    default:
        return LW_NONE;
    }
}

lw_operand lw_build_folded(lw_ir_builder *b, lw_opcode opcode, uint32_t width,
                           const lw_operand sources[3])
{
    uint32_t count = (uint32_t)lw_opcodes[opcode].sources, known = 0;
    uint64_t bits[3] = {0}, result = 0;
    for (uint32_t i = 0; i < count && i < 3; i++) {
        if (sources[i].kind != LW_CONSTANT)
            continue;
        bits[i] = b->module->constants.items[sources[i].id].bits;
        uint32_t same = identity_of(opcode, width, i, bits[i]);
        if (same != LW_NONE)
            return sources[same];
        known++;
    }
    if (count && known == count &&
        lw_evaluate(opcode, width, lw_built_width(b, sources[0]), bits, &result))
        return lw_build_constant(b, result, width);
    return lw_build_value(b, (lw_op){.opcode = opcode, .source_count = count}, width, sources);
}

void lw_build_move(lw_ir_builder *b, lw_operand to, lw_operand from)
{
    lw_build_op(b, (lw_op){.opcode = LW_OP_MOV, .result_count = 1, .source_count = 1}, &to, &from);
}

void lw_build_final_move(lw_ir_builder *b, lw_operand to, lw_operand from)
{
    lw_module *module = b->module;
    if (from.kind == LW_TEMPORARY && LW_LAST(module->insns).op_count &&
        LW_LAST(module->ops).result_count == 1) {
        lw_operand *result = &module->operands.items[LW_LAST(module->ops).first_operand];
        if (result->kind == LW_TEMPORARY && result->id == from.id) {
            *result = to;
            if (from.id + 1U == b->function.temporaries.count)
                b->function.temporaries.count--;
            return;
        }
    }
    lw_build_move(b, to, from);
}

void lw_restart_insn(lw_ir_builder *b)
{
    lw_insn *insn = &LW_LAST(b->module->insns);
    b->module->ops.count = insn->first_op;
    insn->op_count = 0;
    insn->role = LW_ROLE_NONE;
    insn->gloss = NULL;
}

void lw_discard_code(lw_ir_builder *b)
{
    b->module->insns.count = b->module->ops.count = b->module->operands.count = 0;
    b->function.temporaries.count = 0;
}

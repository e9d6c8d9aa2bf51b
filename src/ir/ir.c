// The IR's tables of names, and questions about a finished module.

#include "ir/ir.h"

#include <stdlib.h>
#include <string.h>

const lw_opcode_info lw_opcodes[LW_OPCODE_COUNT] = {
#define LW_ALU(name, text, sources, cost, result)                                                  \
    {text, sources, cost, LW_VARIES_WITH_SOURCES, false, true, false},
#define LW_FPU(name, text, sources, cost, result)                                                  \
    {text, sources, cost, LW_VARIES_WITH_SOURCES, false, true, true},
#define LW_OP(name, text, sources, cost, variation, effect)                                        \
    {text, sources, cost, variation, effect, false, false},
#include "ir/ops.def"
};

const char *const lw_origin_names[LW_ORIGIN_COUNT] = {
#define LW_ORIGIN(name, text, ...) text,
#include "ir/origins.def"
};

const char *const lw_method_names[LW_METHOD_COUNT] = {
#define LW_METHOD(name, text) text,
#include "ir/methods.def"
};

const char *const lw_space_names[LW_SPACE_COUNT] = {
    "private", "output", "input", "constant", "global", "shared", "stage", "descriptor", "generic",
};

const char *const lw_stage_names[LW_STAGE_COUNT] = {
    "compute", "vertex",        "hull",         "domain", "geometry",   "pixel", "amplification",
    "mesh",    "raygeneration", "intersection", "anyhit", "closesthit", "miss",  "callable",
};

lw_op_family lw_op_family_of(const lw_op *op)
{
    switch (op->opcode) {
    case LW_OP_ELEMENT:
    case LW_OP_DESCRIPTOR:
        return LW_FAMILY_ARRAY;
    case LW_OP_LOAD:
    case LW_OP_STORE:
    case LW_OP_ATOMIC:
        return LW_FAMILY_ACCESS;
    case LW_OP_IMAGE_READ:
    case LW_OP_IMAGE_WRITE:
        return LW_FAMILY_IMAGE;
    case LW_OP_MATRIX:
        return op->method == LW_METHOD_TMEM_LOAD ? LW_FAMILY_TENSOR_MEMORY : LW_FAMILY_MATRIX;
    case LW_OP_VOTE_EQUAL:
        return LW_FAMILY_WAVE;
    default:
        break;
    }
    switch (op->method) {
    case LW_METHOD_TEXEL_OFFSET:
        return LW_FAMILY_IMAGE;
    case LW_METHOD_BALLOT:
    case LW_METHOD_MATCH:
    case LW_METHOD_REDUCE:
    case LW_METHOD_INCLUSIVE:
    case LW_METHOD_EXCLUSIVE:
    case LW_METHOD_RELATIVE:
        return LW_FAMILY_WAVE;
    case LW_METHOD_EXPECT:
    case LW_METHOD_MEET:
    case LW_METHOD_ABANDON:
    case LW_METHOD_SAVE:
    case LW_METHOD_RESTORE:
        return LW_FAMILY_CONVERGENCE;
    case LW_METHOD_FILL:
        return LW_FAMILY_FILL;
    case LW_METHOD_COPY_IN:
    case LW_METHOD_COPY_ACROSS:
    case LW_METHOD_COPY_OUT:
    case LW_METHOD_TENSOR_IN:
    case LW_METHOD_TENSOR_OUT:
    case LW_METHOD_REMOTE_STORE:
    case LW_METHOD_NEXT_WORK:
        return LW_FAMILY_COPY;
    case LW_METHOD_TMEM_ALLOCATE:
    case LW_METHOD_TMEM_STORE:
    case LW_METHOD_TMEM_COPY:
        return LW_FAMILY_TENSOR_MEMORY;
    case LW_METHOD_TMEM_PRODUCT:
        return LW_FAMILY_MATRIX;
    default:
        return LW_FAMILY_NONE;
    }
}

uint32_t lw_operand_width(const lw_module *module, const lw_function *function, lw_operand operand)
{
    switch (operand.kind) {
    case LW_CONSTANT:
        return module->constants.items[operand.id].width;
    case LW_SPECIALISED:
        return module->specialised.items[operand.id].width;
    case LW_REGISTER:
        return module->registers.items[operand.id].width;
    case LW_TEMPORARY:
        return function->temporaries.items[operand.id].width;
    case LW_OBJECT:
        return LW_HANDLE_WIDTH;
    default:
        return 0;
    }
}

const lw_op *lw_block_terminator(const lw_module *module, const lw_block *block)
{
    const lw_insn *last = &module->insns.items[block->first_insn + block->insn_count - 1];
    return &module->ops.items[last->first_op + last->op_count - 1];
}

// The readers lower one function at a time, and its blocks in order.
const lw_op *lw_function_ops(const lw_module *module, const lw_function *function, bool end)
{
    if (!function->blocks.count)
        return module->ops.items;
    return end ? lw_block_terminator(module, &LW_LAST(function->blocks)) + 1
               : module->ops.items +
                     module->insns.items[function->blocks.items[0].first_insn].first_op;
}

lw_tree lw_function_tree(lw_arena *arena, const lw_module *module, const lw_function *function)
{
    lw_ids *successors = LW_NEW(arena, lw_ids, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const lw_op *end = lw_block_terminator(module, &function->blocks.items[b]);
        const lw_operand *sources = lw_op_sources(module, end);
        for (uint32_t i = 0; i < end->source_count; i++)
            if (sources[i].kind == LW_BLOCK)
                LW_PUSH(arena, successors[b], sources[i].id);
    }
    return lw_dominator_tree(arena, successors, function->blocks.count, 0);
}

bool lw_op_only_computes(const lw_module *module, const lw_op *op)
{
    if (op->opcode != LW_OP_LOAD)
        return lw_opcodes[op->opcode].alu || op->opcode == LW_OP_PURE || op->opcode == LW_OP_STEER;
    const lw_operand *address = lw_op_sources(module, op);
    return address[0].kind == LW_OBJECT &&
           module->objects.items[address[0].id].flags & LW_READ_ONLY &&
           address[1].kind == LW_CONSTANT;
}

lw_location lw_user_code_location(const lw_module *module, lw_location location)
{
    lw_location at = location;
    while (at.line && module->files.items[at.file].system) {
        if (!at.inlined_at)
            return location;
        at = module->call_sites.items[at.inlined_at - 1];
    }
    return at;
}

lw_location lw_first_own_location(const lw_module *module)
{
    for (uint32_t i = 0; i < module->insns.count; i++)
        if (module->insns.items[i].location.line && !module->insns.items[i].location.inlined_at)
            return module->insns.items[i].location;
    return (lw_location){0};
}

const char *lw_declared_name(const lw_object *object)
{
    return object->name && *object->name ? object->name : object->type_name;
}

const lw_field *lw_object_field(const lw_object *object, uint64_t offset)
{
    for (uint32_t i = 0; i < object->fields.count; i++)
        if (offset - object->fields.items[i].offset < object->fields.items[i].size)
            return &object->fields.items[i];
    return NULL;
}

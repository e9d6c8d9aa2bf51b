// Finds which of a shader's objects an entry point uses, and which bytes of its constants it reads.

#include "launch/binder.h"

#include <string.h>

// The bytes that an offset computed at run time can lead to.
typedef struct byte_range {
    uint64_t start, end; // both 0 if they are not known
} byte_range;

// A flag for each function that the entry point can call.
static bool *find_functions(lw_arena *arena, const lw_module *module, const lw_entry *entry)
{
    bool *reached = LW_NEW(arena, bool, module->functions.count);
    lw_ids work = {0};
    LW_PUSH(arena, work, entry->function);
    while (work.count) {
        const lw_function *function = &module->functions.items[LW_POP(work)];
        if (reached[function - module->functions.items])
            continue;
        reached[function - module->functions.items] = true;
        for (const lw_op *op = lw_function_ops(module, function, false);
             op < lw_function_ops(module, function, true); op++)
            if (op->opcode == LW_OP_CALL)
                LW_PUSH(arena, work, lw_op_sources(module, op)->id);
    }
    return reached;
}

// An offset stays within the first array that is indexed on the way to it.
static void follow_offset(const lw_module *module, const lw_op *op, byte_range *ranges)
{
    lw_operand result = *lw_op_results(module, op), base = *lw_op_sources(module, op);
    if (result.kind != LW_TEMPORARY)
        return;
    if (base.kind == LW_TEMPORARY) {
        ranges[result.id] = ranges[base.id];
    } else if (base.kind == LW_CONSTANT && op->opcode == LW_OP_ELEMENT && op->array.length) {
        uint64_t start = module->constants.items[base.id].bits;
        ranges[result.id] =
            (byte_range){start, start + (uint64_t)op->array.length * op->array.stride};
    }
}

// Any use but a load could lead to all of the object.
static byte_range bytes_read(const lw_module *module, const lw_function *function, const lw_op *op,
                             const byte_range *ranges)
{
    lw_operand offset = op->opcode == LW_OP_LOAD ? lw_op_sources(module, op)[1] : (lw_operand){0};
    if (offset.kind == LW_TEMPORARY && ranges[offset.id].end)
        return ranges[offset.id];
    if (offset.kind != LW_CONSTANT)
        return (byte_range){0, LW_CONSTANT_BYTES};
    uint64_t start = module->constants.items[offset.id].bits,
             each = lw_width_bytes(lw_operand_width(module, function, *lw_op_results(module, op)));
    return (byte_range){start, start + each * op->result_count};
}

// Returns whether the function asks for a length through a handle that is chosen at run time.
static bool note_uses(lw_arena *arena, const lw_module *module, const lw_function *function,
                      lw_usage *uses)
{
    byte_range *ranges = LW_NEW(arena, byte_range, function->temporaries.count);
    bool asks_any_length = false;
    for (const lw_op *op = lw_function_ops(module, function, false);
         op < lw_function_ops(module, function, true); op++) {
        const lw_operand *sources = lw_op_sources(module, op);
        asks_any_length |= op->method == LW_METHOD_LENGTH && sources->kind != LW_OBJECT;
        if (op->opcode == LW_OP_ELEMENT ||
            (op->opcode == LW_OP_IADD && op->flags & LW_ADDS_OFFSETS))
            follow_offset(module, op, ranges);
        for (uint32_t i = 0; i < op->source_count; i++) {
            if (sources[i].kind != LW_OBJECT)
                continue;
            const lw_object *object = &module->objects.items[sources[i].id];
            lw_usage *use = &uses[sources[i].id];
            use->used = true;
            use->asks_length |= op->method == LW_METHOD_LENGTH;
            if (object->space != LW_SPACE_CONSTANT || !object->fields.count)
                continue;
            use->read = use->read ? use->read : LW_NEW(arena, bool, LW_CONSTANT_BYTES);
            byte_range bytes = bytes_read(module, function, op, ranges);
            if (bytes.start < LW_MIN(bytes.end, LW_CONSTANT_BYTES))
                memset(use->read + bytes.start, true,
                       LW_MIN(bytes.end, LW_CONSTANT_BYTES) - bytes.start);
        }
    }
    return asks_any_length;
}

const lw_usage *lw_find_usage(lw_arena *arena, const lw_module *module, const lw_entry *entry)
{
    const bool *reached = find_functions(arena, module, entry);
    lw_usage *uses = LW_NEW(arena, lw_usage, module->objects.count);
    bool asks_any_length = false;
    for (uint32_t f = 0; f < module->functions.count; f++)
        if (reached[f] && module->functions.items[f].blocks.count)
            asks_any_length |= note_uses(arena, module, &module->functions.items[f], uses);
    for (uint32_t i = 0; i < module->objects.count; i++)
        uses[i].asks_length |= asks_any_length;
    return uses;
}

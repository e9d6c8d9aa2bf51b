// Images, wave operations, barriers, rays, and instructions that we do not know.

#include "isa/spirv/reader.h"

#include <string.h>

void spv_lower_sampled_image(spv_reader *r)
{
    const spv_value *image = spv_next_value(r);
    lw_operand handles[] = {image->scalars[0], image->scalars[0]};
    if (r->opcode == SpvOpSampledImage)
        handles[1] = spv_next_scalar(r);
    spv_value *result = spv_define(r, lw_copy(r->scratch, handles, 2, sizeof *handles),
                                   r->opcode == SpvOpSampledImage ? 2 : 1);
    result->name = image->name;
    result->subscripts = image->subscripts;
}

// A subpass input is read at the pixel's own position, though its coordinates are constant.
static lw_operand own_pixel(spv_reader *r, const char *name)
{
    lw_object pixel = {.name = name,
                       .space = LW_SPACE_INPUT,
                       .origin = LW_ORIGIN_PIXEL,
                       .flags = LW_READ_ONLY,
                       .set = LW_NONE,
                       .binding = LW_NONE,
                       .function = LW_NONE};
    LW_PUSH(r->module->arena, r->module->objects, pixel);
    lw_operand address[] = {lw_operand_of(LW_OBJECT, r->module->objects.count - 1),
                            spv_constant(r, 0, 32)};
    return spv_op(r, (lw_op){.opcode = LW_OP_LOAD, .space = LW_SPACE_INPUT, .source_count = 2}, 32,
                  address);
}

// Vulkan heeds NonUniform only on an image instruction's own operand. The IR shows that it is there
// by a mark within the instruction.
static lw_operand operand_handle(spv_reader *r, const spv_value *image, uint32_t which)
{
    if (!image->marked || r->options->direct3d)
        return image->scalars[which];
    return spv_convert(r, LW_OP_MARK, image->scalars[which], LW_HANDLE_WIDTH);
}

// Shape: `d` if it takes derivatives; `v` if one more value precedes the mask of image operands.
void spv_lower_image(spv_reader *r)
{
    const spv_value *image = spv_next_value(r), *coordinates = spv_next_value(r);
    bool sampled = image->type->kind == SPV_SAMPLED_IMAGE;
    const spv_type *type = sampled ? image->type->element : image->type;
    if (type->kind != SPV_HANDLE)
        spv_fail(r, "has an operand that should be an image");
    if (spv_failed(r))
        return;

    lw_operands sources = {0};
    LW_PUSH(r->scratch, sources, operand_handle(r, image, 0));
    LW_PUSH(r->scratch, sources, operand_handle(r, image, sampled));
    spv_gather(r, &sources, coordinates);
    if (strchr(r->row.shape, 'v'))
        spv_gather(r, &sources, spv_next_value(r));
    // The mask's operands follow in the order of its bits, and a gradient has two.
    uint32_t mask = spv_more(r) ? spv_word(r) : 0, offset = 0,
             before_offset =
                 (uint32_t)__builtin_popcount(mask & 7) + !!(mask & SpvImageOperandsGradMask);
    for (uint32_t i = 0; spv_more(r); i++) {
        if (i == before_offset &&
            mask & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask))
            offset = sources.count;
        spv_gather(r, &sources, spv_next_value(r));
    }
    if (type->dimension == SpvDimSubpassData)
        LW_PUSH(r->scratch, sources, own_pixel(r, image->name));

    lw_op op = {.opcode = r->row.op,
                .method = mask & (SpvImageOperandsConstOffsetsMask | SpvImageOperandsSampleMask)
                              ? LW_METHOD_NONE
                              : r->row.method,
                .space = LW_SPACE_DESCRIPTOR,
                .stride = offset,
                .count = coordinates->count,
                .name = image->name,
                .subscript = image->subscripts};
    op.flags |= strchr(r->row.shape, 'd') ? LW_IMPLICIT_LOD : 0;
    op.flags |= type->dimension == SpvDimBuffer ? LW_TEXEL_BUFFER : 0;
    op.flags |= type->storage_image ? LW_WRITABLE : 0;
    spv_emit_result(r, op, &sources);
}

// Reductions and scans. The row's operation is the one for a reduction over the whole wave.
void spv_lower_group(spv_reader *r)
{
    spv_word(r);
    uint32_t operation = spv_word(r);
    if (operation == SpvGroupOperationClusteredReduce) {
        uint32_t value = r->next;
        spv_word(r);
        uint32_t size = spv_next_constant(r);
        r->next = value;
        r->row.number = size;
        // A cluster of 32 or more is the whole wave on some machines only.
        r->row.op = size >= 32 ? LW_OP_UNKNOWN : size >= 4 ? LW_OP_QUAD_PICK : LW_OP_PURE;
    } else if (operation != SpvGroupOperationReduce) {
        r->row.op = LW_OP_SCAN;
        // Each kind of reduction is followed by its two scans among the methods.
        r->row.method = operation <= SpvGroupOperationExclusiveScan ? r->row.method + operation
                                                                    : LW_METHOD_NONE;
    }
    r->row.shape = "v";
    if (r->opcode == SpvOpGroupNonUniformBallotBitCount)
        spv_lower_whole(r);
    else
        spv_lower_each(r);
}

// A vector gets one answer, though DXC has asked for one per component.
void spv_lower_all_equal(spv_reader *r)
{
    uint32_t start = r->next;
    if (*r->row.shape == '-')
        spv_word(r);
    const spv_type *type = spv_next_value(r)->type;
    r->row.number = type->real ? type->width : 0;
    r->next = start;
    (r->type->scalars > 1 ? spv_lower_each : spv_lower_whole)(r);
}

// The size of a cluster may follow the scope, the value and the distance.
void spv_lower_rotate(spv_reader *r)
{
    uint32_t start = r->next;
    for (int i = 0; i < 3; i++)
        spv_word(r);
    r->row.number = spv_more(r) ? spv_next_constant(r) : 0;
    r->next = start;
    spv_lower_each(r);
}

void spv_lower_barrier(spv_reader *r)
{
    bool whole_group = spv_next_constant(r) == SpvScopeWorkgroup;
    spv_emit_result(r,
                    (lw_op){.opcode = whole_group ? LW_OP_BARRIER : LW_OP_EFFECT,
                            .method = whole_group ? LW_METHOD_NONE : LW_METHOD_NOTHING},
                    &(lw_operands){0});
}

// The shaders that a ray runs rewrite its payload. The NV forms name it by location, and then
// every payload is taken as rewritten.
void spv_lower_trace(spv_reader *r)
{
    lw_operands sources = {0};
    const spv_value *last = NULL;
    do {
        last = spv_next_value(r);
        spv_gather(r, &sources, last);
    } while (spv_more(r));
    spv_emit_result(r, (lw_op){.opcode = LW_OP_TRACE}, &sources);
    if (last->type->kind == SPV_POINTER)
        spv_overwrite(r, last, LW_OP_RAY_RESULT);
    for (uint32_t i = 0; last->type->kind != SPV_POINTER && i < r->payloads.count; i++)
        spv_overwrite(r, spv_value_at(r, r->payloads.items[i]), LW_OP_RAY_RESULT);
}

// Any word that names a value counts as a source, which keeps that value alive. The results are
// unknown, and so is any local variable that the instruction was given.
void spv_lower_unknown(spv_reader *r)
{
    lw_operands sources = {0};
    while (spv_more(r)) {
        uint32_t word = spv_word(r);
        const spv_id *id = word < r->bound ? r->ids[word] : NULL;
        if (!id || id->kind != SPV_VALUE ||
            (id->value.function != LW_NONE && id->value.function != r->function_index))
            continue;
        spv_gather(r, &sources, &id->value);
        if (id->value.type->kind == SPV_POINTER &&
            spv_space_of(id->value.type->storage) <= LW_SPACE_OUTPUT)
            spv_overwrite(r, &id->value, LW_OP_UNKNOWN);
    }
    spv_emit_result(r, (lw_op){.opcode = LW_OP_UNKNOWN}, &sources);
}

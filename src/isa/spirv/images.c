// Reads and writes of images, with their image operands.

#include "isa/spirv/reader.h"

#include <string.h>

// A subpass input is read at the pixel's own position, though its coordinates are constant.
static lw_operand own_pixel(spv_reader *r, const char *name)
{
    lw_object pixel = lw_unbound_object(name, LW_SPACE_INPUT, LW_ORIGIN_PIXEL, LW_READ_ONLY);
    lw_operand address[] = {lw_build_object(r->builder, pixel),
                            lw_build_constant(r->builder, 0, 32)};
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

// A run takes floats of 32 bits, and integers of `width`.
static void gather_widened(spv_reader *r, lw_operands *sources, const spv_value *value,
                           bool is_signed, uint32_t width)
{
    lw_opcode widen = value->type->real ? LW_OP_FTOF : is_signed ? LW_OP_SEXT : LW_OP_ZEXT;
    uint32_t first = sources->count;
    spv_gather(r, sources, value);
    for (uint32_t i = first; i < sources->count; i++)
        if (spv_width(r, sources->items[i]) < width)
            sources->items[i] = spv_convert(r, widen, sources->items[i], width);
    if (value->type->width > width)
        r->row.method = LW_METHOD_NONE;
}

// The operands follow the mask in the order of its bits.
static void read_image_operand(spv_reader *r, uint32_t bit, const spv_type *image, lw_op *op,
                               lw_operands *sources)
{
    switch (bit) {
    case SpvImageOperandsLodMask:
        op->flags |= r->row.method == LW_METHOD_TEXEL ? LW_AT_LEVEL : 0;
        gather_widened(r, sources, spv_next_value(r), true, 32);
        break;
    case SpvImageOperandsConstOffsetMask:
    case SpvImageOperandsOffsetMask:
        op->image.offset_source = sources->count;
        gather_widened(r, sources, spv_next_value(r), true, 32);
        break;
    // These choose a level to sample, and an image of a run has only one.
    case SpvImageOperandsGradMask:
        spv_gather(r, sources, spv_next_value(r));
        spv_gather(r, sources, spv_next_value(r));
        break;
    case SpvImageOperandsBiasMask:
    case SpvImageOperandsMinLodMask:
        spv_gather(r, sources, spv_next_value(r));
        break;
    // The analysis knows these, and a run stops at them.
    case SpvImageOperandsConstOffsetsMask:
    case SpvImageOperandsOffsetsMask:
    case SpvImageOperandsSampleMask:
        spv_gather(r, sources, spv_next_value(r));
        r->row.method = LW_METHOD_NONE;
        break;
    case SpvImageOperandsSignExtendMask:
    case SpvImageOperandsZeroExtendMask:
        if ((bit == SpvImageOperandsSignExtendMask) != (image->element->number_kind == 'i'))
            r->row.method = LW_METHOD_NONE;
        break;
    case SpvImageOperandsVolatileTexelMask:
        op->flags |= LW_VOLATILE;
        break;
    case SpvImageOperandsMakeTexelAvailableMask:
        spv_read_availability(r, op, LW_MAKES_AVAILABLE);
        break;
    case SpvImageOperandsMakeTexelVisibleMask:
        spv_read_availability(r, op, LW_MAKES_VISIBLE);
        break;
    case SpvImageOperandsNonPrivateTexelMask:
        op->flags |= LW_NON_PRIVATE;
        break;
    case SpvImageOperandsNontemporalMask: // a hint to the caches
        break;
    default:
        spv_reject(r, "image operand 0x%x", bit);
    }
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

    lw_op op = {.opcode = r->row.op,
                .space = LW_SPACE_DESCRIPTOR,
                .image.coordinates = coordinates->count,
                .name = image->name,
                .subscript = image->subscripts};
    lw_operands sources = {0};
    LW_PUSH(r->scratch, sources, operand_handle(r, image, 0));
    LW_PUSH(r->scratch, sources, operand_handle(r, image, sampled));
    gather_widened(r, &sources, coordinates, true, 32);
    if (r->row.op == LW_OP_IMAGE_WRITE)
        gather_widened(r, &sources, spv_next_value(r), type->element->number_kind == 'i',
                       type->element->width == 64 && !type->element->real ? 64 : 32);
    else if (strchr(r->row.shape, 'v'))
        spv_gather(r, &sources, spv_next_value(r));
    uint32_t after_values = sources.count;
    for (uint32_t mask = spv_more(r) ? spv_word(r) : 0; mask; mask &= mask - 1)
        read_image_operand(r, mask & (0 - mask), type, &op, &sources);
    // A write's values are the rest of its sources, so a run cannot tell them from its level.
    if (r->row.op == LW_OP_IMAGE_WRITE && sources.count > after_values)
        r->row.method = LW_METHOD_NONE;
    if (type->dimension == SpvDimSubpassData)
        LW_PUSH(r->scratch, sources, own_pixel(r, image->name));

    op.method = r->row.method;
    op.flags |= strchr(r->row.shape, 'd') ? LW_IMPLICIT_LOD : 0;
    op.flags |= type->dimension == SpvDimBuffer ? LW_TEXEL_BUFFER : 0;
    op.flags |= type->storage_image ? LW_WRITABLE : 0;
    spv_apply_qualifiers(&op, image->layout);
    spv_emit_result(r, op, &sources);
}

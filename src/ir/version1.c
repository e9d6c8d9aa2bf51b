// Turns the operations and the module's flags of version 1 of the IR's text into those of the
// present version. All other records are the same in both.
//
// In version 1, the meaning of `stride`, `count`, `subscript` and two flags depends on the
// operation. It records no memory scopes or orderings, so those stay unset.

#include "ir/syntax.h"

const lw_attribute lw_version1_op_syntax[] = {
    {"stride", LW_ATTRIBUTE_NUMBER, offsetof(lw_version1_op, stride), sizeof(uint32_t), NULL, 0},
    {"count", LW_ATTRIBUTE_NUMBER, offsetof(lw_version1_op, count), sizeof(uint32_t), NULL, 0},
    {0},
};

// For a product of 8-bit floats, the flags for signed integers choose the format E5M2.
static uint32_t migrate_flags(const lw_op *op)
{
    if (op->method != LW_METHOD_PRODUCT_F8)
        return op->flags;
    uint32_t flags = op->flags & ~(uint32_t)(LW_SIGNED_A | LW_SIGNED_B);
    flags |= op->flags & LW_SIGNED_A ? LW_E5M2_A : 0;
    flags |= op->flags & LW_SIGNED_B ? LW_E5M2_B : 0;
    return flags;
}

static void migrate_image(const lw_version1_op *old, lw_op *op)
{
    op->image.coordinates = old->count;
    if (lw_method_is_texture_fetch(op->method)) {
        op->image.channel_mask = old->stride;
        op->image.gather_channel = op->subscript;
        op->subscript = 0;
    } else {
        op->image.offset_source = old->stride;
    }
}

// Version 1 does not record whether the operand of an image access is decorated NonUniform, nor
// whether a shader's marks follow the rules of HLSL or those of SPIR-V.
uint32_t lw_migrate_module_flags(uint32_t flags)
{
    return flags & LW_MACHINE_CODE ? flags : flags | LW_PARTIAL_MARKS;
}

lw_op lw_migrate_op(const lw_version1_op *old)
{
    lw_op op = old->op;
    op.flags = migrate_flags(&op);
    if (op.opcode == LW_OP_BARRIER)
        op.order.execution_scope = LW_SYNC_WORKGROUP;
    switch (lw_op_family_of(&op)) {
    case LW_FAMILY_ARRAY:
        op.array = (lw_array_attributes){.stride = old->stride, .length = old->count};
        break;
    case LW_FAMILY_ACCESS:
        op.access = (lw_access_attributes){.value_bytes = old->stride, .address_lanes = old->count};
        break;
    case LW_FAMILY_IMAGE:
        migrate_image(old, &op);
        break;
    case LW_FAMILY_WAVE:
        if (op.opcode == LW_OP_VOTE_EQUAL)
            op.wave.float_width = old->count;
        else
            op.wave = (lw_wave_attributes){.cluster_size = old->count, .mask_word = old->stride};
        break;
    case LW_FAMILY_MATRIX:
        op.matrix = (lw_matrix_attributes){.m = (uint8_t)old->stride, .k = old->count};
        break;
    case LW_FAMILY_CONVERGENCE:
        op.convergence_barrier = old->count;
        break;
    case LW_FAMILY_FILL:
        op.partial_fill = old->count;
        break;
    default:
        break;
    }
    return op;
}

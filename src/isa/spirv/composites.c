// Instructions that only rearrange scalars. Most need no operation at all.

#include "isa/spirv/reader.h"

#include <string.h>

static void define_as_pure(spv_reader *r, const lw_operands *sources, lw_opcode opcode)
{
    spv_emit_result(r, (lw_op){.opcode = opcode}, sources);
}

void spv_lower_construct(spv_reader *r)
{
    lw_operands scalars = {0};
    while (spv_more(r))
        spv_gather(r, &scalars, spv_next_value(r));
    if (r->type->kind == SPV_OPAQUE && scalars.count != 1)
        define_as_pure(r, &scalars, LW_OP_PURE);
    else
        spv_define(r, scalars.items, scalars.count);
}

void spv_lower_replicate(spv_reader *r)
{
    const spv_value *part = spv_next_value(r);
    lw_operand *scalars = spv_new_scalars(r, r->type->scalars);
    for (uint32_t i = 0; scalars && part->count && i < r->type->scalars; i++)
        scalars[i] = part->scalars[i % part->count];
    spv_define(r, scalars, r->type->scalars);
}

// Follows literal indices into `type`, stopping at an opaque one. Returns the first scalar.
static uint64_t descend(spv_reader *r, const spv_type **type)
{
    uint64_t first = 0;
    while (spv_more(r) && (*type)->kind != SPV_OPAQUE) {
        uint32_t index = spv_word(r);
        if (!spv_is_composite(*type) || index >= (*type)->length) {
            spv_fail(r, "has index %u, which is out of range", index);
        } else if ((*type)->kind == SPV_STRUCT) {
            first += (*type)->members[index].first_scalar;
            *type = (*type)->members[index].type;
        } else {
            *type = (*type)->element;
            first += index * (*type)->scalars;
        }
    }
    return first;
}

void spv_lower_extract(spv_reader *r)
{
    const spv_value *whole = spv_next_value(r);
    const spv_type *type = whole->type;
    const lw_operand *part = whole->scalars + descend(r, &type);
    if (!spv_more(r)) {
        spv_define(r, part, type->scalars);
        return;
    }
    spv_skip_rest(r);
    lw_operands sources = {0};
    LW_PUSH(r->scratch, sources, *part);
    define_as_pure(r, &sources, LW_OP_UNKNOWN);
}

void spv_lower_insert(spv_reader *r)
{
    const spv_value *part = spv_next_value(r), *whole = spv_next_value(r);
    const spv_type *type = whole->type;
    uint64_t first = descend(r, &type);
    if (type->scalars != part->count)
        spv_fail(r, "inserts a value of the wrong type");
    lw_operand *scalars = spv_new_scalars(r, whole->count);
    if (!scalars)
        return;
    memcpy(scalars, whole->scalars, whole->count * sizeof *scalars);
    memcpy(scalars + first, part->scalars, part->count * sizeof *scalars);
    if (spv_more(r))
        scalars[first] = spv_binary(r, LW_OP_PURE, whole->scalars[first], part->scalars[0]);
    spv_skip_rest(r);
    spv_define(r, scalars, whole->count);
}

void spv_lower_shuffle(spv_reader *r)
{
    lw_operands both = {0}, scalars = {0};
    spv_gather(r, &both, spv_next_value(r));
    spv_gather(r, &both, spv_next_value(r));
    while (spv_more(r)) {
        uint32_t index = spv_word(r);
        if (index >= both.count && index != UINT32_MAX)
            spv_fail(r, "has component %u, which is out of range", index);
        LW_PUSH(r->scratch, scalars, index < both.count ? both.items[index] : (lw_operand){0});
    }
    spv_define(r, scalars.items, scalars.count);
}

// Shape: `v` when a component is inserted rather than extracted.
void spv_lower_dynamic(spv_reader *r)
{
    const spv_value *vector = spv_next_value(r);
    bool inserts = *r->row.shape;
    lw_operand chosen = inserts ? spv_next_scalar(r) : vector->scalars[0];
    lw_operand index = spv_next_scalar(r);
    lw_operand *scalars = spv_new_scalars(r, LW_MAX(vector->count, 1));
    if (!scalars)
        return;
    for (uint32_t i = !inserts; i < vector->count; i++) {
        lw_operand position = lw_build_constant(r->builder, i, spv_width(r, index));
        lw_operand other = spv_op(r, (lw_op){.opcode = LW_OP_INE, .source_count = 2}, 1,
                                  (lw_operand[]){index, position});
        lw_operand sources[] = {other, inserts ? vector->scalars[i] : chosen,
                                inserts ? chosen : vector->scalars[i]};
        scalars[i] = spv_op(r, (lw_op){.opcode = LW_OP_SELECT, .source_count = 3},
                            spv_width(r, chosen), sources);
        if (!inserts)
            chosen = scalars[i];
    }
    if (!inserts)
        scalars[0] = chosen;
    spv_define(r, scalars, inserts ? vector->count : 1);
}

// Shape: `-` if a hint follows the value.
void spv_lower_copy(spv_reader *r)
{
    const spv_value *from = spv_next_value(r);
    if (*r->row.shape == '-')
        spv_word(r);
    spv_value *copy = spv_define(r, from->scalars, from->count);
    copy->name = from->name;
    copy->subscripts = from->subscripts;
    if (r->type == from->type)
        copy->layout = from->layout;
}

void spv_lower_bitcast(spv_reader *r)
{
    const spv_value *from = spv_next_value(r);
    uint32_t width = r->type->width, from_width = from->type->width;
    uint64_t count = r->type->scalars;
    if (count == from->count) {
        spv_define(r, from->scalars, count);
        return;
    }
    if (!width || !from_width || count * width != (uint64_t)from->count * from_width ||
        LW_MAX(width, from_width) % LW_MIN(width, from_width))
        spv_fail(r, "changes the number of bits");
    lw_operand *scalars = spv_new_scalars(r, count);
    if (!scalars || !width || !from_width)
        return;
    for (uint32_t bit = 0; bit < count * width; bit += LW_MIN(width, from_width)) {
        lw_operand piece = from->scalars[bit / from_width], *to = &scalars[bit / width];
        if (bit % from_width)
            piece = spv_binary(r, LW_OP_SHR, piece,
                               lw_build_constant(r->builder, bit % from_width, 32));
        piece = spv_convert(r, LW_OP_ZEXT, piece, width);
        if (bit % width)
            piece = spv_binary(
                r, LW_OP_OR, *to,
                spv_binary(r, LW_OP_SHL, piece, lw_build_constant(r->builder, bit % width, 32)));
        *to = piece;
    }
    spv_define(r, scalars, count);
}

void spv_lower_transpose(spv_reader *r)
{
    const spv_value *from = spv_next_value(r);
    if (from->type->kind != SPV_MATRIX)
        spv_fail(r, "has an operand that is not a matrix");
    lw_operand *scalars = spv_new_scalars(r, from->count);
    uint32_t columns = from->type->length, rows = from->type->element->length;
    for (uint32_t i = 0; scalars && i < from->count; i++)
        scalars[i % rows * columns + i / rows] = from->scalars[i];
    spv_define(r, scalars, from->count);
}

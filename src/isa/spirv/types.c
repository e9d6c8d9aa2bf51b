// Types, and where their scalars lie in memory.
//
// Buffers follow their Offset and ArrayStride decorations. Other memory has no layout in SPIR-V,
// so it is packed with each scalar at its natural alignment, as DXIL packs groupshared memory.

#include "isa/spirv/reader.h"

enum {
    DEEPEST_TYPE = 255
}; // the specification's limit for structures

static const uint64_t MANY_SCALARS = UINT64_C(1) << 31;

const spv_type spv_void = {.kind = SPV_VOID, .element = &spv_void, .align = 1};

static void make_leaf(spv_type *type, spv_type_kind kind, uint32_t scalars, uint32_t width)
{
    type->kind = kind;
    type->scalars = scalars;
    type->width = width;
    type->align = lw_width_bytes(width);
    type->size = scalars * type->align;
}

static spv_type *new_type(spv_reader *r, spv_id *id)
{
    id->type = lw_copy(r->scratch, &spv_void, 1, sizeof spv_void);
    id->type->notes = id->notes;
    return id->type;
}

static const spv_type *spv_type_at(spv_reader *r, uint32_t number)
{
    spv_id *id = spv_id_at(r, number);
    if (id->kind == SPV_MAYBE_TYPE) {
        id->kind = SPV_TYPE;
        make_leaf(new_type(r, id), SPV_OPAQUE, 1, 32);
    }
    if (id->kind == SPV_TYPE && id->type)
        return id->type;
    spv_fail(r, "uses id %u as a type, which it is not", number);
    return &spv_void;
}

const spv_type *spv_next_type(spv_reader *r)
{
    return spv_type_at(r, spv_word(r));
}

bool spv_is_physical(const spv_type *pointer)
{
    return pointer->storage == SpvStorageClassPhysicalStorageBuffer;
}

bool spv_storage_is_decorated(uint32_t storage)
{
    lw_space space = spv_space_of(storage);
    return space == LW_SPACE_CONSTANT || space == LW_SPACE_GLOBAL;
}

static void make_pointer(spv_type *type, uint32_t storage)
{
    type->storage = storage;
    bool physical = spv_is_physical(type);
    make_leaf(type, SPV_POINTER, physical ? 1 : 2, physical ? 64 : 32);
    type->numbers = physical ? lw_element_set_of((lw_element){'u', 8}) : 0;
}

static uint32_t saturate(uint64_t size)
{
    return (uint32_t)LW_MIN(size, MANY_SCALARS);
}

static uint64_t round_up(uint64_t size, uint32_t align)
{
    return (size + align - 1) / align * align;
}

static void make_sequence(spv_type *type, spv_type_kind kind, const spv_type *element,
                          uint32_t length)
{
    type->kind = kind;
    type->element = element;
    type->length = length;
    type->width = element->width;
    type->real = element->real;
    type->numbers = element->numbers;
    type->scalars = saturate(element->scalars * length);
    type->size = saturate((uint64_t)element->size * length);
    type->align = element->align;
    type->depth = element->depth + 1;
}

static void make_struct(spv_reader *r, spv_type *type, const spv_id *id)
{
    type->kind = SPV_STRUCT;
    type->length = r->end - r->next;
    type->members = LW_NEW(r->scratch, spv_member, type->length);
    for (uint32_t i = 0; i < type->length; i++) {
        const spv_type *inner = spv_next_type(r);
        uint32_t offset = saturate(round_up(type->size, inner->align));
        type->members[i] = (spv_member){inner, spv_no_annotations, offset, type->scalars};
        type->size = saturate((uint64_t)offset + inner->size);
        type->scalars = saturate(type->scalars + inner->scalars);
        type->align = LW_MAX(type->align, inner->align);
        type->depth = LW_MAX(type->depth, inner->depth + 1);
        type->numbers |= inner->numbers;
        type->real = inner->real && (type->real || !i);
    }
    type->size = saturate(round_up(type->size, type->align));
    for (uint32_t i = 0; i < id->members.count; i++) {
        if (id->members.items[i].index < type->length)
            type->members[id->members.items[i].index].notes = id->members.items[i].notes;
        else
            spv_fail(r, "has no member %u, though one is annotated", id->members.items[i].index);
    }
}

static void make_scalar(spv_reader *r, spv_type *type)
{
    uint32_t width = spv_word(r);
    if (width < 2 || width > 64)
        spv_fail(r, "has a width of %u bits", width);
    else
        make_leaf(type, SPV_SCALAR, 1, width);
    type->real = r->opcode == SpvOpTypeFloat;
    r->other_floats |= type->real && spv_more(r);
    if (!type->real)
        type->number_kind = spv_word(r) ? 'i' : 'u';
    else if (!spv_more(r))
        type->number_kind = 'f';
    else // the encoding: bfloat16 is 0, and any other float is given and saved as its bits
        type->number_kind = spv_word(r) == 0 ? 'b' : 'u';
    type->numbers = lw_element_set_of(spv_element_of(type->number_kind, width));
}

static void make_vector(spv_reader *r, spv_type *type, bool matrix)
{
    const spv_type *element = spv_next_type(r);
    uint32_t length = spv_word(r);
    if (element->kind != (matrix ? SPV_VECTOR : SPV_SCALAR) || length < 1 || length > 1024)
        spv_fail(r, "has the wrong kind or number of components");
    make_sequence(type, matrix ? SPV_MATRIX : SPV_VECTOR, element, length);
}

static void make_image(spv_reader *r, spv_type *type)
{
    make_leaf(type, SPV_HANDLE, 1, LW_HANDLE_WIDTH);
    type->element = spv_next_type(r);
    type->dimension = spv_word(r);
    spv_word(r); // whether it holds depths, which Vulkan ignores
    type->layered = spv_word(r);
    type->multisampled = spv_word(r);
    type->storage_image = spv_word(r) == 2;
    type->format = spv_word(r);
}

static void fill(spv_reader *r, spv_type *type, const spv_id *id)
{
    switch (r->opcode) {
    case SpvOpTypeVoid:
    case SpvOpTypeFunction:
        break;
    case SpvOpTypeBool:
        make_leaf(type, SPV_SCALAR, 1, 1);
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        make_scalar(r, type);
        break;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        make_vector(r, type, r->opcode == SpvOpTypeMatrix);
        break;
    case SpvOpTypeImage:
        make_image(r, type);
        break;
    case SpvOpTypeSampledImage:
        type->element = spv_next_type(r);
        make_leaf(type, SPV_SAMPLED_IMAGE, 2, LW_HANDLE_WIDTH);
        break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: {
        const spv_type *element = spv_next_type(r);
        make_sequence(type, SPV_ARRAY, element,
                      r->opcode == SpvOpTypeArray ? spv_next_constant(r) : 0);
        break;
    }
    case SpvOpTypeStruct:
        make_struct(r, type, id);
        break;
    case SpvOpTypePointer:
        make_pointer(type, spv_word(r));
        type->element = spv_next_type(r);
        break;
    default:
        if (r->opcode == SpvOpTypeForwardPointer || lw_equal(r->row.shape, "pointer"))
            make_pointer(type, spv_word(r));
        else
            make_leaf(type, SPV_HANDLE, 1, LW_HANDLE_WIDTH);
        type->sampler = r->opcode == SpvOpTypeSampler;
    }
}

void spv_declare_type(spv_reader *r)
{
    uint32_t number = spv_word(r);
    spv_id *id = spv_id_at(r, number);
    if (r->opcode == SpvOpTypePointer && id->kind == SPV_TYPE && id->type->kind == SPV_POINTER) {
        // Declared forward. Its size stays as it was, since structures already hold it.
        if (spv_word(r) != id->type->storage)
            spv_fail(r, "differs in storage class from its forward declaration");
        id->type->element = spv_next_type(r);
        return;
    }
    spv_type type = spv_void;
    type.notes = id->notes;
    fill(r, &type, id);
    if (type.depth > DEEPEST_TYPE)
        spv_fail(r, "nests types more than %d deep", DEEPEST_TYPE);
    *new_type(r, spv_claim(r, number, SPV_TYPE)) = type;
}

uint32_t spv_member_offset(const spv_type *type, uint32_t index, spv_layout *layout)
{
    const spv_member *member = &type->members[index];
    layout->in_structure = true;
    layout->row_major = member->notes.flags & SPV_ROW_MAJOR;
    layout->is_volatile |= (member->notes.flags & SPV_VOLATILE) != 0;
    layout->is_coherent |= (member->notes.flags & SPV_COHERENT) != 0;
    layout->matrix_stride =
        member->notes.matrix_stride == LW_NONE ? 0 : member->notes.matrix_stride;
    return layout->decorated && member->notes.offset != LW_NONE ? member->notes.offset
                                                                : member->packed_offset;
}

uint32_t spv_element_stride(const spv_type *type, spv_layout *layout)
{
    if (!layout->decorated)
        return type->element->size;
    if (type->kind == SPV_VECTOR && layout->component_stride)
        return layout->component_stride;
    if (type->kind == SPV_ARRAY && type->notes.array_stride != LW_NONE)
        return type->notes.array_stride;
    if (type->kind != SPV_MATRIX || !layout->matrix_stride)
        return type->element->size;
    if (!layout->row_major)
        return layout->matrix_stride;
    layout->component_stride = layout->matrix_stride;
    return lw_width_bytes(type->width);
}

static spv_slot *place(spv_slot *slot, const spv_type *type, spv_layout layout, uint64_t offset)
{
    if (!type->scalars)
        return slot;
    if (type->kind == SPV_STRUCT) {
        for (uint32_t i = 0; i < type->length; i++) {
            uint32_t inner = spv_member_offset(type, i, &layout);
            slot = place(slot, type->members[i].type, layout, offset + inner);
        }
    } else if (spv_is_composite(type)) {
        uint32_t stride = spv_element_stride(type, &layout);
        for (uint32_t i = 0; i < type->length; i++)
            slot = place(slot, type->element, layout, offset + (uint64_t)i * stride);
    } else {
        for (uint32_t i = 0; i < type->scalars; i++)
            *slot++ = (spv_slot){saturate(offset + (uint64_t)i * type->align), type->width,
                                 type->real, type->number_kind};
    }
    return slot;
}

uint32_t spv_extent(const spv_type *type, spv_layout layout)
{
    uint64_t end = 0;
    if (!spv_is_composite(type) || !type->scalars)
        return type->size;
    if (type->kind != SPV_STRUCT) {
        end = (uint64_t)spv_element_stride(type, &layout) * (type->length - 1);
        return saturate(end + spv_extent(type->element, layout));
    }
    // Members do not overlap, so the one that starts last ends last.
    uint32_t last = 0;
    for (uint32_t i = 1; i < type->length; i++)
        if (spv_member_offset(type, i, &layout) > spv_member_offset(type, last, &layout))
            last = i;
    end = spv_member_offset(type, last, &layout);
    return saturate(end + spv_extent(type->members[last].type, layout));
}

const spv_slot *spv_slots(spv_reader *r, const spv_type *type, spv_layout layout)
{
    if (!spv_new_scalars(r, type->scalars))
        return NULL;
    spv_slot *slots = LW_NEW(r->scratch, spv_slot, type->scalars);
    place(slots, type, layout, 0);
    return slots;
}

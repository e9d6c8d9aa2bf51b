// What buffers, images and constants hold, so that a run can make them up or check what it is
// given.

#include "isa/spirv/reader.h"

enum {
    MOST_RECORD_SCALARS = 256,
    MOST_FIELD_SCALARS = 1 << 14, // that fill the largest constant buffer
};

lw_element spv_element_of(char number_kind, uint32_t width)
{
    uint8_t bytes = width == 8 || width == 16 || width == 64 ? (uint8_t)(width / 8) : 4;
    bool exists = number_kind == 'i' || (number_kind == 'f' && bytes > 1) ||
                  (number_kind == 'b' && bytes == 2);
    return exists ? (lw_element){number_kind, bytes} : (lw_element){'u', bytes};
}

lw_buffer_type spv_contents_of(const spv_type *type)
{
    // A block or a wrapper with one member is no more than that member.
    while (type->kind == SPV_ARRAY || (type->kind == SPV_STRUCT && type->length == 1))
        type = type->kind == SPV_ARRAY ? type->element : type->members[0].type;
    return (lw_buffer_type){type->numbers, type->kind == SPV_STRUCT};
}

static int compare_offsets(const void *left, const void *right)
{
    const lw_field_scalar *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

void spv_describe_field(spv_reader *r, lw_field *field, const spv_type *type, spv_layout layout)
{
    field->is_pointer = type->kind == SPV_POINTER;
    if (field->is_pointer)
        field->pointee = spv_contents_of(type->element);
    const spv_slot *slots = type->scalars <= MOST_FIELD_SCALARS ? spv_slots(r, type, layout) : NULL;
    if (!slots)
        return;
    lw_field_scalar *scalars = LW_NEW(r->module->arena, lw_field_scalar, type->scalars);
    for (uint32_t i = 0; i < type->scalars; i++)
        scalars[i] = (lw_field_scalar){field->offset + slots[i].offset,
                                       spv_element_of(slots[i].number_kind, slots[i].width)};
    if (layout.row_major || type->depth > 2)
        lw_sort(scalars, type->scalars, sizeof *scalars, compare_offsets);
    field->scalars = scalars;
    field->scalar_count = (uint32_t)type->scalars;
}

// clang-format off
#define FORMAT(name, kind, ...) [SpvImageFormat##name] = {LW_TEXEL_##kind, {__VA_ARGS__}}
#define FORMATS(suffix, kind, bits) FORMAT(R##bits##suffix, kind, bits), \
    FORMAT(Rg##bits##suffix, kind, bits, bits), FORMAT(Rgba##bits##suffix, kind, bits, bits, bits, bits)
static const lw_texel_format formats[] = {
    FORMATS(f, FLOAT, 32),    FORMATS(f, FLOAT, 16),     FORMAT(R11fG11fB10f, FLOAT, 11, 11, 10),
    FORMATS(, UNORM, 16),     FORMATS(, UNORM, 8),       FORMAT(Rgb10A2, UNORM, 10, 10, 10, 2),
    FORMATS(Snorm, SNORM, 8), FORMATS(Snorm, SNORM, 16),
    FORMATS(i, SINT, 32),     FORMATS(i, SINT, 16),      FORMATS(i, SINT, 8),  FORMAT(R64i, SINT, 64),
    FORMATS(ui, UINT, 32),    FORMATS(ui, UINT, 16),     FORMATS(ui, UINT, 8), FORMAT(R64ui, UINT, 64),
    FORMAT(Rgb10a2ui, UINT, 10, 10, 10, 2),
};
// clang-format on

// Cube maps, rectangles, multisampled images and unknown formats get no dimensions.
void spv_describe_image(lw_object *object, const spv_type *type)
{
    static const uint32_t dimensions[] = {
        [SpvDim1D] = 1, [SpvDim2D] = 2, [SpvDim3D] = 3, [SpvDimBuffer] = 1};
    const spv_type *image = type->kind == SPV_SAMPLED_IMAGE ? type->element : type,
                   *number = image->element;
    object->flags |= image->sampler ? LW_SAMPLER : image->layered ? LW_LAYERED : 0;
    object->flags |= image != type ? LW_COMBINED : 0;
    object->flags |= image->storage_image ? LW_STORAGE_IMAGE : 0;
    if (object->name && lw_ends_with_any_case(object->name, "(handle)"))
        object->flags |= LW_BINDLESS;
    object->reals = number->real ? UINT32_MAX : 0;
    object->width = number->width == 64 ? 64 : 32;
    if (image->kind != SPV_HANDLE || number->kind != SPV_SCALAR || image->multisampled ||
        image->dimension >= LW_COUNT(dimensions) || !dimensions[image->dimension] ||
        image->format >= LW_COUNT(formats))
        return;
    object->dimensions = dimensions[image->dimension] + image->layered;
    object->contents.types = lw_element_set_of(spv_element_of(number->number_kind, object->width));
    object->format = formats[image->format];
}

// DXC and Slang each name a counter after its buffer, in a way that no identifier can be written.
static uint32_t counter_flags(const spv_reader *r, const char *name)
{
    if (!name || !(r->module->flags & LW_REGISTER_BINDINGS))
        return 0;
    if (r->options->direct3d && lw_equal(name, LW_SPIRV_COUNTER_FUNCTION "s"))
        return LW_BUFFER_COUNTER | LW_SHARED_COUNTER;
    return lw_starts_with(name, "counter.var.") || lw_ends_with_any_case(name, ".counter")
               ? LW_BUFFER_COUNTER
               : 0;
}

// The elements are those of the array at the block's end, or else of its one array or itself.
void spv_describe_buffer(spv_reader *r, lw_object *object, const spv_type *type, spv_layout layout)
{
    object->contents = spv_contents_of(type);
    object->flags |= counter_flags(r, object->name);
    if (type->kind == SPV_STRUCT && type->length) {
        const spv_type *last = type->members[type->length - 1].type;
        if (last->kind == SPV_ARRAY && (!last->length || type->length == 1)) {
            object->start = spv_member_offset(type, type->length - 1, &layout);
            object->stride = spv_element_stride(last, &layout);
            type = last->element;
            object->unpadded = type->size;
        }
    }
    object->width = type->width ? type->width : 32;
    object->reals = type->real ? UINT32_MAX : 0;
    const spv_slot *slots =
        type->kind == SPV_STRUCT && type->scalars && type->scalars <= MOST_RECORD_SCALARS
            ? spv_slots(r, type, layout)
            : NULL;
    for (uint32_t i = 0; slots && i < type->scalars; i++)
        object->reals |= slots[i].real && slots[i].width == 32 && slots[i].offset < 128
                             ? 1U << slots[i].offset / 4
                             : 0;
}

uint32_t spv_count_resources(const spv_type *type)
{
    uint64_t count = type->kind == SPV_ARRAY;
    for (; type->kind == SPV_ARRAY; type = type->element)
        count = type->length ? LW_MIN(count * type->length, LW_NONE) : LW_NONE;
    return (uint32_t)count;
}
